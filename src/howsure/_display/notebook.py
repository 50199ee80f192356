"""Showing results and text in a notebook's cell, and what the kernel is doing."""

import asyncio
import html
import os
from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from howsure._base.result import Result
from howsure._display.style import BAD, image_metadata, picture


def show(result: Result) -> None:
    """A result's sentence above its figure."""
    sentence = str(result)
    publish({"text/plain": sentence, "text/html": paragraph(sentence)})
    image = picture(result.plot())
    publish({"text/plain": "<Figure>", "image/png": image}, image_metadata(sentence))


def publish(data: dict[str, Any], metadata: dict[str, Any] | None = None, **more: Any) -> Any:
    """Add one output to the notebook cell that is running."""
    return display(data, raw=True, metadata=metadata, **more)  # type: ignore[no-untyped-call]


def paragraph(text: str, style: str = "") -> str:
    """Text as HTML that stays text. A `$` in an element of its own starts no mathematics."""
    body = html.escape(text).replace("$", "<span>$</span>")
    layout = "max-width:51em;font-size:1.15em;line-height:1.45;white-space:pre-wrap;margin:6px 0"
    return f'<p style="{layout};overflow-wrap:anywhere;{style}">{body}</p>'


def alarm(text: str, color: str = BAD) -> str:
    """A paragraph that stands out."""
    return paragraph(text, f"border-left:4px solid {color};padding-left:8px;font-weight:bold")


def shell() -> Any:
    """IPython's shell, or None."""
    return get_ipython()


def request() -> dict[str, Any]:
    """The message that the kernel is answering; nothing outside a kernel."""
    kernel = getattr(shell(), "kernel", None)
    return dict(kernel.get_parent()) if kernel else {}


def presenting() -> bool:
    """Whether Voilà shows this notebook, to people who see no code."""
    return os.environ.get("SERVER_SOFTWARE", "").startswith("voila")


def later(seconds: float, action: Callable[[], object]) -> asyncio.TimerHandle | None:
    """Let the page's waiting messages through first. Code that runs in a cell does not wait."""
    if request().get("msg_type") == "comm_msg":
        return asyncio.get_running_loop().call_later(seconds, action)
    action()
    return None
