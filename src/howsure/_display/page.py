"""What a live figure asks of the browser: buttons, downloads, and how wide it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets


def button(label: str, icon: str, action: Callable[[], None]) -> Any:
    made = widgets.Button(description=label, icon=icon, layout={"width": "auto"})
    made.on_click(lambda _: action())
    return made


class Browser(anywidget.AnyWidget):
    """A widget that shows nothing. `narrow` is true while its place is as narrow as a phone."""

    _esm = Path(__file__).with_name("web").joinpath("browser.js").read_text(encoding="utf-8")
    narrow = traitlets.Bool(False).tag(sync=True)

    def download(self, name: str, content: str | bytes) -> None:
        """Have the browser save a file."""
        self.send({"name": name}, [content.encode() if isinstance(content, str) else content])
