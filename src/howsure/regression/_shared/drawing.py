"""The figures of a comparison."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from howsure._base.result import drawing
from howsure._base.words import count, shortened, told_apart, typed_percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    count_axis,
    guide,
    key,
    label,
    panels,
    percent_axis,
    plain,
)
from howsure.regression._shared.change import VERBS, Change, Named
from howsure.regression._shared.result import Comparison
from howsure.regression._shared.rules import WITHIN
from howsure.regression._shared.sentences import worse as worse_word

MOST_ROWS, LETTERS = 30, 44
OLD, NEW = SEEN, OTHERS[0]


def _look(change: Change) -> tuple[str, str, str]:
    """A change's marker, colour and word."""
    if change.verdict in VERBS and change.open:
        return "s", SEEN, change.judgement
    if change.verdict in VERBS:
        return ("X", BAD, "worse") if change.worse else ("D", GOOD, "better")
    return ("o", GOOD, "passes") if change.verdict == WITHIN else ("o", GUIDE, change.verdict)


@drawing.register
def comparison(
    result: Comparison, named: Named, one: Change | None, sides: tuple[str, str]
) -> Figure:
    return _changes(result, named) if one is None else _one_value(result, one, sides)


def _changes(result: Comparison, named: Named) -> Figure:
    worse = sum(change.worse for change in named.values())
    share = f"{worse or 'none'} of {count(len(named), 'value')}"
    title = f"{result.outcome.capitalize()}: {share} got worse"
    if result.outcome == "inconclusive":
        title = "Inconclusive: these runs cannot say whether anything got worse"
    shares = {change.limits.tolerance for change in named.values() if change.limits}
    if shares and result.outcome == "no regression":
        size = typed_percent(*shares) if len(shares) == 1 else "its tolerance"
        title = f"No regression: nothing got more than {size} {worse_word(named)}"
    if len(named) > MOST_ROWS:
        title += f" (the top {MOST_ROWS})"

    def urgency(name: str) -> tuple[bool, bool, float]:
        change = named[name]
        calm = change.verdict == WITHIN if shares else change.verdict not in VERBS
        return not change.worse, calm, -np.nan_to_num(abs(change.change))

    shown = sorted(named, key=urgency)[:MOST_ROWS]
    names = [plain(name, LETTERS) for name in told_apart(shown, LETTERS)]
    figure, (axes,) = panels(
        title,
        height=max(2.4, 1.3 + (0.3 if len(shown) < 15 else 0.19) * len(shown)),
        left=0.35 + 0.067 * max(map(len, names), default=0),
        right=1.05,
    )
    axes.axvline(0, color=SEEN, linewidth=0.8)
    across = axes.get_yaxis_transform()
    for row, change in enumerate(map(named.__getitem__, shown)):
        style, color, word = _look(change)
        if change.difference:  # A share of zero, or of a negative number, means little.
            axes.text(
                0.02,
                row,
                f"difference: {change.size}",
                color=color,
                size=8.5,
                va="center",
                ha="left",
                transform=across,
                backgroundcolor="white",
            )
        else:
            axes.plot(change.change, row, style, color=color, markersize=5)
            axes.plot([change.low, change.high], [row, row], color=color, linewidth=1.5)
        for ratio in [] if change.difference else _tolerated(change):
            axes.plot([ratio - 1] * 2, [row - 0.5, row + 0.5], "--", color=GUIDE, linewidth=1)
        axes.text(1.02, row, word, color=color, size=8.5, va="center", transform=across)
    axes.set_yticks(range(len(names)), names, size=8.5)
    meaning = "change, with its 95% interval"
    if shares:
        meaning += "; dashed: the tolerance"
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=meaning)
    percent_axis(axes.xaxis)
    low, high = axes.get_xlim()
    if high > 1.5:  # On a scale of ratios, a large change does not flatten the small ones.
        axes.set_xscale(
            "function", functions=(lambda x: np.log1p(np.maximum(x, -0.9999)), np.expm1)
        )
        axes.set_xlim(max(low, (axes.dataLim.x0 + 1) * 0.8 - 1), high)
        axes.set_xlabel(f"{meaning} (log scale)")
        _ratio_ticks(axes)
    return figure


def _tolerated(change: Change) -> list[float]:
    """The ratios of new to old at its tolerance. A value with no direction has one each way."""
    if not change.limits:
        return []
    signs = [-1, 1] if change.higher_is_better is None else [change.limits.sign]
    return [math.exp(sign * change.limits.ceiling) for sign in signs]


def _ratio_ticks(axes: Axes) -> None:
    """Round changes, as many as fit, on a scale of ratios."""
    low, high = np.log10(1 + np.array(axes.get_xlim()).clip(-0.9999))
    ratios = [1.0]
    for ratio in [m * 10.0**power for m in (1, 2, 5) for power in range(-4, int(high) + 1)]:
        apart = np.abs(np.log10(ratio / np.array(ratios))).min() > (high - low) / 7
        if apart and low <= np.log10(ratio) <= high:
            ratios.append(ratio)
    words = [f"{100 * (r - 1):+.4g}%" if r < 10 else f"{r:,.0f} times" for r in ratios]
    axes.set_xticks(np.array(ratios) - 1, ["0%", *words[1:]])


def _one_value(result: Comparison, change: Change, sides: tuple[str, str]) -> Figure:
    factor, unit = change.scale
    samples = [np.array(values) / factor for values in change.samples]
    finding = VERBS.get(change.verdict, change.verdict)
    if change.limits and change.verdict == WITHIN:
        finding = f"within the tolerance of {typed_percent(change.limits.tolerance)}"
    title = f"{shortened(change.name)}: {finding}" + (f", {change.size}" if change.size else "")
    if not change.evidence[0]:
        figure, (axes,) = panels(title, height=3)
        _strips(axes, change)
        return figure
    figure, (top, bottom) = panels(title, rows=(1, 1), height=5, left=0.95)
    pairs = np.arange(1, len(change.samples[0]) + 1)
    names = [
        side if name in (side, "<lambda>") else f"{side}: {plain(name)}"
        for side, name in zip(("old", "new"), sides, strict=True)
    ]
    for values, name, style, color in zip(samples, names, "o^", (OLD, NEW), strict=True):
        top.plot(2 * pairs, values, style, color=color, markersize=3, label=name)
    key(top, above=True)
    top.set_ylabel(f"value ({plain(unit)})" if unit else "value")
    top.ticklabel_format(axis="y", style="plain", useOffset=False)
    top.tick_params(labelbottom=False)
    # One wild run would flatten the rest.
    low, high = np.quantile(samples, [0.05, 0.95])
    lowest, highest = top.get_ylim()
    if high > low and highest > high + 3 * (high - low):
        top.set_ylim(max(lowest, low - (high - low) / 2), high + 2 * (high - low))
        hidden = int(np.sum(np.array(samples) > top.get_ylim()[1]))
        label(top, f"{count(hidden, 'run')} above", 2 * pairs[-1], top.get_ylim()[1], GUIDE, -1, 1)
    _evidence(bottom, result, change)
    top.set_xlim(bottom.get_xlim())
    return figure


def _evidence(axes: Axes, result: Comparison, change: Change) -> None:
    needed = math.log10(2) - math.log10(result.false_alarm)
    colors = (GOOD, BAD) if change.higher_is_better else (BAD, GOOD)
    if change.higher_is_better is None:
        colors = BAD, BAD
    names, goals = ("increase", "decrease"), {"enough to report a change": needed}
    if change.limits and result.miss:
        either_way = change.higher_is_better is None
        colors, names = (BAD, GOOD), ("the bet to fail", "the bet to pass")
        goals = {
            "enough to fail": needed if either_way else -math.log10(result.false_alarm),
            "enough to pass": -math.log10(result.miss),
        }
    floor, ceiling, runs = -4, max(goals.values()) + 3, 2 * len(change.evidence[0])
    axes.set(xlim=(0, 1.25 * runs), ylim=(floor, ceiling), ylabel="evidence")
    axes.set_xlabel("runs of both versions")
    ends = [np.clip(logs[-1] / math.log(10), floor + 1, ceiling - 1) for logs in change.evidence]
    for i, (name, style) in enumerate(zip(names, ("-", "-."), strict=True)):
        heights = np.array([0, *change.evidence[i]]) / math.log(10)
        axes.plot(2 * np.arange(len(heights)), heights, style, color=colors[i])
        label(
            axes,
            name,
            runs,
            ends[i],
            colors[i],
            4,
            0.1 if (ends[i], i) > (ends[1 - i], 1 - i) else -0.1,
        )
    for (words, height), color in zip(
        goals.items(), colors if change.limits else [GUIDE], strict=True
    ):
        guide(axes, words, height, color=color)
    count_axis(axes.xaxis)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(
        FuncFormatter(lambda power, _: f"1e{power:.0f}" if power else "1")
    )


def _strips(axes: Axes, change: Change) -> None:
    """Each process as a dot, in a row for each version, with the median as a bar."""
    factor, unit = change.scale
    sides = zip(change.samples, (change.old, change.new), "o^", (OLD, NEW), strict=True)
    for row, (values, median, style, color) in enumerate(sides):
        scatter = (np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5
        axes.plot(
            np.array(values) / factor,
            row + 0.4 * scatter,
            style,
            color=color,
            markersize=4,
            alpha=0.8,
        )
        axes.plot([median / factor] * 2, [row - 0.33, row + 0.33], color=color)
    for ratio in _tolerated(change) if change.old else []:
        limit = change.old * ratio / factor
        axes.axvline(limit, color=GUIDE, linestyle="--", linewidth=1)
        label(axes, "tolerance", limit, -0.5, GUIDE, 4)
    axes.set_yticks([0, 1], ["old", "new"])
    unit = f"value in {plain(unit)}" if unit else "value"
    axes.set(ylim=(1.6, -0.6), xlabel=f"{unit} (a mark is one process; the bar is their median)")
