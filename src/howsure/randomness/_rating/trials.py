"""Running a user's test again and again on one case, with fresh and repeatable randomness."""

import contextlib
import random
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from howsure._base.words import quoted
from howsure.randomness._rating.cases import Case, Draw
from howsure.randomness._rating.rates import Rate, counted

Assertion = Callable[[Any], Any]


@contextlib.contextmanager
def borrowed_generators() -> Iterator[None]:
    """Trials seed the global generators of Python and NumPy. This puts their states back."""
    of_python, of_numpy = random.getstate(), np.random.get_state(legacy=False)
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)


class Trials:
    """One test on one case. Its draws depend only on the seed and on the two names."""

    def __init__(self, name: str, test: Assertion, label: str, case: Case, seed: int) -> None:
        names = [zlib.crc32(text.encode(errors="replace")) for text in (name, label)]
        self._seeds, for_draws = np.random.default_rng([seed, *names]).spawn(2)
        self._name, self._test, self._is_users = name, test, not case.known
        self._sample, self._drawn = _counting(case.drawer(for_draws))
        self._outcomes: Counter[str] = Counter()
        self._error = ("", "")
        self._seconds = 0.0
        self._left_at: tuple[float, float] | None = None

    def run(self) -> None:
        """Run the test once more."""
        words = self._seeds.integers(2**32, size=8, dtype=np.uint32)
        random.seed(words[:4].tobytes())
        np.random.seed(words[4:])
        drawn, start = self._drawn(), time.perf_counter()
        try:
            returned = self._test(self._sample)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # pytest's outcomes, and sys.exit, are no Exception.
            outcome = "failed" if _is_a_failure(error) else "error"
            if outcome == "error" and not self._outcomes["error"]:
                self._error = type(error).__name__, str(error)
        else:
            self._refuse_a_result(returned)
            outcome = "passed"
        self._seconds += time.perf_counter() - start
        if outcome != "error":
            self._refuse_no_fresh_draws(drawn)
        self._outcomes[outcome] += 1

    def rate(self, *, stopped: bool) -> Rate:
        """The rate so far, among the runs that ended in a pass or a failure."""
        failed, passed = self._outcomes["failed"], self._outcomes["passed"]
        runs = self._outcomes.total() or np.nan
        return Rate(
            counted(failed, failed + passed, stopped=stopped),
            counted(passed, failed + passed, stopped=stopped),
            "simulated",
            self._drawn() / runs,
            self._seconds / runs,
            self._outcomes["error"],
            self._error,
        )

    def _refuse_a_result(self, returned: object) -> None:
        if returned is not None:
            raise ValueError(
                f"The test “{self._name}” returned {quoted(returned)}, which fails nothing. Make "
                "it a plain function that asserts, and returns nothing."
            )

    def _refuse_no_fresh_draws(self, drawn: int) -> None:
        if self._drawn() == drawn:
            raise ValueError(
                f"The test “{self._name}” ended without calling the sampler that it is given. "
                "Make it call its argument, in every run, where it called the code under test."
            )
        # Two runs start from different seeds, so they end alike only if one seed replaced both.
        before, self._left_at = self._left_at, (random.random(), np.random.random())
        if self._is_users and before and set(before) & set(self._left_at):
            raise ValueError(
                f"The test “{self._name}”, or its sampler, gives a global generator a fixed seed, "
                "so every run is the same. Take that out, to see how it fares on any seed."
            )


def _counting(draw: Draw) -> tuple[Callable[..., Any], Callable[[], int]]:
    """The sampler that a test is given, and a function that tells how many draws it has made."""
    made = 0

    def sample(size: int | None = None) -> Any:
        nonlocal made
        if size is None:
            made += 1
            return draw(1)[0]
        made += size
        return _as_array(draw(size))

    return sample, lambda: made


def _as_array(draws: list[Any]) -> Any:
    """NumPy would turn numbers that stand among text into text."""
    kinds = set(map(type, draws))
    if kinds <= {int, float} or all(issubclass(kind, np.number) for kind in kinds):
        return np.array(draws)
    if kinds in ({str}, {bool}):
        return np.array(draws)
    return np.fromiter(draws, dtype=object, count=len(draws))


def _is_a_failure(error: BaseException) -> bool:
    """Whether it is an assertion, as unittest's and NumPy's are too, or pytest's own failure."""
    pytest = sys.modules.get("pytest")
    # xfail raises a subclass of what fail raises, and fails no test.
    by_pytest = pytest is not None and type(error) is pytest.fail.Exception
    return by_pytest or isinstance(error, AssertionError)
