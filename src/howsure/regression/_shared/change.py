"""What a comparison found for one value."""

import math
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from howsure._base.words import told_apart
from howsure.regression._shared.rules import Limits, Rules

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
    higher_is_better: bool | None = False  # None if no unit, format or user says
    old: float = math.nan
    new: float = math.nan
    change: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    difference: tuple[float, float, float] | None = None  # for values that are not all positive
    samples: tuple[tuple[float, ...], tuple[float, ...]] = ((), ())
    # Logs after each pair: for a rise and for a fall, or with limits, to fail and to pass.
    evidence: tuple[tuple[float, ...], tuple[float, ...]] = ((), ())
    limits: Limits | None = None  # if it was held to a tolerance
    lost: bool = False  # whether some of its new runs failed, or may have
    hinges: bool = False  # whether it has no direction, and its verdict would differ with one

    @property
    def worse(self) -> bool:
        if self.higher_is_better is None:
            return self.verdict == "both"
        return self.verdict in ("both", "decrease" if self.higher_is_better else "increase")

    @property
    def open(self) -> bool:
        """Whether it may be worse, for want of runs or of a direction."""
        undirected = self.higher_is_better is None and self.verdict in ("increase", "decrease")
        return undirected or self.verdict == "inconclusive"

    @property
    def judgement(self) -> str:
        """A word for a value that rose or fell."""
        if self.open:
            return "changed"
        return "worse" if self.worse else "better"

    @property
    def worsening(self) -> float:
        """The change, turned so that higher is worse."""
        if self.higher_is_better is None:
            return abs(self.change)
        return -self.change if self.higher_is_better else self.change

    @property
    def only_some_runs(self) -> bool:
        """Whether it changed, though the typical run may not have."""
        low, high = self.difference[1:] if self.difference else (self.low, self.high)
        return self.verdict in VERBS and -math.inf < low <= 0 <= high < math.inf

    @property
    def size(self) -> str:
        """The change and its interval, in words."""
        if self.difference:
            middle, low, high = (f"{x:+.3g} {self.unit}".rstrip() for x in self.difference)
            bounded = all(map(math.isfinite, self.difference))
        elif math.isnan(self.change):
            return ""
        else:
            middle, low, high = map(_signed, (self.change, self.low, self.high))
            bounded = math.isfinite(self.low) and math.isfinite(self.high)
        text = f"{middle} ({low} to {high})" if bounded else middle
        if self.only_some_runs:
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


Named = dict[str, Change]


def _signed(share: float) -> str:
    if 9 <= share < math.inf:
        return f"\N{MULTIPLICATION SIGN}{1 + share:,.0f}"
    return f"{100 * share:+.2g}%" if abs(share) < 0.001 else f"{share:+,.1%}"


def by_name(changes: Sequence[Change]) -> Named:
    """Each value by its name, with its unit where one name has several."""
    first = {change.name: change for change in reversed(changes)}
    twice = {change.name for change in changes if first[change.name] is not change}
    return {f"{c.name} ({c.unit})" if c.name in twice else c.name: c for c in changes}


def briefly(named: Named) -> Named:
    """The same changes, under labels that fit a sentence and still differ."""
    return dict(zip(told_apart(list(named)), named.values(), strict=True))


def outcome_of(changes: Collection[Change], rules: Rules, *, broken: bool = False) -> str:
    """The suite's outcome. A broken run gets no pass; nor, with a tolerance, does a removal."""
    if any(change.worse for change in changes):
        return "regression"
    verdicts = {change.verdict for change in changes}
    if broken or any(change.open for change in changes) or verdicts <= {"added", "removed"}:
        return "inconclusive"
    if "removed" in verdicts and rules.tolerance is not None:
        return "inconclusive"
    return "no regression"
