"""Exact answers about a uniform sample of checks."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from howsure._base.arguments import BadArgument, chance, whole
from howsure._base.words import beside, typed_percent
from howsure._stats.arrays import Counts, each
from howsure._stats.binomial_sample import EndlessSampling
from howsure._stats.hypergeometric import Sampling, smallest

MAX_TOTAL = 10**12
MAX_EXPERIMENTS = 10**7
ASSUMES = (
    "The sample is drawn at random, a broken check always fails, and a healthy one never does."
)


def checked(total: Any, broken: Any, sample: Any) -> tuple[int, int, int]:
    """The three counts, as whole numbers that fit together."""
    total = whole("total", total, 1, MAX_TOTAL, limit="the limit")
    return (
        total,
        whole("broken", broken, 0, total, limit="the total"),
        whole("sample", sample, 0, total, limit="the total"),
    )


def spread(high: float, *also: int, low: int = 0, points: int = 80) -> NDArray[np.int64]:
    """Whole numbers spread from low to high, to draw a curve through."""
    return np.union1d(np.linspace(low, high, points).round(), also).astype(np.int64)


def broken_count(total: int, broken: int | None, share: float | None) -> int:
    """The broken checks to guard against: a count, or a share rounded down but not below 1."""
    total, _, _ = checked(total, 0, 0)
    if (broken is None) == (share is None):
        raise ValueError("Give either broken (a count, such as 20) or share (such as 0.01).")
    if share is not None:
        return max(1, math.floor(total * chance("share", share, one=True)))
    if isinstance(broken, float) and 0 < broken < 1:
        raise BadArgument("broken", broken, "give a whole number, or give it as share")
    return whole("broken", broken, 1, total, limit="the total")


def _share_alone(broken: Any, share: Any, *, zero: bool = False) -> Fraction:
    """The share to guard against in an endless supply, where a count would be no share at all."""
    if broken is not None:
        raise BadArgument("broken", broken, "a count needs a total, so give that too, or a share")
    if share is None:
        raise ValueError("Give share (such as 0.01), or total and broken.")
    return chance("share", share, zero=zero, one=True)


@overload
def detection_probability(
    total: float | None = None,
    broken: float | None = None,
    sample: float | None = None,
    *,
    share: float | None = None,
    sensitivity: float = 1,
    flake_rate: float = 0,
    allowed: int = 0,
) -> float: ...
@overload
def detection_probability(
    total: ArrayLike | None = None,
    broken: ArrayLike | None = None,
    sample: ArrayLike | None = None,
    *,
    share: ArrayLike | None = None,
    sensitivity: ArrayLike = 1,
    flake_rate: ArrayLike = 0,
    allowed: ArrayLike = 0,
) -> NDArray[np.float64]: ...
def detection_probability(
    total: ArrayLike | None = None,
    broken: ArrayLike | None = None,
    sample: ArrayLike | None = None,
    *,
    share: ArrayLike | None = None,
    sensitivity: ArrayLike = 1,
    flake_rate: ArrayLike = 0,
    allowed: ArrayLike = 0,
) -> Any:
    """Return the chance that a random sample of checks shows a failure.

    Any argument may be a list or an array. They broadcast, as they do in NumPy.

    Parameters
    ----------
    total : int or array_like, optional
        The number of checks in all, up to a trillion. Leave it out for an endless supply.
    broken : int or array_like, optional
        The number of those checks that are broken. Give either this or `share`.
    sample : int or array_like
        The number of checks that are picked at random and run. None is picked twice.
    share : float or array_like, optional
        The share that is broken. Of a total it is rounded down, but not below one check.
    sensitivity : float or array_like, default 1
        The chance that a broken check fails when it is run.
    flake_rate : float or array_like, default 0
        The chance that a healthy check fails when it is run.
    allowed : int or array_like, default 0
        The number of failures that do not stop the release.

    Returns
    -------
    float or ndarray
        The chance that more than `allowed` checks fail. It is an array if any argument is.

    Examples
    --------
    >>> from howsure import sizing
    >>> round(sizing.detection_probability(total=2000, broken=76, sample=100), 3)
    0.981
    >>> sizing.detection_probability(2000, broken=[1, 20, 76], sample=100).round(3)
    array([0.05 , 0.643, 0.981])
    >>> sizing.detection_probability(share=0.01, sample=[100, 300]).round(3)
    array([0.634, 0.951])
    """
    return each(_detection, total, broken, sample, share, sensitivity, flake_rate, allowed)


def _detection(
    total: Any, broken: Any, sample: Any, share: Any, sensitivity: Any, flakes: Any, allowed: Any
) -> float:
    shows = chance("sensitivity", sensitivity, one=True)
    flake_rate, allowed = chance("flake_rate", flakes, zero=True), whole("allowed", allowed)
    if total is None:
        share = _share_alone(broken, share, zero=True)
        sample = whole("sample", sample, 0, MAX_TOTAL, limit="the limit")
        fails = share * shows + (1 - share) * flake_rate
        return EndlessSampling(fails, sample, allowed).chances()[1]
    if broken is None and share == 0:
        broken = 0
    elif broken is None or share is not None:
        broken = broken_count(total, broken, share)
    return Sampling(*checked(total, broken, sample), allowed, shows, flake_rate).chances()[1]


@overload
def sample_size(
    total: float | None = None,
    broken: float | None = None,
    *,
    share: float | None = None,
    miss: float = 0.05,
    sensitivity: float = 1,
    allowed: int = 0,
) -> int: ...
@overload
def sample_size(
    total: ArrayLike | None = None,
    broken: ArrayLike | None = None,
    *,
    share: ArrayLike | None = None,
    miss: ArrayLike = 0.05,
    sensitivity: ArrayLike = 1,
    allowed: ArrayLike = 0,
) -> Counts: ...
def sample_size(
    total: ArrayLike | None = None,
    broken: ArrayLike | None = None,
    *,
    share: ArrayLike | None = None,
    miss: ArrayLike = 0.05,
    sensitivity: ArrayLike = 1,
    allowed: ArrayLike = 0,
) -> Any:
    """Return the fewest checks to pick at random so that a bug of a given size is caught.

    Any argument may be a list or an array. They broadcast, as they do in NumPy.

    Parameters
    ----------
    total : int, optional
        The number of checks in all, up to a trillion. Leave it out for an endless supply.
    broken : int, optional
        The fewest broken checks that must be caught. Give either this or `share`.
    share : float, optional
        The same as a share of the total, such as 0.01. It means the decimal that you typed, so 0.29
        of 100 is 29. It is rounded down, but not below one check.
    miss : float, default 0.05
        How often such a fault may get by.
    sensitivity : float, default 1
        The chance that a broken check fails when it is run.
    allowed : int, default 0
        The number of failures that do not stop the release.

    Returns
    -------
    int or ndarray
        The smallest sample that lets the bug by no more often than `miss`. A tie is enough.

    Raises
    ------
    ValueError
        If even running every check would miss the bug too often.

    Examples
    --------
    >>> from howsure import sizing
    >>> sizing.sample_size(2000, share=0.01), sizing.sample_size(1000, broken=1)
    (277, 950)
    >>> sizing.sample_size(2000, share=0.01, miss=0.01)
    410
    >>> sizing.sample_size(share=[0.1, 0.01, 0.001])
    array([  29,  299, 2995])
    """
    return each(_sample_size, total, broken, share, miss, sensitivity, allowed)


def _sample_size(
    total: Any, broken: Any, share: Any, miss: Any, sensitivity: Any, allowed: Any
) -> int:
    wanted = 1 - chance("miss", miss, zero=True)
    allowed, shows = whole("allowed", allowed), chance("sensitivity", sensitivity, one=True)
    if total is None:
        return _endless_size(_share_alone(broken, share) * shows, allowed, wanted)
    broken, total = broken_count(total, broken, share), int(total)
    every = Sampling(total, broken, total, allowed, shows)
    size = smallest(
        lambda sample: replace(every, sample=sample).detects(wanted),
        1,
        total,
        _guess(total, broken, allowed, wanted) / shows,
    )
    if size > total:
        raise ValueError(
            f"No sample catches the bug {typed_percent(wanted)} of the time: all {total:,} checks "
            f"detect {broken:,} broken {beside(every.chances()[1], wanted)} of the time. "
            "Accept more misses, lower allowed, or guard against more broken checks."
        )
    return size


def _endless_size(fails: Fraction, allowed: int, wanted: Fraction) -> int:
    size = smallest(
        lambda sample: EndlessSampling(fails, sample, allowed).detects(wanted), 1, MAX_TOTAL, 1
    )
    if size > MAX_TOTAL:
        raise ValueError(
            f"With no total, no sample of up to a trillion catches the bug {typed_percent(wanted)} "
            "of the time. Accept more misses, or guard against a larger share."
        )
    return size


@overload
def max_broken(
    total: float, sample: float, found: float = 0, *, confidence: float = 0.95
) -> int: ...
@overload
def max_broken(
    total: ArrayLike, sample: ArrayLike, found: ArrayLike = 0, *, confidence: ArrayLike = 0.95
) -> Counts: ...
def max_broken(
    total: ArrayLike, sample: ArrayLike, found: ArrayLike = 0, *, confidence: ArrayLike = 0.95
) -> Any:
    """Return the most broken checks that a finished random sample does not rule out.

    Whatever the true number is, this bound is at or above it at least as often as `confidence`
    says. It assumes that a broken check always fails. Any argument may be a list or an array.

    Parameters
    ----------
    total : int
        The number of checks in all, up to a trillion.
    sample : int
        The number of checks that are picked at random and run.
    found : int, default 0
        The number of those checks that failed.
    confidence : float, default 0.95
        How often the bound holds.

    Returns
    -------
    int or ndarray
        The bound on the broken checks among all of them, including those that were found.

    Examples
    --------
    >>> from howsure import sizing
    >>> sizing.max_broken(2000, 277, found=[0, 1, 3])
    array([19, 32, 53])
    """
    return each(_max_broken, total, sample, found, confidence)


def _max_broken(total: Any, sample: Any, found: Any, confidence: Any) -> int:
    total, _, sample = checked(total, 0, sample)
    found = whole("found", found, 0, sample, limit="the sample")
    wanted = chance("confidence", confidence, one=True)
    ruled_out = smallest(
        lambda broken: Sampling(total, broken, sample, found).detects(wanted),
        found + 1,
        total - sample + found,
        _guess(total, max(sample, 1), found, wanted),
    )
    return ruled_out - 1


def _guess(total: int, other: int, allowed: int, confidence: Fraction) -> float:
    """Roughly the sample for `other` broken checks or, by symmetry, the reverse."""
    miss = float(1 - confidence)
    if allowed:
        from scipy.special import gammainccinv  # It takes longer to import than most calls take.

        hits = float(gammainccinv(allowed + 1, miss))
    else:
        hits = -math.log(miss) if miss else math.inf
    return (total - (other - 1) / 2) * -math.expm1(-hits / other)


def chance_healthy(total: int, sample: int, *, prior: float, broken: int | None = None) -> float:
    """Return the chance that nothing is broken, once a random sample has shown no failure.

    The sample alone cannot tell you this. The answer also depends on how often your releases are
    healthy, and on how much a bad one breaks.

    Parameters
    ----------
    total : int
        The number of checks in all, up to a trillion.
    sample : int
        The number of checks that were picked at random, and passed.
    prior : float
        The chance that nothing is broken, before any check is run. Use 0.8 if four of your releases
        in five are healthy.
    broken : int, optional
        The number of checks that a bad release breaks. By default it may be any number k, with a
        chance proportional to 1 / k, so that small bugs are the most common.

    Returns
    -------
    float
        The chance that the release is healthy.

    Examples
    --------
    >>> from howsure import sizing
    >>> round(sizing.chance_healthy(2000, 277, prior=0.8, broken=1), 3)
    0.823
    """
    total, _, sample = checked(total, 0, sample)
    before = float(chance("prior", prior, one=True))
    if broken is None:
        # The sum over k of miss(k) / k is H(total) - H(sample), in harmonic numbers.
        from scipy.special import digamma

        top = digamma(total + 1)
        miss = float((top - digamma(sample + 1)) / (top - digamma(1)))
    else:
        miss = Sampling(total, broken_count(total, broken, None), sample).chances()[0]
    return before / (before + (1 - before) * miss)


def simulate(
    total: int, broken: int, sample: int, *, experiments: int = 10_000, seed: int | None = None
) -> float:
    """Return the share of simulated samples that hold a broken check.

    This estimates by experiment what `detection_probability` works out exactly.

    Parameters
    ----------
    total : int
        The number of checks in all, up to a trillion.
    broken : int
        The number of those checks that are broken.
    sample : int
        The number of checks that are picked at random and run.
    experiments : int, default 10000
        The number of samples to simulate, up to ten million.
    seed : int, optional
        The same seed gives the same answer. By default each call differs.

    Returns
    -------
    float
        The share of the experiments that caught the bug, from 0 to 1.

    Notes
    -----
    Each experiment shuffles the checks by giving each a random key. Only the lowest key of a broken
    check and the number of healthy checks below it are drawn, so any total is quick.

    Examples
    --------
    >>> from howsure import sizing
    >>> round(sizing.simulate(2000, broken=20, sample=100, seed=1), 1)
    0.6
    """
    total, broken, sample = checked(total, broken, sample)
    experiments = whole("experiments", experiments, 1, MAX_EXPERIMENTS, limit="the limit")
    rng = np.random.default_rng(None if seed is None else whole("seed", seed))
    if broken == 0:
        return 0.0
    healthy_before = rng.binomial(total - broken, rng.beta(1, broken, experiments))
    return float(np.mean(healthy_before < sample))
