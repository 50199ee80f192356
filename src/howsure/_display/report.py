"""One or more results as a page for maintainers: offline HTML, or Markdown for a pull request."""

import base64
import html
import os
import platform
import re
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from howsure._base.result import Result, Section
from howsure._base.words import quoted

SUFFIXES = ".html", ".md"
FOLDED = "Details, assumptions, seed and versions"
STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 760px;
  margin: 0 auto; padding: 16px; overflow-wrap: anywhere }
h1 { font-size: 1.6em } h2 { font-size: 1.1em; color: #555; margin: 2em 0 0.3em }
.decision { font-size: 1.15em; font-weight: 600; margin-top: 0 } p { white-space: pre-line }
img { width: 100%; height: auto } pre { overflow-x: auto; font-size: 13px }
details { color: #555; font-size: 0.9em } summary { cursor: pointer }
"""


def report(
    path: str | os.PathLike[str],
    *results: Result | tuple[str, Result],
    title: str = "How sure are we?",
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
    from howsure._display.style import picture

    file = Path(path).expanduser()
    if file.suffix.lower() not in SUFFIXES:
        raise ValueError(f"path is {quoted(str(path))}; end it in .html or .md.")
    asked = [each if isinstance(each, tuple) and len(each) == 2 else ("", each) for each in results]
    shown = [getattr(result, "result", result) for _, result in asked]
    for result in shown or [None]:
        if not isinstance(result, Result):
            raise ValueError(
                f"A result is {quoted(result)}; give answers that have a sentence and a plot."
            )
    parts = []
    for (question, _), result in zip(asked, shown, strict=True):
        section = result._section()
        section = replace(section, question=str(question) or section.question)
        figure = result.plot()
        alt = "Figure: " + " ".join(figure.get_suptitle().replace(r"\$", "$").split())
        parts.append((section, picture(figure), alt, _provenance(result)))
    file.parent.mkdir(parents=True, exist_ok=True)
    text = _html(title, parts) if file.suffix.lower() == ".html" else _markdown(title, parts, file)
    file.write_text(text, encoding="utf-8", errors="replace")
    return file


Part = tuple[Section, bytes, str, str]  # the words, the image, its alt text, and the provenance


def _provenance(result: Result) -> str:
    seed = getattr(result, "seed", None)
    versions = ", ".join(f"{name} {version(name)}" for name in ("howsure", "numpy", "scipy"))
    used = "No seed recorded" if seed is None else f"Seed {seed}"
    return f"{used}. Written with {versions} and Python {platform.python_version()}."


def _summary(section: Section) -> str:
    return f"{section.question} {section.decision}".strip()


def _html(title: str, parts: list[Part]) -> str:
    def tag(name: str, text: str, attributes: str = "") -> str:
        return f"<{name}{attributes}>{html.escape(text)}</{name}>" if text else ""

    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{tag('title', title)}<style>{STYLE}</style><main>{tag('h1', title)}",
    ]
    if len(parts) > 1:
        lines += ["<ol>", *(tag("li", _summary(section)) for section, *_ in parts), "</ol>"]
    for section, image, alt, provenance in parts:
        data = base64.b64encode(image).decode()
        risk = f"<p><b>How often is this wrong?</b> {html.escape(section.risk)}</p>"
        lines += [
            f"<section>{tag('h2', section.question)}",
            tag("p", section.decision, ' class="decision"'),
            f'<img alt="{html.escape(alt)}" src="data:image/png;base64,{data}">',
            risk if section.risk else "",
            f"<details><summary>{FOLDED}</summary>{tag('p', section.assumptions)}",
            f"{tag('pre', section.details)}{tag('p', provenance)}</details></section>",
        ]
    return "\n".join([*lines, "</main></html>\n"])


def _markdown(title: str, parts: list[Part], file: Path) -> str:
    blocks = [f"# {_escaped(title)}"]
    if len(parts) > 1:
        blocks.append("\n".join(f"1. {_escaped(_summary(section))}" for section, *_ in parts))
    for number, (section, image, alt, provenance) in enumerate(parts, 1):
        name = f"{file.stem}-{number}.png"
        file.with_name(name).write_bytes(image)
        fence = "`" * max(3, 1 + max(map(len, re.findall("`*", section.details))))
        blocks += [
            section.question and f"## {_escaped(section.question)}",
            f"**{_escaped(section.decision)}**",
            f"![{_escaped(alt)}]({quote(name)})",
            section.risk and f"**How often is this wrong?** {_escaped(section.risk)}",
            f"<details><summary>{FOLDED}</summary>",
            _escaped(section.assumptions),
            section.details and f"{fence}text\n{section.details}\n{fence}",
            provenance,
            "</details>",
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(text: str) -> str:
    """One line in which nothing is markup, mathematics, a mention or a link to an issue."""
    line = re.sub(r"[\\`*_\[\]<>|~$&#!]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"(@|#(?=\d))", r"\1&#8203;", line)
