"""Google Benchmark's JSON."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from howsure._read.benchmarks import Measure, direction, measure
from howsure._read.results import File, Found, Remark

NO_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time"),
}
UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}


def from_json(file: File) -> Iterator[Found]:
    """A file is one process, so its repetitions become their median."""
    rounds, medians = defaultdict(list), dict[str, list[Measure]]()
    for row in file.json["benchmarks"]:
        name, _, ending = row["name"].rpartition("_")
        summary = ending in ("mean", "median", "stddev", "cv", "BigO", "RMS")
        if row.get("error_occurred"):
            yield Measure(row["name"], None)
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
            yield replace(found[0], value=statistics.median(values), printed=found[0].unit)
        else:
            yield Remark("unread", found[0].name)


def _values(name: str, row: dict[str, Any]) -> Iterator[Measure]:
    """A row's time, and each of its counters."""
    yield measure(name, row["real_time"], row["time_unit"])
    for counter, value in row.items():
        if type(value) in (int, float) and counter not in NO_COUNTERS:
            unit = UNITS.get(counter, "B" if counter.lower().endswith("bytes") else "")
            number, (higher, guessed) = (
                value if math.isfinite(value) else None,
                direction(unit, counter),
            )
            yield Measure(f"{name} ({counter})", number, unit, higher, guessed=guessed)
