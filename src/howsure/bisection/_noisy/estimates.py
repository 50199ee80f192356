"""What to bet on, from the runs so far. A poor estimate makes a proof slow, but never unfair."""

import math

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import spread


def expected_stake(before: Floats, after: Floats) -> float:
    """The best λ, from the passes before a candidate and from it on. It is below 0 for a break.

    See "One pair" in docs/bisection-methods.md.
    """
    p, q = _share_of_passes(before), _share_of_passes(after)
    stake = (q - p) / (q * (1 - p) + p * (1 - q))
    return math.copysign(max(abs(stake), 0.01), stake)


def _share_of_passes(passes: Floats) -> float:
    """Half a pass and half a failure are added, so that it is never 0 or 1."""
    return float((passes.sum() + 0.5) / (len(passes) + 1))


def expected_step(before: Floats, after: Floats) -> tuple[float, float]:
    """The step from some scores to others, and the noise of one score as a share of that step."""
    step = float(np.median(after) - np.median(before) or after.mean() - before.mean() or 1)
    errors = np.concatenate([side - np.median(side) for side in (before, after)])
    return step, spread(sorted(errors)) / abs(step)
