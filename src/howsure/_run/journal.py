"""The journal: the one file in which a job keeps its finished runs. See docs/files.md."""

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from howsure._base.words import listed, quoted

FORMAT, VERSION = "howsure journal", 1
PathLike = str | os.PathLike[str]


@dataclass
class Journal:
    """A job and its records. `job` says which job it is; `details`, what else it began with."""

    kind: str
    job: dict[str, Any]
    details: dict[str, Any]
    records: list[dict[str, Any]] = field(default_factory=list)
    file: IO[bytes] | None = None
    origin: dict[str, Any] = field(default_factory=dict)  # where one that nobody named was begun
    _added: list[tuple[float, int, int]] = field(default_factory=list)  # when, which byte and row

    def append(self, record: dict[str, Any]) -> None:
        """Keep a record. Once this returns, kill -9 cannot lose it."""
        place = self.file.seek(0, os.SEEK_END) if self.file else 0
        self._added.append((time.monotonic(), place, len(self.records)))
        _write(self.file, record)
        self.records.append(record)

    def retract(self, since: float) -> None:
        """Take back what was added since this time, on the monotonic clock."""
        if late := [(place, row) for when, place, row in self._added if when >= since]:
            del self.records[late[0][1] :]
            if self.file:
                self.file.truncate(late[0][0])

    def differences(self, other: "Journal") -> list[str]:
        """The keys in which two jobs differ."""
        keys = sorted({*self.job, *other.job})
        return [key for key in keys if self.job.get(key) != other.job.get(key)]


@contextlib.contextmanager
def opened(
    path: PathLike | None,
    kind: str,
    job: Mapping[str, Any],
    details: Mapping[str, Any],
    origin: Mapping[str, Any] | None = None,
) -> Iterator[Journal]:
    """Start a journal, or resume this job's with its first details. None keeps it in memory."""
    journal = Journal(kind, json.loads(json.dumps(job)), dict(details), origin=dict(origin or {}))
    if path is None:
        yield journal
        return
    try:
        Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
        file = Path(path).expanduser().open("a+b")
    except OSError as error:
        raise ValueError(f"Cannot write the journal {path}: {error.strerror}.") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise ValueError(f"Another job is writing the journal {path}; wait for it.") from None
        file.seek(0)
        if content := file.read():
            earlier, whole = _parse(path, content, kind)
            if others := earlier.differences(journal):
                raise ValueError(
                    f"The journal {path} is from another job: they differ in "
                    f"{listed([*map(quoted, others)])}. Name a new journal, or delete that one."
                )
            journal = earlier
            if whole < len(content):
                file.truncate(whole)
            if not content[:whole].endswith(b"\n"):
                file.write(b"\n")
        else:
            first = {"kind": kind, "job": journal.job, "details": journal.details}
            first |= {"origin": journal.origin} if origin else {}
            _write(file, {"format": FORMAT, "version": VERSION, **first})
        journal.file = file
        yield journal


def read(path: PathLike, kind: str | None = None) -> Journal:
    """A journal as it stands, finished or not, of this kind or of any."""
    try:
        return _parse(path, Path(path).expanduser().read_bytes(), kind)[0]
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None


def head(path: Path) -> Journal:
    """A journal without its records."""
    with path.open("rb") as file:
        return _parse(path, file.readline(), None)[0]


def _write(file: IO[bytes] | None, record: Mapping[str, Any]) -> None:
    if file:
        file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
        file.flush()


def _parse(path: PathLike, content: bytes, kind: str | None) -> tuple[Journal, int]:
    """The journal, and how many bytes of it are whole: a kill can tear its last line."""
    lines = content.split(b"\n")
    rows = [_object(line) for line in lines]
    head = rows[0] or {}
    if head.get("format") != FORMAT or not {"kind", "job", "details"} <= set(head):
        raise ValueError(f"{path} is not a howsure journal; name another file.")
    if head.get("version") != VERSION:
        raise ValueError(
            f"{path} is in version {head.get('version')} of the format; upgrade howsure."
        )
    if kind not in (None, head["kind"]):
        raise ValueError(f"{path} is the journal of a {head['kind']}, not of a {kind}.")
    for number, (line, row) in enumerate(zip(lines[:-1], rows, strict=False), 1):
        if row is None and line.strip():
            raise ValueError(f"{path}, line {number}: the record is damaged; delete that line.")
    records = [row for row in rows[1:] if row is not None]
    torn = len(lines[-1]) if rows[-1] is None else 0
    found = Journal(head["kind"], head["job"], head["details"], records)
    found.origin = head.get("origin", {})
    return found, len(content) - torn


def _object(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
