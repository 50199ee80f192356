import itertools
import logging
import random
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from howsure import randomness
from howsure._base.words import told_apart
from howsure.randomness import check, explorers

COIN = {"heads": 1, "tails": 1}
RARE = {"common": 99, "rare": 1}
LOTTERY = {"nothing": 899, "small": 100, "jackpot": 1}


def drawn(weights, draws, seed=0):
    return random.Random(seed).choices(list(weights), list(weights.values()), k=draws)


def fails(samples, reference, **options):
    return check(samples, reference, **options).outcome == "failed"


def uploaded(samples, weights, **margins):
    reference = "".join(f"{outcome},{weight}\n" for outcome, weight in weights.items())
    return explorers.own_draws("\n".join(map(str, samples)), reference, **margins).result


@pytest.mark.parametrize(
    ("reference", "wrong"),
    [
        (dict.fromkeys(range(100), 1), dict.fromkeys(range(60), 1)),
        (COIN, {"heads": 55, "tails": 45}),
        (RARE, {"common": 1}),
        (RARE, {"common": 98, "rare": 2}),
    ],
)
def test_an_upload_fails_what_wide_margins_pass(reference, wrong):
    samples = drawn(wrong, 100_000)
    assert uploaded(samples, reference).outcome == "failed"
    assert check(drawn(reference, 100_000), reference, tolerance=0.03).passed
    assert randomness.margin_bounds(reference, 100_000, 0.1, 0.01).miss(wrong) > 0.4


def test_200_correct_draws_pass_only_with_a_tolerance_as_wide_as_their_blind_spot():
    die = dict.fromkeys(range(1, 7), 1)
    samples = drawn(die, 200)
    assert uploaded(samples, die).outcome == "no answer"
    assert uploaded(sorted(samples), die).outcome == "no answer"
    assert uploaded(sorted(samples), die, pairs=True).outcome == "failed"
    assert uploaded(samples, die, tolerance=0.4).outcome == "no answer"
    verdict = uploaded(samples, die, tolerance=0.45)
    assert verdict.passed
    assert 0.4 < verdict.bounds.blind_spot()["highest"][0] - 1 / 6 < 0.41
    assert not uploaded(samples, die, relative_error=0.1).passed
    assert not uploaded(samples, die, constant_error=0.01).passed


@pytest.mark.parametrize("outcomes", ["abc", (1, 2, 3)])
def test_the_false_alarms_of_every_possible_sample_add_up_to_no_more_than_asked(outcomes):
    chances, failed = [0.5, 0.3, 0.2], 0
    for a, b in itertools.combinations_with_replacement(range(13), 2):
        counts = [a, b - a, 12 - b]
        samples = np.repeat(list(outcomes), counts)
        reference = dict(zip(outcomes, chances, strict=True))
        if check(samples, reference, false_alarm=0.1, pairs=False).outcome == "failed":
            failed += stats.multinomial.pmf(counts, 12, chances)
    assert 0.03 < failed <= 0.1


def test_numbers_are_watched_for_a_shift_and_for_a_lump():
    rng = np.random.default_rng(0)
    assert not fails(rng.poisson(10_000, 1000), stats.poisson(10_000))
    assert fails(rng.poisson(10_050, 1000), stats.poisson(10_000))  # No one count stands out.
    values = rng.normal(size=10_000)
    assert not fails(values, stats.norm())
    values[:150] = 0.01  # No running total stands out.
    assert fails(values, stats.norm(), pairs=False)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "no draws"),
        ({*range(100)}, "lost the repeats"),
        (dict.fromkeys(range(100), 5).keys(), "lost the repeats"),
        (dict.fromkeys(range(100), 5), "the draws themselves"),
        (pd.DataFrame(np.zeros((50, 100))), "the one column"),  # It iterates as 0 to 99.
        ("draws.csv", "read_draws"),
        (np.array(3), "the draws themselves"),
        (random.random, "assert_distribution"),
    ],
)
def test_what_is_not_a_list_of_draws_gets_no_verdict(samples, message):
    with pytest.raises(ValueError, match=message):
        check(samples, dict.fromkeys(range(100), 1))


@pytest.mark.parametrize("stray", [None, np.nan, np.inf, "", "0.5", 10**400, [0.5]], ids=range(7))
def test_one_draw_that_is_no_number_fails_however_few_there_are(stray):
    assert fails([0.5, stray], stats.norm())


def offered(text):
    words = " ".join(text.replace("#", "").split())
    return int(re.search(r"'jackpot' \(0.1%\)\. ([\d,]+) draws would", words)[1].replace(",", ""))


def test_a_jackpot_that_never_pays_is_named_with_the_draws_that_catch_it():
    never = LOTTERY | {"jackpot": 0}
    verdict = check(drawn(never, 5000), LOTTERY, tolerance=0.1)
    assert verdict.passed
    assert fails(drawn(never, offered(str(verdict))), LOTTERY)
    assert not fails(drawn(never, round(0.8 * offered(str(verdict)))), LOTTERY)
    pasted = randomness.design(LOTTERY, tolerance=0.05).as_test()
    better = randomness.design(LOTTERY, tolerance=0.05, wrong=never)
    assert better.draws <= offered(pasted)
    assert better.miss(never) <= 1e-9
    assert "never gives" not in better.as_test() + str(randomness.design(LOTTERY, wrong=never))


def test_a_rare_value_of_a_scipy_reference_is_named_too():
    assert "never gives 1 (0.1%)" in str(check([0] * 5000, stats.bernoulli(0.001), tolerance=0.1))


def test_a_passing_assertion_logs_its_blind_spot(caplog):
    with caplog.at_level(logging.INFO, "howsure"):
        randomness.assert_distribution(lambda: drawn(LOTTERY, 20_000), LOTTERY, tolerance=0.05)
    assert offered(caplog.text)


GAPPED = stats.rv_histogram(([1, 0, 1], [0, 1, 2, 3]))


class Ends(stats.rv_continuous):
    def _pdf(self, x):
        return np.where((x < 1) | (x >= 2), 0.5, 0)

    def _cdf(self, x):
        return np.interp(x, [0, 1, 2, 3], [0, 0.5, 0.5, 1])

    def _ppf(self, q):
        return 2 * q + (q > 0.5)


class Evens(stats.rv_discrete):
    def _pmf(self, k):
        return (k % 2 == 0) / 4


@pytest.mark.parametrize(
    ("reference", "stray"),
    [
        (GAPPED, 1.5),
        (GAPPED(loc=10, scale=2), 13.9),
        (stats.rv_histogram(([0, 1, 0], [0, 1, 2, 3])), 0.5),
        (stats.rv_histogram(([0, 1, 0], [0, 1, 2, 3])), 2.5),
        (stats.rv_histogram(([1, 0, 1], [0, 1, 1.000001, 2]), density=False), 1.0000005),
        (Ends(a=0, b=3)(), 1.01),
        (Evens(a=0, b=6)(), 3),
        (stats.bernoulli(0), 1),
        (stats.binom(3, 1), 2),
    ],
    ids=range(9),
)
def test_one_draw_in_a_gap_fails_here_and_in_the_pasted_test(reference, stray):
    test = randomness.design(reference, tolerance=0.3)
    samples = reference.rvs(size=test.draws, random_state=0).tolist()
    assert not fails(samples, reference)
    assert f"{stray} came up" in str(check([*samples, stray], reference))
    assert test.miss({stray: 1}) == 0
    space = {"gap": iter([*samples, *samples[1:], stray]).__next__}
    exec(test.as_test("gap()"), space)
    space["test_distribution"]()
    with pytest.raises(AssertionError, match=f"^{stray}$"):
        space["test_distribution"]()


def test_the_ends_of_a_gap_are_possible_and_a_leak_into_it_is_a_miss_like_any_other():
    assert not fails([0.0, 1.0, 2.0, 3.0] + [0.5, 2.5] * 5, GAPPED)
    test = randomness.margin_bounds(GAPPED, 1000, 0, 1)
    assert test.miss(stats.rv_histogram(([999, 2, 999], [0, 1, 2, 3]))) == pytest.approx(
        0.999**1000
    )
    assert '"gaps":[[1.0,2.0]]' in "".join(test.to_json().split())


def test_the_values_of_a_discrete_reference_with_gaps_keep_their_names():
    assert randomness.design(Evens(a=0, b=6)()).to_frame()["outcome"].tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize(
    ("reference", "mean", "sd"),
    [(stats.poisson(mean), mean, mean**0.5) for mean in (1e10, 1e16, 10**20)]
    + [(stats.gamma(1e12), 1e12, 1e6)],
    ids=range(4),
)
def test_a_huge_reference_is_binned_and_holds_its_false_alarms(reference, mean, sd):
    test, twin = randomness.design(reference, tolerance=0.06), stats.norm(float(mean), sd)  # alike
    edges = test._reference.edges
    expected = test.draws * twin.cdf(edges)
    assert test.to_frame()["expected"].to_numpy() == pytest.approx(expected, abs=0.5)
    assert test._reference.chances[-1] == pytest.approx(twin.sf(edges[-2]), rel=0.01)
    values = twin.rvs(test.draws, random_state=0).round()
    assert not fails(values, reference)
    assert fails(values + sd // 3, reference)
    figure = test.plot()
    figure.canvas.draw()
    ticks = [tick.get_text() for tick in figure.axes[0].get_xticklabels() if tick.get_text()]
    assert len(set(ticks)) == len(ticks) > 2
    assert test.to_frame()["outcome"].is_unique
    space = {"sample": iter(map(int, values)).__next__}
    exec(test.as_test(), space)
    space["test_distribution"]()


def test_whole_numbers_beyond_64_bits():
    rng = random.Random(0)
    assert not fails([rng.getrandbits(64) for _ in range(1000)], stats.randint(0, 2**64))
    assert fails([rng.getrandbits(63) for _ in range(1000)], stats.randint(0, 2**64))


def test_a_reference_that_scipy_cannot_add_up_says_so():
    with pytest.raises(ValueError, match="one by one"):
        check([1], stats.betabinom(10**6, 50, 50))


URL = "https://shop.example.com/api/v2/{}/products/listing/index.html?locale=en&currency=eur&page=1"


@pytest.mark.parametrize("pages", [3, 9, 40])
def test_long_outcomes_stay_apart_in_sentences_and_figures(pages):
    urls = [URL.format(f"shelf{i}") for i in range(pages)]
    verdict = check(urls[2:] * 2000, dict.fromkeys(urls, 1))
    assert "shelf0" in str(verdict)
    assert "shelf1" in str(verdict)
    figure = verdict.plot()
    figure.canvas.draw()
    ticks = [tick.get_text() for tick in figure.axes[0].get_xticklabels() if tick.get_text()]
    assert len(set(ticks)) == len(ticks) > 2
    stray = check([URL.format("attic")], dict.fromkeys(urls, 1))
    assert "attic" in str(stray)


@pytest.mark.parametrize("most", [8, 14, 60])
@pytest.mark.parametrize(
    "names",
    [
        ["x" * 90 + letter + "x" * 90 for letter in "ab"],
        ["x" * length for length in (100, 101, 102)],
        ["/".join(order) for order in itertools.permutations(letter * 40 for letter in "abcd")],
        ["short", URL, URL + "0"],
    ],
    ids=range(4),
)
def test_any_names_can_be_told_apart(names, most):
    cut = told_apart(names, most)
    assert len(set(cut)) == len(names)
    assert max(map(len, cut)) <= most


def test_a_function_in_the_explorer_is_checked_like_a_file():
    rng = random.Random(0)
    live = explorers.own_draws(
        lambda: "a" if rng.random() < 0.55 else "b", "a,1\nb,1", draws=10_000
    )
    assert live.result.outcome == "failed"
    assert "relative_error" not in live._code()


def test_the_worst_outcome_is_blamed_even_where_every_chance_underflows():
    draws = [1, 2, 3, 4, 5] * 7000 + [6] * 60_000 + [1] * 5000
    verdict = randomness.margin_bounds("d6", len(draws), 0, 0.01).check(draws)
    assert "6 came up 60,000 times" in verdict.answer.decision
