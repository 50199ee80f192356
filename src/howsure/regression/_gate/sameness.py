"""Commands that would measure one thing on both sides, so that a pass would mean nothing."""

import os
import shlex
import shutil
from pathlib import Path


def same_command(old: str | list[str], new: str | list[str]) -> bool:
    """Whether they differ only in spacing, in quotes, or in how they spell a path."""
    return _spelt_out(old) == _spelt_out(new)


def reaches_into(command: str | list[str], tree: Path, results: str | None) -> bool:
    """Whether it names, by an absolute path, something in the user's own tree.

    A virtual environment does not count, for Python's imports are checked.
    """
    words = [part for word in _words(command) for part in word.replace("=", ":").split(":")]
    for path in (Path(word) for word in words if os.path.isabs(word) and word != results):
        place = _folder_resolved(path)
        inside = os.path.exists(place) and place.is_relative_to(tree.resolve())
        if inside and not any((folder / "pyvenv.cfg").exists() for folder in place.parents):
            return True
    return False


def _words(command: str | list[str]) -> list[str]:
    if isinstance(command, list):
        return command
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # shlex knows less of the shell's quoting than the shell does
        words = command.split()
    return [os.path.expanduser(os.path.expandvars(word)) for word in words]


def _spelt_out(command: str | list[str]) -> list[str]:
    words = _words(command)
    program = [shutil.which(word) or word for word in words[:1]]
    return [_one_spelling(word) for word in program + words[1:]]


def _one_spelling(word: str) -> str:
    """A link to a compiled program is kept, for its name or its place may change what it does.

    The Pythons of two virtual environments are such links, and so are clang and clang++.
    """
    option, equals, value = word.partition("=")
    if equals and not os.path.exists(word):
        return f"{option}={_one_spelling(value)}"
    if not os.path.exists(word):
        return word
    if os.path.isfile(word) and os.access(word, os.R_OK | os.X_OK):
        with open(word, "rb") as file:
            if b"\0" in file.read(64):
                return str(_folder_resolved(Path(word)))
    return os.path.realpath(word)


def _folder_resolved(path: Path) -> Path:
    return path.resolve() if os.path.isdir(path) else path.parent.resolve() / path.name
