"""What the searches that may run a build many times have in common."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from howsure._base.arguments import BadArgument, chance, whole
from howsure._base.words import rounded_up
from howsure._stats.arrays import Floats
from howsure.bisection._noisy.estimates import expected_stake, expected_step
from howsure.bisection._noisy.proof import Proof
from howsure.bisection._shared.builds import History, Parent, Places
from howsure.bisection._shared.reruns import luck
from howsure.bisection._shared.steps import Searcher, Step, Wager

MAX_RUNS = 2000
FALSE_ALARM = 0.05
PROPOSE = 0.55  # the probability at which a build becomes a candidate
RECHECKS = 10  # at most, of each build that bounds an answer with no culprit, after a resume
STALE = 0.001  # a chance below which a build's runs in two calls are too unlike to be luck


class Sampler(Searcher):
    """Tallies the results of each build, up to a budget of runs."""

    def __init__(
        self,
        history: History,
        *,
        noisy: bool = True,
        probability: float = 0.95,
        max_runs: int = MAX_RUNS,
        rarest: float = 0.02,
        interleave: bool = False,
        seed: int | None = None,
        false_alarm: float | None = None,
        **settings: Any,
    ) -> None:
        self.noisy = bool(noisy)
        self.probability = float(chance("probability", probability))
        if self.probability <= 0.5:
            raise BadArgument(
                "probability", probability, "give more than {}, such as {}", 0.5, 0.95
            )
        self.max_runs = whole("max_runs", max_runs, 2)
        self.rarest = float(chance("rarest", rarest))
        self.interleave = bool(interleave)
        false_alarm = FALSE_ALARM if false_alarm is None else false_alarm
        self.proof = Proof(float(chance("false_alarm", false_alarm)))
        self._enough_to_propose = min(PROPOSE, self.probability) - 1e-12
        super().__init__(
            history,
            noisy=self.noisy,
            probability=self.probability,
            max_runs=self.max_runs,
            rarest=self.rarest,
            interleave=self.interleave,
            seed=seed,
            false_alarm=self.proof.false_alarm if noisy else None,
            **settings,
        )
        self._stale = 0  # how many of the results are from earlier calls
        self._fresh_tally: Counter[int] = Counter()
        self.results: list[Step] = []  # the steps that are not skips
        self.tally: Counter[int] = Counter()  # results, by build, in the order first tested
        self.fails: Counter[int] = Counter()
        self.skips: Counter[int] = Counter()
        self._points: tuple[Places, Floats] = np.zeros(0, np.int64), np.zeros(0)

    def _take(self, step: Step) -> None:
        if self.interleave and isinstance(step.outcome, bool):
            raise BadArgument("interleave", True, "it is for scores, so leave it out")
        self.proof.take(step)
        if step.wager or step.outside:
            return
        if step.outcome is None:
            self.skips[step.build] += 1
            return
        if not self.is_fresh(step.build) and step.build in self.skipped:
            self.contradicted = True
        self.results.append(step)
        self.tally[step.build] += 1
        self._fresh_tally[step.build] += 1
        if step.outcome is False:
            self.fails[step.build] += 1
        if self.resumed and self._differs_from_earlier_calls(step.build):
            self.contradicted = True

    def resume(self) -> None:
        super().resume()
        self.proof.resume()
        self._stale, self._fresh_tally = len(self.results), Counter()

    def _differs_from_earlier_calls(self, build: int) -> bool:
        """Fisher's exact test, of how many of a build's results lie above their mean."""
        builds, values = self.points()
        mine = builds == build
        high = values[mine] > values[mine].mean()
        fresh = np.flatnonzero(mine) >= self._stale
        runs, highs, fresh_runs = len(high), int(high.sum()), int(fresh.sum())
        ways = [
            math.comb(highs, fresh_highs) * math.comb(runs - highs, fresh_runs - fresh_highs)
            for fresh_highs in range(fresh_runs + 1)
        ]
        seen = ways[int(high[fresh].sum())]
        return sum(each for each in ways if each <= seen) / sum(ways) < STALE

    def stale_among(self, builds: Iterable[int]) -> int | None:
        """One of these builds that was tried in an earlier call, and too little in this one."""
        if not self.resumed:
            return None
        return next((build for build in builds if self._is_stale(build)), None)

    def _is_stale(self, build: int) -> bool:
        if build in self.skipped:
            return not self.is_fresh(build)
        fresh = self._fresh_tally[build]
        earlier = self.tally[build] - fresh
        return fresh < min(RECHECKS, earlier)

    @abstractmethod
    def wanted(self) -> int | None:
        """The build to run next if the budget allowed: the candidate, if there is one."""

    @abstractmethod
    def candidate(self) -> int | None:
        """The build to run beside its parent now, if there is one to prove."""

    @abstractmethod
    def sides(self, candidate: int) -> tuple[Any, Any]:
        """Which results are at the level before a candidate, and which at the level from it on."""

    def rivals(self, candidate: int) -> list[Parent]:
        """The parents from which a candidate must differ."""
        return self.history.true_parents(candidate)

    def upcoming(self) -> list[Step]:
        """A pair's wager comes as a step of its own, so that it is written before either run."""
        owed = self.proof.owed()
        if owed:
            return [self._first_of(owed, len(self.steps))]
        build = None if self.spent else self.wanted()
        if build is None:
            return []
        if build != self.candidate():
            return [Step.of(build)]
        wager = self._wager(build)
        first = self._first_of([build, wager["parent"]], len(self.steps) + 1)
        return [Step(build, None, ran=False, wager=wager), first]

    def _first_of(self, pair: list[Parent], steps: int) -> Step:
        """Toss the coin of "One pair". Each wager raises `steps`, so no coin is used twice."""
        heads = self.coin("pair", steps).random() < 0.5
        return Step.of(pair[0] if heads else pair[-1], paired=True)

    def _wager(self, candidate: int) -> Wager:
        """The bet on a candidate's next pair, from the earlier runs alone."""
        before, after = (self.points()[1][side] for side in self.sides(candidate))
        if not self.metric:
            size, noise = expected_stake(before, after), None
        else:
            # A pair is judged on its own two scores, without their references.
            size, noise = expected_step(before, after)
            if self.ratios:  # The step was in percent of the reference.
                size *= (self.results[-1].reference or 0) / 100
            if not self.interleave:  # The noise was that of one score, and x has two.
                noise *= math.sqrt(2)
        results = len(before) + len(after)
        return self.proof.wager(candidate, self.rivals(candidate), size, noise, results)

    @property
    def false_alarm(self) -> float:
        """The proof's; plus, if this search took over from reruns that failed, theirs."""
        confirm = self.settings.get("after_reruns")
        own = self.proof.false_alarm
        return rounded_up(own + luck(confirm)) if confirm else own

    @property
    def proved(self) -> list[int]:
        return self.proof.proved

    @property
    def metric(self) -> bool:
        return isinstance(self.example, float)

    @property
    def always_fails(self) -> bool:
        return self.fails.total() == len(self.results)

    @property
    def skipped(self) -> set[int]:
        """The untestable builds. One that mostly gives results survives a stray skip."""
        spare = self.settings.get("stray_skips", 0)  # forgiven even before any result
        return {build for build, skips in self.skips.items() if skips > self.tally[build] + spare}

    @property
    def spent(self) -> bool:
        """Whether one more step, or if it is noisy one more pair, would go over the budget."""
        steps = 2 if self.noisy else 1
        runs_a_step = 2 if self.interleave else 1
        return self.runs + steps * runs_a_step > self.max_runs

    def unproven(self, *ends: int) -> int | None:
        """An end that needs more runs before "nothing changed" is said, whatever the prior.

        They are enough to see a failure four times as common as the rarest, or a step of one noise.
        Only those of the present call count.
        """
        enough = 20 if self.metric else 0.75 / self.rarest
        return next((end for end in ends if self._fresh_tally[end] < enough), None)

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
