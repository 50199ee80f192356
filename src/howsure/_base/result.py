"""What every answer offers: a sentence, a figure and a table."""

from __future__ import annotations

import functools
import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Names for annotations, so that a result imports neither library until it is asked to.
Frame: TypeAlias = "pd.DataFrame"
Drawing: TypeAlias = "Figure"


@dataclass(frozen=True)
class Section:
    """A result's words in a report.

    Pages get shared, and commands and their output hold tokens. So only `verbatim` may hold a
    command line, what a run printed or raised, or an absolute path, and a page leaves it out unless
    asked. Figures never hold those.
    """

    question: str
    decision: str
    risk: str = ""  # how often the decision would be wrong
    assumptions: str = ""
    details: str = ""  # lines of plain text, such as a table
    answer: str = ""  # for a table of several: the decision, if its first sentence will not do
    chance: str = ""  # and the risk
    verbatim: str = ""  # lines of plain text


class Result(ABC):
    """An answer. In a notebook it shows as its sentence above its figure."""

    @abstractmethod
    def __str__(self) -> str:
        """The answer in plain words."""

    @abstractmethod
    def to_frame(self) -> Frame:
        """The numbers behind the figure, as a pandas DataFrame."""

    def plot(self) -> Drawing:
        """The answer as a matplotlib Figure."""
        return figure_of(self, **self._drawn())

    def _drawn(self) -> dict[str, Any]:
        """What its drawing needs besides its public fields, by the names of the arguments."""
        return {}

    def _section(self) -> Section:
        return Section("", str(self))

    def _shareable(self) -> str:
        """The answer in words that may go on a page or under a picture."""
        section = self._section()
        return f"{section.decision} {section.risk}".strip() if section.verbatim else str(self)

    def _ipython_display_(self) -> None:
        importlib.import_module("howsure._display.notebook").show(self)


@functools.singledispatch
def drawing(result: Result, **parts: Any) -> Drawing:
    """Each topic's `_plots` registers a function here for each of its results."""
    raise NotImplementedError(type(result))


def figure_of(result: Result, **parts: Any) -> Drawing:
    """A result's figure. The drawing code is looked up only now, so that no result imports it."""
    home = next(k.__module__ for k in type(result).__mro__ if k.__module__.startswith("howsure."))
    importlib.import_module(f"howsure.{home.split('.')[1]}._plots")
    return drawing(result, **parts)


@dataclass(frozen=True, eq=False)
class Lesson(Result):
    """A result that only teaches. One that is `about` another result is reported as that one."""

    sentence: str
    table: Callable[[], Any]  # gives a DataFrame, or its columns or rows
    draw: Callable[[], Drawing]
    about: Result | None = None

    def __str__(self) -> str:
        return self.sentence

    def to_frame(self) -> Frame:
        return frame(self.table())

    def plot(self) -> Drawing:
        return self.draw()

    @property
    def seed(self) -> int | None:
        return getattr(self.about, "seed", None)

    def _section(self) -> Section:
        return self.about._section() if self.about is not None else super()._section()


def frame(columns: Any, dtype: Any = None) -> Frame:
    """A DataFrame; pandas is imported only when one is asked for."""
    import pandas as pd

    return pd.DataFrame(columns, dtype=dtype)


def written(text: str, path: str | os.PathLike[str] | None) -> str:
    """The text, once it is saved at any path given."""
    if path is not None:
        try:
            Path(path).expanduser().write_text(text, encoding="utf-8")
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}.") from None
    return text
