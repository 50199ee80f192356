"""What only teaches: what noise does to halving, and what the noisy search does about it."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import bdtr

from howsure._base.arguments import BadArgument, chance, whole
from howsure._base.result import Lesson
from howsure._base.words import count, percent, typed_percent
from howsure._display.style import BAD, GOOD, count_axis, label, panels, percent_axis
from howsure.bisection._noisy.result import NoisyTrace
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._plain.lessons import unconfirmed
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.measure import run_to_the_end


def _searched(builds: int, measure: Callable[[int], Any], **settings: Any) -> NoisyTrace:
    search = NoisySearch(History(range(builds)), **settings)
    run_to_the_end(search, measure)
    return NoisyTrace(search)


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
    culprit = max(1, builds * 7 // 10)
    measure = measure_for(culprit)
    noisy = _searched(
        builds, measure, false_alarm=false_alarm, seed=whole("seed", seed), max_runs=500
    )
    plain = unconfirmed(builds, measure).culprit
    named = "no build, as its runs of the two ends agreed" if plain is None else plain
    truth = f"The generated change is at {culprit}. Halving with no reruns names {named}."
    answer = replace(noisy.answer, listing=truth)
    return Lesson(answer, noisy.to_frame, noisy.plot)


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
        raise BadArgument("after", after, "give a higher failure rate than before")
    rng, total, right = random.Random(0), 0, 0
    for seed in range(searches):
        culprit = rng.randrange(1, builds)
        test = flaky_test(before, after, culprit, rng.getrandbits(32))
        trace = _searched(builds, test, false_alarm=false_alarm, seed=seed)
        total += trace.runs
        if trace.culprit == culprit:
            right += 1
    runs, share = total / searches, right / searches
    points: list[tuple[float, float]] = []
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
