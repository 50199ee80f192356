"""Is one function or command slower than another?"""

from collections.abc import Callable
from typing import Any, Unpack

from howsure._run import cache, commands, journal
from howsure._run.options import Command, PathLike, check_names
from howsure._run.programs import Program
from howsure._run.reopening import reopened
from howsure._run.shell import must_show_failure
from howsure._run.versions import Version
from howsure.regression._gate.job_loop import KIND, drive, replayed
from howsure.regression._gate.job_options import Settings, TrialOptions
from howsure.regression._gate.job_pair import Function
from howsure.regression._gate.sameness import same_command
from howsure.regression._gate.subject import Subject
from howsure.regression._shared.result import Comparison


def compare(
    old: Callable[[], Any] | Command,
    new: Callable[[], Any] | Command,
    **options: Unpack[TrialOptions],
) -> Comparison:
    """Run two functions or two commands in random order until each value has its verdict.

    Parameters
    ----------
    old, new : callable, str or list of str
        A function returns a number, which is named "value", or a mapping from name to number. A
        command is shell text or a list of words. Its values are those that it tracks, or else what
        `metric` or `results` reads, or else the time that it takes. The same command on both
        sides is inconclusive.
    **options
        `TrialOptions`. What to rule out: tolerance, miss, rare, false_alarm, min_effect, k,
        higher_is_better and lower_is_better. What to judge: metric, metric_pattern, results and
        measure. How to run: seed, max_runs, max_seconds, timeout, turns, executor, journal and
        progress.
        By default there is no journal, and false_alarm is 1e-10 for each value.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from howsure import regression
    >>> regression.compare(lambda: 100, lambda: 101).outcome
    'no regression'
    >>> regression.compare(lambda: 100, lambda: 110, higher_is_better=False).outcome
    'regression'
    """
    check_names("compare", options, TrialOptions)
    settings = Settings.checked(options)
    versions = {"old": _runnable("old", old, settings), "new": _runnable("new", new, settings)}
    names = {}
    measured: list[Any] = []
    for side, version in versions.items():
        if isinstance(version, Function):
            names[side] = getattr(version.function, "__name__", side)
            measured.append(version.function)
        else:
            names[side] = commands.as_text(version.command)
            measured.append(version.command)
    fault = ""
    if not callable(old) and not callable(new) and same_command(*measured):
        fault = "both sides are the same command, so no change was tested"
    return drive(versions, names, Subject(names, fault=fault), settings, measured)


def _runnable(
    side: str, given: Callable[[], Any] | Command, settings: Settings
) -> Function | Program:
    meter = settings.meter
    if callable(given):
        if meter.results or meter.metric_pattern or meter.measure:
            raise ValueError("measure, results and metric_pattern are for commands, not functions.")
        return Function(given)
    command = commands.checked(side, given)
    if not meter.metric:
        must_show_failure(f"The {side} command", command)
    return Program(command, Version(side).environment(), settings.timeout, meter)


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
    ...     options = {"higher_is_better": False, "journal": f"{folder}/runs.jsonl"}
    ...     first = regression.compare(lambda: 1, lambda: 2, **options)
    ...     regression.load(first.journal).outcome
    'regression'
    """
    path = cache.newest(KIND) if path is None else path
    return reopened(journal.read(path, KIND), path, replayed)
