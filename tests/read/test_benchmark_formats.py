"""Each benchmark tool's results, written here as the tool writes them."""

import json
import math
import re
import shlex
from fractions import Fraction
from io import StringIO
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from howsure import regression
from howsure._read.formats import FORMATS, MORE
from howsure._stats.ranks import rank_test
from howsure.cli import main
from howsure.regression import compare_files


def each_run(name, write):
    """A file for each process. `times` maps each benchmark to its processes' milliseconds."""

    def files(times):
        runs = [
            dict(zip(times, values, strict=True)) for values in zip(*times.values(), strict=True)
        ]
        return {name.format(n): write(run) for n, run in enumerate(runs)}

    return files


def go(times, ending="PASS\nok  \tex/m\t1.2s\n"):
    rows = (
        f"Benchmark{n.title()}-2   \t     100\t {t * 1e6:9.0f} ns/op\n"
        for n in times
        for t in times[n]
    )
    return "goos: linux\npkg: ex/m\n" + "".join(rows) + ending


def go_json(times):
    pieces = re.findall(r"[^\t\n]*[\t\n]", go(times))  # An event may hold part of a line.
    events = ({"Action": "output", "Package": "ex/m", "Output": piece} for piece in pieces)
    return {"go.json": "".join(json.dumps(event) + "\n" for event in events)}


def jmh(times, mode="thrpt"):
    def metric(values):
        if mode == "sample":
            bins = [[[[t / 2, 2], [2 * t, 1]]] for t in values]
            return {"score": 9, "scoreUnit": "ms/op", "rawDataHistogram": bins}
        return {"score": 9, "scoreUnit": "ops/ms", "rawData": [[0.1, 1 / t, 9] for t in values]}

    noise = {"gc.count": {"score": 1, "scoreUnit": "counts", "rawData": [[1]]}}
    about = {"mode": mode, "threads": 1, "params": {"n": "8"}, "secondaryMetrics": noise}
    return {
        "jmh.json": [{"benchmark": n, "primaryMetric": metric(times[n]), **about} for n in times]
    }


def jmh_csv(run):
    head = '"Benchmark";"Mode";"Threads";"Samples";"Score";"Score Error (99,9%)";"Unit";"Param: n"'
    rows = [f'"{n}";"avgt";1;5;{t:.6f};NaN;"ms/op";8'.replace(".", ",") for n, t in run.items()]
    return "\r\n".join([head, *rows, ""])


def criterion(times):
    files = {}
    for name in times:
        for run, time in enumerate(times[name]):
            for folder, ms in ("new", time), ("base", 77):
                top, totals = f"{run}/criterion/{name}/{folder}", [ms * 1e6, ms * 3e6]
                files[f"{top}/benchmark.json"] = {"full_id": f"g/{name}/9"}
                files[f"{top}/sample.json"] = {"iters": [1, 3], "times": totals}
                files[f"{top}/raw.csv"] = (
                    "group,function,value,throughput_num,throughput_type,sample_measured_value,"
                    f"unit,iteration_count\ng,{name},9,,,{totals[1]},ns,3\n"
                )
    return files


def dotnet(times):
    def rows(name):
        for launch, time in enumerate(times[name]):
            for stage, ms in ("Warmup", 99), ("Actual", 99), ("Result", time):
                about = {"IterationMode": "Workload", "IterationStage": stage}
                yield about | {"LaunchIndex": launch, "Operations": 4, "Nanoseconds": 4e6 * ms}

    brief = [{"FullName": name, "Statistics": {"Median": 5}} for name in times]
    full = [entry | {"Measurements": [*rows(entry["FullName"])]} for entry in brief]
    return {
        "B-report-brief.json": {"Title": "B-1", "Benchmarks": brief},
        "B-report-full.json": {"Title": "B-1", "Benchmarks": full},
        "B-report.csv": "Method,Job,Mean\nparse,Default,1 ms\n",
    }


def asv(run, commit="a" * 40):
    results = {f"b.time_{n}": [[t and t / 1000, math.nan], [["1", "2"]]] for n, t in run.items()}
    return {"commit_hash": commit, "result_columns": ["result", "params"], "results": results}


def vitest(run):
    benchmarks = [{"name": n} | ({"median": t, "hz": 1} if t else {}) for n, t in run.items()]
    return {"files": [{"groups": [{"fullName": "a.bench.js", "benchmarks": benchmarks}]}]}


def pytest_benchmark(run):
    return {
        "benchmarks": [{"fullname": n, "stats": {"median": t / 1000}} for n, t in run.items() if t]
    }


def google(run, **more):
    rows = ({"name": n, "real_time": t, "time_unit": "ms", "threads": 1} for n, t in run.items())
    return {"benchmarks": [row | more for row in rows]}


def hyperfine_csv(run):
    rows = (f"{n},9,0,{t / 1000},0,0,0,9\n" for n, t in run.items())
    return "command,mean,stddev,median,user,system,min,max\n" + "".join(rows)


def criterion_text(run):
    return "".join(
        f"{n}\n      time:   [1 ps {t} ms 9 s]\n      change: [-1.0% +0.1% +2.0%]\n"
        for n, t in run.items()
    )


def cargo_text(run):
    return "".join(
        f"test {n} ... bench: {t * 1e6:>14,.2f} ns/iter (+/- 24)\n" for n, t in run.items()
    )


TOOLS = {
    "cargo": each_run("{}.txt", cargo_text),
    "go": lambda times: {"go.txt": go(times)},
    "go -json": go_json,
    "jmh": jmh,
    "jmh, sampled": lambda times: jmh(times, "sample"),
    "jmh csv": each_run("{}.csv", jmh_csv),
    "criterion": criterion,
    "criterion csv": lambda times: {k: v for k, v in criterion(times).items() if "raw" in k},
    "criterion text": each_run("{}.txt", criterion_text),
    "dotnet": dotnet,
    "asv": each_run("{}/results/a.json", asv),
    "vitest": each_run("{}.json", vitest),
    "pytest": each_run(".benchmarks/Linux/{}.json", pytest_benchmark),
    "google": each_run("{}.json", google),
    "hyperfine csv": each_run("{}.csv", hyperfine_csv),
}
USUAL = [2 + n / 500 for n in range(6)]
SAME = {"parse": USUAL, "sort": USUAL}


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Write each side's files to a folder, and give the command's exit code and output.

    These tests are of reading, so six processes will do, and both sides may have the same numbers.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("howsure.regression._saved.gaps.same_measurements", lambda *_: False)

    def run(old, new, *options):
        for side, files in ("old", old), ("new", new):
            for name, content in ({"a.txt": files} if isinstance(files, str) else files).items():
                (path := Path(side, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content if isinstance(content, str) else json.dumps(content))
        rules = ["--rare" if "--tolerance" in options else "--tolerance", "none"]
        ran = CliRunner().invoke(main, ["compare", "old", "new", *rules, *options])
        return ran.exit_code, ran.output

    return run


@pytest.mark.parametrize("tool", TOOLS)
def test_each_format_gives_its_processes_and_the_slowdown(compare, tool):
    write = TOOLS[tool]
    assert compare(write(SAME), write(SAME), "--tolerance", "5%")[0] == 0
    assert compare({}, write(SAME | {"parse": [1.25 * t for t in USUAL]}))[0] == 1
    result = compare_files("old", "new", tolerance=None)
    parse, sort = result.to_frame().sort_values("name").itertuples()
    assert ("parse" in parse.name.lower(), sort.verdict, result.runs) == (True, "no change", 12)
    seconds = [1 / x if parse.unit == "ops/s" else x for x in (parse.old, parse.new)]
    assert seconds == pytest.approx([0.002005, 0.002005 * 1.25], rel=1e-5)


@pytest.mark.parametrize(
    "tool", ["go -json", "cargo", "jmh", "jmh csv", "criterion text", "vitest", "dotnet"]
)
def test_a_live_trial_reads_the_same_formats(tool):
    def command(time):
        content = [*TOOLS[tool]({"parse": [time]}).values()][tool == "dotnet"]
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        return f"echo Starting; printf %s {shlex.quote(text)}; echo; echo Done in 3"

    result = regression.compare(command(2), command(3), metric=True, false_alarm=0.05)
    assert (result.outcome, "parse" in str(result).lower()) == ("regression", True)


def test_every_tool_has_a_way_forward_and_a_row_in_the_manual(compare):
    manual = Path(__file__).parents[2].joinpath("docs/formats.md").read_text().lower()
    assert {format.tool for format in FORMATS["benchmarks"]} == MORE.keys()
    for format in FORMATS["benchmarks"] + FORMATS["tests"]:
        assert re.search(rf"(?m)^\| [^|]*{format.tool.lower()}", manual)
    few = {"parse": [1, 2]}
    code, said = compare(go(few), go(few))
    assert (code, "-count=10" in said) == (3, True)
    assert "-f 10 -rf json" in compare(jmh(few), jmh(few))[1]


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("BenchmarkSort-2 \tpanic: oh no\n\nexit status 2\nFAIL\tex/m\t1s\n", "Sort-2 with “panic"),
        ("BenchmarkSort-2 \tsignal: killed\nFAIL\tex/m\t1s\n", "signal: killed"),
        ("exit status 3\nFAIL\tex/m\t1s\n", "exit status 3"),
        ("PASS\nok  \tex/m\t1s\nFAIL\tex/n [build failed]\nFAIL\n", "ex/n did not build"),
        ("PASS\nok  \tex/m\t1s\nFAIL\tex/n [setup failed]\n", "ex/n could not be set up"),
        ("--- FAIL: TestA (0.00s)\nFAIL\n", "FAIL: TestA"),
        ("--- SKIP: BenchmarkSort\nPASS\n", "skipped BenchmarkSort-2"),
        ("BenchmarkSort-2 \t   100\t  200", "cut off"),
        ("", "cut off"),
        ("PASS\ngoos: linux\npkg: ex/n\n", "cut off in ex/n"),
        ("PASS\nFAIL\n", "ended with “FAIL”"),
        ("BenchmarkSort-2 \t 100\t NaN ns/op\nPASS\n", "no number for BenchmarkSort-2"),
        ("pkg: ex/n\nPASS\n", "cut off in ex/m"),
    ],
)
def test_a_go_run_that_broke_never_passes(compare, ending, said):
    code, output = compare(go(SAME), go({"parse": USUAL}, ending))
    assert (code, said in output) == (3, True)


def test_go_output_that_is_whole_passes_even_if_filtered_or_a_benchmark_was_deleted(compare):
    assert compare(go(SAME), go({"parse": USUAL}, "a test printed panic: x\nPASS\n"))[0] == 0
    assert compare(go(SAME, ""), go(SAME, ""))[0] == 0
    assert compare(go(SAME), go(SAME, ""))[0] == 3
    code, said = compare(go(SAME), go(SAME).replace("-2 ", "-8 "))
    assert (code, "No name is on both sides" in said) == (3, True)


@pytest.mark.parametrize(
    ("before", "between"),
    [
        ("", ".."),
        ("7", "77"),
        ("3 rows loaded\n", "3 rows loaded\n"),
        ("", "3 4 things\nx\n"),
        ("Benchmark results\n", "\nrows 10\t20 items\nBenchmarkSort starts\n"),
        ("", "\nFAIL safe is on\nok 3 rows\n"),
    ],
)
def test_what_a_go_benchmark_prints_changes_nothing(compare, before, between):
    def noisy(times):
        return go(times).replace("BenchmarkSort-2   \t", f"{before}BenchmarkSort-2   \t{between}")

    assert compare(noisy(SAME), noisy(SAME | {"sort": [5 * t for t in USUAL]}))[0] == 1
    assert compare_files("old", "new").to_frame()["change"].tolist() == pytest.approx([0, 4])


@pytest.mark.parametrize("tool", ["asv", "vitest", "pytest"])
@pytest.mark.parametrize("failures", [1, 6])
def test_a_benchmark_that_failed_in_any_new_run_never_passes(compare, tool, failures):
    broken = SAME | {"sort": [None] * failures + USUAL[failures:]}
    code, said = compare(TOOLS[tool](SAME), TOOLS[tool](broken))
    assert (code, "may have failed" in said, "fail" in said) == (3, tool == "pytest", True)


def test_failed_entries_of_other_tools_never_pass(compare):
    broken = dotnet(SAME)
    for name in "B-report-brief.json", "B-report-full.json":
        broken[name]["Benchmarks"][1] |= {"Statistics": None, "Measurements": []}
    assert compare(dotnet(SAME), broken)[0] == 3
    text = "Benchmark 1: a\n  Time (mean ± s): 1.0 ms\nBenchmark 2: b\n  Time (mean ± s): 1.0 ms\n"
    assert compare(dotnet(SAME) | {"a.txt": text * 6}, dotnet(SAME) | {"a.txt": text * 6})[0] == 0
    for last in "Benchmark 1: a\nError: ...", text + "  Warning: Ignoring non-zero exit code.":
        assert compare({}, text * 6 + last)[0] == 3


def test_googles_counters_are_values_and_its_skips_are_no_failures(compare):
    def side(peak):
        files = each_run("{}.json", lambda run: google(run, max_bytes_used=peak))(SAME)
        files["0.json"]["benchmarks"].append({"name": "gpu", "skipped": True, "real_time": 0})
        return files

    code, said = compare(side(10), side(10))
    assert (code, "Skipped: gpu." in said, "failed run" in said) == (0, True, False)
    assert compare({}, side(50))[1].startswith("Regression: parse (max_bytes_used) rose, +400")


def test_a_folder_is_accounted_for_and_a_file_that_is_not_whole_is_never_passed_over(compare):
    files = each_run("deep/er/{}.json", google)(SAME)
    others = {"README": "Read me", "machine.json": {"cpu": 1}, ".ipynb_checkpoints/0.json": "{"}
    code, said = compare(files, files | others)
    assert (code, "Read 6 old files and 6 new files. Passed over 2 files" in said) == (0, True)
    assert "README and machine.json" in said
    assert compare({}, {"killed.json": ""})[0] == 3
    code, said = compare({}, {"killed.json": '{"benchmarks": [{"name": "a"'})
    assert (code, "killed.json, line 1" in said, "cut off" in said) == (2, True, True)
    Path("new/killed.json").unlink()
    assert compare(each_run("other/{}.json", google)({"zip": USUAL}), {})[0] == 3
    assert "is on both sides" in str(compare_files(".", "new"))


def test_go_output_that_stops_between_packages_or_skips_a_parent_never_passes(compare):
    second = go({"sort/big": USUAL}).replace("ex/m", "ex/n")
    code, said = compare(go({"parse": USUAL}) + second, go({"parse": USUAL}))
    assert (code, "nothing of the package ex/n" in said) == (3, True)
    code, said = compare({}, go({"parse": USUAL}) + "--- SKIP: BenchmarkSort\nPASS\n")
    assert (code, "skipped BenchmarkSort/Big-2" in said) == (3, True)


def test_a_log_is_read_whole_through_its_times_colours_and_other_lines(compare):
    def log(time):
        rust = "".join(criterion_text({"\x1b[32mzip\x1b[0m": time * t}) for t in USUAL)
        return '{"level": "info"}\n' + go(SAME) + rust

    def stamped(text):
        return re.sub(r"(?m)^(?=.)", "2030-01-02T03:04:05.678Z ", text)

    for dress in str, stamped:
        code, said = compare(dress(log(1)), dress(log(2)))
        assert (code, "zip rose, +100.0%" in said, "Read 1 old file " in said) == (1, True, True)
        assert "ex/n did not build" in compare({}, dress(log(1) + "FAIL\tex/n [build failed]\n"))[1]
    logs = (go(SAME) + criterion_text({"zip": time}) for time in (1, 2))
    commands = (f"printf %s {shlex.quote(text)}" for text in logs)
    assert "zip rose" in str(regression.compare(*commands, metric=True, false_alarm=0.05))


def test_runs_that_were_appended_to_one_file(compare):
    def log(write, sorts):
        runs = ({"parse": t} | ({"sort": t} if n < sorts else {}) for n, t in enumerate(USUAL))
        return "".join(map(write, runs))

    for write in hyperfine_csv, criterion_text:
        assert compare(log(write, 6), log(write, 6))[0] == 0
    assert "some of the new results lack sort" in compare({}, log(criterion_text, 5))[1]
    assert compare({}, log(criterion_text, 6) + "\nerror: bench failed\n")[0] == 3


@pytest.mark.parametrize("write", [jmh_csv, hyperfine_csv])
def test_a_title_above_a_tools_csv_changes_nothing(write):
    plain, titled = (StringIO(top + write({"parse": 2})) for top in ("", "Tuesday\n\n"))
    (row,) = compare_files(plain, titled).to_frame().itertuples()
    assert (row.old, row.new) == pytest.approx((0.002, 0.002))


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("log.jsonl", '{"a": 1}\n{"a": 2}\n', 0),
        ("parts.json", '{"schema_version": "1.6"}', 0),
        ("run.log", "Benchmark\t started", 0),
        ("9.json", "\0" * 9, 3),
        ("9.json", "{\n ", 2),
        ("9.json", '{"commit_info": {"id": "a"}, "benchmarks": []}', 3),
    ],
    ids=range(6),
)
def test_other_files_are_passed_over_and_lost_results_are_not(compare, name, content, code):
    assert compare(TOOLS["pytest"](SAME), TOOLS["pytest"](SAME) | {name: content})[0] == code


def test_copies_of_one_run_are_one_process(compare):
    copies = each_run("{}/a.json", google)({"parse": [2] * 6})
    code, said = compare(copies, copies)
    assert (code, "Read 1 old file " in said) == (3, True)


def test_a_file_that_is_passed_over_does_not_make_up_for_a_missing_one(compare):
    files = each_run("{}.json", google)(SAME)
    assert compare(files | {"zip.json": google({"zip": 1}), "README": "Hello"}, files)[0] == 3


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Benchmark\ttime", "BenchmarkA\t{}"),
        ("name,value (ms)", "rate_limiter,{}"),
        ("name,run_id,time", "a,{0},{0}"),
        ("name,time,success", "a,{},1"),
        ("name,time,error", "a,{},"),
        ("name,min,time_ms", "a,1,{}"),
        ("name,time (ms)\n,(ms)", "a,{}"),
    ],
)
def test_ordinary_tables(compare, header, row):
    code, said = compare(rows(header, row, 1), rows(header, row, 1.25))
    assert (code, "rose, +25.0%" in said, ") (" in said) == (1, True, False)


def test_the_least_time_is_not_taken_for_minutes(compare):
    code, said = compare(*[rows("name,min,mean", "a,1,{}", 1)] * 2)
    assert (code, "has no value column" in said) == (2, True)


@pytest.mark.parametrize(
    ("header", "good", "bad"), [("state", "ok", "fail"), ("error", "", "oops")]
)
def test_advice_on_a_column_of_failures_keeps_quick_failures_from_a_pass(
    compare, header, good, bad
):
    def sides(header, *words):
        return (rows(f"name,time,{header}", "a,{}," + word, 1) for word in words)

    code, said = compare(*sides(header, good, bad))
    assert (code, "head it 'status'" in said) == (2, True)
    assert "no successful run" in compare(*sides("status", "passed", "failed"))[1]


def test_results_of_several_commits_are_not_one_new_version(compare):
    files = TOOLS["asv"](SAME)
    code, said = compare(files, files | {"b.json": asv({"parse": 2}, "b" * 40)})
    assert (code, "of 2 commits (aaaaaaaa and bbbbbbbb)" in said) == (3, True)


def rows(header, row, scale):
    return header + "\n" + "".join(row.format(scale * t) + "\n" for t in USUAL)


@pytest.mark.parametrize(
    ("header", "row", "mended", "mended_row"),
    [
        ("name,time,size", "a,{1},{2}", "name,time", "a/{3},{1}"),
        ("name,value,total", "a,1024,{1}", "name,note,value (s)", "a,1024,{1}"),
        ("name,time,rounds", "a,{4},{2}", "name,time,note", "a,{1},{2}"),
        ("name,time,host", "a,{1},{2}", "name,time,note", "a,{1},{2}"),
        ("function,time", "a,{1}", "name,time", "a,{1}"),
    ],
    ids=["parameter", "measurement", "rounds", "no matter", "no name"],
)
def test_advice_on_another_column_leads_to_the_slowdown(compare, header, row, mended, mended_row):
    def side(header, row, scale):
        cells = [(0, scale * t, n, n, n * scale * t) for t in USUAL for n in (1, 9)]
        return "\n".join([header, *(row.format(*each) for each in cells)])

    code, said = compare(side(header, row, 1), side(header, row, 1.25))
    assert (code, "delete" in said, "head it 'note'" in said) == (2, False, True)
    code, said = compare(side(mended, mended_row, 1), side(mended, mended_row, 1.25))
    assert (code, "+25.0%" in said) == (1, True)


def test_a_row_of_units_counts_and_tests_are_sent_to_conclude(compare):
    old, new = rows("name,time\n-,[s]", "a,{}", 1), rows("name,time\n,ms", "a,{}", 1250)
    assert "a rose, +25.0%" in compare(old, new)[1]
    Path("a.xml").write_text("<testsuite><testcase name='a'/></testsuite>")
    with pytest.raises(ValueError, match="give it to howsure conclude"):
        compare_files("a.xml", "a.xml")


def test_two_processes_against_thousands_have_their_exact_p_value(compare):
    old = np.linspace(1, 2, 3600)
    assert rank_test(old, [3, 4])[0] == pytest.approx(2 / math.comb(3602, 2))
    many = "".join(f"b{n},1\nb{n},2\n" * 2 for n in range(20))  # so that 0.014 is not enough
    sides = ("".join(f"a,{t}\n" for t in side) for side in (old, [3, 4]))
    assert compare(*(f"name,time\n{side}{many}" for side in sides))[0] == 1


@pytest.mark.parametrize("few", [[3, 40], [900, 2500], [10, 700, 1500], [2900, 3300, 3590]])
def test_a_few_against_many_is_close_to_exact_and_never_surer(few):
    old, new = list(range(3600)), [place - 0.5 for place in few]
    pairs = min(sum(few), 3600 * len(few) - sum(few))
    ways = np.ones(pairs + 1, dtype=object) * (np.arange(pairs + 1) == 0)
    for n in range(1, len(few) + 1):  # the Gaussian binomial coefficient, in whole numbers
        ways[3600 + n :] -= ways[: max(0, pairs + 1 - 3600 - n)].copy()
        for place in range(n, pairs + 1):
            ways[place] += ways[place - n]
    exact = 2 * Fraction(int(ways.sum()), math.comb(3600 + len(few), len(few)))
    assert exact * (1 - 1e-9) <= rank_test(old, new)[0] < 1.03 * exact
    assert rank_test(old, new)[1] == (stats.mannwhitneyu(new, old).statistic > 1800 * len(few))
