"""The search for every step in a line of builds, as a state."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from howsure._base.arguments import BadArgument, not_negative, whole
from howsure._base.words import count
from howsure._stats import levels
from howsure._stats.arrays import Floats
from howsure._stats.levels import TINY
from howsure.bisection._noisy.sampling import Sampler, best
from howsure.bisection._plain.search import middle
from howsure.bisection._shared.builds import History, Parent
from howsure.bisection._shared.reruns import Reruns, Wanted
from howsure.bisection._shared.steps import Step

Gap = tuple[int, int]  # two tested builds with none tested between them
MOST_LEVELS = 400


class ChangeSearch(Sampler):
    """Surveys the range, then closes in wherever two neighbouring tested builds differ."""

    def __init__(
        self,
        history: History,
        *,
        noisy: bool = False,
        survey: int = 17,
        tolerance: float = 0,
        confirm: int = 0,
        **settings: Any,
    ) -> None:
        noisy = noisy or settings.get("false_alarm") is not None
        survey = whole("survey", survey, 2)
        self.reruns = Reruns(self, confirm)
        self.tolerance = float(not_negative("tolerance", tolerance))
        if noisy and tolerance:
            raise BadArgument("tolerance", tolerance, "a noisy search learns the noise, so drop it")
        if settings.get("interleave") and not noisy:
            raise BadArgument("interleave", True, "ask for a noisy search too, or leave it out")
        super().__init__(
            history,
            noisy=noisy,
            survey=survey,
            tolerance=self.tolerance,
            confirm=self.reruns.confirm,
            **settings,
        )
        spaced = np.linspace(0, history.last, min(survey, history.last + 1)).round().astype(int)
        self._survey: list[int] = [0, history.last, *spaced[1:-1].tolist()]

    def _take(self, step: Step) -> None:
        if step.rerun and not self.noisy:
            self.reruns.take(step, agrees=self._agrees(step))
            return
        super()._take(step)
        self.__dict__.pop("_belief", None)
        chances = self.chances() if self.proof.lapsed else {}
        if any(chances.get((b - 1, b), 0) < self._enough_to_propose for b in self.proof.lapsed):
            self.contradicted = True

    def resume(self) -> None:
        super().resume()
        self.reruns.resume()

    @property
    def _slack(self) -> float:
        """How far apart two results may be and count as the same. A pass is never a failure."""
        return self.tolerance if self.metric else 0

    def _agrees(self, step: Step) -> bool:
        """Whether a rerun is on its own side of the middle of each step beside it.

        Where there is no step, it must be the same result, to within the tolerance.
        """
        scores = {result.build: float(result.outcome or 0) for result in self.results}
        if step.outcome is None or step.build not in scores:
            return True
        own = scores[step.build]
        beside = [scores[sum(gap) - step.build] for gap in self.found()[0] if step.build in gap]
        if not beside:
            return abs(step.outcome - own) <= self._slack
        return all(abs(step.outcome - own) < abs(step.outcome - other) for other in beside)

    def reruns_wanted(self) -> Wanted:
        """The reruns on which a list is to rest, if results are taken to repeat."""
        if self.noisy:
            return {}
        gaps, tested = self.found()[0], self.tested
        ends = tested[:1] + tested[-1:]
        wanted = self.reruns.refreshing([*ends, *(end for gap in gaps for end in gap), *self.skips])
        if self.reruns.confirm and len(tested) > 1:
            pinned = [end for old, new in gaps if new == old + 1 for end in (old, new)]
            wanted |= self.reruns.confirming(pinned if gaps else ends)
        return wanted

    def unconfirmed(self) -> list[Parent]:
        """The tested builds that still lack a rerun."""
        return [build for build in self.reruns.lacking(self.reruns_wanted()) if build in self.tally]

    def upcoming(self) -> list[Step]:
        if self.noisy or self.spent or self.wanted() is not None:
            return super().upcoming()
        due = self.reruns.due(self.reruns_wanted())
        return [] if due is None else [Step.of(due, rerun=True)]

    def _surveying(self) -> int | None:
        """The next build of the survey; a noisy one has at least 12 runs, to learn the noise."""
        repeats = max(2, math.ceil(12 / len(self._survey))) if self.noisy else 1
        skipped = self.skipped
        for build in self._survey:
            if self.tally[build] < repeats and build not in skipped:
                return build
        return None

    @property
    def tested(self) -> list[int]:
        return sorted(self.tally)

    def found(self) -> tuple[list[Gap], float]:
        """The gaps that hold a step, and the probability that these do and no others."""
        gaps = [gap for gap, chance in self.chances().items() if chance > 0.5]
        return sorted({*gaps, *((new - 1, new) for new in self.proved)}), self._belief[1]

    def chances(self) -> dict[Gap, float]:
        """For each gap, the probability that it holds a step."""
        return dict(zip(pairwise(self.tested), map(float, self._belief[0]), strict=True))

    def candidate(self) -> int | None:
        """What an earlier call proved waits to the end, or the next call would lose it again."""
        unproved = self._unproved()
        new = [build for build in unproved if build not in self.proof.lapsed]
        if new:
            return new[0]
        return unproved[0] if unproved and self._searching() is None else None

    def _unproved(self) -> list[int]:
        if not self.noisy or self._surveying() is not None:
            return []
        likely = [
            gap for gap, chance in self.chances().items() if chance >= self._enough_to_propose
        ]
        return [new for old, new in likely if new == old + 1 and not self.proof.closed(new)]

    def sides(self, candidate: int) -> tuple[Any, Any]:
        number = self.found()[0].index((candidate - 1, candidate))
        before, after = self.stretches()[number : number + 2]
        return before, after

    def rivals(self, candidate: int) -> list[Parent]:
        return super().rivals(candidate)[:1]  # The line is that of first parents.

    def stretches(self) -> list[Any]:
        """For each stretch between steps, which results belong to it."""
        starts = [new for _, new in self.found()[0]]
        number = np.searchsorted(starts, self.points()[0], side="right")
        return [number == i for i in range(len(starts) + 1)]

    def inside(self, gap: Gap) -> int | None:
        """The build to try in a gap, if any is left."""
        if not any(gap[0] < build < gap[1] for build in self.skips):
            return sum(gap) // 2 if gap[1] > gap[0] + 1 else None
        builds = np.arange(gap[0] + 1, gap[1])
        skipped = np.isin(builds, list(self.skips))
        if skipped.all():
            return None
        return int(builds[middle(gap[1] - gap[0], builds - gap[0], skipped)])

    def wanted(self) -> int | None:
        for build in self.candidate(), self._searching():
            if build is not None:
                return build
        if not self.noisy:
            return None
        gaps, testable = self.found()[0], sorted(self.tally.keys() - self.skipped)
        ends = [*testable[-1:], *testable[:1]]
        if len(self.tally) > 1 and not gaps and self.found()[1] >= self.probability:
            end = self.unproven(*ends)
            if end is not None:
                return end
        return self.stale_among([*ends, *self.skipped])

    def closing(self) -> bool:
        return self.candidate() is not None or self._searching() is None

    def _searching(self) -> int | None:
        """The build to run next, while the list is unsure or has a step that is not pinned down."""
        build = self._surveying()
        if build is not None or len(self.tally) < 2:
            return build
        gaps, sure = self.found()
        if sure >= self.probability:
            return next((build for build in map(self.inside, gaps) if build is not None), None)
        # Run the build whose level is least sure. One in a gap is like either end of the gap.
        _, _, means, variances = self._belief
        skipped, tested = self.skipped, self.tested
        builds = [
            *(None if b in skipped else b for b in tested),
            *map(self.inside, pairwise(tested)),
        ]
        if not len(means):  # Skips have left too few results for a fit.
            return next((build for build in builds if build is not None), None)
        doubts = np.append(
            variances, (variances[1:] + variances[:-1] + np.diff(means) ** 2 / 2) / 2
        )
        doubts[[build is None for build in builds]] = -1
        return builds[best(doubts)]

    def status(self) -> str:
        return f"{count(len(self.found()[0]), 'change')} so far"

    @cached_property
    def _belief(self) -> tuple[Any, float, Floats, Floats]:
        """Each gap's chance of a step, that of the list, and each level's mean and variance."""
        tested, nothing = self.tested, np.zeros(0)
        if len(tested) < 2 or (self.noisy and len(self.results) < 6):
            return [False] * (len(tested) - 1), float(len(tested) < 2), nothing, nothing
        if not self.noisy:
            scores = self.scores()[np.argsort([step.build for step in self.results])]
            return np.abs(np.diff(scores)) > self._slack, 1, nothing, nothing
        grid, start, jump, likelihood = self._score_chain() if self.metric else self._rate_chain()
        # The level is a hidden Markov chain along the builds, with about one jump expected.
        odds = np.diff(tested) / self.history.last
        forward, backward = np.empty_like(likelihood), np.ones_like(likelihood)
        totals = np.empty(len(tested))
        for i, seen in enumerate(likelihood):
            reach = seen * (forward[i - 1] + odds[i - 1] * (forward[i - 1] @ jump) if i else start)
            totals[i] = reach.sum() + TINY
            forward[i] = reach / totals[i]
        evidence = likelihood / totals[:, None]
        for i in range(len(odds) - 1, -1, -1):
            later = evidence[i + 1] * backward[i + 1]
            backward[i] = later + odds[i] * (jump @ later)
        chances = 1 - (forward[:-1] * evidence[1:] * backward[1:]).sum(axis=1)
        path = forward[0]  # the chains that jump in exactly those gaps
        for i, step in enumerate(chances > 0.5):
            path = evidence[i + 1] * (odds[i] * (path @ jump) if step else path)
        posterior = forward * backward
        means = posterior @ grid
        variances = (posterior * (grid - means[:, None]) ** 2).sum(axis=1)
        return chances, float(path.sum()), means, variances

    def _rate_chain(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The levels, their prior, the chance of each jump, and each tested build's likelihood."""
        far = np.abs(levels.ANGLES - levels.ANGLES[:, None]) >= np.arcsin(np.sqrt(self.rarest))
        jump = levels.STEADY * far
        likelihood, _ = levels.rate_likelihood(*self.counts(self.tested))
        return levels.ANGLES, levels.STEADY, jump / (jump.sum(axis=1)[:, None] + TINY), likelihood

    def _score_chain(self) -> tuple[Floats, Floats, Floats, Floats]:
        """As `_rate_chain`, on a lattice of levels around the scores, in scales of the noise."""
        builds = np.array([step.build for step in self.results])
        order = np.argsort(builds, kind="stable")
        values, least = levels.standardised(self.scores()[order])
        # Few neighbours have a step between them, so their differences measure the noise.
        differences = np.abs(np.diff(values))
        usual = np.minimum(differences, 3.5 * np.median(differences))
        values /= max(float(np.sqrt(np.mean(usual**2) / 2)), least)
        while len(_lattice(values)) > MOST_LEVELS:
            values /= 2
        grid = _lattice(values)
        starts = np.unique(builds[order], return_index=True)[1]
        logs = np.add.reduceat(levels.noise_likelihood(values[:, None] - grid), starts)
        likelihood = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
        return grid, np.ones(len(grid)), levels.step_density(grid - grid[:, None]) / 4, likelihood


def _lattice(values: Floats) -> Floats:
    """The multiples of a quarter that lie within about a half of some value."""
    quarters: Floats = np.unique(np.round(4 * values)[:, None] + [-2, -1, 0, 1, 2])
    return quarters / 4
