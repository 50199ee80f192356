import random

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, hypergeom

from howsure import sizing


def by_brute_force(total, broken, flake_rate, sensitivity, confidence, false_alarm):
    for sample in range(1, total + 1):
        counts = np.arange(sample + 1)
        allowed = int(np.argmax(binom.sf(counts, sample, flake_rate) <= false_alarm))
        hits, shown = counts[: broken + 1, None], counts[: allowed + 1]
        passes = binom.pmf(shown, hits, sensitivity) * binom.cdf(
            allowed - shown, sample - hits, flake_rate
        )
        if 1 - (hypergeom.pmf(hits, total, broken, sample) * passes).sum() >= confidence:
            return sample, allowed


@pytest.mark.parametrize(
    "case",
    [
        (400, 200, 0.3, 0.6, 0.9, 0.1),
        (300, 30, 0.05, 0.8, 0.9, 0.1),
        (100, 20, 0.2, 1, 0.8, 0.25),
        (60, 6, 0.01, 0.9, 0.99, 0.01),
        (200, 10, 0, 0.7, 0.95, 0.05),
    ],
)
def test_the_rule_is_the_smallest_that_holds_both_risks(case):
    rates = {"flake_rate": case[2], "sensitivity": case[3], "false_alarm": case[5]}
    rule = sizing.acceptance_rule(*case[:2], miss=round(1 - case[4], 9), **rates)
    assert (rule.sample, rule.allowed) == by_brute_force(*case)
    risks = rule.to_frame().set_index("sample").loc[rule.sample]
    assert risks["false_alarm"] == pytest.approx(binom.sf(rule.allowed, rule.sample, case[2]))
    assert risks["miss"] <= 1 - case[4]


def test_epir(outside):
    table = pd.read_csv(outside / "tables/epir_imperfect_tests.csv")
    for row in table[table["quantity"] == "n"].itertuples():
        rates = {"flake_rate": round(1 - row.specificity, 9), "sensitivity": row.sensitivity}
        rule = sizing.acceptance_rule(row.population, row.broken, **rates)
        assert (rule.sample, rule.allowed) == (row.exact, row.allowed_positives)


@pytest.mark.parametrize("reruns", [0, 1])
def test_the_stated_tradeoff_is_what_backtest_does(reruns):
    rng, trials, runs = random.Random(0), 1500, []

    def healthy(check):
        runs.append(check)
        return rng.random() >= 0.2

    def run(checks, new):
        return sizing.backtest(map(str, checks), healthy, new, reruns=reruns, progress=False)

    def releases_with(checks):
        return len({int(check) // 10 for check in checks}) / trials

    stated = sizing.rerun_tradeoff(10, 2, 5, flake_rate=0.2, sensitivity=0.7).to_frame().loc[reruns]
    samples = [10 * trial + check for trial in range(trials) for check in rng.sample(range(10), 5)]
    result = run(samples, healthy)
    assert releases_with(result.regressed + result.unsettled) == pytest.approx(
        stated["false_alarm"], abs=0.04
    )
    assert len(runs) / trials - 10 == pytest.approx(stated["extra_runs"], abs=0.2)
    found = run([c for c in samples if c % 10 < 2], lambda check: rng.random() >= 0.7)
    stopped = releases_with(found.regressed + found.unsettled)
    assert 1 - stopped == pytest.approx(stated["miss"], abs=0.04)


def test_reruns_cost_no_misses_if_a_broken_check_always_fails():
    misses = sizing.rerun_tradeoff(2000, 20, 277, flake_rate=0.1).to_frame()["miss"]
    assert misses.tolist() == pytest.approx([misses[0]] * len(misses))


def test_an_unsettled_check_is_a_false_alarm_too():
    table = sizing.rerun_tradeoff(2000, 20, 277, flake_rate=0.005).to_frame()
    assert 1 / table["false_alarm"][2] == pytest.approx(14_500, rel=0.01)


def test_the_line_at_the_sample_stops_below_its_label():
    axes = sizing.acceptance_rule(100, 20, flake_rate=0.02).plot().axes[0]
    assert [max(line.get_ydata()) for line in axes.lines if line.get_linestyle() == ":"] == [0.92]
