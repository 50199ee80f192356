"""A pytest plugin that changes nothing, and writes down each test's outcome at once.

It runs in the Python under test, which may be old and need not have howsure. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import pytest

TESTING = "HOWSURE_TESTING"  # set while tests run: a pytest that a test starts may be meant to fail
_folder, _top, _pid = Path(__file__).parent, os.getcwd(), os.getpid()
_events = (_folder / "events").open("a", buffering=1)
_getpid, _dumps = os.getpid, json.JSONEncoder().encode  # Tests may replace the originals.


def say(kind: str, node: str = "", detail: Any = "") -> None:
    if _getpid() == _pid:  # An id may hold the checkout's path, which no other run shares.
        _events.write(_dumps([kind, node.replace(_top, "."), detail]) + "\n")


def _reason(report: Any) -> str:
    told = report.longrepr
    text = told[2] if isinstance(told, tuple) else getattr(told, "reprcrash", None)
    lines = str(getattr(text, "message", text or told)).strip().splitlines() or [""]
    return lines[0 if text else -1][:300].replace("Skipped: ", "", 1).rstrip(".")


def pytest_load_initial_conftests(args: list[str]) -> None:
    """The report that stands in for this plugin is not needed, and would replace the user's."""
    args[:] = [word for word in args if word != f"--junitxml={_folder / 'junit.xml'}"]


def pytest_configure(config: Any) -> None:
    worker = hasattr(config, "workerinput")  # of xdist
    if worker or os.environ.get(TESTING) != str(_folder):
        config.pluginmanager.register(_Reporter())


class _Reporter:
    def pytest_sessionstart(self) -> None:
        os.environ[TESTING] = str(_folder)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        os.environ.pop(TESTING, None)
        say("exit", str(int(exitstatus)))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            say("not collected" if report.failed else "skipped", report.nodeid, _reason(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Any:
        """The plugin flaky logs no report of a try that it is going to repeat."""
        report = (yield).get_result()
        if report.failed:
            say("failed", report.nodeid, _reason(report))

    def pytest_runtest_logreport(self, report: Any) -> None:
        subtest = hasattr(report, "context")
        if report.skipped and hasattr(report, "wasxfail"):
            say("xfailed", report.nodeid, report.wasxfail)
        elif report.skipped:
            say("skipped", report.nodeid, _reason(report))
        elif not report.passed:  # A plugin has a word of its own for a try that it repeats.
            say("failed", report.nodeid, _reason(report))
        elif report.when == "call" and not subtest:
            say("passed", report.nodeid)
