"""One live figure's settings: remembered, shared with the notebook's other figures, and reset."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any

import ipywidgets as widgets

from howsure._base import migrations
from howsure._display.code import Call
from howsure._display.controls import Control
from howsure._display.memory import digest, memory
from howsure._display.notebook import alarm, request
from howsure._display.style import GUIDE

REPLACED = "The cell that made this figure has been run again. Run this one to see the new figure."
_latest: dict[str, tuple[str, "Settings"]] = {}  # by place: the run that made a figure, and its own


class Settings:
    """Brings its controls back to what is remembered. `note` shows what could not be kept.

    An explorer's settings last until its call is edited. One of a user's own function lasts until
    the default of its argument is.
    """

    def __init__(self, controls: Mapping[str, Control], call: Call) -> None:
        self.memory, self.note = memory(), widgets.HTML()
        cell = request().get("metadata", {}).get("cellId", "")
        self.place = self._take_place(cell, call.function)
        figure = f"{call.key()} {cell}" if call.module else self.place
        first = figure if call.module else f"{migrations.explorer_in(cell)} {cell}"

        def key_of(name: str, control: Control) -> str:
            start = "" if call.module else f" {control.text()}"
            return digest(control.shared or f"{figure} {name}{start}")

        keys = {name: key_of(name, control) for name, control in controls.items()}
        self._controls = {keys[name]: control for name, control in controls.items()}
        self._key = digest(figure)
        self.undone: dict[str, Any] | None = None  # what the last reset took away
        self.lost = ""  # a prompt, in place of the example's answer, if an upload has gone
        if self.memory:
            self.memory.listeners[figure] = self._follow
            with self.noting("Your earlier settings could not be restored"):
                self.memory.meet(cell)
                stored = self.memory.read()
                self.memory.keep(
                    migrations.settings(stored, keys, lambda n: digest(f"{first} {n}"))
                )
                states = self.memory.read()
                self._restore(states)
                self.undone = states.get(self._key)

    def _take_place(self, cell: str, name: str) -> str:
        """A name that the figure has each time its cell runs, even if a loop makes several."""
        run = request().get("header", {}).get("msg_id", "")
        places = (f"{cell} {name} {count}" for count in itertools.count())
        if not run:  # Outside a kernel, no cell is run again.
            return next(places)
        place = next(each for each in places if each not in _latest or _latest[each][0] != run)
        if cell and place in _latest:
            _latest[place][1].note.value = alarm(REPLACED, GUIDE)
        _latest[place] = run, self
        return place

    def keep(self) -> None:
        """Store the settings, and tell the other figures."""
        if self.memory:
            with self.noting("Your settings and uploads could not be kept for next time"):
                self.memory.keep(self._states() | {self._key: self.undone})
                for listener in {*self.memory.listeners.values()} - {self._follow}:
                    listener()

    def mine(self) -> dict[str, Any]:
        """The states that differ from the example's."""
        return {key: state for key, state in self._states().items() if state is not None}

    def reset(self) -> None:
        """Go back to the example; or, straight after that, to what was there before."""
        states, self.lost = self.undone or {}, ""
        self.undone = None if states else self.mine() or None
        self._restore(states)

    @contextlib.contextmanager
    def noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self.note.value = alarm(f"{what}: {getattr(error, 'strerror', error)}.")

    def _states(self) -> dict[str, Any]:
        return {key: control.state() for key, control in self._controls.items()}

    def _restore(self, states: Mapping[str, Any]) -> None:
        for key, control in self._controls.items():
            if states.get(key) != control.state():
                try:
                    with control.unwatched():
                        control.restore(states.get(key))
                except FileNotFoundError as error:
                    name = os.path.basename(error.filename)
                    self.lost = f"Your {name} is no longer kept. Upload it again, or start over."

    def _follow(self) -> None:
        """Take up what another figure did to a control that they share."""
        states = self.memory.read() if self.memory else {}
        for key, control in self._controls.items():
            if control.shared and states.get(key) != control.state():
                with contextlib.suppress(FileNotFoundError):  # It already says so.
                    control.restore(states.get(key))
