"""Whether a failure on the new version is a flake or a regression: bets on pairs of runs.

A pair is one run of a check on each version. The proofs are in docs/sizing-methods.md, under
"Flakes in a backtest". The stakes set only the cost, but a stored journal's verdict rests on them.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

CHECKS_ALARM = 0.04  # the chance of naming any check of a healthy release
SUITE_ALARM = 0.01  # and of saying that it fails more often as a whole
FALSE_ALARM = CHECKS_ALARM + SUITE_ALARM
MISS = 0.05  # the chance of excusing a check that is worse than the next two allow
TIMES, MARGIN = 2, 0.1  # An excused check fails under twice as often as it did, plus 10 points.
WORSE_STAKES = 0.2, 0.5, 0.8, 0.99
NO_WORSE_STAKES = 0.2, 0.5, 0.9


class Pairs(NamedTuple):
    """How many pairs of runs came out in each way."""

    passed: int = 0  # on both versions
    worse: int = 0  # Only the new version failed.
    better: int = 0  # Only the old version failed.
    failed: int = 0  # on both

    @classmethod
    def of(cls, old: Sequence[str], new: Sequence[str]) -> "Pairs":
        """Count the outcomes of two versions, in order. A pair with a skip in it says nothing."""
        ways = [
            (before == "passed", after == "passed")
            for before, after in zip(old, new, strict=False)
            if "skipped" not in (before, after)
        ]
        return cls(*map(ways.count, [(True, True), (True, False), (False, True), (False, False)]))

    @classmethod
    def total(cls, each: Iterable["Pairs"]) -> "Pairs":
        return cls(*map(sum, zip(*each, strict=True)))


def regressions(reruns: Mapping[str, Pairs], suspects: int) -> set[str]:
    """The checks whose reruns prove them worse, among so many suspects. See "Naming checks"."""
    wealth = {check: _check_wealth(pairs) for check, pairs in reruns.items()}
    ranked = sorted(wealth, key=wealth.__getitem__, reverse=True)
    for named in range(len(ranked), 0, -1):
        if wealth[ranked[named - 1]] >= math.log(suspects / (named * CHECKS_ALARM)):
            return set(ranked[:named])
    return set()


def suite_is_worse(pairs: Pairs) -> bool:
    """Whether all checks' pairs prove that some check is worse. See "The suite as a whole"."""
    return _worse_wealth(pairs) >= -math.log(SUITE_ALARM)


def leans_worse(pairs: Pairs) -> bool:
    """Whether the bet that a check is worse has gained, though it may prove nothing yet."""
    return _check_wealth(pairs) > 0


@lru_cache(maxsize=4096)
def no_worse(reruns: Pairs) -> bool:
    """Whether these reruns prove a check to be within the margin. See "Excusing a flake"."""
    # The y of the proof, for each way in which a pair can come out.
    payoffs = MARGIN, MARGIN - 1, MARGIN + TIMES, MARGIN + TIMES - 1
    wealth = _mean(
        sum(times * math.log1p(stake * y) for times, y in zip(reruns, payoffs, strict=True))
        for stake in NO_WORSE_STAKES
    )
    return wealth >= -math.log(MISS)


@lru_cache(maxsize=4096)
def _check_wealth(pairs: Pairs) -> float:
    """The log of W. Half of it bets all on every pair being worse, at odds of 4 for 1."""
    all_in = pairs.worse * math.log(4) if pairs.worse == sum(pairs) else -math.inf
    return _mean([all_in, _worse_wealth(pairs)])


def _worse_wealth(pairs: Pairs) -> float:
    """The log of V, which bets at even odds that a disagreement goes against the new version."""
    return _mean(
        pairs.worse * math.log1p(stake) + pairs.better * math.log1p(-stake)
        for stake in WORSE_STAKES
    )


def _mean(logs: Iterable[float]) -> float:
    """The log of the mean of some amounts, from their logs."""
    logs = list(logs)
    top = max(logs)
    return top + math.log(sum(math.exp(log - top) for log in logs) / len(logs))
