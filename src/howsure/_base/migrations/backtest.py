"""The journal and the plan file of a backtest, from each earlier version to the next."""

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
    if details["plan"]:
        details["plan"] = details["plan"] | {"left_out": []}
    runs = [run for run in records if not str(run.get("note")).startswith(_CUT_SHORT)]
    return head | {"details": details}, runs


def plan_from_version_1(settings: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    """It sampled the whole inventory: no check was always run, and none was left out."""
    records = [record | {"left_out": []} for record in records]
    return settings | {"version": 2, "always": 0}, records
