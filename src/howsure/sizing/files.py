"""Inventories and results, from users' tables and JUnit reports; and saving an export."""

from __future__ import annotations

import math
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from howsure.display.result import frame
from howsure.words import quoted

if TYPE_CHECKING:
    import pandas as pd

    from howsure.tables import Source, Table

UNITS = {  # in seconds
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "µs", "microseconds"], 1e-6),
    **dict.fromkeys(["ns", "nanoseconds"], 1e-9),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hour", "hours"], 3600.0),
}
TIMES = ("duration", "time", "runtime", "elapsed")
ID = ("id", "check", "check id", "test", "test id", "name", "check name", "test name", "scenario")
STEPS = ("step_types", "step type", "steps", "step")
SECONDS = ("seconds", *TIMES, *(f"{time} {unit}" for time in TIMES for unit in UNITS), "minutes")
OUTCOME = ("outcome", "result", "status", "passed")
WORDS = {
    **dict.fromkeys(["pass", "passed", "ok", "success", "good", "true", "yes"], "passed"),
    **dict.fromkeys(["fail", "failed", "failure", "error", "bad", "false", "no"], "failed"),
    **dict.fromkeys(["timeout", "timedout"], "timed out"),
    **dict.fromkeys(
        ["skip", "skipped", "notrun", "ignored", "disabled", "na", "n/a", ""], "skipped"
    ),
}
_PARTS = re.compile(r"[;,|\n]")
_CLOCK = re.compile(r"(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)")


def read_junit(path: Source) -> pd.DataFrame:
    """A row for each test case of a JUnit report, or of a folder of them.

    The columns are id (`classname.name`, which may repeat), outcome (passed, failed, error or
    skipped) and seconds.
    """
    return _cases(_sources(path)).drop(columns="name")


def read_inventory(
    path: Source,
    *,
    id: str | None = None,
    step_types: str | None = None,
    seconds: str | None = None,
) -> pd.DataFrame:
    """A row for each check: id, step_types (a tuple) and seconds (NaN if unknown).

    The file is a table or a JUnit report. The options name columns that have other headers.

    >>> from io import StringIO
    >>> read_inventory(StringIO("Check,Steps,Time (ms)\\n007,fetch;parse,250"))
        id      step_types  seconds
    0  007  (fetch, parse)     0.25
    """
    from howsure.tables import parse_table

    given = {"id": id, "step_types": step_types, "seconds": seconds}
    sources = _sources(path)
    if _is_xml(sources[0][1]):
        if any(given.values()):
            raise ValueError(f"{sources[0][0]} is a JUnit report; it has no columns to name.")
        times = _cases(sources).groupby("id", sort=False)["seconds"].sum(min_count=1)
        return frame({"id": times.index, "step_types": [()] * len(times), "seconds": times.array})
    known = {"id": ID, "step_types": STEPS, "seconds": SECONDS}
    table = parse_table(
        *sources.pop(),
        {column: [name] if (name := given[column]) else names for column, names in known.items()},
        optional=[column for column in ("step_types", "seconds") if not given[column]],
    )
    cells = table.cells.reindex(columns=["step_types"], fill_value="")["step_types"]
    codes, texts = cells.factorize()
    lists = np.fromiter(map(step_list, texts.tolist()), object, len(texts))
    a_row_a_step = max(map(len, lists)) == 1
    ids = table.filled("id") if a_row_a_step else table.unique("id")
    rows = frame({"id": ids, "step_types": lists[codes], "seconds": _seconds(table)})
    return (_joined(rows) if a_row_a_step and not ids.is_unique else rows).reset_index(drop=True)


def step_list(cell: object) -> tuple[str, ...]:
    """The step types in a cell, sorted, each once.

    >>> step_list("parse; fetch; parse"), step_list('["a", "b"]'), step_list(None)
    (('fetch', 'parse'), ('a', 'b'), ())
    """
    if isinstance(cell, str):
        if cell[:1] + cell[-1:] in ("[]", "{}", "()"):  # a list as JSON, SQL or Python prints it
            cell = re.sub(r"['\"]", "", cell[1:-1])
        names: Iterable[str] = _PARTS.split(cell)
    elif isinstance(cell, Iterable):
        names = map(str, cell)
    else:
        names = [] if str(cell) in ("None", "nan", "<NA>") else [str(cell)]
    return tuple(sorted({*map(sys.intern, map(str.strip, names))} - {""}))


def _joined(rows: pd.DataFrame) -> pd.DataFrame:
    """One row a check, from one row a step. Times that differ within a check are the steps' own."""
    steps: dict[str, set[str]] = {}
    for check, step in zip(rows["id"].tolist(), rows["step_types"].tolist(), strict=True):
        steps.setdefault(check, set()).update(step)
    times = rows.groupby("id", sort=False)["seconds"]
    seconds = times.sum(min_count=1) if (times.max() > times.min()).any() else times.max()
    lists = [tuple(sorted(names)) for names in steps.values()]
    return frame({"id": seconds.index, "step_types": lists, "seconds": seconds.array})


def _seconds(table: Table) -> pd.Series[float] | float:
    """Durations, in the unit of the cell or else of the header; or as h:mm:ss."""
    if "seconds" not in table.cells:
        return math.nan
    cells = table.cells["seconds"]
    cells = cells[~cells.isin(["", "-", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL"])]
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", table.headers["seconds"]))
    unit = UNITS.get("".join(words[-1:]).lower(), 1.0)
    scale = np.full(len(cells), unit)
    if re.search(r"[^\d.,]", "".join(texts := cells.tolist())):
        for row, text in enumerate(texts):
            if clock := _CLOCK.fullmatch(text):
                hours, minutes, rest = map(float, clock.groups())
                texts[row], scale[row] = "1", 3600 * hours + 60 * minutes + rest
            elif (end := re.search(r"(?<=[\d ])[^\W\d]+$", text)) and end[0].lower() in UNITS:
                texts[row], scale[row] = text[: end.start()].strip(), UNITS[end[0].lower()]
        cells = type(cells)(texts, cells.index, name=cells.name)
    seconds = table.floats(cells, "a duration, such as 1.5, 200 ms or 0:01:30") * scale
    if len(wrong := seconds[~seconds.between(0, 1e12)]):
        table.refuse(wrong.index[0], f"the duration is {wrong.iloc[0]:g} s; write 0 to 1e12.")
    return seconds.reindex(table.cells.index)


def read_results(path: Source, planned: Iterable[str]) -> dict[str, list[str]]:
    """The outcomes of each check. A JUnit case may be planned by its pytest id or bare name."""
    from howsure.tables import folded, parse_table

    sources = _sources(path)
    results: dict[str, list[str]] = {}
    if not _is_xml(sources[0][1]):
        table = parse_table(*sources[0], {"id": ID, "outcome": OUTCOME})
        cells = table.cells["outcome"]
        words = WORDS
        if folded(table.headers["outcome"]) == "passed":  # Elsewhere 0 may be an exit code.
            words = WORDS | {"1": "passed", "0": "failed"}
        for row, text in cells.drop_duplicates().items():
            if folded(text) not in words:
                table.refuse(row, f"the outcome is {quoted(text)}; write pass, fail or skip.")
        outcomes = cells.map({text: words[folded(text)] for text in cells.unique()})
        return {check: [word] for check, word in zip(table.unique("id"), outcomes, strict=True)}
    cases, wanted = _cases(sources), set(planned)
    dotted = {_dotted(check): check for check in sorted(wanted)}
    owners = cases.groupby("name")["id"].nunique().to_dict()
    for check, outcome, _, name in cases.itertuples(index=False):
        if check not in wanted:
            check = dotted.get(check, name if name in wanted and owners[name] == 1 else check)
        results.setdefault(check, []).append(WORDS[outcome])
    return results


def written(text: str, path: str | os.PathLike[str] | None) -> str:
    """The text, once it is saved at any path given."""
    if path is not None:
        try:
            Path(path).expanduser().write_text(text, encoding="utf-8")
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}.") from None
    return text


def _dotted(check: str) -> str:
    """A pytest or Maven id, as their JUnit reports spell it.

    >>> _dotted("tests/test_a.py::Suite::test_b[x/y]")
    'tests.test_a.Suite.test_b[x/y]'
    """
    path, bracket, parameters = check.partition("[")
    return re.sub(r"\.py::|::|[/#]", ".", path) + bracket + parameters


def _sources(path: Source) -> list[tuple[str, str | bytes]]:
    from howsure.tables import read_source

    if not isinstance(path, str | os.PathLike) or not os.path.isdir(os.path.expanduser(path)):
        return [read_source(path)]
    reports = map(read_source, sorted(Path(path).expanduser().glob("*.xml")))
    if found := [(name, text) for name, text in reports if "<testsuite" in str(text)]:
        return found
    raise ValueError(f"The folder {path} holds no JUnit report; give a file.")


def _is_xml(content: str | bytes) -> bool:
    return isinstance(content, str) and bool(re.match(r"\s*<", content))


def _cases(sources: list[tuple[str, str | bytes]]) -> pd.DataFrame:
    from howsure.sizing.junit import cases

    rows = [row for name, text in sources for row in cases(name, str(text))]
    if not rows:
        raise ValueError(f"{sources[0][0]} has no test cases.")
    return frame(rows).set_axis(["id", "outcome", "seconds", "name"], axis=1)
