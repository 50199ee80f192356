"""Whether two commands are one, however their paths are spelt."""

import os
import shlex
import shutil
from typing import Any


def same_command(old: Any, new: Any) -> bool:
    """Functions are never the same, for one that is given twice is a fair test of the test."""
    if callable(old) or callable(new):
        return False
    before, after = _words(old), _words(new)
    return len(before) == len(after) and all(map(_same_word, before, after))


def _words(command: Any) -> list[str]:
    """Its words, with its program's path, and without an id that would come last anyway."""
    text = command if isinstance(command, str) else shlex.join(map(os.fspath, command))
    try:
        words = shlex.split(text)
    except ValueError:
        return [text]
    if words[-1:] == ["$1"]:
        words.pop()
    return [shutil.which(program) or program for program in words[:1]] + words[1:]


def _same_word(old: str, new: str) -> bool:
    if old == new:
        return True
    old, new = (os.path.expanduser(os.path.expandvars(word)) for word in (old, new))
    if not (os.path.exists(old) and os.path.exists(new) and os.path.samefile(old, new)):
        return False
    if os.path.isdir(old) or _entry(old) == _entry(new):
        return True
    # Links to one program can act differently, as the Pythons of two environments do.
    return os.path.islink(old) != os.path.islink(new) and not _is_binary(old)


def _entry(path: str) -> tuple[str, str]:
    """A file's real folder, and its name there."""
    folder, name = os.path.split(path)
    return os.path.realpath(folder), name


def _is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.read(1024)
