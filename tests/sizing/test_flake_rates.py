"""Each test's flake rate, from the results of many runs."""

import json
import random
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx  # noqa: PT013
from scipy import stats

from howsure import sizing
from howsure.cli import main

TAGS = {".": "", "F": "<failure/>", "s": "<skipped/>", "r": "<flakyFailure/>"}
WORDS = {".": "pass", "F": "fail", "s": "skip"}
HISTORY = {"a": "..F....F..s.", "b": "........FFFF", "c": "............"}


def junit(path, results, stamp=""):
    cases = "".join(f'<testcase name="{t}">{TAGS[mark]}</testcase>' for t, mark in results.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<testsuite {stamp}>{cases}</testsuite>")
    return path


def table(history):
    rows = [(n, t, WORDS[mark]) for t, marks in history.items() for n, mark in enumerate(marks)]
    return pd.DataFrame(rows, columns=["run", "id", "outcome"])


def counts(found):
    return {row.id: (row.failures, row.runs) for row in found.to_frame().itertuples()}


@pytest.mark.parametrize(
    ("layout", "since"),
    [("run{n}/x/{t}.xml", "run8"), ("run{n}-{t}.xml", "run8-a.xml"), ("all/{n}/{t}.xml", "8")],
)
def test_a_run_may_have_many_files(tmp_path, layout, since):
    for test, marks in HISTORY.items():
        for n, mark in enumerate(marks):
            junit(tmp_path / layout.format(n=n, t=test), {test: mark})
    for reports in tmp_path, f"{tmp_path}/**/*.xml", sorted(tmp_path.rglob("*.xml")):
        found = sizing.flake_rates(reports)
        assert counts(found) == {"a": (2, 11), "b": (4, 12), "c": (0, 12)}
        assert (found.runs, found.flaky, found.broken) == (12, ["a"], {"b": since})
        assert found.red_rate() == approx(2 / 12)


def test_runs_are_ordered_by_timestamp_or_else_as_listed(tmp_path):
    names = random.Random(1).sample(range(100, 999), 12)
    for stamped in False, True:
        files = [
            junit(tmp_path / f"{name}.xml", {"b": mark}, f'timestamp="2024-01-{day}"' * stamped)
            for day, name, mark in zip(range(10, 22), names, HISTORY["b"], strict=True)
        ]
        found = sizing.flake_rates(tmp_path if stamped else files)
        assert found.broken == {"b": f"{names[8]}.xml"}


def test_parts_of_runs_are_noticed(tmp_path):
    for test, marks in HISTORY.items():
        for n, mark in enumerate(marks):
            junit(tmp_path / test / f"{n}.xml", {test: mark})
    assert "Most runs lack many of the tests" in str(sizing.flake_rates(tmp_path))


def test_tap_and_tables_and_go_with_a_count(tmp_path):
    taps = [StringIO(f"1..1\n{'not ' * (mark == 'F')}ok 1 - a\n") for mark in ".F.."]
    tables = [StringIO(f"id,outcome\na,{WORDS[mark]}") for mark in ".F.."]
    events = [{"Action": WORDS[mark], "Package": "p", "Test": "TestA"} for mark in ".F.."]
    go = "\n".join(map(json.dumps, [*events, {"Action": "fail", "Package": "p"}]))
    for reports in taps, tables, StringIO(go), table({"a": ".F.."}):
        found = sizing.flake_rates(reports)
        assert ([*counts(found).values()], found.red_rate()) == ([(1, 4)], 0.25)


def test_a_pass_on_a_retry_is_a_flake_however_often_it_happens(tmp_path):
    found = sizing.flake_rates([junit(tmp_path / f"{n}.xml", {"a": "r"}) for n in range(9)])
    assert (counts(found), found.flaky) == ({"a": (9, 9)}, ["a"])
    assert found.red_rate(retries=1) == approx(0.1)  # Every retry that was seen passed.


def test_each_status():
    history = {
        "steady": "." * 40,
        "flaky": "...F.F...." * 4,
        "broken": "..F......." * 3 + "..FFFFFFFF",
        "never": "F" * 40,
        "mended": "." * 10 + "F" * 8 + "." * 22,
        "unclear": "." * 39 + "F",
    }
    found = sizing.flake_rates(table(history))
    rows = found.to_frame().set_index("id")
    assert rows["status"].to_dict() == {test: test for test in history} | {"never": "broken"}
    assert found.broken == {"broken": "run 32", "never": "run 0"}
    assert rows["flake_rate"]["broken"] == 3 / 32
    for row in rows.itertuples():
        exact = stats.binomtest(row.failures, row.runs).proportion_ci()
        assert (row.rate, row.low, row.high) == approx((row.failures / 40, *exact))


@pytest.mark.parametrize("rate", [0.03, 0.3, 0.7])
def test_flakes_are_seldom_taken_for_a_breakage(rate):
    draws = np.random.default_rng(1).choice(["F", "."], (800, 40), p=[rate, 1 - rate])
    found = sizing.flake_rates(table({f"t{n}": row for n, row in enumerate(draws)})).to_frame()
    assert found["status"].isin(["broken", "mended"]).mean() <= 0.02
    assert ((found["low"] <= rate) & (rate <= found["high"])).mean() >= 0.95


def test_red_runs_retries_and_fixes_against_a_simulation():
    rng, rates = np.random.default_rng(1), np.array([0.05, 0.4, 0.2, 0])
    tries = rng.random((2, 4, 4000)) < rates[:, None]
    found = sizing.flake_rates(table(dict(zip("abcd", np.where(tries[0], "F", "."), strict=True))))
    assert found.flaky == ["b", "c", "a"]
    assert found.red_rate() == approx(tries[0].any(0).mean())
    assert found.red_rate(fixed=["b", "c"]) == approx(tries[0, 0].mean())
    assert found.retries()["red"][1] == approx(tries.all(0).any(0).mean(), abs=0.015)
    tests, retries = found.plot().axes
    assert tests.lines[0].get_xdata() == approx(tries[0].mean(1)[[1, 2, 0]])
    assert retries.lines[0].get_ydata()[0] == approx(tries[0].any(0).mean())


def test_the_rates_feed_the_rule_and_the_backtest():
    rates = {f"t{n}": rate for n, rate in enumerate([0.2, 0.2, 0.1, 0.1, 0, 0, 0, 0])}
    failures = [round(100 * rate) for rate in rates.values()]
    found = sizing.flake_rates(pd.DataFrame({"id": [*rates], "runs": 100, "failures": failures}))
    assert sizing.acceptance_rule(1000, 500, flake_rate=found.flake_rate).flake_rate == approx(
        0.075
    )
    rng = random.Random(1)

    def stopped(reruns):
        def run(check):
            return rng.random() >= rates[check]

        return np.mean(
            [not sizing.backtest(rates, run, run, reruns=reruns).passed for _ in range(200)]
        )

    assert stopped(found.reruns()) <= 0.05 < stopped(found.reruns() - 1)
    with pytest.raises(ValueError, match="first fix t0, t1"):
        found.reruns(false_alarm=0.001)


def test_a_mistyped_test_is_not_taken_as_fixed():
    rates = sizing.flake_rates(pd.DataFrame({"id": ["login"], "runs": [40], "failures": [3]}))
    assert rates.red_rate(fixed="login") == 0
    with pytest.raises(ValueError, match="'logn', which is no test"):
        rates.red_rate(fixed=["logn"])


def test_no_flake_seen_is_no_claim_that_there_is_none():
    assert "in under 13.9% of runs could go unseen" in str(
        sizing.flake_rates(table({"a": "." * 20}))
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,outcome\na,pass", "is no history"),
        ("id,runs,failures\na,3,4", "no more failures than runs"),
        ("run,id,outcome\n1,a,maybe", "write pass, fail or skip"),
        ("run,id,outcome\n1,a,skip\n2,a,skip", "No test was run twice"),
        ('<testsuite><testcase name="a"/></testsuite>', "No test was run twice"),
        ("<testsuite></testsuite>", "no test cases"),
    ],
)
def test_bad_input(text, said):
    with pytest.raises(ValueError, match=said):
        sizing.flake_rates(StringIO(text))


def test_the_command(tmp_path):
    table(HISTORY).to_csv(tmp_path / "runs.csv", index=False)
    words = ["runs.csv", "--output", "rates.csv", "--report", "page.md"]
    words = [word if word[0] == "-" else str(tmp_path / word) for word in words]
    result = CliRunner().invoke(main, ["flake-rates", *words])
    assert "Broken, not flaky: b (since run 8)." in result.output
    assert pd.read_csv(tmp_path / "rates.csv")["id"].tolist() == ["a", "b", "c"]
    assert "Which tests are flaky?" in (tmp_path / "page.md").read_text()


def test_flakeflagger(outside):
    groups = pd.read_csv(outside / "histories/flakeflagger/counts.csv")
    tests = groups.loc[groups.index.repeat(groups.pop("Tests"))].reset_index(drop=True)
    found = sizing.flake_rates(tests.assign(id=tests.index))
    assert len(tests) == 22_245
    assert {*map(int, found.flaky)} == {*tests.index[tests["IsFlaky"] == 1]}
    rows = found.to_frame()
    assert len(rows) == (tests["NumFailingRuns"] + tests["NumPassingRuns"] > 0).sum()
    for row in rows.drop_duplicates(["runs", "failures"]).itertuples():
        exact = stats.binomtest(row.failures, row.runs).proportion_ci()
        assert (row.low, row.high) == approx(exact, abs=1e-9)
