"""The error rates of margins as curves: every number may be an array."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from howsure._stats.distributions import Distribution, one_for_each
from howsure.randomness._bounds.margins import margin_bounds

MOST_POINTS = 100_000


class ErrorRates(NamedTuple):
    """Each is a number, or an array in the shape to which the arguments broadcast."""

    false_alarm: Any
    miss: Any


def margin_rates(
    reference: Distribution,
    draws: ArrayLike,
    relative_error: ArrayLike,
    constant_error: ArrayLike,
    *,
    wrong: Distribution = None,
) -> ErrorRates:
    """Return the error rates of `margin_bounds` for whole arrays of draws, margins or weights.

    The arrays broadcast as in NumPy, to at most 100,000 points.

    Parameters
    ----------
    reference : mapping, str or SciPy distribution
        What a correct function does, as for `margin_bounds`. A mapping's weights may be arrays.
    draws : int or array
        The number of draws that the test takes.
    relative_error : float or array
        How far an outcome's share of the draws may be off, as a fraction of its expected share.
    constant_error : float or array
        A further margin, which is the same for every outcome.
    wrong : mapping, str or SciPy distribution, optional
        What a faulty function does, written like `reference`.

    Returns
    -------
    named tuple
        Its `false_alarm` is the chance of failing a correct function, and its `miss` that of
        passing the wrong one, or None without one. For very large tests they are upper bounds.

    Examples
    --------
    >>> import numpy as np
    >>> from howsure import randomness
    >>> coin, heads = {"heads": 1, "tails": 1}, np.array([0.6, 0.7])
    >>> randomness.margin_rates(coin, [100, 200], 0, 0.1).false_alarm.round(3)
    array([0.035, 0.004])
    >>> bent = {"heads": heads, "tails": 1 - heads}
    >>> randomness.margin_rates(coin, 100, 0, 0.1, wrong=bent).miss.round(3)
    array([0.538, 0.021])
    """
    settings = [np.asarray(each, dtype=object) for each in (draws, relative_error, constant_error)]
    points = np.broadcast(one_for_each(wrong), one_for_each(reference), *settings)
    if points.size > MOST_POINTS:
        raise ValueError(f"The arrays make {points.size:,} points; the limit is {MOST_POINTS:,}.")
    alarms, misses = [], []
    for fault, *arguments in points:
        test = margin_bounds(*arguments)
        alarms.append(test.false_alarm_rate)
        if fault is not None:
            misses.append(test.miss(fault))
    miss = None if wrong is None else np.reshape(misses, points.shape)[()]
    return ErrorRates(np.reshape(alarms, points.shape)[()], miss)
