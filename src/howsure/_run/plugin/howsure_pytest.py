"""A pytest plugin that runs the tests it is asked for, and says when each starts and ends.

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
from howsure_report import say  # type: ignore[import-not-found]

pytest_plugins = ["howsure_report"]
SLICE = 10  # seconds after which a batch hands in its results, unless it is costly to start
_folder, _top = Path(__file__).parent, os.getcwd()
_asked = json.loads((_folder / "asked").read_text())
_modules: set[str] = set()
_began, _cost = time.monotonic(), 0.0
_clock = time.monotonic  # Tests may replace the original.


def _say_imports() -> None:
    """Not left to the exit, for a later test may kill the process."""
    for name in {*sys.modules} - _modules:
        _modules.add(name)
        module = sys.modules.get(name)
        if issubclass(type(module), type(sys)):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str):
                say("import", name, os.path.join(_top, file))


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
        say("file", collector.nodeid)
    return None


def pytest_deselected(items: Any) -> None:
    for item in items:
        say("deselected", item.nodeid)


def pytest_collection_finish(session: Any) -> None:
    """Keep the tests that are wanted. If none was named yet, wait to be told."""
    global _began, _cost
    if isinstance(sys.exc_info()[1], pytest.UsageError):  # An argument names what is not there.
        say("usage error")
        return
    _cost = _clock() - _began
    for item in session.items:
        say("item", item.nodeid, [mark.name for mark in item.iter_markers()])
    _say_imports()
    say("collected")
    while not (_asked["ids"] or (_folder / "told").exists()):
        os.kill(_asked["parent"], 0)  # It raises if nobody is left to tell us.
        time.sleep(0.01)
    wanted, _began = {*(_asked["ids"] or json.loads((_folder / "told").read_text()))}, _clock()
    session.items[:] = [item for item in session.items if item.nodeid.replace(_top, ".") in wanted]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Any:
    say("start", item.nodeid)
    broke = (yield).excinfo
    _say_imports()
    if not broke:
        say("end", item.nodeid)
    elif broke[0] is KeyboardInterrupt:
        say("interrupted", item.nodeid)
    if _clock() - _began > SLICE + 20 * _cost:
        item.session.shouldstop = "the rest are left to the next batch"


def pytest_runtest_logreport(report: Any) -> None:
    global _cost
    if report.when == "setup":
        _cost = max(_cost, report.duration)
