"""Live figures for bisection. Arguments are where the controls start."""

import random
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

from howsure._base.arguments import not_negative, seed_or_new, whole
from howsure._base.result import Lesson
from howsure._display.controls import Slider, log_stops
from howsure._display.live import Live, explorer
from howsure._display.uploads import TableInput
from howsure._read.builds import read_builds
from howsure.bisection import _lessons as lessons
from howsure.bisection._by_hand import Verdicts
from howsure.bisection._history.explorers import history, own_history
from howsure.bisection._reopen import Finding, finding
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import History
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.reruns import CONFIRM
from howsure.bisection._searches.sampling import FALSE_ALARM
from howsure.bisection._which_build import record_known, what_next

__all__ = ["by_hand", "cost", "flaky", "noisy_score", "own_builds", "race", "replay", "root"]
__all__ += ["history", "own_history"]


@explorer
def root(function: Callable[[float], float], low: float, high: float, *, steps: int = 2) -> Live:
    """Show, step by step, how halving finds the point at which a function is zero.

    Parameters
    ----------
    function : callable
        A function from a number to a number, whose curve has no jumps.
    low, high : float
        The ends of the range to search. The function must be positive at one and negative at the
        other.
    steps : int, default 2
        The number of halvings at which the slider starts.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.root(lambda x: x * x - 2, 0, 2, steps=3))
    After 3 halvings, a root lies between 1.25 and 1.5.
    """
    return Live(
        lambda steps: lessons.root(function, low, high, steps),
        steps=Slider("Halvings", steps, range(13), play=True),
    )


@explorer
def replay(trace: Finding, *, step: int | None = None) -> Live:
    """Step through any search, one result at a time.

    Parameters
    ----------
    trace : Trace, NoisyTrace or Changes
        The result of a search.
    step : int, optional
        How many of its results to show at first. By default, the figure starts at the last.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure import bisection
    >>> from howsure.bisection import explorers
    >>> trace = bisection.bisect(range(9), lambda build: build < 6)
    >>> print(explorers.replay(trace, step=3))
    Test 6 next. 4 suspects left, from 5 to 8; about 8 more runs to go.
    """
    last = len(trace._steps)
    return Live(
        lambda step: trace if step == last else trace._after(whole("Step", step, 0, last)),
        step=Slider("Step", last if step is None else step, range(last + 1), play=True),
    )


@explorer
def cost(builds: int = 1000, *, minutes: float = 20) -> Live:
    """Show how many runs a bisection takes as the number of builds grows.

    Parameters
    ----------
    builds : int, default 1000
        The number of builds to search.
    minutes : float, default 20
        The time that one run takes.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.cost(1000, minutes=20))
    Bisecting 1,000 builds takes at most 12 runs and 6 to confirm, or 6.0 hours at 20 minutes a run;
    testing them all takes 333.3 hours.
    """
    return Live(
        lessons.cost,
        builds=Slider("Builds", builds, log_stops(2, 10**6)),
        minutes=Slider("Minutes a run", minutes, log_stops(1, 600)),
    )


@explorer
def own_builds(
    table: str | PathLike[str], *, fulcrum: float | None = None, descending: bool = False
) -> Live:
    """Show which build to test next, from a table that you type or upload.

    Parameters
    ----------
    table : str or path
        The table to start with, as several lines of text or as a file's path. Its columns are as in
        `howsure.bisection.read_builds`.
    fulcrum : float, optional
        As in `howsure.bisection.bisect`.
    descending : bool, default False
        As in `howsure.bisection.read_builds`.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.own_builds("build,result\\nv1,pass\\nv2,\\nv3,fail"))
    Test v2 next. 2 suspects left, from v2 to v3; about 1 more run to go.
    """
    return Live(
        lambda table: what_next(*read_builds(table, descending=descending), fulcrum=fulcrum),
        table=TableInput("Builds, oldest first", table),
    )


@explorer
def flaky(
    *,
    before: float = 0,
    after: float = 0.5,
    builds: int = 1000,
    seed: int = 1,
    false_alarm: float = FALSE_ALARM,
) -> Live:
    """Show a noisy search of generated builds whose failure rate changes.

    The change is planted seven tenths of the way along, and the search has 500 runs to find it.
    The sentence also says which build halving names, with no reruns to confirm it.

    Parameters
    ----------
    before : float, default 0
        The share of runs that fail before the change, from 0 to 1.
    after : float, default 0.5
        The share of runs that fail from the change on.
    builds : int, default 1000
        The number of builds.
    seed : int, default 1
        Decides which runs fail. Another seed gives another try.
    false_alarm : float, default 0.05
        As in `howsure.bisection.bisect_noisy`.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.flaky(after=0.9, builds=10, seed=1))
    The culprit is 7: in ...
    The generated change is at 7. ...
    """
    rates = [0, 0.01, 0.02, 0.05, *(tenths / 10 for tenths in range(1, 11))]
    return Live(
        lambda before, after, builds, seed: lessons.trial(
            builds,
            lambda culprit: lessons.flaky_test(before, after, culprit, whole("Seed", seed)),
            false_alarm,
            seed,
        ),
        after=Slider("Failure rate after", after, rates, percent=True),
        before=Slider("Failure rate before", before, rates, percent=True),
        builds=Slider("Builds", builds, log_stops(2, 5000)),
        seed=Slider("Seed (another try)", seed, range(1, 21)),
    )


@explorer
def noisy_score(
    *, noise: float = 2.5, builds: int = 1000, seed: int = 1, false_alarm: float = FALSE_ALARM
) -> Live:
    """Show a noisy search of generated builds whose score drops from 30 to 25.

    The change is planted seven tenths of the way along, and the search has 500 runs to find it.
    The sentence also says which build halving names, with no reruns to confirm it.

    Parameters
    ----------
    noise : float, default 2.5
        How far a score typically strays from its true level (its standard deviation).
    builds : int, default 1000
        The number of builds.
    seed : int, default 1
        Decides the noise in each run. Another seed gives another try.
    false_alarm : float, default 0.05
        As in `howsure.bisection.bisect_noisy`.

    Returns
    -------
    Live
        A figure with controls, for a notebook. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.noisy_score(noise=0.5, builds=10, seed=1))
    The culprit is 7: in ...
    The generated change is at 7. ...
    """

    def answer(noise: float, builds: int, seed: int) -> Lesson:
        rng, spread = random.Random(whole("Seed", seed)), float(not_negative("Noise", noise))
        return lessons.trial(
            builds,
            lambda culprit: lambda b: rng.gauss(30 - 5 * (b >= culprit), spread),
            false_alarm,
            seed,
        )

    return Live(
        answer,
        noise=Slider("Noise (standard deviation)", noise, [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6]),
        builds=Slider("Builds", builds, log_stops(2, 5000)),
        seed=Slider("Seed (another try)", seed, range(1, 21)),
    )


@explorer
def race(
    *,
    before: float = 0.1,
    after: float = 0.6,
    builds: int = 1000,
    searches: int = 20,
    false_alarm: float = FALSE_ALARM,
) -> Live:
    """Compare the cost and accuracy of the noisy search with those of halving.

    The noisy search is simulated on generated builds. Halving is worked out exactly, with each
    build run once or several times, and it has the advantage of being told both failure rates.

    Parameters
    ----------
    before : float, default 0.1
        The share of runs that fail before the change, from 0 to 1.
    after : float, default 0.6
        The share of runs that fail from the change on. It must be higher than `before`.
    builds : int, default 1000
        The number of builds.
    searches : int, default 20
        How many noisy searches to simulate. The seed is fixed, so the answer repeats.
    false_alarm : float, default 0.05
        As in `howsure.bisection.bisect_noisy`.

    Returns
    -------
    Live
        A figure for a notebook, with no sliders. Print it for its sentence.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.race(before=0, after=0.9, builds=5, searches=1))
    When failures go from 0% to 90% in 5 builds, the noisy search takes ... runs and is right in
    1 of 1 simulated searches. ...
    """
    return Live(lambda: lessons.race(before, after, builds, searches, false_alarm))


@explorer
def by_hand(
    builds: Iterable[Any],
    *,
    known: Mapping[Any, Any] | None = None,
    noisy: bool = False,
    confirm: int = CONFIRM,
    false_alarm: float = FALSE_ALARM,
    probability: float = 0.95,
    good_never_fails: bool = False,
    switch_cost: float = 0,
    journal: str | PathLike[str] | bool | None = None,
) -> Live:
    """Guide a search of builds that a person must test.

    The figure names the build to try. You answer with good, bad, skip or a score, and you can undo
    an answer. It asks for the culprit and its parent several times; test them anew each time.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included.
    known : mapping, optional
        Results that you already have, as in `howsure.bisection.bisect`.
    noisy : bool, default False
        Whether to search as `howsure.bisection.bisect_noisy` does, for results that do not repeat.
    confirm : int, default 3
        Without `noisy`, as in `howsure.bisection.bisect`.
    false_alarm : float, default 0.05
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    probability : float, default 0.95
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    good_never_fails : bool, default False
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    switch_cost : float, default 0
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    journal : path or bool, optional
        A file that keeps each answer, so that the same call goes on where it left off. True picks
        one in your cache folder.

    Returns
    -------
    Live
        A figure with buttons, for a notebook. Print it for its sentence; ``.result`` is the search
        as it stands.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.by_hand(["v1", "v2", "v3"], known={"v1": True, "v3": False}))
    Test v2 next. 2 suspects left, from v2 to v3; about 7 more runs to go.
    """
    history, seed = History(builds), seed_or_new(None)
    search: Search | NoisySearch = Search(history, confirm=confirm, seed=seed)
    if noisy:
        search = NoisySearch(
            history,
            false_alarm=false_alarm,
            probability=probability,
            seed=seed,
            good_never_fails=good_never_fails,
            switch_cost=switch_cost,
        )
    record_known(search, known or {})
    return Live(lambda known: finding(known), known=Verdicts(search, journal))
