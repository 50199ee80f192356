"""Which row of a table is its header, and which of its cells names each wanted column."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence

from howsure._base.words import listed, quoted
from howsure._read.numbers import is_number

Names = Sequence[str | Callable[[str], bool]]  # headers; a test stands for any that it accepts
Columns = Mapping[str, Names]  # our name for each column, and the headers that mean it
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms, as ASCII


def spelling(header: str) -> str:
    """A header on one line, with plain brackets."""
    return " ".join(header.translate(NARROW).split())


@functools.lru_cache(maxsize=4096)
def folded(word: str) -> str:
    """A header or keyword without its case, spaces, punctuation or a unit in brackets.

    >>> folded(" Check_ID "), folded("Time (ms)")
    ('checkid', 'time')
    """
    return re.sub(r"\(.*\)|\[.*\]|[\s_.:*#-]", "", spelling(word)).casefold()


def known(cells: Sequence[str], columns: Columns) -> int:
    """How many of the columns these cells name."""
    return sum(bool(_places(cells, names)) for names in columns.values())


def _places(cells: Sequence[str], names: Names) -> list[int]:
    """Where a column may be. Our own name for it wins over a synonym, and that over a test."""
    words = [folded(cell) for cell in cells]
    plain = [folded(name) for name in names if isinstance(name, str)]
    for wanted in plain[:1], plain:
        found = [place for place, word in enumerate(words) if word in wanted]
        if found:
            return found
    tests = [name for name in names if callable(name)]
    short = {place: spelling(cell) for place, cell in enumerate(cells) if len(cell) < 60}
    return [place for place, cell in short.items() if any(fits(cell) for fits in tests)]


def find_header(
    top: Mapping[int, list[str]], columns: Columns, optional: Sequence[str]
) -> int | None:
    """The first row that names the most columns, among those that name all the required ones.

    A title, or a row of group names, may name as many as the header below it.
    """
    required = {column: names for column, names in columns.items() if column not in optional}
    rows = [row for row, cells in top.items() if known(cells, required) == len(required)]
    named = {row: known(top[row], columns) for row in rows}
    header = max(rows, key=named.__getitem__, default=None)
    for row in rows:
        if header and row > header and named[row] == named[header]:
            above = [top[each] for each in range(header, row) if any(top[each])]
            if _is_under_titles(top[row], above, top.get(row + 1, []), columns):
                header = row
    return header


def _is_under_titles(
    cells: list[str], above: list[list[str]], below: list[str], columns: Columns
) -> bool:
    """Whether a row of words is fuller than those above, or as full and directly over numbers."""
    if any(map(is_number, cells)) or cells == above[0]:
        return False
    width, widest = _width(cells), max(map(_width, above))
    places = {place for names in columns.values() for place in _places(cells, names)}
    over_numbers = any(is_number(cell) for place, cell in enumerate(below) if place in places)
    return width > widest or (width == widest > 1 and len(above) == 1 and over_numbers)


def _width(cells: list[str]) -> int:
    return sum(bool(folded(cell)) for cell in cells)


def column_places(
    name: str, row: int, header: list[str], columns: Columns, optional: Sequence[str]
) -> dict[str, int]:
    """Where each column is. An optional one that several headers might be is left unused."""
    places = {}
    for column, names in columns.items():
        found = _places(header, names)
        if len(found) == 1:
            places[column] = found[0]
        elif found and (
            column not in optional or _places(header, [n for n in names if not callable(n)])
        ):
            rivals = listed([quoted(header[place].strip()) for place in found])
            raise ValueError(
                f"{name}, row {row}: {rivals} could each be the {column}; "
                f"call just one of them {names[0]!r}."
            )
    return places


def no_header(
    name: str, top: Mapping[int, list[str]], columns: Columns, optional: Sequence[str]
) -> str:
    rows = {row: [cell.strip() for cell in cells if cell.strip()] for row, cells in top.items()}
    if not any(rows.values()):
        return f"{name} is empty."
    row = max(rows, key=lambda row: (known(rows[row], columns), len(rows[row])))
    missing = next(
        column
        for column, names in columns.items()
        if column not in optional and not known(rows[row], {column: names})
    )
    return (
        f"{name} has no {missing} column: row {row} has {listed([*map(quoted, rows[row])], 8)}. "
        f"Head one {listed([repr(n) for n in columns[missing] if isinstance(n, str)], 8, 'or')}."
    )
