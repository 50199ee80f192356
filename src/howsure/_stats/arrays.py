"""The kinds of array that the maths passes around."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]


def each(function: Callable[..., Any], *arguments: Any) -> Any:
    """A function of numbers, on arguments that broadcast. If none is an array, nor is the result.

    >>> each(pow, 2, 3), each(pow, 2, [1, 2, 3])
    (8, array([2, 4, 8]))
    """
    if not any(np.ndim(argument) for argument in arguments):
        return function(*(a[()] if isinstance(a, np.ndarray) else a for a in arguments))
    cases = np.broadcast(*arguments)
    return np.reshape([function(*case) for case in cases], cases.shape)
