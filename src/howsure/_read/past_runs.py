"""The results of many runs of a test suite, oldest first. See docs/flaky-tests.md."""

import io
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from howsure._base.vocabulary import OUTCOME_WORDS
from howsure._base.words import count, listed, quoted, shortened
from howsure._read.checks import Tries, outcomes
from howsure._read.formats import TABLE, format_of
from howsure._read.reading import Part, Reading, Sources, listed_sources, natural, read
from howsure._read.results import Case, File
from howsure._read.sources import Inputs
from howsure._read.tables import NoResults, Table, folded, parse_table
from howsure._read.tools.table import ID, OUTCOME

Run = dict[str, list[bool]]  # whether each try at each test failed; a skip is no try
COLUMNS = {
    "id": ID,
    "run": ("run", "run id", "build", "build id", "pipeline"),
    "outcome": OUTCOME,
    "failures": ("failures", "failed", "NumFailingRuns"),
    "passes": ("passes", "NumPassingRuns"),
    "runs": ("runs",),
}
_STARTED = re.compile(r'(?:\btimestamp=|"Time": ?)"([^"]+)"')  # in JUnit, and in Go's events


@dataclass(frozen=True)
class Past:
    """Each run under its name; or, if only totals are known, each test's failures and runs."""

    runs: list[tuple[str, Run]] = field(default_factory=list)
    totals: dict[str, tuple[int, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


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
    groups, order = _grouped(reading.parts)
    tries = outcomes([Reading(parts) for _, parts in groups] or [reading], [])
    runs = [
        run for (name, _), each in zip(groups, tries, strict=True) for run in _rounds(name, each)
    ]
    notes = [f"Read {count(len(reading.parts), 'file')} as {count(len(runs), 'run')}, {order}."]
    others = [shortened(Path(name).name) for name in reading.passed_over]
    if others:
        notes.append(f"Passed over {listed(others, 3)}, as copies or in no known format.")
    faults = reading.remarks("fault")
    if faults:
        notes.append(f"Faults outside any test are not counted: {listed(faults, 3)}.")
    return Past(runs, notes=notes)


def _grouped(parts: list[Part]) -> tuple[list[tuple[str, list[Part]]], str]:
    """Each run's name and files. A run ends with its folder, or where its tests come again."""
    names, order = [part.name for part in parts], "in the order given"
    if names in (sorted(names), sorted(names, key=Path), sorted(names, key=str.casefold)):
        parts, order = sorted(parts, key=lambda p: natural(p.name)), "in the order of their names"
    top = os.path.commonpath([os.path.dirname(os.path.abspath(name)) for name in names])
    groups: list[tuple[str, list[Part]]] = []
    seen, last = set[str](), None
    for part in parts:
        ids = {each.id for each in part.found if isinstance(each, Case)}
        if not ids:
            continue
        *folders, name = Path(os.path.relpath(part.name, top)).parts
        if folders[:1] != last or 2 * len(ids & seen) > len(ids):
            own = folders[0] if folders and folders[:1] != last else os.path.join(*folders, name)
            groups.append((own, []))
            seen, last = set(), folders[:1]
        groups[-1][1].append(part)
        seen |= ids
    stamps = [_started(files[0]) for _, files in groups]
    times = pd.to_datetime(pd.Series(stamps), format="ISO8601", utc=True, errors="coerce")
    if times.notna().all() and times.nunique() > 1:
        return [groups[n] for n in times.argsort(kind="stable")], "in the order of their timestamps"
    return groups, order


def _started(part: Part) -> str:
    found = _STARTED.search(File(part.source).text[:4096])
    return found[1] if found else ""


def _rounds(name: str, found: dict[str, Tries]) -> list[tuple[str, Run]]:
    """One run; or several, if every test was repeated though it passed, as by go test -count."""
    run = {
        test: [word != "passed" for word in tries.outcomes if word != "skipped"]
        for test, tries in found.items()
    }
    run = {test: tries for test, tries in run.items() if tries}
    rounds = min(map(len, run.values()), default=0)
    if rounds > 1 and not all(all(tries[:-1]) for tries in run.values()):
        return [
            (f"{name} #{n + 1}", {test: [run[test][n]] for test in run if n < len(run[test])})
            for n in range(max(map(len, run.values())))
        ]
    # Cases that share an id may be different tests, so one's pass does not clear another.
    run = {test: [any(tries)] if found[test].cases > 1 else tries for test, tries in run.items()}
    return [(name, run)] if run else []


def _from_rows(table: Table) -> Past:
    """A row for each try. Numbered runs are put in order, and others stay as they come."""
    words = OUTCOME_WORDS
    if folded(table.headers["outcome"]) == "passed":
        words = words | {"1": "passed", "0": "failed"}
    for row, text in table.cells["outcome"].drop_duplicates().items():
        if folded(text) not in words:
            table.refuse(row, f"the outcome is {quoted(text)}; write pass, fail or skip.")
    found: dict[str, dict[str, Tries]] = defaultdict(lambda: defaultdict(Tries))
    columns = table.filled("run"), table.filled("id"), table.cells["outcome"]
    for run, test, text in zip(*(column.tolist() for column in columns), strict=True):
        found[run][test].outcomes.append(words[folded(text)])
    numbered = len({re.sub(r"\d+", "0", name) for name in found}) == 1
    names = sorted(found, key=natural) if numbered else found
    runs = [
        run
        for name in names
        for run in _rounds(f"run {name}".replace("run run", "run"), found[name])
    ]
    return Past(runs)


def _from_totals(table: Table) -> Past:
    other = "runs" if "runs" in table.cells else "passes"
    failures, others = (table.floats(table.filled(name)) for name in ("failures", other))
    runs = others if other == "runs" else others + failures
    wrong = (failures % 1 != 0) | (runs % 1 != 0) | (failures < 0) | (failures > runs)
    if wrong.any():
        table.refuse(wrong.idxmax(), "give whole numbers, with no more failures than runs.")
    rows = zip(table.unique("id"), failures, runs, strict=True)
    return Past(totals={test: (int(failed), int(ran)) for test, failed, ran in rows if ran})
