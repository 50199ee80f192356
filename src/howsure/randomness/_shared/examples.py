"""A blind spot as an example that a reader can picture, and never as a distance."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from typing import NamedTuple

from howsure._base.words import percent


class Example(NamedTuple):
    """A wrong chance of one outcome that could pass, and a worse one that is sure to be caught.

    >>> print(Example(right=1 / 6, passes=0.18049, caught=0.19411).could_pass("gives 6", "draws"))
    gives 6 in 18% of its draws, not 16.7%, could pass (at 19.5% it is caught)
    """

    right: float
    passes: float
    caught: float

    def shares(self, unit: str) -> str:
        """The wrong chance, rounded toward the right one, and then the right one."""
        gap = abs(self.passes - self.right)
        passes = _percent(self.passes, gap, ROUND_FLOOR if self._is_high else ROUND_CEILING)
        return f"in {passes} of its {unit}, not {_percent(self.right, gap, ROUND_HALF_EVEN)}"

    def could_pass(self, does: str, unit: str) -> str:
        """A clause to follow "a function that". What is caught is rounded away from the right."""
        clause = f"{does} {self.shares(unit)}, could pass"
        rounding = ROUND_CEILING if self._is_high else ROUND_FLOOR
        caught = _percent(self.caught, abs(self.passes - self.right), rounding)
        if caught in ("0%", "100%"):  # No chance is so far off that it is sure to be caught.
            return clause
        return f"{clause} (at {caught} it is caught)"

    @property
    def _is_high(self) -> bool:
        return self.caught > self.right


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
