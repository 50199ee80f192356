"""A saved plan comes back as it was, or is refused."""

import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from howsure import sizing
from howsure.cli import main

SAMPLE = Path(__file__).parents[1] / "samples/plan-v1.csv"
SEED = 12345678901234567890


def sheet():
    return pd.read_csv(SAMPLE, dtype={"id": str})


def test_the_stored_sample_opens():
    plan = sizing.read_plan(SAMPLE)
    assert (plan.seed, plan.total, plan.share, plan.step_share) == (SEED, 40, 0.25, 0.5)
    assert plan.to_frame()["checks"].tolist() == [40, 38, 10, 2]
    assert {"007", "=total"} < {*plan.checks}


@pytest.mark.parametrize("seconds", [None, 1 / 3])
def test_awkward_plans_come_back_equal(seconds):
    ids = [" a ", "a", "b\r\nc", "'=1", "-1", "1e5", "NA", "total", "name", 'é;,"\t|', "[x y]"]
    ids += ["cafe\u0301", "no\u00a0break", "\uff21\uff11"]
    steps = {check: ["x;y", "all checks", f"step {n % 3}"] for n, check in enumerate(ids)}
    plans = [sizing.plan(steps, seconds=seconds, seed=n) for n in range(10)]
    plans += [sizing.plan(["total"]), sizing.plan_within([*map(str, range(500))], 9, seconds=3)]
    for plan in plans:
        again = sizing.read_plan(io.StringIO(plan.to_csv()))
        assert again == plan
        assert str(again) == str(plan)


def test_programs_still_find_a_row_for_each_check_in_the_first_four_columns():
    plan = sizing.read_plan(SAMPLE)
    header, *rows = csv.reader(io.StringIO(plan.to_csv()))
    assert header[:4] == ["id", "step_types", "seconds", "part"]
    assert [row[0].lstrip("'") for row in rows] == plan.checks
    assert [row[3] for row in rows].count("uniform") == plan.sample


def test_a_spreadsheet_may_sort_it_and_save_it_again(tmp_path):
    table = sheet().sort_values("id").round(1).assign(owner="Kim")
    table.to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    table.to_excel(tmp_path / "a.xlsx", index=False)
    for name in "a.csv", "a.xlsx":
        assert sizing.read_plan(tmp_path / name) == sizing.read_plan(SAMPLE)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.replace("007", "7"), "the id is '7', but its record says '007'"),
        (lambda t: t.iloc[:-1], "removed, added or edited"),
        (lambda t: t.iloc[1:], "0 cells of settings"),
        (lambda t: pd.concat([t, t.iloc[-1:]]), "removed, added or edited"),
        (lambda t: pd.concat([t, pd.DataFrame({"id": ["mine"]})]), "the id is 'mine'"),
        (lambda t: t.replace(str(SEED), "1.23457e19", regex=True), "removed, added or edited"),
        (lambda t: t.replace('"total": 40', '"total": 20', regex=True), "added or edited"),
        (lambda t: t.replace('"version": 1', '"version": 3', regex=True), "upgrade howsure"),
        (lambda t: t.replace('"order": 2,', "", regex=True), "removed, added or edited"),
        (lambda t: t.assign(record="[1]"), "row 2: the cell under 'record' is damaged"),
        (lambda t: t.iloc[:, :4], "no seed or inventory size"),
    ],
)
def test_a_changed_file_is_refused(edit, message):
    with pytest.raises(ValueError, match=message):
        sizing.read_plan(io.StringIO(edit(sheet()).to_csv(index=False)))


def test_a_plan_is_no_inventory():
    released = io.StringIO(sheet().iloc[:, :4].to_csv(index=False))
    for given in SAMPLE, released, sheet():
        with pytest.raises(ValueError, match="is a plan, not an inventory"):
            sizing.plan(given)
    assert sizing.plan(io.StringIO("id,part\na,uniform\nb,hat")).total == 2


def test_the_file_and_two_results_give_the_bound(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(2000)}).to_csv("checks.csv", index=False)
    CliRunner().invoke(main, "plan checks.csv --output plan.csv")
    checks = pd.read_csv("plan.csv", dtype=str)["id"].tolist()
    pd.DataFrame({"id": checks, "outcome": "pass"}).to_csv("old.csv", index=False)
    pd.DataFrame({"id": checks, "outcome": ["fail"] + ["pass"] * 276}).to_csv("new.csv")
    for result in (
        sizing.conclude("old.csv", "new.csv", plan="plan.csv"),
        sizing.backtest("plan.csv", lambda _: True, lambda check: check != checks[0]),
    ):
        assert (result.regressed, result.max_broken) == (checks[:1], 32)
    said = CliRunner().invoke(main, "conclude old.csv new.csv --plan plan.csv")
    assert said.exit_code == 1
    assert "at most 32 of the 2,000" in said.output
    for more in "--seed 1", "--inventory checks.csv", "--share 5%", "--output plan.csv":
        assert (
            CliRunner().invoke(main, f"conclude old.csv new.csv --plan plan.csv {more}").exit_code
            == 2
        )
