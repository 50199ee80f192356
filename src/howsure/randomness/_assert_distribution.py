"""One line for a test suite, which stops early when the draws are clearly right."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from howsure._base.arguments import function_of
from howsure._stats.distributions import Distribution
from howsure._stats.multinomial import Box, quantiles
from howsure.randomness._bounds import Bounds
from howsure.randomness._design import design

FIRST_LOOK = 0.6  # of the draws. Sooner, a correct function would too often have to go on.


def assert_distribution(
    sampler: Callable[[], Any],
    reference: Distribution,
    *,
    wrong: Any = (),
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
) -> None:
    """Fail a test unless a random function gives each outcome about as often as it should.

    The test is the one that `design` makes, and it assumes that the draws are independent. Without
    `wrong` or `tolerance`, it passes after 60% of its draws if the counts are clearly right. That
    adds no false alarms, and at most doubles how often a wrong frequency gets by. A very rare
    impossible outcome has fewer draws in which to show.

    Parameters
    ----------
    sampler : callable
        A function with no arguments that returns one draw, or a list or array of draws. Where the
        outcomes are tuples, a flat list is one draw.
    reference : mapping or SciPy distribution
        What a correct function does: a mapping from each outcome to its weight, or a frozen SciPy
        distribution such as ``scipy.stats.norm(0, 1)``.
    wrong : distribution, list or mapping, optional
        The faults that must be caught: one distribution written like `reference`, a list of them,
        or a mapping from name to distribution.
    tolerance : float, optional
        How far any one outcome's chance may be off: 0.01 catches 0.30 becoming 0.31. For a
        continuous reference, it is how far the chance of being below any one value may be off.
    false_alarm : float, default 1e-9
        How often a correct function may fail. The default is once in a billion runs.
    miss : float, default 1e-9
        How often such a fault may get by.

    Returns
    -------
    None
        It returns only if the draws pass, and then logs the test's blind spot to the logger
        ``howsure`` at level INFO. Printing the same `design` gives it too.

    Raises
    ------
    AssertionError
        If a count is out of bounds, or an outcome comes up that the reference does not allow.

    Examples
    --------
    >>> from howsure import randomness
    >>> import random
    >>> rng = random.Random(0)
    >>> randomness.assert_distribution(lambda: rng.randint(1, 6), dict.fromkeys(range(1, 7), 1))
    """
    __tracebackhide__ = True  # for pytest
    function_of("sampler", sampler)
    test = design(reference, wrong=wrong, tolerance=tolerance, false_alarm=false_alarm, miss=miss)
    samples: list[Any] = []
    for look in [test] if test._wrong or tolerance is not None else looks(test):
        # What is left of a batch is kept: a sampler that seeds itself would only repeat it.
        verdict = look.check(test._reference.draw(sampler, look.draws, samples))
        if verdict.passed or verdict._impossible:
            break
    if not verdict.passed:
        raise AssertionError(str(verdict))
    logging.getLogger("howsure").info("Passed. %s", test)


def looks(test: Bounds) -> list[Bounds]:
    """The first look and the test, unless the look would let by more than the blind spot says."""
    first = first_look(test)
    return [first, test] if first._spot(test._miss).stray <= test._blind(test._miss) else [test]


def first_look(test: Bounds) -> Bounds:
    """Bounds on fewer draws that anything beyond the test's blind spot keeps no more often.

    Breaking them fails nothing, so they can be far tighter than a false-alarm rate would allow.
    An impossible outcome is not covered: it has fewer draws in which to show.
    """
    box, draws = test._box, round(FIRST_LOOK * test.draws)
    lowest, highest = box.unnoticed(test._miss)
    lower = np.where(box.lower > 0, quantiles(draws, lowest, test._miss)[1] + 1, 0)
    upper = np.where(box.upper < box.draws, quantiles(draws, highest, test._miss)[0] - 1, draws)
    lower[box.watched(test._reference.chances) == 1] = 0  # Every possible draw counts there.
    return Bounds(test._reference, Box(draws, lower, upper, box.cumulative))
