"""The command of randomness."""

import ast
import io
import os
import sys
from typing import Any

import click

from howsure._base.arguments import BadArgument, time_limit
from howsure.cli.common import NO_ANSWER, REGRESSION, Number, outputs, show


@click.command()
@click.argument("draws")
@click.option("--weights", metavar="TABLE", help="A file, 'heads: 1, tails: 1', or dice: 4d6kh3.")
@click.option("--scipy", metavar="CALL", help="Or a SciPy distribution, such as 'norm(0, 1)'.")
@click.option("--like", metavar="OLD", help="Or another command or file of draws.")
@click.option(
    "--tolerance",
    type=Number(),
    help="Never pass a chance that is off by this, such as 5% for 0.30 becoming 0.35. It takes "
    "fewer draws than the default, which is up to a million.",
)
@click.option("--false-alarm", type=Number(), default="1e-9", show_default=True)
@click.option("--miss", type=Number(), default="1e-9", show_default=True)
@click.option(
    "--pairs/--no-pairs",
    default=None,
    help="Insist on testing the order of the draws, or leave it out.",
)
@click.option("--column", help="The header of the draws in a file.")
@click.option(
    "--timeout", type=Number(), default="600", show_default=True, help="Seconds for one run."
)
@outputs
def random(
    draws: str,
    weights: str | None,
    scipy: str | None,
    like: str | None,
    pairs: bool | None,
    column: str | None,
    timeout: float,
    **rates: Any,
) -> None:
    """Do DRAWS have the right distribution?

    DRAWS is a file, - for standard input, or a shell command that prints one draw a line. The
    command is run until there are enough, and finds the number wanted in "$1".
    Exit codes: 0 passed, 1 failed, 2 error, 3 no answer.

    \b
    howsure random rolls.csv --weights die.csv
    howsure random './flip -n "$1"' --weights 'heads: 1, tails: 1'
    howsure random './noise "$1"' --scipy 'norm(0, 1)'
    howsure random './new "$1"' --like './old "$1"'
    """
    from howsure.randomness._samplers import job
    from howsure.randomness._samplers.job_program import TooSlowError

    if [weights, scipy, like].count(None) != 2:
        raise click.UsageError("Give one of --weights, --scipy and --like.")
    if like is not None and pairs:
        raise click.UsageError("--pairs needs --weights or --scipy.")
    limit = time_limit("timeout", timeout)
    result: Any
    try:
        if like is not None:
            result = job.compared(like, draws, column, limit, **rates)
        else:
            reference = _weights(weights) if weights is not None else _distribution(str(scipy))
            result = job.checked(draws, reference, column, limit, **rates, pairs=pairs)
    except TooSlowError as error:
        click.echo(f"No answer: {error}")
        sys.exit(NO_ANSWER)
    show(result)
    sys.exit({"failed": REGRESSION, "no answer": NO_ANSWER}.get(result.outcome, 0))


def _weights(text: str) -> Any:
    """The weights in a file, or typed with commas between them, or those of dice."""
    from howsure._read.draws import read_reference
    from howsure._stats.dice import dice, is_dice

    if is_dice(text) and not os.path.exists(text):
        return dice(text)
    if os.path.exists(text) or ":" not in text:
        return read_reference(text)
    typed = io.StringIO(text.replace(",", "\n"))
    typed.name = "--weights"
    return read_reference(typed)


def _distribution(text: str) -> Any:
    """The SciPy distribution that the text names. Its arguments are read, and never run."""
    from scipy import stats

    try:
        node = ast.parse(text.strip(), mode="eval").body
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        family = getattr(stats, ast.unparse(call.func).rpartition(".")[2])
        if isinstance(family, stats.rv_continuous | stats.rv_discrete) or hasattr(family, "iccdf"):
            named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
            return family(*map(ast.literal_eval, call.args), **named)
    except (SyntaxError, AttributeError, TypeError, ValueError):
        pass
    mend = (
        "name a distribution in scipy.stats with its parameters as plain numbers, such as "
        "'norm(0, 1)' or 'poisson(3)'"
    )
    raise BadArgument("scipy", text, mend)


COMMANDS = [random]
