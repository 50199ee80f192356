"""Two samplers and no reference: the error rates, the cost, and what a pass leaves open."""

import itertools
import math
import random
import uuid
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
from scipy import stats

from howsure import report
from howsure.randomness import assert_distribution, check, compare, design
from howsure.randomness._samplers.gap import Rule, size_of

LOOSE = {"tolerance": 0.3, "false_alarm": 0.2, "miss": 0.2}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def coin(rng, heads):
    return lambda n: np.where(rng.random(n) < heads, "heads", "tails")


def test_the_gap_is_that_of_scipy_or_of_one_outcome(rng):
    old, new = rng.normal(size=300), rng.normal(0.2, size=170)
    assert compare(old, new).gap == pytest.approx(stats.ks_2samp(old, new).statistic)
    assert compare([1, 3] * 5 + [2] * 10, [1, 3] * 10).gap == 0.5  # The totals differ by 0.25.
    assert compare([*"aabc"], [*"abbb"]).gap == 0.5


@pytest.mark.parametrize(("n", "m"), [(60, 60), (1500, 1500), (40, 900)])
@pytest.mark.parametrize("rate", [0.2, 1e-9])
def test_one_look_keeps_both_rates_by_exact_sums(n, m, rate):
    rule, size = Rule(0.3, rate, rate, sequential=False), size_of(n, m)
    gaps = np.abs(np.arange(n + 1)[:, None] / n - np.arange(m + 1) / m)

    def chance(event, p, q):
        return stats.binom.pmf(range(n + 1), n, p) @ event @ stats.binom.pmf(range(m + 1), m, q)

    for outcomes in 2, 5, 50:  # as if no two outcomes were ever off together
        assert outcomes * chance(gaps >= rule.fails_from(size), *[1 / outcomes] * 2) <= rate
    for p in 0, 0.2, 0.35, 0.7:
        assert chance(gaps <= rule.passes_to(size), p, p + 0.3) <= rate
    apart = stats.ks_2samp(
        np.arange(n) / n, np.arange(m) / m + rule.fails_from(size), method="exact"
    )
    assert apart.pvalue <= rate or rule.fails_from(size) > 1


@pytest.mark.parametrize("miss", [0.2, 1e-9])
def test_the_looks_together_keep_the_miss_on_the_hardest_coins_by_an_exact_walk(miss):
    rule, (p, q) = Rule(0.2, 1e-9, miss, sequential=True), (0.6, 0.4)
    step = [(1 - p) * q, p * q + (1 - p) * (1 - q), p * (1 - q)]
    walk, passed, looks = np.ones(1), 0, set(rule.looks)
    for n in range(1, rule.enough + 1):
        walk = np.convolve(walk, step)
        if n in looks:
            inside = np.abs(np.arange(-n, n + 1)) / n <= rule.passes_to(n)
            passed += walk[inside].sum()
            walk[inside] = 0
    assert miss / 20 < passed <= miss


@pytest.mark.parametrize("kind", ["continuous", "coin", "words", "mixed"])
def test_samplers_that_are_alike_fail_no_more_often_than_asked(kind, rng):
    sampler = {
        "continuous": lambda n: rng.random(n),
        "coin": coin(rng, 0.5),
        "words": lambda n: rng.choice([*"abcde"], n),
        "mixed": lambda n: [x if x < 0.6 else None if x < 0.8 else "x" for x in rng.random(n)],
    }[kind]
    # So small a miss keeps the trial open for most of its looks.
    outcomes = Counter(
        compare(sampler, sampler, **LOOSE | {"miss": 1e-9}).outcome for _ in range(30)
    )
    assert outcomes["failed"] <= 0.2 * 30
    assert not outcomes["no answer"]


def test_samplers_just_at_the_tolerance_pass_no_more_often_than_asked(rng):
    def lumpy(n):  # One value is too likely by 0.3, and no running total is off by over 0.15.
        return np.where(rng.random(n) < 0.3, 0.5, rng.random(n))

    for old, new in [
        (coin(rng, 0.35), coin(rng, 0.65)),
        (lambda n: rng.random(n), lambda n: rng.random(n) + 0.3),
        (lambda n: rng.random(n), lumpy),
    ]:
        assert sum(compare(old, new, **LOOSE).passed for _ in range(30)) <= 0.2 * 30
        assert sum(compare(old(40), new(90), **LOOSE).passed for _ in range(50)) <= 0.2 * 50


@pytest.mark.parametrize("shift", [0, 0.05])
def test_it_takes_under_half_the_draws_of_the_dkw_bound(shift, rng):
    dkw = (math.log(2e9) ** 0.5 + math.log(1e9) ** 0.5) ** 2 / 0.05**2
    results = [
        compare(lambda n: rng.random(n), lambda n: rng.random(n) + shift, tolerance=0.05)
        for _ in range(4)
    ]
    assert {result.passed for result in results} == {shift == 0}
    assert np.mean([result.new_draws for result in results]) < dkw / 2


def test_a_sampler_is_called_only_for_the_draws_that_are_judged():
    rng, calls = random.Random(0), itertools.count()
    result = compare(lambda: (next(calls), rng.random())[1], rng.random, tolerance=0.2)
    assert next(calls) == result.old_draws == result.new_draws


def test_too_few_draws_are_no_answer_and_those_asked_for_bring_one(rng):
    for sizes in (1, 1), (500, 200), (300, 50_000):
        few = compare(*map(rng.random, sizes), tolerance=0.1)
        assert (few.outcome, few.passed, bool(few)) == ("no answer", False, False)
        assert f"{few.more_draws[0]:,} more old" in str(few)
        n, m = np.add(sizes, few.more_draws)
        for shift in np.linspace(0.04, 0.06, 11):  # where it is hardest to decide
            full = compare(np.arange(n) / n, np.arange(m) / m + shift, tolerance=0.1)
            assert full.outcome != "no answer"
            assert full.more_draws == (0, 0)


def test_draws_in_hand_may_be_sorted_and_may_meet_a_sampler(rng):
    saved = np.sort(rng.normal(size=25_000))
    assert compare(saved, rng.normal(size=25_000), tolerance=0.05).passed
    assert compare(saved, lambda n: rng.normal(size=n), tolerance=0.05).passed
    assert compare(lambda n: rng.normal(0.2, size=n), saved).outcome == "failed"
    assert compare(saved[::100], rng.normal).outcome == "no answer"


def test_a_real_difference_under_the_tolerance_passes_and_is_named():
    result = compare([0] * 50_000 + [1] * 50_000, [0] * 47_000 + [1] * 53_000, tolerance=0.05)
    assert result.passed
    (note,) = result.answer.notes
    assert "47%" in note


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ([2**60] * 99, [2**60 + 1] * 99, f"{2**60} was 100% of the old"),
        ([1.5] * 99, [float("nan") for _ in range(99)], "1.5 was 100% of the old"),
        ([3] * 99, ["3"] * 99, "3 was 100%"),
        ([[1, 2]] * 99, [[2, 1]] * 99, "(1, 2) was 100%"),
        ([*map(Decimal, range(99))], [*range(200, 299)], "values up to Decimal('98') were 100%"),
        (np.arange(99) / 7e3 + 0.123456, np.arange(99) + 0.1376, "values up to 0.1375 were 100%"),
        ([-math.inf, *range(98)], [*range(99, 197), math.inf], "values up to 97 were 100%"),
    ],
)
def test_awkward_draws_are_told_apart_and_drawn(old, new, said):
    result = compare(old, new)
    assert result.outcome == "failed"
    assert said in str(result)
    assert result.to_frame()[["old", "new"]].sum().tolist() == pytest.approx([1, 1])
    assert result.plot().get_suptitle().startswith("Failed")


def test_all_nans_are_one_outcome():
    assert compare(lambda: float("nan"), lambda: np.float32("nan"), tolerance=0.3).passed


def test_draws_that_never_repeat_earn_no_pass():
    bits = random.Random(0).getrandbits
    result = compare(lambda: uuid.UUID(int=bits(128)), lambda: str(bits(64)), tolerance=0.2)
    assert result.outcome == "no answer"
    assert "Compare a number or a category" in str(result)


def test_a_long_list_is_a_batch_and_a_short_one_is_a_draw(rng):
    assert compare(lambda: rng.integers(1, 7, 1000), lambda: rng.integers(1, 7), tolerance=0.2)
    assert "(0, 1, 2) was" in str(compare(lambda: [0, 1, 2], lambda: rng.permutation(3)))
    with pytest.raises(ValueError, match="use assert_shuffle"):
        compare(lambda: rng.permutation(200), lambda: rng.permutation(200))


@pytest.mark.parametrize(
    ("old", "options", "said"),
    [
        ([], {}, "old has no draws"),
        ({1: 1}, {}, "old is a distribution"),
        (stats.norm(), {}, "old is a distribution"),
        ("rolls.csv", {}, "old is 'rolls.csv'"),
        (itertools.repeat(1), {}, "seems endless"),
        ([{}], {}, "must be hashable"),
        (lambda a, b: 1, {}, "old has the wrong arguments"),
        (lambda rng: rng.random(), {}, "If rng is something else"),
        (lambda sides: 1, {}, "but it returned 1"),
        (lambda n: [], {}, "but it returned none"),
        (lambda n: np.random.default_rng(0).random(n), {}, "the same .* draws each time"),
        ([1], {"tolerance": 5}, "For 5%, write 0.05"),
        ([1], {"tolerance": 1e-6}, "give a larger one"),
        ([1], {"miss": 0}, "miss is 0"),
    ],
)
def test_bad_input_is_named(old, options, said):
    with pytest.raises(ValueError, match=said):
        compare(old, random.Random(0).random, **options)


def test_the_figure_marks_where_they_differ_and_the_report_says_so(rng, tmp_path):
    result = compare(lambda n: rng.integers(1, 7, n), lambda n: rng.integers(1, 8, n).clip(1, 6))
    gaps = result.plot().axes[1]
    (cross,) = [line for line in gaps.lines if line.get_marker() == "X"]
    assert gaps.get_xticklabels()[cross.get_xdata()[0]].get_text() == "6"
    assert cross.get_ydata()[0] == pytest.approx(result.gap)
    page = report(tmp_path / "page.md", result).read_text()
    assert "Failed: the two differ" in page
    assert "at most once in 1 billion runs" in page


def test_a_reference_of_counted_draws_points_to_compare(rng, dice):
    counted = Counter(rng.integers(1, 7, 25_000).tolist())
    assert "randomness.compare" in str(design(counted, tolerance=0.1))
    assert "randomness.compare" in str(check([7], counted))
    with pytest.raises(AssertionError, match=r"randomness\.compare"):
        assert_distribution(lambda: 1, counted, tolerance=0.1)
    with pytest.raises(ValueError, match=r"randomness\.compare"):
        assert_distribution(rng.random, rng.random)
    for known in dice, {1: 5000, 2: 5000}, {"a": 899, "b": 100, "c": 1}, {1: 0.3, 2: 0.7}:
        assert "compare" not in str(design(known, tolerance=0.1))


def test_samplers_that_return_nothing_do_not_pass():
    with pytest.raises(ValueError, match="return its draw"):
        compare(lambda: random.Random(0).shuffle([1, 2]), [].sort, tolerance=0.3)
    assert "Every draw was 'usage'." in str(
        compare(lambda: "usage", lambda: "usage", tolerance=0.3)
    )


def test_numbered_lines_get_no_answer_though_the_sides_share_some(rng):
    old, new = (
        [f"{line},{roll}" for line, roll in enumerate(rng.integers(0, faces, 20_000))]
        for faces in (6, 2)
    )
    assert compare(old, new, tolerance=0.05).outcome == "no answer"
