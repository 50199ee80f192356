"""The live figure of two samplers. Arguments are where the controls start."""

from os import PathLike
from typing import Any

from howsure._display.controls import log_stops
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput
from howsure._read.draws import read_draws
from howsure.randomness._samplers.compare import compare
from howsure.randomness._samplers.result import Comparison
from howsure.randomness._shared.explorers import FALSE_ALARM, MISS


@explorer
def two_samples(
    old: str | PathLike[str],
    new: str | PathLike[str],
    *,
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
) -> Live:
    """Compare two files of draws that you can upload, by `randomness.compare`.

    Parameters
    ----------
    old, new : str or path
        Each is a table of draws, as a path or as some lines of text to start from.
    tolerance : float, optional
        The difference in a chance that must not pass: 0.05 catches 0.30 becoming 0.35. Without it,
        or with 0, any clear difference fails, and a pass takes a million draws of each.
    false_alarm : float, default 1e-9
        How often samplers that are alike may fail. The default is once in a billion runs.
    miss : float, default 1e-9
        How often samplers that differ by `tolerance` may pass.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.randomness import explorers
    >>> print(explorers.two_samples("heads\\ntails\\n" * 100, "heads\\n" * 200))
    Failed: the two differ; in 200 draws of each, 'heads' was 50% of the old draws and 100% of ...
    """

    def answer(old: Any, new: Any, tolerance: float, **rates: float) -> Comparison:
        return compare(read_draws(old), read_draws(new), tolerance=tolerance or None, **rates)

    return live(
        answer,
        old=TableInput("Old draws", old),
        new=TableInput("New draws", new),
        tolerance=control(
            [0, *log_stops(0.01, 0.3)], "Tolerance (0 for none)", start=tolerance or 0
        ),
        false_alarm=FALSE_ALARM,
        miss=MISS,
    )
