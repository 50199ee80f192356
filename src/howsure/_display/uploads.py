"""The control that takes the user's own table: uploaded, or typed."""

import contextlib
import html
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd

from howsure._base.words import listed
from howsure._display.controls import BOX, Control, row
from howsure._display.memory import digest, memory, scratch
from howsure._read.sources import read_source

PathLike = str | os.PathLike[str]
LIMIT = "Up to 1 GB, or 10 MB if Jupyter was started without the notebooks' jupyter_config.py"
EDITABLE = 100_000  # bytes
_KEPT_IN = re.compile(r"""[^\s'"(]*\.howsure[/\\]uploads[/\\][0-9a-f]+[/\\]""")


class Upload(NamedTuple):
    name: str
    content: bytes
    kept: str = ""  # its path, from the notebook's folder

    def opened(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


class TableInput(Control):
    """A table to upload or, if it starts as several lines of text, to type. The latest counts.

    If it starts as a list, it takes several files at once and its value is a list. If it starts as
    None, so does its value.
    """

    def __init__(self, label: str, start: PathLike | list[PathLike] | None) -> None:
        self.label, self._several, self.shared = label, isinstance(start, list), f"{label} {start}"
        given = start if isinstance(start, list) else [start] if start else []
        self._paths = [Path(path) for path in given if "\n" not in str(path)]
        self._text = "" if self._paths or not given else str(given[0])
        self.uploads: list[Upload] = []
        # Its own button would count the files that it holds, which is none. The page presses it.
        self.upload = widgets.FileUpload(multiple=self._several, layout={"display": "none"})
        self.upload.description = ""
        button = widgets.Button(
            description="Upload", icon="upload", tooltip=LIMIT, layout={"width": BOX}
        ).add_class("howsure-upload")
        self.status = widgets.HTML(layout={"flex": "1 1 160px", "overflow": "hidden"})
        self.area = widgets.Textarea(
            self._text,
            rows=min(8, self._text.count("\n") + 2),
            continuous_update=False,
            tooltip=label,
            layout={"flex": "1 1 160px", "min_width": "0"},
        )
        self.upload.observe(self._uploaded, "value")
        self.area.observe(self._typed, "value")
        self.widget = row(label, self.area if self._text else self.status, button, self.upload)
        if self._text:
            self.widget = widgets.VBox([self.widget, row("", self.status)])
        self._describe()

    def read(self) -> Any:
        typed = [Upload(self.label, self.area.value.encode())] if self._text else []
        sources = [*map(self._source, self.uploads or typed)] or self._paths
        return sources if self._several else next(iter(sources), None)

    def _source(self, file: Upload) -> Any:
        return file.opened()

    def setting(self) -> str | list[str] | None:
        """Its text, or the files' paths."""
        if self._text and not self.uploads:
            text = str(self.area.value)
            return text if "\n" in text else text + "\n"  # One line would be taken for a path.
        kept = memory()
        lasting = kept and kept.lasting
        names = [(lasting and file.kept) or file.name for file in self.uploads]
        names = names or [*map(str, self._paths)]
        return names if len(names) > 1 else next(iter(names), None)

    def state(self) -> dict[str, Any] | None:
        if self.uploads:
            return {"files": [file.kept or digest(file.content) for file in self.uploads]}
        return None if self.area.value == self._text else {"text": self.area.value}

    def restore(self, state: dict[str, Any] | None) -> None:
        state, kept = state or {}, memory()
        names = state.get("files", [])
        if kept and names:
            paths = [kept.folder.parent / name for name in names]
            self._take(
                [Upload(p.name, p.read_bytes(), n) for p, n in zip(paths, names, strict=True)]
            )
        else:
            self._take([], state.get("text", self._text))

    def say(self, text: str) -> None:
        self.status.value = f'<div style="line-height:1.25">{html.escape(text)}</div>'

    def _describe(self) -> None:
        if self.uploads:
            self.say(f"Using {listed([file.name for file in self.uploads], 1)}")
        elif self.area.value != self._text:
            self.say("Using what you typed.")
        elif self._text:
            self.say("Click outside the box to apply what you type.")
        else:
            self.say(listed([path.name for path in self._paths], 1) or "None yet")

    def _take(self, uploads: list[Upload], text: str = "") -> None:
        with self.unwatched():
            editable = self._text and len(uploads) == 1 and len(uploads[0].content) < EDITABLE
            self.area.value = _as_text(uploads[0]) if editable else text
        self.uploads = uploads
        self._describe()
        self.changed()

    def _uploaded(self, _: object) -> None:
        files = self.upload.value
        if files:
            self.upload.value = ()  # Or the page would not send a changed file of the same name.
            self._take([_kept(Upload(file["name"], bytes(file["content"]))) for file in files])

    def _typed(self, _: object) -> None:
        self.uploads = []
        self._describe()
        self.changed()


class FileInput(TableInput):
    """A file for the user's own function, which gets an upload as it got the example: as a Path."""

    def _source(self, file: Upload) -> Path:
        kept, here = memory(), Path.cwd()
        path = kept.folder.parent / file.kept if kept and file.kept else None
        if path is None or not path.is_file():
            path = scratch().upload(file.name, file.content)
        return path.relative_to(here) if path.is_relative_to(here) else path


def by_upload_names(text: str) -> str:
    """The text, with each upload under the name that its user knows."""
    return _KEPT_IN.sub("", text)


def listing(start: PathLike | Sequence[PathLike]) -> list[PathLike]:
    """One start or several, for a `TableInput` that takes several files."""
    return [start] if isinstance(start, str | os.PathLike) else list(start)


def _kept(upload: Upload) -> Upload:
    kept = memory()
    if kept:
        with contextlib.suppress(OSError):  # The live figure says that nothing can be kept.
            path = kept.upload(upload.name, upload.content)
            return upload._replace(kept=str(path.relative_to(kept.folder.parent)))
    return upload


def _as_text(upload: Upload) -> str:
    """A file as text for the box; of a workbook, its fullest sheet."""
    with contextlib.suppress(Exception):  # Reading it for the answer says what is wrong.
        content = read_source(upload.opened())[1]
        if isinstance(content, str):
            return content
        sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=str, na_filter=False)
        return max(sheets.values(), key=lambda s: s.size).to_csv(header=False, index=False)
    return ""
