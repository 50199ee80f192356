"""Rating tests: each is put to the right behaviour, and to each wrong one."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from howsure._base.arguments import BadArgument, chance, function_of, whole
from howsure._base.words import listed, quoted
from howsure._run.progress import shown
from howsure._stats.distributions import named
from howsure.randomness._bounds.result import Bounds
from howsure.randomness._exact.result import ExactDistribution
from howsure.randomness._rating import rates
from howsure.randomness._rating.cases import Blend, Case, case_of
from howsure.randomness._rating.curve import SIZES, Curve
from howsure.randomness._rating.rates import Rate
from howsure.randomness._rating.result import RIGHT, Rating
from howsure.randomness._rating.trials import Assertion, Trials, borrowed_generators

FINEST = 0.001  # which takes a million trials
FINE_SIZES = [Fraction(step, 40) for step in range(41)]  # of a bug, where no trials are needed


def rate_tests(
    tests: Mapping[str, Any],
    right: Any,
    wrong: Any = (),
    *,
    within: float = 0.02,
    seed: int = 0,
    progress: bool | None = None,
) -> Rating:
    """Find out how often each test fails correct code, and how often it lets each bug through.

    Bounds are rated exactly against references. Anything else is run many times, and each rate
    gets an exact 95% interval. An interrupt gives the rating so far, with wider intervals.

    Parameters
    ----------
    tests : mapping
        Each test by its name. A test is `Bounds`, what `exact_distribution` returns, or a function
        that takes a sampler and asserts. There ``sampler()`` gives one draw, and ``sampler(n)`` an
        array of them. An AssertionError or ``pytest.fail`` is a failure. Any other exception is an
        error, which is shown, and counts as neither a pass nor a failure.
    right : reference or callable
        What correct code does: a mapping from each outcome to its weight, dice such as ``"3d6"``,
        a frozen SciPy distribution, or a sampler. A sampler takes no arguments and returns one
        draw, or takes a number and returns that many.
    wrong : mapping, optional
        The bugs to try, each by its name and written like `right`. One alone, or a list, will do.
    within : float, default 0.02
        How far the interval of a simulated rate may reach. The default takes 2,500 runs of each
        test on each case, and half of it takes four times as many.
    seed : int, default 0
        The seed of the runs. It also seeds ``random`` and ``numpy.random``, whose states are put
        back afterwards, but not a generator of your own.
    progress : bool, optional
        Whether to show a progress bar. By default it appears once the runs prove slow.

    Returns
    -------
    Rating
        Its sentence and figure make the case, and its ``to_frame()`` has every rate.

    Examples
    --------
    >>> from howsure import randomness
    >>> def today(roll):
    ...     assert {roll() for _ in range(20)} == {1, 2, 3, 4, 5, 6}
    >>> wrong = {"loaded": {1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 2}}
    >>> proposed = randomness.design("d6", wrong=wrong)
    >>> print(randomness.rate_tests({"today": today, "proposed": proposed}, "d6", wrong))
    The test “today” fails correct code about 1 run in ..., and lets “loaded” through about ... runs
    in 100. The test “proposed” does either at most once in 1 billion runs. ...
    """
    tests, cases = _tests(tests), _cases(right, wrong)
    runs, seed = _runs(within), whole("seed", seed)
    wanted = {(name, label): case for name in tests for label, case in cases.items()}
    found, stopped = _rated(tests, wanted, runs, seed, progress)
    for name, test in tests.items():
        if isinstance(test, Bounds) and cases[RIGHT].known:
            seconds = _seconds(test, cases[RIGHT])
            found[name, RIGHT] = replace(found[name, RIGHT], seconds=seconds)
    return Rating(float(within), seed, stopped, tests, cases, found)


def curve_of(rating: Rating, bug: str, within: float) -> Curve:
    """Each test put to smaller sizes of one bug. The two ends are the rating's own."""
    if bug not in rating.bugs:
        known = listed([*map(quoted, rating.bugs)], 10, "or")
        raise BadArgument("bug", bug, f"give {known}")
    right, wrong = rating._cases[RIGHT], rating._cases[bug]
    ends = {Fraction(0): RIGHT, Fraction(1): bug}
    labels: dict[tuple[str, str], Fraction] = {}
    for name in rating.tests:
        simulated = any(rating._rates[name, end].method == "simulated" for end in ends.values())
        for size in SIZES if simulated else FINE_SIZES:
            labels[name, ends.get(size, f"{bug} at {size}")] = size
    wanted = {key: Blend(right, wrong, size) for key, size in labels.items() if 0 < size < 1}
    found, _ = _rated(rating._tests, wanted, _runs(within), rating.seed, None)
    found = rating._rates | found
    lines: dict[str, dict[Fraction, Rate]] = {name: {} for name in rating.tests}
    for (name, label), size in labels.items():
        lines[name][size] = found[name, label]
    return Curve(bug, rating.seed, lines, right, wrong)


def _tests(tests: Any) -> dict[str, Any]:
    if not isinstance(tests, Mapping) or isinstance(tests, ExactDistribution) or not tests:
        raise BadArgument("tests", tests, "give each test a name, as in {'today': test}")
    for name, test in tests.items():
        if not isinstance(test, Bounds | ExactDistribution):
            function_of(f"The test “{name}”", test, "a sampler")
        elif isinstance(test, ExactDistribution) and test.unexplored:
            raise ValueError(f"The test “{name}” has a retry loop, so it is no exact test.")
    return {str(name): test for name, test in tests.items()}


def _cases(right: Any, wrong: Any) -> dict[str, Case]:
    bugs = named(wrong)
    if RIGHT in bugs:
        raise ValueError(f"wrong has a bug called {RIGHT!r}; give it another name.")
    cases = {RIGHT: case_of("right", right)}
    for name, each in bugs.items():
        cases[name] = case_of(f"“{name}”", each)
        if cases[name].listed is not None and cases[name].listed == cases[RIGHT].listed:
            raise ValueError(f"“{name}” is the same as right, so it is no bug.")
    return cases


def _runs(within: float) -> int:
    if not FINEST <= chance("within", within) <= 0.25:
        raise BadArgument("within", within, "give a number from {} to {}", FINEST, 0.25)
    return rates.runs_for(float(within))


def _rated(
    tests: dict[str, Any],
    wanted: Mapping[tuple[str, str], Case],
    runs: int,
    seed: int,
    progress: bool | None,
) -> tuple[dict[tuple[str, str], Rate], bool]:
    """The rate of each named test on each labelled case, and whether an interrupt cut it short."""
    found, trials = {}, {}
    for (name, label), case in wanted.items():
        test = tests[name]
        if isinstance(test, ExactDistribution):
            if case.listed is None:
                raise ValueError(
                    f"The test “{name}” compares exact chances, so give right and wrong as "
                    "mappings, such as exact_distribution returns."
                )
            found[name, label] = rates.of_every_path(test, case)
        elif isinstance(test, Bounds) and case.known:
            found[name, label] = rates.of_bounds(test, case)
        else:
            trials[name, label] = Trials(name, _asserting(test), label, case, seed)
    stopped = True
    with borrowed_generators(), shown(progress) as bar, contextlib.suppress(KeyboardInterrupt):
        bar.reset(runs * len(trials))
        for _ in range(runs):  # In turns, so that an interrupt leaves something known of each.
            for each in trials.values():
                each.run()
            bar.update(len(trials))
        stopped = False
    return found | {key: each.rate(stopped=stopped) for key, each in trials.items()}, stopped


def _asserting(test: Bounds | Assertion) -> Assertion:
    if not isinstance(test, Bounds):
        return test

    def assertion(sampler: Any) -> None:
        if not test.check(sampler(test.draws)):
            raise AssertionError

    return assertion


def _seconds(test: Bounds, case: Case) -> float:
    """How long the bounds take to run, judged by at most 100,000 of their draws."""
    draws = min(test.draws, 100_000)
    draw = case.drawer(np.random.default_rng(0))
    start = time.perf_counter()
    test._reference.count(draw(draws))
    return (time.perf_counter() - start) * test.draws / draws
