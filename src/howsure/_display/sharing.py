"""Results on axes that the user made, for `plot(ax=)`.

The first result takes the axes, and divides their room if it has several panels. A later one is
drawn over it if both are one curve of the same thing. Otherwise it goes below.
"""

import contextlib
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D
from matplotlib.text import Text

from howsure._base.arguments import BadArgument
from howsure._display.labels import tidied
from howsure._display.style import (
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    Layout,
    Picture,
    Sheet,
    Stage,
    plain,
    staged,
)

LOOKS = [(GOOD, "-"), *zip(OTHERS, ["--", "-.", ":", "-"], strict=True)]  # of curves that share
LETTER = 0.078  # inches, in a title
BETWEEN = 1.2  # inches between two results, for a label, a title and a key


@dataclass
class Guest:
    """One result's panels. Those that are drawn over it share them."""

    title: str
    axes: list[Axes]
    layout: Layout
    subject: tuple[str, ...] | None = None  # what its one curve is of
    curves: list[Line2D] = field(default_factory=list)


class Host(Text):
    """The room of the user's axes, and who is in it. It goes when they are cleared."""

    def __init__(self, ax: Axes) -> None:
        super().__init__(visible=False)
        self.ax = ax
        self.guests: list[Guest] = []
        self.room = ax.get_subplotspec() or _cell_at(ax)
        ax.add_artist(self)

    def below(self, title: str, layout: Layout) -> list[Axes]:
        """Panels for one more result, under those that are here."""
        guest = Guest(title, [], layout)
        cells = list(self.room.subgridspec(len(layout.rows), len(layout.columns)))  # type: ignore[call-overload]
        if not self.guests:
            guest.axes.append(self.ax)
        for cell in cells[len(guest.axes) :]:
            guest.axes.append(self.ax.figure.add_subplot(cell))
        self.guests.append(guest)
        if isinstance(self.ax.figure, Sheet):
            self.ax.figure.make_room([each.layout for each in self.guests])
        if len(self.guests) > 1 or len(cells) > 1:
            if len(self.guests) == 1:
                self.ax.set_subplotspec(cells[0])
            self._arrange()
        for axes in guest.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize=9, color=GUIDE)
        inches = self.room.get_position(self.ax.figure).width * self.ax.figure.bbox.width  # type: ignore[arg-type]
        letters = max(20, int(inches / self.ax.figure.dpi / LETTER))
        guest.title = plain(textwrap.fill(title, letters), 200)
        return guest.axes

    def _arrange(self) -> None:
        """Give each result its share of the height, and each of its panels the same place in it."""
        managed = self.ax.get_figure(root=True).get_constrained_layout()  # type: ignore[union-attr]
        heights = [guest.layout.height for guest in self.guests]
        inches = self.room.get_position(self.ax.figure).height * self.ax.figure.bbox.height  # type: ignore[arg-type]
        each = (inches / self.ax.figure.dpi - BETWEEN * (len(heights) - 1)) / len(heights)
        between = None if managed else BETWEEN / max(each, BETWEEN / 0.7)
        floors = self.room.subgridspec(len(heights), 1, height_ratios=heights, hspace=between)
        for floor, guest in enumerate(self.guests):
            rows, columns = guest.layout.rows, guest.layout.columns
            gap = None if managed else guest.layout.gap
            grid = floors[floor].subgridspec(
                len(rows),
                len(columns),
                height_ratios=rows,
                width_ratios=columns,
                hspace=gap,
                wspace=gap,
            )
            for axes in guest.axes:
                if axes.figure is not None:  # A drawing may remove a panel.
                    place = axes.get_subplotspec()
                    if place is None or len(guest.axes) == 1:
                        axes.set_subplotspec(grid[0])
                    else:
                        axes.set_subplotspec(SubplotSpec(grid, place.num1, place.num2))


class Tidier(Artist):
    """Drawn first in a user's figure, it moves labels apart as our own figures do."""

    zorder = -1e9

    def __init__(self) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._last = contextlib.ExitStack()

    def draw(self, renderer: Any) -> None:
        self._last.close()
        self._last.enter_context(tidied(self.get_figure(root=True), renderer))  # type: ignore[arg-type]


def onto(ax: Axes, draw: Callable[[], Figure]) -> None:
    """Have a result's drawing use these axes."""
    if not isinstance(ax, Axes):
        raise BadArgument("ax", ax, "give one matplotlib Axes, as from plt.subplots()")
    figure = ax.get_figure(root=True)
    assert figure is not None
    if not isinstance(figure, Picture) and not any(isinstance(a, Tidier) for a in figure.artists):
        figure.add_artist(Tidier())
    host = next((text for text in ax.texts if isinstance(text, Host)), None) or Host(ax)
    if host.guests:
        with staged(Stage()):
            subject = _subject(draw().axes)
        for guest in host.guests:
            if subject and guest.subject == subject and len(guest.curves) < len(LOOKS):
                _over(guest, draw)
                return
    with staged(Stage(host=host.below)):
        draw()
    guest = host.guests[-1]
    guest.subject = _subject(guest.axes)
    guest.curves = _curves(guest.axes[0].lines)
    top = guest.axes[0]
    top.set_title(guest.title, loc="left", fontsize=10, pad=20 if top.get_legend() else 6)


def _curves(lines: Sequence[Line2D]) -> list[Line2D]:
    return [line for line in lines if same_color(line.get_color(), GOOD)]


def _subject(panels: Sequence[Axes]) -> tuple[str, ...] | None:
    """What a figure that is just one curve is of. None for any other figure."""
    axes, *others = panels
    if others or axes.containers or axes.get_legend() or len(_curves(axes.lines)) != 1:
        return None
    for line in axes.lines:
        if not any(same_color(line.get_color(), color) for color in (GOOD, GUIDE, SEEN)):
            return None
    subject = axes.get_xlabel(), axes.get_ylabel(), axes.get_xscale(), axes.get_yscale()
    return subject if all(subject) else None


def _over(guest: Guest, draw: Callable[[], Figure]) -> None:
    """Draw one more curve, in a look of its own. The titles become the key."""
    (axes,) = guest.axes
    earlier, across, up = set(axes.get_children()), axes.get_xlim(), axes.get_ylim()
    said = {text.get_text() for text in axes.texts}
    titles = []

    def same(title: str, *_: Any) -> list[Axes]:
        titles.append(title)
        return guest.axes

    with staged(Stage(host=same)):
        draw()
    (curve,) = _curves([line for line in axes.lines if line not in earlier])
    color, dashes = LOOKS[len(guest.curves)]
    curve.set(color=color, linestyle=dashes, label=plain(titles[0], 200))
    for text in [text for text in axes.texts if text not in earlier]:
        if text.get_text() in said:
            text.remove()
        elif same_color(text.get_color(), SEEN):
            text.set_color(color)
    xs, ys = (*across, *axes.get_xlim()), (*up, *axes.get_ylim())
    axes.set(xlim=(min(xs), max(xs)), ylim=(min(ys), max(ys)))
    guest.curves[0].set_label(" ".join(guest.title.split()))
    guest.curves.append(curve)
    axes.set_title("", loc="left")
    axes.legend(handles=guest.curves, fontsize=8, edgecolor="none", framealpha=0.9)


def _cell_at(ax: Axes) -> SubplotSpec:
    """The place of axes that are in no grid."""
    left, bottom, right, top = ax.get_position().extents
    return ax.figure.add_gridspec(1, 1, left=left, bottom=bottom, right=right, top=top)[0]
