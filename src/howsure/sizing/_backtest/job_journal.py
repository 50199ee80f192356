"""The journal of a backtest: what its lines mean, and reopening it."""

from __future__ import annotations

import itertools
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from howsure._run import cache
from howsure._run import journal as journals
from howsure._run.job import JournalOption
from howsure.sizing._backtest.plans import SETTINGS, Group, Plan
from howsure.sizing._backtest.result import Backtest, Note
from howsure.sizing._backtest.statuses import OUTCOMES, VERSIONS, History
from howsure.sizing._flaky import job as streaks
from howsure.sizing._flaky.result import FixCheck

KIND = "backtest"


PLAN_KEYS = {  # a plan's keys in the journal, and its attributes
    **{name: name for name in SETTINGS},
    **{"groups": "_groups", "step_types": "_steps", "seconds": "_seconds", "budget": "_budget"},
}


def load(path: journals.PathLike | None = None) -> Backtest | FixCheck:
    """Reopen the result in a journal, whether or not the job finished.

    Parameters
    ----------
    path : str or path, optional
        The journal that `backtest` or `check_fix` wrote. By default the newest in your cache
        folder, where the ``howsure`` command keeps its own; a line then says which job it is.

    Returns
    -------
    Backtest or FixCheck
        The verdict on the runs so far. To resume a backtest, give its `plan` to `backtest` with the
        same journal.

    Examples
    --------
    >>> from howsure import sizing
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     old, new = lambda id: True, lambda id: id != "search"
    ...     result = sizing.backtest(["login", "search"], old, new, journal=f"{folder}/runs.jsonl")
    ...     sizing.load(result.journal).regressed
    ['search']
    """
    path = cache.newest(KIND, streaks.KIND) if path is None else path
    if (journal := journals.read(path)).kind == streaks.KIND:
        return streaks.reopened(journal, path)
    return replace(replayed(journals.read(path, KIND), path), journal=Path(path))


def journal_seed(path: JournalOption) -> int | None:
    """The seed of the plan in a journal, if one has been started."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(
        path := os.path.expanduser(path)
    ):
        return None
    plan = replayed(journals.read(path, KIND), path).plan if os.path.getsize(path) else None
    return plan.seed if plan else None


def seed_to_resume(journal: JournalOption, old: str, new: str | None) -> int | None:
    """The seed in a named journal, or of what these revisions left unfinished here."""
    if journal is not True:
        return journal_seed(journal)
    last = cache.unfinished(KIND)
    if last is None or last.details.get("names") != {"old": old, "new": new}:
        return None
    return last.details["plan"]["seed"] if last.details["plan"] else None


def replayed(journal: journals.Journal, path: journals.PathLike | None) -> Backtest:
    line = 1
    try:
        checks, stored, plan = journal.details["checks"], journal.details["plan"], None
        if stored:
            values = {name: stored[key] for key, name in PLAN_KEYS.items()}
            values["_groups"] = [Group(*group) for group in values["_groups"]]
            values["_steps"] = [*map(tuple, values["_steps"])]
            plan = Plan(checks, **values)
        batched = "python" in journal.job  # pytest reruns a test without those that ran before it.
        details, trees = journal.details, journal.job.get("files")
        edited = {*details.get("edited", [])}
        histories = {check: History(several=batched, edited=check in edited) for check in checks}
        notes = itertools.zip_longest(
            details.get("notes", []), details.get("public_notes", []), fillvalue=""
        )
        result = Backtest(
            plan,
            journal.job["reruns"],
            histories,
            [*map(Note.plain, details.get("faults", []))],
            _titles=[_title(journal, version) for version in VERSIONS],
            _notes=[Note(*note) for note in notes if note[0] != _SAME_FILES],
            _same_files=bool(trees and trees["old"] == trees["new"]),
        )
        for record in journal.records:
            line += 1
            add_run(result._histories, record)
    except (KeyError, TypeError):
        raise ValueError(f"{path}, line {line}: the record is not one of this backtest.") from None
    return result


def _title(journal: journals.Journal, version: str) -> Note:
    """A version's command or function. A page gets only the name of its revision."""
    whole = f"{version}: {journal.job[version]}"
    if "names" not in journal.details:
        return Note(whole)
    return Note(whole, f"{version}: {journal.details['names'][version] or 'working tree'}")


def add_run(histories: dict[str, History], record: dict[str, Any]) -> None:
    if record["version"] not in VERSIONS or record["outcome"] not in OUTCOMES:
        raise KeyError(record)
    history = histories[record["check"]]
    if _CUT_SHORT.match(record.get("note", "")):
        return
    getattr(history, record["version"]).append(record["outcome"])
    if record.get("why"):
        history.why += ((record["version"], record["why"]),)
    if record.get("note") and (record["version"] == "new" or not history.note):
        history.note = f"on the {record['version']} version {record['note']}"


# How an earlier release recorded a run that SIGHUP, SIGINT or SIGTERM ended, as a failure.
_CUT_SHORT = re.compile(r"the command was ended by signal (1|2|15) ")
_SAME_FILES = (
    "Both versions have the same files."  # an earlier release's note; now it is said first
)
