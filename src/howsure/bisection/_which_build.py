"""Which build did it, when results repeat?"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from howsure._base.result import Frame, Section, frame
from howsure._base.words import count, listed, quoted
from howsure._run.job import JournalOption
from howsure._run.progress import IN_NOTEBOOKS
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import History, Places
from howsure.bisection._searches.result import Searched, said, written
from howsure.bisection._searches.steps import Searcher, Step


class Trace(Searched[Search]):
    """What a bisection ran and found. It holds if results repeat and there is one change."""

    def __init__(self, search: Search) -> None:
        search.narrow()
        super().__init__(search)

    @cached_property
    def _obstacle(self) -> str:
        """Why the search could not start, if it could not."""
        search, history = self._search, self._history
        name, ends = history.name, (0, history.last)
        if self._next is not None:
            return ""
        if (not search.changed or history.bases) and (lost := search.skipped & {*ends}):
            why = "is an end of the range and cannot be tested; choose another."
            return f"{name(min(lost))} {why}{self._printed()}"
        if not search.changed:
            old, new = (search.results[end] for end in ends)
            why = "The ends do not differ" if old == new else "The fulcrum is not between the ends"
            why += f": {name(0)} {said(old)} and {name(ends[1])} {said(new)}."
            odd = min((b for b, result in search.results.items() if result != old), default=None)
            if old != new or odd is None:
                return why + self._printed() * (old == new)
            return (
                f"{why} But {name(odd)} {said(search.results[odd])}, so a change was undone or a "
                f"result is flaky. Bisect up to {name(odd)} and from it on, or use find_changes."
            )
        if step := search.dissent():
            before = search.results.get(step.build)
            was = (
                "it was taken to be unchanged" if before is None else f"at first it {said(before)}"
            )
            return (
                f"Halving led to {name(search.suspects[0])}, but on a rerun {name(step.build)} "
                f"{said(step.outcome)}, and {was}. Results do not repeat, so use the noisy search: "
                "bisect_noisy, noisy=True or --noisy."
            )
        for base in history.bases:
            if search.changed.get(base, True):
                return (
                    f"The ends are on different branches, and {name(base)}, where they part, "
                    f"{said(search.results.get(base))}. Start from an older good commit, or "
                    f"bisect from {name(base)} to {name(0)} to see what changed on that branch."
                )
        return ""

    @property
    def suspects(self) -> list[Any]:
        """The builds that may still be the culprit, oldest first."""
        return [] if self._obstacle else [self._history.builds[i] for i in self._search.suspects]

    @property
    def _found(self) -> int | None:
        suspects = self._search.suspects
        done = self._next is None and not self._obstacle and len(suspects) == 1
        return int(suspects[0]) if done else None

    @property
    def culprit(self) -> Any:
        """The first build that is like the newest; None if the search could not name one."""
        return None if self._found is None else self._history.builds[self._found]

    @property
    def fulcrum(self) -> float | None:
        """The score that parts good from bad; None for pass or fail."""
        return self._search.fulcrum

    def __repr__(self) -> str:
        return f"<Trace: culprit {self.culprit!r} after {count(self.runs, 'run')}>"

    def _finding(self) -> str:
        history, suspects = self._history, self._search.suspects
        if self._obstacle:
            return f"No culprit. {self._obstacle}"
        if self._next is not None:
            left = "It is an end of the range, and the search needs both."
            if self._search.changed:
                left = (
                    f"{count(len(suspects), 'suspect')} left, from {history.name(suspects[0])} to "
                    f"{history.name(suspects[-1])}; about "
                    f"{count(max(1, (len(suspects) - 1).bit_length()), 'more run')} to go."
                )
            return f"Test {history.describe(self._next)} next. {left}"
        if self._found is None:
            return (
                f"No culprit: {history.noun}s that cannot be tested hide it. It is one of "
                f"{listed([history.name(i) for i in suspects], 20, 'or')}.{self._skips()}"
            )
        known = len(self._steps) - self.runs
        checks = self._search.checks
        cost = f"{self.runs - len(checks):,} tested, " + (f"{known:,} known, " if known else "")
        skipped = len(history.builds) - len(self._steps) + len(checks)
        agreed = sum(step.outcome is not None for step in checks)
        confirmed = f" {count(agreed, 'rerun')} of it and its parent agreed." if agreed else ""
        return (
            f"The culprit is {history.describe(self._found)}: {self._change(self._found)} "
            f"({cost}{skipped:,} skipped). That is certain if "
            f"results repeat and there is only one change.{confirmed}{self._doubt(self._found)}"
            f"{self._other_failure(self._found, fix=self._since(self._found) is True)}"
            f"{self._skips()}"
        )

    def _section(self) -> Section:
        return self._reported(
            "Never, if the test gives the same result each time. A flaky test can mislead it.",
            "There is one change, and each build that was not run is like its tested neighbours.",
        )

    def _drawn(self) -> dict[str, Any]:
        parts = {"found": self._found, "obstacle": self._obstacle, "ranges": [*self._ranges()]}
        return super()._drawn() | parts

    def _before(self, culprit: int) -> float:
        """The result of the latest unchanged build, among those the culprit contains if any."""
        search = self._search
        old = sorted(build for build, changed in search.changed.items() if not changed)
        inside = self._history.within(culprit, np.array(old))
        return search.results[max(compress(old, inside), default=old[0])]

    def _since(self, culprit: int) -> float:
        """The culprit's result or, if merges pinned it down untested, the next changed build's."""
        search = self._search
        return search.results[min(b for b, new in search.changed.items() if new and b >= culprit)]

    def _change(self, culprit: int) -> str:
        before, now = self._before(culprit), self._since(culprit)
        if isinstance(now, bool):
            return f"it is the first {self._history.noun} that {said(now)}"
        old, new = written(before, now), written(now, before)
        return f"the score goes from {old} to {new}{self._unit} there"

    def _doubt(self, culprit: int) -> str:
        results = self._search.results
        whole = abs(results[max(results)] - results[min(results)])
        step = abs(self._since(culprit) - self._before(culprit))
        if step >= 0.75 * whole:
            return ""
        return (
            f" But that step is only {step / whole:.0%} of the change between the ends, so expect "
            "noise or more changes."
        )

    def to_frame(self) -> Frame:
        """A row a result, in order: the build, its result, its side, and the suspects left."""
        sides = {None: "", True: "changed", False: "unchanged"}
        return frame(
            {
                "build": [self._history.builds[step.build] for step in self._steps],
                "result": [step.outcome for step in self._steps],
                "side": [sides[self._search.changed.get(step.build)] for step in self._steps],
                "ran": [step.ran for step in self._steps],
                "suspects_left": [len(suspects) for suspects in self._ranges()],
            }
        )

    def _ranges(self) -> Iterator[Places]:
        """The suspects left after each result."""
        suspects, changed = self._history.suspects(), self._search.changed
        for step in self._steps:
            if step.build in changed and step.build not in self._history.bases:
                suspects = suspects[
                    self._history.within(step.build, suspects) == changed[step.build]
                ]
            yield suspects


def bisect(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    fulcrum: float | None = None,
    known: Mapping[Any, Any] | None = None,
    confirm: int = 0,
    journal: JournalOption = None,
    progress: bool = IN_NOTEBOOKS,
    max_seconds: float | None = None,
) -> Trace:
    """Find the build that changed a result, by halving the range of suspects.

    The culprit is the first build whose result is like the newest build's. The change may go either
    way, so this finds a fix as well as a break. The answer is certain if results repeat and there
    is only one change. Otherwise, use `bisect_noisy` or `find_changes`.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included. There may be up to ten million.
    measure : callable
        Tests one build. ``measure(build)`` returns True (it passed), False (it failed), a number
        (its score), or None (it cannot be tested).
    fulcrum : float, optional
        The score that parts changed builds from unchanged ones, such as your baseline. By default
        it is halfway between the scores of the two ends. A score exactly on it counts as unchanged,
        unless it is the newest build's score.
    known : mapping, optional
        Results that you already have, by build. They are used and not run again. The search always
        needs both ends, and runs any end that is not known.
    confirm : int or bool, default 0
        How many times to rerun the culprit and each of its parents; True means 3. If a rerun lands
        on the wrong side, no culprit is named.
    journal : path or bool, optional
        A file that keeps each run as it ends, or True for one in your cache folder. The same call
        resumes from it after an interruption, and the result's ``.journal`` says where the runs
        are. A file that you name cannot tell that `measure` has changed, so start a new one then.
    progress : bool, optional
        Whether to show a progress bar with the current suspect. By default, only a slow search in a
        notebook does.
    max_seconds : float, optional
        Start no run after this many seconds, and give the answer so far. With a journal, the same
        call goes on.

    Returns
    -------
    Trace
        Print it for the answer in words. ``.culprit`` is the build that made the change, and
        ``.tested`` lists the builds that were run, in order. ``.culprit`` is None if the ends do
        not differ, if an end cannot be tested, or if untestable builds hide the culprit. In that
        last case, ``.suspects`` lists the builds that it may be.

    Examples
    --------
    >>> from howsure import bisection
    >>> trace = bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
    >>> trace.culprit, trace.fulcrum, trace.tested
    (136, 27.5, [123, 141, 132, 136, 134, 135])
    """
    search = Search(History(builds), fulcrum, confirm)
    record_known(search, known or {})
    return Trace(
        drive(search, measure, journal=journal, progress=progress, max_seconds=max_seconds)
    )


def what_next(
    builds: Iterable[Any], known: Mapping[Any, Any], *, fulcrum: float | None = None
) -> Trace:
    """Say which build to test next, or name the culprit, without running anything.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first.
    known : mapping
        The results so far, by build: True (it passed), False (it failed), a number, or None (it
        cannot be tested). A known pass and a known failure may stand in for the two ends.
    fulcrum : float, optional
        As in `bisect`.

    Returns
    -------
    Trace
        ``.next_build`` is the build to test. It is None once the search is over, and ``.culprit``
        and ``.suspects`` are then as in `bisect`.

    Examples
    --------
    >>> from howsure import bisection
    >>> builds = ["a", "b", "c", "d", "e"]
    >>> bisection.what_next(builds, {"a": True, "e": False}).next_build
    'c'
    >>> bisection.what_next(builds, {"a": True, "c": True, "d": False, "e": False}).culprit
    'd'
    """
    search = Search(History(builds), fulcrum, ends_first=False)
    record_known(search, known)
    return Trace(search)


def record_known(search: Searcher, known: Mapping[Any, Any]) -> None:
    """Give a search the results that it need not run."""
    places: dict[Any, int] = {}
    for place, build in enumerate(search.history.builds if known else ()):
        if build in known and places.setdefault(build, place) != place:
            raise ValueError(f"builds has {quoted(build)} twice, so its known result is unclear.")
    for build, value in known.items():
        if build not in places:
            raise ValueError(
                f"known has a result for {quoted(build)}, which is not among the builds."
            )
        search.record(Step(places[build], value, ran=False))
