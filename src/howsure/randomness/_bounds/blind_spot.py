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
from howsure.randomness._shared.examples import anywhere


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

    def widest(self) -> str:
        """What a function may give unnoticed, at the outcome or value where that is the most."""
        chances = self.reference.chances
        lowest, highest = self.totals if self.reference.spread else self.cells
        right = np.cumsum(chances) if self.reference.spread else chances
        return self._gives(int(np.maximum(highest - right, right - lowest).round(12).argmax()))

    def _gives(self, cell: int) -> str:
        reference = self.reference
        if reference.spread:
            (lowest, highest), name = self.totals, reference.up_to(cell)
            chance = reference.chances[: cell + 1].sum()
        else:
            (lowest, highest), name = self.cells, reference.names[cell]
            chance = reference.chances[cell]
        return f"gives {name} {anywhere(lowest[cell], highest[cell], chance)}"

    def example(self, relative: bool) -> str:
        """A clause on what may go unnoticed; if `relative`, in the rarest outcome too."""
        reference, missable = self.reference, self._missable
        clause = f"a function that {self.widest()}, could pass"
        if reference.spread:
            ranges = f"{len(reference.outcomes):,} ranges"
            return f"{clause}, and so could any fault inside one of the {ranges} counted"
        if len(missable):
            likeliest = missable[reference.chances[missable].argmax()]
            absent = f"{reference.names[likeliest]} ({percent(reference.chances[likeliest])})"
            if len(missable) > 1:
                absent = f"one of {len(missable):,} outcomes, such as {absent}"
            return f"{clause}, and so could one that never gives {absent}"
        if relative and reference.chances.min() < reference.chances.max() / 2:
            rarest = self._gives(int(reference.chances.argmin()))
            return f"{clause}, and so could one that {rarest}"
        return clause

    def offer(self, false_alarm: float) -> str:
        """A clause with the draws that would catch the absence that `example` names, if any."""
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
