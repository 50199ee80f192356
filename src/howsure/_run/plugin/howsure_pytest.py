"""A pytest plugin that runs the tests it is asked for, and writes down each event at once.

It runs in the Python under test, which may be old and need not have howsure. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import pytest

SLICE = 10  # seconds after which a batch hands in its results, unless it is costly to start
_folder, _top, _pid = Path(__file__).parent, os.getcwd(), os.getpid()
_asked = json.loads((_folder / "asked").read_text())
_events = (_folder / "events").open("a", buffering=1)
_modules: set[str] = set()
_began, _cost = time.monotonic(), 0.0
# Tests may replace the originals.
_clock, _getpid, _dumps = time.monotonic, os.getpid, json.JSONEncoder().encode


def _say(kind: str, node: str = "", detail: Any = "") -> None:
    if _getpid() == _pid:  # An id may hold the checkout's path, which no other run shares.
        _events.write(_dumps([kind, node.replace(_top, "."), detail]) + "\n")


def _say_imports() -> None:
    """Not left to the exit, for a later test may kill the process."""
    for name in {*sys.modules} - _modules:
        _modules.add(name)
        module = sys.modules.get(name)
        if issubclass(type(module), type(sys)):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str):
                _say("import", name, os.path.join(_top, file))


def _reason(report: Any) -> str:
    told = report.longrepr
    text = told[2] if isinstance(told, tuple) else getattr(told, "reprcrash", None)
    lines = str(getattr(text, "message", text or told)).strip().splitlines() or [""]
    return lines[0 if text else -1][:300].replace("Skipped: ", "", 1).rstrip(".")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    """Nothing stops at a failure, and xdist starts no workers, whose deaths would go unseen."""
    vars(config.option).update(maxfail=0, continue_on_collection_errors=True, dist="no")


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Any:
    """Leave a file unread if none of its tests is wanted, and no argument names a test."""
    if isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package):
        named = any("::" in str(word) for word in collector.config.args)
        unwanted = _asked["ids"] and collector.nodeid not in _asked["files"] and not named
        if unwanted or collector.nodeid in _asked["avoid"]:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        _say("file", collector.nodeid)
    return None


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _say("not collected" if report.failed else "skipped", report.nodeid, _reason(report))


def pytest_deselected(items: Any) -> None:
    for item in items:
        _say("deselected", item.nodeid)


def pytest_collection_finish(session: Any) -> None:
    """Keep the tests that are wanted. If none was named yet, wait to be told."""
    global _began, _cost
    if isinstance(sys.exc_info()[1], pytest.UsageError):  # An argument names what is not there.
        _say("usage error")
        return
    _cost = _clock() - _began
    for item in session.items:
        _say("item", item.nodeid, [mark.name for mark in item.iter_markers()])
    _say_imports()
    _say("collected")
    while not (_asked["ids"] or (_folder / "told").exists()):
        os.kill(_asked["parent"], 0)  # It raises if nobody is left to tell us.
        time.sleep(0.01)
    wanted, _began = {*(_asked["ids"] or json.loads((_folder / "told").read_text()))}, _clock()
    session.items[:] = [item for item in session.items if item.nodeid.replace(_top, ".") in wanted]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Any:
    _say("start", item.nodeid)
    broke = (yield).excinfo
    _say_imports()
    if not broke:
        _say("end", item.nodeid)
    elif broke[0] is KeyboardInterrupt:
        _say("interrupted", item.nodeid)
    if _clock() - _began > SLICE + 20 * _cost:
        item.session.shouldstop = "the rest are left to the next batch"


def pytest_runtest_logreport(report: Any) -> None:
    global _cost
    if report.when == "setup":
        _cost = max(_cost, report.duration)
    if report.skipped and hasattr(report, "wasxfail"):
        _say("xfailed", report.nodeid, report.wasxfail)
    elif report.outcome == "rerun":  # A plugin's retry would hide a test that newly flakes.
        _say("failed", report.nodeid, _reason(report))
    elif report.failed or report.skipped:
        _say(report.outcome, report.nodeid, _reason(report))
    elif report.passed and report.when == "call":
        _say("passed", report.nodeid)
