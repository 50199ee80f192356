"""The journal of a backtest: what its lines mean, and reopening it."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from howsure._base.words import quoted
from howsure._run import cache
from howsure._run import journal as journals
from howsure._run.options import JournalOption, PathLike
from howsure._run.reopening import reopened
from howsure.sizing._backtest.groups import Group
from howsure.sizing._backtest.plans import SETTINGS, Plan
from howsure.sizing._backtest.result import Backtest
from howsure.sizing._backtest.statuses import OUTCOMES, VERSIONS, History
from howsure.sizing._flaky import job as streaks
from howsure.sizing._flaky.result import FixCheck

KIND = "backtest"


PLAN_KEYS = {  # a plan's keys in the journal, and its attributes
    **{name: name for name in (*SETTINGS, "left_out")},
    **{"groups": "_groups", "step_types": "_steps", "seconds": "_seconds", "budget": "_budget"},
}


def load(path: PathLike | None = None) -> Backtest | FixCheck:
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
    journal = journals.read(path)
    if journal.kind == streaks.KIND:
        return reopened(journal, path, streaks.replayed)
    if journal.kind != KIND:
        raise ValueError(f"{path} is the journal of a {journal.kind}, not of a {KIND}.")
    return reopened(journal, path, replayed)


def journal_seed(journal: JournalOption) -> int | None:
    """The seed of the plan in a journal, if one has been started."""
    if not isinstance(journal, str | os.PathLike):
        return None
    path = Path(journal).expanduser()
    if not (path.is_file() and path.stat().st_size):
        return None
    return replayed(journals.read(path, KIND), path).seed


def seed_to_resume(journal: JournalOption, old: str, new: str | None) -> int | None:
    """The seed in a named journal, or of what these revisions left unfinished here."""
    if journal is not True:
        return journal_seed(journal)
    last = cache.unfinished(KIND)
    if last is None or last.details["names"] != {"old": old, "new": new}:
        return None
    return last.details["plan"]["seed"] if last.details["plan"] else None


def replayed(journal: journals.Journal, path: Path | None) -> Backtest:
    """The verdict on the runs in a journal."""
    record = journal.details
    try:
        result = _before_any_run(journal)
        for record in journal.records:
            add_run(result._histories, record)
    except (KeyError, TypeError):
        raise ValueError(
            f"{path}: the record is not one of this backtest: {quoted(record)}"
        ) from None
    return replace(result, journal=path)


def _before_any_run(journal: journals.Journal) -> Backtest:
    job, details = journal.job, journal.details
    batched = "python" in job  # pytest reruns a test without those that ran before it.
    edited = {*details["edited"]}
    return Backtest(
        _plan(details["checks"], details["plan"]) if details["plan"] else None,
        job["reruns"],
        {check: History(several=batched, edited=check in edited) for check in details["checks"]},
        details["faults"],
        _notes=details["notes"],
        _verbatim=details["verbatim"],
        _revisions=details["names"],
        _commands={version: job[version] for version in VERSIONS},
        _same_files="files" in job and job["files"]["old"] == job["files"]["new"],
    )


def _plan(checks: list[str], stored: dict[str, Any]) -> Plan:
    values = {name: stored[key] for key, name in PLAN_KEYS.items()}
    values["_groups"] = [Group(*group) for group in values["_groups"]]
    values["_steps"] = [*map(tuple, values["_steps"])]
    return Plan(checks, **values)


def add_run(histories: dict[str, History], record: dict[str, Any]) -> None:
    if record["version"] not in VERSIONS or record["outcome"] not in OUTCOMES:
        raise KeyError(record)
    history = histories[record["check"]]
    getattr(history, record["version"]).append(record["outcome"])
    if record["version"] == "new" and record.get("tests") == 0:
        history.unseen = True
    if record.get("why"):
        history.why += ((record["version"], record["why"]),)
    if record.get("note") and (record["version"] == "new" or not history.note):
        history.note = f"on the {record['version']} version {record['note']}"
