"""Live figures of a scan. Arguments are where the controls start."""

import random
from os import PathLike
from typing import Any

from howsure._base.arguments import chance, whole
from howsure._display.controls import Choice
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput
from howsure._read.order import ORDERS, Order
from howsure.bisection._history.job import read_history
from howsure.bisection._history.result import Scan
from howsure.bisection._history.scan import scan

WHOLE = "The whole suite"


@explorer
def history(
    *, step: float = 0.03, lasts: int = 100, spikes: float = 0.03, memory: float = 0, seed: int = 1
) -> Live:
    """Show a scan of 300 generated timings, with 1% noise and a step at build 200.

    Parameters
    ----------
    step : float, default 0.03
        The slowdown, as a share.
    lasts : int, default 100
        The builds after which it is reverted. At 100 it stays.
    spikes : float, default 0.03
        The share of builds whose timing is far too slow by chance.
    memory : float, default 0
        How much of one build's noise carries over to the next, from 0 to under 1.
    seed : int, default 1
        Decides the noise. Another seed gives another try.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> explorers.history(step=0.1, lasts=8).result.culprits
    [200, 208]
    """

    def answer(step: float, lasts: int, spikes: float, memory: float, seed: int) -> Scan:
        rng, kept = random.Random(whole("Seed", seed)), float(chance("memory", memory, zero=True))
        slow, noise, times = range(200, 200 + whole("lasts", lasts)), rng.gauss(), []
        for build in range(300):
            noise = kept * noise + (1 - kept**2) ** 0.5 * rng.gauss()
            height = rng.uniform(5, 10)
            spike = height if rng.random() < spikes else 0
            factor = 1 + step if build in slow else 1
            times.append((100 + noise + spike) * factor)
        return scan(times, higher_is_better=False)

    return live(
        answer,
        step=control([0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1], "Slowdown", percent=True),
        lasts=control((1, 100), "Builds until it is reverted", log=True),
        spikes=control([0, 0.01, 0.03, 0.05, 0.1], "Spikes", percent=True),
        memory=control([0, 0.3, 0.5, 0.7, 0.8, 0.9], "Memory of the noise", percent=True),
        seed=control(range(1, 21), "Seed (another try)"),
    )


@explorer
def own_history(
    table: str | PathLike[str],
    *,
    benchmark: str | None = None,
    higher_is_better: bool | None = None,
    order: Order | None = None,
    false_alarm: float = 0.05,
) -> Live:
    """Show which commits moved the benchmarks in a history that you upload.

    Parameters
    ----------
    table : str or path
        The history to start with, as in `howsure.bisection.read_history`. An upload is a table or
        a ``data.js``.
    benchmark : str, optional
        The benchmark to show. By default, the figure is of the whole suite.
    higher_is_better : bool, optional
        Whether higher is better for the benchmark that is shown. In the whole suite, it is for
        those whose units do not say, if there are any.
    order : "oldest-first" or "newest-first", optional
        As in `howsure.bisection.read_history`.
    false_alarm : float, default 0.05
        As in `howsure.bisection.scan`.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.own_history("build,seconds\\n1,5.2\\n2,5.3"))
    No answer: no change was found in 2 builds, but the series has only 2 builds, ...
    """
    menu = Choice.of_names("Benchmark", WHOLE, benchmark)

    def answer(
        table: Any, benchmark: Any, higher_is_better: Any, order: Any, false_alarm: float
    ) -> Scan:
        rows = read_history(table, order=order)
        measured = rows.dropna(subset="value")
        undirected = measured["benchmark"][measured["higher_is_better"].isna()]
        if higher_is_better is not None and benchmark is None and len(undirected):
            rows.loc[rows["benchmark"].isin(undirected), "higher_is_better"] = higher_is_better
            higher_is_better = None
        found = scan(rows, false_alarm=false_alarm, higher_is_better=higher_is_better)
        menu.offer({WHOLE: None} | {name: name for name in found.visible})
        return found.of(benchmark) if benchmark in found.visible else found

    ways = {"As the units say": None, "Lower": False, "Higher": True}
    return live(
        answer,
        table=TableInput("History", table),
        benchmark=menu,
        higher_is_better=control(ways, "Which is better?"),
        order=control(ORDERS, "Order of the rows"),
        false_alarm=control([1e-6, 1e-4, 0.001, 0.01, 0.05, 0.1], "False alarms", percent=True),
    )
