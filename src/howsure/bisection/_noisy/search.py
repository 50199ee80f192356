"""Noisy bisection as a state: a posterior over the culprit, and the run that teaches most."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._base.arguments import BadArgument, not_negative
from howsure._base.words import percent
from howsure._stats import levels
from howsure._stats.arrays import Floats
from howsure._stats.levels import Fit
from howsure.bisection._noisy.sampling import Sampler, best
from howsure.bisection._shared.builds import History, Places
from howsure.bisection._shared.steps import Step

NOTHING = 0.1  # the prior chance that nothing changed
PROOF = 20  # to settle on some suspects, "nothing changed" must be this far below the doubt allowed
WARM_UP = 3  # the scores of each end that a first fit of a metric needs


class NoisySearch(Sampler):
    """Finds the one build at which a failure rate or a typical score changed, if there is one.

    Every place in the history stands for a hypothesis: that its build is the culprit. Place 0
    stands for "nothing changed", and the merge bases for "the change is older than the range".
    Places that the same tested builds contain form a group, which shares one likelihood.
    """

    def __init__(
        self,
        history: History,
        *,
        good_never_fails: bool = False,
        switch_cost: float = 0,
        **settings: Any,
    ) -> None:
        self.good_never_fails = bool(good_never_fails)
        self.switch_cost = float(not_negative("switch_cost", switch_cost))
        super().__init__(
            history,
            good_never_fails=self.good_never_fails,
            switch_cost=self.switch_cost,
            **settings,
        )
        self._places, self._bases = np.arange(history.last + 1), list(history.bases)
        self._prior = np.full(history.last + 1, (1 - NOTHING) / history.last)
        self._prior[0] = NOTHING
        self._group = np.minimum(self._places, 1)
        self._group_prior = np.bincount(self._group, self._prior)
        self._changed = np.zeros((2, 0), dtype=bool)  # by group and tested build

    def _take(self, step: Step) -> None:
        if self.good_never_fails and isinstance(step.outcome, float):
            raise BadArgument("good_never_fails", True, "it is for pass or fail, so leave it out")
        super()._take(step)
        for name in "_belief", "probabilities":
            self.__dict__.pop(name, None)
        if len(self.tally) > self._changed.shape[1]:  # A new build splits the groups.
            within = self.history.within(step.build, self._places)
            within[0], within[self._bases] = False, step.build > 0
            halves = 2 * self._group + within
            used = np.bincount(halves) > 0
            self._group, kept = (used.cumsum() - 1)[halves], np.flatnonzero(used)
            self._group_prior = np.bincount(self._group, self._prior)
            self._changed = np.column_stack([self._changed[kept // 2], kept % 2 == 1])
        if any(self.probabilities[b] < self._enough_to_propose for b in self.proof.lapsed):
            self.contradicted = True

    def resume(self) -> None:
        super().resume()
        self.contradicted = self.obstacle() is not None  # It costs few runs to meet it again.

    def warming(self) -> int | None:
        """The end that must be run before anything can be said."""
        if not self.metric:
            return None if self.results else self.history.last
        return next((end for end in (self.history.last, 0) if self.tally[end] < WARM_UP), None)

    @cached_property
    def _belief(self) -> tuple[Fit, Floats]:
        """The fit, and the posterior of each group and direction."""
        if self.metric:
            fit = levels.fit_scores(self._changed[:, self._columns()], self.scores())
        else:
            pairs = levels.rate_pairs(self.rarest, self.good_never_fails)
            fit = levels.fit_rates(self._changed, *self.counts(list(self.tally)), pairs)
        weights = np.exp(fit.log_evidence - fit.log_evidence.max()) * self._group_prior[:, None]
        return fit, weights / weights.sum()

    @cached_property
    def probabilities(self) -> Floats:
        """The posterior of each place."""
        if self.warming() is not None:
            return self._prior
        return self._prior * (self._belief[1].sum(axis=1) / self._group_prior)[self._group]  # type: ignore[no-any-return]

    def changed_if(self, culprit: int) -> NDArray[np.bool_]:
        """For each result, whether its build has changed, if this is the culprit."""
        return self._changed[self._group[culprit], self._columns()]

    def _columns(self) -> list[int]:
        column = {build: i for i, build in enumerate(self.tally)}
        return [column[step.build] for step in self.results]

    def obstacle(self) -> int | None:
        """An end that cannot be tested, or a good end that fails though it never should."""
        if self.good_never_fails and self.fails[0]:
            return 0
        return min(self.skipped & {0, self.history.last}, default=None)

    def settled(self) -> Places | None:
        """The places that have the probability asked, once no run could part them.

        A lone place is either proved, or one that cannot be.
        """
        if self.proved:
            return np.array(self.proved[:1])
        places = self._believed()
        return places if places is not None and self._to_recheck(places) is None else None

    def _to_recheck(self, places: Places) -> int | None:
        """A build among or beside these places whose runs are all from an earlier call."""
        if not self.resumed or places[0] == 0:
            return None
        parents = [parent for place in places for parent in self.history.parents(place)]
        return self.stale_among([*places.tolist(), *parents])

    def _believed(self) -> Places | None:
        if self.obstacle() is not None or self.warming() is not None:
            return None
        if self.candidate() is not None:
            return None
        weights = self._belief[1].sum(axis=1)
        if weights.max() < self.probability or self._unproven() is not None:
            return None
        # The prior favours a change, and every run is a new chance to be fooled by a steady rate.
        # A score is not fooled so; and if good builds never fail, one failure proves a change.
        doubtful = weights[0] > (1 - self.probability) / PROOF
        if weights.argmax() and doubtful and not (self.good_never_fails or self.metric):
            return None
        members = self._group == weights.argmax()
        size = members.sum()
        if size > 1:
            contained = self._mass(members.astype(float))
            contained[list(self.skipped)] = 0
            if ((contained > 0.5) & (contained < size - 0.5)).any():
                return None
        return np.flatnonzero(members)

    def candidate(self) -> int | None:
        if self.warming() is not None:
            return None
        top = int(self.probabilities.argmax())
        likely = self.probabilities[top] >= self._enough_to_propose
        return top if likely and top > len(self._bases) and not self.proof.closed(top) else None

    def sides(self, candidate: int) -> tuple[Any, Any]:
        after = self.changed_if(candidate)
        return ~after, after

    def _unproven(self) -> int | None:
        """The end to run next, if "nothing changed" has the probability but too few runs."""
        if self._belief[1][0].sum() < self.probability:
            return None
        return self.unproven(self.history.last, 0)

    def _closing_run(self) -> int | None:
        """The next of the runs on which an answer is to rest, if it is time for those."""
        if self.warming() is not None:
            return None
        for build in self.candidate(), self._unproven():
            if build is not None:
                return build
        places = self._believed() if self.resumed else None
        return None if places is None else self._to_recheck(places)

    def closing(self) -> bool:
        return self._closing_run() is not None

    def wanted(self) -> int | None:
        if self.obstacle() is not None or self.settled() is not None:
            return None
        for build in self.warming(), self._closing_run():
            if build is not None:
                return build
        gains = self._gains()
        skipped = self.skipped
        if skipped:  # Untestable builds come in stretches: keep away from them.
            tried = sorted({*self.tally, *skipped})
            gains *= np.interp(self._places, tried, [0.1 if b in skipped else 1 for b in tried])
            gains[list(skipped)] = -1
        choice, current = best(gains), self.steps[-1].build
        # A visit to another build teaches about half a bit, in the time of a switch and its runs.
        elsewhere = gains[choice] / (1 + 2 * self.switch_cost * gains[choice])
        return current if self.switch_cost and gains[current] > elsewhere else choice

    def _gains(self) -> Floats:
        """For each build, the bits that a run of it would teach about the culprit and direction."""
        fit, weights = self._belief

        def expected(before: Floats, after: Floats) -> Floats:
            extra = (weights * (after - before)).sum(axis=1) / self._group_prior
            return float((weights * before).sum()) + self._mass(self._prior * extra[self._group])

        return _entropy(expected(*fit.high)) - expected(*_entropy(np.array(fit.high)))

    def _mass(self, weights: Floats) -> Floats:
        """For each build, the total weight of the hypotheses under which it has changed."""
        older = weights[self._bases].sum()
        weights[[0, *self._bases]] = 0
        mass = self.history.mass(self._places, weights)
        mass[1:] += older
        return mass

    def status(self) -> str:
        top = best(self.probabilities[1:]) + 1
        return f"suspect {self.history.name(top)} ({percent(self.probabilities[top])})"


def _entropy(chance: Floats) -> Floats:
    p = chance.clip(1e-15, 1 - 1e-15)
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)  # type: ignore[no-any-return]
