import gzip
import io
import itertools
import json
import random
import re
from collections import Counter
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from howsure._read import reading, sources
from howsure._stats import ranks
from howsure.cli import main
from howsure.regression import compare_files
from howsure.regression._saved.verdicts import judge
from howsure.regression._shared.change import Change
from howsure.regression._shared.rules import Rules

any_change = partial(compare_files, tolerance=None)
typical = partial(compare_files, rare=None)


def file(content):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    made = io.BytesIO(content.encode() if isinstance(content, str) else content)
    made.name = "mine"
    return made


def table(**values):
    return file("name,time\n" + "".join(f"{n},{v}\n" for n, each in values.items() for v in each))


def measures(source):
    return reading.read("old", source, "benchmarks").measures


def read(content):
    return [(m.name, m.value and pytest.approx(m.value), m.unit) for m in measures(file(content))]


samples = st.lists(st.integers(0, 6), min_size=2, max_size=6)


@given(samples, samples)
def test_the_p_value_is_that_of_the_permutation_test(old, new):
    scores = stats.rankdata(old + new)
    peer = stats.permutation_test(
        (scores[: len(old)], scores[len(old) :]), lambda a, b, axis: b.sum(axis), n_resamples=np.inf
    )
    p, rose = ranks.rank_test(old, new)
    assert p == pytest.approx(peer.pvalue)
    assert p == 1 or rose == (scores[len(old) :].mean() > scores.mean())


def test_large_samples_that_are_nearly_constant_are_not_taken_for_normal():
    assert ranks.rank_test([100] * 300, [100] * 29 + [101])[0] >= 2 / 11  # the exact value
    assert ranks.rank_test([100] * 300, [100] * 300)[0] == 1
    assert ranks.rank_test([100] * 300, [100] * 20 + [101] * 10)[0] < 1e-6


def test_large_samples_match_scipy():
    old, new = np.random.default_rng(0).normal([[0], [0.2]], 1, (2, 300)).tolist()
    assert ranks.rank_test(old, new) == (pytest.approx(stats.mannwhitneyu(old, new).pvalue), True)


def test_large_samples_with_ties_are_no_surer_than_scipy():
    old, new = np.random.default_rng(0).poisson([[9], [10]], (2, 300)).tolist()
    p, rose = ranks.rank_test(old, new)
    assert rose
    assert 1 <= p / stats.mannwhitneyu(old, new).pvalue < 1.1


@pytest.mark.parametrize("few", [3, 4, 6])
def test_a_few_values_against_many_ties_are_not_overrated(few):
    p, _ = ranks.rank_test([0] * 1000 + [1] * 1000 + [2] * (1000 - few), [2] * few)
    exact = 2 * stats.hypergeom.pmf(few, 3000, 1000, few)
    assert exact <= p < 3 * exact


@pytest.mark.parametrize("sizes", [(4, 4), (6, 15), (70, 70)])
def test_the_interval_covers_the_shift(sizes):
    rng = np.random.default_rng(0)
    intervals = [
        ranks.shift_interval(rng.exponential(size=sizes[0]), 1 + rng.exponential(size=sizes[1]))
        for _ in range(1500)
    ]
    assert 0.935 < np.mean([low <= 1 <= high for low, high in intervals]) < 0.985


def test_the_false_alarm_rate_is_for_the_whole_suite():
    rng = random.Random(0)

    def side():
        return table(**{f"b{n}": [rng.random() for _ in range(8)] for n in range(20)})

    alarms = sum(
        set(any_change(side(), side(), false_alarm=0.1).verdicts.values()) != {"no change"}
        for _ in range(15)
    )
    assert alarms <= 4  # Row by row, it would be about 13.


def test_too_few_processes_are_inconclusive_and_the_number_asked_for_is_enough():
    for few in [[1], [9]], [[1], range(9, 99)], [[1, 2, 3], [7, 8, 9]]:
        result = any_change(table(a=few[0]), table(a=few[1]))
        assert result.verdicts == {"a": "inconclusive"}
        assert "at least 4 processes" in str(result)
        assert result.to_frame()["change"][0] > 0
    assert any_change(table(a=[1, 2, 3, 4]), table(a=[6, 7, 8, 9])).verdicts == {"a": "increase"}


def test_several_files_a_side_with_units_throughput_and_unmatched_names():
    old = [file(f"Benchmark;Time (ms)\nparse;1,{n}\ngone;1") for n in range(5)]
    new = [file(f"name,value,unit\nparse,{2200 + n},us\nfresh,1,s") for n in range(5)]
    result = any_change(old, new)
    assert result.verdicts == {"parse": "increase", "gone": "removed", "fresh": "added"}
    assert result.to_frame()["change"][0] == pytest.approx(2.202 / 1.2 - 1)
    assert "not randomised" in str(result)
    slower = [
        file("".join(f"BenchmarkX-8 10 {n + more} MB/s\n" for n in range(5))) for more in (9, 1)
    ]
    assert any_change(*slower).outcome == "regression"


def test_each_tools_traps():
    hyperfine = {"results": [{"command": "x", "times": [1, 2, 3], "exit_codes": [0, 1, None]}]}
    assert read(hyperfine) == [("x", 1, "s"), ("x", None, "s"), ("x", None, "s")]
    run = {"time_wall_clock": {"value": 5, "unit": "millisecond"}, "exit_code": 0}
    assert read({"schema_version": 2, "results": [{"command": "x", "measurements": [run]}]}) == [
        ("x", 0.005, "s")
    ]
    pyperf = {
        "metadata": {"name": "x"},
        "benchmarks": [{"runs": [{"warmups": [[1, 9]]}, {"values": [1, 3], "warmups": [[1, 9]]}]}],
    }
    assert read(pyperf) == read(gzip.compress(json.dumps(pyperf).encode())) == [("x", 2, "s")]
    assert read({"benchmarks": [{"name": "x", "fullname": "a::x", "stats": {"median": 2}}]}) == [
        ("a::x", 2, "s")
    ]
    rows = [
        ("x", 1, "ms"),
        ("x", 3000, "us"),
        ("x_mean", 9, "s"),
        ("x_median", 9, "s"),
        ("y_median", 4, "s"),
    ]
    google = [dict(zip(["name", "real_time", "time_unit"], row, strict=True)) for row in rows]
    google.append({"name": "z", "error_occurred": True, "real_time": 0, "time_unit": "ns"})
    assert read({"benchmarks": google}) == [("z", None, "s"), ("x", 0.002, "s"), ("y", 4, "s")]
    go = "goos: linux\r\nBenchmarkX\r\nBenchmarkX-8 \t 10\t 2.5 ns/op\t 3 B/op\r\n"
    go += "Benchmarking 3 more things\r\n--- FAIL: BenchmarkY-8\r\n"
    assert read(go) == [
        ("BenchmarkX-8", 2.5e-9, "s/op"),
        ("BenchmarkX-8", 3, "B/op"),
        ("BenchmarkY-8", None, "s/op"),
    ]
    assert read("name,seconds,process\nx,1,a\nx,3,a\nx,7,b") == [("x", 2, "s"), ("x", 7, "s")]


def test_go_benchmarks_that_print_or_fail():
    assert read("BenchmarkA-8 1 1 ns/op\nBenchmarkB-8 \thello\n  10\t 2 ns/op\n")[1] == (
        "BenchmarkB-8",
        2e-9,
        "s/op",
    )
    old, new = "BenchmarkA-8 1 1 ns/op\n" * 5, "BenchmarkB-8 1 1 ns/op\n" * 5
    result = any_change(file(old + new), file(old + "--- FAIL: BenchmarkB\n"))
    assert (result.verdicts["BenchmarkB-8"], result.outcome) == ("inconclusive", "inconclusive")


def test_different_benchmarks_are_never_pooled():
    assert len(read("name,run,host,time\nx,1,a,1\nx,2,a,2")) == 2
    with pytest.raises(ValueError, match="differ in 'size'"):
        read("name,size,time\nx,10,1\nx,1000,90")


def test_units_and_which_way_is_better():
    def outcome(old, new, **options):
        sides = (
            "name,value,unit\n" + "".join(f"x,{n + more},{unit}\n" for n in range(5))
            for more, unit in ((9, old), (1, new))
        )
        return any_change(*map(file, sides), **options).outcome

    assert {outcome(unit, unit) for unit in ("MBps", "TPS", "ops/h", "tokens/S")} == {"regression"}
    assert (outcome("MS", "msec"), outcome("points", "points")) == ("no regression", "inconclusive")
    assert outcome("points", "points", higher_is_better="points") == "regression"
    with pytest.raises(ValueError, match="give both the same unit"):
        outcome("ms", "jiffies")


def test_one_name_in_two_go_packages_is_two_benchmarks():
    text = "pkg: a\nBenchmarkX 1 1 ns/op\npkg: b\nBenchmarkX 1 2 ns/op\n"
    assert list(any_change(file(text), file(text)).verdicts) == ["a.BenchmarkX", "b.BenchmarkX"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"results": [', "mine, line 1: not valid JSON"),
        ('{"a":' * 200_000, "nested too deeply"),
        ({"other": 1}, "is JSON, but not the results of Go, asv"),
        ({"results": [{"command": "x", "mean": 1}]}, "hyperfine: it has no 'times'"),
        ({"schema_version": 3, "results": []}, "schema 3 is newer"),
        ({"results": [{"command": "x", "times": [1], "exit_codes": [1]}]}, "no successful run"),
        ({"results": [{"command": "x", "times": [float("nan")]}]}, "finite number"),
        ("BenchmarkX 1 2 ns/op 3\n", "mine, line 1"),
        ("some notes", "no value column"),
        (b"\x1f\x8b broken", "Cannot unpack mine"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named(content, message):
    with pytest.raises(ValueError, match=message):
        any_change(file(content), table(x=[1]))


def test_a_small_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="larger than"):
        read(gzip.compress(b" " * 10_000))


def test_the_command_line_takes_files_and_patterns(tmp_path):
    for n in range(8):
        (tmp_path / f"{'old' if n < 4 else 'new'}{n}.csv").write_text(f"name,time\nx,{n + 1}")
    runs = [
        CliRunner().invoke(main, ["compare", str(tmp_path / old), str(tmp_path / new)])
        for old, new in [("old*", "new*"), ("old0.csv", "new4.csv"), ("old*", "absent")]
    ]
    assert [run.exit_code for run in runs] == [1, 3, 2]


def test_published_go_p_values(outside):
    folder = outside / "benchmarks/go"
    published = re.findall(
        r"^(\S+) .*p=(\S+)", (folder / "crc-benchstat.txt").read_text(), re.MULTILINE
    )[:36]
    result = any_change(folder / "crc-old.txt", folder / "crc-new.txt")
    times = result.to_frame().query("unit == 's/op'")
    assert [(row.name, f"{row.p_value:.3f}") for row in times.itertuples()] == [
        (f"Benchmark{name}", p) for name, p in published
    ]
    assert "Go does not record its processes" in str(result)


def test_published_pyperf_verdicts(outside):
    rows = any_change(
        *(outside / f"benchmarks/pyperf/mult_list_py{v}.json" for v in (36, 38))
    ).to_frame()
    assert list(rows["verdict"]) == ["no change", "decrease", "decrease"]
    assert list(rows["old"] / rows["new"])[1:] == pytest.approx([1.16, 1.11], abs=0.01)


def test_the_other_published_files(outside):
    folder = outside / "benchmarks"
    for tool in "gbench", "pytest":
        result = any_change(*(folder / f"same-code/{tool}_run{n}.json" for n in (1, 2)))
        assert set(result.verdicts.values()) == {"inconclusive"}
    assert any_change(folder / "hyperfine/v1_two.json").verdicts == {"sleep 0.2": "increase"}
    assert any_change(folder / "hyperfine/v2_two.json").verdicts == {"sleep 0.2": "inconclusive"}
    google = measures(folder / "google-benchmark/scope_memcpy_2018.json")
    assert Counter(each.unit for each in google) == {"s": 26, "B/s": 26, "": 26}
    assert len(measures(folder / "pytest-benchmark/several_units.json")) == 4


def test_a_run_counter_beside_the_times_is_not_taken_for_a_name():
    def side(start):
        return io.StringIO("Run,Time (ms)\n" + "".join(f"{n},{start + n}\n" for n in range(1, 8)))

    (row,) = any_change(side(96), side(116)).to_frame().itertuples()
    assert (row.old, row.new, row.verdict) == (pytest.approx(0.1), pytest.approx(0.12), "increase")


@pytest.mark.parametrize(
    ("header", "good", "bad"), [("Status", "OK", "Failed"), ("exit_code", "0", "-9")]
)
def test_failed_rows_of_a_table_are_no_timings(header, good, bad):
    rows = "".join(f"a,{10 + n},{good}\n" for n in range(6))
    old = f"name,time,{header}\n{rows}"
    result = any_change(file(old), file(old + f"a,0.1,{bad}\n" * 20 + f"a,,{bad}\n"))
    assert result.to_frame()["new"][0] == 12.5
    assert "21 failed runs, of 'a'" in result.answer.notes[0]


def test_a_status_that_is_not_understood_is_refused():
    with pytest.raises(ValueError, match="mine, row 3: the status is 'meh'"):
        read("name,time,status\na,1,ok\na,2,meh\n")


def test_more_processes_are_not_asked_of_a_benchmark_that_always_fails():
    rows = "name,time,status\n" + "".join(f"a,{n},ok\nb,{n},{{0}}\n" for n in range(1, 9))
    result = any_change(file(rows.format("ok")), file(rows.format("failed")))
    assert result.verdicts == {"a": "no change", "b": "inconclusive"}
    assert "processes a side" not in str(result)


def test_an_accent_spelt_either_way_is_one_benchmark():
    old, new = table(**{"caf\u00e9": range(10, 20)}), table(**{"cafe\u0301": range(30, 40)})
    assert str(any_change(old, new)).startswith("Regression: caf\u00e9 rose")


def test_columns_that_are_not_compared_are_named():
    old, new = (file(f"name,time,memory\na,{size},{size}\na,2,{size}\n") for size in (5, 50))
    assert "Not compared: the column 'memory'." in str(any_change(old, new))


@pytest.mark.parametrize("unit", ["ops per second", "items_per_second", "req / sec", "fps"])
def test_a_rate_is_better_when_higher_however_it_is_spelt(unit):
    old, new = ("".join(f"{top + n},{unit}\n" for n in range(6)) for top in (100, 50))
    sides = (file("value,unit\n" + rows) for rows in (old, new))
    assert any_change(*sides).outcome == "regression"


@pytest.mark.parametrize(
    ("words", "said"),
    [(["old.jsn", "new.json"], "Cannot read old.jsn"), (["sleep 1", "sleep 2"], "add --commands")],
)
def test_arguments_that_are_no_revisions_do_not_blame_the_repository(words, said):
    result = CliRunner().invoke(main, ["compare", *words])
    assert (result.exit_code, said in result.output) == (2, True)


def test_a_plot_of_large_changes_has_ticks_along_its_whole_axis():
    old = table(a=range(100, 106), b=range(100, 106))
    axes = any_change(old, table(a=range(20, 26), b=range(800, 806))).plot().axes[0]
    assert "log scale" in axes.get_xlabel()
    assert {"-80%", "0%", "+400%"} <= {tick.get_text() for tick in axes.get_xticklabels()}


def test_saved_results_against_a_tolerance():
    def verdict(new, count=12, **options):
        old = np.linspace(100, 100.5, count)
        return typical(table(a=old), table(a=new * old), tolerance=0.05, **options).verdicts["a"]

    assert [verdict(new) for new in (0.5, 1, 1.02, 1.05)] == ["within tolerance"] * 3 + ["increase"]
    assert verdict(1, 4) == verdict(1.05, min_effect=0.05) == "inconclusive"
    assert verdict(0.95, higher_is_better="a") == "decrease"
    assert (verdict(1, 89, rare=0.05), verdict(1, 90, rare=0.05)) == (
        "inconclusive",
        "within tolerance",
    )
    zeros = typical(table(a=[0] * 6, b=[0] * 6), table(a=[0] * 6, b=[1] * 6))
    assert zeros.verdicts == {"a": "within tolerance", "b": "increase"}


def test_min_effect_for_saved_results():
    old = np.linspace(100, 101, 8)
    verdicts = [
        any_change(table(a=old), table(a=new * old), min_effect=0.05).verdicts["a"]
        for new in (0.9, 0.96, 1.04, 1.1)
    ]
    assert verdicts == ["decrease", "no change", "no change", "increase"]


def test_the_rate_of_misses_for_saved_results_is_exact():
    values, rules, passes = np.linspace(100, 101, 10), Rules.checked(0.05, tolerance=0.05), 0
    for chosen in map(list, itertools.combinations(range(10), 5)):
        sides = tuple(np.delete(values, chosen)), tuple(1.05 * values[chosen])
        (judged,) = judge([Change("a", "", "inconclusive", samples=sides)], rules)
        passes += judged.verdict == "within tolerance"
    assert passes == 2  # of 252; three would be over 1%


def test_saved_results_ask_for_enough_processes():
    def result(count):
        values = stats.lognorm(0.05).ppf((np.arange(count) + 0.5) / count)
        return typical(table(a=values), table(a=1.0001 * values), tolerance=0.05)

    asked = int(re.search(r"run about (\d+) processes", str(result(6)))[1])
    assert [result(n).outcome for n in (asked // 3, asked)] == ["inconclusive", "no regression"]


def test_saved_runs_that_failed_or_are_missing_never_pass_a_tolerance():
    rows = "name,time,status\n" + "a,1,ok\n" * 9
    for old, new in (rows, rows + "a,,failed\n"), (rows + "b,1,ok\n" * 9, rows):
        assert typical(file(old), file(new), tolerance=0.05).outcome == "inconclusive"
    with pytest.raises(ValueError, match="never negative"):
        typical(table(a=[-1, 2]), table(a=[1, 2]), tolerance=0.05)


def test_saved_zeros_with_a_stray_and_too_few_new_processes():
    def result(old, new, **options):
        return typical(table(a=old), table(a=new), tolerance=0.05, **options)

    assert result([0] * 9 + [4], [0] * 10).outcome == "no regression"
    assert result([0] * 40, [0] * 39 + [4]).outcome == "no regression"
    assert result([0] * 10, [0] * 8 + [4, 4]).outcome == "inconclusive"
    assert result([100] * 20, [100] * 4).outcome == "inconclusive"
    spiky = str(result([1] * 90 + [3] * 10, [1] * 90 + [4] * 10, rare=0.05))
    assert ("a live trial can" in spiky, "processes a side" in spiky) == (True, False)
