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
from typing import Any

from howsure._base.arguments import time_limit, whole
from howsure._base.words import count, quoted
from howsure._read.tables import Source
from howsure._run.checks import (
    NO_RESULT,
    Function,
    Outcome,
    Runner,
    one_by_one,
    prepared,
    run_checks,
)
from howsure._run.commands import Command, RunError
from howsure._run.job import JournalOption, started
from howsure.sizing._backtest.inventory import distinct_ids
from howsure.sizing._backtest.job_journal import KIND, PLAN_KEYS, add_run, journal_seed, replayed
from howsure.sizing._backtest.plans import Plan, reopened
from howsure.sizing._backtest.result import Backtest, Note
from howsure.sizing._backtest.same_command import same_command
from howsure.sizing._backtest.statuses import VERSIONS, Findings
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
    notes: list[Note] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # which leave no answer
    edited: list[str] = field(default_factory=list)  # checks for which each has a test of its own


def backtest(
    plan: Plan | Source | Iterable[str],
    old: Function | Command,
    new: Function | Command,
    *,
    executor: Any = None,
    journal: JournalOption = None,
    reruns: int | None = None,
    timeout: float | None = None,
    progress: bool | None = None,
    max_seconds: float | None = None,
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
    executor : concurrent.futures.Executor or Dask client, optional
        Runs checks in parallel. A check's two versions may then run at the same time.
    journal : path or bool, optional
        A file that records each run at once, from which the same call resumes an interrupted job.
        Name a new file for each release. With True, each call starts one in your cache folder.
    reruns : int, optional
        By default a check that fails on the new version is rerun on both, up to 200 times, until
        it is proved to have regressed or to flake as it did. For checks that cost too much, give
        the most reruns. A failure that repeats so often is then believed, and any other is excused.
    timeout : float, optional
        A run that takes more seconds than this is stopped, and fails.
    progress : bool, optional
        True shows a progress bar at once, and False never. By default it appears after two seconds.
    max_seconds : float, optional
        Start no run after this many seconds, and give the answer so far.

    Returns
    -------
    Backtest
        The verdict. See its `passed`, `regressed` and `max_broken`. Its `journal` says where the
        runs are.

    Examples
    --------
    >>> from howsure import sizing
    >>> plan = sizing.plan([f"check-{number}" for number in range(2000)], seed=1)
    >>> result = sizing.backtest(plan, old=lambda id: True, new=lambda id: id != plan.checks[0])
    >>> result.passed, len(result.regressed), result.max_broken
    (False, 1, 32)
    """
    versions, limit = Versions({}, {}), time_limit("timeout", timeout)
    for name, version in ("old", old), ("new", new):
        run, versions.titles[name] = prepared(name, version)
        versions.runs[name] = partial(one_by_one, run, limit)
        versions.measured.append(run)
    if same_command(old, new):
        fault = Note.plain("both versions are the same command, so no change would be tested")
        return Backtest(None, reruns, {}, [fault])
    return drive(plan, versions, executor, journal, reruns, timeout, progress, max_seconds)


def planned(plan: Any) -> tuple[Plan | None, list[str]]:
    """The plan, if the checks were drawn at random; and the checks."""
    plan = reopened(plan)
    if isinstance(plan, Plan):
        return plan, plan.checks
    if hasattr(plan, "columns"):
        raise ValueError("plan is a table; give what sizing.plan(inventory) returns.")
    return None, distinct_ids("plan", plan)


def drive(
    plan: Any,
    versions: Versions,
    executor: Any,
    journal: JournalOption,
    reruns: int | None,
    timeout: float | None,
    progress: bool | None,
    max_seconds: float | None,
) -> Backtest:
    """The loop of every backtest. What a runner leaves of its batch goes back in the queue."""
    doubts = [*versions.doubts]
    drawn, checks = planned(plan)
    for doubt in doubts:  # before a long job, and again in its answer
        warnings.warn(doubt, stacklevel=3)
    reruns = None if reruns is None else whole("reruns", reruns, 0, MAX_RERUNS)
    timeout = time_limit("timeout", timeout)
    if drawn and (seed := journal_seed(journal)) not in (None, drawn.seed):
        raise ValueError(
            f"The journal {journal} is from another plan, with seed {seed}; "
            "plan with that seed to resume it, or name a new journal."
        )
    stored = drawn and {key: getattr(drawn, name) for key, name in PLAN_KEYS.items()}
    design = drawn and (drawn.confidence, [*map(tuple, drawn._groups)], drawn._steps)
    identity = {
        **versions.titles,
        **versions.identity,
        "plan": hashlib.sha256(ascii((checks, design)).encode()).hexdigest(),
        "reruns": reruns,
        "timeout": timeout,
    }
    details: dict[str, Any] = {"checks": checks, "plan": stored}
    if versions.names:
        details |= {"names": versions.names, "faults": versions.faults, "edited": versions.edited}
        details["notes"] = [note.whole for note in versions.notes]
        details["public_notes"] = [note.public for note in versions.notes]
    with started(
        KIND,
        identity,
        details,
        {"journal": journal, "progress": progress, "max_seconds": max_seconds},
        executor=executor,
        measured=versions.measured,
        pinned=bool(versions.names),
        files=versions.edits,
        answer=replayed,
    ) as job:
        kept, bar, result = job.journal, job.bar, replayed(job.journal, job.path)
        histories = result._histories
        working = {record["version"] for record in kept.records}
        lost: dict[str, Note] = {}  # by check

        numbers = itertools.count()

        def batches(wanted: dict[str, list[str]]) -> list[Task]:
            """Tasks for the versions that each check wants. In order, a file's tests stay close."""
            ids, size = [*wanted] if versions.batch == 1 else sorted(wanted), versions.batch
            return [
                (batch, version, next(numbers))
                for start in range(0, len(ids), size)
                for version in VERSIONS
                if (batch := [c for c in ids[start : start + size] if version in wanted[c]])
            ]

        def keep(check: str, version: str, outcome: Outcome) -> list[str]:
            """Record a run, and return the versions to run again once both have had their turn."""
            history = histories[check]
            if outcome.word == NO_RESULT:  # It stays out of the journal, so a later call runs it.
                history.note = f"on the {version} version {outcome.note}"
                lost[check] = Note(f"For {quoted(check)}, {history.note}")
                return []
            if not outcome.started and version not in working:
                raise RunError(f"Cannot run {version} on {quoted(check)}: {outcome.note}")
            working.add(version)
            job.saw(_without_id(outcome.note, check) if outcome.word == "failed" else None, version)
            line = {"outcome": outcome.word, "note": outcome.note, "why": outcome.why}
            kept.append({"check": check, "version": version} | {k: v for k, v in line.items() if v})
            add_run(histories, kept.records[-1])
            ahead = len(getattr(history, version)) > min(len(history.old), len(history.new))
            again = [] if ahead else history.wanted(reruns)
            bar.total = (bar.total or 0) + len(again)
            bar.update()
            return again

        def record(task: Task, found: dict[str, Outcome] | None) -> None:
            batch, version, _ = task
            versions.guard()
            found = found or dict.fromkeys(batch, Outcome(NO_RESULT, "its worker died."))
            again = {c: keep(c, version, found[c]) if c in found else [version] for c in batch}
            tasks.extendleft(reversed(batches(again)))

        def call(task: Task) -> partial[dict[str, Outcome]]:
            return partial(run_checks, versions.runs[task[1]], task[0], job.group)

        def wanted() -> dict[str, list[str]]:
            return Findings(histories, reruns).wanted(lost)

        tasks, done = deque(batches(wanted())), len(kept.records)
        job.resume(done, done + sum(len(batch) for batch, _, _ in tasks))
        while tasks and not job.spent():
            job.work(tasks, call, record, None)
            if not tasks:  # Which checks need another round depends on them all.
                tasks.extend(batches(wanted()))
                bar.total = bar.n + sum(len(batch) for batch, _, _ in tasks)
        notes = [*result._notes, *map(Note.plain, doubts)]
        if lost:
            stopped = f"{count(len(lost), 'run')} kept being stopped, which is no result."
            notes += [Note.plain(stopped), next(iter(lost.values()))]
        path = job.finish(done=not result._unfinished)
        faults = [*dict.fromkeys([*result._faults, *map(Note.plain, versions.faults)])]
        return replace(
            result, plan=drawn, journal=path, _resumed=done, _notes=notes, _faults=faults
        )


def _without_id(note: str, check: str) -> str:
    """So that one check's failure can be seen to be like another's."""
    return re.sub(rf"(?<!\w){re.escape(check)}(?!\w)", "ID", note)
