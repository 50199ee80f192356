"""Plain bisection of builds in a line."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from howsure.bisection.history import History
from howsure.bisection.search import Search
from howsure.bisection.trace import Trace
from howsure.words import quoted


def bisect(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    fulcrum: float | None = None,
    known: Mapping[Any, Any] | None = None,
) -> Trace:
    """Find the first build whose result is like the newest build's.

    Builds run oldest first, both ends included. `measure(build)` returns True (passed), False
    (failed), a number, or None (cannot be tested). The change may go either way. Numbers are
    parted at `fulcrum`: a baseline of yours, or else halfway between the ends. Results in `known`
    are used and not run again.

    >>> trace = bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
    >>> trace.culprit, trace.fulcrum, trace.tested
    (136, 27.5, [123, 141, 132, 136, 134, 135])
    """
    if not callable(measure):
        raise ValueError(f"measure is {quoted(measure)}; give a function that takes a build.")
    return drive(_start(builds, known or {}, fulcrum), measure)


def what_next(
    builds: Iterable[Any], known: Mapping[Any, Any], *, fulcrum: float | None = None
) -> Trace:
    """Run nothing: say from the known results which build to test next, or name the culprit.

    >>> what_next("a b c d e".split(), {"a": True, "e": False}).next_build
    'c'
    """
    return finish(_start(builds, known, fulcrum))


def _start(builds: Iterable[Any], known: Mapping[Any, Any], fulcrum: float | None) -> Search:
    search = Search(History(builds), fulcrum)
    places: dict[Any, int] = {}
    for place, build in enumerate(search.history.builds if known else ()):
        if build in known and places.setdefault(build, place) != place:
            raise ValueError(f"builds has {quoted(build)} twice, so its known result is unclear.")
    for build, value in known.items():
        if build not in places:
            raise ValueError(
                f"known has a result for {quoted(build)}, which is not among the builds."
            )
        search.record(places[build], value, ran=False)
    return search


def drive(search: Search, measure: Callable[[Any], Any]) -> Trace:
    """Run what the search asks for until it is done."""
    while (build := search.next()) is not None:
        search.record(build, measure(search.history.builds[build]))
    return finish(search)


def finish(search: Search) -> Trace:
    """The search so far, frozen."""
    search.narrow()
    return Trace(search.history, tuple(search.steps), search.baseline)
