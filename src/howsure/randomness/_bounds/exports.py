"""Bounds for use without this package: a plain Python test, CSV and JSON."""

import json
import math
import textwrap
from typing import Any

from howsure._base.result import frame
from howsure._read.tables import csv_text
from howsure._stats.distributions import Reference
from howsure._stats.intervals import Intervals
from howsure.randomness._bounds.multinomial import Box
from howsure.randomness._shared.source import in_rows, literal, one_draw


def _rows(reference: Reference, box: Box) -> list[tuple[Any, int, int]]:
    """Each outcome or, for a SciPy reference, each cell's upper edge, with its bounds."""
    keys = reference.edges.tolist() if isinstance(reference, Intervals) else reference.outcomes
    return list(zip(keys, box.lower.tolist(), box.upper.tolist(), strict=True))


def as_test(reference: Reference, box: Box, risks: str, call: str) -> str:
    """The source of a test function, whose comment opens with `risks`."""
    call, taken = one_draw(call, reference.outcomes, "roll()")

    def own(name: str) -> str:
        """A name of the test's own must not hide one that the call uses."""
        return f"{name}_" if name in taken else name

    bounds, counts, draw, seen = map(own, ["bounds", "counts", "draw", "seen"])
    least, most, limits, gap = map(own, ["least", "most", "limits", "gap"])

    if isinstance(reference, Intervals):
        imports = "from bisect import bisect_left\nfrom math import isfinite\n\n\n"
        noun = "limit"
        counted = "draws up to it" if box.cumulative else "draws since the last limit"
        before = [f"{limits} = list({bounds})"]
        tally = _assert_possible(reference, draw, gap)
        tally.append(f"{counts}[{limits}[bisect_left({limits}, {draw})]] += 1")
    else:
        imports = ""
        noun = "outcome"
        counted = "it and the outcomes before it" if box.cumulative else "it"
        before = []
        tally = [
            f"assert {draw} in {bounds}, f'unexpected outcome: {{{draw}!r}}'",
            f"{counts}[{draw}] += 1",
        ]

    key = own(noun)
    about = f"{risks} Each {noun} has the least and most allowed for {counted}."
    body = [f"# {row}" for row in textwrap.wrap(about, 82, break_on_hyphens=False)]
    body += [f"{bounds} = {{", *_indented(_table(reference, box)), "}", *before]
    body += [f"{counts} = dict.fromkeys({bounds}, 0)", f"for _ in range({box.draws}):"]
    body += _indented([f"{draw} = {call}", *tally])
    if box.cumulative:
        body.append(f"{seen} = 0")
    complaint = f"f'{{{key}!r}}: {{{seen}}} is not in {{{least}}}..{{{most}}}'"
    body += [
        f"for {key}, ({least}, {most}) in {bounds}.items():",
        f"    {seen} {'+=' if box.cumulative else '='} {counts}[{key}]",
        f"    assert {least} <= {seen} <= {most}, {complaint}",
    ]
    return imports + "\n".join(["def test_distribution():", *_indented(body), ""])


def _table(reference: Reference, box: Box) -> list[str]:
    """The entries of a dict of the bounds, several to a line."""
    rows = _rows(reference, box)
    return in_rows(f"{literal(key)}: ({least}, {most})," for key, least, most in rows)


def _assert_possible(reference: Intervals, draw: str, gap: str) -> list[str]:
    low, high = (literal(float(end)) for end in reference.support)
    possible = f"{low} <= {draw} <= {high} and isfinite({draw})"
    if not reference.continuous:
        possible += f" and {draw} % 1 == {reference.anchor % 1:g}"
    lines = [f"assert {possible}, {draw}"]
    if reference.gaps:
        inside = f"{gap}[0] < {draw} < {gap}[1] for {gap} in {reference.gaps}"
        lines.append(f"assert not any({inside}), {draw}")
    return lines


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def as_dict(reference: Reference, box: Box, false_alarm: float) -> dict[str, Any]:
    key = "up_to" if isinstance(reference, Intervals) else "outcome"
    data = {
        "format": "howsure bounds",
        "version": 1,
        "draws": box.draws,
        "false_alarm": false_alarm,
        "cumulative": box.cumulative,
        "bounds": [
            {
                key: None if key == "up_to" and value == math.inf else value,
                "least": least,
                "most": most,
            }
            for value, least, most in _rows(reference, box)
        ],
    }
    if isinstance(reference, Intervals):  # Ranges alone would let impossible draws by.
        ends = [float(end) if math.isfinite(end) else None for end in reference.support]
        whole_from = None if reference.continuous else reference.anchor % 1
        data["possible"] = {"range": ends, "gaps": reference.gaps, "fraction": whole_from}
    return data


def to_json(reference: Reference, box: Box, false_alarm: float) -> str:
    try:
        return json.dumps(as_dict(reference, box, false_alarm), indent=2, allow_nan=False) + "\n"
    except (TypeError, ValueError) as error:
        raise ValueError(f"An outcome cannot be written as JSON: {error}.") from None


def to_csv(reference: Reference, box: Box, false_alarm: float) -> str:
    data = as_dict(reference, box, false_alarm)
    table = frame(data["bounds"], object)
    return csv_text(table.assign(**{key: data[key] for key in ("draws", "cumulative", "version")}))
