"""The one table of the formats of results. A file's content tells which it is in."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from howsure._base.words import listed
from howsure._read.headers import known
from howsure._read.results import File, Found
from howsure._read.tables import HEADER_WITHIN, SEPARATORS, NoResults
from howsure._read.tools import (
    cargo,
    criterion,
    dotnet,
    go,
    go_bench,
    google,
    hyperfine,
    jmh,
    junit,
    python,
    table,
    tap,
    vitest,
)

Kind = Literal["benchmarks", "tests"]


def _stem(file: File) -> object:
    return re.sub(r"\.(?:json|csv|txt)$", "", str(file.path))


@dataclass(frozen=True)
class Format:
    """How to know a tool's file, and how to read it. Files with the same `run` count once."""

    tool: str
    fits: Callable[[File], object]
    read: Callable[[File], Iterator[Found]]
    run: Callable[[File], object] = _stem


def _says(pattern: re.Pattern[str]) -> Callable[[File], object]:
    return lambda file: pattern.search(file.text)


def _has(*keys: str) -> Callable[[File], object]:
    return lambda file: file.has(*keys)


def _headed(*headers: str) -> Callable[[File], object]:
    return lambda file: file.header(*headers)


TABLE = "table"
TEXTS = [  # One log may hold several of these.
    Format("Go", _says(go_bench.TEXT), go_bench.benchmarks),
    Format("hyperfine", _says(hyperfine.TIME), hyperfine.from_text),
    Format("Criterion", _says(criterion.TIME), criterion.from_text),
    Format("cargo bench", _says(cargo.RESULT), cargo.from_text),
]
JSONS = [  # Their readers give only the cause of an error. Others name the file and the line.
    Format("asv", _has("result_columns"), python.asv),
    Format("hyperfine", _has("results", "command"), hyperfine.from_json),
    Format(
        "hyperfine",
        lambda file: file.has("schema_version") and file.has("results"),
        hyperfine.from_json,
    ),
    Format("pyperf", _has("benchmarks", "runs"), python.pyperf),
    Format("pytest-benchmark", _has("benchmarks", "stats"), python.pytest_benchmark),
    Format("pytest-benchmark", _has("commit_info", "id"), python.pytest_benchmark),
    Format("Google Benchmark", _has("benchmarks", "name"), google.from_json),
    Format("JMH", _has("primaryMetric"), jmh.from_json),
    Format("Criterion", _has("iters"), criterion.from_json, criterion.folder),
    Format("Vitest", _has("files", "groups"), vitest.from_json),
    Format("Vitest", vitest.is_report, vitest.from_report),
    Format("BenchmarkDotNet", _has("Benchmarks"), dotnet.from_json, dotnet.title),
]
FORMATS: dict[Kind, list[Format]] = {
    "benchmarks": [
        Format("Go", _says(go.EVENT), go_bench.benchmarks),
        *TEXTS[:1],  # before JSON, since what a benchmark logs may look like it
        *JSONS,
        Format("JMH", _headed(*jmh.HEADERS), jmh.from_csv),
        Format("Criterion", _headed(*criterion.HEADERS), criterion.from_csv, criterion.folder),
        Format("hyperfine", _headed("command", "mean", "stddev", "median"), hyperfine.from_csv),
        Format("hyperfine", _headed("command", f"{hyperfine.WALL}_median"), hyperfine.from_csv),
        *TEXTS[1:],
        Format(TABLE, lambda file: file.json is None, table.benchmarks),
    ],
    "tests": [
        Format("JUnit", _says(re.compile(r"\A\s*<")), junit.tests),
        Format("Go", _says(go.EVENT), go.tests),
        Format("TAP", _says(tap.TEXT), tap.tests),
        Format(TABLE, lambda file: file.json is None, table.tests),
    ],
}
_APART = "run {} {{n}} times, each time with a new {}"
MORE = {  # how to have a tool run {n} processes
    "Go": "go test -bench . -count={n}, or better, {n} calls of go test",
    "hyperfine": "hyperfine --runs {n} --export-json FILE",
    "pyperf": "--processes {n}",
    "pytest-benchmark": _APART.format("pytest", "--benchmark-json FILE"),
    "Google Benchmark": _APART.format("the program", "--benchmark_out=FILE"),
    "asv": _APART.format("asv", "results_dir"),
    "JMH": "{n} forks, saved as JSON: -f {n} -rf json",
    "Criterion": _APART.format("cargo bench", "CRITERION_HOME=FOLDER"),
    "cargo bench": "{n} calls of cargo bench, added to one log",
    "Vitest": _APART.format(
        "vitest bench --reporter=json", "--outputFile FILE (before Vitest 5, --outputJson FILE)"
    ),
    "BenchmarkDotNet": "--launchCount {n} --exporters fulljson",
    TABLE: "{n} rows for each name, each from a process of its own",
}
# These may leave out a benchmark that failed, so that it looks like one that was deleted.
SILENT = {"pytest-benchmark", "pyperf", "hyperfine", "JMH", "Criterion", "Vitest"}


def format_of(file: File, kind: Kind) -> Format:
    """The first format that fits. Any text might be a table, so that comes last."""
    if file.text.startswith('{"format": "howsure journal"'):
        raise NoResults(f"{file.name} is a journal; open it with howsure report, or with load.")
    found = next((each for each in FORMATS[kind] if each.fits(file)), None)
    if found is None or found.tool == TABLE:
        if kind == "tests" and go.TEXT_OF_TESTS.search(file.text):
            raise NoResults(f"{file.name} is the text of go test; for tests, run go test -json.")
        other: Kind = "tests" if kind == "benchmarks" else "benchmarks"
        tool = next((each.tool for each in FORMATS[other][:-1] if each.fits(file)), None)
        if tool:
            command = {"tests": "conclude", "benchmarks": "compare"}[other]
            raise NoResults(
                f"{file.name} has {tool}'s results of {other}, not of {kind}; give it to howsure "
                f"{command}."
            )
    if found is None:
        tools = listed([*dict.fromkeys(each.tool for each in FORMATS[kind][:-1])], 20, "or")
        raise NoResults(f"{file.name} is JSON, but not the results of {tools}.")
    return found


def formats_of(file: File, kind: Kind) -> list[Format]:
    """A file's format; or, if it is a log, that of each tool that printed results in it."""
    first = format_of(file, kind)
    return [each for each in TEXTS if each.fits(file)] if first in TEXTS else [first]


def parsed(file: File, format: Format) -> list[Found]:
    """All that a file holds."""
    try:
        return list(format.read(file))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, NoResults) or (isinstance(error, ValueError) and format not in JSONS):
            raise
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"Cannot read {file.name} as the results of {format.tool}: {cause}."
        ) from None


def printed(text: str) -> list[tuple[File, Format]]:
    """The benchmarks' results among all else that a command printed."""
    name, formats, documents = "its output", FORMATS["benchmarks"], []
    if go.EVENT.search(text):
        documents = [text] if "/op" in text else []
    elif '"' in text:
        for start in re.finditer(r'^(?:\[\s*)?\{\s*"', text, re.MULTILINE):
            with contextlib.suppress(ValueError, RecursionError):
                end = json.JSONDecoder().raw_decode(text, start.start())[1]
                documents.append(text[start.start() : end])
    found = []
    for file in (File.holding(name, each) for each in documents):
        found += [(file, each) for each in formats[:-1] if each.fits(file)][:1]
    whole, tools = File.holding(name, text), {each.tool for _, each in found}
    found += [(whole, each) for each in TEXTS if each.tool not in tools and each.fits(whole)]
    return found or _printed_table(name, text)


def _printed_table(name: str, text: str) -> list[tuple[File, Format]]:
    for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]:
        cells = [cell.strip(' "') for cell in re.split(f"[{SEPARATORS}]", line)]
        if known(cells, {key: table.BENCHMARKS[key] for key in ("name", "value")}) == 2:
            separator = max(SEPARATORS, key=line.count)
            rows = [row if separator in row else "" for row in text.split("\n")]
            file = File.holding(name, "\n".join(rows))
            return [(file, format_of(file, "benchmarks"))]
    return []
