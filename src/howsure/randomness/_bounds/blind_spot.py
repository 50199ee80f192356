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
    """A function beyond it keeps the bounds with chance `miss` at most.

    See "The blind spot" in docs/randomness-methods.md, whose table has a row for each case here.
    """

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
        single, chances = self.reference.single, self.reference.chances
        if self.reference.spread:
            # Between two cuts, the right curve and the wrong one both only rise.
            lowest, highest = self.totals
            lowest = np.where(single, lowest, np.append(0, lowest[:-1]))
            top = np.cumsum(chances)
            bottom = top - chances + np.where(single, chances, 0)
        else:
            lowest, highest = self.cells
            top = chances
            bottom = np.where(single, chances, 0)  # A value in a wider cell may have no chance.
        too_likely, too_rare = (highest - bottom).max(), (top - lowest).max()
        return min(1.0, float(max(too_likely, too_rare, self.stray)))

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

    def sentence(self, relative: bool) -> str:
        """What may go unnoticed; if `relative`, as a fraction of each outcome's chance."""
        reference, off = self.reference, f"may be off by up to {rounded_up(self.size):g}"
        if reference.spread:
            return (
                f"Blind spot: the chance of being below some value {off} and go unnoticed, and so "
                f"may any fault inside one of the {len(reference.outcomes):,} ranges counted."
            )
        what = f"an outcome's chance {off}"
        if relative and len(reference.outcomes) > 1:
            what = self._relative_words()
        missable = self._missable
        if not len(missable):
            return f"Blind spot: {what} and go unnoticed."
        likeliest = missable[reference.chances[missable].argmax()]
        absent = f"{reference.names[likeliest]} ({percent(reference.chances[likeliest])})"
        if len(missable) > 1:
            absent = f"any of {len(missable):,} outcomes, such as {absent}"
        return f"Blind spot: {what} and go unnoticed, and so may the absence of {absent}."

    def offer(self, false_alarm: float) -> str:
        """A clause with the draws that would catch the absence that `sentence` names, if any."""
        reference = self.reference
        chances = reference.chances[self._missable]
        if reference.spread or not len(chances):
            return ""
        for_likeliest, for_all = (
            rounded(rounded_up(draws_to_see(chance, len(reference.outcomes), false_alarm)))
            for chance in (chances.max(), chances.min())
        )
        if len(chances) == 1:
            return f"{for_likeliest} draws would catch that"
        if for_likeliest == for_all:
            return f"{for_all} draws would catch any"
        if isinstance(reference, Intervals):  # whose tails never end
            return f"{for_likeliest} draws would catch that one"
        return f"{for_likeliest} draws would catch that one, and {for_all} any"


def draws_to_see(chance: float, outcomes: int, false_alarm: float) -> int:
    """So many draws show an outcome so surely that fitted bounds can insist on it."""
    level = 0.99 * false_alarm / (4 * outcomes)  # two sides, in two tests
    return math.ceil(math.log(level) / math.log1p(-np.clip(chance, 1e-300, 1 - 1e-9)))
