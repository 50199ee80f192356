"""Is one function or command slower than another?"""

import os
from collections.abc import Callable, Collection
from concurrent.futures import Executor
from typing import Any

from howsure._run import commands, journal
from howsure._run.commands import Command
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.programs import Program
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import MISS, Tolerance
from howsure.regression._trial.driver import KIND, Options, drive, replay
from howsure.regression._trial.findings import result
from howsure.regression._trial.versions import Function, Version


def compare(
    old: Callable[[], Any] | Command,
    new: Callable[[], Any] | Command,
    *,
    tolerance: Tolerance | None = None,
    miss: float = MISS,
    rare: float | None = None,
    false_alarm: float = 1e-10,
    k: float = 0.05,
    min_effect: float = 0,
    seed: int | None = None,
    higher_is_better: Collection[str] = (),
    max_runs: int | None = None,
    max_seconds: float | None = None,
    timeout: float | None = 600,
    metric: bool = False,
    metric_pattern: str | None = None,
    results: PathLike | None = None,
    executor: Executor | None = None,
    journal: JournalOption = None,
    progress: bool = False,
) -> Comparison:
    """Run two functions or two commands in random order until each value has its verdict.

    A function returns a number (named "value") or a mapping from name to number. A command's
    values are those it tracks; else the time it takes or, with `metric`, what it prints.

    A value that got worse by `tolerance` or more passes with chance `miss` at most, and so does
    one in which a share `rare` of the runs got far worse. An unchanged value fails with chance
    `false_alarm` at most. Without a tolerance, the trial looks for any change as clear as `k`.

    >>> [compare(lambda: 100, lambda: new, tolerance=0.05).outcome for new in (101, 110)]
    ['no regression', 'regression']
    """
    chosen = Options.among(locals())
    versions: dict[str, Version] = {}
    job: dict[str, Any] = {}
    measured: list[Any] = []
    for name, given in ("old", old), ("new", new):
        if callable(given):
            if chosen.meter.results or chosen.meter.metric_pattern:
                raise ValueError("results and metric_pattern are for commands, not functions.")
            versions[name], job[name] = Function(given), getattr(given, "__name__", name)
            measured.append(given)
        else:
            words = commands.checked(name, given)
            versions[name] = Program(words, dict(os.environ), chosen.timeout, chosen.meter)
            job[name] = commands.as_text(words)
            measured.append(words)
    return drive(versions, job, {"names": dict(job)}, chosen, measured)


def load(path: PathLike) -> Comparison:
    """Reopen a comparison from its journal, finished or not."""
    kept = journal.read(path, KIND)
    return result(replay(kept), kept.details, path)
