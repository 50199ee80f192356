"""Showing results and text in a notebook's cell."""

import html
from typing import Any

from IPython.display import display

from howsure._base.result import Result
from howsure._display.style import image_metadata, picture


def show(result: Result) -> None:
    """A result's sentence above its figure."""
    sentence = str(result)
    publish({"text/plain": sentence, "text/html": paragraph(sentence)})
    image = picture(result.plot())
    publish({"text/plain": "<Figure>", "image/png": image}, image_metadata(sentence))


def publish(data: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    """Add one output to the notebook cell that is running."""
    display(data, raw=True, metadata=metadata)  # type: ignore[no-untyped-call]


def paragraph(text: str, style: str = "") -> str:
    """Text as HTML that stays text. A `$` in an element of its own starts no mathematics."""
    body = html.escape(text).replace("$", "<span>$</span>")
    layout = "max-width:760px;font-size:15px;line-height:1.45;white-space:pre-wrap;margin:6px 0"
    return f'<p style="{layout};overflow-wrap:anywhere;{style}">{body}</p>'
