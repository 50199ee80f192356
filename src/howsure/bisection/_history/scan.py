"""Which commits moved a benchmark, from the results that are already stored."""

from collections.abc import Sequence
from typing import Any

from howsure._base.arguments import chance
from howsure.bisection._history.readings import track_of
from howsure.bisection._history.result import Scan
from howsure.bisection._history.suite import Directions, suite_of


def scan(
    values: Any,
    *,
    false_alarm: float = 0.05,
    higher_is_better: Directions = None,
    lower_is_better: Directions = None,
    command: str | Sequence[str] | None = None,
) -> Scan:
    """Find the builds at which a benchmark, or any of a suite, stepped to a new level.

    A spike is no step, and neither is noise that wanders. A change that was reverted is two.
    Steady growth is a drift, for which no build is blamed.

    Parameters
    ----------
    values : sequence, Series or DataFrame
        One benchmark's values, oldest first; what `read_history` returns; or a frame with a column
        for each benchmark. An index labels the builds, and dates put them in order. Missing values
        are left out, and a build that is repeated counts once, by its median.
    false_alarm : float, default 0.05
        How often a change may be reported, in any benchmark, when there is none. That is proved
        for noise of any shape that is independent and alike in every build, and measured for noise
        that wanders.
    higher_is_better : bool, list of str or mapping, optional
        Whether higher values are better; or the names or units for which they are; or a mapping
        from those to True or False. In a name, ``*`` stands for anything. By default units
        decide, and without one a change that stands gets no answer.
    lower_is_better : bool or list of str, optional
        The same, for lower values.
    command : str or list of str, optional
        What runs the benchmarks. It is not run, but completes the ``howsure bisect`` commands.

    Returns
    -------
    Scan
        ``.culprits`` has the first build at each new level, and ``.to_frame()`` each change's size
        and range of builds. ``.drifts`` has the gradual changes.

    Examples
    --------
    >>> import numpy as np
    >>> from howsure import bisection
    >>> times = np.random.default_rng(1).normal(100, 1, 200)
    >>> times[120:] += 6  # a step
    >>> times[50] += 30  # a spike
    >>> found = bisection.scan(times, lower_is_better=True)
    >>> found.culprits, found.outcome
    ([120], 'regression')
    """
    rate = float(chance("false_alarm", false_alarm))
    suite = suite_of(values, higher_is_better, lower_is_better)
    share = rate / len(suite.benchmarks)
    tracks = [track_of(benchmark, suite, share) for benchmark in suite.benchmarks]
    words = [command] if isinstance(command, str) else [*map(str, command or ["COMMAND"])]
    return Scan(rate, suite, tracks, words)
