import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner
from processes import ended

from howsure.cli import main


def howsure(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--total 2,000 --share 1%", "Backtest 277 of the 2,000 checks."),
        ("--total 1e6 --broken 20 --miss 0.05", "Backtest 139,108 of"),
        ("--total 2000 --sample 277 --found 3", "at most 53 are broken"),
    ],
)
def test_size(words, said, tmp_path):
    result = howsure("size", *words.split(), "--plot", tmp_path / "size.svg")
    assert result.exit_code == 0
    assert said in result.output
    assert "<svg" in (tmp_path / "size.svg").read_text()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--total 2000", "Give one of"),
        ("--total 2000 --share 1% --found 2", "Give one of"),
        ("--total many --share 1%", "--total is 'many'"),
        ("--total 10.000 --share 1%", "type 10 or 10000"),
        ("--total 2000 --share 1", "type 1% or 100%"),
        ("--total 10 --broken 11", "--broken is 11; give at most 10"),
        ("--total 10 --broken 1 --miss 5", "For 5%, write 0.05"),
        ("--total 10 --broken 1 --plot absent/size.png", "a folder that exists"),
    ],
)
def test_wrong_input_gets_a_message(words, said):
    result = howsure("size", *words.split())
    assert result.exit_code == 2
    assert said in result.output


def test_the_notebooks_are_copied_out_and_never_overwrite(tmp_path):
    (tmp_path / "00_start.ipynb").write_text("mine")
    assert "Left your own 00_start.ipynb" in howsure("notebooks", tmp_path).output
    assert (tmp_path / "00_start.ipynb").read_text() == "mine"
    assert (tmp_path / "data/generated_die_rolls.csv").is_file()
    assert "Copied 0 files" in howsure("notebooks", tmp_path).output


def test_bisect_and_its_exit_codes(repo):
    commits = [repo.commit(f"Set {n}", {"n": str(10 if n < 3 else 20)}) for n in range(6)]
    start = ["bisect", "--repo", repo.path, "main~5", "main"]
    for command in ["--", "grep", "-q", "10", "n"], ["--metric", "cat n | cat"]:
        result = howsure(*start, *command)
        assert (result.exit_code, result.output.split()[-1]) == (0, commits[3])
    assert howsure(*start, "true").exit_code == 3
    said = "--rarest is 0.01; it is not an option of plain bisection"
    assert said in howsure(*start, "--rarest", "1%", "true").output
    assert howsure(*start, "no-such-program").exit_code == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_bisection_leaves_nothing_behind(repo, tmp_path, number):
    repo.commit("One"), repo.commit("Two")
    (temporary := tmp_path / "temporary").mkdir()
    mark = tmp_path / "pid"
    job = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "howsure",
            "bisect",
            "main~",
            "main",
            f"sleep 99 & echo $! > {mark}; wait",
        ],
        cwd=repo.path,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (mark.exists() and mark.read_text().endswith("\n")):
        assert job.poll() is None
        time.sleep(0.02)
    sleeper = psutil.Process(int(mark.read_text()))
    job.send_signal(number)
    assert job.communicate(timeout=60)[1].startswith("Interrupted. The runs so far are in ")
    assert job.returncode == 130
    assert ended(sleeper)
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("error", [IndexError("odd"), MemoryError(), EOFError(), GeneratorExit()])
def test_no_crash_exits_as_a_regression_does(monkeypatch, error):
    def crash(*words, **options):
        raise error

    monkeypatch.setattr("howsure.sizing.recommend", crash)
    result = howsure("size", "--total", 10, "--broken", 1)
    assert (result.exit_code, type(error).__name__ in result.stderr) == (2, True)


@pytest.mark.parametrize("words", ["--help", "size --total 10 --broken 1"])
def test_a_closed_pipe_is_an_error(words):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        command = [sys.executable, "-m", "howsure", *words.split()]
        assert subprocess.run(command, stdout=pipe, stderr=pipe).returncode == 2
