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
    rf"^{NAME}[ \t]+\d+[ \t]+\S+[ \t]+\S|{NAME} *\t|^goos: |^FAIL\t\S+[ \t]", re.MULTILINE
)
EVENT = re.compile(r'^\{.*"Action": ?"', re.MULTILINE)
# What a benchmark prints may stand before its name, and between its name and its result.
_STARTED = re.compile(rf"^({NAME})(?=\s|$)|({NAME})(?= *\t)")
_NUMBER = r"(?:[-+]?[\d.]++(?:e[-+]?\d+)?|NaN|[-+]?Inf)"
_RESULT = re.compile(
    rf"\d(?: *\t\s*+|\s++(?={_NUMBER}\s+\S+/(?:op|s)\b))((?:{_NUMBER}\s++\S++\s*+)++)$"
)
_FAILED = re.compile(r"FAIL\s+(\S+)(?: \[(build|setup) failed\])?")
_CAUSE = re.compile(r"(?:^|\s)(panic: .*|fatal error: .*|signal: .*|exit status \d+|--- FAIL: \S+)")


def benchmarks(file: File) -> Iterator[Found]:
    """A line is a process. A benchmark that is named and then gives no result has failed."""
    text = file.text
    if EVENT.search(text):
        printed = defaultdict(list)
        for event in _events(file):
            printed[event.get("Package")].append(event.get("Output", ""))
        text = "".join(part for parts in printed.values() for part in parts)
    better = dict(re.findall(r"^Unit\s+(\S+).*\bbetter=(\w+)", text, re.MULTILINE))
    package = name = cause = ""
    waiting = running = False  # for a benchmark's result, and for a package's last line
    for number, line in enumerate(text.splitlines(), 1):
        rest, ending = line[-2000:], re.match(r"(?:PASS$|ok\s+\S+\s+[\d(]|FAIL\b|goos: )", line)
        started = _STARTED.search(line) if "Benchmark" in line else None
        if waiting and (ending or (started and line[started.end() :])):
            waiting = False
            yield measure(name, None, "s/op", package)
        if started:
            name, rest = started[1] or started[2], line[started.end() :][-2000:]
            waiting, running = bool(rest), True  # With -v, a name stands alone before its parts.
        if said := re.search(rf"--- (FAIL|SKIP): ({NAME})", rest):
            waiting = False
            yield (
                Remark("skipped", said[2])
                if said[1] == "SKIP"
                else measure(said[2], None, "s/op", package)
            )
        if waiting and (values := _values(rest, f"{file.name}, line {number}", bool(started))):
            waiting = False
            for value, unit in values:
                if math.isfinite(value):
                    yield measure(name, value, unit, package, better.get(unit, ""))
                else:
                    yield Remark("unread", f"{name} ({unit})")
        elif line.startswith("pkg:"):
            if running and package:
                yield Remark("cut", package)
            package, name = line[4:].strip(), ""
        elif line.startswith(("PASS", "ok")) and ending:
            cause, running = "", False
            yield Remark("ended")
        elif failed := _FAILED.match(line):
            yield _fault(failed, cause)
            cause, name, running = "", "", False
        elif not cause and (why := _CAUSE.search(rest)):
            where = f" in {name}" * bool(name and waiting)
            cause = f"{where} with “{shortened(why[1], 100)}”"
    if waiting:
        yield measure(name, None, "s/op", package)
    if cause:
        yield Remark("fault", f"the run ended{cause}")
    elif running:
        yield Remark("cut", package or file.name)


def _values(rest: str, where: str, named: bool) -> list[tuple[float, str]]:
    """The numbers and units that end a line. Go parts them with tabs, which pasting may lose."""
    found = _RESULT.search(rest)
    fields = found[1].split() if found else []
    if not found and named and "\t" not in rest and re.match(r"\s+\d+\s+[\d.]+\s+\S", rest):
        fields = rest.split()[1:]
    try:
        return [(float(value), unit) for value, unit in zip(fields[::2], fields[1::2], strict=True)]
    except ValueError:
        raise ValueError(f"{where}: {quoted(rest)} is not pairs of a number and a unit.") from None


def _fault(failed: re.Match[str], cause: str = "") -> Remark:
    how = {"build": "did not build", "setup": "could not be set up"}.get(
        failed[2], f"failed{cause}"
    )
    return Remark("fault", f"the package {failed[1]} {how}")


def tests(file: File) -> Iterator[Found]:
    packages = defaultdict(list)
    for event in _events(file):
        if (failed := _FAILED.match(event.get("Output", ""))) and failed[2] and "Test" not in event:
            yield _fault(failed)
        packages[event.get("Package")].append(event)
    for package, events in packages.items():
        if package and "FailedBuild" not in events[-1]:
            yield from _package(package, events)


def _package(package: str, events: list[dict[str, Any]]) -> Iterator[Found]:
    """A test that is run again, as with -count, is one case with several outcomes."""
    words = {"pass": "passed", "fail": "failed", "skip": "skipped"}
    cases, under_way = dict[str, Case](), set[str]()
    for event in events:
        action, test = event["Action"], event.get("Test", "")
        if action in ("run", "cont") and not re.match(NAME, test):
            under_way.add(test)
        elif action in words:  # A test that exits or hangs has no last line but its package's.
            for name in [test] if test else sorted(under_way):
                outcomes = (*(cases[name].outcomes if name in cases else ()), words[action])
                cases[name] = Case(
                    f"{package}.{name}", outcomes, event.get("Elapsed", math.nan), name
                )
                under_way.discard(name)
        elif action == "pause":
            under_way.discard(test)
    yield from cases.values()
    if test or action not in words:
        yield Remark("fault", f"the output is cut off in the package {package}")
    elif action == "fail" and not any("failed" in case.outcomes for case in cases.values()):
        yield Remark("fault", f"the package {package} failed outside its tests")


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
