"""The one live figure: controls, a result's picture and its sentence."""

import ast
import base64
import contextlib
import functools
import inspect
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec

import ipywidgets as widgets

from howsure._base.result import Result
from howsure._display.controls import Control
from howsure._display.notebook import paragraph, publish
from howsure._display.style import BAD, PIXELS, Camera, image_metadata, picture

Arguments = ParamSpec("Arguments")


class Live:
    """Redraws `answer(**values)` whenever a control changes. `result` is what is on screen.

    One Image widget gets new bytes, so nothing is cleared and nothing flickers. The cell's single
    output also carries a PNG and the sentence, for static viewers and for nbval.
    """

    def __init__(self, answer: Callable[..., Result], **controls: Control) -> None:
        self.result: Result | None = None
        self._answer, self._controls, self._camera = answer, controls, Camera()
        self._call: tuple[str, str, dict[str, Any]] | None = None  # set by `explorer`
        self._text = ""
        self._image = widgets.Image(format="png", layout={"width": "100%", "margin": "0"})
        self._problem, self._sentence, self._link = (widgets.HTML() for _ in range(3))
        self._buttons = widgets.HBox([self._link], layout={"flex_flow": "row wrap"})
        rows = [control.widget for control in controls.values()]
        self._widget = widgets.VBox(
            [*rows, self._problem, self._image, self._sentence, self._buttons],
            layout={"max_width": f"{PIXELS}px"},
        )
        for kind in "png", "svg":
            self._offer(
                f"Save {kind.upper()}", f"{{}}.{kind}", functools.partial(self._saved, kind)
            )
        for control in controls.values():
            control.watch(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        self._link.value = ""
        try:
            result = self._answer(**{name: c.read() for name, c in self._controls.items()})
            self._text, image = str(result), self._camera.png(result.plot())
        except Exception as error:  # Raised from a callback, it would show nothing on the page.
            self.result = None
            self._text = str(error) if isinstance(error, ValueError) else repr(error)
            name, is_, rest = self._text.partition(" is ")
            if label := getattr(self._controls.get(name), "label", ""):
                self._text = label + is_ + rest
            alarm = f"border-left:4px solid {BAD};padding-left:8px;font-weight:bold"
            self._problem.value, self._sentence.value = paragraph(self._text, alarm), ""
            self._image.layout.visibility = "hidden"  # It keeps its room, so the page stays still.
        else:
            self.result = result
            self._image.value = image
            self._problem.value, self._sentence.value = "", paragraph(self._text)
            self._image.layout.visibility = "visible"

    def _offer(self, label: str, name: str, make: Callable[[Any], str | bytes]) -> "Live":
        """Add a button that downloads `make(result)`. A {} in the name stands for the explorer."""

        def download(_: object) -> None:
            try:
                if self.result is not None:
                    stem = self._call[1] if self._call else "figure"
                    self._link.value = _download(name.format(stem), make(self.result))
            except ValueError as error:
                self._link.value = paragraph(str(error))

        button = widgets.Button(description=label, icon="download", layout={"width": "auto"})
        button.on_click(download)
        self._buttons.children = [*self._buttons.children[:-1], button, self._link]
        return self

    def _saved(self, kind: str, result: Result) -> bytes:
        return picture(result.plot(), kind, caption=f"{result}\n\n{self._code()}".strip())

    def _code(self) -> str:
        """The line that makes this figure as it stands. What cannot be written out is named."""
        if self._call is None:
            return ""
        module, function, given = self._call
        settings = {
            name: getattr(control, "setting", control.read)()
            for name, control in self._controls.items()
        }
        words = [f"{name}={_literal(value) or name}" for name, value in (given | settings).items()]
        package, _, last = module.rpartition(".")
        return f"from {package} import {last}; {last}.{function}({', '.join(words)})"

    def __str__(self) -> str:
        return self._text

    def _ipython_display_(self) -> None:
        data: dict[str, Any] = {**self._widget._repr_mimebundle_(), "text/plain": self._text}
        if self.result is not None:
            image = picture(self.result.plot(), caption=self._text)
            data["image/png"] = base64.b64encode(image).decode()
        publish(data, image_metadata(self._text))


def explorer(make: Callable[Arguments, Live]) -> Callable[Arguments, Live]:
    """Lets a live figure write its own call. Each control is named after an argument of `make`."""

    @functools.wraps(make)
    def made(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Live:
        live = make(*args, **kwargs)
        given = inspect.signature(make).bind(*args, **kwargs).arguments
        live._call = make.__module__, make.__name__, dict(given)
        return live

    return made


def _literal(value: Any) -> str:
    """The value as Python, if that is short and reads back the same."""

    def bare(value: Any) -> Any:
        if isinstance(value, dict):  # such as a Counter
            return {key: bare(each) for key, each in value.items()}
        return str(value) if isinstance(value, Path) else value

    with contextlib.suppress(ValueError, SyntaxError):
        if len(text := repr(bare(value))) <= 1000:
            ast.literal_eval(text)
            return text
    return ""


def _download(name: str, content: str | bytes) -> str:
    """A link that holds the file and clicks itself, once: a reload of the page shows it again."""
    data = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    seen = f"sessionStorage.howsure{secrets.token_hex(6)}"
    return (
        f'<a download="{name}" href="data:application/octet-stream;base64,{data}">{name}</a>'
        f'<img hidden src="data:," onerror="{seen} || this.previousSibling.click(); {seen} = 1">'
    )
