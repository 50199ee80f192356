"""Live figures for randomness. Arguments are where the controls start."""

from collections.abc import Callable
from os import PathLike
from typing import Any

from howsure._base.result import Lesson
from howsure._display.controls import Control, Slider, TableInput, log_stops
from howsure._display.live import Live, explorer
from howsure._read.draws import read_draws, read_reference
from howsure._stats.distributions import Distribution, named, plain
from howsure.randomness import _lessons as lessons
from howsure.randomness._bounds import Verdict, margin_bounds
from howsure.randomness._design import design
from howsure.randomness._moment_bounds import moment_bounds

__all__ = ["chi_square", "cost", "margins", "moments", "own_draws"]


def _draws(value: int) -> Slider:
    return Slider("Draws", value, log_stops(100, 100_000))


def _margins(relative_error: float, constant_error: float) -> dict[str, Control]:
    return {
        "relative_error": Slider("Relative error", relative_error, [0, *log_stops(0.01, 1)]),
        "constant_error": Slider("Constant error", constant_error, [0, *log_stops(0.0001, 0.1)]),
    }


@explorer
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

    def answer(draws: int, runs_a_day: int, seed: int, **errors: float) -> Lesson:
        outline = margin_bounds(reference, draws, *widest) if widest else None
        test = margin_bounds(reference, draws, **errors)
        return lessons.audit(test, outline, named(wrong), runs_a_day, seed)

    return Live(
        answer,
        draws=_draws(draws),
        **_margins(relative_error, constant_error),
        runs_a_day=Slider("CI runs a day", runs_a_day, log_stops(1, 100_000)),
        seed=Slider("Another sample (seed)", seed, range(51), play=True),
    )


@explorer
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


@explorer
def own_draws(
    source: Callable[[], Any] | str | PathLike[str],
    reference: str | PathLike[str],
    *,
    draws: int = 10_000,
    relative_error: float = 0.1,
    constant_error: float = 0.01,
) -> Live:
    """Check a function, or a file of draws, against a reference that can be typed or uploaded.

    `reference` is a path, or some lines of text to start from. `draws` applies to a function.
    """

    def answer(
        reference: Any, source: Any = source, draws: int = draws, **errors: float
    ) -> Verdict:
        weights = read_reference(reference)
        if callable(source):
            spelled = {str(outcome): outcome for outcome in weights}

            def typed() -> Any:
                """A typed reference has no types, so True matches "True", and "1" matches 1."""
                value = plain(source())
                return spelled.get(str(value), spelled.get(getattr(value, "name", ""), value))

            return margin_bounds(weights, draws, **errors).check(typed)
        samples = read_draws(source, weights)
        return margin_bounds(weights, len(samples), **errors).check(samples)

    given: dict[str, Control] = (
        {"draws": _draws(draws)} if callable(source) else {"source": TableInput("Draws", source)}
    )
    return Live(
        answer,
        reference=TableInput("Reference (outcome, weight)", reference),
        **given,
        **_margins(relative_error, constant_error),
    )


def _rate(label: str, value: float) -> Slider:
    return Slider(label, value, [float(f"1e-{power}") for power in range(2, 13)])


@explorer
def cost(
    reference: Distribution,
    *,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
    tolerance: float = 0.05,
    microseconds: float = 2,
) -> Live:
    """What a flake rate, a miss rate and a tolerance cost, for a draw that takes so long."""

    def answer(tolerance: float, microseconds: float, **rates: float) -> Lesson:
        return lessons.cost(
            design(reference, tolerance=tolerance, **rates), tolerance, microseconds
        )

    return Live(
        answer,
        false_alarm=_rate("Flake rate", false_alarm),
        miss=_rate("Miss rate", miss),
        tolerance=Slider("Tolerance", tolerance, log_stops(0.01, 0.3)),
        microseconds=Slider("Microseconds a draw", microseconds, log_stops(0.1, 1000)),
    )


@explorer
def chi_square(*, draws: int = 1000, rare: float = 0.001, nominal: float = 1e-9) -> Live:
    """How often chi-square really flakes, on chances of 0.9, 0.1 - rare, and rare."""
    return Live(
        lessons.chi_square,
        nominal=_rate("Flake rate claimed", nominal),
        draws=Slider("Draws", draws, log_stops(100, 10_000)),
        rare=Slider("Chance of the rare outcome", rare, log_stops(0.0001, 0.05)),
    )
