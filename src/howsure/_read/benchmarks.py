"""One measurement: its value in base units, and which way is better."""

import functools
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from howsure._base.tracked import finite
from howsure._base.vocabulary import unit_of

_HINTS = [  # Words in a name, and whether they are better when higher. The first that fits counts.
    (r"(?:throughput|bandwidth)\W*$", True),
    (r"\b(?:time|latency|duration|elapsed|(?<!per )seconds|[mnu]s|memory(?! bandwidth))\b", False),
    (r"\b(?:error|fail(?:ure)?|miss|drop|timeout|alloc(?:ation)?|fault)(?:e?s)?\b", False),
    (
        r"\b(?:throughput|bandwidth|speed ?up|accuracy|rate(?=\W*$)|(?:[fqrt]|io|flo|[kmg]b)ps)\b",
        True,
    ),
    (r"(?:\w ?/ ?|\bper |\bops )s(?:ec(?:ond)?)?\b", True),
]


@dataclass(frozen=True)
class Measure:
    """What one process measured. `value` is None if it failed."""

    name: str
    value: float | None
    unit: str = "s"
    higher_is_better: bool = False
    package: str = ""  # what tells it from another of the same name
    guessed: bool = False  # whether only its name says which way is better
    printed: str = ""  # the unit as the tool wrote it
    number: float | None = None  # and the one number that it wrote, if that was all
    line: str = ""  # what it was read from, if that was in no known format


def measure(name: Any, value: Any, unit: str, package: str = "", better: str = "") -> Measure:
    """A value in base units: ns/op becomes s/op, and MB/s becomes B/s, which is better higher."""
    base, scale, _ = unit_of(unit)
    number = None if value is None else finite(name, value) * scale
    label = unicodedata.normalize("NFC", str(name))  # An accent has two spellings.
    higher, guessed = (better == "higher", False) if better else direction(unit, label)
    return Measure(label, number, base, higher, package, guessed, printed=unit)


def tracked(name: str, value: float, unit: str = "", higher: bool = False) -> Measure:
    """A value that the user's own code gave. They know that lower is better by default."""
    rate, guessed = (True, False) if higher else direction(unit, name)
    return Measure(name, value, unit, rate, guessed=rate and guessed, printed=unit)


def direction(unit: str, *names: str) -> tuple[bool, bool]:
    """Whether higher is better, and whether that is a guess. The unit decides before any name.

    >>> direction("ms/op", "throughput"), direction("", "readsPerSecond"), direction("errors/s")
    ((False, False), (True, True), (False, True))
    """
    base, _, rate = unit_of(unit)
    if base.partition("/")[0] in ("s", "B") or base.endswith("/op"):
        return rate, False
    if rate:
        unwanted = hint(base) is False
        return not unwanted, unwanted
    hints = (hint(words) for words in (unit, *names))
    return next((higher for higher in hints if higher is not None), False), True


@functools.lru_cache(maxsize=4096)
def hint(name: str) -> bool | None:
    """Whether a name suggests that higher is better; None if it suggests nothing."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_.-]", " ", name).lower()
    return next((higher for pattern, higher in _HINTS if re.search(pattern, words)), None)
