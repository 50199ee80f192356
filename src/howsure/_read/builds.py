"""Builds and their known results, from a user's table."""

from collections.abc import Hashable

import pandas as pd

from howsure._base.arguments import BadArgument
from howsure._base.vocabulary import OUTCOME_WORDS, unit_of
from howsure._read.order import COUNTERS, DATES, GIVE_ORDER, HASH, Order, in_order
from howsure._read.tables import Source, Table, folded, read_table

BUILD = ("build", "commit", "revision", "version", "id", "name", "builds", "build id", "sha")
RESULT = ("result", "outcome", "status", "score", "value", "metric", "time", "passed", "results")
UNKNOWN = {"", "?", "-", "na", "n/a", "nan", "null", "unknown", "untested", "notrun"}
COLUMNS = {
    "build": BUILD,
    "result": RESULT,
    "date": DATES,
    "number": [header for header in COUNTERS if header not in BUILD],
}
Known = dict[str, bool | float | None]
MEANINGS = {"passed": True, "failed": False, "skipped": None}
WORDS = {word: MEANINGS[kind] for word, kind in OUTCOME_WORDS.items() if kind in MEANINGS}


def read_builds(
    path: Source, *, order: Order | None = None, descending: bool = False
) -> tuple[list[str], Known]:
    """Read a list of builds, and any results that are known, from a table.

    Parameters
    ----------
    path : path or open file
        A CSV, TSV or xlsx table with a row for each build. It needs a column headed ``build``, or
        the like, such as ``commit`` or ``version``. In the optional ``result`` column, a cell is
        pass, fail, skip or a number; an empty one has not been tested. The builds go by a ``date``
        column, or by their numbers; with neither, the oldest comes first.
    order : "oldest-first" or "newest-first", optional
        How the rows run, where no date says. It is asked for if the answer could depend on it: when
        builds share a date, or when nothing orders them and they are hashes or start with a
        failure.
    descending : bool, default False
        Set this if the names count down although the oldest is first.

    Returns
    -------
    builds : list of str
        The names of the builds, oldest first.
    known : dict
        The result of each tested build: True for a pass, False for a failure, None for a skip, or
        its score. Give both to `what_next`, or to `bisect`.

    Examples
    --------
    >>> from io import StringIO
    >>> from howsure import bisection
    >>> bisection.read_builds(StringIO("build,result\\n007,pass\\n008,\\n009,FAIL"))
    (['007', '008', '009'], {'007': True, '009': False})
    """
    table = read_table(path, COLUMNS, optional=["result", "date", "number"])
    builds = table.unique("build")
    known = _known(table, builds)
    rows = pd.DataFrame({"commit": builds})
    if "date" in table.cells and table.cells["date"].any():
        rows["date"] = table.dates(table.filled("date"))
    numbers = table.filled("number") if "number" in table.cells else None
    rows = in_order(rows, "oldest-first" if descending else order, numbers)
    names, tied = rows["commit"].tolist(), rows["tied"]
    if len(names) > 1 and tied[1:].all():
        why = _may_be_newest_first(names, known)
        if why:
            raise BadArgument("order", order, f"{why}; {GIVE_ORDER}")
    elif tied.any() and _ties_matter(rows, known):
        why = "the change may lie among builds that share a date"
        raise BadArgument("order", order, f"{why}; {GIVE_ORDER}")
    return names, known


def _may_be_newest_first(names: list[str], known: Known) -> str:
    """Any reason to doubt that a list is oldest first, where that would change the culprit."""
    results = [known[name] for name in names if known.get(name) is not None]
    if len(set(results)) < 2:
        return ""
    if results[0] is False:
        return "a failure is listed before a pass, and nothing says which build is older"
    if all(map(HASH.fullmatch, names)) and not "".join(names).isdigit():
        return "git lists commits newest first, and nothing says which of these is older"
    return ""


def _ties_matter(rows: pd.DataFrame, known: Known) -> bool:
    """Whether any two builds in no known order might be either side of the change."""
    groups = (~rows["tied"]).astype(int).cumsum()
    results = {group: set[object]() for group in groups}
    for name, group in zip(rows["commit"], groups, strict=True):
        if known.get(name) is not None:
            results[group].add(known[name])
    tested = [group for group, found in results.items() if found]
    first, last = groups.iloc[0], groups.iloc[-1]
    if len(set().union(*results.values())) == 2:  # The change lies where the first gives way.
        old = results[tested[0]]
        last = next((group for group in tested if results[group] != old), tested[0])
        first = max([group for group in tested if group < last], default=last)
        if len(old) > 1:
            first = tested[0]
        elif all(known.get(name) is not None for name in rows["commit"][groups == first]):
            first += 1  # None of them is a suspect.
    return bool(rows["tied"][groups.between(first, last)].any())


def _known(table: Table, builds: "pd.Series[str]") -> Known:
    if "result" not in table.cells:
        table.refuse_unused("result")
        return {}
    results = table.sound(table.cells["result"])
    results = results[~results.str.lower().isin(UNKNOWN)]
    words = results.map(folded)
    worded = words.isin(WORDS)
    scores = _scores(table, results[~worded])
    known: Known = {}
    names = builds.to_dict()
    for row, word in words.items():
        known[names[row]] = scores[row] if row in scores else WORDS[word]
        if scores and isinstance(known[names[row]], bool):
            said = f"the result is {results.to_dict()[row]!r}"
            table.refuse(row, f"{said}, but others are numbers; use one kind.")
    return known


def _scores(table: Table, cells: "pd.Series[str]") -> dict[Hashable, float]:
    """Each row's score, in the unit of the first."""
    if cells.empty:
        return {}
    read = table.quantities(cells, expected="pass, fail, skip or a number")
    scales = read["unit"].map(lambda unit: unit_of(unit).scale)
    return dict((read["number"] * (scales / scales.iloc[0])).items())
