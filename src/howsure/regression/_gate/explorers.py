"""The live figure of a trial's cost. Arguments are where the controls start."""

from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure.regression._gate import cost
from howsure.regression._shared.explorers import TOLERANCES


@explorer
def runs_needed(*, noise: float = 0.05, tolerance: float = 0.05, seconds: float = 2) -> Live:
    """The runs and the minutes that each tolerance costs.

    Parameters
    ----------
    noise : float
        The standard deviation of one run, as a share.
    tolerance : float
        The slowdown that must not pass.
    seconds : float
        The time of one run.

    Returns
    -------
    Live
        The figure with its controls. Its `result` is what is on screen.

    Examples
    --------
    >>> from howsure.regression import explorers
    >>> print(explorers.runs_needed(noise=0.05))
    With 5% noise between runs, a tolerance of 5% takes about 100 runs ...
    """
    return live(
        cost.runs_needed,
        noise=control((0.005, 0.5), "Noise of one run", percent=True),
        tolerance=TOLERANCES,
        seconds=control((0.1, 600), "Seconds a run"),
    )
