"""The curve of a plain bisection, for any number of builds, with nothing run."""

from typing import Any, overload

from numpy.typing import ArrayLike

from howsure._base.arguments import whole
from howsure._stats.arrays import Counts, each

MAX_BUILDS = 10**18
ENDS = 2  # The oldest and the newest build are run first, which rules nothing out.


@overload
def most_runs(builds: float) -> int: ...
@overload
def most_runs(builds: ArrayLike) -> Counts: ...
def most_runs(builds: ArrayLike) -> Any:
    """Return the runs that a plain bisection needs at worst, before it confirms its culprit.

    Parameters
    ----------
    builds : int or array_like
        The number of builds, both ends included. They are in one line, and all can be tested.

    Returns
    -------
    int or ndarray
        A run of each end, and then the halvings that leave one suspect.

    Examples
    --------
    >>> from howsure import bisection
    >>> bisection.most_runs([10, 1000, 1_000_000])
    array([ 6, 12, 22])
    """
    return each(lambda builds: ENDS + (_suspects(builds) - 1).bit_length(), builds)


@overload
def suspects_left(builds: float, runs: float) -> int: ...
@overload
def suspects_left(builds: ArrayLike, runs: ArrayLike) -> Counts: ...
def suspects_left(builds: ArrayLike, runs: ArrayLike) -> Any:
    """Return the most suspects that a plain bisection has left after some runs.

    The arguments may be lists or arrays. They broadcast, as they do in NumPy.

    Parameters
    ----------
    builds : int or array_like
        The number of builds, both ends included. They are in one line, and all can be tested.
    runs : int or array_like
        The runs so far. The first two are of the ends.

    Returns
    -------
    int or ndarray
        The column `suspects_left` of a trace, for the culprit that is slowest to find.

    Examples
    --------
    >>> from howsure import bisection
    >>> bisection.suspects_left(1000, runs=[2, 3, 7, 12])
    array([999, 500,  32,   1])
    """

    def left(builds: float, runs: float) -> int:
        halvings = max(0, whole("runs", runs) - ENDS)
        return ((_suspects(builds) - 1) >> halvings) + 1

    return each(left, builds, runs)


def _suspects(builds: float) -> int:
    """Any build but the oldest may be the culprit."""
    return whole("builds", builds, 2, MAX_BUILDS, limit="the limit") - 1
