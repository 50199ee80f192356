"""Fields that a tool's own source uses to tell results apart, or to say which number counts."""

import json
from io import StringIO

import pytest

from howsure import bisection
from howsure._read.benchmarks import identified
from howsure._read.reading import read


def values(content):
    text = content if isinstance(content, str) else json.dumps(content)
    found = {}
    for each in identified(read("old", StringIO(text), "benchmarks").measures)[0]:
        found.setdefault(each.name, []).append(pytest.approx(each.value))
    return found


def go(*times):
    return "".join(f"BenchmarkPack-2 \t 100 \t {time}000000000 ns/op\n" for time in times)


@pytest.mark.parametrize("times", [(60, 61, 60, 2, 2, 2), (60, 2) * 3, (60, 61, 2, 2) * 2])
def test_a_go_log_with_no_packages_is_refused_if_a_name_keeps_to_two_levels(times):
    with pytest.raises(ValueError, match="keep the lines that start with pkg:"):
        values(go(*times))
    assert len(values(f"pkg: shop\n{go(*times)}")) == 1


def test_slow_runs_that_come_at_random_are_one_benchmarks():
    assert len(values(go(2, 9, 2, 2, 9, 9, 2, 2, 2))) == 1


def test_any_key_of_gos_configuration_tells_results_apart_unless_it_stamps_each_run():
    found = values(f"toolchain: a\n{go(1, 1)}toolchain: b\n{go(3, 3)}")
    assert found == {
        "BenchmarkPack-2 [toolchain: a]": [1, 1],
        "BenchmarkPack-2 [toolchain: b]": [3, 3],
    }
    for text in f"job: 1\n{go(1)}job: 2\n{go(3)}", f"date: 1\n{go(1, 1)}date: 2\n{go(3, 3)}":
        assert [*values(text)] == ["BenchmarkPack-2"]
    reading = read("old", StringIO(f"commit: 7cd9055\n{go(1)}"), "benchmarks")
    assert reading.remarks("commit") == ["7cd9055"]


@pytest.mark.parametrize(
    "text",
    [
        "command,mean,stddev,median,parameter_n\nmake,9,1,1,4\nmake,9,1,2,8",
        "command,time_wall_clock_unit,time_wall_clock_mean,time_wall_clock_median,parameter_n\n"
        "make,ms,9,1000,4\nmake,ms,9,2000,8",
    ],
    ids=["version 1", "version 2"],
)
def test_hyperfines_csv_has_parameters(text):
    assert values(text) == {"make [n=4]": [1], "make [n=8]": [2]}


def test_the_metric_that_hyperfine_was_asked_for_is_compared():
    run = {
        "time_wall_clock": {"value": 2, "unit": "second"},
        "instructions": {"value": 70},
        "exit_code": 0,
    }
    results = [{"command": "make", "measurements": [run]}]
    export = {"schema_version": 2, "primary_metric": "instructions", "results": results}
    assert values(export) == {"make": [2], "make (instructions)": [70]}


def jmh(**more):
    metric = {"score": 1, "scoreUnit": "s/op"}
    return [{"benchmark": "a", "mode": "avgt", "threads": 1, "primaryMetric": metric, **more}]


def timed(timer):
    return {"benchmarks": [{"fullname": "a", "stats": {"median": 1}, "options": {"timer": timer}}]}


@pytest.mark.parametrize(
    ("first", "second", "things"),
    [
        (jmh(measurementBatchSize=1), jmh(measurementBatchSize=9), 2),
        (jmh(jvmArgs=["-XX:+UseZGC"]), jmh(jvmArgs=["-XX:+UseG1GC"]), 2),
        (jmh(jvmArgs=["-Dport=1"]), jmh(jvmArgs=["-Dport=2"]), 1),
        (timed("perf_counter"), timed("process_time"), 2),
    ],
)
def test_settings_that_change_what_a_number_is(first, second, things):
    reading = read("old", [StringIO(json.dumps(each)) for each in (first, second)], "benchmarks")
    assert len({each.name for each in identified(reading.measures)[0]}) == things


def test_a_bisection_blames_no_commit_for_a_new_version_of_an_asv_benchmark(repo):
    def commit(number, time, version):
        results = {"time_a": [[time], version]}
        about = {"commit_hash": str(number), "result_columns": ["result", "version"]}
        return repo.commit(str(number), {"made.json": json.dumps(about | {"results": results})})

    commits = [commit(0, 1, "a"), commit(1, 1, "a"), commit(2, 5, "b"), commit(3, 5, "a")]
    found = bisection.bisect_git(
        repo, commits[0], commits[3], "cp made.json out.json", results="out.json"
    )
    assert (found.culprit, found.suspects) == (None, commits[2:])


def side(*contents):
    return read("old", [StringIO(json.dumps(each)) for each in contents], "benchmarks")


def pyperf(**about):
    return {"metadata": {"name": "timeit"} | about, "benchmarks": [{"runs": [{"values": [1]}]}]}


def dotnet(job="DefaultJob", launches=1, **host):
    rounds = {"IterationMode": "Workload", "IterationStage": "Result", "Operations": 1}
    rows = [rounds | {"LaunchIndex": n, "Nanoseconds": 5} for n in range(launches)]
    names = {"FullName": "Cart.Put", "MethodTitle": "Put", "DisplayInfo": f"Cart.Put: {job}"}
    return {"HostEnvironmentInfo": host, "Benchmarks": [names | {"Measurements": rows}]}


@pytest.mark.parametrize(
    ("first", "second", "things"),
    [
        (pyperf(timeit_stmt="secret(1)"), pyperf(timeit_stmt="secret(2)"), 2),
        (pyperf(name="command", command="secret"), pyperf(name="command", command="ls"), 2),
        (pyperf(name="sort", timeit_stmt="a"), pyperf(name="sort", timeit_stmt="b"), 1),
        (pyperf(platform="Linux-6.1"), pyperf(platform="macOS-14"), 2),
        (pyperf(platform="Linux-6.1"), pyperf(platform="Linux-6.2"), 1),
        (dotnet(OsVersion="Ubuntu 22.04"), dotnet(OsVersion="Windows 11"), 2),
        (dotnet(OsVersion="Ubuntu 22.04"), dotnet(OsVersion="Linux Ubuntu 24.04"), 1),
        (dotnet(), dotnet("Job-ABCDEF(LaunchCount=2)", 2), 1),
        (dotnet("Nine(Jit=Ryu)"), dotnet("Nine(Jit=Ryu, LaunchCount=2)", 2), 1),
        (dotnet("Job-ABCDEF(Runtime=9)"), dotnet("Job-UVWXYZ(LaunchCount=2, Runtime=9)", 2), 1),
    ],
)
def test_what_pyperf_and_benchmarkdotnet_ran_and_where(first, second, things):
    names = {each.name for each in identified(side(first, second).measures)[0]}
    assert len(names) == things
    assert "secret" not in str(names)


def test_a_launch_that_benchmarkdotnet_never_finished_is_a_failed_run():
    found = side(dotnet("Job-ABCDEF(LaunchCount=9)", 2)).measures
    assert [each.value is None for each in found] == [False, False, True]


def test_repeats_that_a_tool_only_numbers_or_lists_are_not_paired_by_their_place():
    row = {"name": "BM_Pack", "real_time": 1, "time_unit": "s"}
    assert values({"benchmarks": [row, row, row | {"name": "BM_Pack_mean"}]}) == {"BM_Pack": [1]}
    for content in (
        {"benchmarks": [row, row]},
        "".join(f"{name}   time:   [1 ms 2 ms 3 ms]\n" for name in ("pack", "pack #2")),
        "".join(f"test {name} ... bench: 5 ns/iter (+/- 1)\n" for name in ("pack", "pack #2")),
    ):
        with pytest.raises(ValueError, match="2 benchmarks are called"):
            values(content)


def vitest(path="/shop/x.bench.js", time=1000, failures=(), status="passed"):
    tasks = [{"name": "new", "latency": {"p50": time}}]
    tasks.append({"name": "stored", "latency": {"p50": 7}, "fromStore": True})
    test = {"failureMessages": failures, "benchmarks": [{"name": "parse", "tasks": tasks}]}
    return {"name": path, "status": status, "assertionResults": [test] if time else []}


def test_the_report_of_vitest_5():
    assert values({"testResults": [vitest()]}) == {"x.bench.js > parse > new": [1]}
    namesakes = [vitest("/shop/a/src/x.bench.js"), vitest("/shop/b/src/x.bench.js", 2000)]
    assert values({"testResults": namesakes}) == {
        "x.bench.js > parse > new [a/src]": [1],
        "x.bench.js > parse > new [b/src]": [2],
    }
    for broken in vitest(failures=["at first"]), vitest(time=None, status="failed"):
        assert side({"testResults": [broken]}).remarks("fault")
    with pytest.raises(ValueError, match="run one project at a time"):
        side({"testResults": [vitest(), vitest()]})


def test_a_name_whose_level_goes_with_its_folder_is_refused(tmp_path):
    def write(crate, time):
        for run in range(5):
            path = tmp_path / f"run-{run}" / crate / "bench.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"pack   time:   [1 ms {time + run} ms 900 ms]\n")

    write("cart", 100)
    write("shop", 108)
    assert len(read("old", tmp_path, "benchmarks").measures) == 10
    write("shop", 300)
    with pytest.raises(ValueError, match=r"one level in .*cart.* another in .*shop"):
        read("old", tmp_path, "benchmarks")


def test_progress_that_a_terminal_erased_is_no_part_of_a_name():
    assert values("Benchmarking a: Analyzing\r\x1b[2Ka   time:   [1 s 2 s 3 s]\n") == {"a": [2]}
