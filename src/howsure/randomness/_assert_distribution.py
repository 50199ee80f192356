"""One line for a test suite, which stops early when the draws are clearly right."""

import logging
from typing import Any

import numpy as np

from howsure._stats.distributions import Distribution
from howsure._stats.multinomial import Box, quantiles
from howsure.randomness._bounds import Bounds
from howsure.randomness._design import design, error_rate
from howsure.randomness._pairs import FOR_PAIRS, with_pairs
from howsure.randomness._samplers import Sampler, drawer

FIRST_LOOK = 0.6  # of the draws. Sooner, a correct function would too often have to go on.


def assert_distribution(
    sampler: Sampler,
    reference: Distribution,
    *,
    wrong: Any = (),
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
    pairs: bool = False,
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
        outcomes are tuples, a flat list is one draw. A function of one argument, such as
        ``lambda n: rng.integers(1, 7, n)``, is asked for that many draws.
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
    pairs : bool, default False
        Whether to check consecutive pairs too, which shows a draw that depends on the one before.
        They take half of `false_alarm`, and at least 25,000 draws.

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
    samples: list[Any] = []
    wanted = 0
    draw = drawer(sampler, lambda: wanted - len(samples))
    rate = error_rate("false_alarm", false_alarm) / (2 if pairs else 1)
    test = design(reference, wrong=wrong, tolerance=tolerance, false_alarm=rate, miss=miss)
    for look in [test] if test._wrong or tolerance is not None or pairs else looks(test):
        # What is left of a batch is kept: a sampler that seeds itself would only repeat it.
        wanted = max(look.draws, FOR_PAIRS * pairs)
        drawn = test._reference.draw(draw, wanted, samples)
        stray = pairs and test._reference.count(drawn)[1]  # It may come after the test's own draws.
        verdict = look.check(drawn if stray else drawn[: look.draws])
        if verdict.passed or verdict._impossible:
            break
    if pairs and verdict.passed:
        verdict = with_pairs(verdict, drawn, 2 * rate)
    if not verdict.passed:
        raise AssertionError(str(verdict))
    logging.getLogger("howsure").info("%s", verdict if pairs else f"Passed. {test}")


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
