"""What a benchmark file calls. It imports only the standard library."""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Iterator
from typing import SupportsFloat

from howsure._base.tracked import RUN, Seconds, finite
from howsure.regression._timing import per_call

_groups: list[str] = []


def track(
    name: str, value: SupportsFloat, *, unit: str = "", higher_is_better: bool | None = None
) -> None:
    """Report one number from this run: a time, a size, an error. Outside a trial it is printed.

    Parameters
    ----------
    name : str
        What the answer calls it. Track each name once in a run.
    value : float
        Any finite number.
    unit : str
        Such as "s" or "B".
    higher_is_better : bool, optional
        Which way is better, if the unit does not say and the value is not from `seconds`. With no
        direction, a change either way is no pass.

    Examples
    --------
    >>> from howsure import regression
    >>> regression.track("index size", 2048, unit="B")
    index size: 2048 B
    """
    name = "".join([*_groups, str(name)])
    number = finite(name, value)
    if RUN not in os.environ:
        print(f"{name}: {number:.6g} {unit}".rstrip())
        return
    higher = None if higher_is_better is None else bool(higher_is_better)
    if higher is None and isinstance(value, Seconds):
        higher = False
    with open(os.path.join(os.environ[RUN], "values"), "a") as file:
        file.write(json.dumps([name, number, str(unit), higher]) + "\n")


def needed(name: str) -> bool:
    """Whether the trial still needs this value. If it does not, skip the work behind it.

    Parameters
    ----------
    name : str
        The name that `track` gets.

    Returns
    -------
    bool
        False once the value has its verdict. Outside a trial, always True.

    Examples
    --------
    >>> from howsure import regression
    >>> regression.needed("index size")
    True
    """
    return "".join([*_groups, str(name)]) not in _settled()


@contextlib.contextmanager
def group(name: str) -> Iterator[bool]:
    """Put some set-up and its values in a ``with`` block. The values are named "group/value".

    Parameters
    ----------
    name : str
        The group's name.

    Yields
    ------
    bool
        False once every value in the group has its verdict, so that the block can be skipped.

    Examples
    --------
    >>> from howsure import regression
    >>> with regression.group("index") as wanted:
    ...     if wanted:
    ...         regression.track("size", 2048)
    index/size: 2048
    """
    wanted = needed(f"{name}/")
    _groups.append(f"{name}/")
    try:
        yield wanted
    finally:
        _groups.pop()


def seconds(function: Callable[[], object]) -> float:
    """Time a function: the total time of many calls, divided by their number.

    In a trial, the two versions take short turns at these calls, so that both meet the same
    machine. Garbage collection stays on, and the first call is an uncounted warm-up.

    Parameters
    ----------
    function : callable
        It takes no arguments, and does its work before it returns: await a coroutine with
        ``loop.run_until_complete``, and use up a generator with ``list``.

    Returns
    -------
    float
        The mean seconds of a call, over at least 100 calls, or 20 once they take 0.1 s in all. It
        stops after a second, however few they are.

    Examples
    --------
    >>> from howsure import regression
    >>> regression.seconds(lambda: sum(range(100))) > 0
    True
    """
    return Seconds(per_call(function))


@functools.cache
def _settled() -> frozenset[str]:
    if RUN not in os.environ:
        return frozenset()
    with open(os.path.join(os.environ[RUN], "settled")) as file:
        return frozenset(json.load(file))
