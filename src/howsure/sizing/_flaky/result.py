"""What a streak of runs has shown about the fix of a flaky test."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from howsure._base.answer import Answer, Step
from howsure._base.arguments import whole
from howsure._base.result import Frame, Result, frame
from howsure._base.words import EXIT_CODES_ALONE, count, doubt, percent, rounded_up, typed_percent
from howsure._stats.hypergeometric import Sampling
from howsure.sizing._flaky.streaks import MOST, green_runs
from howsure.sizing._samples.chances import spread

FAILED = "failed", "timed out"
ASSUMED = (
    "Runs are independent, and meet the conditions in which the test used to fail. A command that "
    "quietly retries or skips the test proves nothing, and no streak shows that the rate is zero."
)
RETRIES_UNSEEN = "This runner may not show a pass on a retry, so make sure that retries are off."
PICKED = (
    "To show that the rate fell, run the old code in place of giving its failures: a test is "
    "picked for failing, so its record looks worse than it is."
)


@dataclass(frozen=True)
class FixCheck(Result):
    """What a streak of runs shows about the fix of a flaky test.

    Call it yourself to judge runs that you have already made.

    Attributes
    ----------
    failures, runs : int or None
        The failures before the fix, and the runs that they came in: as given, or as measured.
    rate : float or None
        The old rate, if it was given.
    confidence : float
        How often the ceiling holds, and how often a test that is as flaky as before is caught.
    passes : int
        The runs since the fix, all of which passed.
    earlier : int
        How many streaks of this command have ended in a failure before this one.
    journal : Path or None
        Where the runs are kept.

    Examples
    --------
    >>> from howsure import sizing
    >>> check = sizing.FixCheck(failures=2, runs=60, passes=30)
    >>> check.outcome, check.needed - check.passes, round(check.max_rate, 3)
    ('no answer', 177, 0.095)
    """

    failures: int | None
    runs: int | None
    rate: float | None = None
    confidence: float = 0.95
    passes: int = 0
    earlier: int = 0
    journal: Path | None = None
    _failure: str = ""  # how the new code failed
    _unmeasured: str = ""  # why the old rate is not known yet
    _stop: str = ""  # why the last run has no result
    _said: str = ""  # how that run ended, with its output or a path; so it is not for pages
    _unseen: bool = False  # whether a command passed without showing its tests
    _retries_unseen: bool = False  # whether its runner may hide that it retried one
    _measured: bool = False  # whether the old failures were seen here
    _breaks: int = 0  # how often the job was resumed
    _stored: bool = False  # whether a job found its journal finished
    _about: str = ""  # what was run; empty if nothing was

    def __post_init__(self) -> None:
        object.__setattr__(self, "passes", whole("passes", self.passes, 0, MOST // 2))

    @property
    def _miss(self) -> float:
        """What this try may risk. The squares keep the sum over all tries finite."""
        return doubt(self.confidence) / (self.earlier + 1) ** 2

    @property
    def miss_rate(self) -> float:
        """At most this often does a test that is as flaky as before pass, in this many tries."""
        return min(1, sum(doubt(self.confidence) / n**2 for n in range(1, self.earlier + 2)))

    @cached_property
    def needed(self) -> int | None:
        """The passes in a row that show a fix; None while the old rate is being measured."""
        if self._unmeasured:
            return None
        confidence = round(1 - self._miss, 15)
        return green_runs(self.failures, self.runs, confidence=confidence, rate=self.rate)

    @property
    def outcome(self) -> str:
        """One of "fixed", "still fails" and "no answer". A fix needs the old code to be run."""
        if self._failure:
            return "still fails"
        return "fixed" if self._whole and self._measured else "no answer"

    @property
    def _whole(self) -> bool:
        """Whether the streak is as long as it had to be."""
        return not self._failure and self.needed is not None and self.passes >= self.needed

    @property
    def passed(self) -> bool:
        """Whether the streak shows that the test fails less often than it did."""
        return self.outcome == "fixed"

    @property
    def max_rate(self) -> float:
        """The rate that the streak shows the test to be under, or 1 if there is none."""
        return 1.0 if self._failure else self._ceiling(self.passes)

    def _ceiling(self, passes: int) -> float:
        return -math.expm1(math.log(self._miss) / passes) if passes else 1.0

    def _before(self) -> str:
        if self.rate is not None:
            return f"a failure rate of {typed_percent(self.rate)}"
        return f"{count(self.failures or 0, 'failure')} in {count(self.runs or 0, 'run')}"

    @property
    def answer(self) -> Answer:
        return Answer(
            self._decision(),
            self._risk(),
            self._notes(),
            self._steps(),
            question="Is the flaky test fixed?",
            assumptions=ASSUMED,
            verbatim=self._said,
        )

    def _for_a_page(self) -> Answer:
        answer = self.answer
        return replace(answer, verbatim=f"{self._about}\n{answer.verbatim}".strip())

    def _verdict(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "passed": self.passed, "passes": self.passes}

    def _decision(self) -> str:
        before = self._before()
        streak = f"{count(self.passes, 'run')} passed in a row"
        if not (self._about or self.passes):
            return f"After {before}, it takes a streak of {count(self.needed or 0, 'green run')}."
        if self._failure:
            return f"Not fixed: {self._failure}"
        if self._unmeasured:
            return f"No answer: {self._unmeasured}"
        if self.passed:
            return f"The fix holds: {streak}, against {before} on the old code."
        if self._whole:
            return f"Only a ceiling: {streak}."
        more = "" if self._stop else f", so {(self.needed or 0) - self.passes:,} more to go"
        return (
            f"No answer: {self.passes:,} of the {self.needed:,} passes that are needed after "
            f"{before}{more}."
        )

    def _risk(self) -> str:
        if self._failure or (self._about and not self.passes):
            return ""
        shows = f"That shows, with {typed_percent(self.confidence)} confidence, that"
        ceiling = percent(rounded_up(self._ceiling(self.passes or self.needed or 0)))
        if self.passes and not self._whole:
            luck = f"{percent(self._luck(self.passes))} of the time"
            if not self._measured:
                luck += ", or more if the old failures are why you picked the test"
            return (
                f"With no fix, luck gives such a streak {luck}. It shows only that the rate is "
                f"under {ceiling}, with {typed_percent(self.confidence)} confidence."
            )
        if self.passed:
            return f"{shows} the failure rate fell and is now under {ceiling}."
        return f"{shows} the test now fails in under {ceiling} of runs."

    def _notes(self) -> tuple[str, ...]:
        if self._failure:
            return ()
        notes = [self._stop] if self._stop else []
        if self._unseen:
            notes.append(EXIT_CODES_ALONE)
        elif self._retries_unseen:
            notes.append(RETRIES_UNSEEN)
        if self.earlier:
            notes.append(
                f"This is try {self.earlier + 1:,}: {count(self.earlier, 'earlier streak')} ended "
                "in a failure, so this one has to be longer. Over all the tries, the answer is "
                f"wrong at most {percent(rounded_up(self.miss_rate))} of the time."
            )
        if self._breaks:
            notes.append(
                f"The job was stopped and resumed {count(self._breaks, 'time')}. A run that was "
                "skipped or cut off is not counted, so make sure that it hid no failure."
            )
        if self._stored and self._whole:
            notes.append("This is the journal's stored verdict: nothing was run now.")
        return tuple(notes)

    def _steps(self) -> tuple[Step, ...]:
        steps = []
        if not self._measured and (self._whole or not self._about):
            steps.append(Step(PICKED))
        if self._unmeasured and self.runs and not (self._stop or self._failure):
            steps.append(Step("To see more failures", "max_runs", verb="raise"))
            steps.append(Step("Or recreate what makes the test fail, such as load."))
        return tuple(steps)

    def _luck(self, passes: int) -> float:
        """The chance of so many passes in a row with no fix."""
        if not self.runs:
            return (1 - (self.rate or 0)) ** passes
        return float(Sampling(self.runs + passes, self.failures or 0, passes).chances()[0])

    def to_frame(self) -> Frame:
        """For each streak, the ceiling that it gives, and how often luck alone gives that streak.

        `by_luck` holds only if the old runs were made after the test was picked.
        """
        old, failures = self.runs or 0, self.failures or 0
        rate = self.rate or failures / max(old, 1)
        needed = self.needed or 0
        longest = max(10, needed * 3 // 2, self.passes)
        streaks = [*map(int, spread(longest, needed, self.passes, points=60))]
        known = [(1 - rate) ** passes for passes in streaks]
        luck, ceilings = [*map(self._luck, streaks)], [*map(self._ceiling, streaks)]
        return frame(
            {"passes": streaks, "by_luck": luck, "if_rate_known": known, "max_rate": ceilings}
        )

    def _drawn(self) -> dict[str, Any]:
        return {"miss": self._miss, "measured": self._measured}
