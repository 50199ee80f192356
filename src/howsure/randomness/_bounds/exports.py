"""Bounds for use without this package: a plain Python test, CSV and JSON."""

import ast
import contextlib
import json
import math
import re
import textwrap
from typing import Any

from howsure._base.result import frame
from howsure._base.words import quoted
from howsure._read.tables import csv_text
from howsure._stats.distributions import Reference
from howsure._stats.intervals import Intervals
from howsure.randomness._bounds.multinomial import Box

_NAMES = {"bounds", "counts", "draw", "gap", "least", "limit", "limits", "most", "outcome", "seen"}


def _literal(value: Any) -> str:
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    with contextlib.suppress(ValueError, SyntaxError):
        if ast.literal_eval(repr(value)) == value:
            return repr(value)
    raise ValueError(
        f"The outcome {quoted(value)} cannot be written out; use numbers, text or tuples of them."
    )


def _rows(reference: Reference, box: Box) -> list[tuple[Any, int, int]]:
    """Each outcome or, for a SciPy reference, each cell's upper edge, with its bounds."""
    keys = reference.edges.tolist() if isinstance(reference, Intervals) else reference.outcomes
    return list(zip(keys, box.lower.tolist(), box.upper.tolist(), strict=True))


def as_test(reference: Reference, box: Box, risks: str, call: str) -> str:
    try:
        tree = ast.parse(call, mode="eval")
    except (SyntaxError, TypeError):
        raise ValueError(f"call is {quoted(call)}; give an expression, such as 'roll()'.") from None
    call = ast.unparse(tree)
    if isinstance(tree.body, ast.Lambda) or not any(type(n) is ast.Call for n in ast.walk(tree)):
        raise ValueError(f"call is {quoted(call)}, which makes no draw; write it as 'roll()'.")
    cumulative = box.cumulative
    table, line = [], ""
    for key, least, most in _rows(reference, box):
        entry = f"{_literal(key)}: ({least}, {most}),"
        if line and len(line) + len(entry) > 79:
            table.append(line)
            line = ""
        line = f"{line} {entry}".lstrip()
    key, counted = "outcome", "it and the outcomes before it" if cumulative else "it"
    tally = ["    assert draw in bounds, f'unexpected outcome: {draw!r}'", "    counts[draw] += 1"]
    if isinstance(reference, Intervals):
        key, counted = "limit", "draws up to it" if cumulative else "draws since the last limit"
        low, high = (float(end) for end in reference.support)
        possible = f"{_literal(low)} <= draw <= {_literal(high)} and isfinite(draw)"
        if hasattr(reference.distribution, "pmf"):
            possible += f" and draw % 1 == {reference.anchor % 1:g}"
        tally = [
            f"    assert {possible}, draw",
            *[f"    assert not any(gap[0] < draw < gap[1] for gap in {reference.gaps}), draw"]
            * bool(reference.gaps),
            "    counts[limits[bisect_left(limits, draw)]] += 1",
        ]
    tuples = all(isinstance(outcome, tuple) for outcome in reference.outcomes)
    scipy = isinstance(reference, Intervals)
    about = f"{risks} Each {key} has the least and most allowed for {counted}."
    body = [
        *(f"# {row}" for row in textwrap.wrap(about, 82, break_on_hyphens=False)),
        "bounds = {",
        *(f"    {row}" for row in [*table, line]),
        "}",
        *["limits = list(bounds)"] * scipy,
        "counts = dict.fromkeys(bounds, 0)",
        f"for _ in range({box.draws}):",
        f"    draw = {'tuple(CALL)' if tuples else 'CALL'}",
        *tally,
        *["seen = 0"] * cumulative,
        f"for {key}, (least, most) in bounds.items():",
        f"    seen {'+=' if cumulative else '='} counts[{key}]",
        f"    assert least <= seen <= most, f'{{{key}!r}}: {{seen}} is not in {{least}}..{{most}}'",
    ]
    # A name of the test's own must not hide one that the call uses.
    for name in _NAMES & set(re.findall(r"\w+", call)):
        body = [
            row
            if row[:1] == "#" or row[4:] in [*table, line]
            else re.sub(rf"\b{name}\b", f"{name}_", row)
            for row in body
        ]
    body = [row.replace("CALL", call) if row.startswith("    draw") else row for row in body]
    imports = "from bisect import bisect_left\nfrom math import isfinite\n\n\n" * scipy
    return f"{imports}def test_distribution():\n" + "".join(f"    {row}\n" for row in body)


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
        whole_from = reference.anchor % 1 if hasattr(reference.distribution, "pmf") else None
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
