"""The live figure of any comparison, and the controls that the rooms share."""

import functools

from howsure._base.result import Lesson
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure.regression._shared.result import Comparison

TOLERANCES = control((0.01, 0.5), "Tolerance", percent=True)


def view(comparison: Comparison, name: str | None) -> Lesson:
    """A comparison, drawn through one of its values or, for None, as a whole."""
    draw = comparison.plot if name is None else functools.partial(comparison.plot, name)
    return Lesson(comparison.answer, comparison.to_frame, draw, comparison)


def menu_of(comparison: Comparison) -> dict[str, str | None]:
    return {"all of them": None} | {name: name for name in comparison.verdicts}


@explorer
def values(comparison: Comparison, *, name: str | None = None) -> Live:
    """Every change in a comparison, and each value's runs.

    Parameters
    ----------
    comparison : Comparison
        What to show.
    name : str, optional
        The value to start at. By default, all of them.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure import regression
    >>> from howsure.regression import explorers
    >>> result = regression.compare(lambda: 100, lambda: 110, higher_is_better=False)
    >>> print(explorers.values(result))
    Regression: value rose, +10.0% ...
    """
    return live(functools.partial(view, comparison), name=control(menu_of(comparison), "Value"))
