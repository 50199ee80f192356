"""Did this change make anything slower or bigger?

Every run of a trial imports this package to call `track`, so the rest loads only on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from howsure.regression._track import group, needed, seconds, track

if TYPE_CHECKING:
    from howsure.regression.comparison import Comparison
    from howsure.regression.cost import RunsNeeded, runs_needed
    from howsure.regression.driver import compare, load
    from howsure.regression.revisions import compare_revisions, test
    from howsure.regression.saved import compare_files

__all__ = [
    "Comparison",
    "RunsNeeded",
    "compare",
    "compare_files",
    "compare_revisions",
    "group",
    "load",
    "needed",
    "runs_needed",
    "seconds",
    "test",
    "track",
]
_HOMES = {
    "Comparison": "comparison",
    "RunsNeeded": "cost",
    "compare": "driver",
    "compare_files": "saved",
    "compare_revisions": "revisions",
    "load": "driver",
    "runs_needed": "cost",
    "test": "revisions",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
