"""Noticing when a function takes randomness from somewhere other than the generator it is given."""

import contextlib
import gc
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

_NAMES = {"random", "getrandbits", "urandom", "getrandom"}


@contextlib.contextmanager
def other_sources(refuse: Callable[[str], Any]) -> Iterator[list[str]]:
    """Refuse at once on Python's generators and the system's; list NumPy's when the block ends."""

    def watch(frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and called.__name__ in _NAMES:
            owner = called.__self__
            if isinstance(owner, random.Random) or getattr(owner, "__name__", "") == "posix":
                refuse("it takes randomness from another source than the rng that it is given")

    # NumPy's methods are hidden from a profiler, so its generators' states are compared.
    kinds = set(np.random.BitGenerator.__subclasses__())
    generators = [thing for thing in gc.get_objects() if type(thing) in kinds]
    before = [pickle.dumps(generator.state) for generator in generators]
    used: list[str] = []
    profiler = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield used
    finally:
        sys.setprofile(profiler if callable(profiler) else None)
    if before != [pickle.dumps(generator.state) for generator in generators]:
        used.insert(0, "it takes randomness from NumPy, not from the rng that it is given")
