"""What the figures of randomness share."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes

from howsure._base.words import told_apart
from howsure._display.style import key, plain


def labels(names: Iterable[Any], most: int = 24) -> list[str]:
    """Names that fit a figure, and can still be told apart."""
    return [plain(name, len(name)) for name in told_apart([*map(str, names)], most)]


def key_on_top(axes: Axes) -> None:
    """Name the marks in a row above the data, where no line can cross the names."""
    low, high = axes.get_ylim()
    axes.set_ylim(0 if axes.dataLim.y0 >= 0 else low, high + 0.2 * (high - min(low, 0)))
    key(axes)
