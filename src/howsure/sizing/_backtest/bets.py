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
    """The checks whose reruns prove them worse, by the e-BH procedure. See "Naming checks"."""
    m, a = suspects, CHECKS_ALARM
    log_w = {check: _log_w(pairs) for check, pairs in reruns.items()}
    richest = sorted(log_w, key=log_w.__getitem__, reverse=True)
    for k in range(len(richest), 0, -1):
        if log_w[richest[k - 1]] >= math.log(m / (k * a)):
            return set(richest[:k])
    return set()


def suite_is_worse(pairs: Pairs) -> bool:
    """Whether all checks' pairs prove that some check is worse. See "The suite as a whole"."""
    return _log_v(pairs) >= -math.log(SUITE_ALARM)


def leans_worse(pairs: Pairs) -> bool:
    """Whether W is above 1, though it may prove nothing yet. See "Excusing a flake"."""
    return _log_w(pairs) > 0


@lru_cache(maxsize=4096)
def no_worse(reruns: Pairs) -> bool:
    """Whether these reruns prove a check to be within the margin. See "Excusing a flake"."""
    log_wealth = _mean(_log_no_worse(reruns, s) for s in NO_WORSE_STAKES)
    return log_wealth >= -math.log(MISS)


def _log_no_worse(reruns: Pairs, s: float) -> float:
    """The log of the product of 1 + s y over the reruns. See "Excusing a flake"."""

    def log_factor(old_failed: int, new_failed: int) -> float:
        y = MARGIN + TIMES * old_failed - new_failed
        return math.log1p(s * y)

    return (
        reruns.passed * log_factor(old_failed=0, new_failed=0)
        + reruns.worse * log_factor(old_failed=0, new_failed=1)
        + reruns.better * log_factor(old_failed=1, new_failed=0)
        + reruns.failed * log_factor(old_failed=1, new_failed=1)
    )


@lru_cache(maxsize=4096)
def _log_w(pairs: Pairs) -> float:
    """W is the average of the two bets that a check is worse. See "Naming checks"."""
    return _mean([_log_all_in(pairs), _log_v(pairs)])


def _log_all_in(pairs: Pairs) -> float:
    """The bet that stakes all on every pair being worse, at 4 for 1. See "Naming checks"."""
    return pairs.worse * math.log(4) if pairs.worse == sum(pairs) else -math.inf


def _log_v(pairs: Pairs) -> float:
    """V bets at even odds that a disagreement goes against the new code. See "Naming checks"."""
    w, b = pairs.worse, pairs.better
    return _mean(w * math.log1p(s) + b * math.log1p(-s) for s in WORSE_STAKES)


def _mean(logs: Iterable[float]) -> float:
    """The log of the mean of some amounts, from their logs."""
    logs = list(logs)
    top = max(logs)
    return top + math.log(sum(math.exp(log - top) for log in logs) / len(logs))
