"""Results in a table of the user's own: benchmarks, or the outcomes of checks."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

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
    cells, words = table.cells["outcome"], _words(table.headers["outcome"])
    for row, text in cells.drop_duplicates().items():
        if folded(text) not in words:
            table.refuse(row, f"the outcome is {quoted(text)}; write pass, fail or skip.")
    for check, text in zip(table.unique("id").tolist(), cells.tolist(), strict=True):
        yield Case(check, (words[folded(text)],), math.nan, check)


def _unit(header: str) -> str:
    """Among timings, a bare `min` is the least of them, and no number of minutes."""
    return "" if re.search(r"(?i)(?:^|[ _])min$", header.strip()) else unit_in(header)


def direction_of(header: str, unit: str) -> bool | None:
    """Whether higher is better. With no unit, a column that is headed as a time is one."""
    return False if not unit and folded(header) in TIMES else direction(unit)


def _words(header: str) -> dict[str, str]:
    """What the cells of a column of outcomes mean. Under other headers, 0 may be an exit code."""
    yes_or_no = folded(header) in ("passed", "success", "ok")
    return OUTCOME_WORDS | ({"1": "passed", "0": "failed"} if yes_or_no else {})


def benchmarks(file: File) -> Iterator[Found]:
    """A row is a process, unless a column says which rows share one."""
    table = parse_table(
        file.name, file.content, BENCHMARKS, optional=[*BENCHMARKS.keys() - {"value"}]
    )
    for other in table.unused:
        if folded(other) not in HARMLESS:
            _refuse_if_it_matters(file, table, other)
            yield Remark("unread", f"the column {quoted(other)}")
    failed = failed_rows(table)
    numbers = table.numbers(replace(table, cells=table.cells.drop(index=[*failed])).filled("value"))
    header = table.headers["value"]
    given = re.findall(r"[(\[]([^()\[\]]*)[)\]]", header)
    unit = given[-1].strip() if given else _unit(header)
    names = table.filled("name").tolist() if "name" in table.cells else ["value"] * len(table.cells)
    rounds = defaultdict(list)
    for row, name, cells in zip(
        table.cells.index, names, table.cells.to_dict("records"), strict=True
    ):
        own = cells.get("unit") or unit
        value = None if row in failed else numbers[cells["value"]]
        each = measure(name, value, own, direction_of(header, own))
        rounds[name, each.unit, cells.get("process") or row].append(each)
    for found in rounds.values():
        timed = [each.value for each in found if each.value is not None]
        if timed:
            yield replace(found[0], value=statistics.median(timed), printed=found[0].unit)
        yield from (each for each in found if each.value is None)


def _refuse_if_it_matters(file: File, table: Table, other: str) -> None:
    """Another column may be a parameter, or the real measurement, unless it follows the name."""
    cause, mend = f"has no name column, only {quoted(other)}", "head it 'name'"
    if "name" in table.cells:
        columns = {"name": [table.headers["name"]], "other": [other]}
        pairs = parse_table(file.name, file.content, columns).cells.drop_duplicates()
        if any(_is_failure(other, cell) for cell in pairs["other"]):
            raise ValueError(
                f"{file.name}: the column {quoted(other)} seems to say that runs failed. If so, "
                "head it 'status' and write passed or failed in each row; if not, head it 'note'."
            )
        if pairs["name"].is_unique:
            return
        cause, mend = f"has rows with one name that differ in {quoted(other)}", "add it to the name"
    raise ValueError(
        f"{file.name} {cause}. If that column tells benchmarks apart, {mend}. If it is what was "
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
        words = _words(table.headers["status"])
        for row, word in table.filled("status").items():
            meaning = words.get(folded(word))
            if meaning is None:
                table.refuse(row, f"the status is {quoted(word)}; write passed or failed.")
            if meaning != "passed":
                rows.add(row)
    return rows
