"""The figures of a scan: one benchmark with its levels, or the commits that moved a suite."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullLocator

from howsure._base.result import drawing
from howsure._base.words import count, told_apart
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    SEEN,
    count_axis,
    key,
    label,
    panels,
    percent_axis,
    plain,
)
from howsure._stats.arrays import Floats
from howsure.bisection._history.result import Scan, moved
from howsure.bisection._history.suite import short
from howsure.bisection._history.track import Drift, Shift, Track, signed

MOST = 8  # commits, or labelled changes
KINDS = {
    "worse": ("X", BAD),
    "worse, since undone": ("s", GUIDE),
    "better": ("o", GOOD),
    "changed": ("D", SEEN),
}
WAYS = {True: "higher is better", False: "lower is better", None: ""}


@drawing.register
def _scan(scan: Scan, tracks: list[Track], places: dict[Any, int]) -> Figure:
    if len(tracks) > 1 and scan.ranked:
        return _suite(scan, tracks, places)
    # With no step to show, the benchmark that limits the answer speaks for the suite.
    track = max(tracks, key=_weight)
    if scan.ranked:
        culprit, (largest, *_) = next(iter(scan.ranked.items()))
        near = "at" if largest.earliest == largest.latest else "near"
        title = (
            f"{count(len(scan.changes), 'change')}; the largest is "
            if scan.changes[1:]
            else "One change: "
        )
        title += f"{_size(largest)} {near} {short(culprit)}"
    elif track.shifts:
        largest = max(track.shifts, key=lambda shift: moved([shift]))
        title = f"A step of {_size(largest)}, with no commit to blame"
        if "order" in track.asks:
            title = f"A step of {_size(largest)} down the rows, whose order is not known"
    elif track.drifts:
        drift = max(track.drifts, key=lambda drift: (drift.stands, moved([drift])))
        title = f"A drift of {_size(drift)}, with no step to blame"
    elif scan.outcome == "no regression":
        title = f"No change in {count(len(places), 'build')}"
    else:
        title = "No change was found, but none is ruled out"
    if len(tracks) > 1:
        which = "in one" if track.drifts or track.shifts else "this is the least certain"
        title += f"; {which} of {len(tracks):,} benchmarks"
    figure, (axes,) = panels(title, left=1.25, right=0.5)
    _series(axes, track, places)
    return figure


def _weight(track: Track) -> tuple[bool, bool, bool, bool, bool, float]:
    crept = any(drift.stands for drift in track.drifts)
    changed = bool(track.drifts or track.shifts)
    return not track.retired, crept, bool(track.asks), bool(track.doubt), changed, track.visible


def _suite(scan: Scan, tracks: list[Track], places: dict[Any, int]) -> Figure:
    top = list(scan.ranked.items())[:MOST]
    culprit, shifts = top[0]
    title = f"{short(culprit)} moved the suite most: {len(shifts):,} of {len(tracks):,} benchmarks"
    rows = 0.6 + 0.26 * len(top)
    figure, (upper, lower) = panels(
        title, rows=(rows, 2.2), height=4.4 + rows, left=1.25, right=0.5, gap=0.55
    )
    for kind, (marker, color) in KINDS.items():
        points = [
            (np.clip(shift.change, -10, 10), row)
            for row, (_, group) in enumerate(top)
            for shift in group
            if shift.kind == kind
        ]
        if points:
            upper.plot(*np.array(points).T, marker, color=color, alpha=0.8, label=kind)
    upper.axvline(0, color=GUIDE, linewidth=1)
    names = told_apart([short(build) for build, _ in top], 12)
    upper.set_yticks(range(len(top)), [*map(plain, names)])
    across = "change in each benchmark that moved"
    if len(scan.ranked) > MOST:
        across += f", at the top {len(top)} of {len(scan.ranked):,} builds"
    upper.set(ylim=(len(top) - 0.5, -0.5), xlabel=across)
    upper.grid(axis="y", color="#eeeeee")
    percent_axis(upper.xaxis)
    key(upper, above=True)
    # The benchmark that is drawn is one that the verdict is about.
    shown = next((s for group in scan.ranked.values() for s in group if s.stands), shifts[0])
    _series(lower, next(t for t in tracks if t.benchmark.name == shown.benchmark), places)
    return figure


def _series(axes: Axes, track: Track, places: dict[Any, int]) -> None:
    """The values, their course, each step with the range in which it lies, and each drift."""
    benchmark, builds = track.benchmark, [*map(short, places)]
    better = WAYS[benchmark.higher_is_better]
    across = "build, as listed" if "order" in track.asks else "build, oldest first"
    axes.set(xlabel=across, xlim=(-1, len(builds)))
    unit, prefixed = plain(benchmark.unit), benchmark.unit.partition("/")[0] in ("s", "B")
    axes.set_ylabel(", ".join(filter(None, ["" if prefixed else unit, better])) or "value")
    if benchmark.name != "value":
        axes.set_title(plain(benchmark.label, 70), loc="left", fontsize=10, y=1)
    room = 66 // (min(16, max(map(len, builds))) + 2)
    count_axis(
        axes.xaxis, lambda i: plain(builds[i], 16) if 0 <= i < len(builds) else "", min(8, room)
    )
    if not len(track.fitted):
        return
    # A few huge spikes must not flatten the levels, so they are drawn at the edge.
    bulk = [*np.quantile(benchmark.values, [0.05, 0.95]), track.fitted.min(), track.fitted.max()]
    reach = 1.5 * np.ptp(bulk) or np.inf
    shown = np.clip(benchmark.values, min(bulk) - reach, max(bulk) + reach)
    for marker, which in [
        (".", shown == benchmark.values),
        ("^", shown < benchmark.values),
        ("v", shown > benchmark.values),
    ]:
        axes.plot(benchmark.places[which], shown[which], marker, color=GUIDE, ms=4, alpha=0.5)
    cuts = track.cuts
    axes.plot(*_line(track, cuts), color=SEEN, linewidth=1.8, zorder=3)
    if shown.min() > 0 and track.fitted.max() > 5 * track.fitted.min():
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
    plainly = FuncFormatter(lambda value, _: f"{value:,.7g}")
    axes.yaxis.set_major_formatter(EngFormatter(unit) if prefixed else plainly)
    axes.margins(y=0.15)
    largest = sorted(track.shifts, key=lambda shift: -moved([shift]))[:MOST]
    for shift, cut in zip(track.shifts, cuts, strict=True):
        marker, color = KINDS[shift.kind]
        span = places[shift.last_good], places[shift.latest]
        axes.axvspan(*span, color=color, alpha=0.2, linewidth=0)
        axes.plot(cut - 0.5, shift.after, marker, color=color, mec="white", ms=8, zorder=5)
        if shift in largest:
            up = 1 if shift.after > shift.before else -1
            side = 4 if cut < len(builds) / 8 else -4
            label(axes, _size(shift), cut - 0.5, shift.after, color, side, 7 * up)
    for drift in sorted(track.drifts, key=lambda drift: -moved([drift]))[: MOST // 2]:
        middle = benchmark.places.searchsorted((drift.first + drift.last) // 2)
        side = -8 if middle > len(benchmark.places) / 4 else 8
        up = 8 if (drift.after > drift.before) == (side < 0) else -8  # clear of the slope
        where = benchmark.places[middle], track.fitted[middle]
        label(axes, f"drift {_size(drift)}", *where, KINDS[drift.kind][1], side, up)


def _line(track: Track, cuts: list[int]) -> tuple[Floats, Floats]:
    """The fitted values, with an upright just before each culprit."""
    places = track.benchmark.places
    before = np.repeat(places.searchsorted(cuts), 2)
    levels = [level for shift in track.shifts for level in (shift.before, shift.after)]
    across = np.insert(places.astype(float), before, np.repeat(cuts, 2) - 0.5)
    return across, np.insert(track.fitted, before, levels)


def _size(shift: Shift | Drift) -> str:
    return signed(shift.change) if shift.before else f"{shift.after:+.3g}"
