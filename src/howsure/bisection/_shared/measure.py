"""Making the runs that a search asks for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from howsure._base.arguments import function_of
from howsure.bisection._shared.steps import Searcher, Step, outcome_of


class Measure:
    """Gets a search its results, from a user's function."""

    def __init__(self, search: Searcher, function: Callable[[Any], Any]) -> None:
        self.search, self._function = search, function_of("measure", function, "a build")

    def prepare(self, build: int) -> Step | None:
        """Get a build ready to run; a skip if that fails."""
        return None

    def run(self, build: int, *, reference: bool = False) -> Step:
        history = self.search.history
        value = self._function(history.builds[build])
        return Step(build, outcome_of(history.name(build), value, self.search.example))

    def made(self, blank: Step) -> Step:
        """The run that the search asked for, with its result. A wager needs none."""
        if blank.wager:
            return blank
        if not (blank.paired or blank.rerun):
            return self.step(blank.build)
        return replace(
            self.afresh(blank.build, blank.outside),
            outside=blank.outside,
            paired=blank.paired,
            rerun=blank.rerun,
            parents=blank.parents,
        )

    def afresh(self, build: int, outside: str) -> Step:
        """A step that keeps nothing from the one before, of this build or else of `outside`."""
        return self.step(build)

    def step(self, build: int) -> Step:
        """One result and, if the search interleaves, the oldest build's, in an order by coin."""
        skip = self.prepare(build)
        if skip:
            return skip
        if not self.search.settings.get("interleave"):
            return self.run(build)
        reference_first = self.search.coin(len(self.search.steps)).random() < 0.5
        steps = self.beside_reference(build, reference_first=reference_first)
        for step in steps:
            if step.outcome is None:
                return step
        reference, own = steps if reference_first else reversed(steps)
        output = f"{own.output}\nThe reference printed:\n{reference.output}"
        return replace(own, reference=reference.outcome, output=output if reference.note else "")

    def beside_reference(self, build: int, *, reference_first: bool) -> list[Step]:
        """The two runs, in the order that they started. One with no result may stand alone."""
        first = self.run(0, reference=True) if reference_first else self.run(build)
        if first.outcome is None:
            return [first]
        return [first, self.run(build) if reference_first else self.run(0, reference=True)]


def run_to_the_end(search: Searcher, function: Callable[[Any], Any]) -> None:
    """Make every run of a search of generated builds, which needs no journal and no clock."""
    measure = Measure(search, function)
    while upcoming := search.upcoming():
        for blank in upcoming:
            search.record(measure.made(blank))
