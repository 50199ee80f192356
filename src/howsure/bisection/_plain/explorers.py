"""The live figures of plain bisection."""

from os import PathLike
from typing import Any

from howsure._base.arguments import whole
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput
from howsure._read.builds import read_builds
from howsure._read.order import ORDERS, Order
from howsure.bisection._plain import lessons
from howsure.bisection._plain.result import Trace, what_next
from howsure.bisection._shared.result import Searched


@explorer
def replay(trace: Searched[Any], *, step: int | None = None) -> Live:
    """Step through any search, one result at a time.

    Parameters
    ----------
    trace : Trace, NoisyTrace or Changes
        The result of a search.
    step : int, optional
        How many of its results to show at first. By default, the figure starts at the last.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure import bisection
    >>> from howsure.bisection import explorers
    >>> trace = bisection.bisect(range(9), lambda build: build < 6)
    >>> print(explorers.replay(trace, step=3))
    Test 6 next. 4 suspects left, from 5 to 8; about 8 more runs to go.
    """
    last = len(trace._steps)
    return live(
        lambda step: trace if step == last else trace._after(whole("Step", step, 0, last)),
        step=control(range(last + 1), "Step", start=last if step is None else step, play=True),
    )


@explorer
def cost(builds: int = 1000, *, minutes: float = 20) -> Live:
    """Show how many runs a bisection takes as the number of builds grows.

    Parameters
    ----------
    builds : int, default 1000
        The number of builds to search.
    minutes : float, default 20
        The time that one run takes.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.cost(1000, minutes=20))
    Bisecting 1,000 builds takes at most 12 runs and 6 to confirm, or 6.0 hours at 20 minutes a run;
    testing them all takes 333.3 hours.
    """
    return live(
        lessons.cost,
        builds=control((2, 10**6), "Builds"),
        minutes=control((1, 600), "Minutes a run"),
    )


@explorer
def own_builds(
    table: str | PathLike[str],
    *,
    fulcrum: float | None = None,
    order: Order | None = None,
    descending: bool = False,
) -> Live:
    """Show which build to test next, from a table that you type or upload.

    Parameters
    ----------
    table : str or path
        The table to start with, as several lines of text or as a file's path. Its columns are as in
        `howsure.bisection.read_builds`.
    fulcrum : float, optional
        As in `howsure.bisection.bisect`.
    order : "oldest-first" or "newest-first", optional
        As in `howsure.bisection.read_builds`.
    descending : bool, default False
        As in `howsure.bisection.read_builds`.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.own_builds("build,result\\nv1,pass\\nv2,\\nv3,fail"))
    Test v2 next. 2 suspects left, from v2 to v3; about 1 more run to go.
    """

    def answer(table: Any, order: Any) -> Trace:
        return what_next(*read_builds(table, order=order, descending=descending), fulcrum=fulcrum)

    builds = TableInput("Builds", table)
    builds.shared = f"Builds, oldest first {table}"  # the key under which uploads are stored
    return live(answer, table=builds, order=control(ORDERS, "Order of the rows"))
