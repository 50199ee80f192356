"""Real repositories and real processes. The values are counts, so that nothing here can flake."""

import json
import os
import signal
import subprocess
import sys
import time
import warnings

import psutil
import pytest
from click.testing import CliRunner
from processes import ended

from howsure import regression
from howsure.cli import main

BENCH = "from howsure import regression\nimport shop\nregression.track('size', shop.SIZE)\n"
QUICK = {"false_alarm": 0.05, "k": 0.1, "lower_is_better": "*"}


@pytest.fixture
def shop(repo):
    repo.commit("Start", {"src/shop/__init__.py": "SIZE = 100", "bench/benchmarks.py": BENCH})
    return repo


def howsure(*words):
    return CliRunner().invoke(main, ["compare", *map(str, words)])


def test_a_regression_in_untracked_files_fails_a_real_pytest_and_touches_nothing(shop):
    shop.write(
        {
            "src/shop/__init__.py": "from shop.fresh import SIZE",
            "src/shop/fresh.py": "SIZE = 110",
            "test_speed.py": "import howsure.regression as r\ndef test(): r.test(false_alarm=0.5)",
        }
    )

    def files():
        return {path: path.read_bytes() for path in shop.path.rglob("*") if path.is_file()}

    before = files()
    run = subprocess.run(
        [
            sys.executable,
            "-B",
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            shop.path / "test_speed.py",
        ],
        cwd=shop.path.parent,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "size rose, +10.0%" in run.stdout
    with open(run.stdout.split("Figure: ")[1].split()[0], "rb") as figure:
        assert figure.read(4) == b"\x89PNG"
    assert files() == before


def test_no_change_is_quiet_and_a_decrease_is_news_on_a_branch_called_master(shop):
    shop.git("branch", "--move", "master")
    options = {"command": "cat src/shop/__init__.py", "metric": True, **QUICK}
    with warnings.catch_warnings(action="error"):
        assert regression.test(shop, **options).verdicts == {"value": "no change"}
    shop.write({"src/shop/__init__.py": "SIZE = 90"})
    with pytest.warns(UserWarning, match="value fell, -10.0%"):
        regression.test(shop, **options)


def test_both_versions_are_prepared_alike(shop, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    log = tmp_path / "log"
    shop.write(
        {
            "src/shop/__init__.py": "SIZE = 200",
            "bench/helper.py": "ONE = 1",
            "bench/benchmarks.py": f"""
import json, os, helper, shop
from howsure import regression
regression.track("same", helper.ONE)
with regression.group("costly") as wanted:
    if wanted:
        regression.track("size", shop.SIZE, unit="B", higher_is_better=True)
built = open("built").read(), os.path.exists(shop.__cached__)
print(json.dumps([len(os.getcwd()), built, hash("x")]), file=open({str(log)!r}, "a"))
""",
        }
    )
    result = regression.compare_revisions(
        shop, setup="echo -n yes > built", k=0.1, false_alarm=0.5, seed=1
    )
    assert result.verdicts == {"same": "no change", "costly/size": "increase"}
    assert result.outcome == "no regression"
    lengths, built, hashes = zip(*map(json.loads, log.read_text().splitlines()[2:]), strict=True)
    assert (len(set(lengths)), len(set(hashes))) == (1, result.runs)
    assert all(each == ["yes", True] for each in built)


def test_a_settled_group_is_skipped(tmp_path):
    script = tmp_path / "bench.py"
    script.write_text(
        "import sys\nfrom howsure import regression as r\n"
        "r.track('slow to settle', int(sys.argv[1]))\n"
        "with r.group('g') as wanted:\n"
        "    if wanted and r.needed('x'): r.track('x', 1)\n"
    )
    old, new = ([sys.executable, script, n] for n in (1, 2))
    regression.compare(old, new, k=0.1, false_alarm=1e-4, journal=tmp_path / "runs")
    records = list(map(json.loads, (tmp_path / "runs").read_text().splitlines()[2::2]))
    assert "g/x" in records[0]["old"]
    assert list(records[-1]["old"]) == list(records[-1]["new"]) == ["slow to settle"]


@pytest.mark.parametrize("installed", ["editable", "copy"])
@pytest.mark.parametrize("how", [{}, {"command": [sys.executable, "-c", "import shop"]}])
def test_an_install_that_shadows_both_versions_is_an_error(
    repo, tmp_path, monkeypatch, installed, how
):
    repo.commit("Start", {"python/shop/__init__.py": "SIZE = 1", "bench/benchmarks.py": BENCH})
    (tmp_path / "shop.py").write_text("SIZE = 1")
    monkeypatch.setenv(
        "PYTHONPATH", str(repo.path / "python" if installed == "editable" else tmp_path)
    )
    with pytest.raises(ValueError, match=r"imported shop from .* not from its own checkout"):
        regression.compare_revisions(repo, **how)
    assert regression.compare_revisions(repo, pythonpath="python", max_runs=2, **how).runs == 2


@pytest.mark.parametrize("file", ["shop/__init__.py", "shop/core.py"])
def test_a_copy_of_a_deep_or_namespace_package_is_noticed_too(repo, tmp_path, monkeypatch, file):
    repo.commit("Start", {f"packages/a/lib/{file}": "", "examples/click.py": ""})
    (tmp_path / "shop").mkdir()
    (tmp_path / file).touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    command = [
        sys.executable,
        "-c",
        f"import click, {file[:-3].replace('/', '.').removesuffix('.__init__')}",
    ]
    with pytest.raises(ValueError, match="imported shop"):
        regression.compare_revisions(repo, command=command)


@pytest.mark.parametrize("hidden", ["--assume-unchanged", "--skip-worktree"])
def test_edits_hidden_from_git_count_and_a_package_is_not_taken_for_a_benchmark_folder(
    repo, hidden
):
    script = "import benchkit, howsure.regression as r; r.track('n', benchkit.N)"
    repo.commit("Start", {"benchkit/__init__.py": "N = 1", "benchkit/perf.py": script})
    repo.git("update-index", hidden, "benchkit/__init__.py")
    repo.write({"benchkit/__init__.py": "N = 22"})
    row = regression.compare_revisions(repo, script="benchkit/perf.py", max_runs=2).to_frame()
    assert (row["old"][0], row["new"][0]) == (1, 22)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("SIZE = float('nan')", r"(?s)new version failed.*'size' is nan"),
        ("print('last words'); raise SystemExit(3)", r"(?s)new version failed.*code 3.*last words"),
        ("print('bye'); raise SystemExit", r"(?s)tracked no values.*bye"),
        ("import os; os._exit(0)", "imports are not known"),
        ("from howsure.regression import track; SIZE = 1; track('size', 2)", "'size' twice"),
    ],
)
def test_a_failed_run_names_its_version_and_shows_its_output(shop, code, message):
    shop.write({"src/shop/__init__.py": code})
    with pytest.raises(ValueError, match=message):
        regression.compare_revisions(shop)


def test_a_hang_a_failed_setup_and_a_missing_script(shop):
    with pytest.raises(ValueError, match="version failed: it ran out of time"):
        regression.compare("sleep 98", "sleep 99", timeout=0.05)
    with pytest.raises(ValueError, match=r"(?s)set-up of the old version.*no compiler"):
        regression.compare_revisions(shop, setup="echo no compiler; false")
    with pytest.raises(ValueError, match=r"There is no nowhere\.py"):
        regression.compare_revisions(shop, script="nowhere.py")


def test_the_command_line_and_its_exit_codes(shop):
    shop.commit("Grow", {"src/shop/__init__.py": "SIZE = 120"})
    size = "--repo", shop.path, "--metric", "--command", "echo $(cat src/shop/__init__.py) B"
    result = howsure("HEAD~", "HEAD", *size, "--json")
    assert result.exit_code == 1
    printed = json.loads(result.output)
    assert printed["values"][0]["change"] == pytest.approx(0.2)
    assert regression.load(printed["journal"]).runs == printed["runs"]
    assert howsure("HEAD~", "HEAD", *size, "--min-effect", "25%", "-k", "0.1").exit_code == 0
    assert howsure("--commands", "true", ":", "--max-runs", "4").exit_code == 3
    assert howsure("--commands", "true", "false").exit_code == 2
    assert "does not apply" in howsure("--commands", "true", "true", "--setup", "x").output


def test_ctrl_c_leaves_nothing_behind_and_the_same_command_resumes(shop, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    count, mark = tmp_path / "count", tmp_path / "pid"
    hang = f"echo >> {count}; if [ $(wc -l < {count}) = 13 ]; then "
    hang += f"sleep 1.1; sleep 99 & echo $! > {mark}; wait; fi; echo 1"
    command = [sys.executable, "-m", "howsure", "compare", "--metric", "--json", "--command", hang]
    command += ["--rare", "none"]
    where = {"cwd": shop.path, "env": os.environ | {"TMPDIR": str(temporary)}}
    job = subprocess.Popen(
        command, **where, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not (mark.exists() and mark.read_text().endswith("\n")):
        assert job.poll() is None
        time.sleep(0.02)
    sleeper = psutil.Process(int(mark.read_text()))
    job.send_signal(signal.SIGINT)
    assert job.wait(60) == 130
    assert ended(sleeper)
    assert not list(temporary.iterdir())
    resumed = json.loads(subprocess.check_output(command, **where))
    assert "1 pair of runs never ended" in resumed["sentence"]
    # Two warm-ups each time, less the run of the pair that was cut short before it.
    assert len(count.read_text()) == resumed["runs"] + 3


def test_track_loads_nothing_heavy_and_prints_outside_a_trial():
    code = "import sys, howsure.regression as r; r.track('a', 2, unit='s'); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.startswith("a: 2 s\n")
    assert not {"numpy", "pandas", "scipy", "matplotlib"} & set(printed.split())


def test_seconds_is_the_time_of_one_call(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    assert regression.seconds(lambda: clock.__setitem__(0, clock[0] + 1e-5)) == pytest.approx(1e-5)


@pytest.mark.parametrize(
    ("old", "new", "change"), [("390 usec", "19.5 msec", 49), ("1.25 MB/s", "500 kB/s", -0.6)]
)
def test_a_metric_is_judged_with_its_unit(old, new, change):
    result = regression.compare(f"echo {old}", f"echo {new}", metric=True)
    assert result.outcome == "regression"
    assert result.to_frame()["change"][0] == pytest.approx(change)


def test_units_that_cannot_be_converted_are_an_error():
    with pytest.raises(ValueError, match="one number has 'K' and another 'M'"):
        regression.compare("echo 980K", "echo 1.1M", metric=True)
