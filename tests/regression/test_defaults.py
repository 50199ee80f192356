"""What the shortest call lets through. tests/benchmarks/bench_defaults.py has far more trials."""

import io
import json
import random
import shutil
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from howsure import regression
from howsure.cli import main


def howsure(*words):
    return CliRunner().invoke(main, ["compare", *map(str, words)])


def trial(seed, noise, share=0, times=1, **options):
    """A comparison in which this share of the new runs is so many times slower."""
    rng = random.Random(seed)

    def old():
        return rng.lognormvariate(0, noise)

    def new():
        return old() * (times if rng.random() < share else 1)

    return regression.compare(old, new, seed=seed, higher_is_better=False, **options)


def saved(values):
    return io.StringIO("time\n" + "\n".join(map(str, values)))


@pytest.mark.parametrize(
    ("noise", "share", "times"),
    [(0.25, 1, 1.12), (0.01, 1 / 8, 2.5), (0.01, 0.1, 3), (0.01, 0.2, 2), (0.01, 0.3, 1.4)],
)
def test_a_slowdown_of_all_runs_or_of_some_does_not_pass(noise, share, times):
    outcomes = [trial(seed, noise, share, times, max_runs=120).outcome for seed in range(12)]
    assert "no regression" not in outcomes
    assert trial(0, noise, share, times).outcome == "regression"


def test_unchanged_quiet_code_passes_within_100_runs():
    outcomes = {trial(seed, 0.03, max_runs=100).outcome for seed in range(10)}
    assert outcomes == {"no regression"}


def test_the_command_has_the_same_defaults_and_can_judge_the_typical_run_alone():
    words = "--commands", "echo 100", "echo 101", "--metric", "--json"
    usual = json.loads(howsure(*words, "--max-runs", 20).stdout)
    assert (usual["tolerance"], usual["rare"], usual["outcome"]) == (0.05, 0.1, "inconclusive")
    assert ("rare", None) in [(s["argument"], s.get("value")) for s in usual["answer"]["steps"]]
    assert "give --rare none." in howsure(*words[:-1], "--max-runs", 20).stdout
    typical = json.loads(howsure(*words, "--max-runs", 20, "--rare", "none").stdout)
    assert (typical["rare"], typical["outcome"]) == (None, "no regression")
    assert "tolerance" not in json.loads(howsure(*words, "--max-runs", 2, "-k", 0.05).stdout)


def test_few_saved_processes_do_not_pass_and_are_told_how_many_would():
    def result(count, **options):
        old, new = np.random.default_rng(0).normal(100, 1, (2, count))
        return regression.compare_files(saved(old), saved(new), **options)

    assert "about 44 processes" in str(result(10))
    assert "rare" in [step.argument for step in result(10).answer.steps]
    assert [result(n).outcome for n in (10, 43, 44)] == [*["inconclusive"] * 2, "no regression"]
    assert result(10, rare=None).outcome == "no regression"


@pytest.mark.parametrize("new", ["./app", "  app", "'{}/app'", "sub/../app", "./link"])
def test_one_command_on_both_sides_is_no_answer(new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (tmp_path / "sub").mkdir()
    (tmp_path / "app").write_text("#!/bin/sh\necho 1")
    (tmp_path / "app").chmod(0o755)
    (tmp_path / "link").symlink_to("app")
    ran = howsure("--commands", "./app", new.format(tmp_path), "--metric")
    assert (ran.exit_code, "same command" in ran.stdout) == (3, True)


def test_no_budget_makes_one_command_pass_but_one_function_may():
    options = {"rare": None, "max_runs": 40}
    result = regression.compare("echo 1", ["echo", "1"], metric=True, journal=True, **options)
    assert result.outcome == regression.load(result.journal).outcome == "inconclusive"
    assert regression.compare(int, int, **options).outcome == "no regression"


def test_two_links_to_one_python_may_be_two_environments(tmp_path):
    for name in "ab":
        (tmp_path / name).symlink_to(sys.executable)
    result = regression.compare([tmp_path / "a", "-V"], [tmp_path / "b", "-V"], max_runs=2)
    assert "same command" not in str(result)


def test_saved_results_against_themselves_or_a_copy_are_no_answer(tmp_path):
    rows = [f"{value}\n" for value in np.random.default_rng(0).normal(100, 1, 50)]
    (tmp_path / "a.csv").write_text("".join(["time\n", *rows]))
    (tmp_path / "sorted.csv").write_text("".join(["time\n", *sorted(rows)]))
    shutil.copy(tmp_path / "a.csv", tmp_path / "copy.csv")
    for new in "a.csv", "copy.csv", "sorted.csv":
        for options in [], ["--tolerance", "none"]:
            ran = howsure(tmp_path / "a.csv", tmp_path / new, *options)
            assert (ran.exit_code, "no change was tested" in ran.stdout) == (3, True)


def test_a_command_that_reaches_into_the_users_tree_is_no_answer(repo):
    repo.commit("Start", {"size": "100 B"})
    repo.write({"size": "200 B", "env/pyvenv.cfg": "", "env/bin/show": "cat size"})

    def outcome(command):
        options = {"metric": True, "rare": None, "false_alarm": 0.05, "max_runs": 40}
        return regression.compare_revisions(repo, command=command, **options).outcome

    assert outcome(f"cat {repo.path}/size") == "inconclusive"
    assert outcome(f"cd {repo.path}; cat size") == "inconclusive"
    assert outcome(f"sh {repo.path}/env/bin/show") == "regression"
