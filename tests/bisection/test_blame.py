"""A scan judges each benchmark apart, in a known direction, and blames only what a commit did."""

import json

import numpy as np
import pandas as pd
import pytest
from stored import COMMITS, DAY, asked, data_js, days, levels, scanned, table

from howsure import bisection
from howsure._stats.spikes import surge

FLAT, SLOWER = levels((100, 40), seed=1), levels((100, 25), (150, 15))


def asv(values, versions=("v",) * 40, env="py3.11", name="time_sort"):
    return {
        f"{commit}-{env}.json": json.dumps({
            "commit_hash": commit,
            "env_name": env,
            "date": day * DAY,
            "result_columns": ["result", "params", "version"],
            "results": {name: [[value], [], version]},
        })
        for day, (commit, value, version) in enumerate(zip(COMMITS, values, versions, strict=False))
    }  # fmt: skip


@pytest.mark.parametrize("header", ["build", "Build #", "run_id", "PR", "jobId", "version"])
def test_a_column_of_ids_is_no_benchmark(tmp_path, header):
    found = scanned(tmp_path, table(load_ms=FLAT, **{header: range(700, 820, 3)}))
    assert (found.outcome, [*found.visible]) == ("no regression", ["load_ms"])


def test_the_time_of_a_build_and_cells_with_units_are_measurements(tmp_path):
    columns = {"build (s)": SLOWER.round(), "load": [f"{value} ms" for value in FLAT]}
    found = scanned(tmp_path, table(date=days(40), **columns))
    assert (found.culprits, [*found.visible]) == ([COMMITS[25]], [*columns])
    assert found.of("load").series_frame()["value"].tolist() == pytest.approx(FLAT / 1000)


def test_a_parameter_in_a_wide_table_tells_benchmarks_apart(tmp_path):
    parts = [table(threads=1, ms=90 * FLAT), table(threads=8, ms=SLOWER)]
    found = scanned(tmp_path, pd.concat(parts), order="oldest-first")
    assert [change.benchmark for change in found.changes] == ["threads=8"]


@pytest.mark.parametrize(
    ("tool", "extras"),
    [("go", ("9 times\n1 procs", "7 times\n4 procs")), ("customSmallerIsBetter", ("big", "small"))],
)
def test_two_benchmarks_of_one_name_are_told_apart_by_their_extras(tmp_path, tool, extras):
    runs = [
        (commit, [("Pack", 300 * slow, extras[0]), ("Pack", fast, extras[1])])
        for commit, slow, fast in zip(COMMITS, FLAT, SLOWER, strict=False)
    ]
    runs[::2] = [(commit, results[::-1]) for commit, results in runs[::2]]
    found = scanned(tmp_path, data_js(runs, tool))
    assert (found.outcome, found.culprits) == ("regression", [COMMITS[25]])
    assert "--value Pack --" in found.commands[COMMITS[25]]


@pytest.mark.parametrize(
    ("stretches", "outcome"),
    [
        ([[(300, 40)], [(1, 25), (3, 15)]], "inconclusive"),
        ([[(300, 25), (600, 15)], [(1, 40)]], "inconclusive"),
        ([[(100, 40)], [(100, 40)], [(100, 25), (108, 15)]], "inconclusive"),
        ([[(100, 40)]] * 3, "no regression"),
        ([[(100, 25), (130, 15)]] * 3, "regression"),
    ],
    ids=["apart", "apart, and slower", "one of three", "steady repeats", "slower repeats"],
)
def test_a_name_that_still_repeats_is_refused_if_it_may_be_several(tmp_path, stretches, outcome):
    series = [levels(*each, seed=seed) for seed, each in enumerate(stretches)]
    runs = [(COMMITS[n], [("Pack", values[n]) for values in series]) for n in range(40)]
    found = scanned(tmp_path, data_js(runs))
    assert (found.outcome, bool(found.culprits)) == (outcome, outcome == "regression")
    assert ("give each its own" in str(found)) == (outcome == "inconclusive")


def test_a_spread_in_googles_results_is_no_benchmark(tmp_path):
    results = [[("a_mean", mean), ("a_stddev", sd)] for mean, sd in zip(FLAT, SLOWER, strict=True)]
    found = scanned(tmp_path, data_js(zip(COMMITS, results, strict=False), "googlecpp"))
    assert found.outcome == "no regression"


def test_nor_do_they_pass_in_a_table_where_true_repeats_do(tmp_path):
    for other, outcome in (300 * FLAT, "inconclusive"), (FLAT, "no regression"):
        parts = [table(value=values, date=days(40)) for values in (other, FLAT[::-1])]
        assert scanned(tmp_path, pd.concat(parts), higher=False).outcome == outcome


def test_long_names_that_differ_in_the_middle_stay_distinct(tmp_path):
    name = "shapes.polygons.ClippingOfManySmallShapes.time_clip_every_one_of_them"
    envs = [f"conda-py3.{minor}-numpy2.1" for minor in (11, 13)]
    files = asv(SLOWER, env=envs[0], name=name) | asv(1 / SLOWER, env=envs[1], name=name)
    found = scanned(tmp_path, files)
    worse, better = found.answer.listing.split("; ")
    assert (envs[0] in worse, envs[1] in better) == (True, True)
    assert f"--value {name} --" in found.commands[COMMITS[25]]


@pytest.mark.parametrize(("name", "factor"), [("coverage", 0.5), ("throughput", 2)])
def test_no_name_gives_a_direction(tmp_path, name, factor):
    rows = table(build=range(40), name=name, value=levels((100, 25), (100 * factor, 15)))
    found = scanned(tmp_path, rows)
    assert (found.outcome, asked(found)) == (
        "inconclusive",
        {"higher_is_better", "lower_is_better"},
    )
    assert scanned(tmp_path, rows, higher=factor < 1).outcome == "regression"


def test_a_direction_is_asked_for_only_where_it_matters():
    for values, outcome in [
        (FLAT, "no regression"),
        (levels((100, 40), (50, 2)), "inconclusive"),
        (np.linspace(100, 50, 40), "inconclusive"),
    ]:
        for given in values, pd.Series(values, name="coverage"):
            found = bisection.scan(given)
            assert (found.outcome, bool(asked(found))) == (outcome, outcome != "no regression")
    assert bisection.scan(SLOWER[::-1], lower_is_better=True).outcome == "no regression"


def test_the_search_is_for_the_worsening_that_stands(tmp_path):
    better, earlier = levels((100, 25), (40, 15)), levels((100, 12), (40, 28))
    found = scanned(tmp_path, table(date=days(40), a_ms=better, b_ms=SLOWER, c_ms=earlier))
    (command,) = (step.command for step in found.answer.steps)
    assert f"{COMMITS[24]} {COMMITS[25]} --noisy --metric --value b_ms" in command
    assert found.plot().axes[1].get_title("left") == "b_ms"


def reruns(commits, values):
    return data_js((COMMITS[c], [("put", v)]) for c, v in zip(commits, values, strict=True))


@pytest.mark.parametrize(
    "commits",
    [
        [*range(18), *[18] * 12, *range(19, 39)],  # mostly before the step, which is at run 25
        [*range(22), *[22] * 12, *range(23, 39)],  # mostly after it
        [*range(25), 24, *range(25, 49)],  # once more
        [*range(40), 10, *range(40, 49)],  # an old commit, run again later
    ],
)
def test_a_step_among_the_reruns_of_one_commit_blames_none(tmp_path, commits):
    found = scanned(tmp_path, reruns(commits, levels((100, 25), (150, 25))))
    assert (found.outcome, found.culprits, found.commands) == ("inconclusive", [], {})
    rerun = max(commits, key=commits.count)
    assert f"reruns of {COMMITS[rerun]}, so the machine changed" in str(found)
    assert found.to_frame()["culprit"].isna().tolist() == [True]


@pytest.mark.parametrize("size", [103, 150])
def test_reruns_that_agree_leave_the_commit_to_blame(tmp_path, size):
    values = levels((100, 100), (size, 100))
    values[99] = 400
    found = scanned(tmp_path, reruns(np.arange(40).repeat(5), values))
    assert (found.outcome, found.culprits) == ("regression", [COMMITS[20]])


@pytest.mark.parametrize(
    ("values", "version_changes", "outcome"),
    [
        (SLOWER, 25, "inconclusive"),
        (1 / SLOWER, 25, "inconclusive"),
        (SLOWER, 33, "regression"),
        (FLAT, 25, "no regression"),
    ],
)
def test_no_commit_is_blamed_for_a_new_version_of_a_benchmark(
    tmp_path, values, version_changes, outcome
):
    found = scanned(tmp_path, asv(values, ["a"] * version_changes + ["b"] * 40))
    assert found.outcome == outcome
    assert found.culprits == ([COMMITS[25]] if outcome == "regression" else [])


def test_nor_for_a_new_machine_unless_machines_always_change(tmp_path):
    for hosts, culprits in (["old"] * 25 + ["new"] * 15, []), (range(40), [COMMITS[25]]):
        rows = table(date=days(40), host=hosts, seconds=SLOWER)
        assert scanned(tmp_path, rows).culprits == culprits


def test_steady_growth_over_a_long_history_has_no_culprit(tmp_path):
    found = scanned(tmp_path, table(date=days(800), size_kB=range(500, 2900, 3)))
    assert (found.outcome, found.culprits, len(found.drifts)) == ("inconclusive", [], 1)


def test_spikes_that_become_frequent_are_no_pass(tmp_path):
    values = levels((100, 200))
    values[[30, 70, 110]] *= 3
    assert scanned(tmp_path, table(build=range(200), seconds=values)).outcome == "no regression"
    values[152:198:4] *= 3
    found = scanned(tmp_path, table(build=range(200), seconds=values))
    assert (found.outcome, found.changes) == ("inconclusive", [])
    assert "spikes more often" in str(found)


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
def test_a_steady_rate_of_spikes_is_seldom_doubted(rate):
    rng = np.random.default_rng(0)
    noises = rng.normal(size=(200, 200)) + 50 * (rng.random((200, 200)) < rate)
    assert np.mean([surge(noise, 0.05) is not None for noise in noises]) <= 0.05


def test_columns_are_known_by_what_they_hold_and_an_error_bar_is_no_benchmark(tmp_path):
    rows = table(**{"when": days(40), "seq": range(40), "ms": SLOWER, "StdDev (ms)": SLOWER / 99})
    found = scanned(tmp_path, rows[::-1])
    assert ([*found.visible], found.culprits) == (["ms"], [COMMITS[25]])


def action(values, commits=range(40), tool="go", **more):
    """Entries in the order in which they were run, without the script around them."""
    entries = [
        {
            "commit": {"id": COMMITS[n], "timestamp": f"2024-03-01T10:{n:02}:00+09:00"},
            "date": day * DAY,
            "tool": tool,
            "benches": [{"name": "pack", "value": values[n], "unit": "ns/op"} | more],
        }
        for day, n in enumerate(commits)
    ]
    return {"lastUpdate": 1, "entries": {"Suite": entries}}


@pytest.mark.parametrize(
    ("commits", "outcome"),
    [
        (range(40), "regression"),
        ([1, 0, *range(2, 40)], "regression"),  # Two jobs raced.
        (range(39, -1, -1), "inconclusive"),
        ([*range(25, 40), *range(25)], "inconclusive"),
    ],
)
def test_old_commits_that_were_measured_late_do_not_turn_a_slowdown_into_a_gain(
    tmp_path, commits, outcome
):
    assert scanned(tmp_path, json.dumps(action(SLOWER, commits))).outcome == outcome


def test_a_google_benchmark_that_failed_did_not_get_faster(tmp_path):
    data = action(FLAT, tool="googlecpp", extra="iterations: 90\ncpu: 1 ns")
    for entry in data["entries"]["Suite"][30:]:
        entry["benches"][0] |= {"value": 0, "extra": "iterations: 0\ncpu: 0 ns"}
    assert scanned(tmp_path, json.dumps(data)).outcome == "inconclusive"


@pytest.mark.parametrize("tool", ["asv", "pyperf", "BenchmarkDotNet"])
def test_no_commit_is_blamed_for_a_processor_that_the_files_name(tmp_path, tool):
    def saved(n, time):
        cpu = "Xeon" if n < 25 else "EPYC"
        if tool == "asv":
            columns = {"result_columns": ["result"], "results": {"time_a": [[time]]}}
            return {"commit_hash": COMMITS[n], "params": {"machine": "ci", "cpu": cpu}} | columns
        if tool == "pyperf":
            about = {"name": "a", "cpu_model_name": cpu}
            return {"metadata": about, "benchmarks": [{"runs": [{"values": [time]}]}]}
        benchmarks = [{"FullName": "a", "Statistics": {"Median": time}}]
        return {"HostEnvironmentInfo": {"ProcessorName": cpu}, "Benchmarks": benchmarks}

    files = {f"{n}.json": json.dumps(saved(n, time)) for n, time in enumerate(SLOWER)}
    found = scanned(tmp_path, files)
    assert (found.outcome, found.culprits) == ("inconclusive", [])


def test_a_custom_tool_may_write_its_numbers_as_text(tmp_path):
    data = action([*map(str, SLOWER)], tool="customSmallerIsBetter")
    assert scanned(tmp_path, json.dumps(data)).culprits == [COMMITS[25]]
