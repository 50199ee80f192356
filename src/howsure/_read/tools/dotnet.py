"""BenchmarkDotNet's JSON."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found, Remark


def from_json(file: File) -> Iterator[Found]:
    """A launch is a process. The brief export has only a median of them all."""
    entries = file.json["Benchmarks"]
    host = file.json.get("HostEnvironmentInfo", {}).get("RuntimeVersion", "").partition(" (")[0]
    refuse_repeats(" ".join([each["FullName"], *_setting(each)]).strip() for each in entries)
    for entry in entries:
        launches = defaultdict(list)
        for row in entry.get("Measurements") or []:
            if (row["IterationMode"], row["IterationStage"]) == ("Workload", "Result"):
                launches[row["LaunchIndex"]].append(row["Nanoseconds"] / row["Operations"])
        summary = entry["Statistics"]["Median"] if entry.get("Statistics") else None  # It failed.
        for time in [*map(statistics.median, launches.values())] or [summary]:
            yield measure(entry["FullName"], time, "ns", setting=_setting(entry), origin=host)
        if entry.get("Memory"):
            yield Remark("unread", "BenchmarkDotNet's memory use")


def _setting(entry: dict[str, Any]) -> tuple[str, str]:
    """Its job and its parameters. A job's made-up id may change from run to run; the rest stays."""
    parameters = entry.get("Parameters", "")
    job = entry.get("DisplayInfo", "").partition(f"{entry.get('MethodTitle', '')}: ")[2]
    if parameters:
        job = job.partition(" [")[0]
    return re.sub(r"^Job-[A-Z]{6}\((.*)\)$", r"\1", job), parameters


def title(file: File) -> object:
    """The exports of one run share a title, which holds its time."""
    return (file.path.parent, file.path.name.partition("-report")[0], file.json.get("Title"))
