"""Two sides' measurements, matched by name and unit, with the size of each change."""

import math
import re
import statistics
from collections import defaultdict
from dataclasses import replace

import numpy as np

from howsure._base.words import quoted
from howsure._read.benchmarks import Measure
from howsure._stats.medians import relative
from howsure._stats.ranks import shift_interval
from howsure.regression._shared.change import Change
from howsure.regression._shared.rules import check_directions, directed


def changes_between(
    before: list[Measure], after: list[Measure], said: dict[str, bool]
) -> list[Change]:
    """A change for each value, not yet tested. Each name is that of one benchmark.

    `said` is whether higher is better.
    """
    _match_units(before, after)
    old, new = _by_value(before), _by_value(after)
    check_directions(said, old | new)
    return [_change(*key, old.get(key, []), new.get(key, []), said) for key in old | new]


def with_failures_named(
    before: list[Measure], after: list[Measure]
) -> tuple[list[Measure], list[Measure]]:
    """A failed run gets the name and unit of its benchmark's other runs.

    Go names a failed benchmark without its number of processors, and a failure has no unit.
    """
    ran = [each for each in before + after if each.value is not None]
    first = {each.name: each for each in reversed(ran)}
    first = {re.sub(r"-\d+$", "", name): each for name, each in first.items()} | first
    known = {(each.name, each.unit) for each in ran}

    def named(measure: Measure) -> Measure:
        if (measure.name, measure.unit) in known or measure.name not in first:
            return measure
        like = first[measure.name]
        return replace(measure, name=like.name, unit=like.unit, higher_is_better=None)

    return [named(each) for each in before], [named(each) for each in after]


def _by_value(measures: list[Measure]) -> dict[tuple[str, str], list[Measure]]:
    """The runs of each name and unit."""
    runs = defaultdict(list)
    for each in measures:
        runs[each.name, each.unit].append(each)
    return runs


def _change(
    name: str, unit: str, before: list[Measure], after: list[Measure], said: dict[str, bool]
) -> Change:
    old, new = (tuple(m.value for m in side if m.value is not None) for side in (before, after))
    lost = len(new) < len(after)
    verdict = "added" if after else "removed"
    if lost or (before and after):
        verdict = "inconclusive"
    ways = {each.higher_is_better for each in after + before} - {None}
    own = ways.pop() if len(ways) == 1 else None  # Files that disagree leave it to the user.
    change = Change(
        name,
        unit,
        verdict,
        directed(said, name, unit, own),
        statistics.median(old) if old else math.nan,
        statistics.median(new) if new else math.nan,
        samples=(old, new),
        lost=lost,
    )
    return _sized(change) if old and new else change


def _match_units(before: list[Measure], after: list[Measure]) -> None:
    units: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for side, measures in enumerate([before, after]):
        for each in measures:
            units[each.name][side].add(each.unit)
    for name, (old, new) in units.items():
        if old and new and old.isdisjoint(new):
            raise ValueError(
                f"{quoted(name)} is in {min(old)!r} in the old results and {min(new)!r} in the "
                "new; give both the same unit."
            )


def _sized(change: Change) -> Change:
    """The change of the medians. The interval is the rank test's, widened to hold that change."""
    old, new = map(np.array, change.samples)
    size = relative(change.old, change.new)
    if min(old.min(), new.min()) > 0:
        low, high = np.expm1(shift_interval(np.log(old), np.log(new))).tolist()
        low = low if math.isfinite(high) else -math.inf
        return replace(change, change=size, low=min(low, size), high=max(high, size))
    low, high = shift_interval(old, new)
    gap = change.new - change.old
    return replace(change, change=size, difference=(gap, min(low, gap), max(high, gap)))
