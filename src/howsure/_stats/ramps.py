"""The ramps that explain a series better than steps do. See docs/history-methods.md."""

import functools
import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from howsure._stats.arrays import Counts, Floats
from howsure._stats.moves import Fitter, Move, Moves, curve, cuts_of, ramps_of, steps_at
from howsure._stats.segments import CLIP, SHORTEST
from howsure._stats.wander import Noise, normal_noise

NARROWEST = 2 * SHORTEST  # places that a ramp spans; anything quicker is a step
LONG = 4 * NARROWEST  # places, beyond which a ramp is not a sharp change
# These four were set by simulation.
DISTINCT = 250  # a ramp's width times its squared size in noise, under which it is like a step
CORNER = 4  # the extra price of each end of such a ramp that lies inside the series
JOLT = 0.7  # of the price, extra for a brief ramp, and for a sharp change within a long one
BEND = 0.5  # of the price, for each long ramp after the first, since curves are common
ROUNDS = 8  # of the search, each of which adds at most one move
BENDS = 6  # of the curve from which it starts
STAIRS = 10  # steps, from which an even staircase is a rounded ramp


def prices(moves: Moves) -> float:
    """How many times these moves pay the price of a step."""
    bends = max(0, len(_long(moves)) - 1)
    return len(moves) - bends + BEND * bends


def _long(moves: Moves) -> Moves:
    return tuple(move for move in moves if move.end - move.start > LONG)


def despiked(values: Floats) -> Floats:
    """The values, clipped near their running median, which follows both steps and ramps."""
    rises = np.diff(values)
    sd = np.quantile(abs(rises - np.median(rises)), 0.75) / ndtri(0.875) / math.sqrt(2)
    medians = np.median(sliding_window_view(values, 5), axis=1)
    first = medians[0] - np.median(rises[:NARROWEST]) * np.array([2, 1])
    last = medians[-1] + np.median(rises[-NARROWEST:]) * np.array([1, 2])
    medians = np.concatenate([first, medians, last])
    return np.clip(values, medians - CLIP * sd, medians + CLIP * sd)


def blur_of(values: Floats) -> float:
    """How much of the values is only rounding, which makes stairs of a slow and steady ramp."""
    gaps = np.diff(np.unique(values))
    changes = np.count_nonzero(np.diff(values))
    # Stairs mostly stand still, and seldom return to a value.
    if len(gaps) >= STAIRS and changes <= min(len(values) / 2, 3 * len(gaps)):
        return float(gaps.min())
    return 1e-7 * float(np.ptp(values))


class Search:
    """A greedy search for the moves that explain despiked values best, under normal noise."""

    def __init__(self, values: Floats, price: float) -> None:
        self._values, self._size, self._price = values, len(values), price
        self._blur = blur_of(values)
        self._plain = Fitter(values)
        self._one_more = functools.cache(self._with_one_more)

    def best(self, steps: Moves) -> Moves:
        """The cheapest of the models that grow from these steps, from one ramp and from a curve."""
        ramp = self._best_of(self._plain.beside(()), *_ramps(self._size))
        best = min(self._grown(steps), self._grown(self._settled(self._plain, (ramp,))))
        if steps and not ramps_of(best[1]):
            return best[1]
        # No single move may pay on the way to a curve, since wander explains what each leaves.
        step = self._best_of(self._plain.beside(_bends(self._size, 3 * BENDS)), *_steps(self._size))
        return min(best, self._grown((*_bends(self._size, BENDS), step)))[1]

    def thinned(self, moves: Moves) -> tuple[float, Moves]:
        """The moves that pay their price, and their cost."""
        return self._plain.retuned(moves).cheapest(moves, self._cost)

    def _cost(self, moves: Moves, sizes: Floats) -> float:
        residuals = self._values - curve(self._size, moves, sizes)
        noise = normal_noise(residuals, len(moves), self._blur)
        cost = noise.misfit + self._price * (prices(moves) + JOLT * _jolts(moves))
        for move, size in zip(moves, sizes, strict=True):
            if move.sudden:
                continue
            if move.end - move.start <= min(LONG, self._size / 4):
                cost += JOLT * self._price
            elif _like_a_step(move, size, noise):
                cost += CORNER * ((move.start > 0) + (move.end < self._size - 1))
        return cost

    def _grown(self, moves: Moves) -> tuple[float, Moves]:
        best = self.thinned(moves)
        for _ in range(ROUNDS):
            grown = self._one_more(best[1])
            if grown[0] > best[0] - 1:
                break
            best = grown
        return best

    def _with_one_more(self, moves: Moves) -> tuple[float, Moves]:
        """Add the best ramp, or the best step, whichever pays more."""
        fitter = self._plain.retuned(moves)
        left = fitter.beside(moves)
        best = math.inf, moves
        for starts, ends in _ramps(self._size), _steps(self._size):
            squares = left(starts, ends)
            if self._size * math.log(squares.max() / squares.min()) > self._price / 2:
                new = self._best_of(left, starts, ends, moves)
                best = min(best, self._tidied(fitter, tuple(sorted({*moves, new}))))
        return best

    def _tidied(self, fitter: Fitter, moves: Moves) -> tuple[float, Moves]:
        """Settle the ramps, and drop the moves that then no longer pay."""
        fitter = fitter.retuned(moves)
        best = fitter.cheapest(self._settled(fitter, moves), self._cost)
        # A step may only be making up for a ramp that starts or ends in the wrong place.
        for step in steps_at(cuts_of(best[1])):
            others = _without(best[1], step)
            if any(_near(step, ramp) for ramp in ramps_of(others)):
                best = min(best, fitter.cheapest(self._settled(fitter, others), self._cost))
        return best

    def _settled(self, fitter: Fitter, moves: Moves) -> Moves:
        """Put each ramp where it fits best beside the others."""
        for ramp in ramps_of(moves):
            others = _without(moves, ramp)
            left = fitter.beside(others)
            for _ in range(2):
                starts = np.arange(ramp.end - NARROWEST + 1)
                ramp = self._best_of(left, starts, np.full_like(starts, ramp.end), others)
                ends = np.arange(ramp.start + NARROWEST, self._size)
                ramp = self._best_of(left, np.full_like(ends, ramp.start), ends, others)
            moves = tuple(sorted({*others, ramp}))
        return moves

    def _best_of(
        self,
        left: Callable[[Counts, Counts], Floats],
        starts: Counts,
        ends: Counts,
        others: Moves = (),
    ) -> Move:
        corners = np.add(starts > 0, ends < self._size - 1, dtype=int)
        costs = self._size * np.log(left(starts, ends)) + CORNER / 2 * corners
        # Two ramps with corners side by side could cancel, and leave a step in disguise.
        crowded = np.zeros(self._size, bool)
        taken = [place for ramp in ramps_of(others) for place in ramp]
        for place in taken:
            crowded[max(0, place - NARROWEST + 1) : place + NARROWEST] = True
        crowded[[0, -1, *taken]] = False
        costs[(ends - starts > 1) & (crowded[starts] | crowded[ends])] = np.inf
        best = np.argmin(costs)
        return Move(int(starts[best]), int(ends[best]))


def _without(moves: Moves, dropped: Move) -> Moves:
    return tuple(move for move in moves if move != dropped)


def _like_a_step(ramp: Move, size: float, noise: Noise) -> bool:
    """Whether noise could well make a step look like this ramp."""
    lasting = noise.sd**2 * (1 + 2 * noise.share * noise.memory / (1 - noise.memory))
    return (ramp.end - ramp.start) * size**2 < DISTINCT * lasting


def _jolts(moves: Moves) -> int:
    """How many sharp changes lie within long ramps: steps, or corners that are close together."""
    ramps = _long(moves)
    jolts, last = 0, -math.inf
    for left, right in pairwise(sorted({place for move in moves for place in move})):
        within = any(start - NARROWEST <= left <= end + NARROWEST for start, end in ramps)
        if within and right - left <= 2 * NARROWEST:
            jolts += left != last  # Three corners in a row are one jolt.
            last = right
    return jolts


def _near(move: Move, ramp: Move) -> bool:
    """Whether a move starts or ends close to either end of a ramp."""
    reach = NARROWEST + (ramp.end - ramp.start) / 4
    return any(abs(place - corner) <= reach for place in move for corner in ramp)


def _bends(size: int, most: int) -> Moves:
    """Ramps that together make any line with evenly spaced bends."""
    starts = np.arange(0, size - NARROWEST, max(NARROWEST, math.ceil(size / most)))
    return tuple(Move(start, size - 1) for start in starts.tolist())


def _steps(size: int) -> tuple[Counts, Counts]:
    cuts = np.arange(SHORTEST, size - SHORTEST + 1)
    return cuts - 1, cuts


@functools.lru_cache(maxsize=8)
def _ramps(size: int) -> tuple[Counts, Counts]:
    """The starts and ends of the ramps to try first: of many widths, each at many places."""
    starts, ends = [], []
    for width in np.geomspace(NARROWEST, size - 1, 12).round().astype(int):
        last = size - 1 - width
        starts.append(np.append(np.arange(0, last, 1 + width // 6), last))
        ends.append(starts[-1] + width)
    return np.concatenate(starts), np.concatenate(ends)
