"""The trial for any change, which those who give k get."""

import copy
import itertools
import math
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howsure import regression
from howsure._stats.medians import median_interval
from howsure.regression._gate.shapes import Rise, Value
from howsure.regression._shared.rules import Rules

any_change = partial(regression.compare, k=0.05, lower_is_better="*")
small = st.integers(0, 5).map(float)


def gauss(seed, *levels):
    rng = random.Random(seed)
    return [partial(rng.gauss, *level) for level in levels]


def after(rise, old, new):
    rise = copy.deepcopy(rise)
    rise.record(old, new)
    return math.exp(rise.evidence[-1])


@given(st.lists(st.tuples(small, small), min_size=1, max_size=12), small, small)
def test_the_evidence_is_a_fair_game_over_the_coin(past, a, b):
    rise = Rise(0.05)
    for pair in past:
        rise.record(*pair)
    assert (after(rise, a, b) + after(rise, b, a)) / 2 == pytest.approx(math.exp(rise.evidence[-1]))


@given(
    st.lists(st.tuples(small, small), max_size=8),
    st.lists(st.tuples(small, small), min_size=1, max_size=4),
)
def test_evidence_for_the_wrong_way_is_a_losing_game(past, quantiles):
    rise = Rise(0.05)
    for pair in [(0.0, 0.0), *past]:
        rise.record(*pair)
    old, new = [max(pair) for pair in quantiles], [min(pair) for pair in quantiles]
    mean = np.mean([after(rise, *pair) for pair in itertools.product(old, new)])
    assert mean <= math.exp(rise.evidence[-1]) * (1 + 1e-12)


def test_false_alarms_on_a_drifting_machine_where_the_first_run_is_slower():
    rng = random.Random(0)

    def once(seed):
        state = {"level": 0.0, "turn": 0}

        def run():
            state["level"] += rng.gauss(0.1, 1)
            state["turn"] ^= 1
            return round(state["level"] + 3 * state["turn"])

        return any_change(run, run, false_alarm=0.2, seed=seed).verdicts["value"]

    assert sum(once(seed) != "no change" for seed in range(50)) <= 10


@pytest.mark.parametrize(
    ("new", "verdict"),
    [((100, 5), "no change"), ((110, 5), "increase"), ((90, 5), "decrease"), ((100, 200), "both")],
)
def test_verdicts(new, verdict):
    result = any_change(*gauss(1, (100, 5), new), seed=1)
    assert result.verdicts == {"value": verdict}
    assert result.outcome == ("regression" if verdict in ("increase", "both") else "no regression")
    row = result.to_frame().iloc[0]
    assert row["low"] < new[0] / 100 - 1 < row["high"]
    assert ("may be far worse" in result.answer.risk or "not ruled out" in result.answer.risk) == (
        result.outcome == "no regression"
    )


def test_only_ranks_matter():
    old, new = gauss(2, (0, 1), (1, 1))
    plain = any_change(old, new, seed=3)
    old, new = gauss(2, (0, 1), (1, 1))
    warped = any_change(
        lambda: 1e-200 * math.exp(50 * old()), lambda: 1e-200 * math.exp(50 * new()), seed=3
    )
    assert (plain.runs, plain.verdicts) == (warped.runs, warped.verdicts)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "size"),
    [
        (7, 7, "no change", "+0%"),
        (0, 0, "no change", "+0"),
        (0, 3, "increase", "+3"),
        (-2, -3, "decrease", "-1"),
    ],
)
def test_constants(old, new, verdict, size):
    result = any_change(lambda: old, lambda: new)
    assert result.verdicts == {"value": verdict}
    assert result.runs <= 85
    assert f", {size} (" in str(result)


def test_a_change_that_leaves_the_median_alone_still_has_a_size():
    slow = itertools.cycle([100, 100, 100, 1000])
    assert "at the median, but from 100 to 32" in str(any_change(lambda: 100, slow.__next__))


def test_a_value_that_some_runs_lack_is_pointed_out():
    sometimes = itertools.cycle([{"a": 1, "b": 1}, {"a": 1}])
    assert "Some runs lacked 'b'" in str(any_change(lambda: {"a": 1, "b": 1}, sometimes.__next__))


def test_min_effect_ignores_small_changes_either_way():
    for new, verdict in (104, "no change"), (96, "no change"), (106, "increase"), (94, "decrease"):
        assert any_change(lambda: 100, partial(float, new), min_effect=0.05).verdicts == {
            "value": verdict
        }


def test_a_change_of_exactly_min_effect_is_ignored():
    assert any_change(lambda: 3, lambda: 3 * 1.1, min_effect=0.1).outcome == "no regression"


def test_a_suite_with_a_value_that_is_better_higher_and_some_that_come_and_go():
    result = any_change(
        lambda: {"speed": 5, "size": 5, "gone": 1},
        lambda: {"speed": 6, "size": 4, "fresh": 1},
        higher_is_better=["speed"],
    )
    assert result.verdicts == {
        "speed": "increase",
        "size": "decrease",
        "gone": "removed",
        "fresh": "added",
    }
    assert result.outcome == "no regression"
    assert result.false_alarm_rate == 2e-10
    assert any_change(lambda: 6, lambda: 5, higher_is_better="value").outcome == "regression"
    assert any_change(lambda: {"a": 1}, lambda: {"b": 1}).outcome == "inconclusive"


@pytest.mark.parametrize("budget", [{"max_runs": 10}, {"max_seconds": 1e-9}])
def test_a_spent_budget_is_inconclusive(budget):
    result = any_change(lambda: 1, lambda: 1, **budget)
    assert result.outcome == "inconclusive"
    assert "no change" not in result.verdicts.values()
    assert result.plot().axes


def test_an_improvement_does_not_hide_an_open_increase():
    value = Value(Rules(0.01, 0.05, 0))
    for run in range(60):
        value.record(*((run, 1000 + run) if run % 7 == 0 else (run, -run - 1)))
        if value.verdict(higher_is_better=True) == "decrease" and not value.settled:
            assert value.verdict() == "inconclusive"
            return
    pytest.fail("the decrease should show while the increase is still open")


def test_the_interval_holds_however_often_we_look():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(150):
        values = rng.standard_cauchy(120).tolist()
        missed += any(
            not low <= 0 <= high
            for _, low, high in (median_interval(values[:n], 0.2) for n in range(4, 120, 4))
        )
    assert 0 < missed <= 30


@pytest.mark.parametrize(
    "pool",
    [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_an_executor(pool):
    with pool(2) as executor:
        result = any_change(partial(int, 1), partial(int, 2), executor=executor)
    assert (result.verdicts, result.runs) == ({"value": "increase"}, 74)


def test_an_interrupted_trial_resumes_and_reopens(tmp_path):
    calls = []

    def new():
        calls.append(1)
        if len(calls) == 20:
            raise KeyboardInterrupt
        return 2

    with pytest.raises(KeyboardInterrupt):
        any_change(int, new, journal=tmp_path / "runs")
    assert (
        regression.load(tmp_path / "runs").runs,
        regression.load(tmp_path / "runs").outcome,
    ) == (38, "inconclusive")
    result = any_change(int, new, journal=tmp_path / "runs")
    assert len(calls) == result.runs / 2
    assert str(regression.load(tmp_path / "runs")) in str(result)
    assert "40 of the runs are from an earlier call" in str(result)
    with pytest.raises(ValueError, match="differ in 'k'"):
        any_change(int, new, journal=tmp_path / "runs", k=0.01)


def test_a_journal_of_version_1_opens_whole():
    result = regression.load(Path(__file__).parents[1] / "samples/comparison-v1.jsonl")
    assert (result.old, result.new, result.seed, result.runs) == ("main", "working tree", 1, 74)
    assert result.verdicts == {"size": "increase", "io/speed": "increase", "fresh": "added"}
    assert result.table().count("(better)") == 1
    assert list(result.to_frame()["unit"]) == ["B", "", ""]


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        (lambda: math.nan, {}, "new version failed: The value of 'value' is nan"),
        (lambda: "3", {}, "give a finite number"),
        (lambda: None, {}, "is None"),
        (dict, {}, "no values"),
        (lambda: 1 / 0, {}, "new version failed: it raised ZeroDivisionError"),
        (int, {"k": 5}, "k is 5"),
        (int, {"min_effect": 5}, "For 5%, write 0.05"),
        (int, {"max_runs": 1}, "max_runs is 1"),
        (int, {"higher_is_better": ["sped"]}, "'sped'; that was not measured"),
        (3, {}, "new is 3"),
    ],
)
def test_wrong_input_is_named(new, options, message):
    with pytest.raises(ValueError, match=message):
        any_change(int, new, **options)
