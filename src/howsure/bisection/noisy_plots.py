"""The figures of the searches that weigh evidence."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.words import count, listed, percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    SEEN,
    count_axis,
    guide,
    label,
    panels,
    percent_axis,
)
from howsure.bisection.findings import Changes, NoisyTrace, Sampled
from howsure.bisection.lessons import Race
from howsure.bisection.plots import SIDES, build_axis, tag


def _results(axes: Axes, result: Sampled[Any], changed: Any) -> None:
    """Every score; or for each build, a mark for its passes and one for its failures."""
    search, (builds, values) = result._search, result._points
    if search.metric:
        for side in False, True:
            style, color = SIDES[side]
            some = changed == side
            axes.plot(
                builds[some], values[some], style, color=color, markersize=5, alpha=0.7, mew=0
            )
        unit = "% against the reference" if search.ratios else "score less the reference's"
        axes.set_ylabel(unit if search.interleave else "score")
    else:
        for passed in True, False:
            style, color = SIDES[not passed]
            at, runs = np.unique(builds[values == passed], return_counts=True)
            axes.scatter(at, np.full(len(at), passed), 22 * runs**0.5, color, marker=style, lw=0)
        axes.set_ylim(-0.6, 1.6)
        axes.set_yticks([0, 1], ["fail", "pass"])
    skipped, (style, color) = sorted(search.skipped), SIDES[None]
    along = axes.get_xaxis_transform()
    axes.plot(skipped, [0.03] * len(skipped), style, color=color, markersize=4, transform=along)


def _headline(result: NoisyTrace) -> str:
    name, runs = result._history.name(result._ranked[0]), count(result.runs, "run")
    chance = percent(result.probability, certain=False)
    if result._barren:
        return f"No change found in {runs}" if result.unchanged else "No culprit: check the ends"
    if result._found is not None:
        return f"The culprit is {name}, with probability {chance}, after {runs}"
    if result._next is not None:
        return (
            f"Test {result._history.name(result._next)} next: after {runs}, none is above {chance}"
        )
    return f"No culprit after {runs}: {count(len(result._ranked), 'suspect')} left"


def posterior(result: NoisyTrace) -> Figure:
    """The results above and each build's probability below; on the right, the likeliest builds."""
    history, search, top = result._history, result._search, int(result._ranked[0])
    figure, (runs, near_runs, whole, near) = panels(
        _headline(result), rows=(1, 1), columns=(1.7, 1), height=4.8, gap=0.08
    )
    chances = search.probabilities.copy()
    chances[: 1 + len(history.bases)] = 0
    low = max(0, min(top - 3, history.last - 6))
    window = list(range(low, min(low + 7, history.last + 1)))
    changed = search.changed_if(0 if result._barren else top)
    for axes in runs, near_runs:
        _results(axes, result, changed)
    for axes in runs, whole:
        build_axis(axes, history, 42)
        axes.axvspan(low - 0.5, window[-1] + 0.5, color=GUIDE, alpha=0.25, zorder=0)
    for axes in near_runs, near:
        axes.set(xlim=(low - 0.6, window[-1] + 0.6), ylabel="", yticks=[])
        axes.spines["left"].set_visible(False)
    for axes in runs, near_runs:
        axes.set(xticks=[], xlabel="")

    starts = np.unique(np.linspace(0, history.last + 1, 1200, endpoint=False).astype(int))
    edges = np.append(starts, history.last + 1) - 0.5
    peaks = np.maximum.reduceat(chances, starts)
    whole.stairs(peaks, edges, fill=True, facecolor=SEEN, edgecolor=SEEN, linewidth=1)
    near.bar(window, chances[window], color=SEEN, width=0.7)
    ceiling = max(1.25 * chances.max(), 1e-9)
    whole.set(ylim=(0, ceiling), ylabel="probability: culprit")
    percent_axis(whole.yaxis)
    whole.set_yticks([tick for tick in whole.get_yticks() if 0 <= tick <= min(1, ceiling)])
    near.set(ylim=(0, ceiling), xlabel="close up")
    names = [tag(history, i, 9) for i in window]
    shown = [i for i in window if max(map(len, names)) < 5 or (i - top) % 3 == 0]
    shown = [i for i in shown if i > low or len(shown) < 3]  # The first would touch its neighbour.
    near.set_xticks(shown, [names[i - low] for i in shown])
    if result.confidence < ceiling:
        guide(whole, "confidence asked", result.confidence, right=top < history.last / 2)
    label(near, percent(chances[top], certain=False), top, chances[top], SEEN, 0, 3)
    if not search.metric:
        for i in window:
            for passed, times in enumerate([search.fails[i], search.tally[i] - search.fails[i]]):
                if times:
                    label(near_runs, f"{times:,}", i, passed, SEEN, 0, 9)
        label(runs, "larger marks: more runs", 0, 1.6, GUIDE, 1, -1)
    if search.skipped:
        label(runs, "squares: skips", 0, runs.get_ylim()[0], GUIDE, 1, 9)
    return figure


def changes(result: Changes) -> Figure:
    history, search, gaps = result._history, result._search, result._gaps
    where = listed(
        [history.name(new) if new == old + 1 else "a hidden one" for old, new in gaps], 3
    )
    title = f"{count(len(gaps), 'change')}: {where}" if gaps else "No change found"
    figure, (axes,) = panels(title if result.finished else f"Not finished. {title}")
    build_axis(axes, history)
    builds, stretches = result._points[0], result._stretches()
    _results(axes, result, ~stretches[0])
    axes.margins(y=0.2)
    for chosen in stretches[:50] if len(builds) else []:
        level = result._level(chosen) if search.metric else 1 - result._level(chosen)
        axes.plot([builds[chosen].min(), builds[chosen].max()], [level] * 2, color=SEEN, lw=1.2)
        if search.noisy and not search.metric and np.ptp(builds[chosen]) > history.last / 8:
            centre = (builds[chosen].min() + builds[chosen].max()) / 2
            label(axes, f"{1 - level:.0%} fail", centre, level, SEEN, 0, -9 if level > 0.5 else 9)
    low, high = axes.get_ylim()
    for i, (old, new) in enumerate(gaps[:50]):
        axes.axvspan(old + 0.5, new - 0.5, color=GUIDE, alpha=0.3, linewidth=0)
        axes.axvline(new, color=SEEN, linewidth=1, linestyle=":", zorder=1)
        if len(gaps) <= 12:
            text = tag(history, new) if new == old + 1 else f"one of {new - old:,}"
            side = 3 if new < 0.85 * history.last else -3
            label(axes, text, new, high - i % 2 * (high - low) / 16, SEEN, side, -1)
    return figure


def race(lesson: Race) -> Figure:
    runs, right = lesson.noisy
    figure, (axes,) = panels(
        f"Weighing the evidence takes {runs:,.0f} runs, and is right in "
        f"{round(right * lesson.searches):,} of {lesson.searches:,} searches"
    )
    costs, chances = np.array(lesson.halving).T
    axes.plot(costs, chances, "s-", color=BAD, markersize=3, linewidth=1.2)
    low, high = lesson.interval
    axes.errorbar(runs, right, [[right - low], [high - right]], fmt="o", color=GOOD, capsize=3)
    axes.set(xlim=(0, None), ylim=(0, 1.08), xlabel="runs", ylabel="searches that name the culprit")
    percent_axis(axes.yaxis)
    count_axis(axes.xaxis)
    label(axes, "plain halving", costs[0], chances[0], BAD, 14, 0)
    i = int(np.abs(chances[1:] - 0.55).argmin()) + 1
    label(axes, "halving, with each build run\nseveral times", costs[i], chances[i], BAD, 8, -4)
    label(axes, "bisect_noisy", runs, right, GOOD, -8)
    return figure
