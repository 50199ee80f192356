"""CPU time and peak memory, against programs whose use of them is known."""

import os
import shlex
import sys

import pytest
from click.testing import CliRunner

from howsure import regression
from howsure._run.metrics import Meter
from howsure._run.programs import Program
from howsure.cli import main

PYTHON = f"{shlex.quote(sys.executable)} -IS -c"


def value(measure, command):
    return Program(command, os.environ, 60, Meter(measure=measure)).run((), 0, "")[0].value


def test_cpu_time_covers_children_and_no_wait():
    burn = f"{PYTHON} 'import time\nwhile time.process_time() < 0.1: pass'"
    assert 0.2 <= value("cpu", f"{burn}; ({burn}); sleep 0.5") < 0.5


def test_peak_memory_is_the_largest_child_and_not_our_own():
    ours = b"x" * 200_000_000
    small, large = (
        value("memory", f"""{PYTHON} 'b"x" * {size}'; true""") for size in (20_000_000, 60_000_000)
    )
    assert large - small == pytest.approx(40e6, rel=0.05)
    assert large < len(ours) / 2


@pytest.mark.parametrize(
    ("command", "options", "said"),
    [
        ("true", {"measure": "memory"}, "too small to measure"),
        ("exit 3", {"measure": "cpu"}, "exited with code 3"),
        (["./absent"], {"measure": "cpu"}, r"127 \(not found\)"),
        ("kill -USR1 $$", {"measure": "cpu"}, "ended by signal"),
        ("sleep 99", {"measure": "cpu", "timeout": 0.1}, "ran out of time"),
        ("true", {"measure": "disk"}, "give 'time', 'cpu' or 'memory'"),
        ("true", {"measure": "cpu", "metric": True}, "drop one"),
        (int, {"measure": "cpu"}, "for commands, not functions"),
    ],
)
def test_what_cannot_be_measured_is_an_error(command, options, said):
    with pytest.raises(ValueError, match=said):
        regression.compare(command, command, **options)


def test_the_bisection_that_a_comparison_prints_has_its_measure(repo):
    commits = [repo.commit(f"Use {n} MB", {"n": f"{n}000000"}) for n in (10, 11, 40, 41)]
    command = f"""{PYTHON} 'b"x" * int(open("n").read())'"""
    found = regression.compare_revisions(
        repo, "main~3", command=command, measure="memory", tolerance=0.5, false_alarm=0.01
    )
    assert found.verdicts == {"peak memory": "increase"}
    words = shlex.split(str(found).splitlines()[-1])[1:]
    assert "--measure" in words
    if "--noisy" in words:  # A step this large needs no repeats.
        del words[words.index("--noisy") : words.index("--noisy") + 3]
    assert CliRunner().invoke(main, words).stdout.split()[-1] == commits[2]
