"""A saved notebook shows what was on the screen, and holds no widget that would reopen as an error.

The kernel leaves each live figure's latest outputs in the cache. This module is also a Jupyter
server extension, which puts them in the widget's place whenever a notebook is saved.
"""

import contextlib
import functools
import json
import os
import re
import time
from pathlib import Path
from typing import Any

from howsure._base.private import cache_file, cache_folder

WIDGET = "application/vnd.jupyter.widget-view+json"
FOLDER = "on-screen"
KEPT = 30 * 86400  # seconds


def leave(model_id: str, outputs: list[tuple[dict[str, Any], dict[str, Any]]]) -> None:
    """Say what a widget shows now: the data and the metadata of each output."""
    _sweep(cache_file(FOLDER))
    whole = [{"output_type": "display_data", "data": a, "metadata": b} for a, b in outputs]
    replace(_place(model_id), json.dumps(whole).encode())


def marker() -> tuple[dict[str, str], dict[str, Any]]:
    """Data and metadata of an output that shows nothing, differs each time, and is not saved."""
    return {"text/html": "<span></span>"}, {"howsure": {"changed": time.time()}}


def replace(path: Path, content: bytes) -> None:
    """Write a file so that no reader ever sees a part of it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (part := path.with_name(f".{path.name}.{os.getpid()}")).write_bytes(content)
    part.replace(path)


def _place(model_id: str) -> Path:
    return cache_folder() / FOLDER / re.sub(r"\W", "", model_id)


@functools.cache
def _sweep(folder: Path) -> None:
    """Once in each kernel, forget the figures that were closed long ago."""
    for file in folder.glob("*"):
        with contextlib.suppress(OSError):
            if file.stat().st_mtime < time.time() - KEPT:
                file.unlink()


def keep_pictures(model: dict[str, Any], **_: Any) -> None:
    """Change a notebook that is about to be saved. Other packages' widgets are left alone."""
    for cell in model["content"].get("cells", []) if model["type"] == "notebook" else []:
        if "outputs" in cell:
            cell["outputs"] = [new for old in cell["outputs"] for new in _as_seen(old)]


def _as_seen(output: dict[str, Any]) -> list[dict[str, Any]]:
    if "changed" in output.get("metadata", {}).get("howsure", {}):
        return []
    if WIDGET not in output.get("data", {}) or "howsure" not in output.get("metadata", {}):
        return [output]
    with contextlib.suppress(OSError, ValueError):
        return list(json.loads(_place(output["data"][WIDGET]["model_id"]).read_bytes()))
    del output["data"][WIDGET], output["metadata"]["howsure"]  # It is as the cell first showed it.
    return [output]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(keep_pictures)
