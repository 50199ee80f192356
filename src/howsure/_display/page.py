"""What a live figure asks of the browser: buttons, downloads, and how wide it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

WEB = Path(__file__).with_name("web")


def button(label: str, icon: str, action: Callable[[], None]) -> Any:
    made = widgets.Button(description=label, icon=icon, layout={"width": "auto"})
    made.on_click(lambda _: action())
    return made


class Browser(anywidget.AnyWidget):
    """It shows only that the kernel has gone. `narrow` is true where the page is a phone's."""

    _esm = WEB.joinpath("browser.js").read_text(encoding="utf-8")
    _css = WEB.joinpath("live.css").read_text(encoding="utf-8")
    narrow = traitlets.Bool(False).tag(sync=True)

    def download(self, name: str, content: str | bytes) -> None:
        """Have the browser save a file."""
        self.send({"name": name}, [content.encode() if isinstance(content, str) else content])
