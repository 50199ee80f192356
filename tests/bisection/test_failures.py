"""A culprit that fails for another reason than the bad end."""

import json
import re
import sys

import pytest
from click.testing import CliRunner

from howsure.bisection import bisect_git, load
from howsure.cli import main

CHECK = "! cat trouble 2>/dev/null"
BUILD, BUG = "ld: cannot find -lssl", "the invoice is 12 pages long"
HINT = "failure_pattern (--failure-pattern)"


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


def test_the_warning_its_advice_and_their_journals(repo, layered, tmp_path):
    words = ["bisect", "--repo", str(repo.path), layered[0], "main", CHECK, "--journal"]
    said = CliRunner().invoke(main, [*words, str(tmp_path / "first")]).output
    warning = f"{layered[3][:8]} fails with “{BUILD}”, and {layered[8][:8]} with “{BUG}”"
    assert warning in said
    assert HINT in said
    assert warning in str(load(tmp_path / "first"))
    assert (
        "failure_pattern" not in json.loads((tmp_path / "first").read_text().split("\n")[0])["job"]
    )
    advised = ["--failure-pattern", "^the invoice"]
    refused = CliRunner().invoke(main, [*words, str(tmp_path / "first"), *advised])
    assert "differ in 'failure_pattern'. Name a new journal" in refused.output
    right = CliRunner().invoke(main, [*words, str(tmp_path / "second"), *advised])
    assert (right.exit_code, right.output.split()[-1]) == (0, layered[7])
    assert "failed without printing '^the invoice'" in right.output
    assert right.output.startswith(str(load(tmp_path / "second")))


def test_a_noisy_search_and_one_for_every_change(repo, tmp_path):
    commits = history(repo, ["", "", BUILD, BUILD, BUG, BUG])
    for how in {"noisy": True, "switch_cost": 0}, {"every": True}:
        said = str(bisect_git(repo, commits[0], "main", CHECK, **how))
        assert f"{commits[2][:8]} fails with “{BUILD}”, and {commits[5][:8]} with “{BUG}”" in said
    told = bisect_git(repo, commits[0], "main", CHECK, every=True, failure_pattern="invoice")
    assert (told.culprits, told.suspects) == ([], [commits[2:5]])


def test_another_flake_does_not_end_a_noisy_search(repo, tmp_path):
    commits = history(repo, ["", "", BUG, BUG])
    flake = f"echo >> {tmp_path}/n; [ $(($(wc -l < {tmp_path}/n) % 4)) = 1 ] && exit 1; {CHECK}"
    how = {"noisy": True, "switch_cost": 0, "journal": tmp_path / "runs"}
    trace = bisect_git(repo, commits[0], "main", flake, failure_pattern="invoice", **how)
    assert trace.culprit == load(tmp_path / "runs").culprit == commits[2]


def test_a_search_for_a_fix_compares_the_last_failure_with_the_first(repo):
    commits = history(repo, [BUG, BUG, "", "", BUILD, BUILD, "", "", ""])
    said = str(bisect_git(repo, commits[0], "main", CHECK))
    assert f"{commits[5][:8]} fails with “{BUILD}”, and {commits[0][:8]} with “{BUG}”" in said
    told = bisect_git(repo, commits[0], "main", CHECK, failure_pattern=re.compile("INVOICE", re.I))
    assert told.culprit == commits[2]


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
        ("error: no tax", "error: no tax\nerror: no fee", 0),
        ("no disk\nFAIL\nmake: *** [all] Error 1", "no tax\nFAIL\nmake: *** [all] Error 1", 0),
        ("--- FAIL: TestA (0.1s)\n  a.go:4: no db", "--- FAIL: TestA (0.1s)\n  a.go:9: got 3", 0),
    ],
)
def test_noise_is_no_difference(repo, culprit, end, alike):
    commits = history(repo, ["", culprit, end])
    assert (HINT not in str(bisect_git(repo, commits[0], "main", CHECK))) == alike


def test_silent_failures_differ_by_how_they_end_and_what_passes_print_is_no_reason(repo):
    commits = [repo.commit("Work", {"code": code}) for code in "0211"]
    command = "echo error log is on; exit $(cat code)"
    said = str(bisect_git(repo, commits[0], "main", command))
    assert "fails with “the command exited with code 2”" in said


def test_real_tracebacks(repo):
    test = "{}def total(): return {}\nassert total() == 90, f'the total is {{total()}}'"
    sources = [("", 90), ("import absent\n", 90), ("", 90), ("", 100), ("\n\n", "99 + 2")]
    commits = [repo.commit("Work", {"t.py": test.format(*source)}) for source in sources]
    command = [sys.executable, "-S", "t.py"]
    assert HINT not in str(bisect_git(repo, commits[2], "main", command))
    said = str(bisect_git(repo, commits[0], "main", command, every=True))
    assert said.count(HINT) == 1
    assert re.search("“ModuleNotFoundError: .* with “AssertionError: the total is 101”", said)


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
