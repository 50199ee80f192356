"""What the user did in a notebook's live figures, kept in a folder beside it. See docs/files.md."""

import atexit
import contextlib
import functools
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from howsure._display.notebook import presenting, request
from howsure._display.saving import replace, settings_in

FOLDER, FORMAT, VERSION = ".howsure", "howsure settings", 1


class Memory:
    """Each control's state by its key. Controls with the same key share one state."""

    def __init__(self, notebook: Path, *, lasting: bool = True) -> None:
        self.folder, self.lasting = notebook.parent / FOLDER, lasting
        self.listeners: dict[str, Callable[[], None]] = {}  # by figure, so that a rerun replaces
        self._notebook = notebook
        self._file = self.folder / f"{notebook.stem}.json"
        self._cells: set[str] = set()

    def meet(self, cell: str) -> None:
        """Note one of the notebook's cells. In a copy, or after a rename, that finds its settings.

        They are those of the name that has gone; or else those that were saved with the cell's
        picture; or else those of the notebook beside this one that has the same cell.
        """
        if not cell:
            return
        self._cells.add(cell)
        if cell in _stored(self._file)[0]:
            return
        others = [file for file in self.folder.glob("*.json") if cell in _cells_in(file)]
        others.sort(key=lambda file: file.stat().st_mtime, reverse=True)
        gone = [file for file in others if not self._notebook.with_stem(file.stem).exists()]
        if cell in self._saved and not gone:
            if self._saved[cell]:
                self._store(self._saved[cell] | self.read())
        elif others:
            cells, states = _stored((gone or others)[0])
            self._cells.update(cells)
            self._store(states | self.read())
            if gone:
                gone[0].unlink()

    @functools.cached_property
    def _saved(self) -> dict[str, dict[str, Any]]:
        """Read once, since the next save replaces the pictures with those now on screen."""
        with contextlib.suppress(OSError, ValueError):
            return settings_in(json.loads(self._notebook.read_bytes()))
        return {}

    def read(self) -> dict[str, Any]:
        return _stored(self._file)[1]

    def keep(self, states: Mapping[str, Any]) -> None:
        """Store these states. None stands for the example, which needs no storing."""
        known = self.read()
        controls = {key: state for key, state in (known | {**states}).items() if state is not None}
        if controls != known:
            self._store(controls)

    def _store(self, controls: dict[str, Any]) -> None:
        cells = sorted({*self._cells, *_stored(self._file)[0]})
        whole = {"format": FORMAT, "version": VERSION, "cells": cells, "controls": controls}
        self._write(self._file, json.dumps(whole, indent=1).encode())

    def upload(self, name: str, content: bytes) -> Path:
        """Keep a file under its own name, in a folder that is named after its content."""
        path = self.folder / "uploads" / digest(content) / Path(name).name
        self._write(path, content)
        return path

    def _write(self, path: Path, content: bytes) -> None:
        replace(self.folder / ".gitignore", b"*\n")
        replace(path, content)


def _stored(file: Path) -> tuple[list[str], dict[str, Any]]:
    """The cells that a file of settings knows, and its states."""
    try:
        stored = json.loads(file.read_text(encoding="utf-8"))
        if (stored["format"], stored["version"]) == (FORMAT, VERSION):
            return list(stored["cells"]), dict(stored["controls"])
    except (FileNotFoundError, NotADirectoryError):
        return [], {}
    except (ValueError, LookupError, TypeError):
        pass
    raise OSError(0, f"{FOLDER}/{file.name} is damaged, or from a later release")


def _cells_in(file: Path) -> list[str]:
    """Another notebook's damaged file is no concern of this one."""
    with contextlib.suppress(OSError):
        return _stored(file)[0]
    return []


def digest(content: bytes | str) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:10]


def memory() -> Memory | None:
    """That of the notebook in this kernel. A script has none."""
    name = "meeting" if presenting() else os.environ.get("JPY_SESSION_NAME", "")
    return _of(name) if request() else None


def scratch() -> Memory:
    """One that lasts until this process ends."""
    return _of("")


@functools.cache
def _of(name: str) -> Memory:
    """If nobody says which notebook this is, its figures still share, until the kernel ends."""
    if name:
        return Memory(Path(name).absolute())
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Memory(Path(folder, "notebook"), lasting=False)
