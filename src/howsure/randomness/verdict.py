"""Whether some draws kept their bounds and, if not, which counts broke them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from howsure._base.result import Result, Section
from howsure._base.words import count, how_often, listed, quoted
from howsure._stats.arrays import Counts
from howsure._stats.multinomial import at_least, at_most

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from howsure.randomness.bounds import Bounds

ASSUMES = "Draws are independent. Only how often each outcome comes up is tested, not their order."


@dataclass(frozen=True, eq=False)
class Verdict(Result):
    """Whether some draws stayed within the bounds."""

    bounds: Bounds
    draws: int
    _counts: Counts = field(repr=False)
    _impossible: Counter[Any] = field(repr=False)

    @cached_property
    def _seen(self) -> Counts:
        return np.cumsum(self._counts) if self.bounds._box.cumulative else self._counts

    @cached_property
    def _broken(self) -> Any:
        box = self.bounds._box
        return ((self._seen < box.lower) | (self._seen > box.upper)) & (not self._impossible)

    @property
    def passed(self) -> bool:
        """True if every draw was possible and every count is within its bounds."""
        return not self._impossible and not self._broken.any()

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return " ".join(filter(None, [self._finding(), self._risk()])) + self._faults()

    def _section(self) -> Section:
        risk = self._risk() or "A correct function never returns an impossible outcome."
        return Section(
            "Is this random function right?",
            self._finding(),
            risk,
            ASSUMES,
            self._faults().strip("\n"),
        )

    def _risk(self) -> str:
        flakes = "" if self._impossible else f"The test {self.bounds._flakes()}."
        return f"{flakes} {self.bounds._blindness()}" if self.passed else flakes

    def _finding(self) -> str:
        draws = count(self.draws, "draw")
        if self._impossible:
            names = listed([quoted(outcome) for outcome in self._impossible])
            return f"Failed: {names} came up, which the reference says cannot happen."
        if self.passed:
            return f"Passed: {draws} stayed within bounds."
        return f"Failed: {count(self._broken.sum(), 'count')} out of bounds in {draws}."

    def _faults(self) -> str:
        """A line for each of the least likely counts."""
        if not self._broken.any():
            return ""
        box, reference = self.bounds._box, self.bounds._reference
        chances = box.watched(reference.chances)
        luck = np.minimum(
            at_most(self._seen, box.draws, chances), at_least(self._seen, box.draws, chances)
        )
        worst = sorted(np.flatnonzero(self._broken).tolist(), key=luck.__getitem__)
        shown = 3 if box.cumulative else 8
        lines = [
            f"  {reference.up_to(i) if box.cumulative else quoted(reference.outcomes[i])}: seen "
            f"{count(self._seen[i], 'time')}, expected {box.draws * chances[i]:,.1f} (allowed "
            f"{box.lower[i]:,} to {box.upper[i]:,}); "
            f"so {'few' if self._seen[i] < box.lower[i] else 'many'} by chance {how_often(luck[i])}"
            for i in worst[:shown]
        ]
        if box.cumulative:  # A running total does not say which outcome is at fault.
            expected = box.draws * reference.chances
            i = int(np.argmax((self._counts - expected) ** 2 / (expected + 1)))
            furthest = (
                f"  furthest off is {quoted(reference.outcomes[i])}: seen "
                f"{count(self._counts[i], 'time')}, expected {expected[i]:,.1f}"
            )
            lines = lines if i == 0 in worst[:shown] else [furthest, *lines]
        more = [f"  and {len(worst) - shown:,} more"] if len(worst) > shown else []
        return "\n".join(["", *lines, *more])

    def to_frame(self) -> pd.DataFrame:
        """The bounds' table, with what was seen and whether it is out of bounds."""
        return self.bounds.to_frame().assign(seen=self._seen, out_of_bounds=self._broken)

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.verdict(self)
