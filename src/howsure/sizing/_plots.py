"""The figures of sizing."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import (
    count,
    doubt,
    listed,
    percent,
    quoted,
    rounded,
    rounded_up,
    told_apart,
    typed_percent,
)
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
    mark,
    panels,
    percent_axis,
    plain,
)
from howsure.sizing._chances import detection_probability, spread
from howsure.sizing._flaky_checks import AcceptanceRule, RerunTradeoff
from howsure.sizing._how_many import Recommendation, recommend
from howsure.sizing._is_it_fixed import FixCheck
from howsure.sizing._statuses import STATUSES
from howsure.sizing._verdict import Backtest
from howsure.sizing._what_it_proved import Evidence
from howsure.sizing._which_checks import Plan
from howsure.sizing._which_flake import FlakeRates

MOST_ROWS = 31  # all checks, and thirty step types
MOST_TESTS = 12
ALARM, MISS = BAD, OTHERS[0]
STATUS_COLORS = {  # of the statuses that have a bar even if no check has them
    "same": GOOD,
    "regressed": BAD,
    "fixed": OTHERS[1],
    "flaky": OTHERS[2],
    "not run": GUIDE,
}
MARKS = {"flaky": (GOOD, "o"), "broken": (BAD, "X"), "unclear": (SEEN, "s"), "mended": (GUIDE, "D")}


def chance_axes(axes: Axes, widest: float, x: str, y: str) -> None:
    axes.set(xlim=(0, widest), ylim=(0, 1.06), xlabel=x, ylabel=y)
    count_axis(axes.xaxis)
    percent_axis(axes.yaxis)


def detection_curve(
    axes: Axes, total: int, broken: int, widest: int, *, exact: bool = True
) -> None:
    chance_axes(axes, widest, "checks in the sample", "chance of detection")
    if exact:
        samples = spread(widest, *spread(min(widest, 5 * total // max(broken, 1)), points=30))
        axes.plot(samples, detection_probability(total, broken, samples), color=GOOD, linewidth=2)


@drawing.register
def recommendation(answer: Recommendation) -> Figure:
    figure, (axes,) = panels(
        f"A sample of {answer.sample:,} catches {answer.broken:,} broken among "
        f"{count(answer.total, 'check')} {typed_percent(answer.confidence)} of the time"
    )
    detection_curve(
        axes, answer.total, answer.broken, min(answer.total, max(10, 2 * answer.sample))
    )
    guide(axes, f"{typed_percent(answer.confidence)} asked for", answer.confidence)
    axes.vlines(answer.sample, 0, answer.detection, color=GUIDE, linewidth=1, linestyle=":")
    mark(axes, count(answer.sample, "check"), answer.sample, answer.detection)
    return figure


@drawing.register
def evidence(answer: Evidence) -> Figure:
    figure, (axes,) = panels(
        f"{count(answer.found, 'failure')} in a sample of {answer.sample:,}: at most "
        f"{answer.max_broken:,} of {count(answer.total, 'check')} broken"
    )
    curve = answer.to_frame().set_index("broken")["chance_of_so_few_failures"]
    widest = curve.index[-1]
    seen = f"at most {count(answer.found, 'failure')}" if answer.found else "no failure"
    chance_axes(axes, widest, "checks that are really broken", f"chance of seeing {seen}")
    axes.plot(curve.index, curve, color=GOOD, linewidth=2)
    if answer.max_broken < widest:
        axes.axvspan(answer.max_broken + 0.5, widest, color=BAD, alpha=0.1, linewidth=0)
        label(axes, "ruled out", (answer.max_broken + widest) / 2, 0.6, BAD)
    guide(axes, typed_percent(doubt(answer.confidence)), doubt(answer.confidence))
    mark(axes, f"at most {answer.max_broken:,}", answer.max_broken, curve[answer.max_broken])
    return figure


def _rows(title: str, names: Sequence[str], notes: Sequence[str], x: str) -> tuple[Figure, Axes]:
    """A figure with a row for each name, and a note to the right of each."""
    figure, (axes,) = panels(title, height=1.9 + 0.17 * len(names), left=1.85, right=1.35)
    axes.set(ylim=(len(names) - 0.3, -1.9), xlabel=x, yticks=[])
    # One text a row, and no ticks: a tick costs several times as much to draw.
    for row, (name, note) in enumerate(zip(names, notes, strict=True)):
        for text, across, side in (plain(name), -0.015, "right"), (note, 1.015, "left"):
            written = axes.text(across, row, text, fontsize=8.5, ha=side, va="center")
            written.set(transform=axes.get_yaxis_transform(), weight="normal" if row else "bold")
    return figure, axes


def _left_out(groups: int, which: str) -> str:
    return f" ({which} {MOST_ROWS - 1} of {groups - 1:,} step types)" * (groups > MOST_ROWS)


@drawing.register
def plan(answer: Plan) -> Figure:
    table = answer.to_frame()
    if len(table) == 1:
        return recommend(answer.total, share=answer.share, miss=answer.miss).plot()
    weak = int((table["plain_detection"][1:] < answer.confidence).sum())
    sure = typed_percent(answer.confidence)
    title = f"A plan of {count(len(answer.checks), 'check')} reaches {sure} for every step type"
    if weak:
        title += f"; a plain sample as large falls short for {weak:,} of {len(table) - 1:,}"
    shown = table.loc[[0, *table[1:].sort_values("checks", kind="stable").index][:MOST_ROWS]]
    notes = [f"{n:,} of {size:,}" for n, size in zip(shown["sample"], shown["checks"], strict=True)]
    x = f"chance of detection{_left_out(len(table), 'rarest')}"
    figure, axes = _rows(title, shown["group"].tolist(), notes, x)
    rows = range(len(shown))
    axes.set_xlim(0, 1.02)
    percent_axis(axes.xaxis)
    axes.hlines(rows, shown["plain_detection"], shown["detection"], color=GUIDE, linewidth=0.8)
    axes.plot(shown["plain_detection"], rows, "x", color=BAD, label="a plain sample as large")
    axes.plot(shown["detection"], rows, "o", color=GOOD, markersize=5, label="this plan")
    axes.vlines(answer.confidence, -0.6, len(shown), GUIDE, "--", label=f"{sure} target", lw=1)
    label(axes, "drawn for this", 1.02, -1.2, GUIDE, 5)
    key(axes)
    return figure


@drawing.register
def backtest(result: Backtest, no_answer: str, finding: str) -> Figure:
    table, title = result.to_frame(), finding
    if not result.plan or no_answer:
        title += "; not a random plan, so no bound on other checks"
        if no_answer:
            title = f"No answer: {no_answer}"
        figure, (axes,) = panels(title, height=2.8, left=1.1, right=0.8)
        tally = {status: int(table[status.replace(" ", "_")][0]) for status in STATUSES}
        tally = {status: n for status, n in tally.items() if n or status in STATUS_COLORS}
        colors = [STATUS_COLORS.get(status, GUIDE) for status in tally]
        bars = axes.barh([*tally], [*tally.values()], color=colors)
        axes.bar_label(bars, [f"{number:,}" for number in tally.values()], padding=3)
        axes.set(xlabel="checks", xlim=(0, 1.05 * max(1, *tally.values())))
        axes.invert_yaxis()
        count_axis(axes.xaxis)
        return figure
    if result.suspects:
        title += f", pointing at {listed([*map(quoted, result.suspects)], 2)}"
    if result.unsettled:
        title += f"; {len(result.unsettled):,} unsettled"
    title += f"; at most {result.max_broken:,} of {result.plan.total:,} broken"
    table["bound"] = table["max_broken"] / table["checks"]
    table["seen"] = table["regressed"] / table["checks"]
    worst = table[1:].sort_values(["seen", "bound"], ascending=False)
    shown = table.loc[[0, *worst.index][:MOST_ROWS]]
    notes = [
        f"{n:,} of {size:,}" for n, size in zip(shown["max_broken"], shown["checks"], strict=True)
    ]
    x = f"share of the checks that are broken{_left_out(len(table), 'worst')}"
    figure, axes = _rows(title, shown["group"].tolist(), notes, x)
    axes.set_xlim(0, widest := 1.03 * max(0.01, shown["bound"].max()))
    percent_axis(axes.xaxis)
    open_ = f"not ruled out at {typed_percent(result.plan.confidence)}"
    axes.barh(range(len(shown)), shown["bound"], 0.7, color=GOOD, alpha=0.35, label=open_)
    axes.barh(range(len(shown)), shown["seen"], 0.4, color=BAD, label="seen to regress")
    label(axes, "at most", widest, -1.2, GUIDE, 5)
    key(axes)
    return figure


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


@drawing.register
def _streak(check: FixCheck, miss: float, measured: bool) -> Figure:
    if not measured:
        return _ceiling(check)
    needed, failed = check.needed, check.outcome == "still fails"
    if failed:
        title = "Not fixed: the test failed again"
    elif check.passed:
        ceiling = percent(rounded_up(check.max_rate))
        title = f"{check.passes:,} passed in a row: the rate fell, and is under {ceiling}"
    elif needed is None:
        title = "No answer: the old failure rate is not known yet"
    else:
        title = f"A fix takes a streak of {count(needed, 'green run')} to show"
    figure, (axes,) = panels(title)
    table = check.to_frame().set_index("passes")
    chance_axes(axes, table.index[-1], "passes in a row", "chance of that streak with no fix")
    if needed is None:
        label(axes, "The curve needs the old code's failures.", 5, 0.5, GUIDE)
        return figure
    name = f"after {check.failures:,} of {check.runs:,} failed"
    axes.plot(table["by_luck"], color=GOOD, linewidth=2, label=name)
    if check.failures and check.runs:
        name = f"if {percent(check.failures / check.runs)} were the exact rate"
        axes.plot(table["if_rate_known"], ":", color=SEEN, label=name)
    if check.passes:
        axes.axvspan(0, check.passes, color=GOOD, alpha=0.1, linewidth=0, label="passed")
    if failed:
        luck = table["by_luck"][check.passes]
        axes.plot(check.passes, luck, "X", color=BAD, markersize=10, clip_on=False, label="failed")
    key(axes, above=True)
    guide(axes, f"{percent(miss)} allowed", miss)
    mark(axes, f"{needed:,} needed", needed, table["by_luck"][needed])
    return figure


def _ceiling(check: FixCheck) -> Figure:
    """Without a run of the old code, a streak shows only how often the test may still fail."""
    ceilings, needed = check.to_frame().set_index("passes")["max_rate"], check.needed or 0
    under = percent(rounded_up(ceilings[needed]))
    title = f"A streak of {count(needed, 'green run')} puts a ceiling of {under} on the rate"
    if check.outcome == "still fails":
        title = "Not fixed: the test failed again"
    elif check.passes >= needed:
        title = f"Only a ceiling: after {check.passes:,} in a row, the rate is under {under}"
    figure, (axes,) = panels(title)
    chance_axes(axes, ceilings.index[-1], "passes in a row", "share of runs that may still fail")
    axes.set_ylim(0, min(1.06, 6 * ceilings[needed]))
    sure = typed_percent(check.confidence)
    axes.plot(ceilings, color=GOOD, linewidth=2, label=f"ceiling, with {sure} confidence")
    if check.passes:
        axes.axvspan(0, check.passes, color=GOOD, alpha=0.1, linewidth=0, label="passed")
    if check.outcome == "still fails":
        axes.plot(check.passes, 0, "X", color=BAD, markersize=10, clip_on=False, label="failed")
    key(axes, above=True)
    axes.plot(needed, ceilings[needed], "o", color=SEEN)
    label(axes, f"under {under} at {needed:,}", needed, ceilings[needed], SEEN, 6, 6)
    return figure


@drawing.register
def _flake_rates(found: FlakeRates) -> Figure:
    table, retries = found.to_frame(), found.retries()
    title = f"No flake was seen among {count(len(table), 'test')}"
    if found.flaky:
        title = (
            f"Flakes in {count(len(found.flaky), 'test')} turn {percent(found.red_rate())} of "
            f"runs red{', if they fail independently' * (found.runs is None)}"
        )
    figure, (tests, axes) = panels(title, columns=(3, 2), left=2.4, gap=0.3, height=4.2)
    broken = table[table["status"] == "broken"].head(3)
    others = table[table["status"].isin(["flaky", "unclear", "mended"])]
    rows = table.loc[[*others.index[: MOST_TESTS - len(broken)], *broken.index] or [0]]
    rows = rows.reset_index(drop=True)
    for status, group in rows.groupby("status", sort=False):
        color, marker = MARKS.get(str(status), (GUIDE, "o"))
        tests.hlines(group.index, group["low"], group["high"], color=color)
        tests.plot(group["rate"], group.index, marker, color=color, label=status, clip_on=False)
    names = [plain(name, 28) for name in told_apart([*rows["id"]], 28)]
    tests.set_yticks(rows.index, names)
    tests.set(xlim=(0, None), ylim=(len(rows) - 0.5, -0.5), xlabel="runs in which it failed")
    percent_axis(tests.xaxis)
    key(tests, above=True)
    axes.set(xlim=(-0.2, 3.2), ylim=(0, 1.15), xlabel="retries of each failure")
    count_axis(axes.xaxis)
    percent_axis(axes.yaxis)
    axes.plot(retries["red"], "o-", color=BAD, clip_on=False, label="red for nothing")
    axes.plot(retries["miss"], "s--", color=OTHERS[0], label="a 50% bug gets by")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.92), frameon=False, fontsize=9, borderpad=0)
    return figure
