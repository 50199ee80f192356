"""A run that something else stopped is no result, and nothing runs on after an interrupt."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import psutil
import pytest
from processes import dask_cluster, ended

from howsure import bisection, regression, sizing


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("howsure._run.commands.GRACE", 0)
    before = {
        n: signal.signal(n, signal.default_int_handler) for n in (signal.SIGINT, signal.SIGTERM)
    }
    yield
    for pair in before.items():
        signal.signal(*pair)


@pytest.mark.parametrize("stop", ["kill -TERM $$", "exit 130", "kill -HUP $$"])
def test_a_run_that_was_stopped_is_made_again(stop):
    old = f': "$1"; if [ ! -e once ]; then touch once; {stop}; fi'
    with ThreadPoolExecutor(2) as pool:
        assert sizing.backtest(["a"], old, "false", executor=pool).regressed == ["a"]


@pytest.mark.parametrize("name", ["SEGV", "ABRT", "KILL"])
def test_a_crash_and_a_kill_every_time_are_failures(name):
    new = f'ulimit -c 0; : "$1"; kill -{name} $$'
    assert sizing.backtest(["a"], "true", new).regressed == ["a"]


def test_a_version_that_is_killed_in_one_run_does_not_pass():
    new = ': "$1"; if [ ! -e once ]; then touch once; kill -KILL $$; fi'
    assert not sizing.backtest(["a"], "true", new).passed


@pytest.mark.parametrize("as_function", [False, True])
def test_a_run_that_is_always_stopped_gives_no_pass_and_is_left_to_resume(tmp_path, as_function):
    text = 'if [ "$1" = b -a ! -e calm ]; then kill -TERM $$; fi'

    def function(check):
        return subprocess.check_call(["sh", "-c", text, "sh", check]) == 0

    job = ["a", "b"], function if as_function else text, "test a ="
    result = sizing.backtest(*job, journal=True)
    assert "1 run kept being stopped" in str(result)
    assert (result.passed, result.statuses["b"]) == (False, "not run")
    (tmp_path / "calm").touch()
    assert sizing.backtest(*job, journal=result.journal).regressed == ["b"]


@pytest.mark.parametrize("code", [0, 1])
def test_a_run_that_catches_the_signal_and_ends_before_ours_comes_is_taken_back(
    code, repo, tmp_path, monkeypatch
):
    monkeypatch.setattr("howsure._run.interrupts.LEAD", 600)
    repo.commit("One"), repo.commit("Two")
    count = tmp_path / "count"
    text = f': "$1"; echo >> {count}; [ $(wc -l < {count}) = 1 ] && exit {code}; '
    text += f"kill -TERM {os.getpid()}; exec sleep 99"
    for name, job in {
        "backtest": lambda **more: sizing.backtest(["a"], text, f"{text}9", **more),
        "bisect": lambda **more: bisection.bisect_git(repo, "main~", "main", text, **more),
    }.items():
        count.write_text("")
        with pytest.raises(KeyboardInterrupt):
            job(journal=name)
        assert len((tmp_path / name).read_text().splitlines()) == 1


def test_earlier_runs_are_kept_and_a_handler_that_exits_is_no_failure(monkeypatch):
    monkeypatch.setattr("howsure._run.interrupts.LEAD", 600)
    signal.signal(signal.SIGINT, lambda *_: sys.exit(7))

    def old(check):
        return check == "a" or signal.raise_signal(signal.SIGINT)

    with pytest.raises(SystemExit):
        sizing.backtest(["a", "b"], old, bool, journal="runs")
    assert sizing.load("runs").to_csv().splitlines()[1:] == [
        "a,same,passed,passed,",
        "b,not run,,,",
    ]


def test_a_comparison_gives_no_verdict_on_a_run_that_was_stopped():
    with pytest.raises(ValueError, match="ended by signal 15"):
        regression.compare("sleep 0.01", "kill -TERM $$", tolerance=0.05)


SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from howsure import sizing
sizing.backtest(["a", "b"], sys.argv[1], "false", journal="runs", executor=ThreadPoolExecutor(2))
"""


def test_a_script_in_a_cancelled_ci_job_dies_of_the_signal_and_resumes_rightly(tmp_path):
    old = ': "$1"; [ -e calm ] && exit; trap "exit 1" TERM; sleep 99 & echo $! >> pids; wait'
    job, pids = subprocess.Popen([sys.executable, "-c", SCRIPT, old]), tmp_path / "pids"
    while not pids.exists() or pids.read_text().count("\n") < 2:
        assert job.poll() is None
        time.sleep(0.02)
    sleepers = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
    sleepers[0].parent().terminate()
    job.terminate()
    assert job.wait(60) == -signal.SIGTERM
    assert all(map(ended, sleepers))
    (tmp_path / "calm").touch()
    assert sizing.backtest(["a", "b"], old, "false", journal="runs").regressed == ["a", "b"]


def interrupted(executor, tmp_path):
    """Interrupt a backtest as its first run hangs. Then none may be running or start."""
    hang = f': "$1"; cd {tmp_path}; echo $$ >> pids; mkdir once && kill -INT {os.getpid()}; '
    versions = f"{hang}exec sleep 600", f"{hang}exec sleep 601"
    with pytest.raises(KeyboardInterrupt):
        sizing.backtest(list("abc"), *versions, executor=executor)
    assert executor.submit(int).result(60) == 0  # The one worker is free.
    assert not any(psutil.pid_exists(int(pid)) for pid in (tmp_path / "pids").read_text().split())


def test_an_interrupt_ends_the_commands_in_a_process_pool(tmp_path):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        interrupted(pool, tmp_path)


def test_an_interrupt_ends_the_commands_on_dask_workers(tmp_path, monkeypatch):
    from distributed import Client

    # As if the worker were on another machine, where the client cannot see its processes.
    monkeypatch.setattr("howsure._run.processes.Family.end", lambda family: False)
    with dask_cluster(1) as cluster, Client(cluster) as client:
        interrupted(client, tmp_path)
