"""A queue of runs on any `concurrent.futures` executor, or on a Dask client."""

import contextlib
import queue
import secrets
import sys
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any, TypeVar

from howsure._base.arguments import BadArgument
from howsure._base.words import shortened
from howsure._run.commands import RunError, end_group

Task = TypeVar("Task")
Value = TypeVar("Value")

IN_FLIGHT = 2000  # enough to keep a large cluster busy, and few enough to cancel at once


class _Dask:
    """Dask's own executor takes a value for an error if its worker dies as it is fetched."""

    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self.client = client
        self.options = options

    def submit(self, function: Callable[..., Value], *args: Any) -> Future[Value]:
        import asyncio  # slow to load, and only Dask needs it

        task = self.client.submit(function, *args, **self.options)

        async def value() -> Any:
            return await task

        future = asyncio.run_coroutine_threadsafe(value(), self.client.loop.asyncio_loop)
        future.add_done_callback(lambda _: task.release())
        return future


def checked(executor: Any) -> Any:
    """An executor, or None. Dask would merge a rerun with its first run unless told not to."""
    if hasattr(executor, "get_executor"):
        return _Dask(executor, {"pure": False})
    if hasattr(getattr(executor, "_client", None), "get_executor"):
        return _Dask(executor._client, executor._kwargs)
    if executor is None or (hasattr(executor, "submit") and not isinstance(executor, type)):
        return executor
    mend = "give a concurrent.futures executor, such as ThreadPoolExecutor(8), or a Dask client"
    raise BadArgument("executor", executor, mend)


def work(
    executor: Any,
    tasks: deque[Task],
    call: Callable[[Task], Callable[[], Value]],
    record: Callable[[Task, Value], None],
    lost: Value,
    group: str,
    deadline: float,
) -> None:
    """Run every task, and record each value in this thread as it comes. `record` may add tasks.

    A task that was under way when its Dask worker died has the value `lost`, whether or not it was
    to blame, and is not run again unless `record` adds it. The first task to end after the deadline
    is the last.
    """
    while tasks and executor is None and time.monotonic() < deadline:
        task = tasks.popleft()
        record(task, call(task)())
    pending: dict[Future[Value], Task] = {}
    finished: queue.SimpleQueue[Future[Value]] = queue.SimpleQueue()
    try:
        while (tasks or pending) and time.monotonic() < deadline:
            try:
                if tasks and len(pending) < IN_FLIGHT and finished.empty():
                    future = executor.submit(_invoke, call(tasks[0]), secrets.token_hex(16), lost)
                    pending[future] = tasks.popleft()
                    future.add_done_callback(finished.put)
                    continue
                future = finished.get()
                value = future.result()
            except ValueError:
                raise
            except (Exception, CancelledError) as error:
                if type(error).__name__ != "KilledWorker":
                    raise RunError(
                        f"The executor failed: {shortened(repr(error), 300)}."
                    ) from error
                value = lost
            record(pending.pop(future), value)
    finally:
        # What has finished meanwhile is not kept, for the same interrupt may have cut it short.
        if pending:
            _stop(executor, list(pending), group)


def _stop(executor: Any, pending: list[Future[Value]], group: str) -> None:
    """Cancel the tasks that wait, and end the commands of those that have started."""
    if isinstance(executor, _Dask):  # Dask cancels a task but lets it run on.
        with contextlib.suppress(Exception):  # The cluster may be gone.
            executor.client.run(end_group, group, on_error="ignore", callback_timeout=10)
    running = [future for future in pending if not future.cancel()]
    end_group(group)
    # A process pool goes on to a few tasks that it cannot cancel, and tries again what was killed.
    quiet = 0
    while quiet < 10 and wait(running, 0.1).not_done:
        quiet = 0 if end_group(group) else quiet + 1


def _invoke(call: Callable[[], Value], unique: str, lost: Value) -> Value:
    """`unique` keeps calls apart on an executor that merges identical ones, as Dask's does.

    Dask also runs a task again, without a word, if its worker dies. So a task leaves a mark with
    the scheduler while it runs, and one that finds its own mark there is such a second try.
    """
    if not _on_a_dask_worker():
        return call()
    mark = sys.modules["distributed"].Event(f"howsure-{unique}")
    if mark.is_set():
        return lost
    mark.set()
    value = call()
    mark.clear()
    return value


def _on_a_dask_worker() -> bool:
    try:
        sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return False
    return True
