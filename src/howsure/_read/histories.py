"""Past results, a row a measurement: from a table, a `data.js`, or a folder of saved results."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from howsure._base.arguments import parse_number
from howsure._base.words import listed
from howsure._read.benchmarks import Measure, identified, measure
from howsure._read.history_table import table_rows
from howsure._read.numbers import is_number
from howsure._read.order import Order, in_order
from howsure._read.reading import Part, Reading, natural, read
from howsure._read.results import File
from howsure._read.sources import Inputs, Source

COLUMNS = ["commit", "date", "benchmark", "value", "unit", "higher_is_better", "setup", "tied"]
ASV_OWN = {"machine.json", "benchmarks.json"}
DATA_JS = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")
DATA_JSON = re.compile(r'\s*\{\s*"(?:lastUpdate|repoUrl|entries)"')  # its external-data-json-path
HASH_IN_PATH = re.compile(r"(?<![^\W_])(?=\d*[a-f])[0-9a-f]{7,40}(?![^\W_])")
NO_TIMES = "_stddev", "_cv", "_BigO", "_RMS"  # among Google Benchmark's summaries
CUSTOM_TOOLS = {"customBiggerIsBetter": True, "customSmallerIsBetter": False}


class Run(NamedTuple):
    """What was measured of a commit at one time."""

    commit: str
    date: Any  # as text or Unix ms, if it is known
    measures: list[Measure]
    machine: str = ""
    number: str = ""  # a name whose numbers put it in order


def read_past(source: Source, order: Order | None = None) -> pd.DataFrame:
    """The measurements, oldest commit first. `attrs` has notes, and what went unread."""
    given = Inputs.of(source)
    if given.named:
        file = File(given.named)
        is_action = DATA_JS.match(file.text) or DATA_JSON.match(file.text)
        history = _action(file) if is_action else table_rows(file)
    else:
        history = _saved(read("path", given, "benchmarks", alike=True))
    about, history.attrs = history.attrs, {}
    # As in a comparison, a benchmark's further units are added to its name.
    units = history["unit"].where(history["value"].notna())
    further = history[
        units.notna() & (units != units.groupby(history["benchmark"]).transform("first"))
    ]
    history.loc[further.index, "benchmark"] = further["benchmark"] + " (" + further["unit"] + ")"
    history = in_order(history, order, history.get("number"))[COLUMNS]
    history.attrs = about
    return history


def _action(file: File) -> pd.DataFrame:
    """github-action-benchmark's page of suites, each with an entry for every run."""
    text = DATA_JS.sub("", file.text, count=1) if DATA_JS.match(file.text) else file.text
    data = File.holding(file.name, text.strip().removesuffix(";")).json
    runs = []
    try:
        for suite, entries in data["entries"].items():
            labelled = _told_apart_by_extra(entries)
            runs += [
                Run(entry["commit"]["id"], entry["date"], [*_benches(suite, entry, labelled)])
                for entry in entries
            ]
        if any(map(_backfilled, data["entries"].values())):
            runs = [run._replace(date=None) for run in runs]
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(
            f"{file.name} is not as github-action-benchmark writes it: {error!r}."
        ) from None
    return _frame(file.name, runs, suites=True)


def _backfilled(entries: list[dict[str, Any]]) -> bool:
    """Whether three commits in a row were first measured after a later one, enough for a level.

    Then neither clock gives the order, for a commit's timestamp may be from before a rebase.
    """
    commits = (entry["commit"] for entry in sorted(entries, key=lambda entry: entry["date"]))
    stamps = pd.Series(
        [*{each["id"]: each.get("timestamp") for each in commits}.values()], dtype=object
    )
    times = pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce")
    return bool(((times < times.cummax()).rolling(3).sum() == 3).any())


def _told_apart_by_extra(entries: list[dict[str, Any]]) -> set[str]:
    """The names that repeat within entries, each time with a lasting `extra` of its own.

    An `extra` that counts rounds or holds a time changes from entry to entry, and tells nothing.
    """
    repeats: dict[str, list[list[str]]] = defaultdict(list)
    for entry in entries:
        extras = defaultdict(list)
        for bench in entry["benches"]:
            extras[bench["name"]].append(str(bench.get("extra", "")))
        for name, own in extras.items():
            if len(own) > 1:
                repeats[name].append(own)
    return {
        name
        for name, lists in repeats.items()
        if all(len(set(own)) == len(own) for own in lists)
        and len(set().union(*lists)) == max(map(len, lists))
    }


def _benches(suite: str, entry: dict[str, Any], labelled: set[str]) -> Iterator[Measure]:
    """An entry's results. A name may still repeat; a scan tells whether that could matter."""
    tool = entry.get("tool", "")
    for bench in entry["benches"]:
        name, extra = bench["name"], str(bench.get("extra", ""))
        if tool == "googlecpp" and name.endswith(NO_TIMES):
            continue
        unit = bench.get("unit", "").partition("\t")[0]  # Go's others may follow.
        threads = re.search(r"\d+ procs|threads: \d+", extra)
        origin = threads[0] if threads else ""
        if name in labelled and tool in CUSTOM_TOOLS:  # Its `extra` is the user's own.
            origin = " ".join(extra.split())
        higher = CUSTOM_TOOLS.get(tool)
        failed = tool == "googlecpp" and extra.startswith("iterations: 0\n")  # Its time is 0.
        value = None if failed else bench["value"]
        if isinstance(value, str) and is_number(value, "."):  # as a custom tool may write it
            value = parse_number(value, ".")
        yield measure(name, value, unit, higher, package=suite, origin=origin)


def _saved(reading: Reading) -> pd.DataFrame:
    """A file's commit is the one that it names, or a hash in its path, or else its own name."""
    paths = [os.path.abspath(part.name) for part in reading.parts]
    top = os.path.commonpath([os.path.dirname(path) for path in paths])

    def label(name: str) -> str:
        return _in_path(Path(os.path.relpath(name, top)))[0]

    runs, unread = [], []
    for part in sorted(reading.parts, key=lambda part: natural(part.name)):
        own, (date, machine) = Reading([part]), _about(part)
        commit, number = _in_path(Path(os.path.relpath(part.name, top)))
        named = [each for each in own.remarks("commit") if each not in ("unversioned", "unknown")]
        runs.append(Run(named[0] if named else commit, date, own.measures, machine, number))
        unread += [f"{Path(part.name).name}: {fault}" for fault in own.remarks("fault")]
    labels = {label(part.name) for part in reading.parts}
    suffixes = {Path(part.name).suffix for part in reading.parts}
    others = [Path(name) for name in reading.passed_over if Path(name).name not in ASV_OWN]
    # A file like the others, of a build that has no results, is likely a run that broke.
    lost = {
        path: f"{path.name} is in no known format"
        for path in others
        if path.suffix in suffixes and label(str(path)) not in labels
    }
    history = _frame(top, runs)
    passed = [*dict.fromkeys(path.name for path in others if path not in lost)]
    passed += reading.remarks("unread")
    notes = [f"Not used: {listed(passed)}."] if passed else []
    history.attrs |= {"unread": [*unread, *lost.values()], "notes": notes}
    if any(part.tool == "hyperfine" for part in reading.parts):  # Its names are command lines.
        history.attrs["commands"] = history["benchmark"].unique().tolist()
    return history


def _in_path(path: Path) -> tuple[str, str]:
    """The build that a file's path names, and the part of it whose numbers may order the builds.

    >>> _in_path(Path("2024/07-1a2b3c4/go/out.txt")), _in_path(Path("run9/out.txt"))
    (('1a2b3c4', '2024/07-'), ('run9', 'run9'))
    """
    parts = [*path.parent.parts, path.stem]
    for depth, part in enumerate(parts):
        found = HASH_IN_PATH.search(part)
        if found:
            return found[0], "/".join([*parts[:depth], part.replace(found[0], "")])
    return parts[0], parts[0]


def _about(part: Part) -> tuple[Any, str]:
    """The date and the machine, where a tool's file has them."""
    if part.tool not in (
        "asv",
        "pytest-benchmark",
        "Google Benchmark",
        "pyperf",
        "BenchmarkDotNet",
    ):
        return None, ""
    data = File(part.source).json
    if part.tool == "asv":  # A machine may keep its name and change its processor.
        return data.get("date"), data.get("params", {}).get("cpu", "")
    if part.tool == "pyperf":
        return None, data.get("metadata", {}).get("cpu_model_name", "")
    if part.tool == "BenchmarkDotNet":
        return None, data.get("HostEnvironmentInfo", {}).get("ProcessorName", "")
    if part.tool == "pytest-benchmark":
        cpu = data.get("machine_info", {}).get("cpu", {}).get("brand_raw", "")
        return data.get("commit_info", {}).get("time") or data.get("datetime"), cpu
    return data.get("context", {}).get("date"), data.get("context", {}).get("host_name", "")


def _frame(source: str, runs: list[Run], *, suites: bool = False) -> pd.DataFrame:
    """Measures under the names that a comparison gives them, but through all their versions.

    With `suites`, a measure's package is no part of what its command prints.
    """
    builds: dict[str, list[tuple[Run, Measure]]] = {}
    for run in runs:
        builds.setdefault(run.commit, []).extend((run, each) for each in run.measures)
    named = identified(*([replace(m, version="") for _, m in rows] for rows in builds.values()))
    dates = {
        date: pd.to_datetime(
            date, unit=None if isinstance(date, str) else "ms", utc=True, errors="coerce"
        )
        for date in {run.date for run in runs} - {None}
    }
    table, printed = [], {}
    for rows, labelled in zip(builds.values(), named, strict=True):
        for (run, each), own in zip(rows, labelled, strict=True):
            setup = " ".join(filter(None, [each.version, each.origin, run.machine]))
            measured = own.name, each.value, each.unit, each.higher_is_better
            table.append((run.commit, dates.get(run.date), *measured, setup, run.number))
            if own.name != each.name and (suites or not each.package):
                printed[own.name] = each.name
    if not table:
        raise ValueError(f"{source} holds no benchmark's results.")
    history = pd.DataFrame(table, columns=[*COLUMNS[:-1], "number"]).astype({"value": float})
    history = history.assign(date=pd.to_datetime(history["date"], utc=True))
    history.attrs = {"printed": printed}
    return history
