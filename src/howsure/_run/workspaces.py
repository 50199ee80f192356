"""Temporary folders, and the clearing of those that a killed job left, along with its processes.

Each has a file `lock`, which its owner holds, and which lists the marks of the owner's commands.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from howsure._run import locks
from howsure._run.processes import Family, own_mark

PREFIX = "howsure-"


@contextlib.contextmanager
def workspace(group: str = "") -> Iterator[Path]:
    """A private temporary folder. `group` marks a job's commands, wherever they are started."""
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX) as name,
        Path(name, "lock").open("wb", buffering=0) as lock,
    ):
        locks.taken(lock, wait=True)
        lock.write(f"{own_mark()} {group}".encode())
        try:
            yield Path(name)
        finally:
            lock.truncate(0)  # Once the lock is free, marks in it would mean that we had died.
            make_removable(name)


def clear_abandoned() -> None:
    """End the processes of every job of ours that died without cleaning up; remove its folders."""
    for path in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/lock"):
        with contextlib.suppress(OSError):
            if path.parent.lstat().st_uid == os.getuid():
                _clear_if_abandoned(path)


def _clear_if_abandoned(path: Path) -> None:
    with path.open("r+b", buffering=0) as lock:
        marks = lock.read().split() if locks.taken(lock) else []
        for mark in marks:
            Family(mark.decode(errors="replace")).end()
        if marks:
            make_removable(path.parent)
            shutil.rmtree(path.parent)


def make_removable(folder: str | Path) -> None:
    """Make every folder in this one ours to empty, whatever a run did to its mode."""
    folders = [os.fspath(folder)]
    while folders:
        path = folders.pop()
        with contextlib.suppress(OSError):
            mode = os.lstat(path).st_mode
            if mode & 0o700 != 0o700:
                os.chmod(path, mode | 0o700)
            with os.scandir(path) as entries:
                folders += [each.path for each in entries if each.is_dir(follow_symlinks=False)]
