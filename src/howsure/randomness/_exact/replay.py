"""The exact distribution of a function, found by replaying it down every branch of its choices."""

import heapq
import inspect
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

from howsure._base.arguments import function_of, whole
from howsure._base.words import quoted
from howsure._stats.distributions import plain
from howsure.randomness._exact.result import SAMPLE, ExactDistribution
from howsure.randomness._exact.sources import generator_watch, watched
from howsure.randomness._exact.uniform import Uniform

Path = tuple[int, ...]  # the branch taken at each choice

PAUSE = 1e-7  # A run that has grown this much less likely waits for likelier ones to go first.
ENOUGH, MOST_LEFT = 1e-12, 0.05  # of a retry loop: the chance left at which to stop, and to refuse
LOOK_EVERY = 2000  # paths
WORK_A_PATH = 15  # on average; a comparison of random() counts as 10 choices


class _Stop(BaseException):
    """Ends one run. It is no Exception, so that the function's own handlers let it by."""


class _Replay(random.Random):
    """Stands in for a generator: follows a path, takes first branches, and notes the others."""

    def __init__(self) -> None:
        self.gauss_next = None
        self.waiting: list[tuple[float, Path]] = [(-1.0, ())]
        self.refusal, self.work = "", 0

    def run(self, function: Callable[[random.Random], Any], path: Path, note: bool) -> Any:
        """The outcome at the end of this path, or _Stop if the run was put off."""
        self.path = list(path)
        self.given = len(path)  # the choices that are made for it
        self.depth = 0
        self.note = note  # whether to note the branches that it does not take
        self.top = self.bottom = 1  # of the fraction that is the run's chance so far
        self.floor, self.paused = 0.0, False
        try:
            outcome = plain(function(self))
            if not isinstance(outcome, Hashable):
                self.refuse(f"it returned {quoted(outcome)}; return a tuple, a number or text")
            hash(outcome)  # refuses a Uniform inside it
        except _Stop:
            outcome = _Stop
        except (AttributeError, TypeError, ValueError) as error:
            if isinstance(error, TypeError) and "Uniform" in str(error):
                self.refusal = "it hands random() to code that needs a real float"
            elif _for_numpy(inspect.unwrap(function)):
                self.refusal = _NUMPY
            else:
                raise
        if self.depth < self.given and not self.refusal:
            self.refusal = _CHANGES
        if self.refusal:
            raise _cannot(self.refusal)
        return _Stop if self.paused else outcome

    def choose(self, options: int, first: Fraction | None = None) -> int:
        """One of so many equal branches; or, of two, branch 0 with chance `first`."""
        depth, path = self.depth, self.path
        fresh = depth >= self.given
        if self.paused:
            raise _Stop
        if depth >= self.given - 1 and self.note:
            chance = self.top / self.bottom
            if fresh and chance < self.floor:
                heapq.heappush(self.waiting, (-chance, (*path, 0)))
                self.paused = True
                raise _Stop
            self.floor = self.floor or chance * PAUSE
            after = 1 if fresh else path[depth] + 1
            if after < options:
                share = 1 / options if first is None else float(1 - first)
                heapq.heappush(self.waiting, (-chance * share, (*path[:depth], after)))
        if fresh:
            path.append(0)
        if depth > 5000:
            self.refuse("it makes over 5,000 choices in one call")
        if path[depth] >= options:
            self.refuse(_CHANGES)
        self.depth += 1
        self.work += 1 if first is None else 10
        if first is None:
            self.bottom *= options
        else:
            self.top *= first.denominator - first.numerator if path[depth] else first.numerator
            self.bottom *= first.denominator
        return path[depth]

    def refuse(self, cause: str) -> NoReturn:
        self.refusal = self.refusal or cause
        raise _Stop

    # The standard library builds all its other methods on these.
    def _randbelow(self, n: int) -> int:
        return self.choose(n) if n > 1 else 0

    def randint(self, a: int, b: int) -> int:
        """A short cut: every call made under the watch for other sources costs time."""
        if type(a) is int and type(b) is int and a < b:
            return a + self.choose(b - a + 1)
        return super().randint(a, b)

    def getrandbits(self, k: int, /) -> int:
        return self._randbelow(1 << k)

    def random(self) -> Any:
        return Uniform(self.choose, self.refuse)

    def sample(self, population: Sequence[Any], k: int, *, counts: Any = None) -> list[Any]:
        """Without the retry loop that the standard library uses on a large population."""
        if (
            counts is not None
            or not isinstance(population, Sequence)
            or not 0 <= k <= len(population)
        ):
            return super().sample(population, k, counts=counts)
        moved: dict[int, int] = {}
        picked = []
        for last in range(len(population) - 1, len(population) - 1 - k, -1):
            place = self._randbelow(last + 1)
            picked.append(population[moved.get(place, place)])
            moved[place] = moved.get(last, last)
        return picked

    def seed(self, *_: Any, **__: Any) -> NoReturn:
        self.refuse("it seeds the generator, or reads or sets its state")

    getstate = setstate = seed


_CHANGES = "the same choices gave unequal outcomes; perhaps it has a state, or returns NaN"
_NUMPY = (
    "it is written for a NumPy generator, but rng is a random.Random. Write rng.randrange(1, 7) "
    "for rng.integers(1, 7), and rng.choices(items, weights) for rng.choice(items, p=weights)"
)


def _for_numpy(function: Callable[[Any], Any]) -> bool:
    """Whether the function runs with NumPy's generator, and not with Python's."""

    def runs(rng: Any) -> bool:
        try:
            function(rng)
        except Exception:
            return False
        return True

    with_python = any(runs(random.Random(seed)) for seed in range(20))
    return not with_python and runs(np.random.default_rng(0))


def _cannot(cause: str) -> ValueError:
    return ValueError(f"Cannot follow the function: {cause}. {SAMPLE}")


def exact_distribution(
    function: Callable[[random.Random], Any], *, max_paths: int = 100_000
) -> ExactDistribution:
    """Return each outcome of a random function with its exact chance, so a test is an equality.

    Nothing is sampled: the function is called once for each path through its random choices.

    Parameters
    ----------
    function : callable
        A function that takes a ``random.Random`` and draws all its randomness from it. It may use
        `randint`, `randrange`, `choice`, `choices`, `sample`, `shuffle` and `getrandbits`. It may
        use `random` and `uniform` if the value is only scaled, shifted, compared with numbers or
        rounded. A list that it returns counts as a tuple.
    max_paths : int, default 100000
        The most paths to follow. Likely paths go first, and a retry loop is followed until a chance
        of 1e-12 is left or these are spent.

    Returns
    -------
    ExactDistribution
        A dict of each outcome with its chance, as a Fraction. Its `unexplored` is the chance that a
        retry loop left over, and its ``as_test(call)`` writes a test that cannot flake.

    Raises
    ------
    ValueError
        If the function takes randomness from elsewhere, uses `random` in another way, or has too
        many paths. A retry loop may leave up to 5% unexplored. Test such a function with
        `assert_distribution` instead.

    Examples
    --------
    >>> from howsure import randomness
    >>> def weather(rng):
    ...     return "rain" if rng.random() < 0.3 else rng.choice(["sun", "fog"])
    >>> randomness.exact_distribution(weather)
    {'sun': Fraction(7, 20), 'fog': Fraction(7, 20), 'rain': Fraction(3, 10)}
    """
    max_paths = whole("max_paths", max_paths, 1)
    function_of("function", function, "a random.Random, from which it draws")
    replay = _Replay()
    explored = 0.0
    depths: set[int] = set()
    tops: dict[Hashable, Counter[int]] = defaultdict(Counter)  # by denominator, to add up quickly
    ends: list[tuple[Path, Any]] = []
    guarded = watched(function, replay.refuse)
    used_another = generator_watch()
    for runs in range(1, max_paths + 1):
        outcome = replay.run(guarded, heapq.heappop(replay.waiting)[1], note=True)
        if outcome is not _Stop:
            tops[outcome][replay.bottom] += replay.top
            explored += replay.top / replay.bottom
            depths.add(replay.depth)
            ends.append((tuple(replay.path), outcome))
        loops = bool(depths) and max(depths) >= min(depths) + 12
        if not replay.waiting or (loops and 1 - explored < ENOUGH and runs > 60):
            break
        # Likely paths go first, so at this pace the budget would not reach far enough.
        spent = replay.work / (WORK_A_PATH * max_paths)
        if spent > 1 or (runs % LOOK_EVERY == 0 and explored / max(spent, runs / max_paths) < 0.9):
            break
    if used_another():
        raise _cannot("it takes randomness from another source, such as NumPy, and not from rng")
    for again in range(64 if ends else 0):
        path, outcome = ends[again * len(ends) // 64]
        if replay.run(guarded, path, note=False) != outcome or replay.depth != len(path):
            raise _cannot(_CHANGES)
    found = ExactDistribution(
        {
            key: sum(Fraction(top, bottom) for bottom, top in sums.items()) or Fraction(0)
            for key, sums in tops.items()
        }
    )
    found.unexplored = 1 - sum(found.values(), Fraction(0))
    # Only a retry loop, whose paths have many lengths, may leave something over.
    if found.unexplored and (found.unexplored > MOST_LEFT or len(depths) < 3):
        raise ValueError(f"The function has too many paths for max_paths={max_paths:,}. {SAMPLE}")
    real = random.Random(0)
    if not found.unexplored and any(plain(function(real)) not in found for _ in range(20)):
        raise _cannot("it behaves differently with a real generator")
    found._function = function
    return found
