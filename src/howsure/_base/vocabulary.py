"""Words that every reader of users' files and output understands."""

import functools
import re
from typing import NamedTuple

TIME_UNITS = {  # in seconds
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **{
        prefix + ending: size
        for short, long, size in [
            ("m", "milli", 1e-3),
            ("uµ\N{GREEK SMALL LETTER MU}", "micro", 1e-6),
            ("n", "nano", 1e-9),
            ("p", "pico", 1e-12),
        ]
        for prefix in (*short, long)
        for ending in ("s", "sec", "secs", "second", "seconds")
    },
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    **dict.fromkeys(["day", "days"], 86400.0),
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
    clock = re.fullmatch(r"(?:(\d{1,6}):|(?=.*\.))(\d+):(\d\d(?:\.\d+)?)", text)
    if clock:
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    amount = r"(\d+(?:\.\d*)?) ?([^\W\d]+) ?"
    text = text.lower()
    parts = re.findall(amount, text)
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


def unit_in(header: str) -> str:
    """The unit of time, size or rate that a header is or ends with, bare or in brackets; or "".

    >>> [unit_in(header) for header in ("Time (ms)", "wallMs", "peak_MB", "ops/s", "items")]
    ['ms', 'Ms', 'MB', 'ops/s', '']
    """
    words = re.split(r"[\s_()\[\],-]+|(?<=[a-z]{2})(?=[A-Z])", header.strip(" )]."))
    last = "/".join(words[-3::2]) if len(words) > 2 and words[-2].lower() == "per" else words[-1]
    base, _, rate = unit_of(last)
    known = base.partition("/")[0] in ("s", "B") or (rate and "/" in last)
    return last if known and len(header.strip()) > 1 else ""  # A letter alone may mean anything.
