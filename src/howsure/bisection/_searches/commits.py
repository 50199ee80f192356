"""Testing a commit: switch a private checkout, patch it, set it up, and run the command."""

import contextlib
import re
import statistics
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

from howsure._base.vocabulary import unit_of
from howsure._base.words import listed, quoted
from howsure._read import benchmarks
from howsure._run import commands
from howsure._run.commands import SKIP, Run, RunError
from howsure._run.git import Repository, environment
from howsure._run.metrics import Meter, converted, line_read
from howsure._run.patches import Patch
from howsure._run.programs import Benchmark
from howsure._run.setups import SHARED, Setup, end_if_shared
from howsure.bisection._searches.driver import Measure
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.steps import Outcome, Searcher, Step

KEPT = 20_000  # characters, of the end of each stream of each run


@dataclass(frozen=True)
class Recipe:
    """How a commit is tested."""

    command: str | list[str]
    meter: Meter
    value: str | None  # the name of the score, among several
    benchmark: Benchmark | None  # if the command is run as a comparison runs it
    setup: str | list[str] | None
    patches: Sequence[Patch]
    timeout: float | None
    setup_timeout: float | None
    on_timeout: str
    failure_pattern: str | None  # what a failure must print, to count as one
    failure_codes: Sequence[int]  # the exit codes above 124 that are failures too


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
        self._setups = {role: Setup(tree, stack) for role, tree in self._checkouts.items()}
        self._warned: set[str] = set()
        self._unit: str | None = None
        self._holding: dict[bool, int] = {}
        self._outside = ""  # a commit to check out in place of the build
        self._seconds: dict[bool, list[float]] = {False: [], True: []}  # by whether it switched

    def step(self, build: int) -> Step:
        switched, start = self._holding.get(False) != build, time.monotonic()
        try:
            step = super().step(build)
            if len(self._holding) > 1 and end_if_shared(self._setups.values()):
                self._warn("servers", SHARED)
                step = super().step(build)
        except RunError as error:
            name = self.search.history.name(self._outside or build)
            raise RunError(f"Stopped at {name}: {error}") from None
        if step.outcome is not None and self._time_switches:
            self._seconds[switched].append(time.monotonic() - start)
            self._learn_cost()
        return step

    def afresh(self, build: int, outside: str) -> Step:
        """Start from an empty folder, or whichever commit ran last would have a warm start."""
        self._setups[False].end()
        self._checkouts[False].git("read-tree", "--empty")
        self._checkouts[False].git("clean", "--quiet", "-ffdx", allow=1)
        self._holding.pop(False, None)
        self._outside = outside
        step = self.step(build)
        if outside:
            self._outside = ""
            self._holding.pop(False, None)
        return step

    def _warn(self, topic: str, warning: str) -> None:
        if warning and topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(warning, stacklevel=1)

    def _learn_cost(self) -> None:
        """Tell the search the cost of a switch. It counts as dear until a build has run twice."""
        if isinstance(self.search, NoisySearch):
            same, other = (statistics.median(self._seconds[key] or [1e-6]) for key in (False, True))
            self.search.switch_cost = other / same - 1 if other > 3 * same else 0

    def prepare(self, build: int) -> Step | None:
        for reference in reversed(self._checkouts):
            wanted = 0 if reference else build
            # Without a set-up to save, every run starts from a clean tree.
            if self._holding.get(reference) != wanted or not self._recipe.setup:
                self._holding.pop(reference, None)
                if skip := self._fill(reference, wanted):
                    return skip
                self._holding[reference] = wanted
        return None

    def _fill(self, reference: bool, build: int) -> Step | None:
        commit, recipe = self.search.history.builds[build], self._recipe
        commit = commit if reference else self._outside or commit
        checkout, setup = self._checkouts[reference], self._setups[reference]
        setup.end()
        checkout.switch(commit)
        for patch in recipe.patches:
            try:
                if commit in patch.commits:
                    patch.apply(checkout)
            except RunError as error:
                return Step(
                    build, None, note=f"patch {patch.name} does not apply", output=str(error)
                )
        if recipe.benchmark:
            recipe.benchmark.install(checkout)
        if recipe.setup:
            run = setup.run(recipe.setup, recipe.setup_timeout)
            _stop_if_broken("the set-up command", run)
            if run.failed:
                return _step(build, None, "the set-up command", run)
        return None

    def run(self, build: int, *, reference: bool = False) -> Step:
        recipe, checkout = self._recipe, self._checkouts[reference]
        values: list[benchmarks.Measure] | None = None
        if recipe.benchmark:
            run, values = recipe.benchmark.program(checkout, recipe.timeout, recipe.meter).attempt()
        else:
            run = commands.run(
                recipe.command,
                cwd=checkout.path,
                env=environment(),
                timeout=recipe.timeout,
                kept=recipe.meter.kept,
            )
            if recipe.meter.metric and not run.failed:
                values = recipe.meter.read(run, checkout.path)
        code = _shell_code(run)
        if code not in recipe.failure_codes:
            way = f"If that is the failure, give failure_codes=[{code}] (--failure-code {code})."
            _stop_if_broken("the command", run, f" {way}")
        step = replace(_step(build, None, "the command", run), unit=self._unit or "")
        if run.timed_out:
            return replace(step, outcome=False if recipe.on_timeout == "bad" else None)
        skipped = code == SKIP and SKIP not in recipe.failure_codes
        if skipped or (run.code and (recipe.benchmark or recipe.meter.metric)):
            return step
        wanted, printed = recipe.failure_pattern, f"{run.stdout}\n{run.stderr}"
        if run.code and wanted and not re.search(wanted, printed, re.MULTILINE):
            return replace(step, note=f"the command failed without printing {quoted(wanted)}")
        return (
            replace(step, outcome=run.code == 0) if values is None else self._scored(step, values)
        )

    def _scored(self, step: Step, values: Sequence[benchmarks.Measure]) -> Step:
        """The step with the chosen value, in the unit of the job's first score."""
        wanted, names = self._recipe.value, [each.name for each in values]
        has = listed([*map(quoted, names)], 10) or "none"
        if wanted is None and names:
            wanted = names[0]  # Go gives a benchmark's time first, and then its other units.
            if any(not name.startswith(f"{wanted} (") for name in names[1:]):
                raise RunError(
                    f"the command gives the values {has}; name one with value (--value)."
                )
        found = next((each for each in values if each.name == wanted), None)
        if found is None or found.value is None:
            return replace(step, note=f"the command has no value {quoted(wanted)}, only {has}")
        if self._unit is None:  # Earlier scores may have come from a journal.
            earlier = (s.unit for s in self.search.steps if s.outcome is not None)
            self._unit = next(earlier, found.printed)
        score = converted(found.value, found.unit, self._unit)
        if found.number is not None:  # Unrounded, so that it equals the scores in any journal.
            score = found.number * (unit_of(found.printed).scale / unit_of(self._unit).scale)
        read = f"The score is that of {quoted(wanted)}." if wanted != "value" else ""
        return replace(
            step, outcome=score, unit=self._unit, read=line_read(found.line) if found.line else read
        )


def _shell_code(run: Run) -> int:
    """The exit code as a shell gives it: 128 more than any signal that ended the run."""
    return 128 - run.code if run.code < 0 else run.code


def _stop_if_broken(who: str, run: Run, hint: str = "") -> None:
    if run.timed_out or 0 <= run.code <= SKIP:
        return
    if run.code == 127:
        hint = " Give a script that is not committed by its absolute path."
    raise RunError(f"{who} {run.ending()}.{hint}{run.tail()}")


def _step(build: int, outcome: Outcome, who: str, run: Run) -> Step:
    output = "\n".join(text[-KEPT:].removesuffix("\n") for text in (run.stdout, run.stderr) if text)
    return Step(build, outcome, note=f"{who} {run.ending()}", output=output)
