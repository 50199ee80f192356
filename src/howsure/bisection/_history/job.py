"""Reading a history of results, and putting its commits in git's order."""

import contextlib
import os
from bisect import bisect_left

import pandas as pd

from howsure._base.words import count, listed, quoted
from howsure._read.histories import read_past
from howsure._read.order import HASH, Order
from howsure._read.tables import Source
from howsure._run.git import Repository
from howsure._run.options import PathLike
from howsure.bisection._history.suite import short


def read_history(
    path: Source, *, repo: PathLike | None = None, branch: str = "HEAD", order: Order | None = None
) -> pd.DataFrame:
    """Read the benchmark results that were stored over many commits.

    Parameters
    ----------
    path : path or open file
        A table with a ``commit`` or ``date`` column, and either ``benchmark`` and ``value`` columns
        or a column for each benchmark; github-action-benchmark's ``data.js``; or a folder or
        pattern of saved results, such as asv's.
    repo : path, optional
        A git repository, which orders the commits by ancestry. Without one they go by their dates
        or build numbers.
    branch : str, default "HEAD"
        With `repo`, the revision whose history counts. Results of other commits are left out.
    order : "oldest-first" or "newest-first", optional
        How the rows run, where no repository or date tells two commits apart. `scan` asks for it
        if it matters.

    Returns
    -------
    DataFrame
        A row for each measurement, oldest first: ``commit``, ``date``, ``benchmark``, ``value``
        (NaN if it is missing), ``unit``, ``higher_is_better`` (None if nothing says), the ``setup``
        that it was measured in, and whether its commit is ``tied``: in no known order against the
        one before. Times are in seconds and sizes in bytes. With `repo`, ``position`` numbers its
        commits.

    Examples
    --------
    >>> from io import StringIO
    >>> from howsure import bisection
    >>> history = bisection.read_history(StringIO("build,load (ms),save (ms)\\n1,20,7\\n2,21,"))
    >>> history[["commit", "benchmark", "value"]].values.tolist()
    [['1', 'load (ms)', 0.02], ['1', 'save (ms)', 0.007], ['2', 'load (ms)', 0.021],
     ['2', 'save (ms)', nan]]
    """
    history = read_past(path, order)
    return history if repo is None else by_ancestry(history, repo, branch)


def newest_builds(history: pd.DataFrame, last: int) -> pd.DataFrame:
    """The rows of so many of the newest builds, and of any that may be as new."""
    builds = history.drop_duplicates("commit")
    groups = (~builds["tied"]).cumsum()
    kept = builds["commit"][groups >= groups.iloc[-last:].iloc[0]]
    return history[history["commit"].isin(kept)]


def by_ancestry(history: pd.DataFrame, repo: PathLike, branch: str) -> pd.DataFrame:
    """The rows of a branch's commits, parents first, under their full hashes."""
    repository = Repository.at(repo)
    tip = repository.commit("branch", branch)
    commits = repository.git("rev-list", "--reverse", "--topo-order", tip, "--").split()
    positions = {commit: position for position, commit in enumerate(commits)}
    hashes, tags = sorted(commits), set(repository.git("tag").split())

    def full(name: str) -> str | None:
        if name in tags:
            with contextlib.suppress(ValueError):
                name = repository.commit("commit", f"refs/tags/{name}")
        name = name.lower()
        start = bisect_left(hashes, name)
        fitting = [each for each in hashes[start : start + 2] if each.startswith(name)]
        return fitting[0] if len(fitting) == 1 and HASH.fullmatch(name) else None

    known = {name: full(name) for name in history["commit"].unique()}
    others = [short(name) for name, commit in known.items() if commit is None]
    shallow = repository.git("rev-parse", "--is-shallow-repository") == "true"
    if len(others) == len(known) or (others and shallow):
        raise ValueError(
            f"repo is {quoted(os.fspath(repo))}, whose {branch} lacks the commits "
            f"{listed(others, 2)}; give the repository that was measured, with its whole history."
        )
    rows = history.assign(commit=history["commit"].map(known)).dropna(subset="commit")
    rows = rows.assign(position=rows["commit"].map(positions), tied=False)
    rows = rows.sort_values("position", kind="stable", ignore_index=True)
    rows.attrs = {"notes": []} | history.attrs | {"repo": os.fspath(repo)}
    if others:
        left = f"Left out {count(len(others), 'commit')} that {branch} lacks: {listed(others, 2)}."
        rows.attrs["notes"] = [*rows.attrs["notes"], left]
    # Of commits that are tied, the one at either end may be the last.
    newest = newest_builds(history, 1)["commit"]
    for last in (name for name in newest.iloc[[0, -1]] if known[name] is None):
        rows.attrs["doubts"] = [f"the last results are of {short(last)}, which {branch} lacks"]
    return rows
