import math

import numpy as np
import pytest
from scipy import stats

from howsure import randomness


@pytest.mark.parametrize("draws", [100, 1000, 3000])
def test_proved_bounds_hold_and_the_simulation_agrees_with_plain_draws(dice, draws):
    near = {k: ways * (1 + 0.03 * k) for k, ways in dice.items()}
    test = randomness.moment_bounds(dice, draws, 0.12, 0.1, wrong=[near])
    rows = test.to_frame()
    rng = np.random.default_rng(1)
    for weights, row in zip([dice, near], rows.itertuples(), strict=True):
        chances = np.array(list(weights.values())) / sum(weights.values())
        samples = rng.choice(list(weights), (2000, draws), p=chances)
        right = abs(samples.mean(1) - 12.24460) <= 0.12
        passed = np.mean(right & (abs(samples.std(1) - 2.84684) <= 0.1))
        assert 1 - row.fails_at_most <= passed <= row.passes_at_most
        assert row.passed_in_simulation == pytest.approx(passed, abs=0.04)


def test_it_catches_three_dice_but_not_a_function_with_the_same_moments(dice, three_dice):
    test = randomness.moment_bounds(
        dice, 10_000, 0.2, 0.15, wrong={"lumps": {9: 41, 12: 9, 15: 50}}
    )
    assert test.false_alarm_rate < 1e-10
    assert test.miss(three_dice) < 1e-100
    assert test.to_frame()["fails_at_most"][1] < 1e-8


def test_a_mean_exactly_on_either_limit_passes():
    rate = randomness.moment_bounds({0: 7, 1: 3}, 10, 0.1, 5).to_frame()["passed_in_simulation"][0]
    assert rate == pytest.approx(0.7, abs=0.025)  # the binomial chance of 2, 3 or 4


def test_outcomes_must_be_numbers():
    with pytest.raises(ValueError, match="not numbers"):
        randomness.moment_bounds({"a": 1}, 10, 1, 1)


def test_a_scipy_reference_with_few_values_is_its_table_of_chances():
    table = {k: math.comb(10, k) for k in range(11)}
    wrong = stats.rv_discrete(values=([4, 7], [0.5, 0.5]))
    ours, listed = (
        randomness.moment_bounds(reference, 500, 0.3, 0.3)
        for reference in (stats.binom(10, 0.5), table)
    )
    assert ours.false_alarm_rate == pytest.approx(listed.false_alarm_rate)
    assert ours.miss(wrong) == pytest.approx(listed.miss({4: 1, 7: 1}))


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (stats.norm(), "cannot prove .* Use design"),
        (stats.poisson(3), "cannot prove .* Use design"),
        (stats.binom, "frozen"),
        (stats.binom(5, 2), "valid parameters"),
    ],
)
def test_any_other_scipy_reference_is_refused_plainly(reference, message):
    with pytest.raises(ValueError, match=message):
        randomness.moment_bounds(reference, 100, 1, 1)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="SciPy lacks these")
def test_the_newer_scipy_distributions_are_taken_as_the_older():
    ours, theirs = (
        randomness.moment_bounds(family(n=10, p=0.5), 500, 0.3, 0.3, wrong=family(n=10, p=0.6))
        for family in (stats.Binomial, stats.binom)
    )
    assert str(ours) == str(theirs)
    with pytest.raises(ValueError, match="cannot prove"):
        randomness.moment_bounds(stats.Uniform(a=0, b=1), 100, 1, 1)
