"""What a command says when it is stopped early, or has a command that cannot work."""

import os
import re
import signal
import sys
import time

import pytest
from click.testing import CliRunner

from howsure import bisection, sizing
from howsure.cli import main


@pytest.fixture(autouse=True)
def here(repo, tmp_path, monkeypatch):
    for number in range(8):
        repo.commit(f"Commit {number}", {"n": str(number)})
    (tmp_path / "checks.csv").write_text("id\n" + "".join(f"c{n}\n" for n in range(9)))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    monkeypatch.chdir(tmp_path)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def howsure(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


def stopping(run):
    """Shell text that interrupts us in this run."""
    return f"echo >> $LOG; [ $(wc -l < $LOG) = {run} ] && kill -INT {os.getpid()} && sleep 99; "


@pytest.mark.parametrize("name", ["backtest", "flaky", "compare", "bisect"])
def test_an_interrupt_gives_the_answer_so_far_and_its_files(name, repo, tmp_path):
    stop = stopping(3)
    words, so_far = {
        "backtest": (["checks.csv", "--old", stop + ': "$1"', "--new", "true"], "is unfinished"),
        "flaky": (["--failed", 3, "--of", 4, stop + "test 1"], "No answer: 2 of the"),
        "compare": (["--commands", "--metric", stop + "echo 1", "echo 1"], "Inconclusive"),
        "bisect": (["main~7", "main", "--repo", repo.path, stop + "grep [0-4] n"], "7 suspects"),
    }[name]
    stopped = howsure(name, *words, "--plot", "plot.svg", "--report", "report.html")
    assert stopped.exit_code == 130
    assert so_far in stopped.stdout
    assert so_far in (tmp_path / "report.html").read_text()
    assert "<svg" in (tmp_path / "plot.svg").read_text()
    assert "Interrupted. The runs so far are in" in stopped.stderr
    if name != "bisect":  # Only revisions are resumed unasked.
        words += ["--journal", re.search(r"\S+\.jsonl", stopped.stderr)[0]]
    late = howsure(name, *words, "--max-seconds", 1e-9)
    assert (late.exit_code, "The time is up" in late.stderr) == (3, True)
    resumed = howsure(name, *words)
    assert (resumed.exit_code, "Resuming the" in resumed.stderr) == (
        3 if name == "flaky" else 0,  # Typed counts earn only a ceiling.
        True,
    )


def test_a_mistyped_path_shows_at_once_and_its_runs_are_not_resumed(repo):
    command = stopping(5) + "cat tests/absent"
    words = "bisect", "main~7", "main", "--repo", repo.path, "--noisy", "--max-runs", 6, command
    stopped = howsure(*words)
    assert "same way: the command exited with code 1. It printed:\n    cat: " in stopped.stderr
    assert "starts afresh" in stopped.stderr
    assert "Resuming" not in howsure(*words).stderr


def test_a_backtest_shows_a_version_that_only_fails(capsys):
    sizing.backtest([f"check-{c}" for c in "abcd"], "true", "cat")
    said = capsys.readouterr().err
    assert said.count("all failed in the same way") == 1
    assert "of the new version" in said


def test_an_old_end_that_fails_often_is_still_searched(repo, tmp_path, capsys):
    log = tmp_path / "log"
    command = f"echo >> {log}; n=$(wc -l < {log}); [ $n -gt 6 -a $((n % 2)) = 0 -a $(cat n) -lt 5 ]"
    found = bisection.bisect_git(repo, "main~7", "main", command, noisy=True, switch_cost=0)
    assert "all failed in the same way" in capsys.readouterr().err
    assert f"{found}".startswith(f"The culprit is {found.culprit[:7]}")
    assert "Commit 5" in f"{found}"


def test_progress_in_a_log_is_whole_lines(monkeypatch, capsys):
    monkeypatch.setattr("howsure._run.progress.LOG_EVERY", 0.02)
    assert not sys.stderr.isatty()
    bisection.bisect(range(9), lambda build: time.sleep(0.1) or build < 5, progress=True)
    said = capsys.readouterr().err
    assert "\r" not in said
    assert "testing" in said.splitlines()[-1]
