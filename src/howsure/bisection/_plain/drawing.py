"""The figure of a plain bisection."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import count
from howsure._display.style import BAD, GOOD, GUIDE, SEEN, count_axis, guide, label, panels
from howsure.bisection._plain.curves import most_runs
from howsure.bisection._plain.result import Trace
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import Places
from howsure.bisection._shared.drawing import SIDES, build_axis, tag
from howsure.bisection._shared.result import written
from howsure.bisection._shared.steps import Step


def _style(search: Search, step: Step) -> tuple[str, str]:
    """A pass looks good and a failure bad, whichever came first; a score looks like its side."""
    if isinstance(step.outcome, float):
        return SIDES[search.changed.get(step.build)]
    return SIDES[None if step.outcome is None else not step.outcome]


def _stretches(places: Places) -> list[tuple[float, float]]:
    """The left edge and width of each unbroken stretch of builds."""
    parts = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    return [(part[0] - 0.5, len(part)) for part in parts if len(part)]


def _headline(search: Search, found: int | None, obstacle: bool) -> str:
    history, upcoming, suspects = search.history, search.next(), len(search.suspects)
    if found is not None:
        after = f", after {count(search.runs, 'run')}" if search.runs else ""
        return f"The culprit is {history.name(found)}{after}"
    if upcoming is not None and search.closing():
        return f"Confirming the answer: test {history.name(upcoming)} next"
    if upcoming is not None:
        return f"{count(suspects, 'suspect')} left: test {history.name(upcoming)} next"
    if search.reruns.dissent:
        return "No culprit: a rerun disagrees"
    if obstacle:
        return "No culprit: the ends give the search nothing to go on"
    if search.other_failure() is not None:
        return "No culprit: the search ends at another failure"
    if suspects == 1:
        return f"No culprit: {history.name(search.suspects[0])} cannot be confirmed"
    return f"Untestable {history.noun}s hide the culprit among {suspects:,} suspects"


@drawing.register
def trace(
    result: Trace, search: Search, found: int | None, obstacle: bool, ranges: list[Places]
) -> Figure:
    history, steps, upcoming = search.history, search.steps, search.next()
    title = _headline(search, found, obstacle)
    figure, (top, bottom) = panels(title, rows=(1, 1), height=4.8, gap=0.08)
    for axes in top, bottom:
        build_axis(axes, history)
    top.set_xlabel("")
    top.tick_params(labelbottom=False)
    _results(top, search)
    bottom.set(ylim=(max(len(steps), most_runs(history.last + 1)) + 0.7, 0.3))
    bottom.set_ylabel("run (bar: suspects left)")
    count_axis(bottom.yaxis)
    for number, (step, suspects) in enumerate(zip(steps, ranges, strict=True), 1):
        if len(steps) - number < 200:
            bottom.broken_barh(_stretches(suspects), (number - 0.3, 0.6), color=GUIDE, alpha=0.4)
            style, color = _style(search, step)
            if not step.outside:
                bottom.plot(step.build, number, style, color=color, markersize=5)
    if search.changed and not obstacle:
        _assumed(top, search)
    pointer = upcoming if found is None else found
    if pointer is not None and not isinstance(pointer, str):
        for axes in top, bottom:
            axes.axvline(pointer, color=SEEN, linewidth=1, linestyle=":", zorder=1)
        text = f"{'next' if found is None else 'culprit'}: {tag(history, pointer, 24)}"
        label(
            top, text, pointer, top.get_ylim()[1], SEEN, 1 if pointer < history.last / 2 else -1, 2
        )
    return figure


def _results(axes: Axes, search: Search) -> None:
    """Each result at its build, numbered in the order that it came."""
    steps = [step for step in search.steps if not step.outside]
    scores = [x for x in (*(step.outcome for step in steps), search.fulcrum) if x is not None]
    metric = any(isinstance(score, float) for score in scores)
    low, high = (min(scores), max(scores)) if metric else (0, 1)
    span = high - low or abs(high) or 1
    axes.set(ylim=(low - 0.45 * span, high + 0.4 * span), ylabel="score" if metric else "")
    if not metric:
        axes.set_yticks([0, 1], ["fail", "pass"])
    if search.fulcrum is not None:
        guide(axes, f"fulcrum {written(search.fulcrum, low, 6)}", search.fulcrum)
    labelled: list[tuple[int, float]] = []
    for style, color in SIDES.values():
        some = [step for step in steps if _style(search, step) == (style, color)]
        heights = [low + span / 3 if step.outcome is None else step.outcome for step in some]
        axes.plot([step.build for step in some], heights, style, color=color, markersize=7)
    for number, step in enumerate(steps[:200], 1):
        y = low + span / 3 if step.outcome is None else float(step.outcome)
        near = search.history.last / (15 if step.outcome is None else 35)
        if all(abs(step.build - x) > near or abs(y - other) > span / 5 for x, other in labelled):
            labelled.append((step.build, y))
            label(axes, "skip" if step.outcome is None else str(number), step.build, y, SEEN, 0, 5)


def _assumed(axes: Axes, search: Search) -> None:
    """Shade the builds that are taken to be like the oldest, and like the newest, untested."""
    history = search.history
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
