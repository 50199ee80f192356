"""How many passes show a fix, and the job that makes them."""

import itertools
import math
import os
import random
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from howsure import sizing
from howsure.cli import main

SAMPLE = Path(__file__).parents[1] / "samples/streak-v1.jsonl"


def howsure(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


def flaky(*words):
    """After 3 failures in 6 runs, 6 passes are needed at 90%."""
    return howsure("flaky", "--failed", 3, "--of", 6, "--confidence", "90%", *words)


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Makes a command that counts its runs, and does something on one of them."""
    monkeypatch.chdir(tmp_path)

    def write(run=0, action=":"):
        Path("test.sh").write_text(f"echo >> log; [ $(wc -l < log) != {run} ] || {action}\n")
        return "--", "sh", "test.sh"

    return write


def made():
    return len(Path("log").read_text())


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(("failures", "runs"), [(3, 40), (1, 7), (2, 1000), (9, 9), (300, 10_000)])
def test_it_is_the_first_streak_that_fishers_test_accepts(failures, runs, confidence):
    needed = sizing.green_runs(failures, runs, confidence=confidence)
    short, enough = (
        stats.fisher_exact([[failures, runs - failures], [0, passes]], "greater").pvalue
        for passes in (needed - 1, needed)
    )
    assert enough <= (1 - confidence) * (1 + 1e-9) < short


def test_by_enumeration_with_exact_ties():
    for runs, failures in itertools.combinations_with_replacement(range(5, 0, -1), 2):
        for passes in itertools.count(1):
            deals = [*itertools.combinations(range(runs + passes), failures)]
            if Fraction(sum(max(deal) < runs for deal in deals), len(deals)) <= Fraction(1, 20):
                break
        assert sizing.green_runs(failures, runs) == passes
    assert sizing.green_runs(rate=0.1, confidence=0.19) == 2
    assert sizing.green_runs(rate=1) == 1


@pytest.mark.parametrize("rate", [0.075, 0.5, 1e-4, 1e-9])
def test_a_known_rate(rate):
    needed = sizing.green_runs(rate=rate)
    assert stats.geom.sf(needed, rate) <= 0.05 < stats.geom.sf(needed - 1, rate)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"failures": 0, "runs": 40}, "until it fails"),
        ({"failures": 41, "runs": 40}, "at most 40"),
        ({"failures": 3}, "Give either"),
        ({"failures": 3, "runs": 40, "rate": 0.1}, "Give either"),
        ({"rate": 0}, "above 0"),
        ({"rate": 1e-14}, "fail more often"),
        ({"rate": 0.1, "confidence": 1}, "below 1"),
    ],
)
def test_bad_input(given, said):
    with pytest.raises(ValueError, match=said):
        sizing.green_runs(**given)


@pytest.mark.parametrize("rate", [0.01, 0.075, 0.3, 0.8])
def test_the_exact_chance_of_passing_with_no_fix(rate):
    counts = np.arange(1, 41)
    streaks = np.array([sizing.green_runs(count, 40) for count in counts])
    assert stats.binom.pmf(counts, 40, rate) @ (1 - rate) ** streaks <= 0.05
    passes = np.arange(int(15 / rate))  # The old code is run until its third failure.
    streaks = np.array([sizing.green_runs(3, count + 3) for count in passes])
    assert 0.002 < stats.nbinom.pmf(passes, 3, rate) @ (1 - rate) ** streaks <= 0.05


def test_the_whole_job_seldom_passes_with_no_fix_and_always_with_one():
    rng = random.Random(1)

    def test():
        return rng.random() > 0.2

    def passed(new):
        return sizing.check_fix(new, old=test, timeout=None, journal=False, progress=False).passed

    assert 0.025 < np.mean([passed(test) for _ in range(600)]) < 0.06
    assert all(passed(lambda: True) for _ in range(20))


def test_typed_counts_earn_only_a_ceiling():
    result = sizing.check_fix(lambda: True, 3, 40, journal=False)
    assert result.max_rate == pytest.approx(
        stats.binomtest(0, 67, 0.5, "less").proportion_ci().high
    )
    passes, ceilings = result.plot().axes[0].lines[0].get_xydata().T
    assert (1 - ceilings[1:]) ** passes[1:] == pytest.approx(0.05)
    for typed in result, sizing.check_fix(lambda: True, rate=0.5, journal=False):
        assert (typed.passed, typed.outcome) == (False, "no answer")
        assert str(typed).startswith("Only a ceiling")


def test_a_test_that_was_picked_for_failing_does_not_pass_on_its_record(tmp_path):
    rng = random.Random(1)
    for number in range(10):
        worst = int(np.random.default_rng(number).binomial(40, 0.01, 200).max())
        options = {"journal": tmp_path / str(number), "timeout": None}
        result = sizing.check_fix(lambda: rng.random() >= 0.01, worst, 40, **options)
        assert not result.passed
        assert sizing.load(result.journal).outcome != "fixed"


def test_a_pass_draws_the_chance_of_luck():
    passes, luck = sizing.load(SAMPLE).plot().axes[0].lines[0].get_xydata().T
    assert luck == pytest.approx([math.comb(8, 3) / math.comb(8 + int(n), 3) for n in passes])


def test_the_command_runs_just_enough(script):
    result = howsure("flaky", "--failed", 3, "--of", 40, "--report", "page.md", *script())
    assert (result.exit_code, made()) == (3, 67)
    assert "Is the flaky test fixed?" in Path("page.md").read_text()
    result = howsure("flaky", "--failed", 3, "--of", 40)
    assert result.exit_code == 3
    assert "67 green runs" in result.output


@pytest.mark.parametrize(
    ("action", "code"),
    [
        ("exit 1", 1),
        ("sleep 30", 1),
        ("kill -KILL $$", 1),
        ("echo '  1 flaky'", 1),
        ("exit 125", 3),
        ("kill -TERM $$", 3),
        ("echo 'test result: ok. 1 passed; 0 failed; 1 ignored'", 3),
        (r"printf 'ok  \tshop\t(cached)\n'", 3),
        (r"printf 'ok  \tshop\t0.1s [no tests to run]\n'", 3),
        ("./not-there", 2),
    ],
)
def test_only_a_pass_is_green(script, action, code):
    command = script(4, action)
    words = "--timeout", 1 if "sleep" in action else 60, "--journal", "j", *command
    assert (flaky(*words).exit_code, made(), sizing.load("j").passes) == (code, 4, 3)
    again = flaky(*words)
    if code == 1:
        assert (again.exit_code, made()) == (1, 4)
    else:
        assert (again.exit_code, made(), sizing.load("j").passes) == (3, 7, 6)
        assert "resumed 1 time" in again.output


def test_it_says_when_only_exit_codes_were_counted(script):
    assert "Only exit codes" in flaky(*script()).output
    assert "Only exit codes" not in flaky("echo '  1 passing (1ms)'").output


@pytest.mark.parametrize(
    ("passed", "ignored", "outcome"), [(3, 1, "fixed"), (2, 2, "no answer"), (1, 1, "no answer")]
)
def test_the_new_code_must_run_what_the_old_did(repo, passed, ignored, outcome):
    summary = "echo 'test result: ok. {} passed; 0 failed; {} ignored'"
    flake = "; echo >> log; [ $(wc -l < log) != 2 ]"
    repo.commit("Flaky", {"test.sh": summary.format(2, 1) + flake})
    repo.write({"test.sh": summary.format(passed, ignored)})
    assert sizing.check_fix("sh test.sh", repo=repo, confidence=0.5).outcome == outcome


def test_runs_in_hand():
    check = sizing.FixCheck(2, 60, passes=30)
    luck = stats.fisher_exact([[2, 58], [0, 30]], "greater").pvalue
    assert check.to_frame().set_index("passes")["by_luck"][30] == pytest.approx(luck)
    ceiling = stats.binomtest(0, 30, 0.5, "less").proportion_ci().high
    assert check.max_rate == pytest.approx(ceiling)
    needed, words = sizing.green_runs(2, 60), ("flaky", "--failed", 2, "--of", 60, "--passed")
    result = howsure(*words, 30)
    assert (result.exit_code, f"{needed - 30} more" in result.output) == (3, True)
    assert [howsure(*words, passes).exit_code for passes in (needed, 5000, -1)] == [3, 3, 2]
    assert sizing.FixCheck(2, 60, passes=5000).plot()


def test_only_the_rest_of_a_streak_is_run(script):
    assert (flaky("--passed", 4, "--journal", "j", *script()).exit_code, made()) == (3, 2)
    assert (sizing.load("j").passes, sizing.load("j").passed) == (6, False)


@pytest.mark.parametrize(("command", "code"), [("false || true", 2), ("false | tee out", 1)])
def test_a_command_cannot_hide_its_failure(script, command, code):
    assert flaky("--", command).exit_code == code


def test_ctrl_c_and_a_spent_budget_both_resume(tmp_path):
    calls = itertools.count(1)

    def test():
        if next(calls) == 30:
            raise KeyboardInterrupt
        return True

    options = {"journal": tmp_path / "j", "timeout": None}
    assert sizing.check_fix(test, 3, 40, max_runs=20, **options).outcome == "no answer"
    with pytest.raises(KeyboardInterrupt):
        sizing.check_fix(test, 3, 40, **options)
    assert str(sizing.load(tmp_path / "j")).startswith("No answer: 29 of the 67")
    assert sizing.check_fix(test, 3, 40, **options).passes == 67
    assert next(calls) == 69


def test_a_second_try_is_longer_and_says_so_under_any_journal(script):
    command = script(2, "exit 1")
    assert flaky(*command).exit_code == 1
    result = flaky("--journal", "fresh", *command)
    assert made() == 2 + sizing.green_runs(3, 6, confidence=0.975)
    assert "This is try 2" in result.output
    assert sizing.load("fresh").answer.notes[0] in result.output
    assert "This is try" not in flaky(*command).output  # A pass closes the matter.
    assert "nothing was run now" in flaky("--journal", "fresh", *command).output


def test_files_that_have_failed_cannot_pass(repo, monkeypatch):
    monkeypatch.chdir(repo)
    repo.commit("Start", {"test.sh": "echo >> log; [ $(wc -l < log) != 2 ]", "code": "1"})
    for words in [], ["--journal", "fresh"], ["--confidence", "50%"]:
        result = flaky(*words, "--", "sh", "test.sh")
        assert (result.exit_code, made()) == (1, 2)
    assert "these very files" in result.output
    repo.write({"code": "2"})
    assert "Only a ceiling" in flaky("--", "sh", "test.sh").output


def test_a_later_failure_takes_back_a_pass(repo, monkeypatch):
    monkeypatch.chdir(repo)
    repo.commit("Start", {"test.sh": "echo >> log; [ $(wc -l < log) != 8 ]"})
    assert [flaky("--journal", name, "sh test.sh").exit_code for name in "aba"] == [3, 1, 1]


def test_the_old_rate_is_measured_in_a_private_checkout(repo, tmp_path):
    test = "test -f built && echo >> log && [ $(($(wc -l < log) % 3)) != 0 ]"
    repo.commit("Flaky", {"test.sh": test})
    words = "flaky", "--repo", os.fspath(repo), "--journal", tmp_path / "j"
    result = howsure(*words, "sh test.sh")
    assert (result.exit_code, "same files" in result.output) == (3, True)
    repo.write({"test.sh": "test -f built"})
    result = howsure(*words[:3], "sh test.sh")
    assert result.exit_code == 3
    assert "broken there, not flaky" in result.output
    assert howsure(*words, "--setup", "touch built", "sh test.sh").exit_code == 0
    found = sizing.load(tmp_path / "j")  # The first pass is not counted.
    assert (found.failures, found.runs, found.passes) == (3, 8, sizing.green_runs(3, 8))
    assert repo.git("status", "--porcelain") == "M test.sh"


def test_each_checkout_imports_its_own_code(repo):
    old = "import os\nopen('log', 'a').write('.')\nassert os.path.getsize('log') % 2"
    repo.commit("Flaky", {"src/shop.py": old})
    repo.commit("Fix", {"src/shop.py": ""})
    command = [sys.executable, "-c", "import shop"]
    assert sizing.check_fix(command, old="HEAD~", new="HEAD", repo=repo, confidence=0.5).passed


def test_old_code_that_never_fails_is_no_answer():
    result = sizing.check_fix(lambda: True, old=lambda: True, timeout=None, journal=False)
    assert (result.outcome, result.needed, result.max_rate) == ("no answer", None, 1)
    assert "failed in 0 of 999 runs" in str(result)
    assert result.plot()


def test_a_stored_journal_keeps_its_verdict(tmp_path):
    found = sizing.load(SAMPLE)
    assert (found.outcome, found.failures, found.runs, found.passes) == ("fixed", 3, 8, 12)
    assert howsure("report", SAMPLE, "-o", tmp_path / "page.html").exit_code == 0
    assert "12 runs passed in a row" in (tmp_path / "page.html").read_text()
    lines = SAMPLE.read_text().splitlines()
    failure = '{"version": "new", "outcome": "failed"}'
    (tmp_path / "j").write_text("\n".join([*lines[:-1], failure, lines[-1], ""]))
    with pytest.raises(ValueError, match="not one of this streak"):
        sizing.load(tmp_path / "j")
