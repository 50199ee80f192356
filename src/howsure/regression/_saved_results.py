"""Comparing results that are already on disk."""

import math
import re
import shlex
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from howsure._base.words import listed, quoted, typed_percent
from howsure._read.benchmarks import Measure
from howsure._read.formats import MORE
from howsure._read.reading import Reading, Sources, account, read, uncollected
from howsure._read.results import Found, Remark
from howsure._stats.medians import relative
from howsure._stats.ranks import shift_interval
from howsure.regression._comparison import labels, sentences
from howsure.regression._comparison.change import Change, by_name
from howsure.regression._comparison.gaps import SAME, faults, left_out, same_measurements
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import (
    MISS,
    RARE,
    TOLERANCE,
    Directions,
    Rules,
    Tolerance,
    directions,
)
from howsure.regression._trial.samples import (
    beyond_help,
    judge,
    only_rare_is_open,
    processes_needed,
)

Named = TypeVar("Named", Change, Measure)


@uncollected()
def compare_files(
    old: Sources,
    new: Sources | None = None,
    *,
    tolerance: Tolerance | None = TOLERANCE,
    miss: float = MISS,
    rare: float | None = RARE,
    min_effect: float = 0,
    false_alarm: float = 0.05,
    higher_is_better: Directions = (),
) -> Comparison:
    """Compare results that a benchmark tool has saved.

    No coin ordered these runs, so both error rates hold only if the machine behaved alike
    throughout.

    Parameters
    ----------
    old, new : path, open file, or a list of them
        Each side's results. A folder is searched to any depth, and a path may be a pattern. With
        `old` alone, it is a hyperfine file whose commands are compared with its first.
    tolerance, miss, rare, min_effect
        What to rule out, as in `compare`. A pass takes 44 new processes, or five a side with
        ``rare=None``. With ``tolerance=None``, any change is looked for and no size is ruled out.
    false_alarm : float
        The most often that unchanged code may fail, for the whole suite.
    higher_is_better : collection of str, or mapping
        The names or units of values for which a fall is the regression, besides rates. To say
        that one is better when lower, map it to False.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from io import StringIO
    >>> from howsure import regression
    >>> old, new = "time\\n100\\n101\\n99\\n102\\n98", "time\\n111\\n109\\n110\\n113\\n108"
    >>> regression.compare_files(StringIO(old), StringIO(new)).outcome
    'regression'
    """
    rules = Rules.checked(
        false_alarm, min_effect=min_effect, tolerance=tolerance, miss=miss, rare=rare
    )
    older = read("old", old, "benchmarks")
    sides = older, older if new is None else read("new", new, "benchmarks")
    for side in sides:
        if not any(each.value is not None for each in side.measures):
            why = listed(side.remarks("fault"), 3)
            raise ValueError(
                f"{side.parts[0].name} has no successful run of any benchmark"
                f"{': ' * bool(why)}{why}."
            )
    (before, after), names = (side.measures for side in sides), [side.name for side in sides]
    commands = [[*dict.fromkeys(each.name for each in side)] for side in (before, after)]
    tools, live = sides[0].tools | sides[1].tools, []
    if new is None:
        first, *others = commands[0]
        if tools != {"hyperfine"} or not others:
            raise ValueError("Give the new results too; only hyperfine holds both in one file.")
        after = [each for each in before if each.name != first]
        before = [replace(m, name=name) for name in others for m in before if m.name == first]
        names, live = [first, listed(others)], [first, others[0]]
    elif tools == {"hyperfine"} and len(commands[0]) == len(commands[1]) == 1:
        # Each file times one command, and these are the two versions, whatever their text.
        before = [replace(each, name=after[0].name) for each in before]
        live = commands[0] + commands[1]
    changes = _changes(before, after, directions(higher_is_better))
    rules.check_names((change.name, change.unit) for change in changes)
    changes = judge(changes, rules)
    runs = max(sum(map(len, change.samples)) for change in changes)
    found = Comparison(
        names[0], names[1], runs, rules.false_alarm, None, None, (*changes,), (), rules
    )
    measured = [each.name for each in sides[1].measures + sides[0].measures]
    called = labels.of_values(measured, commands="hyperfine" in tools)
    shared = [_fit_to_share(side, called) for side in sides]
    page = replace(found, _changes=tuple(_renamed(change, called) for change in changes))
    if new is None:
        page = replace(page, old="the first command", new="the others")
    page = _told(page, shared[0], None if new is None else shared[1], [])
    return replace(_told(found, sides[0], None if new is None else sides[1], live), _page=page)


def _told(found: Comparison, old: Reading, new: Reading | None, live: list[str]) -> Comparison:
    """The comparison with its faults and caveats. With no `new`, one file holds both sides."""
    changes, rules = list(found._changes), found._rules
    same = new is not None and same_measurements(old, new)
    broken = [] if new is None else list(faults(old, new, changes))
    if same:
        broken.append(SAME)
    found, new = replace(found, _faults=tuple(broken)), new or old
    tools = old.tools | new.tools
    if same:  # More processes would not help, and no error rate applies.
        return replace(found, _caveats=tuple(left_out(old, new)))
    caveats = [
        account(old, new),
        *left_out(old, new),
        *_way_forward(changes, rules, tools),
        *_risks(changes, rules, tools, live),
        *sentences.left_open(by_name(changes), rules, found.outcome),
    ]
    return replace(found, _caveats=tuple(filter(None, caveats)))


def _renamed(named: Named, called: dict[str, str]) -> Named:
    label = called.get(named.name, named.name)
    return named if label == named.name else replace(named, name=label)


def _fit_to_share(reading: Reading, called: dict[str, str]) -> Reading:
    """Its files and values by their labels, and without the text of faults, which quotes output."""

    def shared(each: Found) -> Found:
        if isinstance(each, Remark) and each.kind == "fault":
            return Remark("fault", "a run broke or left an empty file")
        return _renamed(each, called) if isinstance(each, Measure) else each

    parts = [
        part._replace(
            source=replace(part.source, name=Path(part.name).name), found=[*map(shared, part.found)]
        )
        for part in reading.parts
    ]
    return replace(reading, parts=parts)


def _way_forward(changes: list[Change], rules: Rules, tools: set[str]) -> Iterator[str]:
    if only_rare_is_open(changes, rules):
        yield sentences.ONLY_RARE
    if wanted := processes_needed(changes, rules):
        about, plenty = "at least" if rules.tolerance is None else "about", max(wanted, 10)
        how = "; or ".join(MORE[tool].format(n=plenty) for tool in sorted(tools))
        yield (
            f"For a verdict, run {about} {wanted:,} processes a side; rounds in one count once. "
            f"To get {plenty:,}: {how}."
        )
    yield from dict.fromkeys(beyond_help(change, rules) for change in changes)
    names = {change.verdict: quoted(change.name) for change in reversed(changes)}
    if names.keys() == {"added", "removed"}:
        yield (
            f"No name is on both sides: the old has {names['removed']} and the new has "
            f"{names['added']}. Run the same benchmarks, with the same settings, for both."
        )


def _risks(changes: list[Change], rules: Rules, tools: set[str], live: list[str]) -> Iterator[str]:
    command = "howsure compare OLD NEW, or howsure compare --commands OLD NEW"
    yield (
        f"These runs were not randomised, so drift of the machine can pass for a change"
        f"{' or hide one' * (rules.tolerance is not None)}; without drift, a false alarm anywhere "
        f"has a chance of at most {typed_percent(rules.false_alarm)}. For a live trial, run "
        f"{shlex.join(['howsure', 'compare', '--commands', *live]) if live else command}."
    )
    if any(change.verdict == "no change" for change in changes):
        beyond = f" beyond {typed_percent(rules.min_effect)}" * bool(rules.min_effect)
        yield (
            f"“No change” means that none{beyond} showed; the interval says what may remain."
            + " Verdicts allow for the number of values and intervals do not, so one may exclude 0."
            * (len(changes) > 1)
        )
    if "Go" in tools:
        yield (
            "Go does not record its processes. Each line counts as one, as in benchstat, which "
            "overstates the evidence if they came from one process, as with -count."
        )


def _changes(before: list[Measure], after: list[Measure], said: dict[str, bool]) -> list[Change]:
    # Go names a failed benchmark without its number of processors, and a failure has no unit.
    timed = {m.name: m for m in reversed(before + after) if m.value is not None}
    timed = {re.sub(r"-\d+$", "", name): m for name, m in timed.items()} | timed
    units = {(m.name, m.unit) for m in before + after if m.value is not None}

    def named(m: Measure) -> Measure:
        like = m if m.value is not None or (m.name, m.unit) in units else timed.get(m.name, m)
        return m if like is m else replace(like, value=None, package=m.package)

    before, after = ([*map(named, side)] for side in (before, after))
    _match_units(before, after)
    if unknown := said.keys() - {word for m in before + after for word in (m.name, m.unit)}:
        raise ValueError(f"higher_is_better has {min(unknown)!r}, which is no name or unit here.")
    packages = defaultdict(set)
    for side, measures in enumerate([before, after]):
        for each in measures:
            packages[side, each.name].add(each.package)
    found: dict[tuple[str, str], tuple[list[Measure], list[Measure]]] = defaultdict(
        lambda: ([], [])
    )
    for side, measures in enumerate([before, after]):
        for each in measures:
            shared = max(len(packages[0, each.name]), len(packages[1, each.name])) > 1
            name = f"{each.package}.{each.name}" if shared and each.package else each.name
            found[name, each.unit][side].append(each)
    return [_change(*key, *sides, said) for key, sides in found.items()]


def _change(
    name: str, unit: str, before: list[Measure], after: list[Measure], said: dict[str, bool]
) -> Change:
    old, new = (tuple(m.value for m in side if m.value is not None) for side in (before, after))
    lost, both = len(new) < len(after), after + before
    verdict = "inconclusive" if lost or (before and after) else "added" if after else "removed"
    told = next((said[key] for key in (name, both[0].name, unit) if key in said), None)
    known = next((each for each in both if not each.guessed), both[0])
    change = Change(
        name,
        unit,
        verdict,
        known.higher_is_better if told is None else told,
        statistics.median(old) if old else math.nan,
        statistics.median(new) if new else math.nan,
        samples=(old, new),
        lost=lost,
        guessed=known.guessed and told is None,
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
    (low, high), gap = shift_interval(old, new), change.new - change.old
    return replace(change, change=size, difference=(gap, min(low, gap), max(high, gap)))
