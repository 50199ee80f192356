"""pytest in a checkout: which tests it has, and what its own reports say of a batch of them."""

import contextlib
import json
import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from howsure._run import commands, judge
from howsure._run.commands import Run, RunError
from howsure._run.judge import Outcome
from howsure._run.processes import Family
from howsure._run.programs import Program, audited
from howsure._run.reports import REPORTER, Events, events_in

PLUGIN = REPORTER.with_name("howsure_pytest.py")
OPTIONS = "-m", "pytest", "-p", PLUGIN.stem, "-q", "--tb=line"
LEAST_TO_START = 60  # seconds, however short the time allowed for a test
STOPPED = "interrupted", "killed"  # Outside any test, neither says anything about the code.


@dataclass(frozen=True)
class Collection:
    """A version's tests with their markers, and the files, folders or tests that were left out."""

    tests: Mapping[str, Sequence[str]]
    left_out: dict[str, Outcome]
    imported: list[str] = field(default_factory=list)  # the checkout's own packages

    def absence(self, test: str) -> Outcome:
        """Why a test is not among them."""
        for node, outcome in self.left_out.items():
            if test == node or node == "." or test.startswith((f"{node}::", f"{node}/")):
                return outcome
        return _not_run("missing", "there is no such test")


class Collector:
    """The pytest that collects a version's tests. It then waits, and runs the first batch.

    Starting and collecting can take longer than the tests, so that is not done twice.
    """

    def __init__(self, stack: contextlib.ExitStack, program: Program, name: str) -> None:
        self._program, self._name, self._group = program, name, secrets.token_hex(8)
        self._avoid: dict[str, Outcome] = {}
        self._collected, self._ids = Future[Events](), Future[Sequence[str]]()
        self._ended = stack.enter_context(ThreadPoolExecutor(1)).submit(self._run)
        stack.callback(self.close)

    def collection(self) -> Collection:
        """Its tests, as soon as they are known."""
        either: list[Future[Any]] = [self._collected, self._ended]
        if self._collected not in wait(either, return_when=FIRST_COMPLETED).done:
            self._ended.result()  # It says why.
        events, checkout = self._collected.result(), self._program.checkout
        assert checkout
        checkout.audit(_imports(events))
        own = {module.partition(".")[0] for module in checkout.modules & {*events["import"]}}
        tests = {Path(file).stem for file in events["file"]} | {"conftest", "test", "tests"}
        return Collection(events["item"], _left_out(events) | self._avoid, sorted(own - tests))

    def launch(self, ids: Sequence[str], group: str) -> tuple[Run, Events]:
        """Run tests in this process or, once that is used, in a new one."""
        if self._ids.done():
            return launch(self._program, ids, group)
        self._ids.set_result(ids)
        return self._ended.result()

    def close(self) -> None:
        if not self._ended.done():
            commands.end_group(self._group)
        if not self._ids.done():
            self._ids.set_result([])

    def _ask(self, events: Events) -> Sequence[str]:
        self._collected.set_result(events)
        return self._ids.result()

    def _run(self) -> tuple[Run, Events]:
        """A file that kills or hangs pytest is left out of the next try."""
        while True:
            run, events = launch(self._program, [], self._group, [*self._avoid], self._ask)
            if self._collected.done():
                return run, events
            if not events["file"] or events["usage error"] or judge.ending(run) in STOPPED:
                raise RunError(
                    f"On the {self._name} version, pytest {run.how_it_ended()} before it had "
                    "collected the tests. If it lacks a package, give python or setup."
                    f"{run.tail()}"
                )
            reason = f"pytest {run.how_it_ended()} as it read the file"
            self._avoid[[*events["file"]][-1]] = _not_run("not collected", reason)


def run_batch(
    start: Callable[[Sequence[str], str], tuple[Run, Events]],
    absent: Mapping[str, Outcome],
    checks: Sequence[str],
    group: str,
) -> dict[str, Outcome]:
    """The outcomes of as many of these tests as one pytest gets through: at least one."""
    known = {check: absent[check] for check in checks if check in absent}
    if known:
        return known
    run, events = start(checks, group)
    found = {check: _outcome(check, events, run) for check in events["start"] if check in checks}
    if judge.ending(run) == "crashed" and events["start"].keys() <= events["end"].keys():
        crash = _not_run("lost in a crash", f"pytest {run.how_it_ended()} after its tests")
        found |= {check: crash for check, outcome in found.items() if outcome.word == "passed"}
    if events["collected"]:
        here = Collection(events["item"], _left_out(events))
        found |= {check: here.absence(check) for check in checks if check not in here.tests}
    note = f"pytest {run.how_it_ended()} before it ran a test.{run.tail()}"
    stopped = judge.ending(run) in STOPPED
    nothing = Outcome("interrupted" if stopped else "not started", note, why="not started")
    return found or dict.fromkeys(checks, nothing)


def _not_run(why: str, reason: str) -> Outcome:
    note = f"it was {why}: {reason}." if reason else f"it was {why}."
    return Outcome("skipped", note, why=why)


def _left_out(events: Events) -> dict[str, Outcome]:
    kinds = "not collected", "skipped", "deselected"
    return {node or ".": _not_run(why, said) for why in kinds for node, said in events[why].items()}


def _outcome(check: str, events: Events, run: Run) -> Outcome:
    """A pass is a test that was called, and whose set-up, subtests and teardown all passed."""
    if check in events["interrupted"]:
        return Outcome("interrupted", "pytest was interrupted.")
    if check not in events["end"]:
        word = judge.ending(run)
        if word not in ("timed out", *STOPPED):  # A test that ends pytest fails, with any code.
            word = "failed"
        return Outcome(word, f"pytest {run.how_it_ended()} during this test.")
    if check in events["failed"]:
        return Outcome("failed", f"pytest said: {events['failed'][check]}.")
    for why in "xfailed", "skipped":
        if check in events[why]:
            return _not_run(why, events[why][check])
    return Outcome("passed") if check in events["passed"] else _not_run("not called", "")


def launch(
    program: Program,
    ids: Sequence[str],
    group: str,
    avoid: Sequence[str] = (),
    ask: Callable[[Events], Sequence[str]] | None = None,
) -> tuple[Run, Events]:
    """One process of pytest. Without ids it collects every test, and `ask` says which to run."""
    assert program.checkout
    family, over, late = Family(), threading.Event(), threading.Event()

    def watch() -> None:
        """Each test has the whole time-out, which is kept here, where no test can block it."""
        since, seen, limit = time.monotonic(), 0, max(program.timeout or 0, LEAST_TO_START)
        collecting = True
        while not over.wait(0.02):
            size = log.stat().st_size
            if size > seen:
                if collecting and b'["collected", "", ""]\n' in log.read_bytes():
                    collecting, limit = False, program.timeout or 0
                    (folder / "telling").write_text(json.dumps(ask(events_in(log)) if ask else []))
                    (folder / "telling").rename(folder / "told")
                since, seen = time.monotonic(), size
            if program.timeout and time.monotonic() - since > limit:
                late.set()
                family.end()

    with audited(program) as (folder, env):
        shutil.copy(PLUGIN, folder)
        shutil.copy(REPORTER, folder)
        files = [*{check.partition("::")[0] for check in ids}]
        asked = {"ids": ids, "files": files, "avoid": avoid, "parent": os.getpid()}
        (folder / "asked").write_text(json.dumps(asked))
        log = folder / "events"
        log.touch()
        env["PYTHONPATH"] += f"{os.pathsep}{folder}"
        env.setdefault("PYTHONHASHSEED", "0")  # Ids that come from a set must not change.
        words = [program.command[0], *OPTIONS, *program.command[1:]]
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            run = commands.run(words, cwd=program.checkout.path, env=env, group=group, spare=family)
        finally:
            over.set()
            watcher.join()
            family.end()
        events = events_in(log)
        with (folder / "imports").open("ab") as imports:
            imports.write(_imports(events))
    return Run(run.code, run.stdout, run.stderr, late.is_set()), events


def _imports(events: Events) -> bytes:
    return os.fsencode("".join(f"{name}\t{file}\n" for name, file in events["import"].items()))
