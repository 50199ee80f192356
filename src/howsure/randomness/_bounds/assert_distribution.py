"""One line for a test suite."""

import logging
from typing import Any

from howsure._stats.distributions import Distribution, named
from howsure.randomness._bounds.check import Standard
from howsure.randomness._bounds.design import design
from howsure.randomness._bounds.pairs import FOR_PAIRS, with_pairs
from howsure.randomness._bounds.result import Bounds, Verdict
from howsure.randomness._shared.limits import error_rate
from howsure.randomness._shared.streams import Sampler, draws_of


def assert_distribution(
    sampler: Sampler,
    reference: Distribution,
    *,
    wrong: Any = (),
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
    pairs: bool | None = None,
) -> None:
    """Fail a test unless a random function gives each outcome about as often as it should.

    Without `wrong` or `tolerance`, it makes the draws that `check` needs for a pass, which is a
    million for most references, and judges them as `check` does. With either, the test is the one
    that `design` makes, which can be far shorter.

    Parameters
    ----------
    sampler : callable
        A function with no arguments that returns one draw, or a list or array of draws. Where the
        outcomes are tuples, a flat list is one draw. A function of one argument, such as
        ``lambda n: rng.integers(1, 7, n)``, is asked for that many draws.
    reference : mapping, str or SciPy distribution
        What a correct function does: a mapping from each outcome to its weight, dice such as
        ``"4d6kh3"``, or a frozen SciPy distribution such as ``scipy.stats.norm(0, 1)``.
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
    pairs : bool, optional
        Consecutive pairs are checked too, with half of `false_alarm`, which shows a draw that
        depends on the one before. Give False to leave them out, or True to make at least
        25,000 draws for them.

    Returns
    -------
    None
        It returns only if the draws pass, and then logs the test's blind spot to the logger
        ``howsure`` at level INFO.

    Raises
    ------
    AssertionError
        If a count is out of bounds, or an outcome comes up that the reference does not allow. Also
        if there is no answer, because the reference lists an outcome too rare to wait for.

    Examples
    --------
    >>> from howsure import randomness
    >>> import random
    >>> rng = random.Random(0)
    >>> randomness.assert_distribution(lambda: rng.randint(1, 6), dict.fromkeys(range(1, 7), 1))
    """
    __tracebackhide__ = True  # for pytest
    if tolerance is None and not named(wrong):
        verdict = Standard.of(reference, None, false_alarm, miss, pairs).run(sampler)
    else:
        rate = error_rate("false_alarm", false_alarm)
        with_order = pairs is None or pairs
        share = rate / 2 if with_order else rate
        test = design(reference, wrong=wrong, tolerance=tolerance, false_alarm=share, miss=miss)
        wanted = max(test.draws, FOR_PAIRS) if pairs else test.draws
        drawn = draws_of(sampler, test._reference, wanted)
        verdict = _verdict(test, drawn)
        if with_order and verdict.passed:
            verdict = with_pairs(verdict, drawn, rate, insist=bool(pairs))
    if not verdict.passed:
        raise AssertionError(str(verdict))
    logging.getLogger("howsure").info("%s", verdict)


def _verdict(test: Bounds, drawn: list[Any]) -> Verdict:
    """The test's verdict on its own draws, unless any draw is impossible, a later one too."""
    impossible = test._reference.count(drawn)[1]
    return test.check(drawn if impossible else drawn[: test.draws])
