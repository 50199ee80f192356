"""The simpler test: only the mean and the standard deviation of the draws are checked."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from howsure._base.answer import Answer
from howsure._base.arguments import not_negative, whole
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, how_often, listed, percent
from howsure._stats.distributions import Distribution, named
from howsure.randomness._bounds.moments import EXPERIMENTS, Moments
from howsure.randomness._shared.limits import MAX_DRAWS

DOTS = 200  # of the simulated runs, for the figure
TIGHT = 1e-3  # A proved bound is quoted if it is below this; else the simulation says more.


@dataclass(frozen=True, eq=False)
class MomentBounds(Result):
    """A test that checks only the mean and the standard deviation of the draws.

    The standard deviation divides by the number of draws, as ``numpy.std`` does.

    Attributes
    ----------
    draws : int
        The number of draws that the test takes.
    mean_error, sd_error : float
        How far the mean and the standard deviation may be from those of the reference.
    seed : int
        The seed of the simulated runs.
    false_alarm_rate : float
        A proved upper bound on the chance of failing a correct function.
    """

    draws: int
    mean_error: float
    sd_error: float
    seed: int
    _reference: Moments = field(repr=False)
    _wrong: dict[str, Moments] = field(repr=False)

    @property
    def false_alarm_rate(self) -> float:
        """A proved upper bound on the chance of failing a correct function."""
        return self._proved(self._reference)[0]

    def miss(self, wrong: Distribution) -> float:
        """Return a proved upper bound on the chance of passing a function with a given fault.

        Parameters
        ----------
        wrong : mapping, str or SciPy distribution
            What the faulty function does, written like the reference.

        Returns
        -------
        float
            The function gets by no more often than this.
        """
        return self._proved(Moments.of("wrong", wrong))[1]

    def _limits(self) -> tuple[float, float, float, float]:
        mean, sd = self._reference.mean, self._reference.sd
        return (
            mean - self.mean_error,
            mean + self.mean_error,
            sd - self.sd_error,
            sd + self.sd_error,
        )

    def _proved(self, truth: Moments) -> tuple[float, float]:
        """Upper bounds on the chance that draws from `truth` fail, and that they pass."""
        left, right, low, high = self._limits()
        n = self.draws
        fails = truth.mean_below(left, n) + truth.mean_above(right, n)
        fails += truth.sd_below(low, n) + truth.sd_above(high, n)
        passes = min(
            truth.mean_above(left, n),
            truth.mean_below(right, n),
            truth.sd_above(low, n),
            truth.sd_below(high, n),
        )
        return min(1.0, fails), min(1.0, passes)

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        left, right, low, high = self._limits()
        rows = []
        for name, truth in [("a correct function", self._reference), *self._wrong.items()]:
            fails, passes = self._proved(truth)
            means, sds = truth.simulate(self.draws, self.seed)
            slack = 1e-12 * np.abs(truth.values).max()  # so that rounding does not decide a tie
            inside = (left - slack <= means) & (means <= right + slack)
            inside &= (low - slack <= sds) & (sds <= high + slack)
            rows.append(
                {
                    "function": name,
                    "mean": truth.mean,
                    "sd": truth.sd,
                    "fails_at_most": fails,
                    "passes_at_most": passes,
                    "passed_in_simulation": inside.mean(),
                    "simulated_means": means[:DOTS],
                    "simulated_sds": sds[:DOTS],
                }
            )
        return rows

    @property
    def answer(self) -> Answer:
        """What it says, as data: its false alarms, and how each wrong function fares."""
        correct, *wrong = self._rows
        fates = [f"“{row['function']}” {_fate(row, 'is caught')}" for row in wrong]
        return Answer(
            f"With the mean and standard deviation of {count(self.draws, 'draw')}, a correct "
            f"function {_fate(correct, 'fails')}.",
            f"{listed(fates, len(fates))}." if fates else "",
            question="How often will this test be wrong?",
            assumptions="Draws are independent.",
        )

    def to_frame(self) -> Frame:
        """A row a function: its moments, the proved bounds and the simulated pass rate.

        The other columns are what the figure plots: 200 simulated runs, and the limits that pass.
        """
        names = "least_mean", "most_mean", "least_sd", "most_sd"
        limits = dict(zip(names, self._limits(), strict=True))
        return frame([row | limits for row in self._rows])


def _fate(row: dict[str, Any], fails: str) -> str:
    """How a function fares in the test, as a predicate. `fails` is the verb for a failure."""
    if row["fails_at_most"] < TIGHT:
        return f"{fails} {how_often(row['fails_at_most'], bound=True)} (proved)"
    if row["passes_at_most"] < TIGHT:
        return f"passes {how_often(row['passes_at_most'], bound=True)} (proved)"
    failed = percent(round(1 - row["passed_in_simulation"], 12))
    return f"failed {failed} of {EXPERIMENTS:,} simulated runs"


def moment_bounds(
    reference: Distribution,
    draws: int,
    mean_error: float,
    sd_error: float,
    *,
    wrong: Any = (),
    seed: int = 0,
) -> MomentBounds:
    """Find out how often a test of the mean and the standard deviation is wrong.

    The rates are proved upper bounds, usually some 10 to 100 times the truth. Where neither bound
    is below 0.001, the sentence quotes 4,000 simulated runs instead.

    Parameters
    ----------
    reference : mapping, str or SciPy distribution
        What a correct function does: a mapping from each number to its weight, dice such as
        ``"4d6kh3"``, or a frozen SciPy distribution of up to 2,000 values, such as
        ``scipy.stats.binom(10, 0.5)``.
    draws : int
        The number of draws that the test takes, up to 100 million.
    mean_error, sd_error : float
        How far the mean and the standard deviation of the draws may be from those of the reference,
        in the units of the outcomes.
    wrong : distribution, list or mapping, optional
        The faults to try the test on: one distribution written like `reference`, a list of them, or
        a mapping from name to distribution.
    seed : int, default 0
        The seed of the simulated runs.

    Returns
    -------
    MomentBounds
        The test's error rates, for a correct function and for each wrong one.

    Examples
    --------
    >>> from howsure import randomness
    >>> die = dict.fromkeys(range(1, 7), 1)
    >>> print(randomness.moment_bounds(die, 2000, 0.2, 0.15, wrong={"loaded": die | {6: 3}}))
    With the mean and standard deviation of 2,000 draws, a correct function fails at most once in
    460,000 runs (proved). “loaded” passes less than once in 1,000 trillion runs (proved).
    """
    return MomentBounds(
        whole("draws", draws, 1, MAX_DRAWS, limit="the limit"),
        float(not_negative("mean_error", mean_error)),
        float(not_negative("sd_error", sd_error)),
        whole("seed", seed),
        Moments.of("reference", reference),
        {name: Moments.of(name, each) for name, each in named(wrong).items()},
    )
