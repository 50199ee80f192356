"""The shell of every long job: its journal, its progress bar, its workers and its interrupt."""

import contextlib
import errno
import json
import math
import os
import re
import secrets
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from howsure._base.arguments import BadArgument, time_limit
from howsure._base.result import Result
from howsure._base.words import count
from howsure._run import cache, executors, interrupts, workspaces
from howsure._run import journal as journals
from howsure._run.commands import RunError
from howsure._run.executors import Task, Value
from howsure._run.fingerprints import Measured, Watch, fingerprint, inputs, surroundings
from howsure._run.journal import Journal
from howsure._run.options import JobOptions
from howsure._run.progress import IN_NOTEBOOKS, say, shown

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
ALIKE = 4  # first runs that fail in one way, before that is shown


@dataclass
class Job:
    """A job under way. Its topic replays the journal, runs what is left, and calls `finish`."""

    journal: Journal
    path: Path | None
    bar: "tqdm[NoReturn]"
    executor: Any
    unnamed: bool
    pinned: bool
    group: str  # marks its commands, so that an interrupt can end them
    deadline: float
    quiet: bool
    resumed: bool
    _failures: dict[str, list[str] | None] = field(default_factory=dict)  # None once one differs

    def saw(self, failure: str | None, of: str = "") -> None:
        """Note how a run of a command failed, if it did, and show it if that is all it ever does.

        The job goes on, since a flaky test may honestly fail so often.
        """
        if self.resumed or (earlier := self._failures.setdefault(of, [])) is None:
            return
        lines = re.sub(r"\d+", "0", failure or "").split("\n")
        form = lines[0] + lines[-1]  # how it ended, and its last words
        earlier.append(form)
        if failure is None or form != earlier[0]:
            self._failures[of] = None
        elif len(earlier) == ALIKE:
            whose = f" of the {of} version" if of else ""
            self.say(
                f"The first {ALIKE} runs{whose} all failed in the same way: {failure}\n"
                "The job goes on; if that is a mistake, stop it now."
            )

    @property
    def broken(self) -> bool:
        """Whether a command has only failed so far. Once it is mended, those runs are stale."""
        return any(len(each or ()) >= ALIKE for each in self._failures.values())

    def spent(self) -> bool:
        """Whether its time is up, so that no more runs may start."""
        return time.monotonic() >= self.deadline

    def say(self, text: str) -> None:
        """Tell the user, unless progress was turned off."""
        if not self.quiet:
            say(text)

    def way_on(self) -> str:
        """How to go on with a job that was stopped."""
        if not self.path:
            return "To be able to resume a job, give it a journal."
        if self.unnamed and self.broken:
            return "A command failed in all its runs, so the same call starts afresh."
        if self.unnamed and not self.pinned:
            return (
                f"The runs so far are in {self.path}. The same call starts afresh; to go on "
                "instead, change nothing that it runs, and give that file as its journal."
            )
        return f"The runs so far are in {self.path}; the same call resumes."

    def resume(self, done: int, total: int | None = None) -> None:
        """Start the bar at the runs that are already made."""
        self.bar.n = self.bar.last_print_n = self.bar.initial = done
        self.bar.total = total
        if done and not self.bar.disable:
            self.say(f"Resuming the {count(done, 'run')} in {self.path}")

    def work(
        self,
        tasks: deque[Task],
        call: Callable[[Task], Callable[[], Value]],
        record: Callable[[Task, Value], None],
        lost: Value,
        *,
        drain: bool = False,
    ) -> None:
        """Run the tasks, as `executors.work` does, until the time is up. `drain` runs them all."""
        deadline = math.inf if drain else self.deadline
        executors.work(self.executor, tasks, call, record, lost, self.group, deadline)

    def finish(self, *, done: bool) -> Path | None:
        """Where the runs are kept, once the job has ended without an error.

        A journal that the same call would find gets a name of its own. If the job is done, that
        call then starts afresh; if only its budget is spent, a larger one goes on from a copy.
        """
        if self.spent() and not done:
            self.say(f"The time is up, so this is the answer so far. {self.way_on()}")
        if not (self.unnamed and self.pinned and self.path):
            return self.path
        own = cache.new_path(self.journal.kind)
        (os.rename if done or self.broken else shutil.copy2)(self.path, own)
        return own


@contextlib.contextmanager
def started(
    kind: str,
    identity: Mapping[str, Any],
    details: Mapping[str, Any],
    options: JobOptions,
    *,
    answer: Callable[[Journal, Path | None], Result],
    executor: Any = None,
    measured: Sequence[Measured] = (),
    pinned: bool = False,
    files: Mapping[str, str] | None = None,
    budget: int | None = None,
) -> Iterator[Job]:
    """Start or resume a job. `identity` is what must be the same for earlier runs to count.

    No journal is resumed once the `measured` functions and commands are seen to have changed. Not
    every change can be seen, so one that nobody named is resumed only if the job is `pinned`: its
    versions are fixed by content, or it reruns what its answer rests on. Nor is it resumed if its
    records have spent this very `budget`.

    By default there is no journal, and progress shows only in a notebook. `files` are the working
    tree's edits, to explain a fresh start, and `answer` gives the result in a journal, to show
    after an interrupt.
    """
    executor = executors.checked(executor)
    journal = options.get("journal")
    progress = options.get("progress", IN_NOTEBOOKS)
    limit = time_limit("max_seconds", options.get("max_seconds"))
    deadline = time.monotonic() + (limit or math.inf)
    quiet = not progress and progress is not None and progress is not IN_NOTEBOOKS
    if journal and journal is not True and not isinstance(journal, str | os.PathLike):
        raise BadArgument("journal", journal, "give a file's path, or True")
    workspaces.clear_abandoned()
    path, watch, earlier = None, None, None
    origin: dict[str, Any] = {}
    if journal:
        watch = Watch(partial(inputs, measured, in_checkout=pinned))
        origin = {"folder": os.getcwd(), "inputs": watch.first, "files": files or {}}
    if journal is True and pinned:
        earlier = None if quiet else cache.unfinished(kind)
        if not all(map(callable, measured)):
            origin["surroundings"] = surroundings()
        now = Journal(kind, json.loads(json.dumps(identity)), {}, origin=origin)
        functions = [fingerprint(each) for each in measured if callable(each)]
        path = cache.standing_path(now, functions, budget)
    elif journal is True:
        path = cache.new_path(kind)
    elif journal:
        path = Path(journal)
    group = secrets.token_hex(8)
    with (
        _room_on_disk(),
        interrupts.orderly(),
        workspaces.workspace(group),
        journals.opened(path, kind, identity, details, origin, watch) as kept,
        shown(progress) as bar,
    ):
        unnamed, resumed = journal is True, bool(kept.records)
        job = Job(kept, path, bar, executor, unnamed, pinned, group, deadline, quiet, resumed)
        if earlier and earlier.records and not resumed:
            why = cache.difference(earlier, kept)
            job.say(f"Starting afresh, though the last {kind} here is unfinished: {why}.")
        try:
            with _room_on_disk(job.way_on):
                yield job
        except BaseException as error:
            # A run that catches the signal may exit with any code, and do so before we get ours.
            when = interrupts.signalled(error)
            if when:
                kept.retract(when)
            if isinstance(error, KeyboardInterrupt):
                error.add_note(job.way_on())
                path = job.finish(done=True) if job.broken else path
                vars(error)["_answer"] = partial(answer, kept, path) if kept.records else None
            raise


@contextlib.contextmanager
def _room_on_disk(way_on: Callable[[], str] = str) -> Iterator[None]:
    """Say in plain words that a disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise RunError(
            f"There is no room to write to {error.filename or 'the disk'}: {error.strerror}. "
            f"Free some space. {way_on()}".strip()
        ) from None
