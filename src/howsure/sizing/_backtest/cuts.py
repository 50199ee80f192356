"""Where to cut a suite that is sorted by duration, so that a budget buys the most.

A cut runs the cheapest checks always, leaves the slowest out, and samples the pool between. It is
chosen from the durations alone, so a poor choice costs confidence but never voids a guarantee.
See "A budget" in docs/sizing-methods.md.
"""

import heapq
import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from howsure._base.words import doubt
from howsure._stats.arrays import Counts, Floats
from howsure.sizing._backtest.inventory import Rows

CONFIDENCES = [*(step / 100 for step in range(1, 100)), 0.995, 0.999, 0.9999, 1]
MOST_TRIED = 40_000  # cuts times groups; past this, the cuts are thinned
SPARE = 2  # standard deviations of a sample's time, allowed on top of its mean
ROUNDING = 1 + 1e-9


class Cut(NamedTuple):
    """How many of the cheapest checks always run, and how many of the slowest never do."""

    always: int = 0
    left_out: int = 0


def minutes_of(seconds: Sequence[float], workers: int) -> float:
    """The time until the last run ends, if each goes to the first worker that is free."""
    free = [0.0] * min(workers, 2 * len(seconds))
    for taken in seconds:
        for _ in "old", "new":
            heapq.heapreplace(free, free[0] + taken)
    return max(free) / 60


def fits(seconds: Floats, workers: int, minutes: float) -> bool:
    """Whether `minutes_of` these checks is within the time. Two bounds mostly settle that."""
    limit, work = 60 * minutes * ROUNDING, 2 * np.cumsum(seconds)
    if max(work[-1] / workers, seconds.max()) > limit:
        return False
    latest_starts = (work - seconds) / workers
    if (latest_starts + seconds).max() <= limit:
        return True
    return minutes_of(seconds.tolist(), workers) <= minutes * ROUNDING


def best_cut(
    seconds: Floats, places: Sequence[Rows], broken: Sequence[int], workers: int, minutes: float
) -> Cut:
    """The cut that buys the most confidence; of those, the one that leaves fewest out.

    `seconds` rises. For all checks and then for each step type, `places` says where its members
    come in that order, and `broken` how many of them the bug breaks.
    """
    total = len(seconds)
    # To leave out as many of a group as its bug breaks would be to promise nothing.
    most_out = min(total - 1 - int(at[-bug]) for at, bug in zip(places, broken, strict=True))

    def rest_fits(left_out: int) -> bool:
        return fits(seconds[: total - left_out][::-1], workers, minutes)

    fewest_out = bisect_left(range(most_out + 1), True, key=rest_fits)
    if fewest_out <= most_out:  # That is certain, and takes no sample.
        return Cut(total - fewest_out, fewest_out)

    affordable = int(np.searchsorted(np.cumsum(seconds), 30 * minutes * workers, side="right"))
    always, left_out = _candidates(seconds, affordable, most_out, MOST_TRIED // len(places))
    costs = _Costs(seconds, places, broken, always, left_out)
    limit = minutes * ROUNDING
    reached = bisect_left(CONFIDENCES, limit, key=lambda c: costs.minutes(c, workers).min())
    taken = costs.minutes(CONFIDENCES[max(0, reached - 1)], workers)
    # If no cut seems to fit, the quickest is still worth a try.
    (good,) = np.nonzero(taken <= max(limit, taken.min() * ROUNDING))
    good = good[left_out[good] == left_out[good].min()]
    good = good[taken[good] <= taken[good].min() * ROUNDING]
    best = good[always[good].argmin()]
    return Cut(int(always[best]), int(left_out[best]))


def _candidates(seconds: Floats, most_in: int, most_out: int, most: int) -> tuple[Counts, Counts]:
    """Each cut's `always` and `left_out`: of every cut with a pool, or of about `most`."""
    steps = np.diff(seconds) / np.maximum(seconds[1:], 1e-300)  # from each check to the next
    outs = max(8, math.isqrt(most) // 2, most // (most_in + 1))
    left_out = _thinned(steps[::-1][:most_out], outs)
    always = _thinned(steps[:most_in], max(8, most // len(left_out)))
    always, left_out = (grid.ravel() for grid in np.meshgrid(always, left_out))
    has_pool = always + left_out < len(seconds)
    return always[has_pool], left_out[has_pool]


def _thinned(steps: Floats, most: int) -> Counts:
    """Places from 0 to len(steps): all, or those at the largest steps, near the ends and evenly."""
    last, each = len(steps), most // 4
    if last < most:
        return np.arange(last + 1)
    largest = np.argpartition(steps, -each)[-each:] + 1
    near = np.geomspace(1, last, each).round()
    even = np.linspace(0, last, each).round()
    return np.unique(np.concatenate([largest, near, last - near, even])).astype(np.int64)


class _Costs:
    """The time to allow for each of many cuts. Arrays have a row a group, and a column a cut."""

    def __init__(
        self,
        seconds: Floats,
        places: Sequence[Rows],
        broken: Sequence[int],
        always: Counts,
        left_out: Counts,
    ) -> None:
        from scipy.special import gammaln  # slow to import, and only a budget needs it

        self._start, self._end = always, len(seconds) - left_out  # of the pool
        self._sums = _running(seconds)
        self._slowest = seconds[self._end - 1]
        self._log_factorial = gammaln(np.arange(len(seconds) + 1) + 1)
        pools, in_reach, sums, squares = [], [], [], []
        for at, bug in zip(places, broken, strict=True):
            start, end = np.searchsorted(at, [self._start, self._end])
            pools.append(end - start)
            in_reach.append(bug - (len(at) - end))
            sums.append(np.diff(_running(seconds[at])[[start, end]], axis=0)[0])
            squares.append(np.diff(_running(seconds[at] ** 2)[[start, end]], axis=0)[0])
        self._pool, self._in_reach = np.array(pools), np.array(in_reach)
        self._some = np.maximum(self._pool, 1)
        self._mean = np.array(sums) / self._some
        self._variance = np.maximum(0, np.array(squares) / self._some - self._mean**2)

    def minutes(self, confidence: float, workers: int) -> Floats:
        """The cheapest, and a slow sample of the pool that is large enough for this confidence."""
        samples = self._samples(doubt(confidence))
        # A step type adds only the users that the uniform part is not expected to hold.
        drawn = np.maximum(0, samples - samples[0] * self._pool / self._pool[0])
        drawn[0] = samples[0]
        unsampled = (self._pool - samples) / np.maximum(self._pool - 1, 1)
        deviation = np.sqrt((drawn * self._variance * unsampled).sum(axis=0))
        slow = (drawn * self._mean).sum(axis=0) + SPARE * deviation
        size = np.minimum(np.ceil(drawn.sum(axis=0)).astype(np.int64), self._pool[0])
        at_worst = self._sums[self._end] - self._sums[self._end - size]
        work = 2 * (self._sums[self._start] + np.minimum(slow, at_worst))
        idle = (workers - 1) * self._slowest  # while one worker ends the last run
        return np.asarray((work + idle) / workers / 60)

    def _samples(self, miss: float) -> Counts:
        """`Group.sized`, in floats and for every cut at once."""
        pool, log_factorial = self._pool, self._log_factorial
        bug = np.minimum(self._in_reach, self._some)
        healthy = self._some - bug
        # The miss is a product of `bug` factors, and at most the same power of the middle one.
        enough = np.ceil((self._some - (bug - 1) / 2) * (1 - miss ** (1 / bug)))
        samples = np.minimum(enough.astype(np.int64), healthy + 1)
        while miss:
            fewer = samples - 1
            log_miss = log_factorial[healthy] - log_factorial[healthy - fewer]
            log_miss -= log_factorial[self._some] - log_factorial[self._some - fewer]
            spare = log_miss <= math.log(miss) + 1e-8
            if not spare.any():
                break
            samples[spare] -= 1
        return np.where(self._in_reach > pool, 0, samples)


def _running(values: Floats) -> Floats:
    """The sum of the first n values, for each n from 0."""
    return np.concatenate([[0], np.cumsum(values)])
