"""The shell of every long job: its journal, its progress bar, its workers and its interrupt."""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from platformdirs import user_cache_path
from tqdm import tqdm

from howsure._base.words import quoted
from howsure._run import executors, interrupts
from howsure._run import journal as journals
from howsure._run.executors import Task, Value
from howsure._run.fingerprints import fingerprint
from howsure._run.journal import Journal, PathLike

JournalOption = PathLike | bool | None  # a file; True for one in the cache; or none


@dataclass
class Job:
    """A job under way. Its topic replays the journal, runs what is left, and calls `finish`."""

    journal: Journal
    path: Path | None
    bar: "tqdm[NoReturn]"
    executor: Any
    unnamed: bool
    group: str  # marks its commands, so that an interrupt can end them

    def resume(self, done: int, total: int | None = None) -> None:
        """Start the bar at the runs that are already made."""
        self.bar.n = self.bar.last_print_n = self.bar.initial = done
        self.bar.total = total
        if done and not self.bar.disable and not self.bar.delay:
            self.bar.write(f"Resuming the {done:,} runs in {self.path}", sys.stderr)

    def work(
        self,
        tasks: deque[Task],
        call: Callable[[Task], Callable[[], Value]],
        record: Callable[[Task, Value], None],
        lost: Value,
    ) -> None:
        """Run the tasks here or on the executor, as `executors.work` does."""
        executors.work(self.executor, tasks, call, record, lost, self.group)

    def finish(self, *, done: bool) -> Path | None:
        """Where the runs are kept, once the job has ended without an error.

        A journal that nobody named gets a name of its own. If the job is done, the same call then
        starts afresh; if only its budget is spent, a larger one goes on from a copy.
        """
        if not (self.unnamed and self.path):
            return self.path
        name = f"{self.journal.kind}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
        (os.rename if done else shutil.copy)(self.path, self.path.with_name(name))
        return self.path.with_name(name)


@contextlib.contextmanager
def started(
    kind: str,
    identity: Mapping[str, Any],
    details: Mapping[str, Any],
    *,
    journal: JournalOption,
    progress: bool | None = False,
    executor: Any = None,
    measured: Iterable[Any] = (),
    budget: int | None = None,
) -> Iterator[Job]:
    """Start or resume a job. `identity` is what must be the same for earlier runs to count.

    A journal that nobody named is resumed only while the `measured` functions and commands are
    unchanged too, and not if its records have spent this very `budget`. With `progress=None` the
    bar appears once the job proves slow.
    """
    executor = executors.checked(executor)
    path: Path | None
    if journal is True:
        whose = json.dumps([identity, os.getcwd(), *map(fingerprint, measured)], sort_keys=True)
        name = f"unfinished-{hashlib.sha256(whose.encode()).hexdigest()[:16]}.jsonl"
        path = user_cache_path("howsure") / name
        if path.exists() and path.read_bytes().count(b"\n") - 1 == budget:
            path.unlink()
    elif journal and not isinstance(journal, str | os.PathLike):
        raise ValueError(f"journal is {quoted(journal)}; give a file's path, or True.")
    else:
        path = Path(journal) if journal else None
    hidden, delay = progress is not None and not progress, 0 if progress else 2
    with (
        interrupts.orderly(),
        journals.opened(path, kind, identity, details) as kept,
        tqdm(unit=" runs", disable=hidden, delay=delay, leave=False) as bar,
    ):
        try:
            yield Job(kept, path, bar, executor, journal is True, secrets.token_hex(8))
        except BaseException as error:
            # A run that catches the signal may exit with any code, and do so before we get ours.
            if when := interrupts.signalled(error):
                kept.retract(when)
            if path and isinstance(error, KeyboardInterrupt):
                error.add_note(f"The runs so far are in {path}; the same call resumes.")
            raise
