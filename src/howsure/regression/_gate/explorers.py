"""Live figures of a trial. Arguments are where the controls start."""

import functools
import random

import pandas as pd

from howsure._base.arguments import chance
from howsure._display.controls import log_stops
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._run.options import PathLike
from howsure.regression._gate import cost, lessons
from howsure.regression._gate.job import compare
from howsure.regression._shared.explorers import TOLERANCES
from howsure.regression._shared.result import Comparison

SHIFT = control((-2, 2, 0.1), "Shift, in standard deviations")


@explorer
def crying_wolf(*, noise: float = 0.05, drift: float = 0.1, runs: int = 50, seed: int = 0) -> Live:
    """How often four kinds of gate fail identical code, on a generated machine that drifts.

    Parameters
    ----------
    noise : float
        The standard deviation of one run, as a share.
    drift : float
        How far the machine's speed wanders in 100 runs, as a share.
    runs : int
        The runs of each version.
    seed : int
        Draws other generated timings.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.crying_wolf(runs=5))
    False alarms in 100 generated comparisons of identical code: ...
    """
    return live(
        functools.partial(lessons.wolves, seed=seed),
        drift=control([0, *log_stops(0.01, 0.5)], "Drift of the machine in 100 runs", percent=True),
        noise=control((0.01, 0.3), "Noise of one run", log=True, percent=True),
        runs=control((5, 100), "Runs of each version", log=True),
    )


@explorer
def many_tests(*, tries: int = 20, rate: float = 0.05) -> Live:
    """How false alarms multiply over many tests, or many looks at one.

    Parameters
    ----------
    tries : int
        The tests, or the looks.
    rate : float
        How often one test has a false alarm.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.many_tests(tries=20))
    If one test has a false alarm 5% of the time, 20 independent ones have at least one 64.2% ...
    """
    return live(
        lessons.many_tests,
        tries=control((1, 500), "Tests, or looks"),
        rate=control((0.001, 0.2), "False alarms of one test", percent=True),
    )


@explorer
def rounds(*, between: float = 0.01, within: float = 0.03, rounds: int = 100) -> Live:
    """Why the rounds of one process are not independent.

    Parameters
    ----------
    between, within : float
        How much processes differ, and how much the rounds of one do, as shares.
    rounds : int
        The rounds in each process.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.rounds(rounds=100))
    A t-test at 5% on 100 rounds ... calls identical code different 57.2% of the time.
    """
    return live(
        lessons.rounds,
        rounds=control((2, 10_000), "Rounds in each process"),
        between=control([0, *log_stops(0.001, 0.1)], "Processes differ by", percent=True),
        within=control((0.005, 0.2), "Rounds differ by", log=True, percent=True),
    )


@explorer
def shapes(*, shift: float = 0.768, spread: float = 1, slow: float = 0) -> Live:
    """What k looks like: two distributions, and the gap between them.

    Parameters
    ----------
    shift : float
        How much slower the new version is, in standard deviations.
    spread : float
        Its standard deviation, in times the old one's.
    slow : float
        The share of its runs that are far slower.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.shapes(shift=0.768))
    This change has k = 0.0500, ...
    """
    return live(
        lessons.shape,
        shift=SHIFT,
        spread=control((0.1, 10), "Spread, times the old"),
        slow=control([step / 20 for step in range(21)], "Runs that are far slower", percent=True),
    )


@explorer
def trial(*, shift: float = 0.8, runs: int = 1000, seed: int = 0) -> Live:
    """The evidence for any change, growing run by run, on generated timings with 5% noise.

    Parameters
    ----------
    shift : float
        How much slower the new version is, in standard deviations.
    runs : int
        The budget.
    seed : int
        Draws other generated timings.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.trial(shift=2))
    Regression: time rose, ...
    """

    def answer(shift: float, runs: int, seed: int) -> Comparison:
        rng = random.Random(seed)

        def before() -> dict[str, float]:
            return {"time": rng.gauss(100, 5)}

        def after() -> dict[str, float]:
            return {"time": rng.gauss(100 + 5 * shift, 5)}

        return compare(before, after, k=0.05, max_runs=runs, seed=seed, higher_is_better=False)

    return live(
        answer,
        shift=SHIFT,
        runs=control([*range(20, 500, 20), *range(500, 1001, 100)], "Runs allowed", play=True),
        seed=control(range(21), "Another trial (seed)"),
    )


@explorer
def gate(*, change: float = 0, noise: float = 0.05, tolerance: float = 0.05, seed: int = 0) -> Live:
    """The two bets of a trial with a tolerance, on generated timings, for up to 2,000 runs.

    Parameters
    ----------
    change : float
        How much slower the new version is, as a share.
    noise : float
        The standard deviation of one run, as a share.
    tolerance : float
        The slowdown that must not pass.
    seed : int
        Draws other generated timings.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.gate(change=0))
    No regression: nothing got more than 5% slower. ...
    """

    def answer(change: float, noise: float, tolerance: float, seed: int) -> Comparison:
        rng, sigma = random.Random(seed), float(chance("noise", noise, zero=True))

        def before() -> dict[str, float]:
            return {"time": 100 * rng.lognormvariate(0, sigma)}

        def after() -> dict[str, float]:
            return {"time": (1 + change) * before()["time"]}

        return compare(
            before, after, tolerance=tolerance, max_runs=2000, seed=seed, higher_is_better=False
        )

    return live(
        answer,
        change=control([0, *log_stops(0.01, 0.5)], "The new version is slower by", percent=True),
        noise=control((0.01, 0.3), "Noise of one run", log=True, percent=True),
        tolerance=TOLERANCES,
        seed=control(range(21), "Another trial (seed)"),
    )


@explorer
def runs_needed(*, noise: float = 0.05, tolerance: float = 0.05, seconds: float = 2) -> Live:
    """The runs and the minutes that each tolerance costs.

    Parameters
    ----------
    noise : float
        The standard deviation of one run, as a share.
    tolerance : float
        The slowdown that must not pass.
    seconds : float
        The time of one run.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.runs_needed(noise=0.05))
    With 5% noise between runs, a tolerance of 5% takes about 100 runs ...
    """
    return live(
        cost.runs_needed,
        noise=control((0.005, 0.5), "Noise of one run", percent=True),
        tolerance=TOLERANCES,
        seconds=control((0.1, 600), "Seconds a run"),
    )


@explorer
def power(path: PathLike, *, shape: str = "shift") -> Live:
    """Detection and cost against k, from the table that the benchmark writes.

    Parameters
    ----------
    path : path
        That table.
    shape : str
        The kind of change.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.power("notebooks/data/generated_power.csv"))
    At k = 0.05, the trial finds a change of kind “shift” 98% of the time ...
    """
    table = pd.read_csv(path)
    return live(
        functools.partial(lessons.power, table), shape=control(table["shape"], "Kind of change")
    )
