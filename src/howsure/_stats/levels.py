"""How well a change explains some results, when the levels before and after it are unknown.

Each row of `changed` is a hypothesis: which results come from changed builds. Row 0 is "none do".
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from howsure._stats.arrays import Floats

TINY = 1e-300

# Failure rates are sin² of an angle, for noise is about the same at every angle. The grid is
# finest near "never" and "always".
ANGLES = np.pi / 4 * (1 - np.cos(np.linspace(0, np.pi, 49)))
RATES = np.sin(ANGLES) ** 2
LOG_CHANCES = np.log(np.stack([RATES, RATES[::-1]]) + TINY)  # of a failure, and of a pass
TAILS = 5  # the degrees of freedom of a metric's noise: few, so that an outlier proves little
CAUTION = 0.8  # the weight of a score, for real noise never has just the shape assumed
SMALLEST_STEP = 0.6  # of a metric, in scales of its noise; about half a standard deviation


@dataclass(frozen=True)
class Fit:
    """Each array has a row a hypothesis, and a column for a rise and one for a fall."""

    log_evidence: Floats
    high: tuple[Floats, Floats]  # the chance, before and after, that a run fails or scores high


def rate_prior(never: float, always: float) -> Floats:
    """Jeffreys' prior on a failure rate, with extra weight on the two ends."""
    weights: Floats = np.gradient(ANGLES) / np.gradient(ANGLES).sum() * (1 - never - always)
    weights[[0, -1]] += never, always
    return weights


@functools.lru_cache(8)
def rate_pairs(rarest: float, good_never_fails: bool) -> Floats:
    """The prior of a change, by direction, rate before and rate after.

    More weight on "never fails" would save runs when it is true, but when it is not, the stray
    failure of a good build would too often be taken for proof.
    """
    far = ANGLES[None, :] - ANGLES[:, None] >= np.arcsin(np.sqrt(rarest))
    if good_never_fails:  # Now only passes can mislead, so lean toward rare failures.
        rise = np.outer(rate_prior(1, 0), rate_prior(0, 0.04) / (ANGLES + 0.1)) * far
        return np.stack([rise / rise.sum(), np.zeros_like(rise)])
    root = np.r_[0, np.sin((ANGLES[1:] + ANGLES[:-1]) / 2), 1]  # of the edges between the rates
    low, high = np.diff((3 * root - root**3) / 2), np.diff(root)  # Beta(0.5, 2) and Beta(0.5, 1)
    rise = np.outer(0.97 * low + 0.03 * rate_prior(1, 0), high) * far
    rise *= 0.85 / rise.sum()
    rise[0, -1] += 0.15  # a test that is not flaky after all
    return np.stack([0.9 * rise, 0.1 * rise.T])


def rate_likelihood(fails: Floats, runs: Floats) -> tuple[Floats, Floats]:
    """For each count, the likelihood of every rate as a share of the best, and the best's log."""
    logs = np.column_stack([fails, runs - fails]) @ LOG_CHANCES
    best = logs.max(axis=1, keepdims=True)
    return np.exp(np.maximum(logs - best, -300)), best


STEADY = rate_prior(0.3, 0.2)  # the prior of a rate that does not change


def fit_rates(changed: NDArray[np.bool_], fails: Floats, runs: Floats, pairs: Floats) -> Fit:
    """Pass or fail, from the counts of each tested build: a sum over every pair of rates."""
    new_fails, new_runs = changed @ fails, changed @ runs
    old, old_log = rate_likelihood(fails.sum() - new_fails, runs.sum() - new_runs)
    new, new_log = rate_likelihood(new_fails, new_runs)
    by_new, by_old = (old @ pairs) * new, (new @ pairs.transpose(0, 2, 1)) * old
    by_new[:, 0] = by_old[:, 0] = STEADY * old[0] / 2
    evidence = by_new.sum(axis=2).T + TINY
    rates = (by_old @ RATES).T / evidence, (by_new @ RATES).T / evidence
    return Fit(np.log(evidence) + old_log + new_log, rates)


def step_density(step: Floats) -> Floats:
    """The prior of a metric's step, in scales of its noise: most likely 2, and heavy-tailed."""
    return np.where(np.abs(step) < SMALLEST_STEP, 0, 4 / np.pi * (step / (4 + step**2)) ** 2)


def noise_likelihood(distance: Floats) -> Floats:
    """The log density of Student's t, less a constant."""
    return -(TAILS + 1) / 2 * np.log1p(distance**2 / TAILS)


def standardised(scores: Floats) -> tuple[Floats, float]:
    """The scores moved to lie within -1 to 1, and the least noise that they can have.

    Scores that repeat exactly may be rounded, so noise is never taken for much less than the
    smallest difference between two of them.
    """
    centre = float(np.sort(scores)[len(scores) // 2])
    unit = float(np.abs(scores / 2 - centre / 2).max()) or 1
    values = (scores / 2 - centre / 2) / unit
    gaps = np.diff(np.sort(values))
    return values, 0.4 * float(gaps[gaps > 1e-14].min(initial=1))


def fit_scores(changed: NDArray[np.bool_], scores: Floats) -> Fit:
    """A metric, from each result: a robust fit of two levels, and Laplace's method around it."""
    values, least = standardised(scores)
    size, order = len(values), np.argsort(values, kind="stable")
    values, changed = values[order], changed[:, order]
    sides = np.stack([~changed, changed])
    counts = sides.sum(axis=2, keepdims=True)
    levels = values[(2 * sides.cumsum(axis=2) >= counts).argmax(axis=2)][..., None]  # medians
    errors = values - np.where(changed, levels[1], levels[0])
    noise = np.maximum(1.4 * np.sort(np.abs(errors))[:, [size // 2 + 1]], least)
    for _ in range(5):  # Reweighted least squares.
        weights = 1 / (TAILS + (errors / noise) ** 2)
        shares = sides * weights
        levels = (shares @ values / (shares.sum(axis=2) + TINY))[..., None]
        errors = values - np.where(changed, levels[1], levels[0])
        spread = (weights * errors**2).sum(axis=1) / weights.sum(axis=1)
        noise = np.maximum(np.sqrt(spread)[:, None], least)
    best = noise_likelihood(errors / noise).sum(axis=1, keepdims=True) - size * np.log(noise)
    best *= CAUTION * (size - 2) / size  # The two levels were fitted to these same values.

    # Sum over the sizes of step near the fitted one, by direction.
    error = np.sqrt((TAILS + 3) / (TAILS + 1) * (1 / np.maximum(counts, 1)).sum(axis=0) / CAUTION)
    offsets = np.linspace(-6, 6, 48)
    steps = (levels[1] - levels[0]) / noise + error * offsets
    mass = step_density(steps) * (1 + offsets**2 / size) ** (-size / 2) * error * 12 / 47
    ways = np.stack([mass * (steps > 0), mass * (steps < 0)], axis=1)
    evidence = ways.sum(axis=2) + TINY
    step = noise * (ways * steps[:, None]).sum(axis=2) / evidence
    evidence[0], step[0] = 0.5, 0
    old = ((levels * counts).sum(axis=0) - step * counts[1]) / size
    log_evidence = best + np.log(evidence)

    # To choose a build, it is enough to ask on which side of the likeliest fulcrum it will score.
    fulcrum = (old + step / 2).flat[log_evidence.round(9).argmax()]
    before, after = (0.5 + np.tanh(0.75 * (at - fulcrum) / noise) / 2 for at in (old, old + step))
    return Fit(log_evidence, (before, after))
