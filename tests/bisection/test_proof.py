"""The proof of a culprit: that its bets are fair, and that nothing but the commit can win them."""

import itertools
import json
import math
import random
import re
import shlex

import pytest
from click.testing import CliRunner
from histories import flaky_test

from howsure import regression
from howsure.bisection import bisect_git, bisect_noisy, find_changes, load
from howsure.bisection._noisy.proof import Proof
from howsure.bisection._shared.steps import Step
from howsure.cli import main


def play(turns, coins, noise, *, stop=lambda first: False):
    """The proof after these pairs of the machine's results. `stop` cuts a pair short."""
    proof = Proof(0.3)
    for results, order in zip(turns, coins, strict=True):
        if not proof.proved:
            proof.take(Step(1, None, wager=proof.wager(1, [0], -0.8, noise, 20)))
            for build, result in zip(order, results, strict=True):
                proof.take(step := Step(build, result, paired=True))
                if result is None or stop(step):
                    break
    proof.take(Step(0, None))
    return proof


@pytest.mark.parametrize(
    ("turns", "noise"),
    [
        ([(True, False), (False, True)] * 3 + [(None, True), (False, None)], None),
        ([(n, n + 0.8) for n in range(6)] + [(None, 3.0), (9e300, -9e300)], 0.3),
    ],
    ids=["pass or fail", "scores"],
)
def test_over_every_toss_of_the_coin_the_bets_gain_nothing(turns, noise):
    def bad_start(step):
        return bool(step.outcome) == bool(step.build)

    tosses = list(itertools.product([(0, 1), (1, 0)], repeat=len(turns)))
    fair, cheats = (
        [play(turns, coins, noise, stop=stop) for coins in tosses]
        for stop in (lambda step: False, bad_start)
    )
    means = [
        sum(math.exp(proof.duels[1][0].bet.wealth) for proof in proofs) / len(tosses)
        for proofs in (fair, cheats)
    ]
    assert means[0] == pytest.approx(0.9)
    assert means[1] <= means[0]
    assert 0 < sum(bool(proof.proved) for proof in fair) <= 0.3 * len(tosses)


def test_a_true_culprit_passes_on_none_of_its_winnings():
    """Build 1 always differs from its parent. The others are like theirs, and meet every toss."""
    totals = []
    for coins in itertools.product([False, True], repeat=6):
        proof, tosses = Proof(1e-9), iter(coins)
        for build in 3, 1, 1, 5, 1, 3, 1, 1, 7, 5, 3:
            proof.take(Step(build, None, wager=proof.wager(build, [build - 1], -0.6, None, 9)))
            fails = build == 1 or next(tosses)
            proof.take(Step(build, not fails, paired=True))
            proof.take(Step(build - 1, fails, paired=True))
        totals.append(sum(math.exp(proof.duels[build][0].bet.wealth) for build in (3, 5, 7)))
    assert 0.5 < sum(totals) / len(totals) <= 1


def test_any_number_of_candidates_start_with_no_more_than_the_whole():
    proof = Proof(0.05)
    for build in range(1, 500):
        proof.take(Step(build, None, wager=proof.wager(build, [build - 1], 0.5, None, 9)))
        proof.take(Step(build, None, paired=True))
    assert 0.99 < sum(math.exp(duels[0].bet.wealth) for duels in proof.duels.values()) <= 1


def test_a_machine_that_fails_when_the_suspect_is_due_does_not_fool_the_proof():
    """It replays the results of a search that had a culprit, whichever build is really run."""
    script = [
        build < 5 for build in bisect_noisy(range(9), lambda build: build < 5, seed=99).tested
    ]

    def blamed(seed, **options):
        machine = itertools.chain(script, itertools.cycle([False, True]))
        trace = bisect_noisy(range(9), lambda _: next(machine), seed=seed, max_runs=40, **options)
        return trace.culprit is not None

    assert sum(blamed(seed, false_alarm=0.1) for seed in range(40)) <= 6


@pytest.mark.parametrize(("before", "after"), [(0, 1), (0, 0.5), (0.8, 0.1)])
def test_a_flaky_culprit_is_proved(before, after):
    for seed in range(4):
        test = flaky_test(before, after, 40, seed)
        trace = bisect_noisy(range(64), test, false_alarm=0.01, seed=seed)
        assert (trace.culprit, trace.suspects, trace.false_alarm) == (40, [40], 0.01)
        assert sorted(trace.tested[-2:]) == [39, 40]
    assert "at most 1%" in trace.answer.risk


@pytest.mark.parametrize("interleave", [False, True])
@pytest.mark.parametrize(
    ("level", "step", "noise"), [(100, 10, 2), (-1e-9, -3e-12, 1e-12), (0, 1, 0)]
)
def test_a_score_is_proved(level, step, noise, interleave):
    rng = random.Random(0)
    options = {"false_alarm": 0.01, "interleave": interleave, "seed": 0}
    trace = bisect_noisy(range(64), lambda b: rng.gauss(level + step * (b >= 40), noise), **options)
    assert (trace.culprit, trace.tested.count(40) < 20) == (40, True)


def test_no_change_and_no_answer():
    assert bisect_noisy(range(50), lambda build: True, false_alarm=0.05).unchanged
    early = bisect_noisy(range(9), lambda build: build < 5, false_alarm=1e-9, max_runs=31)
    assert (early.culprit, early.suspects, early.probability > 0.99) == (None, [5], True)
    assert early.runs <= 31
    assert "5 is not proved: in " in str(early)
    with pytest.raises(ValueError, match="false_alarm is 5"):
        bisect_noisy(range(9), bool, false_alarm=5)


def test_an_interrupted_pair_is_lost_and_its_coin_is_not_used_again(tmp_path):
    def search(stop_at, name):
        stops = (call == stop_at for call in itertools.count(1))

        def passes(build):
            if next(stops):
                raise KeyboardInterrupt
            return build < 5

        return bisect_noisy(range(9), passes, false_alarm=0.001, seed=1, journal=tmp_path / name)

    whole = search(0, "whole")
    for cut in 2, 3:  # in the second run of the last pair but one, and in the first
        with pytest.raises(KeyboardInterrupt):
            search(whole.runs - cut, f"cut {cut}")
        assert load(tmp_path / f"cut {cut}").culprit is None
        resumed = search(0, f"cut {cut}")
        assert resumed.culprit == 5
        assert resumed.runs > whole.runs + 4
        assert str(load(resumed.journal)) == str(resumed)


def test_each_change_has_its_own_proof_and_size():
    rng = random.Random(2)

    def seconds(build):
        return rng.gauss(1, 0.01) * (1.12 if build >= 50 else 1) * (1.4 if build >= 58 else 1)

    found = find_changes(range(128), seconds, false_alarm=0.05, interleave=True, seed=1)
    assert (found.culprits, found.finished) == ([50, 58], True)
    sizes = [float(line.split("scored ")[1].split("%")[0]) for line in str(found).split("\n")[1:]]
    assert sizes == pytest.approx([12, 40], abs=2)
    assert list(found.to_frame()["proved"]) == [True, True]
    assert len(found.plot().axes[1].lines) == 3  # the two changes, and the goal


def test_a_list_that_is_not_finished_names_only_what_is_proved():
    rng = random.Random(0)
    found = find_changes(
        range(500), lambda b: rng.gauss(3 * (b >= 99), 1), noisy=True, max_runs=36, seed=1
    )
    assert (found.finished, len(found.suspects)) == (False, 1)
    assert found.culprits == []
    assert "not proved" in str(found).split("\n")[1]


@pytest.mark.parametrize("interleave", [False, True])
def test_a_search_that_is_stopped_at_any_point_never_says_that_nothing_changed(interleave):
    rng = random.Random(0)

    def seconds(build):
        return rng.gauss(100, 0.1) * (1.7 if build >= 29 else 1)

    options = {"false_alarm": 0.05, "interleave": interleave, "seed": 1}
    found = find_changes(range(41), seconds, **options)
    stops = [found._after(steps) for steps in range(len(found._steps))]
    assert not any("No change" in str(stop) or "at most" in str(stop) for stop in stops)
    assert any("0 changes proved and 1 suspected so far" in str(stop) for stop in stops)
    assert "between 0 and 40, the median score" in str(stops[5])
    assert "which may be noise: between 2 and 40, " in str(stops[5])
    newest = float(re.search(r"goes from \S+ to ([+\d.]+)", str(stops[5]))[1])
    assert newest == pytest.approx(70 if interleave else 170, abs=1)
    early = bisect_noisy(range(41), seconds, **options)._after(4)
    assert "too early to name a suspect. So far, between 0 and 40, the median" in str(early)


def test_builds_that_stop_giving_results_end_in_no_answer():
    results = {0: [True], 1: [False]}
    found = find_changes(range(2), lambda b: results[b].pop() if results[b] else None, noisy=True)
    assert not found.finished
    assert str(found) == "No answer: too few builds can be tested."


def test_a_stopped_search_of_a_flaky_test_gives_its_ends():
    found = find_changes(range(41), lambda build: build < 29, noisy=True, max_runs=5)
    assert "So far, 0 of 2 runs and 2 of 2 failed at 0 and 40." in str(found)
    assert "No change" not in "".join(text.get_text() for text in found.plot().texts)


def test_the_figure_shows_the_evidence_reach_its_goal():
    trace = bisect_noisy(range(30), flaky_test(0, 0.9, 21, 1), false_alarm=0.05, seed=1)
    axes = trace.plot().axes[-1]
    assert max(max(line.get_ydata()) for line in axes.lines[:-1]) >= 20
    trace = bisect_noisy(range(9), lambda build: build < 5, false_alarm=0.05)
    assert all(str(trace._after(steps)) for steps in range(len(trace._steps)))


def test_a_merge_must_differ_from_each_parent(repo):
    good = repo.commit("Start", {"a": "", "b": ""})
    parents = [repo.commit("Ours", {"a": "1"})]
    repo.git("switch", "-c", "side", good)
    parents.append(repo.commit("Theirs", {"b": "1"}))
    repo.git("switch", "main")
    repo.git("merge", "side")
    merge, command = repo.git("rev-parse", "HEAD"), "! test -s a || ! test -s b"
    trace = bisect_git(repo, good, "main", command, false_alarm=0.3, seed=1)
    assert trace.culprit == merge
    assert all(f"its parent {parent[:8]} failed 0" in str(trace) for parent in parents)
    every = bisect_git(repo, good, "main", command, false_alarm=0.3, every=True, seed=1)
    assert (every.culprits, parents[1] in every.tested) == ([merge], False)


@pytest.mark.parametrize("inherited", [False, True])
def test_a_parent_outside_the_range_is_run_itself(repo, tmp_path, inherited):
    """If the side branch only lacks a fix that the good end has, its first commit did nothing."""
    fork = repo.commit("Start", {"state": "bad" if inherited else "good"})
    repo.commit("Mend", {"state": "good", "more": ""})
    good = repo.commit("Go on", {"more": "1"})
    repo.git("switch", "-c", "side", fork)
    side = repo.commit("On the side", {"state": "bad", "side": ""})
    repo.git("merge", "--strategy=ours", "main")
    options = {"false_alarm": 0.2, "seed": 1, "max_runs": 30, "journal": tmp_path / "journal"}
    trace = bisect_git(repo, good, "side", "grep -q good state", **options)
    assert (trace.suspects, trace.culprit) == ([side], None if inherited else side)
    assert fork in trace.tested
    assert str(load(trace.journal)) == str(trace)


@pytest.mark.parametrize(("parent", "closed"), [("a commit outside", True), (0, False)])
def test_endless_ties_end_a_proof_only_if_the_search_cannot_see_them(parent, closed):
    proof = Proof(0.05)
    for _ in range(100):
        assert not proof.closed(1)
        proof.take(Step(1, None, wager=proof.wager(1, [parent], -0.9, None, 9)))
        for build in 0, 1:
            proof.take(Step(build, False, paired=True))
    assert proof.closed(1) == closed


def test_a_journal_resumes_with_a_patch_and_a_parent_outside(repo, tmp_path):
    fork = repo.commit("Start", {"state": "good"})
    good = repo.commit("Go on", {"more": ""})
    fix = repo.commit("Fix", {"fix": ""})
    repo.git("switch", "-c", "side", fork)
    side = repo.commit("On the side", {"state": "bad"})
    repo.git("merge", "--strategy=ours", good)
    job = repo, good, "side", "grep -q good state"
    options = {"patches": [fix], "journal": tmp_path / "journal"}
    bisect_git(*job, noisy=True, max_runs=2, **options)
    assert bisect_git(*job, false_alarm=0.3, seed=1, **options).culprit == side


def test_a_measure_is_not_taken_to_repeat_unless_an_option_says_so(repo):
    job = repo, repo.commit("Start", {"n": "0"}), repo.commit("Go on", {"n": "1"}), "true"
    assert bisect_git(*job, measure="time", max_runs=2).culprit is None
    assert bisect_git(*job, measure="time", every=True, tolerance=1e9, confirm=0).runs == 2


def test_every_change_of_a_command_that_only_fails_shows_its_output(repo):
    job = repo, repo.commit("Start", {"n": "0"}), repo.commit("Go on", {"n": "1"}), "cat absent"
    said = str(bisect_git(*job, every=True, confirm=0))
    assert "Every run failed." in said
    assert "cat: absent" in said


def test_a_parent_that_cannot_be_tested_ends_the_proof(repo):
    fork = repo.commit("Start", {"test": "exit 125"})
    good = repo.commit("Mend", {"test": "exit 0"})
    repo.git("switch", "-c", "side", fork)
    side = repo.commit("On the side", {"test": "exit 1"})
    repo.git("merge", "--strategy=ours", "main")
    trace = bisect_git(repo, good, "side", "sh test", false_alarm=0.05, seed=1)
    assert (trace.culprit, trace.suspects, trace.runs < 40) == (None, [side], True)
    assert f"its parent {fork[:8]} cannot be tested" in str(trace)


def test_each_run_of_a_pair_has_new_files_and_its_own_set_up(repo, tmp_path):
    good = repo.commit("Start", {"state": "good", "same": ""})
    bad = repo.commit("Break", {"state": "bad"})
    # Each run says if it finds the traces of an earlier one, in a new file or on a committed one.
    command = (
        "ls warm; find same -mtime +9; touch warm; touch -t 200001010000 same; grep -q o state"
    )
    path = tmp_path / "journal"
    options = {"false_alarm": 0.05, "setup": "true", "journal": path, "seed": 1}
    assert bisect_git(repo, good, bad, f"exec 2>/dev/null; {command}", **options).culprit == bad
    runs = [json.loads(line) for line in path.read_text().splitlines()[1:-1]]
    assert {run["output"] for run in runs if run.get("paired")} == {""}
    assert any(a["build"] == b["build"] for a, b in itertools.pairwise(r for r in runs if r["ran"]))


def test_the_command_that_a_comparison_prints_proves_its_culprit(repo, monkeypatch):
    commits = [repo.commit(f"Step {n}", {"n": "100" if n < 2 else "200"}) for n in range(3)]
    result = regression.compare_revisions(
        repo, commits[0], command="echo $(cat n).$$ B", metric=True, tolerance=0.05,
        false_alarm=0.01,
    )  # fmt: skip
    words = shlex.split(str(result).split("To find the commit, run:\n")[1].splitlines()[0])
    assert "--false-alarm" in words
    monkeypatch.chdir(repo.path)
    run = CliRunner().invoke(main, words[1:])
    assert (run.exit_code, run.stdout.splitlines()[-1]) == (0, commits[2])
    assert "behaves like its parent is at most 1%" in " ".join(run.stdout.split())
