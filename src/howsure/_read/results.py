"""What the reader of a tool's results is given, and what it finds there."""

import csv
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

from howsure._read.benchmarks import Measure
from howsure._read.sources import Input, one_input
from howsure._read.tables import HEADER_WITHIN, SEPARATORS, folded

_STAMP = r"\d{4}-\d\d-\d\dT[\d:.]+Z "
_ERASE = "\r\x1b[2K"  # A terminal then shows nothing of the line so far.


@dataclass(frozen=True)
class File:
    """An input, read. `beside` holds all that are being read with it, by their paths."""

    source: Input
    beside: Mapping[PurePath, Input] = field(default_factory=dict)

    @classmethod
    def holding(cls, name: str, text: str) -> "File":
        return cls(Input.holding(name, text))

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def path(self) -> PurePath:
        return self.source.path

    def sibling(self, name: str) -> "File | None":
        """The file of this name in its folder, if there is one."""
        path = self.path.with_name(name)
        if path in self.beside:
            return File(self.beside[path])
        return File(one_input(path)) if isinstance(path, Path) and os.path.isfile(path) else None

    @cached_property
    def content(self) -> str | bytes:
        return self.source.content()

    @cached_property
    def text(self) -> str:
        """Its text, without the colours and the times that a CI job's log adds."""
        text = self.content if isinstance(self.content, str) else ""
        text = re.sub(r"\x1b\[[\d;]*m", "", text)
        if _ERASE in text:
            text = "\n".join(line.rpartition(_ERASE)[2] for line in text.split("\n"))
        return re.sub(rf"(?m)^{_STAMP}", "", text) if re.match(_STAMP, text) else text

    @cached_property
    def json(self) -> Any:
        """What it holds, if it is JSON; or else None."""
        if not re.match(r'\s*+(?:\[\s*+)?\{\s*+(?:"|$)|\s*\[\s*$', self.text):
            return None
        try:
            return json.loads(self.text)
        except RecursionError:
            raise ValueError(f"{self.name} is nested too deeply to be a tool's results.") from None
        except json.JSONDecodeError as error:
            message = f"{self.name}, line {error.lineno}: not valid JSON ({error.msg})."
            if error.pos >= len(self.text.rstrip()) or "Unterminated" in error.msg:
                message += " It is cut off, so its run did not finish; run it again."
            raise ValueError(message) from None

    def has(self, *keys: str) -> bool:
        """Whether its JSON has these keys, each inside the last. Any item of a list will do."""

        def inside(data: Any, keys: Sequence[str]) -> bool:
            if keys and isinstance(data, list):
                return any(inside(each, keys) for each in data if isinstance(each, dict))
            found = isinstance(data, dict) and bool(keys) and keys[0] in data
            return not keys or (found and inside(data[keys[0]], keys[1:]))

        return inside(self.json, keys)

    def header(self, *headers: str) -> list[str]:
        """The cells of the first line that has these headers, if one is near the top."""
        wanted = {*map(folded, headers)}
        for line in self.text[:10_000].splitlines()[:HEADER_WITHIN]:
            cells = next(csv.reader([line], delimiter=max(SEPARATORS, key=line.count)), [])
            if wanted <= {folded(cell.replace('"', "")) for cell in cells}:
                return [cell.strip(' "') for cell in cells]
        return []


class Case(NamedTuple):
    """A test case, and the outcome of each try at it: passed, failed, error or skipped."""

    id: str
    outcomes: tuple[str, ...]
    seconds: float
    name: str  # without its class
    suite: str = ""  # what tells it from another with the same id
    host: str = ""  # a machine; or, from Playwright, a project such as a browser
    file: str = ""  # of its source
    listed: str = ""  # its id in an inventory, where that goes by its place in the file
    cached: bool = False  # whether this only repeats an earlier run's result


class Remark(NamedTuple):
    """Anything in the results that is no result.

    A `fault` is a clause that says how the run broke, and `ended` or `cut` says whether a part of
    it reached its last line. The others name what was skipped, not compared, or measured.
    """

    kind: Literal["fault", "ended", "cut", "skipped", "unread", "commit"]
    text: str = ""


Found = Measure | Case | Remark
