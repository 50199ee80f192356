"""The figures of randomness."""

import re
import textwrap
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from howsure._base.words import count, how_often, percent, quoted, rounded
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    count_axis,
    key,
    label,
    mark,
    panels,
    percent_axis,
    plain,
)
from howsure._stats.arrays import Floats
from howsure._stats.distributions import Distribution
from howsure._stats.intervals import Intervals
from howsure.randomness.bounds import Bounds
from howsure.randomness.lessons import Audit, ChiSquare
from howsure.randomness.moments import MomentBounds
from howsure.randomness.verdict import Verdict

WRONG_STYLES = list(zip(OTHERS, ("s--", "D-.", "v:", "^--"), strict=True))


def _steps(values: Floats) -> tuple[Floats, Floats]:
    """A line that is flat across each outcome."""
    return np.repeat(np.arange(len(values) + 1) - 0.5, 2)[1:-1], np.repeat(values, 2)


def _origin(test: Bounds) -> Any:
    """Running totals are drawn as their distance from the expected, or the band would be a line."""
    return test._box.watched(test._reference.chances) * test.cumulative


def _band(axes: Axes, test: Bounds) -> None:
    """The reference, inside the band of shares that pass."""
    box, reference, origin = test._box, test._reference, _origin(test)
    x, expected = _steps(box.watched(reference.chances) - origin)
    low, high = (_steps(limit / box.draws - origin)[1] for limit in (box.lower, box.upper))
    axes.fill_between(x, low, high, color=GOOD, alpha=0.22, linewidth=0, label="passes")
    axes.plot(x, expected, color=GOOD, linewidth=1.5, label="expected")
    axes.set(xlim=(x[0], x[-1]), xlabel="outcome", ylabel="share of draws")
    names = list(map(str, reference.outcomes))
    if test.cumulative:
        axes.set_ylabel("running total, above or below expected")
    if isinstance(reference, Intervals) and reference.spread:
        names = [f"{edge:.6g}" for edge in reference.edges]
        axes.set_xlabel("value (the tails are stretched)")
    letters = int(105 * axes.get_position().width)
    if len(names) * (min(max(map(len, names)), 9) + 1) <= letters:
        axes.set_xticks(
            range(len(names)), [plain(name, letters // len(names) - 1) for name in names]
        )
    else:
        names = [
            plain(re.sub("[()', ]", "", name) if name[:1] == "(" else name, 14) for name in names
        ]
        most = min(12, letters // (max(map(len, names)) + 4))
        count_axis(axes.xaxis, lambda i: names[i] if 0 <= i < len(names) else "", most)
    percent_axis(axes.yaxis)


def _seen(axes: Axes, sample: Verdict, name: str) -> None:
    test = sample.bounds
    shares, broken = sample._seen / sample.draws - _origin(test), sample._broken
    places = np.arange(len(shares))
    size = 4.5 if len(shares) < 60 else 2
    axes.plot(places[~broken], shares[~broken], "o", color=SEEN, markersize=size, label=name)
    if broken.any():
        axes.plot(
            places[broken], shares[broken], "X", color=BAD, label="out of bounds", clip_on=False
        )
    if broken.any() and not test.cumulative and len(shares) > 8:
        at = int(np.argmax(broken * np.abs(shares - test._reference.chances)))
        side = 7 if at < len(shares) / 2 else -7
        label(axes, plain(test._reference.outcomes[at]), at, shares[at], BAD, side, 1)


def _wrong(axes: Axes, test: Bounds, wrong: Mapping[str, Distribution]) -> None:
    """What each wrong function gives on average."""
    right = test._box.watched(test._reference.chances)
    for (name, each), (color, style) in zip(wrong.items(), cycle(WRONG_STYLES)):
        chances = test._reference.chances_of(each)[0]
        gap = (np.cumsum(chances) if test.cumulative else chances) - right
        heights = gap + right - _origin(test)
        axes.plot(heights, style, color=color, markersize=3.5 * (len(gap) < 60), linewidth=1)
        at = int(gap.argmax() if gap.max() > -gap.min() / 2 else gap.argmin())
        label(axes, plain(name), at, heights[at], color, 4 if at < len(gap) / 4 else -4, 7)


def _key(axes: Axes) -> None:
    """Name the marks in a row above the data, where no line can cross the names."""
    low, high = axes.get_ylim()
    axes.set_ylim(0 if axes.dataLim.y0 >= 0 else low, high + 0.2 * (high - min(low, 0)))
    key(axes)


def bounds(test: Bounds, title: str) -> Figure:
    figure, (axes,) = panels(title)
    _band(axes, test)
    _wrong(axes, test, test._wrong)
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
    if sample.draws == sample.bounds.draws:  # It may have stopped at an impossible draw.
        _seen(axes, sample, f"seen in {count(sample.draws, 'draw')}")
    _key(axes)
    return figure


def _rate(chance: float, exact: bool) -> str:
    if chance < 1e-15:
        return "practically never"
    if chance > 0.01 and exact:
        return f"{percent(chance, certain=False)} of runs"
    return textwrap.fill(how_often(chance, bound=not exact), 24)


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
    _wrong(axes, test, lesson.wrong)
    digits = f" ({test.false_alarm:.4e})" if 1e-15 < test.false_alarm < 0.01 else ""
    wait = textwrap.fill(("" if test.exact else "at most ") + lesson.wait, 24)
    notes = [
        (f"False alarm{digits}\n{_rate(test.false_alarm, test.exact)}", GOOD),
        (f"At {lesson.runs_a_day:,g} runs a day\n{wait}", GOOD),
    ]
    for (name, miss), (color, _) in zip(lesson.misses.items(), cycle(WRONG_STYLES)):
        notes.append((f"“{plain(name, 18)}” passes\n{_rate(miss, test.exact)}", color))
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


def chi_square(lesson: ChiSquare) -> Figure:
    real = lesson.real(lesson.nominal)
    figure, (axes,) = panels(
        f"Chi-square flakes {rounded(real / lesson.nominal)} times as often as it claims"
    )
    curve = lesson.to_frame()
    axes.loglog(curve["claimed"], curve["claimed"], "--", color=GOOD)
    axes.loglog(curve["claimed"], curve["real"], color=BAD, linewidth=2)
    axes.set(
        xlim=(0.1, 1e-12), ylim=(1e-12, 1), xlabel="false-alarm rate claimed", ylabel="real rate"
    )
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks([1e-3, 1e-6, 1e-9, 1e-12], ["1e-3", "1e-6", "1e-9", "1e-12"])
        axis.set_ticks([], minor=True)
    label(axes, "as claimed; designed bounds stay below this", 1e-7, 1e-7, GOOD, -6, -6)
    label(axes, "chi-square", 1e-5, lesson.real(1e-5), BAD, 6, 8)
    mark(axes, f"{real:.1e}", lesson.nominal, real)
    return figure
