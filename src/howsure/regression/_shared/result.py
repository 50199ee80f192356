"""The result of comparing two versions, live or from saved files."""

from __future__ import annotations

import json
import math
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from howsure._base.answer import Answer, Step
from howsure._base.arguments import BadArgument
from howsure._base.result import Frame, Result, figure_of, frame, plotted, written
from howsure._base.words import how_often, listed, quoted
from howsure.regression._shared import sentences
from howsure.regression._shared.change import VERBS, Change, Named, briefly, by_name, outcome_of
from howsure.regression._shared.remarks import Remark, left_open
from howsure.regression._shared.rules import Rules, Tolerance

COLUMNS = ["name", "unit", "old", "new", "change", "low", "high", "p_value", "verdict"]


@dataclass(frozen=True)
class Context:
    """What only a live trial, or only the reader of saved results, can add to the answer.

    All but `verbatim` and a step's command is fit to share, so it calls things by their labels.
    """

    sides: tuple[str, str]  # the labels of the old version and the new
    called: dict[str, str]  # the label of each value's name
    assumptions: str
    same: bool = False  # whether two revisions have the same content
    faults: tuple[str, ...] = ()  # clauses on why nothing can pass
    remarks: tuple[Remark, ...] = ()
    account: str = ""  # what was run or read
    verbatim: tuple[str, ...] = ()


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
    _rules: Rules = field(repr=False)
    _context: Context = field(repr=False)

    @property
    def tolerance(self) -> Tolerance | None:
        """The worsening that a pass rules out."""
        return self._rules.tolerance

    @property
    def false_alarm_rate(self) -> float:
        """The most often that unchanged code fails, over all the values together."""
        if not self._live:  # Holm's method has already allowed for their number.
            return self.false_alarm
        compared = [change for change in self._changes if all(change.samples)]
        return min(1, self.false_alarm * max(1, len(compared)))

    @property
    def miss(self) -> float | None:
        """The most often that a worsening of the tolerance passes; None without a tolerance."""
        return self._rules.miss if self.tolerance is not None else None

    @property
    def rare(self) -> float | None:
        """The share of far worse runs that a pass rules out too."""
        return self._rules.rare

    @property
    def _live(self) -> bool:
        return self.seed is not None

    @cached_property
    def _named(self) -> Named:
        return by_name(self._changes)

    @cached_property
    def _labelled(self) -> Named:
        """The same changes, under names that hold no command line and no absolute path."""
        called = self._context.called
        return by_name([replace(c, name=called.get(c.name, c.name)) for c in self._changes])

    @cached_property
    def _brief(self) -> Named:
        return briefly(self._labelled)

    @property
    def verdicts(self) -> dict[str, str]:
        """increase, decrease, both, no change, within tolerance, inconclusive, added or removed."""
        return {name: change.verdict for name, change in self._named.items()}

    @property
    def outcome(self) -> str:
        """ "regression", "no regression" or "inconclusive", for the whole suite."""
        return outcome_of(self._changes, self._rules, broken=bool(self._context.faults))

    def _verdict(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "verdicts": self.verdicts, "runs": self.runs}

    @cached_property
    def answer(self) -> Answer:
        """What it says, as data: the decision, the risk, any notes, and the next steps."""
        context = self._context
        old, new = context.sides
        decision, measured = self._decision()
        if context.same:
            decision = f"Both sides have the same content, so no change was tested. {decision}"
        remarks = self._remarks()
        return Answer(
            decision,
            self._risk(),
            notes=tuple(each for each in remarks if isinstance(each, str)),
            steps=tuple(each for each in remarks if isinstance(each, Step)),
            question=f"Is anything worse in {new} than in {old}?",
            listing=_lines(measured, context.account),
            details=_lines(sentences.plainly(self._brief), _table(self._labelled)),
            assumptions=context.assumptions,
            verbatim=_lines(*self._legend(), *context.verbatim),
        )

    def _decision(self) -> tuple[str, str]:
        """The decision, and a line on the values if it does not speak of them."""
        findings = sentences.findings(self._brief)
        if self.outcome == "inconclusive" and self._context.faults:
            faults = listed(self._context.faults, 3)
            return f"Inconclusive: {faults}.", f"In what was measured: {findings}."
        if self.outcome == "no regression" and self.tolerance is not None:
            return (f"No regression: {sentences.ruled_out(self._brief)}.", f"Measured: {findings}.")
        return f"{self.outcome.capitalize()}: {findings}.", ""

    def _risk(self) -> str:
        if self.outcome == "no regression" and self.tolerance is None:
            clause = sentences.not_ruled_out(self._brief)
        elif self.outcome == "no regression":
            clause = sentences.misses(self._brief, self._rules)
        elif any(change.verdict in VERBS for change in self._changes):
            rate = how_often(self.false_alarm_rate, bound=True, of="comparison")
            wrongly = "is said to change" if self.tolerance is None else "fails"
            clause = f"unchanged code {wrongly} {rate}"
        else:
            return ""
        if self._live:
            return f"{clause[0].upper()}{clause[1:]}."
        return f"These runs were not randomised; on a steady machine, {clause}."

    def _remarks(self) -> list[Remark]:
        faults = self._context.faults
        remarks = list(self._context.remarks)
        if faults and self.outcome == "regression":
            remarks.insert(0, f"The results are not whole: {listed(faults, 3)}.")
        if self.outcome == "regression" or not faults:
            remarks += left_open(self._brief, self._rules, self.outcome)
        return remarks

    def _legend(self) -> list[str]:
        """What each label stands for."""
        old, new = self._context.sides
        names = [(self.old, old), (self.new, new), *self._context.called.items()]
        return [f"{label}: {name}" for name, label in names if label != name]

    def table(self) -> str:
        """A line of plain text for each value, the worst first."""
        return _table(self._named)

    def to_frame(self) -> Frame:
        """A row a value. `low` and `high` bound `change` with 95% confidence."""
        return frame({key: [getattr(change, key) for change in self._changes] for key in COLUMNS})

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """The outcome, the answer and the table as JSON, for other programs.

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
        steps = tuple(step for step in self.answer.steps if not step.command)
        answer = replace(self.answer, steps=steps).to_dict()
        del answer["verbatim"]
        for step in answer["steps"]:
            del step["command"]
        text = json.dumps(
            {
                "format": "howsure comparison",
                "version": 1,
                **head,
                "journal": self.journal and str(self.journal),
                "sentence": str(self),
                "answer": answer,
                "values": [{key: cell(getattr(c, key)) for key in keys} for c in self._changes],
            },
            indent=2,
        )
        return written(text, path)

    def plot(self, name: str | None = None, *, ax: Any = None) -> Any:
        """Every change with its interval; or, for one value, its runs and its evidence.

        Parameters
        ----------
        name : str, optional
            The value to draw, as `verdicts` names it.
        ax : matplotlib Axes, optional
            Your own axes to draw on, which are then returned in place of a new Figure.
        """
        if name is not None and name not in self._named:
            known = listed([*map(quoted, self._named)], last="or")
            raise BadArgument("name", name, f"give {known}")
        changes = dict(zip(self._named, self._labelled.values(), strict=False))
        if name is None and len(changes) == 1:
            (name,) = changes
        one = None if name is None else changes[name]
        parts = {"named": self._labelled, "one": one, "sides": self._context.sides}
        return plotted(lambda: figure_of(self, **parts), ax)


def _table(named: Named) -> str:
    rows = [["value", "old", "new", "change (95% interval)", "verdict"]]
    for name, change in sorted(named.items(), key=lambda item: _rank(item[1])):
        verdict = change.verdict
        if verdict in VERBS and not change.open:
            verdict += f" ({change.judgement})"
        medians = change.amount(change.old), change.amount(change.new)
        rows.append([name, *medians, change.size, verdict])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _rank(change: Change) -> tuple[bool, bool, float]:
    """Failures come first, then what has no verdict; among those alike, the worst change."""
    size = math.inf if math.isnan(change.change) else -change.worsening
    return not change.worse, change.verdict not in ("inconclusive", "removed"), size


def _lines(*texts: str) -> str:
    return "\n".join(text for text in texts if text)
