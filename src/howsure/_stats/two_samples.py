"""How far two sets of draws are apart, and how far by chance. See docs/randomness-methods.md."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.distributions import tallied

LOOKS = 100
USUAL_GAP = 1.1  # between two like samples, times the root of their size; it only tunes the cost


class Tally:
    """The draws of one side so far: the numbers in order, and a count of each other outcome."""

    def __init__(self) -> None:
        self.size = 0
        self.numbers: Any = np.empty(0)
        self.others: Counter[Any] = Counter()

    def add(self, draws: Sequence[Any]) -> None:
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
        added = np.array(numbers, dtype=float if fit else object)
        self.numbers = np.sort(np.concatenate([self.numbers, added]), kind="stable")
        self.others += tallied(others)
        self.size += len(draws)

    def shares(self, numbers: Any, others: Sequence[Any]) -> tuple[Floats, Floats]:
        """The share of the draws at each number and other outcome, and up to each number."""
        below, up_to = (
            self.numbers.searchsorted(numbers),
            self.numbers.searchsorted(numbers, "right"),
        )
        counts = np.append(up_to - below, [self.others[each] for each in others])
        return counts / self.size, up_to / self.size


@dataclass(frozen=True, eq=False)
class Shares:
    """What came up, and how often. Each array has a row for old and a row for new."""

    numbers: Any
    others: list[Any]
    each: Floats  # a column for each number, then for each other outcome
    up_to: Floats  # a column for each number

    @staticmethod
    def of(old: Tally, new: Tally) -> "Shares":
        numbers, others = np.union1d(old.numbers, new.numbers), list(old.others | new.others)
        each, up_to = zip(old.shares(numbers, others), new.shares(numbers, others), strict=True)
        return Shares(numbers, others, np.array(each), np.array(up_to))

    @cached_property
    def gap(self) -> float:
        """The largest difference between the two sides."""
        return float(np.abs(np.diff(np.hstack([self.each, self.up_to]), axis=0)).max())

    @cached_property
    def where(self) -> tuple[bool, int]:
        """Whether to blame a running total, and the column. One outcome is blamed if it will do."""
        gaps = np.abs(self.each[1] - self.each[0])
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
    """So many draws of each side are as telling as these two numbers of draws."""
    return 2 * old * new / (old + new)


def partner(draws: int, size: int) -> float:
    """The draws of the other side that make up that size with these; infinite if none do."""
    return math.ceil(size * draws / (2 * draws - size)) if 2 * draws > size else math.inf


@dataclass(frozen=True)
class Rule:
    """Which gaps pass and which fail: at one look, or at each of `looks` if it is sequential."""

    tolerance: float
    false_alarm: float
    miss: float
    sequential: bool

    @cached_property
    def _depth(self) -> float:
        """An L at which (4 L + 50) exp(-L) is within one look's share of the false alarms."""
        level, depth = self.false_alarm / (LOOKS if self.sequential else 1), 1000.0
        for _ in range(20):  # It comes down from above, so every step is safe.
            depth = math.log((4 * depth + 50) / level)
        return depth

    def fails_from(self, size: float) -> float:
        """A gap that like samples reach no more often than `false_alarm`, in all the looks."""
        return math.sqrt(self._depth / size)

    def passes_to(self, size: float) -> float:
        """A gap that samples off by the tolerance get down to no more often than `miss`."""
        root = math.sqrt(-math.log(self.miss))
        best = ((root + USUAL_GAP) / self.tolerance) ** 2 if self.sequential else size
        return self.tolerance - root / math.sqrt(best) * (1 + best / size) / 2

    @cached_property
    def enough(self) -> int:
        """The size from which every gap either passes or fails."""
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
        return ((math.sqrt(-math.log(self.miss)) + 2) / self.tolerance) ** 2

    @property
    def looks(self) -> list[int]:
        """The draws of each side at each look. They are closest together at the start."""
        return sorted({math.ceil(self.enough * (k / LOOKS) ** 2) for k in range(1, LOOKS + 1)})

    def outcome(self, gap: float, size: float) -> str:
        """A difference that is real, but surely under the tolerance, passes."""
        if gap <= self.passes_to(size):
            return "passed"
        return "failed" if gap >= self.fails_from(size) else "no answer"
