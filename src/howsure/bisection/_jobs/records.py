"""A search as a journal's records, and as its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from howsure._base.arguments import whole
from howsure.bisection._changes.result import Changes
from howsure.bisection._changes.search import ChangeSearch
from howsure.bisection._noisy.result import NoisyTrace
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._plain.result import Trace
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.steps import Searcher, Step

Finding = Trace | NoisyTrace | Changes
SEARCHES: dict[str, type[Searcher]] = {
    "plain": Search,
    "noisy": NoisySearch,
    "changes": ChangeSearch,
}
_ALWAYS = "build", "outcome", "ran", "reference", "note", "output", "unit"
_IF_SET = (
    *("read", "wager", "paired", "outside", "rerun", "parents", "resumes", "timed_out"),
    "version",
)


def finding(search: Searcher) -> Finding:
    """A search as its result."""
    if isinstance(search, Search):
        return Trace(search)
    if isinstance(search, NoisySearch):
        return NoisyTrace(search)
    assert isinstance(search, ChangeSearch)
    return Changes(search)


def written(step: Step) -> dict[str, Any]:
    """A step as a record."""
    record = {key: getattr(step, key) for key in _ALWAYS}
    return record | {key: getattr(step, key) for key in _IF_SET if getattr(step, key)}


@dataclass
class Contents:
    """What a journal's records come to."""

    settings: dict[str, Any]  # the latest
    steps: list[Step] = field(default_factory=list)  # those that were not undone or dropped
    noisy: dict[str, Any] | None = None  # the settings of a noisy search that took over
    restarts: int = 0

    @classmethod
    def of(
        cls, settings: dict[str, Any], records: Iterable[dict[str, Any]], history: History
    ) -> "Contents":
        contents = cls(settings)
        for record in records:
            if "settings" in record:
                contents.settings = record["settings"]
            elif "noisy" in record:
                contents.noisy = record["noisy"]
            elif "afresh" in record:
                contents = cls(contents.settings, restarts=contents.restarts + 1)
            elif "undo" in record:
                contents.steps.pop()
            else:
                build = whole("build", record["build"], 0, history.last)
                contents.steps.append(replace(Step(**record), build=build))
        return contents

    def search(self, start: Searcher) -> Searcher:
        """The search after these steps. `start` has only what was known beforehand."""
        search = start
        if self.noisy:
            kind = ChangeSearch if isinstance(start, ChangeSearch) else NoisySearch
            search = kind(start.history, **self.noisy)
            search.job, search.journal = start.job, start.journal
        search = search.replayed([*start.steps, *self.steps])
        search.restarts = self.restarts
        return search
