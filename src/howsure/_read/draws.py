"""References and draws from users' tables."""

import re
from collections.abc import Hashable
from fractions import Fraction
from typing import Any

from howsure._base.arguments import parse_number
from howsure._base.words import quoted
from howsure._read.tables import Source, parse_table, read_source, read_table
from howsure._stats.distributions import Distribution, shares
from howsure._stats.intervals import Intervals, reference_of

OUTCOME = ("outcome", "draw", "value", "result", "sample", "roll", "outcomes", "draws", "values")
WEIGHT = ("weight", "probability", "count", "chance", "share", "frequency", "weights", "p")


def read_reference(path: Source) -> dict[Hashable, Fraction]:
    """Read what a random function should do from a table of outcomes and weights.

    Parameters
    ----------
    path : path or open file
        A table (CSV, TSV or xlsx) with the columns `outcome` and `weight`; headers such as value,
        probability and count work too. With just those two columns it needs no header, and may be
        parted by colons or spaces. A weight may be written 3, 0.25, 25% or 1/4.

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
    table = read_table(path, {"outcome": OUTCOME, "weight": WEIGHT}, headerless=True)
    texts, weights = table.unique("outcome"), table.filled("weight")
    numbers = table.numbers(weights)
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
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,17})([.,]\d+)?", text) for text in texts):
        values = list(map(table.numbers(texts).__getitem__, texts))
        if len(set(values)) == len(values):  # 1.1 and 1.10 would be versions
            outcomes = list(map(_number, values))
    reference = dict(zip(outcomes, amounts, strict=True))
    shares(table.name, reference)
    return reference


def read_draws(path: Source, reference: Distribution, *, column: str | None = None) -> list[Any]:
    """Read a column of draws from a table, to give to `Bounds.check`.

    Parameters
    ----------
    path : path or open file
        A table (CSV, TSV or xlsx) with a row for each draw. A single column needs no header.
    reference : mapping or SciPy distribution
        What a correct function does. It settles whether a cell such as 1 is a number or text.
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
    cells = reference_of(reference)
    listing = not isinstance(cells, Intervals)
    spelled = {str(outcome): outcome for outcome in cells.outcomes if listing}
    names = [column] if column else [name for name in OUTCOME if name not in spelled]
    name, content = read_source(path)
    table = parse_table(name, content, {"outcome": names}, headerless=column is None)
    texts = table.filled("outcome")
    if cells.ordered:
        # Where every outcome is whole, a comma is a stray separator, not a decimal mark.
        marks = ".," if cells.spread or any(o % 1 for o in spelled.values()) else "."
        others = texts.drop_duplicates()
        others = others[
            [
                t not in spelled and any(parse_number(t, m) is not None for m in marks)
                for t in others
            ]
        ]
        spelled |= {text: _number(value) for text, value in table.numbers(others).items()}
    draws = [spelled.get(text, text) for text in texts.tolist()]
    if not table.headed and cells.count(draws[:1])[1]:
        table.refuse(
            texts.index[0],
            f"{quoted(texts.iloc[0])} is neither a known header nor an outcome in the reference; "
            "head the column of draws 'outcome'.",
        )
    if table.unused and not (column or cells.spread) and len(texts) > 2 and texts.is_unique:
        raise ValueError(
            f"{name} has each {table.headers['outcome']} just once, beside "
            f"{quoted(table.unused[0])}, so it looks like a tally or a row counter. Give a row for "
            "each draw, and head the draws 'outcome'."
        )
    return draws


def _number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)
