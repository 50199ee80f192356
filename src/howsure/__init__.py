"""How sure can a software team be? Import a topic: `from howsure import sizing`.

The public names are `report`, and those in each topic's `__all__` and its `explorers.__all__`.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from howsure._display.report import report

__all__ = ["report"]


def __getattr__(name: str) -> Any:
    """Loads `report` on first use, for every run of a benchmark imports this package."""
    if name != "report":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from howsure._display.report import report

    return report
