"""Reading a command before it runs: where a check's id goes, and whether a failure would show."""

import os
import re
import shlex

from howsure._base.words import quoted

_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)#[^\n]*""")  # or a comment
_ID = re.compile(r"\$\{?[1@*]")
_SEVERAL = re.compile(r"[;|\n]|(?<![<>])&")
_SHELLS = {"sh", "ash", "bash", "dash", "ksh", "zsh"}
_READS_ARGUMENTS = re.compile(r"\$\{?[\d@*#!]|\b(for|getopts|source)\b|(?<![^\s;])\.\s")
_PLACEHOLDER = re.compile(r"\{(?:id|check|0)?\}|^\S*\$\{?1\b\S*$")
_HIDING = re.compile(
    r"(?:(?<!\|)\|\s*(?:tee|cat|head|tail|sort|sed|tr|cut|wc)\b[^;|&\n]*(?:>&\d)?"
    r"|(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^;|&\n]*)|(?<![<>&])&)[\s;]*$"
)


def _bare(script: str) -> str:
    """The text with a letter for each quotation, and a # for each comment."""
    return _QUOTED.sub(lambda found: "#" if found[0][0] == "#" else "x", script)


def taking_id(name: str, command: str | list[str]) -> tuple[list[str], str]:
    """The words that a check's id follows, and any doubt that it gets where it should."""
    if isinstance(command, list):
        return command, _doubt(name, command, command)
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
    doubt = _doubt(name, command, before, placed=bool(uses)) if simple else ""
    return ["/bin/sh", "-c", script, "sh"], doubt


def _doubt(name: str, command: str | list[str], words: list[str], placed: bool = False) -> str:
    """About the words before an id. Those that cannot use it are refused."""
    shell = next((i for i, word in enumerate(words) if os.path.basename(word) in _SHELLS), None)
    rest = [] if shell is None else words[shell + 1 :]
    while rest and (re.match("[-+]", rest[0]) or rest[0] == "pipefail"):
        if re.fullmatch("-[a-z]*c[a-z]*", rest.pop(0)) and rest:
            inner, arguments = rest[0], [w for w in rest[1:] if not re.match(r"\d?[<>]\S", w)]
            if not (_READS_ARGUMENTS.search(inner) if arguments else re.search(r"\$\{?0", inner)):
                raise ValueError(
                    f"{name} is {quoted(command)}, whose inner shell would never read the id. "
                    'Write "$1" in its script and put a name after it, as in: sh -c \'run "$1"\' sh'
                )
            words = arguments
            break
    if placed or not (found := next(filter(None, map(_PLACEHOLDER.search, words)), None)):
        return ""
    return (
        f"{name} has {quoted(found[0])}, which goes through as it is and is not replaced by the "
        'id, so every run may test the same thing. Give shell text, with "$1" where the id goes.'
    )


def hidden_failure(name: str, command: str | list[str]) -> str:
    """A warning, if the exit code of shell text is not that of the program that does the work."""
    if isinstance(command, list):
        inner = command[2:] and os.path.basename(command[0]) in _SHELLS and command[1] == "-c"
        command = command[2] if inner else ""
    if not (found := _HIDING.search(_bare(command))):
        return ""
    before = _bare(command)[: found.start()]
    if re.match(r"\|[^|]", found[0]) and "pipefail" in before:
        return ""
    if found[0][0] == ";" and re.search(r"\b(exit|set -\w*e)", before):
        return ""
    return (
        f"{name} ends with {quoted(' '.join(found[0].split()[:2]))}, so it exits with 0 even if "
        "the work before that failed or did not finish. End it with the program that counts."
    )
