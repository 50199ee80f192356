"""Inventories with no header: an id on each line, by itself or as pytest prints it."""

import math
import re

import pandas as pd

from howsure._base.words import count, listed, quoted
from howsure._read.results import File
from howsure._read.tables import SEPARATORS

_TOTAL = re.compile(r"(?m)^[= ]*(no|\d+)(?:/\d+)? tests? collected\b.* in \d.*\s*\Z")
_NODE = re.compile(r"[^\s,;|\"][^\t,;|]*?\.\w+::[^\t,;|\[]+(?:\[.*\])?")


def of_pytest(file: File) -> pd.DataFrame | None:
    """The tests that `pytest --collect-only -q` printed, or a list of nothing but such ids."""
    total, first = _TOTAL.search(file.text[-500:]), file.text.lstrip()[:10_000].partition("\n")[0]
    if not (total or _NODE.fullmatch(first.strip()) or re.fullmatch(r".*\.py: \d+\s*", first)):
        return None
    # Below the ids come errors and warnings, which name tests too.
    top = re.split(r"(?m)^=+ (?:ERRORS|warnings summary|short test)", file.text)[0]
    lines = [*filter(None, map(str.strip, top.split("\n")))]
    ids = [line for line in lines if (_NODE.fullmatch(line) if total else "::" in line)]
    if not ids or len(ids) != (int(total[1].replace("no", "0")) if total else len(lines)):
        raise ValueError(
            f"{file.name} looks like pytest's list of tests, but only {count(len(ids), 'line')} "
            "can be read as ids. Save all the output of pytest --collect-only -q, with one -q."
        )
    errors = re.findall(r"(?m)^_+ ERROR collecting (.*?) _+\r?$", file.text)
    note = f"The inventory lacks some checks, for pytest could not collect {listed(errors, 2)}."
    return _inventory(ids, [note] if errors else [])


def bare(file: File) -> pd.DataFrame | None:
    """Every line as an id, unless the file's name or its separators make it a table."""
    lines = map(str.strip, file.text.splitlines())
    ids = [line for line in lines if line and not line.startswith("```")]
    outside = [re.sub(r"\[.*\]|\(.*\)", "", line[:1000]) for line in ids[:50]]
    parted = any(2 * sum(mark in line for line in outside) > len(outside) for mark in SEPARATORS)
    if not ids or parted or re.search(r"(?i)\.[ct]sv(\.gz)?$", file.name):
        return None
    return _inventory(ids, [f"There is no header, so each line from {quoted(ids[0])} on is an id."])


def _inventory(ids: list[str], notes: list[str]) -> pd.DataFrame:
    rows = pd.DataFrame({"id": ids, "step_types": [()] * len(ids), "seconds": math.nan})
    rows.attrs["notes"] = notes
    return rows
