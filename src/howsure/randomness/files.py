"""References and draws from users' tables."""

import re
from collections.abc import Hashable
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any

from howsure.arguments import parse_number
from howsure.randomness.reference import Distribution, shares
from howsure.words import quoted

if TYPE_CHECKING:
    from howsure.tables import Source

OUTCOME = ("outcome", "draw", "value", "result", "sample", "roll", "outcomes", "draws", "values")
WEIGHT = ("weight", "probability", "count", "chance", "share", "frequency", "weights", "p")


def read_reference(path: "Source") -> dict[Hashable, Fraction]:
    """Outcomes and weights, from a table with those two columns. The header may be left out.

    Outcomes stay text unless all are plain numbers. A weight may be written 3, 0.25, 25% or 1/4.

    >>> from io import StringIO
    >>> read_reference(StringIO("heads: 1/4\\ntails: 75%"))
    {'heads': Fraction(1, 4), 'tails': Fraction(3, 4)}
    """
    from howsure.tables import read_table

    table = read_table(path, {"outcome": OUTCOME, "weight": WEIGHT}, headerless=True)
    texts, weights = table.unique("outcome"), table.filled("weight")
    numbers = table.numbers(weights)
    for row, text in weights.items():
        if numbers[text] < 0:
            table.refuse(row, f"the weight is {text}; give 0 or more.")
    outcomes: list[Any] = list(texts)
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,17})([.,]\d+)?", text) for text in texts):
        values = list(map(table.numbers(texts).__getitem__, texts))
        if len(set(values)) == len(values):  # 1.1 and 1.10 would be versions
            outcomes = list(map(_number, values))
    reference = {outcome: numbers[text] for outcome, text in zip(outcomes, weights, strict=True)}
    shares(table.name, reference)
    return reference


def read_draws(path: "Source", reference: Distribution, *, column: str | None = None) -> list[Any]:
    """A column of draws, each as the reference's outcome that it spells, or else as it is written.

    The column is the one named, or one headed outcome, draw, value or the like. A file with a
    single column needs no header.
    """
    from howsure.tables import read_table

    outcomes = list(shares("reference", reference))
    spelled = {str(outcome): outcome for outcome in outcomes}
    names = [column] if column else [name for name in OUTCOME if name not in spelled]
    table = read_table(path, {"outcome": names}, headerless=column is None)
    texts = table.filled("outcome")
    if all(isinstance(outcome, Real) for outcome in outcomes):
        numeric = texts.drop_duplicates()
        numeric = numeric[[bool({parse_number(t), parse_number(t, ",")} - {None}) for t in numeric]]
        for text, value in table.numbers(numeric[~numeric.isin(spelled)]).items():
            spelled[text] = _number(value)
    if not table.headed and texts.iloc[0] not in spelled:
        table.refuse(
            texts.index[0],
            f"{quoted(texts.iloc[0])} is neither a known header nor an outcome in the reference; "
            "head the column 'outcome'.",
        )
    return [spelled.get(text, text) for text in texts.tolist()]


def _number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)
