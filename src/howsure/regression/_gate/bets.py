"""The five bets of the gate: one function for each row of the table in docs/regression-proofs.md.

Each gives the logs of the factors by which one pair multiplies the bet's wealth, one for each way
to bet. The names are those of "With a tolerance" in the proofs:

r       the pair's log ratio of new to old, in which higher is worse
delta   ln(1 + tolerance)
m       ln(1 + min_effect)
rho     the share of far slower runs that a pass rules out
N, O    1 if the new run, or the old one, is beyond a line; else 0
stakes  the five values of lambda
log_g   the log of g, which rises with x and has g(x) + g(-x) = 2
"""
# ruff: noqa: E741

from collections.abc import Callable

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.bets import STAKE_WEIGHTS, STAKES

LogG = Callable[[float], Floats]

MEAN = 1.5  # in deltas: the mean that a pass rules out
CUT = 10  # in deltas: the most that one pair counts toward that mean

# For each edition, the stakes of Few and Mean, and their weights. One far slower run costs a stake
# of 0.999 nearly all that it has, so the second edition stakes less. See "Editions".
STAKES_TO_PASS = {
    1: (STAKES, STAKE_WEIGHTS),
    2: (np.array([0.03, 0.1, 0.3, 0.7, 0.95]), np.array([0.01, 0.02, 0.08, 0.1, 0.79])),
}


def under(log_g: LogG, r: float, delta: float) -> Floats:
    """That the typical pair is under the tolerance. See "Misses"."""
    return log_g(delta - r)


def few(stakes: Floats, rho: float, N: int, O: int) -> Floats:
    """That fewer than rho of the runs have become far slower. See "Rare runs"."""
    return np.log1p(stakes * (rho - N + (1 - rho) * O) / (1 - rho))


def mean(stakes: Floats, r: float, delta: float) -> Floats:
    """That the mean pair is under 1.5 delta. See "The mean"."""
    u = cut(r, CUT * delta)
    return np.log1p(stakes * (MEAN * delta - u) / ((CUT - MEAN) * delta))


def worse(log_g: LogG, r: float, m: float) -> Floats:
    """That the typical pair is worse by more than min_effect. See "False alarms"."""
    return log_g(r - m)


def over(stakes: Floats, N: int, O: int) -> Floats:
    """That more new runs than old ones are beyond a line. See "False alarms"."""
    return np.log1p(stakes * (N - O))


def beyond(run: float, line: float) -> int:
    """N for the new run, and O for the old."""
    return 1 if run > line else 0


def cut(x: float, limit: float) -> float:
    """x, cut to between -limit and limit."""
    return max(-limit, min(x, limit))
