"""An IPython extension for a handout's kernel: figures show as HTML that needs no Python."""

from typing import Any

from matplotlib.figure import Figure

from howsure._base.result import Result
from howsure._display.live import Live
from howsure._display.notebook import publish
from howsure._display.parts import OwnFigure, Part
from howsure._display.templates import html_templates

POSITIONS = 21  # of a slider
FAILURE = "text/x-howsure-failure"  # IPython lets a cell pass although its figure could not show.


def load_ipython_extension(shell: Any) -> None:
    for kind in Figure, Result, Live:
        shell.display_formatter.ipython_display_formatter.for_type(kind, _show)


def _show(shown: Figure | Result | Live) -> None:
    try:
        page = html_templates().get_template("output.html").render(part=_part(shown))
    except Exception as error:
        publish({FAILURE: f"Its figure cannot be drawn. {error}"})
    else:
        publish({"text/html": page})


def _part(shown: Figure | Result | Live) -> OwnFigure | Part:
    if isinstance(shown, Figure):
        return OwnFigure(shown)
    if isinstance(shown, Result):
        return Part(shown)
    return Part(shown._on_screen(), slider=shown._frames(most=POSITIONS))
