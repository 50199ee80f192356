"""The command of randomness."""

import ast
import io
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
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
    help="Never pass a chance that is off by this, such as 5% for 0.30 becoming 0.35. It takes "
    "fewer draws than the default, which is up to a million.",
)
@click.option("--false-alarm", type=Number(), default="1e-9", show_default=True)
@click.option("--miss", type=Number(), default="1e-9", show_default=True)
@click.option(
    "--pairs/--no-pairs",
    default=None,
    help="Insist on testing the order, or leave it out for draws that were sorted.",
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
    from howsure.randomness._programs import TooSlowError

    if [weights, scipy, like].count(None) != 2:
        raise click.UsageError("Give one of --weights, --scipy and --like.")
    if like is not None and pairs:
        raise click.UsageError("--pairs needs --weights or --scipy.")
    source = partial(_source, column=column, timeout=time_limit("timeout", timeout))
    try:
        if like is not None:
            result = _compared(like, draws, source, rates)
        else:
            reference = _weights(weights) if weights is not None else _distribution(str(scipy))
            result = _checked(source(draws, reference), reference, rates | {"pairs": pairs})
    except TooSlowError as error:
        click.echo(f"No answer: {error}")
        sys.exit(NO_ANSWER)
    show(result)
    sys.exit({"failed": REGRESSION, "no answer": NO_ANSWER}.get(result.outcome, 0))


def _source(
    text: str, reference: Any = None, least: int = 0, *, column: str | None, timeout: float | None
) -> Any:
    """A file's draws, or a command as a sampler."""
    from howsure._read.draws import read_draws
    from howsure.randomness._programs import Program

    if text == "-" or _is_file(text):
        return read_draws(sys.stdin.buffer if text == "-" else text, reference, column=column)
    return Program(text, timeout, reference, least)


def _checked(samples: Any, reference: Any, options: dict[str, Any]) -> Any:
    from howsure.randomness._check import Standard, check

    if callable(samples):
        return Standard.of(reference, **options).run(samples, "The command")
    return check(samples, reference, **options)


def _compared(old: str, new: str, source: Callable[..., Any], rates: dict[str, Any]) -> Any:
    from howsure.randomness._compare import compare, rule_for

    rule = rule_for(**rates)
    if _spelled_out(old) == _spelled_out(new):
        once = source(old)  # Its draws beside themselves are no answer, with a page like any other.
        drawn = once(1000) if callable(once) else once
        result = compare(drawn, drawn, **rates)
    else:
        result = compare(source(old, least=rule.enough), source(new, least=rule.enough), **rates)
    return replace(result, _printed=not (_is_file(old) and _is_file(new)))


def _spelled_out(text: str) -> list[str]:
    """The words of a command or a file's name, the same however a path in it is spelled."""
    try:
        words = [text] if _is_file(text) else shlex.split(text)
    except ValueError:  # The shell will say what is wrong.
        return [text]
    return [_real_path(os.path.expanduser(word)) for word in words]


def _real_path(word: str) -> str:
    if not os.path.exists(word):
        return word
    folder, name = os.path.split(word)
    if os.path.basename(folder) == "bin":  # Each virtual environment's python links to one file.
        return os.path.join(os.path.realpath(folder), name)
    return os.path.realpath(word)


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
