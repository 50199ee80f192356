"""One side's results, from files, folders and patterns; and an account of what was read."""

import contextlib
import gc
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from natsort import natsort_keygen, ns

from howsure._base.words import count, listed, shortened
from howsure._read.benchmarks import Measure, refuse_namesakes
from howsure._read.formats import TABLE, Format, Kind, formats_of, parsed, printed
from howsure._read.results import Case, File, Found, Remark
from howsure._read.sources import Blank, Input, Inputs, NoResults, Source, inputs, name_of

Sources = Source | Sequence[Source]
USUAL_ENDING = {"benchmarks": ".json", "tests": ".xml"}


class Part(NamedTuple):
    """What one file holds."""

    source: Input
    tool: str
    found: list[Found]

    @property
    def name(self) -> str:
        return self.source.name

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
        return [*{part.source.identity: part.name for part in self.parts}.values()]

    @property
    def tools(self) -> set[str]:
        return {part.tool for part in self.parts}

    @property
    def paths(self) -> set[PurePath]:
        return {part.source.path for part in self.parts}

    @property
    def identities(self) -> set[Hashable]:
        return {part.source.identity for part in self.parts}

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
def read(
    side: str, sources: Sources | Inputs | list[Inputs], kind: Kind, *, alike: bool = False
) -> Reading:
    """A file that is named must hold results. One that a folder or a pattern brings need not.

    A file with the name and the content of another is a copy of that run, unless `alike` is set.
    """
    given = listed_sources(side, sources)
    files = [file for source in given for file in inputs(source)]
    if len({file.identity for file in files}) < len(files):
        raise ValueError(f"{side} lists a file twice, which would count its runs twice.")
    beside = {file.path: file for file in files}
    runs: dict[object, Part] = {}
    originals: dict[object, tuple[str, object]] = {}
    others: dict[str, ValueError | None] = {}  # passed over, and why, unless it is a copy
    for source in files:
        file, searched = File(source, beside), source.searched
        formats: list[Format] = []
        try:
            if not file.content.strip():
                raise Blank(f"{file.name} is empty.")
            formats = formats_of(file, kind)
            found = [Part(source, each.tool, parsed(file, each)) for each in formats]
        except ValueError as error:
            tools_own = formats and formats[0].tool != TABLE and not isinstance(error, NoResults)
            if tools_own or not searched:
                raise
            others[source.name] = error
            continue
        for format, part in zip(formats, found, strict=True):
            run = part.tool, (searched and format.run(file)) or object()
            if searched and kind == "benchmarks" and part.tool != TABLE and not alike:
                same = Path(file.name).name, hash(file.content), *part.found[:1]
                run = originals.setdefault(same, run)
            if run in runs:  # Of two exports of one run, the fuller counts.
                rival, part = sorted([part, runs[run]], key=lambda each: each.results)
                others[rival.name] = None
            runs[run] = part
    parts = list(runs.values())
    lost = _lost(others, parts, kind)
    if not parts:
        message = f"{name_of(given[0])} holds no results of {kind} in a known format."
        if len(others) == 1:
            raise ValueError(f"{message} {next(iter(others.values()))}")
        raise ValueError(f"{message} It has {listed([Path(name).name for name in others], 3)}.")
    if kind == "benchmarks" and not alike and len(parts) >= 10:
        refuse_namesakes((part.name, part.found) for part in parts)
    parts[0].found.extend(Remark("fault", f"{name} is empty") for name in lost)
    return Reading(parts, list(others), any(file.searched for file in files))


def listed_sources(side: str, sources: Sources | Inputs | list[Inputs]) -> list[Any]:
    """One source or several, as a list."""
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not given:
        raise ValueError(f"{side} is an empty list; give at least one file.")
    return given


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
    return Reading(
        [Part(file.source, each.tool, parsed(file, each)) for file, each in printed(text)]
    )


def account(old: Reading, new: Reading) -> str:
    """A sentence on which files were read, unless that is plain."""
    if old is not new and old.identities == new.identities:
        return "Both sides are the same results, so no change was tested."
    if not (old.searched or new.searched):
        return ""
    text = f"Read {count(len(old.files), 'old file')} and {count(len(new.files), 'new file')}."
    others = [Path(name).name for name in (*new.passed_over, *old.passed_over)]
    if others:
        names = listed([*map(shortened, dict.fromkeys(others))], 5)
        text += (
            f" Passed over {count(len(others), 'file')}, as copies or in no known format: {names}."
        )
    return text


def shared(old: Reading, new: Reading) -> list[str]:
    """The fault of two sides that overlap, as when one folder is inside the other."""
    both = old.identities & new.identities if old.identities != new.identities else set()
    return [f"{part.name} is on both sides" for part in new.parts if part.source.identity in both][
        :1
    ]


natural = natsort_keygen(alg=ns.PATH)  # a key that puts run-9 before run-10
