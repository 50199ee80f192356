"""One value's trial against a tolerance. See docs/regression-proofs.md."""

import math
import statistics
from bisect import insort
from collections import deque

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import (
    SHIFT_WEIGHTS,
    STAKE_WEIGHTS,
    STAKES,
    Bet,
    growth,
    shift_gains,
    spread,
)
from howsure.regression._comparison.rules import WITHIN, Limits, Rules

WILD = math.log(10)  # In an average, no run counts as more than ten times worse than another.
ENDLESS = 1500  # stands for the log of a ratio with zero: more than that of any two floats
LEAVING_ZERO = 0.25  # Of a value that is usually zero, the share of runs that a pass rules out.
RECENT = 21  # old runs, whose median is a usual run
MEAN, CUT = 1.5, 10  # in tolerances: the mean that a pass rules out, and the most a pair counts
# The stakes of Few and Mean, and their weights. One far slower run costs a stake of 0.999 nearly
# all that it has, so the second edition stakes less.
FEW_STAKES = {
    1: (STAKES, STAKE_WEIGHTS),
    2: (np.array([0.03, 0.1, 0.3, 0.7, 0.95]), np.array([0.01, 0.02, 0.08, 0.1, 0.79])),
}


def share_gains(stakes: Floats, share: float, seen: float) -> Floats:
    """The log factors of the bets that `seen`, which is at most 1, has a mean below `share`."""
    return np.log1p(stakes * (share - seen) / (1 - share))


class Gate:
    """Bets that the value is worse, and that it is less worse than the tolerance."""

    def __init__(self, name: str, rules: Rules, limits: Limits) -> None:
        self.name, self.rules, self.limits = name, rules, limits
        self.pairs: list[tuple[float, float]] = []
        # To fail: the typical pair is worse, or more new runs than old ones are over a line.
        self.worse = Bet(SHIFT_WEIGHTS, rules.false_alarm, share=0.9)
        self.over = Bet(np.tile(STAKE_WEIGHTS, 2), rules.false_alarm, share=0.1)
        # To pass: the typical pair is under the tolerance. With `rare`, few runs are far over it,
        # and the mean pair is under MEAN tolerances.
        self._stakes, weights = FEW_STAKES[rules.edition]
        self.under = Bet(SHIFT_WEIGHTS, rules.miss)
        self.few = Bet(weights, rules.miss)
        self.mean = Bet(weights, rules.miss)
        self._for_rare = [] if rules.rare is None else [self.few]
        if rules.rare and rules.edition > 1:
            self._for_rare.append(self.mean)
        self._earned = np.zeros((2, len(weights)))  # by Few and Mean, in the pairs that ended
        self._lines = np.array([limits.ceiling, math.log(limits.far)])
        self._recent: deque[float] = deque(maxlen=RECENT)
        self._shifts: list[tuple[float, float]] = []  # each pair's, and the noise before it
        self._ordered: list[float] = []
        self._share = rules.rare or LEAVING_ZERO
        self._slack = 0.0  # how far the pairs are under the tolerance, added up

    def record(self, old: float, new: float) -> None:
        limits = self.limits
        before, after = limits.badness(self.name, old), limits.badness(self.name, new)
        only_far = self.typical_run_passes  # Then only far worse runs are still in question.
        self.pairs.append((old, new))
        gains, shift = np.zeros((2, len(SHIFT_WEIGHTS))), 0.0
        if old or new:  # Zero times anything is zero, so two zeros say nothing about a ratio.
            shift, noise = after - before, spread(self._ordered)
            sides = np.array([[shift - limits.floor], [limits.ceiling - shift]])
            gains = shift_gains(sides, limits.ceiling, noise, len(self._ordered))
            shift = max(-ENDLESS, min(shift, ENDLESS))
            self._shifts.append((shift, noise))
            insort(self._ordered, shift)
        ratio = after - before if old and new else 0
        self._slack += max(-WILD, min(limits.ceiling - ratio, WILD))
        lines = self._lines + (statistics.median_high(self._recent) if self._recent else math.inf)
        excess = 1.0 * (after > lines) - (before + limits.floor > lines)
        excess[0] *= not only_far
        far = (after > lines[1]) - (1 - self._share) * (before > lines[1])
        few = share_gains(self._stakes, self._share, far if self._recent else self._share)
        cut = max(-CUT, min(shift / limits.ceiling, CUT))
        mean = share_gains(self._stakes, MEAN / CUT, cut / CUT)
        self.worse.record(gains[0])
        self.over.record(np.log1p(np.outer(excess, STAKES)).ravel())
        self.under.record(gains[1])
        self.few.record(few)
        self.mean.record(mean)
        self._earned += few, mean
        self._recent.append(before)

    def record_failure(self) -> None:
        """A pair that never ended is the worst there is for a pass, and nothing for a failure.

        See "Pairs that never end" in the proofs.
        """
        known = self.limits.ceiling, spread(self._ordered), len(self._ordered)
        self.worse.record(np.zeros(len(SHIFT_WEIGHTS)))
        self.over.record(np.zeros(2 * len(STAKES)))
        self.under.record(shift_gains(np.array([-math.inf]), *known))
        self.few.record(share_gains(self._stakes, self._share, 1))
        self.mean.record(share_gains(self._stakes, MEAN / CUT, 1))
        self._slack -= WILD if self.rules.edition == 1 else CUT * self.limits.ceiling

    @property
    def usually_zero(self) -> bool:
        """Whether both runs were zero in three pairs of four, which leaves no share to grow by.

        Where higher is better, zero is the worst that there is, so no old run may have left it.
        """
        mostly = 4 * len(self._shifts) <= len(self.pairs)
        return mostly and (self.limits.sign > 0 or not any(old for old, _ in self.pairs))

    @property
    def typical_run_passes(self) -> bool:
        return self._slack >= 0 and (self.under.won or (self.usually_zero and self.few.won))

    @property
    def _passed(self) -> bool:
        return self.typical_run_passes and all(bet.won for bet in self._for_rare)

    @property
    def _failed(self) -> bool:
        """Once the tolerance is ruled out, a smaller shift of the typical pair is no failure."""
        return self.over.won or (self.worse.won and not self.under.won)

    @property
    def settled(self) -> bool:
        return self._passed or self._failed

    def verdict(self) -> str:
        if self._passed:
            return WITHIN
        if self._failed:
            return "increase" if self.limits.sign > 0 else "decrease"
        return "inconclusive"

    @property
    def p_value(self) -> float:
        """For the hypothesis that the value is no worse, however the trial was stopped."""
        return math.exp(-max(0, self.worse.peak, self.over.peak))

    @property
    def evidence(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The logs of the evidence to fail and of that to pass, after each pair."""
        needed = [self.few if self.usually_zero else self.under, *self._for_rare]
        to_pass = np.min([bet.evidence for bet in needed], axis=0)
        to_fail = np.maximum(self.worse.evidence, self.over.evidence)
        return tuple(to_fail.tolist()), tuple(to_pass.tolist())

    def interval(self) -> tuple[float, float]:
        """The changes, as shares of the old value, that the same bets leave standing at 95%."""
        shifts, noise = np.array(self._shifts).T[:, :, None]
        size, pairs = self.limits.ceiling, np.arange(len(shifts))[:, None]

        def lowest(values: Floats) -> float:
            def ruled_out(shift: float) -> bool:
                gains = shift_gains(values - shift, size, noise, pairs).sum(0)
                return bool(np.logaddexp.reduce(np.log(SHIFT_WEIGHTS) + gains) >= math.log(40))

            low, high = values.min() - 10 * size, values.max()
            if not ruled_out(low):
                return -math.inf
            while high - low > 1e-5 * size + 1e-12:
                half = (low + high) / 2
                low, high = (half, high) if ruled_out(half) else (low, half)
            return float(low)

        best, worst = lowest(shifts), -lowest(-shifts)
        if self.under.peak >= math.log(40):  # ruled out earlier, by the very same bet
            worst = min(worst, size)
        low, high = sorted(self.limits.sign * end for end in (best, worst))
        return (
            (math.expm1(low), math.expm1(high))
            if high - low < 100 and high < 700
            else (-math.inf, math.inf)
        )

    def pairs_left(self) -> float:
        """About how many more pairs would settle it, if the runs go on as they have."""
        few_growth, mean_growth = self._earned.max(axis=1) / len(self.pairs)
        to_few = self.few.pairs_left(few_growth)
        if self.usually_zero:
            return min(to_few, self.over.pairs_left())
        to_rare = max(to_few, self.mean.pairs_left(mean_growth)) if self.rules.rare else 0
        limits, seen = self.limits, len(self._ordered)
        noise, middle = spread(self._ordered), statistics.median(self._ordered)
        # Chance alone carries the middle of a few pairs out of range, so draw it back.
        doubt, inside = 2 * noise / math.sqrt(seen), min(max(middle, 0), limits.ceiling)
        middle = min(max(inside, middle - doubt), middle + doubt)
        room, used = limits.ceiling - middle, seen / len(self.pairs)
        to_average = -self._slack / room if room > 0 else math.inf
        to_pass = max(self.under.pairs_left(used * growth(room, noise)), to_average, to_rare)
        to_fail = self.worse.pairs_left(used * growth(middle - limits.floor, noise))
        return min(to_pass, math.inf if self.under.won else to_fail, self.over.pairs_left())
