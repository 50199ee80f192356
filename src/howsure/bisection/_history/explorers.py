"""The live figure of a scan. Arguments are where the controls start."""

from os import PathLike
from typing import Any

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
