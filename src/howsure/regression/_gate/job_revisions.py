"""Comparing two revisions of a repository, each in a private checkout prepared the same way."""

import contextlib
import sys
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from howsure._run import commands
from howsure._run.commands import RunError
from howsure._run.git import Repository
from howsure._run.options import Command, PathLike, check_names
from howsure._run.programs import PYTHONPATH, Benchmark, Program
from howsure._run.shell import must_show_failure
from howsure._run.versions import SHARED, Version, checked_out, end_if_shared
from howsure.regression._gate.job_branching import fork_point, merge_base
from howsure.regression._gate.job_loop import drive
from howsure.regression._gate.job_options import RevisionOptions, Settings
from howsure.regression._gate.job_pair import run_one
from howsure.regression._gate.sameness import reaches_into
from howsure.regression._gate.subject import Search, Subject
from howsure.regression._shared.change import VERBS
from howsure.regression._shared.result import Comparison

MISSING = "No such file", "No module named", "cannot import"  # what a run prints that lacks a file
NEEDS_SETUP = "A checkout has no files that git ignores; give a setup command to make them."
OWN_TREE = (
    "the command names a path in your own tree, which is the same for both versions; give a "
    "relative path, and have setup make or link what git ignores"
)


def compare_revisions(
    repo: PathLike,
    old: str | None = None,
    new: str | None = None,
    *,
    script: PathLike | None = None,
    command: Command | None = None,
    **options: Unpack[RevisionOptions],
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
    **options
        `RevisionOptions`. What to rule out: tolerance, miss, rare, false_alarm, min_effect, k,
        higher_is_better and lower_is_better. What to judge: metric, metric_pattern, results and
        measure. How to run: seed, max_runs, max_seconds, timeout, turns, executor, journal and
        progress.
        The checkouts: setup, pythonpath and ignore. The defaults are those of `compare`.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from support.scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import regression
    >>> repo = Repo()
    >>> _ = repo.commit("Start", {"size": "100 kB"})
    >>> repo.write({"size": "110 kB"})
    >>> regression.compare_revisions(repo, command="cat size", metric=True).outcome
    'regression'
    """
    check_names("compare_revisions", options, RevisionOptions)
    settings = Settings.checked(options)
    meter = settings.meter
    if command is None and (meter.results or meter.metric_pattern):
        raise ValueError("results and metric_pattern are for a command; give one too.")
    repository = Repository.at(repo)
    if old is None:
        old = fork_point(repository, repository.commit("new", new or "HEAD"))
    elif old == "main":
        old = repository.main_branch()
    with contextlib.ExitStack() as stack:
        versions = checked_out(stack, repository, {"old": old, "new": new or None}, options)
        setup = versions["new"].setup
        trees = [version.tree for version in versions.values()]
        pythonpath = options.get("pythonpath", PYTHONPATH)
        benchmark = Benchmark(repository, trees, script, command, pythonpath)
        if not meter.metric:
            must_show_failure("The command", benchmark.command)
        identity = {side: version.fingerprint() for side, version in versions.items()}

        for version in versions.values():
            version.set_up()
        programs = {
            side: benchmark.program(version.tree, settings.timeout, meter)
            for side, version in versions.items()
        }
        _warm_up(programs)
        shared_server = end_if_shared(versions.values())
        if shared_server:
            _warm_up(programs, advice=SHARED)  # The runs may not have needed it.
        _check_pythonpath(benchmark, trees)

        subject = _subject(benchmark, versions["old"], versions["new"], settings)
        if shared_server:
            subject = replace(subject, notes=[*subject.notes, SHARED])
        if command and reaches_into(benchmark.command, repository.path, meter.results):
            subject = replace(subject, fault=OWN_TREE)
        return drive(
            programs,
            {"setup": setup, **identity, **benchmark.job},
            subject,
            settings,
            measured=[benchmark.command, setup] if setup else [benchmark.command],
            files=versions["new"].edits(),
        )


def _warm_up(programs: Mapping[str, Program], advice: str = "") -> None:
    """Run each version once, uncounted, to write its bytecode. `advice` is for a run that fails."""
    try:
        for side, program in programs.items():
            run_one(side, program, settled=[], hash_seed=0, job="")
    except RunError as error:
        if not advice and any(words in str(error) for words in MISSING):
            advice = NEEDS_SETUP
        raise RunError(f"{error}\n{advice}".strip()) from None


def _check_pythonpath(benchmark: Benchmark, trees: list[Repository]) -> None:
    for folder in set(benchmark.folders) - set(PYTHONPATH):
        if not any((tree.path / folder).exists() for tree in trees):
            raise ValueError(f"pythonpath has {folder!r}, which is in neither version.")


def _subject(benchmark: Benchmark, old: Version, new: Version, settings: Settings) -> Subject:
    """What the answer says of the two commits, and the range that a bisection would search."""
    git = benchmark.repository.git

    def new_differs_from(commit: str) -> bool:
        """The benchmark's own files do not count, for both sides get the same."""
        names = new.tree.git("diff-tree", "-r", "-z", "--name-only", commit, new.commit)
        return any(Path(name) not in benchmark.files for name in names.split("\0") if name)

    def short(commit: str) -> str:
        return git("rev-parse", "--short=8", commit)

    last = new.commit if new.revision else git("rev-parse", "HEAD")
    new_title = new.title if new.revision else f"the working tree (on {short(last)})"
    base = merge_base(benchmark.repository, last, old.commit)
    notes = []
    if base and base != old.commit:
        notes.append(
            f"{old.revision} has commits that the new side lacks, which may cause a change or hide "
            f"one. To judge only the new side's own, compare with {short(base)}, where they part."
        )
    search = None
    if base:
        uncommitted = new_differs_from(last)
        commits = int(git("rev-list", "--count", f"{base}..{last}"))
        suspects = commits + 1 if uncommitted else commits
        if suspects > 1:
            flags = _bisect_flags(benchmark, new.setup, settings)
            search = Search(ends=[short(base), short(last)], uncommitted=uncommitted, options=flags)
    return Subject(
        names={"old": old.revision or old.title, "new": new.revision or new.title},
        compared=f"Compared {old.title} with {new_title}.",
        revisions=True,
        same=not new_differs_from(old.commit),
        notes=notes,
        bisect=search,
    )


def _bisect_flags(
    benchmark: Benchmark, setup: str | list[str] | None, settings: Settings
) -> list[str]:
    """The words with which `howsure bisect`, run from here, measures what this trial does."""
    meter, here = settings.meter, False
    with contextlib.suppress(ValueError):
        here = Repository.at(".") == benchmark.repository
    flags = [
        ("--repo", None if here else benchmark.repository.path),
        ("--script", benchmark.script),
        ("--setup", setup and commands.as_text(setup)),
        ("--results", meter.results),
        ("--measure", meter.measure),
        ("--metric-pattern", meter.metric_pattern),
    ]
    if benchmark.folders != list(PYTHONPATH):
        flags += [("--pythonpath", folder) for folder in benchmark.folders]
    words = [word for flag, given in flags if given for word in (flag, str(given))]
    if meter.metric and not meter.results and not meter.metric_pattern:
        words.append("--metric")
    if not settings.turns:
        words.append("--no-turns")
    return words if benchmark.script else [*words, "--", commands.as_text(benchmark.command)]


def test(
    repo: PathLike | None = None,
    old: str | None = None,
    *,
    new: str | None = None,
    script: PathLike | None = None,
    command: Command | None = None,
    **options: Unpack[RevisionOptions],
) -> Comparison:
    """For a test suite: fail unless the working tree is no worse than where it left main.

    Only a pass passes, so a trial with no answer fails too. A failure is an AssertionError, with a
    table and the path of a figure. With `k`, an improvement is a warning.

    Parameters
    ----------
    repo : path, optional
        By default, the repository that holds the calling file.
    old, new, script, command
        What to compare, as in `compare_revisions`.
    **options
        `RevisionOptions`, as in `compare_revisions`, but by default there is a journal.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from support.scratch import Repo  # a throwaway repository, from the notebooks' folder
    >>> from howsure import regression
    >>> repo = Repo()
    >>> _ = repo.commit("Start", {"size": "100"})
    >>> found = regression.test(repo, command="cat size", metric=True, journal=None)
    >>> found.outcome
    'no regression'
    """
    __tracebackhide__ = True  # for pytest
    check_names("test", options, RevisionOptions)
    options = {"journal": True, **options}
    caller = Path(sys._getframe(1).f_code.co_filename)
    repository = Repository.at(repo or (caller.parent if caller.is_file() else "."))
    found = compare_revisions(repository.path, old, new, script=script, command=command, **options)
    report = f"{found}\n\n{found.table()}"
    if found.outcome != "no regression":
        figure = Path(f"{found.journal or tempfile.mkdtemp() + '/regression'}.png")
        found.plot().savefig(figure)
        raise AssertionError(f"{report}\n\nFigure: {figure}")
    if set(VERBS) & set(found.verdicts.values()):
        with warnings.catch_warnings():
            warnings.simplefilter("always")  # News, not a failure, even under -W error.
            warnings.warn(report, stacklevel=2)
    return found
