"""A test of a random function: bounds on its counts, their error rates, and their verdict."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from howsure._base.answer import Answer, Step
from howsure._base.arguments import chance
from howsure._base.result import Frame, Result, frame, written
from howsure._base.words import count, how_often, listed, percent, told_apart
from howsure._stats.arrays import Counts, Floats
from howsure._stats.distributions import Distribution, Reference, Unnamed, one_for_each, plain
from howsure.randomness._bounds import exports
from howsure.randomness._bounds.blind_spot import BlindSpot
from howsure.randomness._bounds.faults import Faults
from howsure.randomness._bounds.multinomial import MAX_WORK, Box
from howsure.randomness._shared.streams import Sampler, draws_of, in_hand

ASSUMES = "Draws are independent. Only how often each outcome comes up is tested, not their order."
ASSUMES_PAIRS = "A correct function's draws are independent. Only pairs are tested for order."
COUNTED = (
    "The reference looks like counts of draws, whose noise would fail a correct function far more "
    "often; if it is, use randomness.compare(old, new) instead."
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
    _relative: bool = False  # It aims at a fraction of each chance, so the rarest matters too.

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

    def miss(self, wrong: Distribution) -> Any:
        """Return the chance that the test passes a function with a given fault.

        Parameters
        ----------
        wrong : mapping, str or SciPy distribution
            What the faulty function does, written like the reference. Weights may be arrays.

        Returns
        -------
        float or array
            The chance that it gets by. This is an upper bound if `exact` is false.
        """
        faults, work = one_for_each(wrong), math.inf if self.exact else 0
        misses = [passing(self._box, *self._reference.chances_of(f), work) for f in faults.flat]
        return np.reshape(misses, faults.shape) if faults.ndim else misses[0]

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
        notes, steps = self._remarks()
        risks = Answer(f"This test {self._flakes()}.", notes=notes, steps=steps).text()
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

    @property
    def answer(self) -> Answer:
        """What it says, as data: its false alarms, its misses and its blind spot."""
        misses = self._misses({name: self.miss(each) for name, each in self._wrong.items()})
        notes, steps = self._remarks()
        if not misses:  # Then the blind spot is all that can be said of them.
            misses, notes = notes[0], ()
        if self._reference.counted:
            steps += (Step(COUNTED),)
        return Answer(
            f"{self._headline()}.",
            misses,
            notes,
            steps,
            question="How often will this test be wrong?",
            assumptions=ASSUMES,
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

    def _misses(self, misses: Mapping[str, float]) -> str:
        """A sentence on how often it passes each of these wrong functions, if there are any."""
        clauses = []
        for name, miss in misses.items():
            often = f"{percent(miss, certain=False)} of the time"
            if miss < 0.01 or not self.exact:
                often = how_often(miss, bound=not self.exact)
            clauses.append(f"{name} {often}" if isinstance(name, Unnamed) else f"“{name}” {often}")
        return f"It passes {listed(clauses, len(clauses))}." if clauses else ""

    def _remarks(self) -> tuple[tuple[str, ...], tuple[Step, ...]]:
        """The blind spot as a note, and the way to catch an outcome that could go missing."""
        spot = self._spot(self._miss)
        notes = (f"Blind spot: {spot.example(self._relative)}.",)
        offer = spot.offer(self._false_alarm)
        if not offer:
            return notes, ()
        verb = "add the absence to the argument"
        return notes, (Step(f"{offer}; for that test", "wrong", verb=verb),)

    def _flakes(self) -> str:
        if len(self._reference.outcomes) == 1 or self._box.idle:
            return "never fails a correct function"
        return f"fails a correct function {how_often(self.false_alarm_rate, bound=not self.exact)}"

    def to_frame(self) -> Frame:
        """A row an outcome: its count (or running total) expected, and the least and most.

        Each wrong function that it was designed for has a column too, such as ``expected if slow``.
        """
        table = {
            "outcome": list(self._reference.outcomes),
            "expected": self.draws * self._box.watched(self._reference.chances),
            "least": self._box.lower,
            "most": self._box.upper,
        }
        for name, each in self._wrong.items():
            counts = self.draws * self._reference.chances_of(each)[0]
            table[f"expected if {name}"] = np.cumsum(counts) if self.cumulative else counts
        return frame(table)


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
    _way_out: Step | None = field(default=None, repr=False)  # what would do instead of more draws
    _order: str = field(default="; their order was not tested", repr=False)  # ends a pass

    @cached_property
    def _seen(self) -> Counts:
        return np.cumsum(self._counts) if self.bounds._box.cumulative else self._counts

    @cached_property
    def _broken(self) -> Any:
        if self._impossible:  # The draws may have stopped there, so the counts say nothing.
            return np.zeros(len(self._counts), dtype=bool)
        return self.bounds._box.broken(self._seen)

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

    @property
    def answer(self) -> Answer:
        """What it says, as data: the verdict, its risk, and the blind spot or the faults."""
        if self._impossible:
            answer = self._of_strays()
        elif self.outcome == "failed":
            answer = self._of_a_failure()
        elif self.passed:
            answer = self._of_a_pass()
        else:
            answer = self._of_too_few()
        if self.bounds._reference.counted:
            answer = replace(answer, steps=(*answer.steps, Step(COUNTED)))
        assumptions = ASSUMES
        if self._unit != "draw" or self._pair_spot:
            assumptions = f"{ASSUMES_PAIRS} {self._pair_spot}".strip()
        return replace(answer, question="Is this random function right?", assumptions=assumptions)

    def _of_strays(self) -> Answer:
        risk, names = "A correct function never does that.", listed(self._strays)
        if self._strays_are_numbers:
            return Answer(f"Failed: {names} came up, which the reference says cannot happen.", risk)
        decision = "Failed: a draw came up that the reference says cannot happen."
        return Answer(decision, risk, verbatim=f"  {names} came up.")

    def _of_a_failure(self) -> Answer:
        faults = Faults(self.bounds._reference, self.bounds._box, self._counts)
        found = f"{count(self._broken.sum(), 'count')} out of bounds in {self._judged}"
        if self._unit != "draw":
            found += ", so the draws are not in a random order"
        return Answer(f"Failed: {found}; {faults.worst()}.", self._risk, listing=faults.listing())

    def _of_a_pass(self) -> Answer:
        test = self.bounds
        notes, steps = test._remarks()
        if steps and self._fitted_to is not None:
            # `check` needs only more draws. The pairs take half, whether or not they were judged.
            steps = (Step(f"{test._spot(test._miss).offer(self._fitted_to / 2)}."),)
        decision = f"Passed: {self._judged} stayed within bounds{self._order}."
        return Answer(decision, self._risk, notes, steps)

    def _of_too_few(self) -> Answer:
        return Answer(
            f"No answer: {self._judged} stayed within bounds, but {self._doubt}; it takes "
            f"{self.more_draws:,} more to tell.",
            steps=(self._way_out,) if self._way_out else (),
        )

    @property
    def _judged(self) -> str:
        return count(self.draws, self._unit)

    @property
    def _risk(self) -> str:
        if self._fitted_to is None:
            return f"The test {self.bounds._flakes()}."
        return f"The test fails a correct function {how_often(self._fitted_to, bound=True)}."

    @property
    def _strays(self) -> list[str]:
        """The impossible outcomes, named so that none reads like a possible one."""
        outcomes = [*map(plain, self._impossible), *self.bounds._reference.outcomes]
        names = told_apart([*map(repr, outcomes)])[: len(self._impossible)]
        return list(dict.fromkeys(names))

    @property
    def _strays_are_numbers(self) -> bool:
        """Only then may a page name them: a stray line of a program's output may hold a secret."""
        return all(stray is None or isinstance(plain(stray), Number) for stray in self._impossible)

    def _title(self) -> str:
        if self._impossible:
            stray = self._strays[0] if self._strays_are_numbers else "a draw"
            return f"Failed: {stray} is not in the reference"
        if self.outcome == "failed":
            return f"Failed: {count(self._broken.sum(), 'count')} out of bounds"
        if self.more_draws:
            return f"No answer: it takes {count(self.more_draws, 'more draw')}"
        if self.bounds._box.idle:
            return "Passed, but these bounds rule out no error in the chances"
        return f"Passed: {self._judged} stayed within bounds"

    def _drawn(self) -> dict[str, Any]:
        box, reference = self.bounds._box, self.bounds._reference
        return {"box": box, "reference": reference, "title": self._title(), "unit": self._unit}

    def to_frame(self) -> Frame:
        """The bounds' table, with what was seen and whether it is out of bounds."""
        return self.bounds.to_frame().assign(seen=self._seen, out_of_bounds=self._broken)


def passing(box: Box, chances: Floats, outside: float, work: float = MAX_WORK) -> float:
    """The chance that no draw is outside the reference and no bound is broken."""
    if not chances.any() or outside >= 1:
        return 0.0
    return math.exp(box.draws * math.log1p(-outside)) * box.passes(chances / chances.sum(), work)
