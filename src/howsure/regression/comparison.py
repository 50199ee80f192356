"""The result of comparing two versions, live or from saved files."""

from __future__ import annotations

import json
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from howsure.display.result import Result, Section, frame
from howsure.words import count, listed, quoted, shortened

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

COLUMNS = ["name", "unit", "old", "new", "change", "low", "high", "p_value", "verdict"]
PREFIXES = {
    "s": [(1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n")],
    "B": [(1e9, "G"), (1e6, "M"), (1e3, "k")],
}
VERBS = {"increase": "rose", "decrease": "fell", "both": "rose in some runs and fell in others"}


@dataclass(frozen=True)
class Change:
    """One value: its medians, and its change with a 95% interval, as a share of the old value."""

    name: str
    unit: str
    verdict: str
    higher_is_better: bool = False
    old: float = math.nan
    new: float = math.nan
    change: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    difference: tuple[float, float, float] | None = None  # for values that are not all positive
    samples: tuple[tuple[float, ...], tuple[float, ...]] = ((), ())
    evidence: tuple[tuple[float, ...], tuple[float, ...]] = ((), ())  # logs, up and down

    @property
    def worse(self) -> bool:
        return self.verdict in ("both", "decrease" if self.higher_is_better else "increase")

    @property
    def size(self) -> str:
        """The change and its interval, in words."""
        if self.difference:
            middle, low, high = (f"{x:+.3g}" for x in self.difference)
            bounded = all(map(math.isfinite, self.difference))
        elif math.isnan(self.change):
            return ""
        else:
            middle, low, high = map(_signed, (self.change, self.low, self.high))
            bounded = math.isfinite(self.low) and math.isfinite(self.high)
        text = f"{middle} ({low} to {high})" if bounded else middle
        if self.verdict in VERBS and self.low <= 0 <= self.high:  # Only some of the runs moved.
            old, new = (self.amount(statistics.fmean(values)) for values in self.samples)
            text += f" at the median, but from {old} to {new} on average"
        return text

    @property
    def scale(self) -> tuple[float, str]:
        """What to divide by, and the unit that leaves, for numbers that people can read."""
        size = max((abs(x) for x in (self.old, self.new) if not math.isnan(x)), default=0)
        for factor, prefix in PREFIXES.get(self.unit.partition("/")[0], []):
            if size >= factor:
                return factor, prefix + self.unit
        return 1, self.unit

    def amount(self, value: float) -> str:
        factor, unit = self.scale
        return "" if math.isnan(value) else f"{value / factor:.4g} {unit}".rstrip()


def _signed(share: float) -> str:
    if 9 <= share < math.inf:
        return f"\N{MULTIPLICATION SIGN}{1 + share:,.0f}"
    return f"{100 * share:+.2g}%" if abs(share) < 0.001 else f"{share:+,.1%}"


@dataclass(frozen=True)
class Comparison(Result):
    """A verdict on each value. `runs` counts both versions; `journal` is where they are kept."""

    old: str
    new: str
    runs: int
    false_alarm: float
    seed: int | None
    journal: Path | None
    _changes: tuple[Change, ...] = field(repr=False)
    _caveats: tuple[str, ...] = field(repr=False)

    @property
    def _named(self) -> dict[str, Change]:
        """Each value by its name, with its unit where one name has several."""
        first = {change.name: change for change in reversed(self._changes)}
        twice = {change.name for change in self._changes if first[change.name] is not change}
        return {f"{c.name} ({c.unit})" if c.name in twice else c.name: c for c in self._changes}

    @property
    def verdicts(self) -> dict[str, str]:
        """increase, decrease, both, no change or inconclusive; or added, or removed."""
        return {name: change.verdict for name, change in self._named.items()}

    @property
    def outcome(self) -> str:
        """ "regression", "no regression" or "inconclusive", for the whole suite."""
        if any(change.worse for change in self._changes):
            return "regression"
        compared = {change.verdict for change in self._changes} - {"added", "removed"}
        return "no regression" if compared and "inconclusive" not in compared else "inconclusive"

    def _finding(self) -> str:
        """The decision and the changes behind it."""
        named = self._named
        moved = sorted(
            (name for name, change in named.items() if change.verdict in VERBS),
            key=lambda name: (not named[name].worse, -abs(named[name].change)),
        )
        mixed = len({named[name].worse for name in moved}) > 1
        parts = [
            f"{shortened(name)} {VERBS[change.verdict]}"
            f"{' (better)' * (mixed and not change.worse)}, {change.size}"
            for name, change in zip(moved[:3], map(named.__getitem__, moved), strict=False)
        ]
        if len(moved) > 3:
            parts.append(f"{len(moved) - 3:,} more changed")
        for verdict, words in [
            ("no change", "no change was found in {}"),
            ("inconclusive", "there is no verdict on {}"),
            ("added", "only the new version has {}"),
            ("removed", "only the old version has {}"),
        ]:
            names = [name for name, change in named.items() if change.verdict == verdict]
            which = (
                listed([*map(shortened, names)]) if len(names) < 3 else count(len(names), "value")
            )
            if len(named) == 1 and names and named[names[0]].size:
                which += f", {named[names[0]].size}"
            if names:
                parts.append(words.format(which))
        return f"{self.outcome.capitalize()}: {'; '.join(parts) or 'nothing was run'}."

    def __str__(self) -> str:
        return "\n".join([self._finding(), *self._caveats])

    def _section(self) -> Section:
        assumes = "Each process is an independent draw from its version, on a steady machine."
        if self.seed is not None:
            assumes = (
                "A coin ordered each pair of runs, so the false-alarm rate holds however the "
                "machine drifted. The rate of misses assumes independent runs."
            )
        question = f"Is anything worse in {self.new} than in {self.old}?"
        return Section(question, self._finding(), "\n".join(self._caveats), assumes, self.table())

    def table(self) -> str:
        """A line of plain text for each value."""
        rows = [["value", "old", "new", "change (95% interval)", "verdict"]]
        for name, c in self._named.items():
            medians = c.amount(c.old), c.amount(c.new)
            judged = (" (worse)" if c.worse else " (better)") if c.verdict in VERBS else ""
            rows.append([name, *medians, c.size, c.verdict + judged])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def to_frame(self) -> pd.DataFrame:
        """A row a value. `low` and `high` bound `change` with 95% confidence."""
        return frame({key: [getattr(change, key) for change in self._changes] for key in COLUMNS})

    def to_json(self) -> str:
        """The outcome and the table, for other programs. What is not finite is null."""

        def cell(value: Any) -> Any:
            return None if isinstance(value, float) and not math.isfinite(value) else value

        keys = [*COLUMNS, "higher_is_better"]
        head = {
            key: getattr(self, key)
            for key in ("outcome", "old", "new", "runs", "false_alarm", "seed")
        }
        return json.dumps(
            {
                "format": "howsure comparison",
                "version": 1,
                **head,
                "journal": self.journal and str(self.journal),
                "sentence": str(self),
                "values": [{key: cell(getattr(c, key)) for key in keys} for c in self._changes],
            },
            indent=2,
        )

    def plot(self, name: str | None = None) -> Figure:
        """Every change with its interval; or, for one value, its runs and its evidence."""
        from howsure.regression import plots

        if name is None and len(self._changes) != 1:
            return plots.changes(self)
        if name is not None and name not in self._named:
            known = listed([*map(quoted, self._named)], last="or")
            raise ValueError(f"name is {quoted(name)}; give {known}.")
        return plots.one_value(self, self._changes[0] if name is None else self._named[name])
