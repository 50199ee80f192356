"""The commands for flaky tests."""

import sys
from pathlib import Path
from typing import Any

import click

from howsure.cli.bisection import TakesCommand
from howsure.cli.common import (
    NO_ANSWER,
    REGRESSION,
    Number,
    max_seconds,
    output_file,
    output_paths,
    outputs,
    show,
)
from howsure.cli.sizing import _spare


@click.command(cls=TakesCommand)
@click.argument("command", nargs=-1)
@click.option("--old", metavar="REVISION", help="The code before the fix.  [default: main]")
@click.option("--new", metavar="REVISION", help="The fixed code.  [default: the working tree]")
@click.option("--failed", "failures", type=Number(), help="In place of --old: failures seen.")
@click.option("--of", "runs", type=Number(), help="The runs that they came in.")
@click.option("--rate", type=Number(), help="Or the old rate, such as 5%.")
@click.option("--passed", "passes", type=Number(), help="Runs made since the fix, all green.")
@click.option("--confidence", type=Number(), default="95%", show_default=True)
@click.option("--repo", help="The repository.  [default: the current one]")
@click.option("--setup", metavar="TEXT", help="A shell command to run once in each checkout.")
@click.option("--pythonpath", multiple=True, help="Where your package is.  [default: src, .]")
@click.option("--timeout", type=Number(), help="Seconds after which a run fails.  [default: 600]")
@click.option("--max-runs", type=Number(), help="In all.  [default: 1,000 of the old code]")
@max_seconds
@click.option("--journal", help="Keep the runs in this file.  [default: one in your cache]")
@outputs
def flaky(command: tuple[str, ...], **options: Any) -> None:
    """Is the flaky test fixed? Run COMMAND until it fails, or has passed often enough.

    COMMAND exits with 0 to pass, 125 to skip, or another code to fail. The old revision is
    measured first, and both run in private checkouts. With --failed or --rate, the old code is not
    run, so the answer is only a ceiling on today's rate. Without COMMAND, this says what the runs
    that --passed show, and how many more a whole streak takes.

    Exit codes: 0 the rate fell, 1 it still fails, 2 error, 3 no answer or only a ceiling.

    \b
    howsure flaky -- pytest tests/test_login.py
    howsure flaky --old v1.2 --setup make -- ./run-test login
    howsure flaky --failed 2 --of 60 --passed 30
    """
    from howsure import sizing

    given = {key: value for key, value in options.items() if value not in (None, (), "")}
    if ("failures" in given) != ("runs" in given):
        raise click.UsageError("Give both --failed and --of, or neither.")
    if given.get("rate") == 1:
        raise click.UsageError("--rate is 100%; for 1%, type 1%, or else give --failed and --of.")
    if command:
        words = command[0] if len(command) == 1 else command
        result = sizing.check_fix(words, ignore=output_paths(), progress=True, **given)
        show(result)
        if result.journal:
            click.echo(f"The runs are in {result.journal}.", err=True)
    elif given.keys() & {"failures", "rate"}:
        keys = "failures", "runs", "rate", "confidence"
        record = {key: options[key] for key in keys}
        result = sizing.FixCheck(**record, passes=given.get("passes", 0))
        show(result)
        if result.passes < (result.needed or 0):
            click.echo("Nothing was run; to run it, add: -- COMMAND")
    elif "passes" in given:
        raise click.UsageError("With --passed, give the old failures: --failed and --of.")
    else:
        raise click.UsageError("Give the test's COMMAND, after --.")
    if not result.passed:
        sys.exit(REGRESSION if result.outcome == "still fails" else NO_ANSWER)


@click.command("flake-rates")
@click.argument("reports", nargs=-1, required=True)
@click.option("--confidence", type=Number(), default="95%", show_default=True)
@click.option("--output", help="Save a row for each test, as CSV.", **output_file())
@outputs
def flake_rates(reports: tuple[str, ...], confidence: float, output: Path | None) -> None:
    """Which tests are flaky, by the REPORTS of many runs: a file or a folder for each.

    This describes, and is no gate: it exits with 0 whatever it finds.

    \b
    howsure flake-rates ci-results/ --output rates.csv
    """
    from howsure import sizing

    _spare(output, *reports)
    found = sizing.flake_rates(reports, confidence=confidence)
    show(found)
    found.to_csv(output)


COMMANDS = [flaky, flake_rates]
