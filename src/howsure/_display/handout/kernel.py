"""An IPython extension for a handout's kernel: figures show as HTML that needs no Python."""

from typing import Any

from matplotlib.figure import Figure

from howsure._base.result import Result
from howsure._display.live import Live
from howsure._display.notebook import publish
from howsure._display.parts import OwnFigure, Part
from howsure._display.templates import html_templates

POSITIONS = 21  # of a slider


def load_ipython_extension(shell: Any) -> None:
    printers = shell.display_formatter.ipython_display_formatter
    printers.for_type(Figure, lambda figure: _show(OwnFigure(figure)))
    printers.for_type(Result, lambda result: _show(Part(result)))
    printers.for_type(Live, _show_live)


def _show_live(figure: Live) -> None:
    if figure.result is None:
        raise ValueError(f"The live figure has no answer. {figure}")
    _show(Part(figure.result, slider=figure._frames(most=POSITIONS)))


def _show(part: OwnFigure | Part) -> None:
    publish({"text/html": html_templates().get_template("output.html").render(part=part)})
