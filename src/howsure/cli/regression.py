"""The commands of regression."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from howsure._base.arguments import typed_number
from howsure.cli.common import (
    NO_ANSWER,
    REGRESSION,
    Number,
    in_flags,
    max_seconds,
    metrics,
    output_paths,
    outputs,
    show,
)

SUFFIXES = {".json", ".gz", ".txt", ".csv", ".tsv", ".xlsx", ".out", ".log", ".bench", ".jsonl"}
REVISIONS_ONLY = {"repo", "script", "command", "setup", "pythonpath"}
FOR_FILES = {"tolerance", "miss", "rare", "min_effect", "false_alarm"}
FOR_FILES |= {"higher_is_better", "lower_is_better"}
EXIT_CODES = {"no regression": 0, "regression": REGRESSION, "inconclusive": NO_ANSWER}


def _tolerances(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    """One share for all the values, or a mapping from name to share."""
    if [text.lower() for text in texts] == ["none"]:
        return None
    shares = {}
    for text in texts:
        name, _, share = text.rpartition("=")
        if share.strip() == "1":
            raise ValueError("--tolerance is 1; type 1% or 100%, whichever you mean.")
        if (name or "*") in shares:
            raise ValueError(f"--tolerance is given twice for {name or 'all the values'}.")
        shares[name or "*"] = typed_number("--tolerance", share)
    return shares["*"] if list(shares) == ["*"] else shares


def _rare(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    return None if text is None or text.lower() == "none" else typed_number("--rare", text)


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option(
    "--tolerance",
    multiple=True,
    callback=_tolerances,
    metavar="[NAME=]SHARE",
    help="Never pass a worsening of this or more. Repeat it for single values.  [default: 5%]",
)
@click.option("--miss", type=Number(), help="How often such a worsening may pass.  [default: 1%]")
@click.option(
    "--rare",
    callback=_rare,
    metavar="SHARE|none",
    help="Nor pass if this share of the runs is far slower; none judges only the typical run.  "
    "[default: 10%]",
)
@click.option("--commands", is_flag=True, help="OLD and NEW are shell commands.")
@click.option("--repo", help="The repository.  [default: the current one]")
@click.option("--script", help="The benchmark file.  [default: bench/benchmarks.py]")
@click.option("--command", help="Or a shell command to measure in each checkout.")
@click.option("--setup", help="A shell command to run once in each checkout.")
@click.option("--pythonpath", multiple=True, help="Where your package is.  [default: src, .]")
@metrics
@click.option(
    "--higher-is-better", multiple=True, metavar="NAME", help="A value, or a unit, to keep high."
)
@click.option(
    "--lower-is-better",
    multiple=True,
    metavar="NAME",
    help="Or to keep low; '*' for all with no unit.",
)
@click.option("--false-alarm", type=Number(), help="[default: 1e-10; for files, 5%]")
@click.option(
    "-k", "--k", type=Number(), help="In place of a tolerance, find any change this clear: 0.05."
)
@click.option("--min-effect", type=Number(), help="Never fail below this, such as 2%.")
@click.option("--max-runs", type=Number(), help="[default: 10,000, or 200 / k]")
@max_seconds
@click.option("--timeout", type=Number(), help="Seconds for one run.  [default: 600]")
@click.option(
    "--turns/--no-turns",
    default=True,
    help="Let both versions take turns in seconds(), unless they cannot be alive together.",
)
@click.option("--seed", type=int)
@click.option("--journal", help="Keep the runs in this file.  [default: one in your cache]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@outputs
def compare(old: str | None, new: str | None, commands: bool, as_json: bool, **given: Any) -> None:
    """Did NEW make anything worse than OLD?

    They are revisions, commands, or saved results. By default, the working tree is compared with
    the commit at which it left main.
    Exit codes: 0 no regression, 1 regression, 2 error, 3 inconclusive.

    \b
    howsure compare
    howsure compare v1.0 HEAD --setup make --command ./app
    howsure compare --metric --command 'go test -bench .'
    howsure compare --commands 'grep -r x .' 'rg x'
    howsure compare 'old/*.json' 'new/*.json'
    howsure compare old-folder new-folder
    """
    from howsure import regression

    context = click.get_current_context()
    # Only what was typed is passed on, so the defaults are the package's.
    options = {
        name: value
        for name, value in given.items()
        if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }
    live = {"journal": True, "progress": True, **options}
    if commands:
        _refuse(REVISIONS_ONLY & set(options), "commands")
        if old is None or new is None:
            raise click.UsageError("Give two commands, each in quotes.")
        result = regression.compare(old, new, **live)  # in regression/_gate/job.py
    elif old and _is_saved(old, new):
        _refuse(set(options) - FOR_FILES, "saved results")
        result = regression.compare_files(old, new, **options)  # in regression/_saved/compare.py
    else:
        _check_revision(old)
        _check_revision(new)
        repo = live.pop("repo", ".")
        # in regression/_gate/job_revisions.py
        result = regression.compare_revisions(repo, old, new, ignore=output_paths(), **live)

    if as_json:
        show(result, result.to_json())
    else:
        blocks = [result.answer.text(partial(in_flags, context.command)), result.table()]
        if result.journal:
            blocks.append(f"The runs are in {result.journal}")
        show(result, "\n\n".join(blocks))
    sys.exit(EXIT_CODES[result.outcome])


def _is_saved(old: str, new: str | None) -> bool:
    """Whether the arguments name results. A bare name could be a branch, so it takes two."""
    if "*" in old or any(Path(path).suffix.lower() in SUFFIXES for path in (old, new or "")):
        return True
    if new and Path(old).exists() and Path(new).exists():
        return True
    return "/" in old and Path(old).is_file()


def _check_revision(text: str | None) -> None:
    """A revision has spaces only after : or {, as in main@{2 days ago}."""
    start = (text or "").partition(":")[0].partition("{")[0]
    if any(letter.isspace() for letter in start):
        raise click.UsageError(f"{text!r} is no file or revision; for commands, add --commands.")


def _refuse(options: set[str], what: str) -> None:
    if options:
        raise click.UsageError(f"--{min(options).replace('_', '-')} does not apply to {what}.")


COMMANDS = [compare]
