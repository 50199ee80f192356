"""The `howsure` command: a thin door to the package, for long jobs and CI."""

import contextlib
import os
import signal
import sys
import traceback
import warnings
from typing import Any

import click

from howsure._base.arguments import BadArgument
from howsure._run import interrupts
from howsure.cli import bisection, flaky, history, pages, randomness, regression, sizing
from howsure.cli.common import ERROR, INTERRUPTED, REGRESSION, flag_of, show


class Commands(click.Group):
    """Shows wrong input as its message, and lets a job clean up when it is told to end."""

    def main(self, *words: Any, **options: Any) -> Any:
        """Python and click exit with 1 after a crash, which here would mean a regression."""
        self._regressed = False
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda text, *_: click.echo(f"Warning: {text}", err=True)
                return super().main(*words, **options)
        except SystemExit as end:
            if end.code != REGRESSION or self._regressed:
                raise
            code = ERROR
        except BaseException as error:
            code = INTERRUPTED if isinstance(error, KeyboardInterrupt) else ERROR
            with contextlib.suppress(OSError):
                traceback.print_exc()
        finally:
            _flush()
        sys.exit(code)

    def invoke(self, ctx: click.Context) -> Any:
        for number in signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
                signal.signal(number, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            command = self.commands[ctx.invoked_subcommand or ""]
            click.echo(f"Error: {_explained(error, command)}", err=True)
            ctx.exit(ERROR)
        except SystemExit as end:
            self._regressed = end.code == REGRESSION
            raise
        except EOFError as error:  # click would take it for Ctrl-D at a prompt.
            raise RuntimeError("Something ended too soon.") from error
        except KeyboardInterrupt as interrupt:
            try:
                answer = interrupts.best_answer(interrupt)
                if answer is not None:
                    show(answer, command=self.commands[ctx.invoked_subcommand or ""])
            except (ValueError, OSError) as error:
                click.echo(f"Error: {error}", err=True)
            finally:  # even after a second interrupt
                click.echo(interrupts.sentence(interrupt), err=True)
                ctx.exit(INTERRUPTED)


def _flush() -> None:
    """Drop what a closed pipe or a full disk did not take, or Python would exit with 120."""
    for stream in filter(None, [sys.stdout, sys.stderr]):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _explained(error: Exception, command: click.Command) -> str:
    """The message, with an argument of the package called by the command's flag for it."""
    if isinstance(error, BadArgument):
        option = flag_of(command, error.argument)
        return error.said(option.opts[-1] if option else error.argument)
    return str(error)


@click.group(
    cls=Commands,
    commands=[
        *sizing.COMMANDS,
        *flaky.COMMANDS,
        *randomness.COMMANDS,
        *regression.COMMANDS,
        *bisection.COMMANDS,
        *history.COMMANDS,
        *pages.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="howsure")
def main() -> None:
    """How sure can a software team be?

    Exit codes: 0 answered, 1 regression, 2 error, 3 no answer, 130 interrupted.
    """
