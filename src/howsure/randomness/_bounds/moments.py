"""Proved bounds on where a sample's mean and standard deviation can land.

See "Mean and standard deviation" in docs/randomness-methods.md.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp

from howsure._stats.arrays import Floats
from howsure._stats.distributions import Distribution, Reference
from howsure._stats.intervals import MOST_VALUES, as_mapping
from howsure._stats.support import classic

EXPERIMENTS = 4000


@dataclass(frozen=True, eq=False)
class Moments:
    """A distribution of numbers, with bounds on where a sample's mean and deviation can land."""

    values: Floats
    chances: Floats

    @staticmethod
    def of(name: str, distribution: Distribution) -> Moments:
        distribution = classic(distribution)
        weights = as_mapping(distribution)
        cells = Reference.of(_listed(name, distribution) if weights is None else weights, name)
        if not cells.ordered or not all(map(math.isfinite, cells.outcomes)):
            raise ValueError(f"{name} has outcomes that are not numbers, so it has no mean.")
        return Moments(np.array(cells.outcomes, dtype=float), cells.chances)

    @cached_property
    def mean(self) -> float:
        return float(self.values @ self.chances)

    @cached_property
    def squares(self) -> Floats:
        return (self.values - self.mean) ** 2

    @cached_property
    def sd(self) -> float:
        return math.sqrt(self.squares @ self.chances)

    def reaches(self, scores: Floats, level: float, draws: int) -> float:
        """Chernoff's bound on the chance that the draws' mean score is `level` or more."""
        scale = np.ptp(scores) or 1
        tilts = np.geomspace(1e-5, 1e4, 400)[:, None] / scale  # Any tilt gives a true bound.
        growth = logsumexp(tilts * (scores - level), axis=1, b=self.chances)
        return math.exp(min(0, draws * growth.min()))

    def mean_above(self, level: float, draws: int) -> float:
        return self.reaches(self.values, level, draws)

    def mean_below(self, level: float, draws: int) -> float:
        return self.reaches(-self.values, -level, draws)

    def sd_above(self, level: float, draws: int) -> float:
        """A sample's variance is at most its mean square about the true mean."""
        return self.reaches(self.squares, max(level, 0) ** 2, draws)

    def sd_below(self, level: float, draws: int) -> float:
        """A low variance needs a low mean square, or a mean that is off by some `shift`."""
        if level < 0:
            return 0.0
        return min(
            self.reaches(-self.squares, -(level**2) - shift**2, draws)
            + self.mean_above(self.mean + shift, draws)
            + self.mean_below(self.mean - shift, draws)
            for shift in self.sd / math.sqrt(draws) * np.geomspace(2, 40, 10)
        )

    def simulate(self, draws: int, seed: int) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each of many samples."""
        rng = np.random.default_rng(seed)
        shares = rng.multinomial(draws, self.chances, EXPERIMENTS) / draws
        shifts = shares @ (self.values - self.mean)
        return self.mean + shifts, np.sqrt(np.maximum(0, shares @ self.squares - shifts**2))


def _listed(name: str, distribution: Any) -> dict[float, float]:
    """A SciPy distribution's values with their chances. The bounds need every one of them."""
    try:
        low, high = map(float, distribution.support())
    except (AttributeError, TypeError):
        low = high = math.nan
    if math.isnan(low):
        raise ValueError(
            f"{name} must be a mapping, or one frozen SciPy distribution with valid parameters, "
            "such as scipy.stats.binom(10, 0.5)."
        )
    if not hasattr(distribution, "pmf") or high - low > MOST_VALUES:
        raise ValueError(
            f"{name} is a SciPy distribution that is continuous or has over {MOST_VALUES:,} "
            "values, and moment_bounds cannot prove its rates for those. Use design, check or "
            "margin_bounds, which can."
        )
    values = np.arange(low, high + 0.5)
    return dict(zip(values.tolist(), distribution.pmf(values).tolist(), strict=True))
