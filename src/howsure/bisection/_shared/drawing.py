"""What the figures of the searches share."""

from matplotlib.axes import Axes

from howsure._display.style import BAD, GOOD, GUIDE, count_axis, plain
from howsure.bisection._shared.builds import History, Parent

SIDES = {False: ("o", GOOD), True: ("X", BAD), None: ("s", GUIDE)}


def tag(history: History, build: Parent, most: int = 16) -> str:
    """A build's name, for a label."""
    return plain(history.name(build), most)


def build_axis(axes: Axes, history: History, room: int = 66) -> None:
    """Put the builds along the bottom, by name, where there is room for so many letters."""
    pad = 0.5 + history.last / 60
    axes.set(xlim=(-pad, history.last + pad), xlabel=f"{history.noun}, oldest first")
    longest = max(len(tag(history, i)) for i in (0, history.last // 2, history.last))
    count_axis(
        axes.xaxis,
        lambda i: tag(history, i) if 0 <= i <= history.last else "",
        min(10, room // (longest + 2)),
    )
