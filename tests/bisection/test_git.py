import subprocess
import sys

import histories
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.text import Text

from howsure._run.git import Repository
from howsure.bisection import bisect, bisect_git
from howsure.bisection._jobs.job import drive
from howsure.bisection._jobs.job_range import read_range
from howsure.bisection._jobs.records import finding
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import Graph
from howsure.cli import main

HEALTHY = "grep -qx good state"


@pytest.fixture
def line(repo):
    """Eight commits, of which number 5 is the culprit."""
    states = ["good"] * 5 + ["bad"] * 3
    return [
        repo.commit(f"Step {n}", {"state": state, "n": str(n)}) for n, state in enumerate(states)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_every_culprit_in_a_tangled_history_in_about_as_many_runs_as_git(seed):
    parents = histories.tangled(50, seed)
    repo, hashes = histories.build(parents)
    inside = dict(zip(hashes, histories.ancestors(parents), strict=True))
    good, memo = hashes[8], {}
    graph = read_range(Repository.at(repo), good, hashes[-1])
    for culprit in inside[hashes[-1]] - inside[good]:
        bad = {commit for commit in hashes if culprit in inside[commit]}
        trace = finding(drive(Search(graph), bad.__contains__, {}))
        assert trace.culprit == hashes[culprit]
        assert (
            trace.runs
            <= histories.runs_of_git(repo.git, good, hashes[-1], bad.__contains__, memo) + 4
        )
    places = graph.suspects()
    weights = np.random.default_rng(0).random(len(places))
    summed = [weights[graph.within(place, places)].sum() for place in places]
    assert graph.mass(places, weights) == pytest.approx(summed)


def test_a_culprit_inside_a_branch_with_the_good_commit_off_the_first_parent_line():
    repo, hashes = histories.build([[], [0], [0], [2], [3], [1], [5, 4], [6]])
    for culprit in 1, 3, 4, 6:
        assert (
            bisect_git(repo, "c2", "c7", f"! test -e has{culprit}", confirm=1).culprit
            == hashes[culprit]
        )


def test_ends_on_different_branches():
    repo, hashes = histories.build([[], [0], [1], [1], [3], [4]])
    assert bisect_git(repo, "c2", "c5", "! test -e has4").culprit == hashes[4]
    fixed_on_the_side = bisect_git(repo, "c2", "c5", "test -e has2")
    assert fixed_on_the_side.culprit is None
    assert f"{hashes[1][:8]}, where they part, fails" in str(fixed_on_the_side)


def test_any_revision_name(repo, line):
    repo.git("tag", "--annotate", "v1", "--message", "One", line[1])
    repo.git("branch", "state", line[6])  # also the name of a file
    for good, bad in ("v1", "state"), (":/Step 0", "HEAD"), ("main~6", "@{1}"), (line[0][:7], "@"):
        assert bisect_git(repo, good, bad, HEALTHY, confirm=0).culprit == line[5]


def test_the_users_repository_is_untouched(repo, line, monkeypatch):
    repo.write({"state": "staged"})
    repo.git("add", "state")
    repo.write({"state": "edited", "untracked": "mine"})

    def snapshot():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    before = snapshot()
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))  # as inside a hook
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/index"))
    messy = f"test ! -e litter && {HEALTHY}; code=$?; touch litter; echo x > state; "
    messy += "git add state; git branch -f new; git push origin new; exit $code"
    assert bisect_git(repo, line[0], "main", messy).culprit == line[5]
    assert snapshot() == before


def test_skips_that_hide_the_culprit_name_none(repo, line):
    trace = bisect_git(repo, line[0], "main", f"grep -q '[45]' n && exit 125; {HEALTHY}")
    assert (trace.culprit, trace.suspects) == (None, line[4:7])
    assert all(commit[:8] in str(trace) for commit in line[4:7])


def test_a_metric_in_either_direction_with_a_failed_run_skipped(repo, line):
    for old, new in (30, 25), (1.5, 9):
        command = f"grep -q 3 n && exit 1; echo built; {HEALTHY} && echo {old} || echo {new}"
        trace = bisect_git(repo, line[0], "main", command, metric=True, confirm=0)
        assert (trace.culprit, trace.fulcrum) == (line[5], (old + new) / 2)


def test_scores_are_in_the_first_unit_printed_also_after_resuming(repo, line, tmp_path):
    command = f"{HEALTHY} && echo 390 usec per loop || echo 20.1 msec per loop"
    job = {"metric": True, "confirm": 0, "journal": tmp_path / "runs"}
    said = str(bisect_git(repo, line[0], "main", command, **job))
    assert "from 390 to 20,100 usec there" in said
    kept = job["journal"].read_text().splitlines(keepends=True)
    job["journal"].write_text("".join(kept[:2]))
    assert str(bisect_git(repo, line[0], "main", command, **job)) == said


@pytest.mark.parametrize(("old", "new"), [("980K", "1.1M"), ("900", "1.2k"), ("5 ms", "6 MB")])
def test_units_that_cannot_be_converted_stop_the_search(repo, line, old, new):
    with pytest.raises(ValueError, match="print all in one unit"):
        bisect_git(repo, line[0], "main", f"{HEALTHY} && echo {old} || echo {new}", metric=True)


def test_ends_that_pass_with_different_numbers_point_to_a_metric(repo, line):
    for command, advised in ("cat n", ["metric"]), ("echo 3 passed", []):
        steps = bisect_git(repo, line[0], "main", command, confirm=0).answer.steps
        assert [step.argument for step in steps] == advised


def test_a_list_of_changes_that_looks_like_noise_and_is_not_confirmed_is_no_answer(
    repo, line, tmp_path
):
    words = ["bisect", line[0], "main", "--repo", str(repo.path), "--every", "--report"]
    words += [str(tmp_path / "r.md"), "--confirm", "0"]
    result = CliRunner().invoke(main, [*words, "exit $(($(cat n) % 2))"])
    assert (result.exit_code, "look like noise" in result.output) == (3, True)
    assert "No reruns confirmed" in (tmp_path / "r.md").read_text()


def test_no_stale_bytecode(repo):
    commits = [repo.commit("Set", {"m.py": f"x = {n // 3}"}) for n in range(6)]
    command = [sys.executable, "-c", "import m; print(m.x)"]
    assert bisect_git(repo, commits[0], "main", command, metric=True).culprit == commits[3]


def test_ends_that_do_not_differ_show_the_output(repo, line):
    trace = bisect_git(repo, line[0], "main", "echo no module named shop; exit 1", confirm=1)
    assert (trace.culprit, set(trace.tested)) == (None, {line[0], line[7]})
    assert "do not differ" in str(trace)
    assert "no module named shop" in str(trace)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("exit 126", "code 126"),
        (["no-such-program"], r"code 127 \(not found\)"),
        ("kill -TERM $$", "signal 15"),
        ("exit 139", "signal 11.*give 139 as a failure code"),
        ("exit 255", "code 255.*give 255 as a failure code"),
        ("", "command is ''"),
    ],
)
def test_exit_codes_that_stop_the_search(repo, line, command, message):
    with pytest.raises(ValueError, match=message):
        bisect_git(repo, line[0], "main", command)


@pytest.mark.parametrize(("crash", "code"), [("exit 255", 255), ("kill -SEGV $$", 139)])
def test_a_crash_can_be_the_failure(repo, line, crash, code):
    words = ["bisect", line[3], line[6], "--repo", str(repo.path), "--confirm", "1"]
    result = CliRunner().invoke(
        main, [*words, "--failure-code", str(code), f"{HEALTHY} || {crash}"]
    )
    assert (result.exit_code, result.output.split()[-1]) == (0, line[5])


def test_a_range_that_holds_a_shallow_boundary_is_refused(tmp_path):
    """The side branch is cut off after its culprit, 1."""
    repo, _ = histories.build([[], [0], [1], [2], [3], [0, 4]])
    repo.git("clone", "--depth=3", "--branch=c5", repo.path.as_uri(), str(tmp_path / "clone"))
    with pytest.raises(ValueError, match="git fetch --unshallow"):
        bisect_git(tmp_path / "clone", "HEAD^", "HEAD", "! test -e has1")


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (f"echo error $T; {HEALTHY}", {"failure_pattern": "error|s3cret"}),
        ("echo error $T; exit 1", {}),
        ("echo error $T; exit 125", {"noisy": True}),
        (f"{HEALTHY} || {{ echo error $T $(tr 5-7 a-c < n); exit 1; }}", {}),
        (f"{HEALTHY} || {{ echo error $T $(tr 5-7 a-c < n); exit 1; }}", {"every": True}),
        (f"{HEALTHY} && echo $T 1 || echo $T 2", {"metric": True}),
    ],
)
def test_a_page_holds_no_command_and_no_output(repo, line, tmp_path, command, options):
    how = options if "noisy" in options else {"confirm": 0, **options}
    command = f"T=s3cret; {command}"
    trace = bisect_git(repo, line[4], "main", command, setup="true s3cret", **how)
    section = trace._for_a_page().to_dict()
    assert "s3cret" in section.pop("verbatim")
    assert "s3cret" not in f"{section}{trace.to_frame().to_csv()}"


def test_builds_that_are_paths_are_named_without_the_folder_that_they_share():
    trace = bisect([f"/home/kim/v{n}/app" for n in range(4)], lambda path: path < "/home/kim/v2")
    assert trace.culprit == "/home/kim/v2/app"
    assert "v2/app" in trace.answer.decision
    assert "kim" not in f"{trace.answer}{trace.plot().findobj(Text)}"


def test_wrong_ends_are_named(repo, line, tmp_path):
    for good, bad, message in [
        ("nope", "main", "good is 'nope'"),
        ("main~", "--all", "bad is '--all'"),
        ("main~2..main", "main", "names no one commit"),
        ("main", "HEAD", "the same commit"),
        ("main", "main~3", "older end first"),
    ]:
        with pytest.raises(ValueError, match=message):
            bisect_git(repo, good, bad, "true")
    with pytest.raises(ValueError, match="folder of a git repository"):
        bisect_git(tmp_path / "absent", "a", "b", "true")


@pytest.mark.parametrize("how", ["--bare", "--depth=6", "--filter=blob:none", "worktree"])
def test_other_kinds_of_repository(repo, line, tmp_path, how):
    folder = tmp_path / "with space"
    if how == "worktree":
        repo.git("worktree", "add", "--detach", str(folder))
    else:
        repo.git("config", "uploadpack.allowFilter", "true")
        subprocess.run(["git", "clone", "-q", how, repo.path.as_uri(), folder], check=True)
    assert bisect_git(folder, "HEAD~5", "HEAD", HEALTHY, confirm=0).culprit == line[5]


@pytest.mark.parametrize("seed", range(8))
def test_with_merges_and_skips_only_what_no_run_could_part_is_left(seed):
    parents = histories.tangled(16, seed)
    inside, rng = histories.ancestors(parents), np.random.default_rng(seed)
    graph = Graph("0", [], {str(c): list(map(str, parents[c])) for c in range(1, 16)}, {})
    broken = set(rng.choice(range(1, 15), 6).tolist())

    def results(culprit):
        return {str(c): None if c in broken else culprit not in inside[c] for c in range(16)}

    for culprit in range(1, 16):
        trace = finding(drive(Search(graph), results(culprit).get, {}))
        assert trace.suspects == [str(c) for c in range(1, 16) if results(c) == results(culprit)]
        assert str(culprit) in str(trace)


def test_hints_fit_the_trouble(repo, line):
    off = bisect_git(repo, line[0], "main", "cat n", metric=True, fulcrum=99)
    assert "private checkout" not in str(off)
    words = ["FILE=state", "sh", "-c", "grep -qx good $FILE"]
    assert bisect_git(repo, line[0], "main", words).culprit == line[5]
    result = CliRunner().invoke(main, ["bisect", "main~", "main", "grep", "-q", "good"])
    assert "put -- before COMMAND" in result.output
