"""The one loop that drives every search, and the journal from which one resumes or reopens."""

import contextlib
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, overload

from howsure._base.arguments import function_of, whole
from howsure._run import journal as journals
from howsure._run.journal import Journal, PathLike
from howsure._run.progress import progress_bar
from howsure.bisection.changes import ChangeSearch
from howsure.bisection.findings import Changes, NoisyTrace
from howsure.bisection.history import restored
from howsure.bisection.noisy import NoisySearch
from howsure.bisection.search import Search
from howsure.bisection.steps import Searcher, Step, outcome_of
from howsure.bisection.trace import Trace

KIND = "bisection"
SEARCHES = {"plain": Search, "noisy": NoisySearch, "changes": ChangeSearch}
_STORED = {  # a step's keys in the journal, and its attributes
    key: key for key in ("build", "outcome", "ran", "reference", "note", "output", "unit", "read")
}
Finding = Trace | NoisyTrace | Changes


class Measure:
    """Gets a search its results, from a user's function."""

    def __init__(self, search: Searcher, function: Callable[[Any], Any]) -> None:
        self.search, self._function = search, function_of("measure", function, "a build")

    def prepare(self, build: int) -> Step | None:
        """Get a build ready to run; a skip if that fails."""
        return None

    def run(self, build: int, *, reference: bool = False) -> Step:
        history = self.search.history
        value = self._function(history.builds[build])
        return Step(build, outcome_of(history.name(build), value, self.search.example))

    def step(self, build: int) -> Step:
        """One result and, if the search interleaves, the oldest build's, in an order by coin."""
        settings = self.search.settings
        if skip := self.prepare(build):
            return skip
        if not settings.get("interleave"):
            return self.run(build)
        runs: dict[bool, Step] = {}
        heads = random.Random(f"{settings['seed']} {len(self.search.steps)}").random() < 0.5
        for reference in heads, not heads:
            runs[reference] = self.run(0 if reference else build, reference=reference)
            if runs[reference].outcome is None:
                return runs[reference]
        output = f"{runs[False].output}\nThe reference printed:\n{runs[True].output}"
        return replace(
            runs[False], reference=runs[True].outcome, output=output if runs[True].note else ""
        )


@overload
def drive(search: Search, measure: Any, **options: Any) -> Trace: ...
@overload
def drive(search: NoisySearch, measure: Any, **options: Any) -> NoisyTrace: ...
@overload
def drive(search: ChangeSearch, measure: Any, **options: Any) -> Changes: ...
def drive(search: Searcher, measure: Any, **options: Any) -> Finding:
    """Run what the search asks for until it is over. `progress` shows a bar; see `kept` too."""
    source = measure if isinstance(measure, Measure) else Measure(search, measure)
    progress = options.pop("progress", False)
    with kept(search, **options) as journal, progress_bar(progress, search.runs) as bar:
        while (build := search.next()) is not None:
            if not bar.disable:
                doing = f"{search.status()}; testing {search.history.name(build)}"
                bar.set_description(doing, refresh=bool(progress))
            search.record(source.step(build))
            keep(journal, search.steps[-1])
            bar.update(search.steps[-1].runs)
    return finding(search)


def finding(search: Searcher) -> Finding:
    """A search as its result."""
    if isinstance(search, Search):
        return Trace(search)
    if isinstance(search, NoisySearch):
        return NoisyTrace(search)
    assert isinstance(search, ChangeSearch)
    return Changes(search)


@contextlib.contextmanager
def kept(
    search: Searcher, journal: PathLike | None = None, job: Mapping[str, Any] | None = None
) -> Iterator[Journal | None]:
    """Open a journal, and bring the search up to date with the runs that it holds.

    What decides the meaning of a result is part of the job. Settings such as the budget are not,
    so a search can be resumed with more.
    """
    search.job = job or {}
    if journal is None:
        yield None
        return
    whose = {
        "search": next(name for name, kind in SEARCHES.items() if isinstance(search, kind)),
        "history": search.history.stored(),
        "known": [[step.build, step.outcome] for step in search.steps],
        "interleave": search.settings.get("interleave", False),
        "noisy": search.settings.get("noisy", isinstance(search, NoisySearch)),
    }
    with journals.opened(journal, KIND, whose | dict(job or {}), search.settings) as opened:
        with _readable(journal):
            settings, steps = _contents(opened)
            for step in steps:
                search.record(step)
        if settings != search.settings:
            opened.append({"settings": search.settings})
        yield opened


def keep(journal: Journal | None, step: Step | None) -> None:
    """Add a step to the journal, if there is one; None undoes the last."""
    if journal:
        record = {key: getattr(step, name) for key, name in _STORED.items() if step}
        journal.append({k: v for k, v in record.items() if v or k != "read"} or {"undo": True})


def load(path: PathLike) -> Finding:
    """Reopen a search, finished or not, from its journal alone."""
    journal = journals.read(path, KIND)
    with _readable(path):
        settings, steps = _contents(journal)
        search = SEARCHES[journal.job["search"]](restored(journal.job["history"]), **settings)
        known = [Step(build, outcome, ran=False) for build, outcome in journal.job["known"]]
        search.job = journal.job
        return finding(search.replayed([*known, *steps]))


def _contents(journal: Journal) -> tuple[dict[str, Any], list[Step]]:
    """The latest settings, and the steps that were not undone."""
    settings, steps = journal.details, list[Step]()
    last = restored(journal.job["history"]).last
    for record in journal.records:
        if "settings" in record:
            settings = record["settings"]
        elif "undo" in record:
            steps.pop()
        else:
            build = whole("build", record["build"], 0, last)
            step = Step(**{_STORED[key]: value for key, value in record.items()})
            steps.append(replace(step, build=build))
    return settings, steps


@contextlib.contextmanager
def _readable(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The journal {path} has a record that does not fit: {error}") from None
