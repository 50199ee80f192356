"""The controls of a live figure. Each has a widget, gives a value and reports changes."""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import ipywidgets as widgets

from howsure.arguments import typed_number
from howsure.words import typed_percent


class Control(Protocol):
    """What a live figure needs of a control."""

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
            return typed_number(self.label, text + "%")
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
        self.widget = _row(label, self.menu)

    def read(self) -> Any:
        return self.menu.value

    def watch(self, changed: Callable[[], None]) -> None:
        self.menu.observe(lambda _: changed(), "value")


class TableInput:
    """A table to upload or, if it starts as text, to type. The latest of the two counts."""

    def __init__(self, label: str, start: str | Path) -> None:
        self.upload = widgets.FileUpload(layout={"width": "140px"})
        self.status = widgets.Label(layout={"flex": "1 1 160px"})
        self.area = widgets.Textarea(
            start if isinstance(start, str) else "",
            rows=5,
            continuous_update=False,
            tooltip=label,
            layout={"flex": "1 1 160px"},
        )
        self._label = label
        self._file: Path | tuple[str, bytes] | None = start if isinstance(start, Path) else None
        self._changed: Callable[[], None] = lambda: None
        self.upload.observe(self._uploaded, "value")
        self.area.observe(self._typed, "value")
        if isinstance(start, Path):
            self.status.value = start.name
            self.widget = _row(label, self.status, self.upload)
        else:
            self.status.value = "Click outside the box to apply what you type."
            self.widget = widgets.VBox([_row(label, self.area, self.upload), _row("", self.status)])

    def read(self) -> Path | io.BytesIO:
        if isinstance(self._file, Path):
            return self._file
        name, content = self._file or (self._label, self.area.value.encode())
        file = io.BytesIO(content)
        file.name = name
        return file

    def watch(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def _uploaded(self, _: object) -> None:
        for file in self.upload.value:
            self._file = (file["name"], bytes(file["content"]))
            self.status.value = f"Using {file['name']}"
            self._changed()

    def _typed(self, _: object) -> None:
        self._file = None
        self.status.value = "Using what you typed."
        self._changed()
