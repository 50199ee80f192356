"""What a comparison must hold to, and the limits that this sets for each value."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from howsure._base.arguments import BadArgument, chance, exact
from howsure._base.words import listed, quoted

Tolerance = float | Mapping[str, float]
# The names and units that are better when higher. A bool is for every value with no direction.
Directions = bool | Collection[str] | Mapping[str, bool]
OTHERS = "*"  # every value that has no tolerance, or no direction, of its own
MISS = 0.01
FALSE_ALARM = 1e-10  # of a live trial
K = 0.05
IN_A_JOB = "false_alarm", "k", "min_effect", "tolerance", "miss", "rare"
EDITION = 2  # of the bets. A journal keeps the one that it was begun with.
FAR = 1.5  # times worse than a usual run
WITHIN = "within tolerance"  # the verdict on a value that passes
HAIR = 1e-12  # in logs, so that rounding never decides a change that is exactly on a limit
WILD = math.log(10)  # In an average, no run counts as more than ten times worse than another.
ENDLESS = 1500  # stands for the log of a ratio with zero: more than that of any two floats
LEAVING_ZERO = 0.25  # Of a value that is usually zero, the share of runs that a pass rules out.


class Default(float):
    """A number that the user did not give, which makes way for an option that they did."""


TOLERANCE, RARE = Default(0.05), Default(0.1)


@dataclass(frozen=True)
class Limits:
    """One value's limits, as logs of how many times worse the new version is."""

    tolerance: float  # as the user gave it
    floor: float  # never fail below this: m in the proofs
    ceiling: float  # never pass at or above this: delta
    sign: int  # -1 if the value is better when higher

    @property
    def far(self) -> float:
        """How many times worse than a usual run a far worse one is."""
        return max(FAR, 1 + 2 * self.tolerance)

    def badness(self, name: str, value: float) -> float:
        """A value's log, turned so that higher is worse."""
        if value < 0:
            raise ValueError(
                f"A tolerance is a share of the old value, and {quoted(name)} was {value:g}. Track "
                "a number that is never negative, such as its size; or look for any change, with "
                "k or, for saved results, with a tolerance of none."
            )
        return self.sign * (math.log(value) if value else -math.inf)


@dataclass(frozen=True)
class Rules:
    """The error rates and the sizes of change that a comparison was asked for."""

    false_alarm: float
    k: float
    min_effect: float
    tolerance: Tolerance | None = None
    miss: float = MISS
    rare: float | None = None
    edition: int = EDITION

    @staticmethod
    def checked(
        false_alarm: Any,
        k: Any = K,
        min_effect: Any = 0,
        tolerance: Any = None,
        miss: Any = MISS,
        rare: Any = None,
    ) -> "Rules":
        if tolerance is None and rare is RARE:
            rare = None
        if not 1e-4 <= chance("k", k) <= 0.1:
            raise BadArgument("k", k, "give from {} to {}, such as {}", 0.0001, 0.1, K)
        floor = float(chance("min_effect", min_effect, zero=True))
        miss = float(chance("miss", miss))
        rare = None if rare is None else float(chance("rare", rare))
        if isinstance(tolerance, Mapping):
            tolerance = {str(name): _share(each, floor) for name, each in tolerance.items()}
        elif tolerance is not None:
            tolerance = _share(tolerance, floor)
        elif rare is not None or miss != MISS:
            raise ValueError(
                f"{'rare' if rare else 'miss'} is for a comparison with a tolerance, not for one "
                "that looks for any change; leave it out."
            )
        risk = float(chance("false_alarm", false_alarm))
        return Rules(risk, float(k), floor, tolerance, miss, rare)

    def job(self) -> dict[str, Any]:
        """Its part of a journal's job, which `checked` takes back."""
        return {key: getattr(self, key) for key in IN_A_JOB}

    @property
    def threshold(self) -> float:
        """Without a tolerance, the log of the evidence that a direction needs to show a change."""
        return math.log(2) - math.log(self.false_alarm)

    @property
    def max_runs(self) -> int:
        """The default budget."""
        if self.tolerance is None:
            return math.ceil(200 / self.k)
        return max(10_000, math.ceil(100 / (self.rare or 1)))

    def limits(self, name: str, unit: str, higher_is_better: bool) -> Limits:
        """A rate that is 5% slower has been divided by 1.05, so it has fallen a little under 5%."""
        assert self.tolerance is not None
        given = self.tolerance if isinstance(self.tolerance, Mapping) else {OTHERS: self.tolerance}
        shares = {OTHERS: float(TOLERANCE), **given}
        key = next(key for key in _keys(name, unit) if key in shares)
        floor = math.log1p(self.min_effect) + HAIR if self.min_effect else 0.0
        ceiling = math.log1p(shares[key]) - HAIR
        return Limits(shares[key], floor, ceiling, -1 if higher_is_better else 1)

    def check_names(self, values: Collection[tuple[str, str]]) -> None:
        """Refuse a tolerance for a name that none of these names and units has."""
        if not isinstance(self.tolerance, Mapping):
            return
        wrong = self.tolerance.keys() - {key for each in values for key in _keys(*each)}
        if wrong:
            names = listed([*dict.fromkeys(quoted(name) for name, _ in values)], 10, "or")
            raise ValueError(
                f"tolerance is given for {quoted(min(wrong))}, which was not measured; "
                f"name {names}."
            )


def directions(higher: Directions, lower: Collection[str] = ()) -> dict[str, bool]:
    """For each name or unit that the user spoke of, whether it is better when higher."""
    if isinstance(higher, bool):
        said = {OTHERS: higher}
    elif isinstance(higher, Mapping):
        said = {name: bool(is_higher) for name, is_higher in higher.items()}
    else:
        said = dict.fromkeys(_names(higher), True)
    return said | dict.fromkeys(_names(lower), False)


def directed(said: Mapping[str, bool], name: str, unit: str, own: bool | None) -> bool | None:
    """Whether a value is better when higher: by the user's word on it, or else by its `own`."""
    for key in _keys(name, unit):
        if key in said and (key != OTHERS or own is None):
            return said[key]
    return own


def check_directions(said: Mapping[str, bool], values: Collection[tuple[str, str]]) -> None:
    """Refuse a direction for a name that none of these names and units has."""
    wrong = said.keys() - {key for each in values for key in _keys(*each)}
    if wrong:
        name = min(wrong)
        names = listed([*dict.fromkeys(quoted(name) for name, _ in values)], 10, "or")
        argument = "higher_is_better" if said[name] else "lower_is_better"
        raise BadArgument(argument, name, f"that was not measured, so name {names}, or a unit")


def _names(given: Collection[str]) -> Collection[str]:
    return [given] if isinstance(given, str) else given


def _keys(name: str, unit: str) -> list[str]:
    """What a mapping may call a value, most particular first."""
    plain = name.removesuffix(f" ({unit})")
    short = re.sub(r"^(Benchmark.*)-\d+$", r"\1", plain)  # Go adds the machine's number of cores.
    return [f"{plain} ({unit})", f"{short} ({unit})", plain, short, unit or OTHERS, OTHERS]


def _share(tolerance: Any, min_effect: float) -> float:
    """One tolerance, checked."""
    share = float(exact("tolerance", tolerance))
    if share < 1e-9:
        mend = (
            "no number of runs rules out every slowdown, so give the smallest that matters to "
            "you, such as {}"
        )
        raise BadArgument("tolerance", share, mend, 0.05)
    if share > 1:
        in_percent = share.is_integer() and share < 100
        hint = f"For {share:g}%, write {share / 100:g}." if in_percent else ""
        raise BadArgument("tolerance", share, "give at most {}", 1, hint=hint)
    if share < min_effect:
        mend = (
            "a change between that and the min_effect of {} could neither pass nor fail, so raise "
            "the tolerance, say to {}, or lower min_effect"
        )
        raise BadArgument("tolerance", share, mend, min_effect, min(1, 2 * min_effect))
    return share
