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
# Without scripts the slider stays hidden, and the list below it gives every position's sentence.
SCRIPT = """
for (const figure of document.querySelectorAll(".moving")) {
  const slider = figure.querySelector("input"), frames = [...figure.querySelectorAll(".frame")];
  slider.parentNode.hidden = false;
  (slider.oninput = () => {
    frames.forEach((frame, place) => frame.hidden = place != slider.value);
    const text = frames[slider.value].dataset.value;
    slider.setAttribute("aria-valuetext", figure.querySelector("output").value = text);
  })();
}
"""


class Frame(NamedTuple):
    value: str
    sentence: str
    image: Image.Image


class Frames(NamedTuple):
    """The frames of one slider, which of them is on screen, and the other sliders' settings."""

    label: str
    frames: list[Frame]
    now: int
    others: list[tuple[str, str]]

    def as_html(self) -> str:
        e, pictures = html.escape, _within_budget(self.frames)
        lines = [
            f'<div class="moving"><label hidden>{e(self.label)}: <output></output>',
            f'<input type="range" aria-label="{e(self.label)}" autocomplete="off" min="0" '
            f'max="{len(self.frames) - 1}" value="{self.now}"></label><div aria-live="polite">',
        ]
        for place, (frame, data) in enumerate(zip(self.frames, pictures, strict=True)):
            hidden = " hidden" * (place != self.now)
            lines.append(
                f'<div class="frame" data-value="{e(frame.value)}"{hidden}>'
                f'<img alt="The figure at {e(frame.value)}" src="data:image/png;base64,{data}">'
                f"<p>{e(frame.sentence)}</p></div>"
            )
        settings = listed([f"{label}: {value}" for label, value in self.others], 20)
        rows = (f"<dt>{e(frame.value)}<dd>{e(frame.sentence)}" for frame in self.frames)
        lines += [
            "</div>" + f"<p class=fixed>Held as they were set: {e(settings)}.</p>" * bool(settings),
            f"<details><summary>{e(self.label)}: every position</summary><dl>{''.join(rows)}</dl>",
            "</details></div>",
        ]
        return "\n".join(lines)


def frames(
    control: Control, answer: Callable[[Any], Result], others: list[tuple[str, str]]
) -> Frames:
    """Evenly chosen positions, the current one among them. One that has no answer is left out."""
    positions, camera = [*control.positions().items()], Camera(narrow=True)
    now, last = [value for _, value in positions].index(control.read()), len(positions) - 1
    even = {round(step * last / (MOST - 2)) for step in range(MOST - 1)}
    found = {}
    for place in range(last + 1) if last < MOST else sorted(even | {now}):
        with contextlib.suppress(ValueError):
            result = answer(positions[place][1])
            found[place] = Frame(positions[place][0], result._shareable(), camera.shot(result.plot))
    return Frames(control.label, [*found.values()], [*found].index(now), others)


def _within_budget(frames: list[Frame]) -> list[str]:
    """The pictures, in as many colours and then pixels as fit."""
    room = BUDGET - sum(2 * len(html.escape(frame.sentence).encode()) for frame in frames)
    for colors, scale in (128, 1), (32, 1), (16, 1), (16, 0.8), (16, 0.65), (16, 0.5):
        images = (f.image.resize([int(scale * side) for side in f.image.size]) for f in frames)
        pictures = [base64.b64encode(packed(image, colors)).decode() for image in images]
        if sum(map(len, pictures)) <= room:
            break
    return pictures
