"""Which counts broke their bounds, and by how much, in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import rel_entr

from howsure._base.words import count, how_often
from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import Reference
from howsure.randomness._bounds.multinomial import Box, at_least, at_most

MOST_COUNTS, MOST_TOTALS = 8, 3  # to list. Neighbouring running totals say much the same.


@dataclass(frozen=True, eq=False)
class Faults:
    """Counts of which at least one, or one running total, is out of its bounds."""

    reference: Reference
    box: Box
    counts: Counts

    def worst(self) -> str:
        """A clause about the outcome that is most to blame."""
        cell = self._blamed
        return (
            f"{self.reference.names[cell]} came up {count(self.counts[cell], 'time')} where "
            f"{self._expected[cell]:,.1f} were expected"
        )

    def listing(self) -> str:
        """A line for each of the least likely counts."""
        most = MOST_TOTALS if self.box.cumulative else MOST_COUNTS
        lines = [self._line(cell) for cell in self._broken[:most]]
        if len(self._broken) > most:
            lines.append(f"  and {len(self._broken) - most:,} more")
        return "\n".join(lines)

    @cached_property
    def _expected(self) -> Floats:
        return self.box.draws * self.reference.chances

    @cached_property
    def _seen(self) -> Counts:
        """What the bounds are on."""
        return np.cumsum(self.counts) if self.box.cumulative else self.counts

    @cached_property
    def _watched(self) -> Floats:
        return self.box.watched(self.reference.chances)

    @cached_property
    def _luck(self) -> Floats:
        """For each bound, the chance that a correct function goes as far to that side."""
        so_few = at_most(self._seen, self.box.draws, self._watched)
        so_many = at_least(self._seen, self.box.draws, self._watched)
        return np.minimum(so_few, so_many)

    @cached_property
    def _broken(self) -> list[int]:
        """The cells whose bounds are broken, the least likely first."""
        cells = np.flatnonzero(self.box.broken(self._seen))
        share, right = self._seen / self.box.draws, self._watched
        # Chernoff's exponent ranks those whose chances are too small for a float.
        surprise = rel_entr(share, right) + rel_entr(1 - share, 1 - right)
        return sorted(map(int, cells), key=lambda cell: (self._luck[cell], -surprise[cell]))

    @property
    def _blamed(self) -> int:
        if not self.box.cumulative:
            return self._broken[0]
        # A running total does not say which outcome is at fault.
        return int(np.argmax((self.counts - self._expected) ** 2 / (self._expected + 1)))

    def _line(self, cell: int) -> str:
        box, seen = self.box, self._seen[cell]
        name = self.reference.up_to(cell) if box.cumulative else self.reference.names[cell]
        side = "few" if seen < box.lower[cell] else "many"
        return (
            f"  {name}: seen {count(seen, 'time')}, expected "
            f"{box.draws * self._watched[cell]:,.1f} (allowed {box.lower[cell]:,} to "
            f"{box.upper[cell]:,}); so {side} by chance {how_often(self._luck[cell])}"
        )
