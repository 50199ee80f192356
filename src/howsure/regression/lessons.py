"""Results that teach: why other gates cry wolf, what k is, and what a trial costs."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from howsure._base.result import Result, frame
from howsure._base.words import count, percent
from howsure.regression.comparison import Comparison
from howsure.regression.rules import Rules
from howsure.regression.shapes import Value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SUITES, LOOKERS = 100, 4000
FAR = 6  # how far a slow run lies from the others, in standard deviations


def _t_test(old: Any, new: Any) -> Any:
    """For each row, whether Student's test at 5% calls the two samples different."""
    n = old.shape[1]
    t = (new.mean(1) - old.mean(1)) / np.sqrt((old.var(1, ddof=1) + new.var(1, ddof=1)) / n)
    return np.abs(t) > stdtrit(2 * n - 2, 0.975)


@dataclass(frozen=True)
class Wolves(Result):
    """False alarms of four gates, on generated timings of identical code."""

    noise: float
    drift: float
    runs: int
    seed: int

    @functools.cached_property
    def times(self) -> Any:
        """A row of timings for each comparison: a wandering machine, with noise on top."""
        wander, jitter = np.random.default_rng(self.seed).normal(size=(2, SUITES, 2 * self.runs))
        return 100 * np.exp(self.drift / 10 * wander.cumsum(1) + self.noise * jitter)

    @functools.cached_property
    def alarms(self) -> dict[str, float]:
        old, new = np.split(self.times, 2, axis=1)
        pairs = np.random.default_rng(self.seed + 1).permuted(
            self.times.reshape(SUITES, -1, 2), axis=2
        )
        looks = [_t_test(pairs[:, :n, 0], pairs[:, :n, 1]) for n in range(3, self.runs + 1)]
        return {
            "fail if 5% slower": np.mean(new.mean(1) > 1.05 * old.mean(1)),
            "t-test, old then new": _t_test(old, new).mean(),
            "t-test until significant": np.any(looks, axis=0).mean(),
            "randomised trial": np.mean([self._trial(row) for row in pairs.tolist()]),
        }

    @staticmethod
    def _trial(pairs: list[list[float]]) -> bool:
        value = Value(Rules(0.05, 0.05, 0))
        value.up.given_up = value.down.given_up = True  # It looks at every pair, like the others.
        for old, new in pairs:
            value.record(old, new)
        return max(value.up.peak, value.down.peak) >= value.rules.threshold

    def __str__(self) -> str:
        rates = "; ".join(f"{gate}, {round(SUITES * rate)}" for gate, rate in self.alarms.items())
        return f"False alarms in {SUITES} generated comparisons of identical code: {rates}."

    def to_frame(self) -> pd.DataFrame:
        return frame({"gate": list(self.alarms), "false_alarms": list(self.alarms.values())})

    def plot(self) -> Figure:
        from howsure.regression import lesson_plots

        return lesson_plots.wolves(self)


@dataclass(frozen=True)
class Chances(Result):
    """How a test's false-alarm rate multiplies over many tests, or many looks at one."""

    tries: int
    rate: float

    @functools.cached_property
    def _curves(self) -> tuple[Any, Any]:
        """For each number of tries: exact for independent tests, and measured for looks."""
        tries = np.arange(1, max(100, self.tries) + 1)
        sums = np.random.default_rng(0).normal(size=(LOOKERS, len(tries))).cumsum(1)
        alarmed = np.abs(sums) > -ndtri(self.rate / 2) * np.sqrt(tries)
        return 1 - (1 - self.rate) ** tries, np.maximum.accumulate(alarmed, axis=1).mean(0)

    def __str__(self) -> str:
        tests, looks = (curve[self.tries - 1] for curve in self._curves)
        return (
            f"If one test has a false alarm {percent(self.rate)} of the time, {self.tries:,} "
            f"independent ones have at least one {percent(tests, certain=False)} of the time. "
            f"Looking {count(self.tries, 'time')} as the data of one test grows gave one in "
            f"{looks:.0%} of {LOOKERS:,} simulations."
        )

    def to_frame(self) -> pd.DataFrame:
        tests, looks = self._curves
        return frame({"tries": np.arange(1, len(tests) + 1), "tests": tests, "looks": looks})

    def plot(self) -> Figure:
        from howsure.regression import lesson_plots

        return lesson_plots.chances(self)


@dataclass(frozen=True)
class Rounds(Result):
    """A t-test on the rounds of two processes, each with a speed of its own."""

    between: float
    within: float
    rounds: int

    def false_alarm(self, rounds: Any) -> Any:
        """Exact for normal noise: the statistic is Student's, times a factor that it ignores."""
        factor = np.sqrt(1 + rounds * (self.between / self.within) ** 2)
        return 2 * stdtr(2 * rounds - 2, -stdtrit(2 * rounds - 2, 0.975) / factor)

    def __str__(self) -> str:
        return (
            f"A t-test at 5% on {count(self.rounds, 'round')} from each of two processes calls "
            f"identical code different {percent(self.false_alarm(self.rounds))} of the time."
        )

    def to_frame(self) -> pd.DataFrame:
        rounds = np.unique(np.geomspace(2, max(10_000, self.rounds), 50).round())
        return frame({"rounds": rounds, "false_alarm": self.false_alarm(rounds)})

    def plot(self) -> Figure:
        from howsure.regression import lesson_plots

        return lesson_plots.rounds(self)


@dataclass(frozen=True)
class Shape(Result):
    """A standard normal beside one that is shifted, spread, or sometimes far slower."""

    shift: float
    spread: float
    slow: float

    def cdf(self, x: Any) -> Any:
        z = (x - self.shift) / self.spread
        return (1 - self.slow) * ndtr(z) + self.slow * ndtr(z - FAR / self.spread)

    @functools.cached_property
    def k(self) -> float:
        curve = self.to_frame()
        return float(np.mean((curve["new"] - curve["old"]) ** 2))

    @property
    def promised(self) -> bool:
        return round(self.k, 4) >= 0.05

    def __str__(self) -> str:
        promise = (
            "found it at least 95% of the time in simulations"
            if self.promised
            else "promises nothing"
        )
        return f"This change has k = {self.k:.4f}, so the default trial {promise}."

    def to_frame(self) -> pd.DataFrame:
        """The P-P curve: each version's share of runs below the same value."""
        shares = (np.arange(2000) + 0.5) / 2000
        return frame({"old": shares, "new": self.cdf(ndtri(shares))})

    def plot(self) -> Figure:
        from howsure.regression import lesson_plots

        return lesson_plots.shape(self)


@dataclass(frozen=True, eq=False)
class Power(Result):
    """Measured detection and cost against k, for one kind of change."""

    shape: str
    rows: pd.DataFrame

    def __str__(self) -> str:
        row = self.rows.iloc[int((self.rows["k"] - 0.05).abs().argmin())]
        return (
            f"At k = {row['k']:g}, the trial finds a change of kind “{self.shape}” "
            f"{row['found']:.0%} of the time in {math.ceil(row['runs'])} runs. "
            f"RegressionTests.jl's rule finds it {row['baseline_found']:.0%} of the time in "
            f"{math.ceil(row['baseline_runs'])}."
        )

    def to_frame(self) -> pd.DataFrame:
        return self.rows

    def plot(self) -> Figure:
        from howsure.regression import lesson_plots

        return lesson_plots.power(self)


@dataclass(frozen=True)
class Detail(Result):
    """A comparison, looked at through one of its values or, for None, as a whole."""

    comparison: Comparison
    name: str | None

    def __str__(self) -> str:
        return str(self.comparison)

    def to_frame(self) -> pd.DataFrame:
        return self.comparison.to_frame()

    def plot(self) -> Figure:
        return self.comparison.plot(self.name)
