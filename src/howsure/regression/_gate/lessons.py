"""What only teaches: why other gates cry wolf, what k is, and what a trial costs."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from howsure._base.arguments import BadArgument, chance, exact, not_negative, whole
from howsure._base.result import Lesson
from howsure._base.words import count, percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    SEEN,
    count_axis,
    guide,
    key,
    label,
    mark,
    panels,
    percent_axis,
)
from howsure.regression._gate.shapes import Rise
from howsure.regression._shared.drawing import NEW, OLD

SUITES, LOOKERS = 100, 4000
FAR = 6  # how far a slow run lies from the others, in standard deviations


def _t_test(old: Any, new: Any) -> Any:
    """For each row, whether Student's test at 5% calls the two samples different."""
    n = old.shape[1]
    t = (new.mean(1) - old.mean(1)) / np.sqrt((old.var(1, ddof=1) + new.var(1, ddof=1)) / n)
    return np.abs(t) > stdtrit(2 * n - 2, 0.975)


def _trial(pairs: list[list[float]]) -> bool:
    """Whether the randomised trial, at 5% and looking at every pair, reports a change."""
    up, down = Rise(0.05), Rise(0.05)
    up.given_up = down.given_up = True  # This only spares the work of deciding when to stop.
    for old, new in pairs:
        up.record(old, new)
        down.record(-old, -new)
    return max(up.peak, down.peak) >= math.log(2 / 0.05)


def wolves(noise: float, drift: float, runs: int, seed: int) -> Lesson:
    """False alarms of four gates, on generated timings of identical code."""
    noise, drift = float(chance("noise", noise)), float(chance("drift", drift, zero=True))
    runs = whole("runs", runs, 3, 1000)
    # A row of timings for each comparison: a wandering machine, with noise on top.
    wander, jitter = np.random.default_rng(seed).normal(size=(2, SUITES, 2 * runs))
    times = 100 * np.exp(drift / 10 * wander.cumsum(1) + noise * jitter)
    old, new = np.split(times, 2, axis=1)
    pairs = np.random.default_rng(seed + 1).permuted(times.reshape(SUITES, -1, 2), axis=2)
    looks = [_t_test(pairs[:, :n, 0], pairs[:, :n, 1]) for n in range(3, runs + 1)]
    alarms = {
        "fail if 5% slower": np.mean(new.mean(1) > 1.05 * old.mean(1)),
        "t-test, old then new": _t_test(old, new).mean(),
        "t-test until significant": np.any(looks, axis=0).mean(),
        "randomised trial": np.mean([_trial(row) for row in pairs.tolist()]),
    }

    def draw() -> Figure:
        worst = max(alarms, key=alarms.__getitem__)
        title = f"On identical code, “{worst}” cries wolf {alarms[worst]:.0%} of the time"
        figure, (left, right) = panels(title, columns=(1, 1))
        left.plot(range(runs), old[0], "o", color=OLD, markersize=3, label="“old”")
        left.plot(range(runs, 2 * runs), new[0], "^", color=NEW, markersize=3, label="“new”")
        key(left, above=True)
        left.set(xlabel="run, in one of the comparisons", ylabel="milliseconds")
        for row, (gate, rate) in enumerate(alarms.items()):
            color = BAD if rate > 0.05 else GOOD
            right.barh(row, rate, 0.35, color=color)
            label(right, f"{gate}: {rate:.0%}", 0, row - 0.2, color, 16, 1)
        right.axvline(0.05, color=GUIDE, linestyle="--", linewidth=1)
        right.set(xlim=(0, 1), ylim=(3.5, -0.7), yticks=[], xlabel="false alarms (dashed: 5%)")
        percent_axis(right.xaxis)
        return figure

    rates = "; ".join(f"{gate}, {round(SUITES * rate)}" for gate, rate in alarms.items())
    return Lesson(
        f"False alarms in {SUITES} generated comparisons of identical code: {rates}.",
        lambda: {"gate": [*alarms], "false_alarms": [*alarms.values()]},
        draw,
    )


def many_tests(tries: int, rate: float) -> Lesson:
    """How false alarms multiply: exactly over many tests, and as measured over looks at one."""
    tries, rate = whole("tries", tries, 1, 1000), float(chance("rate", rate))
    counts = np.arange(1, max(100, tries) + 1)
    sums = np.random.default_rng(0).normal(size=(LOOKERS, len(counts))).cumsum(1)
    alarmed = np.abs(sums) > -ndtri(rate / 2) * np.sqrt(counts)
    tests, looks = 1 - (1 - rate) ** counts, np.maximum.accumulate(alarmed, axis=1).mean(0)
    often, end = percent(tests[tries - 1], certain=False), len(counts)

    def draw() -> Figure:
        title = f"{count(tries, 'test')} at {percent(rate)} each: a false alarm {often} of the time"
        figure, (axes,) = panels(title)
        axes.set(xlim=(0, 1.02 * end), xlabel="tests, or looks")
        axes.set(ylim=(0, 1.1), ylabel="chance of a false alarm")
        axes.plot(counts, tests, color=BAD, linewidth=2)
        axes.plot(counts, looks, "--", color=NEW, linewidth=2)
        label(axes, "many independent tests", end, tests[-1], BAD, -1, 4)
        label(axes, "many looks at one test", end, looks[-1], NEW, -1, -14)
        percent_axis(axes.yaxis)
        mark(axes, often, tries, tests[tries - 1])
        return figure

    return Lesson(
        f"If one test has a false alarm {percent(rate)} of the time, {tries:,} independent ones "
        f"have at least one {often} of the time. Looking {count(tries, 'time')} as the data of one "
        f"test grows gave one in {looks[tries - 1]:.0%} of {LOOKERS:,} simulations.",
        lambda: {"tries": counts, "tests": tests, "looks": looks},
        draw,
    )


def rounds(between: float, within: float, rounds: int) -> Lesson:
    """A t-test on the rounds of two processes, each with a speed of its own."""
    between, within = float(chance("between", between, zero=True)), float(chance("within", within))
    rounds = whole("rounds", rounds, 2, 10**9)

    def false_alarm(n: Any) -> Any:
        """Exact for normal noise: the statistic is Student's, times a factor that it ignores."""
        factor = np.sqrt(1 + n * (between / within) ** 2)
        return 2 * stdtr(2 * n - 2, -stdtrit(2 * n - 2, 0.975) / factor)

    rate, counts = false_alarm(rounds), np.unique(np.geomspace(2, max(10_000, rounds), 50).round())

    def draw() -> Figure:
        title = "More rounds in one process make a false alarm more likely"
        alike = "Only if every process is alike do rounds count as independent"
        figure, (left, right) = panels(title if between else alike, columns=(1, 1), gap=0.35)
        rng, shown = np.random.default_rng(3), min(rounds, 150)
        times = 100 * (1 + between * rng.normal(size=(6, 1)) + within * rng.normal(size=(6, shown)))
        places = np.arange(1, 7)[:, None] + np.linspace(-0.3, 0.3, shown)
        left.plot(places.ravel(), times.ravel(), ".", color=GUIDE, markersize=2)
        left.hlines(times.mean(1), places[:, 0], places[:, -1], color=SEEN)
        left.set(xlabel="process, all with the same code", ylabel="milliseconds a round")
        right.semilogx(counts, false_alarm(counts), color=BAD, linewidth=2)
        right.set(
            ylim=(0, 1.05), xlabel="rounds in each process", ylabel="false alarms of a t-test"
        )
        count_axis(right.xaxis, most=4)
        percent_axis(right.yaxis)
        guide(right, "5% claimed", 0.05, right=True)
        mark(right, percent(rate), rounds, rate)
        return figure

    return Lesson(
        f"A t-test at 5% on {count(rounds, 'round')} from each of two processes calls identical "
        f"code different {percent(rate)} of the time.",
        lambda: {"rounds": counts, "false_alarm": false_alarm(counts)},
        draw,
    )


def shape(shift: float, spread: float, slow: float) -> Lesson:
    """A standard normal beside one that is shifted, spread, or sometimes far slower."""
    if not not_negative("spread", spread):
        raise BadArgument("spread", 0, "give a number above {}, such as {} for no change", 0, 1)
    shift, slow = float(exact("shift", shift)), float(chance("slow", slow, zero=True, one=True))

    def changed(x: Any) -> Any:
        z = (x - shift) / spread
        return (1 - slow) * ndtr(z) + slow * ndtr(z - FAR / spread)

    old = (np.arange(2000) + 0.5) / 2000  # Each version's share of runs below the same value.
    new = changed(ndtri(old))
    k = float(np.mean((new - old) ** 2))
    clear = round(k, 4) >= 0.05

    def draw() -> Figure:
        title = f"k = {k:.4f}: a change this clear is {'' if clear else 'not sure to be '}found"
        figure, (left, right) = panels(title, columns=(5, 4), gap=0.3, left=0.4)
        reach = 3.5 * max(1, spread)
        tail = FAR if slow else 0
        x = np.linspace(min(0, shift) - reach, max(0, shift) + reach + tail, 400)
        for cdf, name, style, color, side in (
            (ndtr, "old", "-", OLD, -8),
            (changed, "new", "--", NEW, 8),
        ):
            density = np.gradient(cdf(x), x)
            left.plot(x, density, style, color=color, linewidth=2)
            label(left, name, x[density.argmax()], density.max(), color, side, 1)
        left.set(yticks=[], xlabel="value, in standard deviations of the old", ylabel="how common")
        right.plot([0, 1], [0, 1], color=OLD, linewidth=1)
        right.plot(old[::10], new[::10], "--", color=NEW, linewidth=2)
        right.fill_between(old[::10], old[::10], new[::10], color=NEW, alpha=0.2, linewidth=0)
        right.set(xlim=(0, 1), xlabel="old runs below a value")
        right.set(ylim=(0, 1), ylabel="new runs below it")
        for axis in right.xaxis, right.yaxis:
            percent_axis(axis)
        return figure

    record = "found it at least 95% of the time in simulations" if clear else "promises nothing"
    sentence = f"This change has k = {k:.4f}, so a trial with k = 0.05 {record}."
    return Lesson(sentence, lambda: {"old": old, "new": new}, draw)


def power(table: pd.DataFrame, shape: str) -> Lesson:
    """Measured detection and cost against k, for one kind of change."""
    rows = table[table["shape"] == shape]
    row, k = rows.iloc[int((rows["k"] - 0.05).abs().argmin())], rows["k"]

    def draw() -> Figure:
        title = f"{shape.capitalize()}: found from k = 0.05 on, in fewer runs"
        figure, (left, right) = panels(title, columns=(1, 1), gap=0.35)
        for axes, column in (left, "found"), (right, "runs"):
            theirs = rows[f"baseline_{column}"]
            axes.plot(k, rows[column], "o-", color=GOOD, markersize=4, label="this trial")
            axes.plot(k, theirs, "s--", color=SEEN, markersize=3, label="RegressionTests.jl's rule")
            axes.axvline(0.05, color=GUIDE, linestyle=":", linewidth=1)
            axes.set(xlabel="k (dotted: 0.05)", ylim=(0, None))
        left.set_ylabel("comparisons that report the change")
        right.set_ylabel("mean runs of both versions")
        key(left, above=True)
        percent_axis(left.yaxis)
        return figure

    return Lesson(
        f"At k = {row['k']:g}, the trial finds a change of kind “{shape}” {row['found']:.0%} of "
        f"the time in {math.ceil(row['runs'])} runs. RegressionTests.jl's rule finds it "
        f"{row['baseline_found']:.0%} of the time in {math.ceil(row['baseline_runs'])}.",
        rows.copy,
        draw,
    )
