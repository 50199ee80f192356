"""BenchmarkDotNet's JSON."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

from howsure._read.benchmarks import measure
from howsure._read.results import File, Found, Remark, numbered


def from_json(file: File) -> Iterator[Found]:
    """A launch is a process. The brief export has only a median of them all."""
    entries = file.json["Benchmarks"]
    for name, entry in zip(numbered([each["FullName"] for each in entries]), entries, strict=True):
        launches = defaultdict(list)
        for row in entry.get("Measurements") or []:
            if (row["IterationMode"], row["IterationStage"]) == ("Workload", "Result"):
                launches[row["LaunchIndex"]].append(row["Nanoseconds"] / row["Operations"])
        summary = entry["Statistics"]["Median"] if entry.get("Statistics") else None  # It failed.
        for time in [*map(statistics.median, launches.values())] or [summary]:
            yield measure(name, time, "ns")
        if entry.get("Memory"):
            yield Remark("unread", "BenchmarkDotNet's memory use")


def title(file: File) -> object:
    """The exports of one run share a title, which holds its time."""
    return (file.path.parent, file.path.name.partition("-report")[0], file.json.get("Title"))
