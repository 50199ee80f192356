"""What SciPy does not say of a distribution: where it has gaps, and a huge one's quantiles."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from howsure._stats.arrays import Floats

PROBES = 20_000  # the places at which a user's own class is asked whether a value is possible


def classic(distribution: Any) -> Any:
    """One of SciPy's newer kind, such as Normal(), with the methods of a frozen distribution."""
    if not hasattr(distribution, "iccdf") or isinstance(distribution, type):
        return distribution
    discrete = any(kind.__name__ == "DiscreteDistribution" for kind in type(distribution).__mro__)
    snap: Any = np.floor if discrete else np.asarray  # Theirs slope between the whole numbers.
    density = "pmf" if discrete else "pdf"
    return SimpleNamespace(
        cdf=lambda x: distribution.cdf(snap(x)),
        sf=lambda x: distribution.ccdf(snap(x)),
        ppf=distribution.icdf,
        support=distribution.support,
        mean=distribution.mean,
        std=distribution.standard_deviation,
        **{density: getattr(distribution, density)},
    )


def quantiles_of(distribution: Any, levels: Floats) -> Floats:
    """The quantiles at those levels that SciPy can be trusted with; NaN for bad parameters."""
    family = getattr(distribution, "dist", None)
    if _summed(family):
        reached = distribution.cdf(max(0, distribution.support()[0]) + 10**4)
        if reached < levels[0]:
            raise ValueError(
                f"SciPy adds up {distribution.dist.name}'s chances one by one, and this reference "
                "has too many. Group its values into ranges, and give a mapping from range to "
                "chance."
            )
        levels = levels[levels <= reached]
    # With a shape in the millions, SciPy's incomplete gamma loses most of a tail past 4.5 sigma.
    by_gamma = getattr(family, "name", "") in ("poisson", "gamma", "erlang", "chi2")
    if by_gamma and distribution.stats("s") < 6e-4:
        levels = levels[np.minimum(levels, 1 - levels) > 1e-5]
    found = np.array(distribution.ppf(levels), dtype=float)
    lost = np.isnan(found)
    if found.ndim == 1 and lost.any():
        reach = distribution.std() / math.sqrt(min(levels[0], 1 - levels[-1]))  # Chebyshev's
        low, high = (np.full(lost.sum(), distribution.mean() + side * reach) for side in (-1, 1))
        found[lost] = _first(lambda x: distribution.cdf(x) >= levels[lost], low, high)
    return found


def gaps_in(distribution: Any, edges: Floats) -> list[tuple[float, float]]:
    """The stretches inside the support that have no chance. Their ends are not part of them.

    SciPy's own families have none. A histogram's are all found, and those of a user's own class
    if they hold one of the probes.
    """
    family = getattr(distribution, "dist", distribution)
    low, high = distribution.support()
    marks = np.unique([end for end in (low, *edges, high) if math.isfinite(end)])
    bins = getattr(family, "_hbins", None)
    if bins is not None:
        marks = low + (bins - bins[0]) / np.ptp(bins) * (high - low)
    elif type(family).__module__.startswith("scipy.") or len(marks) < 2:
        return []
    elif hasattr(distribution, "pmf"):
        values = np.arange(marks[0], min(marks[-1], marks[0] + PROBES) + 0.5)
        values = values[distribution.pmf(values) > 0].tolist()
        return [(values[i], values[i + 1]) for i in np.flatnonzero(np.diff(values) > 1.5)]
    else:
        marks = np.interp(np.linspace(0, len(marks) - 1, PROBES), range(len(marks)), marks)
    probes = (marks[:-1] + marks[1:]) / 2
    empty = distribution.pdf(probes) == 0
    turns = np.flatnonzero(np.diff(empty))
    ends = _first(
        lambda x: (distribution.pdf(x) == 0) != empty[turns], probes[turns], probes[turns + 1]
    ).tolist()
    if empty[0]:
        ends.insert(0, float(marks[0]))
    if empty[-1]:
        ends.append(float(marks[-1]))
    return list(zip(ends[::2], ends[1::2], strict=True))


def _first(holds: Callable[[Floats], Any], low: Floats, high: Floats) -> Floats:
    """For each pair of a low and a high, where between them `holds` turns true."""
    for _ in range(100):
        middle = (low + high) / 2
        past = holds(middle)
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return high


def _summed(family: Any) -> bool:
    """Whether SciPy finds its running totals term by term, which a long tail makes endless."""
    from scipy.stats import rv_discrete

    return getattr(type(family), "_cdf", 0) is vars(rv_discrete)["_cdf"]
