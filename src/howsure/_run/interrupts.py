"""Ctrl-C and its kin: when they may stop us, and how what they stopped is told from a result."""

import contextlib
import functools
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from howsure._base.result import Result
from howsure._run.progress import notebook

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
# A cancelled CI job signals its processes one by one, so a run may get its signal before we do.
LEAD = 1.0  # seconds

_replaced: dict[int, Any] = {}  # the handlers that `orderly` stands in for


def _install(handler: Callable[[int, FrameType | None], None], *, default: bool) -> dict[int, Any]:
    """Replace Python's handlers, and perhaps the system's default. Return those replaced."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    return {
        number: signal.signal(number, handler)
        for number in SIGNALS
        if callable(now := signal.getsignal(number)) or (default and now == signal.SIG_DFL)
    }


def _restore(handlers: dict[int, Any]) -> None:
    while handlers:
        signal.signal(*handlers.popitem())


os.register_at_fork(after_in_child=lambda: _restore(_replaced))


@contextlib.contextmanager
def held() -> Iterator[None]:
    """Put off an interrupt: one that came while a process starts would orphan it."""
    caught: list[int] = []
    handlers = _install(lambda number, _: caught.append(number), default=False)
    try:
        yield
    finally:
        _restore(handlers)
        if caught:
            signal.raise_signal(caught[0])


@contextlib.contextmanager
def orderly() -> Iterator[None]:
    """Date each interrupt. One that would end Python at once does so after the clean-up."""
    fatal: list[int] = []

    def handle(number: int, frame: FrameType | None) -> None:
        handler = _replaced.get(number)
        if not callable(handler):
            fatal.append(number)
            handler = signal.default_int_handler
        try:
            handler(number, frame)
        except BaseException as error:
            # Ctrl-C reaches no run, for each is in a session of its own.
            lead = 0 if number == signal.SIGINT else LEAD
            vars(error)["_signalled"] = time.monotonic() - lead
            if isinstance(error, KeyboardInterrupt) and notebook():
                # IPython shows this in place of a traceback. The cell fails, so Run All stops.
                vars(error)["_render_traceback_"] = functools.cache(functools.partial(_end, error))
            raise

    if _replaced or not (handlers := _install(handle, default=True)):
        yield
        return
    try:
        _replaced.update(handlers)
        yield
    finally:
        _restore(_replaced)
        if fatal:
            signal.raise_signal(fatal[0])


def sentence(interrupt: KeyboardInterrupt) -> str:
    """What to tell a person who has stopped a job."""
    return " ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])])


def best_answer(interrupt: KeyboardInterrupt) -> Result | None:
    """What the runs before an interrupt show, if a job had made any."""
    answer = vars(interrupt).get("_answer")
    return answer() if answer else None


def _end(interrupt: KeyboardInterrupt) -> list[str]:
    answer = best_answer(interrupt)
    if answer is not None:
        notebook().display.display(answer)
    return [sentence(interrupt)]


def signalled(error: BaseException | None) -> float | None:
    """From when the signal behind this exception may have spoilt runs, on the monotonic clock."""
    return None if error is None else signalled(error.__context__) or vars(error).get("_signalled")
