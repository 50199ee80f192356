"""A pair of runs that never ends counts against a pass, however it was stopped."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from processes import dask_cluster

from howsure import regression
from howsure.regression._gate.job_loop import MOST_LOST

SAMPLES = Path(__file__).parents[1] / "samples"


class Version:
    """It gives 100, but raises an error in the runs that `stopped` picks by their numbers."""

    def __init__(self, stopped=lambda run: False, error=KeyboardInterrupt):
        runs = itertools.count()

        def run():
            if stopped(next(runs)):
                raise error
            return 100

        self.run = run


def resumed_until_it_ends(old, new, journal, **options):
    for _ in range(100):
        with contextlib.suppress(KeyboardInterrupt, ValueError):
            return regression.compare(old.run, new.run, journal=journal, **options)
    pytest.fail("it never ended")


@pytest.mark.parametrize("options", [{}, {"rare": None}, {"k": 0.05}])
@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_a_version_that_often_hangs_neither_passes_nor_fails(error, options, tmp_path):
    new = Version(lambda run: run % 4 == 0, error)
    result = resumed_until_it_ends(Version(), new, tmp_path / "runs", max_runs=120, **options)
    assert result.outcome == regression.load(tmp_path / "runs").outcome == "inconclusive"
    assert "15 pairs of runs never ended" in str(result)


@pytest.mark.parametrize("run", [0, 20])
def test_one_interrupt_costs_some_60_runs(run, tmp_path):
    result = resumed_until_it_ends(Version(run.__eq__), Version(), tmp_path / "runs")
    assert result.outcome == "no regression"
    assert 140 < result.runs <= 160


def test_pairs_in_flight_on_an_executor_cost_no_more_than_one(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        new = Version((20).__eq__)
        result = resumed_until_it_ends(Version(), new, tmp_path / "runs", executor=pool)
    assert "1 pair of runs never ended" in str(result)
    assert result.runs <= 160


def test_an_error_on_an_executor_waits_for_its_turn(tmp_path):
    failed, runs = threading.Event(), itertools.count()

    def new():
        run = next(runs)
        if run == 3:
            failed.set()
            raise OSError
        return 100 if run else 100 * failed.wait()

    with ThreadPoolExecutor(2) as pool, pytest.raises(ValueError, match="raised OSError"):
        regression.compare(lambda: 100, new, executor=pool, journal=tmp_path / "runs")
    assert regression.load(tmp_path / "runs").runs == 6


def test_a_spent_budget_cuts_nothing_off(tmp_path):
    for budget in {"max_runs": 20}, {"max_seconds": 1e-9}, {}:
        result = regression.compare(int, int, journal=tmp_path / "runs", **budget)
    assert (result.outcome, result.runs) == ("no regression", 98)


def test_kill_9_is_counted_by_the_next_call(tmp_path):
    new = "if mkdir killed; then kill -9 $JOB; fi; echo 1"
    job = f"""
import os
from howsure import regression
os.environ["JOB"] = str(os.getpid())
print(regression.compare("echo 1", {new!r}, metric=True, journal="runs", max_runs=4))
"""
    run = partial(subprocess.run, [sys.executable, "-c", job], cwd=tmp_path, capture_output=True)
    assert run().returncode == -signal.SIGKILL
    assert b"1 pair of runs never ended" in run().stdout


def test_a_run_that_kills_its_dask_worker_is_not_quietly_run_again(tmp_path):
    from distributed import Client

    def new(mark):  # Local, so that it is sent to the worker by value.
        if not mark.exists():
            mark.touch()
            os._exit(1)
        return 0

    with dask_cluster(1) as cluster, Client(cluster) as client:
        result = regression.compare(int, partial(new, tmp_path / "m"), executor=client, max_runs=4)
    assert "never ended" in str(result)


def test_workers_that_keep_dying_end_the_trial():
    class KilledWorker(Exception):  # as Dask calls it
        pass

    def die(*_):
        raise KilledWorker

    class Dying(ThreadPoolExecutor):
        def submit(self, *_):
            return super().submit(die)

    with Dying(1) as pool, pytest.raises(ValueError, match=f"workers of {MOST_LOST} pairs"):
        regression.compare(int, int, executor=pool)


def test_an_older_journal_keeps_the_bets_that_it_was_run_under(tmp_path):
    """Those passed 24 pairs of which three were 1.4 times slower, at rare=0.2."""
    head = json.loads((SAMPLES / "comparison-tolerance-v1.jsonl").read_text().splitlines()[0])
    head["job"]["tolerance"] = 0.05
    pairs = [
        {"old": {"t": 100}, "new": {"t": 140 if n in (15, 18, 21) else 100}} for n in range(24)
    ]

    def outcome():
        (tmp_path / "runs").write_text("\n".join(map(json.dumps, [head, *pairs])))
        return regression.load(tmp_path / "runs").outcome

    assert outcome() == "no regression"
    head["details"]["edition"] = 2
    assert outcome() == "inconclusive"
