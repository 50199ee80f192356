"""Revisions in private checkouts, and a run in one that is shown to import its own code."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from howsure._base.tracked import RUN
from howsure._run.git import Repository
from howsure._run.journal import PathLike
from howsure._run.programs import Program
from howsure._run.snapshot import snapshot
from howsure._run.workspaces import workspace


def checked_out(
    stack: contextlib.ExitStack,
    repository: Repository,
    revisions: Mapping[str, str | None],
    ignore: Collection[PathLike],
) -> tuple[dict[str, Repository], dict[str, str]]:
    """Each revision's checkout and what to call it. None is the working tree."""
    trees, titles = {}, {}
    for name, revision in revisions.items():
        tree = trees[name] = stack.enter_context(repository.private_checkout())
        commit = (
            repository.commit(name, revision) if revision else snapshot(repository, tree, ignore)
        )
        tree.switch(commit)
        titles[name] = f"{revision} ({commit[:8]})" if revision else "working tree"
    return trees, titles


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
