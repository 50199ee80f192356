"""The figure of two samplers compared."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    guide,
    label,
    panels,
    percent_axis,
)
from howsure._stats.arrays import Counts, Floats
from howsure.randomness._samplers.gap import Shares
from howsure.randomness._samplers.result import Comparison
from howsure.randomness._shared.drawing import key_on_top, labels

MOST_BARS = 10


@drawing.register
def comparison(
    result: Comparison,
    shares: Shares,
    limits: tuple[float, float],
    title: str,
    blamed: tuple[bool, int],
    name: Callable[[int], Any],
) -> Figure:
    running, column = blamed
    figure, (top, bottom) = panels(title, rows=(3, 2), height=5)
    heights, columns = _curves(top, shares) if running else _bars(top, shares, column)
    gaps, (passes, fails) = heights[1] - heights[0], limits
    bottom.plot(gaps, "-" if running else "o", color=SEEN, linewidth=1.2, drawstyle="steps-post")
    names = [*map(name, columns)]
    if running:
        ticks = np.unique(np.linspace(0, len(names) - 1, 7).round().astype(int)).tolist()
        bottom.set_xticks(ticks, labels(_short([names[i] for i in ticks]), 11))
        bottom.set_xlabel("value (those that came up, evenly spaced)")
    else:
        bottom.set_xticks(range(len(names)), labels(_short(names), 80 // len(names) - 1))
        total = shares.each.shape[1]
        chosen = f"outcome (the {len(names)} of {total:,} that differ most)"
        bottom.set_xlabel(chosen if total > len(names) else "outcome")
    reach = 1.5 * max(passes, float(np.abs(gaps).max()))
    if math.isfinite(fails):
        reach = max(reach, 1.5 * min(1, fails))
    top.set_xticks([])
    bottom.set(xlim=top.get_xlim(), ylim=(-reach, reach), ylabel="new minus old")
    bottom.axhline(0, color=GUIDE, linewidth=0.5)
    if passes > 0:
        bottom.axhspan(-passes, passes, color=GOOD, alpha=0.22, linewidth=0)
        label(bottom, "passes inside", top.get_xlim()[1], -passes, GOOD, -4, -3)
    if passes <= fails <= 1:
        guide(bottom, "fails beyond", fails, color=BAD)
        guide(bottom, "", -fails, color=BAD)
    if result.outcome == "failed":
        at = int(columns.searchsorted(column))
        bottom.plot(at, gaps[at], "X", color=BAD, markersize=9, clip_on=False)
    percent_axis(top.yaxis)
    percent_axis(bottom.yaxis)
    key_on_top(top)
    return figure


def _short(outcomes: list[Any]) -> list[Any]:
    """The outcomes, with floats in as few digits as tell them apart."""
    for digits in range(3, 18):
        names = [f"{each:.{digits}g}" if type(each) is float else each for each in outcomes]
        if len(set(names)) == len(names):
            break
    return names


def _curves(axes: Axes, shares: Shares) -> tuple[Floats, Counts]:
    """Each side's running total at up to 500 values, and the columns of those."""
    columns = np.linspace(0, len(shares.numbers) - 1, 500).round().astype(np.int64)
    columns = np.union1d(columns, np.abs(np.diff(shares.up_to, axis=0)).argmax())
    heights = shares.up_to[:, columns]
    axes.step(range(len(columns)), heights[0], where="post", color=GOOD, label="old")
    axes.step(range(len(columns)), heights[1], "--", where="post", color=OTHERS[2], label="new")
    axes.set_ylabel("share of draws up to the value")
    return heights, columns


def _bars(axes: Axes, shares: Shares, blamed: int) -> tuple[Floats, Counts]:
    """Each side's share of the outcomes that differ most, and the columns of those."""
    gaps = np.abs(shares.each[1] - shares.each[0])
    gaps[blamed] = np.inf
    columns = np.sort(np.argsort(-gaps, kind="stable")[:MOST_BARS])
    heights, places = shares.each[:, columns], np.arange(len(columns))
    axes.bar(places - 0.2, heights[0], 0.38, color=GOOD, label="old")
    axes.bar(places + 0.2, heights[1], 0.38, color=OTHERS[2], hatch="//", ec="white", label="new")
    axes.set_ylabel("share of draws")
    return heights, columns
