"""How many failures a sample shows: in floats to twelve digits, and in integers for ties."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

NEAR_TIE = 1e-11  # Closer than this, relatively, floats do not decide a comparison.
MAX_TIE_WORK = 2e7  # terms times factors; at the limit a tie takes about a second
SHORT_PRODUCT = 2000


@dataclass(frozen=True)
class Sampling:
    """Checks drawn without replacement. A release is stopped by more than `allowed` failures.

    A broken check fails with chance `sensitivity` and a healthy one with chance `flake_rate`,
    each independently of the others.
    """

    total: int
    broken: int
    sample: int
    allowed: int = 0
    sensitivity: Fraction = Fraction(1)
    flake_rate: Fraction = Fraction(0)

    def chances(self) -> tuple[float, float]:
        """The chance of a miss and of detection. Neither is found by subtracting from 1."""
        few, many = sorted((self.broken, self.sample))
        perfect = self.sensitivity == 1 and self.flake_rate == 0
        if perfect and self.allowed == 0 and few <= SHORT_PRODUCT:
            if few + many > self.total:
                return 0.0, 1.0
            left = self.total - np.arange(few, dtype=float)
            if 2 * many < self.total - few:
                log_miss = float(np.log1p(-many / left).sum())
            else:  # log1p would lose digits next to -1
                log_miss = float(np.log((left - many) / left).sum())
            return math.exp(log_miss), abs(math.expm1(log_miss))
        mean, reach = self._spread()
        if self.flake_rate == 0 and self.allowed > mean + reach:
            return 1.0, 0.0
        if perfect and self.allowed < mean - reach:
            return 0.0, 1.0
        hits, weights = self._hits()
        passes, fails = (
            (hits <= self.allowed, hits > self.allowed) if perfect else self._given_hits(hits)
        )
        miss, detection = float((weights * passes).sum()), float((weights * fails).sum())
        return miss / (miss + detection), detection / (miss + detection)

    def detects(self, confidence: Fraction) -> bool:
        """Whether the chance of detection is at least `confidence`; an exact tie is enough."""
        miss, detection = self.chances()
        if confidence == 1:
            return self.sensitivity == 1 and self._fewest() > self.allowed
        room = 1 - miss / float(1 - confidence) if confidence > 0.5 else detection / confidence - 1
        if abs(room) > NEAR_TIE:
            return room > 0
        few = min(self.broken, self.sample)
        terms = min(few, self.allowed) + 1 if self.sensitivity == 1 else few * (self.allowed + 1)
        factors = self.sample * (self.allowed + 1) if self.flake_rate else few
        if (terms + 200) * factors > MAX_TIE_WORK:
            return False  # the safe side: one more check, or one more not ruled out
        top, bottom = self._exact_miss()
        return top <= (1 - confidence) * bottom

    def _fewest(self) -> int:
        return max(0, self.broken + self.sample - self.total)

    def _spread(self) -> tuple[float, float]:
        """The mean count of hits, and the distance from it beyond which chances underflow.

        The count is a sum of independent coin flips, so Bernstein's inequality applies.
        """
        total, broken, sample = self.total, self.broken, self.sample
        variance = broken * sample * (total - broken) * (total - sample) / total**2
        return broken * sample / total, 39 * math.sqrt(variance / max(1, total - 1)) + 500

    def _hits(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each count of broken checks that the sample can hold, and its chance over the mode's.

        Neighbouring chances have a simple ratio, so no large factorials have to cancel.
        """
        total, broken, sample = self.total, self.broken, self.sample
        mean, reach = self._spread()
        low = max(self._fewest(), int(mean - reach))
        hits = np.arange(low, min(broken, sample, int(mean + reach)) + 1, dtype=float)
        k = hits[:-1]
        up = (broken - k) * (sample - k) / ((k + 1) * (total - broken - sample + k + 1))
        mode = (sample + 1) * (broken + 1) // (total + 2) - low
        below = np.cumprod(1 / up[:mode][::-1])[::-1]
        return hits, np.concatenate([below, [1], np.cumprod(up[mode:])])

    def _given_hits(self, hits: NDArray[np.float64]) -> tuple[Any, Any]:
        """For each count of hits, the chance of few enough failures, and of too many."""
        from scipy.stats import binom  # slow to import, and only imperfect checks need it

        real = hits.astype(np.int64), float(self.sensitivity)
        fails = binom.sf(self.allowed, *real)
        if self.flake_rate == 0:
            return binom.cdf(self.allowed, *real), fails
        flakes = self.sample - real[0], float(self.flake_rate)
        passes = np.zeros_like(hits)
        most, rows = min(self.allowed, int(hits[-1])) + 1, 1 + 10**6 // len(hits)
        for start in range(0, most, rows):
            shown = np.arange(start, min(most, start + rows))[:, None]
            chance = binom.pmf(shown, *real)
            room = np.where(chance > 0, self.allowed - shown, -1)  # scipy is quick at -1
            passes += np.sum(chance * binom.cdf(room, *flakes), axis=0)
            fails += np.sum(chance * binom.sf(room, *flakes), axis=0)
        return passes, fails

    def _exact_miss(self) -> tuple[Fraction, int]:
        """The chance of a miss as a numerator and a denominator, left unreduced for speed."""

        def binomial(k: int, n: int, p: Fraction) -> Fraction:
            return math.comb(n, k) * p**k * (1 - p) ** (n - k) if k <= n else Fraction(0)

        def passes(hits: int) -> Fraction:
            if self.sensitivity == 1 and self.flake_rate == 0:
                return Fraction(1)
            return sum(
                binomial(shown, hits, self.sensitivity)
                * binomial(flakes, self.sample - hits, self.flake_rate)
                for shown in range(min(hits, self.allowed) + 1)
                for flakes in range(self.allowed - shown + 1 if self.flake_rate else 1)
            ) or Fraction(0)

        few, many = sorted((self.broken, self.sample))
        rest, first = self.total - many, self._fewest()
        ways = math.comb(few, first) * math.perm(many, first) * math.perm(rest, few - first)
        top = Fraction(0)
        for k in range(first, (min(few, self.allowed) if self.sensitivity == 1 else few) + 1):
            top += ways * passes(k)
            ways = ways * (few - k) * (many - k) // ((k + 1) * (rest - few + k + 1))
        return top, math.perm(self.total, few)


def smallest(enough: Callable[[int], bool], low: int, high: int, guess: float) -> int:
    """The first number in low..high that is enough, or high + 1. A good guess takes two tries."""
    too_few, plenty = low - 1, high + 1
    probe, stride = min(max(math.ceil(guess), low), high), 1
    while plenty - too_few > 1:
        if enough(probe):
            plenty, probe = probe, probe - stride
        else:
            too_few, probe = probe, probe + stride
        stride *= 2
        if not too_few < probe < plenty:
            probe = (too_few + plenty) // 2
    return plenty
