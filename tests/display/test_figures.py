"""What each figure plots, read back from its axes and held against SciPy or a planted truth."""

import io
import random

import numpy as np
from histories import flaky_test
from matplotlib.colors import same_color
from pytest import approx  # noqa: PT013
from scipy import stats

from howsure import bisection, randomness, regression, sizing
from howsure._display.style import BAD, GOOD, GUIDE, OTHERS, SEEN
from howsure.bisection._plain import lessons as plain_lessons
from howsure.randomness._bounds import lessons as randomness_lessons

PINK = OTHERS[0]  # a miss, the first wrong function, or the new version
COIN = {"heads": 1, "tails": 1}


def lines(axes, color, style=""):
    """The x and y values of each line of this colour, and of this marker or dash if given."""
    return [
        line.get_xydata().T
        for line in axes.lines
        if same_color(line.get_color(), color)
        and style in ("", line.get_marker(), line.get_linestyle())
    ]


def line(axes, color, style=""):
    (only,) = lines(axes, color, style)
    return only


def points(axes, color, style=""):
    return [(x, y) for xs, ys in lines(axes, color, style) for x, y in zip(xs, ys, strict=True)]


def marked(axes):
    """Where the large dot that marks the answer is."""
    (dot,) = [each for each in axes.lines if each.get_markersize() == 8]
    return tuple(dot.get_xydata()[0])


def levels(axes):
    """The heights of the dashed thresholds."""
    return [each.get_ydata()[0] for each in axes.lines if each.get_linestyle() == "--"]


def labelled(axes, text):
    """The point to which a label is tied."""
    (note,) = [each for each in axes.texts if each.get_text() == text]
    return note.xy


def boxes(axes, color):
    """The left, right, bottom and top of each bar or shaded area of this colour."""
    patches = [each for each in axes.patches if same_color(each.get_facecolor()[:3], color)]
    return np.array([each.get_bbox().get_points().T.ravel() for each in patches])


def spans(collection):
    """The left and right ends of each shape."""
    return [tuple(path.get_extents().intervalx) for path in collection.get_paths()]


def band(axes, outcome):
    """The lowest and highest share that the band allows an outcome."""
    x, y = axes.collections[0].get_paths()[0].vertices.T
    corners = set(y[x == outcome - 0.5]) & set(y[x == outcome + 0.5])
    return min(corners), max(corners)


def caught(sample, broken=20, total=2000):
    return stats.hypergeom.sf(0, total, broken, np.asarray(sample))


# Sizing


def test_277_of_2000_is_marked_where_the_curve_crosses_95_percent():
    (axes,) = sizing.recommend(2000, 20).plot().axes
    samples, chances = line(axes, GOOD)
    assert chances == approx(caught(samples))
    assert marked(axes) == approx((277, caught(277)))
    assert levels(axes) == [0.95]
    assert axes.get_xlim()[1] > 277


def test_one_failure_in_277_rules_out_more_than_32_broken():
    (axes,) = sizing.evidence(2000, 277, found=1).plot().axes
    broken, chances = line(axes, GOOD)
    assert chances == approx(stats.hypergeom.cdf(1, 2000, broken, 277))
    assert marked(axes) == approx((32, stats.hypergeom.cdf(1, 2000, 32, 277)))
    assert boxes(axes, BAD)[0, :2] == approx([32.5, axes.get_xlim()[1]])
    assert levels(axes) == approx([0.05])


def test_a_plan_covers_a_rare_step_type_that_a_plain_sample_misses():
    plan = sizing.plan({str(i): ["rare"] * (i < 4) for i in range(2000)}, seed=1)
    (axes,) = plan.plot().axes
    size = len(plan.checks)
    assert line(axes, BAD)[0] == approx([caught(size), caught(size, broken=1)])
    assert line(axes, GOOD)[0] == approx([caught(277), 1])
    assert spans(axes.collections[-1]) == [(0.95, 0.95)]


def test_a_backtest_shows_the_one_regression_seen_and_the_32_not_ruled_out():
    plan = sizing.plan(map(str, range(2000)), seed=1)
    result = sizing.backtest(plan, lambda _: True, lambda check: check != plan.checks[0])
    (axes,) = result.plot().axes
    assert boxes(axes, BAD)[:, 1] == approx([1 / 2000])
    assert boxes(axes, GOOD)[:, 1] == approx([32 / 2000])


def test_a_backtest_without_a_plan_counts_each_status():
    (axes,) = sizing.backtest([*"abcde"], lambda _: True, lambda check: check > "b").plot().axes
    assert (boxes(axes, GOOD)[0, 1], boxes(axes, BAD)[0, 1]) == (3, 2)


def test_an_acceptance_rule_is_marked_where_both_risks_are_under_their_limits():
    rule = sizing.acceptance_rule(500, 50, flake_rate=0.01, false_alarm=0.1)
    (axes,) = rule.plot().axes

    def missed(sample):
        hits = np.arange(min(sample, rule.allowed) + 1)
        few_flakes = stats.binom.cdf(rule.allowed - hits, sample - hits, 0.01)
        return stats.hypergeom.pmf(hits, 500, 50, sample) @ few_flakes

    samples, alarms = line(axes, BAD)
    assert alarms == approx(stats.binom.sf(rule.allowed, samples, 0.01))
    assert line(axes, PINK)[1] == approx([missed(int(sample)) for sample in samples])
    assert line(axes, SEEN)[0] == approx(next(n for n in range(1, 500) if missed(n) <= 0.05))
    assert labelled(axes, "misses: at most 5%")[1] == approx(0.05)
    assert levels(axes) == approx([0.05, 0.1])


def test_reruns_cut_false_alarms_and_cost_runs():
    risks, cost = sizing.rerun_tradeoff(2000, 20, 277, flake_rate=0.01, reruns=2).plot().axes
    alarms = line(risks, BAD)[1]
    assert alarms[0] == approx(stats.binom.sf(0, 277, 0.99 * 0.01))  # Old passes, and new flakes.
    assert alarms[2] < alarms[0] / 10
    assert line(risks, PINK)[1] == approx(1 - caught(277), abs=0.005)
    assert line(risks, GUIDE)[0] == approx(2)
    assert line(cost, GOOD)[1][0] == 0 < marked(cost)[1]
    assert marked(cost) == points(cost, GOOD)[2]


# Randomness


def test_the_band_is_the_margin_around_each_expected_share():
    (axes,) = randomness.margin_bounds({"a": 1, "b": 3}, 1000, 0.2, 0.01).plot().axes
    assert line(axes, GOOD)[1] == approx([0.25, 0.25, 0.75, 0.75])
    assert [*band(axes, 0), *band(axes, 1)] == approx([0.19, 0.31, 0.59, 0.91])


def test_a_designed_band_holds_a_fair_coin_and_shuts_out_a_loaded_one():
    test = randomness.design(COIN, wrong={"loaded": {"heads": 3, "tails": 1}})
    (axes,) = test.plot().axes
    assert line(axes, PINK)[1] == approx([0.75, 0.25])
    assert band(axes, 0)[0] < 0.5 < band(axes, 0)[1] < 0.75
    (priced,) = randomness_lessons.cost(test, 0.25, 1000).plot().axes
    assert band(priced, 0) == band(axes, 0)
    assert priced.figure.get_suptitle().startswith(f"{test.draws} draws, about ")


def test_only_the_counts_out_of_bounds_are_crossed():
    test = randomness.margin_bounds(dict.fromkeys("abcd", 1), 100, 0, 0.05)
    (axes,) = test.check(["a"] * 40 + ["b"] * 10 + ["c"] * 30 + ["d"] * 20).plot().axes
    assert points(axes, BAD, "X") == [(0, 0.4), (1, 0.1)]
    assert points(axes, SEEN, "o") == [(2, 0.3), (3, 0.2)]


def test_the_box_of_moments_surrounds_a_fair_die_and_not_a_shifted_one():
    die, shifted = (dict.fromkeys(range(low, low + 6), 1) for low in (1, 2))
    (axes,) = randomness.moment_bounds(die, 1000, 0.2, 0.1, wrong={"high": shifted}).plot().axes
    sd = stats.randint(1, 7).std()
    assert boxes(axes, GOOD)[0] == approx([3.3, 3.7, sd - 0.1, sd + 0.1])
    assert line(axes, GOOD).mean(axis=1) == approx([3.5, sd], abs=0.02)
    assert line(axes, PINK).mean(axis=1) == approx([4.5, sd], abs=0.02)


def test_an_audit_shows_the_binomial_false_alarm_rate_and_the_widest_bounds():
    test, widest = (randomness.margin_bounds(COIN, 100, 0, margin) for margin in (0.15, 0.3))
    wrong = {"loaded": {"heads": 9, "tails": 1}}
    (axes,) = randomness_lessons.audit(test, widest, wrong, 10, 1).plot().axes
    assert band(axes, 0) == approx((0.35, 0.65))
    assert [y[0] for _, y in lines(axes, GUIDE, ":")] == approx([0.8, 0.2])
    assert line(axes, PINK)[1] == approx([0.9, 0.1])
    assert line(axes, SEEN)[1].sum() == approx(1)
    assert any(f"{2 * stats.binom.cdf(34, 100, 0.5):.4e}" in t.get_text() for t in axes.texts)


def test_the_real_rate_of_chi_square_is_that_of_every_possible_sample():
    (axes,) = randomness_lessons.chi_square(20, 0.01, 1e-6).plot().axes
    chances = np.array([0.9, 0.09, 0.01])
    counts = [(20 - b - c, b, c) for b in range(21) for c in range(21 - b)]
    p_values = stats.chisquare(counts, 20 * chances, axis=1).pvalue
    weights = stats.multinomial.pmf(counts, 20, chances)
    claims, real = line(axes, BAD)
    assert real == approx([weights[p_values < claim].sum() for claim in claims])
    assert marked(axes) == approx((1e-6, weights[p_values < 1e-6].sum()))


# Regression


def test_each_value_is_drawn_at_its_planted_change_beside_the_tolerance():
    rng = random.Random(1)

    def version(**sizes):
        return lambda: {name: size * rng.gauss(1, 0.005) for name, size in sizes.items()}

    old, new = version(same=10, slower=10), version(same=10, slower=13)
    (axes,) = regression.compare(old, new, higher_is_better=False, seed=1).plot().axes
    assert [name.get_text() for name in axes.get_yticklabels()] == ["slower", "same"]
    assert points(axes, BAD, "X") == [approx((0.3, 0), abs=0.01)]
    assert points(axes, GOOD, "o") == [approx((0, 1), abs=0.01)]
    (middle,), (low, high) = (x for x, _ in lines(axes, BAD))
    assert 0.28 < low < 0.3 < high < 0.32
    assert low < middle < high
    assert [x[0] for x, _ in lines(axes, GUIDE, "--")] == approx([0.05, 0.05])


def test_the_evidence_of_a_slowdown_climbs_to_the_bar_that_the_false_alarm_rate_sets():
    result = regression.compare(
        lambda: 10, lambda: 13, higher_is_better=False, false_alarm=1e-6, seed=1
    )
    runs, evidence = result.plot().axes
    assert (set(line(runs, SEEN)[1]), set(line(runs, PINK)[1])) == ({10}, {13})
    assert levels(evidence) == approx([6, 2])  # powers of ten, to fail and to pass
    assert labelled(evidence, "enough to fail")[1] == approx(6)
    spent, worse = line(evidence, BAD, "-")
    assert spent[-1] == result.runs
    assert worse[-1] >= 6 > 0 >= line(evidence, GOOD, "-.")[1][-1]


def test_saved_results_are_drawn_a_mark_a_process_with_a_bar_at_the_median():
    old, new = (io.StringIO(f"value\n{text}") for text in ("1\n2\n6", "7\n9\n14"))
    (axes,) = regression.compare_files(old, new).plot().axes
    assert [list(x) for x, _ in lines(axes, SEEN)] == [[1, 2, 6], [2, 2]]
    assert [list(x) for x, _ in lines(axes, PINK)] == [[7, 9, 14], [9, 9]]


def test_five_percent_noise_and_tolerance_take_104_runs_to_pass_and_248_to_fail():
    (axes,) = regression.runs_needed(0.05, 0.05).plot().axes
    for color, runs in (GOOD, 104), (BAD, 248):
        curve, dot = lines(axes, color)
        assert tuple(dot.ravel()) == (0.05, runs)
        assert np.interp(0.05, *curve) == runs
        assert np.interp(0.01, *curve) > 10 * runs  # The cost grows as the size squared.


# Bisection. A build is drawn at its place in the list, counted from 0.


def test_a_trace_shows_each_score_on_its_side_and_the_suspects_closing_on_the_culprit():
    trace = bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25, confirm=0)
    scores, suspects = trace.plot().axes
    assert points(scores, GOOD) == [(0, 30), (9, 30), (11, 30), (12, 30)]
    assert points(scores, BAD) == [(18, 25), (13, 25)]
    assert levels(scores) == [27.5]
    assert line(scores, SEEN, ":")[0] == approx(13)
    assert labelled(scores, "culprit: 136")[0] == 13
    assert [spans(side) for side in scores.collections] == [[(-0.5, 12.5)], [(12.5, 18.5)]]
    assert [spans(bar)[0] for bar in suspects.collections[2::3]] == [(9.5, 18.5), (12.5, 13.5)]


def test_a_pass_looks_good_even_when_the_search_is_for_a_fix():
    results, _ = bisection.what_next(range(9), {0: False, 8: True}).plot().axes
    assert (points(results, BAD), points(results, GOOD)) == ([(0, 0)], [(8, 1)])
    assert labelled(results, "next: 4")[0] == 4


def test_the_probability_piles_up_on_the_planted_flaky_build():
    trace = bisection.bisect_noisy(range(30), flaky_test(0, 0.8, culprit=21, seed=1), seed=1)
    runs, _, whole, near, _ = trace.plot().axes
    chances = whole.patches[-1].get_data().values
    assert (chances.argmax(), chances.sum()) == approx((21, 1), abs=0.01)
    left, right, _, top = max(boxes(near, SEEN), key=lambda box: box[3])
    assert left < 21 < right
    assert top >= 0.9
    (failures,) = [dots for dots in runs.collections if same_color(dots.get_facecolor()[0], BAD)]
    assert tuple(failures.get_offsets().min(axis=0)) == (21, 0)


def test_every_planted_change_is_marked_between_its_two_levels():
    found = bisection.find_changes(range(100), lambda build: 30 - 2 * (build >= 20) + (build >= 45))
    (axes,) = found.plot().axes
    assert [x[0] for x, _ in lines(axes, SEEN, ":")] == [20, 45]
    assert points(axes, SEEN, "-") == [(0, 30), (19, 30), (20, 28), (44, 28), (45, 29), (99, 29)]


def test_a_thousand_builds_take_twelve_runs_and_twice_as_many_take_one_more():
    (axes,) = plain_lessons.cost(1000, 20).plot().axes
    assert marked(axes) == (1000, 12)
    builds, most = line(axes, GOOD)
    assert most == approx(2 + np.ceil(np.log2(builds - 1)))  # the ends, and the halvings
    (builds, real), _ = lines(axes, SEEN)
    assert real == approx(2 + np.log2(builds - 1), abs=1)
