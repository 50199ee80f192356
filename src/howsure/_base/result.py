"""What every answer offers: a sentence, a figure and a table."""

from __future__ import annotations

import functools
import importlib
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from howsure._base.answer import Answer

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Names for annotations, so that a result imports neither library until it is asked to.
Frame: TypeAlias = "pd.DataFrame"
Drawing: TypeAlias = "Figure"


class Result(ABC):
    """An answer. In a notebook it shows as its sentence above its figure."""

    @property
    @abstractmethod
    def answer(self) -> Answer:
        """What it says, as data: the decision, the risk, any notes, and the next steps."""

    def __str__(self) -> str:
        return self.answer.text()

    @abstractmethod
    def to_frame(self) -> Frame:
        """The numbers behind the figure, as a pandas DataFrame."""

    @overload
    def plot(self, *, ax: None = None) -> Drawing: ...

    @overload
    def plot(self, *, ax: Axes) -> Axes: ...

    def plot(self, *, ax: Axes | None = None) -> Drawing | Axes:
        """The answer as a matplotlib Figure, or drawn on your own axes, which are returned.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. Results that you give the same axes share them: curves of the same thing
            lie over each other, and any other figure goes below.
        """
        return plotted(self._figure, ax)

    def _figure(self) -> Drawing:
        return figure_of(self, **self._drawn())

    def _drawn(self) -> dict[str, Any]:
        """What its drawing needs besides its public fields, by the names of the arguments."""
        return {}

    def _verdict(self) -> dict[str, Any]:
        """For a job's result, the public fields that are its verdict, as JSON would give them."""
        return {}

    def _for_a_page(self) -> Answer:
        """What a page says of it."""
        return self.answer

    def _ipython_display_(self) -> None:
        importlib.import_module("howsure._display.notebook").show(self)


@functools.singledispatch
def drawing(result: Result, **parts: Any) -> Drawing:
    """The `drawing` module of each room registers a function here for each of its results."""
    raise NotImplementedError(type(result))


def figure_of(result: Result, **parts: Any) -> Drawing:
    """A result's figure. Its room's drawing is loaded only now, so that no result imports it."""
    home = next(k.__module__ for k in type(result).__mro__ if k.__module__.startswith("howsure."))
    package, topic, room = home.split(".")[:3]
    importlib.import_module(f"{package}.{topic}.{room}.drawing")
    return drawing(result, **parts)


def plotted(draw: Callable[[], Drawing], ax: Axes | None) -> Drawing | Axes:
    """A new figure, or the axes with the drawing on them."""
    if ax is None:
        return draw()
    importlib.import_module("howsure._display.sharing").onto(ax, draw)
    return ax


def words_alone(text: str) -> Drawing:
    """A figure for an answer that has no numbers to plot."""
    figure: Drawing = importlib.import_module("howsure._display.style").notice(text)
    return figure


@dataclass(frozen=True, eq=False)
class Lesson(Result):
    """A result that only teaches. One that is `about` another result is reported as that one."""

    sentence: str | Answer
    table: Callable[[], Any]  # gives a DataFrame, or its columns or rows
    draw: Callable[[], Drawing]
    about: Result | None = None

    @property
    def answer(self) -> Answer:
        return Answer(self.sentence) if isinstance(self.sentence, str) else self.sentence

    def to_frame(self) -> Frame:
        return frame(self.table())

    def _figure(self) -> Drawing:
        return self.draw()

    @property
    def seed(self) -> int | None:
        return getattr(self.about, "seed", None)

    def _for_a_page(self) -> Answer:
        return self.answer if self.about is None else self.about.answer


def frame(columns: Any, dtype: Any = None) -> Frame:
    """A DataFrame; pandas is imported only when one is asked for."""
    import pandas as pd

    return pd.DataFrame(columns, dtype=dtype)


def written(text: str, path: str | os.PathLike[str] | None) -> str:
    """The text, once it is saved at any path given."""
    if path is not None:
        save(path, text.encode(errors="replace"))
    return text


def save(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file whole or not at all, so that a full disk leaves the earlier one as it was."""
    file = Path(path).expanduser()
    try:
        if file.exists() and not file.is_file():  # such as a pipe
            file.write_bytes(content)
            return
        file = file.resolve()
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".howsure-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if file.exists():
                draft.chmod(file.stat().st_mode)
            draft.replace(file)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from None
