"""What a comparison must hold to, and the limits that this sets for each value."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from howsure._base.arguments import chance, exact
from howsure._base.words import listed, quoted

Tolerance = float | Mapping[str, float]
Directions = Collection[str] | Mapping[str, bool]  # names and units that are better when higher
OTHERS = "*"  # in a mapping of tolerances: every value that it does not name
MISS = 0.01
EDITION = 2  # of the bets. A journal keeps the one that it was begun with.
FAR = 1.5  # times worse than a usual run
WITHIN = "within tolerance"  # the verdict on a value that passes
HAIR = 1e-12  # in logs, so that rounding never decides a change that is exactly on a limit


class Default(float):
    """A number that the user did not give, which makes way for an option that they did."""


TOLERANCE, RARE = Default(0.05), Default(0.1)


@dataclass(frozen=True)
class Limits:
    """One value's limits, as logs of how many times worse the new version is."""

    tolerance: float  # as the user gave it
    floor: float  # never fail below this
    ceiling: float  # never pass at or above this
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
                "k=0.05 (-k 0.05) or, for saved results, tolerance=None (--tolerance none)."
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
        k: Any = 0.05,
        min_effect: Any = 0,
        tolerance: Any = None,
        miss: Any = MISS,
        rare: Any = None,
    ) -> "Rules":
        if tolerance is None and rare is RARE:
            rare = None
        if not 1e-4 <= chance("k", k) <= 0.1:
            raise ValueError(f"k is {k}; give from 0.0001 to 0.1, such as 0.05.")
        floor, miss = float(chance("min_effect", min_effect, zero=True)), chance("miss", miss)
        rare = None if rare is None else float(chance("rare", rare))
        if isinstance(tolerance, Mapping):
            tolerance = {str(name): _share(each, floor) for name, each in tolerance.items()}
        elif tolerance is not None:
            tolerance = _share(tolerance, floor)
        elif rare is not None or float(miss) != MISS:
            raise ValueError(
                f"{'rare' if rare else 'miss'} is for a comparison with a tolerance, not for one "
                "that looks for any change; leave it out."
            )
        risk = float(chance("false_alarm", false_alarm))
        return Rules(risk, float(k), floor, tolerance, float(miss), rare)

    @staticmethod
    def of_a_trial(
        false_alarm: Any, k: Any, min_effect: Any, tolerance: Any, miss: Any, rare: Any
    ) -> "Rules":
        """A live trial's rules: those of a tolerance, unless k is given."""
        if k is None and tolerance is None:
            raise ValueError(
                "tolerance is None, which rules nothing out; leave it out for 5%, or give k=0.05 "
                "(-k 0.05) to look for any change."
            )
        if k is None:
            return Rules.checked(
                false_alarm, min_effect=min_effect, tolerance=tolerance, miss=miss, rare=rare
            )
        if tolerance is not None and tolerance is not TOLERANCE:
            raise ValueError("k is for a trial without a tolerance; give only one of the two.")
        return Rules.checked(false_alarm, k, min_effect, None, miss, rare)

    def job(self) -> dict[str, Any]:
        """Its part of a journal's job."""
        job = {"false_alarm": self.false_alarm, "k": self.k, "min_effect": self.min_effect}
        gate = {"tolerance": self.tolerance, "miss": self.miss, "rare": self.rare}
        return job | gate if self.tolerance is not None else job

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
        floor = math.log1p(self.min_effect) + HAIR * bool(self.min_effect)
        return Limits(
            shares[key], floor, math.log1p(shares[key]) - HAIR, -1 if higher_is_better else 1
        )

    def check_names(self, values: Iterable[tuple[str, str]]) -> None:
        """Refuse a tolerance for a name that none of these names and units has."""
        if isinstance(self.tolerance, Mapping):
            values = list(values)
            if wrong := self.tolerance.keys() - {key for each in values for key in _keys(*each)}:
                names = listed([*dict.fromkeys(quoted(name) for name, _ in values)], 10, "or")
                raise ValueError(
                    f"tolerance is given for {quoted(min(wrong))}, which was not measured; "
                    f"name {names}."
                )


def directions(higher_is_better: Directions) -> dict[str, bool]:
    """For each name or unit that the user spoke of, whether it is better when higher."""
    if isinstance(higher_is_better, Mapping):
        return {name: bool(higher) for name, higher in higher_is_better.items()}
    return dict.fromkeys(
        [higher_is_better] if isinstance(higher_is_better, str) else higher_is_better, True
    )


def _keys(name: str, unit: str) -> list[str]:
    """What a mapping may call a value, most particular first."""
    plain = name.removesuffix(f" ({unit})")
    short = re.sub(r"^(Benchmark.*)-\d+$", r"\1", plain)  # Go adds the machine's number of cores.
    return [f"{plain} ({unit})", f"{short} ({unit})", plain, short, unit or OTHERS, OTHERS]


def _share(tolerance: Any, min_effect: float) -> float:
    if exact("tolerance", tolerance) < 1e-9:
        raise ValueError(
            f"tolerance is {float(tolerance):g}, and no number of runs rules out every slowdown; "
            "give the smallest that matters to you, such as 0.05 for 5%."
        )
    if (share := float(tolerance)) > 1:
        hint = f" For {share:g}%, write {share / 100:g}." * (share.is_integer() and share < 100)
        raise ValueError(f"tolerance is {share:g}; give at most 1, which is 100%.{hint}")
    if share < min_effect:
        raise ValueError(
            f"tolerance is {share:g}, below the min_effect of {min_effect:g}, so a change between "
            "them could neither pass nor fail; raise the tolerance, say to "
            f"{min(1, 2 * min_effect):g}, or lower min_effect."
        )
    return share
