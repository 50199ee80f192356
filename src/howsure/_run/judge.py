"""The one judge of a run: what an exit code, a signal, a time-out or an exception means.

Each job decides what to do with an outcome, and none looks at an exit code for itself.
"""

import signal
import subprocess
from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np

from howsure._base.words import count, listed, quoted, shortened
from howsure._run.commands import CUT_OFF, Run, signal_of
from howsure._run.interrupts import SIGNALS
from howsure._run.tallies import Tally

Word = Literal[
    "passed",
    "failed",  # It ran to its end, and said no.
    "crashed",  # Its own signal ended it, such as SIGSEGV, or it gave an exit code above 127.
    "timed out",
    "killed",  # By SIGKILL, which may be for taking too much memory, or may be someone's doing.
    "skipped",  # It said that it could not test this, or it ran no test.
    "not started",
    "interrupted",  # Something told it to stop, so it says nothing about the code.
]
FAILURES: tuple[Word, ...] = "failed", "crashed", "timed out", "killed"
SKIP = 125  # the exit code that skips, as in `git bisect run`
NOT_STARTED = 126, 127  # A shell's codes for a program that is not executable, or not found.
OVERRULED = "overruled"  # why a run failed: a test did, though the command exited with 0
UNREPORTED = (
    "pytest's report did not arrive, so a skip or a retry would pass. In a container, give pytest "
    "--junitxml=/dev/stdout; elsewhere, add to PYTHONPATH rather than replace it."
)


class Outcome(NamedTuple):
    """How a run ended. `note` says why, and may quote what it printed."""

    word: Word
    note: str = ""
    why: str = ""  # the kind of skip, such as "xfailed"
    tally: Tally | None = None  # what a command showed of its tests

    @property
    def unseen(self) -> bool:
        """Whether a command passed without showing a test that did."""
        return self.word == "passed" and self.tally is not None and not self.tally.passed


def ending(run: Run, failure_codes: Collection[int] = ()) -> Word:
    """What the way that a command ended means. The user says that `failure_codes` are failures."""
    # A time-out counts whatever the code, for a shell may go on after its child is ended.
    if run.timed_out:
        return "timed out"
    if run.code == 0:
        return "passed"
    if run.shell_code in failure_codes:
        return "failed"
    if run.code == SKIP:
        return "skipped"
    if run.code in NOT_STARTED:
        return "not started"
    if signal_of(run.code) in SIGNALS:
        return "interrupted"
    if signal_of(run.code) == signal.SIGKILL:
        return "killed"
    return "crashed" if run.shell_code > max(NOT_STARTED) else "failed"


def cut_off(run: Run) -> bool:
    """Whether it ended because a reader such as head had enough.

    Python, Node and Rust ignore the signal, and fail with a message instead.
    """
    said = "Broken pipe" in run.stderr or "EPIPE" in run.stderr
    return ending(run) in ("failed", "crashed") and (run.code == CUT_OFF or said)


def of_test(
    run: Run, tally: Tally, failure_codes: Collection[int] = (), *, fresh: bool = False
) -> Outcome:
    """The outcome of a command that runs tests. With `fresh`, a pass from a cache does not count.

    Runners exit with 0 even if they ran no test, or had to retry one.
    """
    word, runner = ending(run, failure_codes), tally.runner
    ran = tally.passed + tally.failed + tally.retried
    if not tally.skipped:  # A runner that shows skips would show passes too.
        ran += tally.cached + tally.unseen
    if tally.unreported and word == "passed":
        return Outcome("skipped", UNREPORTED, tally=tally)
    if runner and not ran and (word == "passed" or (word == "failed" and tally.unmatched)):
        note = f"{runner} ran no test; check the command's filter."
        if tally.skipped:
            note = f"{runner} skipped {count(tally.skipped, 'test')}, and passed none."
        return Outcome("skipped", note, tally=tally)
    if word != "passed":
        return Outcome(word, f"the command {run.how_it_ended()}.{run.tail()}", tally=tally)
    tests = listed(sorted(tally.failures), 3) or "a test"
    if tally.failed:
        note = f"the command exited with 0, but {runner} failed {tests}."
        return Outcome("failed", note, OVERRULED, tally)
    if tally.retried:
        return Outcome("failed", f"{runner} passed {tests} only on a retry.", tally=tally)
    if fresh and tally.cached:
        note = f"{runner} used its cache; turn that off, as -count=1 does for go test."
        return Outcome("skipped", note, tally=tally)
    return Outcome("passed", tally=tally)


def of_value(value: object, check: str) -> Outcome:
    """The outcome of a function that tests this check, and returned this value."""
    if value is None:
        return Outcome("skipped", "the function returned None; it must return True to pass.")
    if not isinstance(value, bool | np.bool_):
        raise ValueError(
            f"For {quoted(check)} the function returned {quoted(value)}; "
            "return True (passed), False (failed) or None (skipped)."
        )
    return Outcome("passed") if value else Outcome("failed", "the function returned False.")


def of_exception(error: BaseException) -> Outcome | None:
    """The outcome of a function that tests, and raised this. None if that should stop the job."""
    kinds = {kind.__name__ for kind in type(error).__mro__}  # by name, since pytest may be absent
    if kinds.isdisjoint({"Exception", "SystemExit", "OutcomeException"}):
        return None
    note = f"the function raised {shortened(repr(error), 300)}."
    if kinds & {"Skipped", "XFailed", "SkipTest"}:
        return Outcome("skipped", note)
    if isinstance(error, subprocess.CalledProcessError):
        word = ending(Run(error.returncode, "", ""), failure_codes=(SKIP, *NOT_STARTED))
        return Outcome("failed" if word == "passed" else word, note)
    return Outcome("failed", note)
