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
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from howsure._base.words import quoted
from howsure._run import interrupts
from howsure._run.options import Command
from howsure._run.processes import Family
from howsure._run.shell import words_for

CUT_OFF = 128 + signal.SIGPIPE
KEPT_BYTES = 2**20  # of the end of each stream
GRACE = 0.25  # seconds that we wait for our own signal, after one has ended a run
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_ended: set[str] = set()  # the groups whose jobs were stopped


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
    def shell_code(self) -> int:
        """The exit code as a shell gives it: 128 more than any signal that ended the run."""
        return 128 - self.code if self.code < 0 else self.code

    def how_it_ended(self) -> str:
        """How it ended, as the predicate of a sentence."""
        if self.timed_out:
            return "ran out of time"
        if self.code == CUT_OFF:
            return (
                f"exited with code {CUT_OFF}: a part of a pipe was cut off, because the next "
                "stopped reading, as head and grep -q do"
            )
        number = signal_of(self.code)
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


class Running:
    """A command under way. Whatever it starts is ended with `stack`, also after Ctrl-C.

    With `spare`, what a command that succeeds leaves running is that family, for its owner to end.
    """

    def __init__(
        self,
        stack: contextlib.ExitStack,
        command: str | list[str],
        cwd: Path | None,
        env: Mapping[str, str] | None,
        group: str,
        spare: Family | None = None,
    ) -> None:
        words = words_for(command)
        self.family = spare or Family()
        self._group, self._spared, self._late = group, spare is not None, False
        self._process: subprocess.Popen[bytes] | OSError
        # Files, not pipes: a child left in the background would hold a pipe open for ever.
        self._stdout = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._stderr = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._afterwards = stack.enter_context(contextlib.ExitStack())
        env = self.family.marking(os.environ if env is None else env, group)
        with interrupts.held():
            if group in _ended:
                raise RunError("its job has ended.")
            self.start = time.perf_counter()
            try:
                self._process = subprocess.Popen(
                    words,
                    cwd=cwd,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=self._stdout,
                    stderr=self._stderr,
                    start_new_session=True,
                )
            except OSError as error:
                self._process = error
                return
            self.family.session = self._process.pid
            self._afterwards.callback(self._end, self._process)

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        if self._spared and process.returncode == 0:
            self.family.disown()
        else:
            self.family.end()
        process.wait()

    def clear_up(self) -> None:
        """End whatever is left of it. A second call does nothing."""
        self._afterwards.close()

    def wait(self) -> None:
        """Return once it has ended, or at once if its job ended while it started."""
        if self._group not in _ended and not isinstance(self._process, OSError):
            self._process.wait()

    def give_up(self) -> None:
        """End it, for its time is up."""
        self._late = True
        self.family.end()

    def finish(self, seconds: float, kept: int) -> Run:
        """Clear up after `wait`, and say how it went."""
        self.clear_up()
        if isinstance(self._process, OSError):
            missing = isinstance(self._process, FileNotFoundError)
            return Run(127 if missing else 126, "", str(self._process))
        printed = _end_of(self._stdout, kept), _end_of(self._stderr, KEPT_BYTES)
        _check_room(self._stdout)
        done = Run(self._process.returncode, *printed, self._late, seconds)
        signalled = signal_of(done.code) in (*interrupts.SIGNALS, signal.SIGKILL)
        if signalled and not done.timed_out and self._group not in _ended:
            time.sleep(GRACE)
        return done

    def to_the_end(self, timeout: float | None, kept: int) -> Run:
        """Wait for it, and finish."""
        if timeout is not None:
            # A timer, because wait(timeout) polls and would add up to 50 ms to every run.
            timer = threading.Timer(timeout, self.give_up)
            self._afterwards.callback(timer.cancel)
            with interrupts.held():
                timer.start()
        self.wait()
        return self.finish(time.perf_counter() - self.start, kept)


def run(
    command: str | list[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    group: str = "",
    kept: int = KEPT_BYTES,
    spare: Family | None = None,
) -> Run:
    """Run a command to its end, as `Running` says."""
    with contextlib.ExitStack() as stack:
        return Running(stack, command, cwd, env, group, spare).to_the_end(timeout, kept)


def end_group(group: str) -> bool:
    """End one job's commands on this machine, and start no more. Return whether there were any."""
    _ended.add(group)
    return Family(group).end()


def signal_of(code: int) -> int:
    """The signal that an exit code would stand for, from Python or as a shell reports it."""
    return -code if code < 0 else code - 128


def _check_room(output: IO[bytes]) -> None:
    """On a full disk a run fails or loses its output through no fault of its own: no result."""
    try:
        for _ in range(2):  # The first write may only be cut short.
            os.write(output.fileno(), bytes(4096))
    except OSError as error:
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None


def _end_of(file: IO[bytes], kept: int) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - kept))
    return _COLOUR.sub("", file.read().decode(errors="replace"))
