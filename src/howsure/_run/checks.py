"""One run of one named check, by a user's function or command. It can be sent to any worker."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from howsure._base.arguments import function_of
from howsure._run import commands, judge, reports
from howsure._run.fingerprints import fingerprint
from howsure._run.interrupts import signalled
from howsure._run.judge import Outcome
from howsure._run.options import Command
from howsure._run.shell import must_show_failure, taking_id

Function = Callable[[str], bool | None]
TRIES = 3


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
    """Run one check, and say how that ended."""
    return run_checks(functools.partial(one_by_one, version, timeout), [check], group)[check]


def one_by_one(
    version: Function | list[str], timeout: float | None, checks: Sequence[str], group: str
) -> dict[str, Outcome]:
    """With its first two arguments given, the runner of a function or a command."""
    return {checks[0]: _attempt(version, checks[0], timeout, group)}


def run_checks(runner: Runner, checks: Sequence[str], group: str) -> dict[str, Outcome]:
    """The outcomes of one or more of the checks.

    A run that was asked to stop is made again, and if that happens every time there is no result.
    """
    for _ in range(TRIES):
        found = runner(checks, group)
        ended = {check: each for check, each in found.items() if each.word != "interrupted"}
        if ended:
            return ended
    return found


def in_a_journal(word: judge.Word) -> str:
    """A test that crashed or was killed has failed: it may have taken too much memory."""
    return "failed" if word in ("crashed", "killed") else word


def _attempt(
    version: Function | list[str], check: str, timeout: float | None, group: str
) -> Outcome:
    if isinstance(version, list):
        with reports.asked(os.environ) as report:
            run = commands.run([*version, check], env=report.env, timeout=timeout, group=group)
            return judge.of_test(run, report.tally(run))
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
    except BaseException as error:  # pytest's outcomes are no Exception.
        outcome = None if signalled(error) else judge.of_exception(error)
        if outcome is None:
            raise
        return outcome
    return judge.of_value(value, check)
