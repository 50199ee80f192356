"""The figures of randomness."""

import textwrap
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from howsure.display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    count_axis,
    label,
    panels,
    percent_axis,
    plain,
)
from howsure.randomness.bounds import Bounds, Verdict
from howsure.randomness.lessons import Audit
from howsure.randomness.moments import MomentBounds
from howsure.randomness.reference import Floats
from howsure.words import count, how_often, percent, quoted

WRONG_STYLES = list(zip((BAD, *OTHERS), ("s--", "D-.", "v:", "^--", "P-."), strict=True))


def _steps(values: Floats) -> tuple[Floats, Floats]:
    """A line that is flat across each outcome."""
    return np.repeat(np.arange(len(values) + 1) - 0.5, 2)[1:-1], np.repeat(values, 2)


def _band(axes: Axes, test: Bounds) -> None:
    """The reference, inside the band of shares that pass."""
    box, reference = test._box, test._reference
    x, expected = _steps(box.watched(reference.chances))
    low, high = _steps(box.lower / box.draws)[1], _steps(box.upper / box.draws)[1]
    axes.fill_between(x, low, high, color=GOOD, alpha=0.22, linewidth=0, label="passes")
    axes.plot(x, expected, color=GOOD, linewidth=1.5, label="expected")
    names = [plain(outcome, 14) for outcome in reference.outcomes]
    room = int(75 * axes.get_position().width / (max(map(len, names)) + 0.5))
    axes.set(xlim=(-0.5, len(names) - 0.5), xlabel="outcome", ylabel="share of draws")
    if len(names) <= room:
        axes.set_xticks(range(len(names)), names)
    else:
        count_axis(axes.xaxis, lambda i: names[i] if 0 <= i < len(names) else "", min(room, 12))
    percent_axis(axes.yaxis)


def _seen(axes: Axes, sample: Verdict, name: str) -> None:
    shares, broken = sample._seen / sample.draws, sample._broken
    places = np.arange(len(shares))
    size = 4.5 if len(shares) < 60 else 2
    axes.plot(places[~broken], shares[~broken], "o", color=SEEN, markersize=size, label=name)
    if broken.any():
        axes.plot(
            places[broken], shares[broken], "X", color=BAD, label="out of bounds", clip_on=False
        )


def _key(axes: Axes) -> None:
    """Name the marks in a row above the data, where no line can cross the names."""
    axes.set_ylim(0, axes.get_ylim()[1] * 1.12)
    axes.legend(
        loc="upper left",
        ncols=5,
        frameon=False,
        fontsize=9,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1,
        borderaxespad=0,
    )


def bounds(test: Bounds) -> Figure:
    figure, (axes,) = panels(str(test).removesuffix("."))
    _band(axes, test)
    _key(axes)
    return figure


def verdict(sample: Verdict) -> Figure:
    if sample._impossible:
        title = f"Failed: {quoted(next(iter(sample._impossible)))} is not in the reference"
    elif sample.passed:
        title = f"Passed: all counts in {count(sample.draws, 'draw')} are within bounds"
    else:
        title = f"Failed: {count(sample._broken.sum(), 'count')} out of bounds"
    figure, (axes,) = panels(title)
    _band(axes, sample.bounds)
    _seen(axes, sample, f"seen in {count(sample.draws, 'draw')}")
    _key(axes)
    return figure


def _rate(chance: float) -> str:
    if chance > 0.01:
        return f"{percent(chance, certain=False)} of runs"
    return f"chance {chance:.4e}" if chance > 1e-280 else "chance below 1e-280"


def audit(lesson: Audit) -> Figure:
    test = lesson.sample.bounds
    slips = [name for name, miss in lesson.misses.items() if miss > 0.5]
    figure, (axes,) = panels(
        f"Blind spot: “{slips[0]}” usually passes"
        if slips
        else f"A correct function fails {how_often(test.false_alarm, bound=not test.exact)}",
        height=4.4,
        right=2.05,
    )
    _band(axes, test)
    if lesson.widest:
        for limit, name in (lesson.widest._box.upper, "widest"), (lesson.widest._box.lower, None):
            axes.plot(*_steps(limit / test.draws), ":", color=GUIDE, linewidth=1.2, label=name)
    _seen(axes, lesson.sample, "a sample")
    often = textwrap.fill(how_often(test.false_alarm, bound=not test.exact), 24)
    notes = [
        (f"False alarm\n{_rate(test.false_alarm)}\n{often}", GOOD),
        (f"At {lesson.runs_a_day:,g} runs a day\n{textwrap.fill(lesson.wait, 24)}", GOOD),
    ]
    for (name, miss), (color, style) in zip(lesson.misses.items(), cycle(WRONG_STYLES)):
        chances = test._reference.chances_of(lesson.wrong[name])[0]
        axes.plot(chances, style, color=color, markersize=3.5, linewidth=1)
        gap = chances - test._reference.chances
        at = int(gap.argmax() if gap.max() > -gap.min() / 2 else gap.argmin())
        label(axes, plain(name), at, chances[at], color, 4 if at < len(gap) / 4 else -4, 7)
        notes.append((f"“{plain(name, 18)}” passes\n{_rate(miss)}", color))
    top = 0.0
    for text, color in notes:
        axes.annotate(
            text,
            (1, 1),
            (10, top),
            "axes fraction",
            "offset points",
            color=color,
            va="top",
            size=9.5,
        )
        top -= 12 * text.count("\n") + 22
    _key(axes)
    return figure


def moments(test: MomentBounds) -> Figure:
    unseen = [row["function"] for row in test._rows[1:] if row["passed_in_simulation"] > 0.5]
    figure, (axes,) = panels(
        f"Mean and standard deviation cannot see “{unseen[0]}”"
        if unseen
        else "Only draws that land in the box pass"
    )
    left, right, low, high = test._limits()
    axes.add_patch(Rectangle((left, low), right - left, high - low, color=GOOD, alpha=0.22, lw=0))
    label(axes, "passes", right, low, GOOD, 3, 1)
    functions = [("correct", test._reference), *test._wrong.items()]
    styles = [(GOOD, "o"), *WRONG_STYLES]
    for number, ((name, truth), (color, style)) in enumerate(zip(functions, cycle(styles))):
        means, sds = (values[:200] for values in truth.simulate(test.draws, test.seed + number))
        axes.plot(means, sds, style[0], color=color, markersize=2.5, alpha=0.4, mew=0)
        above = number > 0
        label(
            axes,
            plain(name),
            truth.mean,
            sds.max() if above else sds.min(),
            color,
            0,
            12 * (above or -1),
        )
    axes.margins(0.18)
    draws = count(test.draws, "draw")
    axes.set(xlabel=f"mean of {draws} (a dot is one simulated run)", ylabel="standard deviation")
    return figure
