"""The one loop that drives a trial, and the result that it leaves."""

import os
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

from howsure._base.arguments import seed_or_new, time_limit, whole
from howsure._run.commands import RunError
from howsure._run.job import JournalOption, started
from howsure._run.journal import Journal, PathLike
from howsure._run.metrics import Meter
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import MISS, Directions, Rules, Tolerance, directions
from howsure.regression._trial.findings import result
from howsure.regression._trial.suite import Trial
from howsure.regression._trial.versions import NewRunError, Pair, Version, run_pair

KIND = "comparison"
IN_FLIGHT = max(8, 2 * (os.cpu_count() or 1))  # pairs handed to an executor at a time
SUMMARY = re.compile(r'^ok \S+ [\d.]+s|\d+ (passed|skipped|deselected)\b.* in [\d.]+s|"Elapsed":')


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword options of every live comparison, which `compare` describes."""

    tolerance: Tolerance | None = None
    miss: float = MISS
    rare: float | None = None
    false_alarm: float = 1e-10
    k: float = 0.05
    min_effect: float = 0
    seed: int | None = None
    higher_is_better: Directions = ()
    max_runs: int | None = None
    max_seconds: float | None = None
    timeout: float | None = 600
    metric: bool = False
    metric_pattern: str | None = None
    results: PathLike | None = None
    measure: str | None = None
    executor: Executor | None = None
    journal: JournalOption = None
    progress: bool = False

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """The options among a function's arguments."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    @cached_property
    def rules(self) -> Rules:
        gate = self.tolerance, self.miss, self.rare
        return Rules.checked(self.false_alarm, self.k, self.min_effect, *gate)

    @cached_property
    def meter(self) -> Meter:
        return Meter.checked(self.metric, self.metric_pattern, self.results, self.measure)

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


def drive(
    versions: Mapping[str, Version],
    identity: dict[str, Any],
    details: dict[str, Any],
    options: Options,
    measured: Sequence[Any] = (),
    files: Mapping[str, str] | None = None,
) -> Comparison:
    """Run or resume a trial. `identity` is what must be the same for earlier runs to count."""
    identity = {**identity, **options.rules.job(), **options.meter.job()}
    said = directions(options.higher_is_better)
    identity["higher_is_better"] = sorted(said) if all(said.values()) else said
    most = (options.max_runs or options.rules.max_runs) // 2
    with started(
        KIND,
        identity,
        details | {"seed": options.seed},
        journal=options.journal,
        progress=options.progress,
        answer=reopened,
        executor=options.executor,
        measured=measured,
        files=files,
        budget=most,
        max_seconds=options.max_seconds,
    ) as job:
        trial, seed = replay(job.journal), job.journal.details["seed"]
        earlier = begun = trial.pairs
        ahead = 1 if job.executor is None else IN_FLIGHT
        tasks, early = deque[int](), dict[int, Pair]()

        def top_up() -> None:
            nonlocal begun
            going = not trial.done and not job.spent()
            while going and begun < min(most, trial.pairs + ahead):
                tasks.append(begun)
                begun += 1

        def call(number: int) -> Callable[[], Pair]:
            return partial(run_pair, versions, seed, number, trial.skippable(), job.group)

        def record(number: int, pair: Pair | None) -> None:
            """Pairs count in the order that they were started, which their values cannot sway."""
            if pair is None:
                raise RunError("The workers of a pair of runs kept dying.")
            early[number] = pair
            while trial.pairs in early and not trial.done:
                line = early.pop(trial.pairs).record(trial)
                if trial.pairs == earlier:
                    _check_names(trial, options, line.get("line", ""))
                trial.record(line)  # first, so that a journal never holds what a trial refuses
                job.journal.append(line)
                job.bar.update(2)
            settled = sum(value.settled for value in trial.values.values())
            job.bar.set_description_str(f"{settled} of {len(trial.values)} values settled", False)
            top_up()

        job.resume(2 * earlier)
        top_up()
        try:
            job.work(tasks, call, record, None, drain=True)
        except RunError as error:
            # Were it forgotten, resuming after each time-out would drop just the slow runs. The
            # pair is spent whichever run failed, or the coins of the others would not be fair.
            if trial.pairs and options.tolerance is not None:
                job.journal.append({"old": {}, "new": {}, "failed": isinstance(error, NewRunError)})
            raise
        found = result(trial, details | {"seed": seed}, job.finish(done=trial.done))
    reused = (
        f"{2 * earlier:,} of the runs are from an earlier call, kept in the journal."
        + " If the code behind either version has changed since, name a new one." * bool(measured)
    )
    return replace(found, _caveats=(*found._caveats, *[reused] * (earlier > 0)))


def _check_names(trial: Trial, options: Options, line: str) -> None:
    """Refuse a mistyped name, or a line that is no benchmark, as soon as the first runs show it."""
    if options.tolerance is not None and not options.metric_pattern and SUMMARY.search(line):
        raise ValueError(
            "The command printed no benchmark's results, only its test runner's own time: "
            f"“{line}”. For pytest, add --benchmark-json FILE, and name that file as results "
            "(--results). For Go, make -bench match a benchmark."
        )
    if unknown := trial.said.keys() - {*trial.units, *filter(None, trial.units.values())}:
        raise ValueError(f"higher_is_better names {min(unknown)!r}, which is not tracked.")
    trial.rules.check_names(trial.units.items())


def reopened(kept: Journal, path: PathLike | None) -> Comparison:
    """The verdict on the runs in a journal."""
    return result(replay(kept), kept.details, path)


def replay(kept: Journal) -> Trial:
    """The trial that a journal holds."""
    job = kept.job
    gate = job.get("tolerance"), job.get("miss", MISS), job.get("rare")
    rules = Rules.checked(job["false_alarm"], job["k"], job["min_effect"], *gate)
    trial = Trial(rules, said=directions(job["higher_is_better"]))
    for record in kept.records:
        trial.record(record)
    return trial
