"""What a correct function should return, as a finite list of cells in which draws are counted."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure.arguments import not_negative
from howsure.words import quoted

Distribution = Any  # a mapping from outcome to weight
Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

MAX_OUTCOMES = 100_000


def shares(name: str, weights: Distribution) -> dict[Hashable, Fraction]:
    """Each possible outcome's exact share of the weight."""
    if not hasattr(weights, "items"):
        raise ValueError(
            f"{name} is {quoted(weights)}; give a mapping from outcome to weight, "
            "such as {'heads': 1, 'tails': 1}."
        )
    if len(weights) > MAX_OUTCOMES:
        raise ValueError(f"{name} has {len(weights):,} outcomes; the limit is {MAX_OUTCOMES:,}.")
    exact: dict[Hashable, Fraction] = {}
    for outcome, weight in weights.items():
        if outcome != outcome or outcome in exact:
            raise ValueError(f"{name} has NaN, or a repeat, as an outcome: {quoted(outcome)}.")
        exact[plain(outcome)] = not_negative(f"The weight of {quoted(outcome)} in {name}", weight)
    total = sum(exact.values())
    if total == 0:
        raise ValueError(f"{name} has no weight above zero; give at least one outcome a weight.")
    return {outcome: weight / total for outcome, weight in exact.items() if weight}


def plain(value: Any) -> Any:
    """The value with NumPy's scalars as Python's, and with lists and arrays as tuples."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return tuple(map(plain, value)) if type(value) in (list, tuple) else value


@dataclass(frozen=True, eq=False)
class Reference:
    """Outcomes and their chances. Numbers are in order; other outcomes are as they were given."""

    outcomes: tuple[Any, ...]
    exact: tuple[Fraction, ...]

    @staticmethod
    def of(reference: Distribution) -> "Reference":
        """The reference that a user's distribution stands for."""
        weights: dict[Any, Fraction] = shares("reference", reference)
        outcomes = tuple(sorted(weights) if _numbers(weights) else weights)
        return Reference(outcomes, tuple(weights[outcome] for outcome in outcomes))

    @cached_property
    def chances(self) -> Floats:
        return np.array(self.exact, dtype=float)

    @cached_property
    def numeric(self) -> bool:
        return _numbers(self.outcomes)

    def chances_of(self, wrong: Distribution) -> tuple[Floats, float]:
        """Another distribution's chance of each cell, and of landing in none."""
        weights = shares("wrong", wrong)
        inside = [weights.get(outcome, Fraction(0)) for outcome in self.outcomes]
        return np.array(inside, dtype=float), float(1 - sum(inside))

    def count(self, samples: Sequence[Any]) -> tuple[Counts, Counter[Any]]:
        """The draws in each cell, and those that the reference says are impossible."""
        try:
            seen = Counter(samples)
        except TypeError:
            try:
                seen = Counter(map(plain, samples))
            except TypeError as error:
                raise ValueError(
                    f"Draws must be hashable, like numbers or text: {error}."
                ) from None
        return np.array([seen.pop(outcome, 0) for outcome in self.outcomes]), seen

    def draw(self, sampler: Callable[[], Any], draws: int) -> list[Any]:
        """That many draws; fewer only if the last of them is impossible."""
        possible = frozenset(self.outcomes)
        samples: list[Any] = []
        for _ in range(draws):
            value = sampler()
            samples.append(value)
            try:
                if value not in possible:
                    break
            except TypeError:
                if self.count([value])[1]:
                    break
        return samples


def _numbers(outcomes: Iterable[Any]) -> bool:
    return all(isinstance(outcome, Real) for outcome in outcomes)


def named(wrong: Any) -> dict[str, Distribution]:
    """Wrong distributions by name, from one of them, a list, or a mapping from name to one."""
    if isinstance(wrong, Mapping) and all(map(_is_distribution, wrong.values())):
        return {str(name): each for name, each in wrong.items()}
    if isinstance(wrong, list | tuple):
        return {f"wrong distribution {number}": each for number, each in enumerate(wrong, 1)}
    return {"the wrong distribution": wrong}


def _is_distribution(value: Any) -> bool:
    return hasattr(value, "items") or hasattr(value, "cdf")
