"""A change is compared with where it left the main branch: by default, and in the CI recipes."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.scratch import Repo

from howsure import regression

PAGE = (Path(__file__).parents[2] / "docs/ci.md").read_text()
GITHUB, GITLAB = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
SIZE = {"command": "echo $(cat size) B", "metric": True, "false_alarm": 0.05, "rare": None}


@pytest.fixture(scope="module")
def upstream():
    """A pull request from a fork, 50% worse than its base and better than any other commit.

    Main has merged an old side branch, which gives a shallow clone a short way to an older commit.
    """
    repo = Repo()
    repo.commit("Start", {"size": "200"})
    repo.git("branch", "side")
    base = repo.commit("Halve it", {"size": "100"})
    repo.git("switch", "--detach")
    repo.commit("Prepare", {"notes": "a"})
    head = repo.commit("The pull request", {"size": "150"})
    repo.git("update-ref", "refs/pull/1/head", head)  # It is on no branch.
    repo.git("switch", "side")
    repo.commit("Old work", {"other": "b"})
    repo.git("switch", "main")
    for size in range(200, 206):
        repo.commit("Someone else's work", {"size": str(size)})
    repo.git("merge", "--no-edit", "side")
    return repo, base, head


def checked_out(upstream, folder, *depth):
    repo, _, head = upstream
    repo.git("init", "--initial-branch=none", str(folder))
    repo.git("-C", str(folder), "remote", "add", "origin", repo.path.as_uri())
    repo.git("-C", str(folder), "fetch", *depth, "origin", head, "+main:refs/remotes/origin/main")
    repo.git("-C", str(folder), "checkout", head)
    return folder


def test_by_default_later_work_on_main_cannot_hide_a_regression(upstream, tmp_path):
    clone = checked_out(upstream, tmp_path / "clone")
    assert regression.compare_revisions(clone, **SIZE).to_frame()["change"][0] == 0.5
    tip = regression.compare_revisions(clone, "main", **SIZE)
    assert tip.outcome == "no regression"
    assert f"compare with {upstream[1][:8]}" in str(tip)


def test_a_local_main_that_is_out_of_date_is_not_the_base(upstream, tmp_path):
    clone = checked_out(upstream, tmp_path / "clone")
    upstream[0].git("-C", str(clone), "branch", "main", f"{upstream[1]}~")
    assert regression.compare_revisions(clone, max_runs=2, **SIZE).old == upstream[1][:8]


@pytest.mark.parametrize("depth", [1, 4])
def test_a_shallow_clone_that_may_hide_the_base_is_refused(upstream, tmp_path, depth):
    clone = checked_out(upstream, tmp_path / "clone", f"--depth={depth}")
    with pytest.raises(ValueError, match="git fetch --unshallow"):
        regression.compare_revisions(clone, **SIZE)


@pytest.mark.parametrize(("host", "depth"), [("github", ["--depth=4"]), ("gitlab", [])])
def test_the_ci_recipes_find_the_true_base(upstream, tmp_path, host, depth):
    _, base, head = upstream
    clone, summary = checked_out(upstream, tmp_path / "clone", *depth), tmp_path / "summary"
    if host == "github":
        script = GITHUB["jobs"]["speed"]["steps"][-1]["run"]
        env = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(summary)}
    else:
        script, summary = "\n".join(GITLAB["speed"]["script"]), clone / "speed.md"
        env = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_COMMIT_SHA": head}
    size = "--metric --command 'cat size' --lower-is-better value --false-alarm 5%"
    alias = f'howsure() {{ {shlex.quote(sys.executable)} -m howsure "$@" {size}; }}\n'
    run = subprocess.run(
        ["bash", "-ec", alias + script],
        cwd=clone,
        env=os.environ | env,
        text=True,
        capture_output=True,
    )
    assert run.returncode == 1, run.stderr
    assert f"howsure bisect {base[:8]} {head[:8]}" in run.stdout
    assert "value rose, +50.0%" in summary.read_text()


def test_the_recipes_need_nothing_that_a_fork_is_denied():
    assert GITHUB["permissions"] == {"contents": "read"}
    assert not re.search(r"\b(vars|secrets)\.", yaml.dump(GITHUB))
    assert "$" not in "".join(GITLAB["speed"]["before_script"])
