"""The line of Python that makes a live figure again."""

import ast
import contextlib
import inspect
import math
import traceback
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from howsure._display.notebook import shell

LONGEST = 5000  # characters, of one argument


class Call(NamedTuple):
    """An explorer and the arguments that it was given; or, with no module, a user's function."""

    module: str
    function: str
    given: dict[str, Any]
    starts: Mapping[str, Any] = {}  # those arguments, and the defaults of the others

    def line(self, settings: dict[str, Any]) -> str:
        """The call with these settings. What cannot be written out goes by its variable's name."""
        texts = {key: literal(value) or _name(value) or key for key, value in self.given.items()}
        texts |= {key: literal(v, math.inf) for key, v in settings.items() if v is not None}
        words = [f"{key}={text or _name(settings.get(key)) or key}" for key, text in texts.items()]
        if not self.module:
            return f"{self.function}({', '.join(words)})"
        package, _, last = self.module.rpartition(".")
        return f"from {package} import {last}; {last}.{self.function}({', '.join(words)})"

    def key(self) -> str:
        """Text that is the same for the same call in another kernel."""
        return f"{self.module}.{self.function}{[*map(literal, self.given.values())]}"


calling: ContextVar[Call | None] = ContextVar("calling", default=None)  # the explorer at work


def literal(value: Any, longest: float = LONGEST) -> str:
    """The value as Python, if that is short and reads back the same."""

    def bare(value: Any) -> Any:
        if isinstance(value, dict):  # such as a Counter
            return {key: bare(each) for key, each in value.items()}
        return str(value) if isinstance(value, Path) else value

    with contextlib.suppress(ValueError, SyntaxError):
        text = repr(bare(value))
        if len(text) <= longest:
            ast.literal_eval(text.removeprefix("range") if type(value) is range else text)
            return text
    return ""


def _name(value: Any) -> str:
    variables = getattr(shell(), "user_ns", {})
    return next((name for name, each in variables.items() if each is value and name[0] != "_"), "")


def variables_of(function: Callable[..., Any]) -> dict[str, Any]:
    """What a function can read from outside itself, by name, even through those that it calls."""
    found: dict[str, Any] = {}
    first = inspect.unwrap(getattr(function, "func", function))
    waiting = [first] if inspect.isfunction(first) else []
    for each in waiting:
        codes = [each.__code__]
        for code in codes:  # A comprehension has code of its own.
            codes.extend(filter(inspect.iscode, code.co_consts))
        names = {name for code in codes for name in code.co_names} & each.__globals__.keys()
        seen = {name: each.__globals__[name] for name in sorted(names)}
        for name, cell in zip(each.__code__.co_freevars, each.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # It has no value yet.
                seen[name] = cell.cell_contents
        called = filter(inspect.isfunction, seen.values())
        waiting += [f for f in called if f.__globals__ is each.__globals__ and f not in waiting]
        found = seen | found
    return found


def at_fault(error: BaseException, function: Callable[..., Any]) -> traceback.FrameSummary | None:
    """The last line of the user's own function that led to an error."""
    inner = inspect.unwrap(getattr(function, "func", function))
    file = getattr(getattr(inner, "__code__", None), "co_filename", "")
    lines = [line for line in traceback.extract_tb(error.__traceback__) if line.filename == file]
    return lines[-1] if lines and not Path(file).is_relative_to(Path(__file__).parents[1]) else None
