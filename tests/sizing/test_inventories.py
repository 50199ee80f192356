import csv
import io
import math

import openpyxl
import pytest

from howsure import sizing
from howsure._read import tables

CLEAN = "id,step_types,seconds\n007,fetch;fill form,1.5\n1e5,fetch,90\nNA,,0.25\n"
LONG = "id,step,seconds\n007,fill form,{}\n1e5,fetch,90\n007,fetch,{}\nNA,,0.25\n"
CHECKS = [["007", ("fetch", "fill form"), 1.5], ["1e5", ("fetch",), 90], ["NA", (), 0.25]]


def read(text, **columns):
    return sizing.read_inventory(io.StringIO(text), **columns).to_numpy().tolist()


def junit(*cases):
    return io.StringIO(f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Nightly\r\n\r\nCheck ID;Steps;Duration\r\n"
        "007;fill form, fetch;1,5\r\n1e5;fetch;90\r\nNA;;0,25",
        "id\tsteps\ttime (ms)\n007\tfetch|fill form\t1500\n1e5\tfetch|fetch\t90000\nNA\t\t250",
        "id,steps,durationMs\n"
        '007,"[""fetch"", ""fill form""]",1500\n1e5,[\'fetch\'],9e4\nNA,[],250',
        "id,steps,time\n007,fetch;fill form,1.5s\n1e5,fetch,0:01:30\nNA,,250 ms",
        "id,steps,time\n007,fetch;fill form,1s 500ms\n1e5,fetch;-,1m30s\nNA,N/A,.25",
        LONG.format(1.5, 1.5),  # the check's time, in each row
        LONG.format(1.5, ""),
        LONG.format(1, 0.5),  # each step's time
    ],
)
def test_every_layout_gives_the_same_inventory(text):
    assert read(text) == CHECKS


def test_a_workbook_and_named_columns(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["name", "key", "uses", "wall"],
        *(["x", c, "\n".join(s), t] for c, s, t in CHECKS),
    ]:
        book.active.append(row)
    book.save(tmp_path / "checks.xlsx")
    columns = {"id": "key", "step_types": "uses", "seconds": "wall"}
    assert sizing.read_inventory(tmp_path / "checks.xlsx", **columns).to_numpy().tolist() == CHECKS
    with pytest.raises(ValueError, match="has no step_types column"):
        read(CLEAN, step_types="uses")


def test_step_types_are_parted_by_one_separator_outside_brackets():
    for cells, expected in [
        (["click(x, f(y; z)); wait", "a, b"], [("click(x, f(y; z))", "wait"), ("a, b",)]),
        (["(a) x, y (b)", "['a, b', 'c']"], [("(a) x", "y (b)"), ("a, b", "c")]),
        (["@a @b", "mail @ noon"], [("@a", "@b"), ("mail @ noon",)]),
    ]:
        assert [row[1] for row in read("id\tsteps\na\t{}\nb\t{}".format(*cells))] == expected
    named = read("id,step,time\na,1,14:30:00", step_types="step", seconds="time")
    assert named == [["a", ("1",), 52200]]


def test_a_collection_error_is_named():
    good = '<testcase classname="t" name="a"/>'
    bad = '<testcase name="tests.test_b"><error message="collection failure"/></testcase>'
    for plan in None, sizing.plan(["t.a"]):
        result = sizing.conclude(junit(good), junit(good, bad), plan=plan)
        assert not result.passed
        assert "could not collect tests.test_b on the new" in result.answer.verbatim
        with pytest.raises(ValueError, match=r"could not collect tests\.test_b on the new"):
            sizing.conclude(junit(good), junit(bad), plan=plan)


def test_only_a_check_that_could_have_regressed_keeps_a_suite_from_passing():
    plan, other = (sizing.plan(map(str, range(2000)), seed=seed) for seed in (7, 8))

    def verdict(old, new, plan=plan, ran=plan.checks):
        sides = (dict.fromkeys(ran, "pass") | {ran[0]: word} for word in (old, new))
        return sizing.conclude(*(table(**side) for side in sides), plan=plan)

    assert (verdict("skip", "skip").passed, verdict("skip", "skip").max_broken) == (True, 32)
    assert verdict("fail", "skip").passed
    assert verdict("skip", "pass").passed
    for old, new in ("pass", "skip"), ("skip", "fail"), ("timeout", "fail"):
        assert not verdict(old, new).passed
    wrong = verdict("pass", "pass", other)
    assert not wrong.passed
    assert f"lack {len({*other.checks} - {*plan.checks})} planned checks. Are the seed" in str(
        wrong
    )


def test_ids_alone_are_an_inventory():
    ((check, steps, seconds),) = read("id\na,b")
    assert (check, steps, math.isnan(seconds)) == ("a,b", (), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "007,parse,1", "row 5: the id '007' is also in row 2"),
        ("id\na\na", "row 3: the id 'a' is also in row 2"),
        (CLEAN + "b,parse,-1", "row 5: the duration is -1 s"),
        (CLEAN + "b,parse,slow", "row 5: the seconds is 'slow'"),
        (CLEAN + "b,parse,1.2.3", "row 5: the seconds is '1.2.3'"),
        (CLEAN + "b,parse,1e999", "row 5: '1e999' is too large"),
        (CLEAN + "b,parse,1x30s", "the seconds is '1x30s'"),
        ("id,step,action\na,1,click\na,2,wait", "'step' holds only numbers"),
        ("id,steps\na,3\nb,", "'steps' holds only numbers"),
        ("id,time\na,14:30:00", "row 2: '14:30:00' may be a time of day"),
        ("id;time\na;1.234", "could be 1.234 or 1234"),
        ("<html></html>", "not a JUnit report: its root is 'html'"),
        ("<testsuite><testcase name='a'>", "Cannot read .* as a JUnit report"),
        ("<testsuite/>", "has no test cases"),
        ("<testsuite><testcase/></testsuite>", "no test cases: the run was interrupted"),
        ("<testsuite>" * 5000, "nested more than 100 deep"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', "declares XML entities"),
    ],
    ids=lambda text: text[-30:],
)
def test_an_unclear_inventory_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("pytest-horovod-fail", (3, 1, 1)),
        ("pytest-horovod-run1", (33, 0, 2)),
        ("pytest-horovod-run2", (33, 0, 2)),
        ("testng-pulsar-808", (793, 1, 14)),
        ("surefire-stringutils", (2, 2, 1)),
        ("go-gotestsum", (42, 13, 5)),
    ],
)
def test_real_junit_reports(outside, name, counts):
    path = outside / f"junit/{name}.xml"
    outcomes = sizing.read_junit(path)["outcome"].replace("error", "failed").tolist()
    assert tuple(map(outcomes.count, ["passed", "failed", "skipped"])) == counts
    assert not sizing.conclude(path, path).regressed
    if "pulsar" in name:
        assert len(sizing.read_inventory(path)) == 670


def test_junit_as_tools_write_it(tmp_path, monkeypatch):
    report = """<?xml version="1.0" encoding="UTF-8"?><testsuites tests="1" xmlns="urn:x">
      <testcase name="loose" time="0,5"/>
      <testsuite><testsuite>
        <testcase classname="A" name="twice" time="1,200.5"><skipped/></testcase>
        <testcase classname="A" name="twice" time="1"><failure/></testcase>
        <testcase classname="" name="café" time="2"><error/></testcase>
      </testsuite></testsuite></testsuites>"""
    (tmp_path / "a.xml").write_text(report, encoding="utf-8")
    (tmp_path / "b.xml").write_text(
        "<testsuite><testcase name='off' status='notrun' time='0'/></testsuite>"
    )
    (tmp_path / "coverage.xml").write_text("<coverage/>")
    assert sizing.read_junit(tmp_path).to_dict("list") == {
        "id": ["loose", "A.twice", "A.twice", "café", "off"],
        "outcome": ["passed", "skipped", "failed", "error", "skipped"],
        "seconds": [0.5, 1200.5, 1, 2, 0],
    }
    assert read(report) == [["loose", (), 0.5], ["A.twice", (), 1201.5], ["café", (), 2]]
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    with pytest.raises(ValueError, match="more than 3 cases"):
        read(report)


def table(**outcomes):
    return io.StringIO("Test;Result\n" + "".join(f"{c};{o}\n" for c, o in outcomes.items()))


def test_results_from_elsewhere_without_a_plan():
    old = table(a="PASS", b="ok", c=" Failed ", d="pass", e="pass", f="fail")
    result = sizing.conclude(old, table(a="passed", b="Timed out", c="true", d="Skip", f="error"))
    assert [*result.statuses.values()] == [
        "same",
        "regressed",
        "fixed",
        "not run",
        "not run",
        "same",
    ]
    assert result.max_broken is None
    assert "did not come from a random plan" in str(result)
    assert "1 check failed on both" in str(result)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert (rows[1]["id"], rows[1]["old"], rows[1]["new"]) == ("b", "passed", "timed out")
    with pytest.raises(ValueError, match="row 2: the outcome is '0'"):
        sizing.conclude(table(a="pass"), table(a="0"))
    with pytest.raises(ValueError, match="new results have none of the old checks"):
        sizing.conclude(table(a="pass"), table(b="pass"))


def test_a_missing_or_skipped_check_weakens_the_bound_and_an_extra_one_never_tightens_it():
    plan = sizing.plan([f"c{number}" for number in range(2000)], seed=0)
    passing = dict.fromkeys(plan.checks, "pass")

    def bound(new, old=passing):
        return sizing.conclude(table(**old), table(**new), plan=plan).max_broken

    assert bound(passing) == 19
    assert bound(passing | {plan.checks[5]: "skip"}) == 32
    assert bound(dict.fromkeys(plan.checks[3:], "pass")) == 53
    everything = {f"c{number}": "pass" for number in range(2000)}
    assert bound(everything, everything) == 19
    extra = min(everything.keys() - passing.keys())
    result = sizing.conclude(table(**everything), table(**everything | {extra: "fail"}), plan=plan)
    assert (result.regressed, result.max_broken) == ([extra], 19)


def test_planned_ids_are_found_in_junit_and_repeated_ids_hide_nothing():
    plan = sizing.plan(
        ["tests/test_a.py::test_x[1/2]", "bare", "K.many", "K.some", "vague"], seed=0
    )
    names = [("tests.test_a", "test_x[1/2]"), ("J", "bare"), ("J", "vague"), ("K", "vague")]
    names += 2 * [("K", "many"), ("K", "some")]

    def report(ends):
        cases = [
            f'<testcase classname="{c}" name="{n}">{ends.get(i, "")}</testcase>'
            for i, (c, n) in enumerate(names)
        ]
        return junit(*cases)

    new = report({0: "<failure/>", 4: "<failure/>", 5: "<skipped/>"})
    result = sizing.conclude(report({}), new, plan=plan)
    assert result.regressed == ["tests/test_a.py::test_x[1/2]"]
    assert (result.statuses["bare"], result.statuses["K.many"]) == ("same", "undecided")
    assert result.unsettled == ["K.many", "K.some", "vague"]
