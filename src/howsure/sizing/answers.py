"""The two answers for a maintainer: how many checks to run, and what the run proved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from howsure._base.result import Result, Section, frame
from howsure._base.words import count, doubt, percent, typed_percent
from howsure._stats.hypergeometric import Sampling
from howsure.sizing.chances import broken_count, detection_probability, max_broken, sample_size

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

ASSUMES = (
    "The sample is drawn at random, a broken check always fails, and a healthy one never does."
)


def spread(high: float, *also: int, low: int = 0, points: int = 80) -> NDArray[np.int64]:
    """Whole numbers spread from low to high, to draw a curve through."""
    return np.union1d(np.linspace(low, high, points).round(), also).astype(np.int64)


@dataclass(frozen=True)
class Recommendation(Result):
    """The smallest sample that reaches a confidence; `detection` is what it really reaches."""

    total: int
    broken: int
    confidence: float
    sample: int
    detection: float

    def __str__(self) -> str:
        checks = count(self.total, "check")
        part = f"{self.sample:,} of the {checks}" if self.sample < self.total else "every check"
        often = f"{typed_percent(self.confidence)} of the time"
        return (
            f"Backtest {part}. If {self.broken:,} or more are broken, at least one of them is in "
            f"the sample {often if self.sample + self.broken <= self.total else 'every time'}."
        )

    def _section(self) -> Section:
        miss = Sampling(self.total, self.broken, self.sample).chances()[0]
        risk = (
            f"A release that breaks {count(self.broken, 'check')} gets through {percent(miss)} of "
            "the time. One that breaks fewer gets through more often."
        )
        return Section("How many checks must we backtest?", str(self), risk, ASSUMES)

    def to_frame(self) -> pd.DataFrame:
        samples = spread(min(self.total, max(10, 2 * self.sample)), self.sample)
        detection = detection_probability(self.total, self.broken, samples)
        return frame({"sample": samples, "detection": detection})

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.recommendation(self)


def recommend(
    total: int, broken: int | None = None, *, share: float | None = None, confidence: float = 0.95
) -> Recommendation:
    """`sample_size`, with its sentence and its figure.

    >>> print(recommend(2000, share=0.01))
    Backtest 277 of the 2,000 checks. If 20 or more are broken, at least one of them is in the
    sample 95% of the time.
    """
    broken = broken_count(total, broken, share)
    sample = sample_size(total, broken, confidence=confidence)
    detection = detection_probability(total, broken, sample)
    return Recommendation(int(total), broken, float(confidence), sample, detection)


@dataclass(frozen=True)
class Evidence(Result):
    """What a finished uniform sample says about the checks that were not run."""

    total: int
    sample: int
    found: int
    confidence: float
    max_broken: int

    def __str__(self) -> str:
        seen = (
            f"We ran {self.sample:,} of the {count(self.total, 'check')} and saw "
            f"{count(self.found, 'failure') if self.found else 'no failure'}"
        )
        broken = f"{self.max_broken:,} {'is' if self.max_broken == 1 else 'are'} broken"
        if self.sample == self.total:
            return f"{seen}, so exactly {broken}."
        if self.max_broken == self.total - self.sample + self.found:
            return f"{seen}, so at most {broken}: every check that we did not run might be."
        return (
            f"{seen}, so at most {broken}, with {typed_percent(self.confidence)} confidence: "
            f"had there been more, a sample would look this good at most "
            f"{typed_percent(doubt(self.confidence))} of the time."
        )

    def _section(self) -> Section:
        wrong = typed_percent(doubt(self.confidence))
        risk = f"A ceiling found this way is too low at most {wrong} of the time."
        return Section("What did the sample prove?", str(self), risk, ASSUMES)

    def to_frame(self) -> pd.DataFrame:
        counts = spread(min(self.total, max(10, 2 * self.max_broken)), self.max_broken)
        chances = [
            Sampling(self.total, int(broken), self.sample, self.found).chances()[0]
            for broken in counts
        ]
        return frame({"broken": counts, "chance_of_so_few_failures": chances})

    def plot(self) -> Figure:
        from howsure.sizing import plots

        return plots.evidence(self)


def evidence(total: int, sample: int, found: int = 0, *, confidence: float = 0.95) -> Evidence:
    """`max_broken`, with its sentence and its figure."""
    most = max_broken(total, sample, found, confidence=confidence)
    return Evidence(int(total), int(sample), int(found), float(confidence), most)
