"""Dice as people write them, such as 4d6kh3 + 2, with the exact ways to roll each total."""

import re
from dataclasses import dataclass
from itertools import accumulate
from math import comb

from howsure._base.words import quoted

MOST_DICE, MOST_FACES = 99, 1000
MOST_KEPT = 1000  # the highest total, together, of the rolls in which some dice are dropped
LONGEST = 200  # letters

_DICE = r"([0-9]*)d([0-9]+|%)(?:(kh|kl|dh|dl|k|d)([0-9]*))?"
_TERM = rf"(?:{_DICE}|[0-9]+)"
_SUM = re.compile(rf"[-+]?\s*{_TERM}(?:\s*[-+]\s*{_TERM})*")


class Ways(dict[int, int]):
    """The ways to roll each total. They are exact, however much they look like counts of draws."""


@dataclass(frozen=True)
class _Roll:
    """One term: so many dice, of which the highest or the lowest are kept."""

    sign: int
    dice: int
    faces: int
    kept: int
    highest: bool


def is_dice(text: object) -> bool:
    """Whether this is text that has the form of dice. It may still be beyond the limits."""
    if not isinstance(text, str) or len(text.strip()) > LONGEST:
        return False
    return "d" in text.lower() and _SUM.fullmatch(_tidy(text)) is not None


def dice(text: str) -> Ways:
    """Return the number of ways to roll each total with some dice.

    Wherever a reference is taken, the text itself will do. Call this to see or change the weights.

    Parameters
    ----------
    text : str
        Dice and whole numbers, added or subtracted: ``3d6``, ``d20+2``, ``2d6-d4`` or ``d%``. After
        a roll, ``kh3`` or ``k3`` keeps the highest three and ``kl3`` the lowest; ``dl1`` or ``d1``
        drops the lowest one and ``dh1`` the highest. The limits are 99 dice of 1,000 faces. Rolls
        that drop dice may together come to at most 1,000.

    Returns
    -------
    dict
        Each total with the number of ways to roll it, which is a reference.

    Examples
    --------
    >>> from howsure import randomness
    >>> randomness.dice("2d4kh1+10")
    {11: 1, 12: 3, 13: 5, 14: 7}
    """
    rolls, lowest = _parsed(text)
    _refuse_too_many(text, rolls)
    ways = [1]
    for roll in sorted(rolls, key=lambda roll: roll.kept == roll.dice):  # The dear sums go first.
        lowest += roll.kept if roll.sign > 0 else -roll.kept * roll.faces
        if roll.kept == roll.dice:
            for _ in range(roll.dice):
                ways = _with_a_die(ways, roll.faces)
        else:
            best = _highest(roll.dice, roll.faces, roll.kept)
            # The lowest dice mirror the highest, and a subtraction mirrors them again.
            ways = _added(ways, best if roll.highest == (roll.sign > 0) else best[::-1])
    return Ways(enumerate(ways, lowest))


def _tidy(text: str) -> str:
    return text.strip().lower().replace("\N{MINUS SIGN}", "-")


def _parsed(text: str) -> tuple[list[_Roll], int]:
    """The rolls, and the sum of the plain numbers."""
    if not is_dice(text):
        raise ValueError(f"Cannot read {quoted(text)} as dice; write 3d6, 4d6kh3 or d20+2.")
    rolls, constant = [], 0
    for mark, term in re.findall(r"([-+]?)([^-+]+)", "".join(_tidy(text).split())):
        sign = -1 if mark == "-" else 1
        parts = re.fullmatch(_DICE, term)
        if parts is None:
            constant += sign * int(term)
            continue
        number, rule, chosen = int(parts[1] or 1), parts[3] or "", int(parts[4] or 1)
        faces = 100 if parts[2] == "%" else int(parts[2])
        kept = number
        if rule:
            kept = chosen if rule.startswith("k") else number - chosen
        if not faces or not 1 <= kept <= number:
            raise ValueError(
                f"Cannot roll {quoted(term)}; give the dice at least one face, and keep from one "
                "of them to all."
            )
        rolls.append(_Roll(sign, number, faces, kept, highest=rule not in ("kl", "dh")))
    return rolls, constant


def _refuse_too_many(text: str, rolls: list[_Roll]) -> None:
    if sum(roll.dice for roll in rolls) > MOST_DICE or any(r.faces > MOST_FACES for r in rolls):
        raise ValueError(
            f"{quoted(text)} is too large; the limit is {MOST_DICE} dice of {MOST_FACES:,} faces."
        )
    if sum(roll.kept * roll.faces for roll in rolls if roll.kept < roll.dice) > MOST_KEPT:
        raise ValueError(
            f"{quoted(text)} is too large; the limit is a total of {MOST_KEPT:,} from the rolls "
            "that drop dice."
        )


def _with_a_die(ways: list[int], faces: int) -> list[int]:
    """A new total comes from any of the `faces` totals before it."""
    up_to = list(accumulate(ways + [0] * (faces - 1)))
    return [high - low for high, low in zip(up_to, [0] * faces + up_to, strict=False)]


def _added(one: list[int], other: list[int]) -> list[int]:
    ways = [0] * (len(one) + len(other) - 1)
    for i, first in enumerate(one):
        for j, second in enumerate(other):
            ways[i + j] += first * second
    return ways


def _highest(number: int, faces: int, kept: int) -> list[int]:
    """The ways to each total of the highest dice, from the least total up.

    Each roll is counted once, by the lowest face that is kept and the number of dice above that.
    """
    ways = [0] * (kept * (faces - 1) + 1)
    for face in range(1, faces + 1):
        totals_above = [1]
        for above in range(kept if face < faces else 1):
            rest = number - above  # None of them is over `face`, and enough of them show it.
            at_face = range(kept - above, rest + 1)
            rest_ways = sum(comb(rest, ties) * (face - 1) ** (rest - ties) for ties in at_face)
            orders = comb(number, above) * rest_ways
            for place, each in enumerate(totals_above, kept * (face - 1) + above):
                ways[place] += orders * each
            totals_above = _with_a_die(totals_above, faces - face)
    return ways
