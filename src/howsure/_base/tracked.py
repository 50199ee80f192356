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


class Batch(TypedDict):
    """The seconds that some calls in a row took, and two parts of that time."""

    seconds: float
    working: float  # on a core
    queued: float  # ready to work, behind another thread of this machine


class Turn(TypedDict):
    calls: int
    first: Batch  # of one call
    rest: Batch
    blocked: bool  # whether the thread may have slept, or waited for a lock or for I/O
    helped: float  # the CPU time of other threads and of ended children, in all turns so far


def enough(seconds: float, calls: int) -> bool:
    """Whether a function has been called enough to meet the costs that only some calls pay."""
    return (calls >= 100 and seconds >= 0.06) or (calls >= 20 and seconds >= 0.1)
