"""Which build did it, when results repeat?"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from howsure._base.answer import Answer
from howsure._base.result import Frame, frame
from howsure._base.words import count, listed
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History, Parent, Places
from howsure.bisection._shared.failures import both_failures
from howsure.bisection._shared.result import Advice, Searched, culprit_verdict, lines, said, written
from howsure.bisection._shared.steps import Step, record_known

START_OLDER = Advice("Start from an older good commit.")


class Trace(Searched[Search]):
    """What a bisection ran and found. If there are several changes, it finds one of them."""

    def __init__(self, search: Search) -> None:
        search.next()  # This refuses results that contradict each other.
        super().__init__(search)

    @cached_property
    def _obstacle(self) -> Answer | None:
        """Why the search is over and leaves no suspect, if it is."""
        search, history = self._search, self._history
        if self._next is not None:
            return None
        if search.reruns.dissent:
            return self._not_confirmed(search.reruns.dissent)
        lost = search.skipped & {0, history.last}
        if lost and (not search.changed or history.bases):
            return self._lost_end(min(lost))
        if not search.changed:
            return self._ends_alike()
        for base in history.bases:
            if search.changed.get(base, True):
                fork, good = history.name(base), history.name(0)
                branch = f"To see what changed on that branch, bisect from {fork} to {good}."
                return Answer(
                    f"No culprit: the ends are on different branches, and {fork}, where they part, "
                    f"{said(search.results.get(base))}.",
                    steps=(START_OLDER, Advice(branch)),
                )
        return None

    def _not_confirmed(self, dissent: Step) -> Answer:
        search, name = self._search, self._history.name
        led = f"halving led to {name(search.suspects[0])}, but " if search.changed else ""
        if dissent.outside and search.reruns.results[dissent.outside] == 1:
            return Answer(
                f"No culprit: {led}its parent {name(dissent.outside)}, which is older than the "
                f"range, {said(dissent.outcome)} too.",
                steps=(START_OLDER,),
            )
        return Answer(
            f"No culprit: {led}on {self._dissent(dissent)}.",
            steps=(Advice("Results do not repeat, so use the noisy search, bisect_noisy."),),
        )

    def _ends_alike(self) -> Answer:
        """The answer when both ends are on one side."""
        results, name, last = self._search.results, self._history.name, self._history.last
        old, new = results[0], results[last]
        ends = f"{name(0)} {said(old)} and {name(last)} {said(new)}"
        if old != new:
            return Answer(f"No culprit, as the fulcrum is not between the ends: {ends}.")
        decision = f"No culprit, as the ends do not differ: {ends}."
        odd = min((build for build, result in results.items() if result != old), default=None)
        if odd is None:
            return self._at_the_ends(Answer(decision))
        note = f"But {name(odd)} {said(results[odd])}, so a change was undone or a result is flaky."
        step = Advice(f"Bisect up to {name(odd)} and from it on, or use find_changes.")
        return Answer(decision, notes=(note,), steps=(step,))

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

    def __repr__(self) -> str:
        return f"<Trace: culprit {self.culprit!r} after {count(self.runs, 'run')}>"

    def _verdict(self) -> dict[str, Any]:
        return culprit_verdict(self.culprit, self.suspects)

    def _finding(self) -> Answer:
        history, search = self._history, self._search
        if self._obstacle:
            return self._obstacle
        if self._next is not None:
            return Answer(f"Test {history.describe(self._next)} next.", notes=(self._why_next(),))
        if self._other_failure:
            return self._another_failure(self._other_failure)
        if search.candidate() is None:
            suspects = listed([history.name(i) for i in search.suspects], 20, "or")
            return Answer(
                f"No culprit: {history.noun}s that cannot be tested hide it.",
                notes=(f"It is one of {suspects}.",),
                verbatim=self._passed_over(),
            )
        if self._found is None:
            return Answer(
                f"No culprit: halving led to {history.describe(search.suspects[0])}, but that is "
                f"not confirmed, as {history.name(self._unconfirmed[0])} cannot be tested.",
                verbatim=self._passed_over(),
            )
        whom = "it and its parents" if len(search.parents(self._found)) > 1 else "it and its parent"
        return Answer(
            f"The culprit is {history.describe(self._found)}: {self._change(self._found)} "
            f"({self._cost()}).",
            self._confirmed(search.reruns, whom),
            self._doubts(self._found),
            verbatim=self._passed_over(),
        )

    def _cost(self) -> str:
        reruns, known = len(self._search.checks), len(self._search.known)
        parts = [f"{self.runs - reruns:,} tested"]
        if known:
            parts.append(f"{known:,} known")
        skipped = len(self._history.builds) - (len(self._steps) - reruns)
        return ", ".join([*parts, f"{skipped:,} skipped"])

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

    def _passed_over(self) -> str:
        """The runs that told the search nothing: another failure, and skips."""
        search = self._search
        if search.decoy is None:
            return self._skips()
        other = both_failures(search, search.decoy, search.failing_end)
        return lines(f"Another failure was passed over: {other}", self._skips())

    def _assumptions(self) -> str:
        return (
            "Runs are independent, and each build that was not run is like its tested neighbours."
        )

    def _drawn(self) -> dict[str, Any]:
        return {
            "search": self._search,
            "found": self._found,
            "obstacle": self._obstacle is not None,
            "ranges": list(self._ranges()),
        }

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

    def _doubts(self, culprit: int) -> tuple[str, ...]:
        """A note, if the culprit's step in a score is much less than that between the ends."""
        results = self._search.results
        if self.fulcrum is None:
            return ()
        whole = abs(results[max(results)] - results[min(results)])
        step = abs(self._since(culprit) - self._before(culprit))
        if step >= 0.75 * whole:
            return ()
        return (
            f"But that step is only {step / whole:.0%} of the change between the ends, so expect "
            "noise or more changes.",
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
