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
from howsure._display.saving import replace

FOLDER, FORMAT, VERSION = ".howsure", "howsure settings", 1


class Memory:
    """Each control's state by its key. Controls with the same key share one state."""

    def __init__(self, notebook: Path, *, lasting: bool = True) -> None:
        self.folder, self.lasting = notebook.parent / FOLDER, lasting
        self.listeners: dict[str, Callable[[], None]] = {}  # by figure, so that a rerun replaces
        self._file = self.folder / f"{notebook.stem}.json"
        self._cells: set[str] = set()

    def meet(self, cell: str) -> None:
        """Note one of the notebook's cells. If it was renamed, that finds its settings."""
        self._cells |= {cell} - {""}
        for file in [] if self._file.exists() or not cell else self.folder.glob("*.json"):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                gone = not (self.folder.parent / f"{file.stem}.ipynb").exists()
                if gone and cell in json.loads(file.read_bytes())["cells"]:
                    file.rename(self._file)

    def read(self) -> dict[str, Any]:
        try:
            stored = json.loads(self._file.read_text(encoding="utf-8"))
            if (stored["format"], stored["version"]) == (FORMAT, VERSION):
                return dict(stored["controls"])
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (ValueError, LookupError, TypeError):
            pass
        raise OSError(0, f"{FOLDER}/{self._file.name} is damaged, or from a later release")

    def keep(self, states: Mapping[str, Any]) -> None:
        """Store these states. None stands for the example, which needs no storing."""
        known = self.read()
        controls = {key: state for key, state in (known | {**states}).items() if state is not None}
        if controls != known:
            head = {"format": FORMAT, "version": VERSION, "cells": sorted(self._cells)}
            self._write(self._file, json.dumps(head | {"controls": controls}, indent=1).encode())

    def upload(self, name: str, content: bytes) -> Path:
        """Keep a file under its own name, in a folder that is named after its content."""
        path = self.folder / "uploads" / digest(content) / Path(name).name
        self._write(path, content)
        return path

    def _write(self, path: Path, content: bytes) -> None:
        replace(self.folder / ".gitignore", b"*\n")
        replace(path, content)


def digest(content: bytes | str) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:10]


def memory() -> Memory | None:
    """That of the notebook in this kernel. A script has none."""
    name = "meeting" if presenting() else os.environ.get("JPY_SESSION_NAME", "")
    return _of(name) if request() else None


@functools.cache
def _of(name: str) -> Memory:
    """If nobody says which notebook this is, its figures still share, until the kernel ends."""
    if name:
        return Memory(Path(name).absolute())
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Memory(Path(folder, "notebook"), lasting=False)
