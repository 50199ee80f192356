"""The journal of a backtest, from each earlier version to the next."""

from typing import Any

Json = dict[str, Any]


# Version 1 kept a run that SIGHUP, SIGINT or SIGTERM ended as a failure. It is no result.
_CUT_SHORT = tuple(f"the command was ended by signal {number} " for number in (1, 2, 15))
_SAME_FILES = "Both versions have the same files."  # The job's own hashes say that.


def from_version_1(head: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    """Any of its notes may quote a run, so none of them is for a page."""
    details = {"names": {}, "faults": [], "edited": [], "notes": []} | head["details"]
    verbatim = [note for note in details["notes"] if note != _SAME_FILES]
    details |= {"notes": [], "verbatim": verbatim}
    runs = [run for run in records if not str(run.get("note")).startswith(_CUT_SHORT)]
    return head | {"details": details}, runs
