"""The control with which a person gives a search its results."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from howsure._base.arguments import typed_number
from howsure._display.controls import Control
from howsure._display.notebook import later, paragraph
from howsure._run.job import JournalOption
from howsure.bisection._searches import driver as jobs
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.steps import Outcome, Searcher, Step

DOUBLE_CLICK = 0.6  # seconds after a new question shows, in which a click cannot be its answer


def _as_first_keyed(search: Searcher) -> dict[str, Any]:
    """The settings in the key under which notebooks have kept verdicts since the first release."""
    if not isinstance(search, NoisySearch):
        return {"fulcrum": None, "confirm": 0, "ends_first": True}
    return {
        "confidence": search.probability,
        "max_runs": 2000,
        "rarest": 0.02,
        "interleave": False,
        "seed": None,
        "good_never_fails": search.good_never_fails,
        "switch_cost": search.switch_cost,
    }


class Verdicts(Control):
    """Buttons for good, bad, skip and undo, and a box for a score. Its value is the search."""

    label = "Result"

    def __init__(self, start: Searcher, journal: JournalOption) -> None:
        self._start, self._journal = start, journal
        for _ in "resumed", "afresh":  # A finished search that nobody named is put away.
            with jobs.kept(start, journal) as (job, self._search):
                start.journal = self._search.journal = job.path
                if not (journal is True and job.journal.records and self._search.next() is None):
                    break
                job.finish(done=True)
        self.shared = repr([start.history.stored(), _as_first_keyed(start), start.steps, journal])
        self._resting = False
        self.box = widgets.Text(placeholder="or a score", layout={"width": "110px"})
        self.prompt, self.message = widgets.HTML(), widgets.Label()
        actions: dict[str, Callable[[], None]] = {
            "Good": lambda: self._enter(True),
            "Bad": lambda: self._enter(False),
            "Skip": lambda: self._enter(None),
            "Record score": lambda: self._enter(typed_number("The score", self.box.value)),
            "Undo": self._undo,
        }
        self.buttons = {name: self._button(name, action) for name, action in actions.items()}
        parts = list(self.buttons.values())
        row = widgets.HBox([*parts[:3], self.box, *parts[3:]], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([self.prompt, row, self.message])

    def read(self) -> Searcher:
        build = self._search.next()
        asked = "" if build is None else f"Test {self._search.history.name(build)}. How is it?"
        self.prompt.value = paragraph(asked or "The search is over.", "font-weight:bold")
        self._rest(self._resting)
        return self._search

    def state(self) -> list[dict[str, Any]] | None:
        """The steps so far, unless a journal keeps them."""
        given = [jobs.written(step) for step in self._search.steps[len(self._start.steps) :]]
        return None if self._journal else given or None

    def restore(self, state: list[Any] | None) -> None:
        if not self._journal:  # The first release kept only each build and its outcome.
            steps = [Step(**s) if isinstance(s, dict) else Step(*s) for s in state or []]
            self._search = self._start.replayed([*self._start.steps, *steps])
            self.changed()

    def setting(self) -> Any:
        """The results so far as `known`, which holds one for each build."""
        steps = self._search.steps
        known = {self._search.history.builds[step.build]: step.outcome for step in steps}
        return known if len(known) == len(steps) else ...

    def _rest(self, resting: bool) -> None:
        self._resting, over = resting, self._search.next() is None
        for name, button in self.buttons.items():
            button.disabled = resting or (self._search.runs == 0 if name == "Undo" else over)

    def _button(self, name: str, action: Callable[[], None]) -> widgets.Button:
        def click(_: object) -> None:
            if self._resting:
                return
            self._rest(True)
            try:
                action()
            except ValueError as error:
                self.message.value = str(error)
            else:
                self.box.value = self.message.value = ""
            self.changed()
            # The wait starts after the redraw, during which a second click may be queued.
            later(0.02, lambda: later(DOUBLE_CLICK, lambda: self._rest(False)))

        button = widgets.Button(description=name, layout={"width": "auto", "min_width": "7em"})
        button.on_click(click)
        return button

    def _enter(self, outcome: Outcome) -> None:
        upcoming = self._search.upcoming()
        if upcoming:
            self._change(
                [*self._search.steps, *upcoming[:-1], replace(upcoming[-1], outcome=outcome)]
            )

    def _undo(self) -> None:
        """Take back the last result, and any wager that was made just before it."""
        if self._search.runs:
            steps = self._search.steps[:-1]
            self._change(steps[:-1] if steps and steps[-1].wager else steps)

    def _change(self, steps: list[Step]) -> None:
        """Go on to more steps or back to fewer. A result on screen keeps its search."""
        search, shown = self._start.replayed(steps), len(self._search.steps)
        search.next()  # This refuses a result that contradicts the others.
        with jobs.kept(self._start, self._journal) as (job, kept):
            if job.path and kept.steps != self._search.steps:
                self._search = kept
                raise ValueError("The journal had other results; they are shown now. Try again.")
            for step in search.steps[shown:]:
                job.journal.append(jobs.written(step))
            for _ in range(shown - len(steps)):
                job.journal.append({"undo": True})
        self._search = search
