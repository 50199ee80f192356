"""The figure of a search for every change."""

import numpy as np
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import count, listed
from howsure._display.style import GUIDE, SEEN, label, panels
from howsure.bisection._changes.result import Changes
from howsure.bisection._changes.search import ChangeSearch
from howsure.bisection._noisy.drawing import draw_proof, draw_results
from howsure.bisection._shared.drawing import build_axis, tag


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
        draw_proof(below[0], search)
    build_axis(axes, history)
    builds, stretches = search.points()[0], search.stretches()
    draw_results(axes, search, ~stretches[0])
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
