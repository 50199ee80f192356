"""Which build did it, when results repeat?"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from howsure._base.arguments import seed_or_new
from howsure._base.result import Frame, Section, frame
from howsure._base.words import count, listed, quoted
from howsure._run.job import JournalOption
from howsure._run.progress import IN_NOTEBOOKS
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.failures import both_failures
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import History, Parent, Places
from howsure.bisection._searches.reruns import CONFIRM
from howsure.bisection._searches.result import OTHER_FAILURE, USE_NOISY, Searched, said, written
from howsure.bisection._searches.steps import Searcher, Step


class Trace(Searched[Search]):
    """What a bisection ran and found. If there are several changes, it finds one of them."""

    def __init__(self, search: Search) -> None:
        search.next()  # This refuses results that contradict each other.
        super().__init__(search)

    @cached_property
    def _obstacle(self) -> str:
        """Why the search could not start, if it could not."""
        search, history = self._search, self._history
        name, ends = history.name, (0, history.last)
        if self._next is not None:
            return ""
        step = search.reruns.dissent
        if step and step.outside and search.reruns.results[step.outside] == 1:
            return (
                f"Halving led to {name(search.suspects[0])}, but its parent {name(step.outside)}, "
                f"which is older than the range, {said(step.outcome)} too. Start from an older "
                "good commit."
            )
        if step:
            led = f"Halving led to {name(search.suspects[0])}, but on" if search.changed else "On"
            return f"{led} {self._dissent(step)}. {USE_NOISY}"
        if (not search.changed or history.bases) and (lost := search.skipped & {*ends}):
            why = "is an end of the range and cannot be tested; choose another."
            return f"{name(min(lost))} {why}"
        if not search.changed:
            old, new = (search.results[end] for end in ends)
            why = "The ends do not differ" if old == new else "The fulcrum is not between the ends"
            why += f": {name(0)} {said(old)} and {name(ends[1])} {said(new)}."
            odd = min((b for b, result in search.results.items() if result != old), default=None)
            if old != new or odd is None:
                return why
            return (
                f"{why} But {name(odd)} {said(search.results[odd])}, so a change was undone or a "
                f"result is flaky. Bisect up to {name(odd)} and from it on, or use find_changes."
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
        search, suspects = self._search, self._search.suspects
        if self._other_failure:  # Builds that fail in another way rule nothing out.
            suspects = self._history.suspects()
            for build in search.changed.keys() - search.others:
                suspects = search.left(suspects, build, changed=search.changed[build])
        return [] if self._obstacle else [self._history.builds[i] for i in suspects]

    @cached_property
    def _other_failure(self) -> tuple[int, int] | None:
        """Where the search ended at a failure that is not the failing end's, and that end."""
        build = None if self._obstacle or self._next is not None else self._search.other_failure()
        return None if build is None else (build, self._search.failing_end)

    @property
    def _unconfirmed(self) -> list[Parent]:
        """The builds that the answer needs to rerun, and that then could not be tested."""
        search = self._search
        lacking = search.reruns.lacking(search.wanted())
        return [build for build in lacking if search.confirm or build not in search.skipped]

    @cached_property
    def _found(self) -> int | None:
        if self._next is not None or self._obstacle or self._other_failure or self._unconfirmed:
            return None
        return self._search.candidate()

    @property
    def culprit(self) -> Any:
        """The first build that is like the newest; None if the search could not name one."""
        return None if self._found is None else self._history.builds[self._found]

    @property
    def fulcrum(self) -> float | None:
        """The score that parts good from bad; None for pass or fail."""
        return self._search.fulcrum

    @property
    def seed(self) -> int | None:
        """The seed of the coin that orders the reruns."""
        return self._search.settings["seed"]  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<Trace: culprit {self.culprit!r} after {count(self.runs, 'run')}>"

    def _finding(self) -> str:
        history, search = self._history, self._search
        if self._obstacle:
            return f"No culprit. {self._obstacle}"
        if self._next is not None:
            return f"Test {history.describe(self._next)} next. {self._why_next()}"
        if self._other_failure:
            return f"No culprit: {self._unlike(self._other_failure)}. {OTHER_FAILURE}"
        if search.candidate() is None:
            return (
                f"No culprit: {history.noun}s that cannot be tested hide it. It is one of "
                f"{listed([history.name(i) for i in search.suspects], 20, 'or')}."
            )
        if self._found is None:
            return (
                f"No culprit. Halving led to {history.describe(search.suspects[0])}, but that is "
                f"not confirmed: {history.name(self._unconfirmed[0])} cannot be tested."
            )
        known = len(search.known)
        cost = f"{self.runs - len(search.checks):,} tested, "
        if known:
            cost += f"{known:,} known, "
        skipped = len(history.builds) - len(self._steps) + len(search.checks)
        whom = "it and its parents" if len(search.parents(self._found)) > 1 else "it and its parent"
        return (
            f"The culprit is {history.describe(self._found)}: {self._change(self._found)} "
            f"({cost}{skipped:,} skipped). {self._confirmed(search.reruns, whom)}"
            f"{self._doubt(self._found)}"
        )

    def _why_next(self) -> str:
        search, name = self._search, self._history.name
        if search.closing():
            wanted = search.wanted()
            left = sum(times - search.reruns.results[build] for build, times in wanted.items())
            culprit = search.candidate()
            what = "the results" if culprit is None else f"the suspect {name(culprit)}"
            return f"This is to confirm {what}; {count(left, 'more run')} to go."
        if not search.changed:
            return "It is an end of the range, and the search needs both."
        suspects = search.suspects
        left = max(1, (len(suspects) - 1).bit_length()) + 2 * search.confirm
        return (
            f"{count(len(suspects), 'suspect')} left, from {name(suspects[0])} to "
            f"{name(suspects[-1])}; about {count(left, 'more run')} to go."
        )

    def _quotes(self) -> list[str]:
        search, ends = self._search, (0, self._history.last)
        if self._next is not None or search.reruns.dissent:
            return []
        if self._obstacle:
            alike = len(set(search.results.values())) == 1
            return [self._printed()] if alike or search.skipped & {*ends} else []
        if self._other_failure:
            return [both_failures(search, *self._other_failure)]
        if search.decoy is not None:
            other = both_failures(search, search.decoy, search.failing_end)
            return [f"Another failure was passed over: {other}", self._skips()]
        return [self._skips()]

    def _section(self) -> Section:
        return self._reported(
            self._risk_of_luck(self._search.reruns),
            "Runs are independent, and each build that was not run is like its tested neighbours.",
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
        if self.fulcrum is None:
            return ""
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
                "build": [self._history.original(step.tested) for step in self._steps],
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
            if step.build in changed:
                suspects = self._search.left(suspects, step.build, changed=changed[step.build])
            yield suspects


def bisect(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    fulcrum: float | None = None,
    known: Mapping[Any, Any] | None = None,
    confirm: int = CONFIRM,
    seed: int | None = None,
    journal: JournalOption = None,
    progress: bool = IN_NOTEBOOKS,
    max_seconds: float | None = None,
) -> Trace:
    """Find the build that changed a result, by halving the range of suspects.

    The culprit is the first build whose result is like the newest build's. The change may go either
    way, so this finds a fix as well as a break. Reruns then confirm the culprit. If they disagree,
    none is named: use `bisect_noisy`. If there may be several changes, use `find_changes`.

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
        Results that you already have, by build. They are run again only to confirm the answer. The
        search always needs both ends, and runs any end that is not known.
    confirm : int, default 3
        How many times to rerun the culprit and its parent, or else two ends that do not differ. If
        a rerun lands on the wrong side, no culprit is named. With 3, a flaky test gets an innocent
        build through at most 1 time in 64. Give 0 if builds cost too much and results repeat.
    seed : int, optional
        Seeds the coin that orders the reruns. By default a new seed is drawn.
    journal : path or bool, optional
        A file that keeps each run as it ends, or True for one in your cache folder. The same call
        resumes from it after an interruption, and the result's ``.journal`` says where the runs
        are. A resumed search reruns what its answer rests on, and starts afresh if that differs.
    progress : bool, optional
        Whether to show a progress bar with the current suspect. By default, only a slow search in a
        notebook does.
    max_seconds : float, optional
        Start no run after this many seconds, and give the answer so far. With a journal, the same
        call goes on. One that has only the confirmation or the proof left goes past the limit.

    Returns
    -------
    Trace
        Print it for the answer in words. ``.culprit`` is the build that made the change, and
        ``.tested`` lists the builds that were run, in order. ``.culprit`` is None if the ends do
        not differ, if a rerun disagrees, or if untestable builds hide the culprit. In that
        last case, ``.suspects`` lists the builds that it may be.

    Examples
    --------
    >>> from howsure import bisection
    >>> trace = bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
    >>> trace.culprit, trace.fulcrum, trace.tested[:6]
    (136, 27.5, [123, 141, 132, 136, 134, 135])
    """
    start = Search(History(builds), fulcrum, confirm, seed=seed_or_new(seed))
    record_known(start, known or {})
    search = drive(start, measure, journal=journal, progress=progress, max_seconds=max_seconds)
    assert isinstance(search, Search)
    return Trace(search)


def what_next(
    builds: Iterable[Any], known: Mapping[Any, Any], *, fulcrum: float | None = None
) -> Trace:
    """Say which build to test next, or name the culprit, without running anything.

    There is one result for each build, so the culprit is not confirmed.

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
