"""Comparing results that are already on disk."""

import math
import re
import shlex
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from howsure._base.words import count, listed, quoted, typed_percent
from howsure._read.benchmarks import Measure, read_results
from howsure._read.tables import Source
from howsure._stats.medians import relative
from howsure._stats.ranks import shift_interval
from howsure.regression._comparison import sentences
from howsure.regression._comparison.change import Change, by_name
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import MISS, Rules, Tolerance
from howsure.regression._trial.samples import beyond_help, judge, processes_needed

Sources = Source | Sequence[Source]


def compare_files(
    old: Sources,
    new: Sources | None = None,
    *,
    tolerance: Tolerance | None = None,
    miss: float = MISS,
    rare: float | None = None,
    min_effect: float = 0,
    false_alarm: float = 0.05,
    higher_is_better: Collection[str] = (),
) -> Comparison:
    """Compare results that a benchmark tool has saved.

    No coin ordered these runs, so both error rates hold only if the machine behaved alike
    throughout.

    Parameters
    ----------
    old, new : path, open file, or a list of them
        Each side's results. With `old` alone, it is a hyperfine file whose commands are compared
        with its first.
    tolerance, miss, rare, min_effect
        What to rule out, as in `compare`.
    false_alarm : float
        The most often that unchanged code may fail, for the whole suite.
    higher_is_better : collection of str
        The names or units of values for which a fall is the regression, besides rates.

    Returns
    -------
    Comparison
        The outcome, and a verdict and a size for each value.

    Examples
    --------
    >>> from io import StringIO
    >>> from howsure import regression
    >>> old, new = "time\\n100\\n101\\n99\\n102\\n98", "time\\n111\\n109\\n110\\n113\\n108"
    >>> regression.compare_files(StringIO(old), StringIO(new), tolerance=0.05).outcome
    'regression'
    """
    rules = Rules.checked(
        false_alarm, min_effect=min_effect, tolerance=tolerance, miss=miss, rare=rare
    )
    risk = rules.false_alarm
    old_name, tools, before = _read("old", old)
    live = "howsure compare OLD NEW, or howsure compare --commands OLD NEW"
    if new is None:
        first, *others = dict.fromkeys(each.name for each in before)
        if tools != {"hyperfine"} or not others:
            raise ValueError("Give the new results too; only hyperfine holds both in one file.")
        new_name, after = old_name, [each for each in before if each.name != first]
        before = [replace(m, name=name) for name in others for m in before if m.name == first]
        live = shlex.join(["howsure", "compare", "--commands", first, others[0]])
        old_name, new_name = first, listed(others)
    else:
        new_name, more, after = _read("new", new)
        tools |= more
        names = [{each.name for each in side} for side in (before, after)]
        if tools == {"hyperfine"} and len(names[0]) == len(names[1]) == 1:
            # Each file times one command, and these are the two versions, whatever their text.
            before = [replace(each, name=after[0].name) for each in before]
            live = shlex.join(["howsure", "compare", "--commands", *names[0], *names[1]])
    high = {higher_is_better} if isinstance(higher_is_better, str) else set(higher_is_better)
    changes = _changes(before, after, high)
    rules.check_names((change.name, change.unit) for change in changes)
    changes = judge(changes, rules)
    runs = max((sum(map(len, change.samples)) for change in changes), default=0)
    found = Comparison(old_name, new_name, runs, risk, None, None, tuple(changes), (), rules)
    caveats = [
        *_left_out(before, after),
        f"These runs were not randomised, so drift of the machine can pass for a change"
        f"{' or hide one' * (tolerance is not None)}; without drift, a false alarm anywhere "
        f"has a chance of at most {typed_percent(risk)}. "
        f"For a live trial, run {live}.",
    ]
    if wanted := processes_needed(changes, rules):
        about = "at least" if tolerance is None else "about"
        caveats.append(
            f"For a verdict, run {about} {wanted:,} processes a side; rounds in one count once."
        )
    beyond = f" beyond {typed_percent(min_effect)}" * bool(min_effect)
    caveats += filter(None, dict.fromkeys(beyond_help(change, rules) for change in changes))
    if any(change.verdict == "no change" for change in changes):
        caveats.append(
            f"“No change” means that none{beyond} showed; the interval says what may remain."
            + " Verdicts allow for the number of values and intervals do not, so one may exclude 0."
            * (len(changes) > 1)
        )
    if "Go" in tools:
        caveats.append(
            "Go does not record its processes. Each line counts as one, as in benchstat, which "
            "overstates the evidence if they came from one process, as with -count."
        )
    return replace(found, _caveats=(*caveats, *sentences.left_open(by_name(changes), rules)))


def _left_out(before: list[Measure], after: list[Measure]) -> Iterator[str]:
    """Sentences on what the files hold that the verdict does not cover."""
    for side, measures in ("new", after), ("old", before):
        if failed := [each.name for each in measures if each.value is None]:
            which = listed([*map(quoted, dict.fromkeys(failed))], 3)
            yield f"Left out of the {side} results: {count(len(failed), 'failed run')}, of {which}."
    if unread := dict.fromkeys(column for each in before + after for column in each.unread):
        yield f"Not compared: the column{'s' * (len(unread) > 1)} {listed([*map(quoted, unread)])}."


def _read(side: str, sources: Sources) -> tuple[str, set[str], list[Measure]]:
    """One side's name, the tools that wrote it, and its measures."""
    files = [read_results(s) for s in (sources if isinstance(sources, list | tuple) else [sources])]  # type: ignore[arg-type]
    if not files:
        raise ValueError(f"{side} is an empty list; give at least one file.")
    paths = (
        [Path(s).resolve() for s in sources if isinstance(s, str | Path)]
        if isinstance(sources, list | tuple)
        else []
    )
    if len(set(paths)) < len(paths):
        raise ValueError(f"{side} lists a file twice, which would count its runs twice.")
    name = listed([Path(name).name for name, _, _ in files], 1)
    return name, {tool for _, tool, _ in files}, [each for file in files for each in file[2]]


def _changes(before: list[Measure], after: list[Measure], high: set[str]) -> list[Change]:
    # Go names a failed benchmark without its number of processors.
    full = {re.sub(r"-\d+$", "", m.name): m.name for m in before + after if m.value is not None}
    before, after = (
        [m if m.value is not None else replace(m, name=full.get(m.name, m.name)) for m in side]
        for side in (before, after)
    )
    _match_units(before, after)
    if unknown := high - {word for m in before + after for word in (m.name, m.unit)}:
        raise ValueError(f"higher_is_better has {min(unknown)!r}, which is no name or unit here.")
    packages = defaultdict(set)
    for side, measures in enumerate([before, after]):
        for each in measures:
            packages[side, each.name].add(each.package)
    samples: dict[tuple[str, str], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    present, higher, lost = defaultdict(set), set(), set()
    for side, measures in enumerate([before, after]):
        for each in measures:
            shared = max(len(packages[0, each.name]), len(packages[1, each.name])) > 1
            key = f"{each.package}.{each.name}" if shared else each.name, each.unit
            present[key].add(side)
            samples[key][side].extend([] if each.value is None else [each.value])
            if each.higher_is_better or {each.name, each.unit} & high:
                higher.add(key)
            if side and each.value is None:
                lost.add(key)
    changes = []
    for key, (old, new) in samples.items():
        verdict = (
            "inconclusive"
            if len(present[key]) == 2
            else "added"
            if 1 in present[key]
            else "removed"
        )
        medians = [statistics.median(values) if values else math.nan for values in (old, new)]
        change = Change(*key, verdict, key in higher, *medians, samples=(tuple(old), tuple(new)))  # type: ignore[misc, arg-type]
        change = replace(change, lost=key in lost)
        changes.append(_sized(change) if old and new else change)
    return changes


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
