"""The journal of a streak, from each earlier version to the next."""

from typing import Any

Json = dict[str, Any]


_FAILED_BEFORE = "an earlier streak on these very files ended in a failure, so nothing was run."


def from_version_1(head: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    return head, [_without_the_verdict(record) for record in records]


def _without_the_verdict(record: Json) -> Json:
    """The note of a call that was refused began with the answer's own sentence."""
    if "earlier" in record and "note" in record:
        return record | {"note": str(record["note"]).removeprefix(_FAILED_BEFORE).strip()}
    return record
