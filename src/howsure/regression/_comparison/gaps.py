"""What saved results lack, and which of those gaps keep them from a pass."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from howsure._base.words import count, listed, quoted, shortened
from howsure._read.benchmarks import Measure
from howsure._read.formats import SILENT
from howsure._read.reading import Part, Reading, shared
from howsure.regression._comparison.change import Change

SAME = "both sides hold the very same measurements, so no change was tested"


def same_measurements(old: Reading, new: Reading) -> bool:
    """Whether one side is the other, or a copy of it in any order."""
    if len(old.measures) != len(new.measures):
        return False
    before, after = (Counter((m.name, m.value) for m in side.measures) for side in (old, new))
    return before == after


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
    if empty := [p.name for p in new.parts if p.tool in SILENT and not p.results]:
        yield f"{empty[0]} holds no benchmark, so its run may have failed"
    if lost := _skipped(old, new):
        yield f"the new run skipped {_some(lost)}"
    elif lost := _unread(old, new):
        yield f"the new run gave no number for {_some(lost)}"
    elif silent := sorted(new.tools & SILENT):
        if lost := removed or _thinned(old, new):
            yield (
                f"{'the' if removed else 'some of the'} new results lack {_some(lost)}, which may "
                f"have failed, for {silent[0]} leaves out what fails (if it was deleted, leave it "
                "out of the old results too)"
            )
    elif removed and len(new.parts) < len(old.parts):
        yield f"fewer new files than old ones were read, and they lack {_some(removed)}"
    elif removed and len(new.passed_over) > len(old.passed_over):
        yield f"more new files than old ones were passed over, and the rest lack {_some(removed)}"
    elif removed and (lost := _packages_lost(old, new)):
        yield (
            f"the new output has nothing of the package {_some(lost)}, so it may have been cut "
            "off (if its benchmarks were deleted, leave it out of the old results too)"
        )


def _skipped(old: Reading, new: Reading) -> list[str]:
    """What the old run measured and the new skipped. Go names a skip without -8 or /parts."""
    skipped = {*new.remarks("skipped")}
    names = {each.name: None for each in old.measures if skipped and each.value is not None}
    return [
        name
        for name in names
        if any(name[: end.start()] in skipped for end in re.finditer(r"/|-\d+$|$", name))
    ]


def _unread(old: Reading, new: Reading) -> list[str]:
    """What has a number in the old run and none in the new, as when it is NaN."""
    unread = {*new.remarks("unread")} - {*old.remarks("unread")}
    labels = (
        label for m in old.measures if unread for label in (m.name, f"{m.name} ({m.printed})")
    )
    return [*dict.fromkeys(label for label in labels if label in unread)]


def _packages_lost(old: Reading, new: Reading) -> list[str]:
    """Output that stops between two packages looks whole."""
    if "Go" not in new.tools or new.remarks("fault") or new.remarks("cut"):
        return []
    kept = {word for each in new.measures for word in (each.name, each.package)}
    gone = (m.package for m in old.measures if m.name not in kept and m.package not in kept)
    return [*dict.fromkeys(filter(None, gone))]


def _thinned(old: Reading, new: Reading) -> list[str]:
    """The benchmarks that are in a smaller share of the new runs than of the old."""

    def runs(part: Part) -> Iterable[str]:
        """A file is one run, unless it is a log of several calls of cargo bench."""
        names = [each.name for each in part.found if isinstance(each, Measure)]
        return names if part.tool == "Criterion" else set(names)

    before, after = (
        Counter(name for part in side.parts for name in runs(part)) for side in (old, new)
    )
    both = sorted(before.keys() & after.keys())
    most = [max((side[name] for name in both), default=1) for side in (before, after)]
    return [name for name in both if after[name] * most[0] < before[name] * most[1]]


def left_out(old: Reading, new: Reading) -> Iterator[str]:
    """Sentences on what the files hold that the verdict does not cover."""
    sides = {"the results": old} if old is new else {"the old results": old, "the new results": new}
    for side, reading in sides.items():
        if failed := [each.name for each in reading.measures if each.value is None]:
            which = listed([*map(quoted, dict.fromkeys(failed))], 3)
            yield f"Left out of {side}: {count(len(failed), 'failed run')}, of {which}."
    for kind, words in ("skipped", "Skipped"), ("unread", "Not compared"):
        if names := [*dict.fromkeys(old.remarks(kind) + new.remarks(kind))]:
            yield f"{words}: {_some(names, 5)}."
    if len(commits := old.remarks("commit")) > 1:
        yield f"The old results are of {_commits(commits)}, and were taken as one version."


def _some(names: Sequence[str], most: int = 3) -> str:
    return listed([*map(shortened, names)], most)


def _commits(commits: Sequence[str]) -> str:
    return f"{len(commits):,} commits ({listed([commit[:8] for commit in commits], 2)})"
