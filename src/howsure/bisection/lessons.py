"""Results that teach: a root found by halving, and what bisection costs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from howsure.bisection.plain import bisect
from howsure.display.result import Result, frame
from howsure.words import count

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Root(Result):
    """The interval that holds a root of a continuous function, after some halvings."""

    function: Callable[[float], float]
    low: float
    high: float
    steps: int

    @cached_property
    def intervals(self) -> list[tuple[float, float]]:
        low, high, intervals = self.low, self.high, [(self.low, self.high)]
        if self.function(low) * self.function(high) >= 0:
            raise ValueError(f"function must have opposite signs at {low:g} and {high:g}.")
        for _ in range(self.steps):
            middle = (low + high) / 2
            same = self.function(middle) * self.function(low) > 0
            low, high = (middle, high) if same else (low, middle)
            intervals.append((low, high))
        return intervals

    def __str__(self) -> str:
        low, high = self.intervals[-1]
        return f"After {count(self.steps, 'halving')}, a root lies between {low:g} and {high:g}."

    def to_frame(self) -> pd.DataFrame:
        return frame([{"low": low, "high": high} for low, high in self.intervals])

    def plot(self) -> Figure:
        from howsure.bisection import plots

        return plots.root(self)


def most_runs(builds: int) -> int:
    """The runs that bisection needs at worst: both ends, then halving builds - 1 suspects."""
    return 2 + (builds - 2).bit_length()


@dataclass(frozen=True)
class Cost(Result):
    """Runs against the number of builds."""

    builds: int
    minutes: float

    def __str__(self) -> str:
        runs = most_runs(self.builds)
        return (
            f"Bisecting {self.builds:,} builds takes at most {runs} runs, or "
            f"{runs * self.minutes / 60:,.1f} hours at {self.minutes:,g} minutes a run; testing "
            f"them all takes {self.builds * self.minutes / 60:,.1f} hours."
        )

    def to_frame(self) -> pd.DataFrame:
        """Real searches for culprits at random places, beside the most that any can take."""
        rng = np.random.default_rng(0)
        sizes = np.unique(np.geomspace(2, 10_000, 30).astype(int)).tolist()
        runs = [bisect(range(n), int(rng.integers(1, n)).__gt__).runs for n in sizes]
        return frame({"builds": sizes, "runs": runs, "most": list(map(most_runs, sizes))})

    def plot(self) -> Figure:
        from howsure.bisection import plots

        return plots.cost(self)
