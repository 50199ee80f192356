"""The answer of a comparison of two samplers."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from howsure._base.answer import Answer, Step
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, how_often, percent, quoted, rounded, rounded_up
from howsure.randomness._samplers.gap import Rule, Shares, partner, size_of
from howsure.randomness._samplers.pooled import Pool, Split
from howsure.randomness._shared.examples import shares_apart

ASSUMES = (
    "Draws are independent, within each side and between them. Their order is not tested. Smaller "
    "differences than a pass rules out may go unnoticed, even in many outcomes at once."
)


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
        if self._split is not None or self._by_gap == "failed":
            return "failed"
        return "no answer" if self._same or self._never_repeats else self._by_gap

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

    @property
    def answer(self) -> Answer:
        """What it says, as data: the verdict, its risk, and what to do if there is no answer."""
        if self.outcome == "failed":
            answer = self._of_a_failure()
        elif self.passed:
            answer = self._of_a_pass()
        elif self._same:
            answer = Answer(
                "No answer: old and new are one source, or gave the very same draws, so nothing "
                "was compared.",
                steps=(Step("Give each version's own draws, made with different seeds."),),
            )
        elif self._never_repeats:
            answer = self._of_ids()
        else:
            answer = self._of_too_few()
        question = "Did the sampler keep its distribution?"
        return replace(answer, question=question, assumptions=ASSUMES)

    def to_frame(self) -> Frame:
        """A row an outcome: each side's share of it and, for a number, of the values up to it.

        `passes_to` and `fails_from` are the limits that the figure draws on the difference.
        """
        shares = self._shares
        up_to = np.pad(shares.up_to, [(0, 0), (0, len(shares.others))], constant_values=math.nan)
        table = frame({"outcome": [*map(shares.outcome, range(up_to.shape[1]))]}, dtype=object)
        old, new = shares.each
        table = table.assign(old=old, new=new, old_up_to=up_to[0], new_up_to=up_to[1])
        return table.assign(passes_to=self._limits[0], fails_from=self._limits[1])

    @property
    def _size(self) -> float:
        return size_of(self.old_draws, self.new_draws)

    @property
    def _limits(self) -> tuple[float, float]:
        """The gap up to which the draws pass, and that from which they fail."""
        if self.outcome == "failed" and self._by_gap != "failed":
            return 0, math.inf  # The gap did not decide it, so its limits would mislead.
        return self._rule.passes_to(self._size), self._rule.fails_from(self._size)

    @property
    def _by_gap(self) -> str:
        """The outcome that the gap alone gives."""
        return self._rule.outcome(self.gap, self._size)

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
        return self._by_gap == "no answer" and self._split is None and not self._same

    @property
    def _never_repeats(self) -> bool:
        """Whether most draws are things like ids, of which any two samplers would pass."""
        times = self._shares.counts[:, len(self._shares.numbers) :]
        most = 0.9 * (self.old_draws + self.new_draws)
        return most > 100 and int(np.count_nonzero(times == 1)) > most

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

    def _name(self, column: int) -> str:
        """An outcome in a sentence."""
        if self._hidden(column):
            return f"outcome {self._label(column)}"
        return quoted(self._shares.outcome(column))

    def _revealed(self, column: int) -> str:
        """For a terminal, what stands behind the name of a hidden outcome."""
        if not self._hidden(column):
            return ""
        return f"  Outcome {self._label(column)} is {quoted(self._shares.outcome(column))}."

    @property
    def _blamed(self) -> tuple[bool, int]:
        """Whether the difference is in a running total, and its column."""
        if self._split is None or self._by_gap == "failed":
            return self._shares.where
        return False, int(self._split.columns[0])

    def _where(self) -> str:
        """A clause about where the sides differ."""
        shares, split = self._shares, self._split
        running, column = self._blamed
        old, new = (shares.up_to if running else shares.each)[:, column]
        what = f"{self._name(column)} was"
        if running:
            what = f"values up to {quoted(shares.cut(column))} were"
        elif split is not None and split.columns[0] == column and len(split.columns) > 1:
            example = self._name(column)
            what = f"{len(split.columns):,} outcomes, such as {example}, were"
            old, new = shares.counts[:, split.columns].sum(1) / shares.counts.sum(1)
        return f"{what} {percent(old)} of the old draws and {percent(new)} of the new"

    def _of_a_failure(self) -> Answer:
        _, column = self._blamed
        return Answer(
            f"Failed: the two differ; in {self._draws()}, {self._where()}.",
            f"Samplers that are alike fail {how_often(self.false_alarm, bound=True)}.",
            verbatim=self._revealed(column),
        )

    def _example(self) -> tuple[str, str]:
        """A change as large as the tolerance, in the commonest outcome or at the middle value.

        With it comes what stands behind a hidden outcome's name.
        """
        shares = self._shares
        column = int(shares.each[0].argmax())
        name, before, hidden = self._name(column), shares.each[0, column], self._revealed(column)
        if column < len(shares.numbers) and before < 0.05:
            column = int(np.abs(shares.up_to[0] - 0.5).argmin())
            name, before = f"values up to {quoted(shares.cut(column))}", shares.up_to[0, column]
        before = round(before, 2)
        if before < self.tolerance:
            before = min(before, 1 - self.tolerance)
        after = before + self.tolerance
        if after > 1 + 1e-12:
            after = before - self.tolerance
        now, then = shares_apart(after, before)
        return f"the share of {name} going from {then} to {now}", hidden

    def _of_a_pass(self) -> Answer:
        example, hidden = self._example()
        who = "Samplers that differ so much in any outcome"
        if len(self._shares.numbers):
            who += ", or in the share below any value,"
        # The last look of a trial that can pass early is a matter of chance, so it proves less.
        if self._rule.tolerance is None:
            often = percent(rounded_up(self._pool.missable(self.miss)))
            who = f"{who.removesuffix(',')}, or of which only one gives an outcome "
            who += f"whose chance is {often},"
        answer = Answer(
            f"Passed: {self._draws()} rule out a change as large as {example}; their order was "
            "not tested.",
            f"{who} pass {how_often(self.miss, bound=True)}.",
            verbatim=hidden,
        )
        _, column = self._blamed
        if self._shares.each.shape[1] == 1:
            note = f"Every draw was {self._name(column)}."
        elif self.gap >= self._rule.fails_from(self._size):
            note = f"They do differ, by less: {self._where()}."
        else:
            return answer
        revealed = "\n".join(filter(None, dict.fromkeys([hidden, self._revealed(column)])))
        return replace(answer, notes=(note,), verbatim=revealed)

    def _of_ids(self) -> Answer:
        column = len(self._shares.numbers)
        return Answer(
            f"No answer: nearly every draw, such as {self._name(column)}, came up only once on its "
            "side and is no number, so any two such samplers look alike.",
            steps=(Step("Compare a number or a category worked out from each draw."),),
            verbatim=self._revealed(column),
        )

    def _of_too_few(self) -> Answer:
        sides = zip(self.more_draws, ("old", "new"), strict=True)
        more = " and ".join(f"{extra:,} more {side}" for extra, side in sides if extra)
        unclear = f"No answer: with {self._draws()}, no difference is clear"
        if self._rule.tolerance is None:
            return Answer(
                f"{unclear}, but a small one is not ruled out; it takes {more} draws to tell.",
                steps=(Step("To make do with fewer", "tolerance"),),
            )
        example, hidden = self._example()
        answer = Answer(
            f"{unclear}, and one as large as {example} is not ruled out; it takes {more} draws to "
            "be sure of an answer.",
            verbatim=hidden,
        )
        if self._size >= 0.9 * self._rule.usual:
            return answer
        note = f"Samplers that are alike usually pass with {rounded(self._rule.usual)} of each."
        return replace(answer, notes=(note,))

    def _drawn(self) -> dict[str, Any]:
        title = {
            "passed": f"Passed: {self._draws()} rule out {self._example()[0]}",
            "failed": f"Failed: {self._where()}",
            "no answer": f"No answer from {self._draws()}",
        }[self.outcome]
        if self.outcome == "no answer" and self._same:
            title = "No answer: both sides are the same draws"
        return {
            "shares": self._shares,
            "limits": self._limits,
            "title": title,
            "blamed": self._blamed,
            "name": self._label,
        }
