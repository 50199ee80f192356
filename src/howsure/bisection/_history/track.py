"""One benchmark's steps and drifts, and what its history rules out."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from howsure._base.words import count
from howsure._stats.arrays import Floats
from howsure._stats.course import Course, course
from howsure._stats.medians import relative
from howsure._stats.moves import Move
from howsure._stats.segments import visible
from howsure._stats.spikes import surge
from howsure.bisection._history.blame import Suspects, stepped_alone, widened
from howsure.bisection._history.suite import Benchmark, Suite, short

LASTING = 10  # builds, for which the worsening that a pass rules out has lasted


@dataclass(frozen=True)
class Shift:
    """A change in one benchmark's level.

    Attributes
    ----------
    benchmark : str
        The benchmark's name.
    culprit, earliest, latest
        The likeliest first build at the new level, and the range in which that build lies about
        95% of the time. The culprit is None if no commit is to blame.
    last_good
        The last measured build before that range.
    before, after : float
        The two levels.
    change, low, high : float
        The change as a share of the old level, and its 95% interval.
    worse, stands : bool
        Whether it is a worsening, and whether it is one that no later change has undone. `worse`
        is None if the direction or the order is not known, or no commit is to blame.
    excuse : str
        Why no commit is to blame; or else empty.
    """

    benchmark: str
    culprit: Any
    earliest: Any
    latest: Any
    last_good: Any
    before: float
    after: float
    change: float
    low: float
    high: float
    worse: bool | None
    stands: bool
    excuse: str

    @property
    def kind(self) -> str:
        """What it was, in words."""
        return _kind(self.worse, self.stands)


@dataclass(frozen=True)
class Drift:
    """A gradual change in one benchmark, for which no one build is to blame.

    Attributes
    ----------
    benchmark : str
        The benchmark's name.
    first, last : int
        Roughly where it starts and ends, among all the builds. The oldest is 0.
    before, after : float
        The level at its start, and where the drift alone takes that level.
    change : float
        The change as a share of the old level.
    worse, stands : bool
        Whether it is a worsening, and whether it is one that no later change has undone.
    """

    benchmark: str
    first: int
    last: int
    before: float
    after: float
    change: float
    worse: bool | None
    stands: bool

    @property
    def kind(self) -> str:
        """What it was, in words."""
        return _kind(self.worse, self.stands)


def _kind(worse: bool | None, stands: bool) -> str:
    if worse is None:
        return "changed"
    if not worse:
        return "better"
    return "worse" if stands else "worse, since undone"


class Track:
    """The fit of one benchmark, read in one direction. Positive values go by their logarithms."""

    def __init__(
        self, benchmark: Benchmark, higher: bool, suite: Suite, false_alarm: float
    ) -> None:
        self.benchmark, self._suite, self._builds = benchmark, suite, suite.builds
        values = benchmark.values
        self._logs = bool((values > 0).all())
        self._scale = float(np.abs(values).max(initial=0)) or 1.0
        self._sign = -1 if higher else 1
        pause = 2 * int(np.median(np.diff(benchmark.places))) if len(values) > 1 else 0
        self.retired = bool(benchmark.tried[-1] < len(suite.builds) - max(LASTING, pause))
        self.asks: list[str] = []  # the arguments without which there is no verdict
        self.cuts: list[int] = []  # the place of the first build after each shift
        self.shifts: list[Shift] = []
        self.drifts: list[Drift] = []
        self.fitted = np.zeros(0)  # the values without their noise
        self.noisy = False
        self.visible = math.inf  # the worsening that would have shown, as a share
        self.doubt = f"has only {count(len(values), 'build')}, too few to rule a change out"
        if not len(values):
            return
        badness = self._sign * (np.log(values) if self._logs else values / self._scale)
        fit = course(badness, false_alarm)
        culprits = [fit.steps.places(step)[1] for step in range(len(fit.steps.cuts))]
        self.cuts = benchmark.places[culprits].tolist()
        level_of = np.searchsorted(sorted(culprits), np.arange(len(values)), side="right")
        fitted = fit.trend + fit.steps.levels[level_of]
        self.fitted = np.array([self._value(level) for level in fitted.tolist()])
        self.noisy = bool(np.ptp(badness - fit.fitted) > 1e-12)
        self.shifts = [self._shift(fit, step) for step in range(len(fit.steps.cuts))]
        self.drifts = [self._drift(fit, move) for move in fit.drifts]
        if len(values) >= 2 * LASTING:
            self._rule_out(fit, badness)
        self.doubt = self._blameless_worsening(fit) or self._excused() or self.doubt

    @property
    def worsened(self) -> bool:
        """Whether a step or a drift for the worse still stands."""
        return any(each.stands for each in self.shifts) or any(each.stands for each in self.drifts)

    @property
    def outcome(self) -> str:
        """What this benchmark alone makes of a scan."""
        if self.retired:
            return "no regression"
        if any(shift.stands for shift in self.shifts):
            return "regression"
        return "inconclusive" if self.doubt else "no regression"

    def withhold(self, asks: dict[str, str]) -> None:
        """Call no change better or worse. Each argument to ask for comes with its doubt."""
        self.shifts = [replace(shift, worse=None, stands=False) for shift in self.shifts]
        self.drifts = [replace(drift, worse=None, stands=False) for drift in self.drifts]
        if self._suite.unordered:
            self.shifts = [_unplaced(shift) for shift in self.shifts]
        if asks:
            self.asks, self.doubt, self.retired = list(asks), next(iter(asks.values())), False

    def amount(self, share: float) -> str:
        """The size of a worsening: a percentage, or an amount if the level is zero."""
        if self.fitted[-1]:
            return signed(share)[1:]
        return f"{share * self._scale:.2g} {self.benchmark.unit}".strip()

    def _value(self, level: float) -> float:
        return (
            math.exp(min(700, self._sign * level))
            if self._logs
            else float(self._sign * level * self._scale)
        )

    def _share(self, level: float, rise: float) -> float:
        """How much worse a level is after a rise. A level of zero goes by the largest value."""
        old, new = self._value(level), self._value(level + rise)
        return abs(relative(old, new)) if old else rise

    def _shift(self, fit: Course, step: int) -> Shift:
        cut, margin = fit.steps.cuts[step], fit.margin(step)
        move = Move(cut - 1, cut)
        old, new = (fit.steps.levels[step : step + 2] + fit.trend[cut]).tolist()
        earliest, middle, latest = fit.steps.places(step)
        before, after = self._value(old), self._value(new)
        suspects = Suspects(earliest, latest)
        groups = self._suite.groups[self.benchmark.places]
        if not self._suite.unordered and new != old:
            progress = (self.benchmark.values - before) / (after - before)
            suspects = widened(suspects, groups, progress)
        places = self.benchmark.places[[middle, *suspects, suspects.first - 1]]
        culprit, first, last, good = (self._builds[place] for place in places)
        low, high = sorted(relative(before, self._value(new + way * margin)) for way in (-1, 1))
        sizes = before, after, relative(before, after), low, high
        name, excuse = self.benchmark.name, self._excuse(fit, step, suspects, before, after)
        if excuse:
            return Shift(name, None, first, last, good, *sizes, None, False, excuse)
        return Shift(name, culprit, first, last, good, *sizes, new > old, fit.stands(move), "")

    def _excuse(
        self, fit: Course, step: int, suspects: Suspects, before: float, after: float
    ) -> str:
        """What other than a commit made a step, if anything did."""
        places, runs = self.benchmark.places, self.benchmark.runs
        since, until = places[[suspects.first - 1, suspects.last]].tolist()
        if runs["reset"][runs["place"].between(since + 1, until)].any():
            where = _between(self._builds[since], self._builds[until])
            return f"{where}, where the benchmark's version, name or machine changed"
        if len(runs) == len(places) or before == after:
            return ""
        start, _, end = fit.steps.edges[step : step + 3]
        runs = runs[runs["place"].between(places[start], places[end - 1])]
        runs = runs.assign(progress=(runs["value"] - before) / (after - before))
        # Successive runs differ by noise alone, but for the few that a step or a spike parts.
        noise = runs["progress"].diff().abs().quantile(0.68) * fit.steps.beyond_chance
        place = stepped_alone(runs, since, until, noise)
        if place is None:
            return ""
        return f"among the reruns of {short(self._builds[place])}, so the machine changed"

    def _excused(self) -> str:
        if any(shift.excuse for shift in self.shifts):
            return "cannot be compared across a step that no commit made"
        return ""

    def _drift(self, fit: Course, move: Move) -> Drift:
        old, rise = float(fit.fitted[move.start]), fit.size(move)
        before, after = self._value(old), self._value(old + rise)
        first, last = self.benchmark.places[list(move)].tolist()
        sizes = before, after, relative(before, after)
        return Drift(self.benchmark.name, first, last, *sizes, rise > 0, fit.stands(move))

    def _blameless_worsening(self, fit: Course) -> str:
        """A worsening that stands but has no culprit: a drift, or a step that is only suspected."""
        standing = [drift for drift in fit.drifts if fit.stands(drift)]
        if standing:
            return self._crept(fit.fitted[standing[0].start], sum(map(fit.size, standing)))
        suspected = fit.suspected
        if suspected is None or any(shift.stands for shift in self.shifts):
            return ""
        standing = [move for move in suspected.moves if suspected.stands(move)]
        if not standing:
            return ""
        move = max(standing, key=suspected.size)
        level, rise = suspected.fitted[move.start], suspected.size(move)
        if not move.sudden:
            return self._crept(level, rise)
        worse = self.amount(self._share(level, rise))
        ago = count(len(self._builds) - int(self.benchmark.places[move.end]), "build")
        return f"got {worse} worse about {ago} ago: a step, or noise that is slow to fade"

    def _crept(self, level: float, rise: float) -> str:
        return f"has crept {self.amount(self._share(level, rise))} worse, with no step to blame"

    def _rule_out(self, fit: Course, badness: Floats) -> None:
        """Find the worsening that would have shown, and any reason to doubt the present level."""
        residuals, beyond_chance = badness - fit.fitted, fit.steps.beyond_chance
        rise, level = visible(residuals, fit.steps, LASTING), fit.fitted[-1]
        if math.isinf(rise):
            return
        self.visible, self.doubt = self._share(level, rise), ""
        # Values that only improve more slowly than their trend have not got worse.
        start = fit.steps.edges[-2]
        creep = min(_rise(residuals[start:]), _rise(badness[start:]))
        improving = fit.trend[-1] < fit.trend[-LASTING] and badness[-1] <= badness[-LASTING:].min()
        if self.benchmark.places[-1] < len(self._builds) - 1:
            self.doubt = "has no value in the newest build"
        elif not improving and _ends_high(residuals, rise, beyond_chance):
            worse = self.amount(self._share(level, residuals[-1]))
            self.doubt = f"is {worse} worse in the newest build: a spike, or a step too new to tell"
        elif self._logs and rise > math.log(2):
            self.doubt = "is so noisy that a change by a factor of two could hide in it"
        elif creep > min(rise, beyond_chance * np.diff(residuals).std()):
            self.doubt = self._crept(level, creep)
        elif spikes := surge(residuals, fit.steps.false_alarm):
            self.doubt = (
                f"spikes more often: in {spikes.spikes:,} of its last {spikes.length:,} builds, "
                f"and {spikes.earlier:,} of the {len(residuals) - spikes.length:,} before"
            )


def _between(good: Any, latest: Any) -> str:
    return f"between {short(good)} and {short(latest)}"


def _unplaced(shift: Shift) -> Shift:
    """A change among rows that may run either way."""
    excuse = f"{_between(shift.last_good, shift.latest)}, going down the rows"
    return replace(shift, culprit=None, excuse=shift.excuse or excuse)


def _rise(values: Floats) -> float:
    """How far the last few values are above the first few."""
    return float(np.median(values[-LASTING:]) - np.median(values[:LASTING]))


def _ends_high(residuals: Floats, rise: float, beyond_chance: float) -> bool:
    """Whether the newest few values are all far above any earlier spike that lasted as long."""
    earlier = residuals[:-LASTING]
    noise = min(rise, beyond_chance * earlier.std()) + 1e-12
    for length in range(1, LASTING):
        spike = sliding_window_view(earlier, length).min(axis=1).max()
        if residuals[-length:].min() > max(noise, 1.5 * spike):
            return True
    return False


def signed(share: float) -> str:
    """A change in percent, with digits enough to show it.

    >>> signed(0.1234), signed(-0.00002), signed(12)
    ('+12.3%', '-0.002%', '+1,200%')
    """
    if abs(share) < 0.001:
        return f"{100 * share:+.2g}%"
    return f"{share:+,.1%}" if abs(share) < 1 else f"{share:+,.0%}"
