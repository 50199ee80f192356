"""The figures of bounds, and of draws within them."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from howsure._base.result import drawing
from howsure._base.words import count
from howsure._display.style import (
    BAD,
    GOOD,
    OTHERS,
    SEEN,
    count_axis,
    label,
    panels,
    percent_axis,
    plain,
)
from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import Distribution, Reference
from howsure._stats.intervals import Intervals
from howsure.randomness._bounds.moment_bounds import MomentBounds
from howsure.randomness._bounds.multinomial import Box
from howsure.randomness._bounds.result import Bounds, Verdict
from howsure.randomness._shared.drawing import key_on_top, labels

BARE = str.maketrans("", "", "()' ")  # a tuple with no more than its commas
MANY_DRAWS = 200_000
WRONG_STYLES = list(zip(OTHERS, ("s--", "D-.", "v:", "^--"), strict=True))


def steps(values: Floats) -> tuple[Floats, Floats]:
    """A line that is flat across each outcome."""
    return np.repeat(np.arange(len(values) + 1) - 0.5, 2)[1:-1], np.repeat(values, 2)


def _centred(box: Box, reference: Reference) -> bool:
    """Whether to draw distances from the expected, because the band would otherwise be a line."""
    widest = (box.upper - box.lower).max() / box.draws
    return box.cumulative or (box.draws > MANY_DRAWS and widest < 0.1 * reference.chances.max())


def origin_of(box: Box, reference: Reference) -> Any:
    """The shares that are drawn at a height of zero."""
    return box.watched(reference.chances) if _centred(box, reference) else 0


def band(axes: Axes, box: Box, reference: Reference, counted: str = "draws") -> None:
    """The reference, inside the band of shares that pass."""
    origin = origin_of(box, reference)
    x, expected = steps(box.watched(reference.chances) - origin)
    low, high = (steps(limit / box.draws - origin)[1] for limit in (box.lower, box.upper))
    axes.fill_between(x, low, high, color=GOOD, alpha=0.22, linewidth=0, label="passes")
    axes.plot(x, expected, color=GOOD, linewidth=1.5, label="expected")
    axes.set(xlim=(x[0], x[-1]), xlabel="outcome", ylabel=f"share of {counted}")
    names = list(map(str, reference.outcomes))
    if box.cumulative:
        axes.set_ylabel("running total, above or below expected")
    elif _centred(box, reference):
        axes.set_ylabel("share, above or below expected")
    if isinstance(reference, Intervals) and reference.spread:
        names = [f"{edge:.6g}" for edge in reference.edges]
        axes.set_xlabel("value (the tails are stretched)")
        if len(set(names)) < len(names) / 2:  # Far from zero, only their differences can be read.
            middle = float(np.median(reference.edges[:-1]))
            names = [f"{edge - middle:.3g}" for edge in reference.edges]
            axes.set_xlabel(f"value minus {middle!r} (the tails are stretched)")
    letters = int(105 * axes.get_position().width)
    if len(names) * (min(max(map(len, names)), 9) + 1) <= letters:
        axes.set_xticks(range(len(names)), labels(names, letters // len(names) - 1))
    else:
        names = [name.translate(BARE) if name.startswith("(") else name for name in names]
        names = labels(names, 14)
        most = min(12, letters // (max(map(len, names)) + 4))
        count_axis(axes.xaxis, lambda i: names[i] if 0 <= i < len(names) else "", most)
    percent_axis(axes.yaxis)


def _name_above(axes: Axes, name: str, at: int, heights: Floats, top: Floats, color: str) -> None:
    """Name one of the points, clear of its neighbours and of the band, whose top is given."""
    inches = axes.bbox.width / axes.figure.dpi
    half = min(0.5, (0.04 * len(name) + 0.05) / inches) * len(top)  # of the name, in outcomes
    middle = float(np.clip(at, half - 0.5, len(top) - 0.5 - half))
    under = np.abs(np.arange(len(top)) - middle) < half + 0.5
    clear = max(top[under].max(), heights[under].max())
    axes.vlines(at, heights[at], clear, color=color, linewidth=0.6)
    label(axes, name, middle, clear, color, 0, 5)


def seen(axes: Axes, box: Box, reference: Reference, counts: Counts, name: str) -> None:
    """Each count or running total of one sample, crossed if it is out of bounds."""
    shares, broken = counts / box.draws - origin_of(box, reference), box.broken(counts)
    places = np.arange(len(shares))
    size = 4.5 if len(shares) < 60 else 2
    axes.plot(places[~broken], shares[~broken], "o", color=SEEN, markersize=size, label=name)
    if broken.any():
        axes.plot(
            places[broken], shares[broken], "X", color=BAD, label="out of bounds", clip_on=False
        )
    if broken.any() and not box.cumulative and len(shares) > 8:
        at = int(np.where(broken, np.abs(shares - reference.chances), 0).argmax())
        top = box.upper / box.draws - origin_of(box, reference)
        _name_above(axes, labels(reference.outcomes)[at], at, shares, top, BAD)


def wrong_ones(
    axes: Axes, box: Box, reference: Reference, wrong: Mapping[str, Distribution]
) -> None:
    """What each wrong function gives on average."""
    right = box.watched(reference.chances)
    top = box.upper / box.draws - origin_of(box, reference)
    for name, each, (color, style) in zip(labels(wrong), wrong.values(), cycle(WRONG_STYLES)):
        chances = reference.chances_of(each)[0]
        gap = (np.cumsum(chances) if box.cumulative else chances) - right
        heights = gap + right - origin_of(box, reference)
        size = 3.5 if len(gap) < 60 else 0
        axes.plot(heights, style, color=color, markersize=size, linewidth=1)
        at = int(gap.argmax() if gap.max() > -gap.min() / 2 else gap.argmin())
        _name_above(axes, name, at, heights, top, color)


@drawing.register
def bounds(
    test: Bounds, box: Box, reference: Reference, wrong: Mapping[str, Distribution], title: str
) -> Figure:
    figure, (axes,) = panels(title)
    band(axes, box, reference)
    wrong_ones(axes, box, reference, wrong)
    key_on_top(axes)
    return figure


@drawing.register
def verdict(sample: Verdict, box: Box, reference: Reference, title: str, unit: str) -> Figure:
    table, draws = sample.to_frame(), count(sample.draws, unit)
    figure, (axes,) = panels(title)
    band(axes, box, reference, "draws" if unit == "draw" else "pairs")
    if sample.draws == box.draws:  # It may have stopped at an impossible draw.
        seen(axes, box, reference, table["seen"].to_numpy(), f"seen in {draws}")
    if unit != "draw":
        axes.set_xlabel(unit)
    key_on_top(axes)
    return figure


@drawing.register
def moments(test: MomentBounds) -> Figure:
    table = test.to_frame()
    unseen = table[1:].query("passed_in_simulation > 0.5")["function"].tolist()
    figure, (axes,) = panels(
        f"Mean and standard deviation cannot see “{unseen[0]}”"
        if unseen
        else "Only draws that land in the box pass"
    )
    left, right, low, high = table[["least_mean", "most_mean", "least_sd", "most_sd"]].to_numpy()[0]
    axes.add_patch(Rectangle((left, low), right - left, high - low, color=GOOD, alpha=0.22, lw=0))
    label(axes, "passes", right, low, GOOD, 3, 1)
    styles = [(GOOD, "o"), *WRONG_STYLES]
    for number, (row, (color, style)) in enumerate(zip(table.to_dict("records"), cycle(styles))):
        name = row["function"] if number else "correct"
        means, sds = row["simulated_means"], row["simulated_sds"]
        axes.plot(means, sds, style[0], color=color, markersize=2.5, alpha=0.4, mew=0)
        height, offset = (sds.min(), -12) if number == 0 else (sds.max(), 12)
        label(axes, plain(name), row["mean"], height, color, 0, offset)
    axes.margins(0.18)
    draws = count(test.draws, "draw")
    axes.set(xlabel=f"mean of {draws} (a dot is one simulated run)", ylabel="standard deviation")
    return figure
