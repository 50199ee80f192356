"""Opening a journal. A finished one holds its answer, which no later search can change."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from howsure._base.answer import Answer
from howsure._base.result import Drawing, Frame, Result, frame, words_alone
from howsure._run.journal import Journal
from howsure._run.options import PathLike

R = TypeVar("R", bound=Result)


def reopened(journal: Journal, path: PathLike, replay: Callable[[Journal, Path], R]) -> R:
    """The result in a journal. `replay` works it out from the runs, with its figure and its table.

    If this release would not come to the stored verdict from those runs, the stored one stands.
    """
    stored = journal.answer
    if stored is None:
        return replay(journal, Path(path))
    try:
        result = replay(journal, Path(path))
    except ValueError:
        result = None
    if result is not None and result._verdict() == stored["verdict"]:
        return result
    return cast(R, Stored(journal, Path(path)))


@dataclass(frozen=True)
class Stored(Result):
    """An answer as its job gave it. The keys of its verdict, such as `outcome`, are attributes."""

    _kept: Journal
    journal: Path

    @property
    def answer(self) -> Answer:
        assert self._kept.answer
        return Answer.from_dict(self._kept.answer["answer"])

    def _verdict(self) -> dict[str, Any]:
        assert self._kept.answer
        return dict(self._kept.answer["verdict"])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._verdict():
            raise AttributeError(f"The journal's stored answer has no {name}.")
        return self._verdict()[name]

    def to_frame(self) -> Frame:
        """The journal's records."""
        return frame(self._kept.records)

    def _figure(self) -> Drawing:
        return words_alone(self.answer.decision)
