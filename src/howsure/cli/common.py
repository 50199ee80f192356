"""What the commands share: exit codes, options, and showing a result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from howsure._base.arguments import typed_number
from howsure._base.result import Result
from howsure._base.words import listed
from howsure._display.report import SUFFIXES, report

REGRESSION, ERROR, NO_ANSWER, INTERRUPTED = 1, 2, 3, 130
VERBATIM = "Put commands, their output and full paths in the page. They may hold secrets."


class Number(click.ParamType):  # type: ignore[type-arg]  # generic only in newer click
    """A number as people type it: 2,000 or 95% or 1e9."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flag = param.opts[0] if param else "The value"
        if flag.endswith("share") and value == "1":
            raise ValueError(f"{flag} is 1; type 1% or 100%, whichever you mean.")
        return typed_number(flag, str(value))


def output_file(*suffixes: str) -> dict[str, Any]:
    """The settings of an option that names a file to write. A bad path is refused at once."""

    def check(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
        if path and not path.parent.is_dir():
            raise click.BadParameter("give a file in a folder that exists.")
        if path and suffixes and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"give a {listed(suffixes, last='or')} file.")
        if path:
            ctx.meta[f"howsure.{param.name}"] = path
        return path

    return {"type": click.Path(dir_okay=False, writable=True, path_type=Path), "callback": check}


def outputs(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --plot, --report and --verbatim, which `show` obeys."""

    def remember(ctx: click.Context, param: click.Parameter, value: bool) -> None:
        ctx.meta["howsure.verbatim"] = value

    command = click.option(
        "--verbatim", is_flag=True, expose_value=False, callback=remember, help=VERBATIM
    )(command)
    for flag, suffixes, words in [
        ("--report", SUFFIXES, "Write a page for maintainers: .html or .md."),
        ("--plot", (".png", ".svg", ".pdf"), "Save the figure: .png, .svg or .pdf."),
    ]:
        command = click.option(flag, help=words, expose_value=False, **output_file(*suffixes))(
            command
        )
    return command


max_seconds = click.option(
    "--max-seconds", type=Number(), help="Then give the answer so far, and say how to go on."
)


def output_paths() -> list[Path]:
    """The files that `show` is going to write, with a Markdown report's figure."""
    asked = click.get_current_context().meta
    paths = [asked[key] for key in ("howsure.plot", "howsure.report") if key in asked]
    return paths + [path.with_name(f"{path.stem}-1.png") for path in paths if path.suffix == ".md"]


def metrics(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say where a command's values are."""
    for option in [
        click.option(
            "--measure",
            type=click.Choice(["time", "cpu", "memory"]),
            help="Judge the command's wall time, CPU time or peak memory.",
        ),
        click.option("--results", metavar="FILE", help="Judge the benchmarks that it writes here."),
        click.option(
            "--metric-pattern", metavar="REGEX", help="Judge the number at or after this match."
        ),
        click.option(
            "--metric",
            is_flag=True,
            help="Judge what the command prints: a known tool's benchmarks, or the last number.",
        ),
    ]:
        command = option(command)
    return command


def show(result: Result, text: str = "") -> None:
    """Print the result, or this text about it, and write the files that were asked for."""
    click.echo(text or str(result))
    asked = click.get_current_context().meta
    if "howsure.plot" in asked:
        from howsure._display.style import save

        save(result.plot(), asked["howsure.plot"])
    if "howsure.report" in asked:
        report(asked["howsure.report"], result, verbatim=asked["howsure.verbatim"])
