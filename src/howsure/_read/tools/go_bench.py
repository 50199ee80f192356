"""The benchmarks that `go test` prints, as text or as JSON."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from howsure._base.words import quoted, shortened
from howsure._read.benchmarks import Measure, measure, refuse_shared
from howsure._read.results import File, Found, Remark
from howsure._read.tools.go import EVENT, FAILED, NAME, events, fault

TEXT = re.compile(
    rf"^{NAME}[ \t]+\d+[ \t]+\S+[ \t]+\S|\d *\t *[\d.]+ ns/op|^goos: |^FAIL\t\S+[ \t]", re.MULTILINE
)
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
_CAUSE = re.compile(r"(?:^|\s)(panic: .*|fatal error: .*|signal: .*|exit status \d+|--- FAIL: \S+)")
# A line of configuration, but for those that say when a run was, or why it broke.
_CONFIGURATION = re.compile(r"(?![\w-]*(?:date|time|stamp|seed|panic|signal|go):)[a-z][a-z\d_-]*: ")
_TAIL = 2000  # characters; what stands before them in a line was printed by the benchmark


class _Setting(NamedTuple):
    key: str
    value: str


def benchmarks(file: File) -> Iterator[Found]:
    text = file.text
    if EVENT.search(text):
        printed = defaultdict(list)
        for event in events(file):
            printed[event.get("Package")].append(event.get("Output", ""))
        text = "".join(part for parts in printed.values() for part in parts)
    found = _configured(list(_results(file.name, text)))
    refuse_shared(file.name, found, "keep the lines that start with pkg:")
    yield from found
    yield from _endings(file.name, text.splitlines())


def _configured(results: list[Found | _Setting]) -> list[Found]:
    """Any other key describes the results below it, and tells them apart where it has two values.

    A key with a new value for every result of a name only stamps each run.
    """
    now: dict[str, str] = {}
    described: list[tuple[Found, dict[str, str]]] = []
    for each in results:
        if isinstance(each, _Setting):
            now = now | {each.key: each.value}
        else:
            described.append((each, now))
    measures = [(each, own) for each, own in described if isinstance(each, Measure)]
    keys = []
    for key in now:
        seen = Counter((each.package, each.name, each.unit, own.get(key)) for each, own in measures)
        if len({kind[:-1] for kind in seen}) < len(seen) and max(seen.values()) > 1:
            keys.append(key)
    return [
        replace(each, origin=", ".join(f"{key}: {own[key]}" for key in keys if key in own))
        if keys and isinstance(each, Measure)
        else each
        for each, own in described
    ]


def _results(file: str, text: str) -> Iterator[Found | _Setting]:
    """A line is a process. A benchmark that is started and then gives no result has failed."""
    said = re.findall(r"^Unit\s+(\S+).*\bbetter=(higher|lower)", text, re.MULTILINE)
    higher = {unit: word == "higher" for unit, word in said}
    about = dict.fromkeys(["pkg", "goos", "goarch", "cpu"], "")

    def result(name: str, value: float | None = None, unit: str = "s/op") -> Measure:
        package, *setting = about.values()
        return measure(name, value, unit, higher.get(unit), package=package, setting=(*setting,))

    name = ""  # It is empty once its result has come.
    owed = False  # whether that name is surely a benchmark's
    for number, line in enumerate(text.splitlines(), 1):
        started = _STARTED.search(line)
        if started or line.startswith(("goos: ", "pkg:")):
            if owed:
                yield result(name)
            name, owed = "", False
        named = started or (not owed and _MAYBE_STARTED.match(line))
        if named:
            name, owed, line = named[0], bool(started), line[named.end() :]
        rest = line[-_TAIL:]
        key, colon, setting = line.partition(":")
        # Go prints these before a package's benchmarks. Later, they are what a benchmark printed.
        if colon and key in about and not name:
            about[key] = setting.strip()
        elif not name and _CONFIGURATION.match(line):
            yield (
                Remark("commit", setting.strip())
                if key == "commit"
                else _Setting(key, setting.strip())
            )
        elif ended := _NO_RESULT.search(rest):
            skipped = ended[1] == "SKIP"
            yield Remark("skipped", ended[2]) if skipped else result(ended[2])
            name, owed = "", False
        elif name and (values := _values(rest, f"{file}, line {number}", bool(named))):
            for value, unit in values:
                if math.isfinite(value):
                    yield result(name, value, unit)
                else:
                    yield Remark("unread", f"{name} ({unit})")
            name, owed = "", False
    if owed:
        yield result(name)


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
        elif (failure := FAILED.match(line)) or _PASSED.match(line):
            yield fault(failure, cause) if failure else Remark("ended")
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
