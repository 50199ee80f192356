"""The figures of a plan and of a backtest."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.result import drawing
from howsure._base.words import count, listed, quoted, typed_percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    count_axis,
    key,
    label,
    mark,
    panels,
    percent_axis,
    plain,
)
from howsure.sizing._backtest.plans import Plan
from howsure.sizing._backtest.result import Backtest
from howsure.sizing._backtest.statuses import STATUSES
from howsure.sizing._samples.drawing import chance_axes

MOST_ROWS = 31  # all checks, and thirty step types
STATUS_COLORS = {  # of the statuses that have a bar even if no check has them
    "same": GOOD,
    "regressed": BAD,
    "fixed": OTHERS[1],
    "flaky": OTHERS[2],
    "not run": GUIDE,
}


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
    if groups <= MOST_ROWS:
        return ""
    return f" ({which} {MOST_ROWS - 1} of {groups - 1:,} step types)"


def _by_size_of_bug(answer: Plan, broken: int) -> Figure:
    curve, caught = answer.detection_frame(), answer.detection(broken)
    often = "every time" if caught == 1 else f"{typed_percent(answer.confidence)} of the time"
    figure, (axes,) = panels(
        f"A plan of {len(answer.checks):,} of the {count(answer.total, 'check')} catches "
        f"{broken:,} broken {often}"
    )
    widest, left_out = curve["broken"].iloc[-1], len(answer.left_out)
    chance_axes(axes, widest, "checks that are broken", "chance of detection, at worst")
    axes.plot(curve["broken"], curve["detection"], color=GOOD, linewidth=2, clip_on=False)
    if left_out:
        axes.axvspan(0, left_out, color=GUIDE, alpha=0.15, linewidth=0)
        axes.set_xlabel(f"checks that are broken (shaded: may hide in the {left_out:,} left out)")
    mark(axes, f"{broken:,} broken", broken, caught)
    return figure


@drawing.register
def plan(answer: Plan) -> Figure:
    table = answer.to_frame()
    if len(table) == 1:
        return _by_size_of_bug(answer, int(table["broken"][0]))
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
    widest = 1.03 * max(0.01, shown["bound"].max())
    axes.set_xlim(0, widest)
    percent_axis(axes.xaxis)
    open_ = f"not ruled out at {typed_percent(result.plan.confidence)}"
    axes.barh(range(len(shown)), shown["bound"], 0.7, color=GOOD, alpha=0.35, label=open_)
    axes.barh(range(len(shown)), shown["seen"], 0.4, color=BAD, label="seen to regress")
    label(axes, "at most", widest, -1.2, GUIDE, 5)
    key(axes)
    return figure
