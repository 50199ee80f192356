"""Is one function or command slower than another?"""

import os
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, Literal

from howsure._run import cache, commands, journal
from howsure._run.commands import Command
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.programs import Program
from howsure._run.progress import IN_NOTEBOOKS
from howsure._run.shell import must_show_failure
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import MISS, RARE, TOLERANCE, Directions, Tolerance
from howsure.regression._trial.driver import KIND, Options, drive, reopened
from howsure.regression._trial.sameness import same_command
from howsure.regression._trial.versions import Function, Version


def compare(
    old: Callable[[], Any] | Command,
    new: Callable[[], Any] | Command,
    *,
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
    """Run two functions or two commands in random order until each value has its verdict.

    Parameters
    ----------
    old, new : callable, str or list of str
        A function returns a number, which is named "value", or a mapping from name to number. A
        command is shell text or a list of words. Its values are those that it tracks, or else what
        `metric` or `results` reads, or else the time that it takes. The same command on both
        sides is inconclusive.
    tolerance : float or mapping
        Never pass a worsening of this share or more. A mapping gives one for each name or unit, and
        ``"*"`` stands for the others.
    miss : float
        The most often that a worsening of the tolerance may pass.
    rare : float or None
        Nor pass, more often than that, if this share of the runs became far slower. With None,
        only the typical run is judged, in fewer runs.
    false_alarm : float
        The most often that an unchanged value may fail.
    k : float, optional
        In place of a tolerance, look for any change, up or down, that is this clear, such as 0.05.
        That rules out no size of slowdown. Runs grow as 1 / k.
    min_effect : float
        Never fail a change below this share.
    seed : int, optional
        For the coin that orders each pair of runs.
    higher_is_better : collection of str, or mapping
        The names or units of values for which a fall is the regression, besides rates. To say
        that one is better when lower, map it to False.
    max_runs, max_seconds : number, optional
        The budget, after which open values are inconclusive. The default is 10,000 runs (more for
        a very small `rare`), or 200 / k.
    timeout : float or None
        The seconds after which a run of a command is an error.
    metric : bool
        Judge what a command prints: a known tool's benchmarks, or else its last number.
    metric_pattern : str, optional
        Judge the printed number at or after the last match of this regular expression.
    results : path, optional
        Judge the benchmarks that a command writes to this file.
    measure : {"time", "cpu", "memory"}, optional
        Judge a command's wall time, its CPU time or its peak memory. The last two cover the
        children that it waits for, and the peak is that of the largest one process.
    executor : Executor or Dask client, optional
        Runs several pairs at once.
    journal : path or bool, optional
        Keeps the runs. With a path, the same call resumes. True picks a file in your cache folder.
    progress : bool
        Shows a progress bar. By default, only a slow trial in a notebook does.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from howsure import regression
    >>> regression.compare(lambda: 100, lambda: 101).outcome
    'no regression'
    >>> regression.compare(lambda: 100, lambda: 110).verdicts
    {'value': 'increase'}
    """
    chosen = Options.among(locals())
    versions: dict[str, Version] = {}
    job: dict[str, Any] = {}
    measured: list[Any] = []
    details: dict[str, Any] = {}
    for name, given in ("old", old), ("new", new):
        if callable(given):
            if chosen.meter.results or chosen.meter.metric_pattern or measure:
                raise ValueError(
                    "measure, results and metric_pattern are for commands, not functions."
                )
            versions[name], job[name] = Function(given), getattr(given, "__name__", name)
            measured.append(given)
        else:
            words = commands.checked(name, given)
            versions[name] = Program(words, dict(os.environ), chosen.timeout, chosen.meter)
            job[name] = commands.as_text(words)
            measured.append(words)
            if not chosen.meter.metric:
                must_show_failure(f"The {name} command", words)
    if not callable(old) and not callable(new) and same_command(measured[0], measured[1]):
        details["fault"] = "both sides are the same command, so no change was tested"
    return drive(versions, job, details | {"names": dict(job)}, chosen, measured)


def load(path: PathLike | None = None) -> Comparison:
    """Reopen a comparison from its journal, finished or not.

    Parameters
    ----------
    path : path, optional
        The journal. By default the newest in your cache folder, where the ``howsure`` command
        keeps its own; a line then says which job it is.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> import tempfile
    >>> from howsure import regression
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     first = regression.compare(lambda: 1, lambda: 2, journal=f"{folder}/runs.jsonl")
    ...     regression.load(first.journal).outcome
    'regression'
    """
    path = cache.newest(KIND) if path is None else path
    return reopened(journal.read(path, KIND), path)
