"""One value's trial without a tolerance: any change of shape.

The names are those of "Any change, with k" in docs/regression-proofs.md.
"""

import math
from bisect import bisect_left, bisect_right, insort

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import log_twice_logistic
from howsure.regression._shared.rules import Rules

WRONG_WAY = 1e-5  # the chance of reporting a direction in which no percentile moved

# The bets: that the new value ranks higher, or lies past a step in the ranks, each at several
# slopes. Half the stake is on the plain ranks. Any choice here keeps the false-alarm proof.
STEPS = np.array([0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
RANK_SLOPES, STEP_SLOPES = [0.6, 1.3, 2.6, 5, 12, 200], [0.5, 1, 2, 5]
BETS = [(0, s) for s in RANK_SLOPES]  # each one's score, by its place in f, and its slope
BETS += [(place, s) for place in range(1, len(STEPS) + 1) for s in STEP_SLOPES]
_SCORE, _SLOPE = (np.array(column) for column in zip(*BETS, strict=True))
_START = np.log(np.where(_SCORE == 0, 0.5 / len(RANK_SLOPES), 0.5 / np.count_nonzero(_SCORE)))

# When to give a direction up. These set the power and the cost, which `make bench` measures.
LIMIT, PATIENCE, TIES = 0.6, 0.5, 3


def log_g(f_new: Floats, f_old: Floats) -> Floats:
    """The log of each bet's factor, g(new, old) = 2 / (1 + exp(-s (f(new) - f(old))))."""
    return log_twice_logistic(_SLOPE * (f_new - f_old)[_SCORE])


class Rise:
    """The evidence M that new values are larger than old ones."""

    def __init__(self, k: float) -> None:
        self.k = k
        self.evidence: list[float] = []  # its log, after each pair
        self.peak = 0.0
        self.given_up = False
        self.failures = 0  # pairs that never ended, each of which may have been a rise
        self._wealth = _START.copy()
        self._old: list[float] = []
        self._new: list[float] = []
        self._all: list[float] = []
        self._wins = self._losses = 0

    def record(self, old: float, new: float) -> None:
        for values, value in (self._old, old), (self._new, new), (self._all, old), (self._all, new):
            insort(values, value)
        if new > old:
            self._wins += 1
        elif new < old:
            self._losses += 1
        self._wealth += log_g(self._f(new), self._f(old))
        self.evidence.append(float(np.logaddexp.reduce(self._wealth)))
        self.peak = max(self.peak, self.evidence[-1])
        self.given_up = self.given_up or self._hopeless()

    def _f(self, value: float) -> Floats:
        """The scores: the value's midrank, and for each step the share of its ties past it."""
        low = bisect_left(self._all, value) / len(self._all)
        high = bisect_right(self._all, value) / len(self._all)
        past = np.minimum(np.maximum((high - STEPS) / (high - low), 0), 1)
        return np.concatenate([[(low + high) / 2], past])

    def _hopeless(self) -> bool:
        """Whether the values are too alike to come from a rise of size k. See "Giving up"."""
        n, root_k = len(self._old), math.sqrt(self.k)
        limit = LIMIT * root_k - self.failures / (n + self.failures)
        # Drift blurs the two samples together, but not the comparison within each pair.
        r = max(0, (self._wins - self._losses) / (2 * n))
        if r > limit - PATIENCE / (n * root_k):  # Then the slower sums below cannot matter.
            return False
        old, new = np.array(self._old), np.array(self._new)
        for side in "left", "right":
            gap = (old.searchsorted(old, side) - new.searchsorted(old, side)).clip(0) / n  # F - G
            r = max(r, math.sqrt(gap @ gap / n))
        return r <= limit - PATIENCE * (1 + TIES * self._t()) / (n * root_k)

    def _t(self) -> float:
        """How tied the values are. A few distinct ones say less about k than many do."""
        _, counts = np.unique(self._all, return_counts=True)
        m = counts[counts > 1] / len(self._all)
        t = float(m**2 @ (4 * (1 - m) + 0.15))
        return t if self._wins else min(t, 1 / 3)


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

    @property
    def p_value(self) -> float:
        """For the hypothesis that the version does not matter, however the trial was stopped."""
        return min(1, 2 * math.exp(-max(self.up.peak, self.down.peak)))

    @property
    def evidence(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The logs of the evidence for a rise and of that for a fall, after each pair."""
        return tuple(self.up.evidence), tuple(self.down.evidence)

    def verdict(self, higher_is_better: bool | None = False) -> str:
        """The finding. It is "inconclusive" for as long as a known worse direction is open."""
        up, down = self._found(self.up), self._found(self.down)
        if higher_is_better is not None and not self._closed(
            self.down if higher_is_better else self.up
        ):
            return "inconclusive"
        if up and down:
            return "both"
        if up or down:
            return "increase" if up else "decrease"
        return "no change" if self.settled else "inconclusive"
