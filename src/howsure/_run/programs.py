"""A benchmark as a fresh process: by itself, or in each private checkout of a repository."""

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from howsure._base.tracked import RUN
from howsure._read.benchmarks import Measure, tracked
from howsure._run import commands, judge
from howsure._run.commands import Run, RunError, Running
from howsure._run.git import Repository, environment
from howsure._run.imports import AUDIT, Checkout, own_modules
from howsure._run.metrics import Meter
from howsure._run.options import Command, PathLike
from howsure._run.snapshot import jupyters_files
from howsure._run.workspaces import workspace

SCRIPT = "bench/benchmarks.py"
FOLDERS = "bench", "benches", "benchmark", "benchmarks"
PYTHONPATH = "src", "."


@dataclass(frozen=True)
class Program:
    """A command. Its values are those it tracks; else those that the meter reads."""

    command: str | list[str]
    env: Mapping[str, str]
    timeout: float | None
    meter: Meter
    checkout: Checkout | None = None
    script: bool = False  # It must track its values, and report its imports.

    def run(self, settled: Sequence[str], hash_seed: int, job: str) -> list[Measure]:
        """The values of one run, which must succeed."""
        return self.succeeded(*self.attempt(settled, hash_seed, job), settled)

    def succeeded(self, run: Run, values: list[Measure], settled: Sequence[str]) -> list[Measure]:
        """An attempt's values, or an error that says why it has none."""
        if judge.ending(run) != "passed":
            limit = f" (the timeout is {self.timeout:g} s)" if run.timed_out else ""
            raise RunError(f"it {run.how_it_ended()}{limit}.{run.tail()}")
        if self.script and not values and not settled:
            raise RunError(f"it tracked no values; call regression.track(name, value).{run.tail()}")
        return values

    def attempt(
        self, settled: Sequence[str] = (), hash_seed: int | str = "random", job: str = ""
    ) -> tuple[Run, list[Measure]]:
        """One run and, unless it failed, its values."""
        with contextlib.ExitStack() as stack:
            folder = self.prepare(stack, settled)
            run = self.start(stack, folder, hash_seed, job).to_the_end(
                self.timeout, self.meter.kept
            )
            return run, self.values(run, folder)

    @property
    def _where(self) -> Path:
        return self.checkout.path if self.checkout else Path.cwd()

    def prepare(self, stack: contextlib.ExitStack, settled: Sequence[str]) -> Path:
        """The folder through which one run and its trial talk. It lasts as long as the stack."""
        folder = stack.enter_context(workspace())
        stack.enter_context(self.meter.watching(self._where))
        (folder / "settled").write_text(json.dumps(settled))
        (folder / "values").touch()
        (folder / "imports").touch()
        return folder

    def start(
        self, stack: contextlib.ExitStack, folder: Path, hash_seed: int | str, job: str
    ) -> Running:
        env = {**self.env, RUN: str(folder), "PYTHONHASHSEED": str(hash_seed)}
        command = self.meter.launching(self.command, folder / "usage")
        return Running(stack, command, self._where, env, job)

    def values(self, run: Run, folder: Path) -> list[Measure]:
        """What a run measured; nothing if it failed."""
        if judge.ending(run) != "passed":
            return []
        report = (folder / "imports").read_bytes()
        if self.checkout:
            self.checkout.audit(report)
        if self.script and not report:
            raise RunError("it ended without Python's clean-up, so its imports are not known.")
        lines = (folder / "values").read_text().splitlines()
        found = [tracked(*json.loads(line)) for line in lines]
        if self.meter.results or self.meter.measure or not (found or self.script):
            if self.meter.metric:
                found += self.meter.read(run, self._where)
            else:
                found.append(self.meter.used(run, folder / "usage"))
        names = [each.name for each in found]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise RunError(
                f"it tracked {twice!r} twice; track each value once, such as its median."
            )
        return found


class Benchmark:
    """What every revision is measured by: a command, or the user's copy of a script.

    A script that the user's tree lacks is taken from the last of `trees`, which are checkouts.
    """

    def __init__(
        self,
        repository: Repository,
        trees: Sequence[Repository],
        script: PathLike | None,
        command: Command | None,
        pythonpath: Sequence[str],
    ) -> None:
        if script is not None and command is not None:
            raise ValueError("Give either script or command, not both.")
        self.repository = repository
        self.folders = [pythonpath] if isinstance(pythonpath, str) else list(pythonpath)
        self.files: dict[Path, tuple[bytes, int]] = {}  # to share: each one's content and mode
        self.job: dict[str, Any] = {"pythonpath": self.folders}
        self.script: str | None = None
        self.command: str | list[str]
        if command is None:
            self.script, self.job["script"] = self._collect(Path(script or SCRIPT), trees[-1])
            self.command = [sys.executable, self.script]
        else:
            self.command = self.job["command"] = commands.checked("command", command)
        for tree in trees:
            self.install(tree)
        self._modules = frozenset().union(*(own_modules(tree, self.folders) for tree in trees))

    def _collect(self, script: Path, newest: Repository) -> tuple[str, str]:
        """Read the script's files; return its path in a checkout, and a digest of them."""
        top = self.repository.path.resolve()
        source = (top / script.expanduser()).resolve()
        if not source.exists() and script.is_file():  # named from a folder below the top
            source = script.resolve()
        if not source.is_relative_to(top) and source.is_file():
            return str(source), hashlib.sha256(source.read_bytes()).hexdigest()
        with contextlib.suppress(ValueError):
            script = source.relative_to(top)
        home = self.repository if source.is_file() else newest
        if not (home.path / script).is_file():
            raise ValueError(
                f"There is no {script} in {self.repository.path.name}. Write one that calls "
                "regression.track(name, value), or name a script or a command."
            )
        files = [script]
        if script.parent.name.lower() in FOLDERS:  # Its helpers and data come with it.
            folder = str(script.parent), *jupyters_files(home, exclude=True)
            listing = home.git("ls-files", "-coz", "--exclude-standard", "--", *folder)
            files += [Path(name) for name in listing.split("\0") if (home.path / name).is_file()]
        for file in files:
            self.files[file] = (home.path / file).read_bytes(), (home.path / file).stat().st_mode
        contents = b"".join(content for content, _ in self.files.values())
        return str(script), hashlib.sha256(contents).hexdigest()

    def install(self, tree: Repository) -> None:
        """Give a checkout the shared files."""
        for file, (content, mode) in self.files.items():
            (tree.path / file).parent.mkdir(parents=True, exist_ok=True)
            (tree.path / file).unlink(missing_ok=True)  # It may be a link into the user's files.
            (tree.path / file).write_bytes(content)
            (tree.path / file).chmod(mode)

    def program(self, tree: Repository, timeout: float | None, meter: Meter) -> Program:
        """The benchmark in one checkout, whose own code comes first on Python's path."""
        env = environment() | {"PWD": str(tree.path)}
        paths = [AUDIT, *(tree.path / folder for folder in self.folders), env.get("PYTHONPATH")]
        env["PYTHONPATH"] = os.pathsep.join(map(str, filter(None, paths)))
        checkout = Checkout(tree.path, self.repository.path.resolve(), self._modules)
        return Program(self.command, env, timeout, meter, checkout, self.script is not None)


@contextlib.contextmanager
def audited(program: Program) -> Iterator[tuple[Path, dict[str, str]]]:
    """A run's own folder and variables. Its imports are checked even if it fails.

    A check that fails on both versions is cleared, so a failure must be of the right code too.
    """
    with workspace() as folder:
        Path(folder, "settled").write_text("[]")  # for a test that calls regression.needed
        imports = Path(folder, "imports")
        imports.touch()
        yield folder, {**program.env, RUN: str(folder)}
        assert program.checkout
        program.checkout.audit(imports.read_bytes())
