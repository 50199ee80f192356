"""Designing a test: the fewest draws, and their bounds, that hold both error rates."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from howsure._base.arguments import chance
from howsure._base.words import quoted, rounded, rounded_up
from howsure._stats.arrays import Floats
from howsure._stats.distributions import Distribution, Reference, named
from howsure._stats.intervals import Intervals, reference_of
from howsure._stats.support import classic
from howsure.randomness._bounds.blind_spot import draws_to_see
from howsure.randomness._bounds.multinomial import Box, quantiles
from howsure.randomness._bounds.result import Bounds, passing
from howsure.randomness._shared.limits import MAX_DRAWS, error_rate, too_fine

# The default test: see "The default test" in docs/randomness-methods.md.
MARGIN = 0.02  # of an outcome's chance. A random byte modulo 10 is off by 2.3%.
LEAST_DRAWS = 25_000
DEFAULT_DRAWS = 10**6  # the most that are spent on the margin: a second or two for most functions
MOST_UNASKED = 5 * 10**6  # the most that are spent on seeing the rarest outcome
SEARCH_WORK = 1e8  # Beyond this the search goes by proved bounds, which cost a few more draws.


def design(
    reference: Distribution,
    *,
    wrong: Any = (),
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
) -> Bounds:
    """Design a test of a random function, with the fewest draws found that hold both error rates.

    A design catches the faults that you name with `wrong` or `tolerance`, and promises nothing
    else. It assumes that the draws are independent, and does not test their order. The limits are
    100,000 outcomes and 100 million draws.

    Parameters
    ----------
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

    Returns
    -------
    Bounds
        The test. Its `draws` is the cost, and its ``check(sampler)`` runs it.

    Notes
    -----
    With neither `wrong` nor `tolerance`, the test takes enough draws to catch a chance that is off
    by 2% of itself, or a million if that is fewer. It takes more, up to 5 million, to catch the
    absence of an outcome that a mapping lists. A mapping with a rarer outcome still is refused.

    Examples
    --------
    >>> from howsure import randomness
    >>> biased = {"heads": 3, "tails": 1}
    >>> coin = randomness.design({"heads": 1, "tails": 1}, wrong=biased)
    >>> coin.draws < 550, coin.false_alarm_rate <= 1e-9, coin.miss(biased) <= 1e-9
    (True, True, True)
    """
    rates = error_rate("false_alarm", false_alarm), error_rate("miss", miss)
    off = None if tolerance is None else float(chance("tolerance", tolerance))
    cells = cut_for(reference, off)
    if off and cells.spread and hasattr(classic(reference), "pmf"):
        off /= 2  # One value's chance is the difference of two running totals.
    goal = _Goal(cells, named(wrong), off, *rates)
    for name, each in goal.wrong.items():
        one_weight = isinstance(each, dict) and len(each) == 1 and sum(each.values()) > 1
        if one_weight and len(cells.outcomes) > 2:
            raise ValueError(
                f"{name} is {quoted(each)}, which always gives that outcome. To change one weight, "
                f"write reference | {quoted(each)}; if you mean it, give it the weight 1."
            )
    if not goal.wrong and off is None:
        return _default(goal)
    if off is None and not any(chances.any() for chances, _ in goal.others()):
        raise ValueError(
            "wrong has no outcome in common with the reference, so any one draw would catch it. "
            "Spell the outcomes alike, or leave it out."
        )
    best: Bounds | None = None
    for each, cumulative in _candidates(goal):
        most = MAX_DRAWS if best is None else max(1, best.draws - 1)
        best = each.fewest(cumulative, most) or best
    if best is None:
        raise ValueError(
            f"No test of up to {MAX_DRAWS:,} draws can tell so small a difference; name a larger "
            "one, or use exact_distribution."
        )
    return best


def cut_for(reference: Distribution, tolerance: float | None) -> Reference:
    """The reference, in cells that are fine enough for the tolerance."""
    cells = 40 if tolerance is None else min(2000, math.ceil(8 / tolerance))
    return reference_of(reference, cells)


def fitted(
    reference: Reference,
    draws: int,
    cumulative: bool,
    false_alarm: float,
    miss: float,
    work: float = SEARCH_WORK,
) -> Bounds:
    """The tightest bounds of this kind for a given number of draws."""
    goal = _Goal(reference, {}, None, false_alarm, miss)
    return goal.bounds(goal.box(draws, cumulative, work))


def default_draws(reference: Reference, false_alarm: float, miss: float) -> int:
    """The draws that a pass takes with no tolerance. The rate is that of one set of bounds."""
    chances = reference.chances
    rarest = float(chances.min())
    depth = -ndtri(false_alarm / 2 / len(chances)) - ndtri(miss)
    guess = (depth / MARGIN) ** 2 * (1 - rarest) / max(rarest, 1e-9)  # by the normal curve
    step = 5000
    for draws in range(max(LEAST_DRAWS, step * int(guess / step)), DEFAULT_DRAWS, step):
        test = fitted(reference, draws, reference.spread, false_alarm, miss, work=0)
        if test._spot(miss).relative.max() < MARGIN:
            return draws
    if isinstance(reference, Intervals):  # SciPy's tails go on for ever.
        return DEFAULT_DRAWS
    # It allows for two sets of bounds.
    to_see = draws_to_see(rarest, len(chances), 2 * false_alarm)
    return max(DEFAULT_DRAWS, int(rounded_up(to_see)))


def draws_for(
    reference: Reference, tolerance: float, false_alarm: float, miss: float, least: int
) -> int:
    """Draws, `least` or more, with which fitted bounds have a blind spot under the tolerance."""
    test = _Goal(reference, {}, tolerance, false_alarm, miss).fewest(reference.spread, MAX_DRAWS)
    if test is None:
        raise too_fine(tolerance)
    draws = max(test.draws, least)
    while fitted(reference, draws, reference.spread, false_alarm, miss)._blind(miss) >= tolerance:
        draws += 1 + draws // 500  # Counts are whole, so a bound may fall a little wider.
    return draws


@dataclass(frozen=True)
class _Goal:
    """What a test must catch, at which rates. See "Designs" in docs/randomness-methods.md."""

    reference: Reference
    wrong: dict[str, Distribution]
    tolerance: float | None
    false_alarm: float
    miss: float

    def others(self) -> list[tuple[Floats, float]]:
        """Each wrong distribution's chance of each cell, and of landing in none."""
        others = [self.reference.chances_of(each) for each in self.wrong.values()]
        for name, (chances, outside) in zip(self.wrong, others, strict=True):
            if not outside and np.allclose(chances, self.reference.chances, rtol=1e-12, atol=0):
                raise ValueError(f"No test can catch {name}: it is the same as the reference.")
        return others

    def bounds(self, box: Box) -> Bounds:
        return Bounds(self.reference, box, self.wrong, self.miss, self.false_alarm)

    def fewest(self, cumulative: bool, most: int) -> Bounds | None:
        """The design of this kind with the fewest draws found, if that is no more than `most`."""
        others = self.others()
        found: dict[int, Bounds] = {}

        def enough(draws: int) -> bool:
            work = SEARCH_WORK if others else 0
            test = self.bounds(self.box(draws, cumulative, work))
            if self.tolerance is not None and test._blind(self.miss) >= self.tolerance:
                return False
            if any(passing(test._box, *other, work) > self.miss for other in others):
                return False
            found[draws] = test
            return True

        low, high = 0, min(most, self._guess(cumulative, others))
        while not enough(high):
            if high == most:
                return None
            low, high = high, min(most, 2 * high)
        while high - low > 1 + high // 500:
            middle = (low + high) // 2 if low else max(1, int(high * 0.7))
            if enough(middle):
                high = middle
            else:
                low = middle
        if high < 2000:  # Counts are whole, so a few draws fewer sometimes do better.
            for draws in range(max(1, low - 4), low):
                enough(draws)
        return found[min(found)]

    def _guess(self, cumulative: bool, others: list[tuple[Floats, float]]) -> int:
        """The draws for the one most telling count, by the normal approximation."""
        gather = np.cumsum if cumulative else np.asarray
        p, guesses = gather(self.reference.chances).clip(0, 1), [10.0]
        depth = -ndtri(self.false_alarm / 2 / len(p)) - ndtri(self.miss)
        if self.tolerance:
            guesses.append(depth**2 * (p * (1 - p)).max() / self.tolerance**2)
        for chances, outside in others:
            gap = np.abs(np.arcsin(np.sqrt(gather(chances).clip(0, 1))) - np.arcsin(np.sqrt(p)))
            guesses.append((depth / 2 / max(gap.max(), math.sqrt(outside), 1e-9)) ** 2)
        return math.ceil(max(guesses))

    def box(self, draws: int, cumulative: bool, work: float) -> Box:
        """Bounds that each have the same chance of a false alarm, as tight as the total allows."""
        chances = self.reference.chances
        none = np.zeros(len(chances), dtype=np.int64)
        best = Box(draws, none, none + draws, cumulative)
        watched, inverse = np.unique(best.watched(chances), return_inverse=True)
        safe, unsafe = 0.0, self.false_alarm
        level = 0.999 * self.false_alarm / (2 * len(chances))
        for _ in range(6 if work else 3):
            lower, upper = quantiles(draws, watched, level)
            box = Box(draws, lower[inverse], upper[inverse], cumulative)
            rate = box.fails(chances, work)
            if rate <= self.false_alarm * (1 - 1e-6):
                best, safe = box, level
            else:
                unsafe = level
            if 0.97 < rate / self.false_alarm < 1:
                break
            level *= 0.985 * self.false_alarm / max(rate, 1e-300)
            if not safe < level < unsafe:
                level = math.sqrt(safe * unsafe) or unsafe / 2
        return best


def _candidates(goal: _Goal) -> list[tuple[_Goal, bool]]:
    """Each kind of bounds worth trying: its goal, and whether it is cumulative."""
    reference, others = goal.reference, goal.others()
    if reference.spread:
        return [(goal, True), (goal, False)] if goal.tolerance is None else [(goal, True)]
    if not others or len(reference.outcomes) < 3:
        return [(goal, False)]
    if reference.ordered:
        return [(goal, True), (goal, False)]
    # Any order is sound, so put together the outcomes that the wrong functions favour.
    order = np.argsort(-sum(chances for chances, _ in others) / reference.chances, kind="stable")
    outcomes = tuple(reference.outcomes[i] for i in order)
    exact = tuple(reference.exact[i] for i in order)
    sorted_ = replace(reference, outcomes=outcomes, exact=exact)
    return [(replace(goal, reference=sorted_), True), (goal, False)]


def _default(goal: _Goal) -> Bounds:
    reference = goal.reference
    draws = default_draws(reference, goal.false_alarm, goal.miss)
    if draws > MOST_UNASKED:
        raise ValueError(
            f"reference has {reference.rarest}, and it takes {rounded(draws)} draws to be sure of "
            "seeing that. Give tolerance or wrong to say what must be caught."
        )
    test = fitted(reference, draws, reference.spread, goal.false_alarm, goal.miss, work=0)
    return replace(test, _relative=True)
