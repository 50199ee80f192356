"""Asking any pytest that a command starts for its report, through the command's variables.

Our plugin is found on PYTHONPATH, as an installed package would be. A command may replace that
variable or turn plugins off, so PYTEST_ADDOPTS asks for a JUnit report too. Naming the plugin there
would be surer, but would make such a command fail. Where neither gets through, as into a container,
the command must print a report or name one.
"""

import contextlib
import io
import json
import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from howsure._read.reading import read
from howsure._read.sources import Source
from howsure._run import tallies
from howsure._run.commands import Run
from howsure._run.tallies import Tally
from howsure._run.workspaces import workspace

REPORTER = Path(__file__).with_name("plugin") / "howsure_report.py"
NO_TESTS = {"4", "5"}  # pytest's exit codes for a test that is not there, and for none selected
TOX_SECTIONS = "testenv", "env_run_base", "tool.tox.env_run_base"  # in INI, TOML and pyproject.toml
# Its header, its progress or its last line. They show that it ran, and are not read for a result.
_PYTEST_RAN = re.compile(
    r"^=+ test session starts =|[.sxXR] +\[100%\]\r?$"
    r"|^[= ]*(?:no tests ran|\d+ (?:passed|skipped|xfailed|deselected)\b.*) in \d+\.\d\ds\b",
    re.MULTILINE,
)
_WROTE = re.compile(r"- generated xml file: (?!/dev/)(/.*?) -+\r?$", re.MULTILINE)
_PRINTED = re.compile(r"(?<=\?>)<testsuites[ >].*?</testsuites>", re.DOTALL)
Events = defaultdict[str, dict[str, str]]  # for each kind, a detail by node


@dataclass(frozen=True)
class Report:
    """The variables to run one command with, and then what it showed of its tests."""

    env: dict[str, str]
    folder: Path

    def tally(self, run: Run) -> Tally:
        """What pytest reported; or, if it did not run, what other runners printed."""
        printed = f"{run.stdout}\n{run.stderr}"
        if (self.folder / "events").exists():
            events = events_in(self.folder / "events")
        else:
            events = _from_junit(self._junit(printed))
        if not events and _PYTEST_RAN.search(printed):
            return Tally("pytest", unmatched=int(str(run.code) in NO_TESTS), unreported=True)
        if not events:
            return tallies.printed(printed)
        passed, failed = {*events["passed"]}, {*events["failed"], *events["not collected"]}
        skipped = {*events["skipped"], *events["xfailed"]}
        return Tally(
            "pytest",
            passed=len(passed - failed),
            failed=len(failed - passed),
            retried=len(failed & passed),
            skipped=len(skipped),
            unmatched=len(NO_TESTS.intersection(events["exit"])),
            passes=frozenset(passed - failed - skipped),
            failures=frozenset(failed),
        )

    def _junit(self, printed: str) -> list[Source]:
        """The JUnit report that was asked for; or else any that pytest printed, or just wrote."""
        if (self.folder / "junit.xml").exists():
            return [self.folder / "junit.xml"]
        began = (self.folder / REPORTER.name).stat().st_mtime
        own = [Path(name) for name in dict.fromkeys(_WROTE.findall(printed))]
        fresh = [path for path in own if path.is_file() and path.stat().st_mtime > began]
        return [*map(io.StringIO, _PRINTED.findall(printed)), *fresh]


@contextlib.contextmanager
def asked(env: Mapping[str, str], *, junit: bool = True) -> Iterator[Report]:
    """A report for one run. Without `junit`, the command's own JUnit report is never diverted."""
    with workspace() as folder:
        shutil.copy(REPORTER, folder)
        package = folder / f"{REPORTER.stem}-0.dist-info"
        package.mkdir()
        (package / "METADATA").write_text(f"Name: {REPORTER.stem}\nVersion: 0\n")
        (package / "entry_points.txt").write_text(f"[pytest11]\n{REPORTER.stem}={REPORTER.stem}\n")
        # tox keeps a user's PYTHONPATH from the tests on purpose.
        through_tox = ["PYTEST_ADDOPTS"]
        if not env.get("PYTHONPATH"):
            through_tox.append("PYTHONPATH")
        overrides = [f"{part}.pass_env+={name}" for part in TOX_SECTIONS for name in through_tox]
        option = shlex.quote(f"--junitxml={folder / 'junit.xml'}") if junit else ""
        added = {
            "PYTHONPATH": _joined(os.pathsep, env.get("PYTHONPATH"), str(folder)),
            "PYTEST_ADDOPTS": _joined(" ", option, env.get("PYTEST_ADDOPTS")),
            "TOX_OVERRIDE": _joined(";", env.get("TOX_OVERRIDE"), *overrides),
        }
        yield Report({**env, **added}, folder)


def events_in(log: Path) -> Events:
    """What the plugins wrote."""
    events: Events = defaultdict(dict)
    for line in log.read_text().split("\n")[:-1]:  # A kill can tear the last.
        kind, node, detail = json.loads(line)
        events[kind][node] = detail
    return events


def _from_junit(reports: list[Source]) -> Events:
    """The same events, as far as JUnit reports have them."""
    events: Events = defaultdict(dict)
    if not reports:
        return events
    with contextlib.suppress(ValueError):  # A kill can cut it off.
        cases = read("report", reports, "tests").cases
        if not cases:
            events["exit"] = dict.fromkeys(NO_TESTS, "")
        for case in cases:
            for word in case.outcomes:
                events["failed" if word == "error" else word][case.id] = ""
    return events


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(part for part in parts if part)
