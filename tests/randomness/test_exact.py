import bisect
import itertools
import math
import os
import random
import secrets
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from howsure.randomness import exact_distribution

GENERATOR, OTHER, COUNTER = np.random.default_rng(0), random.Random(0), itertools.count()


def evenly(outcomes):
    counts = Counter(outcomes)
    return {outcome: Fraction(ways, counts.total()) for outcome, ways in counts.items()}


def shuffled(rng):
    items = [1, 2, 3, 4]
    rng.shuffle(items)
    return items


def subtracting(rng):
    left = rng.uniform(0, 6)
    for name, weight in zip("abc", [1, 2, 3], strict=True):
        if (left := left - weight) <= 0:
            return name


def adding_floats(rng):
    value, total = rng.random(), 0
    for place in range(10):
        if value < (total := total + 0.1):
            return place


def retrying(rng):
    while (roll := rng.getrandbits(3)) in (0, 7):
        pass
    return roll


def hiding(rng):
    try:
        return math.sqrt(rng.random()) < 0.5
    except BaseException:
        return "hidden"


def test_best_three_of_four_dice(dice):
    found = exact_distribution(lambda rng: sum(sorted(rng.randint(1, 6) for _ in range(4))[1:]))
    assert (found, found.unexplored) == (evenly(dice.elements()), 0)


@pytest.mark.parametrize(
    ("function", "outcomes"),
    [
        (lambda rng: 7, [7]),
        (lambda rng: rng.randrange(10, 0, -3), [10, 7, 4, 1]),
        (lambda rng: rng.choice("aab"), "aab"),
        (lambda rng: rng.choices("abc", k=2), itertools.product("abc", repeat=2)),
        (lambda rng: rng.choices("abcd", [0.1, 0, 0.2, 0.7])[0], "accddddddd"),
        (lambda rng: rng.choices("ab", cum_weights=[Fraction(1, 3), 1])[0], "abb"),
        (lambda rng: rng.sample(range(30), 2), itertools.permutations(range(30), 2)),
        (lambda rng: rng.sample("ab", 2, counts=[2, 1]), itertools.permutations("aab", 2)),
        (shuffled, itertools.permutations([1, 2, 3, 4])),
        (lambda rng: rng.getrandbits(8) % 62, [byte % 62 for byte in range(256)]),
        (subtracting, "abbccc"),
        (adding_floats, range(10)),
        (lambda rng: bisect.bisect([1, 3], rng.random() * 4), [0, 1, 1, 2]),
        (lambda rng: np.float64(0.25) > 1 - rng.random(), [True, False, False, False]),
        (lambda rng: 0.2 < rng.uniform(1, -1) < 0.6, [True, False, False, False, False]),
        (lambda rng: int(rng.random() * 7), range(7)),
        (lambda rng: int(rng.uniform(-2, 2)), [-1, 0, 0, 1]),
        (lambda rng: round(rng.uniform(0, 2)), [0, 1, 1, 2]),
        (lambda rng: isinstance(rng.random(), float), [True]),
    ],
)
def test_each_way_of_choosing(function, outcomes):
    assert exact_distribution(function) == evenly(outcomes)


def test_very_unlikely_paths_are_followed_too():
    found = exact_distribution(lambda rng: sum(rng.random() < 0.001 for _ in range(9)))
    p = Fraction(1, 1000)
    assert found == {k: math.comb(9, k) * p**k * (1 - p) ** (9 - k) for k in range(10)}


def test_too_many_rare_paths_are_no_retry_loop():
    with pytest.raises(ValueError, match="too many paths"):
        exact_distribution(lambda rng: rng.random() < 0.04 and rng.randrange(10**6), max_paths=200)


def test_a_retry_loop_reports_what_is_left():
    found = exact_distribution(retrying, max_paths=3000)
    assert 0 < found.unexplored < 0.01
    assert all(0 <= Fraction(1, 6) - found[face] <= found.unexplored for face in range(1, 7))
    assert "unexplored" in repr(found)
    flips = exact_distribution(lambda rng: next(n for n in itertools.count() if rng.random() < 0.5))
    assert flips[3] == Fraction(1, 16)
    assert 0 < flips.unexplored < 1e-12


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda rng: rng.sample(range(52), 52), "paths"),
        (lambda rng: rng.getrandbits(64) % 2, "paths"),
        (lambda rng: all(iter(lambda: rng.randint(1, 2), 0)), "choices in one call|paths"),
        (lambda rng: rng.random(), "does more with random"),
        (lambda rng: (1, [rng.random()]), "does more with random"),
        (lambda rng: rng.gauss(0, 1) > 0, "does more with random"),
        (lambda rng: rng.random() < rng.random(), "does more with random"),
        (lambda rng: rng.random() ** 2 < 0.5, "does more with random"),
        (lambda rng: f"{rng.random():.1f}", "does more with random"),
        (lambda rng: str(rng.random())[2], "does more with random"),
        (hiding, "does more with random"),
        (lambda rng: rng.seed(1), "seeds"),
        (lambda rng: {rng.randint(1, 2)}, "return a tuple"),
        (lambda rng: random.random() < 1e-9, "another source"),
        (lambda rng: OTHER.randrange(10**9) == 0, "another source"),
        (lambda rng: random.Random().random() < 1e-9, "another source"),
        (lambda rng: secrets.randbelow(10**9) == 0, "another source"),
        (lambda rng: os.urandom(8) == b"", "another source"),
        (lambda rng: GENERATOR.random() < 1e-9, "NumPy"),
        (lambda rng: np.random.rand() < 1e-9, "NumPy"),
        (lambda rng: np.random.default_rng().random() < 1e-9, "another source"),
        (lambda rng: next(iter(random.random, 2)) < 1e-9, "another source"),
        (lambda rng: type(rng.random()) is float, "real generator"),
        (lambda rng: np.floor(rng.random() * 3), "needs a real float"),
        (lambda rng: next(COUNTER) % 3, "has a state"),
    ],
)
def test_what_cannot_be_followed_is_an_error_that_points_to_sampling(function, cause):
    with pytest.raises(ValueError, match=f"(?:{cause}).*assert_distribution"):
        exact_distribution(function)


def test_a_function_that_takes_no_generator_is_named():
    with pytest.raises(ValueError, match=r"must take a random\.Random"):
        exact_distribution(lambda: random.randint(1, 6))
