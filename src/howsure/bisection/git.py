"""Bisection of a git repository, in a private checkout."""

import os
from dataclasses import replace

from tqdm import tqdm

from howsure.bisection.history import Graph
from howsure.bisection.plain import drive
from howsure.bisection.search import Outcome, Search
from howsure.bisection.trace import Trace
from howsure.running import commands
from howsure.running.commands import Command, Run, RunError
from howsure.running.git import Repository, environment

SKIP = 125


def bisect_git(
    repo: str | os.PathLike[str],
    good: str,
    bad: str,
    command: Command,
    *,
    metric: bool = False,
    fulcrum: float | None = None,
    progress: bool = False,
) -> Trace:
    """Find the commit, by its full hash, at which a command's result changed.

    `good` is the older end and `bad` the newer; the change may go either way. The command runs at
    the top of a private checkout, so your files are never touched. Its exit code is read as
    `git bisect run` reads it. With `metric`, the result is the last number that it prints, and a
    run that fails is skipped.
    """
    words = commands.checked("command", command)
    if fulcrum is not None and not metric:
        raise ValueError("A fulcrum is for metrics; ask for a metric too, or drop the fulcrum.")
    repository = Repository.at(repo)
    search = Search(read_history(repository, good, bad), fulcrum)
    runs: list[Run] = []
    with (
        repository.private_checkout() as checkout,
        tqdm(unit=" runs", disable=not progress, leave=False) as bar,
    ):

        def measure(commit: str) -> Outcome:
            bar.total = bar.n + len(search.suspects).bit_length() + max(0, 2 - bar.n)
            bar.set_description(f"{len(search.suspects):,} suspects, testing {commit[:8]}")
            checkout.switch(commit)
            runs.append(commands.run(words, cwd=checkout.path, env=environment()))
            bar.update()
            return _outcome(runs[-1], commit, metric)

        trace = drive(search, measure)
    if not search.changed:
        shown = runs[0] if 0 in search.skipped else runs[-1]
        return replace(
            trace,
            _note=f" The command {shown.ending()}. It runs in a private checkout, which has only "
            f"committed files and is not the installed copy of your package.{shown.tail()}",
        )
    return trace


def read_history(repository: Repository, good: str, bad: str) -> Graph:
    """The commits that `bad` has and `good` lacks."""
    old, new = repository.commit("good", good), repository.commit("bad", bad)
    bases = repository.git("merge-base", "--all", old, new, allow=1).split()
    if old == new:
        raise ValueError(f"good ({good}) and bad ({bad}) are the same commit; give two ends.")
    if new in bases:
        raise ValueError(
            f"bad ({bad}) is older than good ({good}); give the older end first. "
            "The search finds a fix as well as a break."
        )
    if not bases:
        raise ValueError(
            f"good ({good}) and bad ({bad}) share no history. "
            "In a shallow clone, run git fetch --unshallow."
        )
    listing = repository.git(
        "rev-list", "--reverse", "--date-order", "--format=%P%x09%s", "--encoding=UTF-8",
        new, f"^{old}", "--",
    )  # fmt: skip
    parents, subjects = {}, {}
    lines = listing.encode(errors="replace").decode().split("\n")
    for head, body in zip(lines[::2], lines[1::2], strict=True):
        commit = head.split()[1]
        above, _, subjects[commit] = body.partition("\t")
        parents[commit] = above.split()
    return Graph(old, [base for base in bases if base != old], parents, subjects)


def _outcome(run: Run, commit: str, metric: bool) -> Outcome:
    try:
        if not 0 <= run.code <= SKIP:
            hint = " Give a script that is not committed by its absolute path." * (run.code == 127)
            raise RunError(f"the command {run.ending()}.{hint}{run.tail()}")
        if run.code == SKIP or (metric and run.code):
            return None
        return run.last_number() if metric else run.code == 0
    except RunError as error:
        raise RunError(f"Stopped at {commit[:8]}: {error}") from None
