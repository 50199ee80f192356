"""The one loop that drives a trial, and the result that it leaves."""

import hashlib
import json
import math
import os
import re
import secrets
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from howsure._base.arguments import seed_or_new, time_limit, whole
from howsure._run import commands, executors, journal
from howsure._run.commands import Command, RunError
from howsure._run.journal import Journal, PathLike
from howsure._run.metrics import Meter
from howsure._run.programs import Program
from howsure._run.progress import progress_bar
from howsure.regression.comparison import Comparison
from howsure.regression.findings import result
from howsure.regression.rules import MISS, Rules, Tolerance
from howsure.regression.trial import Trial
from howsure.regression.versions import Function, Pair, Version, run_pair

KIND = "comparison"
IN_FLIGHT = max(8, 2 * (os.cpu_count() or 1))  # pairs handed to an executor at a time


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword options of every live comparison; docs/regression.md describes each."""

    tolerance: Tolerance | None = None
    miss: float = MISS
    rare: float | None = None
    false_alarm: float = 1e-10
    k: float = 0.05
    min_effect: float = 0
    seed: int | None = None
    higher_is_better: Collection[str] = ()
    max_runs: int | None = None
    max_seconds: float | None = None
    timeout: float | None = 600
    metric: bool = False
    metric_pattern: str | None = None
    results: PathLike | None = None
    executor: Executor | None = None
    journal: PathLike | bool | None = None
    progress: bool = False

    @cached_property
    def rules(self) -> Rules:
        gate = self.tolerance, self.miss, self.rare
        return Rules.checked(self.false_alarm, self.k, self.min_effect, *gate)

    @cached_property
    def meter(self) -> Meter:
        return Meter.checked(self.metric, self.metric_pattern, self.results)

    def __post_init__(self) -> None:
        if self.rules and self.meter.results and self.executor is not None:
            raise ValueError(
                "results is one file, which runs on an executor would overwrite; have the "
                "command print its results, with metric=True."
            )
        settle = partial(object.__setattr__, self)
        settle("seed", seed_or_new(self.seed, 2**48))  # far more seeds than 1 / false_alarm
        if self.max_runs is not None:
            settle("max_runs", whole("max_runs", self.max_runs, 2))
        for name in "max_seconds", "timeout":
            settle(name, time_limit(name, getattr(self, name)))
        if isinstance(self.higher_is_better, str):
            settle("higher_is_better", [self.higher_is_better])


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
    **options: Any,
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
    options |= {"tolerance": tolerance, "miss": miss, "rare": rare}
    chosen = Options(false_alarm=false_alarm, k=k, min_effect=min_effect, seed=seed, **options)
    versions: dict[str, Version] = {}
    job: dict[str, Any] = {}
    for name, given in ("old", old), ("new", new):
        if callable(given):
            if chosen.meter.results or chosen.meter.metric_pattern:
                raise ValueError("results and metric_pattern are for commands, not functions.")
            versions[name], job[name] = Function(given), getattr(given, "__name__", name)
        else:
            words = commands.checked(name, given)
            versions[name] = Program(words, dict(os.environ), chosen.timeout, chosen.meter)
            job[name] = commands.as_text(words)
    return drive(versions, job, {"names": dict(job)}, chosen)


def drive(
    versions: Mapping[str, Version], job: dict[str, Any], details: dict[str, Any], options: Options
) -> Comparison:
    """Run or resume a trial. `job` is what must be the same for earlier runs to count."""
    job = {**job, **options.rules.job(), **options.meter.job()}
    job["higher_is_better"] = sorted(options.higher_is_better)
    most = (options.max_runs or options.rules.max_runs) // 2
    path = _unfinished(job, most) if options.journal is True else options.journal or None
    executor = executors.checked(options.executor)
    deadline = time.monotonic() + (options.max_seconds or math.inf)
    with journal.opened(path, KIND, job, details | {"seed": options.seed}) as kept:
        trial = _replay(kept)
        earlier = 2 * trial.pairs
        if options.progress and trial.pairs:
            print(f"Resuming the {2 * trial.pairs:,} runs in {path}", file=sys.stderr)
        ahead = 1 if executor is None else IN_FLIGHT
        group, started = secrets.token_hex(8), trial.pairs
        tasks, early = deque[int](), dict[int, Pair]()

        def going() -> bool:
            return not trial.done and trial.pairs < most and time.monotonic() < deadline

        def top_up() -> None:
            nonlocal started
            while going() and started < min(most, trial.pairs + ahead):
                tasks.append(started)
                started += 1

        def call(number: int) -> Callable[[], Any]:
            return partial(
                run_pair, versions, kept.details["seed"], number, trial.skippable(), group
            )

        def record(number: int, pair: Pair | None) -> None:
            """Pairs count in the order that they were started, which their values cannot sway."""
            if pair is None:
                raise RunError("The workers of a pair of runs kept dying.")
            early[number] = pair
            while trial.pairs in early and not trial.done:
                line = early.pop(trial.pairs).record(trial)
                if trial.pairs == earlier // 2:
                    _check_names(trial, options)
                trial.record(line)  # first, so that a journal never holds what a trial refuses
                kept.append(line)
                bar.update(2)
            settled = sum(value.settled for value in trial.values.values())
            bar.set_description(f"{settled} of {len(trial.values)} values settled", False)
            top_up()

        top_up()
        with progress_bar(options.progress, earlier) as bar:
            try:
                executors.work(executor, tasks, call, record, None, group)
            except KeyboardInterrupt as interrupt:
                if path:
                    interrupt.add_note(f"The runs so far are in {path}; the same call resumes.")
                raise
    if options.journal is True and path:
        # A finished job starts afresh next time. One that ran out of budget may get more.
        name = f"comparison-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
        unfinished, path = path, Path(path).with_name(name)
        (os.rename if trial.done else shutil.copy)(unfinished, path)
    found = result(trial, details | {"seed": kept.details["seed"]}, path)
    reused = [f"{earlier:,} of the runs are from an earlier call, kept in the journal."]
    return replace(found, _caveats=(*found._caveats, *reused * (earlier > 0)))


def _check_names(trial: Trial, options: Options) -> None:
    """Refuse a name that was mistyped, as soon as the first runs show it."""
    if unknown := set(options.higher_is_better) - {
        *trial.units,
        *filter(None, trial.units.values()),
    }:
        raise ValueError(f"higher_is_better names {min(unknown)!r}, which is not tracked.")
    trial.rules.check_names(trial.units.items())


def _unfinished(job: Mapping[str, Any], most: int) -> Path:
    """The journal of this job in the cache. One that spent this very budget starts afresh."""
    # Commands are known only by their text, so a program that was rebuilt makes another job.
    words = re.findall(r"[^\s'\";&|<>()]+", f"{job['old']} {job['new']}")
    programs = [os.stat(file).st_mtime_ns for file in map(shutil.which, words) if file]
    whose = json.dumps([job, os.getcwd(), *programs], sort_keys=True)
    name = f"unfinished-{hashlib.sha256(whose.encode()).hexdigest()[:16]}.jsonl"
    path = user_cache_path("howsure") / name
    if path.exists() and path.read_bytes().count(b"\n") == 1 + most:
        path.unlink()
    return path


def load(path: PathLike) -> Comparison:
    """Reopen a comparison from its journal, finished or not."""
    kept = journal.read(path, KIND)
    return result(_replay(kept), kept.details, path)


def _replay(kept: Journal) -> Trial:
    job = kept.job
    gate = job.get("tolerance"), job.get("miss", MISS), job.get("rare")
    rules = Rules.checked(job["false_alarm"], job["k"], job["min_effect"], *gate)
    trial = Trial(rules, higher=set(job["higher_is_better"]))
    for record in kept.records:
        trial.record(record)
    return trial
