"""What every search is: a state that says what to run next and takes in the outcome."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np

from howsure._base.words import quoted
from howsure.bisection._shared.builds import History, Parent

Outcome = bool | float | None  # passed or failed; a metric; cannot be tested


class Wager(TypedDict):
    """The bet on a pair of runs of a build and a parent. It is kept before the coin is tossed."""

    parents: list[Parent]  # all that the build must differ from
    parent: Parent  # the one in this pair
    size: float  # the step expected of a score; or the stake, signed as that of passing would be
    noise: float | None  # of a pair's scores, as a share of the step; None for pass or fail
    pairs: int  # how many pairs those estimates are worth


@dataclass(frozen=True)
class Step:
    """One result."""

    build: int
    outcome: Outcome
    ran: bool = True  # False if it was known beforehand
    reference: float | None = None  # the oldest build's score, measured next to this one
    note: str = ""  # how a command ended, or why it was not run
    output: str = ""
    unit: str = ""  # of a score that a command printed
    read: str = ""  # a sentence on where in the output that score was
    wager: Wager | None = None  # if this is no result, but opens a pair
    paired: bool = False  # whether it is one of that pair's two results
    outside: str = ""  # the commit that was run in place of build 0, as a candidate's parent
    # These are not in the repr, which is part of the key under which a notebook keeps verdicts.
    rerun: bool = field(default=False, repr=False)  # whether it checks the answer
    parents: Sequence[Parent] = field(default=(), repr=False)  # of the culprit that it confirms
    resumes: bool = field(default=False, repr=False)  # whether it is the first of a later call
    timed_out: bool = field(default=False, repr=False)
    version: str = field(default="", repr=False)  # of the benchmark's own code, if its tool says

    @classmethod
    def of(cls, tested: Parent, **details: Any) -> Self:
        """A run that is yet to be made, of a build or of a commit outside the history."""
        if isinstance(tested, str):
            return cls(0, None, outside=tested, **details)
        return cls(tested, None, **details)

    @property
    def tested(self) -> Parent:
        return self.outside or self.build

    @property
    def runs(self) -> int:
        """How many runs it took, with the reference's."""
        if not self.ran:
            return 0
        return 1 if self.reference is None else 2

    def tail(self, lines: int) -> str:
        """The end of what it printed, ready to follow a sentence."""
        last = [line[:300] for line in self.output.splitlines()[-lines:] if line.strip()]
        return "\n    ".join([" It printed:", *last]) if last else " It printed nothing."


def outcome_of(name: str, value: Any, earlier: Outcome) -> Outcome:
    """What a measure returned, as a bool, a float or None. It must be of the earlier kind."""
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        outcome: bool | float = bool(value)
    elif isinstance(value, Real | Decimal) and math.isfinite(value):
        outcome = float(value)
    else:
        raise ValueError(
            f"The result for {name} is {quoted(value)}; give True (passed), False (failed), "
            "a finite number, or None (cannot be tested)."
        )
    if earlier is not None and type(earlier) is not type(outcome):
        raise ValueError(
            f"The result for {name} is {outcome}, but an earlier one is {earlier}; "
            "give all of them as pass or fail, or all as numbers."
        )
    return outcome


class Searcher(ABC):
    """A search. Its state follows from its history, its settings and its steps alone."""

    def __init__(self, history: History, **settings: Any) -> None:
        self.history, self.settings = history, settings
        self.steps: list[Step] = []
        self.example: Outcome = None  # any result so far: all are of one kind
        self.runs = 0
        self.job: Mapping[str, Any] = {}  # what gave the results, for a report
        self.journal: Path | None = None
        self.restarts = 0  # how often the runs of earlier calls were dropped
        # See "Resuming" in docs/bisection-methods.md.
        self.resumed = False  # whether some steps are from an earlier call
        self.contradicted = False  # whether this call has shown those to be stale
        self._fresh: set[Parent] = set()

    def record(self, step: Step) -> None:
        """Take in one result. One that makes no sense is refused and changes nothing."""
        outcome = outcome_of(self.history.name(step.build), step.outcome, self.example)
        step = step if outcome is step.outcome else replace(step, outcome=outcome)
        if step.resumes:
            self.resume()
        self._take(step)
        self.steps.append(step)
        self.runs += step.runs
        self.example = self.example if outcome is None else outcome
        self._fresh.add(step.tested)

    def resume(self) -> None:
        """Begin a later call. The runs so far still guide the search, but settle nothing."""
        self.resumed, self.contradicted = True, False
        self._fresh = {step.build for step in self.known}

    def is_fresh(self, build: Parent) -> bool:
        """Whether no run of this build is needed to make up for those of an earlier call."""
        return not self.resumed or build in self._fresh

    @property
    def known(self) -> list[Step]:
        """The results that were given, and not run."""
        return [step for step in self.steps if not (step.ran or step.wager)]

    def replayed(self, steps: Iterable[Step]) -> Self:
        """The same search after other steps."""
        search = type(self)(self.history, **self.settings)
        search.job, search.journal, search.restarts = self.job, self.journal, self.restarts
        for step in steps:
            search.record(step)
        return search

    def coin(self, *toss: object) -> random.Random:
        """The coin for one toss. It follows from the seed and these words, and from no result."""
        return random.Random(" ".join(map(str, [self.settings["seed"], *toss])))

    def next(self) -> Parent | None:
        """The build to run next, or None when the search is over."""
        upcoming = self.upcoming()
        return upcoming[-1].tested if upcoming else None

    @abstractmethod
    def upcoming(self) -> list[Step]:
        """The next run with no outcome yet, after any wager on it; nothing once it is over."""

    @abstractmethod
    def closing(self) -> bool:
        """Whether the next run is one on which the answer is to rest."""

    @abstractmethod
    def _take(self, step: Step) -> None: ...

    @abstractmethod
    def status(self) -> str:
        """A few words for a progress bar."""


def record_known(search: Searcher, known: Mapping[Any, Any]) -> None:
    """Give a search the results that it need not run."""
    if not known:
        return
    places: dict[Any, int] = {}
    for place, build in enumerate(search.history.builds):
        if build in known and places.setdefault(build, place) != place:
            raise ValueError(f"builds has {quoted(build)} twice, so its known result is unclear.")
    for build, value in known.items():
        if build not in places:
            raise ValueError(
                f"known has a result for {quoted(build)}, which is not among the builds."
            )
        search.record(Step(places[build], value, ran=False))
