"""Results that teach: simulation beside the exact curve, the search, growth, and the prior."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv

from howsure._base.arguments import whole
from howsure._base.result import Result, frame
from howsure._base.words import beside, count, percent, typed_percent
from howsure.sizing.answers import Recommendation, recommend, spread
from howsure.sizing.chances import chance_healthy, detection_probability, sample_size, simulate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Detection(Result):
    """The chance that one sample detects a bug, on a curve that is simulated, exact, or both."""

    total: int
    broken: int
    sample: int
    experiments: int
    seed: int
    exact: bool

    @cached_property
    def chance(self) -> float:
        if self.exact:
            return detection_probability(self.total, self.broken, self.sample)
        return self._simulated(self.sample)

    def _simulated(self, sample: int) -> float:
        seed = whole("seed", self.seed) * 10**13 + int(sample)  # a stream for each sample size
        return simulate(self.total, self.broken, sample, experiments=self.experiments, seed=seed)

    @property
    def chance_text(self) -> str:
        certain = not self.exact or self.sample + self.broken > self.total
        return percent(self.chance, certain=certain)

    def __str__(self) -> str:
        often = f"{self.chance_text} of the time"
        if not self.exact:
            often = f"in {self.chance_text} of {count(self.experiments, 'simulated release')}"
        return (
            f"With {self.broken:,} of {count(self.total, 'check')} broken, a sample of "
            f"{self.sample:,} holds a broken one {often}."
        )

    @cached_property
    def widest(self) -> int:
        """The largest sample worth showing."""
        sure = sample_size(self.total, max(1, self.broken), confidence=0.999)
        return int(min(self.total, max(10, sure, 1.2 * self.sample)))

    def to_frame(self) -> pd.DataFrame:
        """Simulated points with exact (Clopper-Pearson) 95% intervals, and the true values."""
        samples = spread(self.widest, self.sample, points=21)[1:]
        simulated = np.array([self._simulated(sample) for sample in samples])
        hits = np.round(simulated * self.experiments)
        misses = self.experiments - hits
        return frame(
            {
                "sample": samples,
                "simulated": simulated,
                "low": np.nan_to_num(betaincinv(hits, misses + 1, 0.025), nan=0),
                "high": np.nan_to_num(betaincinv(hits + 1, misses, 0.975), nan=1),
                "exact": detection_probability(self.total, self.broken, samples),
            }
        )

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.detection(self)


@dataclass(frozen=True)
class Step:
    """One try in the search for the sample size, and the sizes left after it."""

    sample: int
    chance: float
    low: int
    high: int


def halve(
    goal: Recommendation, experiments: int = 0, tolerance: float = 0, seed: int = 0
) -> list[Step]:
    """Search by halving: on exact chances, or on simulated ones until one is within tolerance."""
    low, high, steps = 1, goal.total, list[Step]()
    while low < high or not steps:
        sample = (low + high) // 2
        if experiments:
            stream = 100 * seed + len(steps)
            seen = simulate(goal.total, goal.broken, sample, experiments=experiments, seed=stream)
            enough = seen >= goal.confidence
        else:
            seen = detection_probability(goal.total, goal.broken, sample)
            enough = sample >= goal.sample  # so that a tie is settled exactly
        if experiments and round(abs(seen - goal.confidence), 12) <= tolerance:
            low = high = sample
        elif enough:
            high = sample
        else:
            low = min(sample + 1, high)
        steps.append(Step(sample, seen, low, high))
    return steps


@dataclass(frozen=True)
class Search(Result):
    """The first steps of the exact search."""

    goal: Recommendation
    steps: list[Step]

    def __str__(self) -> str:
        last = self.steps[-1]
        verdict = "enough" if last.sample >= self.goal.sample else "too few"
        left = f"from {last.low:,} to {last.high:,}" if last.low < last.high else f"{last.low:,}"
        return (
            f"Step {len(self.steps)}: a sample of {last.sample:,} detects the bug "
            f"{beside(last.chance, self.goal.confidence)} of the time, which is {verdict}, "
            f"so the answer is {left}."
        )

    def to_frame(self) -> pd.DataFrame:
        return frame(self.steps)

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.search(self)


@dataclass(frozen=True)
class Wandering(Result):
    """The same search on simulated values, repeated with different seeds."""

    goal: Recommendation
    searches: list[list[Step]]

    def __str__(self) -> str:
        ends = self.to_frame()
        short = ends[ends["sample"] < self.goal.sample]
        worst = f", as low as {percent(short['detection'].min())}" if len(short) else ""
        return (
            f"{len(ends)} searches on simulated values settled from {ends['sample'].min():,} to "
            f"{ends['sample'].max():,}, where the exact answer is {self.goal.sample:,}; "
            f"{len(short)} fell short of {typed_percent(self.goal.confidence)}{worst}."
        )

    def to_frame(self) -> pd.DataFrame:
        ends = [steps[-1].low for steps in self.searches]
        detection = detection_probability(self.goal.total, self.goal.broken, ends)
        return frame({"sample": ends, "detection": detection})

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.wandering(self)


def growth_table(
    totals: Iterable[int],
    broken: int | None = None,
    *,
    share: float | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """The sample size for each total, and the percentage of the total that it is."""
    answers = [recommend(total, broken, share=share, confidence=confidence) for total in totals]
    return frame(
        {
            "total": [answer.total for answer in answers],
            "broken": [answer.broken for answer in answers],
            "sample": [answer.sample for answer in answers],
            "percent_of_total": [round(100 * a.sample / a.total, 2) for a in answers],
        }
    )


@dataclass(frozen=True)
class Growth(Result):
    """How the sample grows with the total, for a fixed share broken and for a fixed count."""

    share: float
    broken: int
    confidence: float

    @cached_property
    def limits(self) -> tuple[int, float]:
        """The sample for the share, and the part of the total for the count, at a huge total."""
        total = 10**12
        return (
            sample_size(total, share=self.share, confidence=self.confidence),
            sample_size(total, self.broken, confidence=self.confidence) / total,
        )

    def __str__(self) -> str:
        sample, part = self.limits
        return (
            f"For {typed_percent(self.confidence)} confidence as the total grows, catching "
            f"{typed_percent(self.share)} broken levels off at {count(sample, 'check')}, while "
            f"catching {self.broken:,} broken takes {percent(part)} of them all."
        )

    def to_frame(self) -> pd.DataFrame:
        # Multiples of 1 / share, where rounding the broken count down makes no saw teeth.
        counts = np.unique(np.geomspace(1, 10**4, 25).round())
        totals = np.minimum(np.ceil(counts / self.share), 10**12).astype(np.int64)
        by_share = growth_table(totals, share=self.share, confidence=self.confidence)
        totals = np.minimum(5 * self.broken * counts, 10**12).astype(np.int64)
        by_count = growth_table(totals, self.broken, confidence=self.confidence)
        rows = [*by_share.assign(fixed="share").to_dict("records")]
        return frame(rows + by_count.assign(fixed="count").to_dict("records"))

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.growth(self)


@dataclass(frozen=True)
class Belief(Result):
    """The chance that nothing is broken after a clean sample, which depends on a prior."""

    total: int
    sample: int
    prior: float
    broken: int

    def after(self, prior: float, broken: int) -> float:
        return chance_healthy(self.total, self.sample, prior=prior, broken=broken)

    @property
    def chance_text(self) -> str:
        certain = self.prior == 1 or self.sample + self.broken > self.total
        return percent(self.after(self.prior, self.broken), certain=certain)

    def __str__(self) -> str:
        return (
            f"If {typed_percent(self.prior)} of releases are healthy and the others break "
            f"{count(self.broken, 'check')}, then a release that passes {self.sample:,} of "
            f"{self.total:,} is healthy {self.chance_text} of the time."
        )

    def to_frame(self) -> pd.DataFrame:
        priors = np.linspace(0.001, 1, 60).tolist()
        return frame(
            {
                "prior": priors,
                "healthy": [self.after(prior, self.broken) for prior in priors],
                "healthy_if_one_broken": [self.after(prior, 1) for prior in priors],
            }
        )

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.belief(self)
