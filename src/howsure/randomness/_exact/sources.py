"""Noticing when a function takes randomness from somewhere other than the generator it is given."""

import functools
import gc
import pickle
import random
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

_NAMES = {"random", "getrandbits", "urandom", "getrandom"}


def watched(function: Callable[[Any], Any], refuse: Callable[[str], Any]) -> Callable[[Any], Any]:
    """The function, refused as soon as it uses one of Python's generators or the system's."""

    def watch(frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and called.__name__ in _NAMES:
            owner = called.__self__
            if isinstance(owner, random.Random) or getattr(owner, "__name__", "") == "posix":
                refuse("it takes randomness from another source than the rng that it is given")

    @functools.wraps(function)
    def call(rng: Any) -> Any:
        sys.setprofile(watch)
        try:
            return function(rng)
        finally:
            sys.setprofile(profiler)

    profiler = sys.getprofile() if callable(sys.getprofile()) else None
    return call


def generator_watch() -> Callable[[], bool]:
    """Tells whether any generator has been used since, also by native code or another thread."""
    kinds = {random.Random, *np.random.BitGenerator.__subclasses__()}
    generators = [thing for thing in gc.get_objects() if type(thing) in kinds]

    def states() -> list[bytes]:
        return [
            pickle.dumps(getattr(each, "state", None) or each.getstate()) for each in generators
        ]

    before = states()
    return lambda: states() != before
