"""Inventories and results, from users' tables and JUnit reports."""

from __future__ import annotations

import math
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from howsure._base.vocabulary import OUTCOME_WORDS, TIME_UNITS, seconds_in
from howsure._base.words import quoted
from howsure._read.junit import cases
from howsure._read.tables import Source, Table, column_places, folded, parse_table, read_source

TIMES = ("duration", "time", "runtime", "elapsed")
ID = ("id", "check", "check id", "test", "test id", "name", "check name", "test name", "scenario")
STEPS = ("step_types", "step type", "steps", "step")
SECONDS = (
    "seconds",
    *TIMES,
    *(f"{time} {unit}" for time in TIMES for unit in TIME_UNITS),
    "minutes",
)
OUTCOME = ("outcome", "result", "status", "passed")
COLUMNS = {"id": ID, "step_types": STEPS, "seconds": SECONDS}
_MISSING = {"", "-", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "<NA>"}
_BRACKETS = re.compile(r"[(\[{](?:[^()\[\]{}]|" * 4 + r"(?!)" + r")*+[)\]}]" * 4)  # 4 deep


def read_junit(path: Source) -> pd.DataFrame:
    """Read the test cases of a JUnit report, or of a folder of them.

    Parameters
    ----------
    path : path or open file
        The report, or a folder whose ``.xml`` files are reports. A report may hold ten million
        cases, nested 100 deep, and no XML entities.

    Returns
    -------
    DataFrame
        A row for each test case. The columns are `id` (``classname.name``, which may repeat),
        `outcome` (passed, failed, error or skipped) and `seconds`.

    Examples
    --------
    >>> from howsure import sizing
    >>> from io import StringIO
    >>> xml = '<testsuite><testcase classname="shop" name="login" time="1.5"/></testsuite>'
    >>> sizing.read_junit(StringIO(xml))
               id outcome  seconds
    0  shop.login  passed      1.5
    """
    return _cases(_sources(path)).drop(columns=["name", "lost"])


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
        A table (CSV, TSV or xlsx), a JUnit report, or a folder of JUnit reports.
    id : str, optional
        The header of the ids, if it is not id, check, test, name, scenario or the like.
    step_types : str, optional
        The header of the step types, if it is not step_types, step type, steps or step. A cell
        holds a list such as ``fetch;parse``, bare or in brackets, or tags such as ``@a @b``.
    seconds : str, optional
        The header of the durations, if it is not seconds, duration, time, runtime, elapsed or
        minutes. A cell may read ``1.5``, ``200 ms``, ``1m30s`` or ``0:01:30``, and a unit in the
        header counts.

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
    sources = _sources(path)
    if _is_xml(sources[0][1]):
        if any(given.values()):
            raise ValueError(f"{sources[0][0]} is a JUnit report; it has no columns to name.")
        times = _cases(sources).groupby("id", sort=False)["seconds"].sum(min_count=1)
        return pd.DataFrame(
            {"id": times.index, "step_types": [()] * len(times), "seconds": times.array}
        )
    table = parse_table(
        *sources.pop(),
        {column: [name] if (name := given[column]) else names for column, names in COLUMNS.items()},
        optional=[column for column in ("step_types", "seconds") if not given[column]],
    )
    cells = table.cells.reindex(columns=["step_types"], fill_value="")["step_types"]
    codes, texts = cells.factorize()
    lists = np.fromiter(step_lists(texts.tolist()), object, len(texts))
    if not step_types:
        _refuse_numbers(table.name, table.headers.get("step_types", ""), lists)
    a_row_a_step = max(map(len, lists)) == 1
    ids = table.filled("id") if a_row_a_step else table.unique("id")
    rows = pd.DataFrame(
        {"id": ids, "step_types": lists[codes], "seconds": _seconds(table, bool(seconds))}
    )
    return (_joined(rows) if a_row_a_step and not ids.is_unique else rows).reset_index(drop=True)


def from_frame(given: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame under our own headers, which are found as they are in a file."""
    places = column_places("inventory", 1, [*map(str, given.columns)], COLUMNS)
    headers = {column: str(given.columns[place]) for column, place in places.items()}
    rows = pd.DataFrame({column: given.iloc[:, place].array for column, place in places.items()})
    if (header := headers.get("step_types", "step_types")) != "step_types":
        _refuse_numbers("inventory", header, step_lists(rows["step_types"].tolist()))
    if "seconds" in rows:
        if (times := rows["seconds"]).dtype.kind == "m":
            rows["seconds"] = times.dt.total_seconds()
        elif headers["seconds"] != "seconds" or times.dtype.kind not in "iuf":
            cells = pd.DataFrame({"seconds": [*map(str, times)]})
            rows["seconds"] = _seconds(Table("inventory", cells, None, True, [], headers), False)
    return rows


def _refuse_numbers(name: str, header: str, lists: Iterable[tuple[str, ...]]) -> None:
    numeric = (re.fullmatch(r"[\d.]+", step) for steps in lists for step in steps)
    if header != "step_types" and next(numeric, None) and all(numeric):
        raise ValueError(
            f"{name}: {quoted(header)} holds only numbers, like a count or a position; head the "
            "column of step types 'step_types', or name it. If there is none, rename this one."
        )


def step_lists(cells: list[Any]) -> list[tuple[str, ...]]:
    """The step types in each cell of a column, sorted, each once. A column has one separator.

    >>> step_lists(["b; a(x, y); b", '["a", "b"]', "@a @b", None])
    [('a(x, y)', 'b'), ('a', 'b'), ('@a', '@b'), ()]
    """

    def separator(text: str) -> str:
        bare = _BRACKETS.sub("", text) if any(mark in text for mark in "([{") else text
        return next((mark for mark in ";|\n" if mark in bare), ",")

    def names(cell: object) -> Iterable[str]:
        if not isinstance(cell, str):
            return map(str, cell) if isinstance(cell, Iterable) else [str(cell)]
        if "@" in cell and re.fullmatch(r"(?:@[^\s;,|]++\s*)+", cell):
            return cell.split()
        if not ("(" in cell or "[" in cell or "{" in cell):
            return cell.split(usual)
        if not _BRACKETS.fullmatch(cell):
            return re.findall(f"(?:{_BRACKETS.pattern}|[^{usual}])+", cell)
        inner = cell[1:-1]  # of a list as JSON, SQL or Python prints it
        item = f"""\\s*(?:"[^"]*"|'[^']*')|(?:{_BRACKETS.pattern}|[^{separator(inner)}])+"""
        return [part.strip().strip("'\"") for part in re.findall(item, inner)]

    usual = separator(" ".join(cell for cell in cells if isinstance(cell, str)))
    return [tuple(sorted({*map(sys.intern, map(str.strip, names(c)))} - _MISSING)) for c in cells]


def _joined(rows: pd.DataFrame) -> pd.DataFrame:
    """One row a check, from one row a step. Times that differ within a check are the steps' own."""
    steps: dict[str, set[str]] = {}
    for check, step in zip(rows["id"].tolist(), rows["step_types"].tolist(), strict=True):
        steps.setdefault(check, set()).update(step)
    times = rows.groupby("id", sort=False)["seconds"]
    seconds = times.sum(min_count=1) if (times.max() > times.min()).any() else times.max()
    lists = [tuple(sorted(names)) for names in steps.values()]
    return pd.DataFrame({"id": seconds.index, "step_types": lists, "seconds": seconds.array})


def _seconds(table: Table, named: bool) -> pd.Series[float] | float:
    """Durations, in the unit of the cell or else of the header; or as h:mm:ss or 1m30s."""
    if "seconds" not in table.cells:
        return math.nan
    cells = table.cells["seconds"]
    cells = cells[~cells.isin(_MISSING)]
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", table.headers["seconds"]))
    unit = TIME_UNITS.get("".join(words[-1:]).lower(), 1.0)
    scale = np.full(len(cells), unit)
    maybe_clock = not named and [*map(str.lower, words)] == ["time"]
    if re.search(r"[^\d.,]", "".join(texts := cells.tolist())):
        for row, text in enumerate(texts):
            if end := re.fullmatch(r"([\d.,e+ -]*[\d ])([^\W\d]+)", text.lower()):
                if end[2] in TIME_UNITS:  # One amount, whose decimal mark is the table's.
                    texts[row], scale[row] = end[1].strip(), TIME_UNITS[end[2]]
            elif (whole := seconds_in(text)) is not None:
                if ":" in text and 1 <= whole / 3600 < 24 and maybe_clock:
                    doubt = f"{quoted(text)} may be a time of day; if not, head it 'duration'."
                    table.refuse(cells.index[row], doubt)
                texts[row], scale[row] = "1", whole
        cells = type(cells)(texts, cells.index, name=cells.name)
    seconds = table.floats(cells, "a duration, such as 1.5, 200 ms or 0:01:30") * scale
    if len(wrong := seconds[~seconds.between(0, 1e12)]):
        table.refuse(wrong.index[0], f"the duration is {wrong.iloc[0]:g} s; write 0 to 1e12.")
    return seconds.reindex(table.cells.index)


def read_results(path: Source, planned: Iterable[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The outcomes of each check, and what pytest could not collect.

    A JUnit case may be planned by its pytest id or bare name.
    """
    sources = _sources(path)
    results: dict[str, list[str]] = {}
    if not _is_xml(sources[0][1]):
        table = parse_table(*sources[0], {"id": ID, "outcome": OUTCOME})
        cells = table.cells["outcome"]
        words = OUTCOME_WORDS
        if folded(table.headers["outcome"]) == "passed":  # Elsewhere 0 may be an exit code.
            words = OUTCOME_WORDS | {"1": "passed", "0": "failed"}
        for row, text in cells.drop_duplicates().items():
            if folded(text) not in words:
                table.refuse(row, f"the outcome is {quoted(text)}; write pass, fail or skip.")
        outcomes = cells.map({text: words[folded(text)] for text in cells.unique()})
        return {c: [word] for c, word in zip(table.unique("id"), outcomes, strict=True)}, []
    cases, wanted = _cases(sources), set(planned)
    dotted = {_dotted(check): check for check in sorted(wanted)}
    owners = cases.groupby("name")["id"].nunique().to_dict()
    for check, outcome, _, name, _ in cases.itertuples(index=False):
        if check not in wanted:
            check = dotted.get(check, name if name in wanted and owners[name] == 1 else check)
        results.setdefault(check, []).append(OUTCOME_WORDS[outcome])
    return results, cases["id"][cases["lost"]].tolist()


def _dotted(check: str) -> str:
    """A pytest or Maven id, as their JUnit reports spell it.

    >>> _dotted("tests/test_a.py::Suite::test_b[x/y]")
    'tests.test_a.Suite.test_b[x/y]'
    """
    path, bracket, parameters = check.partition("[")
    return re.sub(r"\.py::|::|[/#]", ".", path) + bracket + parameters


def _sources(path: Source) -> list[tuple[str, str | bytes]]:
    if not isinstance(path, str | os.PathLike) or not os.path.isdir(os.path.expanduser(path)):
        return [read_source(path)]
    reports = map(read_source, sorted(Path(path).expanduser().glob("*.xml")))
    if found := [(name, text) for name, text in reports if "<testsuite" in str(text)]:
        return found
    raise ValueError(f"The folder {path} holds no JUnit report; give a file.")


def _is_xml(content: str | bytes) -> bool:
    return isinstance(content, str) and bool(re.match(r"\s*<", content))


def _cases(sources: list[tuple[str, str | bytes]]) -> pd.DataFrame:
    rows = [row for name, text in sources for row in cases(name, str(text))]
    if not rows:
        raise ValueError(f"{sources[0][0]} has no test cases.")
    return pd.DataFrame(rows).set_axis(["id", "outcome", "seconds", "name", "lost"], axis=1)
