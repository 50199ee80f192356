"""One run of one named check, by a user's function or command. It can be sent to any worker."""

import ctypes
import functools
import re
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from howsure._base.arguments import function_of
from howsure._base.words import quoted, shortened
from howsure._run import commands
from howsure._run.commands import SKIP, Command, Run
from howsure._run.fingerprints import fingerprint
from howsure._run.interrupts import SIGNALS, signalled
from howsure._run.shell import must_show_failure, taking_id

Function = Callable[[str], bool | None]
NO_RESULT = "interrupted"
TRIES = 3
PYTEST_TOTALS = re.compile(r"^[= ]*(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s", re.MULTILINE)
GO_PACKAGE = re.compile(r"^ok +\t\S+\t(.*)", re.MULTILINE)


class Outcome(NamedTuple):
    """Passed, failed, timed out, skipped or no result; and why, unless it passed."""

    word: str
    note: str = ""
    started: bool = True
    why: str = ""  # the kind of skip, such as "xfailed"


# It takes some checks and a job's group, and gives the outcomes of one or more of them.
Runner = Callable[[Sequence[str], str], dict[str, Outcome]]


def prepared(name: str, version: Function | Command) -> tuple[Function | list[str], str]:
    """The function, or the words that the id follows; and its name in a journal."""
    if callable(version):
        function_of(name, version, "a check's id")
        inner = version.func if isinstance(version, functools.partial) else version
        title = getattr(inner, "__name__", type(inner).__name__)
        return version, f"{title}() {fingerprint(version)}"
    command = commands.checked(name, version)
    words = taking_id(name, command)
    must_show_failure(name, command)
    return words, commands.as_text(command)


def run_check(
    version: Function | list[str], check: str, timeout: float | None, group: str
) -> Outcome:
    """Run one check. An exception, like an exit code other than 0 and 125, is a failure."""
    return run_checks(functools.partial(one_by_one, version, timeout), [check], group)[check]


def one_by_one(
    version: Function | list[str], timeout: float | None, checks: Sequence[str], group: str
) -> dict[str, Outcome]:
    """With its first two arguments given, the runner of a function or a command."""
    return {checks[0]: _attempt(version, checks[0], timeout, group)}


def run_checks(runner: Runner, checks: Sequence[str], group: str) -> dict[str, Outcome]:
    """The outcomes of one or more of the checks.

    A run that was asked to stop is made again, and if that happens every time there is no result.
    One that is killed has failed, for it may have taken too much memory.
    """
    for _ in range(TRIES):
        found = runner(checks, group)
        if ended := {c: o for c, o in found.items() if o.word != NO_RESULT}:
            return ended
    return found


def ran_nothing(printed: str) -> str:
    """Why an exit code of 0 is no pass, if pytest or go test says that it ran no test."""
    totals, packages = ", ".join(PYTEST_TOTALS.findall(printed)), GO_PACKAGE.findall(printed)
    if re.search("skipped|xfailed", totals) and "passed" not in totals:
        return f"pytest said: {totals}."
    none = packages and all("[no tests to run]" in ending for ending in packages)
    return "go test found no tests to run." if none else ""


def by_exit_code(run: Run) -> Outcome:
    """The outcome of a command that ran one check."""
    if not run.failed:
        return Outcome("skipped", note) if (note := ran_nothing(run.stdout)) else Outcome("passed")
    word = "timed out" if run.timed_out else "skipped" if run.code == SKIP else ""
    return Outcome(
        word or _failure(run.code),
        f"the command {run.ending()}.{run.tail(3)}",
        run.timed_out or run.code not in (126, 127),
    )


def _failure(code: int) -> str:
    """The word for a run that ended with this code, which is not 0."""
    return NO_RESULT if commands.signal_of(code) in SIGNALS else "failed"


def _attempt(
    version: Function | list[str], check: str, timeout: float | None, group: str
) -> Outcome:
    if isinstance(version, list):
        return by_exit_code(commands.run([*version, check], timeout=timeout, group=group))
    if timeout is None:
        return _call(version, check)
    future: Future[Outcome] = Future()

    def call() -> None:
        try:
            future.set_result(_call(version, check))
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    try:
        late = not wait([future], timeout).done
    finally:
        if not future.done():  # A thread cannot be killed, but this ends it at its next line.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
            )
    return Outcome("timed out", "the function ran out of time.") if late else future.result()


def _call(function: Function, check: str) -> Outcome:
    try:
        value = function(check)
    except BaseException as error:  # pytest's outcomes are no Exception, and it may be absent.
        kinds = {kind.__name__ for kind in type(error).__mro__}
        if signalled(error) or kinds.isdisjoint({"Exception", "SystemExit", "OutcomeException"}):
            raise
        word = "skipped" if kinds & {"Skipped", "XFailed", "SkipTest"} else "failed"
        if isinstance(error, subprocess.CalledProcessError):
            word = _failure(error.returncode)
        return Outcome(word, f"the function raised {shortened(repr(error), 300)}.")
    if value is None:
        return Outcome("skipped", "the function returned None; it must return True to pass.")
    if not isinstance(value, bool | np.bool_):
        raise ValueError(
            f"For {quoted(check)} the function returned {quoted(value)}; "
            "return True (passed), False (failed) or None (skipped)."
        )
    return Outcome("passed") if value else Outcome("failed", "the function returned False.")
