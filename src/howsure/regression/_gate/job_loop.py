"""The one loop that drives a trial, and the result that it leaves."""

import os
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from howsure._run.commands import RunError
from howsure._run.job import Job, started
from howsure._run.journal import Journal
from howsure.regression._gate import outlook
from howsure.regression._gate.job_options import Settings
from howsure.regression._gate.job_pair import Pair, Runnable, run_pair
from howsure.regression._gate.result import comparison
from howsure.regression._gate.subject import Subject
from howsure.regression._gate.suite import Trial
from howsure.regression._shared.result import Comparison
from howsure.regression._shared.rules import EDITION, IN_A_JOB, Rules, check_directions, directions

KIND = "comparison"
IN_FLIGHT = max(8, 2 * (os.cpu_count() or 1))  # pairs handed to an executor at a time
MOST_LOST = 10  # pairs whose workers die in one call, before that is an error
UNENDED = {"old": {}, "new": {}, "failed": True}  # the record of a pair that never ended


def drive(
    versions: Mapping[str, Runnable],
    identity: dict[str, Any],
    subject: Subject,
    settings: Settings,
    measured: Sequence[Any] = (),
    files: Mapping[str, str] | None = None,
) -> Comparison:
    """Run or resume a trial. `identity` is what must be the same for earlier runs to count.

    `measured` and `files` are as in `started`.
    """
    said = settings.said
    identity = identity | settings.rules.job() | settings.meter.job()
    identity["higher_is_better"] = sorted(said) if all(said.values()) else said
    if not settings.turns:  # The failure that called for this then counts against no pass.
        identity["turns"] = False
    # With a fault nothing can pass, so by default one pair shows what is measured.
    max_runs = settings.max_runs or (2 if subject.fault else settings.rules.max_runs)
    max_pairs = max_runs // 2
    with started(
        KIND,
        identity,
        asdict(subject) | {"seed": settings.seed, "edition": EDITION},
        settings.options,
        answer=replayed,
        executor=settings.options.get("executor"),
        measured=measured,
        pinned=subject.revisions,
        files=files,
        budget=2 * max_pairs,  # Each pair has two records: that it was begun, and how it ended.
    ) as job:
        if _under_way(job.journal):
            job.journal.append(UNENDED)
        trial = _trial_in(job.journal)
        earlier = trial.pairs
        job.resume(2 * earlier)
        _Pairs(job, trial, versions, max_pairs, settings.turns).run()
        path = job.finish(done=trial.done)
        result = _result(trial, subject, job.journal, path, earlier)
        if trial.done:
            job.journal.conclude(result)
        return result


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
    versions: Mapping[str, Runnable]
    max_pairs: int
    turns: bool
    warned: bool = False
    handed_out: int = 0
    lost: int = 0
    tasks: deque[int] = field(default_factory=deque)
    early: dict[int, Pair | RunError | None] = field(default_factory=dict)  # None if it was lost

    def run(self) -> None:
        self.handed_out = self.trial.pairs
        self._hand_out()
        self.job.work(self.tasks, self._call, self._ended, lost=None, drain=True)
        for spare in self.early.values():  # The trial did not need it, but a crash is still news.
            if isinstance(spare, RunError):
                raise spare

    def _hand_out(self) -> None:
        if self.trial.done:
            return
        ahead = 1 if self.job.executor is None else IN_FLIGHT
        last = min(self.max_pairs, self.trial.pairs + ahead)
        while not self.job.spent() and self.handed_out < last:
            self.tasks.append(self.handed_out)
            self.handed_out += 1
        if self.handed_out > self.trial.pairs:
            self.job.journal.append({"begun": self.trial.pairs})

    def _call(self, number: int) -> Callable[[], Pair | RunError]:
        seed, settled = self.job.journal.details["seed"], self.trial.skippable()
        group = self.job.group
        return partial(run_pair, self.versions, seed, number, settled, group, turns=self.turns)

    def _ended(self, number: int, pair: Pair | RunError | None) -> None:
        self.early[number] = pair
        while self.trial.pairs in self.early and not self.trial.done:
            self._count(self.early.pop(self.trial.pairs))
            self._hand_out()
        if not self.job.bar.disable:
            self.job.bar.set_description_str(outlook.status(self.trial), False)
        if not self.warned and self.trial.pairs % 10 == 0:
            self._warn()

    def _warn(self) -> None:
        """Say once, and early, if the runs or the seconds will be spent before an answer."""
        allowed: float = self.max_pairs - self.trial.pairs
        if self.trial.seconds and self.job.executor is None:
            seconds_left = self.job.deadline - time.monotonic()
            allowed = min(allowed, seconds_left * self.trial.pairs / self.trial.seconds)
        warning = outlook.warning(self.trial, allowed)
        if warning:
            self.warned = True
            self.job.say(warning)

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
                _check_names(self.trial)
        self.trial.record(line)  # first, so that a journal never holds what a trial refuses
        self.job.journal.append(line)
        self.job.bar.update(2)


def _check_names(trial: Trial) -> None:
    """Refuse a mistyped name as soon as the first runs show it."""
    check_directions(trial.said, trial.units.items())
    trial.rules.check_names(trial.units.items())


def replayed(kept: Journal, path: Path | None) -> Comparison:
    """The verdict on the runs in a journal."""
    details = {key: value for key, value in kept.details.items() if key not in ("seed", "edition")}
    return _result(_trial_in(kept), Subject(**details), kept, path)


def _trial_in(kept: Journal) -> Trial:
    """The trial that a journal holds, under the bets that it was begun with."""
    rules = Rules.checked(**{key: kept.job[key] for key in IN_A_JOB})
    rules = replace(rules, edition=kept.details["edition"])
    trial = Trial(rules, said=directions(kept.job["higher_is_better"]))
    for record in kept.records:
        if "begun" not in record:
            trial.record(record)
    return trial


def _result(
    trial: Trial, subject: Subject, kept: Journal, path: Path | None, earlier: int = 0
) -> Comparison:
    commands = [str(kept.job.get(key)) for key in ("old", "new", "command")]
    hyperfine = any("hyperfine" in command for command in commands)
    seed = kept.details["seed"]
    return comparison(trial, subject, seed, path, named_by_commands=hyperfine, earlier=earlier)
