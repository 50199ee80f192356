"""What the results of all the searches share."""

from __future__ import annotations

import re
import shlex
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from howsure._base import answer
from howsure._base.answer import Answer
from howsure._base.result import Result
from howsure._base.words import count, listed, one_in
from howsure.bisection._shared.builds import History, Parent, as_json
from howsure.bisection._shared.failures import both_failures
from howsure.bisection._shared.reruns import Reruns, luck
from howsure.bisection._shared.steps import Outcome, Searcher, Step

S = TypeVar("S", bound=Searcher)
Advice = answer.Step  # what the reader can do next; a search's own steps are its runs
OTHER_FAILURE = Advice(
    "Patch the other fault. If the two are one, and both print some text", "failure_pattern"
)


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

    @property
    def seed(self) -> int | None:
        """The seed of the coin that orders reruns and pairs of runs."""
        seed: int | None = self._search.settings["seed"]
        return seed

    @property
    def answer(self) -> Answer:
        found, history, restarts = self._finding(), self._history, self._search.restarts
        notes = list(found.notes)
        if restarts:
            notes.append(
                "Reruns contradicted the journal, so its runs were dropped. This is search number "
                f"{restarts + 1:,}, and each has its own chance of a false alarm."
            )
        ends = f"{history.name(0)} and {history.name(history.last)}"
        read = next((step.read for step in self._steps if step.read), "")
        return replace(
            found,
            notes=tuple(notes),
            question=f"Which {history.noun} between {ends} did it?",
            assumptions=self._assumptions(),
            verbatim=lines(found.verbatim, read),
        )

    @abstractmethod
    def _finding(self) -> Answer:
        """What this kind of search found. `answer` adds what is said of every kind."""

    @abstractmethod
    def _assumptions(self) -> str: ...

    def _for_a_page(self) -> Answer:
        """Its reader did not type the commands, so they come too."""
        ran = []
        for key in "setup", "command", "failure_pattern":
            given = self._search.job.get(key)
            if given:
                ran.append(f"{key}: {given if isinstance(given, str) else shlex.join(given)}")
        return replace(self.answer, verbatim=lines(*ran, self.answer.verbatim))

    @property
    def journal(self) -> Path | None:
        """The file in which the runs are kept, if any."""
        return self._search.journal

    def _drawn(self) -> dict[str, Any]:
        return {"search": self._search}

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

    def _dissent(self, step: Step) -> str:
        """A rerun that disagrees."""
        earlier = [each.outcome for each in self._steps if each.tested == step.tested]
        results = [outcome for outcome in earlier[:-1] if outcome is not None]
        was = f"at first it {said(results[0])}" if results else "the search needed the opposite"
        return f"a rerun {self._history.name(step.tested)} {said(step.outcome)}, and {was}"

    def _unlike(self, pair: tuple[int, int]) -> str:
        build, end = map(self._history.name, pair)
        return f"{build} fails for another reason than {end} does"

    def _at_the_ends(self, found: Answer) -> Answer:
        """The answer, with how the command ended where the ends gave the search nothing."""
        last = self._history.last
        ends = [step for step in self._steps if step.tested in (0, last) and step.note]
        if not ends:
            return found
        shown = next((step for step in ends if step.outcome is None), ends[-1])
        printed = f"At {self._history.name(shown.build)}, {shown.note}."
        steps = list(found.steps)
        if shown.timed_out:
            steps.append(Advice("If a hang is the fault", "on_timeout", "bad"))
        else:
            printed += (
                " Commands run at the top of a private checkout, which has only committed files "
                f"and is not the installed copy of your package.{shown.tail(24)}"
            )
        numbers = {tuple(re.findall(r"\d+", step.output)) for step in ends}
        if len(numbers) > 1 and all(step.outcome is True for step in ends):
            reason = "To judge the last number printed, and not the exit code"
            steps.append(Advice(reason, "metric", True))
        return replace(found, steps=tuple(steps), verbatim=lines(found.verbatim, printed))

    def _lost_end(self, end: int) -> Answer:
        name = self._history.name(end)
        decision = f"No culprit: {name} is an end of the range and cannot be tested."
        return self._at_the_ends(Answer(decision, steps=(Advice("Choose another end."),)))

    def _another_failure(self, pair: tuple[int, int]) -> Answer:
        return Answer(
            f"No culprit: {self._unlike(pair)}.",
            steps=(OTHER_FAILURE,),
            verbatim=both_failures(self._search, *pair),
        )


def lines(*texts: str) -> str:
    """The texts that are not empty, one below another."""
    return "\n".join(text for text in texts if text)


def culprit_verdict(culprit: Any, suspects: list[Any]) -> dict[str, Any]:
    """What a journal keeps of a search for one build."""
    return {
        "culprit": None if culprit is None else as_json(culprit),
        "suspects": [as_json(build) for build in suspects],
    }
