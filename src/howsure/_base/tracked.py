"""What a benchmark's process shares with its trial. It imports only the standard library."""

import contextlib
import math
from typing import Any

RUN = "HOWSURE_RUN"  # names the folder through which one run and its trial talk


class Seconds(float):
    """A time that `seconds` measured, and so is known to be better when lower."""


def finite(name: str, value: Any) -> float:
    """A tracked value as a float."""
    with contextlib.suppress(TypeError, OverflowError):
        if math.isfinite(value):  # Text is a TypeError.
            return float(value)
    raise ValueError(f"The value of {name!r} is {value!r:.60}; give a finite number.")
