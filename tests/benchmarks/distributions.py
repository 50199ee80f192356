"""Pairs of distributions with a known k, the trial run on them, and the baseline rule."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from howsure.regression._gate.shapes import Value
from howsure.regression._shared.rules import Rules

GRID = (np.arange(20_000) + 0.5) / 20_000

# Each family gives the old and the new quantile functions for a size of change.
FAMILIES = {
    "shift": lambda s: (ndtri, lambda u: ndtri(u) + 3 * s),
    "spread": lambda s: (ndtri, lambda u: ndtri(u) * np.exp(6 * s)),
    "narrowing": lambda s: (ndtri, lambda u: ndtri(u) * np.exp(-6 * s)),
    "skew": lambda s: (ndtri, lambda u: np.expm1((1e-6 + 30 * s) * ndtri(u)) / (1e-6 + 30 * s)),
    "some runs far slower": lambda s: (
        lambda u: u,
        lambda u: np.where(u > 1 - s, 100 + u, u / (1 - s)),
    ),
    "a constant that sometimes jumps": lambda s: (np.zeros_like, lambda u: 1.0 * (u > 1 - s)),
    "two values": lambda s: (lambda u: 1.0 * (u > 0.8), lambda u: 1.0 * (u > 0.8 - s)),
    "small counts": lambda s: (
        lambda u: np.floor(-np.log1p(-u)),
        lambda u: np.floor(-np.log1p(-u) * (1 + 5 * s)),
    ),
}


def k_of(old, new, side=None):
    """The integral of (G - F)^2 dF; with a side of 1 or -1, of the increase or decrease alone."""
    x, y = np.sort(old(GRID)), np.sort(new(GRID))
    gap = (x.searchsorted(x, "right") - y.searchsorted(x, "right")) / len(x)
    return float(np.mean((gap if side is None else (side * gap).clip(0)) ** 2))


def sized(family, k, side=None):
    """The member of a family that has this k."""
    size = brentq(lambda s: k_of(*family(s), side) - k, 0, 0.999, xtol=1e-5) if k else 0
    return family(size + 2e-5 * bool(k))


def random_family(rng):
    """Old is a random mix of atoms and stretches; new moves toward another such mix."""

    def mix():
        parts = rng.integers(1, 6)
        edges = np.concatenate([[0], np.cumsum(rng.dirichlet(np.ones(parts)))])
        starts = rng.integers(0, 6, parts)
        widths = rng.choice([0, 0, 1, 3], parts)

        def draw(u):
            part = np.minimum(edges.searchsorted(u, "right") - 1, parts - 1)
            return starts[part] + widths[part] * (u - edges[part]) / np.diff(edges)[part]

        return draw

    old, other = mix(), mix()

    def family(s):
        return old, lambda u: np.where(
            u < s, other(u / max(s, 1e-9) % 1), old((u - s) / (1 - s) % 1)
        )

    return family


def run_trial(old, new, rng, k=0.05, false_alarm=1e-10):
    """One trial at the default budget: its verdict and its runs."""
    value = Value(Rules(false_alarm, k, 0))
    while not value.settled and len(value.pairs) < 100 / k:
        for pair in zip(old(rng.random(50)).tolist(), new(rng.random(50)).tolist(), strict=True):
            if not value.settled:
                value.record(*pair)
    return value.verdict(), 2 * len(value.pairs)


def run_baseline(old, new, rng):
    """RegressionTests.jl's rule: whether it reports a change, and its runs. Ties fall at random."""
    x, y = old(rng.random(300)), new(rng.random(300))
    for n, t in (45, 0.005), (75, 0.007), (120, 0.008), (300, 0.014):
        order = np.lexsort([rng.random(2 * n), np.concatenate([x[:n], y[:n]])])
        if np.sum(np.cumsum(np.where(order < n, 1, -1)) ** 2) < 4 * t * n**3 + n:
            return False, 2 * n
    return True, 600
