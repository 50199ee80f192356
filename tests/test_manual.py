"""The manual's sections, where the code and the notebooks send a reader to them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def sections(page):
    """Its headings, and the bold words that open its paragraphs."""
    found = re.findall(r"^#+ (.+)|^\*\*(.+?)\.?\*\*", page.read_text(), re.MULTILINE)
    return {heading or bold for heading, bold in found}


def test_the_code_points_to_sections_that_exist():
    pointers = [
        (path, title, page)
        for path in ROOT.glob("src/**/*.py")
        for title, page in re.findall(
            r'"([A-Z][\w ,]+)"\s+in\s+(docs/[\w-]+\.md)', path.read_text()
        )
    ]
    assert len(pointers) > 20
    assert [each for each in pointers if each[1] not in sections(ROOT / each[2])] == []


def test_links_lead_to_headings_that_exist():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    links = [
        (page, page.parent / target, anchor)
        for page in pages
        for target, anchor in re.findall(r"\]\(([\w./-]+\.md)#([\w-]+)\)", page.read_text())
    ]
    assert len(links) > 20
    for page, target, anchor in links:
        headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert anchor in anchors, page


def test_every_picture_is_shown():
    text = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    assert set(re.findall(r"pictures/([\w-]+\.png)", text)) == {
        picture.name for picture in ROOT.glob("docs/pictures/*")
    }
