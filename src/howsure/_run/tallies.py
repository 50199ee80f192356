"""How many tests a run passed, failed or skipped, as its runner's own summary says.

pytest is not here: `reports` asks it.
"""

import contextlib
import json
import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple


class Tally(NamedTuple):
    """What a run shows of its tests. It is all zeros if the runner shows nothing."""

    runner: str = ""
    passed: int = 0
    failed: int = 0
    retried: int = 0  # failed, and then passed
    skipped: int = 0
    cached: int = 0  # results that an earlier run left
    unseen: int = 0  # packages that passed, with no word of the tests in them
    unmatched: int = 0  # times that the runner said that it had found no test to run
    unreported: bool = False  # whether pytest ran, and its report did not arrive
    passes: frozenset[str] = frozenset()  # ids, if the runner gives them
    failures: frozenset[str] = frozenset()


GO_FOUND_NONE = "testing: warning: no tests to run"
HIDE_RETRIES = "Jest", "Vitest", "Mocha"  # with their usual options
# Each group is a field of `Tally`: a number, or else a word that counts as one. `total`, `errors`
# and `xfailed` are worked into those. Jest, Vitest and nextest call every test that a filter leaves
# out skipped, so their skips are not counted.
LINES = {
    "cargo": [
        r"test result: \w+\. (?P<passed>\d+) passed; (?P<failed>\d+) failed; (?P<skipped>\d+) ign"
    ],
    "nextest": [
        r" *Summary \[.*\] \S+ tests? run: (?P<passed>\d+) passed"
        r"(?: \([^)]*?(?P<retried>\d+) flaky)?(?:.*? (?P<failed>\d+) failed)?",
        r"error: (?P<unmatched>no) tests to run",
    ],
    "go test": [
        r" *--- (?:(?P<passed>PASS)|(?P<failed>FAIL)|(?P<skipped>SKIP)): ",
        r"ok +\t\S+\t(?:.*\[no tests to run\]|(?P<cached>\(cached\))|(?P<unseen>[\d.]+s))",
        r"(?P<failed>FAIL)\t\S+\t[\d.]+s$",
        r"\? +\t\S+\t\[no test files\]",
        GO_FOUND_NONE,
    ],
    "gotestsum": [
        r"DONE (?:(?P<retried>\d+) runs, )?(?P<total>\d+) tests?(?:, (?P<skipped>\d+) skipped)?"
        r".* in [\dhm.]+s$"
    ],
    "unittest": [
        r"Ran (?P<total>\d+) tests? in [\d.]+s\n\n(?:OK|(?P<failed>FAILED)|(?P<unmatched>NO TESTS))"
        r"(?:.*skipped=(?P<skipped>\d+))?(?:.*expected failures=(?P<xfailed>\d+))?"
    ],
    "Jest": [
        r"Tests: +(?:(?P<failed>\d+) failed, )?(?:\d+ (?:skipped|todo), )*"
        r"(?:(?P<passed>\d+) passed, )?\d+ total",
        r" (?P<retried>LOGGING RETRY ERRORS) ",
        r"(?P<unmatched>No) tests found(?:, exiting| related)",
    ],
    "Vitest": [
        r" +Tests  (?:(?P<failed>\d+) failed(?: \| )?)?(?:(?P<passed>\d+) passed)?.*\(\d+\)$",
        r".* \(retry x(?P<retried>\d+)\)",
        r"(?P<unmatched>No) test files found",
        r" +Tests  no tests$",
    ],
    "Playwright": [
        r"  (?:(?P<passed>\d+) passed \(.*\)|(?P<retried>\d+) flaky|(?P<skipped>\d+) skipped)$",
        r"Error: (?P<unmatched>No) tests found",
    ],
    "Mocha": [
        r"  (?P<passed>\d+) passing \(.*\)(?:\n  (?P<skipped>\d+) pending)?"
        r"(?:\n  (?P<failed>\d+) failing)?"
    ],
    "node --test": [
        r"(?:#|\N{INFORMATION SOURCE}) pass (?P<passed>\d+)\n. fail (?P<failed>\d+)\n"
        r". cancelled \d+\n. skipped (?P<skipped>\d+)\n. todo (?P<xfailed>\d+)"
    ],
    "Maven": [
        r"(?:\[\w+\] )?Tests run: (?P<total>\d+), Failures: (?P<failed>\d+), "
        r"Errors: (?P<errors>\d+), Skipped: (?P<skipped>\d+)(?:, Flakes: (?P<retried>\d+))?$",
        r"\[INFO\] (?:No tests to run|Tests are skipped)",
        r"\[ERROR\] Failed to execute goal .*: (?P<unmatched>No) tests (?:matching|were executed)",
    ],
    "Gradle": [
        r"> Task \S*:(?:test(?:\w+UnitTest)?|[a-z\d]+Test) "
        r"(?:(?P<cached>UP-TO-DATE|FROM-CACHE)|NO-SOURCE|SKIPPED)",
        r"> Task \S*:(?P<unseen>\w*[tT]est)(?: FAILED)?$",
        r"\d+ tests? completed, (?P<failed>\d+) failed",  # also if a retry then passed
        r" *> (?P<unmatched>No) tests found for given includes",
    ],
    "dotnet test": [
        r"\w+! +- Failed: +(?P<failed>\d+), Passed: +(?P<passed>\d+), Skipped: +(?P<skipped>\d+)",
        r"Test summary: total: \d+. failed: (?P<failed>\d+). succeeded: (?P<passed>\d+). "
        r"skipped: (?P<skipped>\d+)",
        r"Total tests: \d+(?:\n +Passed: (?P<passed>\d+))?(?:\n +Failed: (?P<failed>\d+))?"
        r"(?:\n +Skipped: (?P<skipped>\d+))?\n +Total time",
        r"  total: \d+.*\n  failed: (?P<failed>\d+)\n  succeeded: (?P<passed>\d+)\n"
        r"  skipped: (?P<skipped>\d+)",
        r"(?P<unmatched>No) test (?:matches the given testcase filter|is available in)",
    ],
    "CTest": [
        r"[ \d/]*Test +#\d+: .*(?:(?P<passed> Passed)|\*\*\*(?P<skipped>Skipped|Not Run)"
        r"|\*\*\*(?P<retried>Failed|Timeout|Exception))",
        r"\d+% tests passed, (?P<failed>\d+) tests failed",
        r"(?P<unmatched>No) tests were found!!!",
    ],
    "GoogleTest": [
        r"\[  (?:PASSED  \] (?P<passed>\d+)|FAILED  \] (?P<failed>\d+)|SKIPPED \] (?P<skipped>\d+))"
        r" tests?\b"
    ],
    "RSpec": [
        r"(?P<total>\d+) examples?, (?P<failed>\d+) failures?(?:, (?P<skipped>\d+) pending)?"
    ],
    "Bazel": [r"//\S+ +(?:(?P<cached>\(cached\)) PASSED|(?P<retried>FLAKY)|(?P<unseen>PASSED))"],
}
# Node counts a file in which no test ran as a test that passed. It may be a script of assertions.
_NODES_FILE = re.compile(
    r"^(?:\N{HEAVY CHECK MARK}|ok \d+ -) \S+\.[cm]?[jt]s(?: \(.*\))?$", re.MULTILINE
)
_GOS_TEST = re.compile(r"^ *--- (PASS|FAIL|SKIP): (\S+)", re.MULTILINE)
_GOS_ENDING = re.compile(r"^((?:ok  |FAIL)\t.*)", re.MULTILINE)


def printed(text: str) -> Tally:
    """The sum of the summaries in what a command printed.

    >>> printed("test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured")[:5]
    ('cargo', 2, 0, 0, 1)
    """
    runners, counts = [], Counter[str]()
    text = text.replace("\r\n", "\n")  # as a container's terminal ends its lines
    text = _without_gos_empty_passes(_gos_events_as_text(text))
    for runner, lines in LINES.items():
        for line in lines:
            for found in re.finditer(f"\n(?:{line})", f"\n{text}", re.MULTILINE):
                runners.append(runner)
                counts += _counts(found)
    if "node --test" in runners:
        files = Counter(passed=len(_NODES_FILE.findall(text)) if " suites 0\n" in text else 0)
        counts = counts - files + Counter(unseen=files["passed"])
    fields: dict[str, Any] = {field: counts[field] for field in counts if field in Tally._fields}
    return Tally(" and ".join(dict.fromkeys(runners)), **fields)


def _gos_events_as_text(text: str) -> str:
    """What go test -json wraps, a package at a time, after all else that was printed."""
    if '"Action":"' not in text:
        return text
    plain, packages = [], defaultdict(list)
    for line in text.split("\n"):
        event: dict[str, Any] = {}
        with contextlib.suppress(ValueError, RecursionError):
            event = json.loads(line) if line.startswith('{"') else {}
        if "Action" in event:
            packages[str(event.get("Package"))].append(str(event.get("Output", "")))
        else:
            plain.append(line)
    return "\n".join([*plain, *map("".join, packages.values())])


def _without_gos_empty_passes(text: str) -> str:
    """Go passes a parent whose subtests were skipped, and a package whose filter matched none."""
    parts = _GOS_ENDING.split(text)
    for place in range(0, len(parts), 2):
        if GO_FOUND_NONE in parts[place]:
            parts[place] = _without_passes(parts[place], None)
            if place + 1 < len(parts):  # Go leaves this out when it is given no package.
                parts[place + 1] += " [no tests to run]"
        else:
            parents = {name.rpartition("/")[0] for _, name in _GOS_TEST.findall(parts[place])}
            parts[place] = _without_passes(parts[place], parents)
    return "".join(parts)


def _without_passes(text: str, names: set[str] | None) -> str:
    """The text without Go's passes of these tests; or, given None, of any."""

    def kept(test: re.Match[str]) -> str:
        return "" if test[1] == "PASS" and (names is None or test[2] in names) else test[0]

    return _GOS_TEST.sub(kept, text)


def _counts(line: re.Match[str]) -> Counter[str]:
    said = {field: text for field, text in line.groupdict().items() if text}
    counts = Counter({field: int(text) if text.isdigit() else 1 for field, text in said.items()})
    counts["failed"] += counts["errors"]
    counts["skipped"] += counts["xfailed"]
    if "total" in said:
        counts["passed"] = counts["total"] - counts["failed"] - counts["skipped"]
    return counts
