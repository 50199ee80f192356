"""What a user gives to a scan, as one value for each benchmark and build."""

import graphlib
import heapq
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
from howsure._base.words import count, listed, quoted
from howsure._read.benchmarks import direction
from howsure._stats.arrays import Counts, Floats

HASH = re.compile(r"[0-9a-f]{7,64}")
Directions = bool | Collection[str] | Mapping[str, bool] | None


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A benchmark's values, and the place of each among all the builds."""

    name: str
    label: str  # what stands for the name on a page
    places: Counts
    values: Floats
    last_tried: int  # the last place at which it has a row, with a value or not
    unit: str
    higher_is_better: bool
    guessed: bool


@dataclass(frozen=True, eq=False)
class Suite:
    """The builds' labels, oldest first, and all that was measured of them."""

    builds: list[Any]
    benchmarks: list[Benchmark]
    notes: list[str]
    doubts: list[str]  # each forbids a pass
    unread: list[str]  # and so does each of these, which may quote what a run printed
    positions: list[int] | None  # of the builds among a repository's commits
    repo: str | None


def suite_of(values: Any, higher: Directions) -> Suite:
    """Repeats become their median, missing values are left out, and renamed benchmarks joined."""
    rows = _by_date(_rows(values))
    places, builds = _order(rows)
    numbers = rows["value"].where(np.isfinite(rows["value"]))
    medians = numbers.groupby([rows["benchmark"].to_numpy(), places]).median()
    benchmarks: list[Benchmark] = []
    valued_first = rows.iloc[np.argsort(numbers.isna().to_numpy(), kind="stable")]
    for about in valued_first.drop_duplicates("benchmark").to_dict("records"):
        tried, name = medians.loc[about["benchmark"]], str(about["benchmark"])
        series, unit = tried.dropna(), about.get("unit", unit_in(name))
        way = bool(direction(str(unit))), direction(str(unit)) is None
        if "higher_is_better" in about:
            way = bool(about["higher_is_better"]), bool(about.get("guessed"))
        measured = series.index.to_numpy(), series.to_numpy(), int(tried.index[-1])
        label = _label(name, len(benchmarks) + 1, rows.attrs.get("commands", ()))
        benchmarks.append(Benchmark(name, label, *measured, unit, *way))
    notes, doubts = list(rows.attrs.get("notes", [])), list(rows.attrs.get("doubts", []))
    if _alphabetical(builds):
        doubts.append("the commits come in alphabetical order, so give their dates or repository")
    repeats = len(rows) - len(medians)
    if repeats:
        notes.append(
            f"{count(repeats, 'value')} repeated a build; each build counts once, by its median."
        )
    benchmarks = _joined(_directed(benchmarks, higher), notes, doubts)
    spans = [each.last_tried + 1 - each.places[0] for each in benchmarks if len(each.places)]
    missing = int(sum(spans)) - sum(len(each.places) for each in benchmarks)
    if missing:
        notes.append(f"Left out {count(missing, 'missing value')}.")
    repo = rows.attrs.get("repo") if "position" in rows else None
    positions = rows["position"].groupby(places).first().tolist() if repo else None
    unread = list(rows.attrs.get("unread", []))
    return Suite(builds, benchmarks, notes, doubts, unread, positions, repo)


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
                table = _by_date(table.assign(commit=table[label])).set_index("commit")
                table = table.drop(columns="date", errors="ignore")
            rows = pd.DataFrame({
                "commit": table.index.to_flat_index().repeat(table.shape[1]),
                "benchmark": np.tile(table.columns.map(str), len(table)),
                "value": table.to_numpy().ravel(),
            })  # fmt: skip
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


def _by_date(rows: pd.DataFrame) -> pd.DataFrame:
    """Oldest build first, if every row has a date and no repository has ordered them."""
    labels = rows["date" if "date" in rows else "commit"]
    if "position" in rows or rows.empty or not re.match(r"\d{4}-\d\d-\d\d", str(labels.iloc[0])):
        return rows
    dates = pd.to_datetime(labels, format="ISO8601", utc=True, errors="coerce")
    if dates.isna().any():
        return rows
    first = dates.groupby(pd.factorize(rows["commit"])[0]).transform("min")
    return rows.iloc[first.argsort(kind="stable")]


def _alphabetical(builds: list[Any]) -> bool:
    """Whether hashes were sorted by name, as files are, or by a pivot. Digits may go by number."""
    names = [*map(str, builds)]
    if len(names) < 20 or not all(map(HASH.fullmatch, names)):
        return False
    initials = [max(name[0], "9") for name in names]
    return len({*initials}) > 2 and initials == sorted(initials)


def _order(rows: pd.DataFrame) -> tuple[Counts, list[Any]]:
    """Each row's place among the builds, and their labels.

    The builds come as they first appear, unless some benchmark's own rows put one earlier: in a
    table that is grouped by benchmark, the first may lack builds that the others have.
    """
    codes, labels = pd.factorize(rows["commit"])
    own = pd.DataFrame({"name": rows["benchmark"].to_numpy(), "build": codes}).drop_duplicates()
    own["before"] = own.groupby("name")["build"].shift()
    sorter = graphlib.TopologicalSorter[int](dict.fromkeys(range(len(labels)), ()))
    for build, before in own[["build", "before"]].dropna().drop_duplicates().to_numpy(int).tolist():
        sorter.add(build, before)
    try:
        sorter.prepare()
    except graphlib.CycleError:
        return codes, labels.tolist()
    order: list[int] = []
    ready: list[int] = []
    while sorter.is_active():
        for build in sorter.get_ready():
            heapq.heappush(ready, build)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return np.argsort(order)[codes], labels[order].tolist()


def _joined(benchmarks: list[Benchmark], notes: list[str], doubts: list[str]) -> list[Benchmark]:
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
            worse = (np.median(after) > before.max()) != new.higher_is_better
            if worse and likeness[old.name] >= 0.6:
                doubts.append(f"{quoted(new.label)} is worse than {quoted(old.label)} was")
            continue
        joined.append(pair)
        names.remove(old.name)
        del kept[old.name]
        places, values = np.r_[old.places, new.places], np.r_[old.values, new.values]
        kept[new.name] = replace(new, places=places, values=values)
    if joined:
        notes.append(f"Taken as renamed, and joined: {listed(joined, 3)}.")
    if apart:
        notes.append(
            f"Perhaps renamed, but at another level, so scanned apart: {listed(apart, 3)}. "
            "To join two, give them one name."
        )
    return list(kept.values())


def _directed(benchmarks: list[Benchmark], given: Directions) -> list[Benchmark]:
    """The user's word on which way is better, for all or by a name, a pattern or a unit."""
    if isinstance(given, bool | np.bool_):
        given = {"*": bool(given)}
    if not isinstance(given, Mapping):
        given = dict.fromkeys([given] if isinstance(given, str) else given or (), True)
    named = {each.name: each for each in benchmarks}
    for word, higher in given.items():
        found = [b for b in benchmarks if word in (b.name, b.unit) or fnmatchcase(b.name, word)]
        if not found:
            has = listed([*map(quoted, named)])
            raise ValueError(f"{quoted(word)} is no benchmark or unit here; give one of {has}.")
        named |= {b.name: replace(b, higher_is_better=bool(higher), guessed=False) for b in found}
    return list(named.values())
