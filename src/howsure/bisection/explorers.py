"""Live figures for bisection. Arguments are where the controls start."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from howsure.arguments import not_negative, whole
from howsure.bisection import lessons
from howsure.bisection.files import read_builds
from howsure.bisection.plain import what_next
from howsure.bisection.trace import Trace
from howsure.display.controls import Slider, TableInput, log_stops
from howsure.display.live import Live, explorer

__all__ = ["cost", "own_builds", "replay", "root"]


@explorer
def root(function: Callable[[float], float], low: float, high: float) -> Live:
    """Finding a root by halving, step by step."""
    return Live(
        lambda steps: lessons.Root(function, low, high, whole("Halvings", steps, 0, 60)),
        steps=Slider("Halvings", 2, range(13), play=True),
    )


@explorer
def replay(trace: Trace) -> Live:
    """A finished search, result by result."""
    last = len(trace._steps)
    return Live(
        lambda step: trace if step == last else trace._after(whole("Step", step, 0, last)),
        step=Slider("Step", last, range(last + 1), play=True),
    )


@explorer
def cost(builds: int = 1000, *, minutes: float = 20) -> Live:
    """Runs against the number of builds."""
    return Live(
        lambda builds, minutes: lessons.Cost(
            whole("Builds", builds, 2, 10**12), float(not_negative("Minutes", minutes))
        ),
        builds=Slider("Builds", builds, log_stops(2, 10**6)),
        minutes=Slider("Minutes a run", minutes, log_stops(1, 600)),
    )


@explorer
def own_builds(table: str | PathLike[str], *, fulcrum: float | None = None) -> Live:
    """Which build to test next, from a table to type or upload: its text or, as a Path, a file."""
    start = table if isinstance(table, str) else Path(table)
    return Live(
        lambda table: what_next(*read_builds(table), fulcrum=fulcrum),
        table=TableInput("Builds, oldest first", start),
    )
