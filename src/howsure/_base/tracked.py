"""What a benchmark's process shares with its trial. It imports only the standard library."""

import contextlib
import math
from typing import Any, TypedDict

RUN = "HOWSURE_RUN"  # names the folder through which one run and its trial talk
FROM_RUN, TO_RUN = "from-run", "to-run"  # the named pipes in that folder, if it takes turns
LONGEST = 1.0  # seconds, after which no more calls of one function are begun


class Seconds(float):
    """A time that `seconds` measured, and so is known to be better when lower."""


def finite(name: str, value: Any) -> float:
    """A tracked value as a float."""
    with contextlib.suppress(TypeError, OverflowError):
        if math.isfinite(value):  # Text is a TypeError.
            return float(value)
    raise ValueError(f"The value of {name!r} is {value!r:.60}; give a finite number.")


class Turn(TypedDict):
    """The seconds of some calls in a row. `queued` is the part that went in waiting for a core."""

    calls: int
    first: float
    first_queued: float
    rest: float
    rest_queued: float
    helped: float  # the CPU time of other threads and of ended children, in all turns so far


def enough(seconds: float, calls: int) -> bool:
    """Whether a function has been called enough to meet the costs that only some calls pay."""
    return (calls >= 100 and seconds >= 0.03) or (calls >= 20 and seconds >= 0.1)
