"""Scans of generated histories: the statistics, the verdict and the figures."""

import hashlib
import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import series
from matplotlib.text import Text
from scipy.fft import dct
from scipy.stats import lognorm, rankdata

from howsure import bisection, report
from howsure._display.style import picture
from howsure._stats.course import course
from howsure._stats.moves import Fitter, Move, curve
from howsure._stats.segments import proposed, rank_tail
from howsure._stats.wander import misfit_of_any_shape, weights_of


def timings(*levels, seed=0, noise=1):
    """Each level is a value and the builds for which it lasts."""
    values = np.concatenate([np.full(builds, float(value)) for value, builds in levels])
    return values + np.random.default_rng(seed).normal(0, noise, len(values))


def scan(values, **options):
    """A scan in which lower is better, unless the test says otherwise."""
    return bisection.scan(values, **{"higher_is_better": False} | options)


def cuts(values):
    """The steps of a series, without the work that only a verdict needs."""
    return course(np.log(values), 0.05).steps.cuts


@pytest.mark.parametrize("values", [range(14), [0] * 6 + [1] * 5 + [2, 3, 3]])
@pytest.mark.parametrize("picked", [3, 7, 10])
def test_the_rank_bound_is_never_under_the_enumerated_chance(values, picked):
    ranks = rankdata(values) - 1
    totals = Counter(map(sum, itertools.combinations(ranks, picked)))
    for total in totals:
        side = 1 if total < picked * 6.5 else -1
        exact = sum(n for other, n in totals.items() if side * other <= side * total)
        assert math.exp(rank_tail(14, picked, total)) >= exact / totals.total() * (1 - 1e-9)
    lowest = math.exp(rank_tail(14, picked, sum(range(picked))))
    assert lowest == pytest.approx(1 / math.comb(14, picked), rel=0.01)


def test_the_proved_rate_holds_over_every_order_of_the_values():
    alarms = 0
    for high in itertools.combinations(range(14), 4):
        alarms += bool(proposed(np.isin(np.arange(14), high).astype(float), 0.5))
    assert 0 < alarms <= 0.5 * math.comb(14, 4)


def test_the_thirteen_kinds_are_mostly_exactly_right():
    scores = {
        name: np.mean([series.right(cuts(v), at) for v, at in cases])
        for name, kind in series.KINDS.items()
        for cases in [series.many(10, 3, **kind)]
    }
    assert np.mean([*scores.values()]) >= 0.93
    assert min(scores.values()) >= 0.6


@pytest.mark.parametrize("builds", [30, 300])
def test_no_kind_of_noise_raises_many_alarms(builds):
    for name, kind in series.NOISES.items():
        assert sum(bool(cuts(v)) for v, _ in series.many(10, 3, builds, **kind)) <= 1, name


@pytest.mark.parametrize(
    ("shape", "memory"), [("log-normal", 0.8), ("log-normal", 0.9), ("log-normal, sigma 1.5", 0.9)]
)
def test_skewed_wander_raises_at_most_one_alarm_in_twenty(shape, memory):
    rng = np.random.default_rng(1)
    assert sum(bool(cuts(series.shaped(rng, 120, shape, memory))) for _ in range(20)) <= 1


def test_nor_does_wander_of_any_other_shape_in_a_short_history():
    rng = np.random.default_rng(2)
    cases = itertools.product(series.SHAPES, (30, 60), (0.8, 0.95), range(2))
    alarms = [bool(cuts(series.shaped(rng, n, shape, memory))) for shape, n, memory, _ in cases]
    assert np.mean(alarms) <= 0.05


def test_a_large_step_in_skewed_wander_is_found_or_at_least_is_no_pass():
    rng, outcomes = np.random.default_rng(3), []
    for builds, size in itertools.product((40, 200), (30, 50, 100)):
        values = series.shaped(rng, builds, "log-normal", 0.9)
        values[builds * 3 // 4 :] += size
        outcomes.append(scan(values).outcome)
    assert "no regression" not in outcomes
    assert outcomes.count("regression") >= 4


def test_a_step_that_noise_could_have_made_is_no_answer():
    rng, doubted = np.random.default_rng(4), []
    for _ in range(12):
        values = series.shaped(rng, 40, "heavy-tailed shocks", 0.9) + np.repeat([0, 3], 20)
        found = scan(values)
        if "a step, or noise that is slow to fade" in str(found):
            doubted.append((found.outcome, *found.culprits))
    assert {*doubted} == {("inconclusive",)}


def test_the_misfit_of_log_normal_noise_is_near_its_true_likelihood():
    values = np.exp(np.random.default_rng(0).normal(size=2000))
    shared = len(values) * (1 + math.log(2 * math.pi))
    truth = -2 * lognorm.logpdf(values, 1).sum() - shared
    assert misfit_of_any_shape(values, 0, 0) == pytest.approx(truth, abs=60)
    assert len(values) * math.log(values.var()) > truth + 2000  # as normal noise has it


@pytest.mark.parametrize("noise", [(0, 0), (0.9, 0.6)])
def test_the_shortcut_for_one_more_move_agrees_with_plain_least_squares(noise):
    values, others = timings((0, 20), (3, 30)), (Move(19, 20), Move(5, 30))
    tried = [Move(0, 49), Move(33, 34), Move(10, 41)]

    def left(moves):
        columns = [curve(50, (move,), [1]) for move in moves]
        rows = dct(np.array([values, *columns]), norm="ortho")[:, 1:]
        rows *= weights_of(50, *noise) ** 0.5
        return np.linalg.lstsq(rows[1:].T, rows[0])[1][0]

    found = Fitter(values, *noise).beside(others)(*np.array(tried).T)
    assert found == pytest.approx([left((*others, move)) for move in tried])


@pytest.mark.parametrize("ramp", series.RAMPS)
@pytest.mark.parametrize("noise", [0, 1])
def test_a_ramp_has_no_culprit_and_is_no_pass(ramp, noise):
    values = series.ramped(np.random.default_rng(1), 200, ramp, 30, noise)
    found = scan(values)
    assert (found.outcome, found.culprits) == ("inconclusive", [])
    assert max(drift.change for drift in found.drifts) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    "values",
    [
        1000 + 2.0 * np.arange(150),
        np.arange(-100.0, 100),
        1.02 ** np.arange(100),
        500 + np.arange(400) // 20,
        np.clip(np.arange(200), 100, 110),
    ],
)
def test_exact_growth_suggests_no_bisection_and_exact_decline_passes(values):
    hashes = [hashlib.sha256(b"%d" % build).hexdigest()[:12] for build in range(len(values))]
    found = scan(pd.Series(values, hashes))
    assert (found.outcome, found.culprits, found.commands) == ("inconclusive", [], {})
    assert "worse, with no step to blame" in str(found)
    assert not any(commit in str(found) for commit in hashes)
    found = scan(values[::-1])
    assert (found.outcome, found.culprits) == ("no regression", [])
    assert not any(drift.worse for drift in found.drifts)


@pytest.mark.parametrize(
    ("ramp", "rise", "noise"),
    [("linear", 30, 0), ("linear", -20, 1), ("exponential", 30, 1), ("first third", 20, 1)],
)
def test_a_step_on_or_beside_a_ramp_is_found(ramp, rise, noise):
    values = series.ramped(np.random.default_rng(2), 200, ramp, rise, noise)
    values[120:] *= 1.08
    found = scan(values)
    assert (found.outcome, found.culprits) == ("regression", [120])
    assert found.changes[0].change == pytest.approx(0.08, abs=0.02)
    assert [drift.worse for drift in found.drifts] == [rise > 0]


def test_a_drift_that_was_mended_passes_and_one_that_goes_on_does_not():
    leak = np.linspace(0, 20, 100)
    mended = scan(timings((100, 160)) + np.r_[leak, np.zeros(60)])
    assert (mended.outcome, mended.culprits) == ("no regression", [100])
    assert [drift.kind for drift in mended.drifts] == ["worse, since undone"]
    assert "drift +1" in " ".join(text.get_text() for text in mended.plot().axes[0].texts)
    again = scan(timings((100, 200)) + np.r_[leak, leak])
    assert (again.outcome, again.culprits) == ("inconclusive", [100])


def test_a_few_equal_steps_are_no_ramp():
    assert scan(np.repeat([100, 110, 120, 130, 140], 20)).culprits == [20, 40, 60, 80]


def test_intervals_and_ranges_hold_the_truth():
    held = []
    for values, _ in series.many(30, 4, memory=0.5):
        values[100:] *= 1.03
        change = max(scan(values).changes, key=lambda each: each.change)
        held.append([change.low <= 0.03 <= change.high, change.earliest <= 100 <= change.latest])
        assert change.high - change.low < 0.03
    assert np.mean(held, axis=0).min() >= 0.9


def test_the_size_that_a_pass_names_shows_in_fresh_noise_and_a_third_of_it_does_not():
    shown = []
    for seed in range(20):
        size = scan(timings((100, 100), seed=seed)).visible["value"]
        fresh = timings((100, 100), seed=seed + 100)
        worse = (fresh * np.repeat([1, 1 + each], [90, 10]) for each in (size, size / 3))
        shown.append([scan(each).outcome != "no regression" for each in worse])
    whole, third = np.mean(shown, axis=0)
    assert whole >= 0.8
    assert third <= 0.2


def test_the_false_alarm_rate_is_shared_by_the_suite():
    weak = timings((100, 50), (101, 50), seed=2)
    assert scan(weak).culprits
    suite = pd.DataFrame({"weak": weak} | {f"b{i}": 5.0 for i in range(300)})
    assert not scan(suite).culprits


@pytest.mark.parametrize(
    ("levels", "kinds", "outcome"),
    [
        ([100, 110], ["worse"], "regression"),
        ([110, 100], ["better"], "no regression"),
        ([100, 110, 100], ["worse, since undone", "better"], "no regression"),
        ([100, 120, 110], ["worse", "better"], "regression"),
        ([130, 100, 110], ["better", "worse"], "regression"),
        ([100, 110, 100, 110], ["worse, since undone", "better", "worse"], "regression"),
    ],
)
@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("offset", [0, -200])
def test_which_worsenings_still_stand(levels, kinds, outcome, noise, offset):
    values = timings(*((level + offset, 40) for level in levels), noise=noise)
    for found in scan(values), scan(-values, higher_is_better=True):
        assert found.culprits == [40, 80, 120][: len(kinds)]
        assert [change.kind for change in found.changes] == kinds
        assert found.outcome == outcome


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([5], "only 1 build,"),
        ([math.nan] * 30, "only 0 builds"),
        (timings((100, 19)), "only 19 builds"),
        ([*timings((100, 50)), None], "no value in the newest build"),
        ([*timings((100, 50)), math.inf], "no value in the newest build"),
        (timings((100, 50), (150, 2)), "a spike, or a step too new to tell"),
        ([5] * 50 + [6] * 2, "worse in the newest build"),
        (timings((100, 30), (400, 1), (100, 60), (300, 2)), "worse in the newest build"),
        (np.random.default_rng(0).choice([1, 40], 100), "so noisy"),
    ],
)
def test_a_pass_must_be_earned(values, reason):
    found = scan(values)
    assert (found.outcome, found.culprits) == ("inconclusive", [])
    assert reason in str(found)
    assert picture(found.plot())


def test_plain_noise_and_its_spikes_mostly_pass():
    for kind in {}, {"spikes": 0.03}, {"memory": 0.5}:
        outcomes = [scan(v).outcome for v, _ in series.many(20, 5, 100, **kind)]
        assert outcomes.count("no regression") >= 17


@pytest.mark.parametrize("seed", [20, 31, 32, 50])
@pytest.mark.parametrize("levels", [(120, 140), (150, 104), (140, 120)])
def test_a_huge_step_is_blamed_on_its_very_build(seed, levels):
    for length in 4, 5, 8:
        values = timings((100, 40), (levels[0], length), (levels[1], 55), seed=seed)
        large = [each for each in scan(values).changes if abs(each.change) > 0.1]
        assert [each.culprit for each in large] == [40, 40 + length]


def test_dates_that_come_newest_first_are_put_in_order():
    days, values = pd.date_range("2024-01-01", periods=60), timings((100, 30), (120, 30))
    table = pd.DataFrame({"commit": range(60), "date": days.astype(str), "value": values})
    for given, culprit in [
        (pd.Series(values, days), days[30]),
        (pd.Series(values, days.date), days[30].date()),
        (table, 30),
        (table.rename(columns={"value": "load"}), 30),
        (table.drop(columns="commit"), "2024-01-31"),
    ]:
        found = scan(given[::-1])
        assert (found.culprits, found.outcome) == ([culprit], "regression")


def test_hashes_in_the_order_of_their_names_earn_no_pass(tmp_path):
    hashes = [hashlib.sha256(bytes([build])).hexdigest()[:12] for build in range(60)]
    values = pd.Series(timings((100, 30), (110, 30)), hashes)
    assert scan(values).culprits == [hashes[30]]
    for commit, value in values.items():
        (tmp_path / f"{commit}.csv").write_text(f"name,value\nload,{value}")
    for given in values.sort_index(), bisection.read_history(tmp_path):
        assert scan(given).outcome == "inconclusive"
        assert "alphabetical order" in str(scan(given))


def test_a_slow_slide_never_passes():
    for seed, builds, noise in itertools.product(range(2), (30, 100), (0.1, 1, 4)):
        values = timings((100, builds), seed=seed, noise=noise) + np.linspace(0, 20, builds)
        assert scan(values).outcome != "no regression"


def test_a_stricter_rate_needs_a_longer_series():
    values = timings((100, 22))
    assert scan(values).outcome == "no regression"
    assert "too few" in str(scan(values, false_alarm=1e-9))


@pytest.mark.parametrize("level", [0, 1e-15, 0.1, -3, 1e15])
def test_a_constant_series_passes_and_its_smallest_step_shows(level):
    assert "Any worsening" in str(scan([level] * 40))
    found = scan([level] * 35 + [level + (abs(level) / 1e6 or 1)] * 5)
    assert (found.culprits, found.outcome) == ([35], "regression")
    assert "nan" not in str(found)
    assert picture(found.plot())


def test_labels_repeats_and_missing_values():
    days = pd.date_range("2024-01-01", periods=60)
    values = pd.Series(timings((100, 30), (120, 30)), days, name="throughput")
    values.iloc[[5, 29]] = np.nan
    found = scan(pd.concat([values, values[:3] + 1]), higher_is_better=True)
    assert (found.culprits, found.outcome) == ([days[30]], "no regression")
    assert found.changes[0].last_good == days[28]
    for words in "at 2024-01-31 (", "3 values repeated", "2 missing":
        assert words in str(found)


def test_many_repeats_of_few_commits_are_few_builds():
    values = pd.Series(timings((100, 50), (105, 50)), np.repeat(range(4), 25))
    assert "only 4 builds" in str(scan(values))


def long(**benchmarks):
    rows = [(f"c{i}", name, v) for name, each in benchmarks.items() for i, v in each.items()]
    return pd.DataFrame(rows, columns=["commit", "benchmark", "value"])


def test_a_table_grouped_by_benchmark_keeps_the_order_of_builds():
    full = pd.Series(timings((100, 31), (120, 30)))
    found = scan(long(rare=pd.Series(timings((100, 61)))[::2], full=full))
    assert found.culprits == ["c31"]


def test_a_renamed_benchmark_is_joined_only_at_the_same_level():
    values, other = pd.Series(timings((100, 45), (120, 15))), pd.Series(timings((7, 60), noise=0.1))
    found = scan(long(load=values[:38], gone=other[:38], load_all=values[38:]))
    assert (found.culprits, [*found.visible]) == (["c45"], ["gone", "load_all"])
    assert "joined: 'load' to 'load_all'" in str(found)
    assert "No longer measured, so left out of the verdict: 'gone'" in str(found)
    found = scan(long(load=values[:45], load_all=values[45:]))
    assert (found.culprits, found.outcome) == ([], "inconclusive")
    assert "Perhaps renamed" in str(found)


def test_a_rename_does_not_hide_a_worsening():
    values = pd.Series(timings((100, 30), (200, 30)))
    renamed = long(load=values[:30], load_all=values[30:])
    assert scan(renamed).outcome == "inconclusive"
    assert "'load_all' is worse than 'load'" in str(scan(renamed))
    assert scan(renamed, higher_is_better=True).outcome == "no regression"
    assert scan(long(load=values[:30], fetch=values[30:])).outcome == "no regression"


def test_a_benchmark_that_runs_seldom_still_counts():
    often, seldom = pd.Series(timings((100, 600))), pd.Series(timings((100, 300), (120, 300)))
    assert scan(long(often=often, seldom=seldom[::20])).outcome == "regression"
    assert "10 measured builds" in str(scan(long(often=often, seldom=often[19::20])))


def test_a_doubt_that_benchmarks_share_is_said_once():
    found = scan(pd.DataFrame({name: timings((100, 11)) for name in "abcde"}))
    assert "but each of 'a', 'b' and 3 more has only 11 builds" in str(found)


@pytest.fixture
def suite():
    return pd.DataFrame(
        {
            "sharp": timings((100, 120), (130, 80)),
            "faint <$x$>": timings((100, 120), (101.5, 80), seed=8),
            "early": timings((100, 40), (90, 160), seed=2),
            "quiet": timings((100, 200), seed=3),
        }
    )


def test_changes_are_grouped_and_ranked(suite):
    found = scan(suite)
    assert found.of("faint <$x$>").culprits == [118]
    assert (found.culprits, [*found.ranked]) == ([40, 120], [120, 40])
    assert found.to_frame()["benchmark"].tolist() == ["sharp", "faint <$x$>", "early"]
    assert found.of("quiet").outcome == "no regression"
    told = scan(suite, higher_is_better={"*": True, "early": False})
    assert told.outcome == "no regression"


def test_the_figures_and_the_report_show_the_answer(suite, tmp_path):
    found = scan(suite)
    upper, lower = found.plot().axes
    assert [tick.get_text() for tick in upper.get_yticklabels()] == ["120", "40"]
    assert upper.lines[0].get_xdata() == pytest.approx([0.3, 0.015], abs=0.005)
    builds, levels = next(x for x in lower.lines if x.get_linestyle() == "-").get_data()
    assert builds[120:122].tolist() == [119.5, 119.5]
    assert levels == pytest.approx(np.repeat([100, 130], [121, 81]), abs=0.3)
    page = report(tmp_path / "page.html", found, found.of("faint <$x$>")).read_text()
    assert "faint &lt;$x$&gt;" in page
    assert "only measured for noise that wanders" in page


def test_the_suggested_command_is_the_shortest_right_call():
    hashes = [hashlib.sha256(bytes([build])).hexdigest()[:12] for build in range(60)]
    for noise, options in (1, "--noisy --metric"), (0, "--metric"):
        values = pd.Series(timings((100, 30), (120, 30), noise=noise), hashes)
        (command,) = scan(values, command="./bench").commands.values()
        assert command == f"howsure bisect {hashes[29]} {hashes[30]} {options} -- ./bench"


def test_pages_and_tables_hold_no_command_output_or_path(tmp_path):
    hashes = [hashlib.sha256(bytes([build])).hexdigest()[:12] for build in range(60)]
    names = ["get --key SECRET1", str(tmp_path / "load")]
    table = pd.DataFrame({name: timings((100, 30), (120, 30)) for name in names}, hashes)
    history = table.rename_axis("commit").reset_index().melt("commit", var_name="benchmark")
    history.attrs = {"commands": names[:1], "unread": ["out.txt: panic: SECRET2"]}
    found = scan(history, command="KEY=SECRET3 ./bench")
    figures = [found.plot(), *(found.of(name).plot() for name in names)]
    drawn = [text.get_text() for figure in figures for text in figure.findobj(Text)]
    page = report(tmp_path / "page.md", found).read_text()
    shared = " ".join([page, found.to_frame().to_csv(), *drawn])
    complete = report(tmp_path / "complete.md", found, verbatim=True).read_text()
    for private in "SECRET1", "SECRET2", "SECRET3", str(tmp_path):
        assert private not in shared
        assert private in complete
        assert private in str(found)
    assert "+20" in page


def test_a_worsening_that_stands_is_listed_among_many_larger_improvements():
    suite = {f"b{i}": timings((100, 20 + 5 * i), (50, 80 - 5 * i), seed=i) for i in range(12)}
    found = scan(pd.DataFrame(suite | {"small": timings((100, 88), (106, 12))}))
    assert "at 88: 'small'" in str(found)
    assert "3 more builds" in str(found)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "values is empty"),
        (["fast", "slow"], {}, "give numbers, oldest first"),
        (np.ones((30, 2)), {}, "give numbers, oldest first"),
        ("history.csv", {}, "read_history"),
        (pd.DataFrame({"commit": [1, 2], "value": 1, "unit": ["ms", "s"]}), {}, "several units"),
        ([1, 2], {"false_alarm": 5}, "For 5%, write 0.05"),
        ([1, 2], {"higher_is_better": ["speed"]}, "'speed' is no benchmark"),
    ],
)
def test_bad_input_names_its_mend(values, options, message):
    with pytest.raises(ValueError, match=message):
        scan(values, **options)


def test_it_finds_the_changes_that_perfherder_and_otava_expect(outside):
    def rows(path, column):
        return scan(pd.read_csv(outside / "histories" / path)[column]).culprits

    assert {15, 71} <= {*rows("nyrkio/tigerbeetle.csv", "load_accepted")}
    alerts = pd.read_csv(outside / "histories/perfherder/alerts.csv").query("series != 'a11y'")
    for name, theirs in alerts.groupby("series"):
        assert {*theirs["index"]} <= {*rows(f"perfherder/{name}.csv", "value")}
    assert rows("perfherder/runs5.csv", "value") == []
