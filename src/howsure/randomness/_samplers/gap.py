"""How far two sets of draws are apart, and how far by chance.

The names are those of "Two samplers" in docs/randomness-methods.md.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import tallied

LOOKS = 100
DEFAULT_LOOKS = [10**3, 10**4, 10**5, 10**6]  # With no tolerance, only the last can pass.
USUAL_GAP = 1.1  # between two like samples, times the root of their size; it only tunes the cost


class Tally:
    """The draws of one side so far: the numbers in order, and a count of each other outcome."""

    def __init__(self) -> None:
        self.size = 0
        self.numbers: Any = np.empty(0)
        self.others: Counter[Any] = Counter()

    def add(self, draws: Sequence[Any]) -> None:
        self.size += len(draws)
        kinds = set(map(type, draws))
        if kinds == {str}:
            self.others.update(draws)
        elif kinds == {float} or (kinds == {int} and max(map(abs, draws)) < 2**53):
            values = np.array(draws, dtype=float)
            self._add_numbers(values[~np.isnan(values)])
            self.others += Counter({math.nan: int(np.isnan(values).sum())})
        else:
            self._add_mixed(draws)

    def _add_numbers(self, added: Any) -> None:
        self.numbers = np.sort(np.concatenate([self.numbers, np.sort(added)]), kind="stable")

    def _add_mixed(self, draws: Sequence[Any]) -> None:
        numbers, others = [], []
        for draw in draws:
            if not (type(draw) in (int, float) or isinstance(draw, Real | Decimal)):
                others.append(draw)
            elif draw == draw:
                numbers.append(draw)
            else:
                others.append(math.nan)  # the one object, so that all NaNs count together
        # Floats would merge neighbouring 64-bit integers.
        fit = all(
            type(each) is float or (type(each) is int and abs(each) < 2**53) for each in numbers
        )
        self._add_numbers(np.array(numbers, dtype=float if fit else object))
        self.others += tallied(others)

    def counts(self, numbers: Any, others: Sequence[Any]) -> tuple[Counts, Counts]:
        """The draws at each number and other outcome, and up to each number."""
        below = self.numbers.searchsorted(numbers)
        up_to = self.numbers.searchsorted(numbers, "right")
        at_others = np.array([self.others[each] for each in others], dtype=np.int64)
        return np.append(up_to - below, at_others), up_to


@dataclass(frozen=True, eq=False)
class Shares:
    """What came up, and how often. Each array has a row for old and a row for new."""

    numbers: Any
    others: list[Any]
    counts: Counts  # a column for each number, then for each other outcome
    each: Floats  # the same, as shares
    up_to: Floats  # a column for each number

    @staticmethod
    def of(old: Tally, new: Tally) -> "Shares":
        numbers, others = np.union1d(old.numbers, new.numbers), list(old.others | new.others)
        counts, up_to = zip(old.counts(numbers, others), new.counts(numbers, others), strict=True)
        sizes = np.array([[old.size], [new.size]])
        return Shares(numbers, others, np.array(counts), counts / sizes, up_to / sizes)

    @cached_property
    def gap(self) -> float:
        """D, the largest difference between the two sides."""
        return float(np.abs(np.diff(np.hstack([self.each, self.up_to]), axis=0)).max())

    @cached_property
    def where(self) -> tuple[bool, int]:
        """Whether to blame a running total, and the column. One outcome is blamed if it will do."""
        gaps = np.abs(self.each[1] - self.each[0])
        if not self.gap:
            return len(self.numbers) > 1, 0
        if gaps.max() >= 0.9 * self.gap:
            return False, int(gaps.argmax())
        return True, int(np.abs(self.up_to[1] - self.up_to[0]).argmax())

    def outcome(self, column: int) -> Any:
        if column >= len(self.numbers):
            return self.others[column - len(self.numbers)]
        number = self.numbers[column]
        if isinstance(number, float):
            return int(number) if number.is_integer() and abs(number) < 2**53 else float(number)
        return number

    def cut(self, column: int) -> Any:
        """The number, in the fewest digits that have the same draws up to them."""
        number, after = self.outcome(column), self.numbers[column + 1 :][:1]
        if type(number) is not float:
            return number
        short = (
            float(Context(n, ROUND_CEILING).create_decimal(repr(number))) for n in range(3, 18)
        )
        return next(each for each in short if all(each < after))


def size_of(old: int, new: int) -> float:
    """N: so many draws of each side are as telling as these two numbers of draws."""
    return 2 * old * new / (old + new)


def partner(draws: int, size: int) -> float:
    """The draws of the other side that make up that size with these; infinite if none do."""
    return math.ceil(size * draws / (2 * draws - size)) if 2 * draws > size else math.inf


@dataclass(frozen=True)
class Rule:
    """Which gaps pass and which fail: at one look, or at each of `looks` if it is sequential."""

    tolerance: float | None
    false_alarm: float
    miss: float
    sequential: bool

    @property
    def level(self) -> float:
        """Alpha: one look's false alarms for the gap. The tests in `pooled` get as many again."""
        looks = len(DEFAULT_LOOKS) if self.tolerance is None else LOOKS
        return self.false_alarm / 2 / (looks if self.sequential else 1)

    @cached_property
    def L(self) -> float:
        """An L at which (4 L + 50) exp(-L) is within the level. See "False alarms"."""
        L = 1000.0
        for _ in range(20):  # It comes down from above, so every step is safe.
            L = math.log((4 * L + 50) / self.level)
        return L

    @property
    def K(self) -> float:
        """ln(1 / miss). See "Misses"."""
        return -math.log(self.miss)

    def fails_from(self, N: float) -> float:
        """t, a gap that like samples reach no more often than `level`. See "False alarms"."""
        return math.sqrt(self.L / N)

    def passes_to(self, N: float) -> float:
        """A gap that samples off by `rules_out` get down to no more often than `miss`.

        See "Misses". At one look n0 is N, and this is Hoeffding's tau - sqrt(K / N).
        """
        tau = self.tolerance
        if tau is None:
            return self.fails_from(N) if self.enough <= N else -math.inf
        n0 = ((math.sqrt(self.K) + USUAL_GAP) / tau) ** 2 if self.sequential else N
        lambda_ = 2 * math.sqrt(self.K / n0)
        return tau - self.K / (lambda_ * N) - lambda_ / 4

    def rules_out(self, N: float) -> float:
        """tau, the difference that a pass at this size rules out. See "Misses"."""
        if self.tolerance is None:
            return self.fails_from(N) + math.sqrt(self.K / N)
        return self.tolerance

    @cached_property
    def enough(self) -> int:
        """The size from which every gap either passes or fails."""
        if self.tolerance is None:
            return DEFAULT_LOOKS[-1]
        low, high = 0, 1
        while self.passes_to(high) < self.fails_from(high):
            low, high = high, 2 * high
        while high - low > 1:
            middle = (low + high) // 2
            decided = self.passes_to(middle) >= self.fails_from(middle)
            low, high = (low, middle) if decided else (middle, high)
        return high

    @property
    def usual(self) -> float:
        """A size at which one look passes like samples about 19 times in 20."""
        if self.tolerance is None:
            return self.enough
        return ((math.sqrt(self.K) + 2) / self.tolerance) ** 2

    @property
    def looks(self) -> list[int]:
        """The draws of each side at each look. They are closest together at the start."""
        if self.tolerance is None:
            return DEFAULT_LOOKS
        return sorted({math.ceil(self.enough * (k / LOOKS) ** 2) for k in range(1, LOOKS + 1)})

    def outcome(self, gap: float, size: float) -> str:
        """By the gap alone. One that is real, but surely under the tolerance, passes."""
        if gap <= self.passes_to(size):
            return "passed"
        return "failed" if gap >= self.fails_from(size) else "no answer"
