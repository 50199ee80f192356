"""Each test runner's results, and inventories with columns that could be misread."""

import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from howsure import sizing
from howsure.cli import main


def conclude(old, new, **options):
    return sizing.conclude(io.StringIO(old), io.StringIO(new), **options)


def suite(*cases, name="s", more=""):
    rows = (f'<testcase classname="c" name="{n}">{inner}</testcase>' for n, inner in cases)
    return f'<testsuite name="{name}" {more}>{"".join(rows)}</testsuite>'


def events(*lines):
    keys = "Action", "Package", "Test"
    return "".join(json.dumps(dict(zip(keys, line.split(), strict=False))) + "\n" for line in lines)


FAILED = "<failure/>"
GO = events("run p A", "pass p A", "run p B", "pass p B", "pass p", "run q A", "pass q A", "pass q")
PROVE = "t/a.t ..\n1..1\nok 1 - a\nok\nFiles=1, Tests=1\nResult: "
TAP = """TAP version 14
# Subtest: cart
    ok 1 - adds
    {} 2 - costs \\#1
      ---
      error: |-
        not ok 7 - this is no test
      ...
    1..2
{} 1 - cart
  ---
  type: 'suite'
  ...
ok 2 - adds
not ok 3 - later # TODO
ok 4 # SKIP no printer
1..4
"""


def test_folders_are_read_to_any_depth_and_accounted_for(tmp_path):
    for side, inner in ("old", ""), ("new", FAILED):
        (deep := tmp_path / side / "it" / "slow").mkdir(parents=True)
        (deep / "TEST-b.XML").write_text(suite(("b", inner)))
        (deep / "loop").symlink_to(tmp_path / side)
        (deep / "index.html").write_text("<!DOCTYPE html><p>Report")
        (deep / "app.jar").write_bytes(b"PK\x03\x04")
        (deep / "jobs.csv").write_text("name,status\nbuild,queued")
        (tmp_path / side / "a.xml").write_text(suite(("a", "")))
    sides = tmp_path / "old", tmp_path / "new"
    result = sizing.conclude(*sides)
    assert result.statuses == {"c.a": "same", "c.b": "regressed"}
    assert "Read 2 old files and 2 new files. Passed over 6 files" in str(result)
    assert sizing.conclude(*(f"{side}/**/TEST-*" for side in sides)).regressed == ["c.b"]
    (deep / "TEST-b.XML").write_text(suite(("b", "")))
    assert sizing.conclude(*sides).passed
    (deep / "c.xml").write_text("")
    assert str(sizing.conclude(*sides)).startswith("No answer:")
    (deep / "c.xml").write_text("<testsuite><testcase")
    with pytest.raises(ValueError, match=r"Cannot read .*c\.xml"):
        sizing.conclude(*sides)


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a-output.txt", "ok 200\n", 0),
        ("fixture.json", '{"a": ', 0),
        ("policy.json", '{"Action": "s3:*"}', 0),
        ("beans.xml", "<beans><a></beans>", 0),
        ("TEST-b.xml", "\0" * 9, 3),
        ("TEST-b.xml", '<?xml version="1.0"?>\n', 2),
        ("TEST-b.xml", suite(("a", "")).replace('name="a"', 'name="a" status="FAILED"'), 3),
    ],
    ids=range(7),
)
def test_a_build_folder_may_hold_anything_but_a_broken_report(tmp_path, name, content, code):
    for side in "old", "new":
        (tmp_path / side).mkdir()
        (tmp_path / side / "TEST-a.xml").write_text(suite(("a", "")))
    (tmp_path / "new" / name).write_text(content)
    ran = CliRunner().invoke(main, ["conclude", str(tmp_path / "old"), str(tmp_path / "new")])
    assert ran.exit_code == code


def test_prove_is_read_and_the_text_of_go_test_is_sent_back_for_json():
    assert conclude(PROVE + "PASS", PROVE + "PASS").passed
    with pytest.raises(ValueError, match="run go test -json"):
        conclude(GO, "--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s\n")


def test_one_name_in_two_suites_is_two_checks_even_if_one_side_has_just_one():
    def report(*suites):
        return f"<testsuites>{''.join(suites)}</testsuites>"

    cart, search = suite(("a", ""), name="cart"), suite(("a", ""), name="search")
    old = report(cart, search)
    assert conclude(old, report(cart, suite(("a", FAILED), name="search"))).regressed == [
        "search > c.a"
    ]
    assert conclude(old, report(cart)).statuses == {"cart > c.a": "same", "search > c.a": "not run"}
    plan = sizing.plan(io.StringIO(old), seed=1)
    assert conclude(old, old, plan=plan).passed
    assert not conclude(old, report(cart), plan=sizing.plan(["c.a"])).passed
    assert not conclude(suite(("a", ""), ("a", "")), suite(("a", ""))).passed


def test_surefires_reruns_and_a_case_with_no_name():
    old = suite(("a", ""), (" ", ""))
    flaky = conclude(old, suite(("a", "<flakyFailure/><flakyError/>"), (" ", "")))
    assert (flaky.statuses, flaky.passed) == ({"c.(no name)": "same", "c.a": "undecided"}, False)
    assert "failed;failed;passed" in flaky.to_csv()
    for inner, doubt in (FAILED, True), (FAILED + "<rerunFailure/>", False):
        result = conclude(old, suite(("a", inner), (" ", "")))
        assert (result.regressed, "may be a flake" in str(result)) == (["c.a"], doubt)


def test_the_failed_tries_that_pytest_writes_as_passes():
    old, new = (suite(*cases, name="pytest") for cases in ([("a", "")], [("a", ""), ("a", FAILED)]))
    assert conclude(old, new).regressed == ["c.a"]
    assert conclude(old, new.replace(FAILED, "")).statuses == {"c.a": "undecided"}


def test_a_real_pytest_that_is_interrupted_gives_no_answer(tmp_path):
    for side, body in ("old", "pass"), ("new", "raise KeyboardInterrupt"):
        (tmp_path / "test_it.py").write_text(f"def test_a(): pass\ndef test_{side}(): {body}")
        command = [
            sys.executable,
            "-m",
            "pytest",
            "--disable-plugin-autoload",
            f"--junitxml={side}",
        ]
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    plan = sizing.plan(["test_it.py::test_a"])
    result = sizing.conclude(tmp_path / "old", tmp_path / "new", plan=plan)
    assert result.outcome == "no answer"
    assert "the run was interrupted on the new version" in result.answer.verbatim


def test_go_tests_by_package_with_reruns_and_an_exit():
    new = GO.replace(
        events("pass q A", "pass q"), events("fail q A", "run q A", "fail q A", "fail q")
    )
    result = conclude(GO, "go: downloading\n" + new)
    assert result.statuses == {"p.A": "same", "p.B": "same", "q.A": "regressed"}
    assert "may be a flake" not in str(result)
    exited = events("run p B", "pause p B", "run p A", "fail p", "run q A", "skip q A", "pass q")
    assert [*conclude(GO, exited + events("pass r A", "pass r")).statuses.values()] == [
        "regressed",
        "not run",
        "not run",
        "not run",
    ]


def test_tap_with_subtests_directives_and_blocks():
    old = TAP.format("ok", "ok")
    result = conclude(old, TAP.format("not ok", "not ok").replace("\n", "\r\n"))
    assert result.statuses == {
        "adds": "same",
        "cart > adds": "same",
        "cart > costs #1": "regressed",
        "later": "not run",
        "test 4": "not run",
    }
    assert conclude(old, old).passed
    assert not conclude(old, TAP.format("ok", "not ok")).passed  # A hook of the suite failed.
    twice = "1..2\nok 1 equal\n{} 2 equal\n"
    assert conclude(twice.format("ok"), twice.format("not ok")).regressed == ["equal (2)"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (GO, GO + "FAIL\tr [build failed]\n", "the package r did not build"),
        (GO, GO.replace(events("pass q"), events("fail q")), "q failed outside its tests"),
        (GO, GO.removesuffix(events("pass q")), "cut off in the package q"),
        ("ok 1 a\n1..1", "ok 1 a\n", "cut off before its plan"),
        ("1..1\nok 1 a", "1..2\nok 1 a", "2 tests were planned and 1 ran"),
        ("1..1\nok 1 a", "1..1\nok 1 a\nBail out! No database", "No database"),
        (suite(("a", "")), suite(("a", ""), more='errors="1"'), "'s' failed outside its tests"),
        (suite(("a", "")), suite(("a", "")).replace("</testsuite>", "<error/></testsuite>"), "'s'"),
        ("1..1\nok 1 a", "1..1\n  1..2\n  ok 1 b\nok 1 a", "2 tests were planned and 1 ran"),
        ("1..1\nok 1 a", "1..1\nok 1 a\n  not ok 1 b", "cut off in a subtest"),
        (PROVE + "PASS", PROVE + "FAIL", "a script failed outside its tests"),
    ],
    ids=range(11),
)
def test_a_run_that_broke_is_no_answer_though_every_check_in_it_passed(old, new, said):
    result = conclude(old, new)
    assert (result.passed, said in str(result)) == (False, True)
    assert said in str(conclude(new, old))


def test_a_check_that_fails_on_both_comes_with_its_assumption():
    both = "id,outcome\na,pass\nb,pass\nc,fail"
    assert "assumes that checks do not flake on the old version" in str(conclude(both, both))


@pytest.mark.parametrize(
    ("header", "cells", "said"),
    [
        ("Duration (msecs)", "90000 180000", ""),
        ("Duration [hrs]", "0.025 0.05", ""),
        ("Time (in mins)", "1.5 3", ""),
        ("Avg duration (s)", "90 180", ""),
        ("meanTimeMs", "90000 180000", ""),
        ("Wall time", "1m30s 3m", ""),
        ("Duration (avg)", "90 180", ""),
        ("Duration\n-,(min)", "1.5 3", ""),
        ("Duration\n,m:ss", "1:30 3:00", "1:30 were read as minutes and seconds"),
        ("Duration", "1:30 3:00", "1:30 were read as minutes and seconds"),
        ("Duration (h:mm)", "0:01 0:03:30", "0:01 were read as hours and minutes"),
    ],
)
def test_durations_in_any_unit(header, cells, said):
    text = "Test,{}\na,{}\nb,{}".format(header, *cells.split())
    frames = [] if "\n" in header else [pd.read_csv(io.StringIO(text))]
    for inventory in [io.StringIO(text), *frames]:
        plan = sizing.plan(inventory)
        assert (plan.minutes, said in str(plan)) == (pytest.approx(9), True)


@pytest.mark.parametrize(
    ("text", "said", "mended"),
    [
        ("id,Time (jiffies)\na,270", "write s, ms, min or h", "id,Time (s)\na,270"),
        ("id,time\na,4:30", "head it 'duration'", "id,duration\na,4:30"),
    ],
)
def test_a_duration_in_doubt_is_refused_with_advice_that_works(text, said, mended):
    with pytest.raises(ValueError, match=said):
        sizing.plan(io.StringIO(text))
    assert sizing.plan(io.StringIO(mended)).minutes == 9


def test_columns_that_were_not_read_are_named_with_the_way_to_use_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("id,Area,Avg time,Mean time\na,x,270,1")
    said = CliRunner().invoke(main, ["plan", "a.csv"]).output
    assert "Not read: the columns 'Area', 'Avg time' and 'Mean time'" in said
    flags = [word.strip("().") for word in said.split() if word.startswith("(--")]
    said = (
        CliRunner().invoke(main, ["plan", "a.csv", flags[0], "Area", flags[1], "Avg time"]).output
    )
    assert ("9 minutes" in said, "one step type" in said, "Not read" in said) == (True, True, False)


def test_tags_are_step_types_unless_there_are_steps():
    assert "from the column 'Tags'" in str(sizing.plan(io.StringIO("id,Tags\na,@x @y")))
    for text in "id,Tags\na,x;y", "id,Tags,Steps\na,z,x;y":
        assert sizing.read_inventory(io.StringIO(text))["step_types"][0] == ("x", "y")


@pytest.mark.parametrize(("usual", "stray"), [",;", ";,", ",|"])
def test_a_stray_separator_adds_no_step_types(usual, stray):
    rng, steps = random.Random(0), [f"step {n}" for n in range(12)]
    clean = "id\tsteps\n" + "".join(
        f"{n}\t{usual.join(rng.sample(steps, 3))}\n" for n in range(300)
    )
    read = (sizing.read_inventory(io.StringIO(t)) for t in (clean, clean.replace(usual, stray, 1)))
    assert next(read).equals(next(read))


def test_a_first_row_that_only_looks_like_units_is_kept():
    for first in "s", "B", "(root)":
        assert len(sizing.read_inventory(io.StringIO(f"id\n{first}\nother"))) == 2
    assert len(sizing.read_inventory(io.StringIO("| id |\n|:---|\n| a |\n| b |"))) == 2


def test_a_platform_whose_reports_are_missing_is_no_pass(tmp_path):
    for folder in "old/linux", "old/windows", "new/linux":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "report.xml").write_text(suite(("a", "")))
    assert sizing.conclude(tmp_path / "old", tmp_path / "new").statuses == {"c.a": "not run"}
    assert sizing.conclude(tmp_path / "new", tmp_path / "old").passed


def test_an_inventory_is_taken_as_it_is_written_so_that_a_seed_keeps_its_plan():
    ids = ["cafe\u0301", "no\xa0break", "\uff21\uff11", "zero\u200bwidth", *"abcdefgh"]
    steps = ["Pay", "pay", "pay.", "caf\xe9", "cafe\u0301", "pay"] * 2
    text = "id,steps\n" + "".join(f"{c},{step}\n" for c, step in zip(ids, steps, strict=True))
    rows = sizing.read_inventory(io.StringIO(text))
    assert (rows["id"].tolist(), rows["step_types"].str[0].tolist()) == (ids, steps)
    assert "'Pay' and 'pay' and 'pay.'" in rows.attrs["notes"][0]
    assert sizing.read_inventory(io.StringIO("\n".join(ids)))["id"].tolist() == ids
    plan = sizing.plan(io.StringIO(text), share=0.9, seed=7)
    assert [*map(ids.index, plan.checks)] == [7, 0, 4, 8, 3, 10, 2, 5, 6, 1, 9, 11]  # as released


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("pass fail", "fail pass", "no answer"),
        ("pass skip pass", "pass skip skip", "no answer"),
        ("pass fail", "pass pass", "passed"),
        ("pass skip", "pass skip", "passed"),
        ("pass pass", "fail fail", "regressed"),
    ],
)
def test_cases_that_nothing_tells_apart_are_refused_where_that_matters(old, new, outcome):
    def report(words):
        inside = {"pass": "", "fail": "<failure/>", "skip": "<skipped/>"}
        cases = "".join(f'<testcase name="a">{inside[word]}</testcase>' for word in words.split())
        return io.StringIO(f'<testsuite><testcase name="b"/>{cases}</testsuite>')

    found = sizing.conclude(report(old), report(new))
    assert (found.outcome, "of its own" in str(found)) == (outcome, outcome == "no answer")


def test_a_skip_that_googletest_marks_only_as_a_result_and_tap_in_any_order():
    report = '<testsuite><testcase name="a" status="run" result="skipped"/></testsuite>'
    assert sizing.read_junit(io.StringIO(report))["outcome"].tolist() == ["skipped"]
    assert conclude("1..2\nok 1\nnot ok 2", "1..2\nok 2\nnot ok 1").regressed == ["test 1"]
