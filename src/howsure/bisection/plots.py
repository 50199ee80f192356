"""The figures of bisection."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.words import count
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    SEEN,
    count_axis,
    guide,
    label,
    mark,
    panels,
    plain,
)
from howsure.bisection.history import History, Places, elided
from howsure.bisection.lessons import Cost, Root, most_runs
from howsure.bisection.searched import written
from howsure.bisection.steps import Step
from howsure.bisection.trace import Trace

SIDES = {False: ("o", GOOD), True: ("X", BAD), None: ("s", GUIDE)}


def tag(history: History, build: int, most: int = 16) -> str:
    """A build's name, for a label."""
    return plain(elided(history.name(build), most), most)


def _style(result: Trace, step: Step) -> tuple[str, str]:
    """A pass looks good and a failure bad, whichever came first; a score looks like its side."""
    if isinstance(step.outcome, float):
        return SIDES[result._search.changed.get(step.build)]
    return SIDES[None if step.outcome is None else not step.outcome]


def _stretches(places: Places) -> list[tuple[float, float]]:
    """The left edge and width of each unbroken stretch of builds."""
    parts = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    return [(part[0] - 0.5, len(part)) for part in parts if len(part)]


def build_axis(axes: Axes, history: History, room: int = 66) -> None:
    """Put the builds along the bottom, by name, where there is room for so many letters."""
    pad = 0.5 + history.last / 60
    axes.set(xlim=(-pad, history.last + pad), xlabel=f"{history.noun}, oldest first")
    longest = max(len(tag(history, i)) for i in (0, history.last // 2, history.last))
    count_axis(
        axes.xaxis,
        lambda i: tag(history, i) if 0 <= i <= history.last else "",
        min(10, room // (longest + 2)),
    )


def _headline(result: Trace) -> str:
    history, suspects = result._history, len(result._search.suspects)
    if result._found is not None:
        after = f", after {count(result.runs, 'run')}" if result.runs else ""
        return f"The culprit is {history.name(result._found)}{after}"
    if result._next is not None:
        return f"{count(suspects, 'suspect')} left: test {history.name(result._next)} next"
    if result._search.dissent():
        return "No culprit: a rerun disagrees, so results do not repeat"
    if result._obstacle:
        return "No culprit: the ends give the search nothing to go on"
    return f"Untestable {history.noun}s hide the culprit among {suspects:,} suspects"


def trace(result: Trace) -> Figure:
    history, search, steps = result._history, result._search, result._steps
    figure, (top, bottom) = panels(_headline(result), rows=(1, 1), height=4.8, gap=0.08)
    for axes in top, bottom:
        build_axis(axes, history)
    top.set_xlabel("")
    top.tick_params(labelbottom=False)
    _results(top, result)
    bottom.set(ylim=(max(len(steps), most_runs(history.last + 1)) + 0.7, 0.3))
    bottom.set_ylabel("run (bar: suspects left)")
    count_axis(bottom.yaxis)
    for number, (step, suspects) in enumerate(zip(steps, result._ranges(), strict=True), 1):
        if len(steps) - number < 200:
            bottom.broken_barh(_stretches(suspects), (number - 0.3, 0.6), color=GUIDE, alpha=0.4)
            style, color = _style(result, step)
            bottom.plot(step.build, number, style, color=color, markersize=5)
    if search.changed and not result._obstacle:
        _assumed(top, result)
    if (pointer := result._next if result._found is None else result._found) is not None:
        for axes in top, bottom:
            axes.axvline(pointer, color=SEEN, linewidth=1, linestyle=":", zorder=1)
        text = f"{'next' if result._found is None else 'culprit'}: {tag(history, pointer, 24)}"
        label(
            top, text, pointer, top.get_ylim()[1], SEEN, 1 if pointer < history.last / 2 else -1, 2
        )
    return figure


def _results(axes: Axes, result: Trace) -> None:
    """Each result at its build, numbered in the order that it came."""
    steps = result._steps
    scores = [x for x in (*(step.outcome for step in steps), result.fulcrum) if x is not None]
    metric = any(isinstance(score, float) for score in scores)
    low, high = (min(scores), max(scores)) if metric else (0, 1)
    span = high - low or abs(high) or 1
    axes.set(ylim=(low - 0.45 * span, high + 0.4 * span), ylabel="score" if metric else "")
    if not metric:
        axes.set_yticks([0, 1], ["fail", "pass"])
    if result.fulcrum is not None:
        guide(axes, f"fulcrum {written(result.fulcrum, low, 6)}", result.fulcrum)
    labelled: list[tuple[int, float]] = []
    for style, color in SIDES.values():
        some = [step for step in steps if _style(result, step) == (style, color)]
        heights = [low + span / 3 if step.outcome is None else step.outcome for step in some]
        axes.plot([step.build for step in some], heights, style, color=color, markersize=7)
    for number, step in enumerate(steps[:200], 1):
        y = low + span / 3 if step.outcome is None else float(step.outcome)
        near = result._history.last / (15 if step.outcome is None else 35)
        if all(abs(step.build - x) > near or abs(y - other) > span / 5 for x, other in labelled):
            labelled.append((step.build, y))
            label(axes, "skip" if step.outcome is None else str(number), step.build, y, SEEN, 0, 5)


def _assumed(axes: Axes, result: Trace) -> None:
    """Shade the builds that are taken to be like the oldest, and like the newest, untested."""
    history, search = result._history, result._search
    everything = np.arange(history.last + 1)
    old = np.zeros(len(everything), dtype=bool)
    for build in [build for build, changed in search.changed.items() if not changed]:
        old |= history.within(build, everything)
    # With merges, a build can be ruled out and yet be on neither side.
    newest = np.zeros(len(everything))
    newest[search.suspects[-1]] = 1
    new = history.mass(everything, newest) > 0
    fixed = search.results[min(search.results)] is False
    words = ("failing", "passing") if fixed else ("good", "bad")
    low, high = axes.get_ylim()
    for side, color, word in zip(
        (old, new), (BAD, GOOD) if fixed else (GOOD, BAD), words, strict=True
    ):
        stretches = _stretches(everything[side])
        axes.broken_barh(stretches, (low, high - low), color=color, alpha=0.1, linewidth=0)
        if side.mean() > 0.08:
            x, dx = (-0.5, 4) if side is old else (history.last + 0.5, -4)
            label(axes, f"assumed {word}", x, low, color, dx, 3)


def root(lesson: Root) -> Figure:
    figure, (axes,) = panels(str(lesson).removesuffix("."), height=3.6)
    xs = np.linspace(lesson.low, lesson.high, 200)
    axes.plot(xs, [lesson.function(x) for x in xs], color=SEEN, linewidth=1.5)
    axes.axhline(0, color=GUIDE, linestyle="--", linewidth=1)
    axes.axvspan(*lesson.intervals[-1], color=GUIDE, alpha=0.3)
    for side, name in enumerate(["low", "high"]):
        tried = [interval[side] for interval in lesson.intervals]
        style, color = SIDES[bool(side)]
        axes.plot(tried, [lesson.function(x) for x in tried], style, color=color)
        label(
            axes, name, tried[-1], lesson.function(tried[-1]), color, *((7, -7), (-7, 7))[1 - side]
        )
    axes.set(xlabel="x (the shaded interval holds a root)", ylabel="f(x)")
    return figure


def cost(lesson: Cost) -> Figure:
    runs = most_runs(lesson.builds)
    figure, (axes,) = panels(f"Twice the builds cost one more run: {lesson.builds:,} take {runs}")
    widest = max(10**6, 2 * lesson.builds)
    sizes = [2, *(2**power + 2 for power in range(widest.bit_length() + 1))]
    axes.step(sizes, list(map(most_runs, sizes)), where="post", color=GOOD, linewidth=2)
    ceiling = most_runs(widest) + 6
    axes.plot(range(2, ceiling + 1), range(2, ceiling + 1), "--", color=BAD)
    searches = lesson.to_frame()
    axes.plot(searches["builds"], searches["runs"], "o", color=SEEN, markersize=3)
    axes.set(xscale="log", xlim=(2, widest), ylim=(0, ceiling), xlabel="builds", ylabel="runs")
    count_axis(axes.xaxis)
    count_axis(axes.yaxis)
    label(axes, "testing every build", ceiling - 3, ceiling - 3, BAD, 6)
    label(axes, "bisection, at most", 30_000, most_runs(30_000), GOOD, -4, 6)
    label(axes, "dots: real searches, for a culprit at a random place", widest, 1, SEEN, -4)
    mark(axes, count(runs, "run"), lesson.builds, runs)
    return figure
