import json
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from click.testing import CliRunner
from processes import dask_cluster, ended

from howsure import sizing
from howsure.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"


def scripted(**outcomes):
    """A version that gives each check these outcomes in turn, and a list of those left over."""
    left = {
        check: [{"p": True, "f": False, "s": None}[c] for c in o] for check, o in outcomes.items()
    }
    return lambda check: left[check].pop(0), left


@pytest.mark.parametrize("threads", [False, True])
def test_each_status_and_only_the_reruns_it_needs(threads):
    old, old_left = scripted(a="p", b="ppp", c="fff", d="pp", e="p", f="f", g="pf", h="ppp")
    new, new_left = scripted(a="p", b="fff", c="ppp", d="fp", e="s", f="f", g="ff", h="ffp")
    with ThreadPoolExecutor(3) as pool:
        result = sizing.backtest(
            list("abcdefgh"), old, new, executor=pool if threads else None, reruns=2
        )
    assert [*result.statuses.values()] == [
        "same",
        "regressed",
        "fixed",
        "flaky",
        "not run",
        "same",
        "flaky",
        "flaky",
    ]
    assert not any([*old_left.values(), *new_left.values()])
    assert (result.regressed, result.unsettled, result.max_broken) == (["b"], ["e", "g"], None)
    assert result.to_frame().iloc[0].tolist() == ["all checks", 2, 1, 1, 3, 1, 0, 0]
    assert "not a random plan" in result.plot().get_suptitle()


def test_only_the_uniform_part_bounds_the_whole():
    plan = sizing.plan(Path(__file__).parents[2] / "notebooks/data/generated_checks.csv", seed=1)
    for broken, bound in ([], 19), (plan.checks[:1], 32), (plan.checks[277:280], 19):
        result = sizing.backtest(plan, bool, lambda check, broken=broken: check not in broken)
        assert (result.regressed, result.max_broken) == (sorted(broken), bound)
    assert (
        sizing.backtest(plan, bool, plan.checks[:277].__contains__).max_broken
        == len(plan.checks) - 277
    )


def test_an_exception_fails_and_a_broken_old_version_is_no_answer():
    assert sizing.backtest(["a"], bool, lambda check: 1 / 0).regressed == ["a"]
    result = sizing.backtest(sizing.plan(map(str, range(5))), lambda check: {}[check], bool)
    assert not result.passed
    assert str(result).startswith("No answer")
    assert "KeyError" in str(result)
    assert "confidence" not in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"new": lambda check: 0}, "returned 0; return True"),
        ({"new": ["./absent"]}, "Cannot run new on 'a': the command exited with code 127"),
        ({"new": "true | cat"}, r'write "\$1" where'),
        *(({"new": f"false {s} true"}, r'write "\$1" where') for s in ("&&", "||", "&", "\n")),
        ({"new": "true;"}, r'write "\$1" where'),
        ({"new": "true {}"}, r'write "\$1" where'),
        ({"timeout": 0}, "timeout is 0"),
        ({"executor": 8}, "executor is 8"),
        ({"plan": "checks.csv"}, "Cannot read checks.csv"),
    ],
)
def test_wrong_input(options, message):
    with pytest.raises(ValueError, match=message):
        sizing.backtest(**{"plan": ["a"], "old": bool, "new": bool} | options)


def test_an_id_reaches_a_command_as_one_argument(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = ["a b", "$(touch x)", "'; touch x; '", "*", "`touch x`"]
    Path("run").write_text('printf "%s\\n" "$1" >> seen; test $# = 1')
    for old, new in (
        (["sh", "run"], "sh run 2>&1"),
        ('sh run "$1" && true', "sh -c 'sh run \"$1\"' sh"),
    ):
        assert sizing.backtest(ids, old, new).passed
    assert Counter(Path("seen").read_text().splitlines()) == dict.fromkeys(ids, 4)
    assert not Path("x").exists()
    codes = sizing.backtest(["0", "1", "125", "127"], "true", "exit").statuses
    assert [*codes.values()] == ["same", "regressed", "not run", "regressed"]


def test_a_hang_is_ended():
    threads = []

    def hangs(check):
        threads.append(threading.current_thread())
        while True:
            time.sleep(0.001)

    for versions in (hangs, hangs), ("sleep 600; : $1", "sleep 601; : $1"):
        result = sizing.backtest(["a"], *versions, timeout=0.05)
        assert result.statuses == {"a": "not run"}
        assert "a,not run,timed out,timed out" in result.to_csv()
    for thread in threads:
        thread.join(60)
        assert not thread.is_alive()


def test_a_process_pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = sizing.backtest(["a", "B"], str.isalpha, str.islower, executor=pool)
        assert result.regressed == ["B"]
        with pytest.raises(ValueError, match=r"The executor failed: .*(pickle|local object)"):
            sizing.backtest(["a"], bool, lambda check: True, executor=pool)


def start(*words, cwd):
    return subprocess.Popen(
        [sys.executable, "-m", "howsure", *words], cwd=cwd, stdout=subprocess.PIPE, text=True
    )


def test_the_same_command_resumes_after_kill_9(tmp_path):
    (tmp_path / "checks.csv").write_text("id\n" + "\n".join(map(str, range(40))))
    # The 25th run kills the job before it finishes.
    script = (
        'echo "$1 $2" >> log; if [ $(wc -l < log) = 25 ]; then kill -9 $JOB; fi; test "$1" = old'
    )
    (tmp_path / "run").write_text(script)
    old, new = (f"JOB=$PPID sh run {version}" for version in ("old", "new"))
    words = "backtest", "checks.csv", "--share", "25%", "--old", old, "--new", new, "--journal", "j"
    assert start(*words, cwd=tmp_path).wait() == -signal.SIGKILL
    assert "unfinished" in str(sizing.load(tmp_path / "j"))
    resumed = start(*words, cwd=tmp_path)
    said = resumed.communicate()[0]
    result, log = sizing.load(tmp_path / "j"), (tmp_path / "log").read_text().splitlines()
    assert resumed.returncode == 1
    assert said.startswith(f"{result.answer.decision} {result.answer.risk} 24 runs came from")
    assert log.pop(24) == log[24]
    assert Counter(log) == {
        f"{v} {check}": 4 for v in ("old", "new") for check in result.plan.checks
    }


def test_an_interrupt_ends_the_commands_and_records_no_failure(tmp_path):
    (tmp_path / "checks.csv").write_text("id\na\nb\nc")
    hang = 'echo $$ >> pids; : "$1"; exec sleep 600'
    job = start(
        "backtest",
        "checks.csv",
        "--old",
        "true",
        "--new",
        hang,
        "--workers",
        "2",
        "--journal",
        "j",
        cwd=tmp_path,
    )
    pids = tmp_path / "pids"
    while job.poll() is None and (not pids.exists() or pids.read_text().count("\n") < 2):
        time.sleep(0.02)
    sleepers = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
    job.terminate()
    assert job.wait(60) == 130
    assert all(map(ended, sleepers))
    assert set(sizing.load(tmp_path / "j").statuses.values()) == {"not run"}


def test_a_journal_belongs_to_one_job(tmp_path):
    path, plan = tmp_path / "j", sizing.plan(map(str, range(50)), share=0.2, seed=1)
    result = sizing.backtest(plan, bool, str.isdigit, journal=path)
    kept = path.read_bytes()
    assert (
        sizing.load(path) == result == sizing.backtest(result.plan, bool, str.isdigit, journal=path)
    )
    for other, new, message in [
        (
            sizing.plan(map(str, range(50)), share=0.2, seed=2),
            str.isdigit,
            "another plan, with seed 1",
        ),
        (sizing.plan(map(str, range(50)), share=0.1, seed=1), str.isdigit, "differ in 'plan'"),
        (plan, str.isalnum, "differ in 'new'"),
    ]:
        with pytest.raises(ValueError, match=message):
            sizing.backtest(other, bool, new, journal=path)
    assert path.read_bytes() == kept
    path.write_bytes(kept + b'{"check": "stranger", "version": "old", "outcome": "passed"}\n')
    with pytest.raises(ValueError, match=r"the record is not one of this backtest.*stranger"):
        sizing.load(path)


def test_a_journal_tells_functions_apart(tmp_path):
    def closed(version):
        return lambda check: check != version

    for number, (first, again, other) in enumerate(
        [
            (partial(str.__ne__, "v1"), partial(str.__ne__, "v1"), partial(str.__ne__, "v2")),
            (lambda c: c in {"a", "b"}, lambda c: c in {"a", "b"}, lambda c: c in {"a", "c"}),
            (closed("v1"), closed("v1"), closed("v2")),
        ]
    ):
        run = partial(sizing.backtest, ["a"], bool, journal=tmp_path / str(number))
        assert "earlier" not in str(run(first))
        said = str(run(again))
        assert said.startswith("Nothing was run")
        assert "2 runs came from an earlier call" in said
        with pytest.raises(ValueError, match="differ in 'new'"):
            run(other)


@pytest.mark.parametrize("others", [False, None])
def test_a_nearly_dead_harness_is_no_answer(others):
    version = {"a": True, "b": others, "c": others}.get
    result = sizing.backtest(sizing.plan(list("abc")), version, version)
    assert not result.passed
    for text in str(result), result.plot().get_suptitle():
        assert text.startswith("No answer: 2 of 3 checks passed on neither version")


@pytest.mark.parametrize("timeout", [None, 60])
def test_pytest_outcomes_are_outcomes(timeout):
    result = sizing.backtest(
        ["fail", "skip", "xfail"], bool, lambda c: getattr(pytest, c)("why"), timeout=timeout
    )
    assert [*result.statuses.values()] == ["regressed", "not run", "not run"]


def test_a_version_1_journal_opens_and_its_seed_still_gives_its_plan():
    result = sizing.load(SAMPLES / "backtest-v1.jsonl")
    assert (result.regressed, result.unsettled) == (["slow"], [])  # It timed out on the new one.
    plan = sizing.plan(SAMPLES / "backtest_checks.csv", share=0.4, step_share=0.5, miss=0.2, seed=1)
    assert plan == result.plan


def test_a_lost_run_is_not_tried_again_and_leaves_no_answer():
    class KilledWorker(Exception):
        pass

    runs = []

    def submit(call, *args):
        runs.append(future := Future())
        if len(runs) == 2:
            future.set_exception(KilledWorker())
        else:
            future.set_result(call(*args))
        return future

    result = sizing.backtest(["a", "b"], bool, bool, executor=SimpleNamespace(submit=submit))
    assert (result.outcome, result.statuses["a"], len(runs)) == ("no answer", "not run", 4)


def test_dask_reruns_for_real(tmp_path):
    from distributed import Client

    def version(folder, name, check):  # Local, so that it is sent to the workers by value.
        with (folder / "log").open("a") as log:
            log.write(f"{name} {check}\n")
        return name == "old" or check != "7"

    old, new = (partial(version, tmp_path, name) for name in ("old", "new"))
    with dask_cluster(1) as cluster, Client(cluster) as client:
        # As it comes, this executor merges identical calls.
        executor = client.get_executor()
        result = sizing.backtest(
            map(str, range(40)), old, new, executor=executor, journal=tmp_path / "j"
        )
        (tmp_path / "checks.csv").write_text("id\n0\n1")
        words = ["backtest", str(tmp_path / "checks.csv"), "--old", "true", "--new", "exit"]
        ran = CliRunner().invoke(main, [*words, "--dask", cluster.scheduler_address])
    assert (ran.exit_code, ran.stdout[:21]) == (1, "1 check regressed: 1.")
    assert Counter(result.statuses.values()) == {"same": 39, "regressed": 1}
    assert (tmp_path / "log").read_text().splitlines().count("new 7") >= 3
    records = [json.loads(line) for line in (tmp_path / "j").read_text().splitlines()[1:-1]]
    assert len(records) == 2 * 40 + 6


def test_plan_here_run_elsewhere_and_conclude(tmp_path, monkeypatch):
    def howsure(line):
        return CliRunner().invoke(main, line.split())

    monkeypatch.chdir(tmp_path)
    Path("checks.csv").write_text("key\n" + "\n".join(map(str, range(2000))))
    planning = "checks.csv --id-column key --seed 7"
    ids = howsure(f"plan {planning}").stdout.split()
    assert ids == sizing.plan(map(str, range(2000)), seed=7).checks
    budget = howsure(f"plan {planning} --minutes 30 --workers 8 --seconds 30 --output plan.csv")
    assert "buys 92% confidence" in budget.stdout
    assert (
        Path("plan.csv")
        .read_text()
        .startswith(f"id,step_types,seconds,part,record,settings\n{ids[0]},")
    )
    for name in "pass", "fail", "skip":
        Path(name).write_text(
            f"id,result\n{ids[0]},{name}\n" + "".join(f"{c},pass\n" for c in ids[1:])
        )
    Path("old").write_text(Path("pass").read_text())
    for new, code, bound in ("pass", 0, 19), ("fail", 1, 32), ("skip", 3, 32):
        ran = howsure(f"conclude old {new} --inventory {planning} --output statuses.csv")
        assert (ran.exit_code, f"at most {bound} of" in ran.stdout) == (code, True)
    assert f"{ids[0]},not run" in Path("statuses.csv").read_text()
    for line, message in [
        ("conclude pass fail --inventory checks.csv", "the plan's --seed"),
        (f"plan {planning} --output checks.csv", "would overwrite"),
        (f"plan {planning} --minutes 5 --miss 9%", "not both"),
    ]:
        ran = howsure(line)
        assert (ran.exit_code, message in ran.output) == (2, True)


def test_a_pipe_fails_if_any_part_does():
    result = sizing.backtest(["a"], "true", 'false "$1" | tee /dev/null')
    assert (result.outcome, result.regressed) == ("regressed", ["a"])


def test_one_command_on_both_sides_is_no_answer_however_it_is_spelt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "v1", "v2":
        Path(folder).mkdir()
        Path(folder, "run").write_text("#!/bin/sh\ntouch ran")
        Path(folder, "run").chmod(0o755)
    Path("latest").symlink_to("v1")
    Path("link").symlink_to("v1/run")
    for new in "v1/run", [str(tmp_path / "v1/run")], 'v2/../v1/run "$1"', "latest/run", "./link":
        result = sizing.backtest(["a"], "v1/run", new)
        assert (result.outcome, Path("ran").exists()) == ("no answer", False)
    Path("ids.txt").write_text("a\nb\n")
    said = CliRunner().invoke(main, "backtest ids.txt --old true --new true --report r.md")
    assert (said.exit_code, "the same command" in Path("r.md").read_text()) == (3, True)
    assert sizing.backtest(["a"], "v1/run", "v2/run").passed


def test_one_run_on_both_sides_is_no_answer(tmp_path):
    def report(name, unit):
        cases = "".join(f'<testcase name="t{n}" time="{n * unit}"/>' for n in range(9))
        (tmp_path / name).write_text(f"<testsuite>{cases}</testsuite>")
        return tmp_path / name

    for old, new, outcome in [
        (report("a.xml", 0), tmp_path / "." / "a.xml", "no answer"),
        (report("a.xml", 0), report("b.xml", 0), "passed"),
        (report("c.xml", 0.1), report("d.xml", 0.1), "no answer"),
        (report("c.xml", 0.1), report("e.xml", 0.2), "passed"),
    ]:
        assert sizing.conclude(old, new).outcome == outcome


@pytest.mark.parametrize(
    ("suite", "case", "outcome"),
    [
        ("", 'time="0.2"', "no answer"),
        ('timestamp="2024-05-01T10:00:00"', "", "no answer"),
        ("", "", "passed"),
    ],
)
def test_a_copy_of_a_report_never_passes_in_silence(suite, case, outcome, tmp_path):
    for name in "a.xml", "b.xml":
        (tmp_path / name).write_text(f'<testsuite {suite}><testcase name="t" {case}/></testsuite>')
    result = sizing.conclude(tmp_path / "a.xml", tmp_path / "b.xml")
    assert result.outcome == outcome
    assert result.passed == any("byte for byte" in note for note in result.answer.notes)


def test_a_stopped_job_is_not_resumed_unasked_and_an_edited_command_never(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run").write_text('[ "$1" = a ] || kill -TERM $$; . ./helper')
    Path("helper").write_text("true")
    job = ["a", "b"], "true", "sh run"
    assert sizing.backtest(*job, journal=True).statuses == {"a": "same", "b": "not run"}
    Path("helper").write_text("false")
    assert sizing.backtest(*job, journal=True).regressed == ["a"]
    sizing.backtest(*job, journal="runs")
    Path("run").write_text("true")
    with pytest.raises(ValueError, match="run"):
        sizing.backtest(*job, journal="runs")


def test_a_version_that_takes_no_id_is_refused_before_any_run():
    with pytest.raises(ValueError, match="new has the wrong arguments; it must take a check's id"):
        sizing.backtest(["a"], bool, lambda: True)
