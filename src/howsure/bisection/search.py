"""Plain bisection as a state: what to run next, record an outcome, done?"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from howsure.arguments import exact
from howsure.bisection.history import History, Places
from howsure.words import quoted

Outcome = bool | float | None  # passed or failed; a metric; cannot be tested


@dataclass(frozen=True)
class Step:
    """One result. `ran` is False if it was known beforehand."""

    build: int
    outcome: Outcome
    ran: bool = True


def outcome_of(name: str, value: Any, earlier: Outcome) -> Outcome:
    """What a measure returned, as a bool, a float or None. It must be of the earlier kind."""
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        outcome: bool | float = bool(value)
    elif isinstance(value, Real | Decimal) and math.isfinite(value):
        outcome = float(value)
    else:
        raise ValueError(
            f"The result for {name} is {quoted(value)}; give True (passed), False (failed), "
            "a finite number, or None (cannot be tested)."
        )
    if earlier is not None and type(earlier) is not type(outcome):
        raise ValueError(
            f"The result for {name} is {outcome}, but an earlier one is {earlier}; "
            "give all of them as pass or fail, or all as numbers."
        )
    return outcome


class Search:
    """Finds the first build that is like the newest, if results repeat and there is one change."""

    def __init__(self, history: History, fulcrum: float | None = None) -> None:
        self.history = history
        self.baseline = None if fulcrum is None else float(exact("fulcrum", fulcrum))
        self.steps: list[Step] = []
        self.results: dict[int, bool | float] = {}
        self.skipped: set[int] = set()
        self.suspects: Places = history.suspects()
        self.changed: dict[int, bool] = {}  # for each result so far: is it like the newest?

    def record(self, build: int, value: Any, *, ran: bool = True) -> None:
        """Take in one result."""
        outcome = outcome_of(
            self.history.name(build), value, next(iter(self.results.values()), None)
        )
        if isinstance(outcome, bool) and self.baseline is not None:
            raise ValueError("A fulcrum is for metrics, but the results are pass or fail; drop it.")
        self.steps.append(Step(build, outcome, ran))
        if outcome is None:
            self.skipped.add(build)
        else:
            self.results[build] = outcome

    def narrow(self) -> None:
        """Rule out what the results so far rule out."""
        if len(self.results) == len(self.changed) or not (like_newest := self._rule()):
            return
        for build, outcome in self.results.items():
            if build not in self.changed:
                self.changed[build] = like_newest(outcome)
                if build not in self.history.bases:
                    within = self.history.within(build, self.suspects)
                    self.suspects = self.suspects[within == self.changed[build]]
        if not len(self.suspects):
            first = min(build for build, changed in self.changed.items() if changed)
            later = max(build for build, changed in self.changed.items() if not changed)
            raise ValueError(
                f"{self.history.name(first)} has changed but the later {self.history.name(later)} "
                "has not, so there is more than one change or a result is flaky. Bisect the "
                "range up to the first of them, or the range between them."
            )

    @property
    def ends(self) -> tuple[int, int] | None:
        """The oldest and the newest builds with a result."""
        return (min(self.results), max(self.results)) if len(self.results) > 1 else None

    @property
    def fulcrum(self) -> float | None:
        """The score that parts good from bad: the baseline, or halfway between the ends."""
        if self.baseline is not None or not self.ends or self._open_ends():
            return self.baseline
        old, new = (self.results[end] for end in self.ends)
        return None if isinstance(old, bool) else old / 2 + new / 2

    def _rule(self) -> Callable[[float], bool] | None:
        """Tells whether an outcome is like the newest; None while the ends do not differ."""
        if not self.ends:
            return None
        old, new = (self.results[end] for end in self.ends)
        fulcrum = 0.5 if isinstance(old, bool) else self.fulcrum
        if fulcrum is None or old == new or not min(old, new) <= fulcrum <= max(old, new):
            return None
        # A score on the fulcrum counts as unchanged, unless it is the newest build's score.
        return lambda score: score == new or (score > fulcrum if new > old else score < fulcrum)

    def _open_ends(self) -> list[int]:
        """The ends of the range that are yet to be run."""
        ends = 0, self.history.last
        return [end for end in ends if end not in self.results and end not in self.skipped]

    def next(self) -> int | None:
        """The build to run next, or None when no run could tell more."""
        self.narrow()
        if not self.changed or self.history.bases:
            if ends := self._open_ends():
                return ends[0]
            if not self.changed or self.skipped & {0, self.history.last}:
                return None
        for base in self.history.bases:
            if base not in self.results:
                return None if base in self.skipped else base
            if self.changed[base]:
                return None
        # The last suspect is known to have changed, so running it would tell nothing.
        others = self.suspects[:-1]
        skipped = np.isin(others, list(self.skipped))
        if skipped.all():
            return None
        size = len(self.suspects)
        contains = self.history.mass(self.suspects, np.ones(size))[:-1]
        distance = np.abs(contains - _aim(size, contains[skipped], contains[~skipped]))
        return int(others[np.where(skipped, np.inf, distance).argmin()])


def _aim(size: int, skipped: Any, untested: Any) -> float:
    """How many suspects the next build should contain: half, unless skips are in the way.

    Untestable builds come in stretches, so aim at the middle of the widest gap between skips,
    and count a gap with a skip on both sides as a quarter of its width.
    """
    edges = np.unique([0, *skipped, size])
    widths = np.diff(edges).astype(float)
    widths[1:-1] /= 4
    gap = max(np.unique(np.searchsorted(edges, untested)) - 1, key=widths.__getitem__)
    return float(edges[gap] + edges[gap + 1]) / 2
