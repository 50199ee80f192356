"""A suite's trial, as a state that takes pairs of runs."""

import math
import statistics
from bisect import insort
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from howsure._base.words import quoted
from howsure._stats.medians import relative
from howsure.regression._gate.either_way import EitherWay
from howsure.regression._gate.gate import Gate
from howsure.regression._gate.shapes import Value
from howsure.regression._shared.rules import Rules, directed

LEAST_PAIRS = 5  # so that a value which not every run has can show itself


@dataclass
class Trial:
    """A suite of values. A record holds one pair of runs: the "old" values and the "new"."""

    rules: Rules
    values: dict[str, Value | Gate | EitherWay] = field(default_factory=dict)
    seen: dict[str, dict[str, float]] = field(default_factory=lambda: {"old": {}, "new": {}})
    units: dict[str, str] = field(default_factory=dict)
    said: dict[str, bool] = field(default_factory=dict)  # by the user: whether higher is better
    own: dict[str, bool] = field(default_factory=dict)  # and by the runs
    pairs: int = 0
    seconds: float = 0
    failures: int = 0  # pairs that never ended
    line: str = ""  # what the first number was read from, if it was in no known format
    gaps: dict[str, None] = field(default_factory=dict)  # values that some runs lacked
    lost: set[str] = field(default_factory=set)  # values that a new run lacked and its old one had
    # For each value, the changes in its pairs, by the version that ran first.
    changes: dict[str, dict[str, list[float]]] = field(default_factory=dict)

    def change(self, name: str) -> float:
        """The value's change so far: the median pair in each of the two orders, averaged.

        Where the first run has a head start, the pairs fall in two heaps, one on each side of the
        truth. One median of them all would lie in either heap.
        """
        heaps = self.changes[name].values()
        medians = [statistics.median(heap) for heap in heaps]
        if min(medians) < max(medians) < math.inf and min(medians) > -1:
            return statistics.geometric_mean(1 + each for each in medians) - 1
        return statistics.median(each for heap in heaps for each in heap)

    def is_higher(self, name: str) -> bool | None:
        """Whether the value is better when higher; None if nothing says."""
        return directed(self.said, name, self.units[name], self.own.get(name))

    def gates(self) -> dict[str, Gate]:
        """For each value with a tolerance, the gate whose verdict stands."""
        return {
            name: value.deciding if isinstance(value, EitherWay) else value
            for name, value in self.values.items()
            if not isinstance(value, Value)
        }

    def record(self, pair: Mapping[str, Any]) -> None:
        """Take one line of the journal, whose numbers are in each value's one unit."""
        old, new = pair["old"], pair["new"]
        for name in old | new:
            self.units.setdefault(name, pair.get("units", {}).get(name, ""))
        self.pairs += 1
        self.seconds += pair.get("seconds", 0)
        self.line = self.line or pair.get("line", "")
        self._direct(pair)
        self.seen["old"] |= old
        self.seen["new"] |= new
        if pair.get("failed"):
            self.failures += 1
            for each in self.values.values():
                if not each.settled:
                    each.record_failure()
        for name in old | new:
            self._record_value(name, old.get(name), new.get(name), pair.get("first", ""))

    def _direct(self, pair: Mapping[str, Any]) -> None:
        """A value keeps the direction with which its trial began."""
        higher, undirected = set(pair.get("higher", ())), set(pair.get("undirected", ()))
        for name in (pair["old"] | pair["new"]).keys() - undirected:
            before = self.is_higher(name)
            self.own[name] = name in higher or bool(self.own.get(name))
            gated = name in self.values and self.rules.tolerance is not None
            if gated and self.is_higher(name) != before:
                way = "higher" if name in higher else "lower"
                raise ValueError(f"Only some runs say that {quoted(name)} is better when {way}.")

    def _record_value(self, name: str, old: float | None, new: float | None, first: str) -> None:
        value = self._value(name)
        if value and value.settled:
            return
        if new is None:
            self.lost.add(name)
        if value is None:
            return
        if old is None or new is None:
            self.gaps[name] = None
        else:
            value.record(old, new)
            insort(self.changes.setdefault(name, {}).setdefault(first, []), relative(old, new))

    def _value(self, name: str) -> Value | Gate | EitherWay | None:
        """The value's own trial, which starts once both versions have had it."""
        if name not in self.seen["old"] or name not in self.seen["new"]:
            return None
        if name not in self.values:
            self.values[name] = self._start(name)
        return self.values[name]

    def _start(self, name: str) -> Value | Gate | EitherWay:
        """A value's trial, charged with the pairs that failed before the value was first seen."""
        value: Value | Gate | EitherWay
        higher = self.is_higher(name)
        if self.rules.tolerance is None:
            value = Value(self.rules)
        elif higher is None:
            value = EitherWay(name, self.units[name], self.rules)
        else:
            limits = self.rules.limits(name, self.units[name], higher)
            value = Gate(name, self.rules, limits)
        if self.rules.edition > 1:
            for _ in range(self.failures):
                value.record_failure()
        return value

    @property
    def done(self) -> bool:
        ended = self.pairs - self.failures
        return ended >= LEAST_PAIRS and all(value.settled for value in self.values.values())

    def skippable(self) -> list[str]:
        """The settled values, and the groups (ending in "/") that hold no open value."""
        names = {*self.seen["old"], *self.seen["new"]}
        settled = {name for name, value in self.values.items() if value.settled}
        busy = {group for name in names - settled for group in _groups(name)}
        return sorted(settled | {group for name in settled for group in _groups(name)} - busy)


def _groups(name: str) -> list[str]:
    return [name[: end + 1] for end, letter in enumerate(name) if letter == "/"]
