"""References and draws from users' tables."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from howsure._base.vocabulary import unit_in, unit_of
from howsure._base.words import quoted
from howsure._read.numbers import Reading, is_number, number_and_unit
from howsure._read.sources import Source, read_source
from howsure._read.tables import Table, cleaned, folded, parse_table
from howsure._stats.dice import dice, is_dice
from howsure._stats.distributions import Distribution, shares
from howsure._stats.intervals import Intervals, reference_of

OUTCOME = ("outcome", "draw", "value", "result", "sample", "roll", "outcomes", "draws", "values")
WEIGHT = ("weight", "probability", "count", "chance", "share", "frequency", "weights", "p")
COUNT = ("count", "counts", "frequency", "freq", "times", "occurrences", "tally", "seen")
NOTHING = ("none", "null", "nil", "na", "nan", "inf", "infinity", "undefined")
_WHOLE = re.compile(r"[-+]?\d{1,400}")
_FLOAT = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?|inf|infinity|nan)", re.IGNORECASE)


def read_reference(path: Source) -> dict[Any, Any]:
    """Read what a random function should do from a table of outcomes and weights.

    Parameters
    ----------
    path : path or open file
        A table (CSV, TSV or xlsx) with the columns `outcome` and `weight`; headers such as value,
        probability and count work too. With just those two columns, the outcomes may have any
        header, or there may be none, and they may be parted by colons or spaces. A weight may be
        written 3, 0.25, 25% or 1/4. Dice, such as ``4d6kh3``, may stand for the path or for the
        whole text.

    Returns
    -------
    dict
        Each outcome with its weight, as a Fraction. Outcomes stay text unless all are plain
        numbers.

    Examples
    --------
    >>> from howsure import randomness
    >>> from io import StringIO
    >>> randomness.read_reference(StringIO("heads: 1/4\\ntails: 75%"))
    {'heads': Fraction(1, 4), 'tails': Fraction(3, 4)}
    """
    if is_dice(path) and not os.path.exists(str(path)):
        return dice(str(path))
    name, content = read_source(path)
    if isinstance(content, str) and is_dice(content):
        return dice(content)
    table = _weights_table(name, content)
    texts, weights = table.filled("outcome"), table.filled("weight")
    for row, text in texts[texts.duplicated()].items():
        table.refuse(
            row,
            f"the outcome {quoted(text)} is also in row {(texts == text).idxmax()}; give it one "
            "row, with the sum of the weights if both count.",
        )
    numbers = table.numbers(weights, settle=_proportional)
    for row, text in weights.items():
        if numbers[text] < 0:
            table.refuse(row, f"the weight is {text}; give 0 or more.")
    amounts = [numbers[text] for text in weights]
    if weights.str.endswith("%").any() and abs(float(sum(amounts)) - 1) > 0.02:
        raise ValueError(
            f"{table.name} has weights in percent, but they add up to {float(sum(amounts)):.1%}; "
            "give every weight a % sign, and make them add up to 100%."
        )
    if texts.iloc[-1].lower() == "sum" and 2 * amounts[-1] == sum(amounts):
        table.refuse(texts.index[-1], "this looks like a row of totals; delete it.")
    outcomes: list[Any] = list(texts)
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,17})([.,]\d+)?([eE][-+]\d\d)?", text) for text in texts):
        values = list(map(table.numbers(texts).__getitem__, texts))
        if len(set(values)) == len(values):  # 1.1 and 1.10 would be versions
            outcomes = list(map(_number, values))
    reference = dict(zip(outcomes, amounts, strict=True))
    shares(table.name, reference)
    return reference


def read_draws(
    path: Source, reference: Distribution = None, *, column: str | None = None
) -> list[Any]:
    """Read a column of draws from a table, to give to `check` or `compare`.

    Parameters
    ----------
    path : path or open file
        A table (CSV, TSV or xlsx) with a row for each draw. A single column needs no header.
    reference : mapping or SciPy distribution, optional
        What a correct function does. It settles whether a cell such as 1 is a number or text.
        Without it, every cell that spells a number is one.
    column : str, optional
        The header of the draws, if it is not outcome, draw, value, result, sample or roll.

    Returns
    -------
    list
        Each draw as the outcome of the reference that it spells, or else as it is written.

    Examples
    --------
    >>> from howsure import randomness
    >>> from io import StringIO
    >>> randomness.read_draws(StringIO("roll\\n3\\n1\\n3"), {1: 1, 2: 1, 3: 1})
    [3, 1, 3]
    """
    if reference is None:
        return _any_draws(*read_source(path), column)
    cells = reference_of(reference)
    listing = not isinstance(cells, Intervals)
    spelled = _spellings(cells.outcomes if listing else ())
    names = [column] if column else [name for name in OUTCOME if name not in spelled]
    name, content = read_source(path)
    table = parse_table(name, content, {"outcome": names}, headerless=column is None)
    if not table.unused:
        table = _every_row(table, content, spelled)
    if cells.ordered:
        table = _without_units(table)
    texts = table.filled("outcome")
    if cells.ordered:
        # Where every outcome is whole, a comma is a stray separator, not a decimal mark.
        marks = ".," if cells.spread or any(o % 1 for o in spelled.values()) else "."
        distinct = texts.drop_duplicates()
        others = distinct[[text not in spelled and is_number(text, marks) for text in distinct]]
        spelled |= {text: _number(value) for text, value in table.numbers(others).items()}
    draws = [spelled.get(text, text) for text in texts.tolist()]
    if cells.count(draws[:1])[1]:  # The first is impossible.
        lone = draws.count(draws[0]) == 1 and (cells.ordered or folded(texts.iloc[0]) in OUTCOME)
        if lone or not table.headed:
            _refuse_the_first_word(table, "an outcome in the reference")
    if table.unused and not column:
        _refuse_a_tally(table, draws, cells.spread)
    return draws


def printed_draws(text: str, reference: Distribution = None) -> list[Any]:
    """A draw for each line that is not blank: the outcome or number that it spells, or its text."""
    spelled = {str(each): each for each in reference} if isinstance(reference, Mapping) else {}
    lines = [*filter(None, map(str.strip, text.splitlines()))]
    found = {line: spelled.get(cleaned(line), _as_printed(line)) for line in set(lines)} | spelled
    return [found[line] for line in lines]


def _spellings(outcomes: Iterable[Any]) -> dict[str, Any]:
    """Each outcome under its text, as a table's cell would have it."""
    spelled: dict[str, Any] = {}
    for outcome in outcomes:
        rival = spelled.setdefault(cleaned(str(outcome)), outcome)
        if rival != outcome:
            raise ValueError(
                f"A table cannot tell the outcomes {rival!a} and {outcome!a} apart; rename one."
            )
    return spelled


def _proportional(found: list[Reading]) -> list[Reading]:
    """One reading of weights, if both give the same shares, as 1,500 and 4,500 do."""
    first, last = found[0], found[-1]
    totals = sum(first.values()), sum(last.values())
    same = all(first[text] * totals[1] == last[text] * totals[0] for text in first)
    return [first] if same else found


def _without_units(table: Table) -> Table:
    """Draws such as 805 ms, as numbers in the header's unit or else in the one that they share."""
    cells = table.filled("outcome")
    units = (number_and_unit(text)[1] for text in cells.head(100))
    if not any(unit_in(f"({unit})") for unit in units if unit):
        return table
    if not all(is_number(number_and_unit(text)[0]) for text in cells.drop_duplicates()):
        return table
    unit = unit_in(table.headers.get("outcome", ""))
    if not unit and not all(number_and_unit(text)[1] for text in cells.drop_duplicates()):
        return table  # A stray "5 s" among bare numbers is a wrong draw.
    found = table.quantities(cells, unit)
    scales = found["unit"].map(lambda each: unit_of(each).scale)
    if not unit and scales.nunique() > 1:
        row = (scales != scales.iloc[0]).idxmax()
        table.refuse(
            row,
            f"{quoted(cells[row])} is in another unit than {quoted(cells.iloc[0])}; say which to "
            f"use in the header, as in 'outcome ({found['unit'].iloc[0]})'.",
        )
    values = found["number"] * (scales / unit_of(unit).scale if unit else 1)
    texts = values.map("{:.15g}".format)
    return replace(table, cells=texts.to_frame("outcome"), separator=None)


def _as_printed(text: str) -> Any:
    """The number that a program prints so, or else the text."""
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text


def _any_draws(name: str, content: str | bytes, column: str | None) -> list[Any]:
    """The draws in a table, with no reference to say what they may be."""
    names = [column] if column else OUTCOME
    table = parse_table(name, content, {"outcome": names}, headerless=not column)
    firsts = table.cells["outcome"].head(100)
    if not (column or table.unused or any(map(is_number, firsts)) or _is_unbroken(table)):
        names = [each for each in names if each != "draw"]  # Among words, as in win, draw or lose.
        table = parse_table(name, content, {"outcome": names}, headerless=True)
    if not table.unused:
        table = _every_row(table, content, dict.fromkeys(table.cells["outcome"]))
    table = _without_units(table)
    texts = table.filled("outcome")
    distinct = texts.drop_duplicates()
    spelled = {text: _as_printed(text) for text in distinct}
    # Where a mark may group thousands, the rows must agree on which one is the decimal mark.
    marked = distinct[[_may_have_marks(text, draw) for text, draw in spelled.items()]]
    for text, value in zip(marked, table.floats(marked), strict=True):
        if value != spelled[text]:
            spelled[text] = _number(Fraction(value))
    draws = [spelled[text] for text in texts.tolist()]
    words = [draw for draw in draws if type(draw) is str]
    if len(draws) > 1 and words == draws[:1]:
        _refuse_the_first_word(table, "a number")
    if table.unused and not column:
        _refuse_a_tally(table, draws, spread=True)
    return draws


def _may_have_marks(text: str, printed: Any) -> bool:
    return "," in text and is_number(text) if type(printed) is str else abs(printed) < 1000


def _is_unbroken(table: Table) -> bool:
    """Whether the rows follow the header, if any, with none left out as a repeat or as empty."""
    rows = table.cells.index
    return not table.repeats and rows[-1] == len(rows) + (1 if table.headed else 0)


def _weights_table(name: str, content: str | bytes) -> Table:
    """The outcomes and weights. The one column beside the weights may have any header."""
    columns = {"outcome": [*OUTCOME], "weight": [*WEIGHT]}
    with contextlib.suppress(ValueError):
        table = parse_table(name, content, columns, optional=["outcome"], headerless=True)
        (other,) = table.unused
        letter = is_number(other)  # as in "p, 2"
        if "outcome" not in table.cells and not letter and folded(other) not in WEIGHT:
            columns["outcome"].append(other)
    table = parse_table(name, content, columns, headerless=True)
    row, weight = table.cells.index[0], table.sound(table.cells["weight"]).iloc[0]
    if weight and not is_number(weight):
        mend = "is a header, call the columns 'outcome' and 'weight'"
        if table.headed:
            mend = "holds units, delete it"
        table.refuse(
            row, f"the weight is {quoted(weight)}. If this row {mend}; otherwise write a number."
        )
    return table


def _every_row(table: Table, content: str | bytes, spelled: Mapping[str, Any]) -> Table:
    """A single column, with no draw passed over as a title, a header or an empty row."""
    rows = table.cells.index
    if _is_unbroken(table):
        return table
    try:
        bare = parse_table(table.name, content, {"outcome": ["\0"]}, headerless=True)
    except ValueError:  # A title has several cells.
        bare = table
    texts = bare.cells["outcome"]
    header = texts.index[texts == table.headers.get("outcome")]
    if len(header) and any(text in spelled for text in texts[texts.index < header[0]]):
        return bare  # That was no header, but a draw such as "value" among others.
    if (
        len(header) > 1
        and folded(table.headers["outcome"]) == "draw"
        and not all(map(is_number, spelled))
    ):
        table.refuse(
            header[1],
            f"{quoted(texts[header[1]])} could be a draw or a repeat of the header. If it is a "
            "draw, put a row 'outcome' at the top; otherwise delete the repeats.",
        )
    data = texts.index[texts.index >= rows[0]]
    steps = np.diff(data)
    lost = data[:-1][(steps > 1) & ~data[1:].isin(header)]  # Joined files may be spaced apart.
    if len(lost) and set(steps) != {2}:
        table.refuse(
            lost[0] + 1,
            "the draw is empty. If the function returned nothing, write None; otherwise delete the "
            "empty rows.",
        )
    return table


def _refuse_the_first_word(table: Table, expected: str) -> None:
    """An unknown header, or a unit under the header, would fail the function for nothing."""
    row, text = table.cells.index[0], table.cells["outcome"].iloc[0]
    if not table.headed:
        table.refuse(
            row,
            f"{quoted(text)} is neither a known header nor {expected}. If it is a header, rename "
            "it 'outcome'; if it is a draw, put a row 'outcome' above it.",
        )
    if folded(text) not in NOTHING and not is_number(text):
        table.refuse(
            row,
            f"{quoted(text)} is not {expected}. If it is a unit, delete the row; if it is a "
            "header, delete the rows above and head the draws 'outcome'; if it is a draw, the "
            "function is wrong.",
        )


def _refuse_a_tally(table: Table, draws: list[Any], spread: bool) -> None:
    """Read as draws, a tally or a row counter has each outcome equally often, and may pass."""
    counts = [header for header in table.unused if folded(header) in COUNT]
    rising = all(type(a) is int and a + 1 == b for a, b in pairwise(draws))
    counter = rising if spread else len(set(draws)) == len(draws)
    if counts or (counter and len(draws) > 2):
        ours = table.headers["outcome"]
        raise ValueError(
            f"{table.name} has {quoted(ours)} beside {quoted([*counts, *table.unused][0])}, so it "
            "looks like a tally or a row counter. Give a row for each draw, in one column headed "
            "'outcome'."
        )


def _number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)
