"""A column of numbers, with one decimal mark for all its rows, and perhaps with units."""

from __future__ import annotations

import contextlib
import re
from fractions import Fraction

import pandas as pd

from howsure._base.arguments import parse_number
from howsure._base.vocabulary import seconds_in, unit_of
from howsure._base.words import quoted
from howsure._read.dates import Refuse

LARGEST = 1e300
_WITH_UNIT = re.compile(r"(.*?\d\.?)\s*(%|[^\W\d_][^\d,;()]*)")


def exact(
    cells: pd.Series[str], expected: str, point_may_group: bool, refuse: Refuse
) -> dict[str, Fraction]:
    """The value of each distinct text, under the one decimal mark that fits them all."""
    texts = cells.drop_duplicates()
    point = {text: parse_number(text) for text in texts}
    comma = {text: parse_number(text, ",") for text in texts}
    for row, text in texts.items():
        if point[text] is None and comma[text] is None:
            refuse(row, f"the {cells.name} is {quoted(text)}; write {expected}.")
    readings = [
        {text: value for text, value in reading.items() if value is not None}
        for reading in (point, comma)
        if None not in reading.values()
    ]
    for row, text in texts.items():
        if not readings and point[text] is None:
            refuse(row, f"{quoted(text)} has a decimal comma, but other rows do not.")
        in_doubt = len(readings) == 2 and ("," in text or point_may_group)
        if in_doubt and point[text] != comma[text]:
            refuse(
                row,
                f"{quoted(text)} could be {float(readings[0][text]):g} or "
                f"{float(readings[1][text]):g}; leave out thousands separators, or add a "
                "fourth decimal.",
            )
    return readings[0]


def floats(
    cells: pd.Series[str], expected: str, point_may_group: bool, refuse: Refuse
) -> pd.Series[float]:
    """What `exact` reads, for each cell; plain decimals, even millions, are read at once."""
    if not point_may_group and _plain(cells):
        with contextlib.suppress(ValueError):
            values = cells.astype(float)
            if values.max() < LARGEST:
                return values
    numbers = exact(cells, expected, point_may_group, refuse)
    for text in (text for text, number in numbers.items() if abs(number) > LARGEST):
        refuse((cells == text).idxmax(), f"{quoted(text)} is too large; write {expected}.")
    return cells.map({text: float(number) for text, number in numbers.items()}).astype(float)


def parted(cells: pd.Series[str]) -> tuple[pd.Series[str], pd.Series[str]]:
    """Each cell's number, still as text, and its unit or ""."""
    if _plain(cells):
        return cells, pd.Series("", cells.index)
    parts = {text: number_and_unit(text) for text in cells.drop_duplicates()}
    numbers = cells.map({text: number for text, (number, _) in parts.items()})
    return numbers, cells.map({text: unit for text, (_, unit) in parts.items()})


def number_and_unit(text: str) -> tuple[str, str]:
    """A cell's number and its unit. A duration of several parts is given in seconds.

    >>> [number_and_unit(text) for text in ("1,5 ms", "1e3", "1m30s", "soon")]
    [('1,5', 'ms'), ('1e3', ''), ('90000000000e-9', 's'), ('soon', '')]
    """
    found = _WITH_UNIT.fullmatch(text[:500])
    if found and is_number(found[1]):
        return found[1], found[2]
    seconds = seconds_in(text.replace(",", ".")) if len(text) < 50 else None
    # Written with no decimal mark, it fits the column's, whichever that is.
    return (text, "") if seconds is None else (f"{round(seconds * 1e9)}e-9", "s")


def is_number(text: str, marks: str = ".,") -> bool:
    """Whether a text is a number under any of these decimal marks."""
    return any(parse_number(text, mark) is not None for mark in marks)


def refuse_mixed_units(cells: pd.Series[str], rows: pd.DataFrame, refuse: Refuse) -> None:
    """The rows of one `thing` need each `unit` to convert to the others, and to any `given`."""
    firsts: dict[tuple[object, str], tuple[str, str]] = {}
    for row, thing, given, unit in rows[["thing", "given", "unit"]].drop_duplicates().itertuples():
        own = (given, f"its unit is given as {quoted(given)}")
        if not given:
            own = (unit, f"row {row} has {quoted(cells[row])}")
        first, where = firsts.setdefault((thing, given), own)
        if unit_of(unit).base != unit_of(first).base:
            mend = "use units of one kind" if unit and first else "give every number its unit"
            refuse(row, f"the {cells.name} is {quoted(cells[row])}, but {where}; {mend}.")


def _plain(cells: pd.Series[str]) -> bool:
    return bool(re.fullmatch(r"[0-9.]*", "".join(cells.tolist())))
