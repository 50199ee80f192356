"""A search by hand, and the control with which a person gives it its results."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import ipywidgets as widgets

from howsure._base.arguments import seed_or_new, typed_number
from howsure._base.migrations.bisection import verdict_from_version_1
from howsure._display.controls import Control
from howsure._display.live import Live, explorer, live
from howsure._display.notebook import later, paragraph
from howsure._run.options import JobOptions, JournalOption
from howsure.bisection._jobs.job_journal import kept
from howsure.bisection._jobs.records import finding, written
from howsure.bisection._noisy.sampling import FALSE_ALARM
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.reruns import CONFIRM
from howsure.bisection._shared.steps import Outcome, Searcher, Step, record_known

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
        self._options = JobOptions(journal=journal, progress=False)
        for _ in "resumed", "afresh":  # A finished search that nobody named is put away.
            with kept(start, self._options) as (job, self._search):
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
        given = [written(step) for step in self._search.steps[len(self._start.steps) :]]
        return None if self._journal else given or None

    def restore(self, state: list[Any] | None) -> None:
        if not self._journal:
            steps = [Step(**verdict_from_version_1(each)) for each in state or []]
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
        with kept(self._start, self._options) as (job, stored):
            if job.path and stored.steps != self._search.steps:
                self._search = stored
                raise ValueError("The journal had other results; they are shown now. Try again.")
            for step in search.steps[shown:]:
                job.journal.append(written(step))
            for _ in range(shown - len(steps)):
                job.journal.append({"undo": True})
            if job.path and search.next() is None:
                job.journal.conclude(finding(search))
        self._search = search


@explorer
def by_hand(
    builds: Iterable[Any],
    *,
    known: Mapping[Any, Any] | None = None,
    noisy: bool = False,
    confirm: int = CONFIRM,
    false_alarm: float = FALSE_ALARM,
    probability: float = 0.95,
    good_never_fails: bool = False,
    switch_cost: float = 0,
    journal: str | PathLike[str] | bool | None = None,
) -> Live:
    """Guide a search of builds that a person must test.

    The figure names the build to try. You answer with good, bad, skip or a score, and you can undo
    an answer. It asks for the culprit and its parent several times; test them anew each time.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included.
    known : mapping, optional
        Results that you already have, as in `howsure.bisection.bisect`.
    noisy : bool, default False
        Whether to search as `howsure.bisection.bisect_noisy` does, for results that do not repeat.
    confirm : int, default 3
        Without `noisy`, as in `howsure.bisection.bisect`.
    false_alarm : float, default 0.05
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    probability : float, default 0.95
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    good_never_fails : bool, default False
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    switch_cost : float, default 0
        With `noisy`, as in `howsure.bisection.bisect_noisy`.
    journal : path or bool, optional
        A file that keeps each answer, so that the same call goes on where it left off. True picks
        one in your cache folder.

    Returns
    -------
    Live
        A figure with buttons, for a notebook. Print it for its sentence; ``.result`` is the search
        as it stands.

    Examples
    --------
    >>> from howsure.bisection import explorers
    >>> print(explorers.by_hand(["v1", "v2", "v3"], known={"v1": True, "v3": False}))
    Test v2 next. 2 suspects left, from v2 to v3; about 7 more runs to go.
    """
    history, seed = History(builds), seed_or_new(None)
    search: Search | NoisySearch = Search(history, confirm=confirm, seed=seed)
    if noisy:
        search = NoisySearch(
            history,
            false_alarm=false_alarm,
            probability=probability,
            seed=seed,
            good_never_fails=good_never_fails,
            switch_cost=switch_cost,
        )
    record_known(search, known or {})
    return live(lambda known: finding(known), known=Verdicts(search, journal))
