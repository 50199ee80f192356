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

    A title, a detail of the export or a row of group names may name as many as the header.
    """
    required = {column: names for column, names in columns.items() if column not in optional}
    rows = [row for row, cells in top.items() if known(cells, required) == len(required)]
    named = {row: known(top[row], columns) for row in rows}
    most = max(named.values(), default=0)
    header = None
    for row in rows:
        if named[row] == most and (header is None or _outranks(top, row, header, columns)):
            header = row
    return header


def _outranks(top: Mapping[int, list[str]], row: int, first: int, columns: Columns) -> bool:
    """Whether a later row is the real header, rather than data or a joined file's header."""
    cells, rival = top[row], top[first]
    if any(map(is_number, cells)) or cells == rival or _width(cells) < _width(rival):
        return False
    between = [top[each] for each in range(first + 1, row) if _width(top[each])]
    if between:  # They are the rival's data, unless they and it are titles or details.
        details = any(map(is_number, rival)) and not _width(top[row - 1])
        titles = all(_width(each) == 1 and not is_number(max(each)) for each in (rival, *between))
        return details or (titles and _width(cells) > 1)
    places = {place for names in columns.values() for place in _places(cells, names)}
    below = top.get(row + 1, [])
    over_numbers = any(is_number(cell) for place, cell in enumerate(below) if place in places)
    own = {column: names[:1] for column, names in columns.items()}
    set_apart = row > first + 1 and known(cells, own) > known(rival, own)
    return _width(cells) > _width(rival) or over_numbers or set_apart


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
