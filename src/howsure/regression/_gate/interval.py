"""The size of a gate's change. See "The interval" in docs/regression-proofs.md."""

import math

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import SHIFT_WEIGHTS, shift_gains
from howsure.regression._gate.gate import Gate

RULED_OUT = math.log(40)  # Two ends, each wrong at most 1 time in 40, make 95%.


def interval(gate: Gate) -> tuple[float, float]:
    """The changes, as shares of the old value, that the gate's own bets leave standing at 95%."""
    history = np.array(gate.history)
    r, noise = history[:, :1], history[:, 1:]  # columns, with a row for each pair
    best = _lowest_theta(r, noise, gate.delta)
    worst = -_lowest_theta(-r, noise, gate.delta)
    if gate.under.peak >= RULED_OUT:  # Under is the bet against theta = delta.
        worst = min(worst, gate.delta)
    low, high = sorted([gate.limits.sign * best, gate.limits.sign * worst])
    if high - low < 100 and high < 700:  # Wider than that says nothing, and exp would overflow.
        return math.expm1(low), math.expm1(high)
    return -math.inf, math.inf


def _lowest_theta(r: Floats, noise: Floats, delta: float) -> float:
    """Where g(r - theta) ceases to rule theta out, found by halving."""
    earlier_pairs = np.arange(len(r))[:, None]

    def ruled_out(theta: float) -> bool:
        gains = shift_gains(r - theta, delta, noise, earlier_pairs).sum(axis=0)
        return bool(np.logaddexp.reduce(np.log(SHIFT_WEIGHTS) + gains) >= RULED_OUT)

    low, high = r.min() - 10 * delta, r.max()
    if not ruled_out(low):
        return -math.inf
    while high - low > 1e-5 * delta + 1e-12:
        middle = (low + high) / 2
        if ruled_out(middle):
            low = middle
        else:
            high = middle
    return float(low)
