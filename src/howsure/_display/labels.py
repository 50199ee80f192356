"""The last pass over a figure's text: a font for every letter, and no label on top of another."""

import contextlib
import functools
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from matplotlib import font_manager
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox, BboxBase


@contextlib.contextmanager
def tidied(figure: Figure, renderer: Any) -> Iterator[None]:
    """While the figure is drawn, crowded ticks are thinned and labels step aside."""
    rows = {
        axis: axis.get_ticklabels() for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)
    }
    ticks = [tick for row in rows.values() for tick in row]
    legends = [legend for axes in figure.axes if (legend := axes.get_legend())]
    parts = (part for holder in (figure, *figure.axes) for part in holder.get_children())
    texts = [part for part in parts if isinstance(part, Text) and part.get_text()]
    keys = [text for legend in legends for text in legend.get_texts()]
    for text in [*texts, *ticks, *keys, *(axis.label for axis in rows)]:
        if not text.get_text().isascii():
            text.set_fontfamily([*dict.fromkeys(map(_font, " " + text.get_text()))])
    labels = [t for t in texts if isinstance(t, Annotation) and t.anncoords == "offset points"]
    boxes = [label.get_window_extent(renderer) for label in labels]
    # Measuring text is slow, so the ticks are left out unless a label strays among them.
    strays = not all(any(_within(box, axes.bbox) for axes in figure.axes) for box in boxes)
    with contextlib.ExitStack() as undo:
        for tick in (tick for axis, row in rows.items() for tick in _crowded(axis, row, renderer)):
            tick.set_visible(False)
            undo.callback(tick.set_visible, True)
        fixed = [*legends, *(text for text in texts if text not in labels), *ticks * strays]
        taken = [
            each.get_window_extent(renderer) for each in fixed if labels and each.get_visible()
        ]
        for label, box in zip(labels, boxes, strict=True):
            dx, dy = _way_out(box, taken, figure.bbox)
            taken.append(box.translated(dx, dy))
            undo.callback(setattr, label, "xyann", label.xyann)
            x, y = label.xyann
            label.xyann = x + 72 * dx / figure.dpi, y + 72 * dy / figure.dpi
        yield


def _within(box: Bbox, area: BboxBase) -> bool:
    """Whether a label is clear of the left and lower edges, where the ticks are."""
    return bool(area.contains(box.x0, box.y0))


def _crowded(axis: Axis, ticks: list[Text], renderer: Any) -> list[Text]:
    """The ticks to leave out, at even steps, so that the others do not touch."""
    across = isinstance(axis, XAxis)
    places = sorted(t.get_transform().transform(t.get_position())[1 - across] for t in ticks)
    letters = max((len(tick.get_text()) for tick in ticks), default=0) if across else 1.5
    if all(b - a > renderer.points_to_pixels(9 * letters) for a, b in pairwise(places)):
        return []
    boxes = [tick.get_window_extent(renderer).padded(1, -1) for tick in ticks]
    steps = range(1, len(boxes) + 2)
    step = next(n for n in steps if not any(a.overlaps(b) for a, b in pairwise(boxes[::n])))
    return [tick for place, tick in enumerate(ticks) if place % step]


def _way_out(box: Bbox, taken: list[Bbox], page: BboxBase) -> tuple[float, float]:
    """The shortest move that keeps a label on the page and clear of the others."""
    dx = max(0, 2 - box.x0) + min(0, page.x1 - 2 - box.x1)
    near = [other for other in taken if other.x0 < box.x1 + dx and box.x0 + dx < other.x1]
    moves = [0.0, *(o.y1 - box.y0 + 1 for o in near), *(o.y0 - box.y1 - 1 for o in near)]
    for dy in sorted(moves, key=abs):
        moved = box.translated(dx, dy)
        if moved.y0 >= 0 and moved.y1 <= page.y1 and not any(map(moved.fully_overlaps, near)):
            return dx, dy
    return dx, 0


@functools.cache
def _font(letter: str) -> str:
    """The usual font if it has this letter; else an installed one that does, if there is one."""
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    for path in [] if letter.isspace() or usual.get_char_index(ord(letter)) else _installed():
        with contextlib.suppress(OSError, RuntimeError, NotImplementedError):  # It may be broken.
            font = FT2Font(path)
            if font.scalable and font.get_char_index(ord(letter)):
                font_manager.fontManager.addfont(path)
                return font_manager.ttfFontProperty(font).name
    return usual.family_name


@functools.cache
def _installed() -> list[str]:
    """Plain fonts first. Matplotlib's own list may be older than a font."""
    paths = sorted(font_manager.findSystemFonts())
    return sorted(paths, key=lambda path: ("Sans" not in path, "Regular" not in path))
