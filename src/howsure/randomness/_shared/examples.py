"""A blind spot as an example that a reader can picture, and never as a distance."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

from howsure._base.words import percent


def anywhere(low: float, high: float, chance: float) -> str:
    """How often an outcome may come up unnoticed. The ends are rounded outward.

    >>> anywhere(0.12161, 0.21519, 1 / 6)
    'anywhere from 12.1% to 21.6% of the time, not 16.7%'
    >>> anywhere(0, 0.00212, 0.001)
    'anywhere from 0% to 0.22% of the time, not 0.1%'
    """
    gap = max(high - chance, chance - low)
    least, most = _percent(low, gap, ROUND_FLOOR), _percent(high, gap, ROUND_CEILING)
    return (
        f"anywhere from {least} to {most} of the time, not {shares_apart(chance + gap, chance)[1]}"
    )


def shares_apart(wrong: float, right: float) -> tuple[str, str]:
    """Two chances with the digits that show their difference.

    >>> shares_apart(0.18, 1 / 6), shares_apart(0.50012, 0.5)
    (('18%', '16.7%'), ('50.012%', '50%'))
    """
    gap = abs(wrong - right)
    return _percent(wrong, gap, ROUND_HALF_EVEN), _percent(right, gap, ROUND_HALF_EVEN)


def _percent(chance: float, gap: float, rounding: str) -> str:
    """A percentage to a tenth, or more finely if the gap would not have two digits."""
    places = max(1, -1 - math.floor(math.log10(gap or 1) + 1e-9))
    number = Decimal(f"{100 * chance:.12g}").quantize(Decimal(10) ** -min(places, 12), rounding)
    if rounding == ROUND_HALF_EVEN and number in (0, 100):
        return percent(chance)
    return f"{number.normalize():f}%"
