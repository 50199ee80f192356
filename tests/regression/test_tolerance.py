"""The gate in percent, on functions. Real processes are in test_tools.py."""

import copy
import itertools
import json
import math
import random
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import MACHINES, log_normal, run_gate
from scipy import stats

from howsure import regression
from howsure._read.benchmarks import Measure
from howsure.regression._gate.gate import Gate
from howsure.regression._gate.job_loop import drive
from howsure.regression._gate.job_options import Settings
from howsure.regression._gate.subject import Subject
from howsure.regression._shared.rules import Rules

compare = partial(regression.compare, higher_is_better=False)
SAMPLES = Path(__file__).parents[1] / "samples"
timings = st.sampled_from([0.0, 1, 1.02, 1.05, 1.1, 2, 300])
pasts = st.lists(st.tuples(timings, timings), max_size=8)


def noisy(seed, noise, *factors):
    rng = random.Random(seed)
    return [partial(lambda f: 100 * f * rng.lognormvariate(0, noise), f) for f in factors]


def gate_after(past, higher=False, first=(1, 1), **rules):
    rules = Rules.checked(1e-10, tolerance=0.05, **rules)
    gate = Gate("x", rules, rules.limits("x", "", higher))
    for pair in [first, *past]:
        gate.record(*pair)
    return gate


def gain(gate, bet, outcomes):
    """The mean factor of one bet's wealth, over pairs that have these chances."""
    mean = 0
    for pair, chance in outcomes:
        later = copy.deepcopy(gate)
        later.record(*pair)
        before, after = getattr(later, bet).evidence[-2:]
        mean += chance * math.exp(after - before)
    return mean


def by_the_coin(a, b, factor):
    return [((a, b * factor), 0.5), ((b, a * factor), 0.5)]


@given(pasts, timings, timings, st.sampled_from([1.05, 1.06, 3]), st.booleans())
def test_the_bet_to_pass_cannot_gain_on_a_worsening_of_the_tolerance(past, a, b, factor, higher):
    outcomes = by_the_coin(a, b, 1 / factor if higher else factor)
    assert gain(gate_after(past, higher), "under", outcomes) <= 1 + 1e-9


@given(pasts, timings, timings, st.sampled_from([0.3, 1, 1.02]), st.booleans())
def test_the_bets_to_fail_cannot_gain_up_to_min_effect(past, a, b, factor, higher):
    gate = gate_after(past, higher, min_effect=0.02 * (factor > 1))
    outcomes = by_the_coin(a, b, 1 / factor if higher else factor)
    assert max(gain(gate, "worse", outcomes), gain(gate, "over", outcomes)) <= 1 + 1e-9


@given(pasts, timings, timings)
def test_the_bet_on_rare_runs_cannot_gain_if_that_share_is_far_slower(past, a, b):
    outcomes = [(pair, 0.45) for pair, _ in by_the_coin(a, b, 1)]
    outcomes += [((a, 1e6), 0.05), ((b, 1e6), 0.05)]
    assert gain(gate_after(past, rare=0.1), "few", outcomes) <= 1 + 1e-9


@given(pasts, st.lists(st.floats(-0.4, 0.4), min_size=1, max_size=4))
def test_the_bet_on_the_mean_cannot_gain_on_any_mix_with_that_mean(past, ratios):
    logs = (np.array(ratios) - np.mean(ratios)) / 2 + 1.5 * math.log(1.05)
    outcomes = [((1, math.exp(log)), 1 / len(logs)) for log in logs]
    assert gain(gate_after(past, rare=0.1), "mean", outcomes) <= 1 + 1e-9


@pytest.mark.parametrize("name", MACHINES)
def test_the_rate_of_misses_holds_on_every_machine(name):
    machine, options = MACHINES[name], {"miss": 0.2, "rare": None, "most": 60}
    trials = [run_gate(machine, 1.05, 0.05, seed, **options) for seed in range(60)]
    assert 0 < sum(verdict == "within tolerance" for verdict, _ in trials) <= 12
    assert {run_gate(machine, 1, 0.05, seed)[0] for seed in range(2)} == {"within tolerance"}


def test_the_interval_holds_and_agrees_with_the_verdict():
    rows = [
        compare(*noisy(seed, 0.03, 1, 1.02), rare=None, seed=seed).to_frame().iloc[0]
        for seed in range(40)
    ]
    assert sum(row["low"] <= 0.02 <= row["high"] for row in rows) >= 38
    assert all(row["high"] <= 0.05 for row in rows if row["verdict"] == "within tolerance")


def test_a_pass_says_what_it_ruled_out():
    result = compare(*noisy(1, 0.05, 1, 1), seed=1)
    assert result.answer.decision == "No regression: nothing got more than 5% slower."
    # The proofs cover a slowdown of every run, and runs that end up beyond the far line.
    assert result.answer.risk == (
        "A slowdown of every run by that much would pass at most 1 time in 100, and so would one "
        "that leaves 10% of the runs over 1.5 times slower than a usual old run."
    )
    assert result.answer.notes == result.answer.steps == ()
    assert (result.tolerance, result.miss, result.rare) == (0.05, 0.01, 0.1)
    assert json.loads(result.to_json())["tolerance"] == 0.05


@pytest.mark.parametrize(
    ("old", "new", "options", "outcome"),
    [
        (100, 101, {}, "no regression"),
        (100, 10, {}, "no regression"),
        (100, 105, {}, "regression"),
        (3, 3 * 1.05, {}, "regression"),
        (100, 101, {"rare": None}, "no regression"),
        (100, 104.9, {}, "no regression"),
        (100, 95, {"higher_is_better": "value"}, "regression"),
        (100, 99, {"higher_is_better": "value"}, "no regression"),
        (100, 900, {"higher_is_better": "value"}, "no regression"),
        (100, 104, {"min_effect": 0.05, "miss": 1e-15}, "no regression"),
        (100, 105, {"min_effect": 0.05, "max_runs": 200}, "inconclusive"),
        (
            105,
            100,
            {"higher_is_better": "value", "min_effect": 0.05, "max_runs": 99},
            "inconclusive",
        ),
        (0, 0, {}, "no regression"),
        (0, 0, {"rare": None}, "no regression"),
        (0, 1, {}, "regression"),
        (1, 0, {}, "no regression"),
        (1, 0, {"higher_is_better": "value"}, "regression"),
        (1e-300, 1e300, {}, "regression"),
    ],
)
def test_values_without_noise(old, new, options, outcome):
    result = compare(lambda: old, lambda: new, **options)
    assert result.outcome == outcome


def test_a_value_that_is_mostly_zero_does_not_pass_on_its_zeros():
    old, new = itertools.cycle([0, 0, 0, 10]), itertools.cycle([0, 0, 0, 20])
    assert compare(old.__next__, new.__next__, tolerance=0.05).outcome == "regression"


@pytest.mark.parametrize("side", [0, 1])
def test_a_stray_reading_does_not_stop_a_zero_from_passing(side):
    versions = [int, int]
    versions[side] = partial(next, itertools.chain([0, 0, 8], itertools.repeat(0)))
    result = compare(*versions, tolerance=0.05, max_runs=200)
    assert (result.outcome, "usually zero" in str(result)) == ("no regression", True)


def test_a_value_that_leaves_zero_in_a_quarter_of_its_runs_seldom_passes():
    def passes(seed):
        rng, gate = random.Random(seed), gate_after([], miss=0.2, first=(0, 0))
        while not gate.settled and len(gate.pairs) < 40:
            gate.record(0, 8 * (rng.random() < 0.25))
        return gate.verdict() == "within tolerance"

    assert 0 < sum(map(passes, range(100))) <= 20


def test_min_effect_does_not_make_unchanged_code_look_hopeless():
    options = {"tolerance": 0.05, "min_effect": 0.05, "max_runs": 20}
    texts = [str(compare(*noisy(s, 0.1, 1, 1), seed=s, **options)) for s in range(20)]
    assert sum("no number of runs" in text for text in texts) <= 3


def test_a_rate_that_is_over_its_tolerance_is_not_said_to_be_under_it():
    result = compare(lambda: 124, lambda: 100, tolerance=0.2, higher_is_better="value")
    assert (result.outcome, "under its tolerance" in str(result)) == ("regression", False)


def test_runs_needed_from_a_pilot_with_two_levels():
    taken = [run_gate(MACHINES["two levels, 1 and 2"], 1, 0.05, s, rare=None)[1] for s in range(40)]
    assert regression.runs_needed([1, 2] * 15, rare=None).to_pass == pytest.approx(
        np.mean(taken), rel=0.3
    )


def test_each_value_may_have_its_own_tolerance():
    old, new = (lambda: {"time": 100, "size": 100}), (lambda: {"time": 103, "size": 103})
    result = compare(old, new, tolerance={"size": 0.01, "*": 0.1})
    assert result.verdicts == {"time": "within tolerance", "size": "increase"}
    assert compare(old, new, tolerance={"size": 0.01}).verdicts == result.verdicts
    passed = compare(old, old, tolerance={"size": 0.01, "time": 0.1})
    assert "its tolerance (10% for time; 1% for size)" in str(passed)


def test_what_the_new_version_did_not_measure_never_passes():
    both, sometimes = {"a": 1, "b": 1}, itertools.cycle([{"a": 1}, {"a": 1, "b": 1}])
    for new, said in (lambda: {"a": 1}, "did not measure b"), (sometimes.__next__, "report 'b'"):
        result = compare(lambda: both, new, tolerance=0.05)
        assert (result.outcome, said in str(result)) == ("inconclusive", True)
    assert compare(lambda: {"a": 1}, lambda: both, tolerance=0.05).outcome == "no regression"


def test_rare_slow_runs():
    def trials(count, **options):
        return [run_gate(log_normal(0.01), 1, 0.05, seed, **options) for seed in range(count)]

    passes = trials(100, slow=(0.1, 100), rare=0.1, miss=0.2, most=100)
    assert 0 < sum(verdict == "within tolerance" for verdict, _ in passes) <= 20
    assert {verdict for verdict, _ in trials(3, slow=(0.1, 100), rare=0.05)} == {"increase"}
    assert all(180 <= runs <= 220 for _, runs in trials(3, rare=0.05))
    spiky = MACHINES["a tenth of runs 3 times slower"]
    assert run_gate(spiky, 1, 0.05, 0, rare=0.05)[0] == "within tolerance"
    assert run_gate(log_normal(0.01), 0.1, 0.05, 0, slow=(0.1, 100), rare=0.05)[0] == "increase"


@pytest.mark.parametrize("options", [{}, {"k": 0.05}])
def test_an_outlier_on_the_new_side_alone_is_named(options):
    def once():
        return partial(next, itertools.chain([1, 1, 100], itertools.repeat(1)))

    result = compare(lambda: 1, once(), **options)
    assert result.outcome == "no regression"
    assert re.search(r"new side alone: value in 1 of \d+ runs \(at worst 100,", str(result))
    assert "outliers" not in str(compare(once(), once(), **options))


def test_runs_that_are_over_the_tolerance_on_average_do_not_pass():
    new = itertools.cycle([100, 100, 100, 140])
    assert compare(lambda: 100, new.__next__, tolerance=0.05).outcome == "regression"


def test_a_pass_without_a_tolerance_says_what_may_remain():
    result = compare(*noisy(3, 0.3, 1, 1.1), k=0.05, seed=1)
    assert result.outcome == "no regression"
    assert f"up to {result.to_frame()['high'][0]:.1%} worse" in result.answer.risk


def test_the_runs_that_an_inconclusive_trial_asks_for_are_about_right():
    ratios = []
    for seed in range(15):
        short, whole = (
            compare(*noisy(seed, 0.1, 1, 1), tolerance=0.05, seed=seed, max_runs=most)
            for most in (40, None)
        )
        if short.outcome == "inconclusive":
            asked = re.search(r"About ([\d,]+) more runs \(under a minute\)", str(short))[1]
            ratios.append(int(asked.replace(",", "")) / (whole.runs - 40))
    assert len(ratios) > 10
    assert 0.6 < np.median(ratios) < 2


def test_a_larger_budget_goes_on_and_the_same_budget_starts_afresh(repo, monkeypatch):
    monkeypatch.chdir(repo)
    repo.commit("Start", {"size": "100"})
    repo.write({"size": "110"})

    def trial(most):
        options = {"command": "cat size", "metric": True, "journal": True, "max_runs": most}
        return regression.compare_revisions(repo, **options)

    first = trial(4)
    assert "earlier call" not in str(trial(4))
    assert "4 of the runs are from an earlier call" in str(trial(8))
    assert regression.load(first.journal).runs == 4


def test_one_unit_serves_the_whole_trial():
    """With the unit of each pair's old run, 14 of 150 such trials were false alarms."""

    class Changing:
        def __init__(self, seed, changes):
            self.rng, self.changes = random.Random(seed), changes

        def run(self, *_):
            time = round(self.rng.gauss(0.98, 0.05), 3)
            small = self.changes and time < 1
            return [Measure("t", round(time * 1000) if small else time, "us" if small else "ms")]

    for seed in range(5):
        mixed, plain = (
            drive(
                dict.fromkeys(["old", "new"], Changing(seed, changes)),
                {},
                Subject({"old": "a", "new": "b"}),
                Settings.checked({"k": 0.05, "seed": seed}),
            )
            for changes in (True, False)
        )
        assert mixed._changes[0].evidence == plain._changes[0].evidence


def test_a_journal_with_a_unit_for_each_pair_is_read_in_one(tmp_path):
    head = (SAMPLES / "comparison-v1.jsonl").read_text().splitlines()[0]
    pairs = [
        {"old": {"t": t}, "new": {"t": t}, "units": {"t": u}} for t, u in [(1, "ms"), (3000, "us")]
    ]
    (tmp_path / "runs").write_text("\n".join([head, *map(json.dumps, pairs)]))
    row = regression.load(tmp_path / "runs").to_frame().iloc[0]
    assert (row["old"], row["unit"]) == (2, "ms")


def test_a_stored_journal_with_a_tolerance_keeps_its_verdicts():
    result = regression.load(SAMPLES / "comparison-tolerance-v1.jsonl")
    assert result.verdicts == {"time": "within tolerance", "size": "increase"}
    assert (result.tolerance, result.rare, result.runs) == ({"size": 0.01, "*": 0.05}, 0.2, 70)


def test_a_finished_journal_keeps_its_answer_whatever_its_runs_would_give_today(tmp_path):
    sample = SAMPLES / "comparison-v2.jsonl"
    assert regression.load(sample).verdicts == {"time": "increase"}
    head, *_, answer = sample.read_text().splitlines()
    (tmp_path / "runs").write_text(f"{head}\n{answer}\n")
    stored = regression.load(tmp_path / "runs")
    assert (stored.outcome, stored.answer) == ("regression", regression.load(sample).answer)


def test_a_mistyped_option_is_refused():
    with pytest.raises(TypeError, match="'tolerence'"):
        compare(int, int, tolerence=0.1)


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (1, {"tolerance": 0}, "tolerance is 0; .* such as 0.05"),
        (1, {"tolerance": -0.05}, "tolerance is -0.05"),
        (1, {"tolerance": 5}, "For 5%, write 0.05"),
        (1, {"tolerance": "5%"}, "give a finite number"),
        (1, {"tolerance": 0.01, "min_effect": 0.02}, "or lower min_effect"),
        (1, {"tolerance": {"valve": 0.05}}, "'valve', which was not measured; name 'value'"),
        (1, {"tolerance": 0.05, "miss": 0}, "miss is 0"),
        (1, {"k": 0.05, "rare": 0.1}, "rare is for a comparison with a tolerance"),
        (1, {"k": 0.05, "tolerance": 0.05}, "give only one of the two"),
        (1, {"tolerance": None}, "give k to"),
        (1, {"min_effect": 0.1}, "raise the tolerance, say to 0.2"),
        (-1, {}, "'value' was -1. Track a number that is never negative.* with k"),
    ],
)
def test_wrong_input_names_the_mend(value, options, message):
    with pytest.raises(ValueError, match=message):
        compare(lambda: value, lambda: value, **options)


@pytest.mark.parametrize(("noise", "tolerance"), [(0.01, 0.05), (0.03, 0.05), (0.1, 0.1)])
def test_runs_needed_is_what_trials_take(noise, tolerance):
    needed = regression.runs_needed(noise, tolerance)
    for factor, runs, trials in (1, needed.to_pass, 40), (1 + tolerance, needed.to_fail, 20):
        taken = [
            run_gate(log_normal(noise), factor, tolerance, s, most=2000)[1] for s in range(trials)
        ]
        assert runs == pytest.approx(np.mean(taken), rel=0.15)


def test_runs_needed_from_a_pilot_with_a_wild_run():
    pilot = 40 * stats.lognorm(0.1).ppf((np.arange(50) + 0.5) / 50)
    expected = regression.runs_needed(0.1, 0.05).to_pass
    assert regression.runs_needed(pilot, 0.05).to_pass == pytest.approx(expected, rel=0.05)
    assert regression.runs_needed([*pilot, 4000], 0.05).to_pass < 1.3 * expected
    assert regression.runs_needed([7] * 5, 0.05).to_pass == 98  # what a constant takes
    with pytest.raises(ValueError, match="give at least 5"):
        regression.runs_needed([1, 2], 0.05)


def test_the_figures_show_the_limits_and_the_cost():
    needed = regression.runs_needed(0.1, 0.05, seconds=30)
    axes = needed.plot().axes[0]
    marks = [tuple(line.get_xydata()[0]) for line in axes.lines if line.get_marker() == "o"]
    assert marks == [(0.05, needed.to_fail), (0.05, needed.to_pass)]
    assert "(1.7 hours)" in str(needed)
    result = compare(lambda: {"a": 1, "b": 1}, lambda: {"a": 1, "b": 2}, tolerance=0.05)
    dashed = [line for line in result.plot().axes[0].lines if line.get_linestyle() == "--"]
    assert [line.get_xdata()[0] for line in dashed] == pytest.approx([0.05, 0.05])
    to_fail, to_pass, *goals = (line.get_ydata()[-1] for line in result.plot("a").axes[1].lines)
    assert goals == [10, 2]
    assert to_fail < 0 < 2 <= to_pass


def test_a_score_that_is_often_zero_cannot_pass_by_falling_to_zero():
    old = itertools.cycle([0, 0, 0, 0, 5]).__next__
    result = compare(old, int, tolerance=0.05, higher_is_better="value")
    assert result.outcome == "regression"


def test_one_stray_pair_does_not_block_a_zero():
    old, new = (partial(next, itertools.chain([n], itertools.repeat(0))) for n in (1, 2))
    assert compare(old, new, tolerance=0.05, max_runs=200).outcome == "no regression"
