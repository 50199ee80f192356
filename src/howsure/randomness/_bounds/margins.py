"""A test with margins that someone chose."""

import math

import numpy as np

from howsure._base.arguments import not_negative, whole
from howsure._stats.distributions import Distribution
from howsure._stats.intervals import reference_of
from howsure.randomness._bounds.multinomial import Box
from howsure.randomness._bounds.result import Bounds
from howsure.randomness._shared.limits import MAX_DRAWS


def margin_bounds(
    reference: Distribution, draws: int, relative_error: float, constant_error: float
) -> Bounds:
    """Make a test from margins that you choose, and find out how often it is wrong.

    Each outcome's share of the draws must be within ``relative_error * expected + constant_error``
    of its expected share. A share exactly on its margin passes.

    Parameters
    ----------
    reference : mapping, str or SciPy distribution
        What a correct function does: a mapping from each outcome to its weight, dice such as
        ``"4d6kh3"``, or a frozen SciPy distribution such as ``scipy.stats.norm(0, 1)``.
    draws : int
        The number of draws that the test takes, up to 100 million.
    relative_error : float
        How far an outcome's share of the draws may be off, as a fraction of its expected share.
    constant_error : float
        A further margin, which is the same for every outcome.

    Returns
    -------
    Bounds
        The test, with its `false_alarm_rate` and its ``miss(wrong)``.

    Examples
    --------
    >>> from howsure import randomness
    >>> print(randomness.margin_bounds({"heads": 1, "tails": 1}, 1000, 0.1, 0.01))
    This test of 1,000 draws fails a correct function about once in 7,800 runs. Blind spot: ...
    """
    cells = reference_of(reference)
    draws = whole("draws", draws, 1, MAX_DRAWS, limit="the limit")
    relative = not_negative("relative_error", relative_error)
    constant = not_negative("constant_error", constant_error)
    margins = [(p, relative * p + constant) for p in cells.exact]
    lower = [max(0, math.ceil(draws * (p - margin))) for p, margin in margins]
    upper = [min(draws, math.floor(draws * (p + margin))) for p, margin in margins]
    return Bounds(cells, Box(draws, np.array(lower), np.array(upper)))
