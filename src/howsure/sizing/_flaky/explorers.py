"""Live figures for flaky tests."""

from collections.abc import Sequence
from pathlib import Path

from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput, listing
from howsure.sizing._flaky import rates
from howsure.sizing._flaky.result import FixCheck


@explorer
def green_runs(failures: int = 3, runs: int = 40, *, confidence: float = 0.95) -> Live:
    """Explore how long a streak a flaky test needs, and the ceiling that it puts on its rate.

    Parameters
    ----------
    failures, runs : int, default 3 and 40
        Before the fix, the test failed this many times in this many runs.
    confidence : float, default 0.95
        How often the ceiling holds.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.green_runs(3, 40))
    After 3 failures in 40 runs, it takes a streak of 67 green runs. That shows, with 95%
    confidence, that the test now fails in under 4.4% of runs. ...
    """
    return live(
        FixCheck,
        failures=control((1, 20), "Failures before the fix", log=True),
        runs=control((20, 10_000), "Runs before the fix"),
        confidence=control(
            [0.8, 0.9, 0.95, 0.99, 0.999], "How often the ceiling must hold", percent=True
        ),
    )


@explorer
def flake_rates(reports: str | Path | Sequence[str | Path]) -> Live:
    """Show which of your own tests are flaky, from results that you can upload.

    Parameters
    ----------
    reports : str, path or list of paths
        The results of many runs, as `sizing.flake_rates` reads them, or some lines of a table.
        Several files can be uploaded at once.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.flake_rates("id,runs,failures\\nlogin,40,3\\nsearch,40,0"))
    1 of 2 tests flaked, ...
    """
    figure = live(rates.flake_rates, reports=TableInput("Results of many runs", listing(reports)))
    return figure._offer("Download every rate", "flake-rates.csv", lambda result: result.to_csv())
