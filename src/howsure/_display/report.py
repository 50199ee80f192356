"""One or more results as a page for maintainers: offline HTML, or Markdown for a pull request."""

import base64
import os
import platform
import re
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from howsure._base.answer import Answer
from howsure._base.arguments import BadArgument
from howsure._base.result import Drawing, Result, save, written
from howsure._base.words import quoted
from howsure._display.camera import Camera
from howsure._display.style import picture

if TYPE_CHECKING:
    from howsure._display.frames import Frames

TITLE = "How sure are we?"
_FOLDER = re.compile(r"(?<![\w./:])/(?:[^\s/]+/)+")


def report(
    path: str | os.PathLike[str],
    *results: Result | tuple[str, Result],
    title: str = TITLE,
    sliders: bool = False,
    verbatim: bool = False,
) -> Path:
    """Write results as one page for maintainers, in HTML or Markdown.

    Each result gives its decision, its figure and how often it would be wrong. Its assumptions,
    seed and versions are folded away.

    Parameters
    ----------
    path : str or path
        Where to write. A name that ends in ``.html`` gives one file that opens offline, with no
        scripts. ``NAME.md`` gives Markdown for a pull request, with the images ``NAME-1.png``,
        ``NAME-2.png`` and so on beside it. Missing folders are made.
    *results : result, live figure or tuple
        One or more answers from howsure. A live figure counts as the result that it shows. Give a
        pair, such as ``("Are the banners fair?", result)``, to head a result with your own
        question.
    title : str, default "How sure are we?"
        The heading of the page.
    sliders : bool, default False
        Whether each live figure keeps a working slider, in HTML. That adds a small script, and up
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
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(f"{folder}/plan.html", sizing.recommend(2000, 20), title="Our plan").name
    'plan.html'
    """
    file = Path(path).expanduser()
    is_html = file.suffix.lower() == ".html"
    if not is_html and file.suffix.lower() != ".md":
        raise BadArgument("path", str(path), "end it in .html or .md")
    if sliders and not is_html:
        raise ValueError("sliders work only in HTML; end the path in .html.")
    parts = [_part(each, sliders, verbatim) for each in results or [None]]
    file.parent.mkdir(parents=True, exist_ok=True)
    text = as_html(title, parts) if is_html else _as_markdown(title, parts, file)
    written(text, file)
    return file


def _part(given: Any, sliders: bool, verbatim: bool) -> "Part":
    question, shown = given if isinstance(given, tuple) and len(given) == 2 else ("", given)
    result = getattr(shown, "result", shown)
    if not isinstance(result, Result):
        raise ValueError(
            f"A result is {quoted(result)}; give answers that have a sentence and a plot."
        )
    slider = shown._frames() if sliders and shown is not result else None
    return Part(result, str(question), slider, verbatim)


@dataclass(frozen=True)
class Part:
    """One result, as the templates in `web` want it."""

    result: Result
    question: str = ""  # the user's own, in place of the result's
    slider: "Frames | None" = None
    verbatim: bool = False

    @cached_property
    def answer(self) -> Answer:
        answer = self.result._for_a_page()
        answer = replace(answer, question=self.question or answer.question)
        if self.verbatim:
            return answer
        return replace(
            answer,
            decision=_without_folders(answer.decision),
            notes=tuple(map(_without_folders, answer.notes)),
            listing=_without_folders(answer.listing),
            details=_without_folders(answer.details),
        )

    @property
    def remarks(self) -> str:
        return self.answer.remarks()

    @property
    def details(self) -> str:
        blocks = [self.answer.listing, self.answer.details]
        if self.verbatim:
            blocks += [self.answer.verbatim, self.answer.commands()]
        return "\n\n".join(block for block in blocks if block)

    @cached_property
    def _figure(self) -> Drawing:
        return self.result.plot()

    @property
    def png(self) -> bytes:
        return picture(self._figure)

    def narrow_png(self) -> bytes:
        return Camera(narrow=True).png(self.result.plot)

    @property
    def alt(self) -> str:
        """The words that stand for the figure."""
        return "Figure: " + " ".join(self._figure.get_suptitle().replace(r"\$", "$").split())

    @property
    def provenance(self) -> str:
        seed = getattr(self.result, "seed", None)
        versions = ", ".join(f"{name} {version(name)}" for name in ("howsure", "numpy", "scipy"))
        used = "No seed recorded" if seed is None else f"Seed {seed}"
        return f"{used}. Written with {versions} and Python {platform.python_version()}."


def _without_folders(text: str) -> str:
    """The text without this machine's folders, which the name of a check may begin with."""
    return _FOLDER.sub(lambda found: "…/" if os.path.isdir(found[0]) else found[0], text)


def as_html(title: str, parts: list[Part]) -> str:
    return _template("page.html", autoescape=True).render(title=title, parts=parts)


def _as_markdown(title: str, parts: list[Part], file: Path) -> str:
    images = [f"{file.stem}-{number}.png" for number in range(1, len(parts) + 1)]
    for name, part in zip(images, parts, strict=True):
        save(file.with_name(name), part.png)
    return _template("page.md", finalize=_escaped).render(title=title, parts=parts, images=images)


def _template(name: str, **escaping: Any) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("howsure._display", "web"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **escaping,
    )
    environment.filters.update(data_url=_data_url, fenced=_fenced)
    return environment.get_template(name)


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _fenced(text: str) -> Markup:
    """A block of code in Markdown, whose fence is longer than any backticks in it."""
    fence = "```"
    while fence in text:
        fence += "`"
    return Markup(f"{fence}text\n{text}\n{fence}")


def _escaped(text: str) -> str:
    """One line of Markdown with no markup, mathematics, mention or link to an issue."""
    if isinstance(text, Markup):
        return text
    line = re.sub(r"[\\`*_\[\]<>|~$&#!]", r"\\\g<0>", " ".join(str(text).split()))
    return re.sub(r"(@|#(?=\d))", r"\1&#8203;", line)
