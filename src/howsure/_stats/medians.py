"""The size of a change, with an interval that stays valid however the trial was stopped."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import betaincc, betaln

PRIOR = 4  # of the beta mixture; it makes the interval tightest at some tens of pairs


def median_interval(values: Sequence[float], doubt: float = 0.05) -> tuple[float, float, float]:
    """The median, and bounds that hold the true median at every sample size at once.

    Each bound bets that values fall beyond it more than half the time; Ville's inequality
    limits the chance that this bet ever pays 2 / doubt against the true median.
    """
    ordered, n = sorted(values), len(values)
    beyond = np.arange(n // 2, n + 1)
    a, b = beyond + PRIOR, n - beyond + PRIOR
    wealth = (
        (n + 1) * math.log(2) + betaln(a, b) + np.log(betaincc(a, b, 0.5)) - betaln(PRIOR, PRIOR)
    )
    enough = beyond[wealth >= math.log(2 / doubt)]
    middle = ordered[n // 2] / 2 + ordered[(n - 1) // 2] / 2
    if not len(enough):
        return middle, -math.inf, math.inf
    return middle, ordered[n - enough[0]], ordered[enough[0] - 1]


def relative(old: float, new: float) -> float:
    """The change as a share of the old value."""
    if old == 0:
        return math.copysign(math.inf, new) if new else 0.0
    return (new - old) / abs(old)
