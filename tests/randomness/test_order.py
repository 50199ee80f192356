"""Shuffles, and consecutive pairs."""

import functools
import itertools
import logging
import random
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from howsure.randomness import (
    assert_distribution,
    assert_shuffle,
    check,
    compare,
    design,
    explorers,
)

DIE = dict.fromkeys(range(1, 7), 1)


def naive(rng, deck):
    for i in range(len(deck)):
        j = rng.randrange(len(deck))
        deck[i], deck[j] = deck[j], deck[i]


def sattolo(rng, deck):
    for i in range(len(deck) - 1, 0, -1):
        j = rng.randrange(i)
        deck[i], deck[j] = deck[j], deck[i]


def random_comparison(rng, deck):
    return sorted(deck, key=functools.cmp_to_key(lambda a, b: rng.random() - 0.5))


def cut(rng, deck):
    """Every item is equally likely in every place."""
    at = rng.randrange(len(deck))
    return deck[at:] + deck[:at]


def passes(test, *args, **options):
    try:
        test(*args, **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("items", [3, 52])
@pytest.mark.parametrize("shuffle", [naive, sattolo, random_comparison, cut])
def test_the_famous_bad_shuffles_fail(shuffle, items):
    with pytest.raises(AssertionError, match=r"out of bounds.*at most once in 1 billion runs"):
        assert_shuffle(
            functools.partial(shuffle, random.Random(0)),
            range(items),
            tolerance=1 / (3 * items + 20),
        )


def test_the_default_fails_a_shuffle_that_takes_six_bits_modulo_the_items():
    rng = np.random.default_rng(0)
    orders = np.tile(np.arange(12), (200_000, 1))
    rows = np.arange(len(orders))
    for i in range(11, 0, -1):
        j = rng.integers(0, 64, len(orders)) % (i + 1)
        orders[rows, i], orders[rows, j] = orders[rows, j], orders[rows, i]
    made = iter(orders.tolist())
    assert not passes(assert_shuffle, lambda deck: next(made), range(12))


def test_the_naive_swap_is_beyond_the_widest_default_blind_spot():
    for n in range(3, 201):
        places = np.eye(n)  # each item's chance of each place, swap by swap
        for i in range(n):
            places = places * (1 - 1 / n) + places[:, [i]] / n
            places[:, i] = 1 / n
        assert np.abs(places - 1 / n).max() > 1 / (3 * n + 20)


def test_a_shuffle_keeps_both_rates():
    rng, loose = random.Random(0), {"tolerance": 0.2, "false_alarm": 0.2, "miss": 0.2}

    def lazy(deck):  # The first stays first with chance 0.7, where 0.5 is right.
        return deck if rng.random() < 0.7 else deck[::-1]

    assert sum(passes(assert_shuffle, rng.shuffle, "abc", **loose) for _ in range(40)) >= 32
    assert sum(passes(assert_shuffle, lazy, "ab", **loose) for _ in range(40)) <= 8


def test_a_shuffle_that_reaches_only_half_the_orders_is_in_the_blind_spot(caplog):
    rng = random.Random(0)

    def even(deck):
        rng.shuffle(deck)
        if sum(a > b for a, b in itertools.combinations(deck, 2)) % 2:
            deck[:2] = deck[1::-1]

    with caplog.at_level(logging.INFO, "howsure"):
        assert_shuffle(even, range(6), tolerance=0.04)
    assert "any pattern among three or more items" in caplog.text


@dataclass
class Card:
    rank: int


def test_shuffles_and_items_as_people_write_them():
    rng, numpy = random.Random(0), np.random.default_rng(0)
    cards = [*map(Card, range(4))]
    assert_shuffle(rng.shuffle, cards, tolerance=0.2)
    assert cards == [*map(Card, range(4))]
    assert_shuffle(numpy.permutation, [[1, 2], [3, 4], [5, 6]], tolerance=0.2)
    assert_shuffle(lambda deck: "".join(rng.sample(deck, 4)), "abcd", tolerance=0.2)


@pytest.mark.parametrize(
    ("shuffle", "items", "error", "said"),
    [
        (lambda deck: deck[1:], "abc", AssertionError, "lost 'a'"),
        (lambda deck: ["a", "a", "c"], "abc", AssertionError, "lost 'b'"),
        (lambda deck: [*deck, "z"], "abc", AssertionError, "added an item"),
        (lambda deck: None, "abc", AssertionError, "out of bounds"),
        (lambda deck: 1, "abc", ValueError, "return the new order"),
        (lambda: None, "abc", ValueError, "must take a list"),
        (random.shuffle, "aab", ValueError, "items has repeats"),
        (random.shuffle, 52, ValueError, r"such as range\(52\)"),
        (random.shuffle, range(201), ValueError, "from 2 to 200"),
    ],
)
def test_a_broken_shuffle_or_bad_input_is_named(shuffle, items, error, said):
    with pytest.raises(error, match=said):
        assert_shuffle(shuffle, items)


def test_a_cycle_fails_as_a_die_unless_the_verdict_says_that_order_was_not_tested():
    for options in {}, {"tolerance": 0.1}, {"wrong": DIE | {6: 2}}:
        with pytest.raises(AssertionError, match="consecutive pairs"):
            assert_distribution(lambda: [*DIE] * 1000, DIE, **options)
    bounds = design(DIE, tolerance=0.1)
    for verdict in (
        check([*DIE] * 500, DIE, tolerance=0.1, pairs=False),
        bounds.check(itertools.cycle(DIE).__next__),
        compare([*DIE] * 1000, random.Random(0).choices([*DIE], k=6000), tolerance=0.1),
    ):
        assert verdict.passed
        assert "order was not tested" in verdict.answer.decision
    verdict = check([*DIE] * 500, DIE)
    assert "(1, 2): seen 500 times" in str(verdict)
    assert verdict.plot().axes[0].get_xlabel() == "consecutive pair"


@pytest.mark.parametrize(
    "reference", [stats.randint(1, 7), stats.norm(), stats.poisson(3), stats.randint(0, 500)]
)
@pytest.mark.parametrize("start", [0, 1])
def test_pairs_pass_independent_draws_and_see_repeats_at_either_offset(reference, start):
    draws = reference.rvs(25_000, random_state=0)
    assert "in consecutive pairs" in str(check(draws, reference, tolerance=0.2))
    draws[start + 1 :: 10] = draws[start::10]
    assert check(draws, reference, tolerance=0.2, pairs=False).passed
    assert check(draws, reference).outcome == "failed"


def test_pairs_and_counts_share_the_false_alarms():
    rng, coin = np.random.default_rng(0), {0: 1, 1: 1}
    verdicts = [check(rng.integers(0, 2, 400), coin, false_alarm=0.4) for _ in range(100)]
    assert 0.1 < np.mean([verdict.outcome == "failed" for verdict in verdicts]) <= 0.4
    assert verdicts[0].bounds.false_alarm_rate <= 0.2


def test_the_blind_spot_of_pairs_holds_and_its_worst_cases_pass():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 6, (2, 8000))
    triples = np.column_stack([a, b, (a + b) % 6]).ravel() + 1
    said = check(triples, DIE, tolerance=0.1).answer.assumptions
    assert "so could a longer pattern" in said
    off = float(re.search(r"([\d.]+)% it is caught", said)[1]) / 100 - 1 / 36
    chances = np.full((6, 6), 1 / 36)
    chances[:2, :2] += [[off, -off], [-off, off]]  # Each face keeps its chance.
    pairs = np.divmod(rng.choice(36, 12_000, p=chances.ravel()), 6)
    assert check(np.column_stack(pairs).ravel() + 1, DIE).outcome == "failed"


@pytest.mark.parametrize("sides", [12, 20, 100])
def test_many_outcomes_fail_if_odd_and_even_take_turns(sides):
    rng, die = np.random.default_rng(0), dict.fromkeys(range(1, sides + 1), 1)
    rolls = 2 * rng.integers(0, sides // 2, 10_000) + np.arange(10_000) % 2 + 1
    assert check(rolls, die, tolerance=0.1).outcome == "failed"
    assert check(rng.permutation(rolls), die, tolerance=0.1).passed


def test_a_pattern_inside_the_groups_passes_and_the_verdict_says_that_it_saw_only_groups():
    hundreds, ones = np.random.default_rng(0).integers(0, 10, (2, 10_000))
    draws = 100 * hundreds + 10 * (np.arange(10_000) % 10) + ones
    verdict = check(draws, dict.fromkeys(range(1000), 1), tolerance=0.1)
    assert verdict.passed
    assert "pairs of groups" in verdict.answer.decision


def test_both_groupings_share_the_false_alarms_of_the_pairs():
    die = dict.fromkeys(range(20), 1)
    failed = check([*die] * 500, die, false_alarm=0.4)
    assert 0.025 < failed.bounds._box.fails(failed.bounds._reference.chances, work=0) <= 0.4 / 8


def test_pairs_too_few_to_fail_are_not_said_to_pass():
    flips, coin = [0, 1] * 12, {0: 1, 1: 1}
    assert check(flips, coin, tolerance=0.9, pairs=True).outcome == "no answer"
    assert "order was not tested" in str(check(flips, coin, tolerance=0.9))


def test_an_impossible_draw_among_those_made_for_the_pairs_fails():
    draws = iter([*np.random.default_rng(0).integers(1, 7, 20_000), 7])
    with pytest.raises(AssertionError, match="7 came up"):
        assert_distribution(draws.__next__, DIE, tolerance=0.2, pairs=True)


SORTS = {
    "rising": sorted,
    "falling": lambda draws: sorted(draws, reverse=True),
    "as text": lambda draws: sorted(draws, key="{:.17f}".format),
    "tally": lambda draws: list(Counter(draws).elements()),
}


@pytest.mark.parametrize(
    ("reference", "sort"),
    [
        *itertools.product([stats.poisson(8), stats.randint(0, 3000)], SORTS),
        (stats.norm(), "rising"),
        (stats.expon(scale=0.5), "as text"),
    ],
)
def test_sorted_draws_are_judged_by_their_counts_alone(reference, sort):
    draws = SORTS[sort](reference.rvs(5000, random_state=0).tolist())
    verdict = check(draws, reference, tolerance=0.2)
    assert verdict.passed
    assert "order was not tested" in verdict.answer.decision
    assert check(draws, reference, tolerance=0.2, pairs=True).outcome == "failed"
    median = reference.median()
    lower_half = [draw for draw in draws if draw <= median]
    assert check(lower_half, reference, tolerance=0.2).outcome == "failed"


def test_a_tally_of_words_passes_in_hand_and_fails_from_a_live_sampler():
    coin = {"heads": 1, "tails": 1}

    def tally(n):
        return ["tails"] * (n // 2) + ["heads"] * (n - n // 2)

    assert check(tally(2000), coin, tolerance=0.2).passed
    with pytest.raises(AssertionError, match="consecutive pairs"):
        assert_distribution(tally, coin, tolerance=0.2)
    live = explorers.own_draws(iter(tally(2000)).__next__, "heads: 1\ntails: 1", draws=2000)
    assert live.result.outcome == "failed"


def test_draws_that_never_repeat_or_that_stick_are_not_taken_for_a_tally():
    rng = np.random.default_rng(0)
    assert check(rng.random(2500).repeat(2), stats.uniform()).outcome == "failed"
    drifting = np.cumsum(rng.integers(0, 2**29, 5000)) % 2**32
    assert check(drifting, stats.randint(0, 2**32)).outcome == "failed"
