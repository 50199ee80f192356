"""What a correct function should return, as a finite list of cells in which draws are counted."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._base.arguments import BadArgument, not_negative
from howsure._base.words import percent, quoted, told_apart
from howsure._stats.arrays import Counts, Floats
from howsure._stats.dice import Ways, dice, is_dice
from howsure._stats.support import classic

Distribution = Any  # a mapping from outcome to weight, dice as text, or a frozen SciPy distribution

MAX_OUTCOMES = 100_000


class Unnamed(str):
    """What to call a distribution that the user gave no name. A sentence does not quote it."""


def rolled(distribution: Distribution) -> Distribution:
    """Dice as the ways to roll each total, and any other distribution as it is."""
    return dice(distribution) if is_dice(distribution) else distribution


def shares(name: str, weights: Distribution) -> dict[Hashable, Fraction]:
    """Each possible outcome's exact share of the weight."""
    weights = rolled(weights)
    if not hasattr(weights, "items"):
        mend = (
            "give a mapping from outcome to weight, such as {'heads': 1, 'tails': 1}, or dice, "
            "such as '4d6kh3+2'. If all you have is another sampler or its draws, use "
            "randomness.compare"
        )
        raise BadArgument(name, weights, mend)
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


def one_for_each(distribution: Distribution) -> NDArray[np.object_]:
    """An array of distributions, from a mapping whose weights may be arrays that broadcast."""
    weights = dict(distribution) if isinstance(distribution, Mapping) else {}
    if not any(np.ndim(weight) for weight in weights.values()):
        return np.fromiter([distribution], dtype=object).reshape(())
    arrays = np.broadcast_arrays(*(np.asarray(each, dtype=object) for each in weights.values()))
    points = zip(*(array.flat for array in arrays), strict=True)
    each = (dict(zip(weights, point, strict=True)) for point in points)
    return np.fromiter(each, dtype=object).reshape(arrays[0].shape)


def plain(value: Any) -> Any:
    """The value with NumPy's scalars as Python's, and with lists and arrays as tuples."""
    if issubclass(type(value), np.ndarray | np.generic):
        value = value.tolist()
    return tuple(map(plain, value)) if type(value) in (list, tuple) else value


def all_plain(values: list[Any]) -> list[Any]:
    """Each value made `plain`, which numbers and text already are."""
    if set(map(type, values)) <= {int, float, str}:
        return values
    return [plain(value) for value in values]


def listed_draws(samples: Any, name: str = "samples") -> list[Any]:
    """The draws as a list. What would iterate as something else, such as its keys, is refused."""
    if hasattr(samples, "columns"):
        raise ValueError(f"{name} is a table; give the one column that holds the draws.")
    if isinstance(samples, Set):
        raise ValueError(f"{name} is a set, which has lost the repeats; give a list of the draws.")
    drawn = samples.tolist() if hasattr(samples, "tolist") else samples
    if isinstance(drawn, str | Mapping) or not isinstance(drawn, Iterable):
        mend = "give the draws themselves, such as a list. read_draws reads them from a file"
        raise BadArgument(name, samples, mend)
    return list(drawn)


def tallied(samples: Sequence[Any]) -> Counter[Any]:
    """How often each draw came up. A list or an array counts as a tuple."""
    try:
        return Counter(samples)
    except TypeError:
        try:
            return Counter(map(plain, samples))
        except TypeError as error:
            raise ValueError(f"Draws must be hashable, like numbers or text: {error}.") from None


def _counted(weights: list[Any]) -> bool:
    """Whether weights look like a tally of draws: uneven whole numbers, to a round or large sum."""
    if any(weight % 1 for weight in weights):
        return False
    counts = [int(weight) for weight in weights if weight]
    if counts == counts[::-1]:  # Chance is never so even; the ways to roll dice are.
        return False
    total = sum(counts)
    round_or_large = total > 10_000 or (total >= 1000 and total % 100 == 0)
    scaled_up = total <= 100 * math.gcd(*counts)
    hundreds = [each for each in counts if each % 100 == 0]
    chosen_by_hand = 3 * len(hundreds) >= len(counts)
    repeats = total > 2 * len(counts)
    return round_or_large and repeats and not scaled_up and not chosen_by_hand


@dataclass(frozen=True, eq=False)
class Reference:
    """Outcomes and their chances. Numbers are in order; other outcomes are as they were given."""

    outcomes: tuple[Any, ...]
    exact: tuple[Fraction, ...]
    counted: bool = field(default=False, kw_only=True)  # The weights look like counts of draws.

    @staticmethod
    def of(mapping: Distribution, name: str = "reference") -> "Reference":
        """The reference that a mapping from outcome to weight stands for."""
        mapping = rolled(mapping)
        weights: dict[Any, Fraction] = shares(name, mapping)
        outcomes = tuple(sorted(weights) if _numbers(weights) else weights)
        counted = not isinstance(mapping, Ways) and _counted([each for _, each in mapping.items()])
        return Reference(outcomes, tuple(map(weights.__getitem__, outcomes)), counted=counted)

    @cached_property
    def chances(self) -> Floats:
        return np.array(self.exact, dtype=float)

    @cached_property
    def names(self) -> list[str]:
        """Each outcome as a sentence names it."""
        return told_apart([*map(repr, self.outcomes)])

    @property
    def rarest(self) -> str:
        """The least likely outcome with its chance, as a sentence names it."""
        cell = int(self.chances.argmin())
        return f"{self.names[cell]} ({percent(self.chances[cell])})"

    @property
    def ordered(self) -> bool:
        """Whether the cells are numbers, in order."""
        return _numbers(self.outcomes)

    @property
    def spread(self) -> bool:
        """Whether the cells are ranges of values, as for a continuous distribution."""
        return False

    @property
    def continuous(self) -> bool:
        """Whether no one value has any chance."""
        return False

    @property
    def single(self) -> NDArray[np.bool_]:
        """For each cell, whether it holds just one value."""
        return np.ones(len(self.outcomes), dtype=bool)

    def up_to(self, cell: int) -> str:
        """What a running total counts, at this cell."""
        name = self.names[cell]
        if cell == 0:
            return name
        return f"outcomes up to {name}" if self.ordered else f"{name} and the outcomes before it"

    def span(self, first: int, last: int) -> Any:
        """What to call the cells from one to another."""
        return (
            self.outcomes[first] if first == last else f"{self.names[first]} to {self.names[last]}"
        )

    def cells_of(self, samples: Sequence[Any]) -> Counts:
        """The cell of each draw. All of them must be possible."""
        cells = {outcome: cell for cell, outcome in enumerate(self.outcomes)}
        try:
            return np.fromiter(map(cells.__getitem__, samples), np.int64, len(samples))
        except TypeError:  # Lists and arrays stand for tuples.
            return np.array([cells[plain(draw)] for draw in samples])

    def chances_of(self, wrong: Distribution) -> tuple[Floats, float]:
        """Another distribution's chance of each cell, and of landing in none."""
        wrong = classic(wrong)
        if hasattr(wrong, "cdf"):
            chances = np.zeros(len(self.outcomes))
            if hasattr(wrong, "pmf") and self.ordered:
                chances = wrong.pmf(np.array(self.outcomes, dtype=float))
            if np.isnan(chances).any():
                raise ValueError("wrong is a distribution with parameters that are not valid.")
            return chances, round(1 - chances.sum(), 14)
        weights = shares("wrong", wrong)
        inside = [weights.get(outcome, Fraction(0)) for outcome in self.outcomes]
        return np.array(inside, dtype=float), float(1 - sum(inside))

    def count(self, samples: Sequence[Any]) -> tuple[Counts, Counter[Any]]:
        """The draws in each cell, and those that the reference says are impossible."""
        seen = tallied(samples)
        return np.array([seen.pop(outcome, 0) for outcome in self.outcomes]), seen

    @cached_property
    def _known(self) -> frozenset[Any]:
        return frozenset(self.outcomes)

    def allows(self, value: Any) -> bool:
        """Whether one draw is possible. Raises TypeError for a list or an array."""
        return value in self._known

    def draw(self, sampler: Callable[[], Any], draws: int) -> list[Any]:
        """That many draws, singly or in batches; fewer only if the last of them is impossible."""
        samples: list[Any] = []
        allows = self._known.__contains__ if type(self) is Reference else self.allows
        while len(samples) < draws:
            value = sampler()
            try:
                if allows(value):
                    samples.append(value)
                    continue
            except TypeError:
                pass
            batch = self._unpacked(value)
            samples += batch
            if self.count(batch)[1]:
                return samples
        return samples[:draws]

    def _unpacked(self, value: Any) -> list[Any]:
        """A list or array is a batch of draws, unless the outcomes are tuples nested as it is."""
        if hasattr(value, "tolist"):
            value = value.tolist()
        if not isinstance(value, list):
            return [value]
        if not value:
            raise ValueError("The sampler returned an empty batch; it must give at least one draw.")
        whole = tuple(all_plain(value))
        return [whole] if _depth(whole) in self._depths else list(whole)

    @cached_property
    def _depths(self) -> set[int]:
        return set(map(_depth, self.outcomes))


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value[:20]), default=0) if isinstance(value, tuple) else 0


def _numbers(outcomes: Iterable[Any]) -> bool:
    return all(isinstance(outcome, Real) for outcome in outcomes)


def named(wrong: Any) -> dict[str, Distribution]:
    """Wrong distributions by name, from one of them, a list, or a mapping from name to one."""
    if isinstance(wrong, Mapping) and wrong and all(map(_is_distribution, wrong.values())):
        return {str(name): each for name, each in wrong.items()}
    if isinstance(wrong, list | tuple):
        return {
            Unnamed(f"the wrong distribution {number}"): each
            for number, each in enumerate(wrong, 1)
        }
    return {wrong if is_dice(wrong) else Unnamed("the wrong distribution"): wrong}


def _is_distribution(value: Any) -> bool:
    """Whether it stands for a distribution, as a sampler does too, and is no weight."""
    return hasattr(value, "items") or hasattr(value, "cdf") or is_dice(value) or callable(value)
