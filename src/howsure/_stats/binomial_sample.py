"""How many failures a sample of an endless supply shows: the twin of `hypergeometric`."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.hypergeometric import NEAR_TIE

MAX_TIE_BITS = 10**6  # in all the terms of an exact sum


@dataclass(frozen=True)
class EndlessSampling:
    """Cases that each fail with chance `rate`. More than `allowed` failures stop a release."""

    rate: Fraction
    sample: int
    allowed: int = 0

    def chances(self) -> tuple[float, float]:
        """The chance of a miss and of detection. Neither is found by subtracting from 1."""
        from scipy.special import betainc, betaincc  # slow to import, and a total needs neither

        if self.sample <= self.allowed:
            return 1.0, 0.0
        shape = self.allowed + 1, self.sample - self.allowed, float(self.rate)
        return float(betaincc(*shape)), float(betainc(*shape))

    def detects(self, confidence: Fraction) -> bool:
        """Whether the chance of detection is at least `confidence`; an exact tie is enough."""
        rate, sample = self.rate, self.sample
        if confidence == 1:
            return rate == 1 and sample > self.allowed
        miss, detection = self.chances()
        room = 1 - miss / float(1 - confidence) if confidence > 0.5 else detection / confidence - 1
        if abs(room) > NEAR_TIE:
            return room > 0
        if (self.allowed + 1) * sample * rate.denominator.bit_length() > MAX_TIE_BITS:
            return False  # the safe side: one more case
        few = range(self.allowed + 1)
        exact = sum(math.comb(sample, k) * rate**k * (1 - rate) ** (sample - k) for k in few)
        return exact <= 1 - confidence


def rate_limits(found: Any, sample: Any, tail: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's lowest and highest rate, each wrong with a chance of at most `tail`.

    The counts may be arrays.
    """
    from scipy.special import betainccinv, betaincinv

    low = betaincinv(np.maximum(found, 1), sample - found + 1, tail)
    high = betainccinv(found + 1, np.maximum(sample - found, 1), tail)
    return np.where(found == 0, 0.0, low), np.where(found == sample, 1.0, high)
