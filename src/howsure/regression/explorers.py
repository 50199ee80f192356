"""Live figures for regression. Arguments are where the controls start."""

import copy
import functools
import random
from collections.abc import Sequence
from typing import Any

import pandas as pd

from howsure._base.arguments import chance
from howsure._base.result import Lesson
from howsure._display.controls import Choice, Slider, Ticks, log_stops
from howsure._display.live import Live, explorer
from howsure._display.uploads import TableInput, listing
from howsure._run.journal import PathLike
from howsure.regression import _lessons as lessons
from howsure.regression import _runs_needed as cost
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import RARE, TOLERANCE
from howsure.regression._saved_results import compare_files
from howsure.regression._two_versions import compare

__all__ = [
    "crying_wolf",
    "gate",
    "many_tests",
    "own_files",
    "power",
    "rounds",
    "runs_needed",
    "shapes",
    "trial",
    "values",
]


def _percent(label: str, value: float, low: float, high: float, zero: bool = True) -> Slider:
    return Slider(label, value, [0] * zero + log_stops(low, high), percent=True)


def _shift(value: float) -> Slider:
    return Slider("Shift, in standard deviations", value, [step / 10 for step in range(-20, 21)])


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
    return Live(
        functools.partial(lessons.wolves, seed=seed),
        drift=_percent("Drift of the machine in 100 runs", drift, 0.01, 0.5),
        noise=_percent("Noise of one run", noise, 0.01, 0.3, zero=False),
        runs=Slider("Runs of each version", runs, log_stops(5, 100)),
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
    return Live(
        lessons.many_tests,
        tries=Slider("Tests, or looks", tries, log_stops(1, 500)),
        rate=_percent("False alarms of one test", rate, 0.001, 0.2, zero=False),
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
    return Live(
        lessons.rounds,
        rounds=Slider("Rounds in each process", rounds, log_stops(2, 10_000)),
        between=_percent("Processes differ by", between, 0.001, 0.1),
        within=_percent("Rounds differ by", within, 0.005, 0.2, zero=False),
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
    return Live(
        lessons.shape,
        shift=_shift(shift),
        spread=Slider("Spread, times the old", spread, log_stops(0.1, 10)),
        slow=Slider(
            "Runs that are far slower", slow, [step / 20 for step in range(21)], percent=True
        ),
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

        return compare(before, after, k=0.05, max_runs=runs, seed=seed)

    return Live(
        answer,
        shift=_shift(shift),
        runs=Slider("Runs allowed", runs, [*range(20, 500, 20), *range(500, 1001, 100)], play=True),
        seed=Slider("Another trial (seed)", seed, range(21)),
    )


def _tolerance(value: float) -> Slider:
    return _percent("Tolerance", value, 0.01, 0.5, zero=False)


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
    No regression. Nothing got more than 5% slower. ...
    """

    def answer(change: float, noise: float, tolerance: float, seed: int) -> Comparison:
        rng, sigma = random.Random(seed), float(chance("noise", noise, zero=True))

        def before() -> dict[str, float]:
            return {"time": 100 * rng.lognormvariate(0, sigma)}

        def after() -> dict[str, float]:
            return {"time": (1 + change) * before()["time"]}

        return compare(before, after, tolerance=tolerance, max_runs=2000, seed=seed)

    return Live(
        answer,
        change=_percent("The new version is slower by", change, 0.01, 0.5),
        noise=_percent("Noise of one run", noise, 0.01, 0.3, zero=False),
        tolerance=_tolerance(tolerance),
        seed=Slider("Another trial (seed)", seed, range(21)),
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
    return Live(
        cost.runs_needed,
        noise=_percent("Noise of one run", noise, 0.005, 0.5, zero=False),
        tolerance=_tolerance(tolerance),
        seconds=Slider("Seconds a run", seconds, log_stops(0.1, 600)),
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
    return Live(
        functools.partial(lessons.power, table),
        shape=Choice("Kind of change", shape, {name: name for name in table["shape"]}),
    )


def _view(comparison: Comparison, name: str | None) -> Lesson:
    """A comparison, drawn through one of its values or, for None, as a whole."""
    return Lesson(str(comparison), comparison.to_frame, lambda: comparison.plot(name), comparison)


def _menu(comparison: Comparison) -> dict[str, str | None]:
    return {"all of them": None} | {name: name for name in comparison.verdicts}


@explorer
def values(comparison: Comparison, *, name: str | None = None) -> Live:
    """Every change in a comparison, and each value's runs.

    Parameters
    ----------
    comparison : Comparison
        What to show.
    name : str, optional
        The value to start at. By default, all of them.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure import regression
    >>> from howsure.regression import explorers
    >>> print(explorers.values(regression.compare(lambda: 100, lambda: 110)))
    Regression: value rose, +10.0% ...
    """
    return Live(functools.partial(_view, comparison), name=Choice("Value", name, _menu(comparison)))


@explorer
def own_files(
    old: PathLike | Sequence[PathLike],
    new: PathLike | Sequence[PathLike],
    *,
    tolerance: float | None = TOLERANCE,
    rare: float | None = RARE,
    false_alarm: float = 0.05,
    name: str | None = None,
    higher_is_better: Sequence[str] | None = None,
) -> Live:
    """Compare saved results, which can be uploaded, several files to a side.

    Parameters
    ----------
    old, new : path or list of paths
        The results to start with.
    tolerance : float or None
        The slowdown that must not pass. Give one to get a slider for it.
    rare : float or None
        As in `compare`.
    false_alarm : float
        The most often that unchanged code may fail, for the whole suite.
    name : str, optional
        The value to start at. By default, all of them.
    higher_is_better : list of str, optional
        Of the values whose unit does not say, those that are better when higher. By default their
        names decide. Each has a box to tick.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> files = "notebooks/data/generated_old.csv", "notebooks/data/generated_new.csv"
    >>> from howsure.regression import explorers
    >>> print(explorers.own_files(*files))
    Regression: parse/large rose, ...
    """
    menu = Choice("Value", name, {name or "all of them": name})
    ticks = Ticks("Better when higher", higher_is_better)
    slider = {}
    if tolerance is not None and tolerance is not TOLERANCE:
        slider["tolerance"] = _tolerance(tolerance)

    def answer(name: str | None, higher_is_better: list[str] | None, **given: Any) -> Lesson:
        given = {"tolerance": tolerance, "rare": rare} | given
        comparison = compare_files(**copy.deepcopy(given))  # A copy, for reading uses up an upload.
        better = {c.name: c.higher_is_better for c in comparison._changes if c.guessed}
        if higher_is_better is not None:
            better = {each: each in higher_is_better for each in better}
            comparison = compare_files(**given, higher_is_better=better)
        ticks.offer(better)
        menu.offer(_menu(comparison))
        return _view(comparison, menu.read())

    return Live(
        answer,
        old=TableInput("Old results", listing(old)),
        new=TableInput("New results", listing(new)),
        **slider,
        false_alarm=_percent(
            "False alarms, for the whole suite", false_alarm, 0.001, 0.2, zero=False
        ),
        name=menu,
        higher_is_better=ticks,
    )
