"""The sums behind `seconds` in a trial. See "Taking turns" in docs/regression-proofs.md."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from howsure._base.tracked import LONGEST, Batch, Turn, enough

TURN = 0.004  # seconds that a turn should last, unless its few calls take longer
IDLE = 0.02  # the share of the time for which other threads may work, and still count as idle
ALIKE = 4  # the factor within which two sides' turns are given the same number of calls
STEADY = 0.025  # the standard error of a pair's log ratio at which its turns may stop


class _Times(NamedTuple):
    """The seconds of a turn's first call, and of its other calls together."""

    calls: int
    first: float
    rest: float


@dataclass
class Timing:
    """One side's turns at one function."""

    shared: bool = False  # whether it had other processes, which may have taken its core
    whole: list[_Times] = field(default_factory=list)
    own: list[_Times] = field(default_factory=list)  # the same, less the waits for a core
    calls: int = 0
    elapsed: float = 0
    own_elapsed: float = 0
    helped: float = 0

    def add(self, turn: Turn, *, blocked: bool) -> None:
        """Unless a side `blocked` in this round, all its time off a core was a wait for one.

        That also covers what the host of a virtual machine takes, which no queue shows.
        """

        def own(batch: Batch) -> float:
            if blocked:
                return max(batch["working"], batch["seconds"] - batch["queued"])
            return batch["working"]

        first, rest = turn["first"], turn["rest"]
        self.whole.append(_Times(turn["calls"], first["seconds"], rest["seconds"]))
        self.own.append(_Times(turn["calls"], own(first), own(rest)))
        self.calls += turn["calls"]
        self.elapsed += first["seconds"] + rest["seconds"]
        self.own_elapsed += own(first) + own(rest)
        self.helped = turn["helped"]

    @property
    def solitary(self) -> bool:
        """Whether only other programs can have kept it from a core."""
        return not self.shared and self.helped <= IDLE * self.own_elapsed

    def next_calls(self) -> int:
        """At least two and three by turns, so that no pattern of slow calls keeps step."""
        least = 2 + len(self.whole) % 2
        fit = round(TURN * self.calls / max(self.own_elapsed, 1e-9))
        return max(least, min(fit, 100 * self.calls))

    def seconds(self, *, unqueued: bool) -> list[float]:
        """Each turn's time; if `unqueued`, less its waits for a core.

        A wait that one call leaves to the next, as for a lock or a rate limit, can run out in the
        rival's turn. So no first call counts as quicker than the later calls ever were.
        """
        turns = self.own if unqueued else self.whole
        quickest = min(turn.rest / (turn.calls - 1) for turn in turns)
        return [max(turn.first, quickest) + turn.rest for turn in turns]

    def per_call(self, *, unqueued: bool) -> float:
        return sum(self.seconds(unqueued=unqueued)) / self.calls

    def paces(self, *, unqueued: bool) -> list[float]:
        """The log of the time of a call, in each turn."""
        turns = zip(self.seconds(unqueued=unqueued), self.whole, strict=True)
        return [math.log(max(seconds / turn.calls, 1e-12)) for seconds, turn in turns]


def next_calls(timings: Sequence[Timing]) -> list[int]:
    """The same for both sides, unless their speeds are far apart.

    A call's cost may depend on how many came before, as when a list grows or inputs are used up.
    """
    wanted = [timing.next_calls() for timing in timings]
    if not wanted or max(wanted) > ALIKE * min(wanted):
        return wanted
    return [round(statistics.geometric_mean(wanted))] * len(wanted)


def all_solitary(timings: Sequence[Timing]) -> bool:
    """Whether to leave out the waits for a core. That is done for both sides or for neither."""
    return all(timing.solitary for timing in timings)


def finished(timings: Sequence[Timing]) -> bool:
    """Whether one side, or two with as many turns, may stop. It treats the two alike."""
    if max(timing.own_elapsed for timing in timings) >= LONGEST:
        return True
    if not all(enough(timing.own_elapsed, timing.calls) for timing in timings):
        return False
    if len(timings) == 1 or max(timing.elapsed for timing in timings) >= LONGEST:
        return True
    one, other = (timing.paces(unqueued=all_solitary(timings)) for timing in timings)
    return _standard_error([a - b for a, b in zip(one, other, strict=True)]) <= STEADY


def _standard_error(ratios: list[float]) -> float:
    """From the median deviation. A slow call must not lengthen its run, or it would be diluted."""
    middle = statistics.median(ratios)
    deviation = statistics.median(abs(ratio - middle) for ratio in ratios)
    return 1.48 * deviation / math.sqrt(len(ratios))  # 1.48 suits normal noise.
