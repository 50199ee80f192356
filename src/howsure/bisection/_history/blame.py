"""Which builds a step may lie at, and whether any commit is to blame for it."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from howsure._stats.arrays import Counts, Floats

NEAR = 1 / 3  # of a step, within which reruns are at one of its levels


class Suspects(NamedTuple):
    """The first and the last of a benchmark's values at which a step may lie."""

    first: int
    last: int


def widened(found: Suspects, groups: Counts, progress: Floats) -> Suspects:
    """A range that takes in every build that has no known order against those in it.

    Builds of one group are in no known order. `progress` is each value as a share of the step:
    0 at the old level, and 1 at the new.
    """

    def start(value: int) -> int:
        return int(groups.searchsorted(groups[value], "left"))

    def end(value: int) -> int:
        return int(groups.searchsorted(groups[value], "right")) - 1

    first, last = start(found.first), end(found.last)
    # Among the builds of one day, the new level may come before the old.
    earlier = progress[start(first - 1) : first] if first else progress[:0]
    if len(earlier) > 1 and earlier.max() > 0.5:
        first -= len(earlier)
    if start(last) < last < len(groups) - 1 and progress[last] < 0.5:
        last = end(last + 1)
    return Suspects(max(first, 1), last)


def stepped_alone(runs: pd.DataFrame, since: int, until: int, noise: float) -> int | None:
    """The place of a build whose own reruns go from the old level to the new, if there is one.

    Each run has its build's `place`, the `newest` build that had been measured by then, and its
    `progress`. The step lies after the build at `since`, up to that at `until`. `noise` is how
    far apart, as a share of the step, chance may set two single runs.
    """
    rerun = runs["place"][(runs["place"] <= until) & (runs["newest"] >= since)]
    for place in rerun.unique().tolist():
        progress = runs["progress"][runs["place"] == place].to_numpy()
        if len(progress) < 2:
            continue
        cut = 1 + int(np.cumsum(progress[:-1].clip(0, 1) - 0.5).argmin())
        old, new = np.median(progress[:cut]), np.median(progress[cut:])
        by_chance = noise * math.sqrt((1 / cut + 1 / (len(progress) - cut)) / 2)
        if abs(old) < NEAR and abs(new - 1) < NEAR and new - old > by_chance:
            return int(place)
    return None
