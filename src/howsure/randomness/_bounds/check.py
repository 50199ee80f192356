"""Judging draws that are already in hand, by bounds fitted to their number."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from howsure._base.answer import Step
from howsure._stats.distributions import Distribution, Reference
from howsure.randomness._bounds.blind_spot import draws_to_see
from howsure.randomness._bounds.design import (
    DEFAULT_DRAWS,
    LEAST_DRAWS,
    MOST_UNASKED,
    cut_for,
    default_draws,
    draws_for,
    fitted,
)
from howsure.randomness._bounds.pairs import FOR_PAIRS, order_is_gone, with_pairs
from howsure.randomness._bounds.result import Bounds, Verdict
from howsure.randomness._shared.limits import error_rate
from howsure.randomness._shared.streams import Sampler, draws_of, in_hand


def check(
    samples: Iterable[Any],
    reference: Distribution,
    *,
    false_alarm: float = 1e-9,
    tolerance: float | None = None,
    miss: float = 1e-9,
    pairs: bool | None = None,
) -> Verdict:
    """Judge draws that you already have, and say how large an error could still hide in them.

    The bounds are as tight as `false_alarm` allows for that many draws. Any number of draws can
    fail, but too few get no answer instead of a pass. Their number must not depend on what came up.

    Parameters
    ----------
    samples : iterable
        The draws, such as a list or an array. `read_draws` reads them from a file.
    reference : mapping, str or SciPy distribution
        What a correct function does: a mapping from each outcome to its weight, dice such as
        ``"4d6kh3"``, or a frozen SciPy distribution such as ``scipy.stats.norm(0, 1)``.
    false_alarm : float, default 1e-9
        How often correct draws may fail. The default is once in a billion runs.
    tolerance : float, optional
        The largest blind spot that may pass: 0.05 rules out that 0.30 has become 0.35. Without it,
        a pass takes enough draws to rule out a chance that is off by 2% of itself, or a million if
        that is fewer; and enough to miss no outcome that a mapping lists.
    miss : float, default 1e-9
        How often a function beyond the blind spot may get by.
    pairs : bool, optional
        Consecutive pairs are checked too, with half of `false_alarm`, which shows a draw that
        depends on the one before. They are left out for draws that were sorted or rebuilt from a
        tally, or if you give False. With True they never are, and draws too few to test their
        order get no answer.

    Returns
    -------
    Verdict
        Its `passed` is the answer. Printing it gives the blind spot of a pass, or the counts that
        are out of bounds.

    Examples
    --------
    >>> from howsure import randomness
    >>> import random
    >>> rng, coin = random.Random(0), {"heads": 1, "tails": 1}
    >>> randomness.check(rng.choices(["heads", "tails"], k=500_000), coin).outcome
    'passed'
    >>> randomness.check(rng.choices(["heads", "tails"], [55, 45], k=20_000), coin).outcome
    'failed'
    >>> randomness.check(rng.choices(["heads", "tails"], k=200), coin).outcome
    'no answer'
    """
    standard = Standard.of(reference, tolerance, false_alarm, miss, pairs)
    if callable(samples):
        raise ValueError("samples is a function; give its draws, or use assert_distribution.")
    drawn = in_hand("samples", samples)
    if not drawn:
        raise ValueError("samples has no draws; give at least one.")
    return standard.judge(drawn, live=False)


@dataclass(frozen=True)
class Standard:
    """What draws must meet to pass. See "Draws in hand" in docs/randomness-methods.md."""

    reference: Reference
    tolerance: float | None
    false_alarm: float
    miss: float
    pairs: bool | None

    @staticmethod
    def of(
        reference: Distribution,
        tolerance: float | None = None,
        false_alarm: float = 1e-9,
        miss: float = 1e-9,
        pairs: bool | None = None,
    ) -> "Standard":
        """The standard for a user's arguments, once they are checked."""
        false_alarm = error_rate("false_alarm", false_alarm)
        miss = error_rate("miss", miss)
        if tolerance is not None:
            tolerance = error_rate("tolerance", tolerance)
        if pairs is not None:
            pairs = bool(pairs)
        return Standard(cut_for(reference, tolerance), tolerance, false_alarm, miss, pairs)

    @property
    def _kinds(self) -> list[bool]:
        """Whether each set of bounds is cumulative. A pass quotes the first's blind spot.

        Counts show one outcome that is off, and running totals a small lean of many.
        """
        first = self.reference.spread
        return [first, not first] if len(self.reference.outcomes) > 2 else [first]

    @property
    def _for_singles(self) -> float:
        """The false alarms that the pairs leave."""
        return self.false_alarm if self.pairs is False else self.false_alarm / 2

    @property
    def _share(self) -> float:
        """The false alarms of each set of bounds."""
        return self._for_singles / len(self._kinds)

    @property
    def draws(self) -> int:
        """How many draws to take from a sampler."""
        cells = self.reference
        if self.tolerance is None:
            needed = default_draws(cells, self._share, self.miss)
            # If a pass is out of reach, the usual number can still show a fault.
            return needed if needed <= MOST_UNASKED else DEFAULT_DRAWS
        to_see = draws_to_see(cells.chances.min(), len(cells.outcomes), self._for_singles)
        least = FOR_PAIRS if self.pairs else min(to_see, LEAST_DRAWS)
        return draws_for(cells, self.tolerance, self._share, self.miss, least)

    def run(self, sampler: Sampler, name: str = "sampler") -> Verdict:
        """The verdict on a sampler. It is stopped at an impossible draw."""
        return self.judge(draws_of(sampler, self.reference, self.draws, name), live=True)

    def judge(self, drawn: list[Any], *, live: bool) -> Verdict:
        """The verdict on these draws. Those that are `live` came straight from a sampler."""
        verdict = self._on_singles(drawn)
        if verdict.passed:
            verdict = self._on_order(verdict, drawn, live)
        if verdict.outcome == "failed":
            return verdict
        needed = self._needed(verdict.bounds)
        if needed - len(drawn) <= verdict.more_draws:
            return verdict
        verb = "give" if self.tolerance is None else "raise"
        return replace(
            verdict,
            more_draws=needed - len(drawn),
            _doubt=self._doubt(verdict.bounds, needed),
            _way_out=Step("To make do with fewer", "tolerance", verb=verb),
        )

    def _on_singles(self, drawn: list[Any]) -> Verdict:
        """The first failure under any kind of bounds, or else the pass under the first kind."""
        counts, impossible = self.reference.count(drawn)
        passes = []
        for cumulative in self._kinds:
            test = fitted(self.reference, len(drawn), cumulative, self._share, self.miss)
            test = replace(test, _relative=self.tolerance is None)
            verdict = Verdict(test, len(drawn), counts, impossible, self.false_alarm)
            if not verdict.passed:
                return verdict
            passes.append(verdict)
        return passes[0]

    def _on_order(self, verdict: Verdict, drawn: list[Any], live: bool) -> Verdict:
        if self.pairs is False:
            return verdict
        if self.pairs is None and not live and order_is_gone(self.reference, drawn):
            return replace(verdict, _order="; their order was not tested, for they are sorted")
        return with_pairs(verdict, drawn, self.false_alarm, insist=bool(self.pairs))

    def _needed(self, test: Bounds) -> int:
        """The draws that a pass takes. With a tolerance, it is the test's own if those will do."""
        if self.tolerance is None:
            return default_draws(self.reference, self._share, self.miss)
        if test._blind(self.miss) < self.tolerance:
            return test.draws
        return draws_for(self.reference, self.tolerance, self._share, self.miss, test.draws)

    def _doubt(self, test: Bounds, needed: int) -> str:
        if self.tolerance is None and needed > DEFAULT_DRAWS:
            return f"so might those of a function that never gives {self.reference.rarest}"
        gives, example = test._spot(self.miss).widest()
        return f"so might those of a function that {gives} {example.shares('draws')}"
