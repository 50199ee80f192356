"""hyperfine's JSON, its CSV, and what it prints."""

import re
from collections.abc import Iterator
from typing import Any

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found, Remark
from howsure._read.tables import parse_table

TIME = re.compile(r"^\s*+Time \((?:mean|abs) .*?\):\s+([\d.]+) (\w+)", re.MULTILINE)
WALL, MEMORY = "time_wall_clock", "memory_peak_resident"  # as version 2 calls them
_MEND = "name each with hyperfine's -n"


def from_json(file: File) -> Iterator[Found]:
    schema = file.json.get("schema_version", 1)
    if schema not in (1, 2):
        raise ValueError(f"schema {schema} is newer than this reader")
    results, primary = file.json["results"], file.json.get("primary_metric", WALL)
    named = [
        (each.get("name") or each["command"], _parameters(each.get("parameters", {})))
        for each in results
    ]
    refuse_repeats((" ".join(each).strip() for each in named), _MEND)
    for (name, parameters), result in zip(named, results, strict=True):
        if "measurements" in result:
            runs = [(run[WALL], run["exit_code"]) for run in result["measurements"]]
        else:
            times = [{"value": time, "unit": "s"} for time in result["times"]]
            runs = [*zip(times, result.get("exit_codes", [0] * len(times)), strict=True)]
        for time, code in runs:
            value = time["value"] if code == 0 else None
            yield measure(name, value, time["unit"], setting=(parameters,))
        if primary != WALL:
            for run in result["measurements"]:
                value = run[primary]["value"] if run["exit_code"] == 0 else None
                unit = run[primary].get("unit", "")
                # All that it can measure is a cost.
                yield measure(f"{name} ({primary})", value, unit, False, setting=(parameters,))
        if "memory_usage_byte" in result or (
            MEMORY in result.get("summary", {}) and primary != MEMORY
        ):
            yield Remark("unread", "hyperfine's memory use")


def _parameters(given: dict[str, Any]) -> str:
    """They may be used only to prepare a run, and then its command does not show them."""
    return ", ".join(f"{key}={value}" for key, value in sorted(given.items()))


def from_csv(file: File) -> Iterator[Found]:
    """Where exports were joined end to end, each header starts another call."""
    parameters = [each for each in file.header("command") if each.startswith("parameter_")]
    columns = {"median": ["median", f"{WALL}_median"], "unit": [f"{WALL}_unit"]}
    columns |= {header: [header] for header in ("command", *parameters)}
    calls = re.split(r"(?m)^(?=command,(?:mean|\w+_unit),)", file.text)
    for call in calls[1:] or calls:
        table = parse_table(file.name, call, columns, optional=["unit", *parameters])
        table.filled("command")
        rows = table.cells.to_dict("records")
        given = [{h.removeprefix("parameter_"): row.get(h) for h in parameters} for row in rows]
        named = [(row["command"], _parameters(own)) for row, own in zip(rows, given, strict=True)]
        refuse_repeats((" ".join(each).strip() for each in named), _MEND, file.name)
        times = table.floats(table.filled("median"))
        for (name, setting), row, time in zip(named, rows, times, strict=True):
            yield measure(name, time, row.get("unit", "s"), setting=(setting,))


def from_text(file: File) -> Iterator[Found]:
    """A command with no time under it failed. So did one with a warning about its exit code."""
    parts = re.split(r"(?m)^Benchmark #?(\d+): (.*)", file.text)[1:]
    commands = [*zip(parts[::3], map(str.strip, parts[1::3]), strict=True)]
    refuse_repeats((name for _, name in dict.fromkeys(commands)), _MEND, file.name)
    for (_, name), block in zip(commands, parts[2::3], strict=True):
        time = TIME.search(block)
        if time and "non-zero exit code" not in block:
            yield measure(name, float(time[1]), time[2])
        else:
            yield measure(name, None, "s")
