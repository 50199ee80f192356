"""Does a draw depend on the one before? Consecutive pairs are counted as outcomes.

See "Consecutive pairs" in docs/randomness-methods.md.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np

from howsure._base.words import listed
from howsure._stats.arrays import Counts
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
    reference = test._reference
    groupings = _groupings(reference)
    halves = []
    if len(draws) > 2:
        cells = reference.cells_of(draws)
        share = false_alarm / 2 / len(groupings)
        for groups in groupings:
            halves += _verdicts(reference, groups, cells, share, test._miss)
    failed = [half for half in halves if not half.passed]
    if failed:
        return replace(failed[0], _fitted_to=false_alarm)
    if len(draws) < FOR_PAIRS and all(half.bounds._box.idle for half in halves):
        if insist:
            doubt = "they are too few to test their order"
            return replace(verdict, more_draws=FOR_PAIRS - len(draws), _doubt=doubt)
        return verdict
    weakest = max((half.bounds for half in halves), key=lambda each: each._blind(test._miss))
    gives, example = weakest._spot(test._miss).widest()
    unseen = f"Roughly, a function that {example.could_pass(gives, 'pairs')}"
    if len(reference.outcomes) <= GROUPS and reference.single.all():
        order = ", singly and in consecutive pairs"
        unseen += ", and so could a longer pattern."
    else:
        order = ", singly and in consecutive pairs of groups of outcomes"
        unseen += f", and so could a longer pattern, or one inside any of up to {GROUPS} groups."
    return replace(verdict, _order=order, _pair_spot=unseen)


def _groupings(reference: Reference) -> list[Counts]:
    """Each way to group the cells, as the group of each cell."""
    cells, chances = np.arange(len(reference.outcomes)), reference.chances
    if len(cells) <= GROUPS:
        return [cells]
    middles = (GROUPS * (np.cumsum(chances) - chances / 2)).astype(int)
    neighbours = np.unique(middles.clip(0, GROUPS - 1), return_inverse=True)[1]
    # Neighbours hide a pattern in the last digit, such as odd and even by turns. Ranges have none.
    return [neighbours] if reference.spread else [neighbours, cells % GROUPS]


def _name(reference: Reference, cells: Counts) -> Any:
    """What to call a group."""
    if cells[-1] - cells[0] == len(cells) - 1:
        return reference.span(cells[0], cells[-1])
    return listed([reference.names[cell] for cell in cells], 2, "or")


def _verdicts(
    reference: Reference, groups: Counts, drawn: Counts, false_alarm: float, miss: float
) -> list[Verdict]:
    """Verdicts on draws 1-2, 3-4, … and on 2-3, 4-5, …: no draw is in two pairs of one test.

    `drawn` has the cell of each draw.
    """
    members = [np.flatnonzero(groups == each) for each in range(groups.max() + 1)]
    shares = [sum((reference.exact[i] for i in cells), Fraction(0)) for cells in members]
    pairs = Reference(
        tuple(product([_name(reference, cells) for cells in members], repeat=2)),
        tuple(first * second for first, second in product(shares, repeat=2)),
    )
    codes = groups[drawn[:-1]] * len(members) + groups[drawn[1:]]
    verdicts = []
    for half in codes[::2], codes[1::2]:
        test = fitted(pairs, len(half), False, false_alarm / 2, miss, work=0)
        counts = np.bincount(half, minlength=len(pairs.outcomes))
        verdicts.append(Verdict(test, len(half), counts, Counter(), _unit="consecutive pair"))
    return verdicts
