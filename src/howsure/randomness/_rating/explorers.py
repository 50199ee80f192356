"""The live figure of a rating. Arguments are where the controls start."""

import functools
from dataclasses import replace

from howsure._base.arguments import BadArgument, chance
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure.randomness._rating.curve import SIZES, Curve
from howsure.randomness._rating.job import curve_of
from howsure.randomness._rating.result import Rating


@explorer
def operating_curve(
    rating: Rating, *, size: float = 0.5, bug: str | None = None, within: float = 0.05
) -> Live:
    """Explore how often each test fails, as a bug grows from nothing to its full size.

    At a size of 0.3, three draws in ten come from the bug, and the rest from correct code.

    Parameters
    ----------
    rating : Rating
        What `randomness.rate_tests` returned. It must have at least one bug.
    size : float, default 0.5
        The size that the sentence is about, from 0 to 1. It is rounded to a tenth.
    bug : str, optional
        The name of the bug. By default it is the first.
    within : float, default 0.05
        How far the interval of a simulated rate may reach. The default takes 410 runs of each
        test at each of nine sizes.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure import randomness
    >>> from howsure.randomness import explorers
    >>> coin, bent = {"heads": 1, "tails": 1}, {"heads": 7, "tails": 3}
    >>> today = randomness.margin_bounds(coin, 100, 0, 0.1)
    >>> print(explorers.operating_curve(randomness.rate_tests({"today": today}, coin, bent)))
    If 'heads' comes up 60% of the time, not 50%, “today” fails about 46 runs in 100.
    """
    if not isinstance(rating, Rating) or not rating.bugs:
        raise BadArgument("rating", rating, "give what rate_tests returns, with a bug in wrong")
    curves = functools.cache(lambda bug: curve_of(rating, bug, within))

    def answer(size: float, bug: str = rating.bugs[0] if bug is None else bug) -> Curve:
        wanted = chance("size", size, zero=True, one=True)
        return replace(curves(bug), size=min(SIZES, key=lambda each: abs(each - wanted)))

    controls = {"size": control([*map(float, SIZES)], "Size, against the named bug", percent=True)}
    if len(rating.bugs) > 1:
        controls["bug"] = control(rating.bugs, "Bug", start=bug or rating.bugs[0])
    return live(answer, **controls)
