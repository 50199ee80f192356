"""How `seconds` times a function, alone or by turns. It imports only the standard library.

The other end of the two pipes is in `_run/turns.py`, which decides who works, and for how long.
"""

import binascii
import contextlib
import fcntl
import itertools
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType, FrameType

from howsure._base.tracked import FROM_RUN, LONGEST, RUN, TO_RUN, Batch, Turn, enough

Function = Callable[[], object]
DEEPEST = 100  # calls in a place, so that a message fits in one write to a pipe
AT_ONCE = (
    "seconds was called while another call of it was under way, so the two versions cannot take "
    "turns; time one function at a time, or give turns=False (--no-turns)."
)
NEVER_AWAITED = (
    "seconds was given an async function, whose work is never done unless it is awaited. Make a "
    "loop with asyncio.new_event_loop(), and time lambda: loop.run_until_complete(function())."
)


def per_call(function: Function) -> float:
    """The total time of many calls, divided by their number. The first only warms it up."""
    _warm_up(function)
    folder = os.environ.get(RUN)
    if folder and os.path.exists(os.path.join(folder, TO_RUN)):
        return _by_turns(function, folder)
    start, seconds, calls = time.perf_counter(), 0.0, 0
    while not enough(seconds, calls) and seconds < LONGEST:
        more = 1 + calls // 4
        _call(function, more)
        seconds, calls = time.perf_counter() - start, calls + more
    return seconds / calls


def _warm_up(function: Function) -> None:
    """Refuse a function whose calls do none of its work, for any slowdown of it would pass."""
    returned = function()
    if isinstance(returned, CoroutineType):
        returned.close()  # or Python would warn of it too
    if isinstance(returned, CoroutineType | AsyncGeneratorType):
        raise TypeError(NEVER_AWAITED)


def _call(function: Function, calls: int) -> None:
    """Unlike timeit, this leaves the garbage collector on."""
    for _ in itertools.repeat(None, calls):
        function()


def _by_turns(function: Function, folder: str) -> float:
    with contextlib.ExitStack() as stack:
        out = stack.enter_context(open(f"{folder}/{FROM_RUN}", "wb", 0, opener=_at_once))
        answers = stack.enter_context(open(f"{folder}/{TO_RUN}", "rb", opener=_at_once))
        lock = stack.enter_context(open(f"{folder}/timing", "w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(AT_ONCE) from None
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # A forked child may share the file.
        clock = _Clock(stack)
        message: dict[str, object] = {"place": _place()}
        while True:
            out.write(json.dumps(message).encode() + b"\n")
            answer = json.loads(answers.readline())
            if "seconds" in answer:
                return float(answer["seconds"])
            _move_to(answer["core"])
            turn = clock.turn(function, answer["calls"])
            message = {"turn": turn, "core": _core(), "pid": os.getpid()}


def _at_once(pipe: str, flags: int) -> int:
    """Open a pipe without waiting for its other end, which a killed trial would never open."""
    descriptor = os.open(pipe, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _place() -> list[tuple[int, int]]:
    """How the script got here: for each call from the outermost, its code's checksum and line."""
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame:
        code = frame.f_code
        frames.append((binascii.crc32(code.co_code), frame.f_lineno - code.co_firstlineno))
        frame = frame.f_back
    return frames[::-1][:DEEPEST]


class _Clock:
    """Times the turns of this thread. Only Linux says how long a thread waited for a core."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._helped = _cpu_of_helpers()
        self._schedule: int | None = None
        with contextlib.suppress(OSError):
            self._schedule = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
            stack.callback(os.close, self._schedule)

    def turn(self, function: Function, calls: int) -> Turn:
        blocks = self._blocks()
        first, rest = self._batch(function, 1), self._batch(function, calls - 1)
        blocked = not blocks or self._blocks() > blocks
        helped = _cpu_of_helpers() - self._helped
        return Turn(calls=calls, first=first, rest=rest, blocked=blocked, helped=helped)

    def _batch(self, function: Function, calls: int) -> Batch:
        start, working, queued = time.perf_counter(), time.thread_time(), self._queued()
        _call(function, calls)
        queued, working = self._queued() - queued, time.thread_time() - working
        return Batch(seconds=time.perf_counter() - start, working=working, queued=queued)

    def _blocks(self) -> int:
        """How often this thread has given up its core to wait; 0 if the system does not count."""
        if sys.platform == "linux" and self._schedule is not None:
            return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
        return 0

    def _queued(self) -> float:
        if self._schedule is None:
            return 0
        _, nanoseconds, _ = os.pread(self._schedule, 100, 0).split()
        return int(nanoseconds) / 1e9


def _cpu_of_helpers() -> float:
    """The seconds that our other threads have worked, and our children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() - time.thread_time() + children.ru_utime + children.ru_stime


def _core() -> int | None:
    """The core that this thread is on, if the system says."""
    try:
        with open("/proc/thread-self/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[36])
    except OSError:
        return None


def _move_to(core: int | None) -> None:
    """Start where the last turn ended, for cores differ in speed. The thread stays free to move."""
    if sys.platform == "linux" and core is not None:
        with contextlib.suppress(OSError):
            allowed = os.sched_getaffinity(0)
            if core in allowed:
                os.sched_setaffinity(0, {core})
                os.sched_setaffinity(0, allowed)
