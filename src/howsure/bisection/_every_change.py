"""Where are all the changes?"""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from howsure._base.arguments import seed_or_new
from howsure._base.result import Frame, frame
from howsure._base.words import count, percent
from howsure._run.job import JournalOption
from howsure._run.progress import IN_NOTEBOOKS
from howsure.bisection._searches import evidence
from howsure.bisection._searches.changes import ChangeSearch, Gap
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.failures import both_failures, fails_otherwise
from howsure.bisection._searches.history import History
from howsure.bisection._searches.reruns import CONFIRM
from howsure.bisection._searches.result import OTHER_FAILURE, USE_NOISY, Sampled
from howsure.bisection._searches.sampling import MAX_RUNS


class Changes(Sampled[ChangeSearch]):
    """Every step that a search saw. A change undone between two tested builds is not seen."""

    @cached_property
    def _gaps(self) -> list[Gap]:
        return self._search.found()[0]

    @property
    def finished(self) -> bool:
        """Whether the search ended by itself, with results on which to base an answer."""
        search = self._search
        said = bool(self._gaps) or self.probability >= search.probability
        return search.wanted() is None and len(search.tally) > 1 and said and self._borne_out

    @cached_property
    def _borne_out(self) -> bool:
        """Whether the reruns that the list needs are all made, and all agree."""
        return not (self._search.reruns.dissent or self._search.unconfirmed())

    @cached_property
    def _other_failures(self) -> dict[int, tuple[int, int]]:
        """By change: its failing side and the far end of that stretch, if they fail differently."""
        search, found = self._search, {}
        builds, stretches = search.points()[0], search.stretches()
        for (old, new), (before, after) in zip(self._gaps, pairwise(stretches), strict=True):
            breaks = search.level(after) > search.level(before)
            failed = [build for build in builds[after if breaks else before] if search.fails[build]]
            if failed:
                pair = (new, max(failed)) if breaks else (old, min(failed))
                if fails_otherwise(search, *pair):
                    found[new] = pair
        return found

    @property
    def culprits(self) -> list[Any]:
        """The first build after each step that is confirmed or proved, oldest first."""
        named = self._search.proved
        if not self._search.noisy and self._borne_out:
            named = [new for old, new in self._gaps if new == old + 1]
        return [self._history.builds[build] for build in named if build not in self._other_failures]

    @property
    def suspects(self) -> list[list[Any]]:
        """For each step, the builds that may have made it: several if skips hide the culprit."""
        return [list(self._history.builds[old + 1 : new + 1]) for old, new in self._gaps]

    @property
    def probability(self) -> float:
        """The probability that the tested builds differ at these steps and at no others."""
        return self._search.found()[1]

    @property
    def _like_noise(self) -> bool:
        """Whether results that were taken to repeat, with no reruns, change too often for that."""
        search = self._search
        unchecked = not (search.noisy or search.reruns.confirm)
        return unchecked and len(self._gaps) > max(5, len(search.tested) / 3)

    @property
    def _complete(self) -> bool:
        """Whether the list covers the whole range, and names a culprit for each step."""
        whole = self.finished and {0, self._history.last} <= self._search.tally.keys()
        return whole and not self._like_noise and len(self.culprits) == len(self.suspects)

    def _risk(self) -> str:
        if self._search.noisy:
            return super()._risk()
        return self._risk_of_luck(self._search.reruns)

    def __repr__(self) -> str:
        return f"<Changes: culprits {self.culprits!r} after {count(self.runs, 'run')}>"

    def _finding(self) -> str:
        history, search = self._history, self._search
        name, tested = history.name, search.tested
        if search.reruns.dissent:
            return f"No culprit. On {self._dissent(search.reruns.dissent)}. {USE_NOISY}"
        if self._untestable:
            return f"No answer: too few {history.noun}s can be tested."
        if len(tested) < 2:
            return self._unfinished()
        if search.noisy and not (self.finished or self._gaps):
            return self._leads()
        found = f"{count(len(self._gaps), 'change') if self._gaps else 'No change'} found"
        if self._gaps and search.noisy and len(search.proved) < len(self._gaps):
            suspected = len(self._gaps) - len(search.proved)
            found = f"{count(len(search.proved), 'change')} proved and {suspected:,} suspected"
        elif self._gaps and not self._borne_out:
            found = f"{count(len(self._gaps), 'change')} suspected"
        if not self.finished:
            found = f"{self._unfinished()} So far: {found}"
        headline = f"{found} from {name(tested[0])} to {name(tested[-1])} ({self._cost()})."
        return "\n".join([" ".join([headline, *self._remarks()]), *map(self._line, self._gaps)])

    @property
    def _untestable(self) -> bool:
        """Whether the search ran out of builds that give a result, and not out of runs."""
        search = self._search
        over = self._next is None and search.wanted() is None
        return over and not self.finished and not (search.spent and not self._borne_out)

    def _remarks(self) -> list[str]:
        search, remarks = self._search, []
        hidden = int(np.diff(search.tested).max()) - 1
        if hidden:
            within = count(hidden, self._history.noun)
            remarks.append(f"A change undone within {within} could have been missed.")
        if self._like_noise:
            remarks.append("So many look like noise: use the noisy search, or give a tolerance.")
        elif search.proved:
            remarks.append(evidence.promise(search))
        elif self.culprits:
            remarks.append(self._confirmed(search.reruns, "every culprit and its parent"))
        if len(search.results) == search.fails.total():
            remarks.append("Every run failed.")
        if self._other_failures:
            remarks.append(OTHER_FAILURE)
        return remarks

    def _line(self, gap: Gap) -> str:
        history, search, (old, new) = self._history, self._search, gap
        before, after = (search.points()[0] == build for build in gap)
        where = f"at {history.describe(new)}"
        if new > old + 1:
            where = f"somewhere in {history.name(old + 1)} to {history.name(new)}"
        what = self._evidence(gap, before, after)
        if not (search.noisy or search.metric):
            what = "starts to fail" if search.level(after) else "passes again"
        if new in self._other_failures:
            what += f", but {self._unlike(self._other_failures[new])}"
        return f"  {where}: {what}"

    def _quotes(self) -> list[str]:
        search = self._search
        if search.reruns.dissent:
            return []
        pairs = dict.fromkeys(self._other_failures.values())
        quotes = [self._skips(), *(both_failures(search, *pair) for pair in pairs)]
        always_fails = len(search.tally) > 1 and len(search.results) == search.fails.total()
        return [*quotes, self._printed()] if self._untestable or always_fails else quotes

    def _leads(self) -> str:
        """What a search has seen, when it is stopped before any one step is likely."""
        search, tested = self._search, self._search.tested
        level = {build: search.level(search.points()[0] == build) for build in tested}
        old, new = max(pairwise(tested), key=lambda gap: abs(level[gap[1]] - level[gap[0]]))
        largest = f" The largest step, which may be noise: {self._between(old, new)}."
        return (
            f"{self._unfinished()} It is too early to place a change or rule one out "
            f"({self._cost()}). So far, {self._between(tested[0], tested[-1])}."
            f"{largest * (len(tested) > 2 and level[old] != level[new])}"
        )

    def _evidence(self, gap: Gap, before: Any, after: Any) -> str:
        """A step's size and how sure it is, from the runs of the builds at its two ends alone."""
        search, new = self._search, gap[1]
        if new in search.proved:
            return evidence.shown(search, new, self._unit)
        if not search.noisy:
            return self._step(before, after)
        if new in search.proof.duels:
            return evidence.unproved(search, new, self._unit)
        chance = percent(search.chances()[gap], certain=False)
        runs = f"{before.sum():,} and {count(int(after.sum()), 'run')}; " * search.metric
        size = self._step(before, after)
        if search.ratios:  # Both levels are against the oldest build, and the step is their ratio.
            ratio = (100 + search.level(after)) / (100 + search.level(before))
            size += f", a step of {ratio - 1:+,.1%}"
        if not search.metric:
            size = f"failures go from {self._worded(before)} runs to {self._worded(after)} there"
        return f"{size} ({runs}probability {chance}, not proved)"

    def to_frame(self) -> Frame:
        """A row a step: the builds around it, their failure rates or median scores, how sure."""
        builds, search = self._history.builds, self._search
        levels = [[search.level(search.points()[0] == end) for end in gap] for gap in self._gaps]
        return frame(
            {
                "last_before": [builds[old] for old, _ in self._gaps],
                "first_after": [builds[new] for _, new in self._gaps],
                "before": [before for before, _ in levels],
                "after": [after for _, after in levels],
                "probability": [search.chances()[gap] for gap in self._gaps],
                "proved": [new in search.proved for _, new in self._gaps],
            }
        )


def find_changes(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    noisy: bool = False,
    seed: int | None = None,
    survey: int = 17,
    tolerance: float = 0,
    confirm: int = CONFIRM,
    false_alarm: float | None = None,
    probability: float = 0.95,
    max_runs: int = MAX_RUNS,
    rarest: float = 0.02,
    interleave: bool = False,
    journal: JournalOption = None,
    progress: bool = IN_NOTEBOOKS,
    max_seconds: float | None = None,
) -> Changes:
    """Find every build at which a result changed, oldest first.

    The search tests some evenly spaced builds, then closes in wherever two neighbours differ. It
    cannot see a change that is undone between two tested builds. A noisy search can also miss a
    small change that covers only one or two tested builds.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included.
    measure : callable
        Tests one build, as in `bisect`.
    noisy : bool, default False
        Set this if a build does not give the same result each time. Each change is then proved, as
        in `bisect_noisy`.
    seed : int, optional
        As in `bisect_noisy`.
    survey : int, default 17
        How many evenly spaced builds to test first. A larger survey leaves shorter untested
        stretches in which a change can hide.
    tolerance : float, default 0
        Two scores count as different when they are more than this far apart, in the score's own
        unit. It cannot be used with `noisy`, which learns the size of the noise.
    confirm : int, default 3
        Without `noisy`, how many times to rerun each culprit and its parent, as in `bisect`. If any
        rerun disagrees, no culprit is named.
    false_alarm : float, default 0.05
        With `noisy`, which it implies, the most chance that any culprit behaves like its parent.
    probability : float, default 0.95
        A noisy search stops when its whole list of changes is this probable, and each change is
        pinned down.
    max_runs : int, default 2000
        The most runs to make. With a journal, you can raise it and resume.
    rarest : float, default 0.02
        As in `bisect_noisy`.
    interleave : bool, default False
        As in `bisect_noisy`. It needs `noisy`.
    journal : path or bool, optional
        As in `bisect`.
    progress, max_seconds : optional
        As in `bisect`.

    Returns
    -------
    Changes
        Print it for the changes and the longest untested stretch. ``.culprits`` lists the builds
        that made a change, once they are confirmed or proved. ``.suspects`` has a list
        for each change, with several builds where untestable ones hide the culprit. ``.finished``
        is False if the runs were spent first.

    Examples
    --------
    >>> from howsure import bisection
    >>> def score(build):
    ...     return 30 - 2 * (build >= 123) + (build >= 800)
    >>> bisection.find_changes(range(1000), score).culprits
    [123, 800]
    """
    start = ChangeSearch(
        History(builds),
        noisy=noisy,
        seed=seed_or_new(seed),
        survey=survey,
        tolerance=tolerance,
        confirm=confirm,
        false_alarm=false_alarm,
        probability=probability,
        max_runs=max_runs,
        rarest=rarest,
        interleave=interleave,
    )
    search = drive(start, measure, journal=journal, progress=progress, max_seconds=max_seconds)
    assert isinstance(search, ChangeSearch)
    return Changes(search)
