"""A comparison in words, for live trials and saved results alike."""

import math
import re
import shlex
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from howsure._base.vocabulary import unit_of
from howsure._base.words import count, listed, one_in, rounded, shortened, typed_percent
from howsure.regression._comparison.change import VERBS, Change
from howsure.regression._comparison.rules import FAR, WITHIN, Rules

Named = dict[str, Change]

EVERY_RUN = "The tolerance is for a change that makes every run worse by the same factor."
ONLY_RARE = (
    "The typical run is within the tolerance, but a slowdown of only some runs is not ruled out. "
    "If only the typical run matters to you, give rare=None (--rare none)."
)
TIMED = re.compile(r"^value$|time|second|latency|duration|speed|throughput", re.IGNORECASE)


def finding(named: Named, rules: Rules, outcome: str, faults: Sequence[str]) -> str:
    """The decision and the changes behind it."""
    parts = "; ".join(_parts(named)) or "nothing was run"
    if faults and outcome == "regression":
        return f"Regression: {parts}.\nThe results are not whole: {listed(faults, 3)}."
    if faults:
        return f"Inconclusive: {listed(faults, 3)}.\nIn what was measured: {parts}."
    if rules.tolerance is None or outcome != "no regression":
        return f"{outcome.capitalize()}: {parts}."
    return f"No regression. {_ruled_out(named, rules)}\nMeasured: {parts}."


def _parts(named: Named) -> Iterator[str]:
    moved = sorted(
        (name for name, change in named.items() if change.verdict in VERBS),
        key=lambda name: (not named[name].worse, -abs(named[name].change)),
    )
    mixed = len({named[name].worse for name in moved}) > 1
    for name in moved[:3]:
        change = named[name]
        better = " (better)" * (mixed and not change.worse)
        yield f"{shortened(name)} {VERBS[change.verdict]}{better}, {change.size}"
    if len(moved) > 3:
        yield f"{len(moved) - 3:,} more changed"
    passed = all(change.verdict in (WITHIN, "added") for change in named.values())
    for verdict, words in [
        ("no change", "no change was found in {}"),
        ("inconclusive", "there is no verdict on {}"),
        (WITHIN, "{}" if passed else "{} stayed within the tolerance"),
        ("added", "only the new version has {}"),
        ("removed", "only the old version has {}"),
    ]:
        names = [name for name, change in named.items() if change.verdict == verdict]
        which = listed([*map(shortened, names)]) if len(names) < 3 else count(len(names), "value")
        sized = [name for name in names if named[name].limits and named[name].size]
        if sized and (passed or verdict == "inconclusive"):  # The worst ones, with their sizes.
            sized.sort(key=lambda name: -named[name].limits.sign * named[name].change)  # type: ignore[union-attr]
            sizes = [f"{shortened(name)} at {named[name].size}" for name in sized]
            which = listed(sizes + [shortened(name) for name in names if not named[name].size], 3)
        elif len(named) == 1 and names and named[names[0]].size:
            which += f", {named[names[0]].size}"
        if names:
            yield words.format(which)


def plainly(named: Named) -> str:
    """The worst regression in everyday words, with its two values; nothing if there is none."""
    failed = [name for name, change in named.items() if change.worse]
    if not failed:
        return ""
    name = max(failed, key=lambda name: abs(named[name].change))
    change = named[name]
    word = "slower" if _is_speed(change) else "worse" if change.higher_is_better else "bigger"
    low, high = sorted([change.old, change.new])
    how = f"{word} in some runs"
    if not change.only_some_runs and change.verdict != "both":
        size = (
            ""
            if low <= 0
            else f"{rounded(high / low)} times "
            if high > 2 * low
            else f"{high / low - 1:.1%} "
        )
        ends = (replace(change, old=x, new=x).amount(x) for x in (change.old, change.new))
        how = f"{size}{word}, from {' to '.join(ends)}"
    more = f", and {count(len(failed) - 1, 'other value')} got worse" * (len(failed) > 1)
    return f"{shortened(name)} got {how}{more}."


def worse(named: Named) -> str:
    """The word for how these values would get worse, as far as their names and units tell."""
    compared = [change for change in named.values() if change.limits]
    others = [change for change in compared if not _is_speed(change)]
    if not others:
        return "slower"
    return "worse" if any(change.higher_is_better for change in others) else "slower or bigger"


def _is_speed(change: Change) -> bool:
    base, _, rate = unit_of(change.unit)
    return rate or base.partition("/")[0] == "s" if base else bool(TIMED.search(change.name))


def _ruled_out(named: Named, rules: Rules) -> str:
    limits = {name: change.limits for name, change in named.items() if change.limits}
    names: dict[float, list[str]] = {}
    for name, each in limits.items():
        names.setdefault(each.tolerance, []).append(shortened(name))
    word = worse(named)
    claim = f"Nothing got more than {typed_percent(max(names))} {word}"
    if len(names) > 1:
        own = [f"{typed_percent(share)} for {listed(some, 2)}" for share, some in names.items()]
        claim = f"Nothing got {word} by more than its tolerance ({'; '.join(own)})"
    text = (
        f"{claim}. A {'slowdown' if word == 'slower' else 'change'} of that size would pass at "
        f"most 1 time in {one_in(rules.miss)}."
    )
    if rules.rare:
        far = max(each.far for each in limits.values())
        text += (
            f" So would one that makes {typed_percent(rules.rare)} of the runs over {far:g} times "
            f"{'slower' if word == 'slower' else 'worse'}."
        )
    return text


def assumptions(rules: Rules, *, live: bool) -> str:
    if not live:
        steady = "Each process is an independent draw from its version, on a steady machine."
        return steady + f" {EVERY_RUN}" * (rules.tolerance is not None)
    misses = (
        "The rate of misses assumes independent runs." if rules.tolerance is None else EVERY_RUN
    )
    return (
        "A coin ordered each pair of runs, so the false-alarm rate holds however the machine "
        f"drifted. {misses}"
    )


def to_bisect(named: Named, search: dict[str, Any] | None) -> Iterator[str]:
    """The command that finds the commit behind the worst value, if there are commits to search."""
    failed = [change for change in named.values() if change.worse and not change.only_some_runs]
    if search and failed:
        change = max(failed, key=lambda change: abs(change.change))
        noisy = ["--noisy", "--false-alarm", "1%"] * any(
            len(set(values)) > 1 for values in change.samples
        )
        value = f"--value={change.name}" if change.name.startswith("-") else ""
        words = [*search["ends"], *noisy, *([value] if value else ["--value", change.name])]
        unless = ", unless your uncommitted changes did it" * search["uncommitted"]
        command = shlex.join(["howsure", "bisect", *words, *search["options"]])
        yield f"To find the commit{unless}, run:\n{command}"


def left_open(named: Named, rules: Rules, outcome: str) -> Iterator[str]:
    """What was not ruled out, and how to ask for more."""
    yield from _guesses(named)
    if rules.tolerance is None and outcome == "no regression":
        yield _not_ruled_out({name: c for name, c in named.items() if all(c.samples)})
    for name, change in named.items():
        if not (change.worse and change.limits) or change.only_some_runs or change.difference:
            continue
        if (
            abs(math.log1p(max(change.low, -0.999) if change.higher_is_better else change.high))
            < change.limits.ceiling
        ):
            yield (
                f"{shortened(name)} seems to be under its tolerance, but it is worse beyond doubt; "
                "to let changes of that size through, raise min_effect (--min-effect)."
            )
            break
    removed = [shortened(name) for name, change in named.items() if change.verdict == "removed"]
    if removed and rules.tolerance is not None:
        yield (
            f"The new version did not measure {listed(removed, 3)}, so nothing is ruled out there. "
            "If that is meant, leave it out of the old version's benchmarks too."
        )
    if rules.tolerance is not None and outcome == "no regression":
        yield from _scope(named, rules)
    hidden = {name: c for name, c in named.items() if not c.worse or c.only_some_runs}
    outliers = [text for name, change in hidden.items() if (text := _outliers(name, change))]
    if outliers:
        yield f"Far outliers were seen on the new side alone: {listed(outliers, 3)}."


def _guesses(named: Named) -> Iterator[str]:
    """Which way was taken as better, for values with no unit that tells."""
    for higher, word, other in (True, "Higher", "lower"), (False, "Lower", "higher"):
        names = [c.name for c in named.values() if c.guessed and c.higher_is_better == higher]
        if names:
            yield (
                f"{word} is guessed to be better for {listed([*map(shortened, names)], 3)}, as no "
                f"unit says. If that is wrong, give --{other}-is-better NAME, or "
                f"higher_is_better={{NAME: {not higher}}}."
            )


def _scope(named: Named, rules: Rules) -> Iterator[str]:
    """What a pass with a tolerance does not cover."""
    if not rules.rare:
        yield "Only the typical run was judged; a change in only some runs is not ruled out."
    if zeros := [
        shortened(name) for name, c in named.items() if c.limits and not c.old and not c.new
    ]:
        yield (
            f"A value that is usually zero ({listed(zeros, 2)}) has no percentages. It passes by "
            "staying zero in most runs, which that rate of misses does not cover."
        )


def _worst(change: Change) -> float:
    """The end of the interval that is worse, as a share of the old value."""
    if change.difference and not change.old:
        return math.inf if change.difference[1 if change.higher_is_better else 2] else 0
    worst = -change.low if change.higher_is_better else change.high
    if math.isnan(worst) and change.difference:
        gap = -change.difference[1] if change.higher_is_better else change.difference[2]
        return gap / abs(change.old)
    return worst


def _not_ruled_out(named: Named) -> str:
    name = max(named, key=lambda name: _worst(named[name]))
    worst = _worst(named[name])
    size = f"up to {max(0, worst):.1%} worse" if worst < math.inf else "worse by any amount"
    typical = f"that {shortened(name)} is {size}, or " if worst > 0 else ""
    rest = "" if worst > 0 else "The typical run is 0% worse at most. "
    return (
        f"{rest}Not ruled out: {typical}that rare runs are far worse. To rule those out, compare "
        "with a tolerance, as is the default."
    )


def _outliers(name: str, change: Change) -> str:
    """The new runs that are far worse than every old run and than a usual new one, in words."""
    old, new = change.samples
    if not old or not new or min(*old, *new) < 0:
        return ""
    far, usual = change.limits.far if change.limits else FAR, statistics.median(new)
    if change.higher_is_better:
        line = min(*old, usual) / far
        wild, worst = sum(value < line for value in new), min(new)
    else:
        line = max(*old, usual) * far
        wild, worst = sum(value > line for value in new), max(new)
    if not wild:
        return ""
    low, high = sorted([worst, change.old])
    times = f", {rounded(high / low)} times worse than usual" if low else ""
    return (
        f"{shortened(name)} in {wild:,} of {count(len(new), 'run')} "
        f"(at worst {change.amount(worst)}{times})"
    )
