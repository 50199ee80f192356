"""An inventory, indexed so that a million checks can be shuffled and sampled at once."""

from __future__ import annotations

import hashlib
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from howsure._base.arguments import BadArgument, not_negative
from howsure._base.words import quoted
from howsure._read.inventory import from_frame, step_lists
from howsure._read.inventory import read_inventory as read_inventory
from howsure._read.tables import Source

Checks: TypeAlias = "pd.DataFrame | Source | Iterable[str]"
Rows = NDArray[np.intp]


def distinct_ids(name: str, checks: Iterable[Any]) -> list[str]:
    """Ids as text: at least one, and no two alike."""
    if isinstance(checks, str | bytes) or not isinstance(checks, Iterable):
        raise BadArgument(name, checks, "give a list of ids")
    ids = list(checks)
    odd = [check for check in ids if not isinstance(check, str)]
    if odd:
        raise ValueError(
            f"{name} has the id {quoted(odd[0])}, which is not text; give map(str, ids), or "
            ".astype(str) for a column, and expect text in your functions."
        )
    if not ids or not all(ids):
        raise ValueError(f"{name} has {'an empty id' if ids else 'no checks'}.")
    if len(set(ids)) < len(ids):
        twice = next(a for a, b in itertools.pairwise(sorted(ids)) if a == b)
        raise ValueError(f"{name} has the id {quoted(twice)} twice; give one row a check.")
    return list(map(str, ids))  # not numpy's subclass


class Inventory:
    """The checks, their durations (None if none is known), and who uses each step type."""

    def __init__(self, checks: Checks, seconds: float | None) -> None:
        if isinstance(checks, str | os.PathLike) or hasattr(checks, "read"):
            table = read_inventory(checks)  # type: ignore[arg-type]
        elif isinstance(checks, pd.DataFrame):
            table = from_frame(checks)
        elif isinstance(checks, Mapping):
            if "id" in checks or not all(isinstance(s, Iterable) for s in checks.values()):
                raise ValueError("inventory must map ids to step types; or give a DataFrame.")
            table = pd.DataFrame({"id": [*checks], "step_types": [*checks.values()]})
        else:
            table = pd.DataFrame({"id": distinct_ids("inventory", checks)})
        self.notes = tuple(table.attrs.get("notes", ()))  # on how its file was read
        if "id" not in table or table["id"].isna().any():
            raise ValueError("inventory needs an id in every row, in a column called 'id'.")
        self.ids = distinct_ids("inventory", table["id"].tolist())
        cells = table["step_types"].tolist() if "step_types" in table else [()] * len(table)
        # The reader gives one object to all checks with the same steps; each is looked at once.
        self.kind = pd.factorize(np.fromiter(map(id, cells), np.uint64, len(cells)))[0]
        example = np.empty(self.kind.max() + 1, np.intp)
        example[self.kind] = np.arange(len(cells))
        self.lists = step_lists([cells[row] for row in example])
        self.steps = sorted({*itertools.chain(*self.lists)})
        self._users = self._rows_by_step()
        self.users = [len(rows) for rows in self._users]

        times = np.array(table["seconds"].astype(float) if "seconds" in table else np.nan)
        times = np.resize(times, len(table))
        known = np.sort(times[~np.isnan(times)])  # sorted, so that row order cannot move the mean
        if len(known) and not 0 <= known[0] <= known[-1] < np.inf:
            raise ValueError("inventory has negative or infinite seconds; mend them.")
        if seconds is not None or len(known):
            usual = known.mean() if seconds is None else float(not_negative("seconds", seconds))
            times[np.isnan(times)] = usual
        self.seconds = None if np.isnan(times[0]) else times

    def shuffled(self, seed: int | str) -> Rows:
        """The rows, sorted by a hash of the seed and the id: the file's order plays no part."""
        salt, blake = f"{seed}:", hashlib.blake2s
        keys = b"".join([blake((salt + check).encode()).digest() for check in self.ids])
        return np.argsort(np.frombuffer(keys, ">u8")[::4].astype(np.uint64))

    def places(self, order: Rows) -> list[Rows]:
        """For all checks and then for each step type, where among these rows its members come."""
        place = np.full(len(self.ids), -1)
        place[order] = np.arange(len(order))
        users = (place[rows] for rows in self._users)
        return [np.arange(len(order)), *(np.sort(at[at >= 0]) for at in users)]

    def _rows_by_step(self) -> list[Rows]:
        """The rows that use each step type, without a loop over the rows."""
        column = {step: place for place, step in enumerate(self.steps)}
        columns = [column[step] for step in itertools.chain(*self.lists)]
        used = np.array(columns, np.min_scalar_type(len(self.steps)))  # Small types sort quickly.
        lengths = np.array([*map(len, self.lists)])
        counts = lengths[self.kind]
        # One entry for each step of each row: a copy of its kind's stretch of `used`.
        shifts = np.cumsum(lengths)[self.kind] - np.cumsum(counts)
        steps = used[np.repeat(shifts, counts) + np.arange(counts.sum())]
        rows = np.repeat(np.arange(len(counts)), counts)[np.argsort(steps, kind="stable")]
        return np.split(rows, np.cumsum(np.bincount(steps)))[:-1]


def joined(places: Sequence[Rows], samples: Sequence[int]) -> Rows:
    """The first few members of every group, each once, in the order of the shuffle."""
    return np.unique(np.concatenate([at[:few] for at, few in zip(places, samples, strict=True)]))
