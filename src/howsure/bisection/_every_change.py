"""Where are all the changes?"""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from howsure._base.arguments import either
from howsure._base.result import Frame, frame
from howsure._base.words import count, percent
from howsure._run.job import JournalOption
from howsure._run.progress import IN_NOTEBOOKS
from howsure.bisection._searches import evidence
from howsure.bisection._searches.changes import ChangeSearch, Gap
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.history import History
from howsure.bisection._searches.result import Sampled
from howsure.bisection._searches.sampling import MAX_RUNS


class Changes(Sampled[ChangeSearch]):
    """Every step that a search saw. A change undone between two tested builds is not seen."""

    @cached_property
    def _gaps(self) -> list[Gap]:
        return self._search.found()[0]

    @property
    def finished(self) -> bool:
        """Whether the search ended by itself, with results on which to base an answer."""
        said = bool(self._gaps) or self.probability >= self.confidence
        return self._search.wanted() is None and len(self._search.tally) > 1 and said

    @property
    def _answered(self) -> bool:
        return self.finished

    @property
    def culprits(self) -> list[Any]:
        """The first build after each step that is pinned to one build, or proved, oldest first."""
        if self._search.proof:
            return [self._history.builds[build] for build in self._search.proved]
        sure = self.probability >= self.confidence
        return [some[0] for some in self.suspects if len(some) == 1 and sure]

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
        """Whether results that were taken to repeat change too often for that."""
        return not self._search.noisy and len(self._gaps) > max(5, len(self._search.tested) / 3)

    @property
    def _complete(self) -> bool:
        """Whether the list covers the whole range, and names a culprit for each step."""
        whole = self.finished and {0, self._history.last} <= self._search.tally.keys()
        return whole and not self._like_noise and len(self.culprits) == len(self.suspects)

    def _risk(self) -> str:
        if self._search.noisy:
            return super()._risk()
        if self._like_noise:
            return "These results do not seem to repeat, so any of the steps may be noise."
        return "Never, if results repeat; but a change undone between two runs is not seen."

    def __repr__(self) -> str:
        return f"<Changes: culprits {self.culprits!r} after {count(self.runs, 'run')}>"

    def _finding(self) -> str:
        history, search = self._history, self._search
        name, tested = history.name, search.tested
        if search.wanted() is None and not self.finished:
            return f"No answer: too few {history.noun}s can be tested.{self._printed()}"
        if len(tested) < 2:
            return self._unfinished()
        if search.noisy and not (self.finished or self._gaps):
            return self._leads()
        steps = []
        for old, new in self._gaps:
            before, after = (search.points()[0] == build for build in (old, new))
            where = history.describe(new) if new == old + 1 else f"{name(old + 1)} to {name(new)}"
            what = self._evidence((old, new), before, after)
            if not (search.noisy or search.metric):
                what = "starts to fail" if self._search.level(after) else "passes again"
            if other := self._other_failure(new, fix=search.level(after) < search.level(before)):
                what += f".{other}"
            steps.append(f"\n  {'at' if new == old + 1 else 'somewhere in'} {where}: {what}")
        sure = f", with probability {percent(self.probability, certain=False)}"
        sure *= search.noisy and not search.proof
        hidden = int(np.diff(tested).max()) - 1
        blind = (
            f" A change undone within {count(hidden, history.noun)} could have been missed."
            if hidden
            else ""
        )
        if self._like_noise:
            blind += " So many look like noise: use the noisy search, or give a tolerance."
        if search.proved:
            blind += f" {evidence.promise(search)}"
        elif sure and steps:
            blind += f" {evidence.PRIOR.format('independent runs')}"
        if len(search.results) == search.fails.total():
            blind += f" Every run failed.{self._printed()}"
        found = f"{count(len(steps), 'change') if steps else 'No change'} found"
        if search.proof and (open_ := len(steps) - len(search.proved)):
            found = f"{count(len(search.proved), 'change')} proved and {open_:,} suspected"
        return (
            f"{'' if self.finished else self._unfinished() + ' So far: '}{found} from "
            f"{name(tested[0])} to {name(tested[-1])}{sure if steps else ''} ({self._cost()})."
            f"{blind}{self._skips()}{''.join(steps)}"
        )

    def _leads(self) -> str:
        """What a search has seen, when it is stopped before any one step is likely."""
        search, tested = self._search, self._search.tested
        level = {build: search.level(search.points()[0] == build) for build in tested}
        old, new = max(pairwise(tested), key=lambda gap: abs(level[gap[1]] - level[gap[0]]))
        largest = f" The largest step, which may be noise: {self._between(old, new)}."
        return (
            f"{self._unfinished()} It is too early to place a change or rule one out "
            f"({self._cost()}). So far, {self._between(tested[0], tested[-1])}."
            f"{largest * (len(tested) > 2 and level[old] != level[new])}{self._skips()}"
        )

    def _evidence(self, gap: Gap, before: Any, after: Any) -> str:
        """A step's size and how sure it is, from the runs of the builds at its two ends alone."""
        search, new = self._search, gap[1]
        if new in search.proved:
            return evidence.shown(search, new, self._unit)
        if not search.noisy:
            return self._step(before, after)
        if search.proof and new in search.proof.duels:
            return evidence.unproved(search, new, self._unit)
        chance = percent(search.chances()[gap], certain=False)
        runs = f"{before.sum():,} and {count(int(after.sum()), 'run')}; " * search.metric
        size = self._step(before, after)
        if search.ratios:  # Both levels are against the oldest build, and the step is their ratio.
            ratio = (100 + search.level(after)) / (100 + search.level(before))
            size += f", a step of {ratio - 1:+,.1%}"
        if not search.metric:
            size = f"failures go from {self._worded(before)} runs to {self._worded(after)} there"
        return f"{size} ({runs}probability {chance}{', not proved' * bool(search.proof)})"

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
    false_alarm: float | None = None,
    probability: float | None = None,
    confidence: float = 0.95,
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
        Set this if a build does not give the same result each time.
    seed : int, optional
        As in `bisect_noisy`.
    survey : int, default 17
        How many evenly spaced builds to test first. A larger survey leaves shorter untested
        stretches in which a change can hide.
    tolerance : float, default 0
        Two scores count as different when they are more than this far apart, in the score's own
        unit. It cannot be used with `noisy`, which learns the size of the noise.
    false_alarm : float, optional
        Asks for a proof of each change, as in `bisect_noisy`, and implies `noisy`. It bounds the
        chance that any of the culprits behaves like its parent.
    probability : float, default 0.95
        A noisy search stops when its whole list of changes is this probable, and each change is
        pinned down.
    confidence : float, optional
        The older spelling of `probability`.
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
        that made a change; with `false_alarm`, only those that are proved. ``.suspects`` has a list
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
    confidence = either("probability", probability, confidence)
    search = ChangeSearch(
        History(builds),
        noisy=noisy,
        seed=seed,
        survey=survey,
        tolerance=tolerance,
        false_alarm=false_alarm,
        confidence=confidence,
        max_runs=max_runs,
        rarest=rarest,
        interleave=interleave,
    )
    return Changes(
        drive(search, measure, journal=journal, progress=progress, max_seconds=max_seconds)
    )
