"""The order of builds comes from the file or the user, and is asked for only where it matters."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from stored import COMMITS, asked, days, levels, scanned, table

from howsure import bisection
from howsure.bisection import explorers
from howsure.cli import main

SLOWER = levels((100, 39), (130, 21))


@pytest.mark.parametrize("way", [1, -1])
def test_a_step_in_rows_with_no_order_is_no_answer_until_the_user_gives_one(tmp_path, way):
    rows = table(seconds=SLOWER)[::way]
    found = scanned(tmp_path, rows)
    assert (found.outcome, found.culprits, found.commands) == ("inconclusive", [], {})
    assert asked(found) == {"order"}
    assert [change.worse for change in found.changes] == [None]
    assert found.plot().axes[0].get_xlabel() == "build, as listed"
    found = scanned(tmp_path, rows, order="oldest-first" if way > 0 else "newest-first")
    assert (found.outcome, found.culprits) == ("regression", [COMMITS[39]])


@pytest.mark.parametrize("values", [levels((100, 60)), levels((100, 25), (130, 10), (100, 25))])
def test_nothing_is_asked_if_both_orders_pass(tmp_path, values):
    found = scanned(tmp_path, table(seconds=values))
    assert (found.outcome, found.culprits, asked(found)) == ("no regression", [], set())


@pytest.mark.parametrize(
    "rows",
    [
        table(a_ms=SLOWER, b_ms=SLOWER[::-1]),  # a regression either way, but whose?
        table(seconds=SLOWER).sample(frac=1, random_state=0),
        table(seconds=levels((200, 2), (100, 58))),  # too new to tell, if the newest is first
    ],
)
def test_other_rows_whose_order_matters(tmp_path, rows):
    found = scanned(tmp_path, rows)
    assert (found.outcome, found.culprits, asked(found)) == ("inconclusive", [], {"order"})


def test_the_last_builds_are_not_cut_from_rows_with_no_order(tmp_path):
    table(seconds=SLOWER)[::-1].to_csv(tmp_path / "h.csv", index=False)
    done = CliRunner().invoke(main, ["scan", str(tmp_path / "h.csv"), "--last", "30"])
    assert (done.exit_code, "--order newest-first" in done.output) == (3, True)


@pytest.mark.parametrize(
    "columns",
    [
        {"build": range(980, 1040)},
        {"Run number": range(60), "date": days(60, each=6)},
        {"created_at": days(60)},
        {"date": pd.to_datetime(days(60)).strftime("%d %b %Y")},
        {"date": pd.to_datetime(days(60)).strftime("%d.%m.%Y")},
        {"date": pd.to_datetime(days(60)).strftime("%a %b %d 09:00:00 %Y +0100")},
        {"commit": [f"v1.{minor}" for minor in range(60)]},
    ],
)
def test_dates_and_numbers_order_a_file_that_is_newest_first(tmp_path, columns):
    rows = table(seconds=SLOWER, **columns)
    found = scanned(tmp_path, rows[::-1])
    assert (found.outcome, [*found.visible]) == ("regression", ["seconds"])
    assert found.changes[0].earliest == found.changes[0].latest == rows["commit"][39]


@pytest.mark.parametrize("shuffle", [None, 0])
@pytest.mark.parametrize("culprit", [36, 39, 41])
def test_commits_of_one_day_are_a_range(shuffle, culprit):
    rows = table(seconds=levels((100, culprit), (130, 60 - culprit)), date=days(60, each=6))
    rows = rows[::-1] if shuffle is None else rows.sample(frac=1, random_state=shuffle)
    history = bisection.read_history(StringIO(rows.to_csv(index=False)))
    found = bisection.scan(history)
    (change,) = (change for change in found.changes if change.stands)
    assert COMMITS.index(change.last_good) < 36
    assert COMMITS.index(change.latest) >= culprit
    builds = history["commit"].tolist()
    suspects = builds[builds.index(change.earliest) : builds.index(change.latest) + 1]
    assert {*COMMITS[36:42]} <= {*suspects} <= {*COMMITS[36:48]}
    assert "  at one of the " in str(found)


def test_a_step_within_the_last_day_does_not_pass_as_reverted(tmp_path):
    values = levels((100, 50), (130, 10))
    rows = table(seconds=values, date=days(60, each=20)).iloc[np.r_[:40, 59:39:-1]]
    found = scanned(tmp_path, rows)
    assert (found.outcome, asked(found)) == ("inconclusive", {"order"})


def test_numbers_in_the_names_of_files_order_their_commits(tmp_path):
    files = {
        f"{build}-a{COMMITS[build]}.txt": f"BenchmarkPut 1 {value} ns/op\n"
        for build, value in enumerate(levels((100, 12), (130, 12)))
    }
    assert scanned(tmp_path, files).culprits == [f"a{COMMITS[12]}"]


def test_the_live_figures_take_an_order_and_a_direction():
    text = table(seconds=SLOWER[::-1], coverage=SLOWER[::-1]).to_csv(index=False)
    assert "Order of the rows" in str(explorers.own_history(text))
    found = explorers.own_history(text, order="newest-first", higher_is_better=True).result
    assert {each.benchmark: each.worse for each in found.changes} == {
        "seconds": True,
        "coverage": False,
    }
    text = "sha,result\nc,fail\nb,fail\na,pass"
    assert explorers.own_builds(text, order="newest-first").result.culprit == "b"


def builds(text, **options):
    return bisection.read_builds(StringIO(text.replace(" ", "\n")), **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("sha,date,result c,2024-01-03,fail b,2024-01-02,fail a,2024-01-01,pass", {}),
        (
            "sha,date,result b,2024-01-02,fail c,2024-01-02,fail a,2024-01-01,pass",
            {"order": "oldest-first"},
        ),
        ("sha,run_number,result b,9,fail c,10,fail a,8,pass", {}),
        ("sha,result c,fail b,fail a,pass", {"order": "newest-first"}),
        ("sha,result a,pass b,fail c,fail", {}),
        ("sha,date,result z,2024-01-01,pass a,2024-01-01,pass b,2024-01-02,fail", {}),
    ],
)
def test_a_list_of_builds_is_put_in_order(text, options):
    assert bisection.what_next(*builds(text, **options)).culprit == "b"


def test_builds_whose_names_count_down():
    text = "build v1.10 v1.9.1 v1.9"
    assert builds(text)[0] == ["v1.9", "v1.9.1", "v1.10"]
    assert builds(text, descending=True)[0] == ["v1.10", "v1.9.1", "v1.9"]
    assert builds("build pr-12 pr-9 pr-15")[0] == ["pr-12", "pr-9", "pr-15"]


@pytest.mark.parametrize(
    "text",
    [
        "sha,result c,fail b, a,pass",
        "sha,result 9fa1b2c,pass 5c22d0e, e07a113,fail",
        "sha,score 9fa1b2c,130 5c22d0e, e07a113,100",
        "sha,date,result c,2024-01-02,fail b,2024-01-02,fail a,2024-01-01,pass",
        "sha,date,result c,2024-01-02,fail b,2024-01-01, a,2024-01-01,pass",
    ],
)
def test_a_list_of_builds_whose_order_matters_asks_for_it(text):
    with pytest.raises(ValueError, match=r"order is None;.*'newest-first'"):
        builds(text)
    with pytest.raises(ValueError, match="order is 'up'"):
        builds(text, order="up")
