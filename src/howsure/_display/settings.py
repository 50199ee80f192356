"""One live figure's settings: remembered, shared with the notebook's other figures, and reset."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import ipywidgets as widgets

from howsure._display.controls import Control
from howsure._display.memory import digest, memory
from howsure._display.notebook import alarm


class Settings:
    """Brings its controls back to what is remembered. `note` shows what could not be kept."""

    def __init__(self, controls: Mapping[str, Control], figure: str) -> None:
        self.memory, self.note = memory(), widgets.HTML()
        self._controls = {digest(c.shared or f"{figure} {name}"): c for name, c in controls.items()}
        self.undone: dict[str, Any] | None = None  # what the last reset took away
        if self.memory:
            self.memory.listeners[figure] = self._follow
            with self.noting("Your earlier settings could not be restored"):
                self._restore(self.memory.read())

    def keep(self) -> None:
        """Store the settings, and tell the other figures."""
        if self.memory:
            with self.noting("Your settings and uploads could not be kept for next time"):
                self.memory.keep(self._states())
                for listener in {*self.memory.listeners.values()} - {self._follow}:
                    listener()

    def reset(self) -> None:
        """Go back to the example; or, straight after that, to what was there before."""
        states, self.undone = self.undone or {}, None if self.undone else self._states()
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
                with control.unwatched():
                    control.restore(states.get(key))

    def _follow(self) -> None:
        """Take up what another figure did to a control that they share."""
        states = self.memory.read() if self.memory else {}
        for key, control in self._controls.items():
            if control.shared and states.get(key) != control.state():
                control.restore(states.get(key))
