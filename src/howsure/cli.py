"""The `howsure` command: a thin door to the package, for long jobs and CI."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from howsure.arguments import typed_number
from howsure.display.result import Result

ERROR, NO_ANSWER, INTERRUPTED = 2, 3, 130


class Number(click.ParamType):  # type: ignore[type-arg]  # generic only in newer click
    """A number as people type it: 2,000 or 95% or 1e9."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return typed_number(param.opts[0] if param else "The value", str(value))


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


def _picture(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """Refuse a bad path before a long job, not after it."""
    if path and (path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir()):
        raise click.BadParameter("give a .png, .svg or .pdf file in a folder that exists.")
    return path


def plot_option(command: Callable[..., None]) -> Callable[..., None]:
    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option("--plot", type=kind, callback=_picture, help="Save the figure.")(command)


def show(result: Result, plot: Path | None) -> None:
    click.echo(str(result))
    if plot:
        result.plot().savefig(plot)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="howsure")
def main() -> None:
    """How sure can a software team be?

    Exit codes: 0 answered, 2 error, 3 no answer, 130 interrupted.
    """


@main.command()
@click.option("--total", type=Number(), required=True, help="Checks in all.")
@click.option("--broken", type=Number(), help="Broken checks to catch.")
@click.option("--share", type=Number(), help="Or the share of them to catch, such as 1%.")
@click.option("--sample", type=Number(), help="The reverse question: checks that were run.")
@click.option("--found", type=Number(), help="Failures seen in that sample.  [default: 0]")
@click.option("--confidence", type=Number(), default="95%", show_default=True)
@plot_option
def size(
    total: int,
    broken: int | None,
    share: float | None,
    sample: int | None,
    found: int | None,
    confidence: float,
    plot: Path | None,
) -> None:
    """How many checks to backtest, or what a finished sample proves.

    \b
    howsure size --total 2000 --share 1%
    howsure size --total 2000 --sample 277 --found 1
    """
    from howsure import sizing

    if [broken, share, sample].count(None) != 2 or (sample is None and found is not None):
        raise click.UsageError("Give one of --broken, --share, or --sample with any --found.")
    if sample is None:
        show(sizing.recommend(total, broken, share=share, confidence=confidence), plot)
    else:
        show(sizing.evidence(total, sample, found or 0, confidence=confidence), plot)


@main.command()
@click.argument("good")
@click.argument("bad")
@click.argument("command", nargs=-1, required=True)
@click.option("--repo", default=".", help="The repository.  [default: the current one]")
@click.option("--metric", is_flag=True, help="Judge the last number that COMMAND prints.")
@click.option("--fulcrum", type=Number(), help="The baseline score.  [default: halfway]")
@plot_option
def bisect(
    good: str, bad: str, command: tuple[str, ...], repo: str, plot: Path | None, **options: Any
) -> None:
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
    show(trace, plot)
    if trace.culprit is None:
        sys.exit(NO_ANSWER)
    click.echo(trace.culprit)
