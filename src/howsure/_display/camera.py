"""Quick pictures of one result after another, as a slider moves."""

import functools
import io
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from howsure._display.checkpoint import Checkpoint
from howsure._display.style import NARROW, WIDTH, Stage, drawing_quickly, staged


class Stamps(RendererAgg):
    """Draws each text once, and from then on copies it. Most stay the same as a slider moves."""

    def __init__(self, width: float, height: float, dpi: float) -> None:
        super().__init__(width, height, dpi)  # type: ignore[no-untyped-call]
        self._stamp = functools.lru_cache(maxsize=200)(self._drawn)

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
        if ismath or angle not in (0, 90):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)  # type: ignore[no-untyped-call]
        else:
            pixels, left, below = self._stamp(s, prop.copy(), angle, gc.get_rgb())
            self.draw_image(gc, round(x) - left, round(self.height - y) - below, pixels)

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
        with drawing_quickly():
            figure.draw(renderer)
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


def packed(image: Image.Image, colors: int = 256, **options: int) -> bytes:
    """A PNG with a palette, which is a third of the size and quicker to write."""
    few = image.quantize(colors, Image.Quantize.FASTOCTREE)
    few.putpalette([255 if part > 252 else part for part in few.getpalette() or []])  # pure white
    file = io.BytesIO()
    few.save(file, "png", **options)
    return file.getvalue()
