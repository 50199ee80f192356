"""Live figures for randomness. Arguments are where the controls start."""

from collections import Counter
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from howsure.arguments import whole
from howsure.display.controls import Control, Slider, TableInput, log_stops
from howsure.display.live import Live
from howsure.randomness.bounds import Verdict, margin_bounds
from howsure.randomness.files import read_draws, read_reference
from howsure.randomness.lessons import Audit
from howsure.randomness.moments import moment_bounds
from howsure.randomness.reference import Distribution, named

__all__ = ["margins", "moments", "own_draws"]


def _draws(value: int) -> Slider:
    return Slider("Draws", value, log_stops(100, 100_000))


def _margins(relative_error: float, constant_error: float) -> dict[str, Control]:
    return {
        "relative_error": Slider("Relative error", relative_error, [0, *log_stops(0.01, 1)]),
        "constant_error": Slider("Constant error", constant_error, [0, *log_stops(0.0001, 0.1)]),
    }


def margins(
    reference: Distribution,
    draws: int = 10_000,
    relative_error: float = 0.1,
    constant_error: float = 0.01,
    *,
    wrong: Any = (),
    widest: tuple[float, float] | None = None,
    runs_a_day: int = 100,
    seed: int = 0,
) -> Live:
    """A margin test with its exact error rates, a sample of the reference, and wrong functions.

    `widest` is another pair of margins to outline.
    """

    def answer(draws: int, runs_a_day: int, seed: int, **errors: float) -> Audit:
        test = margin_bounds(reference, draws, **errors)
        rng = np.random.default_rng(whole("seed", seed))
        counts = rng.multinomial(test.draws, test._reference.chances)
        return Audit(
            Verdict(test, test.draws, counts, Counter()),
            margin_bounds(reference, draws, *widest) if widest else None,
            named(wrong),
            whole("runs_a_day", runs_a_day, 1),
        )

    return Live(
        answer,
        draws=_draws(draws),
        **_margins(relative_error, constant_error),
        runs_a_day=Slider("CI runs a day", runs_a_day, log_stops(1, 100_000)),
        seed=Slider("Another sample (seed)", seed, range(51), play=True),
    )


def moments(
    reference: Distribution,
    draws: int = 10_000,
    mean_error: float = 0.2,
    sd_error: float = 0.15,
    *,
    wrong: Any = (),
    seed: int = 0,
) -> Live:
    """The test of mean and standard deviation, with its error rates."""
    return Live(
        lambda **settings: moment_bounds(reference, **settings, wrong=wrong, seed=seed),
        draws=_draws(draws),
        mean_error=Slider("Mean may be off by", mean_error, log_stops(0.01, 2)),
        sd_error=Slider("Standard deviation may be off by", sd_error, log_stops(0.01, 2)),
    )


def own_draws(
    source: Callable[[], Any] | str | PathLike[str],
    reference: str | PathLike[str],
    *,
    draws: int = 10_000,
    relative_error: float = 0.1,
    constant_error: float = 0.01,
) -> Live:
    """Check a function, or a file of draws, against a reference that can be typed or uploaded.

    `reference` is the text to start from or, as a Path, a file. `draws` applies to a function.
    """

    def answer(reference: Any, draws: Any, **errors: float) -> Verdict:
        weights = read_reference(reference)
        if callable(source):
            return margin_bounds(weights, draws, **errors).check(source)
        samples = read_draws(draws, weights)
        return margin_bounds(weights, len(samples), **errors).check(samples)

    start = reference if isinstance(reference, str) else Path(reference)
    return Live(
        answer,
        reference=TableInput("Reference (outcome, weight)", start),
        draws=_draws(draws) if callable(source) else TableInput("Draws", Path(source)),
        **_margins(relative_error, constant_error),
    )
