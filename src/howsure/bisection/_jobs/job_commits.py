"""Testing a commit: switch a private checkout, patch it, set it up, and run the command."""

import contextlib
import re
import statistics
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace

from howsure._base.arguments import BadArgument
from howsure._base.vocabulary import unit_of
from howsure._base.words import EXIT_CODES_ALONE, listed, quoted
from howsure._read import benchmarks
from howsure._run import commands, judge, reports
from howsure._run.commands import Run, RunError
from howsure._run.git import Repository
from howsure._run.metrics import converted, line_read
from howsure._run.turns import Match, can_take_turns
from howsure._run.versions import SHARED, Version, end_if_shared
from howsure.bisection._jobs.job_recipe import Recipe
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._shared.measure import Measure
from howsure.bisection._shared.steps import Searcher, Step

KEPT = 20_000  # characters, of the end of each stream of each run
STOPS = "crashed", "killed", "not started", "interrupted"  # the endings that stop the search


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
        names = ["new", "old"] if search.settings.get("interleave") else ["new"]
        self._versions = {
            name: Version.empty(stack, repository, name, {"setup": recipe.setup}) for name in names
        }
        self._holding: dict[str, int] = {}  # by version, the build that is ready to run
        self._afresh = False  # whether the next switch of the new version writes every file anew
        self._outside = ""  # a commit to check out in place of the build
        self._warned = False
        self._unit: str | None = None
        self._version = ""  # of the benchmark that gave the job's first score
        self._seconds: dict[bool, list[float]] = {False: [], True: []}  # by whether it switched

    def step(self, build: int) -> Step:
        switched, start = self._holding.get("new") != build, time.monotonic()
        try:
            step = super().step(build)
            if len(self._holding) > 1 and end_if_shared(self._versions.values()):
                if not self._warned:
                    warnings.warn(SHARED, stacklevel=1)
                self._warned = True
                step = super().step(build)
        except RunError as error:
            name = self.search.history.name(self._outside or build)
            raise RunError(f"Stopped at {name}: {error}") from None
        if step.outcome is not None and self._time_switches:
            self._seconds[switched].append(time.monotonic() - start)
            self._learn_cost()
        return step

    def afresh(self, build: int, outside: str) -> Step:
        """Start from an empty folder, or whichever commit ran last would have a warm start.

        See "The checkout", under "The proof" in docs/bisection-methods.md.
        """
        self._holding.pop("new", None)
        self._afresh, self._outside = True, outside
        step = self.step(build)
        self._afresh, self._outside = False, ""
        if outside:
            self._holding.pop("new", None)
        return step

    def _learn_cost(self) -> None:
        """Tell the search the cost of a switch. It counts as dear until a build has run twice."""
        if isinstance(self.search, NoisySearch):
            same, other = (statistics.median(self._seconds[key] or [1e-6]) for key in (False, True))
            self.search.switch_cost = other / same - 1 if other > 3 * same else 0

    def prepare(self, build: int) -> Step | None:
        for name, version in reversed(self._versions.items()):
            wanted = 0 if name == "old" else build
            # Without a set-up to save, every run starts from a clean tree.
            if self._holding.get(name) != wanted or not self._recipe.setup:
                self._holding.pop(name, None)
                skip = self._fill(version, wanted)
                if skip:
                    return skip
                self._holding[name] = wanted
        return None

    def _fill(self, version: Version, build: int) -> Step | None:
        """Switch a version to a build, patch it and set it up; a skip if that fails."""
        commit, recipe = self.search.history.builds[build], self._recipe
        if version.name == "old":
            version.switch(commit)
        else:
            version.switch(self._outside or commit, afresh=self._afresh)
        for patch in recipe.patches:
            try:
                if version.commit in patch.commits:
                    patch.apply(version.tree)
            except RunError as error:
                note = f"patch {patch.name} does not apply"
                return Step(build, None, note=note, output=str(error))
        if recipe.benchmark:
            recipe.benchmark.install(version.tree)
        run = version.try_set_up(recipe.setup_timeout)
        if run is None or judge.ending(run) == "passed":
            return None
        if judge.ending(run) in STOPS:
            raise _stopped("the set-up command", run)
        return _no_result(build, "the set-up command", run)

    def run(self, build: int, *, reference: bool = False) -> Step:
        recipe, version = self._recipe, self._versions["old" if reference else "new"]
        if recipe.benchmark:
            program = recipe.benchmark.program(version.tree, recipe.timeout, recipe.meter)
            return self._judged(build, *program.attempt())
        if recipe.meter.metric:
            run = self._command(version, version.environment())
            passed = judge.ending(run) == "passed"
            return self._judged(
                build, run, recipe.meter.read(run, version.folder) if passed else None
            )
        with reports.asked(version.environment()) as report:
            run = self._command(version, report.env)
            outcome = judge.of_test(run, report.tally(run), recipe.failure_codes)
        # A command may mean to pass when a test fails, as in a search for a fix.
        if outcome.why == judge.OVERRULED or outcome.word == judge.ending(
            run, recipe.failure_codes
        ):
            read = EXIT_CODES_ALONE if outcome.unseen else ""
            return replace(self._judged(build, run, None), read=read)
        step = replace(_no_result(build, "the command", run), note=outcome.note.rstrip("."))
        return self._failure(step, run) if outcome.word == "failed" else step

    def beside_reference(self, build: int, *, reference_first: bool) -> list[Step]:
        """A benchmark takes turns with the reference, as it does in a comparison."""
        recipe = self._recipe
        builds = {"old": 0, "new": build} if reference_first else {"new": build, "old": 0}
        programs = {}
        if recipe.benchmark and recipe.turns:
            for name in builds:
                tree = self._versions[name].tree
                programs[name] = recipe.benchmark.program(tree, recipe.timeout, recipe.meter)
        if not can_take_turns(programs):
            return super().beside_reference(build, reference_first=reference_first)
        match = Match(programs, self.search.coin("turns", len(self.search.steps)))
        match.play()
        steps = {name: self._judged(builds[name], *each) for name, each in match.attempts.items()}
        for step in steps.values():
            if step.outcome is None:
                return [replace(step, note=f"{step.note}. {match.advice}".rstrip(". "))]
        if match.overlapped:
            steps = self._at_first_speed(steps)
        return [steps[name] for name in builds]

    def _at_first_speed(self, steps: dict[str, Step]) -> dict[str, Step]:
        """Both scores, scaled so that the reference has the one that it first had.

        A proof compares two builds' scores, and these are free of the machine's changes in speed.
        """
        own, reference = steps["new"].outcome or 0, steps["old"].outcome or 0
        first = next((step.reference for step in self.search.steps if step.reference), reference)
        if min(own, reference, first) <= 0:
            return steps
        return {
            "new": replace(steps["new"], outcome=own * (first / reference)),
            "old": replace(steps["old"], outcome=first),
        }

    def _judged(self, build: int, run: Run, values: list[benchmarks.Measure] | None) -> Step:
        recipe = self._recipe
        ending = judge.ending(run, recipe.failure_codes)
        if ending in STOPS:
            hint = (
                f" If that is the failure that you seek, give {run.shell_code} as a failure code."
            )
            raise _stopped("the command", run, hint)
        step = replace(_no_result(build, "the command", run), unit=self._unit or "")
        if ending == "passed":
            return replace(step, outcome=True) if values is None else self._scored(step, values)
        if ending == "timed out" and recipe.on_timeout == "bad":
            return replace(step, outcome=False)
        if ending != "failed" or recipe.benchmark or recipe.meter.metric:
            return step
        return self._failure(step, run)

    def _failure(self, step: Step, run: Run) -> Step:
        wanted, printed = self._recipe.failure_pattern, f"{run.stdout}\n{run.stderr}"
        if wanted and not re.search(wanted, printed, re.MULTILINE):
            return replace(step, note=f"the command failed without printing {quoted(wanted)}")
        return replace(step, outcome=False)

    def _command(self, version: Version, env: dict[str, str]) -> Run:
        recipe = self._recipe
        return commands.run(
            recipe.command,
            cwd=version.folder,
            env=env,
            timeout=recipe.timeout,
            kept=recipe.meter.kept,
        )

    def _scored(self, step: Step, values: Sequence[benchmarks.Measure]) -> Step:
        """The step with the chosen value, in the unit of the job's first score."""
        wanted, names = self._recipe.value, [each.name for each in values]
        has = listed([*map(quoted, names)], 10) or "none"
        if wanted is None and names:
            wanted = names[0]  # Go gives a benchmark's time first, and then its other units.
            if any(not name.startswith(f"{wanted} (") for name in names[1:]):
                raise BadArgument("value", None, f"name one of the command's values: {has}")
        found = next((each for each in values if each.name == wanted), None)
        if found is None or found.value is None:
            return replace(step, note=f"the command has no value {quoted(wanted)}, only {has}")
        self._version = self._version or next(
            (earlier.version for earlier in self.search.steps if earlier.version), found.version
        )
        if found.version != self._version:
            note = f"its benchmark {quoted(wanted)} has another version, so cannot be compared"
            return replace(step, note=note)
        step = replace(step, version=found.version)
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


def _stopped(who: str, run: Run, hint: str = "") -> RunError:
    if judge.ending(run) == "not started":
        hint = " A script must be executable, and one that is not committed needs an absolute path."
    return RunError(f"{who} {run.how_it_ended()}.{hint}{run.tail()}")


def _no_result(build: int, who: str, run: Run) -> Step:
    """A step with all that is kept of a run but its outcome."""
    output = "\n".join(text[-KEPT:].removesuffix("\n") for text in (run.stdout, run.stderr) if text)
    return Step(
        build, None, note=f"{who} {run.how_it_ended()}", output=output, timed_out=run.timed_out
    )
