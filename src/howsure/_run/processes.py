"""Finding and ending all that a command started, in whichever process group or session."""

import contextlib
import functools
import os
import secrets
import signal
import time
from collections.abc import Iterable, Mapping

import psutil

MARKS = "HOWSURE_STARTED_BY"  # a variable that children inherit, even once they are orphans


@functools.cache
def own_mark() -> str:
    """The mark on every command that this process starts."""
    return secrets.token_hex(8)


os.register_at_fork(after_in_child=own_mark.cache_clear)


class Family:
    """The processes that bear a mark or are in a command's session, and their children."""

    def __init__(self, mark: str = "") -> None:
        """With a mark, those that bear it already; otherwise those of a command yet to start."""
        self.mark = mark or secrets.token_hex(8)
        self.session: int | None = None
        self._seen: set[psutil.Process] = set()
        self._older, self._since = set(psutil.pids()), 0 if mark else time.monotonic()
        self._known: set[int] = set()

    def marking(self, env: Mapping[str, str], group: str) -> dict[str, str]:
        """An environment with this mark, its job's and our own, after any of an outer job."""
        return {**env, MARKS: f"{env.get(MARKS, '')} {own_mark()} {group} {self.mark}".strip()}

    def members(self) -> set[psutil.Process]:
        """Those that are alive."""
        # After a quick run only new ids are read. In a long one, an old id may be used again.
        quick = time.monotonic() - self._since < 1
        found, blank = self._among(set(psutil.pids()) - (self._older if quick else set()))
        blank = blank - self._older
        if blank:  # A program that is being loaded has no variables yet.
            time.sleep(0.01)
            found |= self._among(blank)[0]
        found.update(filter(_alive, self._seen))
        for process in list(found):
            with contextlib.suppress(psutil.Error):
                found.update(process.children(recursive=True))
        return found

    def ids(self) -> set[int]:
        """The members' ids, soon enough to ask at every turn: each process is read only once."""
        pids = set(psutil.pids())
        self._known &= pids
        fresh = pids - self._known - self._older
        found, blank = self._among(fresh)
        self._known |= {process.pid for process in found}
        for pid in sorted(fresh - self._known):  # A child may have dropped its variables.
            with contextlib.suppress(psutil.Error):
                if psutil.Process(pid).ppid() in self._known:
                    self._known.add(pid)
        self._older, self._since = pids - self._known - blank, time.monotonic()
        return set(self._known)

    def _among(self, pids: Iterable[int]) -> tuple[set[psutil.Process], set[int]]:
        """The members, and the processes that show no variables."""
        found, blank = set(), set()
        for pid in pids:
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.status() == psutil.STATUS_ZOMBIE:
                    continue
                if os.getsid(pid) == self.session:
                    found.add(process)
                elif not (variables := process.environ()):
                    blank.add(pid)
                elif self.mark in variables.get(MARKS, "").split():
                    found.add(process)
        return found, blank

    def disown(self) -> None:
        """Forget the session once its leader is gone, since a stranger may get the same id."""
        self._seen, self.session = self.members(), None

    def end(self) -> bool:
        """Kill them, and wait until their ports are free. Return whether there were any."""
        members = first = self.members()
        session = self.session
        if session:  # This also reaches a child that was forked during the search.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(session, signal.SIGKILL)
        deadline = time.monotonic() + 2
        while members and time.monotonic() < deadline:
            for process in members:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            time.sleep(0.002)
            members = self.members() | set(filter(_alive, members))
        self.session = None
        return bool(first)

    def addresses(self) -> set[object]:
        """The ports and socket files at which they listen."""
        found: set[object] = set()
        for process in self.members():
            with contextlib.suppress(psutil.Error):
                for each in process.net_connections("all"):
                    place: object = each.laddr
                    if each.status == psutil.CONN_LISTEN:
                        found.add(place)
                    elif place and isinstance(place, str):
                        found.add(os.path.join(process.cwd(), place))
        return found


def _alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
