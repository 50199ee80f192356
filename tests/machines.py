"""Generated machines, each a function that gives the timings of some pairs, and a gate on them."""

import numpy as np

from howsure.regression._gate.gate import Gate
from howsure.regression._shared.rules import RARE, Rules


def log_normal(noise):
    return lambda rng, pairs: rng.lognormal(0, noise, (pairs, 2))


def drifting(rng, pairs):
    """It wanders and jumps, and the first run of a pair is 5% slower."""
    steps = rng.normal(0, 0.02, 2 * pairs) + (rng.random(2 * pairs) < 0.02) * rng.normal(
        0, 0.5, 2 * pairs
    )
    return np.exp(steps.cumsum()).reshape(pairs, 2) * [1.05, 1]


MACHINES = {
    "skewed: exponential on a floor": lambda rng, n: 1 + rng.exponential(0.1, (n, 2)),
    "heavy tails: Pareto": lambda rng, n: 1 + 0.05 * rng.pareto(1.2, (n, 2)),
    "a tenth of runs 3 times slower": lambda rng, n: (
        rng.lognormal(0, 0.02, (n, 2)) * np.where(rng.random((n, 2)) < 0.1, 3, 1)
    ),
    "ties: 5% noise in steps of 5%": lambda rng, n: rng.normal(20, 1, (n, 2)).round(),
    "two levels, 1 and 2": lambda rng, n: 1.0 + (rng.random((n, 2)) < 0.5),
    "drift, jumps and a slower first run": drifting,
}


def run_gate(machine, factor, tolerance, seed, *, higher=False, slow=(0, 1), most=None, **rules):
    """A trial in which the new version multiplies each value by a factor: its verdict and runs.

    `slow` is a share of its runs, and how many times slower those are besides.
    """
    rng, (share, times) = np.random.default_rng(seed), slow
    rules = Rules.checked(1e-10, tolerance=tolerance, **{"rare": RARE} | rules)
    gate, pairs = Gate("x", rules, rules.limits("x", "", higher)), (most or rules.max_runs) // 2
    values = rng.permuted(machine(rng, pairs), axis=1)  # the coin
    values[:, 1] *= factor * np.where(rng.random(pairs) < share, times, 1)
    for old, new in values:
        gate.record(old, new)
        if gate.settled:
            break
    return gate.verdict(), 2 * len(gate.pairs)
