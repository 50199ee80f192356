"""The one way to run a user's command."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from howsure._base.words import quoted

Command = str | Sequence[str | os.PathLike[str]]  # A string goes to the shell; a list does not.

SKIP = 125  # the exit code that skips, as in `git bisect run`
KEPT_BYTES = 2**20  # of the end of each stream
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_running: "dict[subprocess.Popen[bytes], str]" = {}


class RunError(ValueError):
    """A command, or git, could not do its job. The message holds what it printed."""


@dataclass(frozen=True)
class Run:
    """A finished command. A negative code is the signal that ended it."""

    code: int
    stdout: str
    stderr: str
    timed_out: bool = False
    seconds: float = 0

    @property
    def failed(self) -> bool:
        """A time-out counts whatever the code: a shell may go on after its child is ended."""
        return bool(self.code) or self.timed_out

    def ending(self) -> str:
        """How it ended, as the predicate of a sentence."""
        if self.timed_out:
            return "ran out of time"
        number = -self.code if self.code < 0 else self.code - 128  # as a shell reports a signal
        if number in signal.valid_signals():
            return f"was ended by signal {number} ({signal.strsignal(number)})"
        meaning = {126: " (not executable)", 127: " (not found)"}.get(self.code, "")
        return f"exited with code {self.code}{meaning}"

    def tail(self, lines: int = 12) -> str:
        """The end of what it printed, ready to follow a sentence."""
        last = [line for text in (self.stdout, self.stderr) for line in text.splitlines()[-lines:]]
        printed = "".join(f"\n    {line[:300]}" for line in last if line.strip())
        return f" It printed:{printed}" if printed else " It printed nothing."


def checked(name: str, command: Command) -> str | list[str]:
    """The command as shell text or a list of words."""
    if isinstance(command, os.PathLike):
        command = [command]
    if isinstance(command, str) and command.strip():
        return command
    if isinstance(command, list | tuple) and command:
        return [str(word) for word in command]
    raise ValueError(f"{name} is {quoted(command)}; give shell text or a list of words.")


def as_text(command: str | list[str]) -> str:
    """The command as one would type it."""
    return command if isinstance(command, str) else shlex.join(command)


def run(
    command: str | list[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    group: str = "",
    kept: int = KEPT_BYTES,
) -> Run:
    """Run a command to its end. Whatever it started is ended too, also after Ctrl-C."""
    late = threading.Event()

    def give_up() -> None:
        late.set()
        _end_tree(process)

    # A timer, because wait(timeout) polls and would add up to 50 ms to every run.
    timer = threading.Timer(timeout or 0, give_up)
    # Files, not pipes: a child left in the background would hold a pipe open for ever.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with contextlib.ExitStack() as afterwards:
            with _interrupts_held():
                start = time.perf_counter()
                try:
                    process = subprocess.Popen(
                        command,
                        shell=isinstance(command, str),
                        cwd=cwd,
                        env=env,
                        stdin=subprocess.DEVNULL,
                        stdout=stdout,
                        stderr=stderr,
                        start_new_session=True,
                    )
                except OSError as error:
                    return Run(127 if isinstance(error, FileNotFoundError) else 126, "", str(error))
                _running[process] = group
                afterwards.callback(_running.pop, process)
                afterwards.callback(process.wait)
                afterwards.callback(_end_tree, process)
                afterwards.callback(timer.cancel)
                if timeout is not None:
                    timer.start()
            process.wait()
            seconds = time.perf_counter() - start
        printed = _end_of(stdout, kept), _end_of(stderr, KEPT_BYTES)
        return Run(process.returncode, *printed, late.is_set(), seconds)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C and its kin: one that came while a process starts would orphan it."""
    caught: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if callable(signal.getsignal(number)):
                handlers[number] = signal.signal(number, lambda got, _: caught.append(got))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def end_group(group: str) -> None:
    """End the commands of one job that other threads are waiting for; Ctrl-C reaches only ours."""
    for process, owner in _running.copy().items():
        if owner == group:
            _end_tree(process)


def _end_tree(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:  # Some of its children may have left its process group.
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _end_of(file: IO[bytes], kept: int) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - kept))
    return _COLOUR.sub("", file.read().decode(errors="replace"))
