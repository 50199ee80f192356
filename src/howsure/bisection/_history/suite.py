"""What a user gives to a scan, as one value for each benchmark and build."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from howsure._base.arguments import BadArgument
from howsure._base.vocabulary import unit_in
from howsure._base.words import count, listed, quoted, told_apart
from howsure._read.benchmarks import direction
from howsure._read.order import HASH, as_listed, in_order
from howsure._stats.arrays import Counts, Floats

LABEL = 56  # letters, which with their quotes are never cut again
Directions = bool | Collection[str] | Mapping[str, bool] | None


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A benchmark's values, and the place of each among all the builds."""

    name: str
    label: str  # what stands for the name on a page
    private: bool  # whether that hides a command or a path
    places: Counts
    values: Floats
    tried: Counts  # the places at which it has a row, with a value or not
    # Each run's `place` and `value`, the place of the `newest` build that had been measured by
    # then, and whether its version or machine was `reset` since the run before.
    runs: pd.DataFrame
    unit: str
    higher_is_better: bool | None


@dataclass(frozen=True, eq=False)
class Suite:
    """The builds' labels, oldest first, and all that was measured of them."""

    builds: list[Any]
    groups: Counts  # of the builds, rising; those of one group are in no known order
    benchmarks: list[Benchmark]
    printed: dict[str, str]  # what its command calls a benchmark, if not by its name
    notes: list[str]
    doubts: list[str]  # each forbids a pass
    unread: list[str]  # and so does each of these, which may quote what a run printed
    positions: list[int] | None  # of the builds among a repository's commits
    repo: str | None

    @property
    def unordered(self) -> bool:
        """Whether nothing says which of the builds came first."""
        return len(self.groups) > 1 and bool(self.groups[0] == self.groups[-1])


def suite_of(values: Any, higher: Directions, lower: Directions) -> Suite:
    """Repeats become their median, missing values are left out, and renamed benchmarks joined."""
    rows = _rows(values)
    about, rows.attrs = rows.attrs, {}  # pandas would copy them at every step
    rows = _by_date(rows)
    places, builds = as_listed(rows)
    notes, doubts = list(about.get("notes", [])), list(about.get("doubts", []))
    groups = _groups(rows, places)
    if _alphabetical(builds, unordered=not groups.any()):
        doubts.append("the commits come in alphabetical order, so give their dates or repository")
    benchmarks = _benchmarks(rows, places, about.get("commands", ()))
    repeats = len(rows) - sum(len(each.tried) for each in benchmarks)
    if repeats:
        notes.append(
            f"{count(repeats, 'value')} repeated a build; each build counts once, by its median."
        )
    benchmarks = _joined(
        _directed(benchmarks, _said(higher, True) | _said(lower, False)),
        bool(groups.any()),
        notes,
        doubts,
    )
    spans = [each.tried[-1] + 1 - each.places[0] for each in benchmarks if len(each.places)]
    missing = int(sum(spans)) - sum(len(each.places) for each in benchmarks)
    if missing:
        notes.append(f"Left out {count(missing, 'missing value')}.")
    repo = about.get("repo") if "position" in rows else None
    return Suite(
        builds=builds,
        groups=groups,
        benchmarks=benchmarks,
        printed=about.get("printed", {}),
        notes=notes,
        doubts=doubts,
        unread=list(about.get("unread", [])),
        positions=rows["position"].groupby(places).first().tolist() if repo else None,
        repo=repo,
    )


def short(build: Any) -> str:
    """A build's label, with a hash cut as git would and a date without its midnight."""
    text = str(build).removesuffix(" 00:00:00+00:00").removesuffix(" 00:00:00")
    return text[:10] if len(text) >= 40 and HASH.fullmatch(text) else text


def _groups(rows: pd.DataFrame, places: Counts) -> Counts:
    """A number for each build, from 0, which those that are tied share."""
    if "tied" not in rows:
        return np.arange(places.max() + 1)
    starts = ~rows["tied"].groupby(places).first().eq(True).to_numpy()
    return np.concatenate([[0], starts[1:].cumsum()])


def _benchmarks(rows: pd.DataFrame, places: Counts, commands: Collection[str]) -> list[Benchmark]:
    runs = pd.DataFrame({
        "place": places,
        "value": rows["value"].where(np.isfinite(rows["value"])).to_numpy(),
        "newest": _newest(rows, places),
        "setup": pd.factorize(rows["setup"].replace("", None))[0] if "setup" in rows else -1,
        "row": np.arange(len(rows)),
    })  # fmt: skip
    named = runs.groupby(rows["benchmark"].to_numpy(), sort=False)
    names = [str(name) for name, _ in named]
    public = {name: _label(name, number, commands) for number, name in enumerate(names, 1)}
    labels = told_apart(list(public.values()), LABEL)
    benchmarks = []
    for name, label, (_, own) in zip(names, labels, named, strict=True):
        valued = own.dropna(subset="value").sort_values("place", kind="stable")
        about = rows.iloc[(valued if len(valued) else own)["row"].iloc[0]]
        unit = about.get("unit", unit_in(name))
        higher = about.get("higher_is_better")
        medians = valued.groupby("place")["value"].median()
        benchmarks.append(
            Benchmark(
                name=name,
                label=label,
                private=public[name] != name,
                places=medians.index.to_numpy(),
                values=medians.to_numpy(),
                tried=np.unique(own["place"]),
                runs=valued.assign(reset=_resets(valued["setup"].to_numpy())),
                unit=unit,
                higher_is_better=direction(str(unit)) if pd.isna(higher) else bool(higher),
            )
        )
    return benchmarks


def _newest(rows: pd.DataFrame, places: Counts) -> Counts:
    """For each row, the place of the newest build that had been measured by its date."""
    dates = _dates(rows)
    if dates is None:
        return places
    begun = dates.groupby(places).min().cummax()
    return np.maximum(places, begun.searchsorted(dates, side="left") - 1)


def _resets(setups: Counts) -> Any:
    """Where one lasting set-up gives way to another. A pool of machines is noise instead."""
    known = np.flatnonzero(setups >= 0)
    changes = known[1:][np.diff(setups[known]) != 0]
    return np.isin(np.arange(len(setups)), changes if 4 * len(changes) <= len(setups) else [])


def _label(name: str, number: int, commands: Collection[str]) -> str:
    """A benchmark's name, unless that is a command line or an absolute path."""
    if name in commands and not name.replace("-", "_").isidentifier():
        return f"command {number}"
    if os.path.isabs(name) and os.path.isdir(Path(*Path(name).parts[:2])):  # not /api/users
        return f"{Path(name).name} ({number})"
    return name


def _rows(values: Any) -> pd.DataFrame:
    """A row a measurement, from a long frame, a wide one or a single series."""
    if isinstance(values, str | os.PathLike):
        raise BadArgument("values", values, "for a file, give read_history(path)")
    try:
        table = (
            values
            if isinstance(values, pd.DataFrame)
            else pd.Series(values).to_frame(getattr(values, "name", None) or "value")
        )
        label = next((column for column in ("commit", "date") if column in table), None)
        if label and "value" in table:
            rows = table.assign(commit=table[label], benchmark=table.get("benchmark", "value"))
        elif "benchmark" in table:
            raise ValueError("a long table needs the columns commit, benchmark and value")
        else:
            if label:
                table = table.assign(commit=table[label]).set_index("commit")
            dates = table.get("date")
            table = table.drop(columns="date", errors="ignore")
            rows = pd.DataFrame({
                "commit": table.index.to_flat_index().repeat(table.shape[1]),
                "benchmark": np.tile(table.columns.map(str), len(table)),
                "value": table.to_numpy().ravel(),
            })  # fmt: skip
            if dates is not None:
                rows["date"] = dates.repeat(table.shape[1]).array
        rows = rows.assign(value=pd.to_numeric(rows["value"]).astype(float))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"values is not a history ({str(error).rstrip('.')}); give numbers, oldest first, or "
            "what read_history returns."
        ) from None
    if rows.empty or rows[["commit", "benchmark"]].isna().any(axis=None):
        raise ValueError("values is empty, or has a row with no build or no benchmark; fill it in.")
    if "unit" in rows:
        units = rows.dropna(subset="value").groupby("benchmark")["unit"].nunique()
        for name in units.index[units > 1]:
            raise ValueError(f"{quoted(name)} has values in several units; convert them to one.")
    return rows


def _dates(rows: pd.DataFrame) -> "pd.Series[pd.Timestamp] | None":
    """Each row's date, if all have one, in its own column or as their build's label."""
    labels = rows["date" if "date" in rows else "commit"]
    if not re.match(r"\d{4}-\d\d-\d\d", str(labels.iloc[0])):
        return None
    dates = pd.to_datetime(labels, format="ISO8601", utc=True, errors="coerce")
    return None if dates.isna().any() else dates


def _by_date(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows as they were given, which is oldest first, unless their dates say otherwise."""
    dates = None if "position" in rows else _dates(rows)
    if dates is None or dates.groupby(as_listed(rows)[0]).min().is_monotonic_increasing:
        return rows
    return in_order(rows.assign(date=dates))


def _alphabetical(builds: list[Any], *, unordered: bool) -> bool:
    """Whether builds were sorted by name, as files are, or by a pivot. Digits may go by number."""
    names = [*map(str, builds)]
    if len(names) < 20 or not (unordered or all(map(HASH.fullmatch, names))):
        return False
    initials = [max(name[0], "9") for name in names]
    return len({*initials}) > 2 and initials == sorted(initials)


def _joined(
    benchmarks: list[Benchmark], ordered: bool, notes: list[str], doubts: list[str]
) -> list[Benchmark]:
    """One that starts where another ends is the same one, if it goes on at the same level."""
    kept = {each.name: each for each in benchmarks}
    ends: dict[tuple[int, str], list[str]] = {}
    for each in (each for each in benchmarks if len(each.places)):
        ends.setdefault((each.places[-1] + 1, each.unit), []).append(each.name)
    joined, apart = [], []
    for new in sorted((each for each in benchmarks if len(each.places)), key=lambda b: b.places[0]):
        names = ends.get((new.places[0], new.unit))
        if not names:
            continue
        likeness = {name: SequenceMatcher(None, name, new.name).ratio() for name in names}
        old = kept[max(names, key=likeness.__getitem__)]
        before, after = old.values[-20:], new.values[:5]
        pair = f"{quoted(old.label)} to {quoted(new.label)}"
        if not before.min() <= np.median(after) <= before.max():
            apart.append(pair)
            known = ordered and new.higher_is_better is not None
            better = known and (np.median(after) > before.max()) == new.higher_is_better
            if not better and likeness[old.name] >= 0.6:
                than = "is worse than" if known else "is not at the level where"
                doubts.append(f"{quoted(new.label)} {than} {quoted(old.label)} was")
            continue
        joined.append(pair)
        names.remove(old.name)
        del kept[old.name]
        places, values = np.r_[old.places, new.places], np.r_[old.values, new.values]
        later = new.runs.assign(reset=new.runs["reset"] | (new.runs["place"] == new.places[0]))
        runs, tried = pd.concat([old.runs, later]), np.union1d(old.tried, new.tried)
        kept[new.name] = replace(new, places=places, values=values, tried=tried, runs=runs)
    if joined:
        notes.append(f"Taken as renamed, and joined: {listed(joined, 3)}.")
    if apart:
        notes.append(
            f"Perhaps renamed, but at another level, so scanned apart: {listed(apart, 3)}. "
            "To join two, give them one name."
        )
    return list(kept.values())


def _said(given: Directions, higher: bool) -> dict[str, bool]:
    """Whether higher is better for each word of an argument that names those for one way."""
    if isinstance(given, bool | np.bool_):
        given = {"*": bool(given)}
    if not isinstance(given, Mapping):
        given = dict.fromkeys([given] if isinstance(given, str) else given or (), True)
    return {word: bool(so) == higher for word, so in given.items()}


def _directed(benchmarks: list[Benchmark], given: dict[str, bool]) -> list[Benchmark]:
    """The user's word on which way is better, by a name, a pattern or a unit."""
    named = {each.name: each for each in benchmarks}
    for word, higher in given.items():
        found = [
            b for b in benchmarks if word in (b.name, b.label, b.unit) or fnmatchcase(b.name, word)
        ]
        if not found:
            has = listed([*map(quoted, named)])
            raise ValueError(f"{quoted(word)} is no benchmark or unit here; give one of {has}.")
        named |= {b.name: replace(b, higher_is_better=higher) for b in found}
    return list(named.values())
