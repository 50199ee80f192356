import io
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, hypergeom
from support import steps

from howsure import sizing
from howsure._display.style import picture
from howsure.sizing import explorers
from howsure.sizing._backtest.suspects import leads


def small():
    """200 checks. Step types overlap, and follow the order of the ids."""
    uses = {"common": range(150), "middling": range(120, 160), "rare": range(155, 163)}
    lists = [[step for step, users in uses.items() if check in users] for check in range(200)]
    return pd.DataFrame({"id": map(str, range(200)), "step_types": lists})


def users_of(inventory):
    rows = inventory.explode("step_types").dropna(subset="step_types")
    groups = rows.groupby("step_types")["id"]
    return {"all checks": [*map(str, inventory["id"])]} | {s: [*map(str, c)] for s, c in groups}


def caught(inventory, seeds, share, **options):
    """The plans' mean size, and how often they hold one of the first few checks of each group."""
    bugs = {
        group: set(users[: max(1, int(len(users) * (share if group == "all checks" else 0.25)))])
        for group, users in users_of(inventory).items()
    }
    plans = [sizing.plan(inventory, share=share, seed=seed, **options) for seed in range(seeds)]
    hits = {group: sum(not bug.isdisjoint(p.checks) for p in plans) for group, bug in bugs.items()}
    return np.mean([len(plan.checks) for plan in plans]), hits


def test_the_opencypher_plan_is_small_and_keeps_every_guarantee(outside):
    inventory = sizing.read_inventory(outside / "inventory/opencypher_tck.csv")
    size, hits = caught(inventory, 100, 0.01)
    assert size <= 360
    assert sizing.plan(inventory).plain_sample == 1254
    assert len(hits) == 27
    assert min(hits.values()) >= binom.ppf(1e-4, 100, 0.95)


def test_guarantees_and_bounds_hold_in_simulation():
    inventory, seeds = small(), 200
    users = users_of(inventory)
    broken = {*users["rare"][-2:], *users["middling"][:10]}
    truth = np.array([len(broken.intersection(members)) for members in users.values()])
    lost = set(users["middling"][:5])  # broken so badly that they report nothing
    covered, hits, sizes = 0, Counter(), []
    for seed in range(seeds):
        plan = sizing.plan(inventory, share=0.06, miss=0.3, seed=seed)
        result = sizing.backtest(plan, bool, lambda c: None if c in lost else c not in broken)
        covered += np.array(result._bounds) >= truth
        for group, members in zip(plan._groups, plan._members, strict=True):
            bug = users[group.name][: group.broken]
            hits[group.name] += not set(members[: group.sample]).isdisjoint(bug)
        sizes.append([group[1:4] for group in plan._groups])
    stated = hypergeom.sf(0, *np.transpose(sizes)).mean(axis=1)
    assert min(covered) >= binom.ppf(1e-4, seeds, 0.7)
    assert min(stated) >= 0.7
    assert np.array([hits[group] for group in users]) / seeds == pytest.approx(stated, abs=0.1)


def test_the_table_agrees_with_scipy():
    plan = sizing.plan(small(), share=0.1, seed=3)
    table = plan.to_frame()
    assert table[["checks", "broken"]].to_numpy().tolist() == [
        [200, 20],
        [150, 37],
        [40, 10],
        [8, 2],
    ]
    ours = hypergeom.sf(0, table["checks"], table["broken"], table["sample"])
    plain = hypergeom.sf(0, 200, table["broken"], len(plan.checks))
    assert table["detection"].tolist() == pytest.approx(ours)
    assert table["plain_detection"].tolist() == pytest.approx(plain)


def test_a_seed_gives_the_same_plan_in_any_order_of_rows():
    inventory = sizing.read_inventory(steps.INVENTORY)
    plan = sizing.plan(inventory)
    assert sizing.plan(inventory.sample(frac=1, random_state=0), seed=plan.seed) == plan
    assert sizing.plan(steps.INVENTORY, seed=plan.seed + 1).checks != plan.checks
    assert inventory["step_types"].tolist() == [
        tuple(sorted({*c[0]})) for c in steps.CHECKS.values()
    ]


def test_exports_read_back_and_hold_no_formula(tmp_path):
    text = "id,steps,time\n=1+1,$\\oops{$;<b>,2\n007,@a,3\n"
    plan = sizing.plan(io.StringIO(text), seed=0)
    assert "\n'=1+1," in plan.to_csv(tmp_path / "plan.csv")
    assert sizing.read_plan(tmp_path / "plan.csv") == plan
    assert sorted(plan.to_text().splitlines()) == ["007", "=1+1"]
    for result in plan, sizing.backtest(plan, bool, lambda check: check == "007"):
        assert picture(result.plot(), caption=str(result))


def test_running_time_counts_both_versions_and_the_slowest_check():
    inventory = pd.DataFrame({"id": list("abc"), "seconds": [600, None, 60]})
    assert sizing.plan(inventory).minutes == 2 * (10 + 5.5 + 1)
    assert sizing.plan(inventory, seconds=120).minutes == 2 * (10 + 2 + 1)
    assert sizing.plan(inventory, workers=100).minutes == 10
    assert sizing.plan(["a"]).minutes is None


def test_a_budget_buys_the_confidence_that_fits():
    # Eight workers make 480 half-minute runs in 30 minutes: 240 checks.
    plan = sizing.plan_within(map(str, range(2000)), 30, workers=8, seconds=30)
    assert plan.confidence == math.floor(100 * hypergeom.sf(0, 2000, 20, 240)) / 100
    assert sizing.plan_within(map(str, range(20)), 30, seconds=1).confidence == 1


def test_a_budget_is_overrun_for_at_most_one_seed_in_twenty():
    seconds = np.random.default_rng(9).lognormal(3, 1, 300)
    uneven = pd.DataFrame({"id": [f"c{n}" for n in range(300)], "seconds": seconds})
    plans = [sizing.plan_within(uneven, 60, share=0.05, seed=seed) for seed in range(40)]
    assert len({plan.confidence for plan in plans}) > 1
    assert sum(plan.minutes > 60 for plan in plans) <= 4
    assert np.median([plan.minutes for plan in plans]) > 35


def test_a_mapping_and_a_frame_keep_their_step_types_and_durations():
    assert "a,x;y," in sizing.plan({"a": ["x", "y"]}).to_csv()
    for header, time in ("duration", 90), ("Time (ms)", 9e4), ("time", pd.Timedelta("90s")):
        plan = sizing.plan(pd.DataFrame({"Test": ["a"], "steps": ["x;y"], header: [time]}, [7]))
        assert "a,x;y,90.0," in plan.to_csv()


def test_a_whole_inventory_is_certain_and_the_target_is_labelled():
    assert "caught every time" in str(sizing.plan(list("abcdefghijklmn")))
    assert (
        sizing.plan(small(), seed=0).plot().axes[0].get_legend_handles_labels()[1][-1]
        == "95% target"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sizing.plan([]), "has no checks"),
        (lambda: sizing.plan(2000), "give a list of ids"),
        (lambda: sizing.plan(["1", "1"]), "the id '1' twice"),
        (lambda: sizing.plan(range(9)), r"the id 0, which is not text; give map\(str"),
        (lambda: sizing.plan(pd.DataFrame({"id": [1]})), "not text"),
        (lambda: sizing.backtest([1], bool, bool), "not text"),
        (lambda: sizing.plan({"id": ["a"]}), "must map ids to step types"),
        (lambda: sizing.plan(pd.DataFrame({"id": ["a"], "steps": [3]})), "only numbers"),
        (lambda: sizing.acceptance_rule(10**6, 5000, flake_rate=0.1), "the limit is 1,000"),
        (lambda: sizing.plan(pd.DataFrame({"key": [1]})), "a column called 'id'"),
        (lambda: sizing.plan(pd.DataFrame({"id": ["1"], "seconds": [-1]})), "negative"),
        (lambda: sizing.plan(["a"], step_share=25), "step_share is 25"),
        (lambda: sizing.plan(["a"], workers=0), "workers is 0"),
        (lambda: sizing.plan_within(["a"], 5), "has no durations"),
        (lambda: sizing.plan_within(["a"], 1, seconds=60), "can take 2 minutes"),
        (lambda: sizing.acceptance_rule(100, 1, flake_rate=0.1), "No sample tells"),
        (
            lambda: sizing.acceptance_rule(9, 1, flake_rate=0.5, sensitivity=0.5),
            "sensitivity is 0.5; give more",
        ),
    ],
)
def test_wrong_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_step_types_are_seldom_blamed_for_unrelated_regressions():
    plan, rng = sizing.plan(steps.INVENTORY, seed=0), random.Random(0)

    def blamed(broken):
        return sizing.backtest(plan, bool, lambda check: check not in broken, reruns=0).suspects

    names = plan.to_frame()["group"][1:]
    users = dict(zip(names, map(set, plan._members[1:]), strict=True))
    found = [leads(users, {*plan.checks}, rng.sample(plan.checks, 6)) for _ in range(60)]
    assert sum(any(lead.clear for lead in each) for each in found) <= 7
    culprits = {"hex", "slug"}
    broken = {check for check, (program, *_) in steps.CHECKS.items() if culprits & {*program}}
    assert set(blamed(broken)) == culprits


def test_the_explorer_downloads_the_plan_on_screen(monkeypatch):
    live = explorers.plan(steps.INVENTORY, seed=1)
    live._controls["miss"].box.value = "20%"
    assert live.result == sizing.plan(steps.INVENTORY, miss=0.2, seed=1, workers=8)
    saved = {}
    monkeypatch.setattr(live._browser, "download", saved.__setitem__)
    next(b for b in live._buttons.children if b.description == "Download the plan").click()
    assert saved == {"plan.csv": live.result.to_csv()}
