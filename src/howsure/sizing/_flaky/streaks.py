"""How many passes in a row a flaky test needs."""

import math
from fractions import Fraction

from howsure._base.arguments import BadArgument, chance, whole
from howsure._stats.hypergeometric import Sampling, smallest

MOST = 10**12  # runs, old and new together


def green_runs(
    failures: int | None = None,
    runs: int | None = None,
    *,
    confidence: float = 0.95,
    rate: float | None = None,
) -> int:
    """Find how many passes in a row a flaky test needs, after so many failures.

    If the failures come from runs that were made after the test was picked, as `check_fix` makes
    them, that streak shows that the rate fell (Fisher's exact test, one-sided). If they are why it
    was picked, it shows only a ceiling on today's rate. No streak shows that the rate is zero.

    Parameters
    ----------
    failures, runs : int
        Before the fix, the test failed this many times in this many runs.
    confidence : float, default 0.95
        How often a test that is as flaky as before must fail within that many runs.
    rate : float, optional
        The old failure rate, if it is known exactly. Give this in place of the counts.

    Returns
    -------
    int
        The number of runs to make. All of them must pass.

    Notes
    -----
    If nothing changed, the f failures were as likely to fall on any of the n old and m new runs.
    They all fall among the old with chance C(n, f) / C(n + m, f), and the streak is the least m
    that brings this to a = 1 - `confidence`. The ceiling is the rate at which m passes have chance
    a, which is 1 - a^(1/m). It holds whenever you stop, as long as no run has failed.

    Among 200 tests that each fail 1% of the time, the unluckiest has about 3 failures in 40, and
    passes its streak of 67 half the time with no fix. That is why the old runs must be fresh.

    `check_fix` runs the old code until it has passed once, which must be within 20 runs, and then
    counts up to failure f. That keeps the test exact: given where failure f + 1 falls, the first f
    are equally likely to be anywhere before it. At a rate p, old and new runs together come to
    about f / (a^(1/f) p), which is least at f = ln(1 / a): 3 at 95%, and 5 at 99%. After a failed
    streak, try j risks a / j², and those add up to under 1.65 a.

    Examples
    --------
    >>> from howsure import sizing
    >>> sizing.green_runs(3, 40), sizing.green_runs(rate=0.075)
    (67, 39)
    """
    wanted = chance("confidence", confidence)
    counts = [each for each in (failures, runs) if each is not None]
    if len(counts) != (2 if rate is None else 0):
        raise ValueError("Give either the old failures and the runs that they came in, or a rate.")
    if rate is None:
        runs = whole("runs", runs, 1, MOST // 2)
        if failures == 0:
            raise BadArgument("failures", 0, "run the old code until it fails, then count")
        failures = whole("failures", failures, 1, runs, limit="the number of runs")
    known = chance("rate", rate, one=True) if rate is not None else Fraction(0)

    def enough(passes: int) -> bool:
        if failures and runs:  # Dealt out at random, would a failure fall among the new runs?
            return Sampling(runs + passes, failures, passes).detects(wanted)
        if known == 1 or passes < 1000:  # Only a small power can equal a confidence.
            return (1 - known) ** passes <= 1 - wanted
        return passes * math.log1p(-known) <= math.log(1 - wanted)

    guess = runs * ((1 - wanted) ** (-1 / failures) - 1) if failures and runs else 1
    needed = smallest(enough, 1, MOST // 2, guess)
    if needed > MOST // 2:
        raise ValueError("That takes over 500 billion runs; make the test fail more often first.")
    return needed
