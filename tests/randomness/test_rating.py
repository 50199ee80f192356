"""Ratings, held against closed forms."""

import itertools
import random
import unittest
from math import comb

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from howsure.randomness import design, exact_distribution, margin_bounds, rate_tests
from howsure.randomness._rating import rates
from howsure.randomness._rating.job import curve_of

COIN, BENT = {0: 1, 1: 1}, {0: 2, 1: 3}


def between(flip):
    assert 7 <= sum(flip() for _ in range(20)) <= 13


def outside(heads, least=7, most=13, flips=20):
    return stats.binom.cdf(least - 1, flips, heads) + stats.binom.sf(most, flips, heads)


def rated(test, right=COIN, wrong=(), within=0.1, **options):
    return rate_tests({"today": test}, right, wrong, within=within, **options)


def assert_covers(rating, truths):
    table = rating.to_frame()
    assert ((table["low"] <= truths) & (truths <= table["high"])).all()
    assert (table["high"] - table["fails"]).max() <= rating.within
    assert (table["fails"] - table["low"]).max() <= rating.within


def test_a_count_between_two_limits():
    rating = rate_tests({"today": between}, COIN, {"bent": BENT})
    assert_covers(rating, [outside(0.5), outside(0.6)])
    table = rating.to_frame()
    assert table[["test", "case", "runs", "draws"]].to_numpy().tolist() == [
        ["today", "right", 2500, 20],
        ["today", "bent", 2500, 20],
    ]
    peer = stats.binomtest(round(2500 * table["fails"][0]), 2500).proportion_ci(0.951)
    assert (table["low"][0], table["high"][0]) == approx(peer)
    assert (table["seconds"] > 0).all()
    assert str(rating) == str(rate_tests({"today": between}, COIN, {"bent": BENT}))


@pytest.mark.parametrize("right", [stats.norm(), lambda n: np.random.normal(size=n)])
def test_a_mean_within_a_margin(right):
    def mean(sample):
        np.testing.assert_allclose(sample(25).mean(), 0, atol=0.3)

    truths = [1 - np.diff(stats.norm(shift, 0.2).cdf([-0.3, 0.3]))[0] for shift in (0, 0.4)]
    assert_covers(rated(mean, right, stats.norm(0.4), within=0.05), truths)


def test_a_sampler_of_n_is_asked_for_as_many_draws_as_the_test_asks():
    def mean(sample):
        assert abs(sample(10).mean()) < 0.6

    def right(n):
        assert n == 10
        return np.sort(np.random.normal(size=n))

    wrong = {"one value": lambda n: np.full(n, np.random.normal())}
    assert_covers(rated(mean, right, wrong, 0.02), 2 * stats.norm.sf([0.6 * 10**0.5, 0.6]))


def test_all_values_were_seen():
    def seen(roll):
        assert {roll() for _ in range(15)} == set(range(1, 7))

    every = sum((-1) ** k * comb(6, k) * (1 - k / 6) ** 15 for k in range(7))
    assert_covers(
        rated(seen, "d6", {"short": lambda: random.randrange(1, 6)}, 0.02), [1 - every, 1]
    )


def test_bounds_are_rated_exactly_and_a_tiny_rate_keeps_its_digits():
    test = margin_bounds(COIN, 1000, 0, 0.15)
    wrong = {"bent": {0: 1, 1: 4}, "stray": {0: 5000, 1: 5000, 2: 1}}
    table = rated(test, COIN, wrong).to_frame()
    misses = [1 - outside(0.5, 350, 650, 1000), stats.binom.cdf(650, 1000, 0.8)]
    expected = [outside(0.5, 350, 650, 1000), misses[1], misses[0] * (10000 / 10001) ** 1000]
    assert table["mistakes"].tolist() == approx(expected, rel=1e-8, abs=0)
    assert table["low"].equals(table["high"])
    assert set(table["draws"]) == {1000}


def test_bounds_too_large_for_exact_sums_get_proved_limits():
    table = rated(margin_bounds(COIN, 10**7, 0, 0.0003), COIN, {0: 4997, 1: 5003}).to_frame()
    truths = outside(np.array([0.5, 0.5003]), 4_997_000, 5_003_000, 10**7)
    assert set(table["method"]) == {"bound"}
    assert ((table["low"] <= truths + 1e-9) & (truths <= table["high"] + 1e-9)).all()


def test_a_bug_that_large_bounds_catch_gets_a_floor_and_no_ceiling():
    rating = rated(margin_bounds(COIN, 10**7, 0, 0.0003), COIN, {"bent": BENT})
    assert "fails in at least 99 runs in 100" in str(curve_of(rating, "bent", 0.1))


@pytest.mark.parametrize(
    ("reference", "sampler"),
    [
        (COIN, lambda: random.randrange(2)),
        (COIN, lambda n: np.random.randint(2, size=n)),
        ({(0, 1): 1, (1, 0): 1}, lambda: random.sample([0, 1], 2)),
    ],
)
def test_bounds_on_a_sampler_are_simulated(reference, sampler):
    rating = rated(margin_bounds(reference, 20, 0, 0.15), sampler, within=0.05)
    assert_covers(rating, [outside(0.5)])


def test_the_sentence_makes_the_case():
    tests = {"today": margin_bounds(COIN, 20, 0, 0.1), "proposed": design(COIN, wrong=BENT)}
    assert rate_tests(tests, COIN, {"bent": BENT}).answer.decision == (
        "The test “today” fails correct code about 26 runs in 100, and lets “bent” through about "
        "56 runs in 100. The test “proposed” does either at most once in 1 billion runs."
    )


def test_an_exact_test_fails_whatever_differs():
    test = exact_distribution(lambda rng: rng.randrange(2))
    assert rated(test, COIN, {0: 10**9, 1: 10**9 + 1}).to_frame()["fails"].tolist() == [0, 1]


def test_no_failure_is_a_ceiling():
    def lenient(flip):
        assert flip() < 2

    rating = rated(lenient, within=0.02)
    assert rating.to_frame()["high"][0] == approx(1 - 0.0245 ** (1 / 2500))
    assert "at most once in 670 runs" in str(rating)
    assert "never" not in str(rating) + repr(rating.plot())


@pytest.mark.parametrize("within", [0.25, 0.1, 0.05, 0.02])
def test_the_planned_runs_keep_every_interval_within_reach(within):
    runs = rates.runs_for(within)
    times = np.arange(runs)
    assert (stats.beta.isf(0.0245, times + 1, runs - times) - times / runs).max() <= within


@pytest.mark.parametrize("chance", [0.03, 0.5])
def test_the_intervals_hold_for_someone_who_stops_as_soon_as_one_is_wrong(chance):
    def wrong(runs, stopped):
        ceilings = [rates.counted(k, runs, stopped=stopped).most for k in range(runs + 1)]
        return np.less(ceilings, chance) | np.less(ceilings[::-1], 1 - chance)

    going, caught, last = np.ones(1), 0, 60
    for runs in range(1, last + 1):  # `going` has the chance of each count, on paths that go on.
        going = np.convolve(going, [1 - chance, chance])
        stops = wrong(runs, stopped=runs < last)
        if runs == last:
            assert 0 < caught <= 0.001
        caught += going[stops].sum()
        going[stops] = 0
    assert caught <= 0.05


def test_an_interrupt_gives_the_rating_so_far_with_wider_intervals():
    calls = itertools.count()

    def interrupted(flip):
        if next(calls) == 200:
            raise KeyboardInterrupt
        between(flip)

    rating = rated(interrupted, COIN, BENT, within=0.02)
    row = rating.to_frame().iloc[0]
    assert (rating.stopped, row["runs"]) == (True, 100)
    assert row["high"] > stats.binomtest(round(100 * row["fails"]), 100).proportion_ci(0.99).high
    assert "Stopped early" in str(rating)


def test_a_seed_fixes_the_global_generators_and_puts_them_back():
    def noisy(flip):
        assert flip() + random.random() + np.random.rand() < 1.5

    def fails(seed, state):
        random.seed(state)
        np.random.seed(state)
        rating = rated(noisy, lambda: random.random() * np.random.rand(), within=0.05, seed=seed)
        assert random.random() == random.Random(state).random()
        assert np.random.rand() == np.random.RandomState(state).rand()
        return rating.to_frame()["fails"][0]

    assert fails(1, state=5) == fails(1, state=6) != fails(2, state=5)


def test_a_rate_does_not_depend_on_the_other_tests():
    both = rate_tests({"other": between, "today": between}, COIN, within=0.05).to_frame()
    assert both["fails"][1] == rated(between, within=0.05).to_frame()["fails"][0]


@pytest.mark.parametrize(
    ("end", "is_failure"),
    [
        (pytest.fail, True),
        (unittest.TestCase().fail, True),
        (pytest.skip, False),
        (pytest.xfail, False),
        (unittest.TestCase().skipTest, False),
        (int, False),
    ],
)
def test_what_counts_as_a_failure(end, is_failure):
    def test(flip):
        if flip():
            end("SECRET")

    rating = rated(test)
    row = rating.to_frame().iloc[0]
    assert row["runs"] + row["errors"] == rates.runs_for(0.1)
    assert (row["fails"] > 0.3, row["errors"] == 0) == (is_failure, is_failure)
    assert ("SECRET" in str(rating)) != is_failure
    assert "SECRET" not in rating.answer.shareable()


def test_a_test_that_always_breaks_gets_no_answer():
    rating = rated(lambda flip: flip(1, 6), COIN, BENT)
    assert rating.to_frame()[["fails", "mistakes"]].isna().all(axis=None)
    assert str(rating).startswith("No answer")
    assert "TypeError" in rating.answer.shareable()
    assert "unknown" in repr(rating.plot())


def test_a_sampler_hands_over_its_draws_unchanged():
    def test(deal):
        assert deal() == [1, 2]
        assert deal(2).tolist() == [[1, 2], [1, 2]]

    def mixed(sample):
        assert set(sample(50)) == {1, "one"}

    assert rated(test, lambda: [1, 2]).to_frame()["fails"][0] == 0
    assert rated(mixed, {1: 1, "one": 1}).to_frame()["fails"][0] == 0


def never_draws(flip):
    assert random.random() < 0.9


def seeds_itself(flip):
    random.seed(1)
    between(flip)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((never_draws,), "without calling the sampler"),
        ((lambda flip: flip() == 1,), "fails nothing"),
        ((seeds_itself, lambda: random.randrange(2)), "fixed seed"),
        ((lambda: None,), "must take a sampler"),
        ((between, [0, 1]), "give a mapping"),
        ((between, COIN, {"right": BENT}), "another name"),
        ((between, COIN, {"twice": {0: 2, 1: 2}}), "no bug"),
        ((between, COIN, (), 1e-9), "within"),
        ((exact_distribution(lambda rng: 1), stats.norm()), "as mappings"),
    ],
)
def test_what_would_mislead_is_refused(arguments, said):
    state = random.getstate()
    with pytest.raises(ValueError, match=said):
        rated(*arguments)
    assert random.getstate() == state


@pytest.fixture(scope="module")
def both():
    tests = {"today": between, "bounds": margin_bounds(COIN, 200, 0, 0.05)}
    return rate_tests(tests, COIN, {"bent": {1: 4, 0: 1}}, within=0.05)


def test_the_figure_has_a_bar_for_each_mistake(both):
    (axes,) = both.plot().axes
    widths = [bar.get_width() for bar in axes.patches]
    assert widths == approx(both.to_frame()["mistakes"].tolist())
    assert widths[:2] == approx([outside(0.5), 1 - outside(0.8)], abs=0.05)


def test_the_operating_curve_is_the_binomial_one(both):
    curve = curve_of(both, "bent", 0.05)
    today, bounds = (line.get_xydata().T for line in curve.plot().axes[0].lines[:4:2])
    assert today[0] == approx(np.linspace(0.5, 0.2, 11))
    assert today[1] == approx(outside(today[0]), abs=0.06)
    assert bounds[1] == approx(outside(bounds[0], 90, 110, 200))
    assert curve.to_frame()["fails"].tolist() == [*today[1], *bounds[1]]
    assert str(curve).startswith("If 0 comes up 35% of the time, not 50%, “today” fails about")
