"""The live figures of noisy bisection."""

import random

from howsure._base.arguments import not_negative, whole
from howsure._base.result import Lesson
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure.bisection._noisy import lessons
from howsure.bisection._noisy.sampling import FALSE_ALARM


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
    return live(
        lambda before, after, builds, seed: lessons.trial(
            builds,
            lambda culprit: lessons.flaky_test(before, after, culprit, whole("Seed", seed)),
            false_alarm,
            seed,
        ),
        after=control(rates, "Failure rate after", percent=True),
        before=control(rates, "Failure rate before", percent=True),
        builds=control((2, 5000), "Builds"),
        seed=control(range(1, 21), "Seed (another try)"),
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
            lambda culprit: lambda b: rng.gauss(30 if b < culprit else 25, spread),
            false_alarm,
            seed,
        )

    return live(
        answer,
        noise=control([0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6], "Noise (standard deviation)"),
        builds=control((2, 5000), "Builds"),
        seed=control(range(1, 21), "Seed (another try)"),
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
    return live(lambda: lessons.race(before, after, builds, searches, false_alarm))
