"""Shuffles, and consecutive pairs."""

import functools
import itertools
import logging
import random
import re
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from howsure.randomness import assert_distribution, assert_shuffle, check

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
        assert_shuffle(functools.partial(shuffle, random.Random(0)), range(items))


def test_a_fair_deck_passes_and_the_naive_swap_is_beyond_its_blind_spot(caplog):
    with caplog.at_level(logging.INFO, "howsure"):
        assert_shuffle(random.Random(0).shuffle, range(52))
    assert "may be off by up to 0.0057" in caplog.text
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
        assert_shuffle(even, range(6))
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


def test_a_cycle_passes_as_a_die_only_without_pairs():
    assert_distribution(itertools.cycle(DIE).__next__, DIE)
    with pytest.raises(AssertionError, match="consecutive pairs"):
        assert_distribution(itertools.cycle(DIE).__next__, DIE, pairs=True)
    verdict = check([*DIE] * 500, DIE, pairs=True)
    assert "(1, 2): seen 500 times" in str(verdict)
    assert verdict.plot().axes[0].get_xlabel() == "consecutive pair"


@pytest.mark.parametrize(
    "reference", [stats.randint(1, 7), stats.norm(), stats.poisson(3), stats.randint(0, 500)]
)
@pytest.mark.parametrize("start", [0, 1])
def test_pairs_pass_independent_draws_and_see_repeats_at_either_offset(reference, start):
    draws = reference.rvs(25_000, random_state=0)
    assert "Consecutive pairs passed too" in str(check(draws, reference, pairs=True))
    draws[start + 1 :: 10] = draws[start::10]
    assert check(draws, reference).passed
    assert check(draws, reference, pairs=True).outcome == "failed"


def test_pairs_and_counts_share_the_false_alarms():
    rng, coin = np.random.default_rng(0), {0: 1, 1: 1}
    verdicts = [
        check(rng.integers(0, 2, 400), coin, false_alarm=0.4, pairs=True) for _ in range(150)
    ]
    assert 0.15 < np.mean([not verdict for verdict in verdicts]) <= 0.4
    assert verdicts[0].bounds.false_alarm_rate <= 0.2


def test_the_blind_spot_of_pairs_holds_and_its_worst_cases_pass():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 6, (2, 8000))
    triples = np.column_stack([a, b, (a + b) % 6]).ravel() + 1
    said = str(check(triples, DIE, pairs=True))
    assert "a longer pattern may go unnoticed" in said
    off = float(re.search(r"pair's chance may be off by roughly ([\d.]+),", said)[1])
    chances = np.full((6, 6), 1 / 36)
    chances[:2, :2] += [[off, -off], [-off, off]]  # Each face keeps its chance.
    pairs = np.divmod(rng.choice(36, 12_000, p=chances.ravel()), 6)
    assert not check(np.column_stack(pairs).ravel() + 1, DIE, pairs=True)
    tens, ones = rng.integers(0, 10, 25_000), np.arange(25_000) % 10
    assert "one inside a group" in str(
        check(10 * tens + ones, dict.fromkeys(range(100), 1), pairs=True)
    )


def test_pairs_too_few_to_fail_earn_no_pass():
    assert check([0, 1] * 20, {0: 1, 1: 1}, false_alarm=1e-11, pairs=True).outcome == "no answer"


def test_an_impossible_draw_among_those_made_for_the_pairs_fails():
    draws = iter([*np.random.default_rng(0).integers(1, 7, 20_000), 7])
    with pytest.raises(AssertionError, match="7 came up"):
        assert_distribution(draws.__next__, DIE, tolerance=0.2, pairs=True)
