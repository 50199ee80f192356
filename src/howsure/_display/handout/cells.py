"""A notebook's prose, code and outputs as HTML."""

import io
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import unquote

from markupsafe import Markup
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from nbconvert.filters import Highlight2HTML, strip_ansi
from nbconvert.filters.markdown_mistune import (
    InvalidNotebook,
    IPythonRenderer,
    MarkdownWithMath,
    MathInlineParser,
)

from howsure._base.words import count
from howsure._display.folders import without_folders
from howsure._display.templates import data_url

IMAGES = "image/png", "image/jpeg", "image/gif"
WIDGET = "application/vnd.jupyter.widget-view+json"
NEEDS_JUPYTER = Markup('<p class="fixed">This output shows only in the notebook itself.</p>')
FOLDED_CODE = Markup('<details class="code"><summary>Show the code</summary>{}</details>')
ENDS = 5000  # characters that are kept of each end of a long output
ROWS = {"align", "equation", "gather"}  # environments that are just formulas, one below another


@dataclass(frozen=True)
class Cell:
    """What a handout shows of one cell."""

    source: Markup
    outputs: list[Markup]
    fold: str  # the words that it is folded behind, if any


class Inline(MathInlineParser):
    """Jupyter's, but a price such as $5 starts no formula and ends none."""

    SPECIFICATION: ClassVar[dict[str, str]] = {
        **MathInlineParser.SPECIFICATION,
        "inline_math_tex": (
            r"(?<![$\\])\$(?!\d(?:\\.|[^$\\])*\s\$)(?P<math_inline_tex>(?:\\.|[^$\\])+)\$(?!\d)"
        ),
    }


class Renderer(IPythonRenderer):
    """Jupyter's Markdown, with formulas as pictures, since they would need a script otherwise."""

    def inline_math(self, body: str) -> str:
        return _formula(body)

    def block_math(self, body: str) -> str:
        return Markup('<span class="formula">{}</span>').format(_formula(body))

    def latex_environment(self, name: str, body: str) -> str:
        if name.rstrip("*") not in ROWS or r"\begin" in body:
            return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")
        return "".join(
            self.block_math(row.replace("&", "")) for row in body.split(r"\\") if row.strip()
        )

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return super().image(text, unquote(url) if url.startswith("attachment:") else url, title)


def shown(notebook: Any) -> list[Cell]:
    """The cells that are to be on the page, by the tags that Jupyter Book also uses."""
    language = notebook.metadata.get("kernelspec", {}).get("language", "python").lower()
    highlight = Highlight2HTML(pygments_lexer="ipython3" if language == "python" else language)  # type: ignore[no-untyped-call]
    cells = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if "remove-cell" in tags or cell.cell_type == "raw" or not cell.source.strip():
            continue
        if "remove-input" in tags:
            source = Markup()
        elif cell.cell_type == "markdown":
            source = _markdown(cell.source, cell.get("attachments", {}))
        else:
            source = Markup(highlight(cell.source))
            if "hide-input" in tags:
                source = FOLDED_CODE.format(source)
        outputs = [] if "remove-output" in tags else [_output(o) for o in cell.outputs]
        fold = "Solution" if "solution" in tags else "Show more" if "hide-cell" in tags else ""
        cells.append(Cell(source, [output for output in outputs if output], fold))
    return cells


def _markdown(text: str, attachments: dict[str, Any]) -> Markup:
    renderer = Renderer(escape=False, attachments={unquote(k): v for k, v in attachments.items()})
    try:
        return Markup(MarkdownWithMath(renderer, inline=Inline(hard_wrap=False)).render(text))
    except InvalidNotebook as error:
        raise ValueError(f"No page was written: the notebook has a {error}.") from None


def _formula(latex: str) -> Markup:
    """One that matplotlib cannot set stays as it was typed."""
    file = io.BytesIO()
    try:
        math_to_image(f"${' '.join(latex.split())}$", file, FontProperties(size=13), format="svg")
    except ValueError:
        return Markup("<code>{}</code>").format(latex)
    picture = data_url(file.getvalue(), "image/svg+xml")
    return Markup('<img class="math" alt="{}" src="{}">').format(latex.strip(), picture)


def _output(output: Any) -> Markup:
    """The richest form that needs no kernel. Warnings and progress bars are left out."""
    if output.output_type == "stream":
        return _text(output.text) if output.name == "stdout" else Markup()
    if output.output_type == "error":
        return _text(f"{output.ename}: {output.evalue}")
    data = output.data
    if WIDGET in data:
        return NEEDS_JUPYTER
    if "text/html" in data:
        return Markup(data["text/html"])
    for kind in "text/markdown", "text/latex":
        if kind in data:
            return _markdown(data[kind].replace(r"\displaystyle", ""), {})
    sources = {kind: f"data:{kind};base64,{data[kind]}" for kind in IMAGES if kind in data}
    if "image/svg+xml" in data:
        sources["image/svg+xml"] = data_url(data["image/svg+xml"].encode(), "image/svg+xml")
    for kind, source in sources.items():
        about = output.metadata.get(kind, {})
        alt = about.get("alt", "A picture that the code above makes")
        width = Markup(' width="{}"').format(about["width"]) if "width" in about else ""
        return Markup('<img alt="{}" src="{}"{}>').format(alt, source, width)
    if "text/plain" in data:
        return _text(data["text/plain"])
    return NEEDS_JUPYTER if data else Markup()


def _text(text: str) -> Markup:
    """A long log keeps its start and its end."""
    text = without_folders(strip_ansi(text))  # type: ignore[no-untyped-call]
    if len(text) > 3 * ENDS:
        start, end = text[:ENDS].rsplit("\n", 1)[0], text[-ENDS:].split("\n", 1)[-1]
        left = count(len(text) - len(start) - len(end), "character")
        text = f"{start}\n… {left} are left out here …\n{end}"
    return Markup('<pre class="printed">{}</pre>').format(text)
