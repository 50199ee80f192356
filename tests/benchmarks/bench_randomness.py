"""What designs and exact distributions cost, beside other bounds and a bare loop."""

import itertools
import math
import random
from collections import Counter

import numpy as np
from timing import header, medians, row

from howsure.randomness import assert_distribution, design, exact_distribution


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
