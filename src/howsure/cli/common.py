"""What the commands share: exit codes, options, and showing a result."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from howsure._base.arguments import typed_number
from howsure._base.result import Result
from howsure._base.words import listed

REGRESSION, ERROR, NO_ANSWER, INTERRUPTED = 1, 2, 3, 130
PAGES = ".html", ".md"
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
        ("--report", PAGES, "Write a page for maintainers: .html or .md."),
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
            help="Judge what the command prints: a known tool's benchmarks, or its one number.",
        ),
    ]:
        command = option(command)
    return command


def flag_of(command: click.Command, argument: str) -> click.Option | None:
    """The option that stands for one of the package's arguments."""
    options = (each for each in command.params if isinstance(each, click.Option))
    return next((each for each in options if each.name == argument), None)


def in_flags(command: click.Command, argument: str, value: Any) -> str | None:
    """An argument and its value, as this command takes them; None if it does not."""
    option = flag_of(command, argument)
    if option is None:
        return None
    if value is ... or option.is_flag:
        return option.opts[-1]
    return f"{option.opts[-1]} {shlex.quote('none' if value is None else str(value))}"


def show(result: Result, text: str = "", command: click.Command | None = None) -> None:
    """Print the result, or this text about it, and write the files that were asked for."""
    naming = partial(in_flags, command or click.get_current_context().command)
    click.echo(text or result.answer.text(naming))
    asked = click.get_current_context().meta
    if "howsure.plot" in asked:
        from howsure._display.style import save

        save(result.plot(), asked["howsure.plot"])
    if "howsure.report" in asked:
        from howsure._display.report import report

        report(asked["howsure.report"], result, verbatim=asked["howsure.verbatim"])
