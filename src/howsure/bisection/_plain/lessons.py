"""What a bisection costs, as a figure."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from howsure._base.arguments import not_negative, whole
from howsure._base.result import Lesson
from howsure._base.words import count
from howsure._display.style import BAD, GOOD, SEEN, count_axis, label, mark, panels
from howsure.bisection._plain.curves import most_runs
from howsure.bisection._plain.result import Trace
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.measure import run_to_the_end
from howsure.bisection._shared.reruns import CONFIRM


def _unconfirmed(builds: int, measure: Callable[[int], Any]) -> Trace:
    """Halving alone, with no reruns, on generated builds."""
    search = Search(History(range(builds)))
    run_to_the_end(search, measure)
    return Trace(search)


def cost(builds: int, minutes: float) -> Lesson:
    """Runs against the number of builds: the most, and real searches for random culprits."""
    builds, hours = whole("Builds", builds, 2, 10**12), float(not_negative("Minutes", minutes)) / 60
    runs, reruns, rng = most_runs(builds), 2 * CONFIRM, np.random.default_rng(0)
    sizes = np.unique(np.geomspace(2, 10_000, 30).astype(int)).tolist()
    real = [_unconfirmed(n, int(rng.integers(1, n)).__gt__).runs for n in sizes]

    def draw() -> Figure:
        figure, (axes,) = panels(
            f"{builds:,} builds take at most {runs} runs, and twice as many one more"
        )
        widest = max(10**6, 2 * builds)
        jumps = [2, *(2**power + 2 for power in range(widest.bit_length() + 1))]
        axes.step(jumps, most_runs(jumps), where="post", color=GOOD, linewidth=2)
        ceiling = most_runs(widest) + 6
        axes.plot(range(2, ceiling + 1), range(2, ceiling + 1), "--", color=BAD)
        axes.plot(sizes, real, "o", color=SEEN, markersize=3)
        axes.set(xscale="log", xlim=(2, widest), ylim=(0, ceiling), xlabel="builds")
        axes.set_ylabel("runs, before the culprit is confirmed")
        count_axis(axes.xaxis)
        count_axis(axes.yaxis)
        label(axes, "testing every build", ceiling - 3, ceiling - 3, BAD, 6)
        label(axes, "bisection, at most", 30_000, most_runs(30_000), GOOD, -4, 6)
        label(axes, "dots: real searches, for a culprit at a random place", widest, 1, SEEN, -4)
        mark(axes, count(runs, "run"), builds, runs)
        return figure

    return Lesson(
        f"Bisecting {builds:,} builds takes at most {runs} runs and {reruns} to confirm, or "
        f"{(runs + reruns) * hours:,.1f} hours at {minutes:,g} minutes a run; testing them all "
        f"takes {builds * hours:,.1f} hours.",
        lambda: {"builds": sizes, "runs": real, "most": most_runs(sizes)},
        draw,
    )
