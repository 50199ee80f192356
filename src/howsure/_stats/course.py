"""The course of a series: the steps and drifts that no noise, of any shape, explains as well.

docs/history-methods.md has the stages.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.moves import Fitter, Move, Moves, curve, cuts_of, ramps_of, steps_at
from howsure._stats.ramps import NARROWEST, Search, blur_of, despiked, prices
from howsure._stats.segments import (
    SHORTEST,
    Segments,
    cut_at,
    level_medians,
    proposed,
    segments,
    step_price,
)
from howsure._stats.wander import memory_of, misfit_of_any_shape

# What confirming a move costs beyond its price, with no memory and for each unit; by simulation.
NO_MEMORY, MEMORY = -2, 15
FLAT = 0.2  # of the steepest slope, under which a stretch that hardly moves is no part of a drift


@dataclass(frozen=True)
class Course:
    """A series as a trend, plus levels, plus noise."""

    steps: Segments  # of the series less its trend
    ramps: Moves
    trend: Floats  # the sum of the ramps
    # The course that normal noise would have left, if noise of another shape explained some of it.
    suspected: "Course | None" = None

    @cached_property
    def fitted(self) -> Floats:
        """The series without its noise."""
        return self.trend + np.repeat(self.steps.levels, np.diff(self.steps.edges))

    @cached_property
    def drifts(self) -> list[Move]:
        """The stretches in which the trend keeps going one way, however it bends."""
        corners = sorted({place for ramp in self.ramps for place in ramp})
        pieces = [Move(*ends) for ends in pairwise(corners)]
        slopes = [self.size(piece) / (piece.end - piece.start) for piece in pieces]
        drifts: list[Move] = []
        for piece, slope in zip(pieces, slopes, strict=True):
            gentle = abs(slope) < FLAT * max(map(abs, slopes))
            if gentle and abs(self.size(piece)) <= self._within_chance(piece, piece):
                continue
            if drifts and drifts[-1].end == piece.start and slope * self.size(drifts[-1]) > 0:
                drifts[-1] = Move(drifts[-1].start, piece.end)
            else:
                drifts.append(piece)
        return [drift for drift in drifts if not drift.sudden]

    @cached_property
    def moves(self) -> list[Move]:
        """The steps and the drifts, in order."""
        return sorted([*steps_at(self.steps.cuts), *self.drifts])

    def size(self, move: Move) -> float:
        """How far a step or a drift rises, apart from any other that happens meanwhile."""
        rise = self.trend[move.end] - self.trend[move.start]
        if move.sudden and move.end in self.steps.cuts:
            rise = self.fitted[move.end] - self.fitted[move.start] - rise
        return float(rise)

    def stands(self, move: Move) -> bool:
        """Whether it is a rise that later moves have not undone."""
        rise = left = self.size(move)
        if rise <= 0:
            return False
        for later in self.moves:
            # The ends of a drift are known only roughly.
            if later != move and later.end > move.start and later.start >= move.end - NARROWEST:
                left += self.size(later)
                if left < rise and left <= self._within_chance(move, later):
                    return False
        return True

    def margin(self, step: int) -> float:
        """Half the width of a 95% interval for a step's size, which a ramp makes less certain."""
        if not self.ramps:
            return self.steps.margin(step)
        fitter = Fitter(self.steps.values, self.steps.memory, self.steps.share)
        steps = steps_at(self.steps.cuts)
        alone, among_ramps = (fitter.fitted(m)[1][step, step] for m in (steps, steps + self.ramps))
        return self.steps.margin(step) * math.sqrt(among_ramps / alone)

    def _within_chance(self, first: Move, last: Move) -> float:
        """How far noise may set the level before one move from the level after another."""
        before, after = self._lengths(first)[0], self._lengths(last)[1]
        return self.steps.beyond_chance * self.steps.error(before, after) + 1e-12

    def _lengths(self, move: Move) -> tuple[int, int]:
        """How many values tell the level before a move, and how many the level after it."""
        edges = self.steps.edges
        if move.sudden and move.end in self.steps.cuts:
            place = edges.index(move.end)
            return move.end - edges[place - 1], edges[place + 1] - move.end
        length = max(SHORTEST, (move.end - move.start) // 4)  # as for the ends of a fitted line
        return length, length


def course(values: Floats, false_alarm: float) -> Course:
    """The steps and drifts of a series of finite values.

    If the values are exchangeable, there is any with a chance of at most `false_alarm`, since
    nothing is looked for unless ranks propose a first cut.
    """
    cuts = proposed(values, false_alarm)
    steps = segments(values, cuts, false_alarm)
    suspected = Course(steps, (), np.zeros(len(values)))
    if not cuts:
        return suspected
    price = step_price(len(values), false_alarm)
    moves, calm = steps_at(steps.cuts), steps.values
    cost, confirmed = _confirmed(moves, values, calm, price)
    sloped = _with_ramps(values, moves, false_alarm)
    if sloped:
        smooth = despiked(values)
        sloped_cost, kept = _confirmed(sloped, values, smooth, price)
        # The ramps won under normal noise, so steps alone must now win clearly.
        if sloped_cost < cost + price / 2:
            moves, calm, confirmed = sloped, smooth, kept
            suspected = _made_of(moves, values, calm, false_alarm)
    if len(confirmed) == len(moves):
        return suspected
    return replace(_made_of(confirmed, values, calm, false_alarm), suspected=suspected)


def _with_ramps(values: Floats, steps: Moves, false_alarm: float) -> Moves:
    """Ramps, and the steps beside them; or nothing, if these steps alone do as well."""
    size = len(values)
    if size <= NARROWEST:
        return ()
    calm = despiked(values)
    search = Search(calm, step_price(size, false_alarm))
    found = search.best(steps)
    if not ramps_of(found):
        return ()
    # Ranks find brief levels better than the search does, once the trend is out of their way.
    level = values - _trend(found, calm)
    cuts = list(segments(level, proposed(level, false_alarm), false_alarm).cuts)
    for cut in cuts_of(found):
        if all(abs(cut - other) >= SHORTEST for other in cuts):
            cuts.append(cut)
    return search.thinned(ramps_of(found) + steps_at(cuts))[1]


def _confirmed(moves: Moves, values: Floats, calm: Floats, price: float) -> tuple[float, Moves]:
    """The moves that still pay when the noise may have any shape, and their cost.

    Their sizes come from the calm values, which have no spikes.
    """
    grain, blur = float(np.diff(np.unique(values)).min()), blur_of(values)

    def cost(kept: Moves, sizes: Floats) -> float:
        fitted = curve(len(values), kept, sizes)
        residuals = values - fitted
        misfit = misfit_of_any_shape(residuals, grain, blur)
        cuts = cuts_of(kept)
        if cuts:  # In skewed noise, medians may line the levels up better.
            lined_up = residuals - level_medians(residuals, cuts)
            misfit = min(misfit, misfit_of_any_shape(lined_up, grain, blur))
        # The longer the memory, the more does one large shock look like a step.
        extra = NO_MEMORY + MEMORY * max(0, memory_of(calm - fitted))
        return misfit + prices(kept) * (price + extra)

    fitter = Fitter(calm).retuned(moves)
    best = fitter.cheapest(moves, cost)
    # A real move may have been dropped before a burst that is larger.
    for move in moves:
        if move not in best[1] and len(moves) > len(best[1]) + 1:
            more = tuple(sorted([*best[1], move]))
            best = min(best, (cost(more, fitter.fitted(more)[0]), more))
    return best


def _made_of(moves: Moves, values: Floats, calm: Floats, false_alarm: float) -> Course:
    trend = _trend(moves, calm)
    return Course(cut_at(values - trend, cuts_of(moves), false_alarm), ramps_of(moves), trend)


def _trend(moves: Moves, calm: Floats) -> Floats:
    """The part of the fitted moves that is not sudden."""
    sizes, _ = Fitter(calm).retuned(moves).fitted(moves)
    gradual = np.array([not move.sudden for move in moves], bool)
    return curve(len(calm), ramps_of(moves), sizes[gradual])
