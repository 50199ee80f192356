"""BenchmarkDotNet's JSON."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found, Remark

_LAUNCHES = re.compile(r"\bLaunchCount=(\d+)(?:, )?")


def from_json(file: File) -> Iterator[Found]:
    """A launch is a process. The brief export has only a median of them all."""
    entries = file.json["Benchmarks"]
    host = file.json.get("HostEnvironmentInfo", {})
    runtime = host.get("RuntimeVersion", "").partition(" (")[0]
    machine = _system(host.get("OsVersion", "")), host.get("Architecture", "").lower()
    refuse_repeats(" ".join([each["FullName"], *_setting(each)]).strip() for each in entries)
    for entry in entries:
        launches = defaultdict(list)
        for row in entry.get("Measurements") or []:
            if (row["IterationMode"], row["IterationStage"]) == ("Workload", "Result"):
                launches[row["LaunchIndex"]].append(row["Nanoseconds"] / row["Operations"])
        summary = entry["Statistics"]["Median"] if entry.get("Statistics") else None  # It failed.
        times: list[float | None] = [*map(statistics.median, launches.values())] or [summary]
        planned = _LAUNCHES.search(_job(entry))
        if launches and planned and len(launches) < int(planned[1]):  # It stops at one that fails.
            times.append(None)
        setting = *_setting(entry), *machine
        for time in times:
            yield measure(entry["FullName"], time, "ns", setting=setting, origin=runtime)
        if entry.get("Memory"):
            yield Remark("unread", "BenchmarkDotNet's memory use")


def _job(entry: dict[str, Any]) -> str:
    job: str = entry.get("DisplayInfo", "").partition(f"{entry.get('MethodTitle', '')}: ")[2]
    return job.partition(" [")[0] if entry.get("Parameters") else job


def _setting(entry: dict[str, Any]) -> tuple[str, str]:
    """Its job and its parameters, without a made-up id or the number of launches."""
    job = _LAUNCHES.sub("", _job(entry)).replace(", )", ")").removesuffix("()")
    job = re.sub(r"^Job-[A-Z]{6}(?:\((.*)\))?$", lambda made: made[1] or "DefaultJob", job)
    return job, entry.get("Parameters", "")


def _system(version: str) -> str:
    """Linux goes by the name of its distribution."""
    return next((name for name in ("Windows", "macOS") if name in version), version and "Linux")


def title(file: File) -> object:
    """The exports of one run share a title, which holds its time."""
    return (file.path.parent, file.path.name.partition("-report")[0], file.json.get("Title"))
