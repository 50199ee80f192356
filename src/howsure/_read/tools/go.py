"""What `go test` prints: benchmarks as text or JSON, and tests as JSON."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from howsure._base.words import quoted, shortened
from howsure._read.benchmarks import measure
from howsure._read.results import Case, File, Found, Remark

NAME = r"Benchmark(?![a-z])\S*+"
TEXT = re.compile(
    rf"^{NAME}[ \t]+\d+[ \t]+\S+[ \t]+\S|\d *\t *[\d.]+ ns/op|^goos: |^FAIL\t\S+[ \t]", re.MULTILINE
)
TEXT_OF_TESTS = re.compile(r"^(?:ok  |FAIL)\t\S+[ \t]", re.MULTILINE)
EVENT = re.compile(r'^\{.*"Action": ?"(?:start|run|output|pass|fail|skip|build-)', re.MULTILINE)
# What a benchmark prints may stand before its name, and between its name and its result.
# Go puts a tab after the name. Pasting may lose it, but not the number of processors.
_STARTED = re.compile(rf"{NAME}(?= *\t)|^{NAME}(?<=\d)(?= )")
_MAYBE_STARTED = re.compile(rf"^{NAME}(?=\s+\S)")  # or it is prose
_NUMBER = r"(?:[-+]?[\d.]++(?:e[-+]?\d+)?|NaN|[-+]?Inf)"
_RESULT = re.compile(
    rf"\d(?: *\t\s*+|\s++(?={_NUMBER}\s+\S+/(?:op|s)\b))((?:{_NUMBER}\s++\S++\s*+)++)$"
)
_NO_RESULT = re.compile(rf"--- (FAIL|SKIP): ({NAME})")
_PASSED = re.compile(r"PASS$|ok\s+\S+\s+(?:[\d.]+s|\(cached\))")
_FAILED = re.compile(r"FAIL\s+(\S+)(?: \[(build|setup) failed\]|\s+[\d.]+s)")
_CAUSE = re.compile(r"(?:^|\s)(panic: .*|fatal error: .*|signal: .*|exit status \d+|--- FAIL: \S+)")
_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_TAIL = 2000  # characters; what stands before them in a line was printed by the benchmark


def benchmarks(file: File) -> Iterator[Found]:
    text = file.text
    if EVENT.search(text):
        printed = defaultdict(list)
        for event in _events(file):
            printed[event.get("Package")].append(event.get("Output", ""))
        text = "".join(part for parts in printed.values() for part in parts)
    yield from _results(file.name, text)
    yield from _endings(file.name, text.splitlines())


def _results(file: str, text: str) -> Iterator[Found]:
    """A line is a process. A benchmark that is started and then gives no result has failed."""
    better = dict(re.findall(r"^Unit\s+(\S+).*\bbetter=(\w+)", text, re.MULTILINE))
    package = name = ""  # The name is empty once its result has come.
    owed = False  # whether that name is surely a benchmark's
    for number, line in enumerate(text.splitlines(), 1):
        started = _STARTED.search(line)
        if owed and (started or line.startswith(("goos: ", "pkg:"))):
            yield measure(name, None, "s/op", package)
            name, owed = "", False
        named = started or (not owed and _MAYBE_STARTED.match(line))
        if named:
            name, owed, line = named[0], bool(started), line[named.end() :]
        rest = line[-_TAIL:]
        if line.startswith("pkg:"):
            package = line[4:].strip()
        elif said := _NO_RESULT.search(rest):
            skipped = said[1] == "SKIP"
            yield Remark("skipped", said[2]) if skipped else measure(said[2], None, "s/op", package)
            name, owed = "", False
        elif name and (values := _values(rest, f"{file}, line {number}", bool(named))):
            for value, unit in values:
                if math.isfinite(value):
                    yield measure(name, value, unit, package, better.get(unit, ""))
                else:
                    yield Remark("unread", f"{name} ({unit})")
            name, owed = "", False
    if owed:
        yield measure(name, None, "s/op", package)


def _endings(file: str, lines: list[str]) -> Iterator[Remark]:
    """How each package's run ended: it passed, it failed, or its output just stops."""
    package = name = cause = ""
    begun = measured = failed = False  # The first two are of the package under way.
    for line in lines:
        started = _STARTED.search(line)
        if started:
            name, measured = started[0], True
        if line.startswith(("goos: ", "pkg:")):
            if measured:
                yield Remark("cut", package or file)
            package, begun, measured = line.partition("pkg:")[2].strip(), True, False
        elif (failure := _FAILED.match(line)) or _PASSED.match(line):
            yield _fault(failure, cause) if failure else Remark("ended")
            name, cause, begun, measured, failed = "", "", False, False, failed or bool(failure)
        elif "/op" in line:
            name, measured = "", True
        elif not cause and (why := _CAUSE.search(line[-_TAIL:])):
            where = f" in {name}" if name else ""
            cause = f"{where} with “{shortened(why[1], 100)}”"
    if cause or ("FAIL" in lines and not failed):
        yield Remark("fault", f"the run ended{cause or ' with “FAIL”'}")
    elif begun or measured:
        yield Remark("cut", package or file)


def _values(rest: str, where: str, named: bool) -> list[tuple[float, str]]:
    """The numbers and units that end a line. Go parts them with tabs, which pasting may lose."""
    whole = named and re.match(r"\s+\d+\s+[\d.]+\s+\S", rest)  # Nothing was printed between.
    found = _RESULT.search(rest) if whole or "/op" in rest else None
    fields = found[1].split() if found else []
    if whole and not found and "\t" not in rest:
        fields = rest.split()[1:]
    try:
        return [(float(value), unit) for value, unit in zip(fields[::2], fields[1::2], strict=True)]
    except ValueError:
        raise ValueError(f"{where}: {quoted(rest)} is not pairs of a number and a unit.") from None


def _fault(failed: re.Match[str], cause: str = "") -> Remark:
    ways = {"build": "did not build", "setup": "could not be set up"}
    how = ways.get(failed[2], f"failed{cause}")
    return Remark("fault", f"the package {failed[1]} {how}")


def tests(file: File) -> Iterator[Found]:
    packages: dict[str, _Package] = defaultdict(_Package)
    for event in _events(file):
        failed = _FAILED.match(event.get("Output", ""))
        if failed and failed[2] and "Test" not in event:
            yield _fault(failed)
        name = event.get("Package")
        if name:
            packages[name].take(event)
    for name, package in packages.items():
        if "FailedBuild" not in package.last:
            yield from package.found(name)


class _Package:
    """A test that is run again, as with -count, is one case with several outcomes."""

    def __init__(self) -> None:
        self.outcomes: dict[str, list[str]] = defaultdict(list)
        self.seconds: dict[str, float] = {}
        self.under_way: set[str] = set()
        self.last: dict[str, Any] = {}

    def take(self, event: dict[str, Any]) -> None:
        action, test, self.last = event["Action"], event.get("Test", ""), event
        if action in ("run", "cont") and not re.match(NAME, test):
            self.under_way.add(test)
        elif action in _OUTCOMES:  # A test that exits or hangs has no last line but its package's.
            for name in [test] if test else sorted(self.under_way):
                self.outcomes[name].append(_OUTCOMES[action])
                self.seconds[name] = event.get("Elapsed", math.nan)
                self.under_way.discard(name)
        elif action == "pause":
            self.under_way.discard(test)

    def found(self, name: str) -> Iterator[Found]:
        for test, tries in self.outcomes.items():
            yield Case(f"{name}.{test}", tuple(tries), self.seconds[test], test)
        action = self.last["Action"]
        if self.last.get("Test") or action not in _OUTCOMES:
            yield Remark("fault", f"the output is cut off in the package {name}")
        elif action == "fail" and not any("failed" in tries for tries in self.outcomes.values()):
            yield Remark("fault", f"the package {name} failed outside its tests")


def _events(file: File) -> Iterator[dict[str, Any]]:
    """Text between the events, such as the compiler's, is given as output of no package."""
    for number, line in enumerate(file.text.split("\n"), 1):
        if not line.startswith('{"'):
            yield {"Action": "output", "Output": f"{line}\n"}
            continue
        try:
            yield json.loads(line)
        except json.JSONDecodeError:
            raise ValueError(
                f"{file.name}, line {number}: the line is cut off or damaged; run the tests again."
            ) from None
