"""A SciPy distribution as a reference: its range is cut into intervals, finer toward the tails."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import Distribution, Reference, plain, shares, tallied
from howsure._stats.support import classic, gaps_in, quantiles_of

TAIL = 1e-6  # the chance beyond the outermost cuts
MOST_VALUES = 2000  # A discrete distribution that is wider is cut like a continuous one.


@dataclass(frozen=True, eq=False)
class Intervals(Reference):
    """Cell i holds the values above edges[i - 1], up to and with edges[i]."""

    distribution: Any
    edges: Floats
    by_value: bool  # Each cell but the two tails holds one value.
    support: tuple[float, float]  # the lowest and highest possible value
    anchor: float  # A discrete distribution's values are whole steps from this one.

    @staticmethod
    def cut(distribution: Any, cells: int) -> "Intervals":
        """About so many cells of equal chance in the middle, and shrinking ones in each tail."""
        tail = np.geomspace(TAIL, 1 / cells, 10, endpoint=False)
        levels = np.array([*tail, *np.arange(1, cells) / cells, *(1 - tail)])
        try:
            distribution = _in_floats(distribution)
            cuts = quantiles_of(distribution, levels)
        except (AttributeError, TypeError):
            cuts = np.array([math.nan])
        if cuts.ndim > 1 or not len(cuts) or np.isnan(cuts).any():
            raise ValueError(
                "reference must be a mapping, or one frozen SciPy distribution with valid "
                "parameters, such as scipy.stats.poisson(3)."
            )
        cuts, discrete = np.unique(cuts[np.isfinite(cuts)]), hasattr(distribution, "pmf")
        by_value = discrete and cuts[-1] - cuts[0] <= MOST_VALUES
        anchor = float(cuts[len(cuts) // 2])
        if by_value:  # A likely first value gets a cell apart from the tail below it.
            apart = distribution.support()[0] < cuts[0] and distribution.cdf(cuts[0]) > 0.01
            cuts = np.arange(cuts[0] - 1 if apart else cuts[0], cuts[-1] + 0.5)
        elif not discrete and len(cuts) > 1:  # Round numbers make a table that people can read.
            gaps = np.minimum(np.diff(cuts, prepend=-np.inf), np.diff(cuts, append=np.inf))
            digits = 1 - np.floor(np.log10(gaps)).astype(int)
            cuts = np.array(list(map(round, cuts.tolist(), digits.tolist()))) + 0.0
        edges = np.append(cuts, np.inf)
        kept = edges[_chances(distribution, edges) > 0]
        edges = np.append(kept[:-1], np.inf)
        names: list[Any] = [f"{a} to {b}" for a, b in pairwise(["-inf", *_written(edges)])]
        low, high = distribution.support()
        if by_value:
            names = [int(edge) if edge % 1 == 0 else edge for edge in kept.tolist()]
            if kept[-1] == np.inf:
                names[-1] = f"over {names[-2]}"
            else:  # SciPy's support ignores a parameter that rules values out, as in bernoulli(0).
                high = kept[-1]
            if distribution.cdf(kept[0] - 1) == 0:
                low = kept[0]
            else:
                names[0] = f"{names[0]} or less"
        chances = tuple(map(Fraction, _chances(distribution, edges).tolist()))
        return Intervals(tuple(names), chances, distribution, edges, by_value, (low, high), anchor)

    @cached_property
    def gaps(self) -> list[tuple[float, float]]:
        """The stretches inside the support in which no draw may fall, their ends apart."""
        return gaps_in(self.distribution, self.edges)

    @property
    def ordered(self) -> bool:
        return True

    @property
    def spread(self) -> bool:
        return not self.by_value

    @property
    def single(self) -> NDArray[np.bool_]:
        if not hasattr(self.distribution, "pmf"):
            return np.zeros(len(self.edges), dtype=bool)
        low, high = self.support
        return np.asarray(np.diff(np.minimum(self.edges, high), prepend=low - 1) == 1)

    @cached_property
    def _edge_names(self) -> list[str]:
        return _written(self.edges)

    def up_to(self, cell: int) -> str:
        return f"values up to {self._edge_names[cell]}"

    def span(self, first: int, last: int) -> Any:
        if self.by_value:
            return super().span(first, last)
        return f"{self._edge_names[first - 1] if first else '-inf'} to {self._edge_names[last]}"

    def cells_of(self, samples: Sequence[Any]) -> Counts:
        return self.edges.searchsorted(_floats(samples))

    def chances_of(self, wrong: Distribution) -> tuple[Floats, float]:
        wrong = classic(wrong)
        weights = as_mapping(wrong)
        if weights is not None:
            values, chances = map(np.array, zip(*shares("wrong", weights).items(), strict=True))
            values = _floats(values.tolist())
            possible = self._possible(values)
            cells = self.edges.searchsorted(values[possible])
            inside = np.bincount(cells, chances[possible].astype(float), len(self.edges))
            return inside.astype(float), float(sum(chances[~possible]))
        if hasattr(self.distribution, "pmf") and not hasattr(wrong, "pmf"):
            return np.zeros(len(self.edges)), 1.0
        low, high = self.support
        start = np.nextafter(low, -np.inf) if hasattr(wrong, "pdf") else low - 0.5
        gaps = [(left, np.nextafter(right, -np.inf)) for left, right in self.gaps]
        marks = np.unique([start, *self.edges, high, *np.ravel(gaps)])
        chances = _chances(_in_floats(wrong), marks)  # of the piece up to each mark
        if np.isnan(chances).any():
            raise ValueError("wrong is a distribution with parameters that are not valid.")
        allowed = (start < marks) & (marks <= high) & ~self._in_gap(marks)
        cells = self.edges.searchsorted(marks[allowed])
        counted = np.bincount(cells, chances[allowed], len(self.edges))
        return counted.astype(float), float(chances[~allowed].sum())

    def count(self, samples: Sequence[Any]) -> tuple[Counts, Counter[Any]]:
        values = _floats(samples)
        possible = self._possible(values)
        counts = np.bincount(self.edges.searchsorted(values[possible]), minlength=len(self.edges))
        strays = (plain(samples[i]) for i in np.flatnonzero(~possible)[:1000])
        return counts, tallied([math.nan if _is_nan(stray) else stray for stray in strays])

    def allows(self, value: Any) -> bool:
        """Only the kind is checked draw by draw; the values are checked together."""
        return _is_number(value)

    def _possible(self, values: Floats) -> NDArray[np.bool_]:
        low, high = self.support
        possible: NDArray[np.bool_] = np.isfinite(values) & (low <= values) & (values <= high)
        if hasattr(self.distribution, "pmf"):
            possible[possible] = (values[possible] - self.anchor) % 1 == 0
        return possible & ~self._in_gap(values)

    def _in_gap(self, values: Floats) -> NDArray[np.bool_]:
        lefts, rights = np.reshape(self.gaps, (-1, 2)).T
        return np.asarray(lefts.searchsorted(values) > rights.searchsorted(values, "right"))


def _written(edges: Floats) -> list[str]:
    """The edges, with enough digits to tell them apart."""
    short = [f"{edge:.12g}" for edge in edges]
    return short if len(set(short)) == len(short) else [*map(repr, edges.tolist())]


def _in_floats(distribution: Any) -> Any:
    """The same distribution, with no parameter too large for NumPy's integers."""
    args, kwds = getattr(distribution, "args", ()), getattr(distribution, "kwds", {})
    if not any(type(each) is int and abs(each) >= 2**63 for each in [*args, *kwds.values()]):
        return distribution
    return distribution.dist(*map(float, args), **{key: float(kwds[key]) for key in kwds})


def _chances(distribution: Any, edges: Floats) -> Floats:
    """The chance of each cell, from whichever end keeps its digits."""
    below, above = distribution.cdf(edges), distribution.sf(edges)
    chances = np.where(below <= 0.5, np.diff(below, prepend=0), -np.diff(above, prepend=1))
    return np.asarray(chances.clip(0), dtype=float)


def _floats(values: Sequence[Any]) -> Floats:
    """The values as floats, with NaN for what is no number."""
    if set(map(type, values)) == {float}:
        return np.array(values)
    real = (value if _is_number(value) else math.nan for value in values)
    return np.fromiter(real, float, len(values))


def _is_number(value: Any) -> bool:
    """Whether a float can stand for the value."""
    if isinstance(value, int):
        return value.bit_length() < 1024
    return isinstance(value, (float, Real, Decimal))


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def as_mapping(distribution: Distribution) -> Any:
    """The distribution's weights if it lists them, as a mapping does; None for SciPy's others."""
    listing: Any = getattr(distribution, "dist", distribution)
    if hasattr(listing, "xk"):  # rv_discrete(values=...)
        moved = listing.xk + (distribution.support()[0] - listing.xk.min())
        return dict(zip(moved.tolist(), listing.pk.tolist(), strict=True))
    return None if hasattr(distribution, "cdf") else distribution


def reference_of(distribution: Distribution, cells: int = 40) -> Reference:
    """The reference that a user's mapping or SciPy distribution stands for."""
    weights = as_mapping(distribution)
    return Intervals.cut(classic(distribution), cells) if weights is None else Reference.of(weights)
