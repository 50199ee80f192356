"""A culprit that fails for another reason than the bad end."""

import itertools
import re
import sys

import pytest
from click.testing import CliRunner

from howsure.bisection import bisect_git, load
from howsure.bisection._jobs.job import drive
from howsure.bisection._jobs.records import finding
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.measure import Measure
from howsure.bisection._shared.steps import Step
from howsure.cli import main

CHECK = "! cat trouble 2>/dev/null"
BUILD, BUG = "ld: cannot find -lssl", "the invoice is 12 pages long"
BARE = 'Traceback:\n  File "<string>", line {}, in test_total\nAssertionError{}'


def history(repo, troubles):
    """A commit for each, which fails with that message, or passes if it has none."""
    commits = []
    for trouble in troubles:
        (repo.path / "trouble").unlink(missing_ok=True)
        commits.append(repo.commit("Work", {"trouble": trouble} if trouble else {}))
    return commits


@pytest.fixture
def layered(repo):
    """The build is broken from 3 to 5, and the bug comes at 7."""
    return history(repo, ["", "", "", BUILD, BUILD, BUILD, "", BUG, BUG])


def test_another_failure_is_passed_over(repo, layered, tmp_path):
    words = ["bisect", "--repo", str(repo.path), layered[0], "main", CHECK, "--journal"]
    first = CliRunner().invoke(main, [*words, str(tmp_path / "first")])
    both = f"{layered[3][:8]} fails with “{BUILD}”, and {layered[8][:8]} with “{BUG}”"
    assert (first.exit_code, first.output.split()[-1]) == (0, layered[7])
    assert both in first.output
    assert first.output.startswith(str(load(tmp_path / "first")))
    told = ["--failure-pattern", "^the invoice", "--confirm", "0"]
    refused = CliRunner().invoke(main, [*words, str(tmp_path / "first"), *told])
    assert "differ in 'failure_pattern'" in refused.output
    right = CliRunner().invoke(main, [*words, str(tmp_path / "second"), *told])
    assert (right.exit_code, right.output.split()[-1]) == (0, layered[7])
    assert "failed without printing '^the invoice'" in right.output


def test_another_failure_that_hides_the_culprit_is_no_answer(repo, tmp_path):
    commits = history(repo, ["", "", BUILD, BUILD, BUG, BUG])
    both = f"fails with “{BUILD}”, and {commits[5][:8]} with “{BUG}”"
    words = ["bisect", "--repo", str(repo.path), commits[0], "main", CHECK]
    for how in [], ["--noisy", "--seed", "1"], ["--every", "--confirm", "1"]:
        result = CliRunner().invoke(main, [*words, *how])
        assert (result.exit_code, both in result.output) == (3, True)
        assert not set(commits) & set(result.output.split())
    assert bisect_git(repo, commits[0], "main", CHECK).suspects == commits[2:5]


def searched(outputs):
    """A search of builds that fail with these outputs, or pass where there is none."""

    class Printing(Measure):
        def run(self, build, *, reference=False):
            return Step(build, not outputs[build], note="it exited", output=outputs[build])

    search = Search(History(range(len(outputs))), confirm=1)
    return finding(drive(search, Printing(search, bool), {}))


@pytest.mark.parametrize("fix", [False, True])
def test_wherever_another_failure_lies_only_the_ends_own_is_blamed(fix):
    stretches = itertools.combinations(range(1, 9), 2)
    for culprit, (start, stop) in itertools.product([2, 5, 7], stretches):
        outputs = [BUILD if start <= b < stop else BUG if b >= culprit else "" for b in range(9)]
        trace = searched(outputs[::-1] if fix else outputs)
        hidden = BUILD in outputs[culprit - 1 : culprit + 1]
        assert trace.culprit == (None if hidden else 9 - culprit if fix else culprit)


def test_a_long_stretch_of_another_failure_is_not_walked_through():
    trace = searched([""] * 100 + [BUILD] * 800 + [BUG] * 100)
    assert (trace.culprit, trace.runs <= 22) == (None, True)


def test_another_flake_does_not_end_a_noisy_search(repo, tmp_path):
    commits = history(repo, ["", "", BUG, BUG])
    flake = f"echo >> {tmp_path}/n; [ $(($(wc -l < {tmp_path}/n) % 4)) = 1 ] && exit 1; {CHECK}"
    how = {
        "noisy": True,
        "switch_cost": 0,
        "seed": 1,
        "false_alarm": 0.3,
        "journal": tmp_path / "runs",
    }
    trace = bisect_git(repo, commits[0], "main", flake, failure_pattern="invoice", **how)
    assert trace.culprit == load(tmp_path / "runs").culprit == commits[2]


def test_a_compiled_pattern_keeps_its_flags(repo):
    commits = history(repo, [BUG, "", ""])
    pattern = re.compile("INVOICE", re.I)
    told = bisect_git(repo, commits[0], "main", CHECK, failure_pattern=pattern, confirm=0)
    assert told.culprit == commits[1]


@pytest.mark.parametrize(
    ("culprit", "end", "alike"),
    [
        ("Mon 09:59:58.1 ERROR lost 3 rows in 950ms", "Tue 10:00:01.2 ERROR lost 14 rows in 2s", 1),
        ("2031-01-05T10:00:01Z error: x", "2031-01-06T23:59:00Z error: x", 1),
        ("error: no /var/folders/T/run-qwe/ab.db", "error: no /var/folders/T/run-zxc/cd.db", 1),
        (
            "cart.c:10:2: error: at 0x7ffa in 3fa9c01de",
            "cart.c:98:14: error: at 0xbc in abcdef01",
            1,
        ),
        ("job 0a1b2c3d-aaaa-4bbb-8ccc-0123456789ab lost", "job 9f8e7d6c-1-4-9-f lost", 1),
        ("error: no tax\nerror: no fee", "error: no fee\nerror: no tax", 1),
        ("error: no tax\n1 failed in 2s", "new step\nerror: no tax\n1 failed, 9 passed in 2s", 1),
        ("error: no tax\nwarning: error-prone", "warning: fails soon\nerror: no tax", 1),
        ("FAILED test_1", "FAILED test_2", 0),
        ("error: no tax", "error: no tax\nerror: no fee", 1),
        ("error: no tax\nerror: no db", "error: no tax\nerror: no fee", 0),
        ("E   assert 2 == 3", "E   assert 100 == 90", 0),
        ("E   assert 101 == 90", "E   assert 100 == 90", 1),
        ("expected:<3> but was:<2>", "expected:<90> but was:<100>", 0),
        ("a.py:3: expected 3, got 2 (14 ms)", "a.py:9: expected 3, got 1 (9 ms)", 1),
        ("a.py:3: expected 3, got 2", "a.py:3: expected 9, got 1", 0),
        ("  assert a\nAssertionError", "  assert b\nAssertionError", 0),
        ("> assert a\nE  assert False", "  assert a\n> assert b\nE  assert False", 0),
        (BARE.format(5, ""), BARE.format(6, ""), 0),
        (BARE.format(5, ""), BARE.format(5, ""), 1),
        (BARE.format(5, ": no tax"), BARE.format(6, ": no tax"), 1),
        ("[gw0] error on port 4123, pid 77", "[gw3] error on port 5521, pid 912", 1),
        ("no disk\nFAIL\nmake: *** [all] Error 1", "no tax\nFAIL\nmake: *** [all] Error 1", 0),
        ("--- FAIL: TestA (0.1s)\n  a.go:4: no db", "--- FAIL: TestA (0.1s)\n  a.go:9: got 3", 0),
    ],
)
def test_noise_is_no_difference(culprit, end, alike):
    assert searched(["", culprit, end]).culprit == (1 if alike else None)


def test_silent_failures_differ_by_how_they_end_and_what_passes_print_is_no_reason(repo):
    commits = [repo.commit("Work", {"code": code}) for code in "0211"]
    command = "echo error log is on; exit $(cat code)"
    said = str(bisect_git(repo, commits[0], "main", command))
    assert "fails with “the command exited with code 2”" in said


def test_real_tracebacks(repo):
    test = "{}def total(): return {}\nassert total() == 90, f'the total is {{total()}}'"
    sources = [("", 90), ("", 90), ("import absent\n", 90), ("", 100), ("\n\n", "99 + 2")]
    commits = [repo.commit("Work", {"t.py": test.format(*source)}) for source in sources]
    command = [sys.executable, "-S", "t.py"]
    hidden = bisect_git(repo, commits[0], "main", command, confirm=0)
    assert re.search(
        "“ModuleNotFoundError: .* with “AssertionError: the total is 101”", str(hidden)
    )
    assert hidden.suspects == commits[2:4]


def test_a_pattern_that_cannot_serve(repo, layered):
    for options, message in [
        ({"failure_pattern": "("}, "give a regular expression"),
        ({"failure_pattern": "tax|"}, "matches any failure"),
        ({"failure_pattern": "tax", "metric": True}, "is for pass or fail"),
    ]:
        with pytest.raises(ValueError, match=message):
            bisect_git(repo, layered[0], "main", CHECK, **options)
    mistyped = bisect_git(repo, layered[0], "main", CHECK, failure_pattern="invoyce")
    assert mistyped.culprit is None
    assert BUG in str(mistyped)


def test_a_list_of_changes_that_lacks_an_end_of_the_range_is_no_answer(repo):
    commits = history(repo, ["", BUG, BUG, BUILD])
    words = ["bisect", "--repo", str(repo.path), commits[0], "main", CHECK, "--every"]
    result = CliRunner().invoke(main, [*words, "--failure-pattern", "invoice"])
    assert (result.exit_code, result.output.split()[-1]) == (3, commits[1])
