import base64
import datetime
import io
import itertools
import random
from functools import partial
from pathlib import Path

import matplotlib
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import Image

from howsure import bisection, randomness, sizing
from howsure.bisection import explorers as which
from howsure.display.controls import Slider
from howsure.display.live import Live
from howsure.display.style import png
from howsure.randomness import explorers as chance
from howsure.sizing import explorers as size

DIE = dict.fromkeys(range(1, 7), 1)
ROLLS = Path(__file__).parents[2] / "notebooks/data/generated_die_rolls.csv"
TYPED_DIE = "\n".join(f"{face},1" for face in DIE)
EXPLORERS = {
    **{getattr(size, name): () for name in size.__all__},
    chance.margins: (DIE,),
    chance.moments: (DIE,),
    chance.own_draws: (partial(random.Random(0).randint, 1, 6), TYPED_DIE),
    which.root: (lambda x: x - 1.3, 0, 2),
    which.replay: (bisection.bisect(range(20), lambda b: None if b == 9 else 1.5 * (b < 7)),),
    which.cost: (),
    which.own_builds: ("build,result\na,pass\nb,\nc,fail",),
}


def upload(control, name, content):
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    control.upload.value = (file | {"last_modified": datetime.datetime.now(datetime.UTC)},)


def shown(thing):
    InteractiveShell.instance()
    with capture_output() as captured:
        thing._ipython_display_()
    return [output.data for output in captured.outputs]


def test_every_explorer_is_tried_here():
    public = {getattr(module, name) for module in (size, chance, which) for name in module.__all__}
    assert public == set(EXPLORERS)


@pytest.mark.parametrize("explorer", EXPLORERS, ids=lambda explorer: explorer.__name__)
def test_every_slider_at_both_ends(explorer):
    live = explorer(*EXPLORERS[explorer])
    assert len(live.result.to_frame())
    sliders = [control for control in live._controls.values() if isinstance(control, Slider)]
    for slider in sliders:
        start, seen = slider.handle.value, set()
        for end in slider.handle.min, slider.handle.max:
            slider.handle.value = end
            assert slider.read() == slider.stops[end]
            # The only setting that makes no sense is a sample larger than the total.
            assert live.result is not None or "give at most 100 (the total)" in str(live)
            seen.add((str(live), bytes(live._image.value)))
        assert len(seen) == 2
        slider.handle.value = start


def test_a_typed_value_is_kept_exactly_even_beyond_the_slider():
    live = size.size()
    total, confidence = live._controls["total"], live._controls["confidence"]
    for text, value in ("2,345", 2345), ("1e12", 10**12):
        total.box.value = text
        assert live.result.total == value
    assert total.handle.value == total.handle.max
    for text in "97.3", "97.3 %":
        confidence.box.value = text
        assert live.result.confidence == 0.973


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("total", "<b>lots", "Checks in all is &#x27;&lt;b&gt;lots"),
        ("total", "-4", "give at least 1"),
        ("confidence", "0.9", "type 90% or 0.9%"),
    ],
)
def test_a_bad_setting_shows_its_message_and_can_be_undone(name, text, message):
    live = size.size()
    box = live._controls[name].box
    before, box.value = box.value, text
    assert message in live._sentence.value
    assert (live.result, live._image.layout.visibility) == (None, "hidden")
    box.value = before
    assert (live.result.sample, live._image.layout.visibility) == (277, "visible")


def test_an_unexpected_error_shows_too():
    assert "ZeroDivisionError" in Live(lambda: 1 / 0)._sentence.value


def test_tables_can_be_uploaded_or_typed():
    live = chance.own_draws(ROLLS, TYPED_DIE)
    assert "6: seen" in str(live)
    upload(live._controls["draws"], "coin.csv", b"h\r\nt\r\n" * 500)
    assert str(live).startswith("coin.csv, row 1")
    upload(live._controls["reference"], "weights.csv", b"Outcome;Weight\nh;0,5\nt;0,5")
    assert live.result.passed
    live._controls["reference"].area.value = "h: 1"
    assert "'t' came up" in str(live)


def test_one_output_holds_the_widget_a_picture_and_the_sentence():
    (data,) = shown(size.size())
    assert data["text/plain"].startswith("Backtest 277")
    assert "application/vnd.jupyter.widget-view+json" in data
    assert Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).width > 700


def test_users_text_stays_text():
    nasty = r"<i>$\oops{$ 漢"
    trace = bisection.bisect(["a", nasty], lambda build: build == "a")
    sentence, picture = shown(trace)
    assert "&lt;i&gt;<span>$</span>" in sentence["text/html"]
    assert picture["image/png"]
    bounds = randomness.margin_bounds({nasty: 1, "b": 1}, 2, 1, 1)
    for result in bounds, bounds.check([nasty + "$"]), bounds.check(itertools.repeat(nasty, 2)):
        assert png(result.plot(), caption=str(result)).startswith(b"\x89PNG")


def test_drawing_changes_no_global_setting():
    before = matplotlib.rcParams.copy()
    png(sizing.recommend(100, 1).plot())
    assert dict.__eq__(matplotlib.rcParams, before)
