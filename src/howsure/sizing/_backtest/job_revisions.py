"""A backtest of two revisions of a repository: of a pytest suite, or with any other runner."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from howsure._base.arguments import time_limit, whole
from howsure._base.words import count, listed, quoted, shortened
from howsure._read.checks import dotted, frame_of
from howsure._read.reading import Sources, read
from howsure._read.tables import Source
from howsure._run import commands, pytests
from howsure._run.checkouts import checked_out
from howsure._run.commands import Command, RunError
from howsure._run.git import Repository
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.metrics import Meter
from howsure._run.programs import PYTHONPATH, Benchmark, Program
from howsure._run.runners import run_command
from howsure._run.setups import SHARED, Setup, end_if_shared
from howsure._run.shell import must_show_failure, taking_id
from howsure._run.snapshot import edits
from howsure.sizing._backtest.job import Versions, drive, planned
from howsure.sizing._backtest.job_edited_tests import ChangedFiles
from howsure.sizing._backtest.job_journal import seed_to_resume
from howsure.sizing._backtest.plans import Plan, plan, plan_within
from howsure.sizing._backtest.result import Backtest, Note
from howsure.sizing._backtest.statuses import VERSIONS

PLUMBING = {"parametrize", "skip", "skipif", "xfail", "usefixtures", "filterwarnings"}  # markers


def backtest_pytest(
    old: str,
    new: str | None = None,
    *,
    args: Sequence[str] = (),
    repo: PathLike = ".",
    python: PathLike | Sequence[PathLike] | None = None,
    setup: Command | None = None,
    pythonpath: Sequence[str] = PYTHONPATH,
    old_tests: Sequence[str] = (),
    ignore: Collection[PathLike] = (),
    share: float = 0.01,
    step_share: float = 0.25,
    miss: float | None = None,
    minutes: float | None = None,
    durations: Sources | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    workers: int = 1,
    executor: Any = None,
    journal: JournalOption = True,
    reruns: int | None = None,
    timeout: float | None = 600,
    progress: bool | None = None,
    max_seconds: float | None = None,
) -> Backtest:
    """Plan a sample of a pytest suite, run it on two revisions, and say what that proves.

    The inventory is the old revision's tests. A test's step types are its markers or, if it has
    none, its folder. Both versions run the old revision's copy of the tests, so a test that was
    edited to match a change still shows it.

    Parameters
    ----------
    old, new : str
        Any names of commits. By default `new` is your working tree.
    args : list of str, optional
        Arguments for pytest, which starts at the top of each checkout.
    repo, setup, pythonpath, ignore
        How to prepare the checkouts, as in `backtest_revisions`.
    old_tests : list of str, optional
        The files or folders that the new version takes from the old. By default, what is in a
        folder ``tests`` or in ``test`` at the top, and any other test file or ``conftest.py``.
    python : path, or a pair of them, optional
        The Python that has pytest and your dependencies; a pair gives the old's and the new's. It
        need not have howsure. A relative path is looked for in the checkout first, where `setup`
        may have made it. By default, the Python that is running.
    share, step_share, miss, seconds
        What the sample must catch, as in `plan`.
    minutes : float, optional
        In place of `miss`: the time allowed, as in `plan_within`.
    durations : path or list of paths, optional
        JUnit reports of earlier runs, which say how long each test takes.
    seed : int, optional
        The same seed picks the same tests. By default a new one, unless a journal is resumed.
    workers : int, default 1
        How many batches of tests run at once: here, or on `executor`.
    executor, journal, reruns, timeout, progress, max_seconds
        How to run, as in `backtest`. The time-out is for each test.

    Returns
    -------
    Backtest
        The verdict, with its `plan`.

    Examples
    --------
    >>> from scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import sizing
    >>> repo, test = Repo(), "import shop\\ndef test_price(): assert shop.PRICE == 5"
    >>> old = repo.commit("Start", {"shop.py": "PRICE = 5", "test_shop.py": test})
    >>> new = repo.commit("Raise the price", {"shop.py": "PRICE = 6"})
    >>> sizing.backtest_pytest(old, new, repo=repo, reruns=0, journal=None).regressed
    ['test_shop.py::test_price']
    """
    if isinstance(args, str):
        raise ValueError(f"args is {quoted(args)}; give a list of words, such as ['-m', 'fast'].")
    if miss is not None and minutes is not None:
        raise ValueError("Give miss or minutes, not both.")
    pythons = [python] if isinstance(python, str | os.PathLike | None) else [*python]
    if len(pythons) not in (1, 2):
        raise ValueError(f"python is {quoted(python)}; give one, or the old's and the new's.")
    workers, words = whole("workers", workers, 1), [*map(os.fspath, args)]
    times = _durations(durations) if durations else {}
    with contextlib.ExitStack() as stack:
        programs, versions, files = _prepared(stack, locals(), ["pytest", *words], pytest=True)
        for name, given in zip(VERSIONS, pythons * 2, strict=False):
            programs[name] = _with_python(programs[name], given, words)
        versions.identity["python"] = [str(each or sys.executable) for each in pythons]
        collectors = {name: pytests.Collector(stack, programs[name], name) for name in VERSIONS}
        before = collectors["old"].collection()
        while unfit := set() if old_tests else _unfit(collectors["new"], before, files.taken):
            collectors["new"].close()
            files.give_back(unfit)
            collectors["new"] = pytests.Collector(stack, programs["new"], "new")
        after = collectors["new"].collection()
        if not before.tests:
            why = [f" For {node}, {why.note}" for node, why in before.left_out.items()][:1]
            raise ValueError(f"pytest found no tests on the old version.{''.join(why)}")
        inventory = _inventory(before, times)
        seed = seed_to_resume(journal, old, new) if seed is None else seed
        options: dict[str, Any] = {"seed": seed, "workers": workers, "seconds": seconds}
        options |= {"share": share, "step_share": step_share}
        if minutes is None:
            drawn = plan(inventory, miss=0.05 if miss is None else miss, **options)
        else:
            drawn = plan_within(inventory, minutes, **options)
        absent = {check: after.absence(check) for check in drawn.checks if check not in after.tests}
        if executor is None and workers > 1:
            executor = stack.enter_context(ThreadPoolExecutor(workers))
        for name, collector in collectors.items():
            start = partial(pytests.launch, programs[name]) if executor else collector.launch
            versions.runs[name] = partial(pytests.run_batch, start, absent if name == "new" else {})
            if executor:  # Its workers may be other processes, which cannot reach this one.
                collector.close()
        _describe(versions, before, after)
        _name_edits(versions, files, drawn.checks)
        batches = workers if workers > 1 or executor is None else os.cpu_count() or 1
        versions.batch = -(-len(drawn.checks) // batches)
        return drive(drawn, versions, executor, journal, reruns, timeout, progress, max_seconds)


def backtest_revisions(
    plan: Plan | Source | Iterable[str],
    old: str,
    new: str | None = None,
    *,
    command: Command,
    results: PathLike | None = None,
    repo: PathLike = ".",
    setup: Command | None = None,
    pythonpath: Sequence[str] = PYTHONPATH,
    old_tests: Sequence[str] = (),
    ignore: Collection[PathLike] = (),
    executor: Any = None,
    journal: JournalOption = True,
    reruns: int | None = None,
    timeout: float | None = 600,
    progress: bool | None = None,
    max_seconds: float | None = None,
) -> Backtest:
    """Run each planned check on two revisions, with one command, and say what that proves.

    Each revision gets a private checkout, so your own files are left as they are.

    Parameters
    ----------
    plan : Plan, path, open file or list of str
        The checks to run, as in `backtest`.
    old, new : str
        Any names of commits. By default `new` is your working tree.
    command : str or list of str
        Runs one check, at the top of a checkout. It gets the id as in `backtest`.
    results : path, optional
        The file or folder in the checkout where the command writes its report, in any format that
        `conclude` reads. The outcome then comes from there, and not from the exit code.
    repo : path, default "."
        Any folder of the repository.
    setup : str or list of str, optional
        A command to run once in each checkout, such as a build.
    pythonpath : list of str, default ("src", ".")
        The folders of a checkout that come first on Python's path. A run that imports the
        repository's code from anywhere else stops the job.
    old_tests : list of str, optional
        Files or folders, such as ``["tests"]``, that the new version takes from the old. Without
        that, a check whose id names a test that was edited leaves no answer.
    ignore : list of paths, optional
        Untracked files that are no part of the working tree's code.
    executor, journal, reruns, timeout, progress, max_seconds
        How to run, as in `backtest`.

    Returns
    -------
    Backtest
        The verdict.

    Examples
    --------
    >>> from scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import sizing
    >>> repo = Repo()
    >>> old = repo.commit("Start", {"login": "ok", "search": "ok"})
    >>> new = repo.commit("Break the search", {"search": "no"})
    >>> checks = ["login", "search"]
    >>> sizing.backtest_revisions(checks, old, new, command="grep ok", repo=repo).regressed
    ['search']
    """
    command, report = commands.checked("command", command), os.fspath(results or "")
    words = taking_id("command", command)
    if not report:
        must_show_failure("command", command)
    with contextlib.ExitStack() as stack:
        programs, versions, files = _prepared(stack, locals(), command)
        drawn, checks = planned(plan)
        _name_edits(versions, files, checks)
        versions.identity["results"] = report
        for name, program in programs.items():
            versions.runs[name] = partial(run_command, replace(program, command=words), report)
        chosen = drawn or checks
        return drive(chosen, versions, executor, journal, reruns, timeout, progress, max_seconds)


def _prepared(
    stack: contextlib.ExitStack,
    given: dict[str, Any],
    command: str | list[str],
    *,
    pytest: bool = False,
) -> tuple[dict[str, Program], Versions, ChangedFiles]:
    """Both checkouts, set up as a caller's arguments say; and their versions, yet without runs."""
    repository, journal = Repository.at(given["repo"]), given["journal"]
    timeout = time_limit("timeout", given["timeout"])
    setup = given["setup"] and commands.checked("setup", given["setup"])
    outputs = [*given["ignore"], *([journal] if isinstance(journal, str | os.PathLike) else [])]
    revisions = {"old": given["old"] or "''", "new": given["new"]}
    trees, called = checked_out(stack, repository, revisions, outputs)
    hashes = {name: tree.git("rev-parse", "HEAD^{tree}") for name, tree in trees.items()}
    paths = [given["old_tests"]] if isinstance(given["old_tests"], str) else [*given["old_tests"]]
    files = ChangedFiles(trees["old"], trees["new"])
    if paths:
        files.take([*map(os.fspath, paths)])
    elif pytest:
        files.take_pytests()
    benchmark = Benchmark(repository, [*trees.values()], None, command, given["pythonpath"])
    setups = {name: Setup(tree, stack) for name, tree in trees.items()} if setup else {}
    for name, each in setups.items():
        if (run := each.run(setup)).failed:
            raise RunError(f"The set-up of the {name} version {run.ending()}.{run.tail()}")

    def guard() -> None:
        if end_if_shared(setups.values()):
            raise RunError(SHARED)

    text = commands.as_text(command)
    versions = Versions(
        {},
        {name: f"{text} at {called[name]}" for name in VERSIONS},
        {"files": hashes, "setup": setup, "old_tests": [*map(str, paths)], **benchmark.job},
        revisions,
        measured=[each for each in (command, setup) if each],
        edits={} if given["new"] else edits(trees["new"]),
        guard=guard,
    )
    if f"{repository.path}/" in text:
        versions.doubts.append("The command names a path in your own tree, which both will use.")
    programs = {name: benchmark.program(tree, timeout, Meter()) for name, tree in trees.items()}
    return programs, versions, files


def _unfit(collector: pytests.Collector, old: pytests.Collection, taken: set[str]) -> set[str]:
    """The old test files that cannot be loaded with the new code, as when a name has changed."""
    try:
        left_out = collector.collection().left_out
    except RunError:
        return taken  # Once they are given back, any error is the new version's own.
    unread = {node for node, outcome in left_out.items() if outcome.why == "not collected"}
    unread -= old.left_out.keys()
    # If a file that was not taken cannot be read, an old helper or conftest.py may be the cause.
    return unread if unread <= taken else taken


def _name_edits(versions: Versions, files: ChangedFiles, checks: list[str]) -> None:
    """Add which of the checks were edited, and whether both versions run the old test anyway."""
    versions.edited = files.edited(checks, files.changed - files.taken)
    if replaced := sorted({*files.edited(checks, files.taken)} - {*versions.edited}):
        some = listed([shortened(check, 120) for check in replaced], 4)
        text = f"Edited between the revisions, so both ran the old test: {some}."
        versions.notes.append(Note.plain(text))
    elif files.taken:
        text = f"Both ran the old copy of {listed(sorted(files.taken), 3)}."
        versions.notes.append(Note.plain(text))


def _with_python(program: Program, given: PathLike | None, words: list[str]) -> Program:
    """pytest in that Python, whose own scripts come first on the PATH."""
    assert program.checkout
    python, env = os.path.expanduser(given or sys.executable), dict(program.env)
    if os.sep in python:
        inside = program.checkout.path / python
        python = str(inside if inside.exists() else Path(python).absolute())
        env["PATH"] = os.pathsep.join([os.path.dirname(python), env.get("PATH", os.defpath)])
    return replace(program, command=[python, *words], env=env)


def _durations(reports: Sources) -> dict[str, float]:
    cases = frame_of(read("durations", reports, "tests"))
    return {dotted(str(id)): time for id, time in cases.groupby("id")["seconds"].mean().items()}


def _inventory(found: pytests.Collection, times: dict[str, float]) -> pd.DataFrame:
    rows = [
        {
            "id": test,
            "step_types": {*marks} - PLUMBING or [f"{PurePosixPath(test.split('::')[0]).parent}/"],
            "seconds": times.get(dotted(test), float("nan")),
        }
        for test, marks in found.tests.items()
    ]
    if times and times.keys().isdisjoint(map(dotted, found.tests)):
        raise ValueError(
            f"durations has none of the tests: its ids are like {quoted(next(iter(times)))}, not "
            f"like {quoted(rows[0]['id'])}. Give the reports of this suite."
        )
    return pd.DataFrame(rows)


def _describe(versions: Versions, old: pytests.Collection, new: pytests.Collection) -> None:
    """Add what collecting showed about the whole suite, whichever tests are in the sample."""
    unread = [node for node, outcome in old.left_out.items() if outcome.why != "deselected"]
    for node, outcome in new.left_out.items():
        if outcome.why == "not collected":
            both = node in old.left_out and old.left_out[node].why == outcome.why
            if not versions.faults:
                mend = " Mend that, or give pytest --ignore." * both
                said = f"For {quoted(node)}, on the new version {outcome.note}{mend}"
                versions.notes.append(Note(said))
            where = "either version" if both else "the new version"
            versions.faults.append(f"pytest could not collect {node} on {where}")
    gone = [test for test in old.tests.keys() - new.tests if new.absence(test).why == "missing"]
    for text, names in [
        ("The inventory lacks {} that pytest skipped or could not collect on the old side", unread),
        ("The new version lacks {} that the old one has", sorted(gone)),
        ("Left out: {} that only the new version has", sorted(new.tests.keys() - old.tests)),
    ]:
        if names:
            amount = count(len(names), "file" if names is unread else "test")
            some = listed([shortened(name, 120) for name in names], 2)
            versions.notes.append(Note.plain(f"{text.format(amount)}: {some}."))
    own = listed(sorted({*old.imported} & {*new.imported}), 4)
    imported = (
        f"Each version imported {own} from its own checkout."
        if own
        else "The test files were not seen to import any of the repository's Python code."
    )
    versions.notes.append(Note.plain(imported))
