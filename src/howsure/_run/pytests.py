"""pytest in a checkout: which tests it has, and what its own reports say of a batch of them."""

import json
import math
import os
import secrets
import shutil
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from howsure._run import commands, executors
from howsure._run.checkouts import audited
from howsure._run.checks import NO_RESULT, Outcome, by_exit_code
from howsure._run.commands import Run, RunError
from howsure._run.processes import Family
from howsure._run.programs import Program

PLUGIN = Path(__file__).with_name("plugin") / "howsure_pytest.py"
OPTIONS = "-m", "pytest", "-p", PLUGIN.stem, "-q", "--tb=line"
LEAST_TO_START = 60  # seconds, however short the time allowed for a test
Events = defaultdict[str, dict[str, str]]  # for each kind, a detail by node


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


def collect(programs: Mapping[str, Program]) -> dict[str, Collection]:
    """Each version's tests. All are collected at once, and an interrupt ends them all."""
    found: dict[str, Any] = {}
    group = secrets.token_hex(8)

    def call(name: str) -> Callable[[], Collection]:
        return partial(_collect, programs[name], name, group)

    with ThreadPoolExecutor() as pool:
        executors.work(pool, deque(programs), call, found.__setitem__, None, group, math.inf)
    return found


def _collect(program: Program, name: str, group: str) -> Collection:
    """Ask pytest for its tests. A file that kills or hangs it is left out of the next try."""
    avoid: dict[str, Outcome] = {}
    while True:
        run, events = _launch(program, [], [*avoid], group)
        if events["collected"]:
            break
        last = [*events["file"]][-1:]
        if not last or run.interrupted:
            raise RunError(
                f"On the {name} version, pytest {run.ending()} before it had collected the tests. "
                f"If it needs other packages, give python or setup.{run.tail()}"
            )
        avoid[last[0]] = _not_run("not collected", f"pytest {run.ending()} as it read the file")
    assert program.checkout
    own = {module.partition(".")[0] for module in program.checkout.modules & {*events["import"]}}
    tests = {Path(file).stem for file in events["file"]} | {"conftest", "test", "tests"}
    return Collection(events["item"], _left_out(events) | avoid, sorted(own - tests))


def run_batch(
    program: Program, absent: Mapping[str, Outcome], checks: Sequence[str], group: str
) -> dict[str, Outcome]:
    """The outcomes of as many of these tests as one pytest gets through: at least one."""
    if known := {check: absent[check] for check in checks if check in absent}:
        return known
    run, events = _launch(program, checks, [], group)
    found = {check: _outcome(check, events, run) for check in events["start"] if check in checks}
    if events["collected"]:
        here = Collection(events["item"], _left_out(events))
        found |= {check: here.absence(check) for check in checks if check not in here.tests}
    note = f"pytest {run.ending()} before it ran a test.{run.tail()}"
    nothing = Outcome(NO_RESULT if run.interrupted else "skipped", note, False, "not started")
    return found or dict.fromkeys(checks, nothing)


def _not_run(why: str, reason: str) -> Outcome:
    return Outcome("skipped", f"it was {why}{': ' * bool(reason)}{reason}.", why=why)


def _left_out(events: Events) -> dict[str, Outcome]:
    kinds = "not collected", "skipped", "deselected"
    return {node or ".": _not_run(why, said) for why in kinds for node, said in events[why].items()}


def _outcome(check: str, events: Events, run: Run) -> Outcome:
    """A pass is a test that was called, and whose set-up, subtests and teardown all passed."""
    if check in events["interrupted"]:
        return Outcome(NO_RESULT, "pytest was interrupted.")
    if check not in events["end"]:
        word = by_exit_code(run).word if run.timed_out or run.interrupted else "failed"
        return Outcome(word, f"pytest {run.ending()} during this test.")
    if check in events["failed"]:
        return Outcome("failed", f"pytest said: {events['failed'][check]}.")
    for why in "xfailed", "skipped":
        if check in events[why]:
            return _not_run(why, events[why][check])
    return Outcome("passed") if check in events["passed"] else _not_run("not called", "")


def _launch(
    program: Program, ids: Sequence[str], avoid: list[str], group: str
) -> tuple[Run, Events]:
    """One process of pytest, which only collects if it is given no ids."""
    assert program.checkout
    with audited(program) as (folder, env):
        shutil.copy(PLUGIN, folder)
        files = [*{check.partition("::")[0] for check in ids}]
        (folder / "asked").write_text(json.dumps({"ids": ids, "files": files, "avoid": avoid}))
        (log := folder / "events").touch()
        env["PYTHONPATH"] += f"{os.pathsep}{folder}"
        env.setdefault("PYTHONHASHSEED", "0")  # Ids that come from a set must not change.
        python, *arguments = list(program.command)
        words = [python, *OPTIONS, *["--collect-only"] * (not ids), *arguments]
        family, over, late = Family(), threading.Event(), threading.Event()
        watch = log, program.timeout, family, over, late
        (watcher := threading.Thread(target=_end_if_stuck, args=watch, daemon=True)).start()
        try:
            run = commands.run(words, cwd=program.checkout.path, env=env, group=group, spare=family)
        finally:
            over.set()
            watcher.join()
            family.end()
        events: Events = defaultdict(dict)
        for line in log.read_text().split("\n")[:-1]:
            kind, node, detail = json.loads(line)
            events[kind][node] = detail
        with (folder / "imports").open("ab") as imports:
            imports.writelines(os.fsencode(f"{m}\t{f}\n") for m, f in events["import"].items())
    return Run(run.code, run.stdout, run.stderr, late.is_set()), events


def _end_if_stuck(
    log: Path, timeout: float | None, family: Family, over: threading.Event, late: threading.Event
) -> None:
    """Each test has the whole time-out. This watches from outside, where no test can block it."""
    since, testing = time.monotonic(), False
    with log.open("rb") as events:
        while timeout and not over.wait(0.05):
            if b"\n" in (news := events.read()):
                since, testing = time.monotonic(), testing or b'["start"' in news
            if time.monotonic() - since > (timeout if testing else max(timeout, LEAST_TO_START)):
                late.set()
                family.end()
