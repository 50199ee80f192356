import csv
import io
import itertools
import json
import math
import random
import string
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from howsure.randomness import assert_distribution, design, explorers

LETTERS = string.ascii_letters + string.digits
ORDERS = dict.fromkeys(itertools.permutations(range(3)), 1)


def pass_rate(test, chances, experiments=40_000):
    """The share of simulated samples that keep the bounds, from the table alone."""
    table = test.to_frame()
    weights = np.array([chances[outcome] for outcome in table["outcome"]], dtype=float)
    counts = np.random.default_rng(0).multinomial(test.draws, weights / weights.sum(), experiments)
    seen = counts.cumsum(1) if test.cumulative else counts
    return np.mean(
        ((table["least"].to_numpy() <= seen) & (seen <= table["most"].to_numpy())).all(1)
    )


def test_dice_against_three_dice(dice, three_dice):
    test = design(dice, wrong=[three_dice])
    assert 402 <= test.draws <= 560
    assert test.cumulative
    assert max(test.false_alarm_rate, test.miss(three_dice)) <= 1e-9


def test_the_rates_stated_are_those_of_a_simulation(dice, three_dice):
    for reference, wrong in (
        (dice, three_dice),
        (dict.fromkeys("abcde", 1), {"a": 1, "b": 3, "c": 1, "d": 3, "e": 1}),
    ):
        test = design(reference, wrong=wrong, false_alarm=0.05, miss=0.1)
        assert 1 - pass_rate(test, reference) == pytest.approx(test.false_alarm_rate, abs=0.004)
        assert pass_rate(test, wrong) == pytest.approx(test.miss(wrong), abs=0.005)
        assert test.false_alarm_rate <= 0.05
        assert test.miss(wrong) <= 0.1


def test_a_coin_takes_about_the_fewest_draws_of_any_two_sided_test():
    def possible(n):
        return stats.binom.cdf(stats.binom.isf(0.5e-6, n, 0.5), n, 0.7) <= 1e-6

    fewest = next(filter(possible, itertools.count(400)))
    assert (
        fewest
        <= design({0: 1, 1: 1}, wrong={0: 7, 1: 3}, false_alarm=1e-6, miss=1e-6).draws
        <= 1.02 * fewest
    )


def moved(reference, outcome, chance):
    rest = sum(reference.values()) - reference[outcome]
    return {
        key: chance if key == outcome else (1 - chance) * weight / rest
        for key, weight in reference.items()
    }


def test_the_tolerance_and_the_blind_spot_hold_for_every_outcome(dice, three_dice):
    by_tolerance = design(dice, tolerance=0.05, miss=0.01)
    for test in by_tolerance, design(dice, wrong=three_dice, miss=0.01):
        for row in test.blind_spot().itertuples():
            for edge in {row.lowest, row.highest} - {0, 1}:
                assert test.miss(moved(dice, row.outcome, edge)) <= 0.0100001
    spot = by_tolerance.blind_spot()
    assert (
        0.049
        < max((spot["highest"] - spot["chance"]).max(), (spot["chance"] - spot["lowest"]).max())
        < 0.05
    )


def test_a_continuous_tolerance_holds_for_a_shift_and_a_stretch():
    test = design(stats.uniform(), tolerance=0.1, miss=0.001)
    assert test.miss(stats.uniform(0, 0.9)) <= 0.001
    assert design(stats.norm(), tolerance=0.1, miss=0.001).miss(stats.norm(0.2514)) <= 0.001


@pytest.mark.parametrize(
    "reference",
    [
        stats.norm(1e6, 1e-3),
        stats.cauchy(),
        stats.beta(0.1, 0.1),
        stats.poisson(50),
        stats.binom(10, 0.5),
        stats.geom(1e-5),
        stats.randint(0, 2**32),
        stats.rv_discrete(values=([1.5, 7], [0.2, 0.8])),
    ],
    ids=range(8),
)
def test_scipy_references_keep_their_false_alarm_rate(reference):
    rng = np.random.default_rng(0)
    values = (
        (lambda n: rng.choice(reference.xk, n, p=reference.pk))
        if hasattr(reference, "xk")
        else lambda n: reference.rvs(n, random_state=rng)
    )
    test = design(reference, tolerance=0.25, false_alarm=0.2, miss=0.2)
    assert test.false_alarm_rate <= 0.2
    assert sum(not test.check(values(test.draws)) for _ in range(150)) / 150 == pytest.approx(
        test.false_alarm_rate, abs=0.09
    )
    assert_distribution(lambda: values(5000), reference, tolerance=0.25)


@pytest.mark.parametrize(
    ("reference", "value"),
    [
        (stats.expon(), -1.0),
        (stats.norm(), math.nan),
        (stats.norm(), "1"),
        (stats.poisson(3), 2.5),
        (stats.binom(3, 0.5), 4),
    ],
)
def test_a_value_that_scipy_says_is_impossible_fails_by_name(reference, value):
    with pytest.raises(AssertionError, match=f"{value!r} came up"):
        assert_distribution(lambda: value, reference)


def weighted_pick(rng, buggy):
    ticket = rng.randrange(10 + buggy) - buggy
    return "a" if ticket < 5 else "b" if ticket < 8 else "c"


def backend(rng, buggy):
    return rng.randrange(100 - buggy)


def character(rng, buggy):
    return LETTERS[rng.getrandbits(8) % 62] if buggy else rng.choice(LETTERS)


def swapping_with_any(rng, buggy):
    items = [0, 1, 2]
    for i in range(3):
        j = rng.randrange(0 if buggy else i, 3)
        items[i], items[j] = items[j], items[i]
    return items


def never_in_place(rng, buggy):
    items = [0, 1, 2]
    for i in 2, 1:
        j = rng.randrange(i + 1 - buggy)
        items[i], items[j] = items[j], items[i]
    return items


def normal(rng, buggy):
    tail = math.erfc(3.44 / math.sqrt(2))
    if buggy and rng.random() < 12.7 * tail / (1 - tail):
        return rng.choice([-1, 1]) * stats.norm.isf(rng.random() * tail / 2)
    return rng.gauss(0, 1)


@pytest.mark.parametrize(
    ("sampler", "reference", "options"),
    [
        (weighted_pick, {"a": 5, "b": 3, "c": 2}, {"tolerance": 0.04}),
        (backend, dict.fromkeys(range(100), 1), {"tolerance": 0.02}),
        (
            character,
            dict.fromkeys(LETTERS, 1),
            {"wrong": {c: 4 + (c < "i" and c.islower()) for c in LETTERS}},
        ),
        (swapping_with_any, ORDERS, {"tolerance": 0.018, "false_alarm": 1e-4, "miss": 1e-4}),
        (never_in_place, ORDERS, {"tolerance": 0.1}),
        (normal, stats.norm(), {"tolerance": 0.045}),
    ],
)
def test_bugs_that_shipped_are_caught_and_their_twins_pass(sampler, reference, options):
    rng = random.Random(0)
    assert_distribution(lambda: sampler(rng, False), reference, **options)
    with pytest.raises(AssertionError, match=r"seen .* expected .* by chance"):
        assert_distribution(lambda: sampler(rng, True), reference, **options)


def test_batches_of_any_shape():
    rng = np.random.default_rng(0)
    assert_distribution(
        lambda: rng.permuted(np.tile([0, 1, 2], (999, 1)), axis=1), ORDERS, tolerance=0.1
    )
    assert_distribution(lambda: rng.permutation(3), ORDERS, tolerance=0.2)
    assert_distribution(lambda: rng.integers(2, size=70_000).tolist(), {0: 1, 1: 1})


@pytest.mark.parametrize(
    ("reference", "options", "right", "wrong"),
    [
        (
            {'"""\n$x': 1, (1, "a"): 1},
            {"tolerance": 0.2},
            lambda rng: rng.choice(['"""\n$x', (1, "a")]),
            lambda rng: (1, "a"),
        ),
        (
            dict.fromkeys(range(9), 1),
            {"wrong": stats.randint(0, 6)},
            lambda rng: rng.randrange(9),
            lambda rng: rng.randrange(6),
        ),
        (
            stats.expon(),
            {"tolerance": 0.06},
            lambda rng: rng.expovariate(1),
            lambda rng: rng.expovariate(1.2),
        ),
        (
            stats.geom(0.5),
            {"tolerance": 0.1},
            lambda rng: 1 + int(rng.expovariate(math.log(2))),
            lambda rng: 1.5,
        ),
    ],
)
def test_the_plain_test_runs_and_agrees(reference, options, right, wrong):
    code = design(reference, **options).as_test("sample(rng)")
    assert "howsure" not in code
    assert "# This test fails a correct function" in code
    space = {"rng": random.Random(0), "sample": right}
    exec(code, space)
    space["test_distribution"]()
    space["sample"] = wrong
    with pytest.raises(AssertionError):
        space["test_distribution"]()


def test_the_plain_test_takes_a_list_for_a_tuple_and_a_function_of_any_name():
    space = {"draw": lambda: swapping_with_any(rng, True), "seen": 0}
    rng = random.Random(0)
    exec(design(ORDERS, tolerance=0.018).as_test("draw() or seen"), space)
    with pytest.raises(AssertionError, match="is not in"):
        space["test_distribution"]()


def test_a_tolerance_holds_for_one_value_of_a_wide_discrete_reference():
    lump = dict.fromkeys(range(10_000), 1) | dict.fromkeys(range(4000, 6021), 0) | {5000: 2021}
    assert design(stats.randint(0, 10_000), tolerance=0.2, miss=0.001).miss(lump) <= 0.001


def test_a_tail_that_scipy_sums_term_by_term():
    test = design(stats.zipf(1.2), tolerance=0.6)
    assert test.check(np.random.default_rng(0).zipf(1.2, test.draws)).passed
    assert design(stats.zipf(1.2))._blind(1e-9) < 0.3


def test_the_plain_test_of_the_dice_is_short(dice, three_dice):
    assert len(design(dice, wrong=three_dice).as_test().splitlines()) <= 21


def test_exports_keep_the_shape_of_version_1():
    test = design({"=a": 3, "b": 1}, tolerance=0.1)
    sample = json.loads((Path(__file__).parents[1] / "samples/bounds-v1.json").read_text())
    exported = json.loads(test.to_json())
    assert (exported.keys(), exported["bounds"][0].keys()) == (
        sample.keys(),
        sample["bounds"][0].keys(),
    )
    rows = list(csv.DictReader(io.StringIO(test.to_csv())))
    assert [row["outcome"] for row in rows] == ["'=a", "b"]
    assert (
        [int(row["least"]) for row in rows]
        == [row["least"] for row in exported["bounds"]]
        == list(test.to_frame()["least"])
    )


@pytest.mark.parametrize(
    ("right", "tolerance", "example", "wrong"),
    [
        ({"a": 1, "b": 1}, 0.05, "'a' in 55% of its draws, not 50%", {"a": 55, "b": 45}),
        ({"a": 9, "b": 1}, 0.2, "'a' in 70% of its draws, not 90%", {"a": 7, "b": 3}),
        ({"a": 1, "b": 1}, 0.6, "impossible outcome in 60%", {"a": 2, "b": 2, "c": 6}),
    ],
)
def test_the_example_in_a_cost_is_one_that_its_test_catches(right, tolerance, example, wrong):
    test, cost = design(right, tolerance=tolerance), explorers.cost(right, tolerance=tolerance)
    assert example in str(cost)
    assert f"{test.draws:,} draws" in str(cost)
    assert test.miss(wrong) <= 1e-9
    assert cost.result.to_frame().equals(test.to_frame())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: design({0: 1, 1: 1}, wrong={"twin": {0: 2, 1: 2}}), "catch twin: it is the same"),
        (lambda: design(stats.norm(), wrong=stats.norm()), "it is the same"),
        (lambda: design({0: 1, 1: 1}, wrong={0: 1, 1: 1.00001}), "so small a difference"),
        (lambda: design({0: 1, 1: 1}, wrong={0: -1}), "in wrong is -1"),
        (lambda: design({0: 1, 1: 1}, wrong={}), "wrong has no weight"),
        (lambda: design({0: 1, 1: 1}, wrong={"0": 1}), "no outcome in common"),
        (lambda: design({0: 1, 1: 1, 2: 1}, wrong={2: 2}), "always gives that outcome"),
        (lambda: design({0: 1}, tolerance=0), "tolerance is 0"),
        (lambda: design({0: 1}, false_alarm=0), "false_alarm is 0"),
        (lambda: design(stats.poisson), "frozen SciPy"),
        (lambda: design(stats.norm(0, -1)), "valid parameters"),
        (lambda: assert_distribution(3, {3: 1}), "not a call of it"),
        (lambda: assert_distribution(list, {3: 1}), "empty batch"),
        (lambda: design({frozenset([1]): 1, 2: 1}).as_test(), "cannot be written out"),
    ],
)
def test_wrong_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_sampler_with_the_wrong_arguments_is_named():
    with pytest.raises(ValueError, match="sampler has the wrong arguments; it must take no"):
        assert_distribution(lambda rng, sides: 1, {1: 1, 2: 1})


@pytest.mark.parametrize("call", ["roll", "dice.roll", "lambda: roll()"])
def test_a_plain_test_needs_a_call(call):
    with pytest.raises(ValueError, match="makes no draw"):
        design({1: 1, 2: 1}).as_test(call)
