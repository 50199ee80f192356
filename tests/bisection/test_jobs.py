"""Long jobs: journals, set-up, patches, time-outs, submodules, and searches made by hand."""

import io
import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import histories
import psutil
import pytest
from click.testing import CliRunner
from histories import flaky_test
from processes import ended
from support.scratch import Repo

from howsure import bisection
from howsure._display.camera import Camera
from howsure._display.memory import digest
from howsure.bisection import bisect, bisect_git, bisect_noisy, explorers, find_changes, load
from howsure.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"
HEALTHY = "grep -qx good state"


@pytest.fixture
def line(repo):
    """Six commits, of which number 4 is the culprit."""
    return [
        repo.commit(f"Step {n}", {"state": "good" if n < 4 else "bad", "n": str(n)})
        for n in range(6)
    ]


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "search.jsonl"


def howsure(*words, **options):
    return CliRunner().invoke(main, [str(word) for word in words], **options)


@pytest.mark.parametrize(
    ("search", "options"),
    [
        (bisect, {"known": {"b20": 1}, "confirm": 1, "fulcrum": 2, "seed": 1}),
        (bisect_noisy, {"interleave": True, "seed": 1}),
        (find_changes, {"noisy": True, "seed": 1}),
    ],
)
def test_an_interrupted_search_resumes_and_reopens(search, options, journal):
    builds, calls, stops = [f"b{n}" for n in range(10, 99)], [], []

    def measure(build):
        if len(calls) == 4 and not stops:
            stops.append(build)
            raise KeyboardInterrupt
        calls.append(build)
        return 1 if build < "b60" else 5

    with pytest.raises(KeyboardInterrupt):
        search(builds, measure, journal=journal, **options)
    assert (load(journal).runs, load(journal).next_build in builds) == (4, True)
    resumed = search(builds, measure, journal=journal, **options)
    assert len(calls) == resumed.runs
    assert str(resumed) == str(load(journal))
    assert "b60" in str(resumed)


def test_a_spent_budget_can_be_raised(journal):
    test = flaky_test(0, 0.5, 70, 1)
    assert bisect_noisy(range(100), test, max_runs=9, journal=journal, seed=1).culprit is None
    assert "budget of 9 runs" in str(load(journal))
    resumed = bisect_noisy(range(100), test, journal=journal, seed=1)
    assert resumed.culprit == load(journal).culprit == 70


def test_another_jobs_journal_is_refused_and_kept(journal):
    bisect(range(9), lambda build: build < 4, journal=journal)
    before = journal.read_bytes()
    with pytest.raises(ValueError, match="differ in 'history'"):
        bisect(range(10), bool, journal=journal)
    with pytest.raises(ValueError, match="search"):
        bisect_noisy(range(9), bool, journal=journal)
    assert journal.read_bytes() == before
    for record in {"build": 9, "outcome": True}, {"build": 1}, {"build": 1, "outcome": "x"}:
        journal.write_bytes(before + json.dumps(record).encode())
        with pytest.raises(ValueError, match="record that does not fit"):
            load(journal)


def test_the_sample_journals_open():
    by_hand, noisy, every = (
        load(SAMPLES / f"bisection-{name}.jsonl") for name in ("by-hand", "noisy", "changes")
    )
    assert (by_hand.culprit, by_hand.tested) == ("1.3", ["2.0", "1.2", "1.3"])
    assert noisy.culprit is None
    assert f"{noisy.suspects[0][:8]} is not proved" in str(noisy)
    assert len(noisy.tested) == (SAMPLES / "bisection-noisy.jsonl").read_text().count('"outcome"')
    assert (noisy.seed, noisy.runs) == (1, 2 * len(noisy.outputs))
    assert every.culprits == [3, 7]
    plain, proved = (load(SAMPLES / f"bisection-{name}.jsonl") for name in ("plain", "proved"))
    assert (plain.culprit, plain.runs, proved.culprit) == (11, 6, 11)


def test_a_finished_journal_keeps_its_answer_whatever_its_runs_would_now_come_to(journal):
    trace = bisect(range(9), lambda build: build < 4, journal=journal)
    head, *_, answer = journal.read_text().splitlines(keepends=True)
    journal.write_text(head + answer)
    assert (load(journal).culprit, load(journal).answer) == (4, trace.answer)


@pytest.mark.parametrize("name", ["plain", "noisy", "changes"])
def test_the_samples_of_version_2_replay_to_their_stored_answers(name):
    result = load(SAMPLES / f"bisection-{name}-v2.jsonl")
    assert isinstance(result, bisection.Trace | bisection.NoisyTrace | bisection.Changes)
    assert (result.culprits if name == "changes" else [result.culprit]) == [3]


@pytest.mark.parametrize(
    ("history", "runs", "culprit"),
    [
        ({"range": [0, 4, 1]}, [0, 3, 1, 2, 2, 1], 2),
        # Both branches from "fork" fail, which pins it down before it is ever run.
        (
            {
                "good": "good",
                "bases": [],
                "parents": {"a": [], "fork": ["a"], "l": ["fork"], "r": ["fork"], "m": ["l", "r"]},
                "subjects": {},
            },
            [0, 5, 3, 4, 1, 2, 1],
            "fork",
        ),
    ],
)
def test_version_1_did_not_mark_its_reruns(journal, history, runs, culprit):
    job = {"search": "plain", "history": history, "known": []}
    head = {"format": "howsure journal", "version": 1, "kind": "bisection", "job": job}
    rows = [head | {"details": {"fulcrum": None, "confirm": 1}}]
    rows += [{"build": build, "outcome": build < 2} for build in runs]
    journal.write_text("\n".join(map(json.dumps, rows)))
    assert load(journal).culprit == culprit


def test_after_kill_9_the_same_command_resumes(repo, line, journal, tmp_path, monkeypatch):
    log = tmp_path / "log"
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = f"echo >> {log}; test $(wc -l < {log}) = 5 && kill -9 $PPID; cat n; {HEALTHY}"
    words = ["bisect", line[0], "main", "--repo", repo.path, "--journal", journal, script]
    assert subprocess.run([sys.executable, "-m", "howsure", *words]).returncode == -9
    assert load(journal).runs == 4
    assert howsure(*words).output.split()[-1] == line[4]
    shutil.rmtree(repo.path / ".git")
    trace = load(journal)
    assert (trace.culprit, trace.runs + 1) == (line[4], len(log.read_text()))
    assert trace.outputs == [str(line.index(commit)) for commit in trace.tested]
    assert trace.plot().axes


def test_set_up_runs_for_each_commit_and_rerun_and_its_failure_skips(repo, line, tmp_path):
    setup = f"cat n >> {tmp_path}/log; ! grep -q 2 n && cp state built"
    trace = bisect_git(repo, line[0], "main", "grep -qx good built", setup=setup)
    assert (tmp_path / "log").read_text() == "".join(str(line.index(c)) for c in trace.tested)
    assert trace.culprit == line[4]
    assert f"No result for {line[2][:8]}: the set-up command exited with code 1." in str(trace)
    with pytest.raises(ValueError, match="the set-up command exited with code 127"):
        bisect_git(repo, line[0], "main", "true", setup="no-such-program")


def test_a_noisy_search_sets_up_once_for_runs_in_a_row(repo, line, tmp_path):
    how = {"setup": f"echo >> {tmp_path}/log", "switch_cost": 30, "max_runs": 6}
    trace = bisect_git(repo, line[0], "main", "true", noisy=True, **how)
    visits = len(list(itertools.groupby(trace.tested)))
    assert len((tmp_path / "log").read_text()) == visits < trace.runs


def test_a_noisy_metric_is_run_next_to_the_good_commit(repo, line, tmp_path):
    runs = f"$(echo >> {tmp_path}/log; wc -l < {tmp_path}/log)"
    slowing = f"{HEALTHY}; echo $(( (1 + $?) * (20 + {runs}) ))"
    trace = bisect_git(
        repo, line[0], "main", slowing, metric=True, noisy=True, setup="true", seed=0, switch_cost=0
    )
    assert (trace.culprit, trace.runs) == (line[4], 2 * len(trace.tested))


@pytest.mark.parametrize("counts_as", ["bad", "skip"])
def test_a_time_out_ends_the_whole_tree(repo, tmp_path, counts_as):
    commits = [repo.commit("Set", {"state": state}) for state in ("good", "bad")]
    hang = f"{HEALTHY} || {{ sleep 99 & echo $! > {tmp_path}/pid; wait; }}"
    trace = bisect_git(repo, "main~", "main", hang, timeout=1, on_timeout=counts_as, confirm=0)
    assert trace.culprit == (commits[1] if counts_as == "bad" else None)
    assert [step.value for step in trace.answer.steps[1:]] == ([] if trace.culprit else ["bad"])
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or ended(psutil.Process(pid))


@pytest.fixture
def layered(repo):
    """Commit 2 breaks the build, 4 is the culprit, and 6 mends the build."""
    states = [{"build": "ok\n", "state": "good"}, {}, {"build": "broken\n"}, {}, {"state": "bad"}]
    return [
        repo.commit(f"Step {n}", files) for n, files in enumerate([*states, {}, {"build": "ok\n"}])
    ]


def test_a_patch_or_a_commit_uncovers_the_newer_regression(repo, layered, tmp_path):
    both = f"grep -qx ok build && {HEALTHY}"
    assert bisect_git(repo, layered[0], "main", both, confirm=0).culprit == layered[2]
    (fix := tmp_path / "fix.patch").write_text(repo.git("diff", "main~", "main") + "\n")
    for patches in ["main"], fix, {fix: f"{layered[1]}..main~"}:
        assert (
            bisect_git(repo, layered[0], "main", both, patches=patches, confirm=0).culprit
            == layered[4]
        )
    words = "bisect", "--repo", repo.path, layered[0], "main", both, "--confirm", 0, "--patch"
    assert howsure(*words, "main=..main~").output.split()[-1] == layered[4]
    assert howsure(*words, "main=main~3..main").output.split()[-1] == layered[2]


def test_a_patch_that_does_not_apply_skips_the_commit_and_says_so(repo, line):
    repo.git("switch", "--create", "fix", line[0])
    repo.commit("Renumber", {"n": "none"})
    trace = bisect_git(repo, line[0], "main", HEALTHY, patches={"fix": "main~4..main~3"})
    assert trace.culprit == line[4]
    assert (
        f"No result for {line[2][:8]}: patch {repo.git('rev-parse', 'fix')[:8]} does not apply"
        in str(trace)
    )


def test_every_change_in_a_repository(repo, layered):
    result = howsure(
        "bisect", "--repo", repo.path, layered[0], "main", "--every", "grep -qx ok build"
    )
    assert (result.exit_code, result.output.split()[-2:]) == (0, [layered[2], layered[6]])


def test_confirming_a_merge_reruns_each_parent():
    repo, hashes = histories.build([[], [0], [0], [1, 2]])
    trace = bisect_git(repo, "c0", "c3", "! test -e has3", confirm=1)
    assert (trace.culprit, set(trace.tested[-3:])) == (hashes[3], set(hashes[1:]))


@pytest.mark.parametrize("bare", [False, True])
def test_submodules_follow_each_commit(repo, tmp_path, monkeypatch, bare):
    for key, value in ("COUNT", "1"), ("KEY_0", "protocol.file.allow"), ("VALUE_0", "always"):
        monkeypatch.setenv(f"GIT_CONFIG_{key}", value)
    library = Repo()
    versions = [library.commit("Set", {"state": s}) for s in ("good", "good", "bad", "bad")]
    commits = [repo.commit("Before the library", {"lib/state": "good"})]
    repo.git("rm", "-r", "lib")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    for version in versions:
        repo.git("-C", "lib", "checkout", version)
        commits.append(repo.commit("Update the library"))
    where = tmp_path / "bare" if bare else repo.path
    if bare:  # It has no copy of the library, so that comes from its URL.
        repo.git("clone", "--bare", ".", str(where))
    else:
        shutil.rmtree(library.path / ".git")
    before = {path: path.read_bytes() for path in where.rglob("*") if path.is_file()}
    check = f"cd lib && test ! -e litter && touch litter && {HEALTHY}"
    assert bisect_git(where, commits[0], "main", check, confirm=1).culprit == commits[3]
    assert {path: path.read_bytes() for path in where.rglob("*") if path.is_file()} == before


def test_no_stale_bytecode_from_a_cache_outside_the_tree(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    commits = [repo.commit("Set", {"m.py": f"x = {n}"}) for n in range(2)]
    command = [sys.executable, "-Sc", "import os; os.utime('m.py', (0, 0)); import m; print(m.x)"]
    assert bisect_git(repo, "main~", "main", command, metric=True).culprit == commits[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probability": 0.9}, "probability is 0.9; it is not an option of plain bisection"),
        ({"noisy": True, "confirm": 2}, "confirm is 2; it is not an option of a noisy search"),
        ({"fulcrum": 0}, "fulcrum is 0; it is for scores"),
        ({"failure_codes": 255}, "give a list"),
        ({"failure_codes": [256]}, "at most 255"),
        ({"timeout": 0}, "timeout is 0"),
        ({"timeout": 1, "on_timeout": "bad", "metric": True}, "not for a metric"),
        ({"patches": ["absent.patch"]}, "'absent.patch' is neither"),
        ({"patches": [__file__]}, "is not a patch"),
        ({"patches": {"main": "main"}}, "write it as old..new"),
        ({"patches": {"main": "main..main"}}, "none of the commits"),
    ],
)
def test_wrong_options_are_named(repo, options, message):
    repo.commit("One"), repo.commit("Two")
    with pytest.raises(ValueError, match=message):
        bisect_git(repo, "main~", "main", "true", **options)


@pytest.mark.parametrize(
    ("start", "old", "new"),
    [
        ("c29 c3", "good", "bad"),
        ("--term-old fast --term-new=slow", "fast", "slow"),
        ("", "old", "new"),
    ],
)
def test_the_log_of_gits_own_bisection(start, old, new):
    repo, hashes = histories.build(histories.tangled(30, 1))
    repo.git("switch", "c29")
    repo.git("bisect", "start", *start.split())
    if "c3" not in start:
        repo.git("bisect", new, "c29"), repo.git("bisect", old, "c3")
    assert bisection.read_bisect_log(io.StringIO(repo.git("bisect", "log")), repo).next_build
    repo.git("bisect", "skip", "c5")
    repo.git("bisect", "run", "sh", "-c", "! test -e has17")
    log = repo.git("bisect", "log")
    repo.git("branch", "--force", "c3", "c20")  # The names in a log may have moved since.
    result = howsure("bisect-log", "-", "--repo", repo.path, input=log)
    assert (result.exit_code, result.output.split()[-1]) == (0, hashes[17])


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("hello", "marks no good commit"),
        ("git bisect start\ngit bisect good main", "marks no bad commit"),
        ("git bisect start\ngit bisect bad abc123", "line 2: the commit is 'abc123'"),
        ("git bisect meh main", "line 1: 'meh' is not good, bad"),
        ("git bisect start 'main", "line 1: No closing quotation"),
    ],
)
def test_a_log_that_cannot_be_read(repo, log, message):
    repo.commit("One")
    with pytest.raises(ValueError, match=message):
        bisection.read_bisect_log(io.StringIO(log), repo)


def press(live, *names):
    for name in names:
        live._controls["known"].buttons[name].click()


def test_by_hand_with_undo_and_a_journal(journal, monkeypatch):
    def start():
        return explorers.by_hand(list("abcde"), known={"a": True}, journal=journal)

    monkeypatch.setattr(Camera, "png", lambda self, figure: b"")  # Drawing is slow.
    live = start()
    press(live, "Undo", "Bad", "Bad")
    assert str(live).startswith("Test b next")
    assert "Test b." in live._controls["known"].prompt.value
    other = start()
    press(live, "Undo", "Good", "Skip")
    assert live.result.suspects == load(journal).suspects == start().result.suspects == ["d", "e"]
    press(other, "Good")  # A second widget must not add to what it has not seen.
    assert other.result.tested == load(journal).tested == ["e", "c", "d"]


def test_by_hand_with_scores_and_a_slip_of_the_finger():
    live = explorers.by_hand(range(4), noisy=True)
    control = live._controls["known"]
    control._watchers = ()  # Drawing each step would be slow.
    control.box.value = "fast"
    press(live, "Record score")
    assert (control.message.value[:19], control.read().runs) == ("The score is 'fast'", 0)
    control.box.value = "1"
    press(live, "Record score", "Good")
    assert ("all of them" in control.message.value, control.read().runs) == (True, 1)
    while (build := control.read().next()) is not None:
        control.box.value = "1" if build < 2 else "2,000"
        press(live, "Record score")
    press(live, "Undo")
    assert control.read().proved == []
    state, last = json.loads(json.dumps(control.state())), control.read().next()
    control.restore(state)
    assert control.read().next() == last
    control.box.value = "1" if last < 2 else "2,000"
    press(live, "Record score")
    live._redraw()
    assert (live.result.culprit, control.buttons["Good"].disabled) == (2, True)
    assert "pairs of runs" in str(live)


def test_by_hand_confirms_and_finds_the_verdicts_that_the_first_release_kept(monkeypatch):
    monkeypatch.setattr(Camera, "png", lambda self, figure: b"")
    live = explorers.by_hand(range(3), known={0: True})
    control = live._controls["known"]
    assert digest(control.shared) == "9ecf82126d"
    control.restore([[2, False], [1, False]])
    for _ in range(6):
        assert live.result.culprit is None
        press(live, "Bad" if live.result.next_build else "Good")
    assert live.result.culprit == 1
