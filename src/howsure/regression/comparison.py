"""The result of comparing two versions, live or from saved files."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from howsure._base.result import Result, Section, frame
from howsure._base.words import listed, quoted
from howsure.regression import sentences
from howsure.regression.change import VERBS, Change
from howsure.regression.rules import Rules, Tolerance

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

COLUMNS = ["name", "unit", "old", "new", "change", "low", "high", "p_value", "verdict"]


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
    _rules: Rules | None = field(default=None, repr=False)
    _same: bool = field(default=False, repr=False)  # whether two revisions have the same content
    _bisect: dict[str, Any] | None = field(default=None, repr=False)  # how to search the commits

    @property
    def tolerance(self) -> Tolerance | None:
        """The worsening that a pass rules out, as it was given."""
        return self._rules.tolerance if self._rules else None

    @property
    def miss(self) -> float | None:
        """The most often that a worsening of the tolerance passes; None without a tolerance."""
        return self._rules.miss if self._rules and self.tolerance is not None else None

    @property
    def rare(self) -> float | None:
        """The share of far worse runs that a pass rules out too."""
        return self._rules.rare if self._rules else None

    @property
    def _named(self) -> dict[str, Change]:
        """Each value by its name, with its unit where one name has several."""
        first = {change.name: change for change in reversed(self._changes)}
        twice = {change.name for change in self._changes if first[change.name] is not change}
        return {f"{c.name} ({c.unit})" if c.name in twice else c.name: c for c in self._changes}

    @property
    def verdicts(self) -> dict[str, str]:
        """increase, decrease, both, no change, within tolerance, inconclusive, added or removed."""
        return {name: change.verdict for name, change in self._named.items()}

    @property
    def outcome(self) -> str:
        """ "regression", "no regression" or "inconclusive", for the whole suite."""
        if any(change.worse for change in self._changes):
            return "regression"
        verdicts = {change.verdict for change in self._changes}
        open_ = {"inconclusive"} if self.tolerance is None else {"inconclusive", "removed"}
        passed = verdicts - {"added", "removed"} and not verdicts & open_
        return "no regression" if passed else "inconclusive"

    def __str__(self) -> str:
        return "\n".join([sentences.finding(self), *self._caveats, *sentences.to_bisect(self)])

    def _section(self) -> Section:
        question = f"Is anything worse in {self.new} than in {self.old}?"
        details = "\n\n".join([self.table(), *sentences.to_bisect(self)])
        risk, assumes = "\n".join(self._caveats), sentences.assumptions(self)
        return Section(question, sentences.finding(self), risk, assumes, details)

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
        asked = () if self.tolerance is None else ("tolerance", "miss", "rare")
        head = {
            key: getattr(self, key)
            for key in ("outcome", "old", "new", "runs", "false_alarm", "seed", *asked)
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
