"""A file's text or workbook as a grid of text, indexed by row number, and its cells made plain."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Sequence
from itertools import islice

import pandas as pd

from howsure._base.words import listed
from howsure._read.headers import NARROW, Columns, find_header, known, no_header
from howsure._read.numbers import is_number
from howsure._read.sources import MAX_BYTES, NoResults

MAX_ROWS = 10**7
HEADER_WITHIN = 50  # rows
SEPARATORS = "\t;,|"
FORMULA = re.compile(r"'*\s*[=+@-]")
ERRORS = {"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}
_UNSEEN = str.maketrans("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "  ", "\u200b\ufeff")
_TOO_WIDE = "it has more cells than the rows above; put quotes around a cell that has a separator."


def read_grid(
    name: str, content: str | bytes, columns: Columns, optional: Sequence[str], headerless: bool
) -> tuple[pd.DataFrame, str | None]:
    """The cells as they were written, and their separator unless they are a workbook's."""
    if isinstance(content, bytes):
        return _read_sheet(name, content, columns, optional), None
    return _read_text(name, content, columns, optional, headerless)


def top_of(grid: pd.DataFrame) -> dict[int, list[str]]:
    """The rows in which a header is looked for."""
    head = grid.head(HEADER_WITHIN)
    return dict(zip(head.index, head.to_numpy().tolist(), strict=True))


def cleaned(text: str) -> str:
    """A cell without the differences that come from where it was typed or copied.

    Wide characters stay among others, as a Japanese name or a test of such input means them.

    >>> cleaned(" cafe\\u0301\\xa0noir ") == "caf\\xe9 noir", cleaned("\\uff11\\uff0e\\uff15")
    (True, '1.5')
    """
    if text.isascii():
        return text.strip()
    text = unicodedata.normalize("NFC", text.translate(_UNSEEN)).strip()
    narrow = text.translate(NARROW)
    return narrow if narrow.isascii() and not re.search("[A-Za-z0-9]", text) else text


def plain(cells: pd.Series[str], *, exact: bool = False) -> list[str]:
    """Cleaned cells, or just stripped ones, without the apostrophe that guards a formula."""
    texts = cells.tolist()
    whole = "".join(texts)
    texts = list(map(str.strip if exact or whole.isascii() else cleaned, texts))
    if "'" in whole:
        return [text[1:] if text[:1] == "'" and FORMULA.match(text) else text for text in texts]
    return texts


def _check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS + HEADER_WITHIN:
        raise ValueError(f"{name} has more than {MAX_ROWS:,} rows, which is the limit.")


def _read_text(
    name: str, text: str, columns: Columns, optional: Sequence[str], headerless: bool
) -> tuple[pd.DataFrame, str]:
    text = (re.sub(r"\r\r*\n?", "\n", text) if "\r" in text else text).rstrip("\x1a")
    if "```" in text:  # pasted from Markdown
        text = re.sub(r"(?m)^```\w*$", "", text)
    _check_rows(name, text.count("\n"))
    lines = list(islice(io.StringIO(text[:1_000_000]), HEADER_WITHIN))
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
        top = _first_rows(lines, separator)
        widths = {row: sum(bool(cell.strip()) for cell in top[row]) for row in filled}
        header = find_header(top, columns, optional)
        if separator not in SEPARATORS and len(columns) == 1:
            # A draw may have a space in it, so only numbers under a header are parted there.
            if not header or not all(map(is_number, filter(None, top.get(header + 1, [])))):
                continue
            score = (True, 0, False)
        elif header:
            score = (True, known(top[header], columns), widths.get(header, 0) > 1)
        else:
            fit = [*widths.values()].count(len(columns)) if headerless else widths[filled[0]]
            score = (False, fit, separator in SEPARATORS and separator in lines[filled[0] - 1])
        start = header or filled[0]
        layouts.append((score, separator, start, len(top[start])))
    (headed, _, _), separator, start, width = max(layouts, key=lambda layout: layout[0])
    if not headed and not headerless:
        raise NoResults(no_header(name, _first_rows(lines, separator), columns, optional))
    return separator, start, width


def _first_rows(lines: list[str], separator: str) -> dict[int, list[str]]:
    """The row that would start at each line. A title's stray quote then spoils no other."""
    starts = (io.StringIO("".join(lines[n : n + 10])[:100_000]) for n in range(len(lines)))
    readers = (csv.reader(start, delimiter=separator, skipinitialspace=True) for start in starts)
    return {row: next(reader, []) for row, reader in enumerate(readers, 1)}


def _read_sheet(
    name: str, content: bytes, columns: Columns, optional: Sequence[str]
) -> pd.DataFrame:
    """The one sheet that has the header, or else the first."""
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist)
        if unpacked > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES / 1e9:g} GB, which is the limit")
        sheets = pd.read_excel(
            io.BytesIO(content), None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        kind = ValueError if name.lower().endswith(".xlsx") else NoResults  # Any zip starts so.
        raise kind(f"Cannot read {name} as an xlsx workbook: {error}.") from None
    # pandas gives NaN for a cell with an error, whichever that is.
    grids = {key: grid.fillna("#ERROR!").astype(object) for key, grid in sheets.items()}
    for grid in grids.values():
        grid.index += 1
    fitting = [key for key, grid in grids.items() if find_header(top_of(grid), columns, optional)]
    if len(fitting) > 1:
        raise ValueError(f"{name} has the table on sheets {listed(fitting)}; keep one of them.")
    grid = grids[(fitting or list(grids))[0]]
    _check_rows(name, len(grid))
    return grid
