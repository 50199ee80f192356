"""Comparing two revisions of a repository, each in a private checkout prepared the same way."""

import contextlib
import re
import sys
import tempfile
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from howsure._run import commands
from howsure._run.commands import Command, RunError
from howsure._run.git import Repository, environment
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.programs import PYTHONPATH, Benchmark
from howsure._run.snapshot import snapshot
from howsure.regression._comparison.change import VERBS
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import MISS, Tolerance
from howsure.regression._trial.driver import Options, drive
from howsure.regression._trial.versions import run_one

MAIN = "main", "master", "origin/main", "origin/master"


def compare_revisions(
    repo: PathLike,
    old: str = "main",
    new: str | None = None,
    *,
    script: PathLike | None = None,
    command: Command | None = None,
    setup: Command | None = None,
    pythonpath: Sequence[str] = PYTHONPATH,
    ignore: Sequence[str] = (),
    tolerance: Tolerance | None = None,
    miss: float = MISS,
    rare: float | None = None,
    false_alarm: float = 1e-10,
    k: float = 0.05,
    min_effect: float = 0,
    seed: int | None = None,
    higher_is_better: Collection[str] = (),
    max_runs: int | None = None,
    max_seconds: float | None = None,
    timeout: float | None = 600,
    metric: bool = False,
    metric_pattern: str | None = None,
    results: PathLike | None = None,
    executor: Executor | None = None,
    journal: JournalOption = None,
    progress: bool = False,
) -> Comparison:
    """Compare two revisions; `new=None` is the working tree, with its untracked files.

    Each run is a fresh process of `script` (bench/benchmarks.py by default; both versions get your
    copy of it) or of `command`. `setup` runs once in each checkout, and `pythonpath` names the
    folders that hold your package. The other options are those of `compare`.
    """
    chosen = Options.among(locals())
    if command is None and (chosen.meter.results or chosen.meter.metric_pattern):
        raise ValueError("results and metric_pattern are for a command; give one too.")
    repository = Repository.at(repo)
    if old == MAIN[0]:
        known = (
            name for name in MAIN if repository.git("rev-parse", "--verify", "-q", name, allow=1)
        )
        old = next(known, old)
    commits = {"old": repository.commit("old", old)}
    prepare = None if setup is None else commands.checked("setup", setup)
    with contextlib.ExitStack() as stack:
        trees = {
            name: stack.enter_context(repository.private_checkout()) for name in ("old", "new")
        }
        commits["new"] = (
            repository.commit("new", new) if new else snapshot(repository, trees["new"])
        )
        job: dict[str, Any] = {"setup": prepare}
        for name, tree in trees.items():
            tree.switch(commits[name])
            job[name] = tree.git("rev-parse", "HEAD^{tree}")
        benchmark = Benchmark(repository, [*trees.values()], script, command, pythonpath)
        job |= benchmark.job
        versions = {}
        for name, tree in trees.items():
            env = environment() | {"PWD": str(tree.path)}
            if prepare and (run := commands.run(prepare, cwd=tree.path, env=env)).failed:
                raise RunError(f"The set-up of the {name} version {run.ending()}.{run.tail()}")
            versions[name] = benchmark.program(tree, chosen.timeout, chosen.meter)
            try:
                run_one(name, versions[name], [], 0, "")  # not counted: it writes the bytecode
            except RunError as error:
                hint = (
                    "A checkout has no files that git ignores; give a setup command to make them."
                )
                missing = re.search("No such file|No module named|cannot import", str(error))
                raise RunError(f"{error}\n{hint}" if missing else str(error)) from None
        for folder in set(benchmark.folders) - set(PYTHONPATH):
            if not any((tree.path / folder).exists() for tree in trees.values()):
                raise ValueError(f"pythonpath has {folder!r}, which is in neither version.")

        def differ(commit: str) -> bool:
            """Whether the new side differs from a commit, but for the files that both share."""
            files = trees["new"].git("diff-tree", "-r", "-z", "--name-only", commit, commits["new"])
            return bool({*map(Path, filter(None, files.split("\0")))} - {*benchmark.files})

        last = commits["new"] if new else repository.commit("HEAD", "HEAD")
        ends = [repository.git("rev-parse", "--short=8", end) for end in (commits["old"], last)]
        uncommitted = differ(last)
        newer = _called(new, ends[1]) if new else f"the working tree (on {ends[1]})"
        details: dict[str, Any] = {
            "names": {"old": old, "new": new or "working tree"},
            "compared": f"Compared {_called(old, ends[0])} with {newer}.",
            "same": not differ(commits["old"]),
        }
        between = int(repository.git("rev-list", "--count", f"{commits['old']}..{last}"))
        if between + uncommitted > 1 and repository.git("merge-base", *ends, allow=1):
            flags = _bisect_flags(benchmark, prepare, chosen)
            details["bisect"] = {"ends": ends, "uncommitted": uncommitted, "options": flags}
        text = commands.as_text(benchmark.command).replace(sys.executable, "")
        if command and f"{repository.path}/" in text:
            details["warning"] = (
                "The command names a path in your own tree, which is the same for both versions. "
                "Name what should differ by a relative path."
            )
        return drive(versions, job, details, chosen)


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
    old: str = "main",
    *,
    new: str | None = None,
    script: PathLike | None = None,
    command: Command | None = None,
    setup: Command | None = None,
    pythonpath: Sequence[str] = PYTHONPATH,
    ignore: Sequence[str] = (),
    tolerance: Tolerance | None = None,
    miss: float = MISS,
    rare: float | None = None,
    false_alarm: float = 1e-10,
    k: float = 0.05,
    min_effect: float = 0,
    seed: int | None = None,
    higher_is_better: Collection[str] = (),
    max_runs: int | None = None,
    max_seconds: float | None = None,
    timeout: float | None = 600,
    metric: bool = False,
    metric_pattern: str | None = None,
    results: PathLike | None = None,
    executor: Executor | None = None,
    journal: JournalOption = True,
    progress: bool = False,
) -> Comparison:
    """For a test suite: compare the working tree with the main branch, and fail on a regression.

    The repository is the one that holds the calling file. With a tolerance, only a pass passes: a
    trial that runs out of budget fails too. Without one, that is a warning, and so is an
    improvement. The options are those of `compare_revisions`.
    """
    options = {key: value for key, value in locals().items() if key != "repo"}
    __tracebackhide__ = True  # for pytest
    caller = Path(sys._getframe(1).f_code.co_filename)
    repository = Repository.at(repo or (caller.parent if caller.is_file() else "."))
    found = compare_revisions(repository.path, **options)
    report = f"{found}\n\n{found.table()}"
    if found.outcome == "regression" or (found.outcome == "inconclusive" and tolerance is not None):
        from howsure._display.style import save

        figure = Path(f"{found.journal or tempfile.mkdtemp() + '/regression'}.png")
        save(found.plot(), figure)
        raise AssertionError(f"{report}\n\nFigure: {figure}")
    if found.outcome == "inconclusive" or set(VERBS) & set(found.verdicts.values()):
        with warnings.catch_warnings():
            warnings.simplefilter("always")  # News, not a failure, even under -W error.
            warnings.warn(report, stacklevel=2)
    return found
