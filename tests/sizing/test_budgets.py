"""A budget on a lopsided suite, against enumeration."""

import io
import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from howsure import sizing
from howsure.cli import main
from howsure.sizing._backtest import cuts
from howsure.sizing._backtest.inventory import Inventory

LOPSIDED = [90, 30, 20, *[1.5] * 17, *[0.01] * 1180]
SMALL = [0.1, 0.1, 0.2, 10, 10, 10, 10, 500]  # In 45 seconds it has all three parts.


def suite(seconds, **more):
    return pd.DataFrame({"id": [f"c{n}" for n in range(len(seconds))], "seconds": seconds, **more})


def worst_detection(samples, checks, broken):
    """The least share of these equally likely samples that meets any one set of broken checks."""
    bugs = map(set, itertools.combinations(checks, broken))
    return Fraction(min(sum(not bug.isdisjoint(s) for s in samples) for bug in bugs), len(samples))


def test_the_slowest_are_left_out_and_the_rest_is_certain():
    plan = sizing.plan_within(suite(LOPSIDED), minutes=1.25)
    assert (plan.left_out, len(plan.checks), plan.confidence) == (["c0", "c1", "c2"], 1197, 1)
    assert "12 or more is caught every time. It leaves out the 3 slowest: c0, c1 and c2." in str(
        plan
    )
    assert plan.detection([0, 3, 4, 1200]).tolist() == [0, 0, 1, 1]
    alone = sizing.plan_within(suite(LOPSIDED), minutes=1)  # Each check runs on two versions.
    assert (len(alone.left_out), alone.confidence) == (8, 1)
    assert alone.minutes <= 1
    assert len(sizing.plan_within(suite(LOPSIDED), minutes=6).checks) == 1200


def every_cut(seconds, broken, minutes):
    """The confidence and the number left out of each cut and sample that fits, by listing them."""
    total = len(seconds)
    for always, end in itertools.combinations_with_replacement(range(total + 1), 2):
        for size in range(end - always + 1):
            drawn = itertools.combinations(range(always, end), size)
            samples = [[*range(always), *sample] for sample in drawn]
            times = np.array([2 * seconds[sample].sum() for sample in samples])
            if min(times.max(), times.mean() + 2 * times.std()) <= 60 * minutes:
                chance = worst_detection(samples, range(total), broken)
                levels = [c for c in [0, *cuts.CONFIDENCES] if Fraction(str(c)) <= chance]
                yield levels[-1], total - end, always


def test_no_other_cut_buys_more_or_as_much_with_fewer_left_out():
    rng, chosen = np.random.default_rng(0), []
    while len(chosen) < 40:
        seconds, broken = np.sort(rng.lognormal(0, rng.integers(1, 4), 7)), int(rng.integers(1, 4))
        minutes = 2 * seconds[: 8 - broken].sum() * rng.uniform(0.5, 1) / 60  # too few to be sure
        found = [*every_cut(seconds, broken, minutes)]
        best = max(level for level, _, _ in found)
        if best:
            cut = cuts.best_cut(seconds, [np.arange(7)], [broken], 1, minutes)
            assert (best, cut.left_out, cut.always) in found
            assert cut.left_out == min(out for level, out, _ in found if level == best)
            chosen.append(cut)
    assert any(cut.always and cut.left_out for cut in chosen)


@pytest.fixture
def every_plan(monkeypatch):
    """The plan of a small suite for each order in which its four middling checks can come."""

    def plans(inventory, minutes, **options):
        for order in itertools.permutations(range(3, 7)):
            real = np.array([7, *order, 0, 1, 2])
            monkeypatch.setattr(
                Inventory,
                "shuffled",
                lambda _, seed, real=real: real if seed == 1 else np.arange(8),
            )
            yield sizing.plan_within(inventory, minutes, seed=1, **options)

    return lambda *given, **options: [*plans(*given, **options)]


def test_the_guarantee_is_exact_for_every_number_broken(every_plan):
    plans = every_plan(suite(SMALL), 0.75, share=0.375)
    plan, samples = plans[0], [plan.checks for plan in plans]
    assert (plan.always, plan.sample, plan.left_out, plan.confidence) == (3, 2, ["c7"], 0.83)
    exact = [float(worst_detection(samples, suite(SMALL)["id"], broken)) for broken in range(9)]
    assert plan.detection(range(9)) == pytest.approx(exact)
    drawn = plan.plot().axes[0].lines[0].get_xydata()
    assert drawn.tolist() == plan.detection_frame().to_numpy().tolist()
    assert drawn[:, 1] == pytest.approx(exact)


def test_each_step_type_keeps_its_guarantee_and_its_bound(every_plan):
    steps = ["a", "a", "b", "a", "a;b", "b", "b", "b"]
    plans = every_plan(suite(SMALL, steps=steps), 0.75, share=0.375, step_share=0.6)
    (confidence,) = {plan.confidence for plan in plans}
    assert (plans[0].always, plans[0].left_out) == (3, ["c7"])
    for row, (step, broken) in enumerate([("", 3), ("a", 2), ("b", 3)]):
        users = [f"c{n}" for n, used in enumerate(steps) if step in used]
        assert worst_detection([plan.checks for plan in plans], users, broken) >= confidence
        slowest = users[-broken:]
        results = [
            sizing.backtest(plan, bool, lambda c, bug=slowest: c not in bug, reruns=0)
            for plan in plans
        ]
        assert np.mean([result._bounds[row] >= broken for result in results]) >= confidence


def test_every_bound_holds_whichever_checks_are_broken(every_plan):
    plans = every_plan(suite(SMALL), 0.75, share=0.375)
    plans = {frozenset(plan.checks): plan for plan in plans}.values()  # six, equally likely
    covered = []
    for cheap, middling, slow in itertools.product([0, 2], range(5), [0, 1]):
        bug = {f"c{n}" for n in [*range(cheap), *range(3, 3 + middling), *[7] * slow]}
        results = [
            sizing.backtest(p, bool, lambda c, bug=bug: c not in bug, reruns=0) for p in plans
        ]
        covered.append(np.mean([result.max_broken >= len(bug) for result in results]))
        if not bug:
            assert {result.max_broken for result in results} == {2}
    assert min(covered) == pytest.approx(5 / 6)


def test_a_step_types_only_users_are_not_left_out():
    steps = ["", "export", *[""] * 1198]
    plan = sizing.plan_within(suite(LOPSIDED, steps=steps), minutes=3, seed=0)
    assert (plan.left_out, plan.confidence) == (["c0"], 1)


def test_the_cut_depends_on_neither_the_seed_nor_the_order_of_rows():
    plan = sizing.plan_within(suite(LOPSIDED), 1, seed=1)
    assert sizing.plan_within(suite(LOPSIDED)[::-1], 1, seed=1) == plan
    assert sizing.plan_within(suite(LOPSIDED), 1, seed=2).left_out == plan.left_out


def test_a_large_suite_is_cut_where_its_durations_jump():
    seconds = np.repeat([1.0, 3600], [200_000 - 777, 777])
    cut = cuts.best_cut(seconds, [np.arange(200_000)], [2000], 1, minutes=10)
    assert cut == (0, 777)


def test_the_quick_test_of_time_agrees_with_the_schedule():
    rng = np.random.default_rng(0)
    for workers in [1, 2, 3, 50] * 10:
        seconds = rng.lognormal(0, 1, 12)
        taken = cuts.minutes_of(seconds.tolist(), workers)
        assert cuts.fits(seconds, workers, taken)
        assert not cuts.fits(seconds, workers, 0.999 * taken)


def test_the_plan_comes_back_whole_from_its_file_and_from_a_journal(tmp_path):
    sample = sizing.read_plan(Path(__file__).parents[1] / "samples/plan-v2.csv")
    assert (sample.total, sample.always, sample.left_out) == (8, 3, ["c7"])
    assert sample.to_frame()["left_out"].tolist() == [1, 0, 1]
    for number, plan in enumerate(
        [sample, sizing.plan_within(suite(LOPSIDED[:100]), 0.5, share=0.2)]
    ):
        assert sizing.read_plan(io.StringIO(plan.to_csv())) == plan
        rows = pd.read_csv(io.StringIO(plan.to_csv()))
        assert rows["id"].tolist() == plan.checks
        assert rows["part"].tolist().count("always") == plan.always
        result = sizing.backtest(plan, bool, bool, journal=tmp_path / f"{number}.jsonl")
        assert sizing.load(result.journal).plan == plan


def test_the_commands_count_what_is_left_out_and_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suite(LOPSIDED).to_csv("checks.csv", index=False)
    CliRunner().invoke(main, "plan checks.csv --minutes 1.25 --output plan.csv")
    old = pd.read_csv("plan.csv")[["id"]].assign(outcome="pass")
    old.to_csv("old.csv", index=False)
    for new, code, most in (old[::-1], 0, 3), (old[2:], 3, 5):
        new.to_csv("new.csv", index=False)
        said = CliRunner().invoke(main, "conclude old.csv new.csv --plan plan.csv")
        text = " ".join(said.output.split())
        assert (said.exit_code, f"at most {most} of the 1,200" in text) == (code, True)
        assert "Left out as too slow, and so counted as broken: c0, c1 and c2." in text
