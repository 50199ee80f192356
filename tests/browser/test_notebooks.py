from pathlib import Path

import pytest
from browsing import FIGURE, move_a_slider, run_all, save
from playwright.sync_api import expect

FILES = Path(__file__).parents[2].glob("notebooks/*.ipynb")
NOTEBOOKS = sorted(path.name for path in FILES if '"cell_type": "code"' in path.read_text())


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_every_figure_is_live_in_jupyterlab(page, lab, name):
    run_all(page, lab(name))
    if "case_study" in name:  # Wait for its report.
        report = page.frame_locator(".jp-OutputArea-output iframe")
        expect(report.locator("h1")).to_have_text("Do not release main yet")
    expect(page.locator(FIGURE).first).to_be_attached()
    # Two samplers that clearly differ look the same at every small tolerance.
    stops = 8 if "sampler" in name else 1
    figures = page.locator(f"{FIGURE}:has(.noUi-handle)").all()
    changed = [move_a_slider(figure, stops) for figure in figures]
    assert any(changed)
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

    table = page.locator(FIGURE, has_text="Order of the rows")
    with page.expect_file_chooser() as chooser:
        table.get_by_text("Upload").click()
    content = b"Build;Status\r\nx;Pass\r\ny;\r\nz;Fail\r\n"
    chooser.value.set_files({"name": "b.csv", "mimeType": "text/csv", "buffer": content})
    expect(table).to_contain_text("Test y next")

    halving = page.locator(FIGURE, has_text="Halvings")
    halving.locator(".widget-play button").first.click()
    expect(halving).to_contain_text("The culprit is build 136")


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
    expect(draws).to_contain_text("in 30,000 consecutive pairs")  # They all came, in a cycle.
    before = (copy / name).stat().st_mtime_ns
    save(page)
    assert (copy / name).stat().st_mtime_ns > before
    assert "widget-view" not in (copy / name).read_text()
