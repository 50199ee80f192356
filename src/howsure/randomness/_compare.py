"""Did a rewrite keep the distribution? Two samplers, or two sets of draws, and no reference."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howsure._base.result import Frame, Result, Section, frame
from howsure._base.words import count, how_often, percent, quoted, rounded
from howsure._stats.distributions import plain
from howsure._stats.two_samples import Rule, Shares, Tally, partner, size_of
from howsure.randomness._bounds import MAX_DRAWS
from howsure.randomness._design import error_rate
from howsure.randomness._samplers import Sampler, Stream, in_hand

ASSUMES = "Draws are independent, within each side and between them. Their order is not tested."


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """Whether two samplers have the same distribution, as `compare` returns it.

    It is true if it passed, so you can write ``assert result, str(result)``.

    Attributes
    ----------
    outcome : str
        "passed", "failed" or "no answer".
    passed : bool
        Whether a difference of `tolerance` or more is ruled out.
    gap : float
        The largest difference seen in the share of one outcome, or of the values up to one.
    old_draws, new_draws : int
        The number of draws of each side that were judged.
    more_draws : tuple of int
        With too few draws, how many more of old and of new make an answer certain; else zeros.
    tolerance, false_alarm, miss : float
        As they were asked for. Both rates are proved upper bounds.
    """

    old_draws: int
    new_draws: int
    tolerance: float
    false_alarm: float
    miss: float
    _rule: Rule = field(repr=False)
    _shares: Shares = field(repr=False)

    @property
    def gap(self) -> float:
        """The largest difference seen in the share of one outcome, or of the values up to one."""
        return self._shares.gap

    @property
    def outcome(self) -> str:
        """One of "passed", "failed" and "no answer"."""
        outcome = self._rule.outcome(self.gap, self._size)
        return "no answer" if outcome == "passed" and self._never_repeats else outcome

    @property
    def passed(self) -> bool:
        """True if a difference of `tolerance` or more is ruled out."""
        return self.outcome == "passed"

    @property
    def more_draws(self) -> tuple[int, int]:
        """With too few draws, how many more of old and of new make an answer certain."""
        if self._rule.outcome(self.gap, self._size) != "no answer":
            return 0, 0
        most = max(self.old_draws, self.new_draws, self._rule.enough)
        least = int(partner(most, self._rule.enough))
        old, new = (most, least) if self.old_draws >= self.new_draws else (least, most)
        return max(0, old - self.old_draws), max(0, new - self.new_draws)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return f"{self._finding()} {self._risk()}".strip()

    def to_frame(self) -> Frame:
        """A row an outcome: each side's share of it and, for a number, of the values up to it."""
        shares = self._shares
        up_to = np.pad(shares.up_to, [(0, 0), (0, len(shares.others))], constant_values=math.nan)
        table = frame({"outcome": [*map(shares.outcome, range(up_to.shape[1]))]}, dtype=object)
        old, new = shares.each
        return table.assign(old=old, new=new, old_up_to=up_to[0], new_up_to=up_to[1])

    @property
    def _size(self) -> float:
        return size_of(self.old_draws, self.new_draws)

    @property
    def _unordered(self) -> Any:
        return self._shares.each[:, len(self._shares.numbers) :]

    @property
    def _never_repeats(self) -> bool:
        """Whether most draws are things like ids, of which any two samplers would pass."""
        times = np.rint(self._unordered * [[self.old_draws], [self.new_draws]])
        return bool((times == 1).sum() > 0.9 * (self.old_draws + self.new_draws) > 100)

    def _draws(self) -> str:
        if self.old_draws == self.new_draws:
            return f"{count(self.old_draws, 'draw')} of each"
        return f"{self.old_draws:,} old and {self.new_draws:,} new draws"

    def _where(self) -> str:
        shares, (running, column) = self._shares, self._shares.where
        old, new = (shares.up_to if running else shares.each)[:, column]
        what = f"{quoted(shares.outcome(column))} was"
        if running:
            what = f"values up to {quoted(shares.cut(column))} were"
        return f"{what} {percent(old)} of the old draws and {percent(new)} of the new"

    def _finding(self) -> str:
        draws, tolerance = self._draws(), f"{self.tolerance:g}"
        if self.outcome == "failed":
            return f"Failed: the two differ. In {draws}, {self._where()}."
        if self.passed:
            what = "any outcome's chance"
            if len(self._shares.numbers):
                what = "the chance of any outcome, or of being below any value"
            real = self.gap >= self._rule.fails_from(self._size)
            note = f" They do differ, by less: {self._where()}." if real else ""
            if self._shares.each.shape[1] == 1:
                note = f" Every draw was {quoted(self._shares.outcome(0))}."
            return f"Passed: {draws} rule out a difference of {tolerance} in {what}.{note}"
        if self._never_repeats:
            return (
                f"No answer: nearly every draw, such as {quoted(self._shares.others[0])}, came up "
                "only once on its side and is no number, so any two such samplers look alike. "
                "Compare a number or a category worked out from each draw."
            )
        sides = zip(self.more_draws, ("old", "new"), strict=True)
        more = " and ".join(f"{extra:,} more {side}" for extra, side in sides if extra)
        usual = f" Samplers that are alike usually pass with {rounded(self._rule.usual)} of each."
        return (
            f"No answer: with {draws}, no difference is clear, and one of {tolerance} is not ruled "
            f"out. It takes {more} draws to be sure of an answer."
        ) + usual * (self._size < 0.9 * self._rule.usual)

    def _risk(self) -> str:
        alarm = f"Samplers that are alike fail {how_often(self.false_alarm, bound=True)}."
        if not self.passed:
            return alarm if self.outcome == "failed" else ""
        blind = "smaller differences, even in many outcomes at once, and the order of the draws"
        missed = how_often(self.miss, bound=True)
        words = f"Samplers that differ by {self.tolerance:g} pass {missed}. Blind spot: {blind}."
        rare = self._unordered[0][self._unordered[0] < self.tolerance].sum()
        if rare >= self.tolerance:
            words += (
                f" Outcomes rarer than {self.tolerance:g} make up {percent(round(rare, 9))} of the "
                "old draws, and could all be replaced unnoticed; lower the tolerance to see them."
            )
        return words

    def _section(self) -> Section:
        return Section(
            "Did the sampler keep its distribution?", self._finding(), self._risk(), ASSUMES
        )

    def _drawn(self) -> dict[str, Any]:
        title = {
            "passed": f"Passed: {self._draws()} rule out a difference of {self.tolerance:g}",
            "failed": f"Failed: {self._where()}",
            "no answer": f"No answer from {self._draws()}",
        }[self.outcome]
        limits = self._rule.passes_to(self._size), self._rule.fails_from(self._size)
        return {"shares": self._shares, "limits": limits, "title": title}


def compare(
    old: Sampler | Iterable[Any],
    new: Sampler | Iterable[Any],
    *,
    tolerance: float = 0.05,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
) -> Comparison:
    """Find out whether two samplers have the same distribution, when nobody knows what it is.

    Two samplers are drawn from until the answer is clear. Draws in hand are all used, and too few
    give no answer. The draws must be independent, so do not give both samplers the same seed.

    Parameters
    ----------
    old, new : callable or iterable
        Each is a sampler, or draws that you already have. A sampler takes no arguments and returns
        one draw, or takes a number and returns that many. A draw is a number or anything hashable.
        From a sampler with no arguments, a list or array of 100 or more is a batch of draws, and a
        shorter one is one draw.
    tolerance : float, default 0.05
        The difference that must not pass: in any one outcome's chance or, for numbers, also in the
        chance of being below any value. 0.05 catches 0.30 becoming 0.35. A smaller difference may
        pass or fail.
    false_alarm : float, default 1e-9
        How often samplers that are alike may fail. The default is once in a billion runs.
    miss : float, default 1e-9
        How often samplers that differ by `tolerance` may pass.

    Returns
    -------
    Comparison
        Its `passed` is the answer, and its figure shows where the two differ.

    Examples
    --------
    >>> from howsure import randomness
    >>> import random
    >>> rng = random.Random(0)
    >>> randomness.compare(lambda: rng.randint(1, 6), lambda: 1 + int(6 * rng.random())).passed
    True
    >>> print(randomness.compare(lambda: rng.randint(1, 6), lambda: rng.randrange(1, 6)))
    Failed: the two differ. In ... draws of each, 6 was ... of the old draws and 0% of the new. ...
    """
    sides = _side("old", old), _side("new", new)
    held = [len(side) for side in sides if isinstance(side, list)]
    rule = rule_for(tolerance, false_alarm, miss, sequential=not held)
    looks = rule.looks
    if held:  # They may be sorted, so no part of them can stand for the whole.
        looks = [int(min(partner(held[0], rule.enough), 4 * held[0]))]
    tallies = Tally(), Tally()
    for draws in looks:
        for side, tally in zip(sides, tallies, strict=True):
            tally.add(side if isinstance(side, list) else side.take(draws - tally.size))
        shares = Shares.of(*tallies)
        if rule.outcome(shares.gap, draws) != "no answer":
            break
    if all(tally.others[None] == tally.size for tally in tallies):
        raise ValueError(
            "Every draw of old and new is None; make each sampler return its draw. For a shuffle, "
            "use assert_shuffle."
        )
    return Comparison(
        tallies[0].size, tallies[1].size, rule.tolerance, rule.false_alarm, rule.miss, rule, shares
    )


def rule_for(tolerance: float, false_alarm: float, miss: float, sequential: bool = True) -> Rule:
    """The rule for these settings, once they are checked."""
    rates = error_rate("false_alarm", false_alarm), error_rate("miss", miss)
    rule = Rule(error_rate("tolerance", tolerance), *rates, sequential)
    if rule.enough > MAX_DRAWS:
        raise ValueError(
            f"tolerance is {tolerance:g}, which could take over {MAX_DRAWS:,} draws; give a larger "
            "one."
        )
    return rule


def _side(name: str, given: Any) -> Stream | list[Any]:
    if isinstance(given, Mapping) or hasattr(given, "cdf"):
        raise ValueError(
            f"{name} is a distribution; give a sampler or its draws. To test against known "
            "chances, use assert_distribution or check."
        )
    if callable(given):
        return Stream(name, given)
    if not (draws := in_hand(name, given)):
        raise ValueError(f"{name} has no draws; give at least one.")
    return list(plain(draws))
