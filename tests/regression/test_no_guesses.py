"""What a benchmark is, which number is its result, and which way is better: read, or asked for."""

import io
import json
import math
import random
import shlex
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from howsure import regression
from howsure._base.words import told_apart
from howsure._read.reading import read
from howsure.cli import main
from howsure.regression import explorers
from howsure.regression._gate.either_way import EitherWay
from howsure.regression._shared.rules import WITHIN, Rules

CODES = {"no regression": 0, "regression": 1, "inconclusive": 3}
RUNS = [1 + n / 500 for n in range(8)]


def text_of(content):
    return content if isinstance(content, str) else json.dumps(content)


def upload(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for place, content in enumerate(files):
            archive.writestr(f"{place}.txt", text_of(content))
    data.name = "results.zip"
    data.seek(0)
    return data


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Compare two lists of files. The command, the package and an upload must agree."""
    monkeypatch.chdir(tmp_path)

    def run(old, new):
        for side, files in ("old", old), ("new", new):
            Path(side).mkdir(exist_ok=True)
            for place, content in enumerate(files):
                Path(side, f"{place}.txt").write_text(text_of(content))
        result = regression.compare_files("old", "new", rare=None)
        uploaded = regression.compare_files(upload(old), upload(new), rare=None)
        assert uploaded.answer.decision == result.answer.decision
        ran = CliRunner().invoke(main, ["compare", "old", "new", "--rare", "none"])
        assert ran.exit_code == CODES[result.outcome]
        return result

    return run


def asv(time, version="v", env="py", machine="ci"):
    about = {"commit_hash": "a", "env_name": env, "params": {"machine": machine}}
    results = {"b.time_sort": [[time], [], version]}
    return about | {"result_columns": ["result", "params", "version"], "results": results}


def dotnet(*jobs):
    def entry(job, time):
        rounds = {"IterationMode": "Workload", "IterationStage": "Result", "Operations": 1}
        launches = [rounds | {"LaunchIndex": t, "Nanoseconds": time * t} for t in RUNS]
        names = {"FullName": "Cart.Put", "MethodTitle": "Put", "DisplayInfo": f"Cart.Put: {job}"}
        return names | {"Measurements": launches}

    return {"Benchmarks": [entry(*job) for job in jobs]}


def go(time, pkg="a", cpu="Xeon"):
    return f"goos: linux\npkg: {pkg}\ncpu: {cpu}\nBenchmarkPack-2 \t 9\t {time} ns/op\nPASS\n"


def pytest_benchmark(time, python):
    benchmarks = [{"fullname": "test_a", "stats": {"median": time}}]
    return {"machine_info": {"python_version": python}, "benchmarks": benchmarks}


def google(time, program="bench", copies=1):
    row = {"name": "BM_Pack", "real_time": time, "time_unit": "ns", "repetition_index": 0}
    return {"context": {"executable": f"/build/{program}"}, "benchmarks": [row] * copies}


def jmh(time, jdk="21"):
    metric = {"score": time, "scoreUnit": "ms/op"}
    about = {"benchmark": "pack", "mode": "avgt", "threads": 1, "jdkVersion": jdk}
    return [about | {"primaryMetric": metric}]


def hyperfine(time, size="1"):
    return {"results": [{"command": "job", "times": [time], "parameters": {"size": size}}]}


def vitest(time, project="a"):
    group = {"fullName": "x.bench.js", "benchmarks": [{"name": "pack", "median": time}]}
    return {"files": [{"filepath": f"/repo/{project}/x.bench.js", "groups": [group]}]}


def bencher(time, name="pack"):
    return f"test {name} ... bench: {1000 * time:>11,.0f} ns/iter (+/- 24)\n"


def cargo(time, target):
    return f"  Running benches/x.rs (target/release/deps/{target}-0a1b)\n{bencher(time)}"


SETTINGS = {  # each writes one run of a benchmark, in the setting "1" or "2"
    "asv's version": asv,
    "asv's environment": lambda time, which: asv(time, env=which),
    "asv's machine": lambda time, which: asv(time, machine=which),
    "Go's package": go,
    "Go's processor": lambda time, which: go(time, cpu=which),
    "pytest's Python": lambda time, which: pytest_benchmark(time, f"3.1{which}.0"),
    "cargo's target": lambda time, which: cargo(time, f"t{which}"),
}
ORIGINS = {"Google's program": google, "JMH's JDK": jmh, "Vitest's project": vitest}


@pytest.mark.parametrize("write", SETTINGS.values(), ids=SETTINGS)
def test_results_of_another_version_or_setting_are_not_compared(compare, write):
    old, new = [write(2 * t, "1") for t in RUNS], [write(t, "2") for t in RUNS]
    result = compare(old, new)
    assert (result.outcome, {*result.verdicts.values()}) == ("inconclusive", {"added", "removed"})
    assert "not comparable" in result.answer.decision


@pytest.mark.parametrize("kind", [*SETTINGS, *ORIGINS, "hyperfine's parameter"])
def test_a_slow_namesake_cannot_hide_that_a_quick_benchmark_tripled(compare, kind):
    write = (SETTINGS | ORIGINS).get(kind, hyperfine)

    def side(quick):
        return [write(time * t, which) for time, which in [(quick, "1"), (60, "2")] for t in RUNS]

    result = compare(side(1), side(3))
    assert sorted(result.to_frame()["change"]) == pytest.approx([0, 2])


@pytest.mark.parametrize("write", ORIGINS.values(), ids=ORIGINS)
def test_each_side_may_have_a_program_of_its_own(compare, write):
    old, new = [write(2 * t, "1") for t in RUNS], [write(t, "2") for t in RUNS]
    assert compare(old, new).outcome == "no regression"


def test_jobs_are_paired_by_their_settings_and_not_by_place_or_a_made_up_id(compare):
    old = dotnet(("Job-ABCDEF(Runtime=8)", 100), ("Nine", 70))
    new = dotnet(("Ten", 50), ("Job-UVWXYZ(Runtime=8)", 100), ("Nine", 70))
    assert compare([old], [new]).verdicts == {
        "Cart.Put [Runtime=8]": WITHIN,
        "Cart.Put [Nine]": WITHIN,
        "Cart.Put [Ten]": "added",
    }


@pytest.mark.parametrize(
    "content",
    [
        dotnet(("A", 1), ("A", 2)),
        google(1, copies=2),
        jmh(1) * 2,
        {"results": hyperfine(1)["results"] * 2},
        {"files": vitest(1)["files"] * 2},
        {"benchmarks": pytest_benchmark(1, "3")["benchmarks"] * 2},
        {"benchmarks": [{"metadata": {"name": "a"}, "runs": []}] * 2},
        "command,mean,stddev,median\njob,1,0,1\njob,2,0,2\n",
        "Benchmark 1: a\n Time (mean ± s): 1 ms\nBenchmark 2: a\n Time (mean ± s): 2 ms\n",
        cargo(1, "t") + cargo(2, "t").replace("0a1b", "ffff"),
        bencher(1) + bencher(1, "other") + bencher(60),
        "".join(f"Benchmark{name}-2 \t 9\t 5 ns/op\n" for name in ["Pack", "Other", "Pack"]),
    ],
    ids=range(12),
)
def test_names_that_nothing_tells_apart_are_refused(content):
    with pytest.raises(ValueError, match=r"2 benchmarks are called|several benchmarks may have"):
        read("old", io.StringIO(text_of(content)), "benchmarks")


def test_long_names_that_differ_in_the_middle_keep_labels_that_say_how(compare):
    names = [f"{'suite.' * 5}{env}.{'polygons.' * 7}clip" for env in ("py311", "py313")]
    names.append("something else entirely, " * 4)
    for most in 44, 60:
        first, second, _ = labels = told_apart(names, most)
        assert ("py311" in first, "py313" in second, max(map(len, labels))) == (True, True, most)
    old, new = (
        "name,time\n" + "".join(f'"{name}",{scale * t}\n' for name in names for t in RUNS)
        for scale in (1, 2)
    )
    decision = compare([old], [new]).answer.decision
    assert ("py311" in decision, "py313" in decision) == (True, True)


def printing(text):
    return f"printf %s {shlex.quote(text_of(text))}"


@pytest.mark.parametrize(
    "write",
    [
        bencher,
        lambda time: (
            f"running 2 tests\ntest a ... ignored\n{bencher(time)}test result: ok. 0 passed"
        ),
        lambda time: bencher(time).replace("... ", "... Warming up for 3 s\n"),
        lambda time: bencher(time).replace("\n", " = 8 MB/s\n"),
        lambda time: f"1000 loops, best of 5: {time} usec per loop",
    ],
    ids=["cargo", "among other lines", "with a line between", "with a rate", "timeit"],
)
def test_a_metric_in_a_known_format_is_the_result_and_not_its_error_bar(write):
    result = regression.compare(printing(write(4)), printing(write(6)), metric=True, max_runs=2)
    assert [*result.to_frame().loc[0, ["old", "new"]]] == pytest.approx([4e-6, 6e-6])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4 ms ± 1", "6 ms ± 1", "several numbers"),
        ("real 4s\nsys 1s", "real 6s\nsys 1s", "several numbers"),
        (bencher(1) + bencher(60), bencher(3) + bencher(60), "2 benchmarks are called"),
        (bencher(1), bencher(1) + "test sort ... FAILED\n", "'sort' failed"),
        (asv(1, "a"), asv(1, "b"), "own code differs"),
    ],
    ids=range(5),
)
def test_a_metric_that_would_take_a_guess_is_refused(old, new, cause):
    with pytest.raises(ValueError, match=cause):
        regression.compare(printing(old), printing(new), metric=True)


def table(header, row, scale):
    return header + "\n" + "".join(row.format(scale * t) + "\n" for t in RUNS)


@pytest.mark.parametrize(
    ("header", "row", "higher"),
    [
        ("name,ops/s", "a,{}", True),
        ("name,requests per second", "a,{}", True),
        ("name,time,unit", "a,{},MB/s", True),
        ("name,score,unit", "throughput,{},ms/op", False),
        ("name,time", "throughput,{}", False),
        ("name,value", "exchange_rate,{}", None),
        ("name,value", "latency,{}", None),
        ("name,score", "a,{}", None),
        ("name,value,unit", "a,{},errors/s", None),
        ("name,value,unit", "a,{},hits/op", None),
        ("name,value,unit", "coverage,{},%", None),
    ],
)
def test_only_a_unit_gives_a_direction_and_it_is_asked_for_only_if_it_matters(header, row, higher):
    def result(scale, **options):
        sides = (io.StringIO(table(header, row, each)) for each in (1, scale))
        return regression.compare_files(*sides, **options)

    ways = {True: ["regression", "no regression"], False: ["no regression", "regression"]}
    for options in {"rare": None}, {"tolerance": None}:
        moved = [result(scale, **options) for scale in (0.8, 1.2)]
        assert [each.outcome for each in moved] == ways.get(higher, ["inconclusive"] * 2)
        for each in moved:
            asked = {step.argument for step in each.answer.steps}
            assert ({"higher_is_better", "lower_is_better"} <= asked) == (higher is None)
        steady = result(1.001, **options)
        assert (steady.outcome, steady.answer.steps) == ("no regression", ())
        told = [result(scale, higher_is_better=True, **options).outcome for scale in (0.8, 1.2)]
        assert told == ways[higher is not False]  # A word on all the values overrules no unit.


def test_the_notebook_has_boxes_for_a_direction_that_matters(compare):
    sides = ([table("name,value", "points,{}", scale)] for scale in (1, 0.8))
    assert compare(*sides).outcome == "inconclusive"
    for box, outcome in ("higher_is_better", "Regression"), ("lower_is_better", "No regression"):
        live = explorers.own_files("old", "new", rare=None)
        assert str(live).startswith("Inconclusive")
        live._controls[box].boxes["points"].value = True
        assert str(live).startswith(outcome)


@pytest.mark.parametrize("options", [{}, {"k": 0.05}])
@pytest.mark.parametrize(("new", "verdict"), [(50, "decrease"), (120, "increase")])
def test_a_live_change_with_no_direction_is_no_answer(tmp_path, options, new, verdict):
    versions = (lambda: {"rate": 100}), (lambda: {"rate": new})
    result = regression.compare(*versions, journal=tmp_path / "runs", **options)
    for each in result, regression.load(tmp_path / "runs"):
        assert (each.outcome, each.verdicts) == ("inconclusive", {"rate": verdict})
    outcomes = {
        step.argument: regression.compare(*versions, **{step.argument: "rate"}, **options).outcome
        for step in result.answer.steps
    }
    assert outcomes == {
        "higher_is_better": "regression" if new < 100 else "no regression",
        "lower_is_better": "no regression" if new < 100 else "regression",
    }


def test_a_steady_value_with_no_direction_passes_between_two_limits_and_asks_nothing():
    result = regression.compare(lambda: {"a": 100, "b": 1}, lambda: {"a": 101, "b": 1})
    assert (result.outcome, result.answer.steps) == ("no regression", ())
    dashed = [line for line in result.plot().axes[0].lines if line.get_linestyle() == "--"]
    assert [line.get_xdata()[0] for line in dashed] == pytest.approx([1 / 1.05 - 1, 0.05] * 2)


def test_a_time_from_seconds_is_better_when_lower():
    result = regression.compare(*[lambda: regression.seconds(int)] * 2, max_runs=2)
    assert json.loads(result.to_json())["values"][0]["higher_is_better"] is False


@pytest.mark.parametrize(
    ("factor", "wrong"), [(1.05, {WITHIN}), (1 / 1.05, {WITHIN}), (1, {"increase", "decrease"})]
)
def test_both_error_rates_hold_with_no_direction(factor, wrong):
    def verdict(seed):
        rng = random.Random(seed)
        value = EitherWay("x", "", Rules.checked(0.2, tolerance=0.05, miss=0.2))
        for _ in range(15):
            value.record(math.exp(rng.gauss(0, 0.03)), factor * math.exp(rng.gauss(0, 0.03)))
            if value.settled:
                break
        return value.deciding.verdict()

    assert 0 < sum(verdict(seed) in wrong for seed in range(100)) <= 20
