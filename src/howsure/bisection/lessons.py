"""Results that teach: a root found by halving, what bisection costs, and what noise does to it."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from howsure._base.arguments import chance, whole
from howsure._base.result import Result, frame
from howsure._base.words import count, percent, typed_percent
from howsure.bisection.flaky import bisect_noisy
from howsure.bisection.plain import bisect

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


def flaky_test(before: float, after: float, culprit: int, seed: int) -> Callable[[int], bool]:
    """A generated test that fails at one rate before the culprit, and at another from it on."""
    rates = [float(chance("A failure rate", x, zero=True, one=True)) for x in (before, after)]
    rng = random.Random(seed)
    return lambda build: rng.random() >= rates[build >= culprit]


@dataclass(frozen=True)
class Trial(Result):
    """Both searches on generated builds whose culprit is known. The figure is the noisy one's."""

    builds: int
    culprit: int
    measure: Callable[[int], bool | float]
    max_runs: int = 500

    @cached_property
    def _traces(self) -> tuple[Result, int | None]:
        noisy = bisect_noisy(range(self.builds), self.measure, max_runs=self.max_runs)
        return noisy, bisect(range(self.builds), self.measure).culprit

    def __str__(self) -> str:
        noisy, plain = self._traces
        return (
            f"{noisy}\nThe generated change is at {self.culprit}. Plain bisection names "
            f"{'no build, as its runs of the two ends agreed' if plain is None else plain}."
        )

    def to_frame(self) -> pd.DataFrame:
        return self._traces[0].to_frame()

    def plot(self) -> Figure:
        return self._traces[0].plot()


@dataclass(frozen=True)
class Race(Result):
    """The noisy search, simulated, beside halving that is told the two failure rates, exactly."""

    before: float
    after: float
    builds: int = 1024
    searches: int = 50
    seed: int = 0

    def __post_init__(self) -> None:
        whole("builds", self.builds, 2), whole("searches", self.searches, 1)
        if chance("before", self.before, zero=True) >= chance("after", self.after, one=True):
            raise ValueError(f"after is {self.after}; give a higher failure rate than before.")

    @cached_property
    def noisy(self) -> tuple[float, float]:
        """Its mean runs, and the share of searches that name the culprit."""
        rng, runs, right = random.Random(self.seed), 0, 0
        for _ in range(self.searches):
            culprit = rng.randrange(1, self.builds)
            test = flaky_test(self.before, self.after, culprit, rng.getrandbits(32))
            trace = bisect_noisy(range(self.builds), test)
            runs, right = runs + trace.runs, right + (trace.culprit == culprit)
        return runs / self.searches, right / self.searches

    @property
    def interval(self) -> tuple[float, float]:
        """An exact 95% interval for the noisy search's share."""
        from scipy.stats import binomtest

        low, high = binomtest(round(self.noisy[1] * self.searches), self.searches).proportion_ci()
        return low, high

    @cached_property
    def halving(self) -> list[tuple[float, float]]:
        """Its runs and its chance of being right, with 1, 2, 3... runs of each build."""
        points: list[tuple[float, float]] = []
        while not points or ((len(points) < 4 or points[-1][1] < 0.99) and len(points) < 400):
            points.append(self._halving(len(points) + 1))
        return points

    def _halving(self, repeats: int) -> tuple[float, float]:
        from scipy.special import bdtr

        # A build is called bad above the count of failures that makes the fewest mistakes.
        good, fooled = (bdtr(np.arange(repeats), repeats, p) for p in (self.before, self.after))
        limit = (good - fooled).argmax()

        @cache
        def halve(suspects: int) -> tuple[float, float]:
            if suspects == 1:
                return 0, 1
            parts = (suspects // 2, 1 - fooled[limit]), (suspects - suspects // 2, good[limit])
            runs = repeats + sum(size * halve(size)[0] for size, _ in parts) / suspects
            return runs, float(sum(size * p * halve(size)[1] for size, p in parts) / suspects)

        return halve(self.builds - 1)

    def __str__(self) -> str:
        (runs, right), (once, chance_once) = self.noisy, self.halving[0]
        enough = next((cost for cost, p in self.halving if p >= 0.95), None)
        needs = f"{enough:,.0f}" if enough else f"over {self.halving[-1][0]:,.0f}"
        return (
            f"When failures go from {typed_percent(self.before)} to {typed_percent(self.after)} in "
            f"{self.builds:,} builds, the noisy search takes {runs:,.0f} runs and is right in "
            f"{round(right * self.searches):,} of {self.searches:,} simulated searches. Plain "
            f"halving takes {once:,.0f} and is right {percent(chance_once)} of the time. Halving "
            f"with repeats needs {needs} to be right 95% of the time, though it is told the rates."
        )

    def to_frame(self) -> pd.DataFrame:
        names = [
            "noisy",
            *(f"halving, {count(i + 1, 'run')} each" for i in range(len(self.halving))),
        ]
        runs, right = zip(self.noisy, *self.halving, strict=True)
        return frame({"search": names, "runs": runs, "right": right})

    def plot(self) -> Figure:
        from howsure.bisection import noisy_plots

        return noisy_plots.race(self)
