"""A user's Markdown for a page or a comment. Any HTML in it stays text."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from howsure._base.words import quoted

CELLS = 2000  # of a table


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


def literal(text: object) -> str:
    """One line of Markdown with no markup, mathematics, mention or link to an issue."""
    line = re.sub(r"[\\`*_\[\]<>|~$&#!]", r"\\\g<0>", " ".join(str(text).split()))
    return re.sub(r"(@|#(?=\d))", r"\1&#8203;", line)


def table(frame: pd.DataFrame) -> str:
    """A frame as a table. Its index is left out if that only numbers the rows."""
    if frame.size > CELLS:
        raise ValueError(f"A table has {frame.size:,} cells, and a report takes {CELLS:,}.")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    rows = [tuple(frame.columns), ("---",) * frame.shape[1], *frame.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows)


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1e4 else literal(value)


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
