"""The old and the new code of a flaky test: functions, a folder, or private checkouts."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from howsure._base.arguments import function_of
from howsure._run import commands, judge, reports
from howsure._run.checks import run_check
from howsure._run.commands import RunError
from howsure._run.fingerprints import fingerprint
from howsure._run.git import Repository
from howsure._run.judge import Outcome
from howsure._run.metrics import Meter
from howsure._run.options import CheckoutOptions, Command, PathLike
from howsure._run.programs import PYTHONPATH, Benchmark
from howsure._run.shell import must_show_failure
from howsure._run.versions import Version, checked_out

Test = Callable[[], bool | None]


@dataclass(frozen=True)
class Code:
    """What a streak runs."""

    run: Callable[[str, str], Outcome]  # takes "old" or "new", and the job's group
    tests: list[Any]  # the functions or the command, if a change in them would go unseen
    identity: dict[str, Any]  # what must be the same to resume
    place: list[Any]  # what makes another streak a try at the same thing
    files: Any  # what tells this new code from any other; empty if that cannot be known
    about: str
    edits: dict[str, str] = field(default_factory=dict)  # those of the working tree
    pinned: bool = False  # whether it runs in checkouts, whose content is known
    unchanged: bool = False  # whether the old code and the new have the same files


def versions(
    stack: contextlib.ExitStack,
    test: Test | Command,
    measure: bool,
    old: str | Test | None,
    new: str | None,
    repo: PathLike | None,
    timeout: float | None,
    options: CheckoutOptions,
) -> Code:
    """The code that the arguments of `check_fix` name. Checkouts last as long as the stack."""
    setup = options.get("setup")
    if callable(test):
        if new or repo or setup or (measure and not callable(old)):
            raise ValueError(
                "test is a function, so give the old failures or a function for old, and no "
                "revision, repo or setup."
            )
        return _functions({"new": test} | ({"old": old} if measure else {}), timeout)
    command = commands.checked("test", test)
    if callable(old):
        raise ValueError("old is a function; with a command, give a revision.")
    must_show_failure("The command", command)
    if not (measure or new or repo or setup):
        return _in_place(command, timeout)
    repository = Repository.at(repo or ".")
    revisions: dict[str, str | None] = {"old": old or repository.main_branch()} if measure else {}
    revisions["new"] = new or None
    return _in_checkouts(stack, command, repository, revisions, timeout, options)


def _in_checkouts(
    stack: contextlib.ExitStack,
    command: str | list[str],
    repository: Repository,
    revisions: dict[str, str | None],
    timeout: float | None,
    options: CheckoutOptions,
) -> Code:
    sides = checked_out(stack, repository, revisions, options)
    hashes = {name: side.fingerprint() for name, side in sides.items()}
    trees = [side.tree for side in sides.values()]
    benchmark = Benchmark(repository, trees, None, command, options.get("pythonpath", PYTHONPATH))
    programs = {name: benchmark.program(s.tree, timeout, Meter()) for name, s in sides.items()}
    ready: set[str] = set()

    def run(name: str, group: str) -> Outcome:
        if name not in ready:
            for side in sides.values():  # The old code's server must not answer for the new.
                side.end_servers()
            sides[name].set_up()
            ready.add(name)
        with reports.asked(programs[name].env) as report:
            try:
                done, _ = replace(programs[name], env=report.env).attempt(job=group)
            except RunError as error:
                return Outcome("not started", str(error))
            return judge.of_test(done, report.tally(done), fresh=True)

    text, setup = commands.as_text(command), sides["new"].setup
    titles = [f"{name}: {side.title}" for name, side in sides.items()]
    return Code(
        run,
        tests=[each for each in (command, setup) if each],
        identity=hashes | benchmark.job | {"setup": setup},
        place=[str(repository.path), text],
        files=[hashes["new"], setup],
        about="\n".join([f"command: {text}", *titles]),
        edits=sides["new"].edits(),
        pinned=True,
        unchanged=hashes.get("old") == hashes["new"],
    )


def _functions(tests: dict[str, Any], timeout: float | None) -> Code:
    called = {}
    for name, test in tests.items():
        function_of("old" if name == "old" else "test", test)
        called[name] = getattr(test, "__qualname__", type(test).__name__)

    def run(name: str, group: str) -> Outcome:
        return run_check(lambda _: tests[name](), called[name], timeout, group)

    identity = {name: f"{called[name]}() {fingerprint(test)}" for name, test in tests.items()}
    about = "\n".join(f"{name}: {text}()" for name, text in called.items())
    return Code(run, [*tests.values()], identity, [os.getcwd(), called["new"]], "", about)


def _in_place(command: str | list[str], timeout: float | None) -> Code:
    """Untracked files do not count as code here, for each run may leave new ones."""
    tracked = Version("new").fingerprint()
    text = commands.as_text(command)

    def run(_: str, group: str) -> Outcome:
        with reports.asked(os.environ) as report:
            done = commands.run(command, env=report.env, timeout=timeout, group=group)
            return judge.of_test(done, report.tally(done), fresh=True)

    identity = {"command": command, "new": tracked}
    files = [tracked, fingerprint(command)] if tracked else ""
    return Code(run, [command], identity, [os.getcwd(), text], files, f"command: {text}")
