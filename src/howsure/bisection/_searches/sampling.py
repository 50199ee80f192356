"""What the searches that may run a build many times have in common."""

import math
from abc import abstractmethod
from collections import Counter
from typing import Any

import numpy as np

from howsure._base.arguments import chance, seed_or_new, whole
from howsure._stats.arrays import Floats
from howsure.bisection._searches.history import History, Parent, Places
from howsure.bisection._searches.proof import PROPOSE, Proof, expected_stake, expected_step
from howsure.bisection._searches.steps import Searcher, Step

MAX_RUNS = 2000


class Sampler(Searcher):
    """Tallies the results of each build, up to a budget of runs."""

    def __init__(
        self,
        history: History,
        *,
        confidence: float = 0.95,
        max_runs: int = MAX_RUNS,
        rarest: float = 0.02,
        interleave: bool = False,
        seed: int | None = None,
        false_alarm: float | None = None,
        **settings: Any,
    ) -> None:
        self.confidence = float(chance("probability", confidence))
        if self.confidence <= 0.5:
            raise ValueError(f"probability is {confidence}; give more than 0.5, such as 0.95.")
        self.max_runs = whole("max_runs", max_runs, 2)
        self.rarest = float(chance("rarest", rarest))
        self.interleave = bool(interleave)
        self.proof: Proof | None = None
        if false_alarm is not None:
            self.proof = Proof(float(chance("false_alarm", false_alarm)))
            settings["false_alarm"] = self.proof.false_alarm
        self._enough_to_propose = min(PROPOSE, self.confidence)
        super().__init__(
            history,
            confidence=self.confidence,
            max_runs=self.max_runs,
            rarest=self.rarest,
            interleave=self.interleave,
            seed=None if seed is None and not (interleave or self.proof) else seed_or_new(seed),
            **settings,
        )
        self.results: list[Step] = []  # the steps that are not skips
        self.tally: Counter[int] = Counter()  # results, by build, in the order first tested
        self.fails: Counter[int] = Counter()
        self.skips: Counter[int] = Counter()
        self._points: tuple[Places, Floats] = np.zeros(0, np.int64), np.zeros(0)

    def _take(self, step: Step) -> None:
        if self.interleave and isinstance(step.outcome, bool):
            raise ValueError("interleave is for metrics, but the results are pass or fail.")
        if self.proof:
            self.proof.take(step)
        if step.wager or step.outside:
            return
        if step.outcome is None:
            self.skips[step.build] += 1
            return
        self.results.append(step)
        self.tally[step.build] += 1
        self.fails[step.build] += step.outcome is False

    @abstractmethod
    def candidate(self) -> int | None:
        """The build to run beside its parent now, if there is one to prove."""

    @abstractmethod
    def sides(self, candidate: int) -> tuple[Any, Any]:
        """Which results are at the level before a candidate, and which at the level from it on."""

    def rivals(self, candidate: int) -> list[Parent]:
        """The parents from which a candidate must differ."""
        return self.history.true_parents(candidate)

    def opening(self) -> Step | None:
        if not self.proof or (candidate := self.candidate()) is None:
            return None
        before, after = (self.points()[1][side] for side in self.sides(candidate))
        if not self.metric:
            size, noise = expected_stake(before, after), None
        else:
            size, noise = expected_step(before, after)
            # A pair is judged on its own two scores, without their references.
            size *= (self.results[-1].reference or 0) / 100 if self.ratios else 1
            noise *= 1 if self.interleave else math.sqrt(2)
        results = len(before) + len(after)
        wager = self.proof.wager(candidate, self.rivals(candidate), size, noise, results)
        return Step(candidate, None, ran=False, wager=wager)

    @property
    def proved(self) -> list[int]:
        return self.proof.proved if self.proof else []

    @property
    def metric(self) -> bool:
        return isinstance(self.example, float)

    @property
    def skipped(self) -> set[int]:
        """The untestable builds. One that mostly gives results survives a stray skip."""
        spare = self.settings.get("stray_skips", 0)  # forgiven even before any result
        return {build for build, skips in self.skips.items() if skips > self.tally[build] + spare}

    @property
    def spent(self) -> bool:
        """Whether one more step, or in a proof one more pair, would go over the budget."""
        return self.runs + (1 + self.interleave) * (2 if self.proof else 1) > self.max_runs

    def unproven(self, *ends: int) -> int | None:
        """An end that needs more runs before "nothing changed" is said, whatever the prior.

        They are enough to see a failure four times as common as the rarest, or a step of one noise.
        """
        enough = 20 if self.metric else 0.75 / self.rarest
        return next((end for end in ends if self.tally[end] < enough), None)

    @property
    def ratios(self) -> bool:
        """Whether `scores` are logs of ratios to the reference, as suits timings."""
        return self.interleave and all(
            min(step.outcome or 0, step.reference or 0) > 0 for step in self.results
        )

    def scores(self) -> Floats:
        """Each result as a number, from which the reference's takes the machine's drift."""
        pairs = np.array([(step.outcome, step.reference or 0) for step in self.results], float)
        scores, references = (np.log(pairs) if self.ratios else pairs).reshape(-1, 2).T
        return scores - references  # type: ignore[no-any-return]

    def points(self) -> tuple[Places, Floats]:
        """The build and the value of each result: 1 for a pass, and against a reference, in %."""
        if len(self._points[0]) < len(self.results):
            builds = np.array([step.build for step in self.results], dtype=np.int64)
            self._points = builds, 100 * np.expm1(self.scores()) if self.ratios else self.scores()
        return self._points

    def level(self, chosen: Any) -> float:
        """The failure rate, or the median score, of some results."""
        values = self.points()[1][chosen]
        if not len(values):  # A culprit can be sure before any older build of the range has run.
            return 0
        return float(np.median(values) if self.metric else 1 - values.mean())

    def counts(self, builds: list[int]) -> tuple[Floats, Floats]:
        """The failures and the results of each of these builds."""
        fails, runs = ([tally[build] for build in builds] for tally in (self.fails, self.tally))
        return np.array(fails, float), np.array(runs, float)


def best(merits: Floats) -> int:
    """Where the greatest is. Near ties go to the middle one, so that rounding decides nothing."""
    top = merits.max()
    ties = np.flatnonzero(merits >= top - 1e-9 * abs(top) - 1e-14)
    return int(ties[len(ties) // 2])
