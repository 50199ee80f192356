"""The templates in `web`, which escape each value for HTML or for Markdown."""

import base64
import functools
from typing import Any

import jinja2
from markupsafe import Markup

from howsure._base.words import count
from howsure._display import prose


@functools.cache
def html_templates() -> jinja2.Environment:
    return _templates(autoescape=True)


def markdown_templates() -> jinja2.Environment:
    return _templates(finalize=_escaped)


def _templates(**escaping: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("howsure._display", "web"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **escaping,
    )
    environment.filters.update(
        data_url=data_url, fenced=_fenced, as_html=prose.as_html, as_markdown=prose.as_markdown
    )
    return environment


def data_url(picture: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(picture).decode()}"


def _fenced(text: str, room: int) -> Markup:
    """A block of code in Markdown, whose fence is longer than any backticks in it."""
    if len(text) > room:
        kept = text[:room].rpartition("\n")[0]
        lines = count(len(text[len(kept) :].strip().splitlines()), "more line")
        text = f"{kept}\n… and {lines}, which a report in HTML has room for"
    fence = "```"
    while fence in text:
        fence += "`"
    return Markup(f"{fence}text\n{text}\n{fence}")


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else prose.literal(text)
