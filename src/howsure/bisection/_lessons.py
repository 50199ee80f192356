"""What only teaches: a root found by halving, what bisection costs, and what noise does to it."""

import random
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import bdtr

from howsure._base.arguments import chance, not_negative, whole
from howsure._base.result import Lesson
from howsure._base.words import count, percent, typed_percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    SEEN,
    count_axis,
    label,
    mark,
    panels,
    percent_axis,
)
from howsure.bisection._plots import SIDES
from howsure.bisection._searches.halving import most_runs
from howsure.bisection._searches.reruns import CONFIRM
from howsure.bisection._which_build import bisect
from howsure.bisection._which_flaky_build import bisect_noisy


def root(function: Callable[[float], float], low: float, high: float, steps: int) -> Lesson:
    """The interval that holds a root of a continuous function, after some halvings."""
    if function(low) * function(high) >= 0:
        raise ValueError(f"function must have opposite signs at {low:g} and {high:g}.")
    xs, intervals = np.linspace(low, high, 200), [{"low": low, "high": high}]
    for _ in range(whole("Halvings", steps, 0, 60)):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) * function(low) > 0 else (low, middle)
        intervals.append({"low": low, "high": high})
    finding = f"After {count(steps, 'halving')}, a root lies between {low:g} and {high:g}"

    def draw() -> Figure:
        figure, (axes,) = panels(finding, height=3.6)
        axes.plot(xs, [function(x) for x in xs], color=SEEN, linewidth=1.5)
        axes.axhline(0, color=GUIDE, linestyle="--", linewidth=1)
        axes.axvspan(low, high, color=GUIDE, alpha=0.3)
        for name, (style, color), side in ("low", SIDES[False], -7), ("high", SIDES[True], 7):
            tried = [interval[name] for interval in intervals]
            axes.plot(tried, [function(x) for x in tried], style, color=color)
            label(axes, name, tried[-1], function(tried[-1]), color, side, -side)
        axes.set(xlabel="x (the shaded interval holds a root)", ylabel="f(x)")
        return figure

    return Lesson(f"{finding}.", lambda: intervals, draw)


def cost(builds: int, minutes: float) -> Lesson:
    """Runs against the number of builds: the most, and real searches for random culprits."""
    builds, hours = whole("Builds", builds, 2, 10**12), float(not_negative("Minutes", minutes)) / 60
    runs, reruns, rng = most_runs(builds), 2 * CONFIRM, np.random.default_rng(0)
    sizes = np.unique(np.geomspace(2, 10_000, 30).astype(int)).tolist()
    real = [bisect(range(n), int(rng.integers(1, n)).__gt__, confirm=0).runs for n in sizes]

    def draw() -> Figure:
        figure, (axes,) = panels(f"Twice the builds cost one more run: {builds:,} take {runs}")
        widest = max(10**6, 2 * builds)
        jumps = [2, *(2**power + 2 for power in range(widest.bit_length() + 1))]
        axes.step(jumps, list(map(most_runs, jumps)), where="post", color=GOOD, linewidth=2)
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
        lambda: {"builds": sizes, "runs": real, "most": list(map(most_runs, sizes))},
        draw,
    )


def flaky_test(before: float, after: float, culprit: int, seed: int) -> Callable[[int], bool]:
    """A generated test that fails at one rate before the culprit, and at another from it on."""
    rates = [float(chance("A failure rate", x, zero=True, one=True)) for x in (before, after)]
    rng = random.Random(seed)
    return lambda build: rng.random() >= rates[build >= culprit]


def trial(
    builds: int, measure_for: Callable[[int], Callable[[int], Any]], false_alarm: float, seed: int
) -> Lesson:
    """Both searches on generated builds whose culprit is known. The figure is the noisy one's."""
    builds = whole("Builds", builds, 2, 100_000)
    measure = measure_for(culprit := max(1, builds * 7 // 10))
    noisy = bisect_noisy(range(builds), measure, false_alarm=false_alarm, seed=seed, max_runs=500)
    plain = bisect(range(builds), measure, confirm=0).culprit
    return Lesson(
        f"{noisy}\nThe generated change is at {culprit}. Halving with no reruns names "
        f"{'no build, as its runs of the two ends agreed' if plain is None else plain}.",
        noisy.to_frame,
        noisy.plot,
    )


def halving(before: float, after: float, builds: int, repeats: int) -> tuple[float, float]:
    """The exact mean runs and chance of being right, if halving is told the two failure rates."""
    # A build is called bad above the count of failures that makes the fewest mistakes.
    good, fooled = (bdtr(np.arange(repeats), repeats, p) for p in (before, after))
    limit = (good - fooled).argmax()

    @cache
    def halve(suspects: int) -> tuple[float, float]:
        if suspects == 1:
            return 0, 1
        parts = (suspects // 2, 1 - fooled[limit]), (suspects - suspects // 2, good[limit])
        runs = repeats + sum(size * halve(size)[0] for size, _ in parts) / suspects
        return runs, float(sum(size * p * halve(size)[1] for size, p in parts) / suspects)

    return halve(builds - 1)


def race(before: float, after: float, builds: int, searches: int, false_alarm: float) -> Lesson:
    """The noisy search, simulated, beside halving with 1, 2, 3... runs of each build."""
    from scipy.stats import binomtest

    builds, searches = whole("builds", builds, 2), whole("searches", searches, 1)
    if chance("before", before, zero=True) >= chance("after", after, one=True):
        raise ValueError(f"after is {after}; give a higher failure rate than before.")
    rng, total, right = random.Random(0), 0, 0
    for seed in range(searches):
        culprit = rng.randrange(1, builds)
        test = flaky_test(before, after, culprit, rng.getrandbits(32))
        trace = bisect_noisy(range(builds), test, false_alarm=false_alarm, seed=seed)
        total, right = total + trace.runs, right + (trace.culprit == culprit)
    runs, share, points = total / searches, right / searches, list[tuple[float, float]]()
    while len(points) < 4 or (points[-1][1] < 0.99 and len(points) < 400):
        points.append(halving(before, after, builds, len(points) + 1))
    costs, chances = np.array(points).T
    takes, score = f"takes {runs:,.0f} runs", f"is right in {right:,} of {searches:,}"

    def draw() -> Figure:
        figure, (axes,) = panels(f"Weighing the evidence {takes}, and {score} searches")
        axes.plot(costs, chances, "s-", color=BAD, markersize=3, linewidth=1.2)
        low, high = binomtest(right, searches).proportion_ci()
        axes.errorbar(runs, share, [[share - low], [high - share]], fmt="o", color=GOOD, capsize=3)
        axes.set(xlim=(0, None), xlabel="runs")
        axes.set(ylim=(0, 1.08), ylabel="searches that name the culprit")
        percent_axis(axes.yaxis)
        count_axis(axes.xaxis)
        label(axes, "plain halving", costs[0], chances[0], BAD, 14, 0)
        i = int(np.abs(chances[1:] - 0.55).argmin()) + 1
        label(axes, "halving, with each build run\nseveral times", costs[i], chances[i], BAD, 8, -4)
        label(axes, "bisect_noisy", runs, share, GOOD, -8)
        return figure

    needs = next((f"{cost:,.0f}" for cost, p in points if p >= 0.95), f"over {costs[-1]:,.0f}")
    names = [f"halving, {count(i + 1, 'run')} each" for i in range(len(points))]
    return Lesson(
        f"When failures go from {typed_percent(before)} to {typed_percent(after)} in {builds:,} "
        f"builds, the noisy search {takes} and {score} simulated searches. Plain halving takes "
        f"{costs[0]:,.0f} and is right {percent(chances[0])} of the time. Halving with repeats "
        f"needs {needs} to be right 95% of the time, though it is told the rates.",
        lambda: {"search": ["noisy", *names], "runs": [runs, *costs], "right": [share, *chances]},
        draw,
    )
