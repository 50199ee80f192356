"""How many runs does a tolerance cost? See "The cost" in docs/regression-proofs.md."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr

from howsure._base.answer import Answer
from howsure._base.arguments import BadArgument, chance, exact, not_negative, time_limit
from howsure._base.result import Frame, Result, frame
from howsure._base.words import duration, how_often, one_in, percent, rounded, typed_percent
from howsure._stats.bets import SHIFT_WEIGHTS, STAKES, growth, spread
from howsure.regression._gate import bets
from howsure.regression._shared.rules import FALSE_ALARM, MISS, RARE, TOLERANCE, Rules

# What learning the noise costs, as a log of evidence and in pairs; fitted to simulations.
LEARNING, EXTRA_PAIRS = 0.7, 1.5
LONGER = 3  # A pass waits for the slower of two bets. This norm of their means fits that wait.


@dataclass(frozen=True)
class RunsNeeded(Result):
    """Mean runs of both versions together, for one value with log-normal noise."""

    noise: float
    tolerance: float
    false_alarm: float
    miss: float
    seconds: float | None
    rare: float | None = RARE
    _pilot: tuple[float, ...] = field(default=(), repr=False)  # logs of its values

    def _runs(self, error: float) -> int:
        """The runs that Under or Worse takes to win at this rate of error."""
        size, goal = math.log1p(self.tolerance), -math.log(error)
        learning = LEARNING * min(1, goal / math.log(100))
        pairs = (goal + learning) / growth(size, math.sqrt(2) * self.noise) + EXTRA_PAIRS
        if len(self._pilot) >= 20:  # Noise with spikes or levels is won by bets on the sign alone.
            logs, n = np.array(self._pilot), len(self._pilot)
            wins = (logs.searchsorted(logs + size).sum() - n) / (n * (n - 1))
            gains = wins * np.log1p(STAKES) + (1 - wins) * np.log1p(-STAKES)
            costs = goal - np.log(SHIFT_WEIGHTS[-len(STAKES) :])
            pairs = min([pairs, *(costs[gains > 0] / gains[gains > 0])])
        return 2 * round(max(5, float(pairs)))

    def _runs_for_rare(self, rare: float) -> float:
        """The runs that the bet Few takes, if each run is far slower with the same chance."""
        rules = Rules.checked(self.false_alarm, tolerance=self.tolerance)
        line = math.log(rules.limits("", "", False).far)
        if len(self._pilot) >= 20:
            far = float(np.mean(np.array(self._pilot) > np.median(self._pilot) + line))
        else:
            far = float(ndtr(-line / self.noise)) if self.noise else 0
        stakes, weights = bets.STAKES_TO_PASS[rules.edition]
        chances = {0: 1 - far, 1: far}
        gains = sum(
            chances[old] * chances[new] * bets.few(stakes, rare, N=new, O=old)
            for old, new in itertools.product(chances, repeat=2)
        )
        pairs = np.unique(np.geomspace(1, 1e9, 2000).round())
        wealth = logsumexp(np.outer(pairs, gains), axis=1, b=weights)
        enough = pairs[wealth >= -math.log(self.miss)]
        return 2 * (1 + float(enough.min(initial=1e9)))  # The first pair only sets the line.

    @property
    def to_pass(self) -> int:
        """The runs that a pass takes if nothing changed."""
        typical = self._runs(self.miss)
        if self.rare is None:
            return typical
        both = np.linalg.norm([typical, self._runs_for_rare(self.rare)], LONGER)
        return 2 * round(float(both) / 2)

    @property
    def to_fail(self) -> int:
        """The runs that a failure takes if the value got worse by the tolerance."""
        return self._runs(self.false_alarm)

    def _cost(self, runs: int) -> str:
        time = f" ({duration(runs * self.seconds / 60)})" if self.seconds else ""
        return f"{rounded(runs)} runs{time}"

    @property
    def answer(self) -> Answer:
        """What it says, as data: the decision and the risk."""
        size = typed_percent(self.tolerance)
        false_alarms = how_often(self.false_alarm, bound=True, of="comparison")
        return Answer(
            f"With {percent(self.noise)} noise between runs, a tolerance of {size} takes about "
            f"{self._cost(self.to_pass)} to pass unchanged code, and {self._cost(self.to_fail)} "
            f"to fail code that is {size} slower.",
            f"Such code would pass at most 1 time in {one_in(self.miss)}.",
            question="What does the gate cost?",
            assumptions=(
                "One value, with log-normal noise. A suite waits for its noisiest value. The runs "
                f"are averages: allow three times as many. Unchanged code fails {false_alarms}."
            ),
        )

    def _drawn(self) -> dict[str, Any]:
        return {"costs": {"to_pass": self._cost(self.to_pass), "to_fail": self._cost(self.to_fail)}}

    def to_frame(self) -> Frame:
        """The runs for a range of tolerances, this one among them."""
        ends = min(0.01, self.tolerance), max(0.5, self.tolerance)
        rows = [
            replace(self, tolerance=share)
            for share in np.union1d(np.geomspace(*ends, 40), [self.tolerance]).tolist()
        ]
        keys = "tolerance", "to_pass", "to_fail"
        return frame({key: [getattr(row, key) for row in rows] for key in keys})


def runs_needed(
    noise: float | Iterable[float],
    tolerance: float = TOLERANCE,
    *,
    false_alarm: float = FALSE_ALARM,
    miss: float = MISS,
    rare: float | None = RARE,
    seconds: float | None = None,
) -> RunsNeeded:
    """How many runs `compare` takes with this tolerance, on average, to pass and to fail.

    Parameters
    ----------
    noise : float or list of float
        The standard deviation between runs, as a share of the value; or the values of some runs of
        one version, 20 or more if you can.
    tolerance, false_alarm, miss, rare
        As in `TrialOptions`.
    seconds : float, optional
        The time of one run, to have the answer in minutes too.

    Returns
    -------
    RunsNeeded
        Its `to_pass` and `to_fail` count the runs of both versions together.

    Examples
    --------
    >>> from howsure import regression
    >>> needed = regression.runs_needed(0.05)
    >>> needed.to_pass, needed.to_fail
    (104, 248)
    """
    exact("tolerance", tolerance)
    rules = Rules.checked(false_alarm, tolerance=tolerance, miss=miss, rare=rare)
    if isinstance(noise, Iterable) and not isinstance(noise, str):
        logs = _logs([*noise])
        middle, reach = np.median(logs), 3 * spread(logs)  # The trial's bets clip a wild run too.
        share = float(np.clip(logs, middle - reach, middle + reach).std(ddof=1))
    else:
        logs, share = (), float(chance("noise", noise, zero=True, one=True))
    time = time_limit("seconds", seconds)
    return RunsNeeded(
        share, float(tolerance), rules.false_alarm, rules.miss, time, rules.rare, logs
    )


def _logs(pilot: list[Any]) -> tuple[float, ...]:
    values = [float(not_negative("A value in noise", value)) for value in pilot]
    if len(values) < 5 or not all(values):
        mend = "give at least 5 values, all above zero (20 or more are better), or one share"
        raise BadArgument("noise", values, mend)
    return tuple(sorted(map(math.log, values)))
