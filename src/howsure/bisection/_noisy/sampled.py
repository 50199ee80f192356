"""What the results of the searches that may run a build many times share."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from howsure._base.answer import Answer
from howsure._base.result import Frame, frame
from howsure._base.words import count
from howsure.bisection._noisy.sampling import Sampler
from howsure.bisection._shared.result import Advice, Searched, written

Sampling = TypeVar("Sampling", bound=Sampler)


class Sampled(Searched[Sampling]):
    """A search that tallies the results of each build, as it stands."""

    @property
    def false_alarm(self) -> float | None:
        """The most chance of naming a build that behaves like its parent; None if not noisy."""
        return self._search.false_alarm if self._search.noisy else None

    def runs_frame(self) -> Frame:
        """A row a result, in order, as the figure's top panel has it. A pass is 1, a failure 0."""
        places, values = self._search.points()
        return frame({"build": [self._history.builds[i] for i in places], "result": values})

    def proof_frame(self) -> Frame:
        """A row a pair of runs of a suspect and its parent, as the figure's bottom panel has it.

        A suspect is proved once its evidence against each parent reaches 1 / `false_alarm`.
        """
        rows = [
            (self._history.builds[candidate], self._history.original(duel.parent), pair, evidence)
            for candidate, duels in self._search.proof.duels.items()
            for duel in duels
            for pair, evidence in enumerate(np.exp(duel.bet.evidence), 1)
        ]
        names = "build", "parent", "pair", "evidence"
        return frame({name: [row[place] for row in rows] for place, name in enumerate(names)})

    def _worded(self, chosen: Any, other: float | None = None) -> str:
        level, search = self._search.level(chosen), self._search
        if not search.metric:
            return f"{round(level * chosen.sum()):,} of {chosen.sum():,}"
        return f"{level:+,.1f}%" if search.ratios else written(level, other, 4)

    def _step(self, before: Any, after: Any) -> str:
        """How the median score differs between two sets of results."""
        search = self._search
        old = self._worded(before, search.level(after))
        new = self._worded(after, search.level(before))
        against = " against the oldest build" if search.interleave else ""
        unit = "" if search.ratios else self._unit
        return f"the median score{against} goes from {old} to {new}{unit}"

    def _between(self, old: int, new: int) -> str:
        """How the results of two tested builds compare, with no claim that they differ."""
        before, after = (self._search.points()[0] == build for build in (old, new))
        ends = f"{self._history.name(old)} and {self._history.name(new)}"
        if not self._search.metric:
            return f"{self._worded(before)} runs and {self._worded(after)} failed at {ends}"
        size = self._step(before, after)
        return f"between {ends}, {size} ({before.sum():,} and {count(int(after.sum()), 'run')})"

    def _assumptions(self) -> str:
        steady = "Runs are independent, and the level is steady between changes."
        if not self._search.noisy:
            return steady
        return (
            "Only the naming of a culprit is proved, with a coin that ordered each pair of runs. "
            "How often a change is missed is measured, on generated histories. For the rest: "
            f"{steady.lower()}"
        )

    def _cost(self) -> str:
        return f"{count(self.runs, 'run')} of {count(len(self._search.tally), self._history.noun)}"

    def _unfinished(self, found: Answer) -> Answer:
        """The answer so far, with the way to go on."""
        if self._next is not None:
            step = Advice(f"Test {self._history.describe(self._next)} next.")
        else:
            spent = f"The budget of {count(self._search.max_runs, 'run')} is spent. To go on"
            step = Advice(spent, "max_runs", verb="raise")
        return replace(found, steps=(*found.steps, step))
