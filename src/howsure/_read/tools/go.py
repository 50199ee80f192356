"""The events of `go test -json`, and the tests in them."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from howsure._read.results import Case, File, Found, Remark

NAME = r"Benchmark(?![a-z])\S*+"
TEXT_OF_TESTS = re.compile(r"^(?:ok  |FAIL)\t\S+[ \t]", re.MULTILINE)
EVENT = re.compile(r'^\{.*"Action": ?"(?:start|run|output|pass|fail|skip|build-)', re.MULTILINE)
FAILED = re.compile(r"FAIL\s+(\S+)(?: \[(build|setup) failed\]|\s+[\d.]+s)")
_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_OF_TESTS = {*_OUTCOMES, "start", "run", "pause", "cont"}


def fault(failed: re.Match[str], cause: str = "") -> Remark:
    ways = {"build": "did not build", "setup": "could not be set up"}
    how = ways.get(failed[2], f"failed{cause}")
    return Remark("fault", f"the package {failed[1]} {how}")


def tests(file: File) -> Iterator[Found]:
    packages: dict[str, _Package] = defaultdict(_Package)
    for event in events(file):
        failed = FAILED.match(event.get("Output", ""))
        if failed and failed[2] and "Test" not in event:
            yield fault(failed)
        # test2json names no package unless it is told one. The compiler's output has none either.
        if event.get("Package") or event["Action"] in _OF_TESTS:
            packages[event.get("Package", "")].take(event)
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
        self.cached = False
        self.failed = False  # whether a test has, in the run under way
        self.faults: list[str] = []  # with {} for the package; a file may hold several of its runs

    def take(self, event: dict[str, Any]) -> None:
        action, test = event["Action"], event.get("Test", "")
        if action == "start" and self.last:
            self._end()
        self.last = event
        if action in ("run", "cont") and not re.match(NAME, test):
            self.under_way.add(test)
        elif action in _OUTCOMES:  # A test that exits or hangs has no last line but its package's.
            for name in [test] if test else sorted(self.under_way):
                self.outcomes[name].append(_OUTCOMES[action])
                self.seconds[name] = event.get("Elapsed", math.nan)
                self.under_way.discard(name)
                self.failed |= action == "fail"
        elif action == "pause":
            self.under_way.discard(test)
        elif not test and "\t(cached)" in event.get("Output", ""):
            self.cached = True

    def found(self, name: str) -> Iterator[Found]:
        for test, tries in self.outcomes.items():
            id = f"{name}.{test}" if name else test
            yield Case(id, tuple(tries), self.seconds[test], test, cached=self.cached)
        self._end()
        for text in self.faults:
            yield Remark("fault", text.format(f"the package {name}".strip()))

    def _end(self) -> None:
        action = self.last["Action"]
        if self.last.get("Test") or action not in _OUTCOMES:
            self.faults.append("the output is cut off in {}")
        elif action == "fail" and not self.failed:
            self.faults.append("{} failed outside its tests")
        self.failed, self.under_way = False, set()


def events(file: File) -> Iterator[dict[str, Any]]:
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
