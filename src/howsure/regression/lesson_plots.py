"""The figures of the regression lessons."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtr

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
from howsure.regression.lessons import FAR, Chances, Power, Rounds, Shape, Wolves
from howsure.regression.plots import NEW, OLD


def wolves(lesson: Wolves) -> Figure:
    worst = max(lesson.alarms, key=lesson.alarms.__getitem__)
    figure, (left, right) = panels(
        f"On identical code, “{worst}” cries wolf {lesson.alarms[worst]:.0%} of the time",
        columns=(1, 1),
    )
    old, new = np.split(lesson.times[0], 2)
    left.plot(range(len(old)), old, "o", color=OLD, markersize=3, label="“old”")
    left.plot(range(len(old), 2 * len(old)), new, "^", color=NEW, markersize=3, label="“new”")
    key(left, above=True)
    left.set(xlabel="run, in one of the comparisons", ylabel="milliseconds")
    for row, (gate, rate) in enumerate(lesson.alarms.items()):
        color = BAD if rate > 0.05 else GOOD
        right.barh(row, rate, 0.35, color=color)
        label(right, f"{gate}: {rate:.0%}", 0, row - 0.2, color, 16, 1)
    right.axvline(0.05, color=GUIDE, linestyle="--", linewidth=1)
    right.set(xlim=(0, 1), ylim=(3.5, -0.7), yticks=[], xlabel="false alarms (dashed: 5%)")
    percent_axis(right.xaxis)
    return figure


def chances(lesson: Chances) -> Figure:
    curves = lesson.to_frame().set_index("tries")
    tests = curves["tests"][lesson.tries]
    figure, (axes,) = panels(
        f"{count(lesson.tries, 'test')} at {percent(lesson.rate)} each: a false alarm "
        f"{percent(tests, certain=False)} of the time"
    )
    end = len(curves)
    axes.set(
        xlim=(0, 1.02 * end),
        ylim=(0, 1.1),
        xlabel="tests, or looks",
        ylabel="chance of a false alarm",
    )
    for column, name, style, color in [
        ("tests", "many independent tests", "-", BAD),
        ("looks", "many looks at one test", "--", NEW),
    ]:
        axes.plot(curves[column], style, color=color, linewidth=2)
        label(axes, name, end, curves[column][end], color, -1, 4 if column == "tests" else -14)
    percent_axis(axes.yaxis)
    mark(axes, percent(tests, certain=False), lesson.tries, tests)
    return figure


def rounds(lesson: Rounds) -> Figure:
    rate = lesson.false_alarm(lesson.rounds)
    figure, (left, right) = panels(
        "More rounds in one process make a false alarm more likely"
        if lesson.between
        else "Only if every process is alike do rounds count as independent",
        columns=(1, 1),
        gap=0.35,
    )
    rng, shown = np.random.default_rng(3), min(lesson.rounds, 150)
    speeds = 1 + lesson.between * rng.normal(size=(6, 1))
    times = 100 * (speeds + lesson.within * rng.normal(size=(6, shown)))
    places = np.arange(1, 7)[:, None] + np.linspace(-0.3, 0.3, shown)
    left.plot(places.ravel(), times.ravel(), ".", color=GUIDE, markersize=2)
    left.hlines(times.mean(1), places[:, 0], places[:, -1], color=SEEN)
    left.set(xlabel="process, all with the same code", ylabel="milliseconds a round")
    curve = lesson.to_frame()
    right.semilogx(curve["rounds"], curve["false_alarm"], color=BAD, linewidth=2)
    right.set(ylim=(0, 1.05), xlabel="rounds in each process", ylabel="false alarms of a t-test")
    count_axis(right.xaxis, most=4)
    percent_axis(right.yaxis)
    guide(right, "5% claimed", 0.05, right=True)
    mark(right, percent(rate), lesson.rounds, rate)
    return figure


def shape(lesson: Shape) -> Figure:
    figure, (left, right) = panels(
        f"k = {lesson.k:.4f}: a change this clear is "
        + ("found" if lesson.promised else "not sure to be found"),
        columns=(5, 4),
        gap=0.3,
        left=0.4,
    )
    reach = 3.5 * max(1, lesson.spread)
    x = np.linspace(
        min(0, lesson.shift) - reach, max(0, lesson.shift) + reach + FAR * bool(lesson.slow), 400
    )
    for cdf, name, style, color in (ndtr, "old", "-", OLD), (lesson.cdf, "new", "--", NEW):
        density = np.gradient(cdf(x), x)
        left.plot(x, density, style, color=color, linewidth=2)
        label(left, name, x[density.argmax()], density.max(), color, -8 if name == "old" else 8, 1)
    left.set(yticks=[], xlabel="value, in standard deviations of the old", ylabel="how common")
    curve = lesson.to_frame()[::10]
    right.plot([0, 1], [0, 1], color=OLD, linewidth=1)
    right.plot(curve["old"], curve["new"], "--", color=NEW, linewidth=2)
    right.fill_between(curve["old"], curve["old"], curve["new"], color=NEW, alpha=0.2, linewidth=0)
    right.set(xlim=(0, 1), ylim=(0, 1), xlabel="old runs below a value", ylabel="new runs below it")
    for axis in right.xaxis, right.yaxis:
        percent_axis(axis)
    return figure


def power(lesson: Power) -> Figure:
    figure, (left, right) = panels(
        f"{lesson.shape.capitalize()}: found from k = 0.05 on, in fewer runs",
        columns=(1, 1),
        gap=0.35,
    )
    rows = lesson.rows
    for axes, column in (left, "found"), (right, "runs"):
        axes.plot(rows["k"], rows[column], "o-", color=GOOD, markersize=4, label="this trial")
        baseline = rows[f"baseline_{column}"]
        axes.plot(
            rows["k"], baseline, "s--", color=SEEN, markersize=3, label="RegressionTests.jl's rule"
        )
        axes.axvline(0.05, color=GUIDE, linestyle=":", linewidth=1)
        axes.set(xlabel="k (dotted: the promise starts)", ylim=(0, None))
    left.set_ylabel("comparisons that report the change")
    right.set_ylabel("mean runs of both versions")
    key(left, above=True)
    percent_axis(left.yaxis)
    return figure
