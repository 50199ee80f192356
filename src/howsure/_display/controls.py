"""The controls of a live figure. Each has a widget, gives a value and reports changes."""

import contextlib
import html
import io
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import ipywidgets as widgets

from howsure._base.arguments import typed_number
from howsure._base.words import listed, typed_percent
from howsure._read.tables import read_source

PathLike = str | os.PathLike[str]
UPLOADS = "Jupyter takes up to 10 MB, or 1 GB with the notebooks' jupyter_config.py"


class Control(Protocol):
    """What a live figure needs of a control. `setting()`, if it has one, is its value as code."""

    label: str
    widget: Any

    def read(self) -> Any:
        """The current value. Raises ValueError for a setting that makes no sense."""

    def watch(self, changed: Callable[[], None]) -> None:
        """Call `changed` whenever the value may have changed."""


def log_stops(low: float, high: float) -> list[float]:
    """Round numbers from low to high, about evenly spaced on a log scale.

    >>> log_stops(0, 30)
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30]
    """
    steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
    stops = [float(f"{step}e{power}") for power in range(-15, 13) for step in steps]
    if isinstance(low, int):
        stops = [int(stop) for stop in [0.0, *stops] if stop.is_integer()]
    return [stop for stop in stops if low <= stop <= high]


def _row(label: str, *parts: Any) -> Any:
    """A label that wraps rather than being cut off, then the parts."""
    text = widgets.HTML(
        f'<div style="line-height:1.25">{label}</div>', layout={"flex": "0 0 200px"}
    )
    layout = {"width": "100%", "align_items": "center", "flex_flow": "row wrap"}
    return widgets.HBox([text, *parts], layout=layout)


class Slider:
    """A handle that moves along given stops, and a box that takes any number, even beyond them."""

    def __init__(
        self,
        label: str,
        value: float,
        stops: Sequence[float],
        *,
        percent: bool = False,
        play: bool = False,
    ) -> None:
        self.label, self.percent = label, percent
        self.stops = sorted({*stops, value})
        place = {"value": self.stops.index(value), "min": 0, "max": len(self.stops) - 1}
        self.handle = widgets.IntSlider(
            **place, readout=False, tooltip=label, layout={"flex": "1 1 160px"}
        )
        self.box = widgets.Text(
            self._text(value), continuous_update=False, tooltip=label, layout={"width": "140px"}
        )
        self._following = False
        self.handle.observe(self._dragged, "value")
        self.box.observe(self._typed, "value")
        parts = [self.handle, self.box]
        if play:
            button = widgets.Play(**place, interval=900, show_repeat=False)
            widgets.link((button, "value"), (self.handle, "value"))
            parts.insert(0, button)
        self.widget = _row(label, *parts)

    def read(self) -> float:
        text = self.box.value.strip()
        number = typed_number(self.label, text)
        if self.percent and not text.endswith("%"):
            if 0 < number <= 1:
                raise ValueError(
                    f"{self.label} is {text}; type {typed_percent(number)} or {text}%, "
                    "whichever you mean."
                )
            number = typed_number(self.label, text + "%")
        if self.percent and not 0 <= number <= 1:
            raise ValueError(f"{self.label} is {typed_percent(number)}; type from 0% to 100%.")
        return number

    def watch(self, changed: Callable[[], None]) -> None:
        self.box.observe(lambda _: changed(), "value")

    def _text(self, value: float) -> str:
        return typed_percent(value) if self.percent else f"{value:,}"

    def _dragged(self, _: object) -> None:
        if not self._following:
            self.box.value = self._text(self.stops[self.handle.value])

    def _typed(self, _: object) -> None:
        try:
            value = self.read()
        except ValueError:
            return  # The live figure shows the message.
        self._following = True
        self.handle.value = min(range(len(self.stops)), key=lambda i: abs(self.stops[i] - value))
        self._following = False


class Choice:
    """One of a few named values."""

    def __init__(self, label: str, value: Any, options: Mapping[str, Any]) -> None:
        self.menu = widgets.Dropdown(
            options=list(options.items()), value=value, tooltip=label, layout={"flex": "1 1 160px"}
        )
        self.label, self.widget = label, _row(label, self.menu)
        self._offering = False

    def read(self) -> Any:
        return self.menu.value

    def watch(self, changed: Callable[[], None]) -> None:
        self.menu.observe(lambda _: None if self._offering else changed(), "value")

    def offer(self, options: Mapping[str, Any]) -> None:
        """Change the options without a redraw. The value stays if it is still among them."""
        value, self._offering = self.menu.value, True
        self.menu.options = list(options.items())
        self.menu.index = [*options.values(), value].index(value) % len(options)
        self._offering = False


class Ticks:
    """Any number of names, each with a box. It is hidden while there are none to offer."""

    def __init__(self, label: str, value: Sequence[str] | None) -> None:
        self.label, self._chosen = label, value and list(value)
        self.boxes: dict[str, Any] = {}
        self._list = widgets.VBox(layout={"flex": "1 1 160px", "max_height": "160px"})
        self._changed: Callable[[], None] = lambda: None
        self.widget = _row(label, self._list)

    def read(self) -> list[str] | None:
        """The names that are ticked; None until someone has chosen."""
        return None if self._chosen is None else list(self._chosen)

    def watch(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def offer(self, ticked: Mapping[str, bool]) -> None:
        """Show these boxes, without a redraw."""
        if ticked != {name: box.value for name, box in self.boxes.items()}:
            self.boxes = {
                name: widgets.Checkbox(
                    value, description=name, indent=False, layout={"width": "auto"}
                )
                for name, value in ticked.items()
            }
            for box in self.boxes.values():
                box.observe(self._ticked, "value")
            self._list.children = [*self.boxes.values()]
        self.widget.layout.display = None if ticked else "none"

    def _ticked(self, _: object) -> None:
        self._chosen = [name for name, box in self.boxes.items() if box.value]
        self._changed()


class TableInput:
    """A table to upload or, if it starts as several lines of text, to type. The latest counts.

    If it starts as a list, it takes several files at once and its value is a list.
    """

    def __init__(self, label: str, start: PathLike | list[PathLike]) -> None:
        self.label, self._several = label, isinstance(start, list)
        given = start if isinstance(start, list) else [start]
        paths = [Path(path) for path in given if "\n" not in str(path)]
        self._files: Sequence[Path | tuple[str, bytes]] = paths
        self._typing = not paths
        self._changed: Callable[[], None] = lambda: None
        self.upload = widgets.FileUpload(
            multiple=self._several, tooltip=UPLOADS, layout={"width": "140px"}
        )
        self.status = widgets.HTML(layout={"flex": "1 1 160px", "overflow": "hidden"})
        self.area = widgets.Textarea(
            "" if paths else given[0],
            rows=min(8, str(given[0]).count("\n") + 2),
            continuous_update=False,
            tooltip=label,
            layout={"flex": "1 1 160px"},
        )
        self.upload.observe(self._uploaded, "value")
        self.area.observe(self._typed, "value")
        if paths:
            self._say(listed([path.name for path in paths], 1))
            self.widget = _row(label, self.status, self.upload)
        else:
            self._say("Click outside the box to apply what you type.")
            self.widget = widgets.VBox([_row(label, self.area, self.upload), _row("", self.status)])

    def read(self) -> Any:
        files = self._files or [(self.label, self.area.value.encode())]
        sources = [file if isinstance(file, Path) else _named(*file) for file in files]
        return sources if self._several else sources[0]

    def watch(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def setting(self) -> str | list[str]:
        """What an explorer takes to start from this table: its text, or the files' names."""
        names = [str(file) if isinstance(file, Path) else file[0] for file in self._files]
        return names if len(names) > 1 else self.area.value or "".join(names)

    def _say(self, text: str) -> None:
        self.status.value = f'<div style="line-height:1.25">{html.escape(text)}</div>'

    def _uploaded(self, _: object) -> None:
        if files := self.upload.value:
            uploads = [(file["name"], bytes(file["content"])) for file in files]
            if self._typing and len(uploads[0][1]) < 100_000:  # so that it can be edited in the box
                with contextlib.suppress(ValueError):
                    text = read_source(_named(*uploads[0]))[1]
                    self.area.value = text if isinstance(text, str) else ""
            self._files = uploads
            self._say(f"Using {listed([file['name'] for file in files], 1)}")
            self._changed()

    def _typed(self, _: object) -> None:
        self._files = []
        self._say("Using what you typed.")
        self._changed()


def listing(start: PathLike | Sequence[PathLike]) -> list[PathLike]:
    """One start or several, for a `TableInput` that takes several files."""
    return [start] if isinstance(start, str | os.PathLike) else list(start)


def _named(name: str, content: bytes) -> io.BytesIO:
    file = io.BytesIO(content)
    file.name = name
    return file
