"""Builds and their known results, from a user's table."""

import re
from itertools import pairwise

from howsure._base.vocabulary import OUTCOME_WORDS
from howsure._read.tables import Source, read_table

BUILD = ("build", "commit", "revision", "version", "id", "name", "builds", "build id", "sha")
RESULT = ("result", "outcome", "status", "score", "value", "metric", "time", "passed", "results")
UNKNOWN = {"", "?", "-", "na", "n/a", "nan", "null", "unknown", "untested", "notrun"}
MEANINGS = {"passed": True, "failed": False, "skipped": None}
WORDS = {word: MEANINGS[kind] for word, kind in OUTCOME_WORDS.items() if kind in MEANINGS}


def read_builds(
    path: Source, *, descending: bool = False
) -> tuple[list[str], dict[str, bool | float | None]]:
    """Read a list of builds, and any results that are known, from a table.

    Parameters
    ----------
    path : path or open file
        A CSV, TSV or xlsx table with a row for each build, oldest first. It needs a column headed
        ``build``, or the like, such as ``commit`` or ``version``. In the optional ``result``
        column, a cell is pass, fail, skip or a number; an empty one has not been tested.
    descending : bool, default False
        Names that count down look like a list that is newest first, so they are refused. Set this
        if they really are oldest first. It does not reverse the list.

    Returns
    -------
    builds : list of str
        The names of the builds, in the file's order.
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
    table = read_table(path, {"build": BUILD, "result": RESULT}, optional=["result"])
    builds = table.unique("build")
    if not descending and _counts_down(builds.tolist()):
        table.refuse(
            builds.index[0],
            f"the builds count down from {builds.iloc[0]!r}, as if newest first; list them oldest "
            "first, or pass descending=True if they are.",
        )
    if "result" not in table.cells:
        table.refuse_unused("result")
        return builds.tolist(), {}
    results = table.cells["result"]
    results = results[~results.str.lower().isin(UNKNOWN)]
    worded = results.str.lower().isin(WORDS)
    numbers = table.numbers(results[~worded], "pass, fail, skip or a number")
    known: dict[str, bool | float | None] = {}
    for (row, text), build in zip(results.items(), builds[results.index], strict=True):
        known[build] = float(numbers[text]) if text in numbers else WORDS[text.lower()]
        if numbers and isinstance(known[build], bool):
            table.refuse(row, f"the result is {text!r}, but others are numbers; use one kind.")
    return builds.tolist(), known


def _counts_down(names: list[str]) -> bool:
    """Whether three or more names differ only in their numbers, and those always fall."""
    if len(names) < 3 or len({re.sub(r"\d+(\.\d+)*", "0", name) for name in names}) > 1:
        return False
    numbers = ([float(digits) for digits in re.findall(r"\d+", name)] for name in names)
    return all(earlier > later for earlier, later in pairwise(numbers))
