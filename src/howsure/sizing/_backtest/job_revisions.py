"""A backtest of two revisions of a repository: of a pytest suite, or with any other runner."""

from __future__ import annotations

import contextlib
import math
import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Unpack

import pandas as pd

from howsure._base.arguments import BadArgument, time_limit, whole
from howsure._base.words import count, listed, quoted, shortened
from howsure._read.checks import dotted, frame_of
from howsure._read.reading import Sources, read
from howsure._read.tables import Source
from howsure._run import commands, pytests
from howsure._run.commands import RunError
from howsure._run.git import Repository
from howsure._run.metrics import Meter
from howsure._run.options import Command, PathLike, check_names
from howsure._run.programs import PYTHONPATH, Benchmark, Program
from howsure._run.runners import run_command
from howsure._run.shell import must_show_failure, taking_id
from howsure._run.versions import SHARED, checked_out, end_if_shared
from howsure.sizing._backtest.job import Versions, drive, planned
from howsure.sizing._backtest.job_edited_tests import ChangedFiles
from howsure.sizing._backtest.job_journal import seed_to_resume
from howsure.sizing._backtest.job_options import RevisionOptions
from howsure.sizing._backtest.plans import Plan, plan, plan_within
from howsure.sizing._backtest.result import Backtest
from howsure.sizing._backtest.statuses import VERSIONS

PLUMBING = {"parametrize", "skip", "skipif", "xfail", "usefixtures", "filterwarnings"}  # markers
DEFAULTS: RevisionOptions = {"journal": True, "timeout": 600}


def backtest_pytest(
    old: str,
    new: str | None = None,
    *,
    args: Sequence[str] = (),
    python: PathLike | Sequence[PathLike] | None = None,
    share: float = 0.01,
    step_share: float = 0.25,
    miss: float | None = None,
    minutes: float | None = None,
    durations: Sources | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    workers: int = 1,
    **options: Unpack[RevisionOptions],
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
    **options : RevisionOptions
        `repo`, `old_tests`, `setup`, `pythonpath`, `ignore`, `executor`, `reruns`, `timeout`,
        `journal`, `progress` and `max_seconds`. By default the time-out is 600 seconds for each
        test, and a journal is kept in your cache folder. The default `old_tests` are what is in a
        folder ``tests`` or in ``test`` at the top, and any other test file or ``conftest.py``.

    Returns
    -------
    Backtest
        The verdict, with its `plan`.

    Notes
    -----
    Markers such as ``parametrize`` and ``skipif`` are no step types. A test that ends its process
    or runs out of time fails. One that is skipped, xfailed or deselected is not run, and so is one
    that passed before Python crashed outside any test.

    A test that fails on the new revision is excused only if that very test flakes on the old. If
    its first 30 reruns all pass, it is undecided, since an earlier test may be what breaks it.

    One process runs many tests, in their usual order. It hands in its results after ten seconds
    plus twenty times its cost of starting, so an interrupt loses only the batches under way.

    Examples
    --------
    >>> from support.scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import sizing
    >>> repo, test = Repo(), "import shop\\ndef test_price(): assert shop.PRICE == 5"
    >>> old = repo.commit("Start", {"shop.py": "PRICE = 5", "test_shop.py": test})
    >>> new = repo.commit("Raise the price", {"shop.py": "PRICE = 6"})
    >>> sizing.backtest_pytest(old, new, repo=repo, reruns=0, journal=None).regressed
    ['test_shop.py::test_price']
    """
    check_names("backtest_pytest", options, RevisionOptions)
    options = {**DEFAULTS, **options}
    if isinstance(args, str):
        raise BadArgument("args", args, "give a list of words, such as ['-m', 'fast']")
    if miss is not None and minutes is not None:
        raise ValueError("Give miss or minutes, not both.")
    pythons = [python] if isinstance(python, str | os.PathLike | None) else [*python]
    if len(pythons) not in (1, 2):
        raise BadArgument("python", python, "give one, or the old's and the new's")
    workers = whole("workers", workers, 1)
    words = [*map(os.fspath, args)]
    times = _durations(durations) if durations else {}
    with contextlib.ExitStack() as stack:
        command = ["pytest", *words]
        programs, versions, files = _prepared(stack, old, new, command, options, pytest=True)
        programs["old"] = _with_python(programs["old"], pythons[0], words)
        programs["new"] = _with_python(programs["new"], pythons[-1], words)
        versions.identity["python"] = [str(each or sys.executable) for each in pythons]
        collectors = _collected(stack, programs, files, chosen=bool(options.get("old_tests")))
        before, after = collectors["old"].collection(), collectors["new"].collection()

        inventory = _inventory(before, times)
        seed = seed_to_resume(options["journal"], old, new) if seed is None else seed
        goal: dict[str, Any] = {"share": share, "step_share": step_share, "seed": seed}
        goal |= {"workers": workers, "seconds": seconds}
        if minutes is None:
            drawn = plan(inventory, miss=0.05 if miss is None else miss, **goal)
        else:
            drawn = plan_within(inventory, minutes, **goal)

        if options.get("executor") is None and workers > 1:
            options["executor"] = stack.enter_context(ThreadPoolExecutor(workers))
        parallel = options.get("executor") is not None
        absent = {check: after.absence(check) for check in drawn.checks if check not in after.tests}
        for name, collector in collectors.items():
            start = partial(pytests.launch, programs[name]) if parallel else collector.launch
            versions.runs[name] = partial(pytests.run_batch, start, absent if name == "new" else {})
            if parallel:  # Its workers may be other processes, which cannot reach this one.
                collector.close()
        batches = (os.cpu_count() or 1) if parallel and workers == 1 else workers
        versions.batch = math.ceil(len(drawn.checks) / batches)
        _describe(versions, before, after)
        _name_edits(versions, files, drawn.checks)
        return drive(drawn, versions, options)


def backtest_revisions(
    plan: Plan | Source | Iterable[str],
    old: str,
    new: str | None = None,
    *,
    command: Command,
    results: PathLike | None = None,
    **options: Unpack[RevisionOptions],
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
    **options : RevisionOptions
        `repo`, `old_tests`, `setup`, `pythonpath`, `ignore`, `executor`, `reruns`, `timeout`,
        `journal`, `progress` and `max_seconds`. By default the time-out is 600 seconds for each
        check, and a journal is kept in your cache folder. Without `old_tests`, a check whose id
        names a test that was edited leaves no answer.

    Returns
    -------
    Backtest
        The verdict.

    Notes
    -----
    The report is deleted before each run, so runs in one checkout take turns. Only a check's first
    try counts. It is not run if the report lacks it, or if it passes in a run that broke outside
    its tests.

    An id names a test if it is a pytest or unittest id, the path of a file, or the name of a file
    in ``tests``.

    Examples
    --------
    >>> from support.scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import sizing
    >>> repo = Repo()
    >>> old = repo.commit("Start", {"login": "ok", "search": "ok"})
    >>> new = repo.commit("Break the search", {"search": "no"})
    >>> checks = ["login", "search"]
    >>> sizing.backtest_revisions(checks, old, new, command="grep ok", repo=repo).regressed
    ['search']
    """
    check_names("backtest_revisions", options, RevisionOptions)
    options = {**DEFAULTS, **options}
    command = commands.checked("command", command)
    report = os.fspath(results or "")
    words = taking_id("command", command)
    if not report:
        must_show_failure("command", command)
    with contextlib.ExitStack() as stack:
        programs, versions, files = _prepared(stack, old, new, command, options)
        drawn, checks = planned(plan)
        _name_edits(versions, files, checks)
        versions.identity["results"] = report
        for name, program in programs.items():
            versions.runs[name] = partial(run_command, replace(program, command=words), report)
        return drive(drawn or checks, versions, options)


def _prepared(
    stack: contextlib.ExitStack,
    old: str,
    new: str | None,
    command: str | list[str],
    options: RevisionOptions,
    *,
    pytest: bool = False,
) -> tuple[dict[str, Program], Versions, ChangedFiles]:
    """Both checkouts, set up as a caller's arguments say; and their versions, yet without runs."""
    repository = Repository.at(options.get("repo", "."))
    timeout = time_limit("timeout", options["timeout"])
    revisions = {"old": old or "''", "new": new or None}
    sides = checked_out(stack, repository, revisions, options)
    hashes = {name: side.fingerprint() for name, side in sides.items()}
    files = ChangedFiles(sides["old"].tree, sides["new"].tree)
    given = options.get("old_tests", ())
    old_tests = [given] if isinstance(given, str) else [*map(os.fspath, given)]
    if old_tests:
        files.take(old_tests)
    elif pytest:
        files.take_pytests()
    trees = [side.tree for side in sides.values()]
    benchmark = Benchmark(repository, trees, None, command, options.get("pythonpath", PYTHONPATH))
    for side in sides.values():
        side.set_up()

    def guard() -> None:
        if end_if_shared(sides.values()):
            raise RunError(SHARED)

    text, setup = commands.as_text(command), sides["new"].setup
    versions = Versions(
        {},
        {name: f"{text} at {side.title}" for name, side in sides.items()},
        {"files": hashes, "setup": setup, "old_tests": old_tests, **benchmark.job},
        revisions,
        measured=[each for each in (command, setup) if each],
        edits=sides["new"].edits(),
        guard=guard,
    )
    if f"{repository.path}/" in text:
        versions.doubts.append("The command names a path in your own tree, which both will use.")
    programs = {name: benchmark.program(s.tree, timeout, Meter()) for name, s in sides.items()}
    return programs, versions, files


def _collected(
    stack: contextlib.ExitStack, programs: dict[str, Program], files: ChangedFiles, *, chosen: bool
) -> dict[str, pytests.Collector]:
    """Each version's collector. Old tests that do not load go back, unless the user chose them."""
    collectors = {name: pytests.Collector(stack, programs[name], name) for name in VERSIONS}
    before = collectors["old"].collection()
    while not chosen:
        unfit = _unfit(collectors["new"], before, files.taken)
        if not unfit:
            break
        collectors["new"].close()
        files.give_back(unfit)
        collectors["new"] = pytests.Collector(stack, programs["new"], "new")
    return collectors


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
    replaced = sorted({*files.edited(checks, files.taken)} - {*versions.edited})
    if replaced:
        some = listed([shortened(check, 120) for check in replaced], 4)
        text = f"Edited between the revisions, so both ran the old test: {some}."
        versions.notes.append(text)
    elif files.taken:
        text = f"Both ran the old copy of {listed(sorted(files.taken), 3)}."
        versions.notes.append(text)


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
    if not found.tests:
        why = [f" For {node}, {why.note}" for node, why in found.left_out.items()][:1]
        raise ValueError(f"pytest found no tests on the old version.{''.join(why)}")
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
                mend = " Mend that, or give pytest --ignore." if both else ""
                said = f"For {quoted(node)}, on the new version {outcome.note}{mend}"
                versions.verbatim.append(said)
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
            versions.notes.append(f"{text.format(amount)}: {some}.")
    if {*old.imported}.isdisjoint(new.imported):
        unseen = "The test files were not seen to import any of the repository's Python code."
        versions.notes.append(unseen)
