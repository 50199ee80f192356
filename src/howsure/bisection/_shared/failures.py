"""Telling whether two runs failed for the same reason, from what they printed.

Stack frames, tallies, warnings, and lines that a passing run also printed are no reasons. Numbers
are ignored, but two lines that compare them, as in "expected 3, got 2", must have one in common.
See "Comparing failures" in docs/bisection-methods.md.
"""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from howsure._base.arguments import parse_number
from howsure._base.words import shortened
from howsure.bisection._shared.steps import Searcher, Step

_TROUBLE = re.compile(
    r"(?i)error|fail|exception|assert|panic|fatal|abort|denied|refused|expect|missing|undefined"
    r"|\b(?:not ok|cannot|can't|could not|unable|no such|not found|timed out)\b|^E  |\.\w+:\d+: "
)
_NO_REASON = re.compile(  # lines that say where or how many, and not why
    r"""(?x) ^\s*(?:File\ "|at\ |>|\d+\ *\||(?:assert|raise|def|except|with)\ )
    | :\d+:\ (?:in\ \S+)?$ | ^\s*([=_!])\1{2} | (?i:warning|\b\d+\ (?:failed|passed|errors?)\b)
    | ^\s*(?:g?make(?:\[\d+\])?:\ \*{3}|Traceback\b|During\ handling|FAILED\ \(|\++\ )
    | (?i:^\W*(?:(?:tests?|fail\w*|errors?|exit|status|code|\d+)\W*)*$) | ^FAIL\t"""
)
_ASSERTION = re.compile(r"\s*(?P<marked>>)?\s*(?P<code>(?:assert |self\.assert).*)")
_BARE_FRAME = re.compile(r'^ +File "<[^>]+>", (line \d+.*)\n([\w.]+)$', re.MULTILINE)
_COMPARISON = re.compile(r"(?i) [=!<>]= | [<>] |\b(?:expect\w*|want\w*|got|actual)\b")
_NUMBER = re.compile(r"(?<![^\W\d])[-+]?\d[\d.,]*")  # not that of test_2
_NOISE = [  # what differs between two runs of one failure
    (re.compile(pattern), stand_in)
    for pattern, stand_in in [
        (r"""(?<![\w.])/(?:[^\s'"/:]+/)*(?:tmp|temp|T)/[^\s'":,)]*|\bte?mp[\w.-]{5,}""", "TEMP"),
        (r"""(?<![\w.])(?:/[^\s'"/:]+)+/""", ""),  # the folders of an absolute path
        (r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\b", ""),
        (r"\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?", ""),
        (r"\b(?:0x\w+|[\da-fA-F]{8}(?:-[\da-fA-F]+){4}|[\da-f]{7,})\b", ""),
        (r"\b(?=(?:[a-zA-Z]*\d+[a-zA-Z]){2})[a-zA-Z\d]{8,}\b|\bgw\d+", ""),  # a random name
        (r"\d*(?::\d[\d.,]*)+|\bline \d+", ""),  # a time of day, a port, or a place in a file
        (r"(?<![^\W\d])[-+]?\d[\d.,]* ?(?:[nuµm]?s|seconds?|[kKMG]i?B)\b", ""),
    ]
]


class Reason(NamedTuple):
    """A line of a failure's output."""

    line: str
    words: str  # without noise or numbers
    compared: frozenset[Fraction]  # the numbers, if it says that two or more of them differ

    @classmethod
    def of(cls, line: str) -> "Reason":
        text = line
        for pattern, stand_in in _NOISE:
            text = pattern.sub(stand_in, text)
        numbers = [parse_number(each.rstrip(".,")) for each in _NUMBER.findall(text)]
        compared = [number for number in numbers if number is not None]
        if len(compared) < 2 or not _COMPARISON.search(text):
            compared = []
        words = " ".join(re.findall(r"\w+", _NUMBER.sub(" ", text)))
        return cls(line, words, frozenset(compared))

    def among(self, others: Iterable["Reason"]) -> bool:
        """The value that a check gets may move from commit to commit; what it expects stays."""
        alike = [other.compared for other in others if other.words == self.words]
        return any(self.compared & each or not (self.compared and each) for each in alike)


def _lines(step: Step) -> list[Reason]:
    lines = dict.fromkeys(line[:300] for line in step.output.splitlines())
    return [Reason.of(line) for line in lines if not _NO_REASON.search(line)]


def _assertions(step: Step) -> list[Reason]:
    """The assertions that a traceback quotes. pytest marks the one that failed."""
    found = [match for match in map(_ASSERTION.match, step.output.splitlines()) if match]
    marked = [match for match in found if match["marked"]]
    return [Reason.of(match["code"][:300]) for match in marked or found]


def _places(step: Step) -> list[Reason]:
    """Where an exception was raised, if it has no message and no source line to tell it by."""
    places = [f"{error} at {place}" for place, error in _BARE_FRAME.findall(step.output)]
    return [Reason(place, place, frozenset()) for place in places]


def _reasons(step: Step, usual: set[str]) -> list[Reason]:
    """The lines that speak of trouble; or else the last line; or else how the run ended."""
    lines = [line for line in _lines(step) if line.words and line.words not in usual]
    if not lines or step.timed_out:
        return [Reason(step.note, step.note, frozenset())]
    trouble = [line for line in lines if _TROUBLE.search(line.line)]
    return [*(trouble or lines[-1:]), *_assertions(step), *_places(step)]


def _usual(search: Searcher) -> set[str]:
    """What passing runs print too."""
    passes = {step.build: step for step in search.steps if step.outcome is True}
    return {line.words for step in passes.values() for line in _lines(step)}


def _within(some: Sequence[Reason], others: Sequence[Reason]) -> bool:
    return all(reason.among(others) for reason in some)


def failures(search: Searcher, build: int) -> list[Step]:
    """The latest runs of a command that failed at this build."""
    failed = [step for step in search.steps if step.outcome is False and step.note]
    return [step for step in failed if step.tested == build][-20:]


def fail_alike(search: Searcher, some: Sequence[Step], others: Sequence[Step]) -> bool:
    """Whether a failure of one list has all the reasons of a failure of the other.

    With a pattern, the user has said what counts. With no failure to compare, nothing differs.
    """
    if search.job.get("failure_pattern") or not (some and others):
        return True
    if {(step.note, step.output) for step in some} & {(step.note, step.output) for step in others}:
        return True
    usual = _usual(search)
    here, there = ([_reasons(step, usual) for step in steps] for steps in (some, others))
    return any(_within(ours, theirs) or _within(theirs, ours) for ours in here for theirs in there)


def fails_otherwise(search: Searcher, build: int, end: int) -> bool:
    """Whether this build fails for another reason than the end does."""
    return not fail_alike(search, failures(search, build), failures(search, end))


def both_failures(search: Searcher, build: int, end: int) -> str:
    """Two failures that differ, in their own words."""
    usual, name = _usual(search), search.history.name
    here, there = (_reasons(failures(search, each)[-1], usual) for each in (build, end))
    return (
        f"{name(build)} fails with “{_own(here, there)}”, and {name(end)} with "
        f"“{_own(there, here)}”."
    )


def _own(reasons: Sequence[Reason], others: Sequence[Reason]) -> str:
    """The line that best sets one failure apart from another."""
    reason = next((reason for reason in reasons if not reason.among(others)), reasons[0])
    line = re.sub(r"/[^\s'\"(]*/howsure-\w+/checkout/", "", reason.line)
    return shortened(" ".join(line.split()), 160)
