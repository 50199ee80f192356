"""Google Benchmark's JSON."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from howsure._read.benchmarks import Measure, measure, refuse_repeats
from howsure._read.results import File, Found, Remark

NO_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time"),
}
UNITS = {  # of the counters that the library defines. A user's own has none.
    "bytes_per_second": "B/s",
    "items_per_second": "items/s",
    "allocs_per_iter": "allocs/op",
    **dict.fromkeys(["max_bytes_used", "total_allocated_bytes", "net_heap_growth"], "B"),
}


def from_json(file: File) -> Iterator[Found]:
    """A file is one process, so its repetitions become their median."""
    program = PureWindowsPath(file.json.get("context", {}).get("executable", "")).name
    names = {row["name"] for row in file.json["benchmarks"]}
    refuse_repeats(row["name"] for row in file.json["benchmarks"] if _is_first(row, names))
    rounds, medians = defaultdict(list), dict[str, list[Measure]]()
    for row in file.json["benchmarks"]:
        name, _, ending = row["name"].rpartition("_")
        summary = ending in ("mean", "median", "stddev", "cv", "BigO", "RMS")
        if row.get("error_occurred"):
            yield Measure(row["name"], None, origin=program)
        elif row.get("skipped"):
            yield Remark("skipped", row["name"])
        elif row.get("run_type", "aggregate" if summary else "iteration") == "iteration":
            for each in _values(row["name"], row):
                rounds[each.name].append(each)
        elif ending == "median":  # all there is, if only aggregates were reported
            medians |= {each.name: [each] for each in _values(name, row)}
    for found in (medians | rounds).values():
        values = [each.value for each in found if each.value is not None]
        if values:
            middle = statistics.median(values)
            yield replace(found[0], value=middle, origin=program, printed=found[0].unit)
        else:
            yield Remark("unread", found[0].name)


def _is_first(row: dict[str, Any], names: set[str]) -> bool:
    """Whether a benchmark has just one row like this: its first repetition, or its median."""
    if row.get("run_type") == "aggregate":
        return row.get("aggregate_name") == "median"
    if "repetition_index" in row:
        return bool(row["repetition_index"] == 0)
    # Old versions do not number repetitions, but always follow them with their mean.
    return f"{row['name']}_mean" not in names and not row.get("error_occurred")


def _values(name: str, row: dict[str, Any]) -> Iterator[Measure]:
    """A row's time, and each of its counters."""
    yield measure(name, row["real_time"], row["time_unit"])
    for counter, value in row.items():
        if type(value) in (int, float) and counter not in NO_COUNTERS:
            number = value if math.isfinite(value) else None
            yield measure(f"{name} ({counter})", number, UNITS.get(counter, ""))
