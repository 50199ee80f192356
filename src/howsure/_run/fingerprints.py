"""Telling whether a function or a command is still the one that made some earlier runs."""

import functools
import hashlib
import os
import re
import shutil
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from howsure._run.commands import as_text


def fingerprint(measured: Callable[..., Any] | str | list[str]) -> str:
    """A digest of a function's code, or of when each file that a command names last changed."""
    if callable(measured):
        marks = _marks(measured)
    else:
        words = re.findall(r"[^\s'\";&|<>()=]+", re.sub(r">\s*\S+", "", as_text(measured)))
        files = [word if os.path.isfile(word) else shutil.which(word) for word in words]
        marks = [os.stat(file).st_mtime_ns for file in files if file]
    return hashlib.sha256(ascii(marks).encode()).hexdigest()[:12]


def _marks(value: Any, depth: int = 8) -> object:
    """What tells a function from another, and is the same in the next process."""
    if isinstance(value, str | bytes | int | float | os.PathLike | None):
        return value
    if isinstance(value, functools.partial):
        value = value.func, value.args, value.keywords
    elif isinstance(value, CodeType):
        value = value.co_code, value.co_consts, value.co_names
    elif hasattr(value, "__code__"):
        cells = [cell.cell_contents for cell in value.__closure__ or () if "empty" not in str(cell)]
        # The numbers and lists that a function closes over are often its own counters and logs.
        fixed = [c for c in cells if callable(c) or isinstance(c, str | os.PathLike | ModuleType)]
        value = value.__module__, value.__code__, value.__kwdefaults__, value.__defaults__, fixed
    if depth and isinstance(value, tuple | list | dict | set | frozenset):
        items = value.items() if isinstance(value, dict) else value
        parts = [_marks(item, depth - 1) for item in items]
        return parts if isinstance(value, tuple | list) else sorted(parts, key=ascii)
    return getattr(value, "__name__", type(value).__name__)
