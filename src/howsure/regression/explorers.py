"""Live figures for regression. Arguments are where the controls start."""

import functools
import os
import random
from collections.abc import Sequence
from typing import Any

import pandas as pd

from howsure._base.arguments import chance
from howsure._base.result import Lesson
from howsure._display.controls import Choice, Slider, TableInput, log_stops
from howsure._display.live import Live, explorer
from howsure._run.journal import PathLike
from howsure.regression import _lessons as lessons
from howsure.regression import _runs_needed as cost
from howsure.regression._comparison.result import Comparison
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
    """How often four kinds of gate fail identical code, on a generated machine that drifts."""
    return Live(
        functools.partial(lessons.wolves, seed=seed),
        drift=_percent("Drift of the machine in 100 runs", drift, 0.01, 0.5),
        noise=_percent("Noise of one run", noise, 0.01, 0.3, zero=False),
        runs=Slider("Runs of each version", runs, log_stops(5, 100)),
    )


@explorer
def many_tests(*, tries: int = 20, rate: float = 0.05) -> Live:
    """How false alarms multiply over many tests, or many looks at one."""
    return Live(
        lessons.many_tests,
        tries=Slider("Tests, or looks", tries, log_stops(1, 500)),
        rate=_percent("False alarms of one test", rate, 0.001, 0.2, zero=False),
    )


@explorer
def rounds(*, between: float = 0.01, within: float = 0.03, rounds: int = 100) -> Live:
    """Why the rounds of one process are not independent."""
    return Live(
        lessons.rounds,
        rounds=Slider("Rounds in each process", rounds, log_stops(2, 10_000)),
        between=_percent("Processes differ by", between, 0.001, 0.1),
        within=_percent("Rounds differ by", within, 0.005, 0.2, zero=False),
    )


@explorer
def shapes(*, shift: float = 0.768, spread: float = 1, slow: float = 0) -> Live:
    """What k looks like: two distributions and their P-P plot."""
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
    """The evidence growing run by run, on generated timings with a standard deviation of 5%."""

    def answer(shift: float, runs: int, seed: int) -> Comparison:
        rng = random.Random(seed)

        def before() -> dict[str, float]:
            return {"time": rng.gauss(100, 5)}

        def after() -> dict[str, float]:
            return {"time": rng.gauss(100 + 5 * shift, 5)}

        return compare(before, after, max_runs=runs, seed=seed)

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
    """The two bets of a trial with a tolerance, on generated timings, for up to 2,000 runs."""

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
    """The runs and the minutes that each tolerance costs."""
    return Live(
        cost.runs_needed,
        noise=_percent("Noise of one run", noise, 0.005, 0.5, zero=False),
        tolerance=_tolerance(tolerance),
        seconds=Slider("Seconds a run", seconds, log_stops(0.1, 600)),
    )


@explorer
def power(path: PathLike, *, shape: str = "shift") -> Live:
    """Detection and cost against k, from the table that the benchmark writes."""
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
    """Every change in a comparison, and each value's runs."""
    return Live(functools.partial(_view, comparison), name=Choice("Value", name, _menu(comparison)))


@explorer
def own_files(
    old: PathLike | Sequence[PathLike],
    new: PathLike | Sequence[PathLike],
    *,
    tolerance: float | None = None,
    false_alarm: float = 0.05,
    name: str | None = None,
) -> Live:
    """Compare saved results, which can be uploaded, several files to a side.

    Give a tolerance to get a slider for it.
    """
    menu = Choice("Value", name, {name or "all of them": name})

    def answer(old: Any, new: Any, name: str | None, **rules: Any) -> Lesson:
        comparison = compare_files(old, new, **rules)
        menu.offer(_menu(comparison))
        return _view(comparison, menu.read())

    def files(side: PathLike | Sequence[PathLike]) -> list[PathLike]:
        return [side] if isinstance(side, str | os.PathLike) else list(side)

    return Live(
        answer,
        old=TableInput("Old results", files(old)),
        new=TableInput("New results", files(new)),
        **({} if tolerance is None else {"tolerance": _tolerance(tolerance)}),
        false_alarm=_percent(
            "False alarms, for the whole suite", false_alarm, 0.001, 0.2, zero=False
        ),
        name=menu,
    )
