"""A suite's trial, as a state that takes pairs of runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from howsure._base.words import quoted
from howsure.regression._gate.gate import Gate
from howsure.regression._gate.shapes import Value
from howsure.regression._shared.rules import Rules

LEAST_PAIRS = 5  # so that a value which not every run has can show itself


@dataclass
class Trial:
    """A suite of values. A record holds one pair of runs: the "old" values and the "new"."""

    rules: Rules
    values: dict[str, Value | Gate] = field(default_factory=dict)
    seen: dict[str, dict[str, float]] = field(default_factory=lambda: {"old": {}, "new": {}})
    units: dict[str, str] = field(default_factory=dict)
    said: dict[str, bool] = field(default_factory=dict)  # by the user: whether higher is better
    higher: set[str] = field(default_factory=set)  # by the runs
    guessed: set[str] = field(default_factory=set)
    pairs: int = 0
    seconds: float = 0
    failures: int = 0  # pairs that never ended
    line: str = ""  # what the first number was read from, if it was in no known format
    gaps: dict[str, None] = field(default_factory=dict)  # values that some runs lacked
    lost: set[str] = field(default_factory=set)  # values that a new run lacked and its old one had

    def is_higher(self, name: str) -> bool:
        """Whether the value is better when higher."""
        return self.said.get(name, self.said.get(self.units[name], name in self.higher))

    def record(self, pair: Mapping[str, Any]) -> None:
        """Take one line of the journal, whose numbers are in each value's one unit."""
        old, new = pair["old"], pair["new"]
        for name in old | new:
            self.units.setdefault(name, pair.get("units", {}).get(name, ""))
        self.pairs += 1
        self.seconds += pair.get("seconds", 0)
        self.line = self.line or pair.get("line", "")
        self.higher.update(pair.get("higher", ()))
        self.guessed.update(pair.get("guessed", ()))
        self.seen["old"] |= old
        self.seen["new"] |= new
        if pair.get("failed"):
            self.failures += 1
            for each in self.values.values():
                if not each.settled:
                    each.record_failure()
        for name in old | new:
            self._record_value(name, old.get(name), new.get(name))

    def _record_value(self, name: str, old: float | None, new: float | None) -> None:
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

    def _value(self, name: str) -> Value | Gate | None:
        """The value's own trial, which starts once both versions have had it."""
        if name not in self.seen["old"] or name not in self.seen["new"]:
            return None
        if name not in self.values:
            self.values[name] = self._start(name)
        value = self.values[name]
        if isinstance(value, Gate) and (value.limits.sign < 0) != self.is_higher(name):
            raise ValueError(f"Only some runs say that {quoted(name)} is better when higher.")
        return value

    def _start(self, name: str) -> Value | Gate:
        """A value's trial, charged with the pairs that failed before the value was first seen."""
        value: Value | Gate
        if self.rules.tolerance is None:
            value = Value(self.rules)
        else:
            limits = self.rules.limits(name, self.units[name], self.is_higher(name))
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
