"""The one reader of users' tables: CSV, TSV or xlsx, as people and spreadsheets save them.

Nothing is guessed from the look of the data. The caller names the columns it needs, and the
header row and the separator are the ones in which those names appear. Every cell stays text
until the caller asks for numbers.
"""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import NoReturn

import pandas as pd

from howsure._base.vocabulary import unit_in
from howsure._base.words import listed, quoted
from howsure._read import numbers
from howsure._read.dates import dates_in
from howsure._read.headers import Columns, column_places, find_header, folded, known, no_header
from howsure._read.sources import MAX_BYTES, NoResults, Source, read_source

__all__ = [  # with what a reader of tables needs from the two modules below this one
    "MAX_BYTES",
    "Columns",
    "NoResults",
    "Source",
    "Table",
    "column_places",
    "csv_text",
    "folded",
    "parse_table",
    "read_source",
    "read_table",
]

MAX_ROWS = 10**7
HEADER_WITHIN = 50  # rows
SEPARATORS = "\t;,|"
TOTALS = {"total", "totals", "grandtotal"}
_FORMULA = re.compile(r"'*\s*[=+@-]")
_TOO_WIDE = "it has more cells than the rows above; put quotes around a cell that has a separator."


@dataclass(frozen=True)
class Table:
    """The wanted columns as stripped text, indexed by their row numbers in the file."""

    name: str
    cells: pd.DataFrame
    separator: str | None  # None for a workbook
    headed: bool
    unused: list[str]  # the headers of the other columns
    headers: dict[str, str]  # as the file spells them, with any unit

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

    def filled(self, column: str) -> "pd.Series[str]":
        """A column that must have one line of text in every row."""
        cells = self.cells[column]
        values = cells.tolist()
        if not all(values):
            self.refuse(cells.index[values.index("")], f"the {column} is empty; fill it in.")
        if "\n" in "".join(values):
            row = cells.str.contains("\n").idxmax()
            self.refuse(row, f"the {column} runs over several lines; look for a stray quote.")
        return cells

    def unique(self, column: str) -> "pd.Series[str]":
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

    def numbers(self, cells: "pd.Series[str]", expected: str = "a number") -> dict[str, Fraction]:
        """The exact value of each distinct text in cells."""
        return numbers.exact(cells, expected, self._point_may_group, self.refuse)

    def floats(self, cells: "pd.Series[str]", expected: str = "a number") -> "pd.Series[float]":
        """The number in each cell."""
        return numbers.floats(cells, expected, self._point_may_group, self.refuse)

    def quantities(
        self,
        cells: "pd.Series[str]",
        unit: "str | pd.Series[str]" = "",
        by: "str | pd.Series[str]" = "",
        expected: str = "a number",
    ) -> pd.DataFrame:
        """The `number` and the `unit` of each cell, such as 12.5, 1183.32 ms or 1m30s.

        A cell with no unit has the one that is given, from a header or a column of units. Rows
        that are equal in `by` measure one thing, so their units must convert to each other.
        """
        texts, own = numbers.parted(cells)
        rows = pd.DataFrame({"number": self.floats(texts, expected)}).assign(thing=by, given=unit)
        rows["unit"] = own.where(own != "", rows["given"])
        numbers.refuse_mixed_units(cells, rows, self.refuse)
        return rows[["number", "unit"]]

    def dates(self, cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
        """The time in each cell, in UTC. Dates whose order is in doubt are refused."""
        return dates_in(cells, self.refuse)

    @property
    def _point_may_group(self) -> bool:
        """1.234 is in doubt only among semicolons, which spreadsheets pair with decimal commas."""
        return self.separator == ";"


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
    if isinstance(content, bytes):
        grid, separator = _read_sheet(name, content, columns, optional), None
    else:
        grid, separator = _read_text(name, content, columns, optional, headerless)
    if len(grid) > MAX_ROWS + HEADER_WITHIN:
        raise ValueError(f"{name} has more than {MAX_ROWS:,} rows, which is the limit.")
    top = _top(grid)
    header = find_header(top, columns, optional)
    grid = grid.apply(_clean)
    grid = grid[(grid.to_numpy() != "").any(axis=1)]
    if header is None:
        used = grid.columns[(grid.to_numpy() != "").any(axis=0)]
        if not headerless or len(used) != len(columns):
            raise NoResults(no_header(name, top, columns, optional))
        places = dict(zip(columns, used, strict=True))
    else:
        places = column_places(name, header, top[header], columns, optional)
        # Files joined end to end repeat their header.
        grid = grid[(grid.index > header) & (grid.to_numpy() != grid.loc[header].to_numpy()).any(1)]
        units = _units(grid)
        if units:
            grid = grid.iloc[1:]
            top[header] = [
                f"{a} ({b})" if b else a for a, b in zip(top[header], units, strict=True)
            ]
    if grid.empty:
        raise ValueError(f"{name} has a header but no rows below it.")
    if len(columns) > 1 and folded(next(filter(None, grid.iloc[-1]))) in TOTALS:
        raise ValueError(
            f"{name}, row {grid.index[-1]}: this looks like a row of totals; delete it or, "
            "if it is data, rename it."
        )
    cells = pd.DataFrame({column: grid[place] for column, place in places.items()})
    others = [
        cell.strip() for i, cell in enumerate(top.get(header or 0, [])) if i not in places.values()
    ]
    headers = {column: top[header][place].strip() for column, place in places.items() if header}
    return Table(name, cells, separator, header is not None, [*filter(None, others)], headers)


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
        if grid.shape[1] == 1 and (below == cell).any():
            return []  # such as "-" among draws of "+" and "-"
        if unit and not below.head(HEADER_WITHIN).str.match(r"[-+.]?\d").any():
            return []
        units.append(unit)
    return units


def csv_text(table: pd.DataFrame) -> str:
    """A table as CSV in which no text is a live formula. `read_table` takes the guard off again.

    >>> csv_text(pd.DataFrame({"id": ["=1+1"], "change": [-2]}))
    "id,change\\n'=1+1,-2\\n"
    """

    def guarded(cell: object) -> object:
        return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell

    return table.map(guarded).to_csv(index=False, lineterminator="\n")


def _clean(cells: "pd.Series[str]") -> list[str]:
    texts = [cell.strip() for cell in cells.tolist()]
    if "'" in "".join(texts):
        return [text[1:] if text[:1] == "'" and _FORMULA.match(text) else text for text in texts]
    return texts


def _read_text(
    name: str, text: str, columns: Columns, optional: Sequence[str], headerless: bool
) -> tuple[pd.DataFrame, str]:
    text = (re.sub(r"\r\r*\n?", "\n", text) if "\r" in text else text).rstrip("\x1a")
    if "```" in text:  # pasted from Markdown
        text = re.sub(r"(?m)^```\w*$", "", text)
    if text.count("\n") > MAX_ROWS + HEADER_WITHIN:
        raise ValueError(f"{name} has more than {MAX_ROWS:,} rows, which is the limit.")
    lines = [line[:100_000] for line in islice(io.StringIO(text[:1_000_000]), HEADER_WITHIN)]
    separator, start, width = _layout(name, lines, columns, optional, headerless)
    body = io.StringIO(text[sum(map(len, lines[: start - 1])) :])
    try:
        grid = pd.read_csv(
            body,
            sep=separator,
            names=range(width + 1),  # one to spare, for rows that end in a separator
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        place = re.search(r"(line|row) (\d+)", str(error))
        row = start + int(place[2]) - (place[1] == "line") if place else start
        cause = _TOO_WIDE if "fields" in str(error) else "a quote is never closed."
        raise ValueError(f"{name}, row {row}: {cause}") from None
    grid.index += start
    extra = [row for row, cell in grid[width][grid[width] != ""].items() if cell.strip()]
    if len(extra):
        raise ValueError(f"{name}, row {extra[0]}: {_TOO_WIDE}")
    return grid.drop(columns=width), separator


def _layout(
    name: str, lines: list[str], columns: Columns, optional: Sequence[str], headerless: bool
) -> tuple[str, int, int]:
    """The separator that fits the first lines best, the table's first row, and its width."""
    filled = [row for row, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        raise NoResults(f"{name} is empty.")
    layouts = []
    for separator in SEPARATORS + (": " if headerless else ""):
        top = {
            row: next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            for row, line in enumerate(lines, 1)
        }
        header = find_header(top, columns, optional)
        if header:
            score = (True, known(top[header], columns), separator in lines[header - 1])
            layouts.append((score, separator, header, len(top[header])))
        else:
            widths = [sum(map(bool, map(str.strip, top[row]))) for row in filled]
            splits = separator in SEPARATORS and separator in lines[filled[0] - 1]
            fit = sum(width == len(columns) for width in widths) if headerless else widths[0]
            layouts.append(((False, fit, splits), separator, filled[0], len(top[filled[0]])))
    (headed, _, _), separator, start, width = max(layouts, key=lambda layout: layout[0])
    if not headed and not headerless:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        raise NoResults(no_header(name, dict(enumerate(rows, 1)), columns, optional))
    return separator, start, width


def _read_sheet(
    name: str, content: bytes, columns: Columns, optional: Sequence[str]
) -> pd.DataFrame:
    """The one sheet that has the header, or else the first."""
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist)
            > MAX_BYTES
        ):
            raise ValueError(f"it unpacks to more than {MAX_BYTES / 1e9:g} GB, which is the limit")
        sheets = pd.read_excel(
            io.BytesIO(content), None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        kind = ValueError if name.lower().endswith(".xlsx") else NoResults  # Any zip starts so.
        raise kind(f"Cannot read {name} as an xlsx workbook: {error}.") from None
    sheets = {key: grid.fillna("#N/A") for key, grid in sheets.items()}  # any cell with an error
    for grid in sheets.values():
        grid.index += 1
    fitting = [key for key, grid in sheets.items() if find_header(_top(grid), columns, optional)]
    if len(fitting) > 1:
        raise ValueError(f"{name} has the table on sheets {listed(fitting)}; keep one of them.")
    return sheets[(fitting or list(sheets))[0]].astype(object)


def _top(grid: pd.DataFrame) -> dict[int, list[str]]:
    head = grid.head(HEADER_WITHIN)
    return dict(zip(head.index, head.to_numpy().tolist(), strict=True))
