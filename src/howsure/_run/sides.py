"""One of two runs that take turns: how it is heard, stopped and let go on.

Only calls that Linux and macOS both give to any user are made: named pipes, and signals.
"""

import contextlib
import ipaddress
import json
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import psutil

from howsure._base.tracked import FROM_RUN, TO_RUN
from howsure._run import interrupts
from howsure._run.commands import Running

Message = dict[str, Any]
LONGEST_WAIT = 5  # seconds of silence, after each of which we look whether a run is stuck


class Line:
    """The two named pipes over which a run's `seconds` talks with us, a line of JSON at a time."""

    def __init__(self, stack: contextlib.ExitStack, folder: Path) -> None:
        self._in, self._to_ourselves = _pipe(stack, folder / FROM_RUN)
        _, self._out = _pipe(stack, folder / TO_RUN)
        self._selector = stack.enter_context(selectors.DefaultSelector())
        self._selector.register(self._in, selectors.EVENT_READ)
        self._unread = b""

    def send(self, message: Message) -> None:
        os.write(self._out, json.dumps(message).encode() + b"\n")

    def post(self, message: Message) -> None:
        """Add a message of our own to those from the run."""
        os.write(self._to_ourselves, json.dumps(message).encode() + b"\n")

    def receive(self, seconds: float) -> Message | None:
        """The next message, unless it takes longer than this."""
        while b"\n" not in self._unread:
            if not self._selector.select(seconds):
                return None
            self._unread += os.read(self._in, 2**16)
        line, _, self._unread = self._unread.partition(b"\n")
        message: Message = json.loads(line)
        return message


def _pipe(stack: contextlib.ExitStack, path: Path) -> tuple[int, int]:
    """Both ends of a new named pipe. While we hold them, the run can open either at once."""
    os.mkfifo(path, 0o600)
    reading = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    stack.callback(os.close, reading)
    writing = os.open(path, os.O_WRONLY)
    stack.callback(os.close, writing)
    return reading, writing


class Guard:
    """A process that kills a run if we die, for a stopped run could never find that out itself."""

    SCRIPT = "while read -r line; do ids=$line; done; kill -s KILL -- $ids"

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._ids: set[int] = set()
        with interrupts.held():
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", self.SCRIPT],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.enter_context(self._process)
            stack.callback(self._process.kill)

    def watch(self, ids: set[int]) -> None:
        """Name the processes to kill. A negative id is that of a process group."""
        if ids != self._ids:
            assert self._process.stdin
            with contextlib.suppress(BrokenPipeError):  # A cancelled CI job kills all in turn.
                self._process.stdin.write(" ".join(map(str, ids)).encode() + b"\n")
            self._ids = ids


class Side:
    """A run that works only while we listen to it. Otherwise all its processes are stopped."""

    def __init__(
        self,
        stack: contextlib.ExitStack,
        running: Running,
        line: Line,
        timeout: float | None,
        on_silence: Callable[["Side"], None],
    ) -> None:
        self.running, self._line, self._timeout = running, line, timeout
        self._on_silence = on_silence
        self.said: Message = {}  # its last message
        self.seconds = 0.0  # for which it was let work
        self._last = stack.enter_context(contextlib.ExitStack())  # to close once it is dead
        self._guard: Guard | None = None
        self._ids: set[int] = set()  # of its processes, when it was last stopped
        self._group = -(running.family.session or 0)
        waiter = threading.Thread(target=self._report_end, daemon=True)
        with interrupts.held():
            waiter.start()
            stack.callback(waiter.join)  # which must not write to a pipe that has been closed
            stack.callback(running.clear_up)
        self._listen(running.start)

    def _report_end(self) -> None:
        self.running.wait()
        self._line.post({"ended": time.perf_counter()})

    @property
    def ended(self) -> bool:
        return "ended" in self.said

    def go(self, message: Message) -> None:
        """Answer it, and let it work until it has more to say."""
        self._line.send(message)
        start = time.perf_counter()
        self._signal(signal.SIGCONT, [*self._ids, self._group])
        self._listen(start)

    def _listen(self, start: float) -> None:
        said = None
        while said is None:
            left = float(LONGEST_WAIT)
            if self._timeout is not None:
                left = min(left, self._timeout - self.seconds - (time.perf_counter() - start))
            if left <= 0:
                self.running.give_up()
                self.running.wait()
                said = {"ended": time.perf_counter()}
            else:
                said = self._line.receive(left)
                if said is None:
                    self._on_silence(self)
        self.said = said
        self.seconds += max(0, said.get("ended", time.perf_counter()) - start)
        if not self.ended:
            self._stop()

    def _stop(self) -> None:
        assert self._group, "A group of 0 would be our own."
        if self._guard is None:
            self._guard = Guard(self._last)
        self._guard.watch({*self._ids, self._group})
        self._signal(signal.SIGSTOP, [self._group])
        self._ids = self.running.family.ids()  # Some may have left the group.
        self._guard.watch({*self._ids, self._group})
        self._signal(signal.SIGSTOP, self._ids)
        for pid in self._ids:
            _await_stop(pid)

    def _signal(self, number: int, ids: Iterable[int]) -> None:
        for each in ids:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(each, number)

    def has_helpers(self, pid: int) -> bool:
        """Whether it has any process but this one and those that started it, such as a shell."""
        others = self._ids - {pid}
        with contextlib.suppress(psutil.Error):
            while others and pid in self._ids:
                pid = psutil.Process(pid).ppid()
                others.discard(pid)
        return bool(others)

    def port_awaited(self, rival: "Side") -> int | None:
        """A port at which only its stopped rival listens, and to which it has connected."""
        theirs = [each.laddr for each in _sockets(rival._ids) if each.status == psutil.CONN_LISTEN]
        if not theirs:
            return None
        ours = _sockets(process.pid for process in self.running.family.members())
        own_ports = {each.laddr.port for each in ours if each.status == psutil.CONN_LISTEN}
        for each in ours:
            if each.raddr and each.raddr.port not in own_ports:
                local = each.raddr.ip == each.laddr.ip
                for ip, port in theirs:
                    anywhere = ipaddress.ip_address(ip).is_unspecified
                    if port == each.raddr.port and (ip == each.raddr.ip or (anywhere and local)):
                        return int(port)
        return None


def _sockets(pids: Iterable[int]) -> list[Any]:
    """The TCP sockets of these processes."""
    found: list[Any] = []
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            found += psutil.Process(pid).net_connections("tcp")
    return found


def _await_stop(pid: int) -> None:
    """One thread takes the signal, and the others work on until that one has been given a core."""
    deadline = time.monotonic() + 1
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        while process.num_threads() > 1 and time.monotonic() < deadline:
            if process.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING):
                return
            time.sleep(0.0001)
