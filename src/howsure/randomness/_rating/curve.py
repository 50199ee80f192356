"""The operating curve: how often each test fails as a bug grows from nothing to its full size."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from howsure._base.answer import Answer
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, listed, percent, quoted, shortened, typed_percent
from howsure.randomness._rating.cases import Case, most_changed
from howsure.randomness._rating.rates import CONFIDENCE, Rate
from howsure.randomness._rating.result import ASSUMES, called, columns_of
from howsure.randomness._rating.words import often
from howsure.randomness._shared.examples import shares_apart

SIZES = [Fraction(step, 10) for step in range(11)]


@dataclass(frozen=True, eq=False)
class Curve(Result):
    """Each test's chance of failing at each size of one bug. The sentence is about `size`."""

    bug: str
    seed: int
    _lines: dict[str, dict[Fraction, Rate]] = field(repr=False)
    _right: Case = field(repr=False)
    _wrong: Case = field(repr=False)
    size: Fraction = Fraction(1, 2)

    @cached_property
    def _changed(self) -> tuple[Any, float, float] | None:
        return most_changed(self._right, self._wrong)

    def _share(self, size: Fraction) -> float:
        """Where a size lies on the figure's axis."""
        if self._changed is None:
            return float(size)
        _, right, wrong = self._changed
        return right + float(size) * (wrong - right)

    def _condition(self) -> str:
        if self.size == 0:
            return "If the code is correct"
        if self._changed is None:
            return f"If {percent(self.size)} of the draws come from {called(self.bug)}"
        outcome, right, _ = self._changed
        now, before = shares_apart(self._share(self.size), right)
        return f"If {quoted(outcome)} comes up {now} of the time, not {before}"

    @property
    def answer(self) -> Answer:
        """What it says, as data: how each test fares at this size of the bug."""
        rates = {test: line[self.size] for test, line in self._lines.items()}
        fates = [f"“{test}” fails {often(rate.fails, rate)}" for test, rate in rates.items()]
        errors = sum(rate.errors for line in self._lines.values() for rate in line.values())
        note = f"The curves leave out {count(errors, 'trial')} that ended in an error."
        return Answer(
            f"{self._condition()}, {listed(fates, len(fates))}.",
            notes=(note,) if errors else (),
            question="How large must a bug be to get caught?",
            assumptions=(
                f"{ASSUMES} A smaller bug is the named one in a share of the draws, and correct "
                f"code in the rest. Shading shows the {typed_percent(CONFIDENCE)} intervals."
            ),
        )

    def to_frame(self) -> Frame:
        """A row for each `test` and `size`. `share` is where the figure plots that size."""
        return frame(
            [
                {"test": test, "size": float(size), "share": self._share(size)} | columns_of(rate)
                for test, line in self._lines.items()
                for size, rate in line.items()
            ]
        )

    def _drawn(self) -> dict[str, Any]:
        axis = f"share of the draws that come from {called(self.bug)}"
        if self._changed is not None:
            axis = f"how often {quoted(self._changed[0])} comes up"
        tests = list(self._lines)
        full = {test: self._lines[test][SIZES[-1]] for test in (tests[0], tests[-1])}
        fates = [f"by “{shortened(test, 24)}” {often(r.fails, r)}" for test, r in full.items()]
        title = f"The named bug is caught {listed(fates)}"
        return {"title": title, "axis": axis, "at": self._share(self.size)}
