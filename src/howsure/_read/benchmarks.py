"""What other benchmark tools save or print, reduced to one value a process."""

import contextlib
import json
import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from howsure._base.tracked import finite
from howsure._base.vocabulary import OUTCOME_WORDS, unit_of
from howsure._base.words import quoted
from howsure._read.tables import (
    HEADER_WITHIN,
    SEPARATORS,
    Source,
    Table,
    folded,
    parse_table,
    read_source,
)

# Columns that number or annotate repeats. Any other might be a parameter, such as a size.
HARMLESS = {"run", "round", "repeat", "trial", "iteration", "index", "date", "timestamp", "note"}
TABLE = {
    "name": ("name", "benchmark", "test", "case", "command", "id"),
    "value": ("value", "time", "seconds", "duration", "elapsed", "result", "score", "throughput"),
    "unit": ("unit", "units"),
    "process": ("process", "pid"),
    "status": ("status", "outcome", "passed", "success", "ok"),
    "exit code": ("exit code", "exit status", "return code", "exit"),
}


@dataclass(frozen=True)
class Measure:
    """What one process measured. `value` is None if it failed."""

    name: str
    value: float | None
    unit: str = "s"
    higher_is_better: bool = False
    package: str = ""
    unread: tuple[str, ...] = ()  # the other columns of its table
    printed: str = ""  # the unit as the tool wrote it
    number: float | None = None  # and the one number that it wrote, if that was all
    line: str = ""  # what it was read from, if that was in no known format


def measure(name: Any, value: Any, unit: str, package: str = "", better: str = "") -> Measure:
    """A value in base units: ns/op becomes s/op, and MB/s becomes B/s, which is better higher."""
    base, scale, rate = unit_of(unit)
    number = None if value is None else finite(name, value) * scale
    label = unicodedata.normalize("NFC", str(name))  # An accent has two spellings.
    higher = better == "higher" if better else rate
    return Measure(label, number, base, higher, package, printed=unit)


def read_results(source: Source) -> tuple[str, str, list[Measure]]:
    """A file's name, the tool that wrote it (told from its content), and its measures."""
    name, content = read_source(source)
    if isinstance(content, str) and content.lstrip()[:1] in ("{", "[") and '"' in content[:200]:
        tool, measures = _json(name, content)
    elif isinstance(content, str) and _GO_LINE.search(content):
        tool, measures = "Go", list(_go(name, content))
    elif isinstance(content, str) and _HYPERFINE_TEXT.search(content):
        tool, measures = "hyperfine", list(_hyperfine_text(content))
    else:
        tool, measures = "table", list(_table(name, content))
    if not any(each.value is not None for each in measures):
        raise ValueError(f"{name} has no successful run of any benchmark.")
    return name, tool, measures


def read_printed(text: str) -> tuple[str, list[Measure]]:
    """The tool whose results a command printed, and its measures; none if no format fits."""
    name, tool, measures = "its output", "", list[Measure]()
    if '"results"' in text or '"benchmarks"' in text:
        for start in re.finditer(r"^\{", text, re.MULTILINE):  # Other text may come around it.
            with contextlib.suppress(ValueError, RecursionError):
                end = json.JSONDecoder().raw_decode(text, start.start())[1]
                tool, more = _json(name, text[start.start() : end])
                measures += more
    if measures:
        return tool, measures
    if _GO_LINE.search(text):
        return "Go", list(_go(name, text))
    for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]:
        cells = {folded(cell.strip(' "')) for cell in re.split(f"[{SEPARATORS}]", line)}
        if cells & {*TABLE["name"]} and cells & {*TABLE["value"]}:
            separator = max(SEPARATORS, key=line.count)  # Other text may come around this too.
            rows = [row * (separator in row) for row in text.split("\n")]
            return "table", list(_table(name, "\n".join(rows)))
    return "hyperfine", list(_hyperfine_text(text))


def _json(name: str, text: str) -> tuple[str, list[Measure]]:
    if text.startswith('{"format": "howsure journal"'):
        raise ValueError(f"{name} is a journal; open it with howsure report, or regression.load.")
    try:
        data = json.loads(text)
    except RecursionError:
        raise ValueError(f"{name} is nested too deeply to be a benchmark's results.") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    tool = "a benchmark tool"
    try:
        if "results" in data:
            tool, reader = "hyperfine", _hyperfine
        elif any("runs" in each for each in data["benchmarks"]):
            tool, reader = "pyperf", _pyperf
        elif any("stats" in each for each in data["benchmarks"]):
            tool, reader = "pytest-benchmark", _pytest_benchmark
        else:
            tool, reader = "Google Benchmark", _google
        return tool, list(reader(data))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"Cannot read {name} as the results of {tool}: {cause}. The JSON of hyperfine, "
            "pytest-benchmark, pyperf and Google Benchmark is known."
        ) from None


def _hyperfine(data: Any) -> Iterator[Measure]:
    if data.get("schema_version", 1) not in (1, 2):
        raise ValueError(f"schema {data['schema_version']} is newer than this reader")
    labels = [result.get("name") or result["command"] for result in data["results"]]
    for label, result in zip(_numbered(labels), data["results"], strict=True):
        if "measurements" in result:
            runs = [(run["time_wall_clock"], run["exit_code"]) for run in result["measurements"]]
        else:
            codes = result.get("exit_codes", [0] * len(result["times"]))
            runs = [
                ({"value": t, "unit": "s"}, c) for t, c in zip(result["times"], codes, strict=True)
            ]
        for time, code in runs:
            yield measure(label, time["value"] if code == 0 else None, time["unit"])


_HYPERFINE_TEXT = re.compile(
    r"^Benchmark #?(\d+): (.*?)\s*\n\s*Time \((?:mean|abs) .*?\):\s+([\d.]+) (\w+)", re.MULTILINE
)


def _hyperfine_text(text: str) -> Iterator[Measure]:
    """What hyperfine prints has only each command's mean."""
    found = _HYPERFINE_TEXT.findall(text)
    places = list(dict.fromkeys((place, label) for place, label, _, _ in found))
    labels = dict(zip(places, _numbered([label for _, label in places]), strict=True))
    for place, label, time, unit in found:
        yield measure(labels[place, label], float(time), unit)


def _numbered(labels: list[str]) -> Iterator[str]:
    """hyperfine lets one name stand for several commands or parameters."""
    for place, label in enumerate(labels):
        yield label + f" ({labels[: place + 1].count(label)})" * (labels.count(label) > 1)


def _pyperf(data: Any) -> Iterator[Measure]:
    for benchmark in data["benchmarks"]:
        about = {"unit": "second", **data.get("metadata", {}), **benchmark.get("metadata", {})}
        for run in benchmark["runs"]:
            if run.get("values"):  # A calibration run has only warm-ups.
                yield measure(about["name"], statistics.median(run["values"]), about["unit"])


def _pytest_benchmark(data: Any) -> Iterator[Measure]:
    for benchmark in data["benchmarks"]:
        yield measure(benchmark["fullname"], benchmark["stats"]["median"], "s")


def _google(data: Any) -> Iterator[Measure]:
    """A file is one process, so its repetitions become their median."""
    rounds, medians = defaultdict(list), {}
    for row in data["benchmarks"]:
        name, _, ending = row["name"].rpartition("_")
        summary = ending in ("mean", "median", "stddev", "cv", "BigO", "RMS")
        if row.get("error_occurred") or row.get("skipped"):
            yield Measure(row["name"], None)
        elif row.get("run_type", "aggregate" if summary else "iteration") == "iteration":
            rounds[row["name"]].append(
                measure(row["name"], row["real_time"], row["time_unit"]).value
            )
        elif ending == "median":  # all there is, if only aggregates were reported
            medians[name] = [measure(name, row["real_time"], row["time_unit"]).value]
    for name, values in (medians | rounds).items():
        yield measure(name, statistics.median(v for v in values if v is not None), "s")


_GO_LINE = re.compile(r"^Benchmark(?![a-z])\S*[ \t]+\d+[ \t]+\S+[ \t]+\S", re.MULTILINE)


def _go(file: str, text: str) -> Iterator[Measure]:
    better = dict(re.findall(r"^Unit\s+(\S+).*\bbetter=(\w+)", text, re.MULTILINE))
    package = running = ""
    for number, line in enumerate(text.splitlines(), 1):
        if running and re.match(r"\s*\d+\s+\S+ ns/op", line):  # after what the benchmark printed
            line = f"{running} {line}"
        if started := re.match(r"Benchmark(?![a-z])\S*", line):
            running = "" if _GO_LINE.match(line) else started[0]
        name, *fields = line.split() or [""]
        if name == "pkg:":
            package = " ".join(fields)
        elif failed := re.search(r"--- FAIL: (Benchmark\S+)", line):
            yield Measure(failed[1], None, "s/op", package=package)
        elif _GO_LINE.match(line):
            try:
                for value, unit in zip(fields[1::2], fields[2::2], strict=True):
                    yield measure(name, float(value), unit, package, better.get(unit, ""))
            except ValueError:
                raise ValueError(
                    f"{file}, line {number}: {quoted(line)} is not pairs of a number and a unit."
                ) from None


def _table(file: str, content: str | bytes) -> Iterator[Measure]:
    """A row is a process, unless a column says which rows share one."""
    table = parse_table(file, content, TABLE, optional=[*TABLE.keys() - {"value"}])
    others = [other for other in table.unused if folded(other) not in HARMLESS]
    if others and "name" not in table.cells:
        table.refuse_unused("name")
    failed = _failed(table)
    numbers = table.numbers(replace(table, cells=table.cells.drop(index=[*failed])).filled("value"))
    header = table.headers.get("value", "")
    given = re.search(r"[(\[](.*)[)\]]", header)
    unit = given[1].strip() if given else "s" if header.lower() == "seconds" else ""
    better = "higher" if folded(header) in ("throughput", "score") else ""
    names = table.filled("name") if "name" in table.cells else None
    for other in others:
        pairs = parse_table(
            file, content, {"name": [table.headers["name"]], "other": [other]}
        ).cells
        if pairs.drop_duplicates()["name"].duplicated().any():
            raise ValueError(
                f"{file} has rows with one name that differ in {quoted(other)}. If they are "
                "different benchmarks, add that to the name; if not, delete the column."
            )
    rounds = defaultdict(list)
    for row, cells in zip(table.cells.index, table.cells.to_dict("records"), strict=True):
        name = "value" if names is None else cells["name"]
        value = None if row in failed else numbers[cells["value"]]
        each = measure(name, value, cells.get("unit") or unit, better=better)
        rounds[name, each.unit, cells.get("process") or row].append(each.value)
    for (name, base, _), values in rounds.items():
        timed = [value for value in values if value is not None]
        if timed:
            each = measure(name, statistics.median(timed), base, better=better)
            yield replace(each, unread=tuple(others))
        yield from (measure(name, None, base) for value in values if value is None)


def _failed(table: Table) -> set[Any]:
    """The rows whose status or exit code says that they are no timing."""
    rows: set[Any] = set()
    if "exit code" in table.cells:
        codes = table.filled("exit code")
        rows.update(codes.index[table.floats(codes) != 0])
    if "status" in table.cells:
        for row, word in table.filled("status").items():
            if (meaning := OUTCOME_WORDS.get(folded(word))) is None:
                table.refuse(row, f"the status is {quoted(word)}; write passed or failed.")
            if meaning != "passed":
                rows.add(row)
    return rows
