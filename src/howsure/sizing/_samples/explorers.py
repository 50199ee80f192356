"""Live figures for a random sample. Arguments are where the sliders start."""

from dataclasses import replace
from functools import partial

from howsure._base.arguments import whole
from howsure._base.words import doubt
from howsure._display.controls import log_stops
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure.sizing._samples import lessons, result
from howsure.sizing._samples.flaky_checks import acceptance_rule, rerun_tradeoff

MISSES = [0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
TOTAL = control((100, 10**9), "Checks in all")
BROKEN = control((1, 1000), "Broken checks")
SAMPLE = control([*log_stops(1, 1000), *range(1100, 2001, 100)], "Checks in the sample")
SHARE = control((0.0001, 0.5), "Share broken")
MISS = control(MISSES, "Bugs that may get by")
EXPERIMENTS = control((10, 10_000), "Simulated releases a point")
FLAKE_RATE = control([0, *log_stops(0.001, 0.1)], "Healthy runs that fail")
SHOWS = control([0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1], "Broken runs that fail", percent=True)


@explorer
def detection(
    total: int = 2000,
    broken: int = 20,
    sample: int = 100,
    *,
    experiments: int = 200,
    exact: bool = True,
    seed: int = 0,
) -> Live:
    """Explore how the chance of catching a bug grows with the sample.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    sample : int, default 100
        The number of checks that are picked at random and run.
    experiments : int, default 200
        The number of simulated releases behind each point of the figure.
    exact : bool, default True
        Whether to draw the exact curve as well, and quote it in the sentence.
    seed : int, default 0
        The seed of the simulation.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.detection(2000, broken=20, sample=100, experiments=10))
    With 20 of 2,000 checks broken, a sample of 100 holds a broken one 64.3% of the time.
    """
    return live(
        partial(lessons.detection, seed=seed, exact=exact),
        total=TOTAL,
        broken=BROKEN,
        sample=SAMPLE,
        experiments=EXPERIMENTS,
    )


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
def search(
    total: int = 2000, broken: int = 20, *, miss: float = 0.05, step: int | None = None
) -> Live:
    """Step through the search for the sample size, which halves the sizes left at each step.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    miss : float, default 0.05
        How often such a fault may get by.
    step : int, optional
        The step to show first, counted from 1. The default is the last.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.search(2000, broken=20, step=1))
    Step 1: a sample of 1,000 detects the bug 100.00% of the time, which is enough, so the answer is
    from 1 to 1,000.
    """
    goal = result.recommend(total, broken, miss=miss)
    steps = lessons.halve(goal)
    return live(
        lambda step: lessons.search(goal, steps[: whole("step", step, 1, len(steps))]),
        step=control(range(1, len(steps) + 1), "Step", start=step or len(steps), play=True),
    )


@explorer
def wandering(
    total: int = 2000,
    broken: int = 20,
    *,
    miss: float = 0.05,
    experiments: int = 1000,
    tolerance: float = 0.01,
    seed: int = 0,
) -> Live:
    """Explore where 100 searches on simulated chances settle, beside the exact sample size.

    Simulated chances are noisy, so a search that relies on them often settles on too few checks.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    miss : float, default 0.05
        How often such a fault may get by.
    experiments : int, default 1000
        The number of simulated releases behind each step of a search.
    tolerance : float, default 0.01
        A search stops once its simulated chance of catching the bug is this close to 1 - `miss`.
    seed : int, default 0
        The seed of the simulation.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.wandering(100, broken=20, experiments=10))
    100 searches on simulated values settled from ... where the exact answer is 13; ...
    """
    goal = result.recommend(total, broken, miss=miss)
    return live(
        partial(lessons.wandering, goal, whole("seed", seed)),
        experiments=EXPERIMENTS,
        tolerance=control([0, *log_stops(0.001, 0.05)], "Tolerance"),
    )


@explorer
def growth(*, share: float = 0.01, broken: int = 20, miss: float = 0.05) -> Live:
    """Explore how the sample grows with the total, for a share broken and for a count broken.

    Parameters
    ----------
    share : float, default 0.01
        The share of the checks that the bug breaks, in the left panel.
    broken : int, default 20
        The number of checks that the bug breaks, in the right panel.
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
    >>> print(explorers.growth(share=0.01, broken=20))
    For a miss of 5% as the total grows, catching 1% broken levels off at 299 checks, while
    catching 20 broken takes 13.9% of them all.
    """
    return live(lessons.growth, share=SHARE, broken=BROKEN, miss=MISS)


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
        confidence=control([*map(doubt, MISSES)], "How often the bound must hold", percent=True),
    )


@explorer
def healthy(total: int = 2000, sample: int = 277, *, prior: float = 0.8, broken: int = 20) -> Live:
    """Explore the chance that nothing is broken, once a sample has shown no failure.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    sample : int, default 277
        The number of checks that were picked at random, and passed.
    prior : float, default 0.8
        The chance that nothing is broken, before any check is run.
    broken : int, default 20
        The number of checks that a bad release breaks.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.healthy(2000, sample=277, prior=0.8))
    If 80% of releases are healthy and the others break 20 checks, then a release that passes 277 of
    2,000 is healthy 98.8% of the time.
    """
    priors = [0.01, *(step / 20 for step in range(1, 20)), 0.99]
    return live(
        lessons.belief,
        prior=control(priors, "Prior: releases that are healthy", percent=True),
        broken=control((1, 1000), "Checks that a bug breaks"),
        total=TOTAL,
        sample=SAMPLE,
    )


@explorer
def acceptance(
    total: int = 5000,
    broken: int = 250,
    *,
    flake_rate: float = 0.02,
    sensitivity: float = 0.95,
    miss: float = 0.05,
    false_alarm: float = 0.05,
) -> Live:
    """Explore how many flaky checks to run, and how many failures to allow among them.

    Parameters
    ----------
    total : int, default 5000
        The number of checks in all.
    broken : int, default 250
        The fewest broken checks that must be caught.
    flake_rate : float, default 0.02
        The chance that a healthy check fails when it is run.
    sensitivity : float, default 0.95
        The chance that a broken check fails when it is run.
    miss : float, default 0.05
        How often such a fault may get by.
    false_alarm : float, default 0.05
        How often a healthy release may be stopped.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.acceptance(5000, broken=250, flake_rate=0.02))
    Run 194 of the 5,000 checks, and stop the release if more than 7 fail. That stops a healthy
    release 4.3% of the time, and misses one with 250 broken 4.9% of the time.
    """
    return live(
        acceptance_rule,
        total=control((1000, 20_000), "Checks in all", log=True),
        broken=control((50, 1000), "Broken checks", log=True),
        flake_rate=FLAKE_RATE,
        sensitivity=SHOWS,
        miss=MISS,
        false_alarm=control((0.001, 0.2), "False alarms", percent=True),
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
