"""The handout's page: nothing from the network, usable by keyboard, and small enough to mail."""

import base64
import io
import mimetypes
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag
from PIL import Image
from pygments.formatters import HtmlFormatter

from howsure._display.frames import packed_into
from howsure._display.handout.cells import shown
from howsure._display.handout.running import executed
from howsure._display.templates import data_url, html_templates

SIZE = 4_800_000  # bytes. Sliders' pictures shrink to keep a page under this.


def handout(notebook: Path) -> str:
    """Run a notebook, and return its page."""
    cells = shown(executed(notebook))
    body = html_templates().get_template("cells.html").render(cells=cells)
    page = BeautifulSoup(body, "html.parser")
    _embed_pictures(page, notebook.parent)
    _keep_offline(page)
    for anchor in page.select("a.anchor-link"):
        anchor.decompose()
    for link in page.select("a[href]"):
        link["href"] = _to_handout(str(link["href"]))
    for wide in page.select("pre, table"):
        wide["tabindex"] = "0"  # so that the arrow keys can scroll it
    _shrink(page)
    heading = page.find("h1")
    template = html_templates().get_template("handout.html")
    title = heading.get_text() if heading else notebook.stem
    colors = HtmlFormatter(style="default").get_style_defs(".highlight")
    return template.render(title=title, headed=bool(heading), body=page.decode(), colors=colors)


def _embed_pictures(page: BeautifulSoup, folder: Path) -> None:
    """Those that the notebook names by their path from its folder."""
    for image in page.select("img[src]:not([src^='data:'])"):
        address = urlsplit(str(image["src"]))
        file = folder / unquote(address.path)
        kind = mimetypes.guess_type(file.name)[0] or ""
        is_local = not (address.scheme or address.netloc or address.path.startswith("/"))
        if is_local and kind.startswith("image/") and os.path.isfile(file):
            image["src"] = data_url(file.read_bytes(), kind)


def _keep_offline(page: BeautifulSoup) -> None:
    """Whatever would be fetched becomes a link. The page's policy blocks any other request."""
    for outside in page.select("script[src], link[href]"):
        outside.decompose()
    for element in page.select("[src]:not([src^='data:'])"):
        words = str(element.get("alt") or element["src"])
        element.replace_with(page.new_tag("a", href=str(element["src"]), string=words))
    for image in page.select("img:not([alt]), img[alt='']"):
        image["alt"] = "A picture with no description"


def _to_handout(address: str) -> str:
    """A link to a notebook beside this one leads to that one's handout."""
    parts = urlsplit(address)
    if parts.scheme or parts.netloc or not parts.path.endswith(".ipynb"):
        return address
    return parts._replace(path=parts.path.removesuffix(".ipynb") + ".html").geturl()


def _shrink(page: BeautifulSoup) -> None:
    frames = page.select(".moving .frame img")
    over = len(page.encode()) - SIZE
    if frames and over > 0:
        room = sum(len(frame["src"]) for frame in frames) - over
        for frame, png in zip(frames, packed_into(room, [*map(_image, frames)]), strict=True):
            frame["src"] = data_url(png)


def _image(element: Tag) -> Image.Image:
    png = base64.b64decode(str(element["src"]).partition(",")[2])
    return Image.open(io.BytesIO(png)).convert("RGB")
