"""The figures of a rating: each test's mistakes, and its operating curve."""

import textwrap
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    label,
    panels,
    percent_axis,
    plain,
)
from howsure.randomness._rating.curve import Curve
from howsure.randomness._rating.result import RIGHT, Rating
from howsure.randomness._shared.drawing import labels

COLORS = (BAD, GOOD, OTHERS[1], OTHERS[0], SEEN)  # of the tests, with today's first
DASHES = ("--", "-", "-.", ":")


@drawing.register
def mistakes(rating: Rating, title: str, said: dict[tuple[str, str], str]) -> Figure:
    table, cases = rating.to_frame(), [RIGHT, *rating.bugs]
    rows = len(rating.tests) + 0.7  # for each case, with a gap
    height = min(12, 1.45 + 0.33 * max(3, rows * len(cases)))
    figure, (axes,) = panels(title, height=height, left=1.55)
    inches = axes.bbox.width / figure.dpi
    styles = zip(rating.tests, labels(rating.tests), cycle(COLORS))
    for place, (test, name, color) in enumerate(styles):
        own = table[table["test"] == test]
        heights = rows * np.arange(len(cases)) + place
        is_right = own["case"] == RIGHT
        least = np.where(is_right, own["low"], 1 - own["high"])
        most = np.where(is_right, own["high"], 1 - own["low"])
        axes.barh(heights, own["mistakes"].fillna(0), 0.75, color=color)
        axes.hlines(heights, least, most, color=SEEN, linewidth=1)
        for case, y, left, right in zip(cases, heights, least, most, strict=True):
            text = f"{name}: {said[test, case]}"
            if right + 0.08 * len(text) / inches < 1:
                label(axes, text, right, y, color, 5)
            elif left > 0.3:  # There is no room beside the bar.
                label(axes, text, left, y, SEEN, -6)
            else:
                label(axes, text, left, y, SEEN, 6)
    names = ["fails correct code", *(f"lets “{bug}” through" for bug in labels(rating.bugs))]
    middles = rows * np.arange(len(cases)) + (len(rating.tests) - 1) / 2
    axes.set_yticks(middles, [textwrap.fill(name, 18) for name in names])
    axes.set(xlim=(0, 1), ylim=(rows * len(cases) - 0.9, -0.8))
    axes.set_xlabel("share of runs in which the test is wrong (a line is its uncertainty)")
    percent_axis(axes.xaxis)
    return figure


@drawing.register
def operating_curve(curve: Curve, title: str, axis: str, at: float) -> Figure:
    table = curve.to_frame()
    tests = table["test"].unique()
    figure, (axes,) = panels(title, right=1.1)
    for test, name, color, dash in zip(tests, labels(tests, 12), cycle(COLORS), cycle(DASHES)):
        own = table[table["test"] == test]
        axes.fill_between(own["share"], own["low"], own["high"], color=color, alpha=0.15, lw=0)
        axes.plot(own["share"], own["fails"], dash, color=color, linewidth=2, clip_on=False)
        here = own[own["share"] == at]
        axes.plot(here["share"], here["fails"], "o", color=color, markersize=7, clip_on=False)
        label(axes, name, own["share"].iloc[-1], own["fails"].fillna(0).iloc[-1], color, 7)
    right, wrong = table["share"].iloc[0], table["share"].iloc[-1]
    axes.axvline(at, color=GUIDE, linewidth=0.8, zorder=1)
    axes.set(xlim=(right, wrong), ylim=(0, 1.12), ylabel="runs in which the test fails")
    axes.set_xlabel(plain(axis, 80))
    label(axes, "← correct code", right, 1.07, GUIDE, 4)
    label(axes, f"“{plain(curve.bug)}” →", wrong, 1.07, GUIDE, -4)
    percent_axis(axes.xaxis)
    percent_axis(axes.yaxis)
    return figure
