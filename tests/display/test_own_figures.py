"""`howsure.live` on what a user would write."""

import io
import json
import random
import re
import shutil
from pathlib import Path

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import howsure
from howsure import control, live, sizing
from howsure._display import uploads
from howsure._display.camera import Camera
from howsure._display.memory import Memory
from howsure._display.style import NARROW, Stage, staged
from howsure._display.uploads import Upload


def echo(given, **default):
    """The control that a figure makes for an argument named `x`, and the figure."""
    name = default.pop("name", "x")

    def function(**values):
        return repr(values[name])

    figure = live(function, **{name: control(given, **default)})
    return figure._controls[name], figure


@pytest.fixture
def unseen(monkeypatch):
    """For tests that look at no picture."""
    monkeypatch.setattr(Camera, "shot", lambda *_: Image.new("RGB", (1, 1)))
    monkeypatch.setattr("howsure._display.sketch.notice", lambda _: Figure())


@pytest.mark.parametrize(
    ("given", "stops"),
    [
        ((1, 5), [1, 2, 3, 4, 5]),
        ((1, 100), range(1, 101)),
        ((0, 1000), range(0, 1001, 10)),
        ((-3, 3, 2), [-3, -1, 1, 3]),
        ((0, 10, 4), [0, 4, 8, 10]),
        ((0, 0.5, 0.1), [0.0, 0.1, 0.2, 0.3, 0.4, 0.5]),
        ((0, 1.0), [n / 100 for n in range(101)]),
        ((150, 7777), [150, 200, 250, 300, 400, 500, 600, 700, 800, 900, 1000, 1200, 1500, 2000]),
        ([50, 5, 500], [5, 50, 500]),
        (range(0, 9, 4), [0, 4, 8]),
        (np.arange(0.1, 0.35, 0.1), [0.1, 0.2, 0.3]),
        (np.array([1, 2]), [1, 2]),
    ],
)
def test_a_range_has_round_stops_of_its_own_type(given, stops, unseen):
    slider, figure = echo(given)
    assert slider.stops[: len(stops)] == list(stops)
    slider.handle.value = slider.handle.max
    assert type(eval(str(figure))) is type(stops[0])
    assert eval(str(figure)) == pytest.approx(max(given) if type(given) is not tuple else given[1])


def test_whole_ends_around_a_fraction_have_fractions_between_them(unseen):
    assert echo((0, 1), start=0.7)[0].stops == [n / 100 for n in range(101)]
    assert echo((1, 3), start=2.0)[0].stops == [1, 2, 3]


@pytest.mark.parametrize("start", [1 / 3, 2500, -1])
def test_a_default_off_the_stops_or_outside_the_range_is_kept(start, unseen):
    assert eval(str(echo((0.0, 10.0), start=start)[1])) == start


def test_a_share_reads_as_a_percentage_and_a_tiny_chance_as_odds(unseen):
    assert echo((0.001, 0.5), name="share_broken", start=0.02)[0].box.value == "2%"
    assert echo((0.001, 0.5), name="seconds", start=0.02)[0].box.value == "0.02"
    assert echo((0.001, 0.5), name="rate", start=0.02, percent=False)[0].box.value == "0.02"
    assert echo((1e-9, 0.01), name="false_alarm", start=1e-6)[0].box.value == "1 in 1 million"
    assert echo((0, 1), name="share_broken")[0].label == "Share broken"
    assert "<b>" not in echo((0, 1), label="<b>")[0].widget.children[0].value


def test_choices_may_be_anything(unseen):
    @live(
        way=["fast", "slow"],
        mean=[np.mean, np.median],
        data={"few": np.array([1, 2, 9]), "many": np.arange(99)},
        log=False,
        name="",
    )
    def figure(mean, data, way="other", log=True, name="Ada", fixed=7):
        return f"{way} {mean(data)} {log} {name} {fixed}"

    assert str(figure) == "other 4.0 True Ada 7"
    figure._controls["mean"].menu.value = "median"
    figure._controls["way"].menu.value = "slow"
    figure._controls["log"].input.value = False
    assert str(figure) == "slow 2.0 False Ada 7"
    figure._controls["data"].menu.value = "many"
    assert [frame.sentence for frame in figure._frames().frames] == [
        "slow 2.0 False Ada 7",
        "slow 49.0 False Ada 7",
    ]


@pytest.mark.parametrize(
    ("make", "other", "positions"),
    [
        (lambda: widgets.IntSlider(2, min=1, max=3), 3, [1, 2, 3]),
        (lambda: widgets.FloatLogSlider(10, min=0, max=2, step=1), 100.0, [1, 10, 100]),
        (lambda: widgets.ToggleButtons(options=[("a", min), ("b", max)]), max, [min, max]),
        (lambda: widgets.IntRangeSlider(value=(1, 2)), (3, 4), []),
        (lambda: widgets.SelectMultiple(options="abc"), ("a", "c"), []),
    ],
)
def test_a_widget_moves_the_figure_and_can_be_stored_and_reset(make, other, positions, unseen):
    (first, figure), (second, _) = echo(make()), echo(make())
    before, first.input.value = str(figure), other
    assert str(figure) == repr(other)
    assert [*first.positions().values()] == positions
    second.restore(json.loads(json.dumps(first.state())))
    assert second.read() == other
    figure._reset.click()
    assert str(figure) == before


def test_a_function_that_draws_reads_its_upload_afresh_for_each_picture_of_a_report(tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")

    @live(table=tmp_path / "a.csv")
    def figure(ax, table):
        return str(pd.read_csv(table).plot(ax=ax).lines[0].get_ydata())

    figure._controls["table"]._take([Upload("b.csv", b"n\n5\n6\n")])
    assert "[5 6]" in howsure.report(tmp_path / "a.html", figure).read_text()


def test_a_path_is_a_file_to_upload(tmp_path, unseen):
    (tmp_path / "a.csv").write_text("n\n1\n2\n")
    figure = live(lambda table: str(pd.read_csv(table).n.sum()), table=Path(tmp_path / "a.csv"))
    figure._controls["table"]._take([Upload("b.csv", b"n\n5\n")])
    assert (str(figure), str(figure())) == ("5", "3")


@pytest.mark.parametrize("kept", [True, False])
def test_an_upload_reaches_the_function_as_a_path(kept, tmp_path, monkeypatch, unseen):
    monkeypatch.chdir(tmp_path)
    if kept:
        monkeypatch.setattr(uploads, "memory", lambda: Memory(tmp_path / "mine.ipynb"))
    Path("a.txt").write_text("example")

    @live(file=Path("a.txt"))
    def figure(file):
        return f"{file.name}: {file.read_text()}"

    assert str(eval(figure._code())) == "a.txt: example"
    figure._controls["file"]._take([uploads._kept(Upload("b c.txt", b"mine"))])
    assert str(figure) == "b c.txt: mine"
    if kept:
        assert str(eval(figure._code())) == "b c.txt: mine"
        shutil.rmtree(".howsure")
        figure._redraw()
        assert str(figure) == "b c.txt: mine"


def test_an_error_calls_an_upload_by_its_own_name(tmp_path, unseen):
    figure = live(lambda file: str(sizing.read_inventory(file)), file=tmp_path / "a.csv")
    figure._controls["file"]._take([Upload("b.csv", b"ms\n5\n")])
    assert str(figure).startswith("NoResults: b.csv has no id column")


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"totl": (1, 9)}, "control for 'totl'; the function has 'total'"),
        ({}, "'total' needs a control, or a default"),
        ({"total": 5}, "total is 5; give a range"),
        ({"total": []}, "give a range"),
        ({"total": (9, 1)}, "give (low, high)"),
        ({"total": (10, 100, 1000)}, "choices go in a list"),
        ({"total": (0, 10**9, 1)}, "at most 100,000 stops"),
        ({"total": control((-1, 9), log=True)}, "from 0 or above"),
        ({"total": control((1, 9), start="all")}, "start it at a number"),
    ],
)
def test_a_control_that_makes_no_sense_is_refused(controls, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        live(lambda ax, total: "", **controls)


def twins(ax):
    ax.plot([1, 2], label="a")
    ax.legend(loc="upper left", bbox_to_anchor=(1.1, 1))
    ax.twinx().set(ylim=(0, 1e5), ylabel="Other")


def heat(ax):
    ax.figure.colorbar(ax.imshow(np.eye(3)), label="Heat")


def bars(ax):
    table = pd.DataFrame({"s": [1, 2]}, index=["a rather long name of a test", "b"])
    table.plot.bar(ax=ax, grid=True, title="Bars")


def through_pyplot(ax):
    plt.barh(["a rather long name of a test", "b"], [1, 20])
    plt.xscale("log")
    plt.gca().invert_yaxis()
    plt.gca().spines["left"].set_color("red")
    plt.show()


def dates(ax):
    ax.plot(pd.date_range("2024-01-01", periods=9), range(9))
    ax.figure.autofmt_xdate()
    ax.figure.suptitle("Dates")


def pie(ax):
    ax.pie([1, 2])


def of_the_kit(ax):
    sizing.recommend(2000, 20).plot(ax=ax)
    sizing.evidence(2000, 277, 0).plot(ax=ax)


def line(ax):
    ax.plot([3, 1, 2])


def test_whatever_is_drawn_fits_the_page_and_leaves_no_trace_in_the_next_drawing():
    ways = [line, twins, heat, bars, through_pyplot, dates, pie, of_the_kit]
    figure = live(lambda ax, way: way(ax), way=ways)
    first, axes = figure._image.value, figure.result._held.axes[0]
    for way in ways[1:]:
        figure._controls["way"].menu.value = way.__name__
        assert figure.result is not None, str(figure)
        pixels = np.asarray(Image.open(io.BytesIO(figure._image.value)).convert("L"))
        assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255, way
        assert figure._image.value != first
        figure._controls["way"].menu.value = "line"
        assert figure._image.value == first, way
    assert (figure.result._held.axes, plt.get_fignums()) == ([axes], [])


def test_a_function_written_for_interact_works_as_it_is():
    mine = plt.figure()

    @live(n=(1, 9))
    def figure(n=3):
        _, (left, right) = plt.subplots(1, 2, figsize=(12, 4))
        left.plot(range(n))
        pd.Series(range(n)).plot.bar(ax=right)
        plt.show()
        print(f"{n} points.")

    figure._controls["n"].box.value = "5"
    assert (str(figure), len(figure.result.plot().axes[1].patches)) == ("5 points.", 5)
    assert plt.gcf() is mine
    plt.close(mine)


def test_a_result_that_is_drawn_on_and_returned_keeps_both():
    @live(total=(100, 10_000))
    def figure(ax, total=2000):
        result = sizing.recommend(total, 20)
        result.plot(ax=ax).axvline(123)
        return result

    assert (str(figure), figure.result.sample) == (str(sizing.recommend(2000, 20)), 277)
    assert [*figure.result.plot().axes[0].lines[-1].get_xdata()] == [123, 123]
    assert figure.result.to_frame().equals(sizing.recommend(2000, 20).to_frame())


def test_it_is_called_at_other_values_without_moving():
    @live(n=(1, 9), k=[1, 2, 3])
    def figure(ax, k, n=3, name="n"):
        ax.plot(range(n))
        return f"{name} is {n * k}."

    figure._controls["n"].box.value = "9"
    assert [*map(str, [figure(), figure(1, 4), figure(name="m")])] == [
        "n is 6.",
        "n is 4.",
        "m is 6.",
    ]
    assert str(eval(figure._code())) == str(figure) == "n is 18."
    assert figure(n=2).to_frame().y.tolist() == [0, 1]
    ax = Figure().subplots()
    assert (figure(ax, n=1), figure(n=2, ax=ax), len(ax.lines)) == ("n is 2.", "n is 4.", 2)
    assert live(sizing.recommend, total=(10, 99), broken=[20])(total=2000).sample == 277


def test_what_is_saved_is_the_drawing_on_screen_even_if_the_function_is_random():
    @live(n=(1, 9))
    def figure(ax, n):
        ax.plot([drawn := random.random()])
        return repr(drawn)

    said, kept = str(figure), figure.result.plot()
    with staged(Stage(NARROW)):  # as for a phone's picture
        assert figure.result.plot() is kept
    figure._controls["n"].box.value = "9"
    assert kept.axes[0].lines[0].get_ydata()[0] == float(said) != float(str(figure))


def test_a_page_never_mixes_answers_from_before_and_after_a_variable_changed(unseen):
    def scaled(n):
        return n * factor

    factor = 2
    figure = live(lambda n=1: str(scaled(n)), n=[1, 2])
    factor = 2.0 * 5
    with pytest.raises(ValueError, match="before 'factor' changed"):
        figure._frames()
    figure._controls["n"].box.value = "2"
    factor = float("10")  # as when its cell is run again
    assert [frame.sentence for frame in figure._frames().frames] == ["10.0", "20.0"]


def test_no_position_of_a_slider_names_a_folder(tmp_path):
    files = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    figure = live(lambda old, new: f"From {old} to {new}.", old=files, new=files)
    page = figure.to_html()
    assert "From …/b.csv to …/a.csv." in page
    assert str(tmp_path) not in page


def test_results_on_its_axes_get_the_room_that_they_have_alone_and_give_it_back():
    steps = [[f"step {n % 25:020}"] for n in range(200)]
    checks = pd.DataFrame({"id": map(str, range(200)), "step_types": steps})
    plan, curve = sizing.plan(checks, seed=1), sizing.recommend(2000, 20)

    @live(n=[1, 2])
    def figure(ax, n=1):
        for result in [curve, plan][:n]:
            result.plot(ax=ax)

    first = figure._image.value
    figure._controls["n"].box.value = "2"
    pixels = np.asarray(Image.open(io.BytesIO(figure._image.value)).convert("L"))
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255
    assert figure.result._held.axes[1].bbox.height > 0.9 * plan.plot().axes[0].bbox.height
    figure._controls["n"].box.value = "1"
    assert figure._image.value == first


def test_an_error_shows_its_line_and_the_figure_recovers(unseen):
    @live(n=(0, 3))
    def figure(n=1):
        if n == 2:
            raise ValueError("Two will not do.")
        return [] if n == 3 else f"{1 / n}"

    for typed, said in [
        ("0", r"ZeroDivisionError: division by zero\nLine \d+: return \[\] if"),
        ("2", r"Two will not do\.$"),
        ("3", r"The function drew nothing"),
        ("1", r"1\.0$"),
    ]:
        figure._controls["n"].box.value = typed
        assert re.match(said, str(figure))


def test_a_page_leaves_out_positions_that_fail(tmp_path):
    @live(n=(0, 99))
    def figure(ax, n=50):
        ax.plot([0, 1 / n])
        return f"<{n}>"

    slider = figure._frames(most=5)
    assert [frame.sentence for frame in slider.frames] == ["<33>", "<50>", "<66>", "<99>"]
    assert slider.now == 1
    small = live(figure._function, n=[0, 1, 50])
    assert small.to_html(tmp_path / "a.html", slider="n").count('class="frame"') == 2
    assert "&lt;50&gt;" in howsure.report(tmp_path / "b.html", small).read_text()
