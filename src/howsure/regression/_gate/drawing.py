"""The figure of what a gate costs."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from howsure._base.result import drawing
from howsure._base.words import percent, rounded, typed_percent
from howsure._display.style import BAD, GOOD, GUIDE, count_axis, key, panels
from howsure.regression._gate.cost import RunsNeeded


@drawing.register
def cost(needed: RunsNeeded, costs: dict[str, str]) -> Figure:
    size, curve, seconds = typed_percent(needed.tolerance), needed.to_frame(), needed.seconds
    figure, (axes,) = panels(
        f"At {percent(needed.noise)} noise, a tolerance of {size} takes about "
        f"{rounded(needed.to_pass)} runs to pass",
        left=1,
        right=0.95 if seconds else 0.3,
    )
    shares = curve["tolerance"]
    axes.set(xscale="log", yscale="log", xlabel="tolerance", ylabel="runs of both versions")
    highest = max(curve["to_fail"].max(), curve["to_pass"].max())
    axes.set(xlim=(shares.min(), shares.max()), ylim=(5, 2 * highest))
    axes.axvline(needed.tolerance, color=GUIDE, linestyle=":", linewidth=1)
    for column, name, style, color in [
        ("to_fail", f"to fail {size} slower", "--", BAD),
        ("to_pass", "to pass unchanged", "-", GOOD),
    ]:
        runs = getattr(needed, column)
        axes.plot(shares, curve[column], style, color=color, label=f"{name}: {costs[column]}")
        axes.plot(needed.tolerance, runs, "o", color=color, markersize=8, clip_on=False)
    key(axes, above=True)
    ticks = [step * 10.0**power for power in range(-9, 1) for step in (1, 2, 5)]
    ticks = [tick for tick in ticks if 0.999 * shares.min() <= tick <= 1.001 * shares.max()]
    ticks = ticks[:: 1 + len(ticks) // 10]
    axes.set_xticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
    axes.set_xticks([], minor=True)
    count_axis(axes.yaxis)
    if seconds:
        each = seconds / 60
        minutes = axes.secondary_yaxis(
            "right", (lambda runs: np.asarray(runs) * each, lambda time: np.asarray(time) / each)
        )
        minutes.set_ylabel("minutes")
        minutes.tick_params(labelsize=9, color=GUIDE)
        minutes.yaxis.set_major_locator(LogLocator())
        minutes.yaxis.set_minor_locator(NullLocator())
        minutes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: rounded(value)))
    return figure
