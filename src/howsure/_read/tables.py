"""The one reader of users' tables: CSV, TSV or xlsx, as people and spreadsheets save them.

The caller names the columns it needs, and the header row and the separator are the ones in which
those names appear. Every cell stays text until the caller asks for numbers or dates.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn

import pandas as pd

from howsure._base.vocabulary import unit_in, unit_of
from howsure._base.words import listed, quoted
from howsure._read import numbers
from howsure._read.dates import dates_in
from howsure._read.grids import (
    ERRORS,
    FORMULA,
    HEADER_WITHIN,
    MAX_ROWS,
    SEPARATORS,
    cleaned,
    plain,
    read_grid,
    top_of,
)
from howsure._read.headers import Columns, column_places, find_header, folded, no_header, spelling
from howsure._read.sources import MAX_BYTES, NoResults, Source, read_source

__all__ = [  # with what a reader of tables needs from the modules below this one
    "HEADER_WITHIN",
    "MAX_BYTES",
    "MAX_ROWS",
    "SEPARATORS",
    "Columns",
    "NoResults",
    "Source",
    "Table",
    "cleaned",
    "column_places",
    "csv_text",
    "folded",
    "parse_table",
    "read_source",
    "read_table",
]

# An id goes to the user's command, and with the step types it decides the plan that a seed gives.
AS_WRITTEN = {"id", "step_types"}
TOTALS = {"total", "totals", "grandtotal"}
SUMMARIES = TOTALS | {"sum", "mean", "average", "avg", "median", "min", "max", "std", "stdev"}


@dataclass(frozen=True)
class Table:
    """A table's columns as cleaned text, indexed by their row numbers in the file."""

    name: str
    cells: pd.DataFrame  # the wanted columns, under our names
    rest: pd.DataFrame  # the others that have a header, under that header
    headers: dict[str, str]  # of the wanted columns, as the file spells them, with any unit
    separator: str | None = None  # None for a workbook
    repeats: Sequence[int] = ()  # the rows that were left out as repeats of the header

    @property
    def headed(self) -> bool:
        return bool(self.headers)

    @property
    def unused(self) -> list[str]:
        """The headers of the other columns."""
        return list(self.rest.columns)

    def refuse(self, row: object, cause: str) -> NoReturn:
        """Raise the error that names the file, the row and the cause."""
        raise ValueError(f"{self.name}, row {row}: {cause}")

    def refuse_unused(self, column: str) -> None:
        """Refuse to go on without an optional column while another might be meant as it."""
        if self.unused:
            raise ValueError(
                f"{self.name} has no {column} column, only {listed([*map(quoted, self.unused)])}; "
                f"head one {column!r}."
            )

    def sound(self, cells: pd.Series[str]) -> pd.Series[str]:
        """These cells, none of which may be a spreadsheet's error."""
        errors = cells.isin(ERRORS)
        if errors.any():
            cause = "a spreadsheet's error, such as #N/A or #DIV/0!"
            self.refuse(errors.idxmax(), f"the {cells.name} is {cause}; mend that cell.")
        return cells

    def filled(self, column: str) -> pd.Series[str]:
        """A column that must have one line of text in every row."""
        cells = self.sound(self.cells[column])
        values = cells.tolist()
        if not all(values):
            self.refuse(cells.index[values.index("")], f"the {column} is empty; fill it in.")
        if "\n" in "".join(values):
            row = cells.str.contains("\n").idxmax()
            self.refuse(row, f"the {column} runs over several lines; look for a stray quote.")
        return cells

    def unique(self, column: str) -> pd.Series[str]:
        """A column of ids: filled, and different in every row."""
        cells = self.filled(column)
        again = cells[cells.duplicated()]
        if len(again):
            first = (cells == again.iloc[0]).idxmax()
            self.refuse(
                again.index[0],
                f"the {column} {quoted(again.iloc[0])} is also in row {first}; keep one of them.",
            )
        return cells

    def numbers(
        self,
        cells: pd.Series[str],
        expected: str = "a number",
        settle: Callable[[list[numbers.Reading]], list[numbers.Reading]] = list,
    ) -> numbers.Reading:
        """The exact value of each distinct text. `settle` may narrow two readings to one."""
        return numbers.exact(self.sound(cells), expected, self.separator, self.refuse, settle)

    def floats(self, cells: pd.Series[str], expected: str = "a number") -> pd.Series[float]:
        """The number in each cell."""
        return numbers.floats(self.sound(cells), expected, self.separator, self.refuse)

    def counts(self, cells: pd.Series[str]) -> pd.Series[int]:
        """The whole number in each cell. So 1,200 and 1.200 are both twelve hundred."""
        found = self.numbers(cells, "a whole number", numbers.largest)
        for row, text in cells.drop_duplicates().items():
            if found[text] % 1 or not 0 <= found[text] < 2**63:
                self.refuse(row, f"the {cells.name} is {quoted(text)}; write a whole number.")
        return cells.map({text: int(number) for text, number in found.items()}).astype(int)

    def quantities(
        self,
        cells: pd.Series[str],
        unit: str | pd.Series[str] = "",
        by: str | pd.Series[str] = "",
        expected: str = "a number",
    ) -> pd.DataFrame:
        """The `number` and the `unit` of each cell, such as 12.5, 1183.32 ms or 1m30s.

        A cell with no unit has the one that is given, from a header or a column of units. Rows
        that are equal in `by` measure one thing, so their units must convert to each other.
        """
        texts, own = numbers.parted(cells)
        rows = pd.DataFrame({"number": self.floats(texts, expected)})
        rows["thing"], rows["given"] = (
            each if isinstance(each, str) else each[cells.index] for each in (by, unit)
        )
        rows["unit"] = own.where(own != "", rows["given"])
        numbers.refuse_mixed_units(cells, rows, self.refuse)
        return rows[["number", "unit"]]

    def dates(self, cells: pd.Series[str]) -> pd.Series[pd.Timestamp]:
        """The time in each cell, in UTC. Dates whose order is in doubt are refused."""
        return dates_in(self.sound(cells), self.refuse)


def read_table(
    source: Source, columns: Columns, *, optional: Sequence[str] = (), headerless: bool = False
) -> Table:
    """Read the named columns from a path or an open file.

    With `headerless`, a table in which no header is found must hold just these columns, in order.
    """
    return parse_table(*read_source(source), columns, optional=optional, headerless=headerless)


def parse_table(
    name: str,
    content: str | bytes,
    columns: Columns,
    *,
    optional: Sequence[str] = (),
    headerless: bool = False,
) -> Table:
    """`read_table`, for a caller that has looked at what `read_source` returned."""
    written, separator = read_grid(name, content, columns, optional, headerless)
    grid = written.apply(plain)
    top = top_of(grid)
    header = find_header(top, columns, optional)
    grid = grid[(grid.to_numpy() != "").any(axis=1)]
    headers: list[str] = []
    repeats: list[int] = []
    if header is None:
        used = grid.columns[(grid.to_numpy() != "").any(axis=0)]
        if not headerless or len(used) != len(columns):
            raise NoResults(no_header(name, top, columns, optional))
        places = dict(zip(columns, used, strict=True))
    else:
        headers = [*map(spelling, top[header])]
        places = column_places(name, header, headers, columns, optional)
        # Files joined end to end repeat their header.
        again = (grid.to_numpy() == grid.loc[header].to_numpy()).all(axis=1)
        repeats = grid.index[again & (grid.index > header)].tolist()
        grid = grid[(grid.index > header) & ~again]
        units = _units(grid)
        if units:
            headers = [_with_unit(name, *pair) for pair in zip(headers, units, strict=True)]
            grid = grid.iloc[1:]
    if grid.empty:
        raise ValueError(f"{name} has a header but no rows below it.")
    grid = _without_totals(name, grid, [*places.values()], len(columns) > 1)
    cells = pd.DataFrame({column: grid[place] for column, place in places.items()})
    for column in AS_WRITTEN.intersection(places):
        cells[column] = plain(written[places[column]][grid.index], exact=True)
    others = [place for place, each in enumerate(headers) if each and place not in places.values()]
    rest = grid[others].set_axis([headers[place] for place in others], axis=1)
    spelt = {column: headers[place] for column, place in places.items() if headers}
    return Table(name, cells, rest, spelt, separator, repeats)


def _units(grid: pd.DataFrame) -> list[str]:
    """The unit of each column, if the first row has nothing but units and dashes."""
    units = []
    for _, column in grid.items() if len(grid) > 1 else ():
        cell, below = column.iloc[0], column.iloc[1:]
        unit = cell.strip("()[]:\N{EN DASH}\N{EM DASH}- ")
        if unit and not (
            re.fullmatch(r"[(\[]\D+[)\]]|%|(?:h+:)?m+:s+|h+:m+", cell) or unit_in(f"({cell})")
        ):
            return []
        if numbers.is_number(numbers.number_and_unit(cell)[0]):
            return []  # such as "805 ms"
        if grid.shape[1] == 1 and (below == cell).any():
            return []  # such as "-" among draws of "+" and "-"
        if unit and not below.head(HEADER_WITHIN).str.match(r"[-+.]?\d").any():
            return []
        units.append(unit)
    return units


def _with_unit(name: str, header: str, unit: str) -> str:
    """A header with the unit from the row below it, unless it has that already."""
    own = unit_in(header)
    if not unit or (own and unit_of(own) == unit_of(unit)):
        return header
    if own and unit_in(f"({unit})") and header.endswith((f"({own})", f"[{own}]")):
        raise ValueError(f"{name} has the unit {quoted(unit)} under {quoted(header)}; keep one.")
    return f"{header} ({unit})"


def _without_totals(
    name: str, grid: pd.DataFrame, wanted: list[int], several: bool
) -> pd.DataFrame:
    """A last row called Total goes if it adds up. Any other that may be a summary is refused."""
    last, above = grid.iloc[-1], grid.iloc[:-1]
    place, *others = last.index[last != ""]
    label = folded(last[place])
    if label not in SUMMARIES or (above[place] == last[place]).any():
        return grid
    # With fewer rows, the last may well be the sum of the others by chance.
    adds_up = len(above) > 2 and others and all(_is_sum(last[n], above[n]) for n in others)
    if label in TOTALS and adds_up:
        return above
    around = [*above[place].tail(1), *last[others]]
    among_numbers = place not in wanted and all(map(numbers.is_number, around))
    if among_numbers or (label in TOTALS and several):
        raise ValueError(
            f"{name}, row {last.name}: this looks like a row of totals; delete it or, "
            "if it is data, rename it."
        )
    return grid


def _is_sum(total: str, cells: pd.Series[str]) -> bool:
    """Whether a cell is the sum of others, but for rounding, under either decimal mark."""
    filled = [total, *cells[cells != ""]]
    for reading in numbers.readings(filled):
        given, *parts = map(reading.__getitem__, filled)
        if abs(given - sum(parts)) <= abs(given) * Fraction(1, 1000):
            return True
    return False


def csv_text(table: pd.DataFrame) -> str:
    """A table as CSV in which no text is a live formula. `read_table` takes the guard off again.

    >>> csv_text(pd.DataFrame({"id": ["=1+1"], "change": [-2]}))
    "id,change\\n'=1+1,-2\\n"
    """

    def guarded(cell: object) -> object:
        return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell

    return table.map(guarded).to_csv(index=False, lineterminator="\n")
