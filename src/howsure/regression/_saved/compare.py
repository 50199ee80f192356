"""Comparing results that are already on disk."""

from collections.abc import Collection
from dataclasses import replace

from howsure._base.words import listed
from howsure._read.benchmarks import Measure, identified
from howsure._read.reading import Reading, Sources, read, uncollected
from howsure.regression._saved.changes import changes_between, with_failures_named
from howsure.regression._saved.gaps import unlike
from howsure.regression._saved.result import comparison
from howsure.regression._saved.verdicts import judge
from howsure.regression._shared.result import Comparison
from howsure.regression._shared.rules import (
    MISS,
    RARE,
    TOLERANCE,
    Directions,
    Rules,
    Tolerance,
    directions,
)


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
    lower_is_better: Collection[str] = (),
) -> Comparison:
    """Compare results that a benchmark tool has saved.

    No coin ordered these runs, so both error rates hold only if the machine behaved alike
    throughout.

    Parameters
    ----------
    old, new : path, open file, or a list of them
        Each side's results. A folder is searched to any depth, and a path may be a pattern. With
        `old` alone, it is a hyperfine file whose commands are compared with its first.
    tolerance, miss, rare, min_effect, higher_is_better, lower_is_better
        What to rule out, as in `TrialOptions`. A pass takes 44 new processes, or five a side with
        ``rare=None``. With ``tolerance=None``, any change is looked for and no size is ruled out.
    false_alarm : float
        The most often that unchanged code may fail, for the whole suite.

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
    newer = older if new is None else read("new", new, "benchmarks")
    _check_some_ran(older)
    _check_some_ran(newer)

    as_read = with_failures_named(older.measures, newer.measures)
    before, after = identified(*as_read)
    apart = unlike(as_read, (before, after))
    names = older.name, newer.name
    hyperfine = older.tools | newer.tools == {"hyperfine"}
    commands: list[str] = []  # the two that a live trial would run, where they are known
    if new is None:
        first, *others = _names(before)
        if not hyperfine or not others:
            raise ValueError("Give the new results too; only hyperfine holds both in one file.")
        baseline = [each for each in before if each.name == first]
        before = [replace(each, name=name) for name in others for each in baseline]
        after = [each for each in after if each.name != first]
        names = first, listed(others)
        commands = _names(older.measures)[:2] if first == older.measures[0].name else []
    elif hyperfine and len(_names(before)) == len(_names(after)) == 1:
        # Each file times one command, and these are the two versions, whatever their text.
        before = [replace(each, name=after[0].name) for each in before]
        commands, apart = [older.measures[0].name, newer.measures[0].name], []

    changes = changes_between(before, after, directions(higher_is_better, lower_is_better))
    rules.check_names([(change.name, change.unit) for change in changes])
    return comparison(judge(changes, rules), rules, older, newer, names, commands, apart)


def _check_some_ran(side: Reading) -> None:
    if all(each.value is None for each in side.measures):
        faults = side.remarks("fault")
        why = f": {listed(faults, 3)}" if faults else ""
        raise ValueError(f"{side.parts[0].name} has no successful run of any benchmark{why}.")


def _names(measures: list[Measure]) -> list[str]:
    return [*dict.fromkeys(each.name for each in measures)]
