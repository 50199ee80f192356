"""Backtests of two revisions, with real git and real pytest."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.scratch import Repo

from howsure import sizing
from howsure.cli import main

SUITE = """
import os, re, signal, pytest, shop

@pytest.fixture
def till():
    yield
    assert not shop.NEW

@pytest.mark.money
@pytest.mark.parametrize("name", ["a b", "[x]", "é::ü", "-k, y", __file__])
def test_price(name):
    assert name != "a b" or not shop.NEW
def test_fixed(): assert shop.NEW
def test_teardown(till): pass
def test_exits(): shop.NEW and os._exit(0)
def test_stops_pytest(): shop.NEW and pytest.exit("enough", 0)
def test_hangs(): shop.NEW and re.match("(a+)+$", "a" * 99 + "b")
def test_skips(): shop.NEW and pytest.skip("no database")
@pytest.mark.xfail(shop.NEW, reason="later")
def test_xfails(): assert not shop.NEW
@pytest.mark.skip
def test_never(): pass
@(pytest.mark.slow if shop.NEW else pytest.mark.money)
def test_deselected(): pass
if not shop.NEW:
    def test_gone(): pass
else:
    def test_added(): pass
def test_last(): pass
"""
ON_IMPORT = "import os, pytest, shop\nif shop.NEW: {}\ndef test_it(): pass"
PLAIN = "import shop\ndef test_a(): pass\ndef test_b(): assert not shop.NEW\n"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def shop(files, home="src", then=None):
    repo = Repo()
    repo.commit("Old", {f"{home}/shop/__init__.py": "NEW = False", **files})
    repo.git("tag", "v1")
    repo.commit("New", {f"{home}/shop/__init__.py": "NEW = True", **(then or {})})
    repo.git("tag", "v2")
    return repo


def howsure(repo, *words):
    return CliRunner().invoke(main, ["backtest", "--repo", str(repo.path), *words])


def test_each_way_of_not_passing_is_said_and_costs_only_itself():
    repo = shop(
        {
            "tests/test_all.py": SUITE,
            "tests/deep/test_error.py": ON_IMPORT.format("import absent"),
            "tests/deep/test_dies.py": ON_IMPORT.format("os._exit(0)"),
            "tests/deep/test_skipped.py": ON_IMPORT.format("pytest.importorskip('absent')"),
        }
    )
    args = ["-x", "-m", "not slow", "-p", "xdist.plugin", "-n", "2"]
    result = sizing.backtest_pytest("v1", "v2", repo=repo, args=args, reruns=0, timeout=1.5)
    statuses = {check.partition("::test_")[2]: s for check, s in result.statuses.items()}
    same = [
        "price[[x]]",
        r"price[\xe9::\xfc]",
        "price[-k, y]",
        "price[./tests/test_all.py]",
        "last",
    ]
    assert statuses == {
        **dict.fromkeys(["price[a b]", "teardown", "exits", "stops_pytest", "hangs"], "regressed"),
        **dict.fromkeys(["skips", "xfails", "never", "deselected", "gone", "it"], "not run"),
        **dict.fromkeys(same, "same"),
        "fixed": "fixed",
    }
    for words in [
        "could not collect tests/deep/test_error.py on the new version",
        "could not collect tests/deep/test_dies.py on the new version",
        "1 skipped on both versions",
        "2 skipped on the new",
        "1 xfailed on the new",
        "1 deselected on the new",
        "1 missing on the new",
        "2 not collected on the new",
        "1 test that only the new version has: tests/test_all.py::test_added",
    ]:
        assert words in str(result)
    assert "not seen to import" not in str(result)
    assert result.plan.to_frame()["group"].tolist()[1:] == ["money", "tests/", "tests/deep/"]
    assert str(sizing.load(result.journal)) == str(result)
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("test", "code", "words"),
    [
        (
            "def test_b(monkeypatch): monkeypatch.setattr(os, 'getpid', int); assert not shop.NEW",
            1,
            "regressed: test_b.py::test_b",
        ),
        (
            "def test_b(): shop.used = shop.NEW\ndef test_c(): assert not vars(shop).get('used')",
            3,
            "broken by an earlier test: test_b.py::test_c",
        ),
        ("import absent", 3, "could not collect test_b.py on either version"),
        ("shop.NEW and atexit.register(os.abort)", 3, "1 lost in a crash on the new version"),
    ],
    ids=["mocked pid", "order", "never collected", "crash at exit"],
)
def test_what_fails_bare_pytest_is_no_pass(test, code, words):
    repo = shop(
        {"test_a.py": "def test_a(): pass", "test_b.py": f"import atexit, os, shop\n{test}"}
    )
    said = howsure(repo, "--pytest", "v1", "v2", "--reruns", "1")
    assert (said.exit_code, words in said.stdout) == (code, True), said.output


def test_an_argument_that_names_a_lost_test_does_not_make_the_rest_missing():
    repo = shop({"test_a.py": PLAIN + "if shop.NEW: del test_b"})
    args = ["test_a.py::test_a", "test_a.py::test_b"]
    with pytest.raises(ValueError, match=r"(?s)On the new version.*not found: \S*::test_b"):
        sizing.backtest_pytest("v1", "v2", repo=repo, args=args)


def test_a_passing_backtest_does_not_wait_for_scipy():
    repo = shop({"test_a.py": "def test_a(): pass"})
    words = [
        sys.executable,
        *["-X", "importtime", "-m", "howsure", "backtest", "--pytest", "v1", "v2"],
    ]
    run = subprocess.run([*words, "--repo", repo.path], capture_output=True, text=True, check=True)
    assert ("pandas" in run.stderr, "scipy" in run.stderr) == (True, False)


def test_the_old_tests_catch_what_a_new_skip_hides(tmp_path):
    hidden = "import pytest\n" + PLAIN.replace("def test_b", "@pytest.mark.skip\ndef test_b")
    repo = shop({"tests/test_a.py": PLAIN}, then={"tests/test_a.py": hidden})
    said = howsure(repo, "--pytest", "v1", ".", "--old-tests", "tests", "--reruns", "0")
    assert (said.exit_code, "regressed: tests/test_a.py::test_b" in said.stdout) == (1, True)
    (report := tmp_path / "earlier.xml").write_text(
        '<testsuite><testcase classname="tests.test_a" name="test_a" time="90"/></testsuite>'
    )
    said = howsure(repo, "--pytest", "v1", "v2", "--durations", report, "--", "-k", "not _b")
    assert (said.exit_code, "in about 3 minutes" in said.stderr) == (0, True)


def test_both_revisions_run_the_old_copy_of_an_edited_test():
    repo = shop({"test_a.py": PLAIN}, then={"test_a.py": PLAIN.replace("not ", "")})
    said = howsure(repo, "--pytest", "v1", "v2", "--reruns", "0")
    assert (said.exit_code, "1 same and 1 regressed" in said.stdout) == (1, True), said.output
    assert "both ran the old test: test_a.py::test_b." in said.stdout


def test_an_edited_test_whose_old_copy_cannot_be_loaded_is_no_answer():
    test = "from shop import {0}\ndef test_a(): pass\ndef test_b(): assert {0}"
    repo = shop(
        {"src/shop/__init__.py": "CART = 1", "tests/test_a.py": test.format("CART")},
        then={"src/shop/__init__.py": "BAG = 1", "tests/test_a.py": test.format("BAG")},
    )
    result = sizing.backtest_pytest("v1", "v2", repo=repo)
    assert result.statuses == {
        "tests/test_a.py::test_a": "same",
        "tests/test_a.py::test_b": "edited",
    }
    assert sizing.load(result.journal).outcome == result.outcome == "no answer"


def test_old_tests_that_stop_pytest_are_all_given_back():
    fixture = "import pytest\nfrom shop import {0}\n@pytest.fixture\ndef cart(): return {0}"
    files = {"test_a.py": "def test_a(): pass\ndef test_b(cart): pass", "test_gone.py": PLAIN}
    repo = shop(files | {"src/shop/__init__.py": "CART = 1", "conftest.py": fixture.format("CART")})
    repo.git("rm", "-q", "test_gone.py")
    repo.commit("Rename", {"src/shop/__init__.py": "BAG = 1", "conftest.py": fixture.format("BAG")})
    found = sizing.backtest_pytest(
        "v1", "main", repo=repo, args=["-k", "not (gone and _b)"]
    ).statuses
    assert [found[test] for test in sorted(found)] == ["same", "edited", "not run"]


EDITED = """
import pytest
LIMIT = {0}
def helper(): return LIMIT
def test_body(): assert {0}
def test_helper(): assert helper()
def test_fixture(price): pass
def test_comment(): pass  # {0}
@pytest.mark.parametrize("n", [1, {0}])
def test_cases(n): pass
class TestCart:
    def test_method(self): assert {0}
    def test_other(self): pass
"""


def test_an_edit_spoils_only_the_tests_that_reach_it():
    conftest = "import pytest\n@pytest.fixture\ndef price(): return {0}"
    files = {"tests/test_a.py": EDITED, "conftest.py": conftest, "tests/pay.sh": "# {0}"}
    repo = shop(
        {name: text.format(90) for name, text in files.items()},
        then={name: text.format(100) for name, text in files.items()},
    )
    names = "body", "helper", "fixture", "cases[1]"
    edited = [f"tests/test_a.py::test_{name}" for name in names]
    edited += ["tests.test_a.TestCart.test_method", "tests/pay.sh", "pay"]
    same = ["tests/test_a.py::test_comment", "tests/test_a.py::TestCart::test_other", "login"]
    options = {"command": "true", "repo": repo}
    result = sizing.backtest_revisions(edited + same, "v1", "v2", **options)
    assert result.statuses == dict.fromkeys(edited, "edited") | dict.fromkeys(same, "same")
    assert not result.passed
    old_tests = ["tests", "conftest.py"]
    assert sizing.backtest_revisions(edited, "v1", "v2", old_tests=old_tests, **options).passed
    result = sizing.backtest_revisions(same, "v2", "v2", **options)
    assert result.passed
    assert str(result).startswith("Both versions have the same files")


def test_code_from_outside_the_checkout_stops_the_job(monkeypatch):
    late = "import os\ndef test_a(): import shop\ndef test_b(): os._exit(1)"
    repo = shop({"test_a.py": late}, home="lib")
    monkeypatch.setenv("PYTHONPATH", str(repo.path / "lib"))
    with pytest.raises(ValueError, match=r"imported shop from .* not from its own checkout"):
        sizing.backtest_pytest("v1", "v2", repo=repo)
    failing = [sys.executable, "-c", "import shop; assert 0"]
    with pytest.raises(ValueError, match="not from its own checkout"):
        sizing.backtest_revisions(["a"], "v1", "v2", command=failing, repo=repo)


def test_each_side_has_its_own_python_and_set_up(tmp_path):
    test = "import os, built\ndef test_a(): assert os.environ['SIDE'] == 'old'"
    repo = shop({"test_a.py": test})
    blocked = "echo 'raise ImportError' > howsure.py; touch built.py"  # Nothing may need howsure.
    for side in "old", "new":
        (tmp_path / side).write_text(f'#!/bin/sh\nSIDE={side} exec {sys.executable} "$@"')
        (tmp_path / side).chmod(0o755)
    pythons = tmp_path / "old", tmp_path / "new"
    result = sizing.backtest_pytest("v1", "v2", repo=repo, python=pythons, setup=blocked, reruns=0)
    assert result.regressed == ["test_a.py::test_a"]
    with pytest.raises(ValueError, match="give python or setup"):
        sizing.backtest_pytest("v1", "v2", repo=repo, python="no-such-python")


def test_a_sample_runs_in_batches_and_resumes(tmp_path, monkeypatch):
    test = """import os, pytest, shop
@pytest.mark.parametrize("n", range(600))
def test_n(n):
    with open(os.environ["LOG"], "a") as log: print(os.getpid(), shop.NEW, n, file=log)
"""
    repo, journal = shop({"test_a.py": test}), tmp_path / "runs.jsonl"
    monkeypatch.setenv("LOG", str(log := tmp_path / "log"))
    options = {"repo": repo, "journal": journal, "share": 0.1}
    first = sizing.backtest_pytest("v1", "v2", workers=2, **options)
    runs = [line.split() for line in log.read_text().splitlines()]
    assert (first.passed, len(runs), len({run[0] for run in runs})) == (True, 2 * 28, 4)
    lines = journal.read_text().splitlines(keepends=True)[:-1]  # without the answer
    journal.write_text("".join(lines[:-5]))
    log.unlink()
    again = sizing.backtest_pytest("v1", "v2", **options)
    assert (again.passed, again.plan.checks) == (True, first.plan.checks)
    assert sorted(f"test_a.py::test_n[{n}]" for n in log.read_text().split()[2::3]) == sorted(
        json.loads(line)["check"] for line in lines[-5:]
    )


def test_a_long_batch_hands_in_what_it_has(tmp_path, monkeypatch):
    from howsure._run import pytests

    plugin = tmp_path / pytests.PLUGIN.name
    plugin.write_text(pytests.PLUGIN.read_text() + "\nSLICE = -1e9\n")
    monkeypatch.setattr(pytests, "PLUGIN", plugin)
    repo, journal = shop({"test_a.py": PLAIN}), tmp_path / "runs.jsonl"
    options = {"repo": repo, "journal": journal, "reruns": 0}
    assert not sizing.backtest_pytest("v1", "v2", max_seconds=0.05, **options).passed
    assert len(journal.read_text().splitlines()) <= 2
    assert sizing.backtest_pytest("v1", "v2", **options).regressed == ["test_a.py::test_b"]


def test_a_test_that_is_told_to_stop_has_no_result():
    test = (
        "import os, shop\ndef test_a(): shop.NEW and os.kill(os.getpid(), 15)\ndef test_b(): pass"
    )
    repo = shop({"test_a.py": test})
    result = sizing.backtest_pytest("v1", "v2", repo=repo)
    assert result.statuses == {"test_a.py::test_a": "not run", "test_a.py::test_b": "same"}
    assert not result.passed


def test_on_dask():
    distributed = pytest.importorskip("distributed")
    repo = shop({"test_a.py": PLAIN})
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", **options) as client:
        result = sizing.backtest_pytest("v1", "v2", repo=repo, executor=client, reruns=1)
    assert result.regressed == ["test_a.py::test_b"]


RUNNER = """. ./version
case "$version $1" in
  "2 broken") printf '1..1\\nnot ok 1 - broken\\n' > out.tap;;
  "2 skipped") printf '1..1\\nok 1 - skipped # SKIP\\n' > out.tap;;
  "2 other") printf '1..1\\nok 1 - another\\n' > out.tap;;
  "2 crashed") printf '1..1\\nok 1 - crashed\\n' > out.tap; exit 1;;
  "2 silent") ;;
  *) printf '1..1\\nok 1 - %s\\n' "$1" > out.tap;;
esac
"""


def test_any_runner_is_judged_by_a_fresh_report(tmp_path):
    stale = {"version": "version=2", "out.tap": "1..1\nok 1 - silent\n"}
    repo = shop({"run": RUNNER, "version": "version=1"}, then=stale)
    unrun = ["silent", "skipped", "other", "crashed"]
    checks, options = [*unrun, "broken", "fine"], {"command": "sh run", "repo": repo}
    with ThreadPoolExecutor(4) as pool:
        result = sizing.backtest_revisions(
            checks, "v1", "v2", results="out.tap", executor=pool, **options
        )
    assert (result.regressed, result.unsettled) == (["broken"], sorted(unrun))
    assert sizing.backtest_revisions(checks, "v1", "v2", **options).regressed == ["crashed"]
    for outside in ".", "..", tmp_path:
        with pytest.raises(ValueError, match="inside the checkout"):
            sizing.backtest_revisions(checks, "v1", "v2", results=outside, **options)
    sizing.plan(checks).to_csv(plan := tmp_path / "plan.csv")
    words = "--old", "v1", "--new", "v2", "--command", "sh run", "--results", "out.tap"
    assert "regressed: broken." in howsure(repo, "--plan", plan, *words).stdout


def test_a_skip_is_no_pass_though_pytest_exits_with_0(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test_a.py").write_text("import pytest\ndef test_a(): pytest.skip()")
    new = [sys.executable, "-m", "pytest", "-q"]
    assert sizing.backtest(["test_a.py::test_a"], "true", new).unsettled == ["test_a.py::test_a"]


@pytest.mark.parametrize(
    "words",
    [
        "--pytest v1 v2 --old a",
        "--old a --new b",
        "ids.txt --old a --new b",
        "ids.txt --old a --new b --command c --python d",
        "--plan p.csv --old a --new b --command c --seed 1",
    ],
)
def test_options_that_would_have_no_effect_are_refused(words):
    said = CliRunner().invoke(main, f"backtest --repo . {words}")
    assert (said.exit_code, "Usage:" in said.stderr) == (2, True)


def test_plan_reads_what_pytest_collects_and_its_own_output(tmp_path):
    tests = "import pytest\n@pytest.mark.odd\n@pytest.mark.parametrize('x', ['a,name,b', 'c d'])\n"
    (tmp_path / "test_a.py").write_text(f"{tests}def test_x(x): pass\ndef test_y(): pass")
    (tmp_path / "test_b.py").write_text("import absent")

    def collected(*flags):
        words = [sys.executable, "-m", "pytest", "--collect-only", "-k", "not _y", *flags]
        return io.BytesIO(subprocess.run(words, cwd=tmp_path, capture_output=True).stdout)

    plan = sizing.plan(collected("-q"), seed=1)
    assert sorted(plan.checks) == ["test_a.py::test_x[a,name,b]", "test_a.py::test_x[c d]"]
    assert "could not collect test_b.py" in str(plan)
    for flags in [], ["-qq"]:
        with pytest.raises(ValueError, match="with one -q"):
            sizing.plan(collected(*flags))
    for ids in plan.checks, ["007", "log in", "f(a, b)"], ["only"]:
        sizing.plan(ids).to_text(tmp_path / "ids.txt")
        assert sizing.plan(tmp_path / "ids.txt", seed=1) == sizing.plan(ids, seed=1)
    with pytest.raises(ValueError, match="no id column"):
        sizing.plan(io.StringIO("key,owner\na,Kim"))
