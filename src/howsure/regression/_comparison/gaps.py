"""What saved results lack, and which of those gaps keep them from a pass."""

from collections import Counter
from collections.abc import Iterator, Sequence

from howsure._base.words import count, listed, quoted, shortened
from howsure._read.benchmarks import Measure
from howsure._read.formats import SILENT
from howsure._read.reading import Reading, shared
from howsure.regression._comparison.change import Change


def faults(old: Reading, new: Reading, changes: Sequence[Change]) -> Iterator[str]:
    """Clauses on why something that should have been measured may not have been."""
    removed, added = ([c.name for c in changes if c.verdict == v] for v in ("removed", "added"))
    for side, reading in ("new", new), ("old", old):
        yield from (f"in the {side} results, {fault}" for fault in reading.remarks("fault"))
    yield from shared(old, new)
    # Output that was filtered has no last line either, and then neither side has one.
    ended = old.remarks("ended") or new.remarks("ended")
    for side, reading, matters in ("new", new, removed or ended), ("old", old, added and ended):
        if matters and (cut := reading.remarks("cut")):
            yield f"the {side} output is cut off in {cut[0]}, with no PASS or ok; run it again"
    if len(commits := new.remarks("commit")) > 1:
        yield f"the new results are of {_commits(commits)}; give those of one"
    skipped = {*new.remarks("skipped")}
    names = {each.name: None for each in old.measures if each.value is not None}
    if lost := [name for name in names if skipped & {name, name.rpartition("-")[0]}]:
        yield f"the new run skipped {_some(lost)}"
    elif silent := sorted(new.tools & SILENT):
        if lost := removed or _thinned(old, new):
            yield (
                f"{'the' if removed else 'some of the'} new results lack {_some(lost)}, which may "
                f"have failed, for {silent[0]} leaves out what fails (if it was deleted, leave it "
                "out of the old results too)"
            )
    elif removed and len(new.parts) - len(new.passed_over) < len(old.parts) - len(old.passed_over):
        yield f"fewer new files than old ones were read, and they lack {_some(removed)}"


def _thinned(old: Reading, new: Reading) -> list[str]:
    """The benchmarks that are in a smaller share of the new runs than of the old."""
    before, after = (
        Counter(
            name
            for part in side.parts
            for name in {each.name for each in part.found if isinstance(each, Measure)}
        )
        for side in (old, new)
    )
    both = sorted(before.keys() & after.keys())
    most = [max((side[name] for name in both), default=1) for side in (before, after)]
    return [name for name in both if after[name] * most[0] < before[name] * most[1]]


def left_out(old: Reading, new: Reading, *measures: list[Measure]) -> Iterator[str]:
    """Sentences on what the files hold that the verdict does not cover."""
    for side, found in zip(("old", "new"), measures, strict=True):
        if failed := [each.name for each in found if each.value is None]:
            which = listed([*map(quoted, dict.fromkeys(failed))], 3)
            yield f"Left out of the {side} results: {count(len(failed), 'failed run')}, of {which}."
    for kind, words in ("skipped", "Skipped"), ("unread", "Not compared"):
        if names := [*dict.fromkeys(old.remarks(kind) + new.remarks(kind))]:
            yield f"{words}: {_some(names, 5)}."
    if len(commits := old.remarks("commit")) > 1:
        yield f"The old results are of {_commits(commits)}, and were taken as one version."


def _some(names: Sequence[str], most: int = 3) -> str:
    return listed([*map(shortened, names)], most)


def _commits(commits: Sequence[str]) -> str:
    return f"{len(commits):,} commits ({listed([commit[:8] for commit in commits], 2)})"
