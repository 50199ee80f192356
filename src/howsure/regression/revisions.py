"""Comparing two revisions of a repository, each in a private checkout prepared the same way."""

import contextlib
import hashlib
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from howsure.regression.comparison import VERBS, Comparison
from howsure.regression.driver import Options, drive
from howsure.regression.versions import Checkout, Program, run_one
from howsure.running import commands
from howsure.running.commands import Command, RunError
from howsure.running.git import Repository, environment
from howsure.running.journal import PathLike
from howsure.running.snapshot import snapshot

SCRIPT = "bench/benchmarks.py"
FOLDERS = "bench", "benches", "benchmark", "benchmarks"
PYTHONPATH = "src", "."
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
    **options: Any,
) -> Comparison:
    """Compare two revisions; `new=None` is the working tree, with its untracked files.

    Each run is a fresh process of `script` (bench/benchmarks.py by default; both versions get your
    copy of it) or of `command`. `setup` runs once in each checkout, and `pythonpath` names the
    folders that hold your package. The other options are those of `compare`.
    """
    chosen = Options(**options)
    if script is not None and command is not None:
        raise ValueError("Give either script or command, not both.")
    folders = [pythonpath] if isinstance(pythonpath, str) else list(pythonpath)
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
        job: dict[str, Any] = {"setup": prepare, "pythonpath": folders}
        for name, tree in trees.items():
            tree.switch(commits[name])
            job[name] = tree.git("rev-parse", "HEAD^{tree}")
        if command is None:
            file, job["script"] = _share(repository, trees, Path(script or SCRIPT))
            words: str | list[str] = [sys.executable, file]
        else:
            words = job["command"] = commands.checked("command", command)
        modules = frozenset().union(*(_modules(tree, folders) for tree in trees.values()))
        versions = {}
        for name, tree in trees.items():
            env = environment() | {"PWD": str(tree.path)}
            if prepare and (run := commands.run(prepare, cwd=tree.path, env=env)).failed:
                raise RunError(f"The set-up of the {name} version {run.ending()}.{run.tail()}")
            paths = [Path(__file__).with_name("audit"), *(tree.path / part for part in folders)]
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, [*map(str, paths), env.get("PYTHONPATH")])
            )
            checkout = Checkout(tree.path, repository.path.resolve(), modules)
            versions[name] = Program(
                words, env, chosen.timeout, chosen.metric, checkout, not command
            )
            try:
                run_one(name, versions[name], [], 0, "")  # not counted: it writes the bytecode
            except RunError as error:
                hint = (
                    "A checkout has no files that git ignores; give a setup command to make them."
                )
                missing = re.search("No such file|No module named|cannot import", str(error))
                raise RunError(f"{error}\n{hint}" if missing else str(error)) from None
        for folder in set(folders) - set(PYTHONPATH):
            if not any((tree.path / folder).exists() for tree in trees.values()):
                raise ValueError(f"pythonpath has {folder!r}, which is in neither version.")
        details: dict[str, Any] = {"names": {"old": old, "new": new or "working tree"}}
        if command and f"{repository.path}/" in commands.as_text(words).replace(sys.executable, ""):
            details["warning"] = (
                "The command names a path in your own tree, which is the same for both versions. "
                "Name what should differ by a relative path."
            )
        return drive(versions, job, details, chosen)


def _share(repository: Repository, trees: dict[str, Repository], script: Path) -> tuple[str, str]:
    """Give both checkouts the same benchmark; return its path in them, and a digest of it."""
    source = (repository.path / script.expanduser()).resolve()
    if not source.exists() and script.is_file():  # named from a folder below the top
        source = script.resolve()
    if not source.is_relative_to(repository.path.resolve()) and source.is_file():
        return str(source), hashlib.sha256(source.read_bytes()).hexdigest()
    with contextlib.suppress(ValueError):
        script = source.relative_to(repository.path.resolve())
    root = repository.path if source.is_file() else trees["new"].path
    if not (root / script).is_file():
        raise ValueError(
            f"There is no {script} in {repository.path.name}. Write one that calls "
            "regression.track(name, value), or name a script or a command."
        )
    files = [script]
    if script.parent.name.lower() in FOLDERS:  # Its helpers and data come with it.
        lister = repository if root == repository.path else trees["new"]
        listing = lister.git("ls-files", "-coz", "--exclude-standard", "--", str(script.parent))
        files += [Path(name) for name in listing.split("\0") if (root / name).is_file()]
    digest = hashlib.sha256()
    for file in dict.fromkeys(files):
        content, mode = (root / file).read_bytes(), (root / file).stat().st_mode
        digest.update(content)
        for tree in trees.values():
            (tree.path / file).parent.mkdir(parents=True, exist_ok=True)
            (tree.path / file).unlink(missing_ok=True)  # It may be a link into the user's files.
            (tree.path / file).write_bytes(content)
            (tree.path / file).chmod(mode)
    return str(script), digest.hexdigest()


def _modules(tree: Repository, folders: Sequence[str]) -> set[str]:
    """Every dotted name by which the tree's own code could be imported."""
    files = {Path(name) for name in tree.git("ls-files", "-z").split("\0")}
    projects = {file.parent for file in files if file.name in ("pyproject.toml", "setup.py")}
    homes = {*map(Path, folders), *(p / part for p in projects for part in ("", "src", "lib"))}
    names = set()
    for file in files:
        for root in file.parents if file.suffix == ".py" else ():
            parts = file.relative_to(root).with_suffix("").parts
            # A lone file counts only where code is kept: examples/numpy.py is not numpy.
            if root / "__init__.py" not in files and (len(parts) > 1 or root in homes):
                names.add(".".join(parts).removesuffix(".__init__"))
    return {name for name in names if name.partition(".")[0] not in sys.stdlib_module_names} - {
        "__main__"
    }


def test(repo: PathLike | None = None, old: str = "main", **options: Any) -> Comparison:
    """For a test suite: compare the working tree with the main branch, and fail on a regression.

    The repository is the one that holds the calling file. An improvement, or a trial that runs
    out of budget, is a warning. The options are those of `compare_revisions`.
    """
    __tracebackhide__ = True  # for pytest
    caller = Path(sys._getframe(1).f_code.co_filename)
    repository = Repository.at(repo or (caller.parent if caller.is_file() else "."))
    found = compare_revisions(repository.path, old, **{"journal": True, **options})
    report = f"{found}\n\n{found.table()}"
    if found.outcome == "regression":
        from howsure.display.style import save

        figure = Path(f"{found.journal or tempfile.mkdtemp() + '/regression'}.png")
        save(found.plot(), figure)
        raise AssertionError(f"{report}\n\nFigure: {figure}")
    if found.outcome == "inconclusive" or set(VERBS) & set(found.verdicts.values()):
        with warnings.catch_warnings():
            warnings.simplefilter("always")  # News, not a failure, even under -W error.
            warnings.warn(report, stacklevel=2)
    return found
