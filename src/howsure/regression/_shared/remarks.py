"""The notes and the steps that any comparison may call for."""

import math
import statistics
from collections.abc import Iterator

from howsure._base.answer import Step
from howsure._base.words import count, listed, rounded
from howsure.regression._shared.change import Change, Named
from howsure.regression._shared.rules import FAR, Rules

Remark = str | Step  # a note, or something to do

EVERY_RUN = "The tolerance is for a change that makes every run worse by the same factor."
ONLY_RARE = Step(
    "The typical run is within the tolerance, but a slowdown of only some runs is not ruled out. "
    "If only the typical run matters to you",
    "rare",
    None,
)


def left_open(named: Named, rules: Rules, outcome: str) -> Iterator[Remark]:
    """What was not ruled out, and how to ask for more. The names are short already."""
    unsaid = [name for name, change in named.items() if change.hinges and change.open]
    if unsaid and outcome != "regression":
        which = f"No unit says which way is better for {listed(unsaid, 3)}."
        yield Step(f"{which} If lower is", "lower_is_better", verb="give the name to")
        yield Step("If higher is", "higher_is_better", verb="give it to")
    small = [name for name, change in named.items() if _failed_under_tolerance(change)]
    if small:
        yield Step(
            f"{small[0]} seems to be under its tolerance, but it is worse beyond doubt. "
            "To let changes of that size through",
            "min_effect",
            verb="raise",
        )
    removed = [name for name, change in named.items() if change.verdict == "removed"]
    if removed and rules.tolerance is not None:
        yield (
            f"The new version did not measure {listed(removed, 3)}, so nothing is ruled out there. "
            "If that is meant, leave it out of the old version's benchmarks too."
        )
    if rules.tolerance is not None and outcome == "no regression":
        yield from _scope(named, rules)
    outliers = [
        _outliers(name, change)
        for name, change in named.items()
        if not change.worse or change.only_some_runs
    ]
    if any(outliers):
        which = listed([text for text in outliers if text], 3)
        yield f"Far outliers were seen on the new side alone: {which}."


def _failed_under_tolerance(change: Change) -> bool:
    """Whether it failed though its whole interval is under its tolerance."""
    if not change.worse or not change.limits or change.only_some_runs or change.difference:
        return False
    worst = max(change.low, -0.999) if change.higher_is_better else change.high
    return abs(math.log1p(worst)) < change.limits.ceiling


def _scope(named: Named, rules: Rules) -> Iterator[str]:
    """What a pass with a tolerance does not cover."""
    if not rules.rare:
        yield "Only the typical run was judged; a change in only some runs is not ruled out."
    zeros = [
        name
        for name, change in named.items()
        if change.limits and change.old == 0 and change.new == 0
    ]
    if zeros:
        yield (
            f"A value that is usually zero ({listed(zeros, 2)}) has no percentages. It passes by "
            "staying zero in most runs, which that rate of misses does not cover."
        )


def _outliers(name: str, change: Change) -> str:
    """The new runs that are far worse than every old run and than a usual new one, in words."""
    old, new = change.samples
    if not old or not new or min(*old, *new) < 0:
        return ""
    far = change.limits.far if change.limits else FAR
    usual = statistics.median(new)
    if change.higher_is_better:
        line = min(*old, usual) / far
        wild, worst = [value for value in new if value < line], min(new)
    else:
        line = max(*old, usual) * far
        wild, worst = [value for value in new if value > line], max(new)
    if not wild:
        return ""
    low, high = sorted([worst, change.old])
    times = f", {rounded(high / low)} times worse than usual" if low else ""
    return (
        f"{name} in {len(wild):,} of {count(len(new), 'run')} "
        f"(at worst {change.amount(worst)}{times})"
    )
