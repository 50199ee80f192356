"""Live figures for a random sample. Arguments are where the sliders start."""

from dataclasses import replace
from functools import partial

from howsure._base.words import doubt
from howsure._display.controls import log_stops
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure.sizing._samples import result
from howsure.sizing._samples.flaky_checks import rerun_tradeoff

MISSES = [0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
TOTAL = control((100, 10**9), "Checks in all")
BROKEN = control((1, 1000), "Broken checks")
SAMPLE = control([*log_stops(1, 1000), *range(1100, 2001, 100)], "Checks in the sample")
SHARE = control((0.0001, 0.5), "Share broken")
MISS = control(MISSES, "Bugs that may get by")
FLAKE_RATE = control([0, *log_stops(0.001, 0.1)], "Healthy runs that fail")
SHOWS = control([0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1], "Broken runs that fail", percent=True)


@explorer
def size(
    total: int = 2000, broken: int | None = None, *, share: float | None = None, miss: float = 0.05
) -> Live:
    """Explore how many checks to run, for your own numbers.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, optional
        The fewest broken checks that must be caught. Give this or `share`, but not both.
    share : float, optional
        The same as a share of the total. If you give neither, it is 0.01.
    miss : float, default 0.05
        How often such a fault may get by.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.size(2000, share=0.01))
    Backtest 277 of the 2,000 checks. If 20 or more are broken, at least one of them is in the
    sample 95% of the time.
    """
    bug = {} if broken is None else {"broken": BROKEN}
    if share is not None or broken is None:
        bug["share"] = replace(SHARE, start=0.01) if share is None else SHARE
    return live(result.recommend, total=TOTAL, **bug, miss=MISS)


@explorer
def evidence(
    total: int = 2000, sample: int = 277, found: int = 0, *, confidence: float = 0.95
) -> Live:
    """Explore how many broken checks a finished sample rules out.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    sample : int, default 277
        The number of checks that are picked at random and run.
    found : int, default 0
        The number of those checks that failed.
    confidence : float, default 0.95
        How often the bound holds.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.evidence(2000, sample=277, found=0))
    We ran 277 of the 2,000 checks and saw no failure, so at most 19 are broken, ...
    """
    return live(
        result.evidence,
        total=TOTAL,
        sample=SAMPLE,
        found=control((0, 100), "Failures seen", log=True),
        confidence=control([*map(doubt, MISSES)], "How often the ceiling must hold", percent=True),
    )


@explorer
def reruns(
    total: int = 2000,
    broken: int = 20,
    sample: int = 277,
    *,
    flake_rate: float = 0.005,
    sensitivity: float = 1,
    reruns: int = 2,
) -> Live:
    """Explore what rerunning each disagreement saves in false alarms, and what it costs.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    sample : int, default 277
        The number of checks that are picked at random and run.
    flake_rate : float, default 0.005
        The chance that a healthy check fails when it is run.
    sensitivity : float, default 1
        The chance that a broken check fails when it is run.
    reruns : int, default 2
        How many more times both versions are run when they disagree.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.reruns(flake_rate=0.005, reruns=0))
    With 0.5% flakes and no reruns, a sample of 277 stops a healthy release 74.9% of the time, and
    misses 20 broken 5.1% of the time.
    """
    return live(
        partial(rerun_tradeoff, total),
        reruns=control(range(6), "Reruns"),
        flake_rate=FLAKE_RATE,
        sensitivity=SHOWS,
        broken=BROKEN,
        sample=SAMPLE,
    )
