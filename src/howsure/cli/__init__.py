"""The `howsure` command: a thin door to the package, for long jobs and CI."""

import signal
from typing import Any

import click

from howsure.cli import bisection, pages, regression, sizing
from howsure.cli.common import ERROR, INTERRUPTED


class Commands(click.Group):
    """Shows wrong input as its message, and lets a job clean up when it is told to end."""

    def invoke(self, ctx: click.Context) -> Any:
        for number in signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
                signal.signal(number, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(ERROR)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=Commands,
    commands=[*sizing.COMMANDS, *regression.COMMANDS, *bisection.COMMANDS, *pages.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="howsure")
def main() -> None:
    """How sure can a software team be?

    Exit codes: 0 answered, 1 regression, 2 error, 3 no answer, 130 interrupted.
    """
