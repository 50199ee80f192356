"""The behaviours that a test is put to: a reference, a sampler, or a blend of two of those."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any, Protocol

import numpy as np

from howsure._stats.arrays import Floats
from howsure._stats.distributions import Distribution, Reference, rolled
from howsure._stats.intervals import as_mapping, reference_of
from howsure._stats.support import classic
from howsure.randomness._shared.streams import Stream, takes_size

BLOCK = 4096  # draws of a reference made at once. What one run leaves over goes to the next.
Draw = Callable[[int], list[Any]]


class Case(Protocol):
    """What some code does."""

    @property
    def known(self) -> bool:
        """Whether its chances are known. Otherwise it is the user's code, and can only be run."""

    @property
    def listed(self) -> dict[Any, Fraction] | None:
        """Each outcome's exact chance, if there is such a list."""

    def chances_in(self, reference: Reference) -> tuple[Floats, float]:
        """If it is known, its chance of each cell, and of landing in none."""

    def drawer(self, rng: np.random.Generator) -> Draw:
        """A function that makes so many draws."""


def case_of(name: str, given: Any) -> Case:
    """The case that a user's reference or sampler stands for."""
    if callable(given) and not hasattr(given, "cdf"):
        takes_size(name, given)  # refuses one that cannot be called
        return _Sampled(name, given)
    weights = as_mapping(rolled(given))
    if weights is None:
        reference_of(given)  # refuses bad parameters
        return _Continuum(given)
    reference = Reference.of(weights, name)
    return _Listed(reference, dict(zip(reference.outcomes, reference.exact, strict=True)))


def most_changed(correct: Case, bug: Case) -> tuple[Any, float, float] | None:
    """The outcome that a bug changes most, with its right and its wrong chance, if known."""
    right, wrong = correct.listed, bug.listed
    if right is None or wrong is None:
        return None
    changes = {each: float(wrong.get(each, 0) - right.get(each, 0)) for each in right | wrong}
    # What one outcome loses another gains. Of those two, the rarer is what the bug is about.
    outcome = max(changes, key=lambda e: (round(abs(changes[e]), 12), -right.get(e, 0)))
    return outcome, float(right.get(outcome, 0)), float(wrong.get(outcome, 0))


def _in_blocks(block: Callable[[], list[Any]]) -> Draw:
    def draws() -> Iterator[Any]:
        while True:
            yield from block()

    endless = draws()
    return lambda size: list(islice(endless, size))


@dataclass(frozen=True)
class _Listed:
    reference: Reference
    listed: dict[Any, Fraction]
    known = True

    def chances_in(self, reference: Reference) -> tuple[Floats, float]:
        return reference.chances_of(self.listed)

    def drawer(self, rng: np.random.Generator) -> Draw:
        outcomes = np.fromiter(self.reference.outcomes, dtype=object)
        return _in_blocks(lambda: rng.choice(outcomes, BLOCK, p=self.reference.chances).tolist())


@dataclass(frozen=True)
class _Continuum:
    """A SciPy distribution, which may have no end of outcomes."""

    distribution: Distribution
    known = True
    listed = None

    def chances_in(self, reference: Reference) -> tuple[Floats, float]:
        return reference.chances_of(self.distribution)

    def drawer(self, rng: np.random.Generator) -> Draw:
        given = self.distribution
        if classic(given) is given:
            return _in_blocks(lambda: given.rvs(size=BLOCK, random_state=rng).tolist())
        return _in_blocks(lambda: given.sample(BLOCK, rng=rng).tolist())


@dataclass(frozen=True)
class _Sampled:
    name: str
    sampler: Any
    known = False
    listed = None

    def chances_in(self, reference: Reference) -> tuple[Floats, float]:
        raise NotImplementedError

    def drawer(self, rng: np.random.Generator) -> Draw:
        """A function of n is asked for just what the test asks, for n may shape its draws."""
        stream = Stream(self.name, self.sampler)
        if stream.sized:
            return stream.take
        return lambda size: [self.sampler() for _ in range(size)]


@dataclass(frozen=True)
class Blend:
    """A smaller bug: each draw comes from the wrong code with the chance `size`."""

    right: Case
    wrong: Case
    size: Fraction

    @property
    def known(self) -> bool:
        return self.right.known and self.wrong.known

    @property
    def listed(self) -> dict[Any, Fraction] | None:
        right, wrong = self.right.listed, self.wrong.listed
        if right is None or wrong is None:
            return None
        return {
            outcome: (1 - self.size) * right.get(outcome, 0) + self.size * wrong.get(outcome, 0)
            for outcome in right | wrong
        }

    def chances_in(self, reference: Reference) -> tuple[Floats, float]:
        right, right_outside = self.right.chances_in(reference)
        wrong, wrong_outside = self.wrong.chances_in(reference)
        size = float(self.size)
        return (1 - size) * right + size * wrong, (1 - size) * right_outside + size * wrong_outside

    def drawer(self, rng: np.random.Generator) -> Draw:
        right, wrong = self.right.drawer(rng), self.wrong.drawer(rng)
        coins = _in_blocks(lambda: (rng.random(BLOCK) < float(self.size)).tolist())

        def draw(size: int) -> list[Any]:
            slips = coins(size)
            rights, wrongs = iter(right(size - sum(slips))), iter(wrong(sum(slips)))
            return [next(wrongs if slip else rights) for slip in slips]

        return draw
