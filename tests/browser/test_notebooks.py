from pathlib import Path

import pytest
from playwright.sync_api import expect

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
    expect(page.locator(FIGURE).first).to_be_attached()


def move_a_slider(figure):
    picture, handle = figure.locator("img.widget-image"), figure.locator(".noUi-handle").first
    expect(picture).to_have_js_property("complete", True)
    before = picture.get_attribute("src")
    at_start = float(handle.get_attribute("aria-valuenow")) == 0
    handle.press("ArrowRight" if at_start else "ArrowLeft")
    expect(picture).not_to_have_attribute("src", before)
    expect(picture).to_be_visible()


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_every_figure_is_live_in_jupyterlab(page, lab, name):
    run_all(page, lab(name))
    figures = page.locator(f"{FIGURE}:has(.noUi-handle)").all()
    assert figures
    for figure in figures:
        move_a_slider(figure)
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


def test_a_figure_is_live_in_voila(page, voila):
    page.goto(voila(NOTEBOOKS[0]))
    move_a_slider(page.locator(FIGURE).first)
