"""Testing a commit: switch a private checkout, patch it, set it up, and run the command."""

import contextlib
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from howsure.bisection.jobs import Measure
from howsure.bisection.noisy import NoisySearch
from howsure.bisection.patches import Patch
from howsure.bisection.steps import Outcome, Searcher, Step
from howsure.running import commands
from howsure.running.commands import SKIP, Run, RunError
from howsure.running.git import Repository, environment

KEPT = 20_000  # characters, of the end of each stream of each run


@dataclass(frozen=True)
class Recipe:
    """How a commit is tested."""

    command: str | list[str]
    metric: bool
    setup: str | list[str] | None
    patches: Sequence[Patch]
    timeout: float | None
    setup_timeout: float | None
    on_timeout: str


class Tester(Measure):
    """Gets a search its results from commands. The reference build has a checkout of its own."""

    def __init__(
        self,
        search: Searcher,
        repository: Repository,
        recipe: Recipe,
        stack: contextlib.ExitStack,
        *,
        time_switches: bool,
    ) -> None:
        self.search, self._recipe, self._time_switches = search, recipe, time_switches
        roles = [False, True] if search.settings.get("interleave") else [False]
        self._checkouts = {
            role: stack.enter_context(repository.private_checkout()) for role in roles
        }
        self._unit: str | None = None
        self._holding: dict[bool, int] = {}
        self._seconds: dict[bool, list[float]] = {False: [], True: []}  # by whether it switched

    def step(self, build: int) -> Step:
        switched, start = self._holding.get(False) != build, time.monotonic()
        try:
            step = super().step(build)
        except RunError as error:
            raise RunError(f"Stopped at {self.search.history.name(build)}: {error}") from None
        if step.outcome is not None and self._time_switches:
            self._seconds[switched].append(time.monotonic() - start)
            self._learn_cost()
        return step

    def _learn_cost(self) -> None:
        """Tell the search the cost of a switch. It counts as dear until a build has run twice."""
        if isinstance(self.search, NoisySearch):
            same, other = (statistics.median(self._seconds[key] or [1e-6]) for key in (False, True))
            self.search.switch_cost = other / same - 1 if other > 3 * same else 0

    def prepare(self, build: int) -> Step | None:
        for reference, checkout in reversed(self._checkouts.items()):
            wanted = 0 if reference else build
            # Without a set-up to save, every run starts from a clean tree.
            if self._holding.get(reference) != wanted or not self._recipe.setup:
                self._holding.pop(reference, None)
                if skip := self._fill(checkout, wanted):
                    return skip
                self._holding[reference] = wanted
        return None

    def _fill(self, checkout: Repository, build: int) -> Step | None:
        commit, recipe = self.search.history.builds[build], self._recipe
        checkout.switch(commit)
        for patch in recipe.patches:
            try:
                if commit in patch.commits:
                    patch.apply(checkout)
            except RunError as error:
                return Step(
                    build, None, note=f"patch {patch.name} does not apply", output=str(error)
                )
        if recipe.setup:
            run = _run("the set-up command", recipe.setup, checkout, recipe.setup_timeout)
            if run.failed:
                return _step(build, None, "the set-up command", run)
        return None

    def run(self, build: int, *, reference: bool = False) -> Step:
        recipe = self._recipe
        outcome: Outcome
        run = _run("the command", recipe.command, self._checkouts[reference], recipe.timeout)
        if run.timed_out:
            outcome = False if recipe.on_timeout == "bad" else None
        elif run.code == SKIP or (recipe.metric and run.code):
            outcome = None
        else:
            outcome = self._score(run) if recipe.metric else run.code == 0
        return replace(_step(build, outcome, "the command", run), unit=self._unit or "")

    def _score(self, run: Run) -> float:
        """The last number printed, in the unit of the job's first score."""
        number, unit = run.last_number()
        if self._unit is None:  # Earlier scores may have come from a journal.
            self._unit = next((s.unit for s in self.search.steps if s.outcome is not None), unit)
        return commands.converted(number, unit, self._unit)


def _run(who: str, command: str | list[str], checkout: Repository, timeout: float | None) -> Run:
    env = environment()
    env.pop("PYTHONPYCACHEPREFIX", None)  # Bytecode kept outside the tree would outlive a switch.
    run = commands.run(command, cwd=checkout.path, env=env, timeout=timeout)
    if not (run.timed_out or 0 <= run.code <= SKIP):
        hint = " Give a script that is not committed by its absolute path." * (run.code == 127)
        raise RunError(f"{who} {run.ending()}.{hint}{run.tail()}")
    return run


def _step(build: int, outcome: Outcome, who: str, run: Run) -> Step:
    output = "\n".join(text[-KEPT:].removesuffix("\n") for text in (run.stdout, run.stderr) if text)
    return Step(build, outcome, note=f"{who} {run.ending()}", output=output)
