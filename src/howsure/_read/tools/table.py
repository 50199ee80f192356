"""Results in a table of the user's own: benchmarks, or the outcomes of checks."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from howsure._base.arguments import parse_number
from howsure._base.vocabulary import OUTCOME_WORDS, unit_in
from howsure._base.words import quoted
from howsure._read.benchmarks import direction, measure
from howsure._read.results import Case, File, Found, Remark
from howsure._read.tables import Columns, Table, folded, parse_table

ID = ("id", "check", "check id", "test", "test id", "name", "check name", "test name", "scenario")
OUTCOME = ("outcome", "result", "status", "passed")
# Columns that number or annotate repeats. Any other might be a parameter, such as a size.
HARMLESS = {
    *("run", "runid", "round", "rep", "repeat", "repetition", "trial", "attempt", "iteration"),
    *("index", "unnamed0", "date", "timestamp", "note", "notes"),
}
TIMES = ("time", "seconds", "duration", "elapsed")
_MEASURED = re.compile(
    r"(?i)time(?!stamp)|latency|duration|elapsed|memory|throughput|bandwidth|accuracy|rate$"
)
BENCHMARKS: Columns = {
    "name": ("name", "benchmark", "test", "case", "command", "id"),
    "value": (
        *("value", *TIMES, "result", "score", "throughput"),
        lambda header: bool(_unit(header) or _MEASURED.search(header)),
    ),
    "unit": ("unit", "units"),
    "process": ("process", "pid"),
    "status": ("status", "outcome", "passed", "success", "ok"),
    "exit code": ("exit code", "exit status", "return code", "exit"),
}


def tests(file: File) -> Iterator[Found]:
    table = parse_table(file.name, file.content, {"id": ID, "outcome": OUTCOME})
    outcomes = outcomes_in(table, "outcome").tolist()
    for check, outcome in zip(table.unique("id").tolist(), outcomes, strict=True):
        yield Case(check, (outcome,), math.nan, check)


def outcomes_in(table: Table, column: str) -> "pd.Series[str]":
    """What each cell of a column of outcomes means. Under most headers, 0 may be an exit code."""
    cells = table.sound(table.cells[column])
    yes_or_no = folded(table.headers[column]) in ("passed", "success", "ok")
    numbered: dict[object, str] = {1: "passed", 0: "failed"} if yes_or_no else {}
    meanings = {}
    for row, text in cells.drop_duplicates().items():
        meaning = OUTCOME_WORDS.get(folded(text)) or numbered.get(parse_number(text))
        if meaning is None:
            table.refuse(row, f"the {column} is {quoted(text)}; write pass, fail or skip.")
        meanings[text] = meaning
    return cells.map(meanings)


def _unit(header: str) -> str:
    """Among timings, a bare `min` is the least of them, and no number of minutes."""
    return "" if re.search(r"(?i)(?:^|[ _])min$", header.strip()) else unit_in(header)


def direction_of(header: str, unit: str) -> bool | None:
    """Whether higher is better. With no unit, a column that is headed as a time is one."""
    return False if not unit and folded(header) in TIMES else direction(unit)


def benchmarks(file: File) -> Iterator[Found]:
    """A row is a process, unless a column says which rows share one."""
    table = parse_table(
        file.name, file.content, BENCHMARKS, optional=[*BENCHMARKS.keys() - {"value"}]
    )
    for other, cells in table.rest.items():
        if folded(str(other)) not in HARMLESS:
            _refuse_if_it_matters(table, str(other), cells)
            yield Remark("unread", f"the column {quoted(other)}")
    header = table.headers["value"]
    given = re.findall(r"[(\[]([^()\[\]]*)[)\]]", header)
    unit = given[-1].strip() if given else _unit(header)
    rows = pd.DataFrame({"name": "value", "unit": unit}, table.cells.index)
    if "name" in table.cells:
        rows["name"] = table.filled("name")
    if "unit" in table.cells:
        rows["unit"] = table.sound(table.cells["unit"]).replace("", unit)
    rows["process"] = table.cells.get("process", "")
    ran = replace(table, cells=table.cells.drop(index=[*failed_rows(table)]))
    read = table.quantities(ran.filled("value"), rows["unit"], rows["name"])
    # A row that failed is of the same thing as those of its name that have a unit in their cells.
    others = rows["name"].map(read["unit"].groupby(rows["name"]).first()).fillna("")
    rows["unit"] = rows["unit"].mask(rows["unit"] == "", others)
    rows.loc[read.index, "unit"] = read["unit"]
    numbers = read["number"].to_dict()
    rounds = defaultdict(list)
    for row, name, own, process in rows.itertuples():
        each = measure(name, numbers.get(row), own, direction_of(header, own))
        rounds[name, each.unit, process or row].append(each)
    for found in rounds.values():
        timed = [each.value for each in found if each.value is not None]
        if timed:
            yield replace(found[0], value=statistics.median(timed), printed=found[0].unit)
        yield from (each for each in found if each.value is None)


def _refuse_if_it_matters(table: Table, other: str, cells: "pd.Series[str]") -> None:
    """Another column may be a parameter, or the real measurement, unless it follows the name."""
    cause, mend = f"has no name column, only {quoted(other)}", "head it 'name'"
    if "name" in table.cells:
        pairs = pd.DataFrame({"name": table.cells["name"], "other": cells}).drop_duplicates()
        if any(_is_failure(other, cell) for cell in pairs["other"]):
            raise ValueError(
                f"{table.name}: the column {quoted(other)} seems to say that runs failed. If so, "
                "head it 'status' and write passed or failed in each row; if not, head it 'note'."
            )
        if pairs["name"].is_unique:
            return
        cause, mend = f"has rows with one name that differ in {quoted(other)}", "add it to the name"
    raise ValueError(
        f"{table.name} {cause}. If that column tells benchmarks apart, {mend}. If it is what was "
        f"measured, and {quoted(table.headers['value'])} is not, make it the one column headed "
        "'value'. If it counts the rounds in a value, divide each value by it. Only then, or if "
        "it does not matter, head it 'note'."
    )


def _is_failure(header: str, cell: str) -> bool:
    word = folded(cell)
    if folded(header) in ("error", "exception", "failed", "failure"):
        return word[:1].isalpha() and word not in ("false", "no", "none", "null", "na", "nan")
    return word in ("fail", "failed", "failure", "error", "timeout", "timedout")


def failed_rows(table: Table) -> set[Any]:
    """The rows whose status or exit code says that they are no timing."""
    rows: set[Any] = set()
    if "exit code" in table.cells:
        codes = table.filled("exit code")
        rows.update(codes.index[table.floats(codes) != 0])
    if "status" in table.cells:
        table.filled("status")
        rows.update(table.cells.index[outcomes_in(table, "status") != "passed"])
    return rows
