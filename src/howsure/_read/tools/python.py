"""The JSON of pyperf, pytest-benchmark and asv."""

import itertools
import math
import re
import statistics
from collections.abc import Iterator

from howsure._read.benchmarks import measure
from howsure._read.results import File, Found, Remark


def pyperf(file: File) -> Iterator[Found]:
    for benchmark in file.json["benchmarks"]:
        about = {"unit": "second", **file.json.get("metadata", {}), **benchmark.get("metadata", {})}
        for run in benchmark["runs"]:
            if run.get("values"):  # A calibration run has only warm-ups.
                yield measure(about["name"], statistics.median(run["values"]), about["unit"])


def pytest_benchmark(file: File) -> Iterator[Found]:
    commit = file.json.get("commit_info", {}).get("id")
    if commit:
        yield Remark("commit", commit)
    version = file.json.get("machine_info", {}).get("python_version", "")
    python = "py" + "".join(version.split(".")[:2])
    for benchmark in file.json["benchmarks"]:
        yield measure(benchmark["fullname"], benchmark["stats"]["median"], "s", python)


def asv(file: File) -> Iterator[Found]:
    """A result is null if it failed, and NaN if it was skipped. Only names tell the units."""
    yield Remark("commit", file.json["commit_hash"])
    for name, row in file.json["results"].items():
        entry = dict(zip(file.json["result_columns"], row, strict=False))
        kind = re.match(r"(time)|(?:peak)?mem", name.rpartition(".")[2].lower())
        unit = "" if not kind else "s" if kind[1] else "B"
        choices = itertools.product(*entry.get("params") or [])
        labels = [f"{name}({', '.join(choice)})" if choice else name for choice in choices]
        for label, value in zip(labels, entry.get("result") or [None] * len(labels), strict=True):
            if not isinstance(value, int | float | None):
                yield Remark("unread", label)
            elif value is not None and math.isnan(value):
                yield Remark("skipped", label)
            else:
                yield measure(label, value, unit, file.json.get("env_name", ""))
