"""One value's trial without a tolerance: any change of shape. See docs/regression-proofs.md."""

import math
from bisect import bisect_left, bisect_right, insort
from typing import Any

import numpy as np

from howsure.regression._comparison.rules import Rules

WRONG_WAY = 1e-5  # the chance of reporting a direction in which no percentile moved

# The bets: that the new value ranks higher, or lies past a step in the ranks, each at several
# slopes. Half the stake is on the plain ranks. Any choice here keeps the false-alarm proof.
STEPS = np.array([0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
RANK_SLOPES, STEP_SLOPES = [0.6, 1.3, 2.6, 5, 12, 200], [0.5, 1, 2, 5]
_SCORE = np.array([0] * len(RANK_SLOPES) + [i + 1 for i in range(len(STEPS)) for _ in STEP_SLOPES])
_SLOPE = np.array(RANK_SLOPES + STEP_SLOPES * len(STEPS))
_STAKE = np.log(np.where(_SCORE == 0, 0.5 / (_SCORE == 0).sum(), 0.5 / (_SCORE > 0).sum()))

# When to give a direction up. These set the power and the cost, which `make bench` measures.
LIMIT, PATIENCE, TIES = 0.6, 0.5, 3


class Rise:
    """The evidence that new values are larger than old ones."""

    def __init__(self, k: float) -> None:
        self.k = k
        self.evidence: list[float] = []  # its log, after each pair
        self.peak = 0.0
        self.given_up = False
        self.failures = 0  # pairs that never ended, each of which may have been a rise
        self._wealth = _STAKE.copy()
        self._old: list[float] = []
        self._new: list[float] = []
        self._all: list[float] = []
        self._wins = self._losses = 0

    def record(self, old: float, new: float) -> None:
        for values, value in (self._old, old), (self._new, new), (self._all, old), (self._all, new):
            insort(values, value)
        self._wins += new > old
        self._losses += new < old
        gain = (self._scores(new) - self._scores(old))[_SCORE]
        self._wealth += math.log(2) - np.logaddexp(0, -_SLOPE * gain)
        self.evidence.append(float(np.logaddexp.reduce(self._wealth)))
        self.peak = max(self.peak, self.evidence[-1])
        self.given_up = self.given_up or self._hopeless()

    def _scores(self, value: float) -> Any:
        """The value's midrank, and for each step the share of its ties that lie past it."""
        low = bisect_left(self._all, value) / len(self._all)
        high = bisect_right(self._all, value) / len(self._all)
        past = np.minimum(np.maximum((high - STEPS) / (high - low), 0), 1)
        return np.concatenate([[(low + high) / 2], past])

    def _hopeless(self) -> bool:
        """Whether the values so far are too alike to come from a rise of size k."""
        pairs, size = len(self._old), math.sqrt(self.k)
        limit = LIMIT * size - self.failures / (pairs + self.failures)
        # Drift blurs the two samples together, but not the comparison within each pair.
        seen = max(0, (self._wins - self._losses) / (2 * pairs))
        if seen > limit - PATIENCE / (pairs * size):
            return False
        old, new = np.array(self._old), np.array(self._new)
        for side in "left", "right":
            gap = (old.searchsorted(old, side) - new.searchsorted(old, side)).clip(0) / pairs
            seen = max(seen, math.sqrt(gap @ gap / pairs))
        # A few distinct values say less about k than many do, so they get more patience.
        counts = np.unique(self._all, return_counts=True)[1]
        shares = counts[counts > 1] / (2 * pairs)
        lumps = float(shares**2 @ (4 * (1 - shares) + 0.15))
        patience = PATIENCE * (1 + TIES * (lumps if self._wins else min(lumps, 1 / 3)))
        return seen <= limit - patience / (pairs * size)


class Value:
    """One tracked value's trial."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.pairs: list[tuple[float, float]] = []
        self.up, self.down = Rise(rules.k), Rise(rules.k)

    def record(self, old: float, new: float) -> None:
        # A hair over, so that rounding does not make a change of exactly min_effect count.
        margin = self.rules.min_effect * (1 + 1e-9) * abs(old)
        self.pairs.append((old, new))
        self.up.record(old + margin, new)
        self.down.record(margin - old, -new)

    def record_failure(self) -> None:
        """A pair that never ended is no evidence of a change, but puts off giving up."""
        self.up.failures += 1
        self.down.failures += 1

    def _found(self, rise: Rise) -> bool:
        threshold = self.rules.threshold
        changed = max(self.up.peak, self.down.peak) >= threshold
        return changed and rise.peak >= min(threshold, -math.log(WRONG_WAY))

    def _closed(self, rise: Rise) -> bool:
        return rise.given_up or self._found(rise)

    @property
    def settled(self) -> bool:
        return self._closed(self.up) and self._closed(self.down)

    def verdict(self, higher_is_better: bool = False) -> str:
        """The finding. It is "inconclusive" for as long as the worse direction is open."""
        up, down = self._found(self.up), self._found(self.down)
        if not self._closed(self.down if higher_is_better else self.up):
            return "inconclusive"
        if up or down:
            return "both" if up and down else "increase" if up else "decrease"
        return "no change" if self.settled else "inconclusive"
