"""One line for a test suite, which stops early when the draws are clearly right."""

from collections.abc import Callable
from typing import Any

import numpy as np

from howsure.randomness.bounds import Bounds
from howsure.randomness.designs import design
from howsure.randomness.multinomial import Box, quantiles
from howsure.randomness.reference import Distribution
from howsure.words import quoted

FIRST_LOOK = 0.6  # of the draws. Sooner, a correct function would too often have to go on.


def assert_distribution(
    sampler: Callable[[], Any], reference: Distribution, **options: Any
) -> None:
    """Fail unless `sampler()`, which returns a draw or a list or array of draws, fits `reference`.

    The options are those of `design`. By default a correct function fails at most once in a
    billion runs. Without `wrong` or `tolerance`, it passes early if the counts are clearly right.
    """
    __tracebackhide__ = True  # for pytest
    if not callable(sampler):
        raise ValueError(
            f"sampler is {quoted(sampler)}; give the function itself, not a call of it."
        )
    test, samples = design(reference, **options), list[Any]()
    if not test._wrong and options.get("tolerance") is None:
        early = first_look(test)
        samples = test._reference.draw(sampler, early.draws)
        if (verdict := early.check(samples)).passed:
            return
        if verdict._impossible:
            raise AssertionError(str(verdict))
    verdict = test.check(samples + test._reference.draw(sampler, test.draws - len(samples)))
    if not verdict.passed:
        raise AssertionError(str(verdict))


def first_look(test: Bounds) -> Bounds:
    """Bounds on fewer draws that anything beyond the test's blind spot keeps no more often.

    Breaking them fails nothing, so they can be far tighter than a false-alarm rate would allow.
    """
    box, draws = test._box, round(FIRST_LOOK * test.draws)
    lowest, highest = box.unnoticed(test._miss)
    lower = np.where(box.lower > 0, quantiles(draws, lowest, test._miss)[1] + 1, 0)
    upper = np.where(box.upper < box.draws, quantiles(draws, highest, test._miss)[0] - 1, draws)
    lower[box.watched(test._reference.chances) == 1] = 0  # Every possible draw counts there.
    return Bounds(test._reference, Box(draws, lower, upper, box.cumulative))
