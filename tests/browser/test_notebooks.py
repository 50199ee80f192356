from pathlib import Path

import pytest
from playwright.sync_api import expect

import howsure
from howsure import regression, sizing

WIDTHS = 1366, 390  # a laptop and a phone
NOTEBOOKS = sorted(path.name for path in Path(__file__).parents[2].glob("notebooks/*.ipynb"))
FIGURE = ".widget-vbox:has(> img.widget-image)"


def run_all(page, address):
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    # Before a run, the saved pictures stand in for the widgets.
    expect(page.locator(".jp-RenderedImage img").first).to_be_attached()
    assert page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")


def move_a_slider(figure):
    """Move the first slider one stop, wait for the answer, and say whether the picture changed."""
    picture, handle = figure.locator("img.widget-image"), figure.locator(".noUi-handle").first
    expect(picture).to_have_js_property("complete", True)
    answer = "e => [e.querySelector('img.widget-image').src, e.querySelector('p').textContent]"
    before = figure.evaluate(answer)
    at_start = float(handle.get_attribute("aria-valuenow")) == 0
    handle.press("ArrowRight" if at_start else "ArrowLeft")
    figure.page.wait_for_function(
        f"([e, before]) => String(({answer})(e)) != String(before)",
        arg=[figure.element_handle(), before],
    )
    expect(picture).to_be_visible()
    return picture.get_attribute("src") != before[0]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_every_figure_is_live_in_jupyterlab(page, lab, name):
    run_all(page, lab(name))
    if "case_study" in name:  # It has answers, but nothing to drag.
        expect(page.locator(".jp-OutputArea-output").last).to_contain_text("release-report.html")
    else:
        expect(page.locator(FIGURE).first).to_be_attached()
        assert any([*map(move_a_slider, page.locator(f"{FIGURE}:has(.noUi-handle)").all())])
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    cut_off = page.locator(f"{FIGURE} :is(.widget-html-content, .widget-label)").evaluate_all(
        "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    )
    assert cut_off == []


def test_typing_and_uploading_and_playing(page, lab):
    run_all(page, lab(next(name for name in NOTEBOOKS if "which_build" in name)))
    cost = page.locator(FIGURE, has_text="Minutes a run")
    for typed, said in ("1,025", "1,025 builds takes at most 12 runs"), ("lots", "type a number"):
        cost.locator("input[type=text]").first.fill(typed)
        page.keyboard.press("Enter")
        expect(cost).to_contain_text(said)

    table = page.locator(FIGURE, has_text="Builds, oldest first")
    with page.expect_file_chooser() as chooser:
        table.get_by_text("Upload").click()
    content = b"Build;Status\r\nx;Pass\r\ny;\r\nz;Fail\r\n"
    chooser.value.set_files({"name": "b.csv", "mimeType": "text/csv", "buffer": content})
    expect(table).to_contain_text("Test y next")

    root = page.locator(FIGURE, has_text="Halvings")
    root.locator(".widget-play button").first.click()
    expect(root).to_contain_text("After 12 halvings")


def test_a_large_upload_arrives_and_a_saved_notebook_keeps_its_pictures(page, lab, copy):
    name = next(name for name in NOTEBOOKS if "random_function" in name)
    run_all(page, lab(name))
    draws = page.locator(FIGURE).last
    with page.expect_file_chooser() as chooser:
        draws.get_by_text("Upload").last.click()
    content = b"outcome,note\n" + b"".join(
        b"%d,%s\n" % (n % 6 + 1, b"x" * 200) for n in range(60_000)
    )
    chooser.value.set_files({"name": "big.csv", "mimeType": "text/csv", "buffer": content})
    expect(draws).to_contain_text("Passed: 60,000 draws")
    before = (copy / name).stat().st_mtime_ns
    page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")
    assert (copy / name).stat().st_mtime_ns > before
    assert "widget-view" not in (copy / name).read_text()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", WIDTHS)
def test_the_meeting_page(page, meeting, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(meeting)
    expect(page.locator(FIGURE)).to_have_count(9)
    figure = page.locator(FIGURE).first
    assert move_a_slider(figure)
    assert "import" not in page.locator("body").inner_text()
    boxes = page.locator(f"{FIGURE} :is(img.widget-image, input[type=text], button)")
    assert boxes.evaluate_all(
        "all => all.every(e => e.getBoundingClientRect().right <= innerWidth)"
    )
    assert fits(page)
    for kind in "PNG", "SVG":
        with page.expect_download() as download:
            figure.get_by_text(f"Save {kind}").click()
        assert b"explorers.size(total=1500," in download.value.path().read_bytes()


@pytest.mark.parametrize("width", WIDTHS)
def test_the_report_opens_offline(page, tmp_path, width):
    slower = regression.compare(lambda: {"x" * 90: 1, "y": 1}, lambda: {"x" * 90: 2, "y": 1})
    path = howsure.report(tmp_path / "report.html", sizing.recommend(2000, 20), slower)
    page.context.set_offline(True)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    expect(page.locator(".decision").first).to_be_in_viewport()
    assert (
        page.locator("img").evaluate_all("all => all.map(e => e.naturalWidth > 0 && !!e.alt)")
        == [True] * 2
    )
    expect(page.get_by_text("A coin ordered")).to_be_hidden()
    page.locator("summary").last.click()
    expect(page.get_by_text("A coin ordered")).to_be_visible()
    assert fits(page)
