"""The one live figure: controls, a result's sentence and its picture."""

import base64
import secrets
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from howsure.display.controls import Control
from howsure.display.result import Result, paragraph, publish
from howsure.display.style import BAD, PIXELS, Camera, image_metadata, png


class Live:
    """Redraws `answer(**values)` whenever a control changes. `result` is what is on screen.

    One Image widget gets new bytes, so nothing is cleared and nothing flickers. The cell's single
    output also carries a PNG and the sentence, for static viewers and for nbval.
    """

    def __init__(self, answer: Callable[..., Result], **controls: Control) -> None:
        self._answer, self._controls = answer, controls
        self._image = widgets.Image(format="png", layout={"width": "100%", "margin": "0"})
        self._sentence = widgets.HTML()
        self._camera = Camera()
        self._link = widgets.HTML()
        self._buttons = widgets.HBox([self._link], layout={"flex_flow": "row wrap"})
        rows = [control.widget for control in controls.values()]
        self._widget = widgets.VBox(
            [*rows, self._image, self._sentence, self._buttons],
            layout={"max_width": f"{PIXELS}px"},
        )
        self.result: Result | None = None
        self._text = ""
        for control in controls.values():
            control.watch(self._redraw)
        self._redraw()

    def _offer(self, label: str, name: str, make: Callable[[Any], str | bytes]) -> "Live":
        """Add a button that downloads `make(result)` as a file of that name."""

        def download(_: object) -> None:
            try:
                if self.result is not None:
                    self._link.value = _download(name, make(self.result))
            except ValueError as error:
                self._link.value = paragraph(str(error))

        button = widgets.Button(description=label, icon="download", layout={"width": "auto"})
        button.on_click(download)
        self._buttons.children = [*self._buttons.children[:-1], button, self._link]
        return self

    def _redraw(self) -> None:
        self._link.value = ""
        try:
            result = self._answer(**{name: c.read() for name, c in self._controls.items()})
            self._text, picture = str(result), self._camera.png(result.plot())
        except Exception as error:  # Raised from a callback, it would show nothing on the page.
            self.result = None
            self._text = str(error) if isinstance(error, ValueError) else repr(error)
            self._sentence.value = paragraph(
                self._text, f"border-left:4px solid {BAD};padding-left:8px;font-weight:bold"
            )
            self._image.layout.visibility = "hidden"  # It keeps its room, so the page stays still.
        else:
            self.result = result
            self._sentence.value = paragraph(self._text)
            self._image.value = picture
            self._image.layout.visibility = "visible"

    def __str__(self) -> str:
        return self._text

    def _ipython_display_(self) -> None:
        data: dict[str, Any] = {**self._widget._repr_mimebundle_(), "text/plain": self._text}
        if self.result is not None:
            picture = png(self.result.plot(), caption=self._text)
            data["image/png"] = base64.b64encode(picture).decode()
        publish(data, image_metadata(self._text))


def _download(name: str, content: str | bytes) -> str:
    """A link that holds the file and clicks itself, once: a reload of the page shows it again."""
    data = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    seen = f"sessionStorage.howsure{secrets.token_hex(6)}"
    return (
        f'<a download="{name}" href="data:application/octet-stream;base64,{data}">{name}</a>'
        f'<img hidden src="data:," onerror="{seen} || this.previousSibling.click(); {seen} = 1">'
    )
