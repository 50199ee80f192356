"""The look of every figure. Nothing here touches pyplot or the global rcParams."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from howsure._base import result
from howsure._base.words import elided
from howsure._display.labels import tidied

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
GOOD = "#0072B2"  # the exact answer, the reference, a good build
BAD = "#D55E00"  # a failure, a false alarm, a bad build
SEEN = "#222222"  # what was simulated or observed
GUIDE = "#767676"  # a target or threshold
OTHERS = ("#CC79A7", "#009E73", "#E69F00", "#56B4E9")  # further lines; the first is a miss

WIDTH = 7.6  # inches: at 100 pixels an inch, the width of a pull-request comment
NARROW = 4.8  # for a phone, where it makes the smallest letters ten pixels high
PIXELS = 760
DPI = 130


class Layout(NamedTuple):
    """The panels that a drawing asks for. The height and margins are in inches."""

    rows: Sequence[float]
    columns: Sequence[float]
    gap: float
    height: float
    left: float
    right: float


class Stage(NamedTuple):
    """How wide figures are, and where their panels come from: a camera, or the user's axes."""

    width: float = WIDTH
    reuse: Callable[[Hashable, Callable[[], Any]], Any] = lambda layout, build: build()
    host: Callable[[str, Layout], list[Axes]] | None = None


stage = ContextVar("stage", default=Stage())  # noqa: B039 (It is frozen.)


@contextlib.contextmanager
def staged(setting: Stage) -> Iterator[None]:
    """Draw on this stage for a while."""
    before = stage.set(setting)
    try:
        yield
    finally:
        stage.reset(before)


class Picture(Figure):
    """A Figure that shows itself in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with tidied(self, renderer):
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return picture(self), image_metadata(self.get_suptitle())["image/png"]

    def __repr__(self) -> str:
        return f"<Figure: {' '.join(self.get_suptitle().split())}>"


class Sheet(Picture):
    """What a live function draws on. The user did not choose its size, so results may."""

    def make_room(self, layouts: Sequence[Layout]) -> None:
        """Grow to hold these results, one below another, with the margins that they ask for."""
        (width, before), sides = self.get_size_inches(), self.subplotpars
        height = max(before, sum(layout.height for layout in layouts))
        self.set_size_inches(width, height)
        self.subplots_adjust(
            max(sides.left, *(layout.left / width for layout in layouts)),
            sides.bottom * before / height,
            min(sides.right, *(1 - layout.right / width for layout in layouts)),
            1 - (1 - sides.top) * before / height,
        )


def panels(
    title: str,
    *,
    rows: Sequence[float] = (1,),
    columns: Sequence[float] = (1,),
    height: float = 4.0,
    left: float = 0.85,
    right: float = 0.3,
    gap: float = 0.12,
) -> tuple[Figure, list[Axes]]:
    """A titled figure and its axes. Margins are fixed, in inches: layout is most of a redraw."""
    width, reuse, host = stage.get()
    if host:
        lent = host(title, Layout(rows, columns, gap, height, left, right))
        return cast(Figure, lent[0].get_figure(root=True)), lent
    narrow = width < WIDTH
    lines = textwrap.wrap(title, int(10 * width), max_lines=3 if narrow else 2, placeholder="…")
    top, bottom = 0.4 + 0.2 * len(lines), 0.58
    if narrow:  # It has room for a second line of key and of label, and stacks what stood abreast.
        top, bottom, height = top + 0.15, bottom + 0.17, height + 0.5
        if len(rows) < len(columns):
            rows, columns, height, gap = [1] * len(columns), (1,), 1.6 * height, 0.42
            left = max(left, 0.85)
    sides = {"left": left / width, "right": 1 - right / width, "hspace": gap, "wspace": gap}

    def build() -> tuple[Figure, list[Axes]]:
        figure = Picture(figsize=(width, height), dpi=DPI, facecolor="white")
        figure.set_layout_engine("none")
        FigureCanvasAgg(figure)
        shape = {"height_ratios": rows, "width_ratios": columns}
        ends = {"bottom": bottom / height, "top": 1 - top / height}
        grid = figure.add_gridspec(len(rows), len(columns), **shape, **sides, **ends)
        axes = [figure.add_subplot(cell) for cell in grid]  # type: ignore[attr-defined]
        for panel in axes:
            panel.spines[["top", "right"]].set_visible(False)
            panel.tick_params(labelsize=9, color=GUIDE)
            # Placed by hand, these two spare each redraw from measuring every tick label again.
            panel.set_title("", y=1)
            below = ScaledTranslation(0, -0.3, figure.dpi_scale_trans)
            panel.xaxis.set_label_coords(0.5, 0, transform=panel.transAxes + below)
            panel.xaxis.label.set_wrap(narrow)
        return figure, axes

    layout = width, height, top, *sides.values(), tuple(rows), tuple(columns)
    figure, axes = reuse(layout, build)
    figure.suptitle(
        plain("\n".join(lines), 200), x=0.15 / width, y=1 - 0.12 / height, ha="left", fontsize=12.5
    )
    return figure, axes


def plain(text: object, most: int = 24) -> str:
    """A user's text for a label: short, and with `$` not starting mathematics."""
    return elided(str(text), most).replace("$", r"\$")


def label(
    axes: Axes, text: str, x: float, y: float, color: str, dx: float = 0, dy: float = 0
) -> None:
    """Write beside a point; dx and dy, in points, also say on which side the text lies."""
    axes.annotate(
        text,
        (x, y),
        (dx, dy),
        textcoords="offset points",
        color=color,
        fontsize=9.5,
        ha="left" if dx > 0 else "right" if dx < 0 else "center",
        va="bottom" if dy > 0 else "top" if dy < 0 else "center",
        annotation_clip=False,
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.5},
        zorder=6,
    )


def mark(axes: Axes, text: str, x: float, y: float, color: str = SEEN) -> None:
    """Mark the answer, with its text toward the middle. Call it once the limits are set."""
    axes.plot(x, y, "o", color=color, markersize=8, mec="white", zorder=5, clip_on=False)
    across, up = (axes.transData + axes.transAxes.inverted()).transform((x, y))
    if across < 0.7 and up < 0.1:  # A curve may leave a low point either way, so stay well clear.
        label(axes, text, x, y, color, 1, 24)
    else:
        label(axes, text, x, y, color, -8 if across > 0.7 else 8, 7 if up < 0.1 else -7)


def guide(
    axes: Axes, text: str, y: float, *, right: bool = False, below: bool = False, color: str = GUIDE
) -> None:
    """A labelled horizontal line: a target or a threshold. Call it once the limits are set."""
    axes.axhline(y, color=color, linestyle="--", linewidth=1, zorder=1)
    label(axes, text, axes.get_xlim()[right], y, color, -4 if right else 4, -3 if below else 3)


def key(axes: Axes, *, above: bool = False) -> None:
    """Name the marks, in one row if they fit: along the top of the axes, or just above them."""
    widths = [0.4 + 0.07 * len(name) for name in axes.get_legend_handles_labels()[1]]  # in inches
    width, left = stage.get().width, axes.get_position().x0
    x = left if sum(widths) < width * (1 - left) else 0.15 / width
    if stage.get().host:  # Other axes may stand beside these.
        width, x = axes.bbox.width / axes.figure.dpi, left
    axes.legend(
        loc="lower left" if above else "upper left",
        bbox_to_anchor=((x - left) / axes.get_position().width, 1),
        ncols=5 if sum(widths) < width else max(1, int(width / max(widths))),
        frameon=False,
        fontsize=9,
        handlelength=1.4,
        handletextpad=0.4,
        columnspacing=1,
        borderaxespad=0,
    )


def percent_axis(axis: Axis) -> None:
    """Tick a share as a percentage."""
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.6g}%"))


def count_axis(axis: Axis, name: Callable[[int], str] | None = None, most: int = 7) -> None:
    """Tick whole numbers, such as 20,000 and 3M; `name` labels them otherwise."""

    def short(number: int) -> str:
        for size, letter in (10**12, "T"), (10**9, "B"), (10**6, "M"):
            if abs(number) >= size:
                return f"{number / size:g}{letter}"
        return f"{number:,}"

    if axis.get_scale() == "log":
        axis.set_major_locator(LogLocator(numticks=most + 1))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda number, _: (name or short)(round(number))))


@contextlib.contextmanager
def drawing_quickly() -> Iterator[None]:
    # Hinting is a tenth of a redraw, and does not show at this resolution.
    with warnings.catch_warnings(), rc_context({"text.hinting": "no_hinting"}):
        # A letter that every font lacks shows as a box; the sentence has it right.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def notice(text: str) -> Figure:
    """A figure that has only words."""
    figure, (axes,) = panels(text, height=1.5)
    axes.set_axis_off()
    return figure


def described(figure: Figure) -> str:
    """The words that stand for a figure: its title, or failing that, what it plots."""
    places = "left", "center", "right"
    titles = [axes.get_title(place) for axes in figure.axes for place in places]  # type: ignore[arg-type]
    scales = [(axes.get_ylabel(), axes.get_xlabel()) for axes in figure.axes]
    plots = [" against ".join(filter(None, pair)) for pair in scales]
    words = figure.get_suptitle() or "; ".join(filter(None, titles if any(titles) else plots))
    return " ".join(words.replace(r"\$", "$").split())


def picture(figure: Figure, kind: str = "png", *, caption: str = "") -> bytes:
    """The figure as a PNG or SVG file, with a caption below if given."""
    lines = [part for line in caption.splitlines() for part in textwrap.wrap(line, 94) or [""]]
    note = figure.text(0.15 / WIDTH, 0, plain("\n".join(lines), 9000), va="top", fontsize=10)
    below = 0.15 + 0.175 * len(lines) if lines else 0
    area = Bbox([[0, -below], [WIDTH, figure.get_figheight()]])
    about = {"Software": None} if kind == "png" else {"Date": None, "Creator": None}
    file = io.BytesIO()
    with drawing_quickly():
        metadata = about | {"Description": caption or None}  # so that the words can be copied
        figure.savefig(file, format=kind, dpi=DPI, bbox_inches=area, metadata=metadata)
    note.remove()
    return file.getvalue()


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the path's suffix names."""
    file = io.BytesIO()
    with drawing_quickly():
        figure.savefig(file, format=path.suffix[1:].lower())
    result.save(path, file.getvalue())


def image_metadata(alt: str) -> dict[str, Any]:
    """The notebook metadata that shows a PNG at its intended width."""
    return {"image/png": {"width": PIXELS, "alt": alt}}
