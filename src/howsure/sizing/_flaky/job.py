"""Running a flaky test until it fails or has passed often enough, and reopening its journal."""

from __future__ import annotations

import contextlib
import hashlib
import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from howsure._base.arguments import chance, time_limit, whole
from howsure._base.private import cache_file, cache_folder
from howsure._base.words import count, doubt, quoted
from howsure._run import journal as journals
from howsure._run.checks import in_a_journal
from howsure._run.commands import RunError
from howsure._run.job import Job, started
from howsure._run.options import CheckoutOptions, Command, PathLike, check_names
from howsure.sizing._flaky.job_code import Code, Test, versions
from howsure.sizing._flaky.job_evidence import Sought, shown
from howsure.sizing._flaky.result import FAILED, FixCheck
from howsure.sizing._flaky.streaks import green_runs

KIND = "streak"
WARM_UP = 20  # runs in which the old code must pass once
OLD_RUNS = 1000  # unless more are allowed
NO_RESULT = "skipped", "interrupted", "not started"
UNCHANGED = "the old code has the same files as the new; name a revision from before the fix."


def check_fix(
    test: Test | Command,
    failures: int | None = None,
    runs: int | None = None,
    *,
    rate: float | None = None,
    passes: int = 0,
    confidence: float = 0.95,
    old: str | Test | None = None,
    new: str | None = None,
    repo: PathLike | None = None,
    timeout: float | None = 600,
    max_runs: int | None = None,
    **options: Unpack[CheckoutOptions],
) -> FixCheck:
    """Run a flaky test until it fails, or has passed often enough to show a fix.

    The old code is run first, until it has failed a few times.

    A streak that ends in a failure is remembered in your cache folder. The same files then cannot
    pass, and a later try needs a longer streak and says so.

    Parameters
    ----------
    test : str, list of str or callable
        A command, which exits with 0 to pass, 125 to skip or another code to fail. Or a function
        with no arguments, which returns True to pass. A skip ends the call with no answer, and so
        does a run that shows no test. A pass on a retry is a failure.
    failures, runs, rate
        How the test failed before the fix, as in `green_runs`, if the old code cannot be run. The
        streak then gives only a ceiling, `max_rate`: the test was picked for failing, so those
        numbers may be bad luck.
    passes : int, default 0
        With those, the runs that you have made since the fix, which must all have passed. Only the
        rest of the streak is run. To run nothing, call `FixCheck`.
    confidence : float, default 0.95
        How often the ceiling holds, and how often a test that is as flaky as before is caught.
    old : str or callable, optional
        The revision to measure if those are not given; by default the main branch. If `test` is a
        function, the function before the fix.
    new : str, optional
        The revision with the fix; by default your working tree. A command runs in the current
        folder, unless the old code is measured or you give `new`, `repo` or `setup`. Then it runs
        at the top of a private checkout.
    repo : path, optional
        By default, the repository that holds the current folder.
    timeout : float or None, default 600
        A run that takes more seconds than this is stopped, and fails.
    max_runs : int, optional
        Stop with no answer after this many runs in all. A larger number resumes. By default the
        old code gets up to 1,000 runs, and the new code as many as it needs.
    **options : CheckoutOptions
        `setup`, `pythonpath`, `ignore`, `journal`, `progress` and `max_seconds`. By default a
        journal is kept in your cache folder. The same call resumes a named one, or a job in private
        checkouts. Without a journal nothing is kept, not even a failed streak.

    Returns
    -------
    FixCheck
        The verdict. See its `passed`, `outcome` and `max_rate`.

    Examples
    --------
    >>> from howsure import sizing
    >>> import random
    >>> luck = random.Random(1)
    >>> result = sizing.check_fix(lambda: True, old=lambda: luck.random() > 0.1, journal=False)
    >>> result.outcome, result.failures, result.runs, result.passes
    ('fixed', 3, 13, 21)
    """
    check_names("check_fix", options, CheckoutOptions)
    options = {"journal": True, "progress": None, **options}
    confidence = float(chance("confidence", confidence))
    timeout = time_limit("timeout", timeout)
    max_runs = None if max_runs is None else whole("max_runs", max_runs, 1)
    measure = failures is None and runs is None and rate is None
    given: dict[str, Any]
    if measure and passes:
        raise ValueError("Runs in hand need the old failures, and the runs that they came in.")
    if measure:
        given = {"until": math.ceil(-math.log(doubt(confidence)))}  # the fewest runs in all
    elif old is not None:
        raise ValueError("old is for measuring the old rate; leave it out, or the old failures.")
    else:
        green_runs(failures, runs, confidence=confidence, rate=rate)
        FixCheck(failures, runs, rate, passes=passes)  # It checks them.
        counts = {"failures": int(failures or 0), "runs": int(runs or 0)}
        given = counts if rate is None else {"rate": float(rate)}
        if passes:
            given["passes"] = int(passes)
    with contextlib.ExitStack() as stack:
        code = versions(stack, test, measure, old, new, repo, timeout, options)
        if code.unchanged:
            check = FixCheck(None, None, None, confidence, _measured=True, _about=code.about)
            return replace(check, _unmeasured=UNCHANGED)
        job = stack.enter_context(
            started(
                KIND,
                code.identity | given | {"confidence": confidence, "timeout": timeout},
                {"about": code.about},
                options,
                answer=replayed,
                measured=code.tests,
                pinned=code.pinned,
                files=code.edits,
            )
        )
        files = _digest([code.files, timeout]) if code.files else ""
        return _driven(job, code, _Memory(code.place, files, bool(options["journal"])), max_runs)


def _driven(job: Job, code: Code, memory: _Memory, max_runs: int | None) -> FixCheck:
    """Make the runs that the journal lacks, as far as the budget goes."""
    streak = _streak_in(job.journal, job.path)

    def record(line: dict[str, Any]) -> None:
        job.journal.append(line)
        streak.add(line)

    call = memory.recalled()
    failed_before = "note" in call
    settled = (streak.result._whole and streak.calls > 0) or streak.failed
    if not settled or (streak.result._whole and failed_before):
        record(call)
    job.resume(streak.done)
    while not job.spent():
        version = streak.wanted()
        budget = max_runs or (OLD_RUNS if version == "old" else math.inf)
        if version is None or streak.done >= budget:
            break
        job.bar.total = streak.total()
        outcome = code.run(version, job.group)
        if version == "new":
            outcome = streak.sought.judged(outcome)
        word = in_a_journal(outcome.word)
        if version == "new" and word in FAILED:
            memory.keep()
        note = {"note": outcome.note} if outcome.note else {}
        record({"version": version, "outcome": word, **note, **shown(version, outcome)})
        job.bar.update()
        job.saw(outcome.note if word in FAILED else None, version)
        if word == "not started":
            raise RunError(f"Cannot run the test on the {version} code: {outcome.note}")
        if word in NO_RESULT:
            break
    if streak.result._whole and streak.done and not settled:
        memory.clear()
    done = streak.wanted() is None
    path = job.finish(done=done)
    if done:
        job.journal.conclude(streak.result)
    return replace(streak.result, journal=path, _stored=settled)


class _Streak:
    """The state of a job, which the journal's records alone decide."""

    def __init__(self, journal: journals.Journal) -> None:
        job = journal.job
        self.until = job.get("until")  # the failures to see on the old code, if that is measured
        self.done = 0  # runs with a result
        self.calls = 0
        self.sought = Sought()
        self.warm = False  # whether the old code has passed yet
        self.result = FixCheck(
            job.get("failures"),
            job.get("runs"),
            job.get("rate"),
            job["confidence"],
            job.get("passes", 0),
            _measured=bool(self.until),
            _unmeasured="the old code has not given a result yet." if self.until else "",
            _about=journal.details["about"],
        )
        self.needed = self.result.needed

    @property
    def failed(self) -> bool:
        return self.result.outcome == "still fails"

    def wanted(self) -> str | None:
        """The version to run next, if any."""
        if self.failed:
            return None
        if self.needed is None:
            return "old" if self.warm or self.done < WARM_UP else None
        return "new" if self.result.passes < self.needed else None

    def total(self) -> int | None:
        return self.needed and self.done + self.needed - self.result.passes

    def add(self, line: dict[str, Any]) -> None:
        changes = self._called(line) if "earlier" in line else self._ran(line)
        self.result = replace(self.result, **changes)
        if "passes" not in changes:
            self.needed = self.result.needed

    def _called(self, line: dict[str, Any]) -> dict[str, Any]:
        self.calls += 1
        earlier = whole("earlier", line["earlier"])
        changes = {"earlier": earlier, "_breaks": self.calls - 1}
        if "note" not in line:
            return changes
        why = "an earlier streak on these very files ended in a failure, so nothing was run."
        return changes | {"_failure": why, "_said": line["note"]}

    def _ran(self, line: dict[str, Any]) -> dict[str, Any]:
        version, word, note, now = line["version"], line["outcome"], line.get("note"), self.result
        if version != self.wanted() or word not in ("passed", *FAILED, *NO_RESULT):
            raise KeyError(line)
        said = f"In the last run, {note}" if note and word != "passed" else ""
        if word in NO_RESULT:
            return {"_stop": f"A run of the {version} code has no result.", "_said": said}
        self.done += 1
        changes: dict[str, Any] = {"_stop": "", "_said": ""}
        if version == "old":
            self.sought.add(line)
        if version == "new" and word == "passed":
            unseen = now._unseen or line.get("tests") == 0
            changes["_retries_unseen"] = now._retries_unseen or "retries_unseen" in line
            return changes | {"passes": now.passes + 1, "_unseen": unseen}
        if version == "new":
            why = f"it {word} after {count(now.passes, 'good run')}."
            return changes | {"_failure": why, "_said": said}
        if not self.warm:  # A test that cannot pass here is not flaky; count from its first pass.
            self.warm = word == "passed"
            why = (
                f"the old code failed in all of its {count(self.done, 'run')}, so the test is "
                "broken there, not flaky: it may not exist there, or may need a set-up."
            )
            if self.warm:
                why = "the old code has not failed yet."
            return changes | {"_unmeasured": why, "_said": said}
        failures, runs = now.failures or 0, (now.runs or 0) + 1
        if word in FAILED:
            failures += 1
        why = (
            f"the old code failed in {failures:,} of {count(runs, 'run')}, and {self.until} "
            "failures are needed."
        )
        why = "" if failures == self.until else why
        return changes | {"failures": failures, "runs": runs, "_unmeasured": why}


@dataclass(frozen=True)
class _Memory:
    """The streaks of one test in one folder that ended in a failure, whatever their journals."""

    place: object
    files: str  # a digest of the code under test; empty if that is not known
    used: bool

    @property
    def path(self) -> Path:
        return cache_folder() / f"failed-streaks-{_digest(self.place)}.txt"

    def recalled(self) -> dict[str, Any]:
        """The journal's line for a call."""
        lines = self.path.read_text().splitlines() if self.used and self.path.exists() else []
        if not (self.files and self.files in lines):
            return {"earlier": len(lines)}
        note = f"If its cause lay elsewhere and is gone, delete {self.path}."
        return {"earlier": len(lines), "note": note}

    def keep(self) -> None:
        if self.used:
            with cache_file(self.path.name).open("a") as file:
                file.write(f"{self.files}\n")

    def clear(self) -> None:
        if self.used:
            self.path.unlink(missing_ok=True)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def replayed(journal: journals.Journal, path: Path | None) -> FixCheck:
    """The verdict on the runs in a journal."""
    return replace(_streak_in(journal, path).result, journal=path)


def _streak_in(journal: journals.Journal, path: Path | None) -> _Streak:
    record = journal.job
    try:
        streak = _Streak(journal)
        for record in journal.records:
            streak.add(record)
    except (KeyError, TypeError):
        raise ValueError(
            f"{path}: the record is not one of this streak: {quoted(record)}"
        ) from None
    return streak
