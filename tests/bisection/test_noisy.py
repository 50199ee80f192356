import math
import random
import re

import histories
import numpy as np
import pytest
from histories import flaky_test
from scipy import integrate, stats

from howsure._stats import levels
from howsure.bisection import bisect_noisy
from howsure.bisection._jobs.job import drive
from howsure.bisection._jobs.records import finding
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._shared.builds import Graph, History
from howsure.bisection._shared.steps import Step


def searches(times, make, builds=128, **options):
    """Pairs of a culprit and a search for it; `make(rng, culprit)` gives the measure."""
    for seed in range(times):
        rng = random.Random(seed)
        culprit = rng.randrange(1, builds)
        yield culprit, bisect_noisy(range(builds), make(rng, culprit), seed=seed, **options)


def flaky(before, after):
    return lambda rng, culprit: flaky_test(before, after, culprit, rng.getrandbits(32))


def right(found):
    return sum(trace.culprit == culprit for culprit, trace in found)


def graph(parents, good=0):
    inside = histories.ancestors(parents)
    commits = sorted(inside[-1] - inside[good])
    above = {f"c{c}": [f"c{p}" for p in parents[c]] for c in commits}
    bases = [] if good in inside[-1] else [f"c{max(inside[good] & inside[-1])}"]
    return Graph(f"c{good}", bases, above, {}), {f"c{c}": some for c, some in enumerate(inside)}


def test_the_posterior_on_a_graph_is_bayes_rule_commit_by_commit():
    history, inside = graph(histories.tangled(25, 1))
    rng, search = random.Random(0), NoisySearch(history)
    for build in [0, history.last, *rng.choices(range(history.last), k=40)]:
        search.record(Step(build, rng.random() > 0.1 + 0.6 * (9 in inside[history.builds[build]])))

    def likelihood(steps):
        chances = [1 - levels.RATES if step.outcome else levels.RATES for step in steps]
        return np.prod(chances, axis=0)

    weights = [0.1 * levels.STEADY @ likelihood(search.steps)]
    for name in history.builds[1:]:
        new = [s for s in search.steps if int(name[1:]) in inside[history.builds[s.build]]]
        old = [s for s in search.steps if s not in new]
        pairs = levels.rate_pairs(0.02, False).sum(axis=0)
        weights.append(0.9 / history.last * likelihood(old) @ pairs @ likelihood(new))
    assert search.probabilities == pytest.approx(np.array(weights) / sum(weights), rel=1e-6)


def test_the_fit_of_a_metric_is_close_to_the_whole_integral():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=30) + 1.5 * (np.arange(30) >= 15)
    scores[3] = 12
    changed = np.arange(30) >= np.array([30, 13, 15, 18])[:, None]
    level, step = np.linspace(-1.5, 2.5, 17)[:, None, None], np.linspace(-4, 4, 54)[:, None]
    noise = np.geomspace(0.5, 2.5, 12)
    whole = []
    for row in changed:
        means = level[..., None] + (step * noise)[..., None] * row
        density = stats.t.pdf(scores, levels.TAILS, means, noise[:, None]).prod(axis=-1)
        density **= levels.CAUTION
        by_step = density.sum(axis=(0, 2))
        prior = levels.step_density(step[:, 0])
        whole.append(integrate.trapezoid(by_step * prior, step[:, 0]) if row.any() else by_step[0])
    fitted = np.logaddexp(*levels.fit_scores(changed, scores).log_evidence.T)
    assert fitted - fitted[0] == pytest.approx(np.log(whole) - math.log(whole[0]), abs=0.7)


@pytest.mark.parametrize(("before", "after"), [(0, 1), (0, 0.53), (0.13, 0.87), (0.6, 0)])
def test_a_flaky_test_in_either_direction(before, after):
    assert right(searches(10, flaky(before, after))) >= 9


def test_a_test_that_was_already_flaky_blames_no_more_than_the_false_alarm():
    """Stopping at a probability of 95% is wrong about 12% of the time here."""
    found = list(searches(20, flaky(0.3, 0.57), builds=4, max_runs=300))
    assert sum(trace.culprit not in (None, culprit) for culprit, trace in found) <= 1
    assert right(found) >= 10


def test_knowing_that_good_builds_never_fail_saves_runs_and_is_checked():
    told, untold = (list(searches(15, flaky(0, 0.5), good_never_fails=x)) for x in (True, False))
    assert sum(t.runs for _, t in told) < 0.9 * sum(t.runs for _, t in untold)
    assert right(told) >= 13
    for _, trace in searches(3, flaky(0.3, 0.3), good_never_fails=True):
        assert trace.culprit is None
        assert "0 failed, though good builds were said never to fail" in str(trace)


@pytest.mark.parametrize(
    ("level", "step", "noise"), [(30, -2, 1), (-1e-9, 3e-12, 1e-12), (7, 1, 0)]
)
def test_a_metric_with_outliers(level, step, noise):
    def make(rng, culprit):
        outlier = [0] * 24 + [1000 * noise]
        return lambda b: rng.gauss(level + step * (b >= culprit), noise) + rng.choice(outlier)

    assert right(searches(6, make)) >= 5


def test_a_reference_build_cancels_drift():
    def drifting(rng, culprit):
        speed = [0.0]

        def measure(build):
            speed[0] += rng.gauss(0.02, 0.01)
            return (110 if build >= culprit else 100) * math.exp(speed[0] + rng.gauss(0, 0.02))

        return measure

    assert right(searches(5, drifting, max_runs=60)) <= 1
    paired = list(searches(5, drifting, interleave=True))
    assert right(paired) >= 4
    assert all(trace.runs == 2 * len(trace.tested) for _, trace in paired)
    assert "against its parent" in str(paired[0][1])


def test_the_seed_decides_the_order_of_each_pair():
    def order(seed):
        calls = []
        bisect_noisy(range(50), lambda b: calls.append(b) or b // 30, interleave=True, seed=seed)
        return calls

    assert order(1) == order(1) != order(2)


@pytest.mark.parametrize(
    "make",
    [
        *(flaky(rate, rate) for rate in (0, 0.3, 1)),
        lambda rng, _: lambda build: rng.gauss(5, 1),
        lambda rng, _: lambda build: 5,
    ],
)
def test_nothing_changed(make):
    for _, trace in searches(1, make):
        assert (trace.culprit, trace.suspects, trace.unchanged) == (None, [], True)
        assert "No change was found" in str(trace)


def test_a_probable_build_is_no_culprit_until_it_is_proved():
    search = NoisySearch(History(range(2)))
    for _ in range(50):
        search.record(Step(1, False))
        search.record(Step(0, True))
    assert (finding(search).culprit, finding(search).probability > 0.999) == (None, True)
    assert finding(drive(search, lambda build: build == 0, {})).culprit == 1


def test_no_change_is_claimed_only_as_finely_as_the_runs_could_see():
    for rarest in 0.02, 0.004:
        trace = bisect_noisy(range(20), lambda build: True, rarest=rarest)
        claimed = float(re.search(r"from 0% to ([\d.]+)%", str(trace))[1]) / 100
        assert claimed == pytest.approx(4 * rarest, rel=0.05)
        assert (1 - claimed) ** trace.tested.count(19) < 0.06


def test_a_spent_budget_lists_the_suspects_with_their_probabilities():
    trace = bisect_noisy(range(40), flaky_test(0, 0.5, 20, 0), max_runs=16, seed=1)
    table = trace.to_frame().set_index("build")["probability"]
    assert (trace.culprit, trace.runs, trace.next_build, trace.unchanged) == (None, 15, None, False)
    assert table[trace.suspects].sum() >= 0.95 * table.sum() > table[trace.suspects[:-1]].sum()
    assert "budget of 16 runs is spent" in str(trace)
    assert f"suspects are {trace.suspects[0]} ({table.max():.1%})" in str(trace)


def test_skips_are_worked_around_or_hide_the_culprit():
    def search(culprit, broken):
        test = flaky_test(0, 0.7, culprit, 0)
        return bisect_noisy(
            range(1000), lambda build: None if build in broken else test(build), seed=1
        )

    around = search(720, range(301, 700))
    assert around.culprit == 720
    assert around.runs < 100
    hidden = search(500, (498, 499, 500))
    assert (hidden.culprit, sorted(hidden.suspects)) == (None, [498, 499, 500, 501])
    assert "cannot be tested hide it" in str(hidden)
    assert "999 is an end of the range" in str(search(5, [999]))
    assert all(trace.plot().axes for trace in (hidden, search(5, [999])))


def test_culprits_inside_merged_branches():
    history, inside = graph(histories.tangled(22, 2), good=3)
    found = 0
    for name in history.builds[1:]:
        test = flaky_test(0, 0.7, 1, int(name[1:]))
        trace = finding(
            drive(NoisySearch(history), lambda c, n=name, t=test: t(int(n[1:]) in inside[c]), {})
        )
        found += trace.culprit == name
    assert found >= history.last - 2


def test_ends_on_different_branches():
    history, _ = graph([[], [0], [1], [1], [3], [4]], good=2)
    assert finding(drive(NoisySearch(history), lambda commit: commit < "c4", {})).culprit == "c4"
    assert finding(drive(NoisySearch(history), lambda commit: commit < "c3", {})).culprit == "c3"
    fixed_on_the_side = finding(drive(NoisySearch(history), lambda commit: commit == "c2", {}))
    assert fixed_on_the_side.culprit is None
    assert "c1, where they part" in str(fixed_on_the_side)


def test_dear_switches_are_traded_for_repeats():
    def time(switch_cost):
        found = list(searches(5, flaky(0, 0.5), switch_cost=switch_cost))
        assert right(found) >= 4
        return sum(t.runs + 50 * np.count_nonzero(np.diff(t.tested)) for _, t in found)

    assert time(50) < 0.6 * time(0)


def test_a_refused_result_changes_nothing():
    search = NoisySearch(History(range(9)))
    search.record(Step(8, False))
    with pytest.raises(ValueError, match="all of them as pass or fail"):
        search.record(Step(4, 2.5))
    assert (search.runs, search.tally[4], search.steps) == (1, 0, [Step(8, False)])


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        (bool, {"probability": 95}, "For 95%, write 0.95"),
        (bool, {"probability": 0.3}, "more than 0.5"),
        (bool, {"max_runs": 1}, "max_runs is 1"),
        (bool, {"switch_cost": -1}, "switch_cost is -1"),
        (bool, {"seed": "x"}, "seed is 'x'"),
        (bool, {"interleave": True}, "interleave is True; it is for scores"),
        (float, {"good_never_fails": True}, "for pass or fail"),
        (str, {}, "result for 8 is '8'"),
        ("make test", {}, "give a function"),
    ],
)
def test_wrong_input_is_named(measure, options, message):
    with pytest.raises(ValueError, match=message):
        bisect_noisy(range(9), measure, **options)


@pytest.mark.parametrize(("second", "least", "most"), [(0, 0, 1), (20, 10, 12)])
def test_a_second_change_in_a_score_is_pointed_out(second, least, most):
    def make(rng, culprit):
        return lambda build: rng.gauss(second * (build >= 300) + 30 * (build >= 700), 3)

    traces = [trace for _, trace in searches(12, make, builds=1024)]
    assert least <= sum("expect more changes" in str(trace) for trace in traces) <= most
