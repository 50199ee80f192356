import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from howsure import randomness
from howsure.randomness._bounds.multinomial import Box


def enumerated(weights, box):
    """The chance of passing, over every possible set of counts."""
    inside = Fraction(0)
    for head in itertools.product(range(box.draws + 1), repeat=len(weights) - 1):
        counts = [*head, box.draws - sum(head)]
        seen = np.cumsum(counts) if box.cumulative else counts
        if counts[-1] >= 0 and all((box.lower <= seen) & (seen <= box.upper)):
            inside += math.factorial(box.draws) * math.prod(
                Fraction(weight, sum(weights)) ** k / math.factorial(k)
                for weight, k in zip(weights, counts, strict=True)
            )
    return inside


@given(st.data(), st.booleans())
def test_both_chances_match_enumeration_and_the_bounds_hold(data, cumulative):
    weights = data.draw(st.lists(st.integers(0, 30), min_size=1, max_size=4).filter(any))
    draws = data.draw(st.integers(1, 12))
    pair = st.tuples(st.integers(0, draws // 2), st.integers(draws // 3, draws))
    pairs = data.draw(st.lists(pair, min_size=len(weights), max_size=len(weights)))
    box = Box(draws, *np.array(pairs).T, cumulative)
    if cumulative:
        box.upper[-1] = draws
    inside, chances = enumerated(weights, box), np.array(weights) / sum(weights)
    assert box.passes(chances) == pytest.approx(float(inside), rel=1e-10, abs=0)
    assert box.fails(chances) == pytest.approx(float(1 - inside), rel=1e-10, abs=0)
    assert box.passes(chances, work=0) >= inside * (1 - 1e-10)
    assert box.fails(chances, work=0) >= (1 - inside) * (1 - 1e-10)


@pytest.mark.parametrize(("draws", "margin"), [(1000, 0.1), (10_000, 0.1), (10**6, 0.004)])
def test_tiny_rates_keep_their_digits(draws, margin):
    coin = randomness.margin_bounds({0: 1, 1: 1}, draws, 0, margin)
    low, high = round(draws * (0.5 - margin)), round(draws * (0.5 + margin))
    assert coin.false_alarm_rate == pytest.approx(
        2 * stats.binom.sf(high, draws, 0.5), rel=1e-7, abs=0
    )
    p = 0.5 + 2 * margin
    miss = stats.binom.cdf(high, draws, p) - stats.binom.cdf(low - 1, draws, p)
    assert coin.miss({0: p, 1: 1 - p}) == pytest.approx(miss, rel=1e-7, abs=0)


def test_a_miss_near_1_keeps_the_digits_of_its_doubt():
    miss = randomness.margin_bounds({0: 1, 1: 1}, 100_000, 0, 0.012).miss({0: 1001, 1: 1000})
    caught = stats.binom.sf(51_200, 100_000, 1001 / 2001) + stats.binom.cdf(
        48_799, 100_000, 1001 / 2001
    )
    assert 1 - miss == pytest.approx(caught, rel=0.01, abs=0)


def test_a_pass_says_what_it_could_not_see():
    verdict = randomness.margin_bounds(dict.fromkeys(range(100), 1), 1000, 1, 0.05).check(
        [*range(50)] * 20
    )
    assert "never gives one of 100 outcomes" in str(verdict)


def test_the_story(dice, three_dice):
    bounds = randomness.margin_bounds(dice, 10_000, 0.1, 0.01)
    assert f"{bounds.false_alarm_rate:.4e}" == "3.2009e-10"
    assert round(bounds.miss({k: ways for k, ways in dice.items() if k > 5}), 9) == 0.999999996
    assert bounds.miss(three_dice) < 1e-200
    assert "about once in 3.1 billion runs" in str(bounds)


def test_the_false_alarm_rate_is_that_of_the_test_as_proposed(dice):
    expected = np.array(list(dice.values())) / 1296
    seen = np.random.default_rng(0).multinomial(1000, expected, 200_000) / 1000
    simulated = (abs(seen - expected) > 0.1 * expected + 0.01).any(axis=1).mean()
    exact = randomness.margin_bounds(dice, 1000, 0.1, 0.01).false_alarm_rate
    assert exact == pytest.approx(simulated, abs=0.004)


def test_a_count_on_the_margin_passes():
    bounds = randomness.margin_bounds({"h": 0.7, "t": 0.3}, 10, 0, 0.1)
    verdicts = [bounds.check(["h"] * k + ["t"] * (10 - k)).passed for k in range(5, 10)]
    assert verdicts == [False, True, True, True, False]


def test_a_failure_names_the_outcome():
    verdict = randomness.margin_bounds({"a": 1, "b": 1}, 10, 0, 0.2).check(["a"] * 10)
    assert not verdict
    assert "'b': seen 0 times, expected 5.0 (allowed 3 to 7)" in str(verdict)
    assert "about once in 1,000 runs" in str(verdict)


def test_an_outcome_outside_the_reference_fails_at_once_by_name():
    bounds = randomness.margin_bounds({1: 1, 2: 1, 3: 0}, 1000, 1, 1)
    draws = iter([1, 2, 3, 1])
    assert "3 came up" in str(bounds.check(lambda: next(draws)))
    assert next(draws) == 1
    assert "'1' came up" in str(bounds.check(["1"]))
    assert bounds.miss({1: 999, 4: 1}) == pytest.approx(0.999**1000)
    assert bounds.miss({4: 1}) == 0


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, iter])
def test_any_container_of_draws(wrap):
    assert randomness.margin_bounds({1: 1, 2: 1}, 4, 0, 0).check(wrap([1, 2, 2, 1])).passed


def test_a_list_counts_as_the_tuple_that_it_spells():
    rng = random.Random(0)
    bounds = randomness.margin_bounds({(0, 1): 1, (1, 0): 1}, 1000, 0.3, 0)
    assert bounds.check(lambda: rng.sample([0, 1], 2)).passed


def test_a_very_large_test_says_that_its_rate_is_a_bound():
    bounds = randomness.margin_bounds(dict.fromkeys(range(5000), 1), 10**7, 0.15, 0)
    assert not bounds.exact
    assert "at most once in" in str(bounds)
    assert "at most" in bounds._misses({"near": 0.3})


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ({}, "no weight above zero"),
        ({1: 0}, "no weight above zero"),
        ({1: -1, 2: 3}, "weight of 1 in reference is -1"),
        ({1: math.nan}, "weight of 1 in reference is nan"),
        ({math.nan: 1}, "NaN"),
        ([1, 2], "give a mapping"),
    ],
)
def test_a_wrong_reference_is_named(reference, message):
    with pytest.raises(ValueError, match=message):
        randomness.margin_bounds(reference, 10, 0.1, 0.1)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "has 0 draws"),
        ([1] * 9, "has 9 draws"),
        ({1: 10}, "the draws themselves"),
        ([{1}], "hashable"),
    ],
)
def test_wrong_samples_are_named(samples, message):
    with pytest.raises(ValueError, match=message):
        randomness.margin_bounds({1: 1}, 10, 0.1, 0.1).check(samples)
