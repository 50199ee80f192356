"""The control with which a person gives a search its results."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from howsure._base.arguments import typed_number
from howsure._display.notebook import paragraph
from howsure._run.job import JournalOption
from howsure.bisection._searches import driver as jobs
from howsure.bisection._searches.steps import Outcome, Searcher, Step


class Verdicts:
    """Buttons for good, bad, skip and undo, and a box for a score. Its value is the search."""

    label = "Result"

    def __init__(self, start: Searcher, journal: JournalOption) -> None:
        self._start, self._journal = start, journal
        for _ in "resumed", "afresh":  # A finished search that nobody named is put away.
            self._search = start.replayed(start.steps)
            with jobs.kept(self._search, journal) as job:
                start.journal = self._search.journal = job.path
                if not (journal is True and job.journal.records and self._search.next() is None):
                    break
                job.finish(done=True)
        self._changed: Callable[[], None] = lambda: None
        self.box = widgets.Text(placeholder="or a score", layout={"width": "110px"})
        self.prompt, self.message = widgets.HTML(), widgets.Label()
        actions: dict[str, Callable[[], None]] = {
            "Good": lambda: self._enter(True),
            "Bad": lambda: self._enter(False),
            "Skip": lambda: self._enter(None),
            "Record score": lambda: self._enter(typed_number("The score", self.box.value)),
            "Undo": lambda: self._change(None),
        }
        self.buttons = {name: self._button(name, action) for name, action in actions.items()}
        parts = list(self.buttons.values())
        row = widgets.HBox([*parts[:3], self.box, *parts[3:]], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([self.prompt, row, self.message])

    def read(self) -> Searcher:
        over = (build := self._search.next()) is None
        asked = "" if build is None else f"Test {self._search.history.name(build)}. How is it?"
        self.prompt.value = paragraph(asked or "The search is over.", "font-weight:bold")
        for name, button in self.buttons.items():
            button.disabled = self._search.runs == 0 if name == "Undo" else over
        return self._search

    def setting(self) -> dict[Any, Outcome]:
        """The results so far, as `known`: the last one for each build."""
        return {
            self._search.history.builds[step.build]: step.outcome for step in self._search.steps
        }

    def watch(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def _button(self, name: str, action: Callable[[], None]) -> widgets.Button:
        def click(_: object) -> None:
            try:
                action()
            except ValueError as error:
                self.message.value = str(error)
            else:
                self.box.value = self.message.value = ""
            self._changed()

        button = widgets.Button(description=name, layout={"width": "110px"})
        button.on_click(click)
        return button

    def _enter(self, outcome: Outcome) -> None:
        if (build := self._search.next()) is not None:
            self._change(Step(build, outcome))

    def _change(self, step: Step | None) -> None:
        """Add a step or undo the last. A result on screen keeps its search, so make a new one."""
        if not (step or self._search.runs):
            return
        steps = [*self._search.steps, step] if step else self._search.steps[:-1]
        search, kept = self._start.replayed(steps), self._start.replayed(self._start.steps)
        search.next()  # This refuses a result that contradicts the others.
        with jobs.kept(kept, self._journal) as job:
            if job.path and kept.steps != self._search.steps:
                self._search = kept
                raise ValueError("The journal had other results; they are shown now. Try again.")
            jobs.keep(job.journal, step and search.steps[-1])
        self._search = search
