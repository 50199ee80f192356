"""Least squares for a series that is a constant plus moves, each of them a step or a ramp."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct

from howsure._stats.arrays import Counts, Floats
from howsure._stats.wander import normal_noise, weights_of

COLLINEAR = 1e-7  # of a move's sum of squares; with less of its own, the others can stand for it


class Move(NamedTuple):
    """A straight line from the last place at one level to the first place at the next."""

    start: int
    end: int

    @property
    def sudden(self) -> bool:
        return self.end - self.start == 1


Moves = tuple[Move, ...]
Cost = Callable[[Moves, Floats], float]  # of some moves, given their sizes


def steps_at(cuts: Sequence[int]) -> Moves:
    return tuple(Move(cut - 1, cut) for cut in cuts)


def ramps_of(moves: Moves) -> Moves:
    return tuple(move for move in moves if not move.sudden)


def cuts_of(moves: Moves) -> list[int]:
    return sorted(move.end for move in moves if move.sudden)


def curve(size: int, moves: Moves, sizes: Floats) -> Floats:
    """The sum of the moves at each place."""
    slopes = np.zeros(size)
    for (start, end), rise in zip(moves, sizes, strict=True):
        slopes[start + 1 : end + 1] += rise / (end - start)
    return slopes.cumsum()


class Fitter:
    """Generalised least squares: each cosine of the series is weighted by 1 / its noise."""

    def __init__(self, values: Floats, memory: float = 0, share: float = 0) -> None:
        self.values, self.size = values, len(values)
        self._roots = np.sqrt(weights_of(self.size, memory, share))
        self._whitened = self._roots * dct(values, norm="ortho")[1:]

    def retuned(self, moves: Moves) -> "Fitter":
        """A fitter for the noise that these moves leave."""
        residuals = self.values - curve(self.size, moves, self.fitted(moves)[0])
        noise = normal_noise(residuals, len(moves))
        return Fitter(self.values, noise.memory, noise.share)

    def fitted(self, moves: Moves) -> tuple[Floats, Floats]:
        """The size of each move, and the sizes' covariance if the noise has a variance of 1."""
        rows = self._rows(moves)
        covariance = np.linalg.inv(rows @ rows.T + 1e-11 * np.eye(len(moves))).astype(float)
        return covariance @ (rows @ self._whitened), covariance

    def cheapest(self, moves: Moves, cost: Cost) -> tuple[float, Moves]:
        """Drop the weakest move, again and again, and keep the cheapest model on the way."""
        best = np.inf, moves
        for kept, sizes in self._ever_fewer(moves):
            paid = cost(kept, sizes)
            if paid <= best[0]:
                best = paid, kept
            elif paid > best[0] + self.size + 100:  # Dropping stronger moves will not win it back.
                break
        return best

    def beside(self, others: Moves) -> Callable[[Counts, Counts], Floats]:
        """A function from one more move's starts and ends to the sums of squares that are left."""
        basis = np.linalg.qr(self._rows(others).T)[0].T
        residuals = self._whitened - (basis @ self._whitened) @ basis
        weighted = np.zeros((1 + len(basis), self.size))
        weighted[:, 1:] = self._roots * np.vstack([residuals, basis])
        rows = idct(weighted, norm="ortho")
        # Column j has each row's product with the hinge max(0, place - j). A move is the
        # difference of two hinges, so its own products take one subtraction.
        hinged = np.zeros_like(rows)
        hinged[:, :-1] = rows[:, :0:-1].cumsum(axis=1).cumsum(axis=1)[:, ::-1]

        def left(starts: Counts, ends: Counts) -> Floats:
            products = (hinged[:, starts] - hinged[:, ends]) / (ends - starts)
            squares = self._squares(starts, ends)
            own = squares - (products[1:] ** 2).sum(axis=0)
            gains = products[0] ** 2 / np.where(own > COLLINEAR * squares, own, np.inf)
            remaining: Floats = np.maximum(residuals @ residuals - gains, 1e-300)
            return remaining

        return left

    def _ever_fewer(self, moves: Moves) -> Iterator[tuple[Moves, Floats]]:
        sizes, covariance = self.fitted(moves)
        yield moves, sizes
        while moves:
            weakest = int(np.argmin(sizes**2 / covariance.diagonal()))
            # The others' sizes and covariance, given that the weakest has a size of zero.
            pull = covariance[weakest] / covariance[weakest, weakest]
            others = np.arange(len(moves)) != weakest
            sizes = (sizes - pull * sizes[weakest])[others]
            covariance = (covariance - np.outer(pull, covariance[weakest]))[others][:, others]
            moves = moves[:weakest] + moves[weakest + 1 :]
            yield moves, sizes

    def _rows(self, moves: Moves) -> Floats:
        """The weighted cosine transform of each move, at a size of 1."""
        starts, ends = np.array(moves, int).reshape(-1, 2).T[:, :, None]
        shapes = np.clip((np.arange(self.size) - starts) / (ends - starts), 0, 1)
        rows: Floats = self._roots * dct(shapes, norm="ortho")[:, 1:]
        return rows

    def _squares(self, starts: Counts, ends: Counts) -> Floats:
        """The sum of squares of each of those rows, without making them.

        At the angle a, a move's transform is cos(a (start + 1/2)) - cos(a (end + 1/2)), times
        sqrt(2 / size) / (4 sin(a / 2)^2 width). The square of that difference is five cosines.
        """
        sums = self._cosine_sums
        alone = sums[0] + (sums[2 * starts + 1] + sums[2 * ends + 1]) / 2
        together = sums[ends - starts] + sums[ends + starts + 1]
        squares: Floats = (alone - together) / (ends - starts) ** 2
        return squares

    @functools.cached_property
    def _cosine_sums(self) -> Floats:
        angles = np.pi * np.arange(1, self.size) / self.size
        factors = 2 / self.size * (self._roots / (4 * np.sin(angles / 2) ** 2)) ** 2
        return np.fft.fft(np.append(0, factors), 2 * self.size).real
