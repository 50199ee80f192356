"""What a user's function draws and says, as a result like the kit's own."""

import contextlib
import copy
import functools
import inspect
import io
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib._pylab_helpers import Gcf
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL.Image import Image

from howsure._base.answer import Answer
from howsure._base.result import Frame, Result, frame
from howsure._base.words import quoted
from howsure._display import margins
from howsure._display.camera import Camera
from howsure._display.checkpoint import Checkpoint
from howsure._display.folders import without_folders
from howsure._display.style import (
    BAD,
    DPI,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    Picture,
    Sheet,
    Stage,
    notice,
    stage,
    staged,
)

HEIGHT = 4.0  # inches


class Sketch(Result):
    """A drawing and its words. It has the fields of any result that the function returned."""

    def __init__(
        self,
        answer: Answer,
        figure: Figure,
        again: Callable[[Axes | None], Any],
        about: Result | None,
    ) -> None:
        self._answer, self._again, self._about = answer, again, about
        self._held: Figure | None = figure  # until it is wiped for the next drawing
        self._handed_out = False

    @property
    def answer(self) -> Answer:
        return self._answer

    def to_frame(self) -> Frame:
        """The table of the result that was drawn; or else the points of each line."""
        if self._about is not None:
            return self._about.to_frame()
        lines = [line for axes in self._figure().axes for line in axes.lines]
        return frame(
            [
                {"line": str(line.get_label()).removeprefix("_child"), "x": x, "y": y}
                for line in lines
                for x, y in np.asarray(line.get_xydata())
            ]
        )

    def plot(self, *, ax: Axes | None = None) -> Any:
        """The drawing as a matplotlib Figure, or made again on your own axes."""
        if ax is None:
            return self._figure()
        self._again(ax)
        return ax

    def _figure(self) -> Figure:
        """The very drawing that the words are about, if it can be had: a function may be random."""
        if self._held is None or self._held.get_figwidth() != stage.get().width:
            again: Result = self._again(None)
            if self._held is None or again.answer == self._answer:
                made: Figure = again.plot()
                return made
        self._handed_out = True
        return self._held

    def _for_a_page(self) -> Answer:
        return self.answer if self._about is None else self._about._for_a_page()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._about is None:
            raise AttributeError(name)
        return getattr(self._about, name)


class Sketcher:
    """Runs a function at one set of values after another, on the same axes while it can."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._takes_axes = "ax" in inspect.signature(function).parameters
        self._only_answers = False  # whether it has shown that it just returns the kit's results
        self._blank: Checkpoint | None = None
        self._width = 0.0  # of the blank figure
        self._last: Sketch | None = None
        self._room: dict[Hashable, margins.Sides] = {}  # that each kind of drawing last needed

    def result(self, values: Mapping[str, Any], width: float) -> Result:
        """What the function gives for these values, drawn so many inches wide."""
        result, figure = self._run(values, width)
        if figure:
            margins.widen(figure, margins.needed(figure))
        return result

    def shot(self, values: Mapping[str, Any], camera: Camera) -> tuple[Result, Image]:
        """The same with its picture. The margins are measured only if the last ones will not do."""
        result, figure = self._run(values, camera.width)
        if figure is None:
            held = result._held if result is self._last else None
            return result, camera.shot(result.plot if held is None else lambda: held)
        kind, before = margins.kind_of(figure), margins.of(figure)
        margins.widen(figure, self._room.get(kind, margins.NONE))
        image = camera.shot(lambda: figure)
        if camera.spilled:
            figure.subplots_adjust(*before)
            self._room[kind] = margins.needed(figure)
            margins.widen(figure, self._room[kind])
            image = camera.shot(lambda: figure)
        return result, image

    def _run(self, values: Mapping[str, Any], width: float) -> tuple[Result, Figure | None]:
        """The result, and its figure if that is one whose margins are left to us."""
        if self._only_answers:
            returned = self._call(**values)
            if isinstance(returned, Result):
                return returned, None
        ours = self._canvas(width) if self._takes_axes else None
        given = {"ax": ours.axes[0]} if ours else {}
        printed = io.StringIO()
        with staged(Stage(width)), _pyplot(ours) as opened, contextlib.redirect_stdout(printed):
            returned = self._call(**given, **values)
        figure = next(filter(_has_ink, [_figure_in(returned), ours, *reversed(opened)]), None)
        if figure is None and isinstance(returned, Result):
            self._only_answers = ours is None
            print(printed.getvalue(), end="")
            return returned, None
        answer = _answer(returned, printed.getvalue().rstrip(), figure)
        if figure is None:
            with staged(Stage(width)):
                figure = notice(without_folders(answer.decision))
        elif not isinstance(figure, Picture):
            _adopt(figure)
        across, up = figure.get_size_inches()
        if across != width:
            figure.set_size_inches(width, max(up * width / across, min(up, HEIGHT)))
        about = returned if isinstance(returned, Result) else None
        self._last = Sketch(answer, figure, functools.partial(self._again, dict(values)), about)
        return self._last, ours if figure is ours and ours.get_layout_engine() is None else None

    def onto(self, ax: Axes, values: Mapping[str, Any]) -> Any:
        """Draw on someone's own axes, and give what the function returns."""
        if self._takes_axes:
            with _pyplot(ax.get_figure(root=True)):
                ax.figure.sca(ax)
                return self._call(ax=ax, **values)
        result = Sketcher(self._function).result(values, stage.get().width)
        if isinstance(result, Sketch):
            raise ValueError("To draw on your axes, the function must take an argument named ax.")
        result.plot(ax=ax)
        return result

    def _call(self, /, **values: Any) -> Any:
        return self._function(**{name: _unread(value) for name, value in values.items()})

    def _again(self, values: Mapping[str, Any], ax: Axes | None) -> Any:
        if ax is not None:
            return self.onto(ax, values)
        return Sketcher(self._function).result(values, stage.get().width)

    def _canvas(self, width: float) -> Figure:
        """One blank pair of axes: the last drawing's, unless someone has been given that."""
        last, self._last = self._last, None
        if self._blank and self._width == width and not (last and last._handed_out):
            if last:
                last._held = None
            self._blank.restore()
        else:
            self._blank, self._width = Checkpoint(_blank(width)), width
        return self._blank.figure


def _unread(value: Any) -> Any:
    """Reading uses up an upload, and a function may run again on the same one."""
    if isinstance(value, list) and value and isinstance(value[0], io.BytesIO):
        return [*map(copy.copy, value)]
    return copy.copy(value) if isinstance(value, io.BytesIO) else value


def _blank(width: float) -> Figure:
    figure = Sheet(figsize=(width, HEIGHT), dpi=DPI, facecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    figure.subplots_adjust(0.85 / width, 0.6 / HEIGHT, 1 - 0.3 / width, 1 - 0.45 / HEIGHT)
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9, color=GUIDE)
    axes.set_prop_cycle(color=[GOOD, BAD, *OTHERS, SEEN])
    return figure


@contextlib.contextmanager
def _pyplot(current: Figure | None) -> Iterator[list[Figure]]:
    """Pyplot with only this figure open, and no `show` or `close`. It gives the figures opened."""
    opened: list[Figure] = []
    others = Gcf.figs.copy()
    Gcf.figs.clear()
    with contextlib.ExitStack() as undo:
        undo.callback(Gcf.figs.update, others)
        undo.callback(Gcf.figs.clear)
        if "matplotlib.pyplot" in sys.modules:
            pyplot = sys.modules["matplotlib.pyplot"]
            for name in "show", "close":
                undo.callback(setattr, pyplot, name, getattr(pyplot, name))
                setattr(pyplot, name, lambda *_, **__: None)
        if current is not None:
            undo.callback(setattr, current.canvas, "manager", current.canvas.manager)
            Gcf.set_active(FigureManagerBase(current.canvas, 1))
        yield opened
        opened.extend(manager.canvas.figure for manager in Gcf.get_all_fig_managers())


def _figure_in(returned: Any) -> Figure | None:
    if isinstance(returned, Axes):
        return returned.get_figure(root=True)
    return returned if isinstance(returned, Figure) else None


def _has_ink(figure: Figure | None) -> bool:
    return figure is not None and any(
        axes.has_data() or axes.texts or axes.tables or axes.artists for axes in figure.axes
    )


def _answer(returned: Any, printed: str, figure: Figure | None) -> Answer:
    """What the function returned, if that is words; or else what it printed, or its title."""
    if isinstance(returned, Result):
        returned = returned.answer
    if isinstance(returned, str):
        returned = Answer(returned)
    if isinstance(returned, Answer):
        return replace(returned, verbatim="\n".join(filter(None, [returned.verbatim, printed])))
    if printed:
        return Answer(printed)
    if figure is None:
        raise ValueError(
            f"The function drew nothing, and returned {quoted(returned)}. Have it draw on an "
            "argument named ax and return a sentence, or return one of howsure's results."
        )
    sides = "center", "left", "right"
    titles = [axes.get_title(side) for axes in figure.axes for side in sides]  # type: ignore[arg-type]
    title = next(filter(None, [figure.get_suptitle(), *titles]), "")
    return Answer(" ".join(title.replace(r"\$", "$").split()))


def _adopt(figure: Figure) -> None:
    """Take over a figure that pyplot made, whatever its back end."""
    FigureCanvasAgg(figure)
    figure.set_dpi(DPI)
    if figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")
