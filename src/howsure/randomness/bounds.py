"""A test of a random function: bounds on its counts, their error rates, and its verdict."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from howsure.arguments import not_negative, whole
from howsure.display.result import Result, frame
from howsure.randomness.multinomial import MAX_WORK, Box, at_least, at_most
from howsure.randomness.reference import Counts, Distribution, Floats, Reference
from howsure.words import count, how_often, listed, quoted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_DRAWS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Result):
    """The least and most that each outcome may be seen in `draws` independent draws."""

    _reference: Reference
    _box: Box

    @property
    def draws(self) -> int:
        """How many draws the test takes."""
        return self._box.draws

    @cached_property
    def false_alarm(self) -> float:
        """The chance of failing a correct function: exact, or an upper bound if not `exact`."""
        return self._box.fails(self._reference.chances)

    @property
    def exact(self) -> bool:
        """Whether the error rates are exact. For very large tests they are proved upper bounds."""
        return self._box.exact_for(self._reference.chances)

    def miss(self, wrong: Distribution) -> float:
        """The chance of passing a function whose draws follow the distribution `wrong`."""
        return passing(self._box, *self._reference.chances_of(wrong))

    def check(self, samples: Iterable[Any] | Callable[[], Any]) -> Verdict:
        """Judge `draws` samples, or a function that returns one each time it is called.

        An outcome that is not in the reference fails at once.
        """
        if callable(samples):
            samples = self._reference.draw(samples, self.draws)
        if isinstance(samples, str | Mapping) or not isinstance(samples, Iterable):
            raise ValueError(
                f"samples is {quoted(samples)}; give the draws themselves or a function that "
                "returns one. read_draws reads them from a file."
            )
        drawn = samples.tolist() if hasattr(samples, "tolist") else list(samples)
        counts, impossible = self._reference.count(drawn)
        if len(drawn) != self.draws and not impossible:
            raise ValueError(
                f"samples has {count(len(drawn), 'draw')}, but these bounds are for "
                f"{self.draws:,}; give that many, or make bounds for the number you have."
            )
        return Verdict(self, len(drawn), counts, impossible)

    def __repr__(self) -> str:
        return f"<Bounds on {len(self._box.lower):,} counts in {count(self.draws, 'draw')}>"

    def __str__(self) -> str:
        return f"This test of {count(self.draws, 'draw')} {self._flakes()}."

    def _flakes(self) -> str:
        box, reference = self._box, self._reference
        if len(reference.outcomes) == 1 or (box.lower.max() <= 0 and box.upper.min() >= box.draws):
            return "never fails a correct function"
        return f"fails a correct function {how_often(self.false_alarm, bound=not self.exact)}"

    def to_frame(self) -> pd.DataFrame:
        """A row an outcome: the expected count, and the least and most that pass."""
        return frame(
            {
                "outcome": list(self._reference.outcomes),
                "expected": self.draws * self._box.watched(self._reference.chances),
                "least": self._box.lower,
                "most": self._box.upper,
            }
        )

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.bounds(self)


def passing(box: Box, chances: Floats, outside: float, work: float = MAX_WORK) -> float:
    """The chance that no draw is outside the reference and no bound is broken."""
    if not chances.any() or outside >= 1:
        return 0.0
    return math.exp(box.draws * math.log1p(-outside)) * box.passes(chances / chances.sum(), work)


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
        draws = count(self.draws, "draw")
        if self._impossible:
            names = listed([quoted(outcome) for outcome in self._impossible])
            return f"Failed: {names} came up, which the reference says cannot happen."
        if self.passed:
            return f"Passed: {draws} stayed within bounds. The test {self.bounds._flakes()}."
        box, reference = self.bounds._box, self.bounds._reference
        chances = box.watched(reference.chances)
        luck = np.minimum(
            at_most(self._seen, box.draws, chances), at_least(self._seen, box.draws, chances)
        )
        worst = sorted(np.flatnonzero(self._broken), key=luck.__getitem__)
        lines = [
            f"  {quoted(reference.outcomes[i])}: seen {count(self._seen[i], 'time')}, expected "
            f"{box.draws * chances[i]:,.1f} (allowed {box.lower[i]:,} to {box.upper[i]:,}); "
            f"so far off by chance {how_often(luck[i])}"
            for i in worst[:8]
        ]
        more = [f"  and {len(worst) - 8:,} more"] if len(worst) > 8 else []
        head = (
            f"Failed: {count(len(worst), 'count')} out of bounds in {draws}. "
            f"The test {self.bounds._flakes()}."
        )
        return "\n".join([head, *lines, *more])

    def to_frame(self) -> pd.DataFrame:
        """The bounds' table, with what was seen and whether it is out of bounds."""
        return self.bounds.to_frame().assign(seen=self._seen, out_of_bounds=self._broken)

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.verdict(self)


def margin_bounds(
    reference: Distribution, draws: int, relative_error: float, constant_error: float
) -> Bounds:
    """Each frequency must be within `relative_error * expected + constant_error` of the expected.

    A frequency exactly on its margin passes.

    >>> print(margin_bounds({"heads": 1, "tails": 1}, 1000, 0.1, 0.01))
    This test of 1,000 draws fails a correct function about once in 7,800 runs.
    """
    cells = Reference.of(reference)
    draws = whole("draws", draws, 1, MAX_DRAWS, limit="the limit")
    relative = not_negative("relative_error", relative_error)
    constant = not_negative("constant_error", constant_error)
    margins = [(p, relative * p + constant) for p in cells.exact]
    lower = [max(0, math.ceil(draws * (p - margin))) for p, margin in margins]
    upper = [min(draws, math.floor(draws * (p + margin))) for p, margin in margins]
    return Bounds(cells, Box(draws, np.array(lower), np.array(upper)))
