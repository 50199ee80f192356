"""Bets on pairs of runs, which are fair if a hypothesis is true. See docs/regression-proofs.md.

A regression trial and a bisection's proof both use them. The constants here set the cost, which
`make bench` measures. Any choice of them keeps the proofs.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from howsure._stats.arrays import Floats

STAKES = np.array([0.03, 0.1, 0.3, 0.7, 0.999])  # shares of the wealth, for a bet that is yes or no
STAKE_WEIGHTS = np.array([0.03, 0.05, 0.15, 0.17, 0.6])
SIZES = np.array([0.25, 0.5, 1, 3])  # the distances to expect, in tolerances
SHIFT_WEIGHTS = np.concatenate([[0.02, 0.06, 0.8, 0.02], 0.1 * STAKE_WEIGHTS])
FIRST_GUESS = 1.7  # of a pair's noise, in tolerances; it counts as one pair


class Bet:
    """Wealth that starts at `share` or less, is spread over ways to bet, and wins at 1 / error."""

    def __init__(self, weights: Floats, error: float, share: float = 1) -> None:
        self._start = np.log(share * weights / weights.sum())
        self._wealth = self._start.copy()
        self.goal = -math.log(error)
        self.evidence: list[float] = []  # the log of the wealth, after each pair
        self.peak = -math.inf

    def record(self, gains: Floats) -> None:
        """Multiply each way's wealth by a factor, given as its log."""
        self._wealth += gains
        self.evidence.append(self.wealth)
        self.peak = max(self.peak, self.evidence[-1])

    def sit_out(self) -> None:
        """Place no bet on a pair, which is a factor of 1."""
        self.record(np.zeros_like(self._wealth))

    def add(self, amount: float) -> None:
        """Pay wealth in, or take some out, in proportion to what each way has."""
        shift = math.log1p(amount * math.exp(min(-self.wealth, 700)))
        self._wealth += shift
        self._start += shift

    @property
    def gain(self) -> float:
        """The log of the factor by which the pairs have changed the wealth."""
        return self.wealth - float(np.logaddexp.reduce(self._start))

    @property
    def wealth(self) -> float:
        """Its log, as it stands."""
        return float(np.logaddexp.reduce(self._wealth))

    @property
    def won(self) -> bool:
        return self.peak >= self.goal

    def pairs_left(self, growth: float | None = None) -> float:
        """About how many more pairs it needs, at this growth a pair or else at its best so far."""
        if self.won:
            return 0
        if growth is None:
            growth = (self._wealth - self._start).max() / len(self.evidence)
        return (self.goal - self.evidence[-1]) / growth if growth > 0 else math.inf


def spread(ordered: Sequence[float]) -> float:
    """The standard deviation of sorted values, from the 10th and 90th percentiles."""
    n = len(ordered)
    if n < 2:
        return 0
    cut = n // 10
    return (ordered[n - 1 - cut] - ordered[cut]) / float(2 * ndtri((n - cut - 0.375) / (n + 0.25)))


def log_twice_logistic(z: Any) -> Floats:
    """The log of 2 / (1 + exp(-z)), a factor that rises with z and adds up to 2 at z and -z."""
    return math.log(2) - np.logaddexp(0, -z)  # type: ignore[no-any-return]


def sign_gains(x: Any, stakes: Floats = STAKES) -> Floats:
    """The log factors of the bets that x is above 0, by however much."""
    return np.log1p(stakes * np.sign(x))  # type: ignore[no-any-return]


def shift_gains(x: Any, size: float, noise: Any, pairs: Any) -> Floats:
    """The log factors of the bets that x is above 0 by about `size`, given the earlier pairs.

    Each factor g rises with x, and g(x) + g(-x) = 2. The first ones are twice the chance of x's
    sign under Student's t, with x clipped where that chance would peak or at three deviations.
    The others bet on the sign alone, for noise of any other shape. Columns of x give rows.
    """
    sizes = size * SIZES
    freedom = np.maximum(pairs, 1)
    squares = (FIRST_GUESS * size) ** 2 + (freedom - 1) * noise**2  # of the noise, added up
    peak = np.sqrt(squares + sizes**2)
    reach = np.minimum(peak, 3 * np.sqrt(squares / freedom) + sizes)
    y = np.maximum(-reach, np.minimum(x, reach))
    # The log odds of a centre at +size against one at -size: odd in y, and rising up to the peak.
    odds = (freedom + 1) / 2 * np.log((squares + (y + sizes) ** 2) / (squares + (y - sizes) ** 2))
    return np.concatenate([log_twice_logistic(odds), sign_gains(x)], axis=-1)


def growth(distance: float, noise: float) -> float:
    """What the best bet gains a pair, in logs, on normal noise whose mean is this far above 0."""
    if distance <= 0:
        return 0
    z = min(distance / noise, 50) if noise else 50
    points, weights = np.polynomial.hermite_e.hermegauss(60)
    return float(weights @ log_twice_logistic(2 * z * (z + points)) / weights.sum())
