"""What the default test and designs cost and catch, beside other bounds and a bare loop."""

import itertools
import math
import random
from collections import Counter

import numpy as np
from timing import header, medians, row

from howsure._stats.distributions import Reference
from howsure.randomness import assert_distribution, check, design, exact_distribution
from howsure.randomness._bounds.design import fitted


def best_three(rng=random):
    dice = [rng.randint(1, 6), rng.randint(1, 6), rng.randint(1, 6), rng.randint(1, 6)]
    return sum(dice) - min(dice)


dice = Counter(sum(sorted(roll)[1:]) for roll in itertools.product(range(1, 7), repeat=4))
three = Counter(map(sum, itertools.product(range(1, 7), repeat=3)))
gap = np.cumsum([three[k] / 216 - dice[k] / 1296 for k in range(3, 19)]).max()
dkw = math.ceil(2 * math.log(2 / 1e-9) / gap**2)
header("Dice against three dice, both rates 1e-9", "method", "draws")
row("design", design(dice, wrong=three).draws)
row("the DKW inequality", dkw)

header("The default test", "reference", "draws", "blind spot, as a fraction of the rarest chance")
for name, reference in {
    "a coin": dict.fromkeys(range(2), 1),
    "a die": dict.fromkeys(range(6), 1),
    "10 equal outcomes": dict.fromkeys(range(10), 1),
    "100 equal outcomes": dict.fromkeys(range(100), 1),
    "1,000 equal outcomes": dict.fromkeys(range(1000), 1),
    "the best three of four dice": dice,
    "a jackpot of 1 in 100,000": {0: 99_999, 1: 1},
}.items():
    weights = np.array([*reference.values()]) / sum(reference.values())
    rng = np.random.default_rng(0)
    needed = 1 + check([max(reference, key=reference.get)], reference).more_draws
    spot = check(rng.choice([*reference], needed, p=weights), reference).bounds.blind_spot()
    row(name, f"{needed:,}", f"{(spot['highest'] / spot['chance']).max() - 1:.1%}")

header("A random byte modulo k passes at most", "k", "counts", "running totals", "a design")
for sides in 6, 10, 36, 62, 100:
    reference = dict.fromkeys(range(sides), 1)
    biased = np.bincount(np.arange(256) % sides) / 256
    misses = []
    for cumulative, rate in (False, 1e-9 / 4), (True, 1e-9 / 4), (False, 1e-9):
        box = fitted(Reference.of(reference), 10**6, cumulative, rate, 1e-9)._box
        misses.append(f"{box.passes(biased, work=0):.0e}")
    row(sides, *misses)

draws = design(dice).draws
even, zipf = dict.fromkeys(range(1000), 1), {i: 1 / (i + 1) for i in range(1000)}
jobs = {
    "exact_distribution of the dice": lambda: exact_distribution(best_three),
    "design: dice against three dice": lambda: design(dice, wrong=three),
    "design: 1,000 outcomes, one missing": lambda: design(even, wrong=dict.fromkeys(range(999), 1)),
    "design: 1,000 uneven outcomes, tolerance 0.01": lambda: design(zipf, tolerance=0.01),
    "assert_distribution on the dice": lambda: assert_distribution(best_three, dice),
    f"baseline: a bare loop of the whole test's {draws:,} draws": lambda: [
        best_three() for _ in range(draws)
    ],
}
times = medians(*jobs.values(), repeats=5)
header("Time", "job", "ms", "over the baseline")
for name, seconds in zip(jobs, times, strict=True):
    row(name, f"{1e3 * seconds:.0f}", f"{seconds / times[-1]:.2f}")
