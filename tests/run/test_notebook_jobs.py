"""A long job in a real kernel is a cell that resumes."""

import os

import pytest
from jupyter_client.manager import start_new_kernel

JOBS = {
    "backtest": "sizing.backtest(list('abcd'), bool, run, journal=journal)",
    "streak": "sizing.check_fix(lambda: run(1), 3, 4, journal=journal)",
    "compare": "regression.compare(lambda: 1, lambda: run(1), rare=None, journal=journal)",
    "bisect": "bisection.bisect(range(99), run, journal=journal)",
    "noisy": "bisection.bisect_noisy(range(9), run, journal=journal)",
    "changes": "bisection.find_changes(range(9), run, journal=journal)",
}
START = """
import signal, time
from howsure import bisection, regression, sizing
from howsure._run import progress
progress.SLOW = 600
def run(what):
    calls.append(what)
    if len(calls) == 3:
        signal.raise_signal(signal.SIGINT)
    return bool(what)
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    env = os.environ | {"XDG_CACHE_HOME": str(folder)}
    manager, client = start_new_kernel(cwd=str(folder), env=env)

    def execute(code):
        seen = []
        reply = client.execute_interactive(
            code, output_hook=seen.append, timeout=60, stop_on_error=False
        )
        shown = [(each["msg_type"], each["content"]) for each in seen]
        return reply["content"]["status"], [
            pair for pair in shown if pair[0] not in ("status", "execute_input")
        ]

    assert execute(START) == ("ok", [])
    yield execute
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("name", JOBS)
def test_an_interrupt_gives_the_answer_so_far_and_stops_run_all(cell, name):
    status, shown = cell(f"calls, journal = [], {name!r}; {JOBS[name]}")
    assert status == "error"
    assert [kind for kind, _ in shown] == ["display_data", "display_data", "error"]
    assert "image/png" in shown[1][1]["data"]
    (line,) = shown[2][1]["traceback"]
    assert line.startswith("Interrupted. The runs so far are in ")
    status, shown = cell(f"found = {JOBS[name]}")
    assert status == "ok"
    assert {content["name"] for _, content in shown} == {"stdout"}
    assert shown[0][1]["text"].startswith("Resuming the ")


def test_progress_is_text_that_only_a_slow_job_shows_and_then_removes(cell):
    job = "x = bisection.bisect(range(9), lambda b: time.sleep(0.1) or b < 5, {})"
    assert cell(job.format("")) == ("ok", [])
    assert cell("progress.SLOW = 0.02; " + job.format("progress=False")) == ("ok", [])
    _, shown = cell(job.format("") + "; progress.SLOW = 600")
    first, *lines, last = (content["data"] for _, content in shown)
    assert (first, last) == ({}, {})
    assert all(list(line) == ["text/plain"] for line in lines)
    assert "testing" in lines[-1]["text/plain"]
