"""The result of comparing two versions, live or from saved files."""

from __future__ import annotations

import json
import math
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from howsure._base.result import Drawing, Frame, Result, Section, figure_of, frame, written
from howsure._base.words import how_often, listed, one_in, quoted
from howsure.regression._comparison import sentences
from howsure.regression._comparison.change import VERBS, Change, by_name, outcome_of
from howsure.regression._comparison.rules import Rules, Tolerance

COLUMNS = ["name", "unit", "old", "new", "change", "low", "high", "p_value", "verdict"]


@dataclass(frozen=True)
class Comparison(Result):
    """Two versions compared: an outcome, and a verdict on each value.

    Attributes
    ----------
    old, new : str
        The names of the versions.
    runs : int
        The runs of both versions together.
    seed : int or None
        The seed of the coin; None for saved results.
    journal : Path or None
        The file in which the runs are kept.
    """

    old: str
    new: str
    runs: int
    false_alarm: float
    seed: int | None
    journal: Path | None
    _changes: tuple[Change, ...] = field(repr=False)
    _caveats: tuple[str, ...] = field(repr=False)
    _rules: Rules = field(repr=False)
    _same: bool = field(default=False, repr=False)  # whether two revisions have the same content
    _faults: tuple[str, ...] = field(default=(), repr=False)  # why nothing can pass
    # The same in words that are fit to share: no command line, output or absolute path.
    _page: Comparison | None = field(default=None, repr=False)

    @property
    def tolerance(self) -> Tolerance | None:
        """The worsening that a pass rules out."""
        return self._rules.tolerance

    @property
    def false_alarm_rate(self) -> float:
        """The most often that unchanged code fails, over all the values together."""
        compared = sum(all(change.samples) for change in self._changes)
        return min(1, self.false_alarm * (1 if self.seed is None else max(1, compared)))

    @property
    def miss(self) -> float | None:
        """The most often that a worsening of the tolerance passes; None without a tolerance."""
        return self._rules.miss if self.tolerance is not None else None

    @property
    def rare(self) -> float | None:
        """The share of far worse runs that a pass rules out too."""
        return self._rules.rare

    @cached_property
    def _named(self) -> dict[str, Change]:
        return by_name(self._changes)

    @property
    def verdicts(self) -> dict[str, str]:
        """increase, decrease, both, no change, within tolerance, inconclusive, added or removed."""
        return {name: change.verdict for name, change in self._named.items()}

    @property
    def outcome(self) -> str:
        """ "regression", "no regression" or "inconclusive", for the whole suite."""
        return outcome_of(self._changes, self._rules, broken=bool(self._faults))

    def _finding(self) -> str:
        same = "Both sides have the same content, so no change was tested. " * self._same
        return same + sentences.finding(self._named, self._rules, self.outcome, self._faults)

    def __str__(self) -> str:
        return "\n".join([self._finding(), *self._caveats])

    def _section(self) -> Section:
        if self._page is not None:
            shared = {*str(self._page).splitlines()}
            rest = [line for line in str(self).splitlines() if line not in shared]
            if (self.old, self.new) != (self._page.old, self._page.new):
                rest += [f"Old: {self.old}", f"New: {self.new}"]
            if self.table() != self._page.table():
                rest.append(self.table())
            return replace(self._page._section(), verbatim="\n".join(rest))
        plainly = sentences.plainly(self._named)
        risk = (
            f"Unchanged code fails {how_often(self.false_alarm_rate, bound=True, of='comparison')}."
        )
        if self.outcome == "no regression":
            risk = f"A change that large passes at most 1 time in {one_in(self.miss or 1)}."
            risk = risk if self.miss else "No size of slowdown was ruled out."
        return Section(
            f"Is anything worse in {self.new} than in {self.old}?",
            f"{self._finding()} {plainly}".strip(),
            "\n".join(self._caveats),
            sentences.assumptions(self._rules, live=self.seed is not None),
            self.table(),
            answer=plainly or self._finding().partition(". A ")[0].partition("\n")[0],
            chance=risk,
        )

    def table(self) -> str:
        """A line of plain text for each value."""
        rows = [["value", "old", "new", "change (95% interval)", "verdict"]]
        for name, c in self._named.items():
            medians = c.amount(c.old), c.amount(c.new)
            judged = (" (worse)" if c.worse else " (better)") if c.verdict in VERBS else ""
            rows.append([name, *medians, c.size, c.verdict + judged])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def to_frame(self) -> Frame:
        """A row a value. `low` and `high` bound `change` with 95% confidence."""
        return frame({key: [getattr(change, key) for change in self._changes] for key in COLUMNS})

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """The outcome and the table as JSON, for other programs.

        Parameters
        ----------
        path : path, optional
            A file to write it to as well.
        """

        def cell(value: Any) -> Any:
            return None if isinstance(value, float) and not math.isfinite(value) else value

        keys = [*COLUMNS, "higher_is_better"]
        asked = () if self.tolerance is None else ("tolerance", "miss", "rare")
        head = {
            key: getattr(self, key)
            for key in ("outcome", "old", "new", "runs", "false_alarm", "seed", *asked)
        }
        text = json.dumps(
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
        return written(text, path)

    def plot(self, name: str | None = None) -> Drawing:
        """Every change with its interval; or, for one value, its runs and its evidence.

        Parameters
        ----------
        name : str, optional
            The value to draw, as `verdicts` names it.
        """
        if name is not None and name not in self._named:
            known = listed([*map(quoted, self._named)], last="or")
            raise ValueError(f"name is {quoted(name)}; give {known}.")
        page = self._page or self
        one: Change | None
        if name is not None:
            one = page._changes[[*self._named].index(name)]
        else:
            one = page._changes[0] if len(page._changes) == 1 else None
        return figure_of(page, named=page._named, one=one)
