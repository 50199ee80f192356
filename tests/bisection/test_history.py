"""Reading stored histories, and the command from a scan to the commits."""

import json
import shlex
from io import StringIO

import histories
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from howsure import bisection
from howsure.cli import main


def rows(source, *columns, **options):
    history = bisection.read_history(StringIO(source) if type(source) is str else source, **options)
    return history[[*(columns or ["commit", "benchmark", "value"])]].fillna(-1).values.tolist()


def howsure(*words):
    return CliRunner().invoke(main, [*map(str, words)])


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("sha,name,value\nb,x,1\na,x,n/a", [["b", "x", 1], ["a", "x", -1]]),
        (
            "commit,date,value\nb,2024-02-01,1\na,2024-01-01,2",
            [["a", "value", 2], ["b", "value", 1]],
        ),
        (
            "date;load\n2024-02-01;1,5\n2024-01-01;2",
            [["2024-01-01", "load", 2], ["2024-02-01", "load", 1.5]],
        ),
        (
            "revision,timestamp,value\nb,1700000009,1\na,1700000000,2",
            [["a", "value", 2], ["b", "value", 1]],
        ),
        ("build,value\n10,1\n9,2", [["9", "value", 2], ["10", "value", 1]]),
        (
            "commit,sort (1),sort (2),author\na,1,2,Kim",
            [["a", "sort (1)", 1], ["a", "sort (2)", 2]],
        ),
        ("commit,x,y\n,ms,s\na,500,2", [["a", "x (ms)", 0.5], ["a", "y (s)", 2]]),
        ("commit,x,x (2)\na,1,2", [["a", "x", 1], ["a", "x (2)", 2]]),
        ("commit,sort (big) (ms)\na,500", [["a", "sort (big) (ms)", 0.5]]),
        ("commit,date,x,y\na,2024-01-01,1,2", [["a", "x", 1], ["a", "y", 2]]),
        ("commit,benchmark,p50,p99\na,x,1,2", [["a", "x p50", 1], ["a", "x p99", 2]]),
        ("commit,benchmark,time (ms)\na,x,500", [["a", "x", 0.5]]),
        ("commit,value,status\na,1,ok\nb,0,failed", [["a", "value", 1], ["b", "value", -1]]),
        (
            "commit,name,value,unit\na,x,500,ms\na,x,2,kB\nb,x,1,s",
            [["a", "x", 0.5], ["a", "x (B)", 2000], ["b", "x", 1]],
        ),
    ],
)
def test_tables(table, expected):
    assert rows(table) == expected


def test_a_column_that_tells_rows_apart_is_part_of_the_name():
    lines = [f"{c},x,{os},{c}{os},1" for c in "abc" for os in ("mac", "bsd")]
    history = bisection.read_history(StringIO("\n".join(["commit,name,os,job,value", *lines])))
    assert history["benchmark"].unique().tolist() == ["x os=mac", "x os=bsd"]
    assert "Not used: the column 'job'" in str(bisection.scan(history))


def test_units_say_which_way_is_better():
    table = "commit,a (ms),b (MB/s),throughput,time\n1,1,1,1,1"
    assert rows(table, "higher_is_better") == [[False], [True], [-1], [False]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,value\nx,1", "has no commit column.*A date will do too"),
        ("commit,value\na,1\nb,fast", "row 3: the value is 'fast'"),
        ("commit,x,y (kB)\na,1,5 ms", "row 2: the y .kB. is '5 ms'"),
        ("commit,value\na,1\n,2", "row 3: the commit is empty"),
        ("date,value\n01/02/2024,1\n02/01/2024,1", "changes the order"),
        ("commit,author\na,Kim", "no column of numbers"),
        ("commit,x,x\na,1,2", "two columns headed 'x'"),
        ('window.BENCHMARK_DATA = {"entries": {"s": [{', "cut off"),
        ('window.BENCHMARK_DATA = {"entries": {"s": [{}]}}', "not as github-action-benchmark"),
        ('window.BENCHMARK_DATA = {"entries": {}}', "holds no benchmark's results"),
    ],
)
def test_bad_files_name_their_fault(table, message):
    with pytest.raises(ValueError, match=message):
        rows(table)


def test_data_js():
    def entry(commit, date, tool, value, unit):
        benches = [{"name": "fib", "value": value, "unit": unit}]
        return {"commit": {"id": commit}, "date": date, "tool": tool, "benches": benches}

    suites = {
        "Go": [entry("b", 2000, "go", 2e9, "ns/op\t 0 B/op")],
        "Own": [entry("a", 1000, "customBiggerIsBetter", 7, "points")],
    }
    text = f"window.BENCHMARK_DATA = {json.dumps({'entries': suites})};\n"
    assert rows(text, "commit", "benchmark", "value", "higher_is_better") == [
        ["a", "Own.fib", 7, True],
        ["b", "Go.fib", 2, False],
    ]


def test_an_asv_folder_goes_by_date_and_keeps_machines_apart(tmp_path):
    for machine, commit, date, value in ("m", "a", 9, None), ("m", "b", 1, [2]), ("n", "b", 1, [3]):
        (folder := tmp_path / machine).mkdir(exist_ok=True)
        (folder / "machine.json").write_text(json.dumps({"machine": machine}))
        about = {"commit_hash": commit, "date": date, "params": {"machine": machine}}
        results = {"result_columns": ["result"], "results": {"time_x": [value]}}
        (folder / f"{commit}.json").write_text(json.dumps(about | results))
    assert rows(tmp_path) == [
        ["b", "time_x [m]", 2],
        ["b", "time_x [n]", 3],
        ["a", "time_x [m]", -1],
    ]
    assert not bisection.scan(bisection.read_history(tmp_path)).answer.verbatim


@pytest.mark.parametrize(
    ("name", "last"),
    [("run{}.txt", "run29"), ("run{}/go/out.txt", "run29"), ("{0}-abcdef{0}.txt", "abcdef29")],
)
def test_a_folder_of_saved_results_with_one_that_broke(tmp_path, name, last):
    for build in range(30):
        (path := tmp_path / name.format(build)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"BenchmarkX-2 \t 100 \t {500 + build % 3} ns/op\nPASS\nok \tshop\t1s\n")
    (tmp_path / "README.md").write_text("Our results")
    assert rows(tmp_path, "commit")[-1] == [last]
    done = howsure("scan", tmp_path)
    assert (done.exit_code, "README.md" in done.output) == (0, True)
    (path := tmp_path / name.format(30)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("Killed\n")
    done = howsure("scan", tmp_path)
    assert (done.exit_code, "in no known format" in done.output) == (3, True)


def test_a_page_does_not_name_hyperfines_commands(tmp_path):
    for build in range(3):
        results = [{"command": f"get --key {key}", "times": [1]} for key in ("SECRET", "other")]
        (tmp_path / f"{build}.json").write_text(json.dumps({"results": results}))
    done = howsure("scan", tmp_path, "--report", tmp_path / "page.md")
    assert "SECRET" in done.output
    assert "SECRET" not in (tmp_path / "page.md").read_text()


def test_a_repository_puts_parents_first_and_leaves_out_what_it_lacks():
    parents = histories.tangled(40, 1)
    repo, hashes = histories.build(parents)
    repo.git("tag", "v1", hashes[0])
    names = ["v1", *(commit[:9] for commit in hashes[1:])]
    table = "commit,value\n" + "".join(f"{name},1\n" for name in [*names[::-1], "0123abc"])
    history = bisection.read_history(StringIO(table), repo=repo, branch="c39")
    order = history["commit"].tolist()
    for commit, above in zip(hashes, parents, strict=True):
        assert all(order.index(hashes[parent]) < order.index(commit) for parent in above)
    found = bisection.scan(history)
    assert found.outcome == "inconclusive"
    assert "Left out 1 commit that c39 lacks: 0123abc" in str(found)
    with pytest.raises(ValueError, match="lacks the commits"):
        rows("commit,value\n0123abc,1", repo=repo, branch="c39")


def test_a_shallow_clone_does_not_cut_the_history_short(tmp_path, monkeypatch):
    repo, commits = histories.build([[], *([commit] for commit in range(29))])
    repo.git("clone", "--depth=3", "--branch=c29", f"file://{repo.path}", str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    pd.DataFrame({"commit": commits, "value": 5}).to_csv("h.csv", index=False)
    assert "in 30 builds" in howsure("scan", "h.csv").output
    assert "with its whole history" in howsure("scan", "h.csv", "--repo", ".").output


def test_the_printed_commands_find_both_planted_commits(tmp_path, monkeypatch):
    repo, commits = histories.build([[], *([commit] for commit in range(200))])
    repo.git("checkout", "c200")
    monkeypatch.chdir(repo)
    # The noise is the next line of a list, so that the test repeats.
    noise = np.random.default_rng(1).integers(-15, 16, 2000)
    (tmp_path / "noise").write_text("".join(f"{each}\n" for each in noise))
    (bench := tmp_path / "my bench.sh").write_text(
        'cd "$(dirname "$0")"; echo >> runs; time=$((1000 + $(sed -n "$(wc -l < runs)p" noise)))\n'
        'cd "$OLDPWD"; for slow in has73 has136; do [ -e $slow ] && time=$((time + 200)); done\n'
        'printf "name,value,unit\\nopen file,$time,ms\\nidle,5,ms\\n"\n'
    )
    (saved := tmp_path / "saved").mkdir()
    for commit in commits[::10]:
        repo.git("checkout", commit)
        printed = repo.git("-c", f"alias.bench=!sh {shlex.quote(str(bench))}", "bench")
        (saved / f"{commit}.csv").write_text(printed)
    done = howsure("scan", saved, "--", "sh", bench)
    assert done.exit_code == 1
    assert done.output.count("one of the 10 commits") == 2
    lines = [shlex.split(line) for line in done.output.splitlines() if "howsure bisect" in line]
    named = [howsure(line[1], "--seed", 1, *line[2:]).output.split()[-1] for line in lines]
    assert named == [commits[73], commits[136]]


def test_exit_codes_and_options(tmp_path):
    values = np.repeat([100, 120], 30) + np.arange(60) % 3
    pd.DataFrame({"build": range(60), "x_ms": values}).to_csv(
        path := tmp_path / "h.csv", index=False
    )
    for words, code in [
        (["--plot", tmp_path / "h.png", "--report", tmp_path / "h.md"], 1),
        (["--higher-is-better", "x_ms"], 0),
        (["--last", "25"], 0),
        (["--last", "5"], 3),
        (["--last", "0"], 2),
        (["--repo", tmp_path], 2),
        ([path], 2),
    ]:
        done = howsure("scan", path, *words)
        assert (done.exit_code, "howsure bisect" in done.output) == (code, False), done.output
    assert "Which commits moved it?" in (tmp_path / "h.md").read_text()


def test_the_published_histories_are_read(outside):
    for path, commits, benchmarks, rows in [
        ("django-asv/results", 3, 66, 197),
        ("django-asv/history.csv", 400, 12, 4800),
        ("nyrkio/rocksdb.csv", 11, 24, 2376),
        ("nyrkio/tigerbeetle.csv", 365, 6, 2190),
    ]:
        history = bisection.read_history(outside / "histories" / path)
        assert history[["commit", "benchmark"]].nunique().tolist() == [commits, benchmarks]
        assert len(history) == rows
