"""What a test's bounds cannot see: how far a function may be off and still pass."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from howsure._base.words import percent, rounded, rounded_up
from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import Reference
from howsure._stats.intervals import Intervals
from howsure.randomness._bounds.multinomial import Box


@dataclass(frozen=True, eq=False)
class BlindSpot:
    """A function beyond it keeps the bounds with chance `miss` at most."""

    reference: Reference
    box: Box
    miss: float

    @cached_property
    def _watched(self) -> tuple[Floats, Floats]:
        return self.box.unnoticed(self.miss)

    @property
    def cells(self) -> tuple[Floats, Floats]:
        """The lowest and highest chance of each cell."""
        low, high = self._watched
        if not self.box.cumulative:
            return low, high
        return (low - np.append(0, high[:-1])).clip(0), high - np.append(0, low[:-1])

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """The lowest and highest chance of each cell and those before it together."""
        low, high = self._watched
        if self.box.cumulative:
            return low, high
        least, most = np.cumsum(low), np.cumsum(high)  # The cells' errors may all lean one way.
        return np.maximum(least, 1 - (most[-1] - most)), np.minimum(most, 1 - (least[-1] - least))

    @property
    def stray(self) -> float:
        """The highest chance of an impossible outcome."""
        return -math.expm1(math.log(self.miss) / self.box.draws)

    @cached_property
    def size(self) -> float:
        """How far an outcome's chance may be off; for ranges, that of being below a value."""
        single, top = self.reference.single, self.reference.chances
        bottom = top * single  # A value in a wider cell may have next to no chance.
        low, high = self.totals if self.reference.spread else self.cells
        if self.reference.spread:  # Between two cuts, both curves only rise.
            top, bottom = np.cumsum(top), np.cumsum(top) - top + bottom
            low = np.where(single, low, np.append(0, low[:-1]))
        return min(1.0, float(max((high - bottom).max(), (top - low).max(), self.stray)))

    @property
    def relative(self) -> Floats:
        """How far each cell's chance may be off, as a fraction of that chance."""
        lowest, highest = self.cells
        chances = self.reference.chances
        return np.maximum(highest - chances, chances - lowest) / chances

    @property
    def _missable(self) -> Counts:
        """The cells in which a count of zero keeps the bounds."""
        before = np.append(0, self.box.upper[:-1]) if self.box.cumulative else 0
        return np.flatnonzero(self.box.lower <= before)

    def _relative_words(self) -> str:
        commonest = self.relative[self.reference.chances.argmax()]
        least, most = (percent(rounded_up(off)) for off in (commonest, self.relative.max()))
        if least == most:
            return f"an outcome's chance may be off by up to {most} of itself"
        rare = "rarer ones by more" if len(self._missable) else f"the rarest by {most}"
        return f"the commonest outcome's chance may be off by up to {least} of itself ({rare})"

    def words(self, false_alarm: float, how: str, relative: bool) -> str:
        """The sentences. `how` says what else it takes, besides draws, to catch an absence."""
        reference, off = self.reference, f"may be off by up to {rounded_up(self.size):g}"
        if reference.spread:
            return (
                f"Blind spot: the chance of being below some value {off} and go unnoticed, and so "
                f"may any fault inside one of the {len(reference.outcomes):,} ranges counted."
            )
        what = f"an outcome's chance {off}"
        if relative and len(reference.outcomes) > 1:
            what = self._relative_words()
        words = f"Blind spot: {what} and go unnoticed"
        free = self._missable
        if not len(free):
            return f"{words}."
        chances = reference.chances[free]
        name = f"{reference.names[free[chances.argmax()]]} ({percent(chances.max())})"
        which, it = name, "that"
        if len(free) > 1:
            which, it = f"any of {len(free):,} outcomes, such as {name}", "that one"
        enough, for_all = (
            rounded(rounded_up(draws_to_see(p, len(reference.outcomes), false_alarm)))
            for p in (chances.max(), chances.min())
        )
        offer = f"{enough} draws would catch {it}"
        if enough == for_all and len(free) > 1:
            offer = f"{enough} draws would catch any"
        elif enough != for_all and not isinstance(reference, Intervals):  # whose tails never end
            offer += f", and {for_all} any"
        return f"{words}, and so may the absence of {which}. {offer}{how}."


def draws_to_see(chance: float, outcomes: int, false_alarm: float) -> int:
    """So many draws show an outcome so surely that fitted bounds can insist on it."""
    level = 0.99 * false_alarm / (4 * outcomes)  # two sides, in two tests
    return math.ceil(math.log(level) / math.log1p(-np.clip(chance, 1e-300, 1 - 1e-9)))
