"""Searches of builds in a line, for results that do not repeat or that change more than once."""

from collections.abc import Callable, Iterable
from typing import Any

from howsure._run.journal import PathLike
from howsure.bisection.changes import ChangeSearch
from howsure.bisection.findings import Changes, NoisyTrace
from howsure.bisection.history import History
from howsure.bisection.jobs import drive
from howsure.bisection.noisy import NoisySearch
from howsure.bisection.sampling import MAX_RUNS


def bisect_noisy(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    confidence: float = 0.95,
    seed: int | None = None,
    max_runs: int = MAX_RUNS,
    good_never_fails: bool = False,
    rarest: float = 0.02,
    interleave: bool = False,
    switch_cost: float = 0,
    journal: PathLike | None = None,
    progress: bool = False,
) -> NoisyTrace:
    """Find the build at which a flaky test's failure rate, or a noisy score, changed.

    `builds` and `measure` are as for `bisect`. The search learns the levels as it goes, and stops
    when one build, or "nothing changed", has probability `confidence`, or at `max_runs`.

    `rarest` is the lowest failure rate that it looks for. `interleave` pairs each score with
    one of the oldest build, in an order drawn from `seed`, so that drift cancels. `switch_cost` is
    the time that changing builds takes, in runs.

    >>> import random
    >>> rng = random.Random(1)
    >>> bisect_noisy(range(1024), lambda build: build < 700 or rng.random() < 0.5).culprit
    700
    """
    search = NoisySearch(
        History(builds),
        confidence=confidence,
        seed=seed,
        max_runs=max_runs,
        good_never_fails=good_never_fails,
        rarest=rarest,
        interleave=interleave,
        switch_cost=switch_cost,
    )
    return drive(search, measure, journal=journal, progress=progress)


def find_changes(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    noisy: bool = False,
    seed: int | None = None,
    survey: int = 17,
    tolerance: float = 0,
    confidence: float = 0.95,
    max_runs: int = MAX_RUNS,
    rarest: float = 0.02,
    interleave: bool = False,
    journal: PathLike | None = None,
    progress: bool = False,
) -> Changes:
    """Find every step in a result, oldest first.

    It tests `survey` evenly spaced builds, then closes in wherever neighbours differ; a change that
    is undone between two tested builds is not seen. Repeatable scores differ when they are more
    than `tolerance` apart. The other options are as for `bisect_noisy`.

    >>> find_changes(range(1000), lambda build: 30 - 2 * (build >= 123) + (build >= 800)).culprits
    [123, 800]
    """
    search = ChangeSearch(
        History(builds),
        noisy=noisy,
        seed=seed,
        survey=survey,
        tolerance=tolerance,
        confidence=confidence,
        max_runs=max_runs,
        rarest=rarest,
        interleave=interleave,
    )
    return drive(search, measure, journal=journal, progress=progress)
