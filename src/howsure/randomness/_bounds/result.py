"""A test of a random function: bounds on its counts, their error rates, and their verdict."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from howsure._base.arguments import chance
from howsure._base.result import Frame, Result, Section, frame, written
from howsure._base.words import count, how_often, listed, percent, rounded_up, told_apart
from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import UNNAMED, Distribution, Reference, plain
from howsure.randomness._bounds import exports
from howsure.randomness._bounds.blind_spot import BlindSpot
from howsure.randomness._bounds.multinomial import MAX_WORK, Box, at_least, at_most
from howsure.randomness._shared.streams import Sampler, draws_of, in_hand

ASSUMES = "Draws are independent. Only how often each outcome comes up is tested, not their order."
ASSUMES_PAIRS = "A correct function's draws are independent. Only pairs are tested for order."
UNLISTED = "an outcome that is no number"  # A stray line of a program's output may hold a secret.
COUNTED = (
    "The reference looks like counts of draws. If it is, their noise is taken for the truth and a "
    "correct function fails far more often: use randomness.compare(old, new) instead."
)


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Result):
    """A test of a random function: the least and most times that each outcome may come up.

    `design` and `margin_bounds` make one. Its error rates assume that the draws are independent.

    Attributes
    ----------
    draws : int
        The number of draws that the test takes.
    false_alarm_rate : float
        The chance that the test fails a correct function.
    exact : bool
        Whether the error rates are exact. For very large tests they are proved upper bounds.
    cumulative : bool
        Whether the bounds are on running totals of the counts, in the order of `to_frame`.
    """

    _reference: Reference
    _box: Box
    _wrong: Mapping[str, Distribution] = field(default_factory=dict)  # what it is to catch
    _miss: float = 1e-9
    _false_alarm: float = 1e-9  # as it was asked for
    _relative: bool = False  # Its blind spot is told as a fraction of each outcome's chance.

    @property
    def draws(self) -> int:
        """How many draws the test takes."""
        return self._box.draws

    @property
    def cumulative(self) -> bool:
        """Whether the bounds are on running totals of the counts, in the order of `to_frame`."""
        return self._box.cumulative

    @cached_property
    def false_alarm_rate(self) -> float:
        """The chance of failing a correct function: exact, or an upper bound if not `exact`."""
        return self._box.fails(self._reference.chances)

    @property
    def exact(self) -> bool:
        """Whether the error rates are exact. For very large tests they are proved upper bounds."""
        return self._box.exact_for(self._reference.chances)

    def miss(self, wrong: Distribution) -> float:
        """Return the chance that the test passes a function with a given fault.

        Parameters
        ----------
        wrong : mapping or SciPy distribution
            What the faulty function does, written like the reference.

        Returns
        -------
        float
            The chance that it gets by. This is an upper bound if `exact` is false.
        """
        return passing(self._box, *self._reference.chances_of(wrong), math.inf if self.exact else 0)

    def blind_spot(self, miss: float | None = None) -> Frame:
        """Return how far each outcome's chance may be off and still pass.

        Parameters
        ----------
        miss : float, optional
            How often a function beyond the blind spot may get by. The default is the rate that the
            test was designed for, or 1e-9 for a test from `margin_bounds`.

        Returns
        -------
        DataFrame
            A row for each `outcome`, with its correct `chance`. A function whose chance is below
            `lowest` or above `highest` passes no more often than `miss`. For a continuous
            reference, a row is the chance of being up to a value if the test is `cumulative`, and
            otherwise that of one range. Several rows may be off at once.
        """
        spot = self._spot(self._miss if miss is None else float(chance("miss", miss)))
        running = self.cumulative and self._reference.spread
        lowest, highest = spot.totals if running else spot.cells
        chances = self._reference.chances
        return frame(
            {
                "outcome": self._names(running),
                "chance": self._box.watched(chances) if running else chances,
                "lowest": lowest,
                "highest": highest,
            }
        )

    def _spot(self, miss: float) -> BlindSpot:
        return BlindSpot(self._reference, self._box, miss)

    def _blind(self, miss: float) -> float:
        """Anything that is off by more than this passes with chance `miss` at most."""
        return self._spot(miss).size

    def _names(self, running: bool) -> list[Any]:
        reference = self._reference
        cells = range(len(reference.outcomes))
        return list(map(reference.up_to, cells) if running else reference.outcomes)

    def as_test(self, call: str = "sample()") -> str:
        """Return the same test as plain Python that does not need howsure.

        Parameters
        ----------
        call : str, default "sample()"
            An expression that makes one draw, such as ``"roll()"``.

        Returns
        -------
        str
            Source code to paste into your test suite. A comment in it gives the false-alarm rate
            and the blind spot.
        """
        risks = f"This test {self._flakes()}. {self._blindness()}"
        return exports.as_test(self._reference, self._box, risks, call)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the bounds as CSV, for a test in another language.

        Each row has an `outcome` (or `up_to`, for a SciPy reference), and the `least` and `most`
        that its count may be, ends included. If `cumulative`, they bound the running total.

        Parameters
        ----------
        path : str or path, optional
            A file to write the text to.

        Returns
        -------
        str
            The text, whether or not it was written to a file.
        """
        return written(exports.to_csv(self._reference, self._box, self.false_alarm_rate), path)

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the bounds as JSON, for a test in another language.

        It gives the number of `draws` to make, and under `bounds` the rows of `to_csv`.

        Parameters
        ----------
        path : str or path, optional
            A file to write the text to.

        Returns
        -------
        str
            The text, whether or not it was written to a file.
        """
        return written(exports.to_json(self._reference, self._box, self.false_alarm_rate), path)

    def check(self, samples: Iterable[Any] | Sampler) -> Verdict:
        """Run the test on some draws, or on a function that makes them.

        An outcome that is not in the reference, or has no weight there, fails at once.

        Parameters
        ----------
        samples : iterable or callable
            Exactly `draws` draws, or a function with no arguments that returns one draw or a list
            or array of them. Where the outcomes are tuples, a flat list is one draw. A function
            of one argument is asked for that many draws.

        Returns
        -------
        Verdict
            Its `passed` is the answer, and printing it names the counts that are out of bounds.
        """
        if callable(samples):
            samples = draws_of(samples, self._reference, self.draws)
        drawn = in_hand("samples", samples, self.draws)
        counts, impossible = self._reference.count(drawn)
        if len(drawn) != self.draws and not impossible:
            raise ValueError(
                f"samples has {count(len(drawn), 'draw')}, but these bounds are for "
                f"{self.draws:,}; give that many, or use randomness.check, which takes any number."
            )
        return Verdict(self, len(drawn), counts, impossible)

    def __repr__(self) -> str:
        return f"<Bounds on {len(self._box.lower):,} counts in {count(self.draws, 'draw')}>"

    def __str__(self) -> str:
        misses = [self._passes(name, self.miss(each)) for name, each in self._wrong.items()]
        pointer = [COUNTED] * self._reference.counted
        return " ".join([f"{self._headline()}.", *misses, self._blindness(), *pointer])

    def _section(self) -> Section:
        return Section(
            "How often will this test be wrong?",
            f"Test with {count(self.draws, 'draw')}, and the bounds in this figure.",
            str(self),
            ASSUMES,
        )

    def _drawn(self) -> dict[str, Any]:
        title = f"{count(self.draws, 'draw')}: the test {self._flakes()}"
        return {
            "box": self._box,
            "reference": self._reference,
            "wrong": self._wrong,
            "title": title,
        }

    def _headline(self) -> str:
        return f"This test of {count(self.draws, 'draw')} {self._flakes()}"

    def _passes(self, name: str, miss: float) -> str:
        often = f"{percent(miss, certain=False)} of the time"
        if miss < 0.01 or not self.exact:
            often = how_often(miss, bound=not self.exact)
        return f"It passes {name if name.startswith(UNNAMED) else f'“{name}”'} {often}."

    def _blindness(self) -> str:
        return self._spot(self._miss).words(
            self._false_alarm, ", in a design that lists it under `wrong`", self._relative
        )

    def _flakes(self) -> str:
        if len(self._reference.outcomes) == 1 or self._box.idle:
            return "never fails a correct function"
        return f"fails a correct function {how_often(self.false_alarm_rate, bound=not self.exact)}"

    def to_frame(self) -> Frame:
        """A row an outcome: its count (or running total) expected, and the least and most."""
        return frame(
            {
                "outcome": list(self._reference.outcomes),
                "expected": self.draws * self._box.watched(self._reference.chances),
                "least": self._box.lower,
                "most": self._box.upper,
            }
        )


@dataclass(frozen=True, eq=False)
class Verdict(Result):
    """Whether some draws stayed within the bounds, as `check` and `Bounds.check` return it.

    A verdict is true if it passed, so you can write ``assert verdict, str(verdict)``.

    Attributes
    ----------
    passed : bool
        Whether every draw was possible and every count is within its bounds. For `check`, the
        draws must also be enough.
    outcome : str
        "passed", "failed" or, if the draws are too few, "no answer".
    more_draws : int
        With no answer, how many more draws it takes; otherwise 0.
    bounds : Bounds
        The test that was run. Where `check` ran several, it is one that failed, or else the first.
    draws : int
        The number of draws that were judged.
    """

    bounds: Bounds
    draws: int
    _counts: Counts = field(repr=False)
    _impossible: Counter[Any] = field(repr=False)
    _fitted_to: float | None = field(default=None, repr=False)  # the false alarms of `check` in all
    _unit: str = field(default="draw", repr=False)
    _pair_spot: str = field(default="", repr=False)  # in words, if pairs were checked and passed
    more_draws: int = 0
    _doubt: str = field(default="", repr=False)  # what too few draws leave open
    _way_out: str = field(default="", repr=False)  # what would do instead of more draws

    @cached_property
    def _seen(self) -> Counts:
        return np.cumsum(self._counts) if self.bounds._box.cumulative else self._counts

    @cached_property
    def _broken(self) -> Any:
        return self.bounds._box.broken(self._seen) & (not self._impossible)

    @property
    def outcome(self) -> str:
        """One of "passed", "failed" and "no answer"."""
        if self._impossible or self._broken.any():
            return "failed"
        return "no answer" if self.more_draws else "passed"

    @property
    def passed(self) -> bool:
        """True if every draw was possible, every count is within bounds, and there were enough."""
        return self.outcome == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return " ".join(filter(None, [self._finding(), self._risk()])) + self._faults()

    def _section(self) -> Section:
        risk = self._risk()
        if self._impossible and not risk:
            risk = "A correct function never returns an impossible outcome."
        worst = [line.strip().partition(" (")[0] for line in self._faults().splitlines()[1:2]]
        worst = [
            line.replace(": seen", " came up").removeprefix("furthest off is ") for line in worst
        ]
        finding = self._finding(shared=True)
        assumes = ASSUMES
        if self._unit != "draw" or self._pair_spot:
            assumes = f"{ASSUMES_PAIRS} {self._pair_spot}".strip()
        return Section(
            "Is this random function right?",
            " ".join([finding, *(f"The worst: {line}." for line in worst)]),
            risk,
            assumes,
            self._faults().strip("\n"),
            answer=f"Failed: {worst[0]}." if worst else "",
            verbatim="" if finding == self._finding() else self._finding(),
        )

    def _drawn(self) -> dict[str, Any]:
        test = self.bounds
        title = f"Failed: {count(self._broken.sum(), 'count')} out of bounds"
        if self._impossible:
            title = f"Failed: {self._strays(shared=True)[0]} is not in the reference"
        elif self.more_draws:
            title = f"No answer: it takes {count(self.more_draws, 'more draw')}"
        elif self.passed:
            off, draws = rounded_up(test._blind(test._miss)), count(self.draws, "draw")
            title = f"Passed: {draws} rule out a chance that is off by more than {off:g}"
            if test._relative:
                title = f"Passed: {draws} stayed within bounds"
            elif off == 1:
                title = "Passed, but these bounds rule out no error in the chances"
        return {"box": test._box, "reference": test._reference, "title": title, "unit": self._unit}

    def _strays(self, shared: bool) -> list[str]:
        """The impossible outcomes, named so that none reads like a possible one.

        A page or a figure is `shared`, and names only numbers.
        """
        strays = [plain(stray) for stray in self._impossible]
        names = told_apart([*map(repr, [*strays, *self.bounds._reference.outcomes])])
        shown = [
            name if not shared or stray is None or isinstance(stray, Number) else UNLISTED
            for name, stray in zip(names, strays, strict=False)
        ]
        return list(dict.fromkeys(shown))

    def _risk(self) -> str:
        test, rate = self.bounds, self._fitted_to
        sentences = []
        if not self._impossible and not self.more_draws:
            flakes = test._flakes()
            if rate is not None:
                flakes = f"fails a correct function {how_often(rate, bound=True)}"
            sentences.append(f"The test {flakes}.")
        if self.passed:
            sentences.append(self._blindness())
        if test._reference.counted:
            sentences.append(COUNTED)
        return " ".join(sentences)

    def _blindness(self) -> str:
        test = self.bounds
        if self._fitted_to is None:
            return test._blindness()
        # The pairs take half, whether or not they could be judged.
        return test._spot(test._miss).words(self._fitted_to / 2, "", test._relative)

    def _finding(self, shared: bool = False) -> str:
        draws = count(self.draws, self._unit)
        if self._impossible:
            names = listed(self._strays(shared))
            return f"Failed: {names} came up, which the reference says cannot happen."
        if self.more_draws:
            return (
                f"No answer: {draws} stayed within bounds, but {self._doubt}. "
                f"It takes {self.more_draws:,} more to tell{self._way_out}."
            )
        if self.passed and self._pair_spot:
            return f"Passed: {draws} stayed within bounds, singly and in consecutive pairs."
        if self.passed:
            return f"Passed: {draws} stayed within bounds; their order was not tested."
        failed = f"Failed: {count(self._broken.sum(), 'count')} out of bounds in {draws}"
        if self._unit == "draw":
            return f"{failed}."
        return f"{failed}, so the draws are not in a random order."

    def _faults(self) -> str:
        """A line for each of the least likely counts."""
        if not self._broken.any():
            return ""
        box, reference = self.bounds._box, self.bounds._reference
        chances = box.watched(reference.chances)
        luck = np.minimum(
            at_most(self._seen, box.draws, chances), at_least(self._seen, box.draws, chances)
        )
        worst = sorted(np.flatnonzero(self._broken).tolist(), key=luck.__getitem__)
        shown = 3 if box.cumulative else 8
        lines = [
            f"  {reference.up_to(i) if box.cumulative else reference.names[i]}: seen "
            f"{count(self._seen[i], 'time')}, expected {box.draws * chances[i]:,.1f} (allowed "
            f"{box.lower[i]:,} to {box.upper[i]:,}); "
            f"so {'few' if self._seen[i] < box.lower[i] else 'many'} by chance {how_often(luck[i])}"
            for i in worst[:shown]
        ]
        if box.cumulative:  # A running total does not say which outcome is at fault.
            expected = box.draws * reference.chances
            i = int(np.argmax((self._counts - expected) ** 2 / (expected + 1)))
            furthest = (
                f"  furthest off is {reference.names[i]}: seen "
                f"{count(self._counts[i], 'time')}, expected {expected[i]:,.1f}"
            )
            lines = lines if i == 0 in worst[:shown] else [furthest, *lines]
        more = [f"  and {len(worst) - shown:,} more"] if len(worst) > shown else []
        return "\n".join(["", *lines, *more])

    def to_frame(self) -> Frame:
        """The bounds' table, with what was seen and whether it is out of bounds."""
        return self.bounds.to_frame().assign(seen=self._seen, out_of_bounds=self._broken)


def passing(box: Box, chances: Floats, outside: float, work: float = MAX_WORK) -> float:
    """The chance that no draw is outside the reference and no bound is broken."""
    if not chances.any() or outside >= 1:
        return 0.0
    return math.exp(box.draws * math.log1p(-outside)) * box.passes(chances / chances.sum(), work)
