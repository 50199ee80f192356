"""What the results of all the searches share."""

from __future__ import annotations

import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from howsure._base.result import Result, Section
from howsure._base.words import count, listed, one_in, typed_percent
from howsure._run.commands import Run, as_text
from howsure.bisection._searches.history import History, Parent
from howsure.bisection._searches.reruns import Reruns, luck
from howsure.bisection._searches.sampling import Sampler
from howsure.bisection._searches.steps import Outcome, Searcher, Step

S = TypeVar("S", bound=Searcher)
Sampling = TypeVar("Sampling", bound=Sampler)
OTHER_FAILURE = (
    "Patch the other fault or, if the two are one, give text that both print as failure_pattern "
    "(--failure-pattern)."
)
USE_NOISY = "Results do not repeat, so use the noisy search: bisect_noisy, noisy=True or --noisy."


def written(score: float, other: float | None = None, digits: int = 10) -> str:
    """A score with all its whole digits, and enough others to tell it from another.

    >>> written(12345678901), written(1 + 1e-12, 1), written(1234780.4, digits=6)
    ('12,345,678,901', '1.000000000001', '1,234,780')
    """
    digits = max(digits, len(f"{abs(score):.0f}") if abs(score) < 1e17 else 0)
    while other not in (None, score) and f"{score:.{digits}g}" == f"{other:.{digits}g}":
        digits += 1
    return f"{score:,.{digits}g}"


def said(outcome: Outcome) -> str:
    """An outcome as a predicate."""
    if isinstance(outcome, bool):
        return "passes" if outcome else "fails"
    return "cannot be tested" if outcome is None else f"scores {written(outcome)}"


@dataclass(frozen=True, repr=False)
class Searched(Result, Generic[S]):
    """A search as it stands. Nothing may be recorded in it afterwards."""

    _search: S

    @property
    def _history(self) -> History:
        return self._search.history

    @property
    def _steps(self) -> list[Step]:
        return self._search.steps

    @cached_property
    def _next(self) -> Parent | None:
        return self._search.next()

    def _after(self, steps: int) -> Self:
        return type(self)(self._search.replayed(self._steps[:steps]))

    @property
    def next_build(self) -> Any:
        """The build to test next; None when the search is over."""
        return None if self._next is None else self._history.original(self._next)

    @property
    def tested(self) -> list[Any]:
        """The builds that were run, in the order of their runs, without the reference's."""
        return [self._history.original(step.tested) for step in self._steps if step.ran]

    @property
    def outputs(self) -> list[str]:
        """What a command printed, for each run in `tested`."""
        return [step.output for step in self._steps if step.ran]

    @property
    def runs(self) -> int:
        """How many runs were made. Results known beforehand do not count."""
        return self._search.runs

    def __str__(self) -> str:
        return "\n".join([self._decision(), *self._verbatim()])

    def _decision(self) -> str:
        restarts = self._search.restarts
        if not restarts:
            return self._finding()
        return (
            f"{self._finding()}\nReruns contradicted the journal, so its runs were dropped. This "
            f"is search number {restarts + 1:,}, and each has its own chance of a false alarm."
        )

    @abstractmethod
    def _finding(self) -> str:
        """What the search found, in words that hold nothing of what a run printed."""

    @abstractmethod
    def _quotes(self) -> list[str]:
        """What runs printed, where that explains the finding."""

    def _verbatim(self) -> list[str]:
        read = next((step.read for step in self._steps if step.read), "")
        return [line for line in (*self._quotes(), read) if line]

    @property
    def journal(self) -> Path | None:
        """The file in which the runs are kept, if any."""
        return self._search.journal

    def _drawn(self) -> dict[str, Any]:
        return {"search": self._search}

    def _reported(self, risk: str, assumptions: str) -> Section:
        names = f"{self._history.name(0)} and {self._history.name(self._history.last)}"
        job = self._search.job
        ran = [
            f"{key}: {as_text(job[key])}"
            for key in ("setup", "command", "failure_pattern")
            if job.get(key)
        ]
        question = f"Which {self._history.noun} between {names} did it?"
        verbatim = "\n".join([*ran, *self._verbatim()])
        return Section(question, self._decision(), risk, assumptions, verbatim=verbatim)

    @property
    def _unit(self) -> str:
        """The unit of a command's scores, ready to follow a number."""
        return next((f" {step.unit}" for step in self._steps if step.unit), "")

    def _skips(self) -> str:
        """Sentences on why a command's runs gave no result."""
        reasons: dict[str, dict[str, None]] = {}
        for step in self._steps:
            if step.outcome is None and step.note:
                name = self._history.name(step.tested)
                reasons.setdefault(step.note, {})[name] = None
        return " ".join(
            f"No result for {listed(list(names), 3)}: {why}." for why, names in reasons.items()
        )

    def _confirmed(self, reruns: Reruns, whom: str) -> str:
        """How far the reruns bear a culprit out."""
        if not reruns.confirm:
            return "No reruns confirmed that, so it may be wrong if results do not repeat."
        return (
            f"{count(reruns.confirm, 'rerun')} each of {whom} agreed, which chance alone does at "
            f"most 1 time in {one_in(luck(reruns.confirm))}."
        )

    def _risk_of_luck(self, reruns: Reruns) -> str:
        if not reruns.confirm:
            return "Not known: nothing was confirmed, and a flaky test can mislead the search."
        return (
            f"A {self._history.noun} that behaves like its parent gets through the reruns at most "
            f"1 time in {one_in(luck(reruns.confirm))}."
        )

    def _dissent(self, step: Step) -> str:
        """A rerun that disagrees."""
        earlier = [each.outcome for each in self._steps if each.tested == step.tested]
        results = [outcome for outcome in earlier[:-1] if outcome is not None]
        was = f"at first it {said(results[0])}" if results else "the search needed the opposite"
        return f"a rerun {self._history.name(step.tested)} {said(step.outcome)}, and {was}"

    def _unlike(self, pair: tuple[int, int]) -> str:
        build, end = map(self._history.name, pair)
        return f"{build} fails for another reason than {end} does"

    def _printed(self) -> str:
        """How the command ended at an end of the range, when the search found nothing to go on."""
        ends = [
            step for step in self._steps if step.tested in (0, self._history.last) and step.note
        ]
        if not ends:
            return ""
        shown = next((step for step in ends if step.outcome is None), ends[-1])
        if "ran out of time" in shown.note:
            return f"There, {shown.note}. If a hang is the fault, count a time-out as bad."
        numbers = {tuple(re.findall(r"\d+", step.output)) for step in ends}
        hint = ""
        if len(numbers) > 1 and all(step.outcome is True for step in ends):
            hint = "To judge the last number printed, and not the exit code, use --metric. "
        return (
            f"{hint}At {self._history.name(shown.build)}, {shown.note}. Commands run at the top of "
            "a private checkout, which has only committed files and is not the installed copy of "
            f"your package.{Run(0, shown.output, '').tail(24)}"
        )


class Sampled(Searched[Sampling]):
    """What the two results share."""

    @property
    def false_alarm(self) -> float | None:
        """The most chance of naming a build that behaves like its parent; None if not noisy."""
        return self._search.false_alarm if self._search.noisy else None

    @property
    def seed(self) -> int | None:
        """The seed of the coin that orders each pair of runs."""
        return self._search.settings["seed"]  # type: ignore[no-any-return]

    def _worded(self, chosen: Any, other: float | None = None) -> str:
        level, search = self._search.level(chosen), self._search
        if not search.metric:
            return f"{round(level * chosen.sum()):,} of {chosen.sum():,}"
        return f"{level:+,.1f}%" if search.ratios else written(level, other, 4)

    def _step(self, before: Any, after: Any) -> str:
        old, new = (
            self._worded(before, self._search.level(after)),
            self._worded(after, self._search.level(before)),
        )
        if not self._search.metric:
            return f"{old} runs failed before it, and {new} from it on"
        against = " against the oldest build" * self._search.interleave
        unit = "" if self._search.ratios else self._unit
        return f"the median score{against} goes from {old} to {new}{unit} there"

    def _between(self, old: int, new: int) -> str:
        """How the results of two tested builds compare, with no claim that they differ."""
        before, after = (self._search.points()[0] == build for build in (old, new))
        ends = f"{self._history.name(old)} and {self._history.name(new)}"
        if not self._search.metric:
            return f"{self._worded(before)} runs and {self._worded(after)} failed at {ends}"
        size = self._step(before, after).removesuffix(" there")
        return f"between {ends}, {size} ({before.sum():,} and {count(int(after.sum()), 'run')})"

    def _risk(self) -> str:
        return (
            f"A {self._history.noun} that behaves like its parent is named as a culprit in at most "
            f"{typed_percent(self._search.false_alarm)} of searches. That is proved, but says "
            "nothing of a mere suspect. How often a change is missed is only measured, on "
            "generated histories."
        )

    def _section(self) -> Section:
        assumed = "Runs are independent, and the level is steady between changes."
        if self._search.noisy:
            assumed = f"A coin ordered each pair of the proof. For the rest: {assumed.lower()}"
        return self._reported(self._risk(), assumed)

    def _cost(self) -> str:
        return f"{count(self.runs, 'run')} of {count(len(self._search.tally), self._history.noun)}"

    def _unfinished(self) -> str:
        if self._next is not None:
            return f"Test {self._history.describe(self._next)} next."
        return f"The budget of {count(self._search.max_runs, 'run')} is spent; raise it to go on."
