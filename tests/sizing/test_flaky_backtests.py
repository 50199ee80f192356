"""A backtest tells a regression from a flake, at the error rates that it states."""

import io
import itertools
import random
from collections import Counter
from pathlib import Path

import pytest

from howsure import sizing
from howsure.sizing._backtest.bets import Pairs, no_worse, regressions, suite_is_worse

CHECKS = [str(number) for number in range(277)]


def flaking(rng, rate, but=None):
    return lambda check: rng.random() >= (but or {}).get(check, rate)


def chance_of_ever(wins, old, new, most=24):
    """The exact chance that a rule fires within so many pairs, at these failure rates."""
    ways = (1 - old) * (1 - new), (1 - old) * new, old * (1 - new), old * new
    open_, won = {Pairs(): 1.0}, 0.0
    for _ in range(most):
        following = Counter()
        for pairs, chance in open_.items():
            for way, step in enumerate(ways):
                if chance * step > 1e-7:
                    counts = (times + (place == way) for place, times in enumerate(pairs))
                    following[Pairs(*counts)] += chance * step
        open_ = {pairs: chance for pairs, chance in following.items() if not wins(pairs)}
        won += sum(following.values()) - sum(open_.values())
    return won


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_the_exact_false_alarms_of_each_bet(rate):
    assert 0 < chance_of_ever(lambda pairs: regressions({"a": pairs}, 1), rate, rate, 16) <= 0.04
    assert chance_of_ever(suite_is_worse, rate, rate, 16) <= 0.01


@pytest.mark.parametrize(("old", "new", "most"), [(0, 0.1, 100), (0.2, 0.5, 20)])
def test_the_exact_chance_of_excusing_a_check_at_the_margin(old, new, most):
    assert 0.005 < chance_of_ever(no_worse, old, new, most) <= 0.05


def test_a_suite_that_flakes_alike_is_not_regressed_and_mostly_passes():
    rng = random.Random(1)
    version = flaking(rng, 0.02)
    found = Counter(sizing.backtest(CHECKS[:100], version, version).outcome for _ in range(20))
    assert found["regressed"] <= 1
    assert found["passed"] >= 15
    version = flaking(rng, 0.3)
    assert sizing.backtest(CHECKS[:40], version, version).outcome != "regressed"


def test_a_release_that_newly_flakes_everywhere_regressed():
    for seed in range(5):
        result = sizing.backtest(CHECKS, bool, flaking(random.Random(seed), 0.1))
        assert result.outcome == "regressed"


@pytest.mark.parametrize(("rate", "status"), [(0.3, "regressed"), (0, "undecided")])
def test_one_new_failure_is_never_excused_if_the_old_version_never_fails(rate, status):
    first, later = iter([False]), flaking(random.Random(1), rate)
    result = sizing.backtest(["a", "b"], bool, lambda c: c == "b" or next(first, later(c)))
    assert (result.statuses["a"], result.passed) == (status, False)


@pytest.mark.parametrize("broken", [1, 200])
def test_checks_that_always_fail_take_three_reruns_however_many(broken):
    runs = Counter()

    def new(check):
        runs[check] += 1
        return int(check) >= broken

    assert len(sizing.backtest(CHECKS, bool, new).regressed) == broken
    assert runs.total() == len(CHECKS) + 3 * broken


def test_a_flake_on_the_old_version_does_not_hide_a_break():
    first = iter([False])
    result = sizing.backtest(["a", "b"], lambda c: c == "b" or next(first, True), "b".__eq__)
    assert result.regressed == ["a"]


def test_a_journal_gives_the_same_verdict_and_resumes_in_the_reruns(tmp_path):
    version, path = flaking(random.Random(2), 0, {"0": 0.5}), tmp_path / "runs"
    first = iter([False])

    def new(check):
        return next(first, version(check))

    result = sizing.backtest(CHECKS[:3], version, new, journal=path)
    assert (result.statuses["0"], result.passed, sizing.load(path)) == ("flaky", True, result)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-4]))
    assert sizing.load(path).outcome == "no answer"
    assert sizing.backtest(CHECKS[:3], version, new, journal=path).passed


def test_journals_with_fixed_reruns_keep_their_verdicts():
    result = sizing.load(Path(__file__).parents[1] / "samples/backtest-pytest-v1.jsonl")
    assert (result.regressed, result.reruns) == (["tests/test_shop.py::test_total"], 2)


def table(failed):
    rows = [f"{check},{'fail' if int(check) in failed else 'pass'}" for check in CHECKS]
    return io.StringIO("\n".join(["id,outcome", *rows]))


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ([], [1], "regressed"),
        (range(5), range(5, 12), "no answer"),
        ([0], range(1, 30), "regressed"),
        ([0], [], "passed"),
    ],
)
def test_saved_failures_are_no_regression_if_as_many_went_the_other_way(old, new, outcome):
    assert sizing.conclude(table(old), table(new)).outcome == outcome


def test_a_saved_retry_excuses_a_failure_only_if_the_old_version_needed_one():
    def report(inner):
        return io.StringIO(f'<testsuite><testcase name="a">{inner}</testcase></testsuite>')

    retried = "<flakyFailure/>"
    assert sizing.conclude(report(""), report(retried)).outcome == "no answer"
    assert sizing.conclude(report(retried), report(retried)).passed


def test_an_excuse_claims_only_the_margin_that_it_proves():
    def failing_at(*turns):
        runs = itertools.count()
        return lambda check: check != "a" or next(runs) not in turns

    result = sizing.backtest(["a", "b"], failing_at(2), failing_at(0, 5, 9))
    assert (result.statuses["a"], result.passed) == ("flaky", True)
    assert "under twice as often, plus 10 points" in result.answer.notes[0]
    assert "excused at most 5%" in result.answer.details


def test_a_pass_on_the_runners_own_retry_is_a_failure():
    passed = "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0"  # as Maven says it
    result = sizing.backtest(["a"], f"echo {passed}; test $1", f"echo {passed}, Flakes: 1; test $1")
    assert result.regressed == ["a"]
