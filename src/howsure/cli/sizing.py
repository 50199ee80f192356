"""The commands of sizing."""

import atexit
import contextlib
import gc
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from howsure._base.arguments import whole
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

if TYPE_CHECKING:
    from howsure.sizing import Backtest, Plan


@click.command()
@click.option("--total", type=Number(), help="Checks in all.  [default: an endless supply]")
@click.option("--broken", type=Number(), help="Broken checks to catch.")
@click.option("--share", type=Number(), help="Or the share of them to catch, such as 1%.")
@click.option("--sample", type=Number(), help="The reverse question: checks that were run.")
@click.option("--found", type=Number(), help="Failures seen in that sample.  [default: 0]")
@click.option(
    "--miss", type=Number(), default="5%", help="How often the bug may get by.  [default: 5%]"
)
@click.option("--confidence", type=Number(), default="95%", help="For --sample.  [default: 95%]")
@outputs
def size(
    total: Any,
    broken: int | None,
    share: float | None,
    sample: int | None,
    found: int | None,
    miss: float,
    confidence: float,
) -> None:
    """How many checks to backtest, or what a finished sample proves.

    \b
    howsure size --total 2000 --share 1%
    howsure size --total 2000 --sample 277 --found 1
    howsure size --sample 200 --found 0
    """
    from howsure import sizing

    if [broken, share, sample].count(None) != 2 or (sample is None and found is not None):
        raise click.UsageError("Give one of --broken, --share, or --sample with any --found.")
    if sample is None:
        _refuse(["confidence"], "A sample's size is set by --miss")
        show(sizing.recommend(total, broken, share=share, miss=miss))
    else:
        _refuse(["miss"], "A finished sample's bound has a --confidence")
        show(sizing.evidence(total, sample, found or 0, confidence=confidence))


_PLANNING: list[Callable[..., Any]] = [
    click.option("--share", type=Number(), default="1%", help="Of all checks.  [default: 1%]"),
    click.option("--step-share", type=Number(), default="25%", help="Of a step.  [default: 25%]"),
    click.option("--miss", type=Number(), help="How often either may get by.  [default: 5%]"),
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
    inventory: str, output: Path | None, miss: float | None, minutes: float | None, **options: Any
) -> "Plan":
    from howsure import sizing

    if miss is not None and minutes is not None:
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
    return sizing.plan(table, miss=0.05 if miss is None else miss, **options)


def _refuse(names: Iterable[str], reason: str) -> None:
    """Stop if any of these options was given, since it would have no effect."""
    context, unwanted = click.get_current_context(), {*names}
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name in unwanted and source != click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"{reason}; leave out {option.opts[0]}.")


def _spare(output: Path | None, *inputs: str | None) -> None:
    if output and output.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise click.UsageError(f"--output would overwrite {output}; name another file.")


def _finish(result: "Backtest", output: Path | None) -> None:
    show(result)
    result.to_csv(output, verbatim=click.get_current_context().meta["howsure.verbatim"])
    if not result.passed:
        sys.exit(REGRESSION if result.outcome == "regressed" else NO_ANSWER)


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


_CHECKOUTS = "repo", "setup", "pythonpath", "old_tests"
_COLUMNS = "id_column", "steps_column", "seconds_column"


@click.command(context_settings={"allow_extra_args": True})
@click.argument("inventory", required=False, metavar="[INVENTORY | -- PYTEST ARGS]")
@click.option("--pytest", nargs=2, metavar="OLD NEW", help="Test these two revisions with pytest.")
@click.option("--old", help="The command that runs a check on the old version; or its revision.")
@click.option("--new", help="The same for the new version. The revision . is your working tree.")
@click.option("--command", help="The one command that runs a check, if those are revisions.")
@click.option("--results", metavar="FILE", help="The report that --command writes.")
@click.option("--plan", "saved", metavar="FILE", help="A saved plan, in place of INVENTORY.")
@click.option("--repo", default=".", help="The repository.  [default: the current one]")
@click.option("--setup", help="A shell command to run once in each checkout.")
@click.option("--python", multiple=True, help="The Python with pytest; twice for old and new.")
@click.option("--pythonpath", multiple=True, help="Where your package is.  [default: src, .]")
@click.option("--old-tests", multiple=True, metavar="PATH", help="Use the old's copy on both.")
@click.option("--durations", multiple=True, metavar="REPORT", help="Earlier JUnit, for --pytest.")
@click.option("--reruns", type=Number(), help="Of a disagreement.  [default: as needed]")
@click.option("--timeout", type=Number(), help="Seconds until a check fails.  [revisions: 600]")
@click.option("--journal", help="Keep the runs in this file.  [default: one in your cache]")
@max_seconds
@click.option("--dask", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@_plan_options
def backtest(
    inventory: str | None, pytest: tuple[str, str] | None, output: Path | None, **options: Any
) -> None:
    """Plan a sample of a pytest suite or of INVENTORY, run it on both versions, and conclude.

    A command gets a check's id as its last argument, or where it says "$1". Exit code 0
    passes, 125 skips, and any other fails. This command exits with 1 if the new version
    regressed, and with 3 if there is no answer, as when a check could have regressed unseen.

    \b
    howsure backtest --pytest v1 v2 -- -m 'not slow'
    howsure backtest checks.csv --old v1 --new v2 --command ./run --results report.xml
    howsure backtest checks.csv --old 'v1/run' --new 'v2/run' --workers 8 --journal runs.jsonl
    """
    from howsure import sizing
    from howsure.sizing._backtest.job_journal import seed_to_resume

    def taken(*names: str) -> dict[str, Any]:
        values = {name: options.pop(name) for name in names}
        return {name: value for name, value in values.items() if value not in (None, (), "")}

    atexit.register(gc.freeze)  # Sweeping pandas on the way out is a tenth of a quick job.
    args = click.get_current_context().args
    old, new, command, saved = map(options.pop, ("old", "new", "command", "saved"))
    if pytest:
        others = "old", "new", "command", "results", "saved", *_COLUMNS
        _refuse(others, "--pytest finds the tests and runs them")
        old, new = pytest
    elif old is None or new is None or args or bool(inventory) == bool(saved):
        raise click.UsageError("Give --pytest OLD NEW; or --old, --new, and INVENTORY or --plan.")
    else:
        _refuse(["python", "durations"], "There is no --pytest")
        _refuse([] if command else ["results", *_CHECKOUTS], "There is no --command")
    _spare(output, options["journal"], saved)
    running: dict[str, Any] = {"journal": options.pop("journal") or True, "progress": True}
    running |= taken("reruns", "timeout", "max_seconds", "results", "python", "durations")
    checkouts, dask, workers = taken(*_CHECKOUTS), options.pop("dask"), options["workers"]
    if pytest or command:
        new = None if new == "." else new
        running |= checkouts | {"ignore": [*output_paths(), *filter(None, [output])]}
    if pytest:
        running |= taken(*options) | {"args": [*filter(None, [inventory]), *args]}
        run = partial(sizing.backtest_pytest, old, new)
    else:
        _refuse({*options} - {"workers"} if saved else [], "--plan settles the checks")
        if options["seed"] is None:
            options["seed"] = seed_to_resume(running["journal"], old, new)
        chosen = _planned(inventory, output, **options) if inventory else sizing.read_plan(saved)
        click.echo(str(chosen), err=True)
        run = partial(sizing.backtest, chosen, old, new)
        if command:
            run = partial(sizing.backtest_revisions, chosen, old, new, command=command)
    with _executor(dask, whole("workers", workers, 1)) as executor:
        result = run(executor=executor, **running)
    if pytest:
        click.echo(str(result.plan), err=True)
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

    _refuse([*options, "inventory"] if saved else [], "--plan settles the checks")
    if (inventory is None) != (options["seed"] is None):
        raise click.UsageError("Give both --inventory and the plan's --seed, or neither.")
    _spare(output, old, new, saved)
    chosen = _planned(inventory, output, **options) if inventory else saved
    _finish(sizing.conclude(old, new, plan=chosen), output)


COMMANDS = [size, plan, backtest, conclude]
