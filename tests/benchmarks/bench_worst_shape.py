"""The random shape with k = 0.05 that the trial most often misses."""

import numpy as np
from distributions import GRID, k_of, random_family, run_trial, sized
from timing import header, row

SHAPES = 100
rng = np.random.default_rng(11)


def found(pair, wanted, trials, false_alarm):
    verdicts = [run_trial(*pair, rng, false_alarm=false_alarm)[0] for _ in range(trials)]
    return np.mean([verdict in wanted for verdict in verdicts])


def described(draw):
    """The shares on each whole value, and spread between them."""
    values = draw(GRID)
    cells, counts = np.unique(np.floor(values) + 0.5 * (values % 1 > 0), return_counts=True)
    places = [f"in {c - 0.5:g} to {c + 0.5:g}" if c % 1 else f"at {c:g}" for c in cells]
    return ", ".join(f"{n / len(GRID):.0%} {at}" for n, at in zip(counts, places, strict=True))


header(f"The worst of {SHAPES} random shapes", "claim", "found in 1,000 trials", "old", "new")
for claim, side, wanted in [
    ("k = 0.05, as any change", None, {"increase", "decrease", "both"}),
    ("one-sided k = 0.05, as an increase", 1, {"increase", "both"}),
]:
    pairs = []
    while len(pairs) < SHAPES:
        if k_of(*(family := random_family(rng))(0.999), side) > 0.051:
            pairs.append(sized(family, 0.05, side))
    # Misses come early, so screening may stop at weak evidence. The worst is then measured afresh.
    for trials, keep in (40, 15), (150, 4), (400, 1):
        pairs = sorted(pairs, key=lambda pair: found(pair, wanted, trials, 0.05))[:keep]
    row(claim, f"{found(pairs[0], wanted, 1000, 1e-10):.1%}", *map(described, pairs[0]))
