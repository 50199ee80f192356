"""The one live figure: controls, a function's picture and its sentence."""

import base64
import functools
import inspect
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, overload

import ipywidgets as widgets
from matplotlib.axes import Axes
from PIL.Image import Image

from howsure._base.answer import in_python
from howsure._base.arguments import BadArgument
from howsure._base.result import Result, written
from howsure._base.words import listed, quoted
from howsure._display import frames, page, report, saving
from howsure._display.camera import Camera, packed
from howsure._display.code import Call, at_fault, calling, variables_of
from howsure._display.controls import Slider
from howsure._display.folders import with_short_paths
from howsure._display.notebook import alarm, later, paragraph, presenting, publish, request
from howsure._display.parts import Part
from howsure._display.ranges import controls_for, label_of
from howsure._display.settings import Settings
from howsure._display.sketch import Sketch, Sketcher
from howsure._display.style import BAD, GOOD, GUIDE, PIXELS, WIDTH, image_metadata, picture
from howsure._display.uploads import FileInput, TableInput, by_upload_names

Arguments = ParamSpec("Arguments")
RESET, UNDO = "Back to the example", "Bring mine back"
SAVED = "This is a saved picture: run its cell to get the controls."
PAUSE, LONGEST_PAUSE = 0.01, 0.1  # seconds in which a newer value may come, before a redraw
SLOW = 0.4  # seconds: after a redraw that took longer, the next one says that it is at work
_followers: dict[str, dict[str, Callable[["Live"], None]]] = {}  # by the place of each figure


class Live:
    """A figure that is drawn again whenever one of its controls changes. `live` makes one.

    Show it in a notebook, or print it for its sentence. Call it for the answer at other values.

    Attributes
    ----------
    result : result or None
        What is on screen: it has `answer`, `plot` and `to_frame`. None while an error shows.
    """

    def __init__(self, function: Callable[..., Any], /, **controls: Any) -> None:
        name = getattr(getattr(function, "func", function), "__name__", "")
        self._call = calling.get() or Call("", name if name.isidentifier() else "figure", {})
        self._controls = controls_for(function, controls, self._call.starts)
        self._starts = self._values()
        self.result: Result | None = None
        self._function, self._sketcher, self._camera = function, Sketcher(function), Camera()
        self._text, self._moved, self._mixing, self._took = "", "", False, 0.0
        self._waiting: tuple[Any, float] | None = None  # a redraw's timer, and since when
        self._settings = Settings(self._controls, self._call)
        in_a_cell = request().get("metadata", {}).get("cellId")
        self._place = self._settings.place if in_a_cell else str(id(self))
        self._marker: Any = None
        self._read: dict[str, Any] = {}  # the function's variables, as they were when it last drew
        self._build()
        for key, control in self._controls.items():
            control.watch(functools.partial(self._changed, key))
        self._redraw()
        self._tell_followers()

    def __call__(self, *args: Any, **values: Any) -> Any:
        """The answer at other values. Those that are not given are where the controls start.

        Given `ax`, it draws there and returns what the function does.
        """
        ax = values.pop("ax", None)
        if args and isinstance(args[0], Axes):
            ax, args = args[0], args[1:]
        signature = inspect.signature(self._function)
        others = [each for name, each in signature.parameters.items() if name != "ax"]
        placed = signature.replace(parameters=others).bind_partial(*args).arguments
        values = self._starts | dict(**placed, **values)
        for name, control in self._controls.items():
            if isinstance(control, FileInput) and isinstance(values[name], str):
                values[name] = Path(values[name])  # The line under the figure gives it as text.
        if ax is not None:
            return self._sketcher.onto(ax, values)
        return Sketcher(self._function).result(values, WIDTH)

    def _build(self) -> None:
        self._image = widgets.Image(format="png", layout={"width": "100%", "margin": "0"})
        self._problem, self._sentence, self._status, self._line = (widgets.HTML() for _ in range(4))
        self._mix = page.button(
            "Compare with the one that is named above", "check", self._accept_mixing
        )
        self._reset = page.button(RESET, "undo", self._start_over)
        self._savers: list[Any] = []
        self._buttons = widgets.HBox(layout={"flex_flow": "row wrap"})
        self._offer("Save PNG", "{}.png", functools.partial(self._saved, "png"))
        self._offer("Save SVG", "{}.svg", functools.partial(self._saved, "svg"))
        self._offer("Save HTML", "{}.html", lambda _: self.to_html())
        self._browser = page.Browser()
        self._browser.observe(lambda change: self._resized(change["new"]), "narrow")
        rows = [control.widget for control in self._controls.values()]
        below = [self._sentence, self._buttons, self._line]
        self._widget = widgets.VBox(
            [
                self._browser,
                *rows,
                self._settings.note,
                self._problem,
                self._mix,
                self._image,
                *below,
            ],
            layout={"max_width": f"var(--howsure-width, {PIXELS}px)"},
        ).add_class("howsure")

    def to_html(self, path: str | os.PathLike[str] | None = None, *, slider: str = "") -> str:
        """Return one offline page on which a slider still moves the figure and its sentence.

        Parameters
        ----------
        path : str or path, optional
            A file to write the page to.
        slider : str, optional
            The argument whose slider it keeps. By default, the one that was moved last.
        """
        part = Part(self._on_screen(), slider=self._frames(slider))
        title = part.answer.question or label_of(self._call.function)
        return written(report.as_html(title, [part]), path)

    def _on_screen(self) -> Result:
        """The result to save, with any change that is waiting to be drawn."""
        if self._waiting:
            self._settle()
        if self.result is None:
            raise ValueError(f"The live figure has no answer to save. {self._text}")
        return self.result

    def _refuse_if_outdated(self) -> None:
        """A page runs the function again, and must not mix those answers with an earlier one."""
        now = variables_of(self._function)
        changed = [name for name, value in self._read.items() if now.get(name) is not value]
        if changed and self._words(self(**self._values())) != self._text:
            raise ValueError(
                f"The live figure {quoted(self._call.function)} was drawn before "
                f"{listed([*map(quoted, changed)], 5)} changed. Run its cell again."
            )

    def _frames(self, name: str = "", *, most: int = frames.MOST) -> frames.Frames | None:
        """The answer at each position of one control, with the others as they are."""
        now = self._on_screen()
        movable = [key for key, each in self._controls.items() if len(each.positions()) > 1]
        if name and name not in movable:
            known = listed([*map(quoted, movable)], 10, "or") or "none, for this figure has none"
            raise ValueError(f"slider is {quoted(name)}; give {known}.")
        if not movable:
            return None
        self._refuse_if_outdated()
        sliders = [key for key in movable if isinstance(self._controls[key], Slider)]
        name = name or (self._moved if self._moved in movable else (sliders or movable)[0])
        control, sketcher = self._controls[name], Sketcher(self._function)
        camera = Camera(narrow=True)

        def answer(position: str, value: Any) -> tuple[Result, Image]:
            if position == control.text() and not isinstance(now, Sketch):
                return now, camera.shot(now.plot)
            return sketcher.shot(self._values() | {name: value}, camera)

        return frames.frames(control, answer, self._held(but=name), most)

    def _values(self) -> dict[str, Any]:
        return {name: control.read() for name, control in self._controls.items()}

    # What the user does

    def _changed(self, name: str = "") -> None:
        """Redraw soon. While the page has newer values waiting, only the newest is drawn."""
        self._moved = name or self._moved
        self._settings.undone, self._settings.lost = None, ""
        timer, since = self._waiting or (None, time.monotonic())
        if timer is None or time.monotonic() - since < LONGEST_PAUSE:
            if timer:
                timer.cancel()
            timer = later(PAUSE, self._settle)
            self._waiting = (timer, since) if timer else None

    def _settle(self) -> None:
        if self._waiting:
            self._waiting[0].cancel()
        self._waiting = None
        self._redraw()
        self._settings.keep()
        self._tell_followers()
        if self._marker:  # An output that changes makes Jupyter save, or ask before it closes.
            data, about = saving.marker()
            self._marker.update(data, metadata=about, raw=True)

    def _follow(self, other: "Live", taker: Callable[["Live"], None]) -> None:
        """Redraw with whatever another figure shows, even after its cell is run again."""

        def follower(figure: Live) -> None:
            taker(figure)
            self._settle()

        _followers.setdefault(other._place, {})[self._place] = follower

    def _tell_followers(self) -> None:
        for follower in _followers.get(self._place, {}).values():
            follower(self)

    def _start_over(self) -> None:
        self._settings.reset()
        self._mixing = False
        self._settle()

    def _accept_mixing(self) -> None:
        self._mixing = True
        self._settle()

    def _resized(self, narrow: bool) -> None:
        self._camera.narrow = narrow
        if isinstance(self.result, Sketch):  # Its words must be those of its new drawing.
            self._redraw()
        elif self.result is not None:
            self._image.value = self._camera.png(self.result.plot)

    # What the user sees

    def _redraw(self) -> None:
        began = time.monotonic()
        if self._took > SLOW:
            self._widget.add_class("howsure-working")
        self._status.value = self._line.value = ""
        self.result, waiting = None, self._settings.lost or self._missing()
        try:
            if not waiting:
                result, image = self._sketcher.shot(self._values(), self._camera)
                self._image.value = packed(image, compress_level=1)
                self._text = self._words(result)
                self.result, self._read = result, variables_of(self._function)
        except Exception as error:  # Raised from a callback, it would show nothing on the page.
            self._text = by_upload_names(self._explained(error))
        finally:
            self._widget.remove_class("howsure-working")
        self._text, self._took = waiting or self._text, time.monotonic() - began
        good = self.result is not None
        self._sentence.value = paragraph(self._text) if good else ""
        self._problem.value = "" if good else alarm(self._text, GOOD if waiting else BAD)
        self._image.layout.visibility = "visible" if good else "hidden"  # It keeps its room.
        self._mix.layout.display = None if self._missing() else "none"
        self._reset.description = UNDO if self._settings.undone else RESET
        for button in self._savers:
            button.disabled = not good
        if good and not presenting():
            small = f"font:12px/1.4 monospace;color:{GUIDE};max-height:4.2em;overflow:auto"
            self._line.value = paragraph(self._code(), f"{small};max-width:none")
        if self._settings.memory and self._settings.memory.lasting:
            self._leave_for_saving()

    def _missing(self) -> str:
        """A prompt, if just one of an old and a new table has been uploaded."""
        pair = [
            c for name in ("old", "new") if isinstance(c := self._controls.get(name), TableInput)
        ]
        given = [table for table in pair if table.uploads]
        others = [table for table in pair if table.state() is None]
        if given and others and not self._mixing:
            return f"Got the {given[0].label.lower()}. Now upload the {others[0].label.lower()}."
        return ""

    def _words(self, result: Result) -> str:
        """The answer as this page puts it. A meeting sees no commands."""
        answer = result.answer
        return answer.shareable(self._naming) if presenting() else answer.text(self._naming)

    def _naming(self, argument: str, value: Any) -> str | None:
        """An argument by its control. One that has none needs code, which a meeting cannot type."""
        if argument in self._controls:
            return self._controls[argument].named(value)
        return None if presenting() else in_python(argument, value)

    def _explained(self, error: Exception) -> str:
        """The message in the words of the page."""
        if isinstance(error, BadArgument) and error.argument in self._controls:
            return self._controls[error.argument].complaint(error)
        line = at_fault(error, self._function)
        meant = not line or isinstance(error, BadArgument) or str(line.line).startswith("raise ")
        if isinstance(error, ValueError) and meant:
            return str(error)
        where = f"\nLine {line.lineno}: {line.line}" if line and not presenting() else ""
        return f"{type(error).__name__}: {error}{where}"

    def _leave_for_saving(self) -> None:
        """The outputs have the types that a new run gives, so that nbval finds them alike."""
        outputs = [({"text/plain": self._text}, {"howsure": {"settings": self._settings.mine()}})]
        if self.result is not None:
            png = {"image/png": base64.b64encode(self._image.value).decode()}
            outputs.insert(0, (png, self._picture_metadata()))
        with self._settings.noting("Saving the notebook will not keep this figure"):
            saving.leave(self._widget.model_id, outputs)

    def _picture_metadata(self) -> dict[str, Any]:
        """With the words that saving puts on the picture, if it leaves any controls behind."""
        notice = f"{SAVED} {self._held()}" if self._controls and self.result is not None else ""
        return image_metadata(self._text) | {"howsure": {"notice": notice}}

    def _held(self, but: str = "") -> str:
        """The controls' values in words. Only a figure that has an answer can give them."""
        shown = [each for name, each in self._controls.items() if name != but and each.text()]
        return "; ".join(f"{each.label}: {each.text()}" for each in shown)

    def _offer(self, label: str, name: str, make: Callable[[Any], str | bytes]) -> "Live":
        """Add a button that downloads `make(result)`. A {} in the name is the function's."""

        def download() -> None:
            if self._waiting:
                self._settle()
            self._status.value = "Working…"
            try:
                if self.result is not None:
                    self._browser.download(name.format(self._call.function), make(self.result))
                self._status.value = ""
            except Exception as error:  # Raised from a callback, it would show nothing on the page.
                self._status.value = paragraph(self._explained(error))

        self._savers.append(page.button(label, "download", download))
        self._buttons.children = [*self._savers, self._reset, self._status]
        return self

    def _saved(self, kind: str, result: Result) -> bytes:
        caption = f"{Part(result).words}\n\n{self._code(shared=True)}"
        return picture(result.plot(), kind, caption=caption.strip())

    def _code(self, *, shared: bool = False) -> str:
        """The line that makes this figure as it stands. One to be shared has no absolute path."""
        settings = {name: control.setting() for name, control in self._controls.items()}
        if any(setting is ... for setting in settings.values()):
            return ""
        if shared:
            call = self._call._replace(given=with_short_paths(self._call.given))
            return call.line(with_short_paths(settings))
        return self._call.line(settings)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Live figure: {self._text}>"

    def _ipython_display_(self) -> None:
        data: dict[str, Any] = {**self._widget._repr_mimebundle_(), "text/plain": self._text}
        if self.result is not None:
            image = picture(self.result.plot(), caption=self.result.answer.shareable())
            data["image/png"] = base64.b64encode(image).decode()
        publish(data, self._picture_metadata())
        if self._settings.memory and self._settings.memory.lasting and not presenting():
            data, about = saving.marker()
            self._marker = publish(data, about, display_id=True)


@overload
def live(function: Callable[..., Any], /, **controls: Any) -> Live: ...


@overload
def live(**controls: Any) -> Callable[[Callable[..., Any]], Live]: ...


def live(function: Callable[..., Any] | None = None, /, **controls: Any) -> Any:
    """Make a function into a figure that moves with its controls.

    Parameters
    ----------
    function : callable, optional
        It draws on its argument `ax` and returns a sentence, or it returns one of howsure's
        results. Its defaults are where the controls start. Leave it out to get a decorator.
    **controls
        A control for each argument that is to move. ``(low, high)``, ``(low, high, step)`` or a
        list of numbers gives a slider; any other list, or a dict, a menu; a bool a box to tick; a
        string a box to type in; and a ``Path`` a button to upload another file. An ipywidgets
        widget is used as it is. `control` adds a label of your own, or a scale.

    Returns
    -------
    Live
        The figure. Show it in a notebook, print it for its sentence, or call it at other values.

    Examples
    --------
    >>> import howsure
    >>> @howsure.live(share=(0.001, 0.2))
    ... def caught(ax, share=0.01):
    ...     ax.plot([1 - (1 - share) ** checks for checks in range(500)])
    ...     return f"100 checks catch it {1 - (1 - share) ** 100:.0%} of the time."
    >>> print(caught)
    100 checks catch it 63% of the time.
    >>> print(caught(share=0.02))
    100 checks catch it 87% of the time.
    """
    if function is None:
        return lambda function: Live(function, **controls)
    return Live(function, **controls)


def explorer(make: Callable[Arguments, Live]) -> Callable[Arguments, Live]:
    """One of our own figures. Each control starts at the argument of `make` that has its name."""

    @functools.wraps(make)
    def made(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Live:
        bound = inspect.signature(make).bind(*args, **kwargs)
        given, topic = dict(bound.arguments), make.__module__.split(".")[1]
        bound.apply_defaults()
        call = Call(f"howsure.{topic}.explorers", make.__name__, given, bound.arguments)
        before = calling.set(call)
        try:
            return make(*args, **kwargs)
        finally:
            calling.reset(before)

    return made
