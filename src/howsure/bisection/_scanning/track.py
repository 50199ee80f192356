"""One benchmark's levels and changes, and what its history rules out."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from howsure._base.words import count
from howsure._stats.arrays import Floats
from howsure._stats.medians import relative
from howsure._stats.segments import Segments, segments, visible
from howsure.bisection._scanning.suite import Benchmark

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
        return "worse" if self.stands else "worse, since undone" if self.worse else "better"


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
        self.levels: list[float] = []
        self.visible = math.inf  # the worsening that would have shown, as a share
        self.doubt = f"has only {count(len(values), 'build')}, too few to rule a change out"
        if len(values):
            badness = self._sign * (np.log(values) if self._logs else values / self._scale)
            fit = segments(badness, false_alarm)
            self.levels = [self._value(level) for level in fit.levels]
            self.shifts = [self._shift(fit, step) for step in range(len(fit.cuts))]
            if len(values) >= 2 * LASTING:
                self._rule_out(fit, badness - np.repeat(fit.levels, np.diff(fit.edges)))

    def amount(self, share: float) -> str:
        """The size of a worsening: a percentage, or an amount if the level is zero."""
        if self.levels[-1]:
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

    def _shift(self, fit: Segments, step: int) -> Shift:
        levels, lengths = fit.levels.tolist(), np.diff(fit.edges).tolist()
        old, new, margin = levels[step], levels[step + 1], fit.margin(step)
        earliest, middle, latest = fit.places(step)
        places = self.benchmark.places[[middle, earliest, latest, earliest - 1]]
        culprit, first, last, good = (self._builds[place] for place in places)
        before, after = self.levels[step : step + 2]
        low, high = sorted(relative(before, self._value(new + way * margin)) for way in (-1, 1))
        undone = any(
            later < new
            and later - old <= fit.beyond_chance * fit.error(lengths[step], length) + 1e-12
            for later, length in zip(levels[step + 2 :], lengths[step + 2 :], strict=True)
        )
        sizes = before, after, relative(before, after), low, high
        return Shift(
            self.benchmark.name,
            culprit,
            first,
            last,
            good,
            *sizes,
            new > old,
            new > old and not undone,
        )

    def _rule_out(self, fit: Segments, residuals: Floats) -> None:
        """Find the worsening that would have shown, and any reason to doubt the present level."""
        rise, level = visible(residuals, fit, LASTING), fit.levels[-1]
        if math.isinf(rise):
            return
        self.visible, self.doubt = self._share(level, rise), ""
        present = residuals[fit.edges[-2] :]
        creep = float(np.median(present[-LASTING:]) - np.median(present[:LASTING]))
        if self.benchmark.places[-1] < len(self._builds) - 1:
            self.doubt = "has no value in the newest build"
        elif _ends_high(residuals, rise, fit.beyond_chance):
            worse = self.amount(self._share(level, residuals[-1]))
            self.doubt = f"is {worse} worse in the newest build: a spike, or a step too new to tell"
        elif self._logs and rise > math.log(2):
            self.doubt = "is so noisy that a change by a factor of two could hide in it"
        elif creep > min(rise, fit.beyond_chance * np.diff(residuals).std()):
            worse = self.amount(self._share(level, creep))
            self.doubt = f"has crept {worse} worse, with no step to blame"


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
