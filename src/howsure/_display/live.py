"""The one live figure: controls, a result's picture and its sentence."""

import base64
import functools
import inspect
import os
import re
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec

import ipywidgets as widgets

from howsure._base.result import Result, written
from howsure._base.words import listed, quoted
from howsure._display import page, report, saving
from howsure._display.camera import Camera
from howsure._display.code import Call, without_folders
from howsure._display.controls import Control, Slider
from howsure._display.frames import Frames, frames
from howsure._display.notebook import alarm, later, paragraph, presenting, publish, request
from howsure._display.settings import Settings
from howsure._display.style import BAD, GOOD, GUIDE, PIXELS, image_metadata, picture
from howsure._display.uploads import TableInput

Arguments = ParamSpec("Arguments")
RESET, UNDO = "Back to the example", "Bring mine back"
PAUSE, LONGEST_PAUSE = 0.01, 0.1  # seconds in which a newer value may come, before a redraw
# A sentence that names a flag, an argument or a command.
_FOR_CODERS = re.compile(
    r"(?:^|(?<=\. ))(?:(?!\. ).)*(?: --[a-z]|\w=[\w{]|howsure ).*?(?:\. |$)", re.M
)
_followers: dict[str, dict[str, Callable[["Live"], None]]] = {}  # by the place of each figure
_calling: ContextVar[Call | None] = ContextVar("calling", default=None)


class Live:
    """Redraws `answer(**values)` whenever a control changes. `result` is what is on screen.

    One Image widget gets new bytes, so nothing is cleared and nothing flickers. The cell's single
    output also carries a PNG and the sentence, for static viewers and for nbval.
    """

    def __init__(self, answer: Callable[..., Result], **controls: Control) -> None:
        self.result: Result | None = None
        self._answer, self._controls, self._camera = answer, controls, Camera()
        self._call = _calling.get()
        self._text, self._moved, self._mixing = "", "", False
        self._waiting: tuple[Any, float] | None = None  # a redraw's timer, and since when
        cell = request().get("metadata", {}).get("cellId", "")
        self._settings = Settings(controls, self._call.key() if self._call else str(id(self)), cell)
        self._place = f"{cell} {self._call.function}" if cell and self._call else str(id(self))
        self._marker: Any = None
        self._build()
        for name, control in controls.items():
            control.watch(functools.partial(self._changed, name))
        self._redraw()
        self._tell_followers()

    def _build(self) -> None:
        self._image = widgets.Image(format="png", layout={"width": "100%", "margin": "0"})
        self._problem, self._sentence, self._link, self._line = (widgets.HTML() for _ in range(4))
        self._mix = page.button(
            "Compare with the one that is named above", "check", self._accept_mixing
        )
        self._reset = page.button(RESET, "undo", self._start_over)
        self._savers: list[Any] = []
        self._buttons = widgets.HBox(layout={"flex_flow": "row wrap"})
        self._offer("Save PNG", "{}.png", functools.partial(self._saved, "png"))
        self._offer("Save SVG", "{}.svg", functools.partial(self._saved, "svg"))
        self._offer("Save HTML", "{}.html", lambda _: self.to_html())
        sensor, narrow = page.width_sensor()
        narrow.observe(lambda change: self._resized(change["new"]), "value")
        rows = [control.widget for control in self._controls.values()]
        below = [self._sentence, self._buttons, self._line, sensor]
        self._widget = widgets.VBox(
            [*rows, self._settings.note, self._problem, self._mix, self._image, *below],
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
        if self.result is None:
            raise ValueError(f"The figure has no answer to save. {self._text}")
        part = report.part(self.result, frames=self._frames(slider))
        return written(report.as_html(part.section.question or "How sure are we?", [part]), path)

    def _frames(self, name: str = "") -> Frames | None:
        """The answer at each position of one control, with the others as they are."""
        movable = [key for key, each in self._controls.items() if len(each.positions()) > 1]
        if name and name not in movable:
            known = listed([*map(quoted, movable)], 10, "or") or "none, for this figure has none"
            raise ValueError(f"slider is {quoted(name)}; give {known}.")
        if not movable:
            return None
        name = name or (self._moved if self._moved in movable else movable[0])
        control = self._controls[name]

        def answer(value: Any) -> Result:
            now = self.result if value == control.read() else None
            return now if now is not None else self._answer(**self._values() | {name: value})

        others = [(c.label, c.box.value) for c in self._controls.values() if isinstance(c, Slider)]
        return frames(control, answer, [pair for pair in others if pair[0] != control.label])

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
        if self.result is not None:
            self._image.value = self._camera.png(self.result.plot)

    # What the user sees

    def _redraw(self) -> None:
        self._link.value = self._line.value = ""
        self.result, waiting = None, self._settings.lost or self._missing()
        try:
            if not waiting:
                result = self._answer(**self._values())
                self._text, self._image.value = str(result), self._camera.png(result.plot)
                self.result = result
        except Exception as error:  # Raised from a callback, it would show nothing on the page.
            self._text = self._explained(error)
        self._text = waiting or self._text
        shown = _FOR_CODERS.sub("", self._text).strip() if presenting() else self._text
        good = self.result is not None
        self._sentence.value = paragraph(shown) if good else ""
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

    def _explained(self, error: Exception) -> str:
        """The message in the words of the page."""
        text = str(error) if isinstance(error, ValueError) else repr(error)
        name, is_, rest = text.partition(" is ")
        control = next((c for k, c in self._controls.items() if name in (k, c.label)), None)
        if control:
            rest = control.in_its_units(rest) if isinstance(control, Slider) else rest
            return control.label + is_ + rest
        return text

    def _leave_for_saving(self) -> None:
        words = {"text/plain": self._text, "text/html": paragraph(self._text) + self._line.value}
        png = {"image/png": base64.b64encode(self._image.value).decode()}
        outputs = [(png, image_metadata(self._text))] * (self.result is not None) + [(words, {})]
        with self._settings.noting("Saving the notebook will not keep this figure"):
            saving.leave(self._widget.model_id, outputs)

    def _offer(self, label: str, name: str, make: Callable[[Any], str | bytes]) -> "Live":
        """Add a button that downloads `make(result)`. A {} in the name stands for the explorer."""

        def download() -> None:
            if self._waiting:
                self._settle()
            self._link.value = "Working…"
            try:
                if self.result is not None:
                    stem = self._call.function if self._call else "figure"
                    self._link.value = page.download(name.format(stem), make(self.result))
            except ValueError as error:
                self._link.value = paragraph(str(error))

        self._savers.append(page.button(label, "download", download))
        self._buttons.children = [*self._savers, self._reset, self._link]
        return self

    def _saved(self, kind: str, result: Result) -> bytes:
        caption = f"{result._shareable()}\n\n{self._code(shared=True)}"
        return picture(result.plot(), kind, caption=caption.strip())

    def _code(self, *, shared: bool = False) -> str:
        """The line that makes this figure as it stands. One to be shared has no absolute path."""
        settings = {name: control.setting() for name, control in self._controls.items()}
        if not self._call or ... in settings.values():
            return ""
        if shared:
            call = self._call._replace(given=without_folders(self._call.given))
            return call.line(without_folders(settings))
        return self._call.line(settings)

    def __str__(self) -> str:
        return self._text

    def _ipython_display_(self) -> None:
        data: dict[str, Any] = {**self._widget._repr_mimebundle_(), "text/plain": self._text}
        if self.result is not None:
            image = picture(self.result.plot(), caption=self.result._shareable())
            data["image/png"] = base64.b64encode(image).decode()
        publish(data, image_metadata(self._text) | {"howsure": {}})
        if self._settings.memory and self._settings.memory.lasting and not presenting():
            data, about = saving.marker()
            self._marker = publish(data, about, display_id=True)


def explorer(make: Callable[Arguments, Live]) -> Callable[Arguments, Live]:
    """Lets a live figure write its own call. Each control is named after an argument of `make`."""

    @functools.wraps(make)
    def made(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Live:
        given = inspect.signature(make).bind(*args, **kwargs).arguments
        topic = make.__module__.split(".")[1]
        calling = _calling.set(Call(f"howsure.{topic}.explorers", make.__name__, dict(given)))
        try:
            return make(*args, **kwargs)
        finally:
            _calling.reset(calling)

    return made
