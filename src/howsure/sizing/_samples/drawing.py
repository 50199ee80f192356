"""The figures of a random sample."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import count, doubt, percent, rounded, typed_percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    count_axis,
    guide,
    label,
    mark,
    panels,
    percent_axis,
)
from howsure.sizing._samples.endless import EndlessEvidence, EndlessRecommendation
from howsure.sizing._samples.flaky_checks import AcceptanceRule, RerunTradeoff
from howsure.sizing._samples.result import Evidence, Recommendation

ALARM, MISS = BAD, OTHERS[0]


def chance_axes(axes: Axes, widest: float, x: str, y: str) -> None:
    axes.set(xlim=(0, widest), ylim=(0, 1.06), xlabel=x, ylabel=y)
    count_axis(axes.xaxis)
    percent_axis(axes.yaxis)


@drawing.register
def recommendation(answer: Recommendation) -> Figure:
    figure, (axes,) = panels(
        f"A sample of {answer.sample:,} catches a bug in {answer.broken:,} of "
        f"{count(answer.total, 'check')}, {typed_percent(answer.confidence)} of the time"
    )
    _needed(axes, answer, "check")
    return figure


@drawing.register
def endless_recommendation(answer: EndlessRecommendation) -> Figure:
    figure, (axes,) = panels(
        f"A sample of {answer.sample:,} catches a bug in {typed_percent(answer.share)} of all "
        f"cases {typed_percent(answer.confidence)} of the time"
    )
    _needed(axes, answer, "case")
    return figure


def _needed(axes: Axes, answer: Recommendation | EndlessRecommendation, noun: str) -> None:
    curve = answer.to_frame()
    chance_axes(axes, curve["sample"].iloc[-1], f"{noun}s in the sample", "chance of detection")
    axes.plot(curve["sample"], curve["detection"], color=GOOD, linewidth=2)
    guide(axes, f"{typed_percent(answer.confidence)} asked for", answer.confidence)
    axes.vlines(answer.sample, 0, answer.detection, color=GUIDE, linewidth=1, linestyle=":")
    mark(axes, count(answer.sample, noun), answer.sample, answer.detection)


@drawing.register
def evidence(answer: Evidence) -> Figure:
    figure, (axes,) = panels(
        f"{count(answer.found, 'failure')} in a sample of {answer.sample:,}: at most "
        f"{answer.max_broken:,} of {count(answer.total, 'check')} broken, with "
        f"{typed_percent(answer.confidence)} confidence"
    )
    _not_ruled_out(axes, answer, "checks that are really broken", answer.max_broken + 0.5)
    curve = answer.to_frame().set_index("broken")["chance_of_so_few_failures"]
    mark(axes, f"ceiling: {answer.max_broken:,}", answer.max_broken, curve[answer.max_broken])
    return figure


@drawing.register
def endless_evidence(answer: EndlessEvidence, bound: str) -> Figure:
    finding = (
        f"under {bound} of all cases broken, with {typed_percent(answer.confidence)} confidence"
    )
    if answer.max_share >= 1:
        finding = "nothing ruled out"
    figure, (axes,) = panels(
        f"{count(answer.found, 'failure')} in a sample of {answer.sample:,}: {finding}"
    )
    _not_ruled_out(axes, answer, "share of all cases that are really broken", answer.max_share)
    percent_axis(axes.xaxis)
    if answer.max_share < 1:
        mark(axes, f"under {bound}", answer.max_share, doubt(answer.confidence))
    return figure


def _not_ruled_out(axes: Axes, answer: Evidence | EndlessEvidence, x: str, edge: float) -> None:
    broken, chances = answer.to_frame().to_numpy().T
    seen = f"at most {count(answer.found, 'failure')}" if answer.found else "no failure"
    chance_axes(axes, broken[-1], x, f"chance of seeing {seen}")
    axes.plot(broken, chances, color=GOOD, linewidth=2)
    if edge < broken[-1]:
        axes.axvspan(edge, broken[-1], color=BAD, alpha=0.1, linewidth=0)
        label(axes, "would very likely\nhave shown", (edge + broken[-1]) / 2, 0.6, BAD)
    guide(axes, typed_percent(doubt(answer.confidence)), doubt(answer.confidence))


@drawing.register
def acceptance(rule: AcceptanceRule) -> Figure:
    figure, (axes,) = panels(
        f"Both risks hold at {count(rule.sample, 'check')}, "
        f"with {count(rule.allowed, 'failure')} allowed"
    )
    curves = rule.to_frame().set_index("sample")
    widest, missed = curves.index[-1], doubt(rule.confidence)
    top = min(1.06, 6 * max(missed, rule.false_alarm))
    axes.set(xlim=(0, widest), ylim=(0, top), ylabel="chance of being wrong")
    axes.set_xlabel(f"checks in the sample, with {count(rule.allowed, 'failure')} allowed")
    count_axis(axes.xaxis)
    percent_axis(axes.yaxis)
    axes.plot(curves["miss"], color=MISS, linewidth=2)
    axes.plot(curves["false_alarm"], "-.", color=ALARM, linewidth=2)
    for column, color, side, up in ("miss", MISS, -8, 0), ("false_alarm", ALARM, 8, -1):
        inside = curves[column][curves[column] < 0.8 * top]
        side, rise = (-6, 4) if inside.index[up] > 0.85 * widest else (side, -2)
        label(axes, column.replace("_", " "), inside.index[up], inside.iloc[up], color, side, rise)
    guide(axes, f"misses: at most {typed_percent(missed)}", missed)
    guide(
        axes,
        f"false alarms: at most {typed_percent(rule.false_alarm)}",
        rule.false_alarm,
        right=True,
    )
    axes.axvline(rule.sample, ymax=0.92, color=GUIDE, linewidth=1, linestyle=":")
    label(axes, count(rule.sample, "check"), rule.sample, top, SEEN, 0, -2)
    axes.plot([rule.sample] * 2, curves.loc[rule.sample], "o", color=SEEN, clip_on=False)
    return figure


@drawing.register
def reruns(answer: RerunTradeoff) -> Figure:
    table = answer.to_frame()
    none, chosen = table.iloc[0], table.iloc[answer.reruns]
    alarms, fewer = (percent(row["false_alarm"], certain=False) for row in (none, chosen))
    figure, (risks, cost) = panels(
        f"With {count(answer.reruns, 'rerun')}, false alarms fall from {alarms} to {fewer}"
        if answer.reruns and answer.flake_rate
        else f"Without reruns, {alarms} of healthy releases raise a false alarm",
        columns=(3, 2),
        gap=0.35,
    )
    risks.plot(table["false_alarm"], "s-.", color=ALARM, clip_on=False)
    risks.plot(table["miss"], "o-", color=MISS, clip_on=False)
    risks.set(ylim=(0, None), ylabel="chance of being wrong")
    percent_axis(risks.yaxis)
    label(risks, "false alarm", 0, none["false_alarm"], ALARM, 8, 2)
    label(risks, "miss", table.index[-1], table["miss"].iloc[-1], MISS, -2, 7)
    risks.axvline(answer.reruns, color=GUIDE, linewidth=1, linestyle=":")
    cost.plot(table["extra_runs"], "o-", color=GOOD, clip_on=False)
    cost.set(
        ylim=(0, max(1, 1.3 * table["extra_runs"].max())),
        ylabel=f"mean runs beyond the first {2 * answer.sample:,}",
    )
    mark(cost, rounded(chosen["extra_runs"]), answer.reruns, chosen["extra_runs"])
    for axes in risks, cost:
        axes.set_xlabel("reruns of a disagreement")
        count_axis(axes.xaxis)
    return figure
