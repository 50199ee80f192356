"""Did a rewrite keep the distribution? Two samplers, or two sets of draws, and no reference."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from howsure._base.words import rounded_up
from howsure._stats.dice import is_dice
from howsure._stats.distributions import all_plain
from howsure.randomness._samplers.gap import Rule, Shares, Tally, partner, size_of
from howsure.randomness._samplers.result import Comparison
from howsure.randomness._shared.limits import MAX_DRAWS, error_rate, too_fine
from howsure.randomness._shared.streams import Sampler, Stream, chance_of_repeat, in_hand


def compare(
    old: Sampler | Iterable[Any],
    new: Sampler | Iterable[Any],
    *,
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
) -> Comparison:
    """Find out whether two samplers have the same distribution, when nobody knows what it is.

    Two samplers are drawn from until the answer is clear. Draws in hand are all used, and too few
    give no answer. An outcome, or a NaN, that one side gives often and the other never is a
    failure. The draws must be independent: the very same draws on both sides, as from one seed,
    give no answer. Their order is not tested.

    Parameters
    ----------
    old, new : callable or iterable
        Each is a sampler, or draws that you already have. A sampler takes no arguments and returns
        one draw, or takes a number and returns that many. A draw is a number or anything hashable.
        From a sampler with no arguments, a list or array of 100 or more is a batch of draws, and a
        shorter one is one draw.
    tolerance : float, optional
        The difference that must not pass: in any one outcome's chance or, for numbers, also in the
        chance of being below any value. 0.05 catches 0.30 becoming 0.35. A smaller difference may
        pass or fail. Without it, each outcome is judged against its own chance, any clear
        difference fails, and a pass takes a million draws of each side.
    false_alarm : float, default 1e-9
        How often samplers that are alike may fail. The default is once in a billion runs.
    miss : float, default 1e-9
        How often samplers that differ by `tolerance` may pass.

    Returns
    -------
    Comparison
        Its `passed` is the answer, and its figure shows where the two differ.

    Examples
    --------
    >>> from howsure import randomness
    >>> import random
    >>> rng = random.Random(0)
    >>> def roll(n):
    ...     return rng.choices([1, 2, 3, 4, 5, 6], k=n)
    >>> randomness.compare(roll, lambda n: [1 + int(6 * rng.random()) for _ in range(n)]).passed
    True
    >>> print(randomness.compare(lambda: rng.randint(1, 6), lambda: rng.randrange(1, 6)))
    Failed: the two differ; in ... draws of each, 6 was ... of the old draws and 0% of the new. ...
    """
    sides = _side("old", old), _side("new", new)
    held = [len(side) for side in sides if isinstance(side, list)]
    rule = rule_for(tolerance, false_alarm, miss, sequential=not held)
    looks = rule.looks
    if held:  # They may be sorted, so no part of them can stand for the whole.
        looks = [int(min(partner(held[0], rule.enough), 4 * held[0]))]
    tallies = Tally(), Tally()
    copies = _Copies()
    for draws in looks:
        fresh = [
            side if isinstance(side, list) else side.take(draws - tally.size)
            for side, tally in zip(sides, tallies, strict=True)
        ]
        for tally, batch in zip(tallies, fresh, strict=True):
            tally.add(batch)
        copies.add(*fresh)
        whole_copy = len(held) == 2 and copies.alike.total() == max(held)
        result = _comparison(rule, *tallies, same=whole_copy or copies.beyond_chance)
        if not result._too_few:
            break
    if all(tally.others[None] == tally.size for tally in tallies):
        raise ValueError(
            "Every draw of old and new is None; make each sampler return its draw. For a shuffle, "
            "use assert_shuffle."
        )
    return result


@dataclass
class _Copies:
    """Whether the two sides have gone draw for draw alike, as far as the shorter goes."""

    alike: Counter[str] = field(default_factory=Counter)  # empty once they have parted
    parted: bool = False

    def add(self, old: list[Any], new: list[Any]) -> None:
        # By their text, for NaN is not equal to itself.
        if self.parted or any(repr(a) != repr(b) for a, b in zip(old, new, strict=False)):
            self.alike, self.parted = Counter(), True
        else:
            self.alike.update(map(repr, old[: len(new)]))

    @property
    def beyond_chance(self) -> bool:
        """Two independent samplers that nearly always give one outcome can go alike for long."""
        return chance_of_repeat(self.alike) < 1e-12


def _comparison(rule: Rule, old: Tally, new: Tally, same: bool) -> Comparison:
    size = max(size_of(old.size, new.size), rule.enough)
    tolerance = rule.tolerance or rounded_up(rule.rules_out(size))
    shares = Shares.of(old, new)
    return Comparison(
        old.size, new.size, tolerance, rule.false_alarm, rule.miss, rule, shares, same
    )


def rule_for(
    tolerance: float | None, false_alarm: float, miss: float, sequential: bool = True
) -> Rule:
    """The rule for these settings, once they are checked."""
    rates = error_rate("false_alarm", false_alarm), error_rate("miss", miss)
    off = None if tolerance is None else error_rate("tolerance", tolerance)
    rule = Rule(off, *rates, sequential)
    if off is not None and rule.enough > MAX_DRAWS:
        raise too_fine(off)
    return rule


def _side(name: str, given: Any) -> Stream | list[Any]:
    if isinstance(given, Mapping) or hasattr(given, "cdf") or is_dice(given):
        raise ValueError(
            f"{name} is a distribution; give a sampler or its draws. To test against known "
            "chances, use assert_distribution or check."
        )
    if callable(given):
        return Stream(name, given)
    draws = in_hand(name, given)
    if not draws:
        raise ValueError(f"{name} has no draws; give at least one.")
    return all_plain(draws)
