"""A live figure for a page without Python: its picture and sentence at each slider position."""

import base64
import contextlib
import html
from collections.abc import Callable
from typing import Any, NamedTuple

from PIL import Image

from howsure._base.result import Result
from howsure._base.words import listed
from howsure._display.camera import Camera, packed
from howsure._display.controls import Control

MOST = 50  # positions
BUDGET = 1_450_000  # bytes for them all, with their sentences


class Frame(NamedTuple):
    value: str
    sentence: str
    png: bytes


class Frames(NamedTuple):
    """The frames of one slider, which of them is on screen, and the other sliders' settings."""

    label: str
    frames: list[Frame]
    now: int
    others: str


def frames(
    control: Control, answer: Callable[[Any], Result], others: list[tuple[str, str]]
) -> Frames:
    """Evenly chosen positions, the current one among them. One that has no answer is left out."""
    positions = list(control.positions().items())
    now = [value for _, value in positions].index(control.read())
    last = len(positions) - 1
    even = {round(step * last / (MOST - 2)) for step in range(MOST - 1)}
    camera = Camera(narrow=True)
    sentences, images = {}, []
    for place in range(last + 1) if last < MOST else sorted(even | {now}):
        with contextlib.suppress(ValueError):
            result = answer(positions[place][1])
            images.append(camera.shot(result.plot))
            sentences[place] = result.answer.shareable()
    room = BUDGET - sum(2 * len(html.escape(text).encode()) for text in sentences.values())
    found = [
        Frame(positions[place][0], sentences[place], png)
        for place, png in zip(sentences, _packed_into(room, images), strict=True)
    ]
    settings = listed([f"{label}: {value}" for label, value in others], 20)
    return Frames(control.label, found, list(sentences).index(now), settings)


def _packed_into(room: int, images: list[Image.Image]) -> list[bytes]:
    """The pictures, in as many colours and then pixels as fit in a page."""
    for colors, scale in (128, 1), (32, 1), (16, 1), (16, 0.8), (16, 0.65), (16, 0.5):
        resized = (image.resize([int(scale * side) for side in image.size]) for image in images)
        pictures = [packed(image, colors) for image in resized]
        if sum(len(base64.b64encode(picture)) for picture in pictures) <= room:
            break
    return pictures
