"""Reading a command before it runs: how bash runs it, where an id goes, and if failures show."""

import os
import re
import shlex
import shutil

from howsure._base.words import quoted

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
_PIPE = r"(?<!\|)\|(?!\|)"
# As in `! run | grep ERROR`: were this pipe to fail because `run` did, the script would pass.
_INVERTED_PIPE = re.compile(
    rf"(?<![^\s;(])(?:!|if|elif|while|until)\s[^;&\n]*{_PIPE}"
    rf"|{_PIPE}[^;&|\n]*(?:&&\s*(?:exit [1-9]|false|\{{)|[;\n]\s*(?:test|\[|if)[^;\n]*\$\?)"
)
_TIDYING_LAST = re.compile(
    r"[;\n]\s*(?:cat|cd|cp|date|head|kill|ls|mv|printf|rm|sleep|sync|tail|touch)\b[^;&|\n]*[\s;]*$"
)


def words_for(command: str | list[str], *arguments: str) -> list[str]:
    """The words that run a command. Shell text gets the arguments as "$1" and so on.

    A pipe fails if any part does, unless the script itself inverts a pipe's result. Debian's sh
    cannot do that, so the shell is bash. A script that ends by tidying up fails if an earlier
    statement does, unless it deals with exit codes itself.
    """
    if isinstance(command, list):
        return [*command, *arguments]
    bash = shutil.which("bash") or shutil.which("bash", path=os.defpath)
    if not bash:
        raise ValueError("bash is not on the PATH; install it, or give commands as lists of words.")
    script, options = _bare(command), ["--posix"]
    if not _INVERTED_PIPE.search(script):
        options += ["-o", "pipefail"]
    if _TIDYING_LAST.search(script) and "$?" not in command:
        options.append("-e")
    return [bash, *options, "-c", command, "sh", *arguments]


def _bare(script: str) -> str:
    """The text with a letter for each quotation, and a # for each comment."""
    return _QUOTED.sub(lambda found: "#" if found[0][0] == "#" else "x", script)


def _if_expanded(quotation: re.Match[str]) -> str:
    """What of a quotation or a comment the shell looks for variables in."""
    return re.sub(r"\\.", "", quotation[0]) if quotation[0].startswith('"') else ""


def taking_id(name: str, command: str | list[str]) -> list[str]:
    """The words that a check's id follows. A command that would not get the id is refused."""
    if isinstance(command, list):
        _must_get_id(name, command, command)
        return command
    script = command.strip()
    expanded = _QUOTED.sub(_if_expanded, script)
    uses = len(_ID.findall(expanded))
    if not uses:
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
    inner = _inner_shell(words)
    if inner:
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
    if scripts and _INVERTED_PIPE.search(scripts[0]) and re.search(r"\|\s*tee\b", scripts[0]):
        raise ValueError(
            f"{name} inverts the result of one pipe and logs with another, so a failure could be "
            "hidden either way. Send the output to a file, and look at that file."
        )
    inner = _inner_shell(words)
    if inner:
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
