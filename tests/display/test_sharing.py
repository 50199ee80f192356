"""Results on the user's own axes."""

import io
import itertools
import random

import pytest
from matplotlib.figure import Figure
from scipy import stats

from howsure import bisection, randomness, regression, sizing


def results():
    noise = random.Random(1)
    return [
        sizing.recommend(2000, 20),
        sizing.plan({str(n): ["rare"] * (n < 4) for n in range(2000)}, seed=1),
        randomness.margin_bounds({"h": 1, "t": 1}, 100, 0, 0.2),
        regression.compare(
            lambda: noise.gauss(100, 3), lambda: noise.gauss(110, 3), higher_is_better=False, seed=1
        ),
        bisection.bisect_noisy(range(20), lambda b: noise.random() > 0.7 * (b >= 7), seed=1),
    ]


def plotted(figure):
    return [[line.get_xydata().tolist() for line in axes.lines] for axes in figure.axes]


def test_a_result_draws_the_same_data_and_keeps_to_the_room_of_its_axes():
    for result in results():
        figure = Figure()
        mine, other = figure.subplots(1, 2)
        room = mine.get_position().padded(1e-9)
        assert result.plot(ax=mine) is mine
        other.remove()
        assert plotted(figure) == plotted(result.plot())
        for axes in figure.axes:
            assert all(room.contains(*corner) for corner in axes.get_position().corners())


def test_three_suites_are_three_curves_that_can_be_told_apart():
    ax = Figure().subplots()
    totals = [20_000, 2000, 500]
    for total in totals:
        sizing.recommend(total, total // 100).plot(ax=ax)
    curves, names = ax.get_legend_handles_labels()
    assert ax.figure.axes == [ax]
    for total, curve, name in zip(totals, curves, names, strict=True):
        samples, chances = curve.get_data()
        assert chances == pytest.approx(stats.hypergeom.sf(0, total, total // 100, samples))
        assert f" {total:,} " in name
        assert max(samples) <= ax.get_xlim()[1]
    assert len({curve.get_color() for curve in curves}) == 3
    assert len({curve.get_linestyle() for curve in curves}) == 3


def test_labels_of_two_results_step_apart():
    ax = Figure().subplots()
    for total in 2000, 2100:
        sizing.recommend(total, 20).plot(ax=ax)
    ax.figure.savefig(io.BytesIO())
    one, other = [t.get_window_extent() for t in ax.texts if t.get_text().endswith(" checks")]
    assert not one.fully_overlaps(other)


def test_results_of_different_things_never_share_a_scale():
    figure = Figure()
    ax = figure.add_axes((0.1, 0.1, 0.8, 0.8))
    alone = []
    for result in results():
        result.plot(ax=ax)
        alone += plotted(result.plot())
    assert plotted(figure) == alone
    for one, other in itertools.combinations(figure.axes, 2):
        assert not one.get_position().fully_overlaps(other.get_position())


def test_cleared_axes_start_afresh():
    ax = Figure().subplots()
    sizing.recommend(2000, 20).plot(ax=ax)
    ax.clear()
    sizing.recommend(500, 5).plot(ax=ax)
    assert plotted(ax.figure) == plotted(sizing.recommend(500, 5).plot())
    assert ax.get_legend() is None


def test_an_array_of_axes_is_refused():
    with pytest.raises(ValueError, match="one matplotlib Axes"):
        sizing.recommend(2000, 20).plot(ax=Figure().subplots(2))
