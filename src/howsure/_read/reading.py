"""One side's results, from files, folders and patterns; and an account of what was read."""

import contextlib
import gc
import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from howsure._base.words import count, listed, shortened
from howsure._read.benchmarks import Measure
from howsure._read.formats import TABLE, Format, Kind, formats_of, parsed, printed
from howsure._read.results import Case, File, Found, Remark
from howsure._read.sources import Blank, NoResults, Source, read_source

Sources = Source | Sequence[Source]
COPIES = {".git", ".ipynb_checkpoints"}  # folders that hold no results of their own
USUAL_ENDING = {"benchmarks": ".json", "tests": ".xml"}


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
        return listed([Path(name).name for name in self.files], 1)

    @property
    def files(self) -> list[str]:
        return [*{part.path or id(part): part.name for part in self.parts}.values()]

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
def uncollected() -> Iterator[None]:
    """Python's search for cycles would go over a large file's results again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@uncollected()
def read(side: str, sources: Sources | File, kind: Kind, *, alike: bool = False) -> Reading:
    """A file that is named must hold results. One that a folder or a pattern brings need not.

    No two runs time alike, so a file with the content of another is a copy, unless `alike` is set.
    """
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not given:
        raise ValueError(f"{side} is an empty list; give at least one file.")
    files = [pair for source in given for pair in _files(source)]  # type: ignore[arg-type]
    paths = [_path(source) for source, _ in files]
    if len(beside := {*filter(None, paths)}) < sum(map(bool, paths)):
        raise ValueError(f"{side} lists a file twice, which would count its runs twice.")
    runs: dict[object, Part] = {}
    originals: dict[object, tuple[str, object]] = {}
    others: dict[str, ValueError | None] = {}  # passed over, and why, unless it is a copy
    for (source, searched), path in zip(files, paths, strict=True):
        formats: list[Format] = []
        try:
            file = source if isinstance(source, File) else File(*read_source(source), path, beside)
            if not file.content.strip():
                raise Blank(f"{file.name} is empty.")
            formats = formats_of(file, kind)
            found = [Part(file.name, each.tool, parsed(file, each), path) for each in formats]
        except ValueError as error:
            tools_own = formats and formats[0].tool != TABLE and not isinstance(error, NoResults)
            if tools_own or not searched:
                raise
            others[str(source)] = error
            continue
        for format, part in zip(formats, found, strict=True):
            run = part.tool, (searched and format.run(file)) or object()
            if searched and kind == "benchmarks" and part.tool != TABLE and not alike:
                run = originals.setdefault((hash(file.content), *part.found[:1]), run)
            if run in runs:  # Of two exports of one run, the fuller counts.
                rival, part = sorted([part, runs[run]], key=lambda each: each.results)
                others[rival.name] = None
            runs[run] = part
    parts = list(runs.values())
    lost = _lost(others, parts, kind)
    if not parts:
        some = f" It has {listed([Path(name).name for name in others], 3)}." * bool(others)
        some = f" {next(iter(others.values()))}" if len(others) == 1 else some
        raise ValueError(f"{given[0]} holds no results of {kind} in a known format.{some}")
    parts[0].found.extend(Remark("fault", f"{name} is empty") for name in lost)
    return Reading(parts, list(others), any(searched for _, searched in files))


def _lost(others: dict[str, ValueError | None], parts: list[Part], kind: Kind) -> list[str]:
    """The empty files whose names end as the results' do. A damaged one like that is an error.

    Among a tool's own results, a damaged file of another sort is likely about something else.
    """
    endings = {_ending(part.name) for part in parts}
    only_tables = all(part.tool == TABLE for part in parts)
    for name, error in others.items():
        damaged = error is not None and not isinstance(error, NoResults)
        if damaged and (only_tables or _ending(name) in {*endings, USUAL_ENDING[kind]}):
            raise ValueError(f"{error} If it holds no results, give a pattern that leaves it out.")
    return [name for name in others if isinstance(others[name], Blank) and _ending(name) in endings]


def _ending(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def read_printed(text: str) -> Reading:
    """The results in what a command printed; no parts if no format fits."""
    return Reading([Part(file.name, each.tool, parsed(file, each)) for file, each in printed(text)])


def account(old: Reading, new: Reading) -> str:
    """A sentence on which files were read, unless that is plain."""
    if old is not new and old.paths and old.paths == new.paths:
        return "Both sides are the same results, so no change was tested."
    if not (old.searched or new.searched):
        return ""
    text = f"Read {count(len(old.files), 'old file')} and {count(len(new.files), 'new file')}."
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


def natural(name: str) -> list[str]:
    """A key that puts run-9 before run-10."""
    return [re.sub(r"\d+", lambda n: n[0].zfill(30), part) for part in Path(name).parts]
