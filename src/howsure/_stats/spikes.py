"""Whether spikes have become more frequent, which no step in a series' level shows."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from howsure._stats.arrays import Floats

HEIGHT = 4  # standard deviations above the level
FEWEST = 10  # values, before and after a rise in the rate


class Surge(NamedTuple):
    """The spikes among the last so many values, and among those before."""

    length: int
    spikes: int
    earlier: int


def surge(residuals: Floats, false_alarm: float) -> Surge | None:
    """The last stretch that has more spikes than chance allows, if there is one.

    Fisher's exact test is tried on stretches of a few lengths, which share `false_alarm`. Spikes in
    a row count once, for they may be one burst of noise that wanders.
    """
    size = len(residuals)
    if size < 2 * FEWEST:
        return None
    # The lower half has no spikes, so it tells the noise even when they are many.
    low, middle = np.quantile(residuals, [ndtr(-1), 0.5])
    high = residuals > middle + HEIGHT * (middle - low) + 1e-12
    starts = high & ~np.r_[False, high[:-1]]
    if starts.sum() < 2:
        return None
    from scipy.stats import hypergeom  # slow to import

    lengths = np.unique(np.geomspace(FEWEST, size - FEWEST, 12).astype(int))
    recent = starts[::-1].cumsum()[lengths - 1]
    chances = np.asarray(hypergeom.sf(recent - 1, size, starts.sum(), lengths))
    if chances.min() * len(lengths) > false_alarm:
        return None
    length = int(lengths[chances.argmin()])
    return Surge(length, int(high[-length:].sum()), int(high[:-length].sum()))
