"""An inventory of checks, from a user's table or from the results of a run of them all."""

from __future__ import annotations

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from howsure._base.vocabulary import TIME_UNITS, unit_in, unit_of
from howsure._base.words import listed, quoted
from howsure._read import id_lists
from howsure._read.checks import frame_of
from howsure._read.formats import FORMATS
from howsure._read.reading import Reading, read
from howsure._read.results import File
from howsure._read.sources import Inputs
from howsure._read.tables import (
    Columns,
    NoResults,
    Source,
    Table,
    cleaned,
    column_places,
    folded,
    parse_table,
)
from howsure._read.tools.table import ID

TIMES = ("duration", "time", "runtime", "elapsed")
TAGS = ("tags", "tag", "labels", "markers")
_TIMED = re.compile(
    r"(?:avg|average|mean|median|typical|estimated|expected|total|wall|run|exec|execution|test)*"
    rf"(?:{'|'.join(TIMES)}|secs?|seconds|mins|millis|ms|hours|hrs)(?:in)?(?:{'|'.join(TIME_UNITS)})?"
)
COLUMNS: Columns = {
    "id": ID,
    "step_types": (
        "step_types",
        "step type",
        "steps",
        "step",
        lambda header: folded(header) in TAGS,
    ),
    "seconds": (
        *("seconds", *TIMES, "minutes"),
        *(f"{time} {unit}" for time in TIMES for unit in TIME_UNITS),
        lambda header: bool(_TIMED.fullmatch(folded(header))),
    ),
}
OPTIONAL = {"step_types": "step_types= (--steps-column)", "seconds": "seconds= (--seconds-column)"}
_MISSING = {"", "-", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "<NA>"}
_SHORT = r"\d+:[0-5]\d"
_TIME_OF_DAY = rf"{_SHORT}|(?:0?[1-9]|1\d|2[0-3]):\d\d:\d\d(?:\.\d+)?"
_BRACKETS = re.compile(r"[(\[{](?:[^()\[\]{}]|" * 4 + r"(?!)" + r")*+[)\]}]" * 4)  # 4 deep


def read_inventory(
    path: Source,
    *,
    id: str | None = None,
    step_types: str | None = None,
    seconds: str | None = None,
) -> pd.DataFrame:
    """Read a list of checks, with their step types and durations, from a file.

    Columns are found by their headers, in any case. Only the ids are required. A check may also
    have a row for each step. Those rows repeat its duration, but if they differ for any check, all
    are read as the steps' own durations and added.

    Parameters
    ----------
    path : path or open file
        A table (CSV, TSV or xlsx); a text file with an id on each line; the output of
        ``pytest --collect-only -q``; or a file or folder of test results, as `conclude` reads them.
    id : str, optional
        The header of the ids, if it is not id, check, test, name, scenario or the like.
    step_types : str, optional
        The header of the step types, if it is not step_types, step type, steps, step or tags. A
        cell holds a list such as ``fetch;parse``, bare or in brackets, or tags such as ``@a @b``.
    seconds : str, optional
        The header of the durations, if it is not seconds, duration, time or the like. A cell may
        read ``1.5``, ``200 ms``, ``1m30s``, ``1:30`` or ``0:01:30``, and a unit in the header
        counts.

    Returns
    -------
    DataFrame
        A row for each check, with the columns `id`, `step_types` (a tuple) and `seconds` (NaN if
        unknown).

    Examples
    --------
    >>> from howsure import sizing
    >>> from io import StringIO
    >>> sizing.read_inventory(StringIO("Check,Steps,Time (ms)\\n007,fetch;parse,250"))
        id      step_types  seconds
    0  007  (fetch, parse)     0.25
    """
    given = {"id": id, "step_types": step_types, "seconds": seconds}
    source = Inputs.of(path)
    file = File(source.named) if source.named else None
    tool = file and next((each for each in FORMATS["tests"][:-1] if each.fits(file)), None)
    if file is None or tool:
        if any(given.values()):
            raise ValueError(f"{source.name} is no table; it has no columns to name.")
        return _from_results(read("path", source, "tests"))
    if not any(given.values()) and (collected := id_lists.of_pytest(file)) is not None:
        return collected
    try:
        table = parse_table(
            file.name,
            file.content,
            {key: [name] if (name := given[key]) else names for key, names in COLUMNS.items()},
            optional=[column for column in OPTIONAL if not given[column]],
        )
    except NoResults:
        if any(given.values()) or (bare := id_lists.bare(file)) is None:
            raise
        return bare
    _refuse_plan(table.name, table.rest)
    del file, source
    cells = table.cells.reindex(columns=["step_types"], fill_value="")["step_types"]
    codes, texts = table.sound(cells).factorize()
    written = step_lists(texts.tolist())
    lists = np.fromiter(written, object, len(texts))
    if not step_types:
        _refuse_numbers(table.name, table.headers.get("step_types", ""), lists)
    a_row_a_step = max(map(len, lists)) == 1
    ids = table.filled("id") if a_row_a_step else table.unique("id")
    rows = pd.DataFrame(
        {"id": ids, "step_types": lists[codes], "seconds": _seconds(table, bool(seconds))}
    )
    rows = (_joined(rows) if a_row_a_step and not ids.is_unique else rows).reset_index(drop=True)
    rows.attrs["notes"] = [*_notes(table), *_twins(written)]
    return rows


def _twins(lists: list[tuple[str, ...]]) -> Iterator[str]:
    """A sentence on step types that look like one. Kept apart, they only make a plan cover more."""
    spellings = defaultdict(list)
    for step in sorted(set().union(*lists)):
        spellings[cleaned(step).casefold().removesuffix(".")].append(step)
    twins = [" and ".join(map(quoted, steps)) for steps in spellings.values() if len(steps) > 1]
    if twins:
        yield f"These are separate step types, though spelt almost alike: {'; '.join(twins[:3])}."


def _from_results(reading: Reading) -> pd.DataFrame:
    faults = reading.remarks("fault")
    if faults:
        note = f"The inventory may lack some checks, for {listed(faults, 2)}."
    cases = frame_of(reading, inventory=True)
    times = cases.groupby("id", sort=False)["seconds"].sum(min_count=1)
    rows = pd.DataFrame(
        {"id": times.index, "step_types": [()] * len(times), "seconds": times.array}
    )
    rows.attrs["notes"] = [note] if faults else []
    return rows


def _notes(table: Table) -> Iterator[str]:
    """Sentences on how a table was read, where its owner might have meant otherwise."""
    header = table.headers.get("step_types", "")
    if folded(header) in TAGS:
        yield f"The step types are from the column {quoted(header)}."
    if "seconds" in table.cells and (clock := _clock(table)):
        yield f"Durations such as {clock[0]} were read as {clock[1]}."
    absent = [how for key, how in OPTIONAL.items() if key not in table.cells]
    if table.unused and absent:
        noun, which = ("columns", "one") if len(table.unused) > 1 else ("column", "it")
        yield (
            f"Not read: the {noun} {listed([*map(quoted, table.unused)])}; "
            f"to use {which}, name it with {listed(absent, last='or')}."
        )


def from_frame(given: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame under our own headers, which are found as they are in a file."""
    names = [*map(str, given.columns)]
    _refuse_plan("inventory", given)
    places = column_places("inventory", 1, names, COLUMNS, [*OPTIONAL])
    headers = {column: names[place] for column, place in places.items()}
    rows = pd.DataFrame({column: given.iloc[:, place].array for column, place in places.items()})
    header = headers.get("step_types", "step_types")
    if header != "step_types":
        _refuse_numbers("inventory", header, step_lists(rows["step_types"].tolist()))
    unused = [name for name in names if name not in headers.values()]
    table = Table("inventory", rows, pd.DataFrame(columns=unused), headers)
    if "seconds" in rows:
        times = rows["seconds"]
        if times.dtype.kind == "m":
            rows["seconds"] = times.dt.total_seconds()
        elif headers["seconds"] != "seconds" or times.dtype.kind not in "iuf":
            table = replace(table, cells=rows.assign(seconds=[*map(str, times)]))
            rows["seconds"] = _seconds(table, False)
    rows.attrs["notes"] = given.attrs.get("notes") or [*_notes(table)]
    return rows


def _refuse_plan(name: str, table: pd.DataFrame) -> None:
    """A sample of a sample would bound nothing but the first sample."""
    columns = {folded(str(header)): cells for header, cells in table.items()}
    parts = {*map(str, columns.get("part", ()))} - {"step type", "always", ""}
    if parts == {"uniform"} or {"part", "record", "settings"} <= columns.keys():
        raise ValueError(
            f"{name} is a plan, not an inventory: it has only the checks that were chosen. Plan "
            "from the list of all checks. To use this plan, give its file to read_plan, backtest "
            "or conclude, or as --plan."
        )


def _refuse_numbers(name: str, header: str, lists: Iterable[tuple[str, ...]]) -> None:
    numeric = (re.fullmatch(r"[\d.]+", step) for steps in lists for step in steps)
    if header != "step_types" and next(numeric, None) and all(numeric):
        raise ValueError(
            f"{name}: {quoted(header)} holds only numbers, like a count or a position; head the "
            "column of step types 'step_types', or name it. If there is none, rename this one."
        )


def step_lists(cells: list[Any]) -> list[tuple[str, ...]]:
    """The step types in each cell of a column, sorted, each once.

    A column has one separator, unless parting at the others too leaves fewer step types.

    >>> step_lists(["b; a(x, y); b", '["a", "b"]', "@a @b", None])
    [('a(x, y)', 'b'), ('a', 'b'), ('@a', '@b'), ()]
    """

    def separators(text: str) -> str:
        bare = _BRACKETS.sub("", text) if any(mark in text for mark in "([{") else text
        return "".join(mark for mark in ";|\n," if mark in bare) or ","

    def names(cell: object, usual: str) -> Iterable[str]:
        if not isinstance(cell, str):
            return map(str, cell) if isinstance(cell, Iterable) else [str(cell)]
        if "@" in cell and re.fullmatch(r"(?:@[^\s;,|]++\s*)+", cell):
            return cell.split()
        if not ("(" in cell or "[" in cell or "{" in cell):
            return cell.split(usual) if len(usual) == 1 else re.split(f"[{usual}]", cell)
        if not _BRACKETS.fullmatch(cell):
            return re.findall(f"(?:{_BRACKETS.pattern}|[^{usual}])+", cell)
        inner = cell[1:-1]  # of a list as JSON, SQL or Python prints it
        item = f"""\\s*(?:"[^"]*"|'[^']*')|(?:{_BRACKETS.pattern}|[^{separators(inner)[0]}])+"""
        return [part.strip().strip("'\"") for part in re.findall(item, inner)]

    def parted(usual: str) -> list[tuple[str, ...]]:
        found = ({*map(sys.intern, map(str.strip, names(cell, usual)))} for cell in cells)
        return [tuple(sorted(steps - _MISSING)) for steps in found]

    marks = separators(" ".join(cell for cell in cells if isinstance(cell, str)))
    if len(marks) == 1:
        return parted(marks)
    return min(parted(marks[0]), parted(marks), key=lambda lists: len(set().union(*lists)))


def _joined(rows: pd.DataFrame) -> pd.DataFrame:
    """One row a check, from one row a step. Times that differ within a check are the steps' own."""
    steps: dict[str, set[str]] = {}
    for check, step in zip(rows["id"].tolist(), rows["step_types"].tolist(), strict=True):
        steps.setdefault(check, set()).update(step)
    times = rows.groupby("id", sort=False)["seconds"]
    seconds = times.sum(min_count=1) if (times.max() > times.min()).any() else times.max()
    lists = [tuple(sorted(names)) for names in steps.values()]
    return pd.DataFrame({"id": seconds.index, "step_types": lists, "seconds": seconds.array})


def _clock(table: Table) -> tuple[str, str] | None:
    """A duration such as 1:30, if the table has one, and what its two parts are taken for."""
    cells = table.cells["seconds"]
    found = cells.dtype.kind not in "iufm" and re.search(
        f"(?m)^{_SHORT}$", "\n".join(cells.tolist())
    )
    header = table.headers["seconds"].lower()
    hours = TIME_UNITS.get(unit_in(header)) == 3600 or re.search(r"h:m+(?![m:])", header)
    return (found[0], "hours and minutes" if hours else "minutes and seconds") if found else None


def _seconds(table: Table, named: bool) -> pd.Series[float] | float:
    """Durations, in the unit of the cell or else of the header; or as h:mm:ss or 1m30s."""
    if "seconds" not in table.cells:
        return math.nan
    cells = table.cells["seconds"]
    cells = cells[~cells.isin(_MISSING)]
    header = table.headers["seconds"]
    given = re.search(r"[(\[](?:in )?([^:]*)[)\]]", header)
    unit = (given[1].strip(" .") if given else unit_in(header) or "s").lower()
    if unit not in TIME_UNITS and not _TIMED.fullmatch(f"{unit}time"):  # such as "(avg)"
        raise ValueError(
            f"{table.name}: the unit in {quoted(header)} is not known; write s, ms, min or h."
        )
    if ":" in "".join(cells.tolist()):
        if not named and header.lower() == "time":
            for row, text in cells[cells.str.fullmatch(_TIME_OF_DAY)].items():
                doubt = f"{quoted(text)} may be a time of day; if not, head it 'duration'."
                table.refuse(row, doubt)
        hours = (_clock(table) or ("", ""))[1].startswith("hours")
        cells = cells.str.replace(f"^({_SHORT})$", r"\1:00" if hours else r"0:\1", regex=True)
    expected = "a duration, such as 1.5, 200 ms or 0:01:30"
    found = table.quantities(cells, unit if unit in TIME_UNITS else "s", expected=expected)
    scales = {each: unit_of(each).scale for each in found["unit"].unique()}
    seconds = found["number"] * found["unit"].map(scales).astype(float)
    wrong = seconds[~seconds.between(0, 1e12)]
    if len(wrong):
        table.refuse(wrong.index[0], f"the duration is {wrong.iloc[0]:g} s; write 0 to 1e12.")
    return seconds.reindex(table.cells.index)
