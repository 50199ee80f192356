"""Is a shuffle fair? It has too many orders to count, so places and neighbours are counted.

See "Shuffles" in docs/randomness-methods.md.
"""

import logging
import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from howsure._base.arguments import function_of
from howsure._base.words import count, how_often, quoted
from howsure._stats.arrays import Counts
from howsure._stats.distributions import plain
from howsure.randomness._bounds.design import DEFAULT_DRAWS
from howsure.randomness._bounds.multinomial import Box, quantiles
from howsure.randomness._shared.examples import Example
from howsure.randomness._shared.limits import MAX_DRAWS, error_rate, too_fine

MOST_ITEMS = 200  # The time grows with the square of their number.
MOST_MOVED = 10**7  # items, in the shuffles that the default spends on a finer blind spot
LOOKS = 32  # so that a bad shuffle fails early, and few shuffles are held at once


def assert_shuffle(
    shuffle: Callable[[list[Any]], Any],
    items: Iterable[Any],
    *,
    tolerance: float | None = None,
    false_alarm: float = 1e-9,
    miss: float = 1e-9,
) -> None:
    """Fail a test unless a shuffle puts each item in each place, and after each other, evenly.

    Each of those has a chance of 1 in the number of items. A deck of 52 takes about 190,000
    shuffles. A pattern among three or more items, or from one shuffle to the next, may go
    unnoticed. So may a generator that has too few states to reach every order.

    Parameters
    ----------
    shuffle : callable
        A function that takes a list, and shuffles it in place or returns the new order. Each call
        gets a fresh copy of `items`.
    items : iterable
        From 2 to 200 different things, such as ``range(52)``.
    tolerance : float, optional
        How far one of those chances may be off. Without it, n items get a million shuffles, or
        10 million / n if that is fewer; and always enough to catch swapping each item with any
        other.
    false_alarm : float, default 1e-9
        How often a fair shuffle may fail. The default is once in a billion runs.
    miss : float, default 1e-9
        How often a shuffle that is off by `tolerance` may get by.

    Returns
    -------
    None
        It returns only if the shuffle passes, and then logs the false-alarm rate and the blind spot
        to the logger ``howsure`` at level INFO.

    Raises
    ------
    AssertionError
        If a count is out of bounds, or the shuffle loses, repeats or changes an item.

    Examples
    --------
    >>> from howsure import randomness
    >>> import random
    >>> randomness.assert_shuffle(random.Random(0).shuffle, "ABCDE", tolerance=0.05)
    """
    __tracebackhide__ = True  # for pytest
    function_of("shuffle", shuffle, "a list of the items")
    deck = list(items) if isinstance(items, Iterable) else [items]
    places = _places(deck)
    n, rate = len(deck), error_rate("false_alarm", false_alarm)
    off = 1 / (3 * n + 20) if tolerance is None else error_rate("tolerance", tolerance)
    level = rate / (LOOKS * 2 * n * (2 * n - 1))  # for each look, side and count
    miss = error_rate("miss", miss)
    step = _step(n, level, off, miss)
    if tolerance is None:
        step = max(step, min(DEFAULT_DRAWS, MOST_MOVED // n) // LOOKS)
    last = _box(n, LOOKS * step, level)
    example = Example(1 / n, last.upper[0] / last.draws, last.unnoticed(miss)[1][0])
    unseen = example.could_pass("puts an item in one place, or right after another,", "runs")
    alarm = f"The test fails a fair shuffle {how_often(rate, bound=True)}."
    counts = np.zeros((2, n, n), dtype=np.int64)  # [0, item, place] and [1, item, the next item]
    for draws in range(step, LOOKS * step + 1, step):
        orders = np.array([_order(shuffle, deck, places) for _ in range(step)])
        np.add.at(counts[0], (orders, np.arange(n)), 1)
        np.add.at(counts[1], (orders[:, :-1], orders[:, 1:]), 1)
        np.fill_diagonal(counts[1], draws // n)  # No item follows itself.
        box = _box(n, draws, level)
        if box.broken(counts).any():
            raise AssertionError(f"{_fault(deck, counts, box)} {alarm}")
    logging.getLogger("howsure").info(
        f"Passed: {count(LOOKS * step, 'shuffle')} of {n} items stayed within bounds. {alarm} "
        f"Blind spot: a shuffle that {unseen}, and so could any pattern among three or more items, "
        "or from one shuffle to the next."
    )


def _key(item: Any) -> Hashable:
    key: Hashable = plain(item)
    try:
        hash(key)
    except TypeError:
        return repr(item)
    return key


def _places(deck: list[Any]) -> dict[Hashable, int]:
    if not 2 <= len(deck) <= MOST_ITEMS:
        raise ValueError(
            f"items has {count(len(deck), 'item')}; give from 2 to {MOST_ITEMS}, such as range(52)."
        )
    places = {_key(item): place for place, item in enumerate(deck)}
    if len(places) < len(deck):
        raise ValueError("items has repeats; give items that can be told apart, such as range(52).")
    return places


def _box(n: int, draws: int, level: float) -> Box:
    """The bounds of a count whose chance is 1 in n."""
    return Box(draws, *quantiles(draws, np.array([1 / n]), level))


def _blind(n: int, draws: int, level: float, miss: float) -> float:
    """How far a chance of 1 in n may be off and still keep its bounds."""
    return float(np.abs(np.array(_box(n, draws, level).unnoticed(miss)) - 1 / n).max())


def _step(n: int, level: float, tolerance: float, miss: float) -> int:
    """The shuffles from look to look, so that the last look's blind spot is under the tolerance."""
    step = 1
    while LOOKS * step <= MAX_DRAWS:
        if _blind(n, LOOKS * step, level, miss) < tolerance:
            return step
        step = math.ceil(1.04 * step)
    raise too_fine(tolerance, "shuffles")


def _order(
    shuffle: Callable[[list[Any]], Any], deck: list[Any], places: dict[Hashable, int]
) -> Any:
    """One shuffle, as the place in the deck from which each item came."""
    __tracebackhide__ = True
    copy = deck.copy()
    result = shuffle(copy)
    if result is not None and not isinstance(result, Iterable):
        raise ValueError(f"shuffle returned {quoted(result)}; return the new order, or None.")
    shuffled = copy if result is None else list(result)
    try:
        order: list[Any] = [places[item] for item in shuffled]
    except (KeyError, TypeError):
        order = [places.get(_key(item)) for item in shuffled]
    if len(order) != len(deck) or len(set(order) - {None}) != len(deck):
        lost = [item for place, item in enumerate(deck) if place not in order]
        fault = f"lost {quoted(lost[0])}" if lost else "added an item"
        raise AssertionError(f"Failed: the shuffle {fault}, and gave {quoted(plain(shuffled))}.")
    return order


def _fault(deck: list[Any], counts: Counts, box: Box) -> str:
    broken, expected = box.broken(counts), box.draws / len(deck)
    off = np.where(broken, abs(counts - expected), 0)
    kind, item, other = np.unravel_index(off.argmax(), counts.shape)
    where = f"right before {quoted(deck[other])}" if kind else f"at index {other}"
    return (
        f"Failed: {count(broken.sum(), 'count')} out of bounds in {count(box.draws, 'shuffle')}. "
        f"{quoted(deck[item])}, which starts at index {item}, came {where} in "
        f"{counts[kind, item, other]:,} of them; expected {expected:,.1f} (allowed "
        f"{box.lower[0]:,} to {box.upper[0]:,})."
    )
