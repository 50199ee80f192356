"""Quick pictures of one result after another, as a slider moves."""

import io
from collections.abc import Callable, Hashable

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from howsure._display.style import NARROW, WIDTH, Stage, drawing_quickly, stage


class Camera:
    """Keeps a figure, its axes and their ticks, for making those is half the cost of a picture.

    A drawing that asks for the same panels as the last gets them back, with their data taken off.
    """

    def __init__(self, narrow: bool = False) -> None:
        self.narrow = narrow
        self._canvas = FigureCanvasAgg(Figure())  # It remembers the size of each text.
        self._kept: dict[Hashable, tuple[Figure, list[Axes]]] = {}

    def shot(self, plot: Callable[[], Figure]) -> Image.Image:
        """What this function draws."""
        setting = stage.set(Stage(NARROW if self.narrow else WIDTH, self._panels))
        try:
            self._canvas.figure = figure = plot()
        finally:
            stage.reset(setting)
        figure.set_canvas(self._canvas)
        with drawing_quickly():
            self._canvas.draw()  # type: ignore[no-untyped-call]
        pixels = self._canvas.buffer_rgba()  # type: ignore[no-untyped-call]
        return Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1).convert(
            "RGB"
        )

    def png(self, plot: Callable[[], Figure]) -> bytes:
        """The same as a file, made with no thought for its size."""
        return packed(self.shot(plot), compress_level=1)

    def _panels(
        self, layout: Hashable, build: Callable[[], tuple[Figure, list[Axes]]]
    ) -> tuple[Figure, list[Axes]]:
        kept = self._kept.get(layout)
        if kept is None or not all(map(_wiped, kept[0].axes)):
            self._kept = {layout: (kept := build())}
        return kept


def packed(image: Image.Image, colors: int = 256, **options: int) -> bytes:
    """A PNG with a palette, which is a third of the size and quicker to write."""
    few = image.quantize(colors, Image.Quantize.FASTOCTREE)
    few.putpalette([255 if part > 252 else part for part in few.getpalette() or []])  # pure white
    few.save(file := io.BytesIO(), "png", **options)
    return file.getvalue()


def _wiped(axes: Axes) -> bool:
    """Make the axes as they were before any drawing, or say that only new ones will do."""
    if axes.child_axes or axes.xaxis.have_units() or axes.yaxis.have_units():
        return False
    for artist in [*axes.lines, *axes.collections, *axes.patches, *axes.texts, axes.get_legend()]:
        if artist:
            artist.remove()
    axes.containers.clear()
    axes.set(xscale="linear", yscale="linear", xlabel="", ylabel="", xlim=(0, 1), ylim=(0, 1))
    axes.set(xmargin=rcParams["axes.xmargin"], ymargin=rcParams["axes.ymargin"], autoscale_on=True)
    axes.set_title("", loc="left", y=1)
    axes.set_prop_cycle(None)
    axes.relim()
    return True
