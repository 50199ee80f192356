"""The `howsure` command: a thin door to the package, for long jobs and CI."""

import re
import signal
from typing import Any

import click

from howsure.cli import bisection, pages, randomness, regression, sizing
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
            command = self.commands[ctx.invoked_subcommand or ""]
            click.echo(f"Error: {_in_flags(str(error), command)}", err=True)
            ctx.exit(ERROR)
        except KeyboardInterrupt as interrupt:
            click.echo(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])]), err=True)
            ctx.exit(INTERRUPTED)


def _in_flags(message: str, command: click.Command) -> str:
    """The message, with the package's arguments called by the command's flags for them."""
    flags = {p.name: p.opts[-1] for p in command.params if isinstance(p, click.Option)}
    name, is_, rest = message.partition(" is ")
    if name not in flags:
        return message
    if " an option of " in rest:  # It goes on to list the others.
        rest = re.sub(r"(?<=takes )\w+|(?<=, )\w+", lambda word: flags.get(word[0], word[0]), rest)
    return flags[name] + is_ + rest


@click.group(
    cls=Commands,
    commands=[
        *sizing.COMMANDS,
        *randomness.COMMANDS,
        *regression.COMMANDS,
        *bisection.COMMANDS,
        *pages.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="howsure")
def main() -> None:
    """How sure can a software team be?

    Exit codes: 0 answered, 1 regression, 2 error, 3 no answer, 130 interrupted.
    """
