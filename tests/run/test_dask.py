"""Runs on a real Dask cluster whose workers and client fail at awkward moments."""

import os
import signal
import threading
import time
from functools import partial
from types import SimpleNamespace

import pytest
from processes import dask_cluster

from howsure import sizing
from howsure._run.commands import RunError


@pytest.fixture(scope="module")
def cluster():
    with dask_cluster(2, scheduler_kwargs={"allowed_failures": 0}) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    from distributed import Client

    with Client(cluster.scheduler_address) as client:
        client.wait_for_workers(2)
        yield client


def test_a_value_counts_though_its_worker_dies_as_it_is_fetched(client, monkeypatch):
    gather = client._gather

    async def gather_and_lose(futures, *args, **options):
        values = await gather(futures, *args, **options)
        for future in futures:
            client._handle_lost_data(future.key)
        return values

    monkeypatch.setattr(client, "_gather", gather_and_lose)
    result = sizing.backtest(["a", "b"], bool, lambda check: check != "b", executor=client)
    assert result.statuses == {"a": "same", "b": "regressed"}


def test_the_options_of_an_executor_reach_dask(client):
    address, process = next(iter(client.run(os.getpid).items()))
    executor = client.get_executor(workers=[address])
    checks = [*map(str, range(8))]
    result = sizing.backtest(checks, bool, lambda _: os.getpid() == process, executor=executor)
    assert [*result.statuses.values()] == ["same"] * 8


def test_reruns_are_real_through_a_wrapper_that_hides_dask(client, tmp_path):
    def new(log, check):
        with log.open("a") as file:
            file.write(check)
        return False

    def submit(*call):
        held.append(client.submit(*call))  # Dask merges a call with an identical one that is held.
        return executor.submit(*call)

    executor, held = client.get_executor(), []
    wrapper = SimpleNamespace(submit=submit)
    sizing.backtest(["a"], bool, partial(new, tmp_path / "log"), executor=wrapper, reruns=2)
    assert (tmp_path / "log").read_text() == "aaa"


def test_a_client_that_closes_ends_the_job_with_an_error(client, tmp_path):
    def version(folder, check):  # Local, so that it is sent to the workers by value.
        (folder / "started").touch()
        while not (folder / "closed").exists():
            time.sleep(0.01)
        return True

    def close():
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        client.close()
        (tmp_path / "closed").touch()

    closing = threading.Thread(target=close, daemon=True)
    closing.start()
    with pytest.raises(RunError, match="The executor failed"):
        sizing.backtest(["a"], *[partial(version, tmp_path)] * 2, executor=client)
    closing.join()


def test_a_check_that_keeps_killing_its_worker_is_no_pass(client):
    def new(check):
        os.kill(os.getpid(), signal.SIGKILL)

    result = sizing.backtest(["a"], bool, new, executor=client, reruns=0)
    assert not result.passed
    assert result.regressed == []
