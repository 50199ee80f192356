"""How often one test fails one case: worked out, or counted in trials with an exact interval."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln as log_beta
from scipy.special import ndtri, xlog1py, xlogy

from howsure._stats.binomial_sample import rate_limits
from howsure.randomness._bounds.result import Bounds, passing
from howsure.randomness._exact.result import ExactDistribution
from howsure.randomness._rating.cases import Case

# The intervals may be wrong 5% of the time in all: this often at the planned end, and at a stop.
CONFIDENCE = 0.95
DOUBT_AT_THE_END, DOUBT_AT_A_STOP = 0.049, 0.001


@dataclass(frozen=True)
class Chance:
    """A chance as best it is known, and the most that it may be."""

    value: float  # NaN if no trial was judged
    most: float
    times: int = 0  # how often it happened in trials


@dataclass(frozen=True)
class Rate:
    """How a test fares on a case. Both chances are kept, so that a tiny one keeps its digits."""

    fails: Chance
    passes: Chance
    method: str  # "exact", "bound", "simulated" or, for a test of every path, "certain"
    draws: float = 0  # in a run, on average
    seconds: float = math.nan  # likewise
    errors: int = 0
    error: tuple[str, str] = ("", "")  # the kind and the message of the first

    @property
    def runs(self) -> int:
        """The trials that ended in a pass or a failure."""
        return self.fails.times + self.passes.times

    @property
    def low(self) -> float:
        """The least that the chance of failing may be."""
        return self.fails.value if self.method == "exact" else 1 - self.passes.most


def of_bounds(test: Bounds, case: Case) -> Rate:
    """The rate of bounds on a case whose chances are known."""
    chances, outside = case.chances_in(test._reference)
    box, work = test._box, math.inf if test.exact else 0
    passes = passing(box, chances, outside, work)
    fails = 1 - passes
    if chances.any() and outside < 1 and (passes > 0.99 or not test.exact):
        strays = -math.expm1(box.draws * math.log1p(-outside))
        fails = strays + (1 - strays) * box.fails(chances / chances.sum(), work)
    method = "exact" if test.exact else "bound"
    return Rate(Chance(fails, fails), Chance(passes, passes), method, test.draws)


def of_every_path(test: ExactDistribution, case: Case) -> Rate:
    """A test that compares exact chances fails whatever differs, and nothing else."""
    passes = float(case.listed == dict(test))
    return Rate(Chance(1 - passes, 1 - passes), Chance(passes, passes), "certain")


def counted(times: int, runs: int, *, stopped: bool) -> Chance:
    """The chance of what happened so many times. Its ceiling is one end of a two-sided interval."""
    if times == runs:
        return Chance(1.0 if runs else math.nan, 1.0, times)
    if stopped:
        return Chance(times / runs, _ceiling_at_any_stop(times, runs), times)
    _, ceiling = rate_limits(times, runs, DOUBT_AT_THE_END / 2)
    return Chance(times / runs, float(ceiling), times)


def _ceiling_at_any_stop(times: int, runs: int) -> float:
    """Robbins's: a chance is ruled out once an even mixture of all chances fits far better."""
    mixture = log_beta(times + 1, runs - times + 1)
    low, high = times / runs, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        fit = xlogy(times, middle) + xlog1py(runs - times, -middle)
        if fit - mixture > math.log(DOUBT_AT_A_STOP):
            low = middle
        else:
            high = middle
    return high


def runs_for(within: float) -> int:
    """A round number of trials whose interval reaches no farther than this, whatever comes up."""
    tail = DOUBT_AT_THE_END / 2
    least = (ndtri(tail) / 2 / within) ** 2  # by the normal curve
    step = 10 ** max(0, math.floor(math.log10(least)) - 1)
    runs = step * math.ceil(least / step)
    while True:
        # The interval is widest near the middle, and its two ends mirror each other.
        times = np.linspace(1, runs, min(runs, 5000)).round()
        lowest, _ = rate_limits(times, runs, tail)
        if (times / runs - lowest).max() <= within:
            return int(runs)
        runs += step
