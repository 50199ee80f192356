"""The draws that `randomness.compare` takes, beside the two-sample DKW bound; and shuffles."""

import math
import random

import numpy as np
from timing import header, medians, row

from howsure.randomness import assert_shuffle, compare

TRIALS = 100
rng = np.random.default_rng(0)


def dkw(tolerance, rate):
    """Draws of each side: 2 exp(-n t²) bounds the false alarms, and Hoeffding the misses."""
    return math.ceil((math.log(2 / rate) ** 0.5 + math.log(1 / rate) ** 0.5) ** 2 / tolerance**2)


def uniform(shift=0.0):
    return lambda n: rng.random(n) + shift


def coin(heads=0.5):
    return lambda n: rng.choice(["heads", "tails"], n, p=[heads, 1 - heads])


def die(n):
    return rng.integers(1, 7, n)


def words(letter, kinds):
    return lambda n: [f"{letter}{i}" for i in rng.integers(0, kinds, n).tolist()]


def with_nans(chance):
    return lambda n: np.where(rng.random(n) < chance, np.nan, rng.normal(size=n))


def faces(sides):
    return lambda n: rng.integers(0, sides, n)


header("Two samplers, by default", "samplers", "trials", "failed", "draws")
for name, old, new, trials in [
    ("200 labels, none in common", words("w", 200), words("x", 200), TRIALS),
    ("a NaN in 1% of draws", with_nans(0), with_nans(0.01), TRIALS),
    ("a d100 that never rolls 100", faces(100), faces(99), TRIALS),
    ("a drop of 1% that becomes 3%", coin(0.01), coin(0.03), TRIALS),
    ("a byte modulo 10", faces(10), lambda n: faces(256)(n) % 10, 10),
    ("a byte modulo 36", faces(36), lambda n: faces(256)(n) % 36, 10),
    ("two fair d100", faces(100), faces(100), 10),
]:
    results = [compare(old, new) for _ in range(trials)]
    failed = sum(each.outcome == "failed" for each in results)
    row(name, trials, failed, f"{np.mean([each.new_draws for each in results]):,.0f}")

header(
    "Two samplers, with a tolerance",
    "samplers",
    "tolerance",
    "rates",
    "passed",
    "draws",
    "DKW",
    "ratio",
)
for name, old, new, tolerance, rate in [
    ("continuous, alike", uniform(), uniform(), 0.05, 1e-9),
    ("dice, alike", die, die, 0.05, 1e-9),
    ("coins, alike", coin(), coin(), 0.05, 1e-9),
    ("continuous, off by 0.025", uniform(), uniform(0.025), 0.05, 1e-9),
    ("continuous, off by 0.05", uniform(), uniform(0.05), 0.05, 1e-9),
    ("coins, off by 0.05", coin(), coin(0.55), 0.05, 1e-9),
    ("continuous, off by 0.2", uniform(), uniform(0.2), 0.05, 1e-9),
    ("continuous, alike", uniform(), uniform(), 0.1, 1e-6),
    ("continuous, alike", uniform(), uniform(), 0.1, 1e-3),
    ("continuous, off by 0.1", uniform(), uniform(0.1), 0.1, 1e-3),
]:
    results = [
        compare(old, new, tolerance=tolerance, false_alarm=rate, miss=rate) for _ in range(TRIALS)
    ]
    draws, bound = np.mean([each.new_draws for each in results]), dkw(tolerance, rate)
    passed = f"{sum(map(bool, results)) / TRIALS:.0%}"
    row(
        name,
        tolerance,
        f"{rate:.0e}",
        passed,
        f"{draws:,.0f}",
        f"{bound:,}",
        f"{draws / bound:.2f}",
    )

header("A fair shuffle", "items", "shuffles", "time over a bare loop of them")
for items in 5, 52:
    calls = []
    assert_shuffle(lambda deck, calls=calls: calls.append(random.shuffle(deck)), range(items))
    ours, bare = medians(
        lambda items=items: assert_shuffle(random.shuffle, range(items)),
        lambda items=items, calls=calls: [random.shuffle([*range(items)]) for _ in calls],
        repeats=3,
    )
    row(items, f"{len(calls):,}", f"{ours / bare:.1f}")
