"""The figures of bisection."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from howsure._base.result import drawing
from howsure._base.words import count, listed, percent, typed_percent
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
    plain,
)
from howsure.bisection._every_change import Changes
from howsure.bisection._searches.changes import ChangeSearch
from howsure.bisection._searches.halving import Search, most_runs
from howsure.bisection._searches.history import History, Parent, Places
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.result import written
from howsure.bisection._searches.sampling import Sampler
from howsure.bisection._searches.steps import Step
from howsure.bisection._which_build import Trace
from howsure.bisection._which_flaky_build import NoisyTrace

SIDES = {False: ("o", GOOD), True: ("X", BAD), None: ("s", GUIDE)}


def tag(history: History, build: Parent, most: int = 16) -> str:
    """A build's name, for a label."""
    return plain(history.name(build), most)


def _style(search: Search, step: Step) -> tuple[str, str]:
    """A pass looks good and a failure bad, whichever came first; a score looks like its side."""
    if isinstance(step.outcome, float):
        return SIDES[search.changed.get(step.build)]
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


def _headline(search: Search, found: int | None, obstacle: str) -> str:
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
    result: Trace, search: Search, found: int | None, obstacle: str, ranges: list[Places]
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


def _samples(axes: Axes, search: Sampler, changed: Any) -> None:
    """Every score; or for each build, a mark for its passes and one for its failures."""
    builds, values = search.points()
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


def _pairs(axes: Axes, search: Sampler) -> None:
    """The evidence that each candidate differs from its parent, pair by pair."""
    goal, ends = 1 / search.proof.false_alarm, list[tuple[float, float, str, str]]()
    for candidate, duels in search.proof.duels.items():
        color, style = (BAD, "X-") if candidate in search.proved else (GUIDE, ".-")
        for duel in (duel for duel in duels if duel.bet.evidence):
            wealth = np.exp(duel.bet.evidence)
            axes.plot(range(1, len(wealth) + 1), wealth, style, color=color, lw=1.2, markersize=5)
            against = f" against {search.history.name(duel.parent)}" if len(duels) > 1 else ""
            ends.append((len(wealth), wealth[-1], tag(search.history, candidate) + against, color))
    longest = max([5, *(end[0] for end in ends)])
    axes.set(yscale="log", ylim=(0.004, goal * 12), xlim=(0, 1.2 * longest), ylabel="evidence")
    axes.set_xlabel(f"pairs of runs of a suspect {search.history.noun} and its parent")
    axes.set_yticks([0.01, 1, goal], ["0.01", "1", f"{goal:,.4g}"])
    axes.minorticks_off()
    count_axis(axes.xaxis)
    guide(axes, f"proved, at a false alarm of {typed_percent(search.proof.false_alarm)}", goal)
    labelled: list[tuple[float, float]] = []
    for x, y, text, color in sorted(ends, key=lambda end: -end[1]):
        y = max(y, 0.01)
        if all(abs(x - a) > longest / 9 or b / y > 3 for a, b in labelled):
            labelled.append((x, y))
            label(axes, text, x, y, color, 6, 3 * (y >= goal))


def _noisy_headline(result: NoisyTrace, search: NoisySearch, top: int) -> str:
    name, runs = search.history.name(top), count(result.runs, "run")
    chance = percent(result.probability, certain=False)
    if not result.suspects:
        return f"No change found in {runs}" if result.unchanged else "No culprit: check the ends"
    if search.proved and result.culprit is None:
        return f"No culprit after {runs}: the change at {name} is another failure"
    if search.proved:
        return f"The culprit is {name}, proved after {runs}"
    if (candidate := search.candidate()) is not None:
        return f"No culprit after {runs}: {search.history.name(candidate)} is not proved yet"
    if (upcoming := search.next()) is not None:
        return f"Test {search.history.name(upcoming)} next: after {runs}, none is above {chance}"
    return f"No culprit after {runs}: {count(len(result.suspects), 'suspect')} left"


@drawing.register
def posterior(result: NoisyTrace, search: NoisySearch, top: int) -> Figure:
    """The results above and each build's probability below; on the right, the likeliest builds."""
    history = search.history
    title = _noisy_headline(result, search, top)
    figure, (runs, near_runs, whole, near, gap, other_gap, wide, spare) = panels(
        title, rows=(1, 1, 0.25, 1), columns=(1.7, 1), height=6.6, gap=0.08
    )
    # The proof has one wide panel, under a gap for the labels above it.
    if spare in figure.axes:  # A live figure is used again as it was left.
        wide.set_position(Bbox.union([wide.get_position(), spare.get_position()]))
        for axes in gap, other_gap, spare:
            axes.remove()
    _pairs(wide, search)
    chances = search.probabilities.copy()
    chances[: 1 + len(history.bases)] = 0
    low = max(0, min(top - 3, history.last - 6))
    window = list(range(low, min(low + 7, history.last + 1)))
    changed = search.changed_if(top if result.suspects else 0)
    for axes in runs, near_runs:
        _samples(axes, search, changed)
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


@drawing.register
def changes(result: Changes, search: ChangeSearch) -> Figure:
    history, gaps = search.history, search.found()[0]
    where = listed(
        [history.name(new) if new == old + 1 else "a hidden one" for old, new in gaps], 3
    )
    none = "No change found" if result.finished else "Too early to place a change"
    title = f"{count(len(gaps), 'change')}: {where}" if gaps else none
    if search.noisy and gaps:
        title += f" ({len(search.proved):,} proved)"
    title = title if result.finished else f"Not finished. {title}"
    if search.reruns.dissent:
        title = "No culprit: a rerun disagrees"
    rows, height = ((1.7, 1), 5.8) if search.noisy else ((1,), 4)
    figure, (axes, *below) = panels(title, rows=rows, height=height, gap=0.3)
    if below:
        _pairs(below[0], search)
    build_axis(axes, history)
    builds, stretches = search.points()[0], search.stretches()
    _samples(axes, search, ~stretches[0])
    axes.margins(y=0.2)
    for chosen in stretches[:50] if gaps or result.finished else []:  # No level is known yet.
        level = search.level(chosen) if search.metric else 1 - search.level(chosen)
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
