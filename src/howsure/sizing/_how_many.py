"""How many checks must we run?"""

from collections.abc import Iterable
from dataclasses import dataclass

from howsure._base.arguments import detection_wanted
from howsure._base.result import Frame, Result, Section, frame
from howsure._base.words import count, percent, typed_percent
from howsure._stats.hypergeometric import Sampling
from howsure.sizing._chances import (
    ASSUMES,
    broken_count,
    detection_probability,
    sample_size,
    spread,
)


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

    def to_frame(self) -> Frame:
        samples = spread(min(self.total, max(10, 2 * self.sample)), self.sample)
        detection = detection_probability(self.total, self.broken, samples)
        return frame({"sample": samples, "detection": detection})


def recommend(
    total: int,
    broken: int | None = None,
    *,
    share: float | None = None,
    miss: float | None = None,
    confidence: float = 0.95,
) -> Recommendation:
    """`sample_size`, with its sentence and its figure.

    >>> print(recommend(2000, share=0.01))
    Backtest 277 of the 2,000 checks. If 20 or more are broken, at least one of them is in the
    sample 95% of the time.
    """
    confidence = detection_wanted(miss, confidence)
    broken = broken_count(total, broken, share)
    sample = sample_size(total, broken, confidence=confidence)
    detection = detection_probability(total, broken, sample)
    return Recommendation(int(total), broken, float(confidence), sample, detection)


def growth_table(
    totals: Iterable[int],
    broken: int | None = None,
    *,
    share: float | None = None,
    miss: float | None = None,
    confidence: float = 0.95,
) -> Frame:
    """The sample size for each total, and the percentage of the total that it is."""
    confidence = detection_wanted(miss, confidence)
    answers = [recommend(total, broken, share=share, confidence=confidence) for total in totals]
    return frame(
        {
            "total": [answer.total for answer in answers],
            "broken": [answer.broken for answer in answers],
            "sample": [answer.sample for answer in answers],
            "percent_of_total": [round(100 * a.sample / a.total, 2) for a in answers],
        }
    )
