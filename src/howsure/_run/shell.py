"""Reading a command before it runs: where a check's id goes, and whether a failure would show."""

import os
import re
import shlex

from howsure._base.words import quoted
from howsure._run.commands import words_for

_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)#[^\n]*""")  # or a comment
_ID = re.compile(r"\$\{?[1@*]")
_SEVERAL = re.compile(r"[;|\n]|(?<![<>])&")
_SHELLS = {"sh", "ash", "bash", "dash", "ksh", "zsh"}
_READS_ARGUMENTS = re.compile(r"\$\{?[\d@*#!]|\b(for|getopts|source)\b|(?<![^\s;])\.\s")
_PLACEHOLDER = re.compile(r"\{(?:id|check|0)?\}|^\S*\$\{?1\b\S*$")
_ALWAYS_0 = re.compile(r"(?:(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^;|&\n]*)|(?<![<>&])&)[\s;]*$")
_FILTER = re.compile(
    r"(?<!\|)\|\s*(?:tee|cat|head|tail|sort|sed|tr|cut|wc)\b[^;|&\n]*(?:>&\d)?[\s;]*$"
)


def _bare(script: str) -> str:
    """The text with a letter for each quotation, and a # for each comment."""
    return _QUOTED.sub(lambda found: "#" if found[0][0] == "#" else "x", script)


def taking_id(name: str, command: str | list[str]) -> list[str]:
    """The words that a check's id follows. A command that would not get the id is refused."""
    if isinstance(command, list):
        _must_get_id(name, command, command)
        return command
    script = command.strip()
    expanded = _QUOTED.sub(lambda m: re.sub(r"\\.", "", m[0]) * (m[0][0] == '"'), script)
    if not (uses := len(_ID.findall(expanded))):
        # After a pipe or another statement the id would reach the wrong program, or be run as one.
        if _SEVERAL.search(_bare(script)) or re.search(r"#$|\{\}|[&<>]$", _bare(script)):
            raise ValueError(f'{name} is {quoted(command)}; write "$1" where the id goes.')
        script += ' "$1"'
    try:
        *before, last = shlex.split(script)
    except ValueError:  # The shell will say what is wrong.
        before, last = [], ""
    simple = (
        uses < 2 and re.fullmatch(r"\$\{?[1@*]\}?", last) and not _SEVERAL.search(_bare(script))
    )
    if simple:
        _must_get_id(name, command, before, placed=bool(uses))
    return words_for(script)


def _inner_shell(words: list[str]) -> tuple[str, list[str]] | None:
    """The script of a shell that these words start with -c, and the words after it."""
    shell = next((i for i, word in enumerate(words) if os.path.basename(word) in _SHELLS), None)
    rest = [] if shell is None else words[shell + 1 :]
    while rest and (re.match("[-+]", rest[0]) or rest[0] == "pipefail"):
        if re.fullmatch("-[a-z]*c[a-z]*", rest.pop(0)) and rest:
            return rest[0], [word for word in rest[1:] if not re.match(r"\d?[<>]\S", word)]
    return None


def _must_get_id(
    name: str, command: str | list[str], words: list[str], placed: bool = False
) -> None:
    """Refuse words that cannot use an id after them, or that seem to want it elsewhere."""
    if inner := _inner_shell(words):
        script, words = inner
        if not (_READS_ARGUMENTS.search(script) if words else re.search(r"\$\{?0", script)):
            raise ValueError(
                f"{name} is {quoted(command)}, whose inner shell would never read the id. "
                'Write "$1" in its script and put a name after it, as in: sh -c \'run "$1"\' sh'
            )
    placeholder = next(filter(None, map(_PLACEHOLDER.search, words)), None)
    if placeholder and not placed:
        raise ValueError(
            f"{name} has {quoted(placeholder[0])}, which would not be replaced by the id, so every "
            'run could test the same thing. Give shell text, and write "$1" where the id goes.'
        )


def must_show_failure(name: str, command: str | list[str]) -> None:
    """Refuse a command whose exit code would be 0 even if the program that does the work failed."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        return  # The shell will say what is wrong.
    scripts = [_bare(command)] if isinstance(command, str) else []
    if inner := _inner_shell(words):
        scripts.append(_bare(inner[0]))
        pipe = _FILTER.search(scripts[-1])
        if pipe and not any("pipefail" in word for word in words):
            raise ValueError(
                f"{name} has a shell of its own, in which {quoted(pipe[0].strip())} hides a "
                "failure. Give that shell's script as the command: howsure fails a pipe if any "
                "part of it fails."
            )
    for script in scripts:
        ending = _ALWAYS_0.search(script)
        if not ending:
            continue
        if ending[0][0] == ";" and re.search(r"\b(exit|set -\w*e)", script[: ending.start()]):
            continue
        raise ValueError(
            f"{name} ends with {quoted(' '.join(ending[0].split()[:2]))}, so it exits with 0 even "
            "if the work before that failed or did not finish. End it with the program that "
            "counts. To allow one exit code, such as 1, end it with: || test $? = 1"
        )
