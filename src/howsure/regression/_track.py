"""What a benchmark file calls. It imports only the standard library."""

import contextlib
import functools
import json
import os
import timeit
from collections.abc import Callable, Iterator
from typing import SupportsFloat

from howsure._base.tracked import RUN, finite

_groups: list[str] = []


def track(
    name: str, value: SupportsFloat, *, unit: str = "", higher_is_better: bool = False
) -> None:
    """Report one number from this run: a time, a size, an error. Outside a trial it is printed."""
    name = "".join([*_groups, str(name)])
    number = finite(name, value)
    if RUN not in os.environ:
        print(f"{name}: {number:.6g} {unit}".rstrip())
        return
    with open(os.path.join(os.environ[RUN], "values"), "a") as file:
        file.write(json.dumps([name, number, str(unit), bool(higher_is_better)]) + "\n")


def needed(name: str) -> bool:
    """False once the trial has settled this value, so that the work behind it can be skipped."""
    return "".join([*_groups, str(name)]) not in _settled()


@contextlib.contextmanager
def group(name: str) -> Iterator[bool]:
    """Scope some set-up and its values, which are named "group/value".

    `with group("index") as wanted:` gives False once every value in the group is settled.
    """
    wanted = needed(f"{name}/")
    _groups.append(f"{name}/")
    try:
        yield wanted
    finally:
        _groups.pop()


def seconds(function: Callable[[], object]) -> float:
    """The time of one call: the best of up to seven batches, each of half a millisecond or more."""
    timer, calls = timeit.Timer(function), 1
    while (first := timer.timeit(calls)) < 0.0005:
        calls *= 2
    return min([first, *timer.repeat(min(6, int(0.2 / first)), calls)]) / calls


@functools.cache
def _settled() -> frozenset[str]:
    if RUN not in os.environ:
        return frozenset()
    with open(os.path.join(os.environ[RUN], "settled")) as file:
        return frozenset(json.load(file))
