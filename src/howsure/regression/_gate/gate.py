"""One value's trial against a tolerance. Names in quotes are in docs/regression-proofs.md."""

import math
import statistics
from bisect import insort
from collections import deque

import numpy as np

from howsure._stats.bets import SHIFT_WEIGHTS, STAKE_WEIGHTS, STAKES, Bet, shift_gains, spread
from howsure.regression._gate import bets
from howsure.regression._gate.bets import beyond, cut
from howsure.regression._shared.rules import ENDLESS, LEAVING_ZERO, WILD, WITHIN, Limits, Rules

RECENT = 21  # old runs, whose median is a usual run


class Gate:
    """Takes pairs of runs, places the five `bets` on each, and says when they give a verdict."""

    def __init__(self, name: str, rules: Rules, limits: Limits) -> None:
        self.name = name
        self.rules = rules
        self.limits = limits
        self.delta = limits.ceiling
        self.m = limits.floor
        self.rho = rules.rare or LEAVING_ZERO
        self._stakes, weights = bets.STAKES_TO_PASS[rules.edition]

        # To pass. Each has the whole of `miss`, for a pass must win them all.
        self.under = Bet(SHIFT_WEIGHTS, rules.miss)
        self.few = Bet(weights, rules.miss)
        self.mean = Bet(weights, rules.miss)
        # To fail. They share `false_alarm`, for either will do. Over has two lines to bet on.
        self.worse = Bet(SHIFT_WEIGHTS, rules.false_alarm, share=0.9)
        self.over = Bet(np.tile(STAKE_WEIGHTS, 2), rules.false_alarm, share=0.1)

        self.slack = 0.0  # the sum of delta - r, for the proviso
        self.pairs: list[tuple[float, float]] = []  # those that ended: the old value and the new
        self.ratios: list[float] = []  # r of each pair that was not two zeros, in rising order
        self.history: list[tuple[float, float]] = []  # each such r in turn, and the noise before it
        self.earned = np.zeros((2, len(weights)))  # by Few and Mean, in the pairs that ended
        self._recent: deque[float] = deque(maxlen=RECENT)  # logs of the last old runs

    def record(self, old: float, new: float) -> None:
        """Bet on one pair. Whatever chooses a bet comes from the earlier pairs alone."""
        log_old = self.limits.badness(self.name, old)
        log_new = self.limits.badness(self.name, new)
        both_zero = old == 0 and new == 0
        r = 0.0 if both_zero else log_new - log_old  # infinite if one is zero; see "Zeros"

        self._bet_over(log_old, log_new)  # first, for it asks where the other bets stand
        self._bet_few_and_mean(log_old, log_new, r)
        if both_zero:
            self.under.sit_out()
            self.worse.sit_out()
        else:
            self._bet_under_and_worse(r)

        r_in_proviso = 0.0 if old == 0 or new == 0 else r
        self.slack += cut(self.delta - r_in_proviso, WILD)
        self.pairs.append((old, new))
        self._recent.append(log_old)

    def _bet_under_and_worse(self, r: float) -> None:
        noise = spread(self.ratios)
        log_g = self._log_g(noise)
        self.under.record(bets.under(log_g, r, self.delta))
        self.worse.record(bets.worse(log_g, r, self.m))
        finite_r = cut(r, ENDLESS)
        self.history.append((finite_r, noise))
        insort(self.ratios, finite_r)

    def _bet_few_and_mean(self, log_old: float, log_new: float, r: float) -> None:
        if self._recent:
            _, far = self._lines()
            few = bets.few(self._stakes, self.rho, N=beyond(log_new, far), O=beyond(log_old, far))
        else:  # The first pair only sets the line.
            few = np.zeros_like(self._stakes)
        mean = bets.mean(self._stakes, r, self.delta)
        self.few.record(few)
        self.mean.record(mean)
        self.earned += few, mean

    def _bet_over(self, log_old: float, log_new: float) -> None:
        if not self._recent:
            self.over.sit_out()
            return
        on_near, on_far = (
            bets.over(STAKES, N=beyond(log_new, line), O=beyond(log_old + self.m, line))
            for line in self._lines()
        )
        if self.typical_run_passes:  # Only far slower runs are still in question.
            on_near = np.zeros_like(on_near)
        self.over.record(np.concatenate([on_near, on_far]))

    def _lines(self) -> tuple[float, float]:
        """The logs of a usual old run made worse by the tolerance, and made far worse."""
        usual = statistics.median_high(self._recent)
        return usual + self.delta, usual + math.log(self.limits.far)

    def _log_g(self, noise: float) -> bets.LogG:
        """The log of g, chosen from the pairs so far."""
        seen = len(self.ratios)
        return lambda x: shift_gains(np.array([x]), self.delta, noise, seen)

    def record_failure(self) -> None:
        """The worst that there is for a pass, and no bet to fail. See "Pairs that never end"."""
        self.under.record(bets.under(self._log_g(spread(self.ratios)), math.inf, self.delta))
        self.few.record(bets.few(self._stakes, self.rho, N=1, O=0))
        self.mean.record(bets.mean(self._stakes, math.inf, self.delta))
        self.worse.sit_out()
        self.over.sit_out()
        self.slack -= WILD if self.rules.edition == 1 else bets.CUT * self.delta

    @property
    def usually_zero(self) -> bool:
        """Whether both runs were zero in three pairs of four. See "Zeros".

        Where higher is better, zero is the worst that there is, so no old run may have left it.
        """
        if 4 * len(self.ratios) > len(self.pairs):
            return False
        return self.limits.sign > 0 or all(old == 0 for old, _ in self.pairs)

    @property
    def typical_run_passes(self) -> bool:
        """Whether the proviso holds and Under has won, or Few has in its place."""
        return self.slack >= 0 and (self.under.won or (self.usually_zero and self.few.won))

    @property
    def _bets_on_some_runs(self) -> list[Bet]:
        """What a pass must win besides the bet on the typical run."""
        if self.rules.rare is None:
            return []
        return [self.few] if self.rules.edition == 1 else [self.few, self.mean]

    @property
    def passes(self) -> bool:
        """See "The verdict"."""
        return self.typical_run_passes and all(bet.won for bet in self._bets_on_some_runs)

    @property
    def fails(self) -> bool:
        """See "The verdict". Once the tolerance is ruled out, a smaller shift is no failure."""
        return self.over.won or (self.worse.won and not self.under.won)

    @property
    def settled(self) -> bool:
        return self.passes or self.fails

    def verdict(self) -> str:
        if self.passes:
            return WITHIN
        if self.fails:
            return "increase" if self.limits.sign > 0 else "decrease"
        return "inconclusive"

    @property
    def p_value(self) -> float:
        """For the hypothesis that the value is no worse, however the trial was stopped."""
        return math.exp(-max(0, self.worse.peak, self.over.peak))

    @property
    def evidence(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The logs of the evidence to fail and of that to pass, after each pair."""
        typical = self.few if self.usually_zero else self.under
        to_pass = np.min([bet.evidence for bet in [typical, *self._bets_on_some_runs]], axis=0)
        to_fail = np.maximum(self.worse.evidence, self.over.evidence)
        return tuple(to_fail.tolist()), tuple(to_pass.tolist())
