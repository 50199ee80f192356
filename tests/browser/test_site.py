"""The site that `make docs` built, opened from its files with the network off."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]
SITE = ROOT / "build/docs"
LESSONS = sorted(path.stem for path in ROOT.glob("notebooks/[0-9]*.ipynb"))


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", LESSONS)
def test_a_handout_fits_the_screen_and_its_sliders_move_by_keyboard(browser, name, width):
    with browser.new_context(viewport={"width": width, "height": 720}, offline=True) as context:
        page, asked, complaints = context.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        address = (SITE / f"lessons/{name}.html").as_uri()
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(i => i.alt && i.naturalWidth)")
        assert page.locator("details[open]").count() == 0
        figures = page.locator("main > .output .moving").all()
        assert figures
        for figure in figures:
            seen = set()
            for key in "Home", "End":
                figure.locator("input").press(key)
                seen.add(figure.locator(".frame:visible img").get_attribute("src"))
            assert len(seen) == 2, figure.locator("label").inner_text()
        assert [url for url in asked if not url.startswith("data:")] == [address]
        assert complaints == []


def test_every_link_within_the_site_leads_to_a_page_of_it():
    for page in [*SITE.glob("*.html"), *SITE.glob("lessons/*.html")]:
        for link in BeautifulSoup(page.read_text(), "html.parser").select("a[href]"):
            address = urlsplit(link["href"])
            if address.path and not address.scheme:
                assert (page.parent / unquote(address.path)).exists(), (page.name, link["href"])


def test_the_site_names_no_folder_of_this_machine():
    files = [path for path in SITE.rglob("*") if path.is_file()]
    assert [path for path in files if bytes(ROOT / "src") in path.read_bytes()] == []
