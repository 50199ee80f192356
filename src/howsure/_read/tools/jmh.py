"""JMH's JSON and CSV."""

import re
import statistics
from collections.abc import Iterator, Mapping
from typing import Any

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found, Remark
from howsure._read.tables import parse_table

# Of what profilers add, only this means the same in every run: bytes allocated for an operation.
ALLOCATED = "gc.alloc.rate.norm"
HEADERS = "Benchmark", "Mode", "Threads", "Score", "Unit"


def from_json(file: File) -> Iterator[Found]:
    """A fork is a process."""
    names = [
        _name(each["benchmark"], each["mode"], each["threads"], each.get("params", {}))
        for each in file.json
    ]
    refuse_repeats(f"{name} {each['mode']}" for name, each in zip(names, file.json, strict=True))
    for name, entry in zip(names, file.json, strict=True):
        # A score is the time of a whole batch. Other options than -X may hold a path or a port.
        setting = (f"batches of {entry.get('measurementBatchSize', 1)}",)
        jvm = [f"JDK {entry['jdkVersion']}"] if entry.get("jdkVersion") else []
        jvm += [
            option for option in entry.get("jvmArgs") or [] if re.fullmatch(r"-X[^/\\]*", option)
        ]
        for label, metric in {
            "": entry["primaryMetric"],
            **entry.get("secondaryMetrics", {}),
        }.items():
            forks = metric.get("rawData") or [
                [_mean(bins) for bins in fork if bins]
                for fork in metric.get("rawDataHistogram", [])
            ]
            for scores in filter(None, forks or [[metric["score"]]]):
                yield _result(
                    name, label, scores, metric["scoreUnit"], setting=setting, origin=" ".join(jvm)
                )


def from_csv(file: File) -> Iterator[Found]:
    """A row is the mean of all the forks, so it counts as one process."""
    parameters = [h for h in file.header(*HEADERS) if h.lower().startswith("param:")]
    table = parse_table(file.name, file.content, {h: [h] for h in (*HEADERS, *parameters)})
    scores = table.floats(
        table.cells["Score"][table.cells["Score"] != "NaN"].str.replace(",", ".")
    ).to_dict()
    threads = table.floats(table.filled("Threads"))
    for (place, row), count in zip(table.cells.to_dict("index").items(), threads, strict=True):
        benchmark, _, label = row["Benchmark"].partition(":")
        given = {each.partition(":")[2].strip(): row[each] for each in parameters if row[each]}
        name = _name(benchmark, row["Mode"], count, given)
        yield _result(name, label, [scores.get(place, "NaN")], row["Unit"])


def _name(benchmark: str, mode: str, threads: float, parameters: Mapping[str, str]) -> str:
    """The unit tells throughput from average time, so only other modes need naming."""
    parts = [f"{key}={value}" for key, value in sorted(parameters.items())]
    if threads != 1:
        parts.append(f"{threads:g} threads")
    if mode not in ("thrpt", "avgt"):
        parts.append(mode)
    return f"{benchmark}({', '.join(parts)})" if parts else benchmark


def _mean(bins: list[list[float]]) -> float:
    return statistics.fmean([time for time, _ in bins], [count for _, count in bins])


def _result(name: str, label: str, scores: list[Any], unit: str, **identity: Any) -> Found:
    label = label.rpartition("\N{MIDDLE DOT}")[2]
    failed = "NaN" in scores
    if label and (label != ALLOCATED or failed):
        return Remark("unread", f"JMH's {label}")
    score = None if failed else statistics.median(map(float, scores))
    return measure(f"{name} ({label})" if label else name, score, unit, **identity)
