"""Other tools' output as a trial's values, and the way from a pull request to its culprit."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from howsure import bisection, regression
from howsure.cli import main

GO = """goos: linux
pkg: example.com/shop
BenchmarkEncode-2 \t 100\t 900 ns/op\t 0 allocs/op
BenchmarkDecode-2 \t 100\t {0}00 ns/op\t 0 allocs/op
BenchmarkDecode-2 \t 100\t {0}00 ns/op\t 0 allocs/op
PASS
ok  \texample.com/shop\t1.204s
"""
HYPERFINE = """Benchmark 1: ./decode {0}
  Time (mean ± \N{GREEK SMALL LETTER SIGMA}):      {0}.0 ms ±   0.4 ms    [User: 38.1 ms]
  Range (min … max):    39.4 ms …  70.8 ms    10 runs
"""
PYTEST = '{{"benchmarks": [{{"fullname": "a.py::test_it[x y]", "stats": {{"median": {0}}}}}]}}'
BENCH = "import shop, howsure.regression as r\nr.track('n', 1)\nr.track('a size', shop.N, unit='B')"
QUICK = "--false-alarm", "5%", "--miss", "20%", "--rare", "none"


def howsure(*words):
    return CliRunner().invoke(main, [*map(str, words)])


def printing(text):
    return ["printf", "%s", text]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (GO, "BenchmarkDecode-2"),
        (HYPERFINE, "time"),
        ("collected 1 item\n" + PYTEST + "\n1 passed in 0.31s", "a.py::test_it[x y]"),
        ("name;time (ms)\nparse;{0}\nsort;7\ntotal 5", "parse"),
    ],
    ids=["go", "hyperfine", "pytest-benchmark", "table"],
)
def test_every_benchmark_that_a_command_prints_is_a_value(text, name):
    old, new = (printing(text.format(n)) for n in (40, 60))
    result = regression.compare(old, new, metric=True, rare=None, false_alarm=0.05)
    assert result.verdicts.pop(name) == "increase"
    assert {v for key, v in result.verdicts.items() if key != name} <= {"within tolerance"}
    assert result.to_frame().set_index("name")["change"][name] == pytest.approx(0.5)
    assert "read from the line" not in str(result)


def test_a_benchmark_in_the_first_of_several_megabytes_is_not_lost():
    command = f"printf %s {shlex.quote(GO.format(40))}; seq -f 'chatter %g' 200000"
    assert len(regression.compare(command, command, metric=True, max_runs=2).verdicts) == 4


@pytest.mark.parametrize(
    ("pattern", "number"), [("took", 0.04), (r"took \d+", 0.04), (r"(\d+) files", 12), ("ms", 0.04)]
)
def test_the_line_that_was_read_is_shown_and_a_pattern_chooses_another(pattern, number):
    command = printing('{"results": 1}\nrun 7 took 40 ms for 12 files\ndone in 3')
    result = regression.compare(command, command, metric=True, metric_pattern=pattern, max_runs=2)
    assert result.to_frame()["old"][0] == number
    assert "“run 7 took 40 ms for 12 files”" in str(result)


def test_a_results_file_is_each_runs_own_and_the_users_is_put_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out.txt").write_text("mine")
    old, new = (f"printf %s {shlex.quote(GO.format(n))} >> out.txt" for n in (40, 60))
    result = regression.compare(old, new, results="out.txt", rare=None, false_alarm=0.05)
    assert result.to_frame()["new"][2] == pytest.approx(6e-6)
    with pytest.raises(ValueError, match=r"new version failed: it did not write out\.txt"):
        regression.compare(old, "true", results="out.txt")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", "mine")]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (GO.format(1) + "--- FAIL: BenchmarkSort\n", {"metric": True}, "'BenchmarkSort' failed"),
        ("name,time\na,slow", {"metric": True}, "its output, row 2"),
        ("took 5", {"metric_pattern": "("}, "give a regular expression"),
        ("took 5", {"metric_pattern": "cost"}, "no number on a line that matches 'cost'"),
        ("run 3 took N/A", {"metric_pattern": "took"}, "no number at or after 'took'"),
        ("5 passed in 0.05s", {"metric": True}, "add --benchmark-json"),
        ("PASS\nok  \tex/m\t0.005s", {"metric": True}, "make -bench match"),
        ("", {"results": "."}, "name a plain file"),
        ("", {"results": "out", "executor": ThreadPoolExecutor(1)}, "would overwrite"),
    ],
)
def test_what_cannot_be_read_is_an_error(text, options, message):
    with pytest.raises(ValueError, match=message):
        regression.compare(printing(text), printing(text), **options)


def test_commands_go_on_from_earlier_runs_only_in_a_named_journal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "compare", "--commands", "echo 1", "echo 1.0", "--metric", "--max-runs"
    assert howsure(*words, 4).exit_code == 3
    assert "earlier call" not in howsure(*words, 8).output
    howsure(*words, 4, "--journal", "runs")
    assert "4 of the runs are from an earlier" in howsure(*words, 8, "--journal", "runs").output


@pytest.fixture
def history(repo):
    """Six commits, of which the fourth makes everything half as large again."""
    for place in range(6):
        n = 60 if place >= 3 else 40
        texts = {"go.txt": GO, "hyperfine.txt": HYPERFINE, "pytest.json": PYTEST}
        files = {name: text.format(n) for name, text in texts.items()}
        repo.commit(
            f"Change {place}", files | {"lib/shop.py": f"N = {n}", "log": f"n {n} ms\nend 1"}
        )
    return repo


@pytest.mark.parametrize(
    "how",
    [
        ["--pythonpath", "lib"],
        ["--metric", "--command", "cat go.txt"],
        ["--results", "out", "--setup", "cp pytest.json built", "--command", "cp 'built' out"],
        ["--metric-pattern", "^n ", "--command", "cat log"],
    ],
    ids=["script", "printed", "results", "pattern"],
)
def test_a_failure_prints_a_command_that_finds_the_commit(history, how, tmp_path, monkeypatch):
    history.write({"bench/benchmarks.py": BENCH})  # No commit has it.
    inside = "--command" in how
    monkeypatch.chdir(history.path / "lib" if inside else tmp_path)
    ends = (
        history.git("rev-parse", "--short=8", "HEAD~5"),
        history.git("rev-parse", "--short=8", "HEAD"),
    )
    failed = howsure(
        "compare", "HEAD~5", "main", *QUICK, *how, *["--repo", history.path] * (not inside)
    )
    assert failed.exit_code == 1
    assert "Compared HEAD~5 ({}) with main ({}).".format(*ends) in failed.output
    (command,) = re.findall(r"^ +howsure (bisect .*)", failed.output, re.MULTILINE)
    found = howsure(*shlex.split(command))
    assert (found.exit_code, found.output.split()[-1]) == (0, history.git("rev-parse", "HEAD~2"))


def test_bisection_reads_the_same_formats_and_says_what_it_read(history):
    def search(command, **options):
        return str(bisection.bisect_git(history, "HEAD~5", "HEAD", command, metric=True, **options))

    assert "from 40 to 60 ms" in search("cat hyperfine.txt")
    assert "from 4,000 to 6,000 ns/op" in search("grep -v Encode go.txt")
    assert "read from the line “end 1”" in search("tail -1 log")
    with pytest.raises(ValueError, match="several numbers"):
        search("cat log")
    assert "no value 'Decode', only 'BenchmarkEncode-2'" in search("cat go.txt", value="Decode")
    with pytest.raises(ValueError, match="name one of the command's values"):
        search("cat go.txt")


def test_sides_with_the_same_content_are_said_to_be_so_and_neighbours_need_no_search(history):
    history.write({"bench/benchmarks.py": BENCH})
    same = str(regression.compare_revisions(history, pythonpath="lib", max_runs=2))
    assert same.startswith("Both sides have the same content")
    assert re.search(r"Compared main \((\w{8})\) with the working tree \(on \1\)", same)
    words = "--repo", history.path, *QUICK, "--metric", "--command", "cat go.txt", "--json"
    next_door = json.loads(howsure("compare", "HEAD~3", "HEAD~2", *words).output)["sentence"]
    assert next_door.startswith("Regression")
    assert "bisect" not in next_door


def test_a_jobs_own_outputs_do_not_stop_it_from_resuming(history, monkeypatch):
    monkeypatch.chdir(history)
    words = "compare", "--tolerance", "5%", "--command", "tail -1 log", "--metric", "--max-runs"
    outputs = "--journal", "my runs[1].jsonl", "--report", "speed.md"
    assert howsure(*words, 4, *outputs).exit_code == 3
    again = howsure(*words, 8, *outputs).stdout
    assert again.startswith("Both sides have the same content")
    assert "4 of the runs are from an earlier call" in again


def test_a_rate_that_is_named_before_its_number_is_better_when_higher():
    old, new = "echo Requests/sec: 1000", "echo Requests/sec: 500"
    result = regression.compare(old, new, metric=True, rare=None, false_alarm=0.05)
    assert result.outcome == "regression"


@pytest.mark.parametrize("options", [{}, {"k": 0.05}])
def test_a_gate_in_a_test_suite_fails_when_it_has_no_answer(history, options):
    with pytest.raises(AssertionError, match="Inconclusive"):
        regression.test(history, command="true", max_runs=2, **options)


def test_tolerances_on_the_command_line():
    words = (
        "compare",
        "--metric",
        "--commands",
        *(shlex.join(printing(GO.format(n))) for n in (40, 44)),
    )
    assert howsure(*words, *QUICK).exit_code == 1
    assert howsure(*words, *QUICK, "--tolerance", "BenchmarkDecode=50%").exit_code == 0
    for wrong, said in (("0%", "--tolerance is 0"), ("1", "1% or 100%"), ("none", "give k to")):
        result = howsure(*words, "--tolerance", wrong)
        assert (result.exit_code, said in result.output) == (2, True)
