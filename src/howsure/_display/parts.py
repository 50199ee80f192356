"""What a page is made of, as the templates in `web` want it: prose, figures and results."""

import io
import platform
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, ClassVar

from matplotlib.figure import Figure

from howsure._base.answer import Answer
from howsure._base.result import Result
from howsure._display.camera import Camera
from howsure._display.folders import without_folders
from howsure._display.style import DPI, described, drawing_quickly, picture

if TYPE_CHECKING:
    from howsure._display.frames import Frames


@dataclass(frozen=True)
class Prose:
    """The user's Markdown."""

    kind: ClassVar[str] = "prose"
    text: str


@dataclass(frozen=True)
class OwnFigure:
    """A figure that the user drew."""

    kind: ClassVar[str] = "figure"
    figure: Figure
    question: str = ""

    @property
    def png(self) -> bytes:
        file = io.BytesIO()
        with drawing_quickly():
            self.figure.savefig(
                file, format="png", dpi=DPI, bbox_inches="tight", metadata={"Software": None}
            )
        return file.getvalue()

    @property
    def alt(self) -> str:
        return f"Figure: {described(self.figure) or 'a graph with no title'}"


@dataclass(frozen=True)
class Part:
    """One result, with a slider if it is to move."""

    kind: ClassVar[str] = "result"
    result: Result
    question: str = ""  # the user's own, in place of the result's
    slider: "Frames | None" = None
    verbatim: bool = False

    @cached_property
    def answer(self) -> Answer:
        answer = self.result._for_a_page()
        answer = replace(answer, question=self.question or answer.question)
        if self.verbatim:
            return answer
        return replace(
            answer,
            decision=without_folders(answer.decision),
            risk=without_folders(answer.risk),
            notes=tuple(map(without_folders, answer.notes)),
            listing=without_folders(answer.listing),
            details=without_folders(answer.details),
        )

    @property
    def words(self) -> str:
        """All that a notebook's cell says of it, but for commands and their output."""
        return without_folders(self.result.answer.shareable())

    @property
    def remarks(self) -> str:
        return self.answer.remarks()

    @property
    def details(self) -> str:
        blocks = [self.answer.listing, self.answer.details]
        if self.verbatim:
            blocks += [self.answer.verbatim, self.answer.commands()]
        return "\n\n".join(block for block in blocks if block)

    @property
    def seed(self) -> int | None:
        return getattr(self.result, "seed", None)

    @cached_property
    def _figure(self) -> Figure:
        return self.result.plot()

    @property
    def png(self) -> bytes:
        return picture(self._figure)

    def narrow_png(self) -> bytes:
        return Camera(narrow=True).png(self.result.plot)

    @property
    def alt(self) -> str:
        return f"Figure: {without_folders(described(self._figure)) or self.answer.decision}"


def versions() -> str:
    """What wrote the page."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("howsure", "numpy", "scipy"))
    return f"Written with {libraries} and Python {platform.python_version()}."
