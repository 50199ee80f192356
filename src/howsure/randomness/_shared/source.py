"""Pieces of the Python source of the tests that we write out."""

import ast
import contextlib
import math
from collections.abc import Iterable
from typing import Any

from howsure._base.arguments import BadArgument
from howsure._base.words import quoted


def literal(value: Any) -> str:
    """An outcome as source that needs no import."""
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    with contextlib.suppress(ValueError, SyntaxError):
        if ast.literal_eval(repr(value)) == value:
            return repr(value)
    raise ValueError(
        f"The outcome {quoted(value)} cannot be written out; use numbers, text or tuples of them."
    )


def one_draw(call: str, outcomes: Iterable[Any], example: str) -> tuple[str, set[str]]:
    """The user's expression, made to give a tuple if the outcomes are, and the names it uses."""
    try:
        expression = ast.parse(call, mode="eval").body
    except (SyntaxError, TypeError):
        raise BadArgument("call", call, f"give an expression, such as {example!r}") from None
    nodes = list(ast.walk(expression))
    if isinstance(expression, ast.Lambda) or not any(isinstance(n, ast.Call) for n in nodes):
        raise BadArgument("call", call, f"that makes no draw, so write it as {example!r}")
    source = ast.unparse(expression)
    if all(isinstance(outcome, tuple) for outcome in outcomes):
        source = f"tuple({source})"
    return source, {node.id for node in nodes if isinstance(node, ast.Name)}


def in_rows(entries: Iterable[str]) -> list[str]:
    """The entries of a dict, several to a line."""
    lines: list[str] = []
    for entry in entries:
        if lines and len(lines[-1]) + len(entry) <= 79:
            lines[-1] += f" {entry}"
        else:
            lines.append(entry)
    return lines
