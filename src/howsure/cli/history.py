"""The command that scans a history of results."""

import contextlib
import sys
from typing import Literal

import click

from howsure._base.arguments import whole
from howsure.cli.bisection import TakesCommand
from howsure.cli.common import NO_ANSWER, REGRESSION, Number, outputs, show


@click.command(cls=TakesCommand)
@click.argument("history")
@click.argument("command", nargs=-1)
@click.option("--repo", help="Orders the commits.  [default: the current one, if it has them]")
@click.option("--branch", help="The revision whose history counts.  [default: HEAD]")
@click.option(
    "--order",
    type=click.Choice(["oldest-first", "newest-first"]),
    help="How the rows run, where no repository or date says.",
)
@click.option("--last", type=Number(), help="Scan only so many of the newest builds.")
@click.option(
    "--false-alarm", type=Number(), default="5%", show_default=True, help="For the whole suite."
)
@click.option(
    "--higher-is-better",
    multiple=True,
    metavar="NAME",
    help="A benchmark or unit to keep high; * stands for anything.",
)
@click.option("--lower-is-better", multiple=True, metavar="NAME", help="One to keep low.")
@outputs
def scan(
    history: str,
    command: tuple[str, ...],
    repo: str | None,
    branch: str | None,
    order: Literal["oldest-first", "newest-first"] | None,
    last: int | None,
    false_alarm: float,
    higher_is_better: tuple[str, ...],
    lower_is_better: tuple[str, ...],
) -> None:
    """Find the commits that moved the benchmarks, in results that are already stored.

    HISTORY is a table, a data.js, or a folder of saved results. COMMAND, which runs the
    benchmarks, is not run here: it completes the bisect commands that are printed. The exit code
    is 1 if a step for the worse still stands, and 3 if a benchmark has crept worse or a worsening
    cannot be ruled out.

    \b
    howsure scan .asv/results --report moved.html
    howsure scan timings.csv --last 200 -- python bench.py
    """
    from howsure import bisection
    from howsure.bisection._history.job import by_ancestry, newest_builds

    if any(word.endswith((".csv", ".json", ".txt")) for word in command[:1]):
        raise ValueError(
            "Give one HISTORY; for several files, name their folder or quote a pattern."
        )
    rows = bisection.read_history(history, order=order)
    with contextlib.nullcontext() if repo or branch else contextlib.suppress(ValueError):
        rows = by_ancestry(rows, repo or ".", branch or "HEAD")
    if last is not None:
        rows = newest_builds(rows, whole("last", last, 1))
    result = bisection.scan(
        rows,
        false_alarm=false_alarm,
        higher_is_better=higher_is_better,
        lower_is_better=lower_is_better,
        command=command,
    )
    show(result)
    sys.exit({"regression": REGRESSION, "inconclusive": NO_ANSWER}.get(result.outcome, 0))


COMMANDS = [scan]
