"""The journal of a backtest, from each earlier version to the next."""

from typing import Any

Json = dict[str, Any]


def from_version_1(head: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    return head, records
