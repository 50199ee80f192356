"""Samplers as people write them: a function that draws once, a function of n, or a command."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from howsure._base.arguments import function_of
from howsure._base.words import quoted
from howsure._stats.distributions import Reference, all_plain, listed_draws, plain, tallied

Sampler = Callable[[], Any] | Callable[[int], Any]
BATCH = 100  # With no reference to go by, a shorter list is one draw, such as a hand of cards.
ENDLESS = 10**7  # draws from an iterator, beyond those that are wanted


def in_hand(name: str, given: Any, wanted: int = 0) -> list[Any]:
    """Draws that are already made, as a list."""
    most = wanted + ENDLESS
    if isinstance(given, Iterator):
        given = list(islice(given, most))
        if len(given) == most:
            raise ValueError(
                f"{name} seems endless; give some of its draws, as itertools.islice({name}, "
                "50_000) does."
            )
    return listed_draws(given, name)


def takes_size(name: str, sampler: Any) -> bool:
    """Whether the function needs an argument, which is then the number of draws to make."""
    try:
        function_of(name, sampler)
    except ValueError:
        function_of(name, sampler, "no arguments, or the number of draws to make")
        return True
    return False


class Stream:
    """A sampler's draws, one batch after another. It refuses a sampler that starts over."""

    def __init__(self, name: str, sampler: Any) -> None:
        self.name, self.sampler, self.sized = name, sampler, takes_size(name, sampler)
        self._spare: list[Any] = []
        self._last: list[Any] = []
        self._repeated: Counter[Any] = Counter()  # the draws since a batch last began differently

    def take(self, draws: int) -> list[Any]:
        """The next so many draws."""
        drawn = self._spare
        while len(drawn) < draws:
            if self.sized:
                drawn += self.batch(draws - len(drawn))
                continue
            value = self.sampler()
            several = isinstance(value, list) or getattr(value, "shape", None)
            if several and len(value) >= BATCH:
                drawn += self._fresh(value)
            else:
                drawn.append(plain(value))
        self._spare = drawn[draws:]
        return drawn[:draws]

    def batch(self, draws: int) -> list[Any]:
        """One call of a function of n. It may give more draws than it was asked for, or fewer."""
        asked = f"{self.name} takes an argument, so it was asked for {draws:,} draws"
        try:
            value = self.sampler(draws)
        except AttributeError as error:
            if error.obj is not draws:
                raise
            (argument, *_) = inspect.signature(self.sampler).parameters
            raise ValueError(
                f"{asked}. If {argument} is something else, write lambda: f({argument})."
            ) from None
        if draws == 1 and not isinstance(value, Iterable):  # as SciPy's multivariate ones do
            value = [value]
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise ValueError(f"{asked}, but it returned {quoted(value)}; return a list or array.")
        batch = self._fresh(value)
        if not batch:
            raise ValueError(f"{asked}, but it returned none.")
        return batch

    def _fresh(self, value: Any) -> list[Any]:
        """The batch as a list, unless it only repeats the one before."""
        batch = all_plain(listed_draws(value, f"What {self.name} returned"))
        last, self._last = self._last, batch
        shared = min(len(last), len(batch))
        if last[:shared] != batch[:shared]:
            self._repeated.clear()
        else:
            self._repeated += tallied(batch[:shared])
        if chance_of_repeat(self._repeated) < 1e-40:
            raise ValueError(
                f"{self.name} starts with the same {shared:,} draws each time, so they are not "
                "independent. Do not seed each call with a constant or with the time."
            )
        if not self.sized and _reordered(last, batch):
            raise ValueError(
                f"{self.name} returns the same items in another order; use assert_shuffle."
            )
        return batch


def _reordered(last: list[Any], batch: list[Any]) -> bool:
    """Whether two batches hold the same items, each of them once."""
    seen = tallied(batch)
    return len(seen) == len(batch) and seen == tallied(last)


def chance_of_repeat(counts: Counter[Any]) -> float:
    """About the most often that independent draws like these would come twice in the same order."""
    draws = counts.total()
    return float((max(counts.values()) / draws) ** draws) if draws else 1.0


def draws_of(sampler: Any, reference: Reference, wanted: int, name: str = "sampler") -> list[Any]:
    """So many draws of a function with no arguments or of n; fewer if one is impossible."""
    stream = Stream(name, sampler)
    if stream.sized:
        return reference.draw(lambda: stream.batch(wanted), wanted)
    return reference.draw(sampler, wanted)
