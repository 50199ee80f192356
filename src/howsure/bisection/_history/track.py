"""One benchmark's steps and drifts, and what its history rules out."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from howsure._base.words import count
from howsure._stats.arrays import Floats
from howsure._stats.course import Course, course
from howsure._stats.medians import relative
from howsure._stats.moves import Move
from howsure._stats.segments import visible
from howsure.bisection._history.suite import Benchmark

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
        95% of the time.
    last_good
        The last measured build before that range.
    before, after : float
        The two levels.
    change, low, high : float
        The change as a share of the old level, and its 95% interval.
    worse, stands : bool
        Whether it is a worsening, and whether it is one that no later change has undone.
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
    worse: bool
    stands: bool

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
    worse: bool
    stands: bool

    @property
    def kind(self) -> str:
        """What it was, in words."""
        return _kind(self.worse, self.stands)


def _kind(worse: bool, stands: bool) -> str:
    if not worse:
        return "better"
    return "worse" if stands else "worse, since undone"


class Track:
    """The fit of one benchmark. Positive values are fitted by their logarithms."""

    def __init__(self, benchmark: Benchmark, builds: list[Any], false_alarm: float) -> None:
        self.benchmark, self._builds = benchmark, builds
        values = benchmark.values
        self._logs = bool((values > 0).all())
        self._scale = float(np.abs(values).max(initial=0)) or 1.0
        self._sign = -1 if benchmark.higher_is_better else 1
        pause = 2 * int(np.median(np.diff(benchmark.places))) if len(values) > 1 else 0
        self.retired = benchmark.last_tried < len(builds) - max(LASTING, pause)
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
        level_of = np.searchsorted(sorted(culprits), np.arange(len(values)), side="right")
        fitted = fit.trend + fit.steps.levels[level_of]
        self.fitted = np.array([self._value(level) for level in fitted.tolist()])
        self.noisy = bool(np.ptp(badness - fit.fitted) > 1e-12)
        self.shifts = [self._shift(fit, step) for step in range(len(fit.steps.cuts))]
        self.drifts = [self._drift(fit, move) for move in fit.drifts]
        if len(values) >= 2 * LASTING:
            self._rule_out(fit, badness)
        self.doubt = self._blameless_worsening(fit) or self.doubt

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
        places = self.benchmark.places[[middle, earliest, latest, earliest - 1]]
        culprit, first, last, good = (self._builds[place] for place in places)
        before, after = self._value(old), self._value(new)
        low, high = sorted(relative(before, self._value(new + way * margin)) for way in (-1, 1))
        sizes = before, after, relative(before, after), low, high
        name = self.benchmark.name
        return Shift(name, culprit, first, last, good, *sizes, new > old, fit.stands(move))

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
