"""Comparing two revisions of a repository, each in a private checkout prepared the same way."""

import contextlib
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

from howsure._run import commands
from howsure._run.commands import Command, RunError
from howsure._run.git import Repository
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.programs import PYTHONPATH, Benchmark, Program
from howsure._run.progress import IN_NOTEBOOKS
from howsure._run.setups import SHARED, Setup, end_if_shared
from howsure._run.shell import must_show_failure
from howsure._run.snapshot import edits, snapshot
from howsure.regression._branching import fork_point, merge_base
from howsure.regression._comparison.change import VERBS
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import MISS, RARE, TOLERANCE, Directions, Tolerance
from howsure.regression._trial.driver import Options, drive
from howsure.regression._trial.sameness import reaches_into
from howsure.regression._trial.versions import run_one


def compare_revisions(
    repo: PathLike,
    old: str | None = None,
    new: str | None = None,
    *,
    script: PathLike | None = None,
    command: Command | None = None,
    setup: Command | None = None,
    pythonpath: Sequence[str] = PYTHONPATH,
    ignore: Collection[PathLike] = (),
    tolerance: Tolerance | None = TOLERANCE,
    miss: float = MISS,
    rare: float | None = RARE,
    false_alarm: float = 1e-10,
    k: float | None = None,
    min_effect: float = 0,
    seed: int | None = None,
    higher_is_better: Directions = (),
    max_runs: int | None = None,
    max_seconds: float | None = None,
    timeout: float | None = 600,
    metric: bool = False,
    metric_pattern: str | None = None,
    results: PathLike | None = None,
    measure: Literal["time", "cpu", "memory"] | None = None,
    executor: Executor | None = None,
    journal: JournalOption = None,
    progress: bool = IN_NOTEBOOKS,
) -> Comparison:
    """Compare two revisions of a git repository, each in a private checkout.

    Parameters
    ----------
    repo : path
        Any folder in the repository. Nothing is written to it.
    old : str, optional
        The older revision. By default, the commit at which the new side left the main branch.
        "main" also finds master, and either of them on origin.
    new : str, optional
        The newer revision. By default, the working tree with its untracked files.
    script : path, optional
        The benchmark file, by default bench/benchmarks.py. Both versions run your copy of it.
    command : str or list of str, optional
        What to run in each checkout, in place of a script.
    setup : str or list of str, optional
        A command to run once in each checkout, such as a build. A server that it starts lives until
        the trial ends, provided that each checkout's has a port or a socket of its own.
    pythonpath : list of str
        The folders that hold your package.
    ignore : list of paths
        Untracked files to leave out of the working tree, such as reports of earlier calls.
    tolerance, miss, rare, false_alarm, k, min_effect, seed, higher_is_better
        What to rule out, as in `compare`.
    metric, metric_pattern, results, measure
        What to judge, as in `compare`.
    max_runs, max_seconds, timeout, executor, journal, progress
        How to run, as in `compare`.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import regression
    >>> repo = Repo()
    >>> _ = repo.commit("Start", {"size": "100"})
    >>> repo.write({"size": "110"})
    >>> regression.compare_revisions(repo, command="cat size", metric=True).outcome
    'regression'
    """
    chosen = Options.among(locals())
    if command is None and (chosen.meter.results or chosen.meter.metric_pattern):
        raise ValueError("results and metric_pattern are for a command; give one too.")
    repository = Repository.at(repo)
    if old is None:
        old = fork_point(repository, repository.commit("new", new or "HEAD"))
    elif old == "main":
        old = repository.main_branch()
    commits = {"old": repository.commit("old", old)}
    prepare = None if setup is None else commands.checked("setup", setup)
    with contextlib.ExitStack() as stack:
        trees = {
            name: stack.enter_context(repository.private_checkout()) for name in ("old", "new")
        }
        outputs = [*ignore, *([journal] if isinstance(journal, str | os.PathLike) else [])]
        commits["new"] = (
            repository.commit("new", new) if new else snapshot(repository, trees["new"], outputs)
        )
        job: dict[str, Any] = {"setup": prepare}
        for name, tree in trees.items():
            tree.switch(commits[name])
            job[name] = tree.git("rev-parse", "HEAD^{tree}")
        benchmark = Benchmark(repository, [*trees.values()], script, command, pythonpath)
        if not chosen.meter.metric:
            must_show_failure("The command", benchmark.command)
        job |= benchmark.job
        setups = {name: Setup(tree, stack) for name, tree in trees.items()}
        for name, each in setups.items():
            if prepare and (run := each.run(prepare)).failed:
                raise RunError(f"The set-up of the {name} version {run.ending()}.{run.tail()}")
        versions = {
            name: benchmark.program(tree, chosen.timeout, chosen.meter)
            for name, tree in trees.items()
        }
        warning = _warm_up(versions, setups.values())
        for folder in set(benchmark.folders) - set(PYTHONPATH):
            if not any((tree.path / folder).exists() for tree in trees.values()):
                raise ValueError(f"pythonpath has {folder!r}, which is in neither version.")
        details = _described(benchmark, trees["new"], commits, old, new)
        if "bisect" in details:
            details["bisect"]["options"] = _bisect_flags(benchmark, prepare, chosen)
        if command and reaches_into(benchmark.command, repository.path, chosen.meter.results):
            details["fault"] = (
                "the command names a path in your own tree, which is the same for both versions; "
                "give a relative path, and have setup make or link what git ignores"
            )
        if warning:
            details["warning"] = warning
        files = None if new else edits(trees["new"])
        measured = [benchmark.command, *filter(None, [prepare])]
        return drive(versions, job, details, chosen, measured, files=files, pinned=True)


def _warm_up(versions: dict[str, Program], setups: Collection[Setup], said: str = "") -> str:
    """Run each version once, uncounted, to write its bytecode. Return any warning."""
    try:
        for name, version in versions.items():
            run_one(name, version, [], 0, "")
    except RunError as error:
        if re.search("No such file|No module named|cannot import", str(error)) and not said:
            said = "A checkout has no files that git ignores; give a setup command to make them."
        raise RunError(f"{error}\n{said}".strip()) from None
    return _warm_up(versions, (), SHARED) if end_if_shared(setups) else said


def _changed(tree: Repository, old: str, new: str) -> set[Path]:
    """The files in which two commits differ."""
    files = tree.git("diff-tree", "-r", "-z", "--name-only", old, new)
    return {Path(name) for name in files.split("\0") if name}


def _described(
    benchmark: Benchmark, newer: Repository, commits: dict[str, str], old: str, new: str | None
) -> dict[str, Any]:
    """What the answer says of the two commits, and the range that a bisection would search."""
    git = benchmark.repository.git

    def differ(commit: str) -> bool:
        """Whether the new side differs from a commit, but for the files that both share."""
        return bool(_changed(newer, commit, commits["new"]) - {*benchmark.files})

    def short(commit: str) -> str:
        return git("rev-parse", "--short=8", commit)

    last = commits["new"] if new else git("rev-parse", "HEAD")
    called = _called(new, short(last)) if new else f"the working tree (on {short(last)})"
    details: dict[str, Any] = {
        "names": {"old": old, "new": new or "working tree"},
        "compared": f"Compared {_called(old, short(commits['old']))} with {called}.",
        "same": not differ(commits["old"]),
    }
    base = merge_base(benchmark.repository, last, commits["old"])
    if base:
        if base != commits["old"]:
            details["behind"] = (
                f"{old} has commits that the new side lacks, which may cause a change or hide one. "
                f"To judge only the new side's own, compare with {short(base)}, where they part."
            )
        uncommitted = differ(last)
        if int(git("rev-list", "--count", f"{base}..{last}")) + uncommitted > 1:
            details["bisect"] = {"ends": [short(base), short(last)], "uncommitted": uncommitted}
    return details


def _called(revision: str, commit: str) -> str:
    """A revision with its short hash, unless it is that hash."""
    return commit if str(revision).startswith(commit[:7]) else f"{revision} ({commit})"


def _bisect_flags(
    benchmark: Benchmark, setup: str | list[str] | None, chosen: Options
) -> list[str]:
    """The words with which `howsure bisect`, run from here, measures what this trial does."""
    meter, here = chosen.meter, False
    with contextlib.suppress(ValueError):
        here = Repository.at(".") == benchmark.repository
    flags = [
        ("--repo", None if here else benchmark.repository.path),
        ("--script", benchmark.script),
        ("--setup", setup and commands.as_text(setup)),
        ("--results", meter.results),
        ("--measure", meter.measure),
        ("--metric-pattern", meter.metric_pattern),
        *[
            ("--pythonpath", each)
            for each in benchmark.folders
            if benchmark.folders != [*PYTHONPATH]
        ],
    ]
    words = [word for flag, given in flags if given for word in (flag, str(given))]
    words += ["--metric"] * (meter.metric and not meter.results and not meter.metric_pattern)
    return words if benchmark.script else [*words, "--", commands.as_text(benchmark.command)]


def test(
    repo: PathLike | None = None,
    old: str | None = None,
    *,
    new: str | None = None,
    script: PathLike | None = None,
    command: Command | None = None,
    setup: Command | None = None,
    pythonpath: Sequence[str] = PYTHONPATH,
    ignore: Collection[PathLike] = (),
    tolerance: Tolerance | None = TOLERANCE,
    miss: float = MISS,
    rare: float | None = RARE,
    false_alarm: float = 1e-10,
    k: float | None = None,
    min_effect: float = 0,
    seed: int | None = None,
    higher_is_better: Directions = (),
    max_runs: int | None = None,
    max_seconds: float | None = None,
    timeout: float | None = 600,
    metric: bool = False,
    metric_pattern: str | None = None,
    results: PathLike | None = None,
    measure: Literal["time", "cpu", "memory"] | None = None,
    executor: Executor | None = None,
    journal: JournalOption = True,
    progress: bool = IN_NOTEBOOKS,
) -> Comparison:
    """For a test suite: fail unless the working tree is no worse than where it left main.

    Only a pass passes, so a trial with no answer fails too. A failure is an AssertionError, with a
    table and the path of a figure. With `k`, an improvement is a warning.

    Parameters
    ----------
    repo : path, optional
        By default, the repository that holds the calling file.
    old, new, script, command, setup, pythonpath, ignore
        What to compare, as in `compare_revisions`.
    tolerance, miss, rare, false_alarm, k, min_effect, seed, higher_is_better
        What to rule out, as in `compare`.
    metric, metric_pattern, results, measure
        What to judge, as in `compare`.
    max_runs, max_seconds, timeout, executor, journal, progress
        How to run, as in `compare`.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import regression
    >>> repo = Repo()
    >>> _ = repo.commit("Start", {"size": "100"})
    >>> found = regression.test(repo, command="cat size", metric=True, journal=None)
    >>> found.outcome
    'no regression'
    """
    options = {key: value for key, value in locals().items() if key != "repo"}
    __tracebackhide__ = True  # for pytest
    caller = Path(sys._getframe(1).f_code.co_filename)
    repository = Repository.at(repo or (caller.parent if caller.is_file() else "."))
    found = compare_revisions(repository.path, **options)
    report = f"{found}\n\n{found.table()}"
    if found.outcome != "no regression":
        from howsure._display.style import save

        figure = Path(f"{found.journal or tempfile.mkdtemp() + '/regression'}.png")
        save(found.plot(), figure)
        raise AssertionError(f"{report}\n\nFigure: {figure}")
    if set(VERBS) & set(found.verdicts.values()):
        with warnings.catch_warnings():
            warnings.simplefilter("always")  # News, not a failure, even under -W error.
            warnings.warn(report, stacklevel=2)
    return found
