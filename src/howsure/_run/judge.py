"""The one judge of a run: what an exit code, a signal, a time-out or an exception means.

Each job decides what to do with an outcome, and none looks at an exit code for itself.
"""

import re
import signal
import subprocess
from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np

from howsure._base.words import quoted, shortened
from howsure._run.commands import CUT_OFF, Run, signal_of
from howsure._run.interrupts import SIGNALS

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

_PYTEST_TOTALS = re.compile(r"^[= ]*(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s", re.MULTILINE)
_GO_PACKAGE = re.compile(r"^ok +\t\S+\t(.*)", re.MULTILINE)


class Outcome(NamedTuple):
    """How a run ended. `note` says why, and may quote what it printed."""

    word: Word
    note: str = ""
    why: str = ""  # the kind of skip, such as "xfailed"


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


def of_test(run: Run, failure_codes: Collection[int] = (), *, fresh: bool = False) -> Outcome:
    """The outcome of a command that runs tests. With `fresh`, a pass from a cache does not count.

    pytest and go test exit with 0 even if they ran no test, or had to retry one.
    """
    word = ending(run, failure_codes)
    if word != "passed":
        return Outcome(word, f"the command {run.how_it_ended()}.{run.tail()}")
    totals = ", ".join(_PYTEST_TOTALS.findall(run.stdout))
    if "rerun" in totals:
        return Outcome("failed", f"the command passed only on a retry ({totals}).")
    if "skipped" in totals or "xfailed" in totals:
        return Outcome("passed" if "passed" in totals else "skipped", f"pytest said: {totals}.")
    packages = _GO_PACKAGE.findall(run.stdout)
    tested = [each for each in packages if "[no tests to run]" not in each]
    if packages and not tested:
        return Outcome("skipped", "go test found no tests to run.")
    if fresh and any("(cached)" in each for each in tested):
        return Outcome("skipped", "go test used its cache; give it -count=1.")
    return Outcome("passed")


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
