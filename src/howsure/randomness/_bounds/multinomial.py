"""The chance that multinomial counts stay within bounds.

See "Counts within bounds" in docs/randomness-methods.md.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc, betainccinv, betaincinv, gammaln, xlogy

from howsure._stats.arrays import Counts, Floats

BLOCK = 4096
MAX_WORK = 5e9  # multiplications: about a second. Beyond it, proved upper bounds stand in.
Terms = tuple[int, Floats]  # the chances of consecutive counts, and the first of those counts


def at_least(count: ArrayLike, draws: int, chance: ArrayLike) -> Floats:
    """The binomial chance of `count` or more."""
    k = np.asarray(count)
    tail = betainc(np.maximum(k, 1), np.maximum(draws - k + 1, 1), np.asarray(chance, float))
    return np.where(k <= 0, 1.0, np.where(k > draws, 0.0, tail))


def at_most(count: ArrayLike, draws: int, chance: ArrayLike) -> Floats:
    """The binomial chance of `count` or fewer."""
    k = np.asarray(count)
    tail = betaincc(np.maximum(k + 1, 1), np.maximum(draws - k, 1), np.asarray(chance, float))
    return np.where(k < 0, 0.0, np.where(k >= draws, 1.0, tail))


def quantiles(draws: int, chances: Floats, level: float) -> tuple[Counts, Counts]:
    """For each binomial count, the tightest bounds that it breaks with at most that chance each."""
    depth, mean = -math.log(level), draws * chances
    reach = np.sqrt(2 * depth * mean * (1 - chances)) + depth + 1  # Bernstein's inequality

    def tightest(safe: Any, unsafe: Any, breaks: Callable[[Any], Floats]) -> Counts:
        while (np.abs(safe - unsafe) > 1).any():
            middle = (safe + unsafe) // 2
            holds = breaks(middle) <= level
            safe, unsafe = np.where(holds, middle, safe), np.where(holds, unsafe, middle)
        return safe.astype(np.int64).clip(0, draws)  # type: ignore[no-any-return]

    def below(bound: Any) -> Floats:
        return at_most(bound - 1, draws, chances)

    def above(bound: Any) -> Floats:
        return at_least(bound + 1, draws, chances)

    lower = tightest(np.floor(mean - reach), np.ceil(mean) + 1, below)
    upper = tightest(np.ceil(mean + reach), np.floor(mean) - 1, above)
    return lower, upper


@dataclass(frozen=True, eq=False)
class Box:
    """Inclusive bounds on each count or, if cumulative, on each running total of the counts."""

    draws: int
    lower: Counts
    upper: Counts
    cumulative: bool = False

    def watched(self, chances: Floats) -> Floats:
        """The chance that a draw counts toward each bound."""
        if not self.cumulative:
            return chances
        totals = np.minimum(np.cumsum(chances), 1)
        totals[np.flatnonzero(chances)[-1] :] = 1
        return totals

    @property
    def idle(self) -> bool:
        """Whether any counts at all would keep the bounds."""
        lower = self.lower[:-1] if self.cumulative else self.lower  # The last total is `draws`.
        return bool((lower <= 0).all() and (self.upper >= self.draws).all())

    def broken(self, counts: Counts) -> Any:
        """For each of the counts or running totals, whether it is out of its bounds."""
        return (counts < self.lower) | (counts > self.upper)

    def exact_for(self, chances: Floats, work: float = MAX_WORK) -> bool:
        """Whether the exact sums are affordable."""
        widths = 27 * np.sqrt(self.draws * chances) + 30
        return bool(widths.sum() * (27 * math.sqrt(self.draws) + 30) <= work)

    def fails(self, chances: Floats, work: float = MAX_WORK) -> float:
        """The chance that some bound is broken: exact, or else the sum over the bounds."""
        each = self._each_broken(chances)
        if each.max() < 1e-280 or not self.exact_for(chances, work):
            return min(1.0, float(each.sum()))
        floor = max(each.max() * 1e-22, 1e-300)
        _, failed = _Walk(self, chances, floor).outcome
        return min(1.0, failed)

    def passes(self, chances: Floats, work: float = MAX_WORK) -> float:
        """The chance that no bound is broken: exact, or else an upper bound."""
        broken = self._each_broken(chances).sum()
        if broken < 1e-17:
            return 1.0
        if broken < 0.5 and self.exact_for(chances, work):  # What is left of 1 keeps its digits.
            return 1 - self.fails(chances, work)
        watched = self.watched(chances)
        # Multinomial counts are negatively associated, so one-sided chances may be multiplied.
        join = np.min if self.cumulative else np.prod
        bound = min(
            float(join(at_least(self.lower, self.draws, watched))),
            float(join(at_most(self.upper, self.draws, watched))),
        )
        if bound < 1e-280 or not self.exact_for(chances, work):
            return bound
        for floor in max(bound * 1e-40, 1e-300), 1e-300:
            inside, _ = _Walk(self, chances, floor, failures=False).outcome
            if inside > floor * 1e20:
                break
        return min(inside, bound)

    def unnoticed(self, miss: float) -> tuple[Floats, Floats]:
        """For each bound, the chances beyond which a count keeps it with chance `miss` at most."""
        n = self.draws
        low, high = self.lower.clip(1, n), self.upper.clip(0, n - 1)
        return (
            np.where(self.lower > 0, betaincinv(low, n - low + 1, miss), 0.0),
            np.where(self.upper < n, betainccinv(high + 1, n - high, miss), 1.0),
        )

    def _each_broken(self, chances: Floats) -> Floats:
        watched = self.watched(chances)
        below = at_most(self.lower - 1, self.draws, watched)
        return np.minimum(1, below + at_least(self.upper + 1, self.draws, watched))


@dataclass(frozen=True)
class _Walk:
    """Adds independent Poisson counts one by one, then conditions on their total being `draws`.

    Every term is positive, so tiny chances keep their digits. Terms below `floor` are dropped.
    """

    box: Box
    chances: Floats
    floor: float
    failures: bool = True

    @cached_property
    def outcome(self) -> tuple[float, float]:
        """The chance of passing, and the sum over i of "the first bound broken is number i"."""
        box, draws = self.box, self.box.draws
        means = draws * self.chances
        later = np.append(np.cumsum(means[::-1])[::-1][1:], 0)
        total: Terms = (0, np.ones(1))
        failed = 0.0
        for mean, rest, low, high in zip(means, later, box.lower, box.upper, strict=True):
            if box.cumulative:
                total, broken = _split(self._add(total, self._terms(mean)), low, high)
            else:
                inside, outside = _split(self._terms(mean), low, high)
                broken = [self._add(total, tail) for tail in outside if self.failures]
                total = self._add(total, inside)
            for start, terms in broken if self.failures else []:
                failed += np.sum(terms * _poisson(draws - start - np.arange(len(terms)), rest))
        passed = _split(total, draws, draws)[0][1].sum()
        whole = float(_poisson(np.array(draws), draws))
        return float(passed) / whole, float(failed) / whole

    def _terms(self, mean: float) -> Terms:
        depth = -math.log(self.floor)
        reach = math.sqrt(2 * mean * depth) + depth  # Bernstein's inequality
        start = max(0, int(mean - reach))
        return self._trim(start, _poisson(np.arange(start, int(mean + reach) + 1), mean))

    def _add(self, one: Terms, other: Terms) -> Terms:
        if not len(one[1]) or not len(other[1]):
            return 0, np.zeros(0)
        # In blocks: BLAS shares out a longer product among threads, which crawl on a busy machine.
        short, long = sorted((one[1], other[1]), key=len)
        sums = np.zeros(len(short) + len(long) - 1)
        for start in range(0, len(short), BLOCK):
            part = np.convolve(long, short[start : start + BLOCK])
            sums[start : start + len(part)] += part
        return self._trim(one[0] + other[0], sums)

    def _trim(self, start: int, terms: Floats) -> Terms:
        kept = np.flatnonzero(terms[: max(0, self.box.draws - start + 1)] >= self.floor)
        if not len(kept):
            return 0, terms[:0]
        return start + int(kept[0]), terms[kept[0] : kept[-1] + 1]


def _split(terms: Terms, low: int, high: int) -> tuple[Terms, list[Terms]]:
    """The terms from low to high, and the tails on either side."""
    start, values = terms
    first = max(0, int(low) - start)
    last = max(first, int(high) + 1 - start)
    inside = start + first, values[first:last]
    tails = [(start, values[:first]), (start + last, values[last:])]
    return inside, tails


def _poisson(counts: Counts, mean: float) -> Floats:
    return np.exp(xlogy(counts, mean) - mean - gammaln(counts + 1))
