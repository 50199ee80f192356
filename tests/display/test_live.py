import base64
import contextlib
import datetime
import io
import itertools
import random
from functools import partial
from pathlib import Path
from unittest import mock

import matplotlib
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib.text import Text
from PIL import Image

from howsure import bisection, randomness, regression, sizing
from howsure._display.camera import Camera
from howsure._display.controls import Choice, Slider
from howsure._display.live import Live
from howsure._display.style import picture
from howsure.bisection import explorers as which
from howsure.randomness import explorers as chance
from howsure.regression import explorers as speed
from howsure.sizing import explorers as size

DIE = dict.fromkeys(range(1, 7), 1)
DATA = Path(__file__).parents[2] / "notebooks/data"
ROLLS = DATA / "generated_die_rolls.csv"
TYPED_DIE = "\n".join(f"{face},1" for face in DIE)
SMALL = "id,steps,seconds\n" + "".join(f"c{n},s{n % 3},{9 + n % 7}\n" for n in range(300))
EXPLORERS = {
    **{getattr(size, name): () for name in size.__all__},
    size.own_results: ("id,result\na,pass", "id,result\na,fail"),
    size.flake_rates: ("id,runs,failures\na,40,3\nb,40,0",),
    size.plan: (SMALL,),
    size.budget: (SMALL,),
    chance.margins: (DIE,),
    chance.moments: (DIE,),
    chance.own_draws: (partial(random.Random(0).randint, 1, 6), TYPED_DIE),
    chance.cost: (DIE,),
    chance.chi_square: (),
    chance.operating_curve: (
        randomness.rate_tests(
            {"today": randomness.margin_bounds(DIE, 100, 0, 0.1)}, DIE, {"loaded": DIE | {6: 2}}
        ),
    ),
    chance.two_samples: (DATA / "generated_old_damage.csv", DATA / "generated_new_damage.csv"),
    speed.runs_needed: (),
    speed.values: (regression.load(Path(__file__).parents[1] / "samples/comparison-v1.jsonl"),),
    speed.own_files: (DATA / "generated_old.csv", DATA / "generated_new.csv"),
    which.replay: (bisection.bisect(range(20), lambda b: None if b == 9 else 1.5 * (b < 7)),),
    which.cost: (),
    which.by_hand: (list("abcde"),),
    which.own_history: (DATA / "generated_history.csv",),
    which.own_builds: ("build,result\na,pass\nb,\nc,fail",),
}
SMALLER = {chance.own_draws: {"draws": 10_000}, chance.two_samples: {"tolerance": 0.05}}


def upload(control, name, content):
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    control.upload.value = (file | {"last_modified": datetime.datetime.now(datetime.UTC)},)


@contextlib.contextmanager
def overlaps():
    """Gives the pairs of texts that were drawn over each other, and those that ran off the edge."""
    drawn, found, draw = [], [], Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            box = Text.get_window_extent(text, renderer).padded(-2)
            if not all(text.figure.bbox.contains(*corner) for corner in box.corners()):
                found.append(text.get_text())
            found.extend(
                (text.get_text(), other.get_text())
                for other, place in drawn
                if other.figure is text.figure and box.overlaps(place)
            )
            drawn.append((text, box))

    with mock.patch.object(Text, "draw", noting):
        yield found


def shown(thing):
    InteractiveShell.instance()
    with capture_output() as captured:
        thing._ipython_display_()
    return [output.data for output in captured.outputs]


def test_every_explorer_is_tried_here():
    public = {
        getattr(module, name) for module in (size, chance, speed, which) for name in module.__all__
    }
    assert public == set(EXPLORERS)


@pytest.mark.parametrize("explorer", EXPLORERS, ids=lambda explorer: explorer.__name__)
def test_every_slider_at_both_ends(explorer):
    live = explorer(*EXPLORERS[explorer], **SMALLER.get(explorer, {}))
    assert len(live.result.to_frame().columns)
    with overlaps() as found:
        Camera(narrow=True).shot(live.result.plot)
    assert found == []
    sliders = [control for control in live._controls.values() if isinstance(control, Slider)]
    assert "False alarms" in getattr(live._controls.get("false_alarm"), "label", "False alarms")
    for slider in sliders:
        start, seen = slider.handle.value, set()
        for end in sorted([slider.handle.min, slider.handle.max], key=start.__eq__):
            with overlaps() as found:
                slider.handle.value = end
            assert found == []
            assert slider.read() == slider.stops[end]
            # The only setting that makes no sense is a sample larger than the total.
            assert live.result is not None or "give at most 100 (the total)" in str(live)
            seen.add((str(live), bytes(live._image.value)))
        assert len(seen) == 2
        with mock.patch.object(live, "_sketcher", **{"shot.side_effect": ValueError}):
            slider.handle.value = start
    live._redraw()
    # The figure has been kept and reused all this time, yet it is just like a new one.
    assert live._image.value == Camera().png(live.result.plot)
    for menu in [
        control.menu for control in live._controls.values() if isinstance(control, Choice)
    ]:
        for end in len(menu.options) - 1, 0:
            menu.index = end
            assert live.result is not None
    # The line of code that is saved with the figure makes the same figure again.
    space = dict(live._call.given)
    start, _, call = live._code().partition("; ")
    exec(start, space)
    if explorer is not chance.own_draws:  # whose function draws afresh
        assert str(eval(call, space)) == str(live)


def test_a_typed_value_is_kept_exactly_even_beyond_the_slider():
    live = size.size()
    total, miss = live._controls["total"], live._controls["miss"]
    for text, value in ("2,345", 2345), ("1e12", 10**12):
        total.box.value = text
        assert live.result.total == value
    assert total.handle.value == total.handle.max
    for text in "2.7", "2,7 %":
        miss.box.value = text
        assert live.result.miss == 0.027


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("total", "<b>lots", "Checks in all is &#x27;&lt;b&gt;lots"),
        ("total", "-4", "Checks in all is -4; give at least 1"),
        ("share", "150", "Share broken is 150%; type from 0% to 100%"),
        ("miss", "0.9", "type 90% or 0.9%"),
    ],
)
def test_a_bad_setting_shows_its_message_and_can_be_undone(name, text, message):
    live = size.size()
    box = live._controls[name].box
    before, box.value = box.value, text
    assert message in live._problem.value
    assert (live.result, live._image.layout.visibility) == (None, "hidden")
    box.value = before
    assert (live.result.sample, live._image.layout.visibility) == (277, "visible")


def test_an_unexpected_error_shows_too():
    assert "ZeroDivisionError" in Live(lambda: 1 / 0)._problem.value


def test_tables_can_be_uploaded_or_typed():
    live = chance.own_draws(ROLLS, TYPED_DIE)
    assert "6: seen" in str(live)
    flips = "\r\n".join(["h", *random.Random(0).choices("ht", k=999)])
    upload(live._controls["source"], "coin.csv", flips.encode())
    assert str(live).startswith("coin.csv, row 1")
    upload(live._controls["reference"], "weights.csv", b"Outcome;Weight\nh;0,5\nt;0,5")
    assert live.result.more_draws == 379_000
    live._controls["reference"].area.value = "h: 1"
    assert "'t' came up" in str(live)


def test_a_typed_reference_matches_what_a_function_returns_by_its_spelling():
    for values, text in (
        ([True, False], "True,1\nFalse,1"),
        ("12", "1,1\n2,1"),
        ([1, None], "1,1\nNone,1"),
    ):
        pick = partial(random.Random(0).choice, values)
        assert chance.own_draws(pick, text, draws=1000, tolerance=0.3).result.passed


def test_an_uploaded_table_can_be_edited():
    live = which.own_builds("build\na\nb")
    upload(control := live._controls["table"], "b.csv", b"build,result\nx,pass\ny,\nz,fail")
    control.area.value = control.area.value.replace("y,", "y,fail")
    assert live.result.culprit == "y"


def downloads(live):
    """The files that the browser is told to save from now on, by name."""
    saved = {}
    live._browser.send = lambda message, buffers: saved.update({message["name"]: buffers[0]})
    return saved


def test_a_saved_figure_carries_its_sentence_and_its_code():
    live = size.size()
    live._controls["total"].box.value = "5,000"
    saved = downloads(live)
    for button in live._buttons.children[:2]:
        button.click()
    assert [*saved] == ["size.png", "size.svg"]
    files = [*saved.values()]
    for words in Image.open(io.BytesIO(files[0])).text["Description"], files[1].decode():
        assert str(live) in words
        assert "explorers.size(total=5000, share=0.01, miss=0.05)" in words


def test_one_output_holds_the_widget_a_picture_and_the_sentence():
    (data,) = shown(size.size())
    assert data["text/plain"].startswith("Backtest 277")
    assert "application/vnd.jupyter.widget-view+json" in data
    assert Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).width > 700


def test_users_text_stays_text():
    nasty = r"<i>$\oops{$ 漢"
    trace = bisection.bisect(["a", nasty], lambda build: build == "a")
    sentence, image = shown(trace)
    assert "&lt;i&gt;<span>$</span>" in sentence["text/html"]
    assert image["image/png"]
    bounds = randomness.margin_bounds({nasty: 1, "b": 1}, 2, 1, 1)
    for result in bounds, bounds.check([nasty + "$"]), bounds.check(itertools.repeat(nasty, 2)):
        assert picture(result.plot(), caption=str(result)).startswith(b"\x89PNG")


def test_drawing_changes_no_global_setting():
    before = matplotlib.rcParams.copy()
    picture(sizing.recommend(100, 1).plot())
    assert dict.__eq__(matplotlib.rcParams, before)


def test_a_saved_figure_names_a_file_but_not_its_folder(tmp_path):
    (tmp_path / "mine.csv").write_text("id\na\nb\n")
    live = size.plan(tmp_path / "mine.csv")
    assert str(tmp_path) in live._code()
    picture = live._saved("svg", live.result).decode()
    assert "mine.csv" in picture
    assert str(tmp_path) not in picture + live.to_html()
