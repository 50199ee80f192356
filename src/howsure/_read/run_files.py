"""Which reports make up each run of a test suite, and in what order the runs came."""

import os
import re
import string
from collections import defaultdict
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from howsure._read.checks import Tries, outcomes, projects
from howsure._read.reading import Part, Reading, natural
from howsure._read.results import Case, File
from howsure._read.retries import with_retries

Run = dict[str, list[bool]]  # whether each try at each test failed; a skip is no try
Runs = list[tuple[str, Run]]  # under their names
EARLIER_TRIES = "test_attempts"  # where Bazel moves them
_STARTED = re.compile(r"""(?:\btimestamp=|"Time": ?)["']([^"']+)""")  # in JUnit, and Go's events


class _Report(NamedTuple):
    part: Part
    path: Path  # from the folder that holds them all
    start: float  # in seconds; 0 unless every report has a timestamp

    @property
    def folder(self) -> str:
        """The outermost, if it is in one."""
        return self.path.parts[0] if len(self.path.parts) > 1 else ""


def runs_in(reading: Reading) -> tuple[Runs, str]:
    """The runs, oldest first; and what gave that order, if anything did."""
    parts = [part for part in map(_uncached, reading.parts) if part.results]
    if not parts:
        outcomes([reading], [])  # It says why, if there are no tests.
        return [], ""
    given = [part.name for part in parts]
    listed = given not in (sorted(given), sorted(given, key=Path), sorted(given, key=str.casefold))
    folders = _folders(_reports(parts))
    names = [reports[0].path.parts[0] for reports in folders]
    order, by = _order(names, [min(each.start for each in f) for f in folders], listed)
    passes = _passes([folders[n] for n in order])
    tries = outcomes([Reading([each.part for each in reports]) for reports in passes], [])
    distinct = _sharing_an_id(tries)
    firsts = [reports[0] for reports in passes]
    found = [
        rounds(str(first.path), each, distinct) for first, each in zip(firsts, tries, strict=True)
    ]
    runs = _by_folder(firsts, found)
    if runs is not None:
        return runs, by
    # A folder holds many runs: perhaps a month's, or perhaps a platform's.
    names = [str(first.path) if numbered(names) else first.path.name for first in firsts]
    order, by = _order(names, [first.start for first in firsts], listed)
    return [run for n in order for run in found[n]], by


def numbered(names: list[str]) -> bool:
    """Whether names part at a number, as run-9 and run-10 do, and not at a hash or a word."""
    start = len(os.path.commonprefix(names).rstrip(string.digits))  # noqa: RUF071
    with_number = [name for name in names if re.match(r"\d+(?![\da-f])", name[start:])]
    return len(with_number) == len(names) or len({*names}) == 1


def _order(names: list[str], starts: list[float], listed: bool) -> tuple[list[int], str]:
    """Their places, oldest first. A list that is not in alphabetical order is the user's word."""
    order, by = [*range(len(names))], "given"
    if not listed:
        order.sort(key=lambda n: natural(names[n]))
        by = "of their names" if numbered(names) else ""
    if len({*starts}) > 1:
        return sorted(order, key=starts.__getitem__), "of their timestamps"
    return order, by


def _uncached(part: Part) -> Part:
    """A result from a cache is no run."""
    return part._replace(found=[e for e in part.found if not (isinstance(e, Case) and e.cached)])


def _reports(parts: list[Part]) -> list[_Report]:
    top = os.path.commonpath([os.path.dirname(os.path.abspath(part.name)) for part in parts])
    found = [_STARTED.search(File(part.source).text[:4096]) for part in parts]
    stamps = pd.Series([stamp[1] if stamp else "" for stamp in found])
    times = pd.to_datetime(stamps, format="mixed", utc=True, errors="coerce")
    starts = [time.timestamp() for time in times] if times.notna().all() else [0] * len(parts)
    paths = [Path(os.path.relpath(part.name, top)) for part in parts]
    return [*map(_Report, parts, paths, starts)]


def _folders(reports: list[_Report]) -> list[list[_Report]]:
    """Each folder's reports, with first tries before retries; and each lone report by itself."""
    folders: dict[object, list[_Report]] = defaultdict(list)
    for number, report in enumerate(reports):
        folders[report.folder or number].append(report)
    for inside in folders.values():
        inside.sort(key=lambda report: natural(str(report.path)))
        if not numbered([str(report.path) for report in inside]):
            inside.sort(key=lambda report: (-_tests_run(report.part), len(report.path.parts)))
        inside.sort(key=lambda report: (EARLIER_TRIES not in report.path.parts, report.start))
    return [*folders.values()]


def _tests_run(part: Part) -> int:
    return sum(isinstance(each, Case) and each.outcomes != ("skipped",) for each in part.found)


def _passes(folders: list[list[_Report]]) -> list[list[_Report]]:
    """The reports of each pass through the tests: to a folder's end, or until they recur."""
    merged = iter(with_retries([report.part for folder in folders for report in folder]))
    folders = [[report._replace(part=next(merged)) for report in folder] for folder in folders]
    project_of = projects([Reading([report.part for report in folder]) for folder in folders])
    passes: list[list[_Report]] = []
    seen = set[tuple[str, str]]()
    for report in (report for folder in folders for report in folder if report.part.results):
        ids = {(project_of(e), e.id) for e in report.part.found if isinstance(e, Case)}
        if not passes or report.folder != passes[-1][0].folder or 2 * len(ids & seen) > len(ids):
            passes.append([])
            seen = set()
        passes[-1].append(report)
        seen |= ids
    return passes


def _by_folder(firsts: list[_Report], passes: list[Runs]) -> Runs | None:
    """A run for each folder. None if tests come again in one with no failure to retry."""
    joined: Runs = []
    last = ""
    for first, runs in zip(firsts, passes, strict=True):
        if first.folder and first.folder == last:
            run = joined[-1][1]
            for _, again in runs:
                failed = [test for test in again if test in run and run[test][-1]]
                if not failed:
                    return None
                run |= again | run | {test: run[test] + again[test] for test in failed}
        elif runs:
            last = first.folder
            joined += [(last or name, {**run}) for name, run in runs]
    return joined


def _sharing_an_id(runs: list[dict[str, Tries]]) -> set[str]:
    """The ids that may stand for several tests.

    Gradle writes each try as a case, but repeats an id only after a failure, and so not always.
    """
    once, repeated, after_a_pass = set[str](), set[str](), set[str]()
    for test, tries in (each for run in runs for each in run.items()):
        (repeated if tries.cases > 1 else once).add(test)
        if tries.cases > 1 and "passed" in tries.outcomes[:-1]:
            after_a_pass.add(test)
    return (repeated - once) | after_a_pass


def rounds(
    name: str, found: dict[str, Tries], distinct: Container[str] = ()
) -> list[tuple[str, Run]]:
    """One run; or several, if every test was repeated though it passed, as by go test -count."""
    run = {
        test: [word != "passed" for word in tries.outcomes if word != "skipped"]
        for test, tries in found.items()
    }
    run = {test: tries for test, tries in run.items() if tries}
    fewest = min(map(len, run.values()), default=0)
    if fewest > 1 and not all(all(tries[:-1]) for tries in run.values()):
        return [
            (f"{name} #{n + 1}", {test: [run[test][n]] for test in run if n < len(run[test])})
            for n in range(max(map(len, run.values())))
        ]
    # Cases that share an id may be different tests, so one's pass does not clear another.
    run = {test: [any(tries)] if test in distinct else tries for test, tries in run.items()}
    return [(name, run)] if run else []
