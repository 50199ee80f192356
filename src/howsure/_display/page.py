"""What a live figure asks of the browser: buttons, downloads, and how wide it is."""

import base64
import secrets
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets


def button(label: str, icon: str, action: Callable[[], None]) -> Any:
    made = widgets.Button(description=label, icon=icon, layout={"width": "auto"})
    made.on_click(lambda _: action())
    return made


def download(name: str, content: str | bytes) -> str:
    """A link that holds the file and clicks itself, once: a reload of the page shows it again."""
    data = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    seen = f"sessionStorage.howsure{secrets.token_hex(6)}"
    link = f'<a download="{name}" href="data:application/octet-stream;base64,{data}">{name}</a>'
    return link + _script(f"{seen} || this.previousSibling.click(); {seen} = 1")


def width_sensor() -> tuple[Any, Any]:
    """A hidden widget, and a box in it that the page ticks while its parent is phone-sized."""
    narrow = widgets.Checkbox()
    watch = (
        "const own = this.closest('.widget-hbox'), box = own?.querySelector('input');"
        "box && new ResizeObserver(([{contentRect: {width}}]) => "
        "width && (width < 520) != box.checked && box.click()).observe(own.parentNode)"
    )
    return widgets.HBox([narrow, widgets.HTML(_script(watch))], layout={"display": "none"}), narrow


def _script(code: str) -> str:
    """An HTML widget runs no script element, but it does run an image's handler."""
    return f'<img hidden src="data:," onerror="setTimeout(() => {{{code}}})">'
