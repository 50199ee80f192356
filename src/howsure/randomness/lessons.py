"""Results that teach: a proposed test audited, what a design costs, and how chi-square fails."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import gammaln

from howsure._base.result import Result, frame
from howsure._base.words import count, how_often, rounded
from howsure._stats.arrays import Floats
from howsure._stats.distributions import Distribution
from howsure.randomness.bounds import Bounds
from howsure.randomness.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Audit(Result):
    """A test's two error rates, with one correct sample and the widest bounds on offer."""

    sample: Verdict
    widest: Bounds | None
    wrong: dict[str, Distribution]
    runs_a_day: float

    @cached_property
    def misses(self) -> dict[str, float]:
        return {name: self.sample.bounds.miss(each) for name, each in self.wrong.items()}

    @property
    def wait(self) -> str:
        """The mean time between false alarms."""
        a_day = self.sample.bounds.false_alarm * self.runs_a_day
        if a_day >= 1:
            return f"{rounded(a_day)} a day"
        if a_day < 1e-14:
            return "none in a billion years"
        if a_day > 1 / 730:
            return f"one every {rounded(1 / a_day)} days"
        return f"one every {rounded(1 / a_day / 365.25)} years"

    def __str__(self) -> str:
        test = self.sample.bounds
        flakes = (
            f"{test._headline()}: at {self.runs_a_day:,g} CI runs a day, "
            f"that is {'' if test.exact else 'at most '}{self.wait}."
        )
        return " ".join([flakes, *(test._passes(*miss) for miss in self.misses.items())])

    def to_frame(self) -> pd.DataFrame:
        return self.sample.to_frame()

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.audit(self)


@dataclass(frozen=True)
class Cost(Result):
    """What a designed test costs in draws and in time."""

    test: Bounds
    tolerance: float
    microseconds: float

    @property
    def time(self) -> str:
        return f"{rounded(self.test.draws * self.microseconds / 1000)} ms"

    def __str__(self) -> str:
        return (
            f"Catching any outcome that is off by {self.tolerance:g} takes "
            f"{count(self.test.draws, 'draw')}, or about {self.time}. The test "
            f"{self.test._flakes()}, and passes such a wrong one "
            f"{how_often(self.test._miss, bound=True)}."
        )

    def to_frame(self) -> pd.DataFrame:
        return self.test.to_frame()

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.bounds(self.test, f"{count(self.test.draws, 'draw')}, about {self.time}")


@dataclass(frozen=True)
class ChiSquare(Result):
    """The real false-alarm rate of the chi-square test on three outcomes, one of them rare."""

    draws: int
    rare: float
    nominal: float

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        """The statistic and the chance of every sample that could matter."""
        n, chances = self.draws, np.array([0.9, 0.1 - self.rare, self.rare])
        spans = [
            np.arange(max(0, int(n * p - reach)), min(n, int(n * p + reach)) + 1)
            for p in chances[1:]
            for reach in [10 * np.sqrt(n * p) + 40]
        ]
        second, third = (grid.ravel() for grid in np.meshgrid(*spans))
        counts = np.array([n - second - third, second, third])[:, second + third <= n].T
        logs = gammaln(n + 1) + (counts * np.log(chances) - gammaln(counts + 1)).sum(1)
        return ((counts - n * chances) ** 2 / (n * chances)).sum(1), np.exp(logs)

    def real(self, nominal: float) -> float:
        statistic, chance = self._samples
        return float(chance[statistic > -2 * np.log(nominal)].sum())  # two degrees of freedom

    def __str__(self) -> str:
        real = self.real(self.nominal)
        return (
            f"A chi-square test that claims to fail a correct function {how_often(self.nominal)} "
            f"really does so {how_often(real)}: {rounded(real / self.nominal)} times as often."
        )

    def to_frame(self) -> pd.DataFrame:
        claims = np.geomspace(1e-12, 0.1, 45)
        return frame({"claimed": claims, "real": list(map(self.real, claims))})

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.chi_square(self)
