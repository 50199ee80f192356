"""Telling whether a function or a command is still the one that made some earlier runs."""

import contextlib
import functools
import hashlib
import inspect
import os
import re
import shutil
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

Measured = Callable[..., Any] | str | list[str]
Inputs = dict[str, str]  # a digest of each thing that some runs depend on; see `inputs`

LONGEST_SCRIPT = 100_000  # bytes; the files that a longer one names are not looked for
LARGEST_FOLDER = 500  # files; those of a larger one are not looked at
LARGEST_FILE = 10_000_000  # bytes; a larger one is known by its size and date
_CONSTANT = str, bytes, int, float, tuple, frozenset, range, os.PathLike
# Variables that differ from one terminal or kernel to the next, and do not steer a test.
_OF_A_TERMINAL = re.compile(
    r"^(_|(OLD)?PWD|SHLVL|COLUMNS|LINES|DISPLAY|STY|PYTEST_CURRENT_TEST)$"
    r"|^(DBUS|HOWSURE|JPY|SSH|TMUX|VSCODE)|TERM|SESSION|WINDOW|TTY|_PID$"
)
_LIBRARIES = tuple(sysconfig.get_path(key) for key in ("stdlib", "purelib", "platlib"))


def inputs(measured: Iterable[Measured], *, in_checkout: bool) -> Inputs:
    """What can be seen of all that these depend on. A key is a place in the list, and a name.

    For a function, that is its code, and the constants and functions that it reads. For a command,
    it is the files that it names, and those that its scripts name. In a checkout, a relative path
    is part of the commit.
    """
    found: Inputs = {}
    for place, each in enumerate(measured):
        parts = dict(_read_by(each, set())) if callable(each) else _named_by(each, in_checkout)
        found |= {f"{place} {name}": digest for name, digest in parts.items()}
    return found


def surroundings() -> Inputs:
    """The variables that a command inherits, and the Python packages that are installed."""
    found = {
        f"${name}": fingerprint(value)
        for name, value in os.environ.items()
        if not _OF_A_TERMINAL.search(name)
    }
    packages = sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*-info"))
    return found | {"the installed packages": fingerprint(packages)}


def changed(before: Inputs, after: Inputs) -> set[str]:
    """The keys of what was there before, and is now different or gone."""
    return {key for key, digest in before.items() if after.get(key) != digest}


def name_in(key: str) -> str:
    """What the user calls an input."""
    return key.partition(" ")[2]


def fingerprint(value: Any) -> str:
    """A digest of a constant or of a function's code, which is the same in the next process."""
    return hashlib.sha256(ascii(_marks(value)).encode()).hexdigest()[:12]


def _marks(value: Any, depth: int = 8) -> object:
    if isinstance(value, str | bytes | int | float | range | os.PathLike | None):
        return value
    if isinstance(value, functools.partial):
        value = value.func, value.args, value.keywords
    elif isinstance(value, CodeType):
        value = value.co_code, value.co_consts, value.co_names
    elif hasattr(value, "__code__"):
        # The numbers and lists that a function closes over are often its own counters and logs.
        fixed = [
            cell
            for cell in _closed_over(value).values()
            if callable(cell) or isinstance(cell, str | os.PathLike | ModuleType)
        ]
        value = value.__module__, value.__code__, value.__kwdefaults__, value.__defaults__, fixed
    if depth and isinstance(value, tuple | list | dict | set | frozenset):
        items = value.items() if isinstance(value, dict) else value
        parts = [_marks(item, depth - 1) for item in items]
        return parts if isinstance(value, tuple | list) else sorted(parts, key=ascii)
    return getattr(value, "__name__", type(value).__name__)


def _closed_over(function: Any) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            continue  # It has not been given a value yet.
    return values


def _read_by(function: Any, seen: set[FunctionType]) -> Iterator[tuple[str, str]]:
    """A function, and the constants and the user's own functions that it reads, at any depth."""
    given = function
    while isinstance(function, functools.partial):
        function = function.func
    title = getattr(function, "__name__", type(function).__name__)
    yield f"{title}()", fingerprint(given)
    function = inspect.unwrap(getattr(function, "__func__", function))
    if not isinstance(function, FunctionType) or function in seen:
        return
    if function.__code__.co_filename.startswith(_LIBRARIES):
        return
    seen.add(function)
    used = _names_in(function.__code__) & function.__globals__.keys()
    variables = {name: function.__globals__[name] for name in used} | _closed_over(function)
    for name, value in sorted(variables.items()):
        if isinstance(value, _CONSTANT):
            yield f"{name} in {title}()", fingerprint(value)
        elif isinstance(value, FunctionType | functools.partial):
            yield from _read_by(value, seen)
        elif isinstance(value, ModuleType):
            file = getattr(value, "__file__", None) or ""
            if os.path.isfile(file) and not file.startswith(_LIBRARIES):
                yield f"the module {name}", _file_digest(Path(file))


def _names_in(code: CodeType) -> set[str]:
    inner = [_names_in(each) for each in code.co_consts if isinstance(each, CodeType)]
    return set(code.co_names).union(*inner)


def _named_by(command: str | list[str], in_checkout: bool) -> dict[str, str]:
    """The files that a command names, directly or through scripts."""
    parts = [command] if isinstance(command, str) else command
    words = set(parts).union(*map(_words, parts))
    unread = [*words, *filter(None, map(shutil.which, words))]
    if not in_checkout:
        unread += [file for word in words for file in _files_in(word)]
    found = {}
    while unread:
        name = os.path.normpath(os.path.expanduser(unread.pop()))
        if name in found or (in_checkout and not os.path.isabs(name)):
            continue
        with contextlib.suppress(OSError):  # A run may remove it at any moment.
            if os.path.isfile(name) and os.path.getsize(name):  # An empty one holds no code.
                found[name] = _file_digest(Path(name))
                unread += _named_in(Path(name))
    return found


def _files_in(name: str) -> list[str]:
    """The files of a small folder, as in `cd v2` or `make -C v2`, less hidden ones and caches."""
    if not name.strip("./"):  # Those are more often shell syntax, and hold much besides code.
        return []
    files: list[str] = []
    for seen, (folder, folders, names) in enumerate(os.walk(os.path.expanduser(name))):
        folders[:] = [each for each in folders if not each.startswith((".", "__pycache__"))]
        files += [os.path.join(folder, each) for each in names if not each.startswith(".")]
        if seen + len(files) > LARGEST_FOLDER:
            return []
    return files


def _named_in(file: Path) -> list[str]:
    """If it is a script, the paths and the modules that it may use, from here or from beside it."""
    text = file.read_text(errors="replace") if file.stat().st_size <= LONGEST_SCRIPT else ""
    if "\0" in text or not (text.startswith("#!") or file.suffix in ("", ".sh", ".bash", ".py")):
        return []
    words = _words(text)
    beside = [str(file.parent / os.path.basename(word)) for word in words]
    return [*words, *beside, *(f"{name}.py" for name in beside)]


def _words(script: str) -> set[str]:
    """Whatever in it could be a file's name, but for where it sends its output."""
    script = os.path.expandvars(re.sub(r">\s*\S+", "", script))
    quoted = [text[1:-1] for text in re.findall(r"""'[^'\n]*'|"[^"\n]*\"""", script)]
    return {*quoted, *re.findall(r"[^\s'\";&|<>()=,]+", script)}


def _file_digest(file: Path) -> str:
    status = file.stat()
    if status.st_size > LARGEST_FILE:
        return fingerprint((status.st_size, status.st_mtime_ns))
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:16]


class Watch:
    """Tells what the runs write, such as a log or a counter, from what they depend on.

    An output changes within the first few runs, and then again. A person's edit seldom does.
    """

    EARLY = 4  # records

    def __init__(self, look: Callable[[], Inputs]) -> None:
        self._look = look
        self.first = self._last = look()
        self._records = 0
        self._early: set[str] = set()
        self.outputs: set[str] = set()

    def count(self) -> None:
        """Note that a record was kept. It looks ever more seldom: after 1, 2, 4, 8 and so on."""
        self._records += 1
        if self._records.bit_count() == 1:
            self.look()

    def look(self) -> None:
        now = self._look()
        moved, self._last = changed(self._last, now), now
        self.outputs |= moved & self._early
        if self._records <= self.EARLY:
            self._early |= moved
