"""Criterion's sample.json and raw.csv, and what it prints."""

import re
import statistics
from collections.abc import Iterator

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found
from howsure._read.tables import NoResults, parse_table
from howsure._read.tools.cargo import by_target

HEADERS = "group", "function", "value", "sample_measured_value", "unit", "iteration_count"
# A long name has a line to itself. The middle of the three times is the estimate.
TIME = re.compile(r"^(\S(?:.*?\S)?)\s+time: +\[\S+ \w+ ([\d.]+) (\w+) \S+ \w+\]", re.MULTILINE)


def from_json(file: File) -> Iterator[Found]:
    _refuse_earlier(file)
    about = file.sibling("benchmark.json")
    if about is None:
        raise ValueError("benchmark.json, which names it, is not beside it; give the whole folder")
    name = about.json["full_id"]
    if about.json.get("title", "").startswith(f"{name} #"):  # Criterion numbers a repeated id.
        refuse_repeats([name, name])
    rounds = zip(file.json["times"], file.json["iters"], strict=True)
    time = statistics.median(total / iterations for total, iterations in rounds)
    yield measure(name, time, "ns")


def from_csv(file: File) -> Iterator[Found]:
    _refuse_earlier(file)
    table = parse_table(file.name, file.content, {header: [header] for header in HEADERS})
    totals, iterations = (table.floats(table.filled(header)) for header in HEADERS[3::2])
    keys = [table.cells[header] for header in (*HEADERS[:3], "unit")]
    for key, times in (totals / iterations).groupby(keys, sort=False):
        *parts, unit = map(str, key)
        yield measure("/".join(filter(None, parts)), times.median(), unit)


def from_text(file: File) -> Iterator[Found]:
    yield from by_target(file, _times)


def _times(text: str) -> Iterator[Found]:
    for name, time, unit in TIME.findall(text):
        yield measure(name, float(time), unit)


def folder(file: File) -> object:
    """The two files in a folder are one run."""
    return file.path.parent


def _refuse_earlier(file: File) -> None:
    """Beside its latest run, in `new`, Criterion keeps a copy of it and any saved baselines."""
    latest = file.path.parent.with_name("new") / file.path.name
    if latest != file.path and latest in file.beside:
        raise NoResults(f"{file.name} is not the latest run.")
