"""The sums behind `seconds` in a trial. See "Taking turns" in docs/regression-proofs.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from howsure._base.tracked import LONGEST, Turn, enough

TURN = 0.004  # seconds that a turn should last, unless its few calls take longer
IDLE = 0.02  # the share of the time for which other threads may work, and still count as idle
STEADY = 0.03  # the standard error of a pair's log ratio at which its turns may stop


@dataclass
class Timing:
    """One side's turns at one function."""

    turns: list[Turn] = field(default_factory=list)
    calls: int = 0
    elapsed: float = 0
    queued: float = 0  # the part of that in which it was ready to work, and was given no core
    shared: bool = False  # whether it had other processes, which may have taken that core

    def add(self, turn: Turn) -> None:
        self.turns.append(turn)
        self.calls += turn["calls"]
        self.elapsed += turn["first"] + turn["rest"]
        self.queued += turn["first_queued"] + turn["rest_queued"]

    @property
    def solitary(self) -> bool:
        """Whether only other programs can have kept it from a core."""
        return not self.shared and self.turns[-1]["helped"] <= IDLE * (self.elapsed - self.queued)

    def next_calls(self) -> int:
        """At least two and three by turns, so that no pattern of slow calls keeps step."""
        least = 2 + len(self.turns) % 2
        if not self.turns:
            return least
        fit = round(TURN * self.calls / max(self.elapsed - self.queued, 1e-9))
        return max(least, min(fit, 100 * self.calls))

    def seconds(self, *, unqueued: bool) -> list[float]:
        """Each turn's time; if `unqueued`, less the time for which it was given no core.

        A wait that one call leaves to the next, as for a lock or a rate limit, can run out in the
        rival's turn. So no first call counts as quicker than the later calls ever were.
        """
        firsts = [turn["first"] for turn in self.turns]
        rests = [turn["rest"] for turn in self.turns]
        if unqueued:
            firsts = [turn["first"] - turn["first_queued"] for turn in self.turns]
            rests = [turn["rest"] - turn["rest_queued"] for turn in self.turns]
        later = [rest / (turn["calls"] - 1) for rest, turn in zip(rests, self.turns, strict=True)]
        quickest = min(later)
        return [max(first, quickest) + rest for first, rest in zip(firsts, rests, strict=True)]

    def per_call(self, *, unqueued: bool) -> float:
        return sum(self.seconds(unqueued=unqueued)) / self.calls

    def surprises(self, *, unqueued: bool) -> list[float]:
        """By how much each turn's share of the time exceeds its share of the calls."""
        seconds = self.seconds(unqueued=unqueued)
        total = sum(seconds)
        shares = [turn["calls"] / self.calls for turn in self.turns]
        return [each / total - share for each, share in zip(seconds, shares, strict=True)]


def all_solitary(timings: Sequence[Timing]) -> bool:
    """Whether to leave out the waits for a core. That is done for both sides or for neither."""
    return all(timing.solitary for timing in timings)


def finished(timings: Sequence[Timing]) -> bool:
    """Whether one side, or two with as many turns, may stop. It treats the two alike."""
    if max(timing.elapsed for timing in timings) >= LONGEST:
        return True
    if not all(enough(timing.elapsed - timing.queued, timing.calls) for timing in timings):
        return False
    if len(timings) == 1:
        return True
    one, other = (timing.surprises(unqueued=all_solitary(timings)) for timing in timings)
    return math.dist(one, other) <= STEADY
