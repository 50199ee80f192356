"""The live figure of saved results."""

import copy
from collections.abc import Sequence
from typing import Any

from howsure._base.result import Lesson
from howsure._display.controls import Choice, Ticks
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput, listing
from howsure._run.options import PathLike
from howsure.regression._saved.compare import compare_files
from howsure.regression._shared.explorers import TOLERANCES, menu_of, view
from howsure.regression._shared.rules import RARE, TOLERANCE


@explorer
def own_files(
    old: PathLike | Sequence[PathLike],
    new: PathLike | Sequence[PathLike],
    *,
    tolerance: float | None = TOLERANCE,
    rare: float | None = RARE,
    false_alarm: float = 0.05,
    name: str | None = None,
    higher_is_better: Sequence[str] | None = None,
    lower_is_better: Sequence[str] | None = None,
) -> Live:
    """Compare saved results, which can be uploaded, several files to a side.

    Parameters
    ----------
    old, new : path or list of paths
        The results to start with.
    tolerance : float or None
        The slowdown that must not pass. Give one to get a slider for it.
    rare : float or None
        As in `howsure.regression.TrialOptions`.
    false_alarm : float
        The most often that unchanged code may fail, for the whole suite.
    name : str, optional
        The value to start at. By default, all of them.
    higher_is_better, lower_is_better : list of str, optional
        Which way is better, for values whose unit does not say. Each has a box to tick, where that
        would change its verdict.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> files = "notebooks/data/generated_old.csv", "notebooks/data/generated_new.csv"
    >>> from howsure.regression import explorers
    >>> print(explorers.own_files(*files))
    Regression: parse/large rose, ...
    """
    menu = Choice.of_names("Value", "all of them", name)
    higher = Ticks("Better when higher", higher_is_better)
    lower = Ticks("Better when lower", lower_is_better)
    slider = {}
    if tolerance is not None and tolerance is not TOLERANCE:
        slider["tolerance"] = TOLERANCES

    def answer(
        name: str | None,
        higher_is_better: list[str] | None,
        lower_is_better: list[str] | None,
        **given: Any,
    ) -> Lesson:
        given = {"tolerance": tolerance, "rare": rare} | given
        comparison = compare_files(**copy.deepcopy(given))  # A copy, for reading uses up an upload.
        ups, downs = higher_is_better or [], lower_is_better or []
        asked = [n for n, c in comparison._named.items() if c.hinges or n in (*ups, *downs)]
        # A value with both of its boxes ticked has no direction yet.
        said = {each: each in ups for each in asked if (each in ups) != (each in downs)}
        if said:
            comparison = compare_files(**given, higher_is_better=said)
        higher.offer({each: each in ups for each in asked})
        lower.offer({each: each in downs for each in asked})
        menu.offer(menu_of(comparison))
        return view(comparison, menu.read())

    return live(
        answer,
        old=TableInput("Old results", listing(old)),
        new=TableInput("New results", listing(new)),
        **slider,
        false_alarm=control((0.001, 0.2), "False alarms, for the whole suite", percent=True),
        name=menu,
        higher_is_better=higher,
        lower_is_better=lower,
    )
