"""Where a series steps from one level to another, under noise that has spikes and wanders.

Ranks propose the steps, so that spikes do not; a step stays only if it explains the series
better than wander does. docs/history-methods.md has the proof and the model.
"""

import functools
import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import ndtri, stdtrit

from howsure._stats.arrays import Counts, Floats
from howsure._stats.wander import normal_noise

SHORTEST = 3  # values at a level; fewer are spikes
BURST = 25  # the extra price of a brief level in noise that wanders; by simulation
CLIP = 3  # standard deviations, beyond which a value counts no further


@dataclass(frozen=True)
class Segments:
    """A series as levels plus noise. Each cut is the place of the first value at a new level."""

    values: Floats  # with their spikes clipped
    cuts: list[int]
    false_alarm: float
    sd: float
    memory: float
    share: float

    @property
    def edges(self) -> list[int]:
        return [0, *self.cuts, len(self.values)]

    @property
    def levels(self) -> Floats:
        return _means(self.values, self.edges)

    @property
    def beyond_chance(self) -> float:
        """How many standard errors make a step."""
        return math.sqrt(step_price(len(self.values), self.false_alarm))

    def variance(self, length: int) -> float:
        """The variance of the mean of so many values in a row."""
        lags = np.arange(1, min(length, 200))
        shared = 2 * self.share * float(((1 - lags / length) * self.memory**lags).sum())
        return self.sd**2 * (1 + shared) / length

    def error(self, before: int, after: int) -> float:
        """The standard error of the difference between two levels of these lengths."""
        return math.sqrt(self.variance(before) + self.variance(after))

    def margin(self, step: int) -> float:
        """Half the width of a 95% interval for a step's size."""
        before, after = np.diff(self.edges[step : step + 3]).tolist()
        size = len(self.values)
        independent = self.sd**2 / self.variance(size) if self.sd else size
        freedom = max(2, independent / 2 - len(self.cuts))
        return float(stdtrit(freedom, 0.975)) * self.error(before, after)

    def places(self, step: int) -> tuple[int, int, int]:
        """The earliest, middle and latest place of a step, by the likelihood of each."""
        start, cut, end = self.edges[step : step + 3]
        if not self.sd:
            return cut, cut, cut
        old, new = self.levels[step : step + 2]
        part = self.values[start : end - 1]
        misfit = np.cumsum((part - old) ** 2 - (part - new) ** 2)
        weights = np.cumsum(np.exp((misfit.min() - misfit) / (2 * 10 * self.variance(10))))
        places = start + 1 + weights.searchsorted(np.array([0.015, 0.5, 0.985]) * weights[-1])
        return int(places[0]), int(places[1]), int(places[2])


def segments(values: Floats, cuts: list[int], false_alarm: float) -> Segments:
    """The levels of a series of finite values, from the cuts that were `proposed` for it."""
    size = len(values)
    if size < 2:
        return Segments(values, [], false_alarm, 0, 0, 0)
    cuts = list(cuts)
    limit = _reach(values, cuts)
    for step in range(len(cuts)):
        _settle(values, cuts, step, limit)
    fit = _pruned(_clipped(values, cuts, limit), cuts, limit, false_alarm)
    # Beside a cut that was dropped, a value may have been clipped towards the wrong level.
    cuts = list(fit.cuts)
    for step in range(len(cuts)):
        _settle(values, cuts, step, limit)
    if cuts == fit.cuts:
        return fit
    return replace(fit, values=_clipped(values, cuts, limit), cuts=cuts)


def cut_at(values: Floats, cuts: list[int], false_alarm: float) -> Segments:
    """The levels of a series with just these cuts, each moved to where it fits best."""
    cuts, limit = list(cuts), _reach(values, cuts)
    for step in range(len(cuts)):
        _settle(values, cuts, step, limit)
    clipped = _clipped(values, cuts, limit)
    edges = [0, *cuts, len(values)]
    noise = normal_noise(clipped - np.repeat(_means(clipped, edges), np.diff(edges)), len(cuts))
    return Segments(clipped, cuts, false_alarm, noise.sd, noise.memory, noise.share)


def _pruned(values: Floats, cuts: list[int], limit: float, false_alarm: float) -> Segments:
    """Drop the weakest step, again and again, and keep the best model on the way."""
    size = len(values)
    price = step_price(size, false_alarm)
    best: tuple[float, Segments] | None = None
    while True:
        edges = [0, *cuts, size]
        levels, lengths = _means(values, edges), np.diff(edges)
        misfit, sd, memory, share = normal_noise(values - np.repeat(levels, lengths), len(cuts))
        # Skewed noise that wanders comes in bursts, so a brief level pays extra.
        brevity = float((1 / lengths[1:-1]).sum())
        misfit += price * len(cuts) + BURST * memory * share * math.log(size) * brevity
        if best is None or misfit <= best[0]:
            best = misfit, Segments(values, list(cuts), false_alarm, sd, memory, share)
        if not cuts:
            return best[1]
        weakest = int(np.argmin(np.diff(levels) ** 2 / (1 / lengths[:-1] + 1 / lengths[1:])))
        del cuts[weakest]
        for step in range(max(0, weakest - 1), min(weakest + 1, len(cuts))):
            _settle(values, cuts, step, limit)


def visible(residuals: Floats, fit: Segments, lasting: int) -> float:
    """A rise of the last values that would be found; infinite if none would, however large.

    The noise gives a size, which is then planted in the residuals and raised until it is found.
    Other noise might have hidden it, so it gets the margin with which, in simulations, it shows
    nine times in ten.
    """
    size = len(residuals)
    rise = max(1e-9, (fit.beyond_chance + 1) * fit.error(size - lasting, lasting))
    while True:
        planted = residuals + rise * (np.arange(size) >= size - lasting)
        found = segments(planted, proposed(planted, fit.false_alarm), fit.false_alarm)
        if any(abs(size - lasting - cut) < lasting / 2 for cut in found.cuts):
            return rise * (1.25 + 15 / size)
        if rise > 100 * np.ptp(residuals):
            return math.inf
        rise *= 1.3


def step_price(size: int, false_alarm: float) -> float:
    """How much a step must improve the fit. The part that grows with the size is by simulation."""
    return 2 * math.log(1 / false_alarm) + 3 + math.log(size) ** 2 / 5


def proposed(values: Floats, false_alarm: float) -> list[int]:
    """Cut out the stretch whose ranks stand out most, and go on in each piece.

    If the values are exchangeable, there is a cut with a chance of at most `false_alarm`.
    """
    cuts: list[int] = []
    pieces = [(0, len(values))]
    while pieces:
        start, end = pieces.pop()
        # Only the first cut bears the proof. Later ones may come more easily, and be dropped;
        # but a stretch not much more so, for it may be a few spikes in a row.
        allowed = (2 * false_alarm**0.5, 4 * false_alarm) if cuts else (false_alarm, false_alarm)
        found = _standing_out(values[start:end], allowed)
        found = [start + place for place in found]
        if found:
            cuts += found
            pieces += pairwise([start, *found, end])
    return sorted(cuts)


def _standing_out(values: Floats, allowed: tuple[float, float]) -> list[int]:
    """One cut, or the two around a stretch, if its ranks are beyond the chance allowed for each."""
    size = len(values)
    if size < 2 * SHORTEST:
        return []
    ordered = np.sort(values)
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - 1) / 2
    scores = ndtri((ranks + 0.5) / size)
    sums = np.concatenate([[0], np.cumsum(scores - scores.mean())])
    harmonic = 1 + math.log(size)  # at least the sum of 1 / length
    options = []
    for (starts, ends), false_alarm in zip(_stretches(size), allowed, strict=False):
        lengths = ends - starts
        strength = (sums[ends] - sums[starts]) ** 2 / (lengths * (size - lengths))
        top = strength.argmax()
        start, end = int(starts[top]), int(ends[top])
        # Every stretch has a share of the chance, and the shares add up to at most 1.
        rivals = size * (end - start) if start else 2 * min(end, size - end)
        chance = rank_tail(size, end - start, ranks[start:end].sum())
        chance += math.log(4 * harmonic * rivals)
        if chance <= math.log(false_alarm):
            options.append((chance, [start, end] if start else [end]))
    return min(options)[1] if options else []


@functools.lru_cache(maxsize=8)
def _stretches(size: int) -> list[tuple[Counts, Counts]]:
    """The starts and ends of the stretches to try: those from the start, and some in the middle."""
    ends = np.arange(SHORTEST, size - SHORTEST + 1)
    families, starts, lengths = [(0 * ends, ends)], [], []
    length = SHORTEST
    while length <= size - 2 * SHORTEST:
        starts.append(np.arange(SHORTEST, size - SHORTEST - length + 1, 1 + length // 12))
        lengths.append(np.full(len(starts[-1]), length))
        length += 1 + length // 5
    if starts:
        families.append((np.concatenate(starts), np.concatenate(starts) + np.concatenate(lengths)))
    return families


def rank_tail(size: int, picked: int, total: float) -> float:
    """The log of a bound on the chance that ranks picked at random are as far to one side.

    The ranks count from 0. It is Chernoff's bound, with the exact generating function of their sum.
    """
    pairs = picked * (size - picked)
    wins = total - picked * (picked - 1) / 2
    wins, picked = min(wins, pairs - wins), min(picked, size - picked)
    normal = (pairs / 2 - wins + 0.5) / (pairs * (size + 1) / 12)  # the best tilt for a normal sum
    tilts = normal * np.array([1, 1.2, 1.5, 2, 3, 5, 10, 30, 100, 1000])
    low = np.arange(1, picked + 1)
    high = low + size - picked
    factors = np.expm1(-np.outer(tilts, high)) / np.expm1(-np.outer(tilts, low)) * (low / high)
    return min(0.0, float((tilts * wins + np.log(factors).sum(axis=1)).min()))


def _means(values: Floats, edges: list[int]) -> Floats:
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)


def level_medians(values: Floats, cuts: list[int]) -> Floats:
    """The median of each value's level."""
    return np.concatenate([np.full(len(part), np.median(part)) for part in np.split(values, cuts)])


def _clipped(values: Floats, cuts: list[int], limit: float) -> Floats:
    medians = level_medians(values, cuts)
    return medians + np.clip(values - medians, -limit, limit)


def _reach(values: Floats, cuts: list[int]) -> float:
    """How far noise takes a value from its level, short of a spike. Rounding is noise too."""
    sd = np.quantile(np.abs(values - level_medians(values, cuts)), 0.75) / ndtri(0.875)
    gaps = np.diff(np.unique(values))
    return max(CLIP * float(sd), float(gaps.min()) if len(gaps) else 0)


def _settle(values: Floats, cuts: list[int], step: int, limit: float) -> None:
    """Move a cut to where it best parts the levels on its two sides."""
    start, cut, end = [0, *cuts, len(values)][step : step + 3]
    old, new = np.median(values[start:cut]), np.median(values[cut:end])
    part = values[start : end - SHORTEST]
    to_old, to_new = abs(part - old), abs(part - new)
    misfit = np.minimum(to_old, limit) ** 2 - np.minimum(to_new, limit) ** 2
    misfit += 1e-6 * limit * (to_old - to_new)  # A value far from both goes with the nearer.
    if old != new:
        cuts[step] = start + SHORTEST + int(np.cumsum(misfit)[SHORTEST - 1 :].argmin())
