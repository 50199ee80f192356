"""Judging draws that are already in hand, by bounds fitted to their number."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from howsure._base.words import count
from howsure._stats.distributions import Distribution, Reference
from howsure.randomness._blind_spot import draws_to_see
from howsure.randomness._bounds import Verdict
from howsure.randomness._design import DEFAULT_DRAWS, cut_for, draws_for, error_rate, fitted
from howsure.randomness._pairs import FOR_PAIRS, with_pairs
from howsure.randomness._samplers import Stream, in_hand


def check(
    samples: Iterable[Any],
    reference: Distribution,
    *,
    false_alarm: float = 1e-9,
    tolerance: float | None = None,
    miss: float = 1e-9,
    pairs: bool = False,
) -> Verdict:
    """Judge draws that you already have, and say how large an error could still hide in them.

    The bounds are as tight as `false_alarm` allows for that many draws, so more draws shrink the
    blind spot. The draws must be independent, and their number must not depend on what came up.

    Parameters
    ----------
    samples : iterable
        The draws, such as a list or an array. `read_draws` reads them from a file.
    reference : mapping or SciPy distribution
        What a correct function does: a mapping from each outcome to its weight, or a frozen SciPy
        distribution such as ``scipy.stats.norm(0, 1)``.
    false_alarm : float, default 1e-9
        How often correct draws may fail. The default is once in a billion runs.
    tolerance : float, optional
        The largest blind spot that may pass. With too few draws for that, there is no answer.
    miss : float, default 1e-9
        How often a function beyond the blind spot may get by.
    pairs : bool, default False
        Whether to check consecutive pairs too, which shows a draw that depends on the one before.
        They take half of `false_alarm`.

    Returns
    -------
    Verdict
        Its `passed` is the answer. Printing it gives the blind spot of a pass, or the counts that
        are out of bounds.

    Raises
    ------
    ValueError
        If the draws are so few that no counts at all would fail, and there is no `tolerance`.

    Examples
    --------
    >>> from howsure import randomness
    >>> print(randomness.check(["heads"] * 110 + ["tails"] * 90, {"heads": 1, "tails": 1}))
    Passed: 200 draws stayed within bounds. The test fails a correct function at most once in 1
    billion runs. Blind spot: an outcome's chance may be off by up to 0.38 and go unnoticed.
    >>> randomness.check(["heads"] * 11_000 + ["tails"] * 9000, {"heads": 1, "tails": 1}).passed
    False
    """
    rate, miss = error_rate("false_alarm", false_alarm), error_rate("miss", miss)
    off = None if tolerance is None else error_rate("tolerance", tolerance)
    cells = cut_for(reference, off)
    if callable(samples):
        raise ValueError("samples is a function; give its draws, or use assert_distribution.")
    if not (drawn := in_hand("samples", samples)):
        raise ValueError("samples has no draws; give at least one.")
    counts, impossible = cells.count(drawn)
    kinds, share = _kinds(cells, rate, pairs)
    tests = [fitted(cells, len(drawn), kind, share, miss) for kind in kinds]
    if off is None and not impossible and len(counts) > 1 and all(test._box.idle for test in tests):
        # By then, the rarest outcome is too unlikely to come up every time.
        enough = draws_to_see(1 - cells.chances.min(), len(counts), rate / 2 if pairs else rate)
        raise ValueError(
            f"samples has {count(len(drawn), 'draw')}, so few that any counts would pass. Give "
            f"{enough:,} to catch the grossest fault, or thousands to catch a small one."
        )
    verdicts = [Verdict(test, len(drawn), counts, impossible, rate) for test in tests]
    if failed := [verdict for verdict in verdicts if not verdict.passed]:
        return failed[0]
    verdict = with_pairs(verdicts[0], drawn, rate) if pairs else verdicts[0]
    if verdict.outcome != "failed" and off is not None and tests[0]._blind(miss) >= off:
        more = draws_for(cells, off, share, miss, len(drawn)) - len(drawn)
        return replace(verdict, more_draws=max(more, verdict.more_draws))
    return verdict


def draws_to_check(
    sampler: Callable[[int], list[Any]],
    reference: Distribution,
    tolerance: float,
    false_alarm: float,
    miss: float,
    pairs: bool,
) -> list[Any]:
    """A command's draws: enough that `check` has an answer, or up to an impossible one.

    They also show an outcome that never comes up, unless that takes over DEFAULT_DRAWS.
    """
    cells = cut_for(reference, off := error_rate("tolerance", tolerance))
    rate = error_rate("false_alarm", false_alarm)
    rare = draws_to_see(cells.chances.min(), len(cells.outcomes), rate / 2 if pairs else rate)
    least = max(min(rare, DEFAULT_DRAWS), FOR_PAIRS * pairs)
    wanted = draws_for(cells, off, _kinds(cells, rate, pairs)[1], error_rate("miss", miss), least)
    stream = Stream("The command", sampler)
    return cells.draw(lambda: stream.batch(wanted), wanted)


def _kinds(reference: Reference, false_alarm: float, pairs: bool) -> tuple[list[bool], float]:
    """Whether each test is cumulative, and its false alarms. A pass quotes the first's blind spot.

    Counts show one outcome that is off. For numbers, running totals show a shift of them all.
    """
    kinds = [reference.spread]
    if reference.ordered and len(reference.outcomes) > 2:
        kinds.append(not reference.spread)
    return kinds, false_alarm / len(kinds) / (2 if pairs else 1)
