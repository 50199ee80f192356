"""A saved notebook shows what was on the screen, and holds no widget that would reopen as an error.

The kernel leaves each live figure's latest outputs in the cache. This module is also a Jupyter
server extension, which puts them in the widget's place whenever a notebook is saved.
"""

import base64
import contextlib
import functools
import io
import json
import os
import re
import textwrap
import time
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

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
    part = path.with_name(f".{path.name}.{os.getpid()}")
    part.write_bytes(content)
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


def settings_in(notebook: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The settings that a notebook's pictures were saved at, by the id of their cell."""
    found: dict[str, dict[str, Any]] = {}
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            ours = output.get("metadata", {}).get("howsure", {})
            if "settings" in ours:
                found.setdefault(cell.get("id", ""), {}).update(ours["settings"])
    return found


def _as_seen(output: dict[str, Any]) -> list[dict[str, Any]]:
    if output.get("data") == {}:
        return []  # A job that proved slow leaves this where its progress was.
    if "changed" in output.get("metadata", {}).get("howsure", {}):
        return []
    if WIDGET not in output.get("data", {}) or "howsure" not in output.get("metadata", {}):
        return [output]
    try:
        seen = list(json.loads(_place(output["data"].pop(WIDGET)["model_id"]).read_bytes()))
    except (OSError, ValueError):
        seen = [output]  # It is as the cell first showed it.
    for each in seen:
        notice = each["metadata"].get("howsure", {}).pop("notice", "")
        if notice and "image/png" in each["data"]:
            each["data"]["image/png"] = _headed(each["data"]["image/png"], notice)
        if each["metadata"].get("howsure") == {}:
            del each["metadata"]["howsure"]
    return seen


def _headed(png: str, notice: str) -> str:
    """The picture under a band of words. As pixels they show anywhere, and nbval skips them."""
    picture = Image.open(io.BytesIO(base64.b64decode(png)))
    lines = textwrap.wrap(notice, picture.width // 9, max_lines=4, placeholder="...")
    band = 14 + 22 * len(lines)
    whole = Image.new("RGB", (picture.width, band + picture.height), "#eeeeee")
    whole.paste(picture, (0, band))
    pen, font = ImageDraw.Draw(whole), ImageFont.load_default(17)
    for place, line in enumerate(lines):
        pen.text((18, 8 + 22 * place), line, "#444444", font)
    file = io.BytesIO()
    whole.save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(keep_pictures)
