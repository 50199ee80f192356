"""Does a draw depend on the one before? Consecutive pairs are counted as outcomes.

See "Consecutive pairs" in docs/randomness-methods.md.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np

from howsure._base.words import rounded_up
from howsure._stats.distributions import Reference, plain
from howsure.randomness._bounds.design import fitted
from howsure.randomness._bounds.result import Verdict

GROUPS = 10  # More outcomes are grouped, or each pair would be too rare to judge.
FOR_PAIRS = 25_000  # the least draws to make for them, if they are asked for by name


def order_is_gone(reference: Reference, draws: Sequence[Any]) -> bool:
    """Whether possible draws were sorted, as numbers or as text, or rebuilt from a tally."""
    if reference.ordered:
        rising = all(a <= b for a, b in pairwise(draws))
        falling = all(a >= b for a, b in pairwise(draws))
        if rising or falling:
            return True
    # A continuous value never repeats, so a block of one is the sampler's fault.
    outcomes = reference.cells_of(draws) if reference.continuous else map(plain, draws)
    return _in_blocks(outcomes, len(draws))


def _in_blocks(outcomes: Iterable[Any], draws: int) -> bool:
    """Whether some outcomes repeat, and each has all its draws in a row."""
    seen = set()
    for outcome, _ in groupby(outcomes):
        if outcome in seen:
            return False
        seen.add(outcome)
    return len(seen) < draws


def with_pairs(verdict: Verdict, draws: Sequence[Any], false_alarm: float, insist: bool) -> Verdict:
    """A pass, once the pairs are judged too with half of the false alarms; or their failure.

    If they are too few to fail, the order stays untested, and to `insist` on it gets no answer.
    """
    test = verdict.bounds
    verdict = replace(verdict, _fitted_to=false_alarm)
    halves = []
    if len(draws) > 2:
        halves = _verdicts(test._reference, draws, false_alarm / 2, test._miss)
    failed = [half for half in halves if not half.passed]
    if failed:
        return replace(failed[0], _fitted_to=false_alarm)
    if len(draws) < FOR_PAIRS and all(half.bounds._box.idle for half in halves):
        if insist:
            doubt = "they are too few to test their order"
            return replace(verdict, more_draws=FOR_PAIRS - len(draws), _doubt=doubt)
        return verdict
    return replace(verdict, _pair_spot=_blind_spot(test._reference, halves))


def _blind_spot(reference: Reference, halves: list[Verdict]) -> str:
    spot = max(half.bounds._blind(half.bounds._miss) for half in halves)
    off = f"pair's chance may be off by roughly {rounded_up(spot):g}"
    if len(reference.outcomes) <= GROUPS and reference.single.all():
        return f"A {off}, and a longer pattern may go unnoticed."
    groups = math.isqrt(len(halves[0].bounds._reference.outcomes))
    return (
        f"With the outcomes in {groups} groups, a {off}, and a longer pattern, or one inside a "
        "group, may go unnoticed."
    )


def _verdicts(
    reference: Reference, draws: Sequence[Any], false_alarm: float, miss: float
) -> list[Verdict]:
    """Verdicts on draws 1-2, 3-4, … and on 2-3, 4-5, …: no draw is in two pairs of one test."""
    chances, group = reference.chances, np.arange(len(reference.outcomes))
    if len(group) > GROUPS:
        middles = (GROUPS * (np.cumsum(chances) - chances / 2)).astype(int)
        group = np.unique(middles.clip(0, GROUPS - 1), return_inverse=True)[1]
    members = [np.flatnonzero(group == each) for each in range(group[-1] + 1)]
    shares = [sum((reference.exact[i] for i in cells), Fraction(0)) for cells in members]
    pairs = Reference(
        tuple(product([reference.span(cells[0], cells[-1]) for cells in members], repeat=2)),
        tuple(first * second for first, second in product(shares, repeat=2)),
    )
    drawn = group[reference.cells_of(draws)]
    codes = drawn[:-1] * len(members) + drawn[1:]
    verdicts = []
    for half in codes[::2], codes[1::2]:
        test = fitted(pairs, len(half), False, false_alarm / 2, miss, work=0)
        counts = np.bincount(half, minlength=len(pairs.outcomes))
        verdicts.append(Verdict(test, len(half), counts, Counter(), _unit="consecutive pair"))
    return verdicts
