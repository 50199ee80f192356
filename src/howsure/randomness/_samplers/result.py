"""The answer of a comparison of two samplers."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from howsure._base.result import Frame, Result, Section, frame
from howsure._base.words import count, how_often, percent, quoted, rounded, rounded_up
from howsure.randomness._samplers.gap import Rule, Shares, partner, size_of
from howsure.randomness._samplers.pooled import Pool, Split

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
        Whether nothing failed, and a difference of `tolerance` or more is ruled out.
    gap : float
        The largest difference seen in the share of one outcome, or of the values up to one.
    old_draws, new_draws : int
        The number of draws of each side that were judged.
    more_draws : tuple of int
        With too few draws, how many more of old and of new make an answer certain; else zeros.
    tolerance : float
        The difference that a pass rules out: as it was asked for, or else what the draws allow.
    false_alarm, miss : float
        As they were asked for. Both are proved upper bounds.
    """

    old_draws: int
    new_draws: int
    tolerance: float
    false_alarm: float
    miss: float
    _rule: Rule = field(repr=False)
    _shares: Shares = field(repr=False)
    _same: bool = field(repr=False)  # The sides gave the very same draws.
    _printed: bool = field(default=False, repr=False)  # by a command, so text may hold a secret

    @property
    def gap(self) -> float:
        """The largest difference seen in the share of one outcome, or of the values up to one."""
        return self._shares.gap

    @property
    def outcome(self) -> str:
        """One of "passed", "failed" and "no answer"."""
        outcome = self._rule.outcome(self.gap, self._size)
        if self._split is not None or outcome == "failed":
            return "failed"
        return "no answer" if self._same or self._never_repeats else outcome

    @property
    def passed(self) -> bool:
        """True if nothing failed, and a difference of `tolerance` or more is ruled out."""
        return self.outcome == "passed"

    @property
    def more_draws(self) -> tuple[int, int]:
        """With too few draws, how many more of old and of new make an answer certain."""
        if not self._too_few:
            return 0, 0
        most = max(self.old_draws, self.new_draws, self._rule.enough)
        least = int(partner(most, self._rule.enough))
        old, new = (most, least) if self.old_draws >= self.new_draws else (least, most)
        return max(0, old - self.old_draws), max(0, new - self.new_draws)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return f"{self._finding(shared=False)} {self._risk()}".strip()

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
    def _pool(self) -> Pool:
        return Pool(self._shares.counts, len(self._shares.numbers), self._rule.level)

    @cached_property
    def _split(self) -> Split | None:
        """Outcomes that fell to one side more than chance allows, however small the gap."""
        return self._pool.uneven() if self._rule.tolerance is None else self._pool.one_sided()

    @property
    def _too_few(self) -> bool:
        """Whether more draws could settle it."""
        undecided = self._rule.outcome(self.gap, self._size) == "no answer"
        return undecided and self._split is None and not self._same

    @property
    def _never_repeats(self) -> bool:
        """Whether most draws are things like ids, of which any two samplers would pass."""
        times = self._shares.counts[:, len(self._shares.numbers) :]
        return bool((times == 1).sum() > 0.9 * (self.old_draws + self.new_draws) > 100)

    def _draws(self) -> str:
        if self.old_draws == self.new_draws:
            return f"{count(self.old_draws, 'draw')} of each"
        return f"{self.old_draws:,} old and {self.new_draws:,} new draws"

    def _hidden(self, column: int) -> bool:
        """Whether an outcome is text that a command printed, which no page or figure holds."""
        return self._printed and not isinstance(self._shares.outcome(column), Number)

    def _label(self, column: int) -> Any:
        """An outcome in a figure."""
        return f"#{column + 1}" if self._hidden(column) else self._shares.outcome(column)

    def _name(self, column: int, shared: bool) -> str:
        """An outcome in a sentence. One for a page or a figure is `shared`."""
        if shared and self._hidden(column):
            return f"outcome {self._label(column)}"
        return quoted(self._shares.outcome(column))

    @property
    def _blamed(self) -> tuple[bool, int]:
        """Whether the difference is in a running total, and its column."""
        by_gap = self._rule.outcome(self.gap, self._size) == "failed"
        if self._split is None or by_gap:
            return self._shares.where
        return False, int(self._split.columns[0])

    def _where(self, shared: bool) -> str:
        shares, split = self._shares, self._split
        running, column = self._blamed
        old, new = (shares.up_to if running else shares.each)[:, column]
        what = f"{self._name(column, shared)} was"
        if running:
            what = f"values up to {quoted(shares.cut(column))} were"
        elif split is not None and split.columns[0] == column and len(split.columns) > 1:
            example = self._name(column, shared)
            what = f"{len(split.columns):,} outcomes, such as {example}, were"
            old, new = shares.counts[:, split.columns].sum(1) / shares.counts.sum(1)
        return f"{what} {percent(old)} of the old draws and {percent(new)} of the new"

    def _finding(self, shared: bool) -> str:
        draws, tolerance = self._draws(), f"{self.tolerance:g}"
        if self.outcome == "failed":
            return f"Failed: the two differ. In {draws}, {self._where(shared)}."
        if self._same:
            return (
                "No answer: old and new are one source, or gave the very same draws, so nothing "
                "was compared. Give each version's own draws, made with different seeds."
            )
        if self.passed:
            return self._pass(shared)
        if self._never_repeats:
            example = self._name(len(self._shares.numbers), shared)
            return (
                f"No answer: nearly every draw, such as {example}, came up "
                "only once on its side and is no number, so any two such samplers look alike. "
                "Compare a number or a category worked out from each draw."
            )
        sides = zip(self.more_draws, ("old", "new"), strict=True)
        more = " and ".join(f"{extra:,} more {side}" for extra, side in sides if extra)
        if self._rule.tolerance is None:
            return (
                f"No answer: with {draws}, no difference is clear, but a small one is not ruled "
                f"out. It takes {more} draws to tell, unless you give a tolerance."
            )
        words = (
            f"No answer: with {draws}, no difference is clear, and one of {tolerance} is not ruled "
            f"out. It takes {more} draws to be sure of an answer."
        )
        if self._size < 0.9 * self._rule.usual:
            words += (
                f" Samplers that are alike usually pass with {rounded(self._rule.usual)} of each."
            )
        return words

    def _pass(self, shared: bool) -> str:
        what = "any outcome's chance"
        if len(self._shares.numbers):
            what = "the chance of any outcome, or of being below any value"
        words = (
            f"Passed: {self._draws()} rule out a difference of {self.tolerance:g} in {what}; "
            "their order was not tested."
        )
        if self._shares.each.shape[1] == 1:
            return f"{words} Every draw was {self._name(0, shared)}."
        if self.gap >= self._rule.fails_from(self._size):
            return f"{words} They do differ, by less: {self._where(shared)}."
        return words

    def _risk(self) -> str:
        if self.outcome == "failed":
            return f"Samplers that are alike fail {how_often(self.false_alarm, bound=True)}."
        if not self.passed:
            return ""
        who = f"Samplers that differ by {self.tolerance:g}"
        # The last look of a trial that can pass early is a matter of chance, so it proves less.
        if self._rule.tolerance is None:
            often = percent(rounded_up(self._pool.missable(self.miss)))
            who += f", or of which only one gives an outcome whose chance is {often},"
        missed = how_often(self.miss, bound=True)
        return (
            f"{who} pass {missed}. Blind spot: smaller differences, even in many outcomes at once."
        )

    def _section(self) -> Section:
        finding, in_full = self._finding(shared=True), self._finding(shared=False)
        return Section(
            "Did the sampler keep its distribution?",
            finding,
            self._risk(),
            ASSUMES,
            verbatim="" if finding == in_full else in_full,
        )

    def _drawn(self) -> dict[str, Any]:
        title = {
            "passed": f"Passed: {self._draws()} rule out a difference of {self.tolerance:g}",
            "failed": f"Failed: {self._where(shared=True)}",
            "no answer": f"No answer from {self._draws()}",
        }[self.outcome]
        if self.outcome == "no answer" and self._same:
            title = "No answer: both sides are the same draws"
        limits = self._rule.passes_to(self._size), self._rule.fails_from(self._size)
        if self.outcome == "failed" and self._rule.outcome(self.gap, self._size) != "failed":
            limits = 0, math.inf  # The gap did not decide it, so its limits would mislead.
        return {
            "shares": self._shares,
            "limits": limits,
            "title": title,
            "blamed": self._blamed,
            "name": self._label,
        }
