"""Plain bisection of builds in a line."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from howsure._base.words import quoted
from howsure._run.journal import PathLike
from howsure.bisection.history import History
from howsure.bisection.jobs import drive
from howsure.bisection.search import Search
from howsure.bisection.steps import Searcher, Step
from howsure.bisection.trace import Trace


def bisect(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    fulcrum: float | None = None,
    known: Mapping[Any, Any] | None = None,
    confirm: int = 0,
    journal: PathLike | None = None,
    progress: bool = False,
) -> Trace:
    """Find the first build whose result is like the newest build's.

    Builds run oldest first, both ends included. `measure(build)` returns True (passed), False
    (failed), a number, or None (cannot be tested). The change may go either way. Numbers are
    parted at `fulcrum`: a baseline of yours, or else halfway between the ends. Results in `known`
    are used and not run again. `confirm` reruns the culprit and its parent that many times (True
    is 3), and names no culprit if a rerun disagrees. A `journal` keeps each run, to resume from.

    >>> trace = bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
    >>> trace.culprit, trace.fulcrum, trace.tested
    (136, 27.5, [123, 141, 132, 136, 134, 135])
    """
    search = Search(History(builds), fulcrum, confirm)
    record_known(search, known or {})
    return drive(search, measure, journal=journal, progress=progress)


def what_next(
    builds: Iterable[Any], known: Mapping[Any, Any], *, fulcrum: float | None = None
) -> Trace:
    """Run nothing: say from the known results which build to test next, or name the culprit.

    >>> what_next("a b c d e".split(), {"a": True, "e": False}).next_build
    'c'
    """
    search = Search(History(builds), fulcrum, ends_first=False)
    record_known(search, known)
    return Trace(search)


def record_known(search: Searcher, known: Mapping[Any, Any]) -> None:
    """Give a search the results that it need not run."""
    places: dict[Any, int] = {}
    for place, build in enumerate(search.history.builds if known else ()):
        if build in known and places.setdefault(build, place) != place:
            raise ValueError(f"builds has {quoted(build)} twice, so its known result is unclear.")
    for build, value in known.items():
        if build not in places:
            raise ValueError(
                f"known has a result for {quoted(build)}, which is not among the builds."
            )
        search.record(Step(places[build], value, ran=False))
