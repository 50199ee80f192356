"""Live figures of bounds. Arguments are where the controls start."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

from howsure._base.arguments import whole
from howsure._base.result import Lesson
from howsure._display.controls import log_stops
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput
from howsure._read.draws import read_draws, read_reference
from howsure._stats.distributions import Distribution, Reference, plain
from howsure.randomness._bounds.check import Standard
from howsure.randomness._bounds.cost import cost_of
from howsure.randomness._bounds.design import DEFAULT_DRAWS, design
from howsure.randomness._bounds.margins import margin_bounds
from howsure.randomness._bounds.result import Verdict
from howsure.randomness._shared.explorers import FALSE_ALARM, MISS
from howsure.randomness._shared.limits import MAX_DRAWS

REFERENCE = "Reference (outcome, weight; or dice such as 2d6)"
RELATIVE = control([0, *log_stops(0.01, 1)], "Relative error")
CONSTANT = control([0, *log_stops(0.0001, 0.1)], "Constant error")


@explorer
def own_draws(
    source: Callable[[], Any] | str | PathLike[str],
    reference: str | PathLike[str],
    *,
    draws: int | None = None,
    tolerance: float | None = None,
    pairs: bool | None = None,
    relative_error: float | None = None,
    constant_error: float | None = None,
) -> Live:
    """Check your own function, or a file of draws, against a reference that you can edit.

    The draws are judged by `randomness.check`. If you give either margin, they are judged by
    `randomness.margin_bounds` instead, and the other margin starts at 0.1 if it is the relative
    one, or else at 0.01.

    Parameters
    ----------
    source : callable, str or path
        A function with no arguments that returns one draw, or a table of draws as a path or as some
        lines of text.
    reference : str or path
        A table of outcomes and weights, as a path or as some lines of text to start from. You can
        upload another in the notebook.
    draws : int, optional
        The number of draws to take from a function: a million, or 10,000 if you give a margin.
        From a table, all of them are used.
    tolerance : float, optional
        The largest blind spot that may pass, as for `randomness.check`. It lets fewer draws do.
    pairs : bool, optional
        Whether to test the order of the draws, as for `randomness.check`.
    relative_error : float, optional
        How far an outcome's share of the draws may be off, as a fraction of its expected share.
    constant_error : float, optional
        A further margin, which is the same for every outcome.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.randomness import explorers
    >>> import random
    >>> rng = random.Random(0)
    >>> print(explorers.own_draws(lambda: rng.randint(1, 2), "1: 70%\\n2: 30%", draws=1000))
    Failed: 2 counts out of bounds in 1,000 draws; ...
    """
    by_margins = relative_error is not None or constant_error is not None
    if draws is None:
        draws = 10_000 if by_margins else DEFAULT_DRAWS

    def answer(
        reference: Any,
        source: Any = source,
        draws: int = draws,
        tolerance: float | None = None,
        **errors: float,
    ) -> Verdict:
        weights = read_reference(reference)
        if callable(source):
            spelled = {str(outcome): outcome for outcome in weights}

            def typed() -> Any:
                """A typed reference has no types, so True matches "True", and "1" matches 1."""
                value = plain(source())
                return spelled.get(str(value), spelled.get(getattr(value, "name", ""), value))

            samples = Reference.of(weights).draw(typed, whole("draws", draws, 1, MAX_DRAWS))
        else:
            samples = read_draws(source, weights)
        if errors:
            return margin_bounds(weights, len(samples), **errors).check(samples)
        return Standard.of(weights, tolerance, pairs=pairs).judge(samples, live=callable(source))

    given: dict[str, Any] = {}
    if callable(source):
        given["draws"] = control((100, DEFAULT_DRAWS), "Draws", start=draws)
    else:
        given["source"] = TableInput("Draws", source)
    if tolerance is not None:
        given["tolerance"] = control((0.01, 0.3), "Tolerance", log=True)
    if by_margins:
        given["relative_error"] = (
            replace(RELATIVE, start=0.1) if relative_error is None else RELATIVE
        )
        given["constant_error"] = (
            replace(CONSTANT, start=0.01) if constant_error is None else CONSTANT
        )
    return live(answer, reference=TableInput(REFERENCE, reference), **given)


@explorer
def cost(
    reference: Distribution,
    *,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
    tolerance: float = 0.05,
    microseconds: float = 2,
) -> Live:
    """Explore how many draws, and how much time, a stricter test costs.

    Parameters
    ----------
    reference : mapping or SciPy distribution
        What a correct function does: a mapping from each outcome to its weight, or a frozen SciPy
        distribution such as ``scipy.stats.norm(0, 1)``. Or give some lines of text, to get a box in
        which to type outcomes and weights, or dice such as ``2d6``.
    false_alarm : float, default 1e-9
        How often a correct function may fail. The default is once in a billion runs.
    miss : float, default 1e-9
        How often a function that is off by more than `tolerance` may get by.
    tolerance : float, default 0.05
        How far any one outcome's chance may be off: 0.01 catches 0.30 becoming 0.31.
    microseconds : float, default 2
        The time that one draw takes.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.randomness import explorers
    >>> print(explorers.cost({"heads": 1, "tails": 1}, tolerance=0.2))
    Catching a function that gives 'heads' in 70% of its draws, not 50%, takes 879 draws, or about
    1.8 ms. The test fails a correct function about once in 2.1 billion runs, and passes one with
    any chance that far off at most once in 1 billion runs.
    """

    typed = {"reference": TableInput(REFERENCE, reference)} if isinstance(reference, str) else {}

    def answer(
        tolerance: float, microseconds: float, reference: Any = reference, **rates: float
    ) -> Lesson:
        test = design(
            read_reference(reference) if typed else reference, tolerance=tolerance, **rates
        )
        return cost_of(test, tolerance, microseconds)

    return live(
        answer,
        **typed,
        tolerance=control((0.01, 0.3), "Error to catch (0.05 is 5 draws in 100)", log=True),
        false_alarm=FALSE_ALARM,
        miss=MISS,
        microseconds=control((0.1, 1000), "Microseconds a draw"),
    )
