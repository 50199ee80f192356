"""Two ways to live with flaky checks: allow a few failures, or rerun each disagreement."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from howsure._base.answer import Answer
from howsure._base.arguments import BadArgument, chance, whole
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, how_often, percent, rounded, typed_percent
from howsure._stats.hypergeometric import NEAR_TIE, Sampling, smallest
from howsure.sizing._samples.chances import broken_count, checked, detection_probability, spread

MAX_RERUNS = 20
MAX_ALLOWED = 1000  # The search grows with about the square of this.


class _Search(Sampling):
    """Leaves out counts of hits with a chance under 1e-21, which are most of the work."""

    def _spread(self) -> tuple[float, float]:
        mean = self.broken * self.sample / self.total
        return mean, 10 * math.sqrt(mean) + 35


@dataclass(frozen=True)
class AcceptanceRule(Result):
    """A rule for flaky checks: run `sample`, and stop the release if more than `allowed` fail.

    Attributes
    ----------
    total : int
        The number of checks in all.
    broken : int
        The fewest broken checks that must be caught.
    flake_rate : float
        The chance that a healthy check fails when it is run.
    sensitivity : float
        The chance that a broken check fails when it is run.
    confidence : float
        The chance of catching the bug that was asked for, which is 1 - `miss`.
    sample : int
        The number of checks to pick at random and run.
    allowed : int
        The number of failures that do not stop the release.
    false_alarm_rate : float
        The exact chance that the rule stops a healthy release.
    """

    total: int
    broken: int
    flake_rate: float
    sensitivity: float
    confidence: float
    false_alarm: float
    sample: int
    allowed: int

    @property
    def false_alarm_rate(self) -> float:
        """The exact chance that the rule stops a healthy release."""
        return self._risks(self.sample)[0]

    def _risks(self, sample: int) -> tuple[float, float]:
        """The chance of a false alarm, and of a miss."""
        rates = Fraction(self.sensitivity), Fraction(self.flake_rate)
        bad = _Search(self.total, self.broken, int(sample), self.allowed, *rates)
        return replace(bad, broken=0).chances()[1], bad.chances()[0]

    @property
    def answer(self) -> Answer:
        alarm, miss = self._risks(self.sample)
        too_many = f"more than {self.allowed:,} fail" if self.allowed else "any fails"
        return Answer(
            f"Run {self.sample:,} of the {count(self.total, 'check')}, and stop the release if "
            f"{too_many}.",
            f"That stops a healthy release {percent(alarm)} of the time, and misses one with "
            f"{self.broken:,} broken {percent(miss)} of the time.",
        )

    def to_frame(self) -> Frame:
        """Both risks for other samples, with the same failures allowed."""
        samples = spread(min(self.total, max(10, 2 * self.sample)), self.sample, points=30)
        alarms, misses = zip(*map(self._risks, samples), strict=True)
        return frame({"sample": samples, "false_alarm": alarms, "miss": misses})


def acceptance_rule(
    total: int,
    broken: int,
    *,
    flake_rate: float,
    sensitivity: float = 1,
    miss: float = 0.05,
    false_alarm: float = 0.05,
) -> AcceptanceRule:
    """Find how many flaky checks to run, and how many failures to allow among them.

    The rule has the smallest sample that keeps both false alarms and misses as rare as you ask. The
    search takes up to half a minute once hundreds of failures must be allowed.

    Parameters
    ----------
    total : int
        The number of checks in all, up to a trillion.
    broken : int
        The fewest broken checks that must be caught.
    flake_rate : float
        The chance that a healthy check fails when it is run.
    sensitivity : float, default 1
        The chance that a broken check fails when it is run. It must be above `flake_rate`.
    miss : float, default 0.05
        How often such a fault may get by.
    false_alarm : float, default 0.05
        How often a healthy release may be stopped.

    Returns
    -------
    AcceptanceRule
        Run its `sample` of checks, and stop the release if more than its `allowed` fail.

    Raises
    ------
    ValueError
        If no sample is enough, or a rule would have to allow more than about 1,000 failures.

    Examples
    --------
    >>> from howsure import sizing
    >>> rule = sizing.acceptance_rule(5000, 250, sensitivity=0.95, flake_rate=0.02)
    >>> rule.sample, rule.allowed, round(rule.false_alarm_rate, 3)
    (194, 7, 0.043)
    """
    from scipy.stats import binom, norm

    broken, total = broken_count(total, broken, None), int(total)
    flakes, shows = (
        chance("flake_rate", flake_rate, zero=True),
        chance("sensitivity", sensitivity, one=True),
    )
    wanted, risk = 1 - chance("miss", miss), float(chance("false_alarm", false_alarm))
    if shows <= flakes:
        mend = "give more than the rate of flakes, {}"
        raise BadArgument("sensitivity", sensitivity, mend, flake_rate)

    def alarm(sample: int, allowed: int) -> float:
        return float(binom.sf(allowed, sample, float(flakes)))

    def fewest(sample: int) -> int:
        guess = float(binom.isf(risk, sample, float(flakes)))
        return smallest(lambda c: alarm(sample, c) <= risk * (1 + NEAR_TIE), 0, sample, guess)

    def rule(sample: int, allowed: int) -> Sampling:
        return _Search(total, broken, sample, allowed, shows, flakes)

    def hopeful(sample: int) -> bool:
        """Whether even a rule that may toss a coin is enough. That only improves with size."""
        c = fewest(sample)
        coin = (risk - alarm(sample, c)) / (alarm(sample, c - 1) - alarm(sample, c))
        strict = rule(sample, c - 1).chances()[1] if c else 1
        return coin * strict + (1 - coin) * rule(sample, c).chances()[1] >= wanted - 1e-9

    low, high = float(flakes), float(flakes + (shows - flakes) * broken / total)
    apart = (
        norm.isf(risk) * (low - low**2) ** 0.5 + norm.ppf(float(wanted)) * (high - high**2) ** 0.5
    )
    guess = float(apart / float((shows - flakes) * broken / total)) ** 2  # by the normal curve
    about = fewest(min(total, math.ceil(guess)))
    if about > MAX_ALLOWED:
        raise ValueError(
            f"A rule would have to allow some {about:,} failures or more, and the limit is "
            f"{MAX_ALLOWED:,}. Rerun failures, guard against more broken, or accept more risk."
        )
    sample, allowed = smallest(hopeful, 1, total, guess), -1
    while sample <= total and fewest(sample) > allowed:
        allowed = fewest(sample)
        sample = smallest(lambda n: rule(n, allowed).detects(wanted), sample, total, sample)  # noqa: B023
    if sample > total:
        raise ValueError(
            f"No sample tells {broken:,} broken from flakes at {typed_percent(flakes)}, not even "
            f"all {total:,} checks. Rerun failures, guard against more broken, or accept more risk."
        )
    return AcceptanceRule(
        total, broken, float(flakes), float(shows), float(wanted), risk, sample, allowed
    )


def stops_release(s: float, f: float, reruns: int) -> float:
    """The chance that a check stops a release, if its new runs fail with chance s and its old, f.

    See "Without these reruns" in docs/sizing-methods.md.
    """
    worse = s * (1 - f)
    regressed = worse ** (reruns + 1)
    unsettled = s * f * sum(worse**k for k in range(1, reruns + 1))  # A rerun fails on both.
    return regressed + unsettled


@dataclass(frozen=True)
class RerunTradeoff(Result):
    """What a fixed number of `reruns` saves in false alarms, and costs in misses and runs.

    Attributes
    ----------
    total : int
        The number of checks in all.
    broken : int
        The number of checks that a bad release breaks.
    sample : int
        The number of checks that are picked at random and run.
    flake_rate : float
        The chance that a healthy check fails when it is run.
    sensitivity : float
        The chance that a broken check fails when it is run.
    reruns : int
        The number of reruns that the sentence describes.
    """

    total: int
    broken: int
    sample: int
    flake_rate: float
    sensitivity: float
    reruns: int

    def to_frame(self) -> Frame:
        """A row for each number of reruns. `extra_runs` is the mean for a healthy release."""
        rounds = range(1, max(5, self.reruns + 1) + 1)
        fluke = self.flake_rate * (1 - self.flake_rate)  # passes on the old and fails on the new
        stops = [stops_release(self.flake_rate, self.flake_rate, r - 1) for r in rounds]
        shows = [
            max(1e-300, stops_release(self.sensitivity, self.flake_rate, r - 1)) for r in rounds
        ]
        found = detection_probability(self.total, self.broken, self.sample, sensitivity=shows)
        return frame(
            {
                "reruns": [r - 1 for r in rounds],
                "false_alarm": [abs(math.expm1(self.sample * math.log1p(-p))) for p in stops],
                "miss": 1 - found,
                "extra_runs": [
                    4 * self.sample * sum(fluke**k for k in range(1, r)) for r in rounds
                ],
            }
        )

    @property
    def answer(self) -> Answer:
        table = self.to_frame()
        none, row = table.iloc[0], table.iloc[self.reruns]
        without = (
            f"With {typed_percent(self.flake_rate)} flakes and no reruns, a sample of "
            f"{self.sample:,} stops a healthy release "
            f"{percent(none['false_alarm'], certain=False)} of the time, and misses "
            f"{self.broken:,} broken {percent(none['miss'])} of the time."
        )
        if not self.reruns:
            return Answer(without)
        return Answer(
            without,
            f"With {count(self.reruns, 'rerun')} of each disagreement, a false alarm comes "
            f"{how_often(row['false_alarm'], of='release')} and a miss {percent(row['miss'])} of "
            f"the time, for {rounded(row['extra_runs'])} more runs on average.",
        )


def rerun_tradeoff(
    total: int,
    broken: int,
    sample: int,
    *,
    flake_rate: float,
    sensitivity: float = 1,
    reruns: int = 2,
) -> RerunTradeoff:
    """Work out the exact risks when a check counts as regressed only if every rerun agrees.

    A false alarm means that a healthy check is called regressed or is left unsettled, which stops
    the release. A miss means that this happens to no broken check. Each run is assumed to flake
    independently of the others.

    Parameters
    ----------
    total : int
        The number of checks in all, up to a trillion.
    broken : int
        The number of checks that a bad release breaks.
    sample : int
        The number of checks that are picked at random and run.
    flake_rate : float
        The chance that a healthy check fails when it is run.
    sensitivity : float, default 1
        The chance that a broken check fails when it is run.
    reruns : int, default 2
        How many more times both versions are run when they disagree, up to 20.

    Returns
    -------
    RerunTradeoff
        Its ``to_frame()`` has the false alarms, misses and extra runs for each number of reruns.

    Examples
    --------
    >>> from howsure import sizing
    >>> print(sizing.rerun_tradeoff(2000, broken=20, sample=277, flake_rate=0.005))
    With 0.5% flakes and no reruns, a sample of 277 stops a healthy release 74.9% of the time, and
    misses 20 broken 5.1% of the time. With 2 reruns of each disagreement, a false alarm comes about
    once in 15,000 releases and a miss 5.1% of the time, for 5.5 more runs on average.
    """
    return RerunTradeoff(
        *checked(total, broken_count(total, broken, None), sample),
        float(chance("flake_rate", flake_rate, zero=True)),
        float(chance("sensitivity", sensitivity, one=True)),
        whole("reruns", reruns, 0, MAX_RERUNS),
    )
