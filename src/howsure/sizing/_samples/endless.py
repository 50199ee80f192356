"""The two questions of a sample, for an endless supply of cases: fuzzed inputs, say."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from fractions import Fraction

import numpy as np

from howsure._base.answer import Answer
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, doubt, typed_percent
from howsure._stats.binomial_sample import EndlessSampling
from howsure.sizing._samples.chances import detection_probability, spread

ASSUMES = (
    "Cases are drawn at random and independently, a broken one always fails, and a healthy one "
    "never does."
)


@dataclass(frozen=True)
class EndlessRecommendation(Result):
    """How many cases to run, as `recommend` returns it when there is no total.

    Attributes
    ----------
    share : float
        The smallest share of broken cases that must be caught.
    confidence : float
        The chance of catching them that was asked for, which is 1 - `miss`.
    sample : int
        The smallest random sample that reaches that chance.
    detection : float
        The chance that this sample really reaches.
    """

    share: float
    confidence: float
    sample: int
    detection: float

    @property
    def miss(self) -> float:
        """The most often that such a bug may get by, as asked for."""
        return doubt(self.confidence)

    @property
    def answer(self) -> Answer:
        often = "every time" if self.share == 1 else f"{typed_percent(self.confidence)} of the time"
        return Answer(
            f"Run {count(self.sample, 'random case')}.",
            f"If {typed_percent(self.share)} or more of all cases are broken, at least one of them "
            f"is in the sample {often}.",
            question="How many cases must we run?",
            assumptions=f"{ASSUMES} A bug that breaks fewer gets through more often.",
        )

    def to_frame(self) -> Frame:
        samples = spread(min(10**12, max(10, 2 * self.sample)), self.sample)
        detection = detection_probability(share=self.share, sample=samples)
        return frame({"sample": samples, "detection": detection})


@dataclass(frozen=True)
class EndlessEvidence(Result):
    """What a finished sample says about an endless supply, as `evidence` returns it.

    Attributes
    ----------
    sample : int
        The number of cases that were drawn at random and run.
    found : int
        The number of those cases that failed.
    confidence : float
        How often the bound holds.
    max_share : float
        The bound: this share of broken cases is ruled out, and so is any larger one. It is 1 if
        nothing is ruled out.
    """

    sample: int
    found: int
    confidence: float
    max_share: float

    @property
    def _bound(self) -> str:
        """In three digits, and rounded up so that it stays true."""
        digits = Context(prec=3, rounding=ROUND_CEILING).create_decimal(f"{self.max_share:.12g}")
        return typed_percent(digits)

    @property
    def answer(self) -> Answer:
        failures = count(self.found, "failure") if self.found else "no failure"
        seen = f"We ran {count(self.sample, 'random case')} and saw {failures}"
        if self.max_share == 1:
            decision, risk = f"{seen}, which rules out no share of broken cases.", ""
        else:
            sure, wrong = typed_percent(self.confidence), typed_percent(doubt(self.confidence))
            decision = (
                f"{seen}, so under {self._bound} of all cases are broken, with {sure} confidence."
            )
            risk = (
                f"Had there been more, a sample would look this good at most {wrong} of the time."
            )
        return Answer(decision, risk, question="What did the sample prove?", assumptions=ASSUMES)

    def _drawn(self) -> dict[str, str]:
        return {"bound": self._bound}

    def to_frame(self) -> Frame:
        shares = np.union1d(np.linspace(0, min(1, 2 * self.max_share), 80), self.max_share)
        chances = [
            EndlessSampling(Fraction(share), self.sample, self.found).chances()[0]
            for share in shares
        ]
        return frame({"share": shares, "chance_of_so_few_failures": chances})
