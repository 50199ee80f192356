"""The commands of bisection."""

import sys
from typing import Any

import click

from howsure.cli.common import NO_ANSWER, Number, outputs, show


@click.command()
@click.argument("good")
@click.argument("bad")
@click.argument("command", nargs=-1, required=True)
@click.option("--repo", default=".", help="The repository.  [default: the current one]")
@click.option("--metric", is_flag=True, help="Judge the last number that COMMAND prints.")
@click.option("--fulcrum", type=Number(), help="The baseline score.  [default: halfway]")
@outputs
def bisect(good: str, bad: str, command: tuple[str, ...], repo: str, **options: Any) -> None:
    """Find the commit between GOOD and BAD at which COMMAND's result changed.

    COMMAND runs in a private checkout. Exit code 0 passes, 125 skips the commit, 126 and above
    stop the search, and any other fails. One quoted argument is read by the shell.

    \b
    howsure bisect v1.0 main -- python -m pytest -x tests/test_api.py
    howsure bisect v1.0 main --metric 'make -s && wc -c < app'
    """
    from howsure import bisection

    words = command[0] if len(command) == 1 else command
    trace = bisection.bisect_git(repo, good, bad, words, progress=sys.stderr.isatty(), **options)
    show(trace)
    if trace.culprit is None:
        sys.exit(NO_ANSWER)
    click.echo(trace.culprit)


COMMANDS = [bisect]
