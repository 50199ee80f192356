"""One run of one version, and one pair of such runs."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from howsure._base.tracked import Seconds, finite
from howsure._read.benchmarks import Measure, tracked
from howsure._run.commands import RunError
from howsure._run.metrics import converted
from howsure._run.programs import Program
from howsure._run.turns import Deadlock, Match, can_take_turns
from howsure.regression._gate.suite import Trial


class Runnable(Protocol):
    """A version's benchmark: a `Function` or a `Program`. It may be sent to another process."""

    def run(self, settled: Sequence[str], hash_seed: int, job: str) -> list[Measure]: ...


@dataclass(frozen=True)
class Function:
    """A function that returns a number, or a mapping from name to number."""

    function: Callable[[], Any]

    def run(self, settled: Sequence[str], hash_seed: int, job: str) -> list[Measure]:
        try:
            found = self.function()
        except Exception as error:
            raise RunError(f"it raised {error!r}.") from error
        values = found if isinstance(found, Mapping) else {"value": found}
        if not values:
            raise RunError("it returned no values.")
        if len(set(map(str, values))) < len(values):
            raise RunError("it returned two values whose names read the same.")
        return [
            tracked(
                str(name), finite(name, value), "", False if isinstance(value, Seconds) else None
            )
            for name, value in values.items()
        ]


@dataclass(frozen=True)
class Pair:
    """What each version measured, in the order in which they ran, and how long both took."""

    runs: dict[str, list[Measure]]
    seconds: float

    def record(self, trial: Trial) -> dict[str, Any]:
        """Its line of the journal, in the trial's units."""
        both = [*self.runs["old"], *self.runs["new"]]
        record: dict[str, Any] = {"first": next(iter(self.runs))}
        for side in "old", "new":
            record[side] = {each.name: _in_unit(each, trial.units) for each in self.runs[side]}
        _check_versions(both)
        known = {each.name for each in both if each.higher_is_better is not None}
        lines = [each.line for each in both if each.line]
        if_any = {
            "units": {each.name: trial.units[each.name] for each in both if trial.units[each.name]},
            "line": lines[-1] if lines and not trial.line else "",
            "higher": [*dict.fromkeys(each.name for each in both if each.higher_is_better)],
            "undirected": [*dict.fromkeys(each.name for each in both if each.name not in known)],
        }
        record |= {key: value for key, value in if_any.items() if value}
        if trial.rules.tolerance is not None:
            record["seconds"] = round(self.seconds, 6)
        return record


def _check_versions(both: list[Measure]) -> None:
    """Refuse a benchmark whose own code differs, where its tool says so."""
    versions: dict[str, str] = {}
    for each in both:
        if each.version and versions.setdefault(each.name, each.version) != each.version:
            raise RunError(
                f"The versions cannot be compared on {each.name!r}: the benchmark's own code "
                "differs. Run the same benchmark for both."
            )


def _in_unit(measure: Measure, units: dict[str, str]) -> float:
    """A number in the one unit that its value has for the whole trial, which is its first.

    A unit that could follow each pair's old run would let the version into the numbers.
    """
    assert measure.value is not None
    try:
        return converted(measure.value, measure.unit, units.setdefault(measure.name, measure.unit))
    except RunError as error:
        raise RunError(f"The versions cannot be compared on {measure.name!r}: {error}") from None


def _failure(name: str, error: ValueError) -> RunError:
    return RunError(f"A run of the {name} version failed: {error}")


def run_one(
    name: str, version: Runnable, settled: Sequence[str], hash_seed: int, job: str
) -> list[Measure]:
    """A run's values, or an error that says which version failed."""
    try:
        return version.run(settled, hash_seed, job)
    except ValueError as error:
        raise _failure(name, error) from error.__cause__


def _by_turns(match: Match) -> dict[str, list[Measure]]:
    """The values of two programs, in the order in which they started."""
    try:
        match.play()
    except Deadlock:
        raise
    except ValueError as error:
        raise _failure(match.latest, error) from None
    runs = {}
    for name, (run, values) in match.attempts.items():
        try:
            runs[name] = match.programs[name].succeeded(run, values, match.settled)
        except RunError as error:
            raise RunError(f"{_failure(name, error)}\n{match.advice}".strip()) from None
    return {name: runs[name] for name in match.programs}


def run_pair(
    versions: Mapping[str, Runnable],
    seed: int,
    number: int,
    settled: Sequence[str],
    job: str,
    *,
    turns: bool,
) -> Pair | RunError:
    """Run both versions, in the order that a coin decides.

    An error is returned, so that on an executor it waits for its turn as any other pair does.
    """
    start = time.perf_counter()
    rng = random.Random(f"{seed}/{number}")
    order = ["old", "new"] if rng.random() < 0.5 else ["new", "old"]
    ordered = {name: versions[name] for name in order}
    programs = {name: each for name, each in ordered.items() if isinstance(each, Program)}
    try:
        if turns and can_take_turns(programs):
            runs = _by_turns(Match(programs, rng, settled, job))
        else:
            runs = {
                name: run_one(name, version, settled, int(rng.random() * 2**32), job)
                for name, version in ordered.items()
            }
    except RunError as error:
        return error
    return Pair(runs, time.perf_counter() - start)
