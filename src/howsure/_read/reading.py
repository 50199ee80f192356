"""One side's results, from files, folders and patterns; and an account of what was read."""

import contextlib
import gc
import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from howsure._base.words import count, listed, shortened
from howsure._read.benchmarks import Measure
from howsure._read.formats import TABLE, Kind, format_of, parsed, printed
from howsure._read.results import Case, File, Found, Remark
from howsure._read.tables import NoResults, Source, read_source

Sources = Source | Sequence[Source]
COPIES = {".git", ".ipynb_checkpoints"}  # folders that hold no results of their own


class Part(NamedTuple):
    """What one file holds."""

    name: str
    tool: str
    found: list[Found]
    path: Path | None = None

    @property
    def results(self) -> int:
        return sum(not isinstance(each, Remark) for each in self.found)


@dataclass(frozen=True)
class Reading:
    """The files of one side that were read, and the names of those that were passed over."""

    parts: list[Part]
    passed_over: Sequence[str] = ()
    searched: bool = False

    @property
    def name(self) -> str:
        return listed([Path(part.name).name for part in self.parts], 1)

    @property
    def tools(self) -> set[str]:
        return {part.tool for part in self.parts}

    @property
    def paths(self) -> set[Path]:
        return {part.path for part in self.parts if part.path}

    @cached_property
    def measures(self) -> list[Measure]:
        return [each for part in self.parts for each in part.found if isinstance(each, Measure)]

    @cached_property
    def cases(self) -> list[Case]:
        return [each for part in self.parts for each in part.found if isinstance(each, Case)]

    def remarks(self, kind: str) -> list[str]:
        """The text of each remark of a kind, once."""
        found = (each for part in self.parts for each in part.found if isinstance(each, Remark))
        return [*dict.fromkeys(remark.text for remark in found if remark.kind == kind)]


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Python's search for cycles would go over a large file's results again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_uncollected()
def read(side: str, sources: Sources | File, kind: Kind) -> Reading:
    """A file that is named must hold results. One that a folder or a pattern brings need not."""
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not given:
        raise ValueError(f"{side} is an empty list; give at least one file.")
    files = [pair for source in given for pair in _files(source)]  # type: ignore[arg-type]
    paths = [_path(source) for source, _ in files]
    if len(beside := {*filter(None, paths)}) < sum(map(bool, paths)):
        raise ValueError(f"{side} lists a file twice, which would count its runs twice.")
    runs: dict[object, Part] = {}
    others: dict[str, ValueError | None] = {}
    empty = []
    for (source, searched), path in zip(files, paths, strict=True):
        format = None
        try:
            file = source if isinstance(source, File) else File(*read_source(source), path, beside)
            if searched and not file.content.strip():
                empty.append(file)
            format = format_of(file, kind)
            part = Part(file.name, format.tool, parsed(file, format), path)
        except ValueError as error:
            foreign = isinstance(error, NoResults) or (format and format.tool == TABLE)
            if not (searched and foreign):
                raise
            others[str(source)] = None if isinstance(error, NoResults) else error
            continue
        run = format.tool, (searched and format.run(file)) or object()
        if run in runs:  # Of two exports of one run, the fuller counts.
            rival, part = sorted([part, runs[run]], key=lambda each: each.results)
            others[rival.name] = None
        runs[run] = part
    parts = list(runs.values())
    # Beside a tool's own results, a table that makes no sense is likely about something else.
    if all(part.tool == TABLE for part in parts) and any(others.values()):
        raise next(filter(None, others.values()))
    if not parts:
        some = f" It has {listed([Path(name).name for name in others], 3)}." * bool(others)
        raise ValueError(f"{given[0]} holds no results of {kind} in a known format.{some}")
    for file in empty:
        if Path(file.name).suffix in {Path(part.name).suffix for part in parts}:
            parts[0].found.append(Remark("fault", f"{file.name} is empty"))
    return Reading(parts, list(others), any(searched for _, searched in files))


def read_printed(text: str) -> Reading:
    """The results in what a command printed; no parts if no format fits."""
    parts: list[Part] = []
    for file, format in printed(text):
        if parts and file.json is None:
            break
        parts.append(Part(file.name, format.tool, parsed(file, format)))
    return Reading(parts)


def account(old: Reading, new: Reading) -> str:
    """A sentence on which files were read, unless that is plain."""
    if old is not new and old.paths and old.paths == new.paths:
        return "Both sides are the same results, so no change was tested."
    if not (old.searched or new.searched):
        return ""
    text = f"Read {count(len(old.parts), 'old file')} and {count(len(new.parts), 'new file')}."
    if others := [Path(name).name for name in (*new.passed_over, *old.passed_over)]:
        names = listed([*map(shortened, dict.fromkeys(others))], 5)
        text += (
            f" Passed over {count(len(others), 'file')}, as copies or in no known format: {names}."
        )
    return text


def shared(old: Reading, new: Reading) -> list[str]:
    """The fault of two sides that overlap, as when one folder is inside the other."""
    both = old.paths & new.paths if old.paths != new.paths else set()
    return [f"{part.name} is on both sides" for part in new.parts if part.path in both][:1]


def _path(source: Source | File) -> Path | None:
    return Path(source).expanduser().resolve() if isinstance(source, str | os.PathLike) else None


def _files(source: Source | File) -> Iterator[tuple[Source | File, bool]]:
    """Each file, and whether it was searched for."""
    name = os.path.expanduser(source) if isinstance(source, str | os.PathLike) else None
    if name is None or (os.path.exists(name) and not os.path.isdir(name)):
        yield source, False
    elif not (tops := [name] if os.path.isdir(name) else sorted(glob.glob(name, recursive=True))):
        yield source, False  # Reading it says that it is not there.
    else:
        seen: set[str] = set()
        yield from ((file, True) for top in tops for file in _under(top, seen))


def _under(path: str, seen: set[str]) -> Iterator[str]:
    """The files at any depth, each once however many links lead to it."""
    if (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    if os.path.isdir(path):
        for name in sorted({*os.listdir(path)} - COPIES):
            yield from _under(os.path.join(path, name), seen)
    elif os.path.isfile(path):
        yield path
