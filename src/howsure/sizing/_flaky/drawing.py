"""The figures of a streak and of flake rates."""

from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import count, percent, rounded_up, told_apart, typed_percent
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
from howsure.sizing._flaky.rates import FlakeRates
from howsure.sizing._flaky.result import FixCheck
from howsure.sizing._samples.drawing import chance_axes

MOST_TESTS = 12
MARKS = {"flaky": (GOOD, "o"), "broken": (BAD, "X"), "unclear": (SEEN, "s"), "mended": (GUIDE, "D")}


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
    elif check.passes:
        so_far = percent(rounded_up(check.max_rate))
        title = f"Only a ceiling: after {check.passes:,} in a row, the rate is under {so_far}"
    figure, (axes,) = panels(title)
    chance_axes(axes, ceilings.index[-1], "passes in a row", "share of runs that may still fail")
    axes.set_ylim(0, min(1.06, max(6 * ceilings[needed], 1.5 * ceilings[check.passes or needed])))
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
            f"runs red"
        )
        if found.runs is None:
            title += ", if they fail independently"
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
