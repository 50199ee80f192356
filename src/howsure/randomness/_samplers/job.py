"""Judging draws that are named by text: a file, - for standard input, or a shell command."""

import os
import shlex
import shutil
import sys
from dataclasses import replace
from typing import Any

from howsure._read.draws import read_draws
from howsure._stats.distributions import Distribution
from howsure.randomness._bounds.check import Standard, check
from howsure.randomness._bounds.result import Verdict
from howsure.randomness._samplers.compare import compare, rule_for
from howsure.randomness._samplers.job_program import Program
from howsure.randomness._samplers.result import Comparison

TABLES = ".csv", ".tsv", ".txt", ".xlsx", ".gz"


def checked(
    source: str, reference: Distribution, column: str | None, timeout: float | None, **options: Any
) -> Verdict:
    """The verdict on a file or a command. The options are those of `check`."""
    if _is_file(source):
        return check(_read(source, reference, column), reference, **options)
    program = Program(source, timeout, reference)
    return Standard.of(reference, **options).run(program, "The command")


def compared(
    old: str, new: str, column: str | None, timeout: float | None, **options: Any
) -> Comparison:
    """Two files or commands compared. The options are those of `compare`."""
    enough = rule_for(**options).enough

    def side(source: str) -> list[Any] | Program:
        if _is_file(source):
            return _read(source, None, column)
        return Program(source, timeout, least=enough)

    if _spelled_out(old) == _spelled_out(new):
        # Its draws beside themselves are no answer, with a page like any other.
        drawn = _read(old, None, column) if _is_file(old) else Program(old, timeout)(1000)
        result = compare(drawn, drawn, **options)
    else:
        result = compare(side(old), side(new), **options)
    return replace(result, _printed=not (_is_file(old) and _is_file(new)))


def _read(source: str, reference: Distribution, column: str | None) -> list[Any]:
    return read_draws(sys.stdin.buffer if source == "-" else source, reference, column=column)


def _spelled_out(text: str) -> list[str]:
    """The words of a command or a file's name, the same however a path in it is spelled."""
    try:
        words = [text] if _is_file(text) else shlex.split(text)
    except ValueError:  # The shell will say what is wrong.
        return [text]
    return [_real_path(os.path.expanduser(word)) for word in words]


def _real_path(word: str) -> str:
    if not os.path.exists(word):
        return word
    folder, name = os.path.split(word)
    if os.path.basename(folder) == "bin":  # Each virtual environment's python links to one file.
        return os.path.join(os.path.realpath(folder), name)
    return os.path.realpath(word)


def _is_file(text: str) -> bool:
    """Whether the text names draws. A program is a file too, but one that can be run."""
    if text == "-" or (os.path.isdir(text) and not shutil.which(text)):
        return True
    if os.path.exists(text) and not os.access(text, os.X_OK):
        return True
    return text.lower().endswith(TABLES) and (os.path.exists(text) or " " not in text)
