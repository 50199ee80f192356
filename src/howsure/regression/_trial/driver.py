"""The one loop that drives a trial, and the result that it leaves."""

import os
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any

from howsure._base.arguments import seed_or_new, time_limit, whole
from howsure._run.commands import RunError
from howsure._run.job import Job, JournalOption, started
from howsure._run.journal import Journal, PathLike
from howsure._run.metrics import Meter
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import (
    EDITION,
    MISS,
    RARE,
    TOLERANCE,
    Directions,
    Rules,
    Tolerance,
    directions,
)
from howsure.regression._trial.findings import result
from howsure.regression._trial.suite import Trial
from howsure.regression._trial.versions import Pair, Version, run_pair

KIND = "comparison"
IN_FLIGHT = max(8, 2 * (os.cpu_count() or 1))  # pairs handed to an executor at a time
MOST_LOST = 10  # pairs whose workers die in one call, before that is an error
UNENDED = {"old": {}, "new": {}, "failed": True}  # the record of a pair that never ended
SUMMARY = re.compile(r'^ok \S+ [\d.]+s|\d+ (passed|skipped|deselected)\b.* in [\d.]+s|"Elapsed":')


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword options of every live comparison, which `compare` describes."""

    tolerance: Tolerance | None = TOLERANCE
    miss: float = MISS
    rare: float | None = RARE
    false_alarm: float = 1e-10
    k: float | None = None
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
        return cls(**{each.name: arguments[each.name] for each in fields(cls)})

    @cached_property
    def rules(self) -> Rules:
        gate = self.tolerance, self.miss, self.rare
        return Rules.of_a_trial(self.false_alarm, self.k, self.min_effect, *gate)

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
    *,
    pinned: bool = False,
) -> Comparison:
    """Run or resume a trial. `identity` is what must be the same for earlier runs to count.

    If `details` has a "fault", nothing can pass, and by default one pair shows what is measured.
    """
    identity = {**identity, **options.rules.job(), **options.meter.job()}
    said = directions(options.higher_is_better)
    identity["higher_is_better"] = sorted(said) if all(said.values()) else said
    most = (options.max_runs or (2 if "fault" in details else options.rules.max_runs)) // 2
    with started(
        KIND,
        identity,
        details | {"seed": options.seed, "edition": EDITION},
        {
            "journal": options.journal,
            "progress": options.progress,
            "max_seconds": options.max_seconds,
        },
        answer=reopened,
        executor=options.executor,
        measured=measured,
        pinned=pinned,
        files=files,
        budget=2 * most,  # Each pair has two records: that it was begun, and how it ended.
    ) as job:
        if _under_way(job.journal):
            job.journal.append(UNENDED)
        trial, seed = replay(job.journal), job.journal.details["seed"]
        earlier = trial.pairs
        job.resume(2 * earlier)
        _Pairs(job, trial, versions, options, most).run()
        path = job.finish(done=trial.done)
        return result(trial, details | {"seed": seed}, identity, path, earlier)


def _under_way(kept: Journal) -> bool:
    """Whether a pair is written down as begun, and not as ended."""
    return bool(kept.records) and "begun" in kept.records[-1]


@dataclass
class _Pairs:
    """The pairs of one call. They count in the order that they were started.

    The next to count is always written down as begun, so whatever stops the job, the next call
    finds that it never ended. See "Pairs that never end" in docs/regression-proofs.md.
    """

    job: Job
    trial: Trial
    versions: Mapping[str, Version]
    options: Options
    most: int
    handed_out: int = 0
    lost: int = 0
    tasks: deque[int] = field(default_factory=deque)
    early: dict[int, Pair | RunError | None] = field(default_factory=dict)  # None if it was lost

    def run(self) -> None:
        self.handed_out = self.trial.pairs
        self._hand_out()
        self.job.work(self.tasks, self._call, self._ended, None, drain=True)
        for spare in self.early.values():  # The trial did not need it, but a crash is still news.
            if isinstance(spare, RunError):
                raise spare

    def _hand_out(self) -> None:
        if self.trial.done:
            return
        ahead = 1 if self.job.executor is None else IN_FLIGHT
        while not self.job.spent() and self.handed_out < min(self.most, self.trial.pairs + ahead):
            self.tasks.append(self.handed_out)
            self.handed_out += 1
        if self.handed_out > self.trial.pairs:
            self.job.journal.append({"begun": self.trial.pairs})

    def _call(self, number: int) -> Callable[[], Pair | RunError]:
        seed, settled = self.job.journal.details["seed"], self.trial.skippable()
        return partial(run_pair, self.versions, seed, number, settled, self.job.group)

    def _ended(self, number: int, pair: Pair | RunError | None) -> None:
        self.early[number] = pair
        while self.trial.pairs in self.early and not self.trial.done:
            self._count(self.early.pop(self.trial.pairs))
            self._hand_out()
        settled = sum(value.settled for value in self.trial.values.values())
        words = f"{settled} of {len(self.trial.values)} values settled"
        self.job.bar.set_description_str(words, False)

    def _count(self, pair: Pair | RunError | None) -> None:
        if isinstance(pair, RunError):
            raise pair
        if pair is None:
            self.lost += 1
            if self.lost == MOST_LOST:
                raise RunError(
                    f"The workers of {MOST_LOST} pairs of runs died. A version may be crashing or "
                    "running out of memory; compare without an executor to see which."
                )
            line: dict[str, Any] = UNENDED
        else:
            first = not self.trial.seen["new"]
            line = pair.record(self.trial)
            if first:
                _check_names(self.trial, self.options, line.get("line", ""))
        self.trial.record(line)  # first, so that a journal never holds what a trial refuses
        self.job.journal.append(line)
        self.job.bar.update(2)


def _check_names(trial: Trial, options: Options, line: str) -> None:
    """Refuse a mistyped name, or a line that is no benchmark, as soon as the first runs show it."""
    if not options.metric_pattern and SUMMARY.search(line):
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
    return result(replay(kept), kept.details, kept.job, path)


def replay(kept: Journal) -> Trial:
    """The trial that a journal holds."""
    job = kept.job
    gate = job.get("tolerance"), job.get("miss", MISS), job.get("rare")
    rules = Rules.checked(job["false_alarm"], job["k"], job["min_effect"], *gate)
    rules = replace(rules, edition=kept.details.get("edition", 1))
    trial = Trial(rules, said=directions(job["higher_is_better"]))
    for record in kept.records:
        if "begun" not in record:
            trial.record(record)
    return trial
