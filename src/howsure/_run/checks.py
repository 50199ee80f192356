"""One run of one named check, by a user's function or command. It can be sent to any worker."""

import ctypes
import functools
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from howsure._base.arguments import function_of
from howsure._base.words import quoted, shortened
from howsure._run import commands
from howsure._run.commands import SKIP, Command
from howsure._run.fingerprints import fingerprint

Function = Callable[[str], bool | None]
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")


class Outcome(NamedTuple):
    """Passed, failed, timed out or skipped; and why, unless it passed."""

    word: str
    note: str = ""
    started: bool = True


def prepared(name: str, version: Function | Command) -> tuple[Function | list[str], str]:
    """The function, or the words that the id follows; and what to call it in a journal."""
    if callable(version):
        function_of(name, version, "a check's id")
        inner = version.func if isinstance(version, functools.partial) else version
        return (
            version,
            f"{getattr(inner, '__name__', type(inner).__name__)}() {fingerprint(version)}",
        )
    command = commands.checked(name, version)
    if isinstance(command, list):
        return command, commands.as_text(command)
    script = command.strip()
    if not re.search(r"\$\{?[1@*]", _QUOTED.sub(lambda m: m[0] * (m[0][0] == '"'), script)):
        # After a pipe or another statement the id would reach the wrong program, or be run as one.
        if re.search(r"[;|\n]|(?<![<>])&|\s#|\{\}|[&<>]$", _QUOTED.sub("x", script)):
            raise ValueError(f'{name} is {quoted(command)}; write "$1" where the id goes.')
        script += ' "$1"'
    return ["/bin/sh", "-c", script, "sh"], command


def run_check(
    version: Function | list[str], check: str, timeout: float | None, group: str
) -> Outcome:
    """Run one check. An exception, like an exit code other than 0 and 125, is a failure."""
    if isinstance(version, list):
        run = commands.run([*version, check], timeout=timeout, group=group)
        if not run.failed:
            return Outcome("passed")
        word = "timed out" if run.timed_out else "skipped" if run.code == SKIP else "failed"
        return Outcome(
            word,
            f"the command {run.ending()}.{run.tail(3)}",
            run.timed_out or run.code not in (126, 127),
        )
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
        if kinds.isdisjoint({"Exception", "SystemExit", "OutcomeException"}):
            raise
        word = "skipped" if kinds & {"Skipped", "XFailed", "SkipTest"} else "failed"
        return Outcome(word, f"the function raised {shortened(repr(error), 300)}.")
    if value is None:
        return Outcome("skipped", "the function returned None; it must return True to pass.")
    if not isinstance(value, bool | np.bool_):
        raise ValueError(
            f"For {quoted(check)} the function returned {quoted(value)}; "
            "return True (passed), False (failed) or None (skipped)."
        )
    return Outcome("passed") if value else Outcome("failed", "the function returned False.")
