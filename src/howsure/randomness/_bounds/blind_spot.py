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
from howsure.randomness._shared.examples import Example

Limits = tuple[Floats, Floats]  # the lowest and the highest


@dataclass(frozen=True, eq=False)
class BlindSpot:
    """A function beyond it keeps the bounds with chance `miss` at most.

    See "The blind spot" in docs/randomness-methods.md, whose table has a row for each case here.
    """

    reference: Reference
    box: Box
    miss: float

    @cached_property
    def _counts(self) -> Box:
        """The bounds on each count, as two running totals, or the other counts, confine it."""
        box = self.box
        if box.cumulative:
            least = box.lower - np.append(0, box.upper[:-1])
            most = box.upper - np.append(0, box.lower[:-1])
        else:
            least = np.maximum(box.lower, box.draws - (box.upper.sum() - box.upper))
            most = np.minimum(box.upper, box.draws - (box.lower.sum() - box.lower))
        return Box(box.draws, least.clip(0, box.draws), most.clip(0, box.draws))

    @cached_property
    def cells(self) -> tuple[Floats, Floats]:
        """The lowest and highest chance of each cell."""
        return self._counts.unnoticed(self.miss)

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """The lowest and highest chance of each cell and those before it together."""
        low, high = self.box.unnoticed(self.miss)
        return (low, high) if self.box.cumulative else _added_up(low, high)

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
        return np.flatnonzero(self._counts.lower <= 0)

    def widest(self) -> tuple[str, Example]:
        """The outcome or value that may be furthest off, as in "gives 6", with its example."""
        right, (lowest, highest), _ = self._shown
        return self._at(int(np.maximum(highest - right, right - lowest).round(12).argmax()))

    @cached_property
    def _shown(self) -> tuple[Floats, Limits, Limits]:
        """For outcomes, or else for running totals: the chances, their limits, and the bounds."""
        chances, spread = self.reference.chances, self.reference.spread
        box = self.box if spread else self._counts
        bounds = box.lower / box.draws, box.upper / box.draws
        if not spread:
            return chances, self.cells, bounds
        return np.cumsum(chances), self.totals, bounds if box.cumulative else _added_up(*bounds)

    def _at(self, cell: int) -> tuple[str, Example]:
        """The example is a chance right on its bound, on the side that may be further off."""
        chances, limits, bounds = self._shown
        right = chances[cell]
        side = int(limits[1][cell] - right > right - limits[0][cell] - 1e-12)
        caught, passes = limits[side][cell], bounds[side][cell]
        if not 1e-9 < (passes - right) / (caught - right or 1) <= 1:  # The bound leaves no room.
            passes = (right + caught) / 2
        name = self.reference.up_to(cell) if self.reference.spread else self.reference.names[cell]
        return f"gives {name}", Example(float(right), float(passes), float(caught))

    def example(self, relative: bool) -> str:
        """A clause on what may go unnoticed; if `relative`, in the rarest outcome too."""
        reference, missable = self.reference, self._missable
        gives, widest = self.widest()
        clause = f"a function that {widest.could_pass(gives, 'draws')}"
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
            gives, rarest = self._at(int(reference.chances.argmin()))
            return f"{clause}, and one that {rarest.could_pass(gives, 'draws')}"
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


def _added_up(low: Floats, high: Floats) -> Limits:
    """The limits of running totals, from those of the cells. Their errors may all lean one way."""
    least, most = np.cumsum(low), np.cumsum(high)
    return np.maximum(least, 1 - (most[-1] - most)), np.minimum(most, 1 - (least[-1] - least))


def draws_to_see(chance: float, outcomes: int, false_alarm: float) -> int:
    """So many draws show an outcome so surely that fitted bounds can insist on it."""
    level = 0.99 * false_alarm / (4 * outcomes)  # two sides, in two tests
    return math.ceil(math.log(level) / math.log1p(-np.clip(chance, 1e-300, 1 - 1e-9)))
