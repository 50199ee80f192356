"""Error rates over arrays, and the tables behind the figures."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from howsure import randomness

COIN = {"heads": 1, "tails": 1}


def test_draws_margins_and_weights_broadcast():
    draws, heads = np.array([100, 200])[:, None, None], np.array([0.55, 0.6, 0.9])
    percents = np.array([5, 10])[:, None]
    wrong = {"heads": heads, "tails": 1 - heads}
    rates = randomness.margin_rates(COIN, draws, 0, percents / 100, wrong=wrong)
    least, most = draws * (50 - percents) // 100, draws * (50 + percents) // 100
    alarms = np.broadcast_to(2 * stats.binom.sf(most, draws, 0.5), (2, 2, 3))
    assert rates.false_alarm == approx(alarms)
    misses = stats.binom.cdf(most, draws, heads) - stats.binom.cdf(least - 1, draws, heads)
    assert rates.miss == approx(misses, rel=1e-8, abs=0)
    assert randomness.margin_bounds(COIN, 100, 0, 0.05).miss(wrong) == approx(misses[0, 0])


def test_numbers_give_what_the_bounds_do():
    test = randomness.margin_bounds("2d6", 500, 0.2, 0.01)
    assert randomness.margin_rates("2d6", 500, 0.2, 0.01) == (test.false_alarm_rate, None)
    assert randomness.margin_rates("2d6", 500, 0.2, 0.01, wrong="d11+1").miss == test.miss("d11+1")


def test_too_many_points_are_refused():
    with pytest.raises(ValueError, match="limit is 100,000"):
        randomness.margin_rates(COIN, np.arange(1, 1000)[:, None], np.zeros(1000), 0.1)


def test_the_table_of_a_design_has_each_wrong_function():
    test = randomness.design(COIN, wrong={"bent": {"heads": 3, "tails": 1}})
    assert (test.to_frame()["expected if bent"] / test.draws).tolist() == [0.75, 0.25]


def test_the_table_of_a_comparison_has_the_band_that_its_figure_draws():
    result = randomness.compare([*"ab"] * 500, [*"ba"] * 500, tolerance=0.3)
    (band,) = result.plot().axes[1].patches
    assert band.get_bbox().y1 == approx(result.to_frame()["passes_to"][0])
