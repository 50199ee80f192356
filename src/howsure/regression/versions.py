"""One run of one version, as a function or as a fresh process, and one pair of such runs."""

import functools
import json
import os
import random
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from howsure.regression.tracking import RUN, finite
from howsure.running import commands
from howsure.running.commands import RunError
from howsure.vocabulary import unit_of

Tracked = tuple[str, float, str, bool]  # name, value, unit, higher is better


class Version(Protocol):
    """Something to measure. It may be sent to another process."""

    def run(self, settled: Sequence[str], hash_seed: int, job: str) -> list[Tracked]: ...


@dataclass(frozen=True)
class Function:
    """A function that returns a number, or a mapping from name to number."""

    function: Callable[[], Any]

    def run(self, settled: Sequence[str], hash_seed: int, job: str) -> list[Tracked]:
        try:
            found = self.function()
        except Exception as error:
            raise RunError(f"it raised {error!r}.") from error
        values = found if isinstance(found, Mapping) else {"value": found}
        if not values:
            raise RunError("it returned no values.")
        return [(str(name), finite(name, value), "", False) for name, value in values.items()]


@dataclass(frozen=True)
class Checkout:
    """Where a version's own modules must come from, and the tree that they must not come from."""

    path: Path
    original: Path
    modules: frozenset[str]

    def audit(self, report: bytes) -> None:
        for line in os.fsdecode(report).split("\n"):
            name, _, file = line.partition("\t")
            if file and _strays(self, name, file):
                raise RunError(
                    f"it imported {name} from {file}, not from its own checkout, so both versions "
                    "would run the same code. Name the folder that holds the package with "
                    "pythonpath, or uninstall the copy that shadows it."
                )


@functools.lru_cache(maxsize=100_000)
def _strays(checkout: Checkout, module: str, file: str) -> bool:
    path = Path(file).resolve()
    if path.is_relative_to(checkout.path):
        return False
    if module in checkout.modules:
        return True
    if not path.is_relative_to(checkout.original):
        return False
    # A virtual or conda environment may lie inside the user's tree.
    return not any(
        (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
        for folder in path.parents
        if folder.is_relative_to(checkout.original) and folder != checkout.original
    ) and not {"site-packages", "dist-packages"} & set(path.parts)


@dataclass(frozen=True)
class Program:
    """A command. Its values are those it tracks; else its last number, or the time it takes."""

    command: str | list[str]
    env: Mapping[str, str]
    timeout: float | None
    metric: bool = False
    checkout: Checkout | None = None
    script: bool = False  # It must track its values, and report its imports.

    def run(self, settled: Sequence[str], hash_seed: int, job: str) -> list[Tracked]:
        with tempfile.TemporaryDirectory(prefix="howsure-") as folder:
            skip, values, imports = (
                Path(folder, name) for name in ("settled", "values", "imports")
            )
            skip.write_text(json.dumps(settled))
            values.touch()
            imports.touch()
            run = commands.run(
                self.command,
                cwd=self.checkout.path if self.checkout else None,
                env={**self.env, RUN: folder, "PYTHONHASHSEED": str(hash_seed)},
                timeout=self.timeout,
                group=job,
            )
            if run.failed:
                limit = f" (the timeout is {self.timeout:g} s)" if run.timed_out else ""
                raise RunError(f"it {run.ending()}{limit}.{run.tail()}")
            tracked = [tuple(json.loads(line)) for line in values.read_text().splitlines()]
            report = imports.read_bytes()
        if self.checkout:
            self.checkout.audit(report)
        if self.script and not report:
            raise RunError("it ended without Python's clean-up, so its imports are not known.")
        if self.script and not tracked and not settled:
            raise RunError(f"it tracked no values; call regression.track(name, value).{run.tail()}")
        if tracked or self.script:
            return tracked
        if self.metric:
            number, printed = run.last_number()
            unit = unit_of(printed)
            return [("value", number * unit.scale, unit.base, unit.rate)]
        return [("time", run.seconds, "s", False)]


def run_one(
    name: str, version: Version, settled: Sequence[str], hash_seed: int, job: str
) -> list[Tracked]:
    """A run's values, or an error that says which version failed."""
    try:
        tracked = version.run(settled, hash_seed, job)
        if len({row[0] for row in tracked}) < len(tracked):
            names = [row[0] for row in tracked]
            twice = next(name for name in names if names.count(name) > 1)
            raise RunError(
                f"it tracked {twice!r} twice; track each value once, such as its median."
            )
    except ValueError as error:
        raise RunError(f"A run of the {name} version failed: {error}") from error.__cause__
    return tracked


def run_pair(
    versions: Mapping[str, Version], seed: int, number: int, settled: Sequence[str], job: str
) -> dict[str, Any]:
    """Run both versions, in the order that a coin decides, and return the journal's record."""
    rng = random.Random(f"{seed}/{number}")
    order = ["old", "new"] if rng.random() < 0.5 else ["new", "old"]
    record: dict[str, Any] = {"first": order[0]}
    runs = {
        name: run_one(name, versions[name], settled, int(rng.random() * 2**32), job)
        for name in order
    }
    units: dict[str, str] = {}  # the old version's, where it has the value
    for name in "old", "new":
        record[name] = {}
        for key, value, given, higher in runs[name]:
            unit = units.setdefault(key, given)
            try:
                record[name][key] = commands.converted(value, given, unit)
            except RunError as error:
                raise RunError(f"The versions cannot be compared on {key!r}: {error}") from None
            if unit:
                record.setdefault("units", {})[key] = unit
            if higher and key not in record.setdefault("higher", []):
                record["higher"].append(key)
    return record
