"""A case for maintainers on one page: offline HTML, or Markdown for a pull request."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.arguments import BadArgument
from howsure._base.result import Result, save, written
from howsure._base.words import quoted
from howsure._display import prose
from howsure._display.folders import without_folders
from howsure._display.parts import OwnFigure, Part, Prose, versions
from howsure._display.templates import html_templates, markdown_templates

TITLE = "How sure are we?"
COMMENT = 65_536  # characters, the most that GitHub takes
DETAILS = 20_000  # characters of a comment, for the lists that are folded away


def report(
    path: str | os.PathLike[str],
    *parts: Any,
    title: str | None = None,
    sliders: bool = True,
    verbatim: bool = False,
) -> Path:
    """Write your case as one page for maintainers, in HTML or Markdown.

    The parts come in the order given. Each result gives its decision, its figure and how often it
    would be wrong. Assumptions, seeds and versions come last, folded away.

    Parameters
    ----------
    path : str or path
        Where to write. A name that ends in ``.html`` gives one file that opens offline.
        ``NAME.md`` gives Markdown for a pull request, with the images ``NAME-1.png``,
        ``NAME-2.png`` and so on beside it. Missing folders are made.
    *parts : str, result, live figure, matplotlib Figure, DataFrame or tuple
        A string is Markdown, in which any HTML stays text. Open with what you ask of the reader.
        Give a pair, such as ``("Are the banners fair?", result)``, to head a result or a figure
        with your own question.
    title : str, optional
        The heading of the page. One that has no prose is headed "How sure are we?".
    sliders : bool, default True
        Whether each live figure keeps a working slider, in HTML. That takes a small script, and up
        to 1.5 MB for each.
    verbatim : bool, default False
        Whether to put in the commands, what they printed, and full paths. Those can hold tokens
        and passwords, so read the page before you share it.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> import tempfile
    >>> from howsure import report, sizing
    >>> ask = "Please let us release after **277** checks."
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(f"{folder}/plan.html", ask, sizing.recommend(2000, 20)).name
    'plan.html'
    """
    file = Path(path).expanduser()
    is_html = file.suffix.lower() == ".html"
    if not is_html and file.suffix.lower() != ".md":
        raise BadArgument("path", str(path), "end it in .html or .md")
    made = [_part(each, sliders and is_html, verbatim) for each in parts or [None]]
    text, pictures = (as_html(title, made), {}) if is_html else _as_markdown(title, made, file)
    file.parent.mkdir(parents=True, exist_ok=True)
    for name, png in pictures.items():
        save(file.with_name(name), png)
    written(text, file)
    return file


def _part(given: Any, sliders: bool, verbatim: bool) -> Prose | OwnFigure | Part:
    if isinstance(given, str):
        return Prose(prose.cleaned(given))
    if isinstance(given, pd.DataFrame):
        return Prose(prose.table(given if verbatim else given.map(_without_folders)))
    question, shown = given if isinstance(given, tuple) and len(given) == 2 else ("", given)
    if isinstance(shown, Axes):
        shown = shown.get_figure(root=True)
    if isinstance(shown, Figure):
        return OwnFigure(shown, str(question))
    if isinstance(shown, Result):
        return Part(shown, str(question), None, verbatim)
    if not hasattr(shown, "_frames"):
        raise ValueError(f"A part is {quoted(shown)}; give text, tables, results or figures.")
    return Part(shown._on_screen(), str(question), shown._frames() if sliders else None, verbatim)


def _without_folders(cell: Any) -> Any:
    return without_folders(str(cell)) if isinstance(cell, str | Path) else cell


def as_html(title: str | None, parts: Sequence[Prose | OwnFigure | Part]) -> str:
    return html_templates().get_template("page.html").render(_outline(title, parts))


def _as_markdown(
    title: str | None, parts: Sequence[Prose | OwnFigure | Part], file: Path
) -> tuple[str, dict[str, bytes]]:
    """The comment, and its pictures by their names."""
    drawn = [part for part in parts if not isinstance(part, Prose)]
    pictures = {f"{file.stem}-{number}.png": part.png for number, part in enumerate(drawn, 1)}
    template = markdown_templates().get_template("page.md")
    room = DETAILS // max(len(drawn), 1)
    text = template.render(_outline(title, parts), images=list(pictures), room=room)
    if len(text) > COMMENT:
        raise ValueError(
            f"The comment has {len(text):,} characters, and a pull request takes {COMMENT:,}. "
            "Give it fewer parts, or end the path in .html."
        )
    return text, pictures


def _outline(title: str | None, parts: Sequence[Prose | OwnFigure | Part]) -> dict[str, Any]:
    """A page with prose is the user's own argument, so it gets no headings or summary of ours."""
    argued = any(isinstance(part, Prose) for part in parts)
    return {
        "title": title or TITLE,
        "headed": bool(title) or not argued,
        "argued": argued,
        "parts": parts,
        "results": [part for part in parts if isinstance(part, Part)],
        "versions": versions(),
    }
