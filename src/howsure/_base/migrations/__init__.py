"""The one door for what earlier releases stored. Behind it, every file is in today's version.

A format's migrations are functions from one version to the next, and each has a sample file in
tests/samples. They work on plain JSON, so they do not change when the code behind the door does.
"""

import json
from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any

from howsure._base.arguments import parse_number
from howsure._base.migrations import backtest, bisection, comparison, streak
from howsure._base.words import typed_percent

Json = dict[str, Any]
_FROM_VERSION_1 = {
    "backtest": backtest.from_version_1,
    "bisection": bisection.from_version_1,
    "comparison": comparison.from_version_1,
    "streak": streak.from_version_1,
}


def journal(head: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    """The first line and the records of a journal, as this release would have written them.

    A release that goes on with an older journal first adds a line with only its own `version`.
    """
    if head["version"] == 1:
        end = records.index({"version": 2}) if {"version": 2} in records else len(records)
        migrate = _FROM_VERSION_1.get(head["kind"])
        head, earlier = migrate(head, records[:end]) if migrate else (head, records[:end])
        head = head | {"origin": head.get("origin", {}) | {"inputs": None}}  # They were not noted.
        records = earlier + records[end + 1 :]
    return head | {"version": 2}, records


def settings(states: Json, keys: Mapping[str, str], key_of: Callable[[str], str]) -> Json:
    """The changes that bring one live figure's stored settings up to date. None removes a state.

    A key is a digest, so only the figure can say which are its own: `keys` has each control's, and
    `key_of` gives the one that the first release used for a name. The slider that is now `miss` was
    stored as `confidence`, which is one minus it.
    """
    earlier = {name: (key_of(name), states.get(key_of(name))) for name in keys}
    typed = states.get(key_of("confidence"))
    if typed is not None and "miss" in keys and "confidence" not in keys:
        confidence = parse_number(typed.strip().removesuffix("%").replace(",", ".") + "%")
        miss = typed if confidence is None else typed_percent(1 - confidence)
        earlier["miss"] = key_of("confidence"), miss
    changes: Json = {}
    for name, (key, state) in earlier.items():
        if state is not None and key != keys[name]:
            changes |= {key: None, keys[name]: state}
    return changes


def explorer_in(cell: str) -> str:
    """The call that stood in this cell of the first release's lessons, as keys had it.

    A lesson that now draws its own figure in that cell takes those settings over, name by name.
    """
    calls = json.loads(resources.files(__name__).joinpath("lessons.json").read_bytes())
    return str(calls.get(cell, ""))
