"""Which test a result is of, which run it belongs to, and whether it was a retry."""

import hashlib
import io
import json
import zipfile

import pytest
from click.testing import CliRunner

from howsure import sizing
from howsure.cli import main

TAGS = {
    ".": "",
    "F": "<failure/>",
    "s": "<skipped/>",
    "n": '<failure type="flaky failure"/><flakyFailure/>',
}


def suite(cases, name="shop", more=""):
    """`cases` is such as "a. bF": each test's letter, and its mark."""
    rows = "".join(
        f'<testcase name="{test}">{TAGS[mark]}</testcase>' for test, mark in cases.split()
    )
    return f'<testsuite name="{name}" {more}>{rows}</testsuite>'


def on(name="cart.spec.ts", **hosts):
    suites = [suite(cases, name, f'hostname="{host}"') for host, cases in hosts.items()]
    return f"<testsuites>{''.join(suites)}</testsuites>"


def upload(files):
    """One text as a file, or several as a zip, with no path on the disk."""
    if isinstance(files, str):
        return io.BytesIO(files.encode())
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writing:
        for name, text in files.items():
            writing.writestr(name, text)
    archive.seek(0)
    archive.name = f"{id(files)}.zip"
    return archive


def unlike(old, new):
    statuses = sizing.conclude(upload(old), upload(new)).statuses
    return {check: status for check, status in statuses.items() if status != "same"}


def test_each_browser_is_a_test_of_its_own(tmp_path):
    old, new = on(chromium="a. b.", webkit="a. b."), on(chromium="a. b.", webkit="a. bF")
    assert unlike(old, new) == {"webkit > b": "regressed"}
    assert unlike(old, on(chromium="a. b.")) == {"webkit > a": "not run", "webkit > b": "not run"}
    files = {"1.xml": on(chromium="a."), "2.xml": on(webkit="a.")}
    assert unlike(files, files | {"2.xml": on(webkit="aF")}) == {"webkit > a": "regressed"}
    plan = sizing.plan(upload(old), seed=1)
    assert sorted(plan.checks) == ["a", "b"]
    assert sizing.conclude(upload(old), upload(new), plan=plan).regressed == ["webkit > b"]
    assert sizing.flake_rates([*map(upload, [old, new, old])]).flaky == ["webkit > b"]
    for name, text in ("old", old), ("new", new):
        (tmp_path / name).write_text(text)
    ran = CliRunner().invoke(main, ["conclude", str(tmp_path / "old"), str(tmp_path / "new")])
    assert ran.exit_code == 1


def test_a_machines_name_splits_no_test():
    assert unlike(on(ci1="a. b."), on(ci2="a. bF")) == {"b": "regressed"}
    assert unlike(on(ci1="a.", ci2="b."), on(ci2="a.", ci1="bF")) == {"b": "regressed"}
    assert unlike(on(ci1="a.", ci2="a."), on(ci3="a.", ci4="a.")) == {}
    twice = {"1.xml": on("shop", ci1="a."), "2.xml": on("shop", ci2="a.")}
    assert unlike(twice, twice | {"2.xml": on("shop", ci2="aF")}) == {"a": "undecided"}
    retried = {"1.xml": on(ci1="a. bF"), "2.xml": on(ci2="b.")}
    assert unlike(on(ci1="a. b."), retried) == {"b": "undecided"}


def test_one_name_in_two_source_files():
    report = '<testsuite><testcase name="a" file="x"/><testcase name="a" file="y">{}</testcase>'
    old, new = (f"{report.format(TAGS[mark])}</testsuite>" for mark in ".F")
    assert unlike(old, new) == {"y > a": "regressed"}


def test_a_flake_that_its_runner_marks_as_a_failure_is_no_regression():
    flank = suite("a. bF").replace('name="b"', 'name="b" flaky="true"')
    for new in suite("a. bn"), flank:
        assert unlike(suite("a. b."), new) == {"b": "undecided"}
        assert sizing.flake_rates([upload(new), upload(new)]).flaky == ["b"]


@pytest.mark.parametrize(
    ("name", "more"),
    [("pytest", ""), ("own", 'errors="0" failures="0" skipped="0" tests="2" time="1"')],
)
def test_pytests_tries_need_not_be_next_to_each_other(name, more):
    assert sizing.flake_rates([upload(suite("a. b. a.", name, more)) for _ in "12"]).flaky == ["a"]


def test_a_test_that_pytest_ran_twice_was_not_retried():
    each = suite("a. b. a. b.", "pytest", 'tests="4"')
    merged = f"<testsuites>{suite('a.', 'pytest') * 2}</testsuites>"
    assert unlike(suite("a. b."), each) == unlike(suite("a."), merged) == {}


@pytest.mark.parametrize(
    ("first", "retry", "cases"),
    [
        ("run-{}/junit.xml", "run-{}/rerun_1/junit.xml", "b."),
        ("run-{}/junit.xml", "run-{}/rerun_1/junit.xml", "a. b."),
        ("run-{}/junit.xml", "run-{}/failed.xml", "as b."),
        ("run-{}/junit.xml", "run-{}-rerun/junit.xml", "b."),
        ("run-{}.xml", "run-{}-rerun.xml", "b."),
        ("{}/test_attempts/attempt_1.xml", "{}/test.xml", "a. b."),
    ],
)
def test_a_retrys_file_is_no_run(first, retry, cases):
    files = {first.format(n): suite("a. bF" if n % 5 == 4 else "a. b.") for n in range(10)}
    files |= {retry.format(n): suite(cases) for n in (4, 9)}
    found = sizing.flake_rates(upload(files))
    assert (found.runs, found.flaky, found.red_rate()) == (10, ["b"], pytest.approx(0.2))
    assert found.red_rate(retries=1) == pytest.approx(0.2 * 0.2 / 3)  # Both retries passed.


def test_a_folder_may_hold_many_runs_and_gradle_repeats_a_case():
    marks = ["b.", "bF", "b.", "b.", "b.", "bF b."]
    found = sizing.flake_rates(
        upload({f"{n // 3}/{n}.xml": suite(f"a. {b}") for n, b in enumerate(marks)})
    )
    assert (found.runs, found.red_rate()) == (6, pytest.approx(2 / 6))
    assert found.red_rate(retries=1) == pytest.approx(2 / 6 * (2 / 6) / 2)


def test_each_platforms_folder_of_runs_is_put_in_one_order():
    marks = [*enumerate("........FFFF")]
    files = {f"{os}/{n}.xml": suite(f"a{mark}") for os in ("linux", "mac") for n, mark in marks}
    found = sizing.flake_rates(upload(files))
    assert (found.broken, found.flaky) == ({"a": "linux/8.xml"}, [])


def test_an_order_that_is_not_known_is_asked_for_only_where_it_matters():
    names = [hashlib.sha256(bytes([n])).hexdigest()[:7] for n in range(12)]

    def files(marks, stamp=""):
        rows = enumerate(zip(names, marks, strict=True), 10)
        return upload({name: suite(f"a{m}", more=stamp.format(day)) for day, (name, m) in rows})

    with pytest.raises(ValueError, match="number the files"):
        sizing.flake_rates(files("........FFFF"))
    assert sizing.flake_rates(files("....F.......")).flaky == ["a"]
    assert sizing.flake_rates(files("........FFFF", 'timestamp="{} Mar 2024"')).broken
    rows = [f"{name},a,{n < 8},2024-03-{n + 10}" for n, name in enumerate(names)]
    newest_first = "\n".join(rows[::-1])
    assert sizing.flake_rates(upload(f"run,id,passed,date\n{newest_first}")).broken
    with pytest.raises(ValueError, match="a timestamp column"):
        sizing.flake_rates(upload(f"run,id,passed,note\n{newest_first}"))


def test_a_tables_attempts_are_put_in_order():
    text = "run,id,outcome,attempt\n1,a,pass,2\n1,a,fail,1\n2,a,pass,1"
    found = sizing.flake_rates(upload(text))
    assert (found.runs, found.flaky) == (2, ["a"])


def go(action, **more):
    events = [{"Action": "run", "Test": "A"}, {"Action": action, "Test": "A"}]
    events += [{"Action": "output", "Output": more.pop("said", "")}, {"Action": action}]
    return "".join(f"{json.dumps(event | more)}\n" for event in events)


def test_go_without_a_package_and_from_its_cache():
    assert unlike(go("pass"), go("fail")) == {"A": "regressed"}
    cached = go("pass", Package="p", said="ok  \tp\t(cached)\n")
    runs = [go("fail", Package="p"), go("pass", Package="p"), cached]
    assert sizing.flake_rates([*map(upload, runs)]).runs == 2


@pytest.mark.parametrize("opening", [" {", " # time=3ms {", "\n  ---\n  at: 1\n  ...\n{"])
def test_tap_subtests_in_braces_follow_their_parent(opening):
    def tap(word):
        inner = f"    {word} 1 - form{opening.replace(chr(10), chr(10) + '    ')}\n"
        inner += f"        {word} 1 - works\n        1..1\n    }}\n    1..1\n"
        return f"{word} 1 - login{opening}\n{inner}}}\nok 2 - parses {{\n1..2\n"

    assert [*unlike(tap("ok"), tap("not ok"))] == ["login", "login > form", "login > form > works"]
    assert sizing.conclude(upload(tap("ok")), upload(tap("ok"))).passed
    cut = "ok 1 - first\n" + tap("ok").split("\n}")[0]
    assert not sizing.conclude(upload(cut), upload(cut)).passed


def test_proves_scripts_keep_their_tests_apart():
    def prove(*first):
        points = "".join(f"{word} {n}\n" for n, word in enumerate(first, 1))
        return f"t/a.t ..\n{points}1..{len(first)}\nok\nt/b.t ..\nnot ok 1\n1..1\nFiles=2"

    assert unlike(prove("ok"), prove("ok", "ok")) == {"test 2": "not run"}
    plan = sizing.plan(upload(prove("ok", "ok")), seed=1)
    assert sorted(plan.checks) == ["test 1", "test 2", "test 3"]  # as released
    found = sizing.conclude(upload(prove("ok", "ok")), upload(prove("not ok", "ok")), plan=plan)
    assert found.statuses == {"test 1": "regressed", "test 2": "same", "test 3": "same"}


def test_a_tables_column_of_browsers_makes_several_tests_and_one_of_machines_does_not():
    def rates(*rows):
        text = "run,id,on,outcome\n" + "".join(f"{n},{row}\n" for n in range(9) for row in rows)
        return sizing.flake_rates(io.StringIO(text))

    assert rates("a,webkit,fail", "a,edge,pass", "b,webkit,pass", "b,edge,pass").flaky == []
    assert rates("a,east,fail", "a,west,pass", "b,east,pass").flaky == ["a"]


@pytest.mark.parametrize("ending", [[], [{"Action": "fail"}]], ids=["cut off", "TestMain"])
def test_a_later_go_run_in_one_file_does_not_hide_that_the_first_broke(ending):
    start, passed = '{"Action": "start"}\n', go("pass")
    broken = "".join([*passed.splitlines(True)[:2], *(f"{json.dumps(e)}\n" for e in ending)])
    assert sizing.conclude(upload(passed), upload(2 * (start + passed))).passed
    assert not sizing.conclude(upload(passed), upload(start + broken + start + passed)).passed
