"""A live figure for a page without Python: its picture and sentence at each slider position."""

import base64
import html
from collections.abc import Callable
from typing import Any, NamedTuple

from PIL import Image

from howsure._base.result import Result
from howsure._display.camera import packed
from howsure._display.controls import Control
from howsure._display.folders import without_folders

MOST = 50  # positions
BUDGET = 1_450_000  # bytes for them all, with their sentences


class Frame(NamedTuple):
    value: str
    sentence: str
    png: bytes


class Frames(NamedTuple):
    """The frames of one slider, which of them is on screen, and the other controls' settings."""

    label: str
    frames: list[Frame]
    now: int
    others: str


def frames(
    control: Control,
    answer: Callable[[str, Any], tuple[Result, Image.Image]],
    others: str,
    most: int,
) -> Frames:
    """Evenly chosen positions, the current one among them. One that has no answer is left out."""
    names, values = [*control.positions()], [*control.positions().values()]
    now, last = names.index(control.text()), len(names) - 1
    even = {round(step * last / max(1, most - 2)) for step in range(most - 1)}
    sentences, images = {}, []
    for place in range(last + 1) if last < most else sorted(even | {now}):
        try:
            result, image = answer(names[place], values[place])
        except Exception:
            if place == now:
                raise
            continue
        sentences[place] = without_folders(result.answer.shareable())
        images.append(image)
    room = BUDGET - sum(2 * len(html.escape(text).encode()) for text in sentences.values())
    found = [
        Frame(without_folders(names[place]), sentences[place], png)
        for place, png in zip(sentences, packed_into(room, images), strict=True)
    ]
    return Frames(control.label, found, list(sentences).index(now), without_folders(others))


def packed_into(room: int, images: list[Image.Image]) -> list[bytes]:
    """The pictures, in as many colours and then pixels as fit in a page."""
    for colors, scale in (128, 1), (32, 1), (16, 1), (16, 0.8), (16, 0.65), (16, 0.5):
        resized = (image.resize([int(scale * side) for side in image.size]) for image in images)
        pictures = [packed(image, colors) for image in resized]
        if sum(len(base64.b64encode(picture)) for picture in pictures) <= room:
            break
    return pictures
