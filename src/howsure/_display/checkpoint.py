"""A blank figure that can be had again, for making its axes and ticks is half of a redraw."""

import enum
from typing import Any

import numpy as np
from matplotlib import RcParams
from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

NOT_ITS_OWN = FigureCanvasBase, RcParams, enum.Enum, type


class Checkpoint:
    """Notes every field of a figure and its parts, so that any drawing at all can be undone."""

    def __init__(self, figure: Figure) -> None:
        self.figure, self.axes = figure, figure.axes
        self._rulers = [axis for axes in self.axes for axis in (axes.xaxis, axes.yaxis)]
        self._note()

    def restore(self) -> None:
        """Make the figure as it was, but with as many ticks ready as the last drawing needed."""
        needed = self._ticks()
        for axes in self.figure.axes:
            if axes not in self.axes:
                self.figure.delaxes(axes)
        for axes in self.axes:  # Matplotlib lists twins outside the figure.
            for group in axes._twinned_axes, *axes._shared_axes.values():  # type: ignore[attr-defined]
                group.remove(axes)
        for whole, parts in self._unordered:
            whole.clear()
            whole.update(parts)
        for row, items in self._ordered:
            row[:] = items
        ready = self._ticks()
        for axis, (major, minor) in zip(self._rulers, needed, strict=True):
            axis.get_major_ticks(major)
            axis.get_minor_ticks(minor)
        if self._ticks() != ready:
            self._note()

    def _ticks(self) -> list[tuple[int, int]]:
        return [(len(axis.majorTicks), len(axis.minorTicks)) for axis in self._rulers]

    def _note(self) -> None:
        self._unordered: list[tuple[Any, Any]] = []
        self._ordered: list[tuple[Any, Any]] = []
        self._ticks()  # The first of each row is made when it is asked for.
        seen: set[int] = set()
        waiting: list[Any] = [self.figure]
        while waiting:
            part = waiting.pop()
            if part is None or isinstance(part, str | int | float) or id(part) in seen:
                continue
            seen.add(id(part))
            if isinstance(part, NOT_ITS_OWN):
                continue
            if isinstance(part, dict | set):
                self._unordered.append((part, part.copy()))
                waiting.extend(part.values() if isinstance(part, dict) else ())
            elif isinstance(part, list):
                self._ordered.append((part, part.copy()))
                waiting.extend(part)
            elif isinstance(part, tuple):
                waiting.extend(part)
            elif isinstance(part, np.ndarray):
                if part.ndim and part.flags.writeable:
                    self._ordered.append((part, part.copy()))
            elif isinstance(part, Artist) or type(part).__module__.startswith("matplotlib."):
                waiting.append(getattr(part, "__dict__", None))
