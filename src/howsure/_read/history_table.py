"""A history in a table: a long one with a column of values, or a wide one with one a benchmark."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace

import pandas as pd

from howsure._base.vocabulary import unit_in, unit_of
from howsure._base.words import listed, quoted
from howsure._read.builds import UNKNOWN
from howsure._read.headers import Columns
from howsure._read.numbers import is_number, number_and_unit
from howsure._read.order import COUNTERS, DATES
from howsure._read.results import File
from howsure._read.tables import NoResults, Table, folded, parse_table
from howsure._read.tools.table import BENCHMARKS, HARMLESS, direction_of, failed_rows

COMMITS = ("commit", "revision", "sha", "hash", "commit hash", "commit id", "commit sha", "git sha")
BUILDS = ("build", "version", "build number", "build no", "build id")
HEADERS: Columns = {
    "date": DATES,
    "benchmark": ("benchmark", "name", "test", "case"),
    "value": ("value",),
    **{key: BENCHMARKS[key] for key in ("unit", "status", "exit code")},
}
MISSING = UNKNOWN | {"none", "fail", "failed", "error", "skip", "skipped"}
# Columns that say what a run was made on, and words that head a label. Neither is a measurement.
SETUPS = {"machine", "host", "hostname", "runner", "os", "platform", "compiler", "python"}
LABELS = {"id", "number", "no", "nr", "version", "pr", "mr", "pull", "job", "release", "tag"}
SPREADS = {"stddev", "stdev", "std", "sd", "stderr", "deviation"}  # of another column's numbers


def table_rows(file: File) -> pd.DataFrame:
    """A row a measurement, in the file's order, with the build's `number` if a column has one."""
    table = _dated(_parsed(file))
    cells, rest = table.cells, table.rest
    for header in rest.columns[rest.columns.duplicated()]:
        raise ValueError(f"{file.name} has two columns headed {quoted(header)}; rename one.")
    commits = table.filled("commit" if "commit" in cells else "date")
    counters = [h for h in table.unused if _counts_builds(h, rest[h], commits)]
    others = [h for h in table.unused if h not in counters and folded(h) not in HARMLESS]
    names = table.filled("benchmark") if "benchmark" in cells else pd.Series("", cells.index)
    if "value" in cells:
        measured = {table.headers["value"]: cells["value"]}
    else:
        measured = {h: rest[h] for h in others if _is_measured(h, rest[h], [commits, names])}
        measured = {h: measured[h] for h in measured if SPREADS.isdisjoint(_words(h))} or measured
    if not measured:
        raise ValueError(f"{file.name} has no column of numbers; head one 'value'.")
    rows = pd.DataFrame({"commit": commits, "date": pd.NaT, "setup": ""})
    unused = []
    for header in (header for header in others if header not in measured):
        # A column that tells a commit's rows apart, such as the machine, is part of the name.
        column = rest[header]
        apart = column.groupby([commits, names]).nunique().max() > 1
        if apart and column.nunique() < commits.nunique():
            names = (names + f" {header}=" + column).str.strip()
        elif folded(header) in SETUPS or folded(header) in ("cpu", "benchmarkversion"):
            rows["setup"] = (rows["setup"] + " " + column).str.strip()
        else:
            unused.append(quoted(header))
    if "date" in cells:
        rows["date"] = table.dates(table.filled("date"))
    if counters or commits.str.fullmatch(r"\d+").all():
        rows["number"] = rest[counters[0]] if counters else commits
    parts = []
    for header, column in measured.items():
        own = (names + f" {header}").str.strip() if len(measured) > 1 else names.replace("", header)
        parts.append(rows.assign(benchmark=own, **_values(table, header, column, own)))
    history = pd.concat(parts).sort_index(kind="stable", ignore_index=True)
    history.attrs["notes"] = [f"Not used: the column {listed(unused)}."] if unused else []
    return history


def _parsed(file: File) -> Table:
    """The table, whose builds go by their commits, or else by their numbers, or else by date."""

    def parsed(columns: Columns, required: str) -> Table:
        optional = [column for column in columns if column != required]
        return parse_table(file.name, file.content, columns, optional=optional)

    try:
        return parsed({"commit": COMMITS, **HEADERS}, "commit")
    except NoResults as error:
        cause = error
    with contextlib.suppress(NoResults):
        table = parsed({"commit": BUILDS, **HEADERS}, "commit")
        if not unit_in(table.headers["commit"]):
            return table
    try:
        return parsed(HEADERS, "date")
    except NoResults:
        raise ValueError(f"{cause} A date will do too; or give a folder of results.") from None


def _dated(table: Table) -> Table:
    """A column of ISO dates gives the order whatever its header, if it is the only one."""
    found = [h for h, cells in table.rest.items() if cells.str.match(r"\d{4}-\d\d-\d\d").all()]
    if "date" in table.cells or len(found) != 1:
        return table
    cells, rest = table.cells.assign(date=table.rest[found[0]]), table.rest.drop(columns=found)
    return replace(table, cells=cells, rest=rest)


def _words(header: str) -> list[str]:
    """Its words in small letters, without a unit in brackets."""
    bare = re.sub(r"\(.*\)|\[.*\]", "", header).replace("StdDev", "stddev")
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", bare)]


def _is_counter(header: str) -> bool:
    """As a header, "build (s)" is a measurement, and "build" is not."""
    return folded(header) in map(folded, COUNTERS) and not unit_in(header)


def _counts_builds(header: str, cells: pd.Series[str], commits: pd.Series[str]) -> bool:
    """Whether a column numbers the builds, so that no two commits share a number."""
    if not (_is_counter(header) or folded(header) == "run"):
        return False
    whole = cells.drop_duplicates().str.fullmatch(r"#?\d+").all()
    return bool(whole and commits.groupby(cells).nunique().max() == 1)


def _is_measured(header: str, cells: pd.Series[str], keys: list[pd.Series[str]]) -> bool:
    """Whether a column is mostly numbers that label nothing. An empty one never ran."""
    filled = cells[~cells.str.lower().isin(MISSING)].head(100)
    parts = [number_and_unit(text) for text in filled]
    numbers = [is_number(number) and _is_unit(unit) for number, unit in parts]
    if 2 * sum(numbers) < len(filled):
        return False
    if unit_in(header) or any(unit for _, unit in parts):
        return True
    if folded(header) in SETUPS or header.endswith("#") or "".join(_words(header)[-1:]) in LABELS:
        return False
    if _counts_by_one(cells.groupby(keys[0], sort=False).first()):
        return False
    # A parameter, such as the number of threads, has the same few values in every build.
    own = cells.groupby(keys).nunique()
    return not (len(own) > 1 and own.median() == cells.nunique() > 1)


def _counts_by_one(cells: pd.Series[str]) -> bool:
    """Whether each build has the next whole number, as no measurement does for long."""
    steps = pd.to_numeric(cells, errors="coerce").diff().iloc[1:]
    return len(steps) >= 10 and set(steps) in ({1}, {-1})


def _is_unit(unit: str) -> bool:
    return unit in ("", "%") or bool(unit_in(f"({unit})"))


def _values(
    table: Table, header: str, cells: pd.Series[str], names: pd.Series[str]
) -> pd.DataFrame:
    """One column's values in base units, each with its direction. A row's own unit comes first."""
    bracketed = re.search(r"[(\[]([^\d(\[]*)[)\]]$", header)
    units = table.cells.get("unit", pd.Series("", cells.index))
    units = units.replace("", bracketed[1] if bracketed else unit_in(header))
    ran = ~(cells.index.isin(list(failed_rows(table))) | cells.str.lower().isin(MISSING))
    read = table.quantities(cells[ran], units[ran], names[ran])
    codes, kinds = pd.factorize(read["unit"].reindex(cells.index).fillna(units))
    facts = pd.DataFrame(
        [(*unit_of(unit)[:2], direction_of(header, unit)) for unit in kinds],
        columns=["unit", "scale", "higher_is_better"],
    )
    facts = facts.iloc[codes].set_index(cells.index)
    return facts.assign(value=read["number"] * facts["scale"]).drop(columns="scale")
