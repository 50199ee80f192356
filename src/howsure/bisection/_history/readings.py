"""What is not known of a benchmark is tried both ways, and asked for only if that matters."""

from dataclasses import replace

import numpy as np

from howsure._stats.arrays import Counts, Floats
from howsure.bisection._history.suite import Benchmark, Suite
from howsure.bisection._history.track import LASTING, Track

APART = 4  # standard deviations of noise, in a gap between two levels
NO_DIRECTION = "changed, and nothing says which way is better"
SEVERAL = "repeats in each build, as if several benchmarks had that name; give each its own"
MIXED = "in values that may be of several benchmarks"
NO_ORDER = "may have got worse, and nothing gives the order of its commits"


def track_of(benchmark: Benchmark, suite: Suite, false_alarm: float) -> Track:
    """The benchmark's track, with no verdict if an unknown direction or order could change it."""

    def read(reading: Benchmark, higher: bool) -> Track:
        return Track(reading, higher, suite, false_alarm)

    known = benchmark.higher_is_better
    orders = [benchmark]
    if len(set(suite.groups.tolist())) < len(suite.groups):
        orders.append(_reversed(benchmark, suite.groups))
    ways = [False, True] if known is None else [known]
    by_way = [[read(reading, higher) for reading in orders] for higher in ways]
    track = by_way[0][0]
    firsts = [tracks[0] for tracks in by_way]
    asks = {}
    if any(_order_matters(tracks, suite) for tracks in by_way):
        asks["order"] = NO_ORDER
    if firsts[1:] and (_differ(firsts) or any(each.worsened for each in firsts)):
        asks["higher_is_better"] = NO_DIRECTION
    if asks or suite.unordered or known is None:
        track.withhold(asks)
    if _may_be_several(track, ways, suite, false_alarm):
        track.withhold({})
        track.shifts = [replace(shift, culprit=None, excuse=MIXED) for shift in track.shifts]
        track.doubt = SEVERAL
    return track


def _may_be_several(track: Track, ways: list[bool], suite: Suite, false_alarm: float) -> bool:
    """Whether a build's repeats may be of several benchmarks, in a way that changes the verdict.

    Either they lie apart, or the least or the greatest of them got worse and their median did not.
    """
    benchmark = track.benchmark
    if len(benchmark.runs) < len(benchmark.places) + 5:
        return False
    repeats = benchmark.runs.groupby("place")["value"].agg(["min", "max", "size"])
    newest = repeats[["min", "max"]].tail(LASTING)
    spread, noise = (newest["max"] - newest["min"]).median(), newest.diff().abs().median().max()
    if len(newest) == LASTING and spread > max(8 * noise, 0.1 * newest["max"].abs().median()):
        return True
    if track.worsened or repeats["size"].median() < 2:
        return False
    once = replace(benchmark, runs=benchmark.runs.drop_duplicates("place"))
    ends = [replace(once, values=repeats[end].to_numpy()) for end in ("min", "max")]
    return any(Track(end, way, suite, false_alarm / 10).worsened for end in ends for way in ways)


def _differ(tracks: list[Track]) -> bool:
    return len({track.outcome for track in tracks}) > 1


def _order_matters(tracks: list[Track], suite: Suite) -> bool:
    if _differ(tracks):
        return True
    if not suite.unordered:
        return False
    # Rows that are shuffled show no step from either end, but still have its two levels.
    shuffled = not tracks[0].shifts and _two_levels(tracks[0].benchmark.values)
    return shuffled or any(track.worsened for track in tracks)


def _reversed(benchmark: Benchmark, groups: Counts) -> Benchmark:
    """The benchmark as it is if each group of builds with no known order runs the other way."""
    ends = groups.searchsorted(groups, "left") + groups.searchsorted(groups, "right") - 1
    mirror = ends - np.arange(len(groups))
    turns = mirror[benchmark.places].argsort()
    runs = benchmark.runs
    return replace(
        benchmark,
        places=mirror[benchmark.places][turns],
        values=benchmark.values[turns],
        tried=np.sort(mirror[benchmark.tried]),
        runs=runs.assign(place=mirror[runs["place"]], newest=mirror[runs["newest"]]),
    )


def _two_levels(values: Floats) -> bool:
    """Whether a gap far wider than their noise parts the values into two large sets."""
    least = max(LASTING, len(values) // 10)
    if len(values) < 2 * least or len(np.unique(values)) < 3:  # Two may be one level, rounded.
        return False
    ordered = np.sort(values)
    gaps = np.diff(ordered)[least - 1 : len(values) - least]
    low, high = np.split(ordered, [least + int(gaps.argmax())])
    return bool(gaps.max() > APART * max(low.std(), high.std()))
