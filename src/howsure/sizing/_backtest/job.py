"""Running the checks of a backtest."""

from __future__ import annotations

import hashlib
import itertools
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

from howsure._base.arguments import time_limit, whole
from howsure._base.words import count, quoted
from howsure._read.tables import Source
from howsure._run.checks import Function, Runner, in_a_journal, one_by_one, prepared, run_checks
from howsure._run.commands import RunError
from howsure._run.job import Job, started
from howsure._run.judge import Outcome
from howsure._run.options import Command, JournalOption, check_names
from howsure.sizing._backtest.inventory import distinct_ids
from howsure.sizing._backtest.job_journal import KIND, PLAN_KEYS, add_run, journal_seed, replayed
from howsure.sizing._backtest.job_options import BacktestOptions
from howsure.sizing._backtest.plans import Plan, reopened
from howsure.sizing._backtest.result import Backtest
from howsure.sizing._backtest.same_command import same_command
from howsure.sizing._backtest.statuses import VERSIONS, Findings, History
from howsure.sizing._samples.flaky_checks import MAX_RERUNS

Task = tuple[Sequence[str], str, int]  # a batch of checks, a version, and a number of its own


@dataclass
class Versions:
    """The old and the new code: how to run checks on each, and what is known before any has run."""

    runs: dict[str, Runner]
    titles: dict[str, str]
    identity: dict[str, Any] = field(default_factory=dict)  # what else must be the same to resume
    names: dict[str, str | None] = field(default_factory=dict)  # of their revisions
    measured: list[Any] = field(default_factory=list)  # code whose changes would go unseen
    edits: dict[str, str] = field(default_factory=dict)  # those of the working tree
    batch: int = 1  # the most checks that a runner is given at once
    guard: Callable[[], None] = lambda: None  # It raises if the latest runs cannot be trusted.
    doubts: list[str] = field(default_factory=list)  # to warn of
    notes: list[str] = field(default_factory=list)
    verbatim: list[str] = field(default_factory=list)  # notes that quote a run
    faults: list[str] = field(default_factory=list)  # which leave no answer
    edited: list[str] = field(default_factory=list)  # checks for which each has a test of its own


def backtest(
    plan: Plan | Source | Iterable[str],
    old: Function | Command,
    new: Function | Command,
    **options: Unpack[BacktestOptions],
) -> Backtest:
    """Run each planned check on two versions, and say what regressed and what that proves.

    Parameters
    ----------
    plan : Plan, path, open file or list of str
        The checks to run: a plan, or the file that its ``to_csv`` wrote. A list of ids works, but
        proves no bound on the other checks.
    old, new : callable, str or list of str
        Each version, as a function or a command. A function takes an id and returns True (passed),
        False (failed) or None (skipped). An exception fails, unless it is a skip or an xfail from
        pytest or unittest. A command gets the id as its last argument, and exits with 0 to pass,
        125 to skip, or another code to fail. Shell text with a pipe or several statements must say
        ``"$1"`` where the id goes. A run that SIGTERM, SIGINT or SIGHUP ends is no result, and is
        made again.
    **options : BacktestOptions
        `executor`, `reruns`, `timeout`, `journal`, `progress` and `max_seconds`. By default there
        is no time-out and no journal. The same call resumes a named journal, so name a new file
        for each release.

    Returns
    -------
    Backtest
        The verdict. See its `passed`, `regressed` and `max_broken`. Its `journal` says where the
        runs are.

    Notes
    -----
    Even if no check regressed, there is no answer in these cases:

    - Nothing passed on the old version, or most checks passed on neither.
    - Both sides are the same command.
    - A check is undecided or edited, or its runs kept being stopped or lost with their worker.
    - A check that was not run passed on the old version, or has no result there and no pass on
      the new.
    - A check failed on the new version, and the old one skipped it or ran out of time.

    Examples
    --------
    >>> from howsure import sizing
    >>> plan = sizing.plan([f"check-{number}" for number in range(2000)], seed=1)
    >>> result = sizing.backtest(plan, old=lambda id: True, new=lambda id: id != plan.checks[0])
    >>> result.passed, len(result.regressed), result.max_broken
    (False, 1, 32)
    """
    check_names("backtest", options, BacktestOptions)
    versions = Versions({}, {})
    limit = time_limit("timeout", options.get("timeout"))
    for name, version in ("old", old), ("new", new):
        run, versions.titles[name] = prepared(name, version)
        versions.runs[name] = partial(one_by_one, run, limit)
        versions.measured.append(run)
    if same_command(old, new):
        fault = "both versions are the same command, so no change would be tested"
        return Backtest(None, options.get("reruns"), {}, [fault])
    return drive(plan, versions, options)


def planned(plan: Any) -> tuple[Plan | None, list[str]]:
    """The plan, if the checks were drawn at random; and the checks."""
    plan = reopened(plan)
    if isinstance(plan, Plan):
        return plan, plan.checks
    if hasattr(plan, "columns"):
        raise ValueError("plan is a table; give what sizing.plan(inventory) returns.")
    return None, distinct_ids("plan", plan)


def drive(plan: Any, versions: Versions, options: BacktestOptions) -> Backtest:
    """Start or resume a backtest, make the runs that it lacks, and give its verdict."""
    drawn, checks = planned(plan)
    for doubt in versions.doubts:  # before a long job, and again in its answer
        warnings.warn(doubt, stacklevel=3)
    options = {"progress": None, **options}
    _check_seed(drawn, options.get("journal"))
    with started(
        KIND,
        _identity(drawn, checks, versions, options),
        _details(drawn, checks, versions),
        options,
        executor=options.get("executor"),
        measured=versions.measured,
        pinned=bool(versions.names),
        files=versions.edits,
        answer=replayed,
    ) as job:
        result = replayed(job.journal, job.path)
        resumed = len(job.journal.records)
        runs = _Runs(job, versions, result._histories, result.reruns)
        runs.make()
        notes, verbatim = [*result._notes], [*result._verbatim]
        if runs.lost:
            notes.append(f"{count(len(runs.lost), 'run')} kept being stopped, which is no result.")
            check = runs.lost[0]
            verbatim.append(f"For {quoted(check)}, {result._histories[check].note}")
        faults = [*dict.fromkeys([*result._faults, *versions.faults])]
        result = replace(result, plan=drawn, _notes=notes, _verbatim=verbatim, _faults=faults)
        path = job.finish(done=not result._unfinished)
        if not result._unfinished:
            job.journal.conclude(result)
        return replace(result, journal=path, _resumed=resumed)


def _check_seed(drawn: Plan | None, journal: JournalOption) -> None:
    if drawn is None:
        return
    seed = journal_seed(journal)
    if seed not in (None, drawn.seed):
        raise ValueError(
            f"The journal {journal} is from another plan, with seed {seed}; "
            "plan with that seed to resume it, or name a new journal."
        )


def _identity(
    drawn: Plan | None, checks: list[str], versions: Versions, options: BacktestOptions
) -> dict[str, Any]:
    """What must be the same for a journal's runs to count."""
    groups = [(g.name, g.size, g.broken, g.sample) for g in drawn._groups] if drawn else []
    design = drawn and (drawn.confidence, groups, drawn._steps)
    reruns = options.get("reruns")
    return {
        **versions.titles,
        **versions.identity,
        "plan": hashlib.sha256(ascii((checks, design)).encode()).hexdigest(),
        "reruns": None if reruns is None else whole("reruns", reruns, 0, MAX_RERUNS),
        "timeout": time_limit("timeout", options.get("timeout")),
    }


def _details(drawn: Plan | None, checks: list[str], versions: Versions) -> dict[str, Any]:
    """What else a journal needs to give the answer."""
    return {
        "checks": checks,
        "plan": drawn and {key: getattr(drawn, name) for key, name in PLAN_KEYS.items()},
        "names": versions.names,
        "faults": versions.faults,
        "edited": versions.edited,
        "notes": versions.notes + versions.doubts,
        "verbatim": versions.verbatim,
    }


class _Runs:
    """The loop of every backtest. What a runner leaves of its batch goes back in the queue."""

    def __init__(
        self, job: Job, versions: Versions, histories: dict[str, History], reruns: int | None
    ) -> None:
        self.lost: list[str] = []  # the checks with a run that kept being stopped
        self._job = job
        self._versions = versions
        self._histories = histories
        self._reruns = reruns
        self._working = {record["version"] for record in job.journal.records}
        self._numbers = itertools.count()
        self._tasks: deque[Task] = deque()

    def make(self) -> None:
        """Run round after round, until no check wants another or the time is up."""
        job = self._job
        done = len(job.journal.records)
        job.resume(done, done + self._queue_a_round())
        while self._tasks and not job.spent():
            job.work(self._tasks, self._call, self._record, None)
            if not self._tasks:
                job.bar.total = job.bar.n + self._queue_a_round()

    def _queue_a_round(self) -> int:
        """Queue the runs that are wanted, which depends on all the checks; and count them."""
        wanted = Findings(self._histories, self._reruns).wanted({*self.lost})
        self._tasks.extend(self._batches(wanted))
        return sum(map(len, wanted.values()))

    def _batches(self, wanted: dict[str, list[str]]) -> list[Task]:
        """Tasks for the versions that each check wants. In order, a file's tests stay close."""
        size = self._versions.batch
        ids = [*wanted] if size == 1 else sorted(wanted)
        tasks: list[Task] = []
        for start in range(0, len(ids), size):
            for version in VERSIONS:
                batch = [check for check in ids[start : start + size] if version in wanted[check]]
                if batch:
                    tasks.append((batch, version, next(self._numbers)))
        return tasks

    def _call(self, task: Task) -> partial[dict[str, Outcome]]:
        batch, version, _ = task
        return partial(run_checks, self._versions.runs[version], batch, self._job.group)

    def _record(self, task: Task, found: dict[str, Outcome] | None) -> None:
        batch, version, _ = task
        self._versions.guard()
        found = found or dict.fromkeys(batch, Outcome("interrupted", "its worker died."))
        again = {
            check: self._keep(check, version, found[check]) if check in found else [version]
            for check in batch
        }
        self._tasks.extendleft(reversed(self._batches(again)))

    def _keep(self, check: str, version: str, outcome: Outcome) -> list[str]:
        """Record a run, and return the versions to run again once both have had their turn."""
        job, history = self._job, self._histories[check]
        if outcome.word == "interrupted":  # It stays out of the journal, so a later call runs it.
            history.note = f"on the {version} version {outcome.note}"
            if check not in self.lost:
                self.lost.append(check)
            return []
        if outcome.word == "not started" and version not in self._working:
            raise RunError(f"Cannot run {version} on {quoted(check)}: {outcome.note}")
        self._working.add(version)
        line = _line(check, version, outcome)
        if not getattr(history, version):  # A check's reruns say nothing about the command.
            failed = line["outcome"] == "failed"
            job.saw(_without_id(outcome.note, check) if failed else None, version)
        job.journal.append(line)
        add_run(self._histories, line)
        ahead = len(getattr(history, version)) > min(len(history.old), len(history.new))
        again = [] if ahead else history.wanted(self._reruns)
        job.bar.total = (job.bar.total or 0) + len(again)
        job.bar.update()
        return again


def _line(check: str, version: str, outcome: Outcome) -> dict[str, Any]:
    """A run as a journal has it."""
    word = in_a_journal(outcome.word)
    if word == "not started":
        # The version has worked before. So either its runner says why no test began, or else the
        # check itself calls a program that is not there.
        word = "skipped" if outcome.why else "failed"
    line: dict[str, Any] = {"check": check, "version": version, "outcome": word}
    if outcome.note and word != "passed":
        line["note"] = outcome.note
    if outcome.why:
        line["why"] = outcome.why
    if outcome.unseen:
        line["tests"] = 0
    return line


def _without_id(note: str, check: str) -> str:
    """So that one check's failure can be seen to be like another's."""
    return re.sub(rf"(?<!\w){re.escape(check)}(?!\w)", "ID", note)
