"""Proving that a build differs from its parents. See "The proof" in docs/bisection-methods.md."""

import math
from dataclasses import dataclass, field

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import SHIFT_WEIGHTS, Bet, shift_gains, sign_gains, spread
from howsure.bisection._searches.history import Parent
from howsure.bisection._searches.steps import Step, Wager

PROPOSE = 0.55  # the probability at which a build becomes a candidate
FIRST_SHARE = 0.9  # of the reserve, for the first candidate
PASSED_ON = 0.9  # of what a candidate was lent and still has, when the search turns to another
MOST = 0.98  # the highest stake, which leaves something after a loss


@dataclass
class Duel:
    """The pairs of runs of a candidate and one parent, and the bet that the two differ."""

    parent: Parent
    weights: Floats  # of the ways to bet
    bet: Bet
    pairs: list[tuple[float, float]] = field(default_factory=list)  # the parent's result first
    skips: int = 0

    @property
    def hopeless(self) -> bool:
        """Whether it cannot be run, or is not being won where the search cannot learn from that."""
        unseen = len(self.pairs) if isinstance(self.parent, str) else 0
        lost = unseen >= 20 and self.bet.gain < -math.log(100)
        stalled = unseen >= 100 and self.bet.gain < 1e-9  # Ties lose nothing.
        return lost or stalled or self.skips > 4 * (1 + len(self.pairs))


class Proof:
    """Every candidate's duels. They follow from the steps alone, whatever proposed them."""

    def __init__(self, false_alarm: float) -> None:
        self.false_alarm = false_alarm
        self.duels: dict[int, list[Duel]] = {}  # by candidate, in the order proposed
        self._lent: dict[int, float] = {}
        self._last: int | None = None  # the candidate of the latest pair
        self._wagered: tuple[int, Duel, Wager] | None = None
        self._runs: list[Step] = []
        self.lapsed: set[int] = set()  # the candidates that an earlier call proved

    def take(self, step: Step) -> None:
        if self._wagered and step.paired:
            self._runs.append(step)
            if step.outcome is None or len(self._runs) == 2:
                self._settle(*self._wagered)
        else:
            self._cut_short()
        if step.wager:
            self._open(step.build, step.wager)

    def _cut_short(self) -> None:
        """Lose any open pair. Were it forgotten, stopping at a bad start would pay."""
        if self._wagered:
            _, duel, wager = self._wagered
            duel.bet.record(_gains(wager, -math.inf))
            self._wagered = None

    def resume(self) -> None:
        """Forfeit all winnings and keep all losses. See "Resuming" in docs/bisection-methods.md."""
        self._cut_short()
        self.lapsed.update(self.proved)
        for candidate, duels in self.duels.items():
            for i, duel in enumerate(duels):
                wealth = math.exp(min(max(duel.bet.wealth, -600), 0))
                share = min(self._lent[candidate], wealth)
                duels[i] = Duel(
                    duel.parent, duel.weights, Bet(duel.weights, self.false_alarm, share)
                )

    def owed(self) -> list[Parent]:
        """The builds of the open pair that are yet to be run, the candidate first."""
        if not self._wagered:
            return []
        candidate, duel, _ = self._wagered
        done = [run.tested for run in self._runs]
        return [build for build in (candidate, duel.parent) if build not in done]

    def _funds(self, candidate: int) -> tuple[float, float]:
        """What a candidate gets before its pair: from the last one, and from the reserve.

        Only what was lent is passed on, for a true culprit's winnings are no evidence for another
        build. However many candidates come, the reserve pays out at most 1.
        """
        passed, last, earlier = 0.0, self._last, len(self.duels)
        if last is not None and last != candidate:
            left = min(math.exp(min(duel.bet.wealth, 0)) for duel in self.duels[last])
            passed = PASSED_ON * min(self._lent[last], left)
        fresh = (1 - FIRST_SHARE) / (earlier * (earlier + 1)) if earlier else FIRST_SHARE
        return passed, 0 if candidate in self.duels else fresh

    def _open(self, candidate: int, wager: Wager) -> None:
        passed, fresh = self._funds(candidate)
        if self._last is not None:
            self._lend(self._last, -passed)
        if candidate in self.duels:
            self._lend(candidate, passed)
        else:
            weights = np.ones(1) if wager["noise"] is None else SHIFT_WEIGHTS
            self._lent[candidate] = share = passed + fresh
            self.duels[candidate] = [
                Duel(parent, weights, Bet(weights, self.false_alarm, share))
                for parent in wager["parents"]
            ]
        duel = self.duels[candidate][wager["parents"].index(wager["parent"])]
        self._last, self._wagered, self._runs = candidate, (candidate, duel, wager), []

    def _lend(self, candidate: int, amount: float) -> None:
        self._lent[candidate] += amount
        for duel in self.duels[candidate]:
            duel.bet.add(amount)

    def _settle(self, candidate: int, duel: Duel, wager: Wager) -> None:
        self._wagered = None
        runs = sorted(self._runs, key=lambda run: run.build == candidate)
        results = [float(run.outcome) for run in runs if run.outcome is not None]
        if len(results) < 2:
            duel.skips += 1
            return
        old, new = results
        duel.pairs.append((old, new))
        duel.bet.record(_gains(wager, (new - old) / wager["size"]))

    @property
    def proved(self) -> list[int]:
        """The candidates that differ from every parent, oldest first."""
        return sorted(c for c, duels in self.duels.items() if all(d.bet.won for d in duels))

    def closed(self, candidate: int) -> bool:
        """Whether more pairs of this build would serve no purpose."""
        return candidate in self.proved or any(
            duel.hopeless and not duel.bet.won for duel in self.duels.get(candidate, [])
        )

    def wager(
        self, candidate: int, parents: list[Parent], size: float, noise: float | None, results: int
    ) -> Wager:
        """The next pair's bet. A merge meets first the parent that it may most be like."""
        duels = [duel for duel in self.duels.get(candidate, []) if not duel.bet.won]
        duel = min(duels, key=lambda duel: duel.bet.wealth, default=None)
        if noise is None:
            wealth = sum(self._funds(candidate)) + (math.exp(duel.bet.wealth) if duel else 0)
            left = max(-math.log(self.false_alarm * wealth), 1e-9)
            size = math.copysign(_fitted(abs(size), left), size)
        parent = duel.parent if duel else parents[0]
        return Wager(parents=parents, parent=parent, size=size, noise=noise, pairs=results // 2)


def _gains(wager: Wager, x: float) -> Floats:
    """The log factors, if the candidate's result less the parent's is x times the size bet on."""
    if wager["noise"] is None:
        return sign_gains(x, np.array([abs(wager["size"])]))
    return shift_gains(np.array([x]), 1, wager["noise"], wager["pairs"])


def _fitted(stake: float, left: float) -> float:
    """The nearest stake at which some wins in a row just make up what is left, in logs."""
    wins = max(math.ceil(left / math.log1p(MOST)), round(left / math.log1p(stake)))
    return math.expm1(left / wins) + 1e-9


def expected_stake(before: Floats, after: Floats) -> float:
    """The best stake that a candidate passes where its parent fails; below 0 for the reverse."""
    old, new = ((passes.sum() + 0.5) / (len(passes) + 1) for passes in (before, after))
    stake = float((new - old) / (new * (1 - old) + old * (1 - new)))
    return math.copysign(max(abs(stake), 0.01), stake)


def expected_step(before: Floats, after: Floats) -> tuple[float, float]:
    """The step from some scores to others, and the noise of one score as a share of that step."""
    step = float(np.median(after) - np.median(before) or after.mean() - before.mean() or 1)
    errors = np.concatenate([side - np.median(side) for side in (before, after)])
    return step, spread(sorted(errors)) / abs(step)
