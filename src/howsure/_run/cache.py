"""The journals that nobody named: where they go, which is newest, and when one is resumed."""

import contextlib
import hashlib
import json
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from howsure._base.private import cache_file, cache_folder
from howsure._base.words import listed, quoted
from howsure._run import journal as journals
from howsure._run import locks
from howsure._run.commands import as_text
from howsure._run.journal import Journal
from howsure._run.progress import say

UNFINISHED = "unfinished-"


def new_path(kind: str) -> Path:
    """A place for a journal that no later call looks for."""
    return cache_file(f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.jsonl")


def standing_path(now: Journal, functions: list[str], budget: int | None) -> Path:
    """The place at which the same call finds its runs, unless they are stale or spent `budget`."""
    whose = json.dumps([now.job, now.origin["folder"], functions], sort_keys=True)
    path = cache_file(f"{UNFINISHED}{hashlib.sha256(whose.encode()).hexdigest()[:16]}.jsonl")
    with contextlib.suppress(FileNotFoundError), path.open("r+b", buffering=0) as file:
        if locks.taken(file) and file.read(1):
            earlier = journals.read(path)
            if earlier.staleness(now) or _moved(earlier, now):
                path.rename(new_path(now.kind))
            elif len(earlier.records) == budget:
                path.unlink()  # Its result has a copy.
    return path


def _moved(earlier: Journal, now: Journal) -> str:
    """What differs around the commands, if anything. Whoever names a journal vouches for this."""
    before, after = (each.origin.get("surroundings", {}) for each in (earlier, now))
    names = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    return f"{listed(names, 3)} changed" if names else ""


def _latest(*kinds: str) -> Iterator[tuple[Path, Journal]]:
    """The journals of these kinds without their records, the last written first."""
    dated = []
    for path in cache_folder().glob("*.jsonl"):
        with contextlib.suppress(OSError):  # Another job may rename it meanwhile.
            dated.append((path.stat().st_mtime_ns, path))
    for _, path in sorted(dated, reverse=True):
        with contextlib.suppress(OSError, ValueError):
            head = journals.head(path)
            if head.kind in kinds:
                yield path, head


def newest(*kinds: str, empty: bool = True) -> Path:
    """The journal that was last written, once the user is told which job it is."""
    for path, head in _latest(*kinds):
        if not (empty or journals.read(path).records):
            continue
        named = head.job | head.details.get("names", {})
        what = [
            f"{k} {quoted(as_text(named[k]))}" for k in ("command", "old", "new") if named.get(k)
        ]
        state = "unfinished " if path.name.startswith(UNFINISHED) else ""
        when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(path.stat().st_mtime))
        where = f" in {head.origin['folder']}" if "folder" in head.origin else ""
        about = f", with {listed(what)}" if what else ""
        say(f"This is the {state}{head.kind} last run on {when}{where}{about}.")
        return path
    raise ValueError(
        f"There is no {kinds[0]} in {cache_folder()}; run one with the howsure command "
        "or with journal=True, or give a journal's path."
    )


def unfinished(kind: str) -> Journal | None:
    """The last job of this kind from the current folder, if it stopped before it finished."""
    here = (path for path, head in _latest(kind) if head.origin.get("folder") == os.getcwd())
    with contextlib.suppress(StopIteration, ValueError, FileNotFoundError):
        path = next(here)
        with path.open("rb", buffering=0) as file:
            if path.name.startswith(UNFINISHED) and locks.taken(file):  # or it is still running
                return journals.read(path)
    return None


def difference(earlier: Journal, now: Journal) -> str:
    """Why a job does not resume an earlier one."""
    before, after = earlier.origin["files"], now.origin["files"]
    files = [
        f"{quoted(name)} {'changed' if name in before or after[name][0] != 'A' else 'appeared'}"
        for name in sorted({*before, *after})
        if before.get(name) != after.get(name)
    ]
    keys = [quoted(key) for key in earlier.differences(now) if not (files and key == "new")]
    reasons = [*files, *([f"the jobs differ in {listed(keys)}"] if keys else [])]
    spent = "its budget was spent; a larger one would have gone on"
    return listed(reasons, 5) or earlier.staleness(now) or _moved(earlier, now) or spent
