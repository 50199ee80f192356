"""The JSON of pyperf, pytest-benchmark and asv."""

import itertools
import math
import statistics
import zlib
from collections.abc import Iterator

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found, Remark

# asv itself tells a benchmark's kind, and so its unit, by how its name starts.
_ASV_UNITS = {("time_", "timeraw_", "Time"): "s", ("mem_", "peakmem_", "Mem", "PeakMem"): "B"}


def pyperf(file: File) -> Iterator[Found]:
    shared = {"unit": "second", **file.json.get("metadata", {})}
    benchmarks = [(shared | each.get("metadata", {}), each) for each in file.json["benchmarks"]]
    refuse_repeats(about["name"] for about, _ in benchmarks)
    for about, benchmark in benchmarks:
        origin = ", ".join(filter(None, [_python(about), _code(about)]))
        system = about.get("platform", "").partition("-")[0]
        for run in benchmark["runs"]:
            if run.get("values"):  # A calibration run has only warm-ups.
                value = statistics.median(run["values"])
                yield measure(about["name"], value, about["unit"], setting=(system,), origin=origin)


def _code(about: dict[str, str]) -> str:
    """pyperf calls every statement "timeit", and every command "command". Their text is private."""
    code = [about.get(key, "") for key in ("command", "timeit_stmt", "timeit_setup")]
    if about["name"] not in ("timeit", "command") or not any(code):
        return ""
    return f"code {zlib.crc32(repr(code).encode()):08x}"


def _python(about: dict[str, str]) -> str:
    """The interpreter, such as CPython 3.12."""
    version = ".".join(about.get("python_version", "").split(".")[:2])
    return f"{about.get('python_implementation', '')} {version}".strip()


def pytest_benchmark(file: File) -> Iterator[Found]:
    commit = file.json.get("commit_info", {}).get("id")
    if commit:
        yield Remark("commit", commit)
    machine = file.json.get("machine_info", {})
    setting = machine.get("system", ""), machine.get("machine", ""), _python(machine)
    refuse_repeats(each["fullname"] for each in file.json["benchmarks"])
    for each in file.json["benchmarks"]:
        timer = each.get("options", {}).get("timer", "")  # It may count processor time alone.
        yield measure(each["fullname"], each["stats"]["median"], "s", setting=(*setting, timer))


def asv(file: File) -> Iterator[Found]:
    """A result is null if it failed, and NaN if it was skipped."""
    yield Remark("commit", file.json["commit_hash"])
    setting = file.json.get("params", {}).get("machine", ""), file.json.get("env_name", "")
    for name, row in file.json["results"].items():
        entry = dict(zip(file.json["result_columns"], row, strict=False))
        function = name.rpartition(".")[2]
        unit = next((unit for kind, unit in _ASV_UNITS.items() if function.startswith(kind)), "")
        version = entry.get("version") or ""
        choices = itertools.product(*entry.get("params") or [])
        labels = [f"{name}({', '.join(choice)})" if choice else name for choice in choices]
        refuse_repeats(labels, "give each parameter a repr of its own")
        for label, value in zip(labels, entry.get("result") or [None] * len(labels), strict=True):
            if not isinstance(value, int | float | None):
                yield Remark("unread", label)
            elif value is not None and math.isnan(value):
                yield Remark("skipped", label)
            else:
                yield measure(label, value, unit, setting=setting, version=version)
