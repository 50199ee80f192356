"""What the commands share: exit codes, options, and showing a result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from howsure.arguments import typed_number
from howsure.display.result import Result

REGRESSION, ERROR, NO_ANSWER, INTERRUPTED = 1, 2, 3, 130


class Number(click.ParamType):  # type: ignore[type-arg]  # generic only in newer click
    """A number as people type it: 2,000 or 95% or 1e9."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return typed_number(param.opts[0] if param else "The value", str(value))


def _picture(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """Refuse a bad path before a long job, not after it."""
    if path and (path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir()):
        raise click.BadParameter("give a .png, .svg or .pdf file in a folder that exists.")
    return path


def plot_option(command: Callable[..., None]) -> Callable[..., None]:
    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option("--plot", type=kind, callback=_picture, help="Save the figure.")(command)


def show(result: Result, plot: Path | None, text: str = "") -> None:
    click.echo(text or str(result))
    if plot:
        result.plot().savefig(plot)
