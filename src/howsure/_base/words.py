"""Numbers as a maintainer would say them."""

import math
import os
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, Context, Decimal
from functools import partial
from typing import SupportsFloat

EXIT_CODES_ALONE = (
    "Only exit codes were counted: the command does not show which tests it ran or retried."
)
_SCALES = [(1e12, "trillion"), (1e9, "billion"), (1e6, "million")]


def percent(chance: SupportsFloat, *, certain: bool = True) -> str:
    """A percentage that never rounds a doubt away: only 0 is 0% and only 1 is 100%.

    Pass `certain=False` for a chance that is below 1 even where its float is not.

    >>> [percent(p) for p in (0.05, 0.98124, 0.999999996, 0.00012, 1 - 1e-14, 1)]
    ['5%', '98.1%', '99.9999996%', '0.012%', 'over 99.9999999999%', '100%']
    """
    p = float(chance)
    if 0 < 1 - p < 1e-12 or (p >= 1 and not certain):
        return "over 99.9999999999%"
    if 0 < p < 1e-12:
        return "under 0.0000000001%"
    places = 1
    if 0 < p < 0.01:
        places = -1 - math.floor(math.log10(p))
    elif 0.999 < p < 1:
        places = -2 - math.floor(math.log10(1 - p) + 1e-6)
    return f"{100 * p:.{places}f}".rstrip("0").removesuffix(".") + "%"


def typed_percent(chance: SupportsFloat) -> str:
    """A percentage that the user chose, with every digit kept.

    >>> typed_percent(0.9525)
    '95.25%'
    """
    return f"{(Decimal(str(float(chance))) * 100).normalize():f}%"


def doubt(confidence: float) -> float:
    """What a confidence leaves over, without the subtraction's rounding error.

    >>> doubt(0.95)
    0.05
    """
    return round(1 - confidence, 15)


def rounded(number: float) -> str:
    """Two significant digits, with large numbers in words.

    >>> [rounded(x) for x in (3.12e9, 85_600, 12.4, 0.256, 999_999, 4e20)]
    ['3.1 billion', '86,000', '12', '0.26', '1 million', '4e+20']
    """
    number = float(f"{number:.2g}")
    if number < 1e15:
        for size, word in _SCALES:
            if number >= size:
                return f"{number / size:g} {word}"
    return f"{number:,.0f}" if 10 <= number < 1e6 else f"{number:g}"


def rounded_up(number: float) -> float:
    """An upper bound in two significant digits.

    >>> rounded_up(0.04912)
    0.05
    """
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{number:.12g}"))


def beside(chance: float, target: SupportsFloat) -> str:
    """A percentage with enough digits to tell it from a target that it does not equal.

    >>> beside(0.94999, 0.95)
    '94.999%'
    """
    texts = (f"{100 * chance:.{places}f}" for places in range(2, 14))
    apart = (text for text in texts if float(text) != round(100 * float(target), 12))
    return f"{next(apart, f'{100 * chance:.2f}')}%"


def how_often(chance: float, *, bound: bool = False, of: str = "run") -> str:
    """How often something happens; with `bound`, the chance is an upper bound.

    >>> how_often(3.2e-10), how_often(0.25), how_often(0.001, bound=True)
    ('about once in 3.1 billion runs', 'in 25% of runs', 'at most once in 1,000 runs')
    """
    if chance < 1e-15:
        return f"less than once in 1,000 trillion {of}s"
    if chance >= 0.01 and bound:
        return f"in at most {percent(min(1, math.ceil(1000 * chance - 1e-9) / 1000))} of {of}s"
    if chance >= 0.01:
        return f"in {percent(chance, certain=False)} of {of}s"
    if bound:
        return f"at most once in {one_in(chance)} {of}s"
    return f"about once in {rounded(1 / chance)} {of}s"


def one_in(chance: float) -> str:
    """The n of "1 time in n", rounded toward more often so that a bound stays true.

    >>> one_in(0.01), one_in(0.015), one_in(1e-9)
    ('100', '66', '1 billion')
    """
    step = 10 ** (math.floor(1e-9 - math.log10(chance)) - 1)
    return rounded(math.floor(1 / chance / step + 1e-9) * step)


def duration(minutes: float) -> str:
    """A time in the unit that suits it.

    >>> [duration(minutes) for minutes in (0.5, 47.2, 600)]
    ['30 seconds', '47 minutes', '10 hours']
    """
    size, unit = (
        (1 / 60, "second") if minutes < 1.5 else (1, "minute") if minutes < 100 else (60, "hour")
    )
    number = rounded(minutes / size)
    return f"{number} {unit}" if number == "1" else f"{number} {unit}s"


def count(number: int, noun: str) -> str:
    """A number with its noun.

    >>> count(1, "check"), count(2000, "check")
    ('1 check', '2,000 checks')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 5, last: str = "and") -> str:
    """Items in running text.

    >>> listed("abc"), listed("abcdefgh", most=2)
    ('a, b and c', 'a, b and 6 more')
    """
    names = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else list(items)
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def shortened(text: str, most: int = 60) -> str:
    """Text cut to a length that fits a sentence or a label."""
    return text if len(text) <= most else text[: most - 1] + "…"


def elided(name: str, most: int = 60) -> str:
    """A name cut in the middle, for names tend to differ at the end."""
    return name if len(name) <= most else f"{name[: most // 4]}…{name[most // 4 + 1 - most :]}"


def told_apart(names: Sequence[str], most: int = 60) -> list[str]:
    """Names cut to a length, so that those which differ still do.

    What they all share goes first. If that is not enough, each gets its place in the list.

    >>> told_apart([f"https://shop.example/{page}/index.html" for page in ("cart", "help")], 12)
    ['…/cart/…', '…/help/…']
    """
    if max(map(len, names), default=0) <= most:
        return list(names)
    ways: list[Callable[[Sequence[str]], list[str]]] = [_own_words, _own_letters, list]
    if most >= 30:
        ways = [list, _own_words, partial(_among_alike, most), _own_letters]
    for way in ways:  # Where there is room, a name is best known by its two ends.
        cut = [elided(name, most) for name in way(names)]
        if len(set(cut)) == len(set(names)) and "…" not in cut:
            return cut
    room = max(2, most - len(f" #{len(names)}"))
    return [f"{elided(name, room)} #{place}" for place, name in enumerate(names, 1)]


def _among_alike(most: int, names: Sequence[str]) -> list[str]:
    """The names, of which those that would be cut alike keep their ends and what differs."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(elided(name, most), []).append(name)
    own = {name: name for name in names}
    for group in (group for group in groups.values() if len(group) > 1):
        for name, words in zip(group, _own_words(group), strict=True):
            middle = elided(words.strip("…"), most // 2 - 2)
            own[name] = f"{name[: most // 4]}…{middle}…{name[-(most // 4) :]}"
    return [own[name] for name in names]


def _own_words(names: Sequence[str]) -> list[str]:
    """Each name without the words that all of them have."""
    shared = set.intersection(*(set(re.findall(r"[^\W_]+", name)) for name in names))
    marked = (re.sub(r"[^\W_]+", lambda w: "…" if w[0] in shared else w[0], name) for name in names)
    return [re.sub(r"…[\W_]*…", "…", name) for name in marked]


def _own_letters(names: Sequence[str]) -> list[str]:
    """Each name without the start and the end that all of them have."""
    start = len(os.path.commonprefix(names))  # noqa: RUF071
    end = len(os.path.commonprefix([name[start:][::-1] for name in names]))  # noqa: RUF071
    before = "…" if start else ""
    after = "…" if end else ""
    return [before + name[start : len(name) - end] + after for name in names]


def quoted(value: object) -> str:
    """A user's value as it appears in a message; NumPy's scalars read as plain numbers."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    return elided(repr(value))
