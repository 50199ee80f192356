"""The order of builds: from their dates, from the user or from their numbers, never by a guess."""

from __future__ import annotations

import graphlib
import heapq
import re
from typing import Any, Literal, get_args

import numpy as np
import numpy.typing as npt
import pandas as pd

from howsure._base.arguments import BadArgument

Order = Literal["oldest-first", "newest-first"]
ORDERS: dict[str, Order | None] = {  # for a menu
    "As dates or build numbers say": None,
    "Oldest first": "oldest-first",
    "Newest first": "newest-first",
}
HASH = re.compile(r"[0-9a-f]{7,64}")
GIVE_ORDER = "give 'oldest-first' or 'newest-first'"
DATES = (  # headers
    *("date", "timestamp", "datetime", "day"),
    lambda header: bool(re.search(r"(?i)[ _](?:date|at|timestamp)$|^commit[ _]time$", header)),
)
# Headers of a column whose numbers rise with every build.
COUNTERS = (
    *("build number", "build", "build no", "build num", "build id", "run number", "run id"),
    *("pipeline", "pipeline id", "job id"),
)


def in_order(
    rows: pd.DataFrame, order: Order | None = None, numbers: pd.Series[str] | None = None
) -> pd.DataFrame:
    """The rows, oldest `commit` first, with `tied` set where nothing puts one after the last.

    A `date` in every row decides first. Then comes the user's `order`, or else the builds'
    `numbers`, or else numbers in their names that only rise or only fall down the rows.
    """
    if order is not None and order not in get_args(Order):
        raise BadArgument("order", order, GIVE_ORDER)
    places, builds = as_listed(rows)
    listed = np.arange(len(builds))
    dated = "date" in rows and rows["date"].notna().all()
    keys = pd.DataFrame({"date": rows["date"].groupby(places).min() if dated else 0}, listed)
    if order:
        keys["next"] = listed if order == "oldest-first" else -listed
    elif numbers is not None:
        keys["next"] = _ranks(numbers.groupby(places).first().tolist())
    else:
        named = _ranks([*map(str, builds)])
        keys["next"] = named if len(set(np.sign(np.diff(named)))) == 1 else 0
    ranks = keys.groupby(["date", "next"]).ngroup().to_numpy()
    # In a file that runs backwards, the builds that are tied most likely do too.
    way = -1 if ranks[0] > ranks[-1] else 1
    sequence = np.lexsort((way * listed, ranks))
    tied = pd.Series(ranks[sequence], sequence).duplicated().sort_index().to_numpy()
    runs = pd.DataFrame({
        "build": sequence.argsort()[places],
        "date": rows["date"].array if dated else 0,
        "rerun": way * _reruns(rows),
    })  # fmt: skip
    turns = runs.sort_values(["build", "date", "rerun"]).index
    return rows.assign(tied=tied[places]).iloc[turns].reset_index(drop=True)


def as_listed(rows: pd.DataFrame) -> tuple[npt.NDArray[np.intp], list[Any]]:
    """Each row's place among the builds, and their labels.

    The builds come as they first appear, unless some benchmark's own rows put one earlier: in a
    table that is grouped by benchmark, the first may lack builds that the others have.
    """
    codes, labels = pd.factorize(rows["commit"])
    if "benchmark" not in rows:
        return codes, labels.tolist()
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


def _reruns(rows: pd.DataFrame) -> npt.NDArray[np.intp]:
    """How many rows above have each row's commit and benchmark."""
    same = [column for column in ("commit", "benchmark") if column in rows]
    return np.asarray(rows.groupby(same).cumcount(), np.intp)


def _ranks(names: list[str]) -> list[int]:
    """The rank of each name, if they differ only in their numbers; or else all are 0.

    >>> _ranks(["v1.10", "v1.9.1", "v1.9"]), _ranks(["9fa1", "5c22"])
    ([2, 1, 0], [0, 0])
    """
    if len({re.sub(r"\d+(\.\d+)*", "0", name) for name in names}) > 1:
        return [0] * len(names)
    numbers = [tuple(map(float, re.findall(r"\d+", name))) for name in names]
    if all(len(each) > 2 and each[0] <= 31 and 1970 <= each[2] < 2100 for each in numbers):
        return [0] * len(names)  # dates with the year last
    ranks = {each: rank for rank, each in enumerate(sorted(set(numbers)))}
    return [ranks[each] for each in numbers]
