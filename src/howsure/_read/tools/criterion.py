"""Criterion's sample.json and raw.csv, and what it prints."""

import re
import statistics
from collections.abc import Iterator

from howsure._read.benchmarks import measure
from howsure._read.results import File, Found, Remark
from howsure._read.tables import NoResults, parse_table

HEADERS = "group", "function", "value", "sample_measured_value", "unit", "iteration_count"
# A long name has a line to itself. The middle of the three times is the estimate.
TIME = re.compile(r"^(\S(?:.*?\S)?)\s+time: +\[\S+ \w+ ([\d.]+) (\w+) \S+ \w+\]", re.MULTILINE)


def from_json(file: File) -> Iterator[Found]:
    _refuse_earlier(file)
    about = file.sibling("benchmark.json")
    if about is None:
        raise ValueError("benchmark.json, which names it, is not beside it; give the whole folder")
    rounds = zip(file.json["times"], file.json["iters"], strict=True)
    time = statistics.median(total / iterations for total, iterations in rounds)
    yield measure(about.json["full_id"], time, "ns")


def from_csv(file: File) -> Iterator[Found]:
    _refuse_earlier(file)
    table = parse_table(file.name, file.content, {header: [header] for header in HEADERS})
    totals, iterations = (table.floats(table.filled(header)) for header in HEADERS[3::2])
    keys = [table.cells[header] for header in (*HEADERS[:3], "unit")]
    for key, times in (totals / iterations).groupby(keys, sort=False):
        *parts, unit = map(str, key)
        yield measure("/".join(filter(None, parts)), times.median(), unit)


def from_text(file: File) -> Iterator[Found]:
    for name, time, unit in TIME.findall(file.text):
        yield measure(name, float(time), unit)
    if "\nerror: bench failed" in file.text:
        yield Remark("fault", "cargo bench failed")


def folder(file: File) -> object:
    """The two files in a folder are one run."""
    return file.path.parent


def _refuse_earlier(file: File) -> None:
    """Beside its latest run, in `new`, Criterion keeps a copy of it and any saved baselines."""
    latest = file.path.parent.with_name("new") / file.path.name
    if latest != file.path and latest in file.beside:
        raise NoResults(f"{file.name} is not the latest run.")
