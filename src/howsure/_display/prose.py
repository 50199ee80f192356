"""A user's Markdown for a page or a comment. Any HTML in it stays text."""

import textwrap
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from howsure._base.words import quoted


def _image_as_link(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    """A page loads nothing, so an image that the prose names is a link."""
    image = tokens[place]
    address = image.attrs["src"]
    return Markup('<a href="{}">{}</a>').format(address, image.content or address)


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.add_render_rule("image", _image_as_link)


def cleaned(text: str) -> str:
    """The text without the indent of a Python string. It must not run on into what follows it."""
    text = textwrap.dedent(text).strip("\n")
    if _PARSER.parse(f"{text}\n\nend")[-1].type == "fence":
        raise ValueError(f"The text {quoted(text)} opens a block of code and never closes it.")
    return text


def as_html(text: str) -> Markup:
    return Markup(_PARSER.render(text))


def as_markdown(text: str) -> Markup:
    """The same text for a site that allows HTML. A `<` is escaped wherever that reads the same."""
    meaning = as_html(text)
    for place in reversed([place for place, letter in enumerate(text) if letter == "<"]):
        if text[place + 1 : place + 2].strip():  # No tag starts with a space.
            escaped = f"{text[:place]}&lt;{text[place + 1 :]}"
            if as_html(escaped) == meaning:
                text = escaped
    return Markup(text)
