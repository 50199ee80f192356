"""The commands of sizing."""

import contextlib
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from howsure._base.arguments import detection_wanted
from howsure.cli.common import (
    NO_ANSWER,
    REGRESSION,
    Number,
    max_seconds,
    output_file,
    outputs,
    show,
)

if TYPE_CHECKING:
    from howsure.sizing import Backtest, Plan


@click.command()
@click.option("--total", type=Number(), required=True, help="Checks in all.")
@click.option("--broken", type=Number(), help="Broken checks to catch.")
@click.option("--share", type=Number(), help="Or the share of them to catch, such as 1%.")
@click.option("--sample", type=Number(), help="The reverse question: checks that were run.")
@click.option("--found", type=Number(), help="Failures seen in that sample.  [default: 0]")
@click.option("--miss", type=Number(), help="How often the bug may get by.  [default: 5%]")
@click.option("--confidence", type=Number(), default="95%", help="For --sample.  [default: 95%]")
@outputs
def size(
    total: int,
    broken: int | None,
    share: float | None,
    sample: int | None,
    found: int | None,
    miss: float | None,
    confidence: float,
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
        show(sizing.recommend(total, broken, share=share, miss=miss, confidence=confidence))
    else:
        show(
            sizing.evidence(
                total, sample, found or 0, confidence=detection_wanted(miss, confidence)
            )
        )


_PLANNING: list[Callable[..., Any]] = [
    click.option("--share", type=Number(), default="1%", help="Of all checks.  [default: 1%]"),
    click.option("--step-share", type=Number(), default="25%", help="Of a step.  [default: 25%]"),
    click.option("--miss", type=Number(), help="How often either may get by.  [default: 5%]"),
    click.option("--confidence", type=Number(), hidden=True),  # the older spelling
    click.option("--minutes", type=Number(), help="Or the fewest misses that fit this time."),
    click.option("--workers", type=Number(), default=1, show_default=True, help="Runs at a time."),
    click.option("--seconds", type=Number(), help="The duration of a check that has none."),
    click.option("--seed", type=int, help="Draws the same plan again."),
    click.option("--id-column", help="The inventory's header for ids."),
    click.option("--steps-column", help="Its header for step types."),
    click.option("--seconds-column", help="Its header for durations."),
    click.option("--output", help="Save a row for each check.", **output_file()),
    outputs,
]


def _plan_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_PLANNING):
        command = option(command)
    return command


def _planned(
    inventory: str,
    output: Path | None,
    miss: float | None,
    confidence: float | None,
    minutes: float | None,
    **options: Any,
) -> "Plan":
    from howsure import sizing

    confidence = detection_wanted(miss, confidence)
    if confidence is not None and minutes is not None:
        raise click.UsageError("Give --miss or --minutes, not both.")
    _spare(output, inventory)
    table = sizing.read_inventory(
        inventory,
        id=options.pop("id_column"),
        step_types=options.pop("steps_column"),
        seconds=options.pop("seconds_column"),
    )
    if minutes is not None:
        return sizing.plan_within(table, minutes, **options)
    return sizing.plan(table, confidence=0.95 if confidence is None else confidence, **options)


def _saved(path: str, output: Path | None, options: dict[str, Any], *free: str) -> "Plan":
    """The plan in a file. Options that would draw another are refused, but for those `free`."""
    from howsure import sizing

    context = click.get_current_context()
    for option in context.command.params:
        name = str(option.name)
        given = context.get_parameter_source(name) != click.core.ParameterSource.DEFAULT
        if given and name in {*options, "inventory"} - {*free}:
            raise click.UsageError(f"--plan settles the checks; leave out {option.opts[0]}.")
    _spare(output, path)
    return sizing.read_plan(path)


def _spare(output: Path | None, *inputs: str | None) -> None:
    if output and output.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise click.UsageError(f"--output would overwrite {output}; name another file.")


def _finish(result: "Backtest", output: Path | None) -> None:
    show(result)
    result.to_csv(output)
    if not result.passed:
        sys.exit(REGRESSION if result.regressed else NO_ANSWER)


@click.command()
@click.argument("inventory")
@_plan_options
def plan(inventory: str, output: Path | None, **options: Any) -> None:
    """Choose the checks of INVENTORY to backtest.

    The ids go to standard output, one a line, or to --output. If that ends in .csv, it gets the
    whole plan, for the --plan of backtest and conclude.

    \b
    howsure plan checks.csv --seed 7 > ids.txt
    howsure plan checks.csv --minutes 30 --workers 8 --output plan.csv
    """
    chosen = _planned(inventory, output, **options)
    text = (chosen.to_csv if output and output.suffix.lower() == ".csv" else chosen.to_text)(output)
    with contextlib.redirect_stdout(sys.stdout if output else sys.stderr):
        show(chosen)
    if not output:
        click.echo(text, nl=False)


@click.command()
@click.argument("inventory")
@click.option("--old", required=True, help="The command that runs a check on the old version.")
@click.option("--new", required=True, help="The same for the new version.")
@click.option("--reruns", type=Number(), default=2, show_default=True, help="Of a disagreement.")
@click.option("--timeout", type=Number(), help="Seconds after which a run fails.")
@click.option("--journal", help="Keep the runs in this file.  [default: one in your cache]")
@max_seconds
@click.option("--dask", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@_plan_options
def backtest(
    inventory: str,
    old: str,
    new: str,
    journal: str | None,
    dask: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Plan a sample of INVENTORY, run it on both versions, and say what that proves.

    Each command gets a check's id as its last argument, or where it says "$1". Exit code 0
    passes, 125 skips, and any other fails. This command exits with 1 if a check regressed, and
    with 3 if none did but there is no answer, or one could have regressed unseen.

    \b
    howsure backtest checks.csv --old 'v1/run' --new 'v2/run' --workers 8 --journal runs.jsonl
    """
    from howsure import sizing
    from howsure.sizing._backtest import journal_seed, unfinished_seed

    _spare(output, journal)
    running = {name: options.pop(name) for name in ("reruns", "timeout", "max_seconds")}
    if options["seed"] is None:
        options["seed"] = journal_seed(journal) if journal else unfinished_seed(old, new)
    chosen = _planned(inventory, output, **options)
    click.echo(str(chosen), err=True)
    with _executor(dask, chosen.workers) as executor:
        result = sizing.backtest(
            chosen, old, new, executor=executor, journal=journal or True, progress=True, **running
        )
    _finish(result, output)


def _executor(address: str | None, workers: int) -> Any:
    if not address:
        return ThreadPoolExecutor(workers) if workers > 1 else contextlib.nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--dask needs Dask; install howsure with its extra, [dask].") from None
    return Client(address)  # type: ignore[no-untyped-call]


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--plan", "saved", metavar="FILE", help="The saved plan, which gives the bounds.")
@click.option("--inventory", help="Or draw the plan again, with its --seed and options.")
@_plan_options
def conclude(
    old: str,
    new: str,
    saved: str | None,
    inventory: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Say what the results OLD and NEW prove: JUnit reports, or tables of id and outcome.

    Exit codes are those of backtest.

    \b
    howsure conclude old.xml new.xml --plan plan.csv
    """
    from howsure import sizing

    chosen = _saved(saved, output, options) if saved else None
    if (inventory is None) != (options["seed"] is None):
        raise click.UsageError("Give both --inventory and the plan's --seed, or neither.")
    _spare(output, old, new)
    chosen = _planned(inventory, output, **options) if inventory else chosen
    _finish(sizing.conclude(old, new, plan=chosen), output)


COMMANDS = [size, plan, backtest, conclude]
