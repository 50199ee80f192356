"""Locks that show whether a file's owner is still alive. The system drops them when it dies.

The filelock package would need a second file beside each journal, and importing it adds an audit
hook to the process in which users' functions are timed.
"""

import fcntl
import os
import weakref
from typing import IO

_held: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()


def taken(file: IO[bytes], *, wait: bool = False) -> bool:
    """Lock an unbuffered file until it is closed. Return False if someone else holds it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    _held.add(file)
    return True


def _let_go() -> None:
    """A pool's worker can outlive the job that forked it, and must not keep its locks."""
    for file in list(_held):
        file.close()


os.register_at_fork(after_in_child=_let_go)
