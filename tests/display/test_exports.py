"""A live figure as a page, what is remembered of it, and the letters that it draws."""

import base64
import io
import itertools
import json
import re
import shutil
import warnings
from pathlib import Path

import pytest
from PIL import Image

import howsure
from howsure import randomness, regression, sizing
from howsure._display import labels, memory, saving, settings, uploads
from howsure._display.controls import Slider
from howsure.regression import explorers as speed
from howsure.sizing import explorers as size

SAMPLE = Path(__file__).parents[1] / "samples/settings-v1.json"


def test_a_page_has_fifty_positions_at_most_each_with_its_own_answer():
    figure = size.size(total=2345)
    page = figure.to_html()
    frames = re.findall(
        r'data-value="([\d,]+)"( hidden)?>\s<img .*?base64,(.*?)">\s<p>(.*?)</p>', page
    )
    assert (45 < len(frames) <= 50, len(page.encode()) < 1_500_000) == (True, True)
    assert [total for total, hidden, *_ in frames if not hidden] == ["2,345"]
    assert len({data for *_, data, _ in frames}) == len(frames)
    for total, _, data, sentence in frames:
        assert sentence == str(sizing.recommend(int(total.replace(",", "")), share=0.01))
        assert Image.open(io.BytesIO(base64.b64decode(data))).width == 624
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert figure.result.total == 2345


def test_the_slider_is_the_one_last_moved_and_reports_can_hold_it(tmp_path):
    figure = size.reruns()
    figure._controls["sensitivity"].box.value = "90%"
    assert 'aria-label="Broken runs that fail"' in figure.to_html()
    figure._controls["reruns"].box.value = "1"
    path = howsure.report(tmp_path / "a.html", figure, sizing.recommend(99, 9), sliders=True)
    assert path.read_text().count('class="frame"') == 6
    assert "Broken runs that fail: 90%" in path.read_text()
    with pytest.raises(ValueError, match="give 'reruns', 'flake_rate'"):
        figure.to_html(slider="speed")
    figure._controls["reruns"].box.value = "many"
    with pytest.raises(ValueError, match="no answer to save"):
        figure.to_html()
    assert all(button.disabled for button in figure._savers)


def test_a_report_opens_with_each_answer_and_its_risk(tmp_path):
    slower = regression.compare(lambda: {"time": 2}, lambda: {"time": 5018}, higher_is_better=False)
    coin = randomness.check(["h"] * 900 + ["t"] * 50 + ["e"] * 50, dict.fromkeys("hte", 1))
    page = howsure.report(tmp_path / "a.html", slower, coin).read_text().replace("&#39;", "'")
    assert re.findall("<td>(.*?)</td>", page)[1:] == [
        slower.answer.decision,
        "Unchanged code fails at most once in 10 billion comparisons.",
        "Is this random function right?",
        "Failed: 3 counts out of bounds in 1,000 draws; "
        "'h' came up 900 times where 333.3 were expected.",
        "The test fails a correct function at most once in 1 billion runs.",
    ]


@pytest.mark.parametrize("explorer", [size.size, size.evidence, speed.runs_needed])
def test_a_box_in_percent_gives_its_errors_in_percent(explorer, monkeypatch):
    monkeypatch.setattr("howsure._display.camera.Camera.shot", lambda *_: Image.new("RGB", (1, 1)))
    figure, errors = explorer(), []
    for slider in (each for each in figure._controls.values() if each.percent):
        for text in "0%", "100%", slider.start:
            slider.box.value = text
            errors += [str(figure)] * (figure.result is None)
    assert errors
    assert [
        text for text in errors if re.search(r"\b(0\.\d+|[01])(?![\d%]|[.,]\d)[;,.]", text)
    ] == []


def test_odds_are_shown_and_typed_in_words():
    slider = Slider("Rate", 1e-9, [1e-9, 1e-3], odds=True)
    assert (slider.box.value, slider.read()) == ("1 in 1 billion", 1e-9)
    for slider.box.value in "1 in 2,000", "5e-4", "0.05%":
        assert slider.read() == 0.0005


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """As if a notebook were open here."""
    kept = memory.Memory(tmp_path / "mine.ipynb")
    monkeypatch.setattr(settings, "_latest", {})
    for module in settings, uploads:
        monkeypatch.setattr(module, "memory", lambda: kept)
    kept.folder.mkdir()
    return kept.folder


def test_settings_stored_in_version_1_come_back(folder):
    shutil.copy(SAMPLE, folder / "mine.json")
    assert size.size(total=2000).result.total == 5000
    assert size.size(total=3000).result.total == 3000  # An edit of the cell wins.


def test_a_stored_confidence_comes_back_as_a_miss_and_can_be_reset(folder):
    key = memory.digest("howsure.sizing.explorers.size['2000']  confidence")
    stored = json.loads(SAMPLE.read_text()) | {"controls": {key: "99.5%"}}
    (folder / "mine.json").write_text(json.dumps(stored))
    figure = size.size(total=2000)
    assert figure.result.confidence == 0.995
    figure._reset.click()
    assert size.size(total=2000).result.confidence == 0.95


def test_settings_that_cannot_be_read_are_said_so_and_never_written_over(folder):
    (folder / "mine.json").write_text(later := SAMPLE.read_text().replace(": 1,", ": 2,"))
    figure = size.size()
    figure._controls["total"].box.value = "300"
    assert (figure.result.total, "from a later release" in figure._settings.note.value) == (
        300,
        True,
    )
    assert (folder / "mine.json").read_text() == later


@pytest.fixture
def run(folder, monkeypatch):
    """Run a cell with a figure of one's own, in a new kernel of the notebook with this name."""

    def run(name, cell="abc", start=10):
        notebook = folder.parent / name
        notebook.parent.mkdir(exist_ok=True)
        notebook.touch()
        kept = memory.Memory(notebook)
        monkeypatch.setattr(settings, "memory", lambda: kept)
        asked = {"metadata": {"cellId": cell}, "header": {"msg_id": next(runs)}}
        monkeypatch.setattr(settings, "request", lambda: asked)
        return howsure.live(
            lambda sample=start, broken=1: f"{sample} {broken}", sample=(1, 999), broken=(1, 9)
        )

    runs = itertools.count(1)
    monkeypatch.setattr("howsure._display.camera.Camera.shot", lambda *_: Image.new("RGB", (99, 9)))
    return run


def test_ones_own_settings_last_until_their_default_is_edited(run):
    first = run("a.ipynb")
    first._controls["sample"].box.value, first._controls["broken"].box.value = "77", "2"
    assert (str(run("a.ipynb")), str(run("a.ipynb", start=11))) == ("77 2", "11 2")
    assert "has been run again" in first._settings.note.value
    assert str(run("a.ipynb", cell="another")) == "10 1"


def test_settings_follow_a_rename_and_a_copy_goes_its_own_way(run, folder):
    run("a.ipynb")._controls["sample"].box.value = "77"
    (folder.parent / "a.ipynb").unlink()
    run("b.ipynb", cell="a new cell above")._controls["broken"].box.value = "3"
    assert str(run("b.ipynb")) == "77 1"
    copy = run("c.ipynb")
    assert str(copy) == "77 1"
    copy._reset.click()
    assert (str(run("b.ipynb")), str(run("c.ipynb"))) == ("77 1", "10 1")


def test_a_copy_in_another_folder_has_the_settings_of_its_saved_picture(run, folder):
    figure = run("a.ipynb")
    figure._controls["sample"].box.value = "77"
    view = {
        "data": {saving.WIDGET: {"model_id": figure._widget.model_id}},
        "metadata": {"howsure": {}},
    }
    content = {"cells": [{"id": "abc", "outputs": [view]}]}
    saving.keep_pictures({"type": "notebook", "content": content})
    (folder.parent / "there").mkdir()
    (folder.parent / "there/b.ipynb").write_text(json.dumps(content))
    assert str(run("there/b.ipynb")) == "77 1"


def test_a_lessons_own_figure_takes_over_the_settings_of_the_explorer_in_its_cell(run, folder):
    key = memory.digest("howsure.sizing.explorers.detection['2000', '20', '100'] bb934bae sample")
    stored = json.loads(SAMPLE.read_text()) | {"cells": ["bb934bae"], "controls": {key: "1,500"}}
    (folder / "2_how_many_checks.json").write_text(json.dumps(stored))
    figure = run("02_renamed.ipynb", cell="bb934bae")
    assert str(figure) == "1500 1"
    figure._reset.click()
    assert str(run("02_renamed.ipynb", cell="bb934bae")) == "10 1"


def upload(figure, name, content):
    figure._controls[name]._take([uploads._kept(uploads.Upload("mine.csv", content))])


def test_an_inventory_keeps_its_seed_and_the_line_of_code_makes_its_plan(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    drawn = itertools.count(7)
    monkeypatch.setattr("secrets.randbelow", lambda _: next(drawn))
    figure, seeds = size.plan("id\na\nb", miss=0.05, seed=1, reseed=True), []
    figure._controls["miss"].box.value = "1%"
    for ids in b"id\nx\ny", b"id\nz", b"id\nx\ny":
        upload(figure, "inventory", ids)
        seeds.append(figure.result.seed)
    assert (seeds[0] == seeds[2], len({1, *seeds})) == (True, 3)
    assert "/mine.csv'" in figure._code()
    assert eval(figure._code().partition("; ")[2], {"explorers": size}).result == figure.result


def test_an_upload_that_has_gone_is_asked_for_and_not_replaced_by_the_example(folder):
    upload(size.plan("id\na\nb"), "inventory", b"id\nx")
    shutil.rmtree(folder / "uploads")
    figure = size.plan("id\na\nb")
    assert (figure.result, "Your mine.csv is no longer kept" in str(figure)) == (None, True)


def test_a_slow_job_is_saved_as_a_quick_one_is():
    answer = {"output_type": "display_data", "data": {"text/plain": "Done."}, "metadata": {}}
    printed = {"output_type": "stream", "name": "stdout", "text": "Starting."}
    cell = {"outputs": [printed, answer | {"data": {}}, answer]}
    saving.keep_pictures({"type": "notebook", "content": {"cells": [cell]}})
    assert cell["outputs"] == [printed, answer]


def test_saving_changes_only_our_own_widgets(folder):
    figure = size.size()
    figure._controls["total"].box.value = "300"
    view = {saving.WIDGET: {"model_id": figure._widget.model_id}}
    outputs = [{"data": dict(view), "metadata": about} for about in ({"howsure": {}}, {})]
    saving.keep_pictures({"type": "notebook", "content": {"cells": [cell := {"outputs": outputs}]}})
    picture, words, other = cell["outputs"]
    saved = Image.open(io.BytesIO(base64.b64decode(picture["data"]["image/png"])))
    seen = Image.open(io.BytesIO(figure._image.value)).convert("RGB")
    band = saved.height - seen.height
    assert saved.crop((0, band, *saved.size)).tobytes() == seen.tobytes()
    assert saved.crop((0, 0, saved.width, band)).convert("L").getextrema()[0] < 100  # its notice
    assert words["data"] == {"text/plain": str(figure)}  # as a new run has it, for nbval
    assert ("of the 300 checks" in json.dumps(words), other["data"]) == (True, view)


def test_cjk_labels_use_an_installed_font():
    if labels._font("漢") == labels._font("a"):
        pytest.skip("no installed font has Chinese characters")
    figure = randomness.margin_bounds({"漢字": 1, "かな": 1}, 100, 0.1, 0).plot()
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each missing letter.
        figure.savefig(io.BytesIO())
