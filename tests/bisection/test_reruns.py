"""Confirming a culprit, going on when that fails, and resuming."""

import itertools
import random
from collections import Counter

import histories
import pytest
from histories import flaky_test

from howsure._run.job import Job
from howsure.bisection import bisect, bisect_git, bisect_noisy, find_changes, load
from howsure.bisection._jobs.job import drive
from howsure.bisection._jobs.records import finding
from howsure.bisection._noisy.proof import Proof
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.steps import Step


def named(result):
    if hasattr(result, "culprits"):
        return result.culprits
    return [] if result.culprit is None else [result.culprit]


@pytest.mark.parametrize("search", [bisect, find_changes])
@pytest.mark.parametrize("results", [(True, False), (1.0, 2.0)])
def test_of_all_the_ways_that_six_reruns_can_go_one_names_the_build(search, results):
    def blamed(reruns):
        machine = itertools.chain(results, reruns)
        return named(search(range(2), lambda build: next(machine), seed=1)) == [1]

    assert sum(map(blamed, itertools.product(results, repeat=6))) == 1


@pytest.mark.parametrize(
    "draw",
    [lambda rng, changed: rng.random() >= changed / 2, lambda rng, changed: rng.gauss(100, 3)],
    ids=["a flaky test", "an unchanged score"],
)
def test_noise_blames_an_innocent_build_at_most_2_times_in_100(draw):
    wrong, rng = Counter(), random.Random(0)
    for seed, confirm in itertools.product(range(200), (0, 3)):
        trace = bisect(range(32), lambda b: draw(rng, b >= 10), confirm=confirm, seed=seed)
        wrong[confirm] += trace.culprit not in (None, 10)
    assert wrong[3] <= 4 < 50 < wrong[0]


def test_a_coin_orders_each_round():
    orders = [bisect(range(2), bool, seed=seed).tested[2:] for seed in range(60)]
    rounds = itertools.product([[0, 1], [1, 0]], repeat=3)
    assert {*map(tuple, orders)} == {(*a, *b, *c) for a, b, c in rounds}


def test_a_rerun_that_disagrees_points_to_the_noisy_search():
    flakes = iter([False])
    trace = bisect(range(64), lambda build: next(flakes, True) if build == 31 else build < 40)
    assert (trace.culprit, trace.suspects) == (None, [])
    assert "on a rerun 31 passes, and at first it fails" in str(trace)
    assert "bisect_noisy" in str(trace)
    assert trace.plot().axes


def test_a_rerun_of_a_score_need_only_be_on_the_same_side():
    rng = random.Random(0)
    assert bisect(range(64), lambda b: rng.gauss(b >= 40, 0.01)).culprit == 40


@pytest.mark.parametrize("search", [bisect, find_changes])
@pytest.mark.parametrize(("skips", "culprits"), [(2, [1]), (3, [])])
def test_a_skip_confirms_nothing(search, skips, culprits):
    newest = itertools.chain([False], [None] * skips, itertools.repeat(False))
    result = search(range(2), lambda build: next(newest) if build else True)
    assert named(result) == culprits
    assert ("be tested" in str(result)) == (not culprits)


@pytest.mark.parametrize("inherited", [False, True])
def test_the_real_parent_is_rerun_though_it_is_older_than_the_range(repo, tmp_path, inherited):
    fork = repo.commit("Start", {"state": "bad" if inherited else "good"})
    good = repo.commit("Mend", {"state": "good", "more": ""})
    repo.git("switch", "-c", "side", fork)
    side = repo.commit("On the side", {"state": "bad", "side": ""})
    repo.git("merge", "--strategy=ours", "main")
    trace = bisect_git(repo, good, "side", "grep -q good state", journal=tmp_path / "journal")
    assert (trace.culprit, fork in trace.tested) == (None if inherited else side, True)
    assert trace.runs <= 10
    assert str(load(trace.journal)) == str(trace)


def test_the_two_stages_find_a_flaky_culprit():
    found = Counter()
    for seed in range(25):
        start = Search(History(range(32)), confirm=3, seed=seed)
        found[finding(drive(start, flaky_test(0, 0.5, 10, seed), {}, if_noisy={})).culprit] += 1
    assert found[10] >= 21
    assert found[10] + found[None] >= 24


@pytest.mark.parametrize("every", [False, True])
def test_a_repository_goes_on_with_the_runs_that_it_has(tmp_path, every):
    """The bad end passes by luck, the first time that it is run."""
    repo, hashes = histories.build([[], [0], [1]])
    command = f"! test -e has2 || mkdir {tmp_path}/lucky"
    job = {"journal": tmp_path / "journal", "seed": 1, "every": every}
    stopped = bisect_git(repo, "c0", "c2", command, max_runs=8, **job)
    assert (named(stopped), stopped.false_alarm) == ([], 0.02)
    result = bisect_git(repo, "c0", "c2", command, **job)
    assert (named(result), result.tested[: stopped.runs]) == ([hashes[2]], stopped.tested)
    assert str(load(result.journal)) == str(result)


class Machine:
    """A test whose culprit can move unseen by any journal. A call has time for so many runs."""

    def __init__(self, monkeypatch, journal):
        self.culprits, self.calls, self.time, self.journal = [10], [], 10**9, journal
        self.rng, self.rate = random.Random(0), 1
        monkeypatch.setattr(Job, "spent", lambda job: len(self.calls) >= self.time)

    def passes(self, build):
        self.calls.append(build)
        broken = sum(build >= culprit for culprit in self.culprits) % 2
        return not broken or self.rng.random() >= self.rate

    def call(self, search, **options):
        self.calls = []
        return search(range(32), self.passes, journal=self.journal, seed=1, **options)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    return Machine(monkeypatch, tmp_path / "journal")


SEARCHES = [
    (bisect, {}),
    (bisect, {"confirm": 0}),
    (bisect_noisy, {"rarest": 0.1}),
    (find_changes, {"survey": 5}),
    (find_changes, {"survey": 5, "confirm": 0}),
    (find_changes, {"survey": 5, "noisy": True, "rarest": 0.1}),
]


@pytest.mark.parametrize(("search", "options"), SEARCHES)
@pytest.mark.parametrize("time", [4, 9, 10**9])
@pytest.mark.parametrize(("was", "now"), [([10], [25]), ([], [25]), ([10], [])])
def test_a_resumed_search_answers_for_the_test_as_it_is_now(
    machine, search, options, time, was, now
):
    machine.culprits, machine.time = was, time
    machine.call(search, **options)
    machine.culprits, machine.time = now, 10**9
    result = machine.call(search, **options)
    assert named(result) == now
    assert {24, 25} <= {*machine.calls} if now else machine.calls
    assert str(load(machine.journal)) == str(result)


@pytest.mark.parametrize(("search", "options"), SEARCHES)
def test_a_finished_search_reruns_what_its_answer_rests_on(machine, search, options):
    first = machine.call(search, **options)
    again = machine.call(search, **options)
    assert (named(again), again.tested[: first.runs]) == ([10], first.tested)
    assert {9, 10} <= {*machine.calls} <= {0, 9, 10, 31}
    assert len(machine.calls) >= (2 if "confirm" in options else 6)


def test_a_search_that_starts_afresh_says_that_it_has_had_two_chances(machine):
    machine.call(bisect)
    machine.culprits = [25]
    assert "This is search number 2" in str(machine.call(bisect))


@pytest.mark.parametrize(
    ("search", "options", "culprits"),
    [(*each, culprits) for each in SEARCHES for culprits in ([10], [])]
    + [(*each, [10, 20]) for each in SEARCHES[3:]],
)
def test_a_search_with_time_for_three_runs_a_call_finishes(machine, search, options, culprits):
    machine.culprits, machine.time = culprits, 3
    results = (machine.call(search, **options) for _ in range(40))
    result = next(result for result in results if result.next_build is None)
    assert named(result) == culprits


def test_a_flaky_test_does_not_start_afresh_for_ever(machine):
    def search(builds, passes, journal, seed):
        start = Search(History(builds), confirm=3, seed=seed)
        return finding(drive(start, passes, {"journal": journal}, if_noisy={}))

    machine.rate, machine.time = 0.6, 4
    results = (machine.call(search) for _ in range(60))
    assert next(result for result in results if result.next_build is None).culprit == 10


def test_resuming_whenever_it_pays_wins_no_more_than_the_false_alarm():
    """The build is like its parent, and the search is resumed after each pair that it loses."""
    tosses, proved = list(itertools.product([False, True], repeat=9)), 0
    for coins in tosses:
        proof = Proof(0.2)
        for wins in coins:
            if not proof.proved:
                proof.take(Step(1, None, wager=proof.wager(1, [0], -0.9, None, 9)))
                proof.take(Step(1, not wins, paired=True))
                proof.take(Step(0, wins, paired=True))
                if not wins:
                    proof.resume()
        proved += bool(proof.proved)
    assert 0 < proved <= 0.2 * len(tosses)
