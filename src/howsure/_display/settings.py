"""One live figure's settings: remembered, shared with the notebook's other figures, and reset."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

import ipywidgets as widgets

from howsure._base import migrations
from howsure._display.controls import Control
from howsure._display.memory import digest, memory
from howsure._display.notebook import alarm


class Settings:
    """Brings its controls back to what is remembered. `note` shows what could not be kept."""

    def __init__(self, controls: Mapping[str, Control], call: str, cell: str) -> None:
        self.memory, self.note, figure = memory(), widgets.HTML(), f"{call} {cell}"

        def key_of(name: str) -> str:
            return digest(f"{figure} {name}")

        self._controls = {
            digest(control.shared) if control.shared else key_of(name): control
            for name, control in controls.items()
        }
        self._key = digest(figure)
        self.undone: dict[str, Any] | None = None  # what the last reset took away
        self.lost = ""  # a prompt, in place of the example's answer, if an upload has gone
        if self.memory:
            self.memory.listeners[figure] = self._follow
            self.memory.meet(cell)
            with self.noting("Your earlier settings could not be restored"):
                self.memory.keep(migrations.settings(self.memory.read(), key_of, controls))
                states = self.memory.read()
                self._restore(states)
                self.undone = states.get(self._key)

    def keep(self) -> None:
        """Store the settings, and tell the other figures."""
        if self.memory:
            with self.noting("Your settings and uploads could not be kept for next time"):
                self.memory.keep(self._states() | {self._key: self.undone})
                for listener in {*self.memory.listeners.values()} - {self._follow}:
                    listener()

    def reset(self) -> None:
        """Go back to the example; or, straight after that, to what was there before."""
        mine = {key: state for key, state in self._states().items() if state is not None}
        states, self.undone, self.lost = (
            self.undone or {},
            None if self.undone else mine or None,
            "",
        )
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
