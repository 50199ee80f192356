"""What saved results lack, and which of those gaps keep them from a pass.

The words are fit to share: a value goes by its label in `called`, and a file by its last part.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from howsure._base.words import count, listed, quoted, told_apart
from howsure._read.benchmarks import Measure
from howsure._read.formats import SILENT
from howsure._read.reading import Part, Reading
from howsure.regression._shared.change import Change

SAME = "both sides hold the very same measurements, so no change was tested"


def same_measurements(old: Reading, new: Reading) -> bool:
    """Whether one side is the other, or a copy of it in any order."""
    if len(old.measures) != len(new.measures):
        return False
    before, after = (Counter((m.name, m.value) for m in side.measures) for side in (old, new))
    return before == after


def unlike(
    as_read: Sequence[list[Measure]], named: Sequence[list[Measure]]
) -> list[tuple[str, str]]:
    """The old and the new name of each benchmark that both sides have, but never as one thing."""
    old, new = (defaultdict[str, set[str]](set) for _ in range(2))
    for names, plain, full in zip((old, new), as_read, named, strict=True):
        for each, own in zip(plain, full, strict=True):
            names[each.name].add(own.name)
    both = (name for name in old if name in new)
    return [(min(old[name]), min(new[name])) for name in both if old[name].isdisjoint(new[name])]


def faults(
    old: Reading,
    new: Reading,
    changes: Sequence[Change],
    called: Mapping[str, str],
    apart: Sequence[tuple[str, str]],
) -> Iterator[str]:
    """Clauses on why something may not have been compared. `apart` is what `unlike` gives."""
    removed = [change.name for change in changes if change.verdict == "removed"]
    added = [change.name for change in changes if change.verdict == "added"]
    for side, reading in ("new", new), ("old", old):
        if reading.remarks("fault"):
            yield f"in the {side} results, a run broke or left an empty file"
    both = old.identities & new.identities
    on_both = [part.name for part in new.parts if part.source.identity in both]
    if on_both and old.identities != new.identities:  # as when one folder is inside the other
        yield f"{Path(on_both[0]).name} is on both sides"
    # Output that was filtered has no last line either, and then neither side has one.
    ended = old.remarks("ended") or new.remarks("ended")
    for side, reading, matters in ("new", new, removed or ended), ("old", old, added and ended):
        cut = reading.remarks("cut")
        if cut and matters:
            yield f"the {side} output is cut off in {cut[0]}, with no PASS or ok; run it again"
    commits = new.remarks("commit")
    if len(commits) > 1:
        yield f"the new results are of {_commits(commits)}; give those of one"
    empty = [part.name for part in new.parts if part.tool in SILENT and not part.results]
    if empty:
        yield f"{Path(empty[0]).name} holds no benchmark, so its run may have failed"
    lack = _lack(old, new, removed, called)
    if apart:
        before, after = told_apart([called[name] for name in apart[0]])
        yield (
            f"the old results have {before} where the new have {after}, and those are not "
            "comparable; run the same benchmark, in the same setting, for both"
        )
    elif lack:
        yield lack


def quoted_faults(old: Reading, new: Reading) -> Iterator[str]:
    """How each run broke. These quote its output, so they are not fit to share."""
    for side, reading in ("new", new), ("old", old):
        for fault in reading.remarks("fault")[:3]:
            yield f"In the {side} results, {fault}."


def _lack(old: Reading, new: Reading, removed: list[str], called: Mapping[str, str]) -> str:
    """The first sign that the new results lack a value because its run failed; or nothing."""
    skipped = _skipped(old, new)
    if skipped:
        return f"the new run skipped {_some(skipped, called)}"
    unread = _unread(old, new)
    if unread:
        return f"the new run gave no number for {_some(unread, called)}"
    silent = new.tools & SILENT
    if silent:
        lost = removed or _thinned(old, new)
        if not lost:
            return ""
        return (
            f"{'the' if removed else 'some of the'} new results lack {_some(lost, called)}, which "
            f"may have failed, for {min(silent)} leaves out what fails (if it was deleted, leave "
            "it out of the old results too)"
        )
    if not removed:
        return ""
    names = _some(removed, called)
    if len(new.parts) < len(old.parts):
        return f"fewer new files than old ones were read, and they lack {names}"
    if len(new.passed_over) > len(old.passed_over):
        return f"more new files than old ones were passed over, and the rest lack {names}"
    packages = _packages_lost(old, new)
    if packages:
        return (
            f"the new output has nothing of the package {_some(packages, called)}, so it may have "
            "been cut off (if its benchmarks were deleted, leave it out of the old results too)"
        )
    return ""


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


def left_out(old: Reading, new: Reading, called: Mapping[str, str]) -> Iterator[str]:
    """Sentences on what the files hold that the verdict does not cover."""
    sides = {"the results": old} if old is new else {"the old results": old, "the new results": new}
    for side, reading in sides.items():
        failed = [called[each.name] for each in reading.measures if each.value is None]
        if failed:
            which = listed([*map(quoted, dict.fromkeys(failed))], 3)
            yield f"Left out of {side}: {count(len(failed), 'failed run')}, of {which}."
    for kind, words in ("skipped", "Skipped"), ("unread", "Not compared"):
        names = [*dict.fromkeys(old.remarks(kind) + new.remarks(kind))]
        if names:
            yield f"{words}: {_some(names, called, 5)}."
    commits = old.remarks("commit")
    if len(commits) > 1:
        yield f"The old results are of {_commits(commits)}, and were taken as one version."


def _some(names: Sequence[str], called: Mapping[str, str], most: int = 3) -> str:
    return listed(told_apart([called.get(name, name) for name in names]), most)


def _commits(commits: Sequence[str]) -> str:
    return f"{len(commits):,} commits ({listed([commit[:8] for commit in commits], 2)})"
