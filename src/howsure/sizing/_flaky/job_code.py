"""The old and the new code of a flaky test: functions, a folder, or private checkouts."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from howsure._base.arguments import function_of
from howsure._run import commands
from howsure._run.checkouts import checked_out
from howsure._run.checks import GO_PACKAGE, PYTEST_TOTALS, Outcome, ran_nothing, run_check
from howsure._run.commands import SKIP, Command, Run, RunError
from howsure._run.fingerprints import fingerprint
from howsure._run.git import Repository
from howsure._run.interrupts import SIGNALS
from howsure._run.journal import PathLike
from howsure._run.metrics import Meter
from howsure._run.programs import Benchmark
from howsure._run.setups import Setup
from howsure._run.shell import must_show_failure
from howsure._run.snapshot import edits, jupyters_files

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
    setup: Command | None,
    pythonpath: Sequence[str],
    ignore: Collection[PathLike],
    timeout: float | None,
) -> Code:
    """The code that the arguments of `check_fix` name. Checkouts last as long as the stack."""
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
    revisions = ({"old": old or repository.main_branch()} if measure else {}) | {"new": new}
    prepare = None if setup is None else commands.checked("setup", setup)
    trees, titles = checked_out(stack, repository, revisions, ignore)
    hashes = {name: tree.git("rev-parse", "HEAD^{tree}") for name, tree in trees.items()}
    benchmark = Benchmark(repository, [*trees.values()], None, command, pythonpath)
    programs = {name: benchmark.program(tree, timeout, Meter()) for name, tree in trees.items()}
    setups: dict[str, Setup] = {}

    def run(name: str, group: str) -> Outcome:
        if prepare and name not in setups:
            for each in setups.values():  # The old code's server must not answer for the new.
                each.end()
            setups[name] = Setup(trees[name], stack)
            if (done := setups[name].run(prepare)).failed:
                raise RunError(f"The set-up of the {name} code {done.ending()}.{done.tail()}")
        try:
            return _judged(programs[name].attempt(job=group)[0])
        except RunError as error:
            return Outcome("not started", str(error))

    identity = hashes | benchmark.job | {"setup": prepare}
    text = commands.as_text(command)
    about = "\n".join([f"command: {text}", *(f"{name}: {titles[name]}" for name in trees)])
    place, edited = [str(repository.path), text], {} if new else edits(trees["new"])
    return Code(
        run,
        [each for each in (command, prepare) if each],
        identity,
        place,
        [hashes["new"], prepare],
        about,
        edited,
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
    tracked, text = "", commands.as_text(command)
    with contextlib.suppress(ValueError):  # It need not be a repository.
        here = Repository.at(".")
        diff = (
            "diff-index",
            "--patch",
            "--binary",
            "HEAD",
            "--",
            *jupyters_files(here, exclude=True),
        )
        state = here.git("rev-parse", "HEAD^{tree}"), here.git(*diff)
        tracked = hashlib.sha256(ascii(state).encode()).hexdigest()

    def run(_: str, group: str) -> Outcome:
        return _judged(commands.run(command, timeout=timeout, group=group))

    identity, files = (
        {"command": command, "new": tracked},
        tracked and [tracked, fingerprint(command)],
    )
    return Code(run, [command], identity, [os.getcwd(), text], files, f"command: {text}")


def _exited_well(printed: str) -> Outcome:
    """pytest and go test exit with 0 even if they did not run the test, or had to retry it."""
    totals, packages = ", ".join(PYTEST_TOTALS.findall(printed)), GO_PACKAGE.findall(printed)
    if "rerun" in totals:
        return Outcome("failed", f"the command passed only on a retry ({totals}).")
    if note := ran_nothing(printed):
        return Outcome("skipped", note)
    if re.search("skipped|xfailed", totals):
        return Outcome("passed", f"pytest said: {totals}.")
    if any("(cached)" in ending and "[no tests to run]" not in ending for ending in packages):
        return Outcome("skipped", "go test used its cache; give it -count=1.")
    return Outcome("passed")


def _judged(run: Run) -> Outcome:
    if not run.failed:
        return _exited_well(run.stdout)
    words = {SKIP: "skipped", 126: "not started", 127: "not started"}
    words |= {code: "interrupted" for number in SIGNALS for code in (-number, 128 + number)}
    word = "timed out" if run.timed_out else words.get(run.code, "failed")
    return Outcome(word, f"the command {run.ending()}.{run.tail()}")
