"""Quick pictures of one result after another, as a slider moves."""

import contextlib
import functools
import io
import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from howsure._display.checkpoint import Checkpoint
from howsure._display.style import NARROW, WIDTH, Stage, drawing_quickly, staged

REPEATED = [name for name in ("_update_ticks", "_get_ticklabel_bboxes") if hasattr(Axis, name)]
EDGE = 6  # pixels that text should keep from the edge of the page


class Stamps(RendererAgg):
    """Draws each text once, and from then on copies it. Most stay the same as a slider moves."""

    def __init__(self, width: float, height: float, dpi: float) -> None:
        super().__init__(width, height, dpi)  # type: ignore[no-untyped-call]
        self._stamp = functools.lru_cache(maxsize=200)(self._drawn)
        self._size = functools.lru_cache(maxsize=500)(self.get_text_width_height_descent)
        self.spilled = False  # whether any text has run off the page

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        font = prop.copy()
        self.spilled = self.spilled or self._spills(x, y, angle, *self._size(s, font, ismath))
        if ismath or angle not in (0, 90):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)  # type: ignore[no-untyped-call]
        else:
            pixels, left, below = self._stamp(s, font, angle, gc.get_rgb())
            self.draw_image(gc, round(x) - left, round(self.height - y) - below, pixels)

    def _spills(
        self, x: float, y: float, angle: float, length: float, height: float, descent: float
    ) -> bool:
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        return not all(
            EDGE <= x + along * cos - up * sin <= self.width - EDGE
            and EDGE <= y - along * sin - up * cos <= self.height - EDGE
            for along in (0, length)
            for up in (-descent, height - descent)
        )

    def _drawn(self, text: str, font: Any, angle: float, color: Any) -> tuple[Any, int, int]:
        """The text's pixels, lowest row first, and where among them it starts."""
        line = math.ceil(self.points_to_pixels(font.get_size_in_points()))
        length = math.ceil(self.get_text_width_height_descent(text, font, False)[0]) + line
        size, start = ((length, 2 * line), (line // 2,) * 2)
        if angle:
            size, start = (2 * line, length), (2 * line - line // 2, line // 2)
        sheet = RendererAgg(*size, self.dpi)
        pen = sheet.new_gc()
        pen.set_foreground(color, isRGBA=True)
        sheet.draw_text(pen, start[0], size[1] - start[1], text, font, angle)
        return np.asarray(sheet.buffer_rgba())[::-1].copy(), *start


class Camera:
    """Keeps a figure, its axes and their ticks, for making those is half the cost of a picture.

    A drawing that asks for the same panels as the last gets them back, with their data taken off.
    """

    def __init__(self, narrow: bool = False) -> None:
        self.narrow = narrow
        self.spilled = False  # whether text ran off the last picture
        self._renderer = functools.lru_cache(maxsize=1)(Stamps)
        self._kept: dict[Hashable, Checkpoint] = {}

    @property
    def width(self) -> float:
        return NARROW if self.narrow else WIDTH

    def shot(self, plot: Callable[[], Figure]) -> Image.Image:
        """What this function draws."""
        with staged(Stage(self.width, self._panels)):
            figure = plot()
        size = round(figure.bbox.width), round(figure.bbox.height)
        renderer = self._renderer(*size, figure.dpi)
        renderer.clear()
        renderer.spilled = False
        with drawing_quickly(), _ticks_placed_once(figure):
            figure.draw(renderer)
        self.spilled = renderer.spilled
        pixels = renderer.buffer_rgba()
        return Image.frombuffer("RGBX", size, pixels, "raw", "RGBX", 0, 1).convert("RGB")

    def png(self, plot: Callable[[], Figure]) -> bytes:
        """The same as a file, made with no thought for its size."""
        return packed(self.shot(plot), compress_level=1)

    def _panels(
        self, layout: Hashable, build: Callable[[], tuple[Figure, list[Axes]]]
    ) -> tuple[Figure, list[Axes]]:
        if layout in self._kept:
            self._kept[layout].restore()
        else:
            self._kept = {layout: Checkpoint(build()[0])}
        return self._kept[layout].figure, self._kept[layout].axes.copy()


@contextlib.contextmanager
def _ticks_placed_once(figure: Figure) -> Iterator[None]:
    """Matplotlib places and measures an axis's ticks anew for its label, its title and itself."""

    def once(axis: Axis, work: Callable[..., Any]) -> Callable[..., Any]:
        done = {}

        def cached(*args: Any, **kwargs: Any) -> Any:
            place = *axis.get_view_interval(), *axis.axes.bbox.bounds
            if place not in done:
                done[place] = work(*args, **kwargs)
            return done[place]

        return cached

    with contextlib.ExitStack() as undo:
        for axes in [axes for axes in figure.axes if axes.name == "rectilinear"]:
            for axis, name in itertools.product([axes.xaxis, axes.yaxis], REPEATED):
                setattr(axis, name, once(axis, getattr(axis, name)))
                undo.callback(delattr, axis, name)
        yield


def packed(image: Image.Image, colors: int = 256, **options: int) -> bytes:
    """A PNG with a palette, which is a third of the size and quicker to write."""
    few = image.quantize(colors, Image.Quantize.FASTOCTREE)
    few.putpalette([255 if part > 252 else part for part in few.getpalette() or []])  # pure white
    file = io.BytesIO()
    few.save(file, "png", **options)
    return file.getvalue()
