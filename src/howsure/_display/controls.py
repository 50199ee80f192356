"""The controls of a live figure. Each has a widget, gives a value and reports changes."""

import contextlib
import html
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ipywidgets as widgets
import traitlets

from howsure._base.arguments import BadArgument, typed_number
from howsure._base.words import one_in, typed_percent

SCALES = {"million": 10**6, "billion": 10**9, "trillion": 10**12}
BOX = "var(--howsure-box, 11em)"  # the width of what ends a row; see web/live.css


class Control(ABC):
    """What a live figure needs of a control."""

    label: str
    widget: Any
    shared = ""  # Controls with the same text here are one, throughout a notebook.
    _watchers: Sequence[Callable[[], None]] = ()

    @abstractmethod
    def read(self) -> Any:
        """The current value. Raises ValueError for a setting that makes no sense."""

    @abstractmethod
    def state(self) -> Any:
        """What the user did, as JSON; None while it is as it started."""

    @abstractmethod
    def restore(self, state: Any) -> None:
        """Go back to a state."""

    def text(self) -> str:
        """Its value in words, which is its name among the positions. Some controls have none."""
        return ""

    def setting(self) -> Any:
        """Its value as an argument of the function; or `...`, if no argument can hold it."""
        return self.read()

    def positions(self) -> Mapping[str, Any]:
        """The values that a page without Python can offer, in order, each by its text."""
        return {}

    def complaint(self, error: BadArgument) -> str:
        """Why its value will not do, in the words of the page."""
        return error.said(self.label)

    def named(self, value: Any) -> str:
        """What a next step calls it, with the value to set it to."""
        return f"“{self.label}”" if value is ... else f"“{self.label}” the value {value}"

    def watch(self, changed: Callable[[], None]) -> None:
        """Call `changed` whenever the value may have changed."""
        self._watchers = [*self._watchers, changed]

    def changed(self, _: object = None) -> None:
        for watcher in self._watchers:
            watcher()

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        watchers, self._watchers = self._watchers, ()
        try:
            yield
        finally:
            self._watchers = watchers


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


def row(label: str, *parts: Any) -> Any:
    """A label that wraps rather than being cut off, then the parts."""
    words = f'<div style="line-height:1.25">{html.escape(label)}</div>'
    text = widgets.HTML(words, layout={"flex": "0 0 var(--howsure-label, 15em)"})
    layout = {"width": "100%", "align_items": "center", "flex_flow": "row wrap"}
    return widgets.HBox([text, *parts], layout=layout)


class Slider(Control):
    """A handle that moves along given stops, and a box that takes any number, even beyond them.

    With `odds`, a small chance reads "1 in 1 billion".
    """

    def __init__(
        self,
        label: str,
        value: float,
        stops: Sequence[float],
        *,
        percent: bool = False,
        odds: bool = False,
        play: bool = False,
    ) -> None:
        self.label, self.percent, self.odds = label, percent, odds
        self._floats = all(isinstance(stop, float) for stop in stops)
        self.stops, self.start = sorted({*stops, value}), self._text(value)
        place = {"value": self.stops.index(value), "min": 0, "max": len(self.stops) - 1}
        self.handle = widgets.IntSlider(
            **place, readout=False, tooltip=label, layout={"flex": "1 1 160px"}
        )
        self.box = widgets.Text(
            self.start, continuous_update=False, tooltip=label, layout={"width": BOX}
        )
        self._following = False
        self.handle.observe(self._dragged, "value")
        self.box.observe(self._typed, "value")
        parts = [self.handle, self.box]
        if play:
            button = widgets.Play(**place, interval=900, show_repeat=False)
            widgets.link((button, "value"), (self.handle, "value"))
            parts.insert(0, button)
        self.widget = row(label, *parts)

    def read(self) -> float:
        text = self.box.value.strip()
        odds = re.fullmatch(rf"1 in (.*?) ?({'|'.join(SCALES)})?", text)
        if odds:
            times = typed_number(self.label, odds[1]) * SCALES.get(odds[2], 1)
            if times <= 1:
                raise ValueError(f"{self.label} is {text}; type a rate such as 1 in 1,000.")
            return 1 / times
        number = typed_number(self.label, text)
        if self.percent and not text.endswith("%"):
            if 0 < number <= 1:
                raise ValueError(
                    f"{self.label} is {text}; type {typed_percent(number)} or {text}%, "
                    "whichever you mean."
                )
            number = typed_number(self.label, text + "%")
        if self.percent and 0 <= self.stops[0] <= self.stops[-1] <= 1 and not 0 <= number <= 1:
            raise ValueError(f"{self.label} is {typed_percent(number)}; type from 0% to 100%.")
        return float(number) if self._floats else number

    def text(self) -> str:
        return self._text(self.read())

    def state(self) -> str | None:
        return None if self.box.value == self.start else str(self.box.value)

    def restore(self, state: str | None) -> None:
        self.box.value = (self.start or self.box.value) if state is None else state

    def positions(self) -> dict[str, float]:
        return {self._text(stop): stop for stop in sorted({*self.stops, self.read()})}

    def complaint(self, error: BadArgument) -> str:
        return error.said(self.label, typed_percent if self.percent else None)

    def named(self, value: Any) -> str:
        return super().named(value if value in (..., None) else self._text(value))

    def _text(self, value: float) -> str:
        if self.odds and 0 < value < 1 and float(f"{1 / value:.2g}") == round(1 / value):
            return f"1 in {one_in(value)}"
        return typed_percent(value) if self.percent else f"{value:,}".removesuffix(".0")

    def _dragged(self, _: object) -> None:
        if not self._following:
            self.box.value = self._text(self.stops[self.handle.value])

    def _typed(self, _: object) -> None:
        with contextlib.suppress(ValueError):  # The live figure shows the message.
            value = self.read()
            gaps = [abs(stop - value) for stop in self.stops]
            self._following = True
            self.handle.value = gaps.index(min(gaps))
            self._following = False
        self.changed()


class Choice(Control):
    """One of a few named values. With `growing`, others may come, each named after itself."""

    def __init__(
        self, label: str, start: str, options: Mapping[str, Any], *, growing: bool = False
    ) -> None:
        self._start, self._options, self._growing = start, dict(options), growing
        self.menu = widgets.Dropdown(
            options=[*options], value=start, tooltip=label, layout={"flex": "1 1 160px"}
        )
        self.label, self.widget = label, row(label, self.menu)
        self.menu.observe(self.changed, "value")

    @classmethod
    def of_names(cls, label: str, everything: str, name: str | None) -> "Choice":
        """A menu whose first choice is None, and whose names come when a file has been read."""
        options = {everything: None} | ({name: name} if name else {})
        return cls(label, name or everything, options, growing=True)

    def read(self) -> Any:
        return self._options[self.menu.value]

    def text(self) -> str:
        return str(self.menu.value)

    def state(self) -> list[str] | None:
        return None if self.menu.value == self._start else [self.menu.value]

    def restore(self, state: list[str] | None) -> None:
        name = state[0] if state else self._start
        if state and self._growing:  # It may have come with an upload.
            self.offer(self._options | {name: self._options.get(name, name)})
        self.menu.value = name if name in self._options else self.menu.options[0]

    def positions(self) -> dict[str, Any]:
        return self._options

    def offer(self, options: Mapping[str, Any]) -> None:
        """Change the options without a redraw. The choice stays if it is still among them."""
        chosen, self._options = self.menu.value, dict(options)
        with self.unwatched():
            self.menu.options = [*options]
            self.menu.value = chosen if chosen in options else self.menu.options[0]


class Widget(Control):
    """Any of ipywidgets' own that has a `value`."""

    def __init__(self, label: str, widget: Any) -> None:
        own = getattr(widget, "description", "")
        self.input, self.label = widget, own or label
        self.widget = widget if own else row(label, widget)
        self._start = self._stored()
        widget.observe(self.changed, "value")

    def read(self) -> Any:
        return self.input.value

    def text(self) -> str:
        return str(getattr(self.input, "label", self.input.value))

    def state(self) -> list[Any] | None:
        return None if self._stored() == self._start else self._stored()

    def restore(self, state: list[Any] | None) -> None:
        with contextlib.suppress(traitlets.TraitError):  # The widget no longer has that value.
            for stored in state or self._start or []:
                self.input.set_state({self._trait(): stored})
                self.input.send_state(self._trait())

    def positions(self) -> dict[str, Any]:
        one = self.input
        if isinstance(one, widgets.Checkbox | widgets.ToggleButton):
            return {"False": False, "True": True}
        if isinstance(getattr(one, "index", None), int):
            options = one.options.items() if isinstance(one.options, Mapping) else one.options
            pairs = [each if isinstance(each, tuple) else (each, each) for each in options]
            return {str(name): value for name, value in pairs}
        if not isinstance(one.value, int | float) or not hasattr(one, "max"):
            return {}
        stride = one.step or (one.max - one.min) / 100
        steps = round((one.max - one.min) / stride)
        stops = [one.min + stride * n for n in range(0, steps + 1, max(1, steps // 1000))]
        if isinstance(one, widgets.FloatLogSlider):
            stops = [one.base**stop for stop in stops]
        named = {f"{stop:.12g}": stop for stop in [*stops, one.value]}
        named[self.text()] = named.pop(f"{one.value:.12g}")
        return dict(sorted(named.items(), key=lambda pair: pair[1]))

    def _trait(self) -> str:
        return "index" if self.input.has_trait("index") else "value"

    def _stored(self) -> list[Any] | None:
        """What it tells the page of its value, if that is JSON."""
        try:
            return [json.loads(json.dumps(self.input.get_state(self._trait())[self._trait()]))]
        except (TypeError, ValueError):
            return None


class Ticks(Control):
    """Any number of names, each with a box. It is hidden while there are none to offer."""

    def __init__(self, label: str, value: Sequence[str] | None) -> None:
        self.label = label
        self._start = self._chosen = None if value is None else list(value)
        self.boxes: dict[str, Any] = {}
        self._list = widgets.VBox(layout={"flex": "1 1 160px", "max_height": "160px"})
        self.widget = row(label, self._list)

    def read(self) -> list[str] | None:
        """The names that are ticked; None until someone has chosen."""
        return self._chosen

    def state(self) -> list[str] | None:
        return None if self._chosen == self._start else self._chosen

    def restore(self, state: list[str] | None) -> None:
        self._chosen = self._start if state is None else state

    def offer(self, ticked: Mapping[str, bool]) -> None:
        """Show these boxes, without a redraw."""
        if ticked != {name: box.value for name, box in self.boxes.items()}:
            look = {"indent": False, "layout": {"width": "auto"}}
            self.boxes = {
                n: widgets.Checkbox(on, description=n, **look) for n, on in ticked.items()
            }
            for box in self.boxes.values():
                box.observe(self._ticked, "value")
            self._list.children = [*self.boxes.values()]
        self.widget.layout.display = None if ticked else "none"

    def _ticked(self, _: object) -> None:
        self._chosen = [name for name, box in self.boxes.items() if box.value]
        self.changed()
