"""Live figures for bisection. Arguments are where the controls start."""

import random
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

from howsure._base.arguments import either, not_negative, whole
from howsure._base.result import Lesson
from howsure._display.controls import Slider, TableInput, log_stops
from howsure._display.live import Live, explorer
from howsure._read.builds import read_builds
from howsure.bisection import _lessons as lessons
from howsure.bisection._by_hand import Verdicts
from howsure.bisection._reopen import Finding, finding
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import History
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._which_build import record_known, what_next

__all__ = ["by_hand", "cost", "flaky", "noisy_score", "own_builds", "race", "replay", "root"]


@explorer
def root(function: Callable[[float], float], low: float, high: float, *, steps: int = 2) -> Live:
    """Finding a root by halving, step by step."""
    return Live(
        lambda steps: lessons.root(function, low, high, steps),
        steps=Slider("Halvings", steps, range(13), play=True),
    )


@explorer
def replay(trace: Finding, *, step: int | None = None) -> Live:
    """Any search, result by result. It starts at the last unless a step is given."""
    last = len(trace._steps)
    return Live(
        lambda step: trace if step == last else trace._after(whole("Step", step, 0, last)),
        step=Slider("Step", last if step is None else step, range(last + 1), play=True),
    )


@explorer
def cost(builds: int = 1000, *, minutes: float = 20) -> Live:
    """Runs against the number of builds."""
    return Live(
        lessons.cost,
        builds=Slider("Builds", builds, log_stops(2, 10**6)),
        minutes=Slider("Minutes a run", minutes, log_stops(1, 600)),
    )


@explorer
def own_builds(
    table: str | PathLike[str], *, fulcrum: float | None = None, descending: bool = False
) -> Live:
    """Which build to test next, from a table to type or upload: some lines of text, or a path."""
    return Live(
        lambda table: what_next(*read_builds(table, descending=descending), fulcrum=fulcrum),
        table=TableInput("Builds, oldest first", table),
    )


@explorer
def flaky(*, before: float = 0, after: float = 0.5, builds: int = 1000, seed: int = 1) -> Live:
    """A noisy search of generated builds whose failure rate changes."""
    rates = [0, 0.01, 0.02, 0.05, *(tenths / 10 for tenths in range(1, 11))]
    return Live(
        lambda before, after, builds, seed: lessons.trial(
            builds, lambda culprit: lessons.flaky_test(before, after, culprit, whole("Seed", seed))
        ),
        after=Slider("Failure rate after", after, rates, percent=True),
        before=Slider("Failure rate before", before, rates, percent=True),
        builds=Slider("Builds", builds, log_stops(2, 5000)),
        seed=Slider("Seed (another try)", seed, range(1, 21)),
    )


@explorer
def noisy_score(*, noise: float = 2.5, builds: int = 1000, seed: int = 1) -> Live:
    """A noisy search of generated builds whose score drops from 30 to 25."""

    def answer(noise: float, builds: int, seed: int) -> Lesson:
        rng, spread = random.Random(whole("Seed", seed)), float(not_negative("Noise", noise))
        return lessons.trial(
            builds, lambda culprit: lambda b: rng.gauss(30 - 5 * (b >= culprit), spread)
        )

    return Live(
        answer,
        noise=Slider("Noise (standard deviation)", noise, [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6]),
        builds=Slider("Builds", builds, log_stops(2, 5000)),
        seed=Slider("Seed (another try)", seed, range(1, 21)),
    )


@explorer
def race(
    *, before: float = 0.1, after: float = 0.6, builds: int = 1000, searches: int = 20
) -> Live:
    """The runs and accuracy of the noisy search, beside plain and repeated halving."""
    return Live(lambda: lessons.race(before, after, builds, searches))


@explorer
def by_hand(
    builds: Iterable[Any],
    *,
    known: Mapping[Any, Any] | None = None,
    noisy: bool = False,
    probability: float | None = None,
    confidence: float = 0.95,
    good_never_fails: bool = False,
    switch_cost: float = 0,
    journal: str | PathLike[str] | None = None,
) -> Live:
    """A search of builds that a person tests: it says which to try, and takes each verdict.

    With a `journal`, the same call goes on where it left off. The other options are those of
    `bisect` and, with `noisy`, of `bisect_noisy`.
    """
    confidence = either("probability", probability, confidence)
    history = History(builds)
    search: Search | NoisySearch = Search(history)
    if noisy:
        search = NoisySearch(
            history,
            confidence=confidence,
            good_never_fails=good_never_fails,
            switch_cost=switch_cost,
        )
    record_known(search, known or {})
    return Live(lambda known: finding(known), known=Verdicts(search, journal))
