"""From what a user writes beside an argument, such as (100, 10_000), to its control."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import ipywidgets as widgets
import numpy as np

from howsure._base.arguments import BadArgument
from howsure._base.words import listed, quoted
from howsure._display.controls import Choice, Control, Slider, Widget, log_stops
from howsure._display.uploads import FileInput, TableInput

UNSET: Any = ...
WIDE = 50  # A range whose end is this many times its start calls for a log scale.
MOST = 100_000  # stops
NAMED = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
SHARES = {"alarm", "chance", "confidence", "miss", "probability", "rate", "share"}
KINDS = "give a range such as (1, 100), a list or dict of choices, a bool, a Path or a widget"


@dataclass(frozen=True)
class Wish:
    """What `control` was given. Each figure makes a control of its own from it."""

    values: Any
    label: str = ""
    start: Any = UNSET
    log: bool | None = None
    percent: bool | None = None
    play: bool = False


def control(
    values: Any,
    label: str = "",
    *,
    start: Any = UNSET,
    log: bool | None = None,
    percent: bool | None = None,
    play: bool = False,
) -> Wish:
    """Describe one control of `live`, where a bare range or list does not say enough.

    Parameters
    ----------
    values : tuple, list, dict, bool, str, Path or widget
        Anything that `live` takes for an argument.
    label : str, optional
        The words beside it. By default, the name of the argument.
    start : optional
        Where it starts, in place of the argument's default.
    log : bool, optional
        Whether a range has a log scale. By default it has one if its ends are 50 times apart.
    percent : bool, optional
        Whether a slider shows 0.05 as 5%. By default it does if its numbers lie from 0 to 1 and the
        argument's name has a word such as share, rate or chance. Chances that go below one in a
        million are shown as odds.
    play : bool, default False
        Whether a slider has a button that steps through it.

    Returns
    -------
    Wish
        Something to give to `live`.

    Examples
    --------
    >>> import howsure
    >>> from howsure import sizing
    >>> checks = howsure.control((100, 10_000), "Checks in all", start=2000)
    >>> howsure.live(sizing.recommend, total=checks, broken=[10, 20, 50]).result.sample
    277
    """
    return Wish(values, label, start, log, percent, play)


def controls_for(
    function: Callable[..., Any], given: Mapping[str, Any], starts: Mapping[str, Any]
) -> dict[str, Control]:
    """The controls of a function. Each starts as `starts` says, or at its argument's default."""
    if not callable(function):
        raise BadArgument("function", function, "give a function, and each control by its name")
    arguments = inspect.signature(function).parameters.values()
    named = [each for each in arguments if each.kind in NAMED and each.name != "ax"]
    names = [each.name for each in named]
    defaults = {each.name: each.default for each in named if each.default is not each.empty}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in arguments)
    for name in given:
        if name == "ax" or (name not in names and not takes_any):
            known = listed([*map(quoted, names)], 10) or "no argument that could move"
            raise ValueError(f"There is a control for {quoted(name)}; the function has {known}.")
    for name in names:
        if name not in given and name not in defaults:
            raise ValueError(f"The argument {quoted(name)} needs a control, or a default.")
    defaults |= starts
    return {name: _control(name, each, defaults.get(name, UNSET)) for name, each in given.items()}


def label_of(name: str) -> str:
    """A name in Python as words for a page."""
    spaced = name.replace("_", " ").strip()
    return spaced[:1].upper() + spaced[1:]


def _control(name: str, given: Any, default: Any) -> Control:
    """The control for an argument with this name and this default."""
    if isinstance(given, Control):
        return given
    wish = given if isinstance(given, Wish) else Wish(given)
    values = wish.values
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.ndim == 1:
        values = [float(f"{number:.12g}") for number in values]  # not 0.30000000000000004
    start = default if wish.start is UNSET else wish.start
    label = wish.label or label_of(name)
    if isinstance(values, bool | str | os.PathLike) and start is not UNSET and start is not None:
        if isinstance(values, os.PathLike):
            return FileInput(label, start)
        values = type(values)(start)
    if isinstance(values, os.PathLike):
        return FileInput(label, values)
    if isinstance(values, str) and "\n" in values:
        return TableInput(label, values)
    if isinstance(values, bool):
        return Widget(label, widgets.Checkbox(values, indent=False, tooltip=label))
    if isinstance(values, str):
        return Widget(label, widgets.Text(values, continuous_update=False, tooltip=label))
    if isinstance(values, widgets.ValueWidget):
        if start is not UNSET and start is not None:
            values.value = start
        return Widget(label, values)
    if isinstance(values, Mapping):
        return _menu(name, label, start, {str(key): each for key, each in values.items()})
    if not isinstance(values, Iterable):
        raise BadArgument(name, values, KINDS)
    if isinstance(values, range) and len(values) > MOST:
        raise BadArgument(name, values, f"give at most {MOST:,} values, or just (low, high)")
    choices = list(values)
    if not choices or not all(map(_is_number, choices)):
        return _menu(name, label, start, {_name_of(each): each for each in choices})
    stops = [*map(_plain, choices)]
    if isinstance(values, tuple) and len(values) in (2, 3):
        if _is_number(start) and start % 1:  # (0, 1) around 0.7 is no range of whole numbers.
            stops = [*map(float, stops)]
        stops = _stops(name, stops, wish.log)
    if start is UNSET or start is None:
        start = sorted(stops)[len(stops) // 2]
    if not _is_number(start):
        raise BadArgument(name, start, "its control is a slider, so start it at a number")
    low, high = min(*stops, start), max(*stops, start)
    is_share = wish.percent
    if is_share is None:
        is_share = low >= 0 and high <= 1 and not SHARES.isdisjoint(name.lower().split("_"))
    odds = is_share and 0 < min(stops) < 1e-6
    return Slider(
        label, _plain(start), stops, percent=is_share and not odds, odds=odds, play=wish.play
    )


def _stops(name: str, ends: Sequence[float], log: bool | None) -> list[float]:
    """Round numbers along (low, high), or every step of (low, high, step), with both ends."""
    whole = all(isinstance(end, int) for end in ends)
    low, high, *given = ends if whole else map(float, ends)
    if not -math.inf < low < high < math.inf or (given and not 0 < given[0] <= high - low):
        mend = "give (low, high) or (low, high, step); choices go in a list"
        raise BadArgument(name, tuple(ends), mend)
    if log and (given or low < 0):
        raise BadArgument(name, tuple(ends), "for a log scale give (low, high), from 0 or above")
    if log is None and not given:
        log = high >= WIDE * low > 0 and not (whole and high <= 100)
    if log:
        least = low if low or whole else high / 1000
        return sorted({low, *log_stops(least, high), high})
    step = given[0] if given else _round_step(high - low)
    if whole:
        step = max(1, round(step))
    if (high - low) / step > MOST:
        raise BadArgument(name, tuple(ends), f"give a step that makes at most {MOST:,} stops")
    first = low if given else math.ceil(low / step) * step
    stops = [first + step * count for count in range(math.ceil((high - first) / step))]
    if not whole:
        places = 9 - math.floor(math.log10(step))
        stops = [round(stop, places) + 0.0 for stop in stops]
    return sorted({low, *stops, high})


def _round_step(length: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that makes at most 100 steps."""
    power = math.floor(math.log10(length / 100))
    steps = (float(f"{lead}e{power}") for lead in (1, 2, 5, 10))
    return next(step for step in steps if length / step < 100.5)


def _menu(name: str, label: str, start: Any, options: dict[str, Any]) -> Choice:
    """A default may be a choice or its name. Any other is added to them."""
    if not options:
        raise BadArgument(name, [], KINDS)
    chosen = [key for key, each in options.items() if _same(each, start)]
    if chosen:
        return Choice(label, chosen[0], options)
    if start is UNSET or start is None:
        return Choice(label, next(iter(options)), options)
    return Choice(label, _name_of(start), {_name_of(start): start} | options)


def _same(one: Any, other: Any) -> bool:
    try:
        return one is other or bool(one == other)
    except ValueError:  # Arrays compare item by item.
        return bool(np.array_equal(one, other))


def _name_of(choice: Any) -> str:
    name = getattr(choice, "__name__", "")
    return name if name.isidentifier() else str(choice)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _plain(number: Any) -> float:
    return int(number) if isinstance(number, Integral) else float(number)
