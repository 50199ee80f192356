"""The rank-sum test for saved samples, exact with ties, and its interval."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtr, ndtri

EXACT_UP_TO = 7000  # the smaller sample times both; beyond it the normal approximation stands in
FEW = 12  # but not for a sample this small, whose total has far shorter tails than a normal
GRID = 2000


@functools.lru_cache(maxsize=64)
def _sums(scores: tuple[int, ...], size: int) -> NDArray[np.float64]:
    """The chance of each total, when `size` of the ascending scores are picked at random."""
    ways = np.zeros((size + 1, sum(scores[-size:]) + 1))
    ways[0, 0] = 1
    for score in scores:
        ways[1:, score:] += ways[:-1, : ways.shape[1] - score].copy()
    chances: NDArray[np.float64] = ways[size] / ways[size].sum()
    return chances


def _tail(scores: NDArray[np.intp], size: int, total: int) -> float:
    """The chance that `size` of the scores, picked at random, add up to `total` or less.

    If the total is large, the scores are rounded down to a grid, which can only raise the chance.
    """
    room = total - size * scores.min()
    step = room // 500 + 1
    ways = np.zeros((size + 1, room // step + 1))
    ways[0, 0] = 1
    levels, counts = np.unique((scores - scores.min()) // step, return_counts=True)
    for score, ties in zip(levels, counts, strict=True):
        if score >= ways.shape[1]:
            break
        before = ways.copy()
        for taken in range(1, min(size, ties) + 1):
            width = ways.shape[1] - taken * score
            if width > 0:
                ways[taken:, -width:] += float(math.comb(ties, taken)) * before[:-taken, :width]
    return float(ways[size].sum() / math.comb(len(scores), size))


def rank_test(old: Sequence[float], new: Sequence[float]) -> tuple[float, bool]:
    """The two-sided p-value of the permutation test on midranks, and whether new ranks higher."""
    pooled = np.sort([*old, *new])
    scores = pooled.searchsorted(pooled, "left") + pooled.searchsorted(pooled, "right")
    few = min(old, new, key=len)
    total = int(scores[pooled.searchsorted(few)].sum())
    size, n = len(few), len(pooled)
    above = total - size * n  # The mean score is n.
    if size * n <= EXACT_UP_TO:
        chances = _sums(tuple(scores.tolist()), size)
        tail = min(chances[: total + 1].sum(), chances[total:].sum())
    elif size <= FEW:
        tail = _tail(scores, size, total) if above < 0 else _tail(-scores, size, -total)
    else:
        tail = _large_tail(scores, size, total)
    few_rank_lower = above < 0
    rose = few_rank_lower if few is old else not few_rank_lower
    return min(1.0, 2 * float(tail)), rose


def _large_tail(scores: NDArray[np.intp], size: int, total: int) -> float:
    """The chance that `size` of the scores have a total this far out, in large samples."""
    n = len(scores)
    above = total - size * n
    levels, ties = np.unique(scores, return_counts=True)
    if ties.max() > n / 3:
        # Mostly one value, and so far from normal. Chernoff's bound holds without replacement too.
        gaps = np.sign(above) * (levels - total / size) / n
        tilts = np.geomspace(1e-3, 1e4, 300)[:, None]
        return math.exp(min(0, size * logsumexp(tilts * gaps, axis=1, b=ties / n).min()))
    spread = math.sqrt(size * (n - size) / (n - 1) * scores.var())
    return float(ndtr((ties.max() - abs(above)) / spread))  # Ties make the total move in steps.


def shift_interval(old: NDArray[np.float64], new: NDArray[np.float64]) -> tuple[float, float]:
    """The shifts of new against old that the rank-sum test does not reject at 5%."""
    m, n = sorted((len(old), len(new)))
    if m * (m + n) <= EXACT_UP_TO:
        chances = _sums(tuple(range(m + n)), m)[m * (m - 1) // 2 :]
        cut = float(np.sum(chances.cumsum() <= 0.025))
    else:
        cut = m * n / 2 + ndtri(0.025) * math.sqrt(m * n * (m + n + 1) / 12)
    if cut < 1 or m < 2:
        return -math.inf, math.inf
    grid = (np.arange(GRID) + 0.5) / GRID
    old, new = (x if len(x) <= GRID else np.quantile(x, grid) for x in (old, new))
    gaps = np.sort(np.subtract.outer(new, old), axis=None)
    place = max(1, int(cut * len(gaps) / (m * n)))
    return float(gaps[place - 1]), float(gaps[-place])


def holm(p_values: Sequence[float], false_alarm: float) -> set[int]:
    """Which of the tests find a change, with that chance of a false alarm among them all."""
    found: set[int] = set()
    for place in sorted(range(len(p_values)), key=p_values.__getitem__):
        if p_values[place] * (len(p_values) - len(found)) > false_alarm * (1 + 1e-12):
            break
        found.add(place)
    return found
