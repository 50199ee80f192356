"""The results of many runs of a test suite, oldest first. See docs/flaky-tests.md."""

from __future__ import annotations

import io
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from howsure._base.words import count, listed, shortened
from howsure._read.checks import Tries
from howsure._read.formats import TABLE, format_of
from howsure._read.numbers import is_number
from howsure._read.reading import Sources, listed_sources, natural, read
from howsure._read.results import File
from howsure._read.run_files import Runs, numbered, rounds, runs_in
from howsure._read.sources import Inputs
from howsure._read.tables import NoResults, Table, parse_table
from howsure._read.tools.table import ID, OUTCOME, outcomes_in

COLUMNS = {
    "id": ID,
    "run": ("run", "run id", "build", "build id", "pipeline"),
    "outcome": OUTCOME,
    "timestamp": ("timestamp", "date", "started", "started at", "created at"),
    "attempt": ("attempt", "run attempt", "try", "retry"),
    "failures": ("failures", "failed", "NumFailingRuns"),
    "passes": ("passes", "NumPassingRuns"),
    "runs": ("runs",),
}
# How much is known of the runs' order. Rows with no dates or numbers may be newest first.
Order = Literal["known", "either way", "unknown"]


@dataclass(frozen=True)
class Past:
    """Each run under its name; or, if only totals are known, each test's failures and runs."""

    runs: Runs = field(default_factory=list)
    totals: dict[str, tuple[int, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    order: Order = "known"


def read_past(reports: Sources | pd.DataFrame) -> Past:
    """Read one table of all the runs, or else the reports of each."""
    if isinstance(reports, pd.DataFrame):
        reports = io.StringIO(reports.to_csv(index=False))
    given = [Inputs.of(source) for source in listed_sources("reports", reports)]
    file = File(given[0].named) if given[0].named and len(given) == 1 else None
    if file and format_of(file, "tests").tool == TABLE:
        table = parse_table(file.name, file.content, COLUMNS, optional=[*COLUMNS][1:])
        if {"run", "outcome"} <= {*table.cells}:
            return _from_rows(table)
        if "failures" in table.cells and {"runs", "passes"} & {*table.cells}:
            return _from_totals(table)
        raise NoResults(
            f"{file.name} is no history; give it the columns run, id and outcome, or id, runs "
            "and failures, or give a file for each run."
        )
    reading = read("reports", given, "tests")
    runs, by = runs_in(reading)
    order = f", in the order {by}" if by else ""
    notes = [f"Read {count(len(reading.parts), 'file')} as {count(len(runs), 'run')}{order}."]
    others = [shortened(Path(name).name) for name in reading.passed_over]
    if others:
        notes.append(f"Passed over {listed(others, 3)}, as copies or in no known format.")
    faults = reading.remarks("fault")
    if faults:
        notes.append(f"Faults outside any test are not counted: {listed(faults, 3)}.")
    return Past(runs, notes=notes, order="known" if by else "unknown")


def _from_rows(table: Table) -> Past:
    """A row for each try."""
    runs_of, ids, words = table.filled("run"), table.filled("id"), outcomes_in(table, "outcome")
    for _, labels in table.rest.items():
        if _tells_apart(labels, runs_of, ids, words):
            ids = labels + " > " + ids
    tries = pd.concat([runs_of, ids, words], axis=1)
    if "attempt" in table.cells and all(map(is_number, table.cells["attempt"].unique())):
        tries = tries.loc[table.floats(table.cells["attempt"]).sort_values(kind="stable").index]
    found: dict[str, dict[str, Tries]] = defaultdict(lambda: defaultdict(Tries))
    for run, test, word in tries.to_numpy().tolist():
        found[run][test].outcomes.append(word)
    names, order = _oldest_first(table)
    runs = [
        run
        for name in names
        for run in rounds(f"run {name}".replace("run run", "run"), found[name])
    ]
    return Past(runs, order=order)


def _tells_apart(
    labels: pd.Series[str], runs: pd.Series[str], ids: pd.Series[str], words: pd.Series[str]
) -> bool:
    """Whether a column, such as the browser, makes several tests of one id.

    Its few words come again in most runs, and a test has several of them even when it passes.
    """
    runs_with = runs.groupby(labels).nunique()
    counts = all(map(str.isdigit, runs_with.index))  # It may count repeats.
    if 2 * runs_with.min() <= runs.nunique() or "" in runs_with or counts:
        return False
    passed = words == "passed"
    return bool(labels[passed].groupby([runs[passed], ids[passed]]).nunique().max() > 1)


def _oldest_first(table: Table) -> tuple[list[str], Order]:
    """The runs' names, by their timestamps or else by their numbers."""
    runs = table.cells["run"].drop_duplicates()
    names: list[str] = runs.tolist()
    order: Order = "either way"
    if all(map(is_number, names)):
        names, order = runs.loc[table.floats(runs).sort_values().index].tolist(), "known"
    elif numbered(names):
        names, order = sorted(names, key=natural), "known"
    if "timestamp" not in table.cells:
        return names, order
    try:
        starts = table.dates(table.filled("timestamp")).groupby(table.cells["run"]).min()
    except ValueError:
        if order == "known":  # The numbers will do.
            return names, order
        raise
    if starts.nunique() > 1:
        return sorted(names, key=starts.to_dict().__getitem__), "known"
    return names, order


def _from_totals(table: Table) -> Past:
    other = "runs" if "runs" in table.cells else "passes"
    failures, others = (table.counts(table.filled(name)) for name in ("failures", other))
    runs = others if other == "runs" else others + failures
    wrong = failures > runs
    if wrong.any():
        table.refuse(wrong.idxmax(), "give no more failures than runs.")
    rows = zip(table.unique("id"), failures, runs, strict=True)
    return Past(totals={test: (int(failed), int(ran)) for test, failed, ran in rows if ran})
