import contextlib
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from processes import ended

from howsure._run import judge
from howsure._run.commands import Run, RunError, run
from howsure._run.metrics import converted, printed_number


def last_number(run):
    found = printed_number(run)
    return converted(found.value, found.unit, found.printed), found.printed


@pytest.mark.parametrize(
    ("printed", "number"),
    [
        ("12", 12),
        ("starting\ntook 0.25 s.\n", 0.25),
        ("error=-1.5e-3", -0.0015),
        ("took 12ms on x86_64", 12),
        ("1,234,567 bytes", 1234567),
        ("mean 4.5 for test_2 with python3.11", 4.5),
        ("took .5 s, for your information", 0.5),
        ("5000 loops, best of 5: 41.5 usec per loop", 41.5),
        ("real\t1m02.500s", 62.5),
        ("took 1h2m3s", 3723),
        ("1:02.50elapsed", 62.5),
    ],
)
def test_the_metric_is_the_one_number_printed(printed, number):
    assert last_number(Run(0, printed, "warning at line 99"))[0] == number


@pytest.mark.parametrize(
    ("printed", "unit"),
    [
        ("1000 loops, best of 5: 390 usec per loop", "usec"),
        ("real 1m2.5s", "s"),
        ("12.5 ns/op", "ns/op"),
        ("80 requests per second", "requests per second"),
        ("1.2M\tapp", "M"),
        ("12 files", ""),
        ("12 steps", ""),
        ("12\nms", ""),
    ],
)
def test_only_a_word_that_scales_the_number_is_its_unit(printed, unit):
    assert last_number(Run(0, printed, ""))[1] == unit


@pytest.mark.parametrize("printed", ["", "nan", "inf", "27,5", "1.2.3", "4 ms ± 1", "6\n7"])
def test_an_unclear_metric_is_refused(printed):
    with pytest.raises(RunError):
        last_number(Run(0, printed, ""))


def test_colours_and_stray_bytes_are_not_numbers():
    assert last_number(run(r"printf '\377\033[32m42\033[0m'")) == (42, "")
    assert last_number(run("echo 7 >&2")) == (7, "")


def test_a_list_never_reaches_a_shell():
    assert run(["echo", "$(echo no); *"]).stdout == "$(echo no); *\n"


DETACH = f"{sys.executable} -S -c 'import os, sys; os.%s(); os.execvp(\"sleep\", sys.argv)' 99"


@pytest.mark.parametrize(
    "child",
    ["sleep 99", DETACH % "setpgrp", DETACH % "setsid", "env -i " + DETACH % "setpgrp"],
    ids=["plain", "group", "session", "group without variables"],
)
def test_a_child_left_in_the_background_is_ended_and_a_stranger_is_not(child):
    with ThreadPoolExecutor() as pool:
        other = pool.submit(run, "sleep 0.5")
        pid = int(run(f"{child} & echo $!; sleep 0.2").stdout)
        with contextlib.suppress(psutil.NoSuchProcess):
            assert ended(psutil.Process(pid))
        assert other.result().code == 0


def test_the_search_for_children_is_not_timed(monkeypatch):
    clock, pids = [0], psutil.pids
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    monkeypatch.setattr(psutil, "pids", lambda: clock.__setitem__(0, clock[0] + 1) or pids())
    assert (run("true").seconds, clock[0] > 0) == (0, True)


def test_a_hang_is_ended():
    assert run(["sleep", "99"], timeout=0.05).how_it_ended() == "ran out of time"


def test_a_run_that_outlives_its_time_has_failed_whatever_its_exit_code():
    assert judge.ending(Run(0, "", "", timed_out=True)) == "timed out"
    assert judge.ending(run("true", timeout=60)) == "passed"
