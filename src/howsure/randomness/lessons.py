"""Results that teach: a proposed test beside a sample and some wrong functions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from howsure.display.result import Result
from howsure.randomness.bounds import Bounds, Verdict
from howsure.randomness.reference import Distribution
from howsure.words import how_often, percent, rounded

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Audit(Result):
    """A test's two error rates, with one correct sample and the widest bounds on offer."""

    sample: Verdict
    widest: Bounds | None
    wrong: dict[str, Distribution]
    runs_a_day: float

    @cached_property
    def misses(self) -> dict[str, float]:
        return {name: self.sample.bounds.miss(each) for name, each in self.wrong.items()}

    @property
    def wait(self) -> str:
        """The mean time between false alarms."""
        a_day = self.sample.bounds.false_alarm * self.runs_a_day
        if a_day >= 1:
            return f"{rounded(a_day)} a day"
        if a_day < 1e-14:
            return "none in a billion years"
        if a_day > 1 / 730:
            return f"one every {rounded(1 / a_day)} days"
        return f"one every {rounded(1 / a_day / 365.25)} years"

    def __str__(self) -> str:
        passes = [
            f" The wrong function “{name}” passes "
            + (
                f"{percent(miss, certain=False)} of the time."
                if miss > 0.01
                else f"{how_often(miss)}."
            )
            for name, miss in self.misses.items()
        ]
        return (
            f"{str(self.sample.bounds).removesuffix('.')}: at {self.runs_a_day:,g} CI runs a day, "
            f"that is {self.wait}.{''.join(passes)}"
        )

    def to_frame(self) -> pd.DataFrame:
        return self.sample.to_frame()

    def plot(self) -> Figure:
        from howsure.randomness import plots

        return plots.audit(self)
