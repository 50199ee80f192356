"""Past results, a row a measurement: from a table, a `data.js`, or a folder of saved results."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from howsure._base.vocabulary import unit_in, unit_of
from howsure._base.words import listed, quoted
from howsure._read.benchmarks import Measure, measure
from howsure._read.builds import UNKNOWN
from howsure._read.reading import Part, Reading, natural, read
from howsure._read.results import File
from howsure._read.sources import Inputs
from howsure._read.tables import NoResults, Source, Table, folded, parse_table
from howsure._read.tools.table import BENCHMARKS, HARMLESS, direction_of, failed_rows

COLUMNS = ["commit", "date", "benchmark", "value", "unit", "higher_is_better", "guessed"]
HEADERS = {
    "commit": ("commit", "revision", "sha", "hash", "commit hash", "commit id", "build", "version"),
    "date": ("date", "timestamp", "datetime", "day"),
    "benchmark": ("benchmark", "name", "test", "case"),
    "value": ("value",),
    **{key: BENCHMARKS[key] for key in ("unit", "status", "exit code")},
}
MISSING = UNKNOWN | {"none", "fail", "failed", "error", "skip", "skipped"}
ASV_OWN = {"machine.json", "benchmarks.json"}
DATA_JS = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")
Row = tuple[str, Any, Measure]  # a commit, its date if that is known, and what was measured


def read_past(source: Source) -> pd.DataFrame:
    """The measurements, oldest commit first. `attrs` has notes, and what went unread."""
    given = Inputs.of(source)
    if given.named:
        file = File(given.named)
        history = _action(file) if DATA_JS.match(file.text) else _table(file)
    else:
        history = _saved(read("path", given, "benchmarks", alike=True))
    # As in a comparison, a benchmark's further units are added to its name.
    units = history["unit"].where(history["value"].notna())
    further = history[
        units.notna() & (units != units.groupby(history["benchmark"]).transform("first"))
    ]
    history.loc[further.index, "benchmark"] = further["benchmark"] + " (" + further["unit"] + ")"
    if history["date"].notna().all():
        first = history.groupby("commit")["date"].transform("min")
        history = history.loc[first.sort_values(kind="stable").index]
    elif history["commit"].str.fullmatch(r"\d{1,18}").all():
        history = history.sort_values("commit", key=lambda names: names.map(int), kind="stable")
    return history.reset_index(drop=True)


def _table(file: File) -> pd.DataFrame:
    """A long table has a column of values. In any other, each column of numbers is measured."""
    table, others = _all_columns(file)
    cells = table.cells
    commits = table.filled("commit" if "commit" in cells else "date")
    measured = ["value"] if "value" in cells else [h for h in others if _numeric(cells[h])]
    if not measured:
        raise ValueError(f"{file.name} has no column of numbers; head one 'value'.")
    names = table.filled("benchmark") if "benchmark" in cells else pd.Series("", cells.index)
    unused = []
    for header in (header for header in others if header not in measured):
        # A column that tells a commit's rows apart, such as the machine, is part of the name.
        apart = cells[header].groupby([commits, names]).nunique().max() > 1
        if apart and cells[header].nunique() < commits.nunique():
            names = (names + f" {header}=" + cells[header]).str.strip()
        else:
            unused.append(quoted(header))
    rows = pd.DataFrame({"commit": commits, "date": _dates(table), "unit": cells.get("unit", "")})
    failed = cells.index.isin(list(failed_rows(table)))
    parts = []
    for column in measured:
        header = table.headers[column]
        values = table.floats(cells[column][~(failed | cells[column].str.lower().isin(MISSING))])
        own = (names + f" {header}").str.strip() if len(measured) > 1 else names.replace("", header)
        parts.append(_in_base_units(rows.assign(benchmark=own, value=values), header))
    history = pd.concat(parts).sort_index(kind="stable", ignore_index=True)[COLUMNS]
    history.attrs["notes"] = [f"Not used: the column {listed(unused)}."] if unused else []
    return history


def _all_columns(file: File) -> tuple[Table, list[str]]:
    """The table with every column but those that only number or annotate rows; and our others."""

    def parsed(columns: dict[str, Any], required: str) -> Table:
        return parse_table(
            file.name, file.content, columns, optional=[*columns.keys() - {required}]
        )

    def only(header: str) -> str | Callable[[str], bool]:
        # As a name, "sort (10)" would stand for "sort (20)" too. A test must be short.
        bare = header.rpartition(" (")[0]  # Its unit may have come from a row of units.
        spelt = [header] if bare in ("", *table.headers.values(), *table.unused) else [header, bare]
        return (lambda cell: cell.strip() in spelt) if len(header) < 50 else header

    try:
        required = "commit"
        table = parsed(HEADERS, required)
    except NoResults as error:
        try:
            required = "date"
            table = parsed(HEADERS, required)
        except NoResults:
            raise ValueError(f"{error} A date will do too; or give a folder of results.") from None
    others = [header for header in table.unused if folded(header) not in HARMLESS]
    for header in (header for header, times in Counter(others).items() if times > 1):
        raise ValueError(f"{file.name} has two columns headed {quoted(header)}; rename one.")
    if others:
        table = parsed(HEADERS | {header: [only(header)] for header in others}, required)
    return table, others


def _numeric(cells: "pd.Series[str]") -> bool:
    """Whether most of a column is numbers, with a unit or not. An empty one never ran."""
    filled = cells[~cells.str.lower().isin(MISSING)].head(100)
    ends = filled.str.extract(r"^[-+]?[\d.,\s]+(?:[eE][-+]?\d+)?(\D*)$")[0].dropna()
    return 2 * sum(end in ("", "%") or bool(unit_in(f"({end})")) for end in ends) >= len(filled)


def _dates(table: Table) -> "pd.Series[pd.Timestamp]":
    if "date" not in table.cells:
        return pd.to_datetime(pd.Series(None, table.cells.index), utc=True)
    texts = table.filled("date")
    if texts.str.fullmatch(r"\d{9,13}(?:\.\d*)?").all():
        unix = texts.astype(float)
        return pd.to_datetime(unix, unit="ms" if unix.max() > 1e11 else "s", utc=True)
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    for row, text in texts[dates.isna()].items():
        table.refuse(row, f"the date is {quoted(text)}; write it as 2024-12-31, or as Unix time.")
    return dates


def _in_base_units(rows: pd.DataFrame, header: str) -> pd.DataFrame:
    """Rows of one column, each with its direction. A row's own unit wins over the header's."""
    bracketed = re.search(r"[(\[]([^\d(\[]*)[)\]]$", header)
    units = rows["unit"].replace("", bracketed[1] if bracketed else unit_in(header))
    codes, kinds = pd.MultiIndex.from_arrays([rows["benchmark"], units]).factorize()
    facts = pd.DataFrame(
        [(*unit_of(unit)[:2], *_way(direction_of(header, unit))) for _, unit in kinds],
        columns=["unit", "scale", "higher_is_better", "guessed"],
    )
    facts = facts.iloc[codes].set_index(rows.index)
    return rows.assign(**facts).assign(value=rows["value"] * facts["scale"])


def _way(higher: bool | None) -> tuple[bool, bool]:
    return bool(higher), higher is None


def _action(file: File) -> pd.DataFrame:
    """github-action-benchmark's page of suites. A custom tool's name says which way is better."""

    def rows(suites: dict[str, Any]) -> Iterator[Row]:
        for suite, entries in suites.items():
            for entry in entries:
                tool = entry.get("tool")
                better = {"customBiggerIsBetter": True, "customSmallerIsBetter": False}
                for bench in entry["benches"]:
                    unit = bench.get("unit", "").partition("\t")[0]  # Go's others may follow.
                    each = measure(
                        bench["name"], bench["value"], unit, better.get(tool), package=suite
                    )
                    yield entry["commit"]["id"], entry["date"], each

    data = File.holding(file.name, file.text.partition("=")[2].strip().removesuffix(";")).json
    try:
        return _frame(file.name, list(rows(data["entries"])))
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(
            f"{file.name} is not as github-action-benchmark writes it: {error!r}."
        ) from None


def _saved(reading: Reading) -> pd.DataFrame:
    """A file's commit is the one that it names, or a hash in its path, or else its own name."""
    paths = [os.path.abspath(part.name) for part in reading.parts]
    top = os.path.commonpath([os.path.dirname(path) for path in paths])

    def label(name: str) -> str:
        inside = Path(os.path.relpath(name, top))
        found = re.search(r"(?<![^\W_])(?=\d*[a-f])[0-9a-f]{7,40}(?![^\W_])", str(inside))
        return found[0] if found else inside.parts[0] if inside.parts[1:] else inside.stem

    rows: list[Row] = []
    unread = []
    for part in sorted(reading.parts, key=lambda part: natural(part.name)):
        own, (date, _) = Reading([part]), _about(part)
        named = [
            commit for commit in own.remarks("commit") if commit not in ("unversioned", "unknown")
        ]
        commit = named[0] if named else label(part.name)
        rows += [
            (commit, date, replace(each, package=" ".join([each.package, *each.setting]).strip()))
            for each in own.measures
        ]
        unread += [f"{Path(part.name).name}: {fault}" for fault in own.remarks("fault")]
    labels = {label(part.name) for part in reading.parts}
    suffixes = {Path(part.name).suffix for part in reading.parts}
    others = [Path(name) for name in reading.passed_over if Path(name).name not in ASV_OWN]
    # A file like the others, of a build that has no results, is likely a run that broke.
    lost = [path for path in others if path.suffix in suffixes and label(str(path)) not in labels]
    unread += [f"{path.name} is in no known format" for path in lost]
    history = _frame(top, rows)
    passed = [*dict.fromkeys(path.name for path in others if path not in lost)]
    passed += reading.remarks("unread")
    notes = [f"Not used: {listed(passed)}."] if passed else []
    history.attrs = {"unread": unread, "notes": notes}
    if any(part.tool == "hyperfine" for part in reading.parts):  # Its names are command lines.
        history.attrs["commands"] = history["benchmark"].unique().tolist()
    return history


def _about(part: Part) -> tuple[Any, str]:
    """The date and the machine, where a tool's file has them."""
    if part.tool not in ("asv", "pytest-benchmark", "Google Benchmark"):
        return None, ""
    data = File(part.source).json
    if part.tool == "asv":
        return data.get("date"), data.get("params", {}).get("machine", "")
    if part.tool == "pytest-benchmark":
        return data.get("commit_info", {}).get("time") or data.get("datetime"), ""
    return data.get("context", {}).get("date"), ""


def _frame(source: str, rows: list[Row]) -> pd.DataFrame:
    """Measures under the names that a comparison gives them. A date is text, or Unix ms."""
    if not rows:
        raise ValueError(f"{source} holds no benchmark's results.")
    packages = Counter(name for _, name in {(each.package, each.name) for _, _, each in rows})

    def name(each: Measure) -> str:
        return f"{each.package}.{each.name}" if packages[each.name] > 1 else each.name

    dates = {
        date: pd.to_datetime(
            date, unit=None if isinstance(date, str) else "ms", utc=True, errors="coerce"
        )
        for date in {row[1] for row in rows} - {None}
    }
    table = [
        (commit, dates.get(date), name(m), m.value, m.unit, *_way(m.higher_is_better))
        for commit, date, m in rows
    ]
    history = pd.DataFrame(table, columns=COLUMNS).astype({"value": float})
    return history.assign(date=pd.to_datetime(history["date"], utc=True))
