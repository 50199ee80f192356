"""The figure of a noisy bisection."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import count, percent, typed_percent
from howsure._display.style import BAD, GUIDE, SEEN, count_axis, label, panels, percent_axis
from howsure.bisection._noisy.result import NoisyTrace
from howsure.bisection._noisy.sampling import Sampler
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._shared.drawing import SIDES, build_axis, tag


def draw_results(axes: Axes, search: Sampler, changed: Any) -> None:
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


def draw_proof(axes: Axes, search: Sampler) -> None:
    """The evidence that each candidate differs from its parent, pair by pair.

    Bets tend to take the same course, so each has its own stretch of the axis.
    """
    goal, pairs = 1 / search.proof.false_alarm, 0
    ends: list[tuple[int, float, str, bool]] = []
    for candidate, duels in search.proof.duels.items():
        proved = candidate in search.proved
        color, style = (BAD, "X-") if proved else (GUIDE, ".-")
        for duel in (duel for duel in duels if duel.bet.evidence):
            wealth = np.exp(duel.bet.evidence)
            along = range(pairs + 1, pairs + len(wealth) + 1)
            axes.plot(along, wealth, style, color=color, lw=1.2, markersize=5)
            pairs += len(wealth)
            against = f" against {search.history.name(duel.parent)}" if len(duels) > 1 else ""
            ends.append((pairs, wealth[-1], tag(search.history, candidate) + against, proved))
    widest = 1.2 * max(5, pairs)
    axes.set(yscale="log", ylim=(0.004, goal * 25), xlim=(0, widest), ylabel="evidence")
    axes.set_xlabel(f"pairs of runs of each suspect {search.history.noun} in turn, and its parent")
    axes.set_yticks([0.01, 1, goal], ["0.01", "1", f"{goal:,.4g}"])
    axes.minorticks_off()
    count_axis(axes.xaxis)
    axes.axhline(goal, color=GUIDE, linestyle="--", linewidth=1, zorder=1)
    proved_at = f"proved, at a false alarm of {typed_percent(search.proof.false_alarm)}"
    label(axes, proved_at, 0, goal, GUIDE, 4, 8)  # clear of the marks that end just over the line
    free = 0.0  # Left of this, the name of one more dropped suspect would crowd the last.
    for x, y, text, proved in ends:
        if proved:
            label(axes, text, x, goal, BAD, 6, -3)
        elif x >= free or x == pairs:
            label(axes, text, x, max(y, 0.03), GUIDE, 0, -5)
            free = x + widest * (len(text) + 1) / 80


def _noisy_headline(result: NoisyTrace, search: NoisySearch, top: int) -> str:
    name, runs = search.history.name(top), count(result.runs, "run")
    chance = percent(result.probability, certain=False)
    if not result.suspects:
        return f"No change found in {runs}" if result.unchanged else "No culprit: check the ends"
    if search.proved and result.culprit is None:
        return f"No culprit after {runs}: the change at {name} is another failure"
    if search.proved:
        return f"The culprit is {name}, proved after {runs}"
    candidate, upcoming = search.candidate(), search.next()
    if candidate is not None:
        return f"No culprit after {runs}: {search.history.name(candidate)} is not proved yet"
    if upcoming is not None:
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
        wide.set_subplotspec(wide.get_gridspec()[3, :])  # type: ignore[index]
        for axes in gap, other_gap, spare:
            axes.remove()
    draw_proof(wide, search)
    chances = search.probabilities.copy()
    chances[: 1 + len(history.bases)] = 0
    low = max(0, min(top - 3, history.last - 6))
    window = list(range(low, min(low + 7, history.last + 1)))
    changed = search.changed_if(top if result.suspects else 0)
    for axes in runs, near_runs:
        draw_results(axes, search, changed)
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
