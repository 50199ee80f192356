"""The commands of bisection."""

import os
import sys
from typing import IO, Any

import click

from howsure.cli.common import NO_ANSWER, Number, max_seconds, metrics, outputs, show


class TakesCommand(click.Command):
    """An unknown option is most likely one of COMMAND's own."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            hint = "If it belongs to COMMAND, put -- before COMMAND."
            raise click.UsageError(f"{error.format_message()} {hint}", ctx) from None


@click.command(cls=TakesCommand)
@click.argument("good")
@click.argument("bad")
@click.argument("command", nargs=-1)
@click.option("--repo", default=".", help="The repository.  [default: the current one]")
@click.option(
    "--failure-pattern", metavar="REGEX", help="Skip a commit that fails without printing this."
)
@click.option(
    "--failure-code",
    "failure_codes",
    type=Number(),
    multiple=True,
    help="An exit code above 124 that is a failure, such as 255. Repeatable.",
)
@metrics
@click.option("--value", metavar="NAME", help="Judge this value, as howsure compare names it.")
@click.option("--script", help="A benchmark file to run, in place of COMMAND.")
@click.option("--pythonpath", multiple=True, help="For those two: where your package is.")
@click.option("--fulcrum", type=Number(), help="The baseline score.  [default: halfway]")
@click.option(
    "--confirm", type=Number(), help="Reruns of the culprit and its parent.  [default: 3]"
)
@click.option("--noisy", is_flag=True, help="The test is flaky, or the metric is noisy.")
@click.option(
    "--false-alarm", type=Number(), help="A noisy search's chance of error.  [default: 5%]"
)
@click.option("--probability", type=Number(), help="When it stops with no culprit.  [default: 95%]")
@click.option("--max-runs", type=Number(), help="Its budget.  [default: 2,000]")
@click.option("--good-never-fails", is_flag=True, default=None, help="Saves runs, if it is true.")
@click.option("--rarest", type=Number(), help="The lowest failure rate to seek.  [default: 2%]")
@click.option(
    "--interleave/--no-interleave",
    default=None,
    help="Run GOOD next to each run, against drift.  [default: for a noisy metric]",
)
@click.option(
    "--turns/--no-turns", default=True, help="Let those two runs take turns in seconds()."
)
@click.option("--switch-cost", type=Number(), help="A switch's time, in runs.  [default: timed]")
@click.option("--seed", type=Number(), help="For the order of reruns and paired runs.")
@click.option("--every", is_flag=True, help="Find every change, along first parents.")
@click.option("--survey", type=Number(), help="Commits that --every starts with.  [default: 17]")
@click.option("--tolerance", type=Number(), help="The largest step that --every ignores.")
@click.option(
    "--patch",
    "patches",
    multiple=True,
    metavar="FIX[=OLD..NEW]",
    help="A patch file or a commit to apply to each commit, or to those in a range. Repeatable.",
)
@click.option("--setup", metavar="TEXT", help="A shell command to run once after each switch.")
@click.option("--timeout", type=Number(), help="Seconds after which a run is ended.")
@click.option(
    "--on-timeout",
    type=click.Choice(["skip", "bad"]),
    default="skip",
    show_default=True,
    help="What such a run counts as.",
)
@click.option("--setup-timeout", type=Number(), help="Seconds after which a set-up is skipped.")
@max_seconds
@click.option("--journal", metavar="FILE", help="Keep the runs here.  [default: one in your cache]")
@outputs
def bisect(good: str, bad: str, command: tuple[str, ...], repo: str, **options: Any) -> None:
    """Find the commit between GOOD and BAD at which COMMAND's result changed.

    COMMAND runs in a private checkout. Exit code 0 passes, 125 skips the commit, 126 and above
    stop the search, and any other fails. One quoted argument is read by the shell. If the test
    proves flaky, the search goes on as a noisy one.

    \b
    howsure bisect v1.0 main -- python -m pytest -x tests/test_api.py
    howsure bisect v1.0 main --metric 'make -s && wc -c < app'
    howsure bisect v1.0 main --noisy --setup make ./test
    """
    from howsure import bisection

    words = command[0] if len(command) == 1 else command or None
    options["pythonpath"] = options["pythonpath"] or None
    options["patches"] = dict(map(_patch, options["patches"]))
    options["journal"] = options["journal"] or True
    _answer(bisection.bisect_git(repo, good, bad, words, progress=True, **options))


@click.command("bisect-log")
@click.argument("log", type=click.File("rb"))
@click.option("--repo", default=".", help="The repository.  [default: the current one]")
@outputs
def bisect_log(log: IO[bytes], repo: str) -> None:
    """Explain and plot a search made with git bisect.

    \b
    git bisect log | howsure bisect-log - --plot trace.png
    """
    from howsure import bisection

    _answer(bisection.read_bisect_log(log, repo))


def _patch(text: str) -> tuple[str, str | None]:
    fix, _, span = text.rpartition("=")
    return (fix, span) if fix and not os.path.isfile(text) else (text, None)


def _answer(result: Any) -> None:
    """Show a result, then each culprit's full hash on a line of its own."""
    show(result)
    if hasattr(result, "culprits"):
        culprits, complete = result.culprits, result.complete
    else:
        culprits, complete = [] if result.culprit is None else [result.culprit], True
    for culprit in culprits:
        click.echo(culprit)
    if not (culprits and complete):
        sys.exit(NO_ANSWER)


COMMANDS = [bisect, bisect_log]
