"""One run of one version, and one pair of such runs."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from howsure._base.tracked import finite
from howsure._read.benchmarks import Measure, tracked
from howsure._run.commands import RunError
from howsure.regression._trial.suite import Trial


class Version(Protocol):
    """Something to measure. It may be sent to another process."""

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
        return [tracked(str(name), finite(name, value)) for name, value in values.items()]


@dataclass(frozen=True)
class Pair:
    """What each version measured, in the order in which they ran, and how long both took."""

    runs: dict[str, list[Measure]]
    seconds: float

    def record(self, trial: Trial) -> dict[str, Any]:
        """Its line of the journal, in the trial's units."""
        record: dict[str, Any] = {"first": next(iter(self.runs))}
        for version in "old", "new":
            record[version] = {}
            for each in self.runs[version]:
                assert each.value is not None
                record[version][each.name] = trial.in_unit(each.name, each.value, each.unit)
                if unit := trial.units[each.name]:
                    record.setdefault("units", {})[each.name] = unit
                if each.line and not trial.line:
                    record["line"] = each.line
        both = [*self.runs["old"], *self.runs["new"]]
        for key, flag in ("higher", "higher_is_better"), ("guessed", "guessed"):
            if names := dict.fromkeys(each.name for each in both if getattr(each, flag)):
                record[key] = list(names)
        if trial.rules.tolerance is not None:
            record["seconds"] = round(self.seconds, 6)
        return record


def run_one(
    name: str, version: Version, settled: Sequence[str], hash_seed: int, job: str
) -> list[Measure]:
    """A run's values, or an error that says which version failed."""
    try:
        return version.run(settled, hash_seed, job)
    except ValueError as error:
        raise RunError(f"A run of the {name} version failed: {error}") from error.__cause__


def run_pair(
    versions: Mapping[str, Version], seed: int, number: int, settled: Sequence[str], job: str
) -> Pair | RunError:
    """Run both versions, in the order that a coin decides.

    An error is returned, so that on an executor it waits for its turn as any other pair does.
    """
    rng, start = random.Random(f"{seed}/{number}"), time.perf_counter()
    order = ["old", "new"] if rng.random() < 0.5 else ["new", "old"]
    try:
        runs = {
            name: run_one(name, versions[name], settled, int(rng.random() * 2**32), job)
            for name in order
        }
    except RunError as error:
        return error
    return Pair(runs, time.perf_counter() - start)
