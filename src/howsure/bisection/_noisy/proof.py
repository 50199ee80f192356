"""Proving that a build differs from its parents.

This follows "The proof" in docs/bisection-methods.md, with its names: x, g, the stake λ, the false
alarm alpha, the reserve, loans and M. A title in quotes is a section of that page.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import SHIFT_WEIGHTS, Bet, shift_gains, sign_gains
from howsure.bisection._shared.builds import Parent
from howsure.bisection._shared.steps import Step, Wager

FIRST_LOAN = 0.9  # of the reserve of 1, for the first candidate
PASSED_ON = 0.9  # of a candidate's loan, or of its wealth if that is less
HIGHEST_STAKE = 0.98  # which leaves something after a loss


def log_g(wager: Wager, x: float) -> Floats:
    """log g(x) for each way to bet. Each has g >= 0 and g(x) + g(-x) = 2. See "One pair"."""
    if wager["noise"] is None:
        return _bet_on_a_pass(x, stake=wager["size"])
    return _bet_on_a_shift(x, wager["size"], wager["noise"], wager["pairs"])


def _bet_on_a_pass(x: float, stake: float) -> Floats:
    """Pass or fail: g(x) = 1 + λx, where x is -1, 0 or 1. See "One pair"."""
    return sign_gains(x, np.array([stake]))


def _bet_on_a_shift(x: float, step: float, noise: float, pairs: int) -> Floats:
    """Scores: the regression trial's bet, with x and the noise in units of the step.

    See "One pair".
    """
    return shift_gains(np.array([x / step]), 1, noise, pairs)


def lowest_log_g(wager: Wager) -> Floats:
    """The least that each way to bet could give: x is as far as can be on the wrong side."""
    return log_g(wager, -math.copysign(math.inf, wager["size"]))


def fitted_stake(stake: float, log_needed: float) -> float:
    """The λ near this one at which a whole number of wins just reaches the goal. See "One pair"."""
    fewest_wins = math.ceil(log_needed / math.log1p(HIGHEST_STAKE))
    wins = max(fewest_wins, round(log_needed / math.log1p(abs(stake))))
    return math.copysign(math.expm1(log_needed / wins) + 1e-9, stake)


def loan_from_the_reserve(j: int) -> float:
    """What the j-th is lent. Over j = 1, 2, 3... these add up to 1. See "Many candidates"."""
    return FIRST_LOAN if j == 1 else (1 - FIRST_LOAN) / (j * (j - 1))


@dataclass
class Duel:
    """A candidate against one parent: their pairs of runs, and the wealth that bets on them."""

    parent: Parent
    weights: Floats  # of the ways to bet
    bet: Bet  # It holds the log of the wealth, and is won once the wealth has reached 1 / alpha.
    pairs: list[tuple[float, float]] = field(default_factory=list)  # the parent's result first
    skips: int = 0

    @property
    def hopeless(self) -> bool:
        """Whether its pairs are mostly skips, or get nowhere. Giving up never names a build."""
        if self.skips > 4 * (1 + len(self.pairs)):
            return True
        parent_in_range = not isinstance(self.parent, str)  # One outside it is known by its hash.
        if parent_in_range:  # The search sees these runs, and drops a wrong build.
            return False
        lost = len(self.pairs) >= 20 and self.bet.gain < -math.log(100)
        stalled = len(self.pairs) >= 100 and self.bet.gain < 1e-9  # Ties lose nothing.
        return lost or stalled


@dataclass
class _OpenPair:
    """A pair whose bet is written, and whose runs are not all made."""

    candidate: int
    duel: Duel
    wager: Wager
    runs: list[Step] = field(default_factory=list)


class Proof:
    """Every candidate's duels. They follow from the steps alone, whatever proposed them."""

    def __init__(self, false_alarm: float) -> None:
        self.false_alarm = false_alarm  # alpha
        self.duels: dict[int, list[Duel]] = {}  # by candidate, in the order proposed
        self.lapsed: set[int] = set()  # the candidates that an earlier call proved
        self._loans: dict[int, float] = {}  # by candidate
        self._last: int | None = None  # the candidate of the latest pair
        self._pair: _OpenPair | None = None

    @property
    def proved(self) -> list[int]:
        """The candidates whose wealth has reached 1 / alpha against every parent. See "Merges"."""
        return sorted(
            candidate
            for candidate, duels in self.duels.items()
            if all(duel.bet.won for duel in duels)
        )

    def closed(self, candidate: int) -> bool:
        """Whether more pairs of this build would serve no purpose."""
        return candidate in self.proved or any(duel.hopeless for duel in self._not_won(candidate))

    def _not_won(self, candidate: int) -> list[Duel]:
        return [duel for duel in self.duels.get(candidate, []) if not duel.bet.won]

    # One pair: the bet is chosen, then written as a step, and then the runs settle it.

    def wager(
        self, candidate: int, parents: list[Parent], size: float, noise: float | None, results: int
    ) -> Wager:
        """The next pair's bet. A merge meets first the parent that it may most be like."""
        duel = min(self._not_won(candidate), key=lambda duel: duel.bet.wealth, default=None)
        if noise is None:
            wealth = self._passed_to(candidate) + self._reserved_for(candidate)
            if duel:
                wealth += math.exp(duel.bet.wealth)
            log_needed = max(-math.log(self.false_alarm * wealth), 1e-9)
            size = fitted_stake(size, log_needed)
        parent = duel.parent if duel else parents[0]
        return Wager(parents=parents, parent=parent, size=size, noise=noise, pairs=results // 2)

    def take(self, step: Step) -> None:
        """Follow a search's next step: a wager, a run of the open pair, or any other run."""
        if self._pair and step.paired:
            self._pair.runs.append(step)
            if step.outcome is None or len(self._pair.runs) == 2:
                self._settle(self._pair)
        else:
            self._cut_short()
        if step.wager:
            self._open(step.build, step.wager)

    def owed(self) -> list[Parent]:
        """The builds of the open pair that are yet to be run, the candidate first."""
        if not self._pair:
            return []
        both: list[Parent] = [self._pair.candidate, self._pair.duel.parent]
        done = [run.tested for run in self._pair.runs]
        return [build for build in both if build not in done]

    def _open(self, candidate: int, wager: Wager) -> None:
        self._fund(candidate, wager)
        duel = self.duels[candidate][wager["parents"].index(wager["parent"])]
        self._pair = _OpenPair(candidate, duel, wager)
        self._last = candidate

    def _settle(self, pair: _OpenPair) -> None:
        """Multiply the wealth by g(x). After a skip x is 0, and g(0) is 1. See "One pair"."""
        self._pair = None
        parent_first = sorted(pair.runs, key=lambda run: run.build == pair.candidate)
        results = [float(run.outcome) for run in parent_first if run.outcome is not None]
        if len(results) < 2:
            pair.duel.skips += 1
            return
        of_parent, of_candidate = results
        x = of_candidate - of_parent
        pair.duel.pairs.append((of_parent, of_candidate))
        pair.duel.bet.record(log_g(pair.wager, x))

    def _cut_short(self) -> None:
        """Lose an open pair, or stopping at a bad start pays.

        See "Skips, interrupts and journals".
        """
        if self._pair:
            self._pair.duel.bet.record(lowest_log_g(self._pair.wager))
            self._pair = None

    # Many candidates: a loan moves an amount from one term of M to another, and makes none.

    def _fund(self, candidate: int, wager: Wager) -> None:
        passed, reserved = self._passed_to(candidate), self._reserved_for(candidate)
        if self._last is not None:
            self._lend(self._last, -passed)
        if candidate in self.duels:
            self._lend(candidate, passed)
            return
        loan = self._loans[candidate] = passed + reserved
        weights = np.ones(1) if wager["noise"] is None else SHIFT_WEIGHTS
        self.duels[candidate] = [self._duel(parent, weights, loan) for parent in wager["parents"]]

    def _reserved_for(self, candidate: int) -> float:
        """What the reserve lends it before its next pair. It lends to each candidate once."""
        return 0 if candidate in self.duels else loan_from_the_reserve(len(self.duels) + 1)

    def _passed_to(self, candidate: int) -> float:
        """What the last candidate passes on to it. Winnings are no evidence for another build."""
        if self._last is None or self._last == candidate:
            return 0
        least_wealth = min(_wealth_up_to_1(duel) for duel in self.duels[self._last])
        return PASSED_ON * min(self._loans[self._last], least_wealth)

    def _lend(self, candidate: int, amount: float) -> None:
        """The wealth against each parent gets the whole amount. See "Merges"."""
        self._loans[candidate] += amount
        for duel in self.duels[candidate]:
            duel.bet.add(amount)

    def _duel(self, parent: Parent, weights: Floats, wealth: float) -> Duel:
        return Duel(parent, weights, Bet(weights, self.false_alarm, wealth))

    def resume(self) -> None:
        """Cut each wealth down to its loan. Winnings are forfeited; losses are kept.

        See "Resuming".
        """
        self._cut_short()
        self.lapsed.update(self.proved)
        for candidate, duels in self.duels.items():
            for i, duel in enumerate(duels):
                wealth = max(_wealth_up_to_1(duel), math.exp(-600))  # so that it has a log
                duels[i] = self._duel(
                    duel.parent, duel.weights, min(self._loans[candidate], wealth)
                )


def _wealth_up_to_1(duel: Duel) -> float:
    """Its wealth, for comparing with a loan. No loan is above 1, and more could overflow."""
    return math.exp(min(duel.bet.wealth, 0))
