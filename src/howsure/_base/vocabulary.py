"""Words that every reader of users' files and output understands."""

import functools
import re
from typing import NamedTuple

TIME_UNITS = {  # in seconds
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 1e-3),
    **dict.fromkeys(
        ["us", "µs", "\N{GREEK SMALL LETTER MU}s", "usec", "microsecond", "microseconds"], 1e-6
    ),
    **dict.fromkeys(["ns", "nsec", "nanosecond", "nanoseconds"], 1e-9),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hour", "hours"], 3600.0),
}
SIZE_UNITS = {  # in bytes
    **dict.fromkeys(["B", "byte", "bytes"], 1.0),
    **{"kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30},
}
OUTCOME_WORDS = {
    **dict.fromkeys(["pass", "passed", "ok", "success", "good", "true", "yes"], "passed"),
    **dict.fromkeys(["fail", "failed", "failure", "error", "bad", "false", "no"], "failed"),
    **dict.fromkeys(["timeout", "timedout"], "timed out"),
    **dict.fromkeys(
        ["skip", "skipped", "notrun", "untestable", "ignored", "disabled", "na", "n/a", ""],
        "skipped",
    ),
}


def seconds_in(text: str) -> float | None:
    """The seconds in a duration of several parts, as clocks, shells and Go write them; or None.

    >>> [seconds_in(text) for text in ("0:01:30", "1:02.5", "1h 2m3s", "1:30", "soon")]
    [90.0, 62.5, 3723.0, None, None]
    """
    if clock := re.fullmatch(r"(?:(\d{1,6}):|(?=.*\.))(\d+):(\d\d(?:\.\d+)?)", text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    parts = re.findall(amount := r"(\d+(?:\.\d*)?) ?([^\W\d]+) ?", text := text.lower())
    if not parts or re.sub(amount, "", text) or any(unit not in TIME_UNITS for _, unit in parts):
        return None
    return sum(float(number) * TIME_UNITS[unit] for number, unit in parts)


class Unit(NamedTuple):
    """A unit as a multiple of seconds or bytes; any other is its own base."""

    base: str
    scale: float
    rate: bool  # so much a second, and so better when higher


@functools.lru_cache
def unit_of(text: str) -> Unit:
    """What a unit means.

    >>> unit_of("MB/s"), unit_of("ops per second").base
    (Unit(base='B/s', scale=1000000.0, rate=True), 'ops/s')
    """

    def simple(part: str) -> tuple[str, float]:
        word = part if len(part) == 1 and part in "mM" else part.lower().strip(" .")
        if word in TIME_UNITS:
            return "s", TIME_UNITS[word]
        return ("B", SIZE_UNITS[part]) if part in SIZE_UNITS else (part, 1)

    top, slash, bottom = re.sub(r"(?i)(?:^|[ _])per[ _]| ?/ ?", "/", text).partition("/")
    (base, scale), (per, span) = simple(top), simple(bottom)
    short = re.fullmatch(r"(?i)(?!(?:ste|ho|loo|dro|grou|swa|ski)ps)\w+ps|[kmg]?hz", text)
    return Unit(base + slash + per, scale / span, per == "s" or bool(short))
