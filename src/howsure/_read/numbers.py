"""A column of numbers, with one decimal mark for all its rows, and perhaps with units."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable
from fractions import Fraction

import pandas as pd

from howsure._base.arguments import parse_number
from howsure._base.vocabulary import seconds_in, unit_in, unit_of
from howsure._base.words import quoted
from howsure._read.dates import Refuse

Reading = dict[str, Fraction]  # the value of each distinct text, under one decimal mark
LARGEST = 1e300
_WITH_UNIT = re.compile(r"(.*?\d\.?)\s*(%|[^\W\d_][^\d,;()]*)")


def readings(texts: Iterable[str]) -> list[Reading]:
    """What the texts mean with a decimal point, and with a decimal comma, where that fits all."""
    distinct, found = [*dict.fromkeys(texts)], []
    for mark in ".,":
        reading = {}
        for text in distinct:
            number = parse_number(text, mark)
            if number is None:
                break
            reading[text] = number
        else:
            found.append(reading)
    return found


def largest(found: list[Reading]) -> list[Reading]:
    """The reading in which a mark groups thousands."""
    return [max(found, key=lambda reading: sum(reading.values()))]


def exact(
    cells: pd.Series[str],
    expected: str,
    separator: str | None,
    refuse: Refuse,
    settle: Callable[[list[Reading]], list[Reading]] = list,
) -> Reading:
    """The value of each distinct text, under the one decimal mark that fits them all."""
    texts = cells.drop_duplicates()
    found = readings(texts.tolist())
    if not found:
        for row, text in texts.items():
            if not is_number(text):
                refuse(row, f"the {cells.name} is {quoted(text)}; write {expected}.")
        row, text = next((row, text) for row, text in texts.items() if not is_number(text, "."))
        refuse(row, f"{quoted(text)} has a decimal comma, but other rows do not.")
    first, *others = settle(found)
    may_group = bool(others) and _point_may_group(texts, separator)
    for other in others:
        for row, text in texts.items():
            if first[text] != other[text] and ("," in text or may_group):
                refuse(
                    row,
                    f"{quoted(text)} could be {float(first[text]):g} or {float(other[text]):g}; "
                    "leave out thousands separators, or add a fourth decimal.",
                )
    return first


def _point_may_group(texts: pd.Series[str], separator: str | None) -> bool:
    """Whether 1.234 is in doubt, where no other row settles it.

    Spreadsheets pair decimal commas with semicolons, and never with commas. Any other separator
    says nothing, so there it is in doubt beside a number such as 950. So it is in a workbook, if
    a final zero shows that its cells are text.
    """
    if separator in (",", ";"):
        return separator == ";"
    if separator is None and not texts.str.fullmatch(r"\d{1,3}\.\d\d0").any():
        return False
    return bool(texts.str.fullmatch(r"\d{3}").any())


def floats(
    cells: pd.Series[str], expected: str, separator: str | None, refuse: Refuse
) -> pd.Series[float]:
    """What `exact` reads, for each cell; plain decimals, even millions, are read at once."""
    if _plain(cells):
        with contextlib.suppress(ValueError):
            values = cells.astype(float)
            settled = len(readings(cells.head(100))) == 1 or not _point_may_group(cells, separator)
            if settled and values.abs().max() < LARGEST:
                return values
    numbers = exact(cells, expected, separator, refuse)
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
        if not (given == "%" or unit_in(f"({given})")):  # It may be a remark, as in "time (p99)".
            own = (unit, f"row {row} has {quoted(cells[row])}")
        first, where = firsts.setdefault((thing, given), own)
        if unit_of(unit).base != unit_of(first).base:
            mend = "use units of one kind" if unit and first else "give every number its unit"
            refuse(row, f"the {cells.name} is {quoted(cells[row])}, but {where}; {mend}.")


def _plain(cells: pd.Series[str]) -> bool:
    return bool(re.fullmatch(r"[0-9.eE+-]*", "".join(cells.tolist())))
