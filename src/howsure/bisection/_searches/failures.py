"""Telling whether two runs failed for the same reason, from what they printed."""

import re
from collections.abc import Sequence

from howsure._base.words import shortened
from howsure._run.workspaces import PREFIX
from howsure.bisection._searches.steps import Searcher, Step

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
_NOISE = [  # what differs between two runs of one failure
    (re.compile(pattern), stand_in)
    for pattern, stand_in in [
        (r"""(?<![\w.])/(?:[^\s'"/:]+/)*(?:tmp|temp|T)/[^\s'":,)]*|\btmp\w{6,}""", "TEMP"),
        (r"""(?<![\w.])(?:/[^\s'"/:]+)+/""", ""),  # the folders of an absolute path
        (r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\b", "0"),
        (r"\d{4}-\d\d-\d\dT[\d:.]+Z?", "0"),
        (r"\b(?:0x\w+|[\da-fA-F]{8}(?:-[\da-fA-F]+){4}|[\da-f]{7,})\b", "0"),
        (r"\b(?=(?:[a-zA-Z]*\d+[a-zA-Z]){2})[a-zA-Z\d]{8,}\b", "0"),  # a random name
        (r"(?<![^\W\d])[-+]?\d[\d.,:]*(?: ?(?:[nuµm]?s|[kKMG]i?B)\b)?", "0"),  # not test_2
        (r"\W+", " "),
        (r"\b0(?: 0\b)+", "0"),
    ]
]
Reasons = dict[str, str]  # lines as they were printed, by their form without noise


def _form(line: str) -> str:
    for pattern, stand_in in _NOISE:
        line = pattern.sub(stand_in, line)
    return line.strip()


def _lines(step: Step) -> Reasons:
    lines = (line[:500] for line in step.output.splitlines())
    return {_form(line): line for line in lines if not _NO_REASON.search(line)}


def _reasons(step: Step, usual: set[str]) -> Reasons:
    """The lines that speak of trouble; or else the last line; or else how the run ended."""
    lines = {form: line for form, line in _lines(step).items() if form and form not in usual}
    if not lines or "ran out of time" in step.note:
        return {step.note: step.note}
    trouble = {form: line for form, line in lines.items() if _TROUBLE.search(line)}
    return trouble or dict([lines.popitem()])


def other_failure(search: Searcher, builds: Sequence[int], end: int) -> str:
    """A warning, if the first of these builds that failed did not fail as the end does."""
    failed: dict[int, list[Step]] = {}
    for step in search.steps:
        if step.outcome is False and step.note:  # Only a command's runs have a note.
            failed.setdefault(step.build, []).append(step)
    near = next((build for build in builds if build in failed), end)
    if near == end or end not in failed or search.job.get("failure_pattern"):
        return ""
    passes = {step.build: step for step in search.steps if step.outcome is True}
    usual = {form for step in passes.values() for form in _lines(step)}
    here, there = ([_reasons(step, usual) for step in failed[b][:20]] for b in (near, end))
    if any(theirs.keys() <= ours.keys() for ours in here for theirs in there):
        return ""
    name = search.history.name
    return (
        f" But {name(near)} fails with “{_own(here[0], there[0])}”, and {name(end)} with "
        f"“{_own(there[0], here[0])}”, so that may be another fault. To count only the failure "
        "that you mean, give some of its text as failure_pattern (--failure-pattern)."
    )


def _own(reasons: Reasons, others: Reasons) -> str:
    """The line that best sets one failure apart from another."""
    lines = [line for form, line in reasons.items() if form not in others] or [*reasons.values()]
    line = re.sub(rf"/[^\s'\"(]*/{PREFIX}\w+/checkout/", "", lines[0])
    return shortened(" ".join(line.split()), 160)
