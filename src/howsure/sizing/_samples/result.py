"""How many checks must we run, and what did a finished sample prove?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import overload

from howsure._base.answer import Answer
from howsure._base.arguments import chance, whole
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, doubt, percent, typed_percent
from howsure._stats.binomial_sample import rate_limits
from howsure._stats.hypergeometric import Sampling
from howsure.sizing._samples.chances import (
    ASSUMES,
    MAX_TOTAL,
    broken_count,
    detection_probability,
    max_broken,
    sample_size,
    spread,
)
from howsure.sizing._samples.endless import EndlessEvidence, EndlessRecommendation


@dataclass(frozen=True)
class Recommendation(Result):
    """How many checks to run, as `recommend` returns it.

    Attributes
    ----------
    total : int
        The number of checks in all.
    broken : int
        The fewest broken checks that must be caught.
    confidence : float
        The chance of catching them that was asked for, which is 1 - `miss`.
    sample : int
        The smallest random sample that reaches that chance.
    detection : float
        The chance that this sample really reaches.
    """

    total: int
    broken: int
    confidence: float
    sample: int
    detection: float

    @property
    def miss(self) -> float:
        """The most often that such a bug may get by, as asked for."""
        return doubt(self.confidence)

    @property
    def answer(self) -> Answer:
        checks = count(self.total, "check")
        part = f"{self.sample:,} of the {checks}" if self.sample < self.total else "every check"
        certain = self.sample + self.broken > self.total
        often = "every time" if certain else f"{typed_percent(self.confidence)} of the time"
        miss, _ = Sampling(self.total, self.broken, self.sample).chances()
        return Answer(
            f"Backtest {part}.",
            f"If {self.broken:,} or more are broken, at least one of them is in the "
            f"sample {often}.",
            question="How many checks must we backtest?",
            assumptions=(
                f"{ASSUMES} A release that breaks {count(self.broken, 'check')} then gets through "
                f"{percent(miss)} of the time. One that breaks fewer gets through more often."
            ),
        )

    def to_frame(self) -> Frame:
        samples = spread(min(self.total, max(10, 2 * self.sample)), self.sample)
        detection = detection_probability(self.total, self.broken, samples)
        return frame({"sample": samples, "detection": detection})


@overload
def recommend(
    total: int, broken: int | None = None, *, share: float | None = None, miss: float = 0.05
) -> Recommendation: ...
@overload
def recommend(total: None = None, *, share: float, miss: float = 0.05) -> EndlessRecommendation: ...
def recommend(
    total: int | None = None,
    broken: int | None = None,
    *,
    share: float | None = None,
    miss: float = 0.05,
) -> Recommendation | EndlessRecommendation:
    """Say how many checks to run: `sample_size`, with a sentence and a figure.

    Parameters
    ----------
    total : int, optional
        The number of checks in all, up to a trillion. Leave it out for an endless supply.
    broken : int, optional
        The fewest broken checks that must be caught. Give either this or `share`.
    share : float, optional
        The same as a share of the total, such as 0.01. It means the decimal that you typed, so 0.29
        of 100 is 29. It is rounded down, but not below one check.
    miss : float, default 0.05
        How often such a fault may get by.

    Returns
    -------
    Recommendation, or EndlessRecommendation if there is no total
        Its `sample` is the number of checks to pick at random. Print it for the sentence, or call
        ``plot()`` for the figure and ``to_frame()`` for the numbers.

    Examples
    --------
    >>> from howsure import sizing
    >>> print(sizing.recommend(2000, share=0.01))
    Backtest 277 of the 2,000 checks. If 20 or more are broken, at least one of them is in the
    sample 95% of the time.
    >>> sizing.recommend(share=0.01).sample
    299
    """
    wanted = 1 - chance("miss", miss, zero=True)
    if total is None:
        sample = sample_size(None, broken, share=share, miss=miss)
        share = float(chance("share", share, one=True))
        detection = detection_probability(share=share, sample=sample)
        return EndlessRecommendation(share, float(wanted), sample, detection)
    broken = broken_count(total, broken, share)
    sample = sample_size(total, broken, miss=miss)
    detection = detection_probability(total, broken, sample)
    return Recommendation(int(total), broken, float(wanted), sample, detection)


def growth_table(
    totals: Iterable[int],
    broken: int | None = None,
    *,
    share: float | None = None,
    miss: float = 0.05,
) -> Frame:
    """Tabulate how the sample grows with the number of checks.

    Parameters
    ----------
    totals : iterable of int
        The numbers of checks in all to compare.
    broken : int, optional
        The fewest broken checks that must be caught. Give either this or `share`.
    share : float, optional
        The same as a share of the total, such as 0.01. It means the decimal that you typed, so 0.29
        of 100 is 29. It is rounded down, but not below one check.
    miss : float, default 0.05
        How often such a fault may get by.

    Returns
    -------
    DataFrame
        A row for each total, with the columns `total`, `broken`, `sample` and `percent_of_total`.

    Examples
    --------
    >>> from howsure import sizing
    >>> sizing.growth_table([1000, 10_000, 100_000], share=0.01)
        total  broken  sample  percent_of_total
    0    1000      10     258             25.80
    1   10000     100     294              2.94
    2  100000    1000     298              0.30
    """
    answers = [recommend(total, broken, share=share, miss=miss) for total in totals]
    return frame(
        {
            "total": [answer.total for answer in answers],
            "broken": [answer.broken for answer in answers],
            "sample": [answer.sample for answer in answers],
            "percent_of_total": [round(100 * a.sample / a.total, 2) for a in answers],
        }
    )


@dataclass(frozen=True)
class Evidence(Result):
    """What a finished random sample says about the checks that were not run.

    Attributes
    ----------
    total : int
        The number of checks in all.
    sample : int
        The number of checks that were picked at random and run.
    found : int
        The number of those checks that failed.
    confidence : float
        How often the bound holds.
    max_broken : int
        The bound: the most broken checks that the sample does not rule out.
    """

    total: int
    sample: int
    found: int
    confidence: float
    max_broken: int

    @property
    def max_share(self) -> float:
        """The bound, as a share of all the checks."""
        return self.max_broken / self.total

    @property
    def answer(self) -> Answer:
        failures = count(self.found, "failure") if self.found else "no failure"
        seen = f"We ran {self.sample:,} of the {count(self.total, 'check')} and saw {failures}"
        broken = f"{self.max_broken:,} {'is' if self.max_broken == 1 else 'are'} broken"
        if self.sample == self.total:
            decision, risk = f"{seen}, so exactly {broken}.", ""
        elif self.max_broken == self.total - self.sample + self.found:
            decision = f"{seen}, so at most {broken}."
            risk = "Every check that we did not run might be."
        else:
            sure, wrong = typed_percent(self.confidence), typed_percent(doubt(self.confidence))
            decision = f"{seen}, so at most {broken}, with {sure} confidence."
            risk = (
                f"Had there been more, a sample would look this good at most {wrong} of the time."
            )
        return Answer(decision, risk, question="What did the sample prove?", assumptions=ASSUMES)

    def to_frame(self) -> Frame:
        counts = spread(min(self.total, max(10, 2 * self.max_broken)), self.max_broken)
        chances = [
            Sampling(self.total, int(broken), self.sample, self.found).chances()[0]
            for broken in counts
        ]
        return frame({"broken": counts, "chance_of_so_few_failures": chances})


@overload
def evidence(total: int, sample: int, found: int = 0, *, confidence: float = 0.95) -> Evidence: ...
@overload
def evidence(
    total: None = None, *, sample: int, found: int = 0, confidence: float = 0.95
) -> EndlessEvidence: ...
def evidence(
    total: int | None = None, sample: int | None = None, found: int = 0, *, confidence: float = 0.95
) -> Evidence | EndlessEvidence:
    """Say what a finished sample proved: `max_broken`, with a sentence and a figure.

    Parameters
    ----------
    total : int, optional
        The number of checks in all, up to a trillion. Leave it out for an endless supply.
    sample : int
        The number of checks that are picked at random and run.
    found : int, default 0
        The number of those checks that failed.
    confidence : float, default 0.95
        How often the bound holds.

    Returns
    -------
    Evidence, or EndlessEvidence if there is no total
        Its `max_share` is the bound on the share that is broken and, with a total, `max_broken` is
        that on their number. Print it for the sentence, or call ``plot()`` for the figure and
        ``to_frame()`` for the numbers.

    Examples
    --------
    >>> from howsure import sizing
    >>> print(sizing.evidence(2000, sample=277, found=1))
    We ran 277 of the 2,000 checks and saw 1 failure, so at most 32 are broken, with 95% confidence.
    Had there been more, a sample would look this good at most 5% of the time.
    >>> round(sizing.evidence(sample=200).max_share, 4)
    0.0149
    """
    if sample is None:
        raise ValueError("Give sample, the number of checks that were run, such as sample=200.")
    sure = chance("confidence", confidence, one=True)
    if total is None:
        sample = whole("sample", sample, 0, MAX_TOTAL, limit="the limit")
        found = whole("found", found, 0, sample, limit="the sample")
        _, highest = rate_limits(found, sample, float(1 - sure))
        return EndlessEvidence(sample, found, float(sure), float(highest))
    most = max_broken(
        whole("total", total, 1),
        whole("sample", sample),
        whole("found", found),
        confidence=confidence,
    )
    return Evidence(int(total), int(sample), int(found), float(sure), most)
