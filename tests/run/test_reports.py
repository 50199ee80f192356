"""What a real pytest reports of its tests, however a command starts it."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from howsure import bisection, sizing
from howsure._base.words import EXIT_CODES_ALONE
from howsure._run import commands, judge, reports
from howsure.cli import main

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -qq"
QUICK = "[pytest]\naddopts = -p no:cacheprovider -p no:nbval -p no:hypothesispytest -p no:anyio"
TESTS = """
import os, pytest
def test_steady(): pass
@pytest.mark.skip
def test_skipped(): pass
def test_first_try():
    tried = os.path.exists("tried")
    open("tried", "w").close()
    assert tried
def test_nested(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert pytest.main([str(tmp_path)]) == 1
"""
# As the plugins that retry do, this logs no report of the first try.
RETRY = """
from _pytest.runner import runtestprotocol
def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, nextitem=nextitem, log=False)
    item._initrequest()
"""


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pytest.ini").write_text(f"{QUICK} --junitxml=own.xml")
    Path("test_it.py").write_text(TESTS)
    Path("retry.py").write_text(RETRY)

    def judged(command):
        with reports.asked(os.environ) as report:
            run = commands.run(command, env=report.env)
            return judge.of_test(run, report.tally(run))

    return judged


@pytest.mark.parametrize(
    ("command", "word"),
    [
        (f"{PYTEST} -k skipped", "skipped"),
        (f"{PYTEST} test_it.py::test_mistyped", "skipped"),
        (f"PYTHONPATH=src {PYTEST} --disable-plugin-autoload -k skipped", "skipped"),
        (f"{PYTEST} -k first_try -n 1 -p retry", "failed"),
    ],
    ids=["skip", "mistyped", "no plugin", "retry under xdist"],
)
def test_only_a_pass_at_the_first_try_is_a_pass(outcome, command, word):
    found = outcome(command)
    assert (found.word, found.tally.runner) == (word, "pytest")
    assert found.tally.retried == (word == "failed")


def test_a_pytest_inside_a_test_does_not_count_and_the_users_report_is_written(outcome):
    found = outcome(f"{PYTEST} -k nested")
    assert (found.word, found.tally.passes) == ("passed", {"test_it.py::test_nested"})
    assert "test_nested" in Path("own.xml").read_text()


def test_a_fix_that_skips_the_flaky_test_is_no_answer(repo):
    tests = "import os, pytest\ndef test_other(): pass\n{}\ndef test_flaky():\n    {}"
    flaky = "open('log', 'a').write('.'); assert os.path.getsize('log') % 2"
    repo.commit("Flaky", {"test_it.py": tests.format("", flaky), "pytest.ini": QUICK})
    repo.write({"test_it.py": tests.format("@pytest.mark.skip", flaky)})
    result = sizing.check_fix(PYTEST, repo=repo, confidence=0.5)
    assert (result.outcome, result.failures, result.passes) == ("no answer", 1, 0)
    assert "test_it.py::test_flaky" in str(result)


def test_a_backtest_and_a_streak_take_no_pass_from_a_run_of_no_tests(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test_it.py").write_text("import unittest")
    command = [sys.executable, "-S", "-m", "unittest", "-k"]
    assert sizing.backtest(["a"], ["true"], command).statuses == {"a": "not run"}
    words = ["flaky", "--failed", "5", "--of", "6", "--", *command, "a"]
    result = CliRunner().invoke(main, words)
    assert (result.exit_code, "unittest ran no test" in result.output) == (3, True)


@pytest.mark.parametrize(
    ("said", "culprit"), [("  0 passing (1ms)", None), ("  1 flaky", 1), ("", 2)]
)
def test_a_bisection_skips_a_run_of_no_tests_and_fails_a_retry(repo, said, culprit):
    scripts = "true", f"echo '{said}'", f"echo '{said}'; false"
    commits = [repo.commit(script, {"test.sh": script}) for script in scripts]
    found = bisection.bisect_git(repo, commits[0], commits[2], "sh test.sh")
    assert found.culprit == (commits[culprit] if culprit else None)


@pytest.mark.parametrize(
    ("command", "word"),
    [
        (f"env -i {PYTEST} -k steady", "skipped"),
        (f"env -i {PYTEST} -k steady --junitxml=/dev/stdout | cat", "passed"),
        (f"PYTHONPATH=src {PYTEST} -vv -k steady --junitxml=mine.xml", "passed"),
    ],
    ids=["as in a container", "printed", "named"],
)
def test_a_pytest_that_cannot_be_asked_passes_only_by_a_report_of_its_own(outcome, command, word):
    found = outcome(command)
    assert (found.word, found.tally.passed) == (word, word == "passed")
    assert ("--junitxml=/dev/stdout" in found.note) == (word == "skipped")


def test_every_job_says_when_it_counted_exit_codes_alone(repo):
    for said, alone in ("Fine", True), ("  1 passing (1ms)", False):
        found = sizing.backtest(["a"], ["true"], ["echo", f"{said}\n"])
        assert (found.passed, EXIT_CODES_ALONE in str(found)) == (True, alone)
    commits = [repo.commit(script, {"test.sh": script}) for script in ("true", "false")]
    assert EXIT_CODES_ALONE in str(bisection.bisect_git(repo, *commits, "sh test.sh"))


def test_a_streak_says_when_its_runner_may_hide_a_retry():
    for said, hidden in ("Tests: 1 passed, 1 total", True), ("1 example, 0 failures", False):
        assert ("retries are off" in str(sizing.check_fix(["echo", said], 20, 40))) == hidden
