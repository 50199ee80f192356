"""What every answer offers: a sentence, a figure and a table."""

from __future__ import annotations

import html
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """A result's words in a report."""

    question: str
    decision: str
    risk: str = ""  # how often the decision would be wrong
    assumptions: str = ""
    details: str = ""  # lines of plain text, such as a table


class Result(ABC):
    """An answer. In a notebook it shows as its sentence above its figure."""

    @abstractmethod
    def __str__(self) -> str:
        """The answer in plain words."""

    @abstractmethod
    def plot(self) -> Figure:
        """The answer as a figure."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The numbers behind the figure."""

    def _section(self) -> Section:
        return Section("", str(self))

    def _ipython_display_(self) -> None:
        from howsure._display.style import image_metadata, picture

        sentence = str(self)
        publish({"text/plain": sentence, "text/html": paragraph(sentence)})
        figure = self.plot()
        publish({"text/plain": "<Figure>", "image/png": picture(figure)}, image_metadata(sentence))


def publish(data: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    """Add one output to the notebook cell that is running."""
    from IPython.display import display

    display(data, raw=True, metadata=metadata)  # type: ignore[no-untyped-call]


def paragraph(text: str, style: str = "") -> str:
    """Text as HTML that stays text. A `$` in an element of its own starts no mathematics."""
    body = html.escape(text).replace("$", "<span>$</span>")
    layout = "max-width:760px;font-size:15px;line-height:1.45;white-space:pre-wrap;margin:6px 0"
    return f'<p style="{layout};overflow-wrap:anywhere;{style}">{body}</p>'


def frame(columns: Any) -> pd.DataFrame:
    """A DataFrame; pandas is imported only when one is asked for."""
    import pandas as pd

    return pd.DataFrame(columns)


def written(text: str, path: str | os.PathLike[str] | None) -> str:
    """The text, once it is saved at any path given."""
    if path is not None:
        try:
            Path(path).expanduser().write_text(text, encoding="utf-8")
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}.") from None
    return text
