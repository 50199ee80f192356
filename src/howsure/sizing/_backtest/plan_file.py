"""A plan as a CSV file that a spreadsheet can save again.

Its first four columns are for people and for programs that run the checks. The plan is read from
the last two. They hold JSON, which no spreadsheet takes for a number or a date.

Each row's `record` has `order`, `id`, `seconds`, some of the ids that a budget `left_out`, and
`step_types`, each with five counts: users, broken, sampled, always run and left out. One row's
`settings` has the format, its version, the plan's options and sizes, and a SHA-256 `digest`.
"""

from __future__ import annotations

import hashlib
import json
import math
from typing import Any

from howsure._base.migrations.backtest import plan_from_version_1
from howsure._base.result import frame
from howsure._base.words import quoted
from howsure._read.tables import Source, cleaned, csv_text, folded, parse_table, read_source

FORMAT, VERSION = "howsure plan", 2
Record = dict[str, Any]
_MEND = "Use the file as howsure wrote it, or plan again with the same inventory, seed and options."


def plan_text(settings: Record, records: list[Record], left_out: list[str]) -> str:
    """The file of a plan with these settings, and a record for each of its checks.

    The ids left out get no rows, for a program would run them. They are spread over the records,
    since a spreadsheet's cell holds only so much.
    """
    each = math.ceil(len(left_out) / len(records))
    records = [
        record | {"left_out": left_out[place * each : (place + 1) * each]}
        for place, record in enumerate(records)
    ]
    settings = {"format": FORMAT, "version": VERSION, **settings}
    signed = json.dumps(settings | {"digest": _digest(settings, records)})
    rows = [
        {
            "id": record["id"],
            "step_types": ";".join(record["step_types"]),
            "seconds": record["seconds"],
            "part": _part(record["order"], settings, len(records)),
            "record": json.dumps(record),
            "settings": signed if record["order"] == 1 else "",
        }
        for record in records
    ]
    return csv_text(frame(rows))


def _part(order: int, settings: Record, checks: int) -> str:
    if order <= settings["sample"]:
        return "uniform"
    return "always" if order > checks - settings["always"] else "step type"


def plan_parts(source: Source) -> tuple[Record, list[Record], list[str]]:
    """What `plan_text` was given. A file that no longer holds just that is refused."""
    file = read_source(source)
    # A column at a time: the reader would take a last check called "total" for a row of sums.
    table = parse_table(*file, {"id": ["id"]})
    if not {"record", "settings"} <= {*map(folded, table.unused)}:
        raise ValueError(
            f"{table.name} lacks a plan's columns 'record' and 'settings', so it has no seed or "
            "inventory size. Plan from the inventory, with the same seed and options if the checks "
            "have been run, and save that with to_csv or --output plan.csv."
        )
    found, rows = _parsed(file, "settings"), _parsed(file, "record")
    if len(found) != 1:
        raise ValueError(f"{table.name} has {len(found)} cells of settings, not one. {_MEND}")
    (settings,) = found.values()
    version = settings.get("version")
    if version not in (1, VERSION):
        raise ValueError(f"{table.name} is a plan of version {version}; upgrade howsure.")
    for row, shown in table.cells["id"].items():
        planned = str(rows.get(row, {}).get("id", ""))
        if cleaned(shown).split() != cleaned(planned).split():  # as a spreadsheet may mend a cell
            table.refuse(
                row,
                f"the id is {quoted(shown)}, but its record says {quoted(planned)}. A spreadsheet "
                f"may have taken it for a number or a date. {_MEND}",
            )
    records = sorted(rows.values(), key=lambda record: str(record.get("order")).zfill(9))
    if settings.pop("digest", None) != _digest(settings, records):
        raise ValueError(f"{table.name} has had rows or settings removed, added or edited. {_MEND}")
    if version == 1:
        settings, records = plan_from_version_1(settings, records)
    return settings, records, [check for record in records for check in record["left_out"]]


def _parsed(file: tuple[str, str | bytes], column: str) -> dict[object, Record]:
    """The JSON in each filled cell of a column, by row."""
    table = parse_table(*file, {column: [column]})
    found: dict[object, Record] = {}
    for row, cell in table.cells[column].items():
        try:
            if cell:
                found[row] = {**json.loads(cell)}
        except (ValueError, TypeError, RecursionError):
            table.refuse(row, f"the cell under {column!r} is damaged. {_MEND}")
    return found


def _digest(settings: Record, records: list[Record]) -> str:
    return hashlib.sha256(json.dumps([settings, records], sort_keys=True).encode()).hexdigest()
