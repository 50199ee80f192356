"""What other people see: the meeting page, a report, and a figure that still moves."""

import re

import psutil
import pytest
from browsing import FIGURE, WIDTHS, download, fits, move_a_slider, type_in
from playwright.sync_api import expect

import howsure
from howsure import randomness, regression, sizing

NASTY = "<img src=x onerror=alert(1)></script>"


def smallest_letters(image):
    """In pixels on the screen: a figure's smallest type is 9 points, at 130 pixels an inch."""
    return image.evaluate("e => 9 / 72 * 130 * e.getBoundingClientRect().width / e.naturalWidth")


@pytest.mark.parametrize("width", WIDTHS)
def test_the_meeting_page(page, meeting, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(meeting)
    expect(page.locator(FIGURE)).to_have_count(11)
    figure = page.locator(FIGURE).first
    image = figure.locator("img.widget-image")
    expect(image).to_have_js_property("naturalWidth", 988 if width > 520 else 624)
    assert move_a_slider(figure)
    dice, draws = (page.locator(FIGURE, has_text="or dice").nth(n) for n in (0, 1))
    dice.locator("textarea").fill("2d6")
    page.keyboard.press("Tab")
    expect(draws).to_contain_text("1 came up, which the reference says cannot happen")
    type_in(dice, "1 in 1,000", 1)
    expect(dice).to_contain_text("about once in 1,000 runs")
    typed = page.locator("input[type=text]").evaluate_all("all => all.map(e => e.value)")
    assert not re.search(r"import|\de-\d|--\w|\w=", " ".join([page.inner_text("body"), *typed]))

    boxes = page.locator(f"{FIGURE} :is(img.widget-image, input[type=text], button)")
    assert boxes.evaluate_all(
        "all => all.every(e => e.getBoundingClientRect().right <= innerWidth)"
    )
    assert fits(page)
    assert figure.bounding_box()["width"] > 0.85 * width
    text = figure.locator("p").first.evaluate("e => parseFloat(getComputedStyle(e).fontSize)")
    assert text >= (22 if width > 520 else 15)
    assert smallest_letters(image) >= (14 if width > 520 else 9.5)
    for kind in "PNG", "SVG":
        assert b"explorers.size(total=1500," in download(figure, f"Save {kind}")


def test_the_index_leads_to_each_graph_which_fits_a_small_projector(page, meeting):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(meeting)
    figures, headings = page.locator(FIGURE), page.locator("h2")
    expect(figures.locator("img.widget-image")).to_have_count(11)
    page.wait_for_function("[...document.images].every(each => each.naturalWidth)")
    links = page.locator("li a").all()
    for link in links:
        expect(link).to_be_in_viewport(ratio=1)
    for link, heading, figure in zip(links, headings.all(), figures.all(), strict=True):
        link.click()
        expect(heading).to_contain_text(link.inner_text())
        for part in heading, figure:  # The figure holds its controls, sentence and buttons.
            box = part.bounding_box()
            assert 0 <= box["y"] < box["y"] + box["height"] <= 720, link.inner_text()
        assert smallest_letters(figure.locator("img.widget-image")) >= 10
        hidden = "e => Math.max(e.scrollHeight - e.clientHeight, e.scrollWidth - e.clientWidth)"
        assert figure.evaluate(hidden) <= 1
    assert fits(page)


def test_a_reload_keeps_the_numbers_and_ends_the_old_kernel(page, meeting):
    def kernels():
        family = psutil.Process().children(recursive=True)
        return {
            each
            for each in family
            if each.status() != "zombie" and "ipykernel_launcher" in each.cmdline()
        }

    others = kernels()
    page.goto(meeting)
    type_in(page.locator(FIGURE).first, "777")
    expect(page.locator(FIGURE).first).to_contain_text("777 checks")
    (kernel,) = kernels() - others
    page.reload()
    expect(page.locator(FIGURE).first).to_contain_text("777 checks")
    kernel.wait(60)


@pytest.mark.parametrize("width", WIDTHS)
def test_the_report_opens_offline(page, tmp_path, width):
    slower = regression.compare(
        lambda: {"x" * 90: 1, "y": 1}, lambda: {"x" * 90: 2, "y": 1}, higher_is_better=False
    )
    path = howsure.report(tmp_path / "report.html", sizing.recommend(2000, 20), slower)
    page.context.set_offline(True)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    expect(page.locator("table")).to_be_in_viewport(ratio=1)
    assert (
        page.locator("img").evaluate_all("all => all.map(e => e.naturalWidth > 0 && !!e.alt)")
        == [True] * 2
    )
    assert smallest_letters(page.locator("img").first) >= 9.5
    expect(page.get_by_text("A coin ordered")).to_be_hidden()
    page.locator("summary").last.click()
    expect(page.get_by_text("A coin ordered")).to_be_visible()
    assert fits(page)


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    @howsure.live(draws=(100, 100_000))
    def live(draws=1234):
        return randomness.margin_bounds({NASTY: 1, "b": 1}, draws, 0.1, 0.01)

    live.to_html(path := tmp_path_factory.mktemp("moving") / "page.html")
    return path.as_uri()


@pytest.mark.parametrize("scripts", [True, False])
def test_an_exported_figure_moves_by_keyboard_offline_on_a_phone(browser, moving, scripts):
    phone = {"viewport": {"width": 390, "height": 800}, "offline": True}
    with browser.new_context(java_script_enabled=scripts, **phone) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: pytest.fail("A user's text ran as a script."))
        page.goto(moving)
        frame = page.locator(".frame:visible")
        expect(frame).to_contain_text("1,234 draws")
        expect(frame).to_contain_text(NASTY)
        assert frame.locator("img").bounding_box()["width"] > 360
        if scripts:
            before = frame.locator("img").get_attribute("src")
            page.keyboard.press("Tab")
            page.keyboard.press("ArrowRight")
            expect(frame).to_contain_text("1,500 draws")
            expect(page.locator("output")).to_have_text("1,500")
            assert frame.locator("img").get_attribute("src") != before
            assert fits(page)
        else:
            expect(page.locator("input")).to_be_hidden()
            page.get_by_text("at every position").click()
            expect(page.locator("dd", has_text="of 100,000 draws")).to_be_visible()
