"""The command of randomness."""

import ast
import io
import os
import sys
from typing import Any

import click

from howsure._base.arguments import time_limit
from howsure._base.words import quoted
from howsure.cli.common import NO_ANSWER, REGRESSION, Number, outputs, show

TABLES = ".csv", ".tsv", ".txt", ".xlsx", ".gz"


@click.command()
@click.argument("draws")
@click.option("--weights", metavar="TABLE", help="A file, 'heads: 1, tails: 1', or 2d6.")
@click.option("--scipy", metavar="CALL", help="Or a SciPy distribution, such as 'norm(0, 1)'.")
@click.option("--like", metavar="OLD", help="Or another command or file of draws.")
@click.option(
    "--tolerance",
    type=Number(),
    default="5%",
    show_default=True,
    help="Never pass a chance that is off by this.",
)
@click.option("--false-alarm", type=Number(), default="1e-9", show_default=True)
@click.option("--miss", type=Number(), default="1e-9", show_default=True)
@click.option("--pairs", is_flag=True, help="Also check that no draw depends on the one before.")
@click.option("--column", help="The header of the draws in a file.")
@click.option(
    "--timeout", type=Number(), default="60", show_default=True, help="Seconds for one run."
)
@outputs
def random(
    draws: str,
    weights: str | None,
    scipy: str | None,
    like: str | None,
    pairs: bool,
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
    howsure random './flip -n "$1"' --weights 'heads: 1, tails: 1' --pairs
    howsure random './noise "$1"' --scipy 'norm(0, 1)'
    howsure random './new "$1"' --like './old "$1"'
    """
    from howsure import randomness
    from howsure.randomness._check import draws_to_check
    from howsure.randomness._compare import rule_for
    from howsure.randomness._samplers import command_sampler

    if [weights, scipy, like].count(None) != 2:
        raise click.UsageError("Give one of --weights, --scipy and --like.")
    if like is not None and pairs:
        raise click.UsageError("--pairs needs --weights or --scipy.")

    def source(text: str, reference: Any = None, least: int = 0) -> Any:
        if text == "-" or _is_file(text):
            file = sys.stdin.buffer if text == "-" else text
            return randomness.read_draws(file, reference, column=column)
        return command_sampler(text, time_limit("timeout", timeout), reference, least)

    result: randomness.Comparison | randomness.Verdict
    if like is not None:
        old, new = (source(text, least=rule_for(**rates).enough) for text in (like, draws))
        result = randomness.compare(old, new, **rates)
    else:
        reference = _weights(weights) if weights is not None else _distribution(str(scipy))
        if callable(samples := source(draws, reference)):
            samples = draws_to_check(samples, reference, pairs=pairs, **rates)
        result = randomness.check(samples, reference, pairs=pairs, **rates)
    show(result)
    sys.exit({"failed": REGRESSION, "no answer": NO_ANSWER}.get(result.outcome, 0))


def _is_file(text: str) -> bool:
    """Whether the text names draws. A program is a file too, but one that can be run."""
    if os.path.exists(text) and not os.access(text, os.X_OK):
        return True
    return text.lower().endswith(TABLES) and (os.path.exists(text) or " " not in text)


def _weights(text: str) -> Any:
    """The weights in a file, or typed with commas between them, or those of dice."""
    from howsure._read.draws import DICE, read_reference

    if os.path.exists(text) or not (":" in text or DICE.fullmatch(text)):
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
    raise ValueError(
        f"scipy is {quoted(text)}; name a distribution in scipy.stats with its parameters as plain "
        "numbers, such as 'norm(0, 1)' or 'poisson(3)'."
    )


COMMANDS = [random]
