"""The figures of flaky tests."""

from matplotlib.figure import Figure

from howsure._base.words import count, percent, rounded_up, told_apart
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
from howsure.sizing._is_it_fixed import FixCheck
from howsure.sizing._plots import chance_axes
from howsure.sizing._which_flake import FlakeRates

MOST_ROWS = 12
MARKS = {"flaky": (GOOD, "o"), "broken": (BAD, "X"), "unclear": (SEEN, "s"), "mended": (GUIDE, "D")}


def streak(check: FixCheck, miss: float) -> Figure:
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
    name = "old rate known" if check.rate else f"after {check.failures:,} of {check.runs:,} failed"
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


def rates(found: FlakeRates) -> Figure:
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
    rows = table.loc[[*others.index[: MOST_ROWS - len(broken)], *broken.index] or [0]]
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
