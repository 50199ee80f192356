"""Room for the labels of a user's drawing. A layout engine would double the time of a redraw."""

import math
from collections.abc import Hashable

from matplotlib.figure import Figure
from matplotlib.text import Text

from howsure._display.style import drawing_quickly

Sides = tuple[float, float, float, float]  # left, bottom, right and top, as shares of the figure
NONE: Sides = 0, 0, 0, 0
CLEAR, STEP = 0.07, 0.2  # inches. With steps, the axes keep still while a slider moves.
WIDEST = 0.35  # of the figure, for one more margin


def of(figure: Figure) -> Sides:
    sides = figure.subplotpars
    return sides.left, sides.bottom, sides.right, sides.top


def widen(figure: Figure, room: Sides) -> None:
    left, bottom, right, top = of(figure)
    left, bottom, right, top = left + room[0], bottom + room[1], right - room[2], top - room[3]
    if any(room) and left < right and bottom < top:
        figure.subplots_adjust(left, bottom, right, top)


def needed(figure: Figure) -> Sides:
    """The room that each side lacks. A long title is wrapped instead."""
    width, height = figure.get_size_inches()
    for axes in figure.axes:
        for part in axes.get_children():
            if isinstance(part, Text) and part not in axes.texts:
                part.set_wrap(True)
    with drawing_quickly():
        ink = figure.get_tightbbox()

    def room(beyond: float, length: float) -> float:
        return min(WIDEST, max(0, math.ceil((beyond + CLEAR) / STEP)) * STEP / length)

    return (
        room(-ink.x0, width),
        room(-ink.y0, height),
        room(ink.x1 - width, width),
        room(ink.y1 - height, height),
    )


def kind_of(figure: Figure) -> Hashable:
    """What drawings have in common if they are likely to need the same room."""
    rulers = [axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)]
    return (
        figure.get_figwidth(),
        *(axes.get_legend() is None for axes in figure.axes),
        *((bool(axis.get_label_text()), type(axis.get_major_formatter())) for axis in rulers),
    )
