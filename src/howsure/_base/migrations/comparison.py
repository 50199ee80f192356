"""The journal of a comparison, from each earlier version to the next."""

from typing import Any

from howsure._base.vocabulary import unit_of

Json = dict[str, Any]


def from_version_1(head: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    # A trial with no tolerance left out all three of its rules.
    job = {"tolerance": None, "miss": 0.01, "rare": None} | head["job"]
    # It was run under the first edition of the bets. Only revisions have a pythonpath.
    details = {"edition": 1, "revisions": "pythonpath" in job} | head["details"]
    if "behind" in details:
        details["notes"] = [details.pop("behind")]
    if "warning" in details:  # It may quote a command.
        details["verbatim"] = details.pop("warning")
    return head | {"job": job, "details": details}, _in_first_units(records)


def _in_first_units(records: list[Json]) -> list[Json]:
    """Each pair could have units of its own. Now a value keeps its first for the whole trial."""
    first: dict[str, str] = {}
    migrated = []
    for record in records:
        pair = dict(record)
        units = record.get("units", {})
        for side in record.keys() & {"old", "new"}:
            pair[side] = {}
            for name, number in record[side].items():
                unit = units.get(name, "")
                pair[side][name] = _converted(number, unit, first.setdefault(name, unit))
        if units:
            pair["units"] = {name: first.get(name, unit) for name, unit in units.items()}
        migrated.append(pair)
    return migrated


def _converted(number: float, unit: str, wanted: str) -> float:
    """A number in another unit. If the two clash it is left as it is, so that the journal opens."""
    given, target = unit_of(unit), unit_of(wanted)
    if given.base != target.base or given.scale == target.scale:
        return number
    return float(f"{number * (given.scale / target.scale):.15g}")
