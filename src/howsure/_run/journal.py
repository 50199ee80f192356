"""The journal: the one file in which a job keeps its finished runs. See docs/files.md."""

import contextlib
import json
import os
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from howsure._base import migrations
from howsure._base.result import Result
from howsure._base.words import listed, quoted
from howsure._run import locks
from howsure._run.fingerprints import Watch, changed, name_in
from howsure._run.options import PathLike

FORMAT, VERSION = "howsure journal", 2
RESERVE = 2**18  # bytes that are set aside on the disk, for the run that finds it full


@dataclass
class Journal:
    """A job and its records. `job` says which job it is; `details`, what else it began with."""

    kind: str
    job: dict[str, Any]
    details: dict[str, Any]
    records: list[dict[str, Any]] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)  # where it began, and with which inputs
    outputs: set[str] = field(default_factory=set)  # the inputs that its own runs write to
    answer: dict[str, Any] | None = None  # what its job said when it finished
    version: int = VERSION  # of the format that its last lines were written in
    file: "_File | None" = None
    watch: Watch | None = None
    _added: list[tuple[float, int, int]] = field(default_factory=list)  # when, which byte and row

    def append(self, record: dict[str, Any]) -> None:
        """Keep a record. Once this returns, kill -9 cannot lose it."""
        place = self.file.end() if self.file else 0
        self._added.append((time.monotonic(), place, len(self.records)))
        if self.file:
            self.file.write(record)
        self.records.append(record)
        self.answer = None
        if self.watch:
            self.watch.count()
            self.note_outputs()

    def conclude(self, result: Result) -> None:
        """Keep the answer of a job that has finished. It stands until another record is added."""
        line = {"verdict": result._verdict(), "answer": result.answer.to_dict()}
        if self.file and json.loads(json.dumps(line)) != self.answer:
            self.file.write(line)
        self.answer = line

    def note_outputs(self) -> None:
        """Write down what the runs were newly seen to change, which is no sign of stale runs."""
        if self.file and self.watch and not self.watch.outputs <= self.outputs:
            self.outputs |= self.watch.outputs
            self.file.write({"outputs": sorted(self.outputs)})

    def retract(self, since: float) -> None:
        """Take back what was added since this time, on the monotonic clock.

        A first note that a run was begun stays, or the run would be forgotten and not counted.
        """
        late = [(place, row) for when, place, row in self._added if when >= since]
        if late and "begun" in self.records[late[0][1]]:
            del late[0]
        if late:
            del self.records[late[0][1] :]
            self.outputs = set()  # Their line may go too, and is then written again.
            if self.file:
                self.file.cut(late[0][0])

    def differences(self, other: "Journal") -> list[str]:
        """The keys in which two jobs differ."""
        keys = sorted({*self.job, *other.job})
        return [key for key in keys if self.job.get(key) != other.job.get(key)]

    def staleness(self, now: "Journal") -> str:
        """Why these runs may not be those that the job would make now, if there is a reason."""
        inputs = now.origin.get("inputs")
        if not inputs and not self.origin.get("inputs"):
            return ""
        if self.origin.get("inputs") is None:
            return "an earlier release wrote it, and did not note what code it ran"
        keys = changed(self.origin["inputs"], inputs or {}) - self.outputs
        names = sorted({quoted(name_in(key)) for key in keys})
        return f"{listed(names, 3)} changed" if names else ""


class _File:
    """A journal's file, which holds only whole lines even if the disk fills."""

    def __init__(self, file: IO[bytes], reserve: IO[bytes] | None) -> None:
        self._file = file
        self._reserve = reserve

    def end(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    def cut(self, place: int) -> None:
        if place < self.end():
            self._file.truncate(place)

    def write(self, record: Mapping[str, Any]) -> None:
        line = json.dumps(record, allow_nan=False).encode() + b"\n"
        try:
            self._whole(line)
        except OSError as error:
            error.filename = self._file.name
            if self._reserve:
                self._reserve.close()
                with contextlib.suppress(OSError):
                    self._whole(line)
            raise

    def _whole(self, line: bytes) -> None:
        place = self.end()
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError:
            self.cut(place)
            raise


@contextlib.contextmanager
def opened(
    path: PathLike | None,
    kind: str,
    job: Mapping[str, Any],
    details: Mapping[str, Any],
    origin: Mapping[str, Any] | None = None,
    watch: Watch | None = None,
) -> Iterator[Journal]:
    """Start a journal, or resume this job's with its first details. None keeps it in memory."""
    journal = Journal(kind, json.loads(json.dumps(job)), dict(details), origin=dict(origin or {}))
    if path is None:
        yield journal
        return
    where = Path(path).expanduser()
    with _private(where) as file, _reserved(where.parent) as reserve:
        if not locks.taken(file):
            raise ValueError(f"Another job is writing the journal {path}; wait for it.")
        writer = _File(file, reserve)
        content = where.read_bytes() if writer.end() else b""
        earlier, whole = _parse(path, content, kind) if content else (None, 0)
        if earlier and _resumable(path, earlier, journal):
            journal = earlier
            writer.cut(whole)
            if not content[:whole].endswith(b"\n"):
                file.write(b"\n")
            if earlier.version < VERSION:
                writer.write({"version": VERSION})
        else:
            writer.cut(0)
            first = {"kind": kind, "job": journal.job, "details": journal.details}
            writer.write({"format": FORMAT, "version": VERSION, **first, "origin": journal.origin})
        journal.file, journal.watch = writer, watch
        try:
            yield journal
        finally:
            if watch:
                with contextlib.suppress(OSError):
                    watch.look()
                    journal.note_outputs()


def _resumable(path: PathLike, earlier: Journal, now: Journal) -> bool:
    """Whether to go on with a journal. One with runs that would not count is refused."""
    others = earlier.differences(now)
    if others:
        raise ValueError(
            f"The journal {path} is from another job: they differ in "
            f"{listed([*map(quoted, others)])}. Name a new journal, or delete that one."
        )
    why = earlier.staleness(now)
    if why and earlier.records:
        raise ValueError(
            f"The runs in the journal {path} may be stale: {why}. It still opens with load, or "
            "with howsure report. To run the job, name a new journal, or delete that one."
        )
    return not why


def _private(path: Path) -> IO[bytes]:
    """The file, open for adding to. Only its owner can read it, or enter a folder made for it."""

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600)

    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = open(path, "a+b", buffering=0, opener=opener)  # noqa: SIM115
    except OSError as error:
        raise ValueError(f"Cannot write the journal {path}: {error.strerror}.") from None
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and not status.st_size:  # It may have been made for us.
        with contextlib.suppress(OSError):  # Some file systems have no modes.
            os.fchmod(file.fileno(), 0o600)
    return file


@contextlib.contextmanager
def _reserved(folder: Path) -> Iterator[IO[bytes] | None]:
    """A nameless file that takes up room in this folder until it is closed, if one can be made."""
    with contextlib.ExitStack() as stack:
        try:
            reserve = stack.enter_context(tempfile.TemporaryFile(dir=folder, buffering=0))
            reserve.write(os.urandom(RESERVE))  # A disk may compress anything else.
        except OSError:
            reserve = None
        yield reserve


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


def _parse(path: PathLike, content: bytes, kind: str | None) -> tuple[Journal, int]:
    """The journal, and how many bytes of it are whole: a kill can tear its last line."""
    lines = content.split(b"\n")
    rows = [_object(line) for line in lines]
    head = rows[0] or {}
    if head.get("format") != FORMAT or not {"kind", "job", "details"} <= set(head):
        raise ValueError(f"{path} is not a howsure journal; name another file.")
    if head.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} is in version {head.get('version')} of the format; upgrade howsure."
        )
    if kind not in (None, head["kind"]):
        raise ValueError(f"{path} is the journal of a {head['kind']}, not of a {kind}.")
    for number, (line, row) in enumerate(zip(lines[:-1], rows, strict=False), 1):
        if row is None and line.strip():
            raise ValueError(f"{path}, line {number}: the record is damaged; delete that line.")
    records = [row for row in rows[1:] if row is not None]
    version = VERSION if {"version": VERSION} in records else head["version"]
    try:
        head, records = migrations.journal(head, records)
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The journal {path} has a record that does not fit: {error}") from None
    found = Journal(head["kind"], head["job"], head["details"], origin=head.get("origin", {}))
    found.version = version
    for record in records:
        if record.keys() == {"outputs"}:
            found.outputs.update(record["outputs"])
        elif record.keys() == {"verdict", "answer"}:
            found.answer = record
        else:
            found.records.append(record)
            found.answer = None
    torn = len(lines[-1]) if rows[-1] is None else 0
    return found, len(content) - torn


def _object(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
