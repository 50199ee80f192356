"""One or more results as a page for maintainers: offline HTML, or Markdown for a pull request."""

import base64
import html
import os
import platform
import re
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from howsure._base.result import Drawing, Result, Section
from howsure._base.words import quoted

if TYPE_CHECKING:
    from howsure._display.frames import Frames

HEADS = "Question", "Answer", "How often is it wrong?"
SUFFIXES = ".html", ".md"
FOLDED = "Details, assumptions, seed and versions"
STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 760px;
  margin: 0 auto; padding: 16px; overflow-wrap: anywhere }
h1 { font-size: 1.6em } h2 { font-size: 1.1em; color: #555; margin: 2em 0 0.3em }
.decision { font-size: 1.15em; font-weight: 600; margin-top: 0 } p { white-space: pre-line }
img { width: 100%; height: auto } pre { overflow-x: auto; font-size: 13px }
details { color: #555; font-size: 0.9em } summary { cursor: pointer }
table { border-collapse: collapse; table-layout: fixed; width: 100%; font-size: 0.9em }
th, td { text-align: left; vertical-align: top; padding: 6px 12px 6px 0 }
tr { border-bottom: 1px solid #ddd } td:nth-child(2), dt { font-weight: 600 }
.moving img { max-width: 600px }
.moving input { display: block; width: 100%; height: 44px; margin: 0 }
output { font-weight: 600 } .fixed { color: #555; font-size: 0.9em }
@media (max-width: 520px) { body { padding: 8px } th { display: none }
  tr, td { display: block; width: auto; padding: 3px 0 } }
"""


def report(
    path: str | os.PathLike[str],
    *results: Result | tuple[str, Result],
    title: str = "How sure are we?",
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
    if file.suffix.lower() not in SUFFIXES:
        raise ValueError(f"path is {quoted(str(path))}; end it in .html or .md.")
    if sliders and file.suffix.lower() != ".html":
        raise ValueError("sliders work only in HTML; end the path in .html.")
    asked: list[Any] = [
        each if isinstance(each, tuple) and len(each) == 2 else ("", each) for each in results
    ]
    shown = [getattr(result, "result", result) for _, result in asked]
    for result in shown or [None]:
        if not isinstance(result, Result):
            raise ValueError(
                f"A result is {quoted(result)}; give answers that have a sentence and a plot."
            )
    parts = [
        part(result, question, live._frames() if sliders and live is not result else None, verbatim)
        for (question, live), result in zip(asked, shown, strict=True)
    ]
    file.parent.mkdir(parents=True, exist_ok=True)
    text = (
        as_html(title, parts) if file.suffix.lower() == ".html" else _markdown(title, parts, file)
    )
    file.write_text(text, encoding="utf-8", errors="replace")
    return file


class Part(NamedTuple):
    """One result on a page."""

    section: Section
    plot: Callable[[], Drawing]
    provenance: str
    frames: "Frames | None"


def part(
    result: Result, question: str = "", frames: "Frames | None" = None, verbatim: bool = False
) -> Part:
    section = result._section()
    details = [section.details, section.verbatim] if verbatim else [section.details]
    section = replace(
        section,
        question=str(question) or section.question,
        details="\n\n".join(filter(None, details)),
        verbatim="",
    )
    return Part(section, result.plot, _provenance(result), frames)


def _pictured(part: Part) -> tuple[bytes, str]:
    """The figure, and the words that stand for it."""
    from howsure._display.style import picture

    figure = part.plot()
    return picture(figure), "Figure: " + " ".join(figure.get_suptitle().replace(r"\$", "$").split())


def _provenance(result: Result) -> str:
    seed = getattr(result, "seed", None)
    versions = ", ".join(f"{name} {version(name)}" for name in ("howsure", "numpy", "scipy"))
    used = "No seed recorded" if seed is None else f"Seed {seed}"
    return f"{used}. Written with {versions} and Python {platform.python_version()}."


def _summary(section: Section) -> tuple[str, str, str]:
    """A row of the opening table. By default it has the first sentence of each part."""
    answer, risk = (re.split(r"(?<=\.)\s", text)[0] for text in (section.decision, section.risk))
    return section.question, section.answer or answer, section.chance or risk


def as_html(title: str, parts: list[Part]) -> str:
    from howsure._display.camera import Camera
    from howsure._display.frames import SCRIPT

    def tag(name: str, text: str, attributes: str = "") -> str:
        return f"<{name}{attributes}>{html.escape(text)}</{name}>" if text else ""

    def still(part: Part) -> str:
        (wide, alt), narrow = _pictured(part), Camera(narrow=True).png(part.plot)
        urls = [f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in (narrow, wide)]
        return (
            f'<picture><source media="(max-width: 520px)" srcset="{urls[0]}">'
            f'<img alt="{html.escape(alt)}" src="{urls[1]}"></picture>'
        )

    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{tag('title', title)}<style>{STYLE}</style><main>{tag('h1', title)}",
    ]
    if len(parts) > 1:
        rows = ("".join(tag("td", cell or " ") for cell in _summary(p.section)) for p in parts)
        head = "".join(tag("th", text) for text in HEADS)
        lines += ["<table>", *(f"<tr>{row}</tr>" for row in (head, *rows)), "</table>"]
    for each in parts:
        section = each.section
        # A slider moves on from the settings that the decision and its risk are for.
        risk = f"<p><b>How often is this wrong?</b> {html.escape(section.risk)}</p>" * bool(
            section.risk
        )
        alone = each.frames and len(parts) == 1
        lines += [
            f"<section>{tag('h2', section.question * (section.question != title))}",
            "" if alone else tag("p", section.decision, ' class="decision"'),
            risk * (not alone) + each.frames.as_html() if each.frames else still(each) + risk,
            f"<details><summary>{FOLDED}</summary>{tag('p', section.assumptions)}",
            tag("pre", section.details * (not alone)),
            f"{tag('p', each.provenance)}</details></section>",
        ]
    script = f"<script>{SCRIPT}</script>" * any(each.frames for each in parts)
    return "\n".join([*lines, f"</main>{script}</html>\n"])


def _markdown(title: str, parts: list[Part], file: Path) -> str:
    blocks = [f"# {_escaped(title)}"]
    if len(parts) > 1:
        rows = [HEADS, ["---"] * 3, *(map(_escaped, _summary(each.section)) for each in parts)]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    for number, each in enumerate(parts, 1):
        section, (image, alt), name = each.section, _pictured(each), f"{file.stem}-{number}.png"
        file.with_name(name).write_bytes(image)
        fence = "`" * max(3, 1 + max(map(len, re.findall("`*", section.details))))
        blocks += [
            section.question and f"## {_escaped(section.question)}",
            "  \n".join(
                f"**{_escaped(line)}**" for line in section.decision.split("\n") if line.strip()
            ),
            f"![{_escaped(alt)}]({quote(name)})",
            section.risk and f"**How often is this wrong?** {_escaped(section.risk)}",
            f"<details><summary>{FOLDED}</summary>",
            _escaped(section.assumptions),
            section.details and f"{fence}text\n{section.details}\n{fence}",
            each.provenance,
            "</details>",
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(text: str) -> str:
    """One line in which nothing is markup, mathematics, a mention or a link to an issue."""
    line = re.sub(r"[\\`*_\[\]<>|~$&#!]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"(@|#(?=\d))", r"\1&#8203;", line)
