"""Taking turns, on real processes. Nothing here depends on the machine's speed.

Where a time must be exact, both processes read one generated clock, which only their work moves.
"""

import itertools
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner
from processes import dask_cluster, ended

from howsure import bisection, regression
from howsure._run.metrics import Meter
from howsure._run.programs import Program
from howsure._run.timings import Timing, finished
from howsure._run.turns import Match
from howsure.cli import main

START = """
import fcntl, gc, itertools, mmap, os, subprocess, sys, threading, time
from howsure.regression import seconds, track
SIDE = sys.argv[1]
NEW = SIDE == "new"
file = open("shared", "r+b")
shared = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")
calls = itertools.count(1)
def log(text):
    with open("log", "a") as out: print(SIDE, text, file=out)
def work(seconds): shared[0] += seconds
def generated_clock(): time.perf_counter = time.thread_time = time.process_time = lambda: shared[0]
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shared").write_bytes(bytes(16))


def commands(code):
    with open("bench.py", "w") as file:
        file.write(START + code)
    return [[sys.executable, os.path.abspath("bench.py"), side] for side in ("old", "new")]


def one_pair(code, **options):
    """Each value's row, after one run of each version."""
    result = regression.compare(*commands(code), max_runs=2, **{"seed": 1, **options})
    return result.to_frame().set_index("name")


def logged():
    with open("log") as file:
        return [tuple(line.split()) for line in file]


def logged_processes():
    return [int(word) for _, word in logged() if word.isdigit()]


def all_ended(pids):
    alive = [process for process in psutil.process_iter() if process.pid in pids]
    return all(map(ended, alive))


@pytest.mark.parametrize("turns", [True, False])
def test_a_cost_that_only_some_calls_pay_counts(turns):
    rows = one_pair(
        """
generated_clock()
def every(period, call, extra):
    return lambda: work(call + (extra if NEW and next(calls) % period == 0 else 0))
track("fourth", seconds(every(4, 0.001, 0.001)))
track("fourth of long calls", seconds(every(4, 0.02, 0.02)))
track("second", seconds(every(2, 0.005, 0.005)))
track("hundredth", seconds(every(100, 0.0005, 0.05)))
gc.callbacks.append(lambda phase, info: work(0.01))
def litter():
    work(0.001)
    for _ in range(100 if NEW else 0):
        cycle = []
        cycle.append(cycle)
track("collection", seconds(litter))
""",
        turns=turns,
    )
    assert rows["old"]["fourth"] == pytest.approx(0.001)
    assert rows["change"]["fourth"] == pytest.approx(0.25, abs=0.01)
    assert rows["change"]["fourth of long calls"] == pytest.approx(0.25, abs=0.03)
    assert rows["change"]["second"] == pytest.approx(0.5, abs=0.03)
    assert rows["change"]["hundredth"] > 0.5
    assert rows["change"]["collection"] > 0.5


def test_slow_calls_that_come_at_random_are_not_diluted_by_when_the_turns_stop():
    rng = random.Random(1)

    def batch(calls, share_slow):
        seconds = sum(0.005 + 0.03 * (rng.random() < share_slow) for _ in range(calls))
        return {"seconds": seconds * rng.gauss(1, 0.02), "working": 0, "queued": 0}

    def ratio():
        old, new = Timing(), Timing()
        while not (old.calls and finished([old, new])):
            for timing, share in (old, 0), (new, 1 / 60):
                calls = timing.next_calls()
                turn = {"calls": calls, "first": batch(1, share), "rest": batch(calls - 1, share)}
                timing.add(turn | {"helped": 0}, blocked=True)
        return new.per_call(unqueued=False) / old.per_call(unqueued=False)

    assert sum(ratio() for _ in range(1000)) / 1000 == pytest.approx(1.1, abs=0.015)


def test_a_slowdown_of_calls_that_grow_in_cost_reads_in_full():
    rows = one_pair("""
generated_clock()
track("time", seconds(lambda: work(1e-7 * next(calls) * (1.08 if NEW else 1))))
""")
    assert rows["change"]["time"] == pytest.approx(0.08)


def test_a_sleep_a_lock_and_a_read_count():
    rows = one_pair("""
track("sleep", seconds(lambda: time.sleep(0.005)))
def locked():
    lock = threading.Lock()
    lock.acquire()
    lock.acquire(timeout=0.005)
track("lock", seconds(locked))
SLOW = "import os, time\\nwhile os.read(0, 1): time.sleep(0.005); os.write(1, b'x')"
disk = subprocess.Popen([sys.executable, "-Sc", SLOW], stdin=-1, stdout=-1, bufsize=0)
track("read", seconds(lambda: (disk.stdin.write(b"x"), disk.stdout.read(1))))
""")
    assert rows[["old", "new"]].to_numpy().min() > 0.004


def test_a_wait_that_runs_out_in_the_rivals_turn_counts():
    rows = one_pair("""
generated_clock()
free_at = 0
def limited():
    global free_at
    work(max(0, free_at - shared[0]) + 0.01)
    free_at = shared[0] + (0.001 if NEW else 0)
track("time", seconds(limited))
""")
    assert rows["change"]["time"] == pytest.approx(0.1)


SPIN = """
def spin():
    while True:
        shared[1] += 1
        time.sleep(0.001)
"""
LEFT_SPINNING = {
    "thread": "threading.Thread(target=spin, daemon=True).start()",
    "child": "os.fork() or spin()",
    "daemon": "os.fork() or os.setsid() or os.fork() and os._exit(0) or spin()",
}


@pytest.mark.parametrize("kind", LEFT_SPINNING)
def test_what_a_version_leaves_spinning_works_only_in_its_own_turns(kind):
    rows = one_pair(f"""{SPIN}
moved = 0
def call():
    global moved
    if NEW and next(calls) == 2:
        {LEFT_SPINNING[kind]}
        while not shared[1]: time.sleep(0.001)
    before = shared[1]
    time.sleep(0.005)
    moved += shared[1] > before + 1  # A signal takes a moment to arrive.
seconds(call)
track("disturbed", moved)
track("spun", shared[1])
""")
    assert rows["old"]["disturbed"] == 0
    assert rows["new"]["spun"] > 0


def test_only_one_works_at_a_time_from_its_imports_to_its_exit():
    one_pair("""
def step(name):
    log("begin")
    time.sleep(0.005)
    log(name)
step("import")
track("a", seconds(lambda: step("a")))
step("set-up")
track("b", seconds(lambda: step("b")))
step("exit")
""")
    lines = logged()
    assert [(side, "begin") for side, _ in lines[1::2]] == lines[::2]
    sides = [side for side, name in lines if name == "b"]
    assert sum(map(str.__ne__, sides, sides[1:])) >= 2


def test_the_same_coins_give_the_same_turns_whichever_version_starts():
    old, new = commands("generated_clock()\nseconds(lambda: (work(0.01), log('call')))")

    def turns(seed, **sides):
        open("log", "w").close()
        programs = {name: Program(side, os.environ, 60, Meter()) for name, side in sides.items()}
        Match(programs, random.Random(seed)).play()
        return [side == next(iter(sides)) for side, _ in logged()]

    assert turns(1, old=old, new=new) == turns(1, new=new, old=old) != turns(2, old=old, new=new)


def test_commands_that_never_call_seconds_are_not_alive_together():
    one_pair("log('begin')\ntime.sleep(0.05)\nlog('end')")
    assert [text for _, text in logged()] == ["begin", "end", "begin", "end"]


def test_versions_may_differ_in_their_benchmarks_and_their_order():
    rows = one_pair("""
generated_clock()
def timed(name, cost): track(name, seconds(lambda: (work(cost), log(name))))
if NEW: timed("added", 0.03)
timed("shared", 0.01)
for name, cost in sorted({"a": 0.002, "b": 0.02}.items(), reverse=NEW): timed(name, cost)
if not NEW: timed("removed", 0.04)
""")
    assert rows["change"][["shared", "a", "b"]].tolist() == pytest.approx([0, 0, 0], abs=1e-9)
    assert (rows["new"]["added"], rows["old"]["removed"]) == pytest.approx((0.03, 0.04))
    sides = [side for side, name in logged() if name == "shared"]
    assert sum(map(str.__ne__, sides, sides[1:])) > 4  # They are in step again.


QUEUED = """
from howsure.regression import _timing
time.perf_counter = lambda: shared[0]
time.thread_time = time.process_time = lambda: shared[0] - shared[1]
_timing._Clock._queued = lambda self: shared[1]
def call():
    work(0.03)
    shared[1] += 0.02
def with_helper():
    child = subprocess.Popen(["sleep", "99"])
    found = seconds(call)
    child.kill(), child.wait()
    return found
"""


def test_waits_for_a_core_are_left_out_for_both_sides_or_for_neither():
    rows = one_pair(f"""{QUEUED}
def alone(): return seconds(call)
track("alone", alone())
track("helped", (with_helper if NEW else alone)())
""")
    for side in "old", "new":
        assert rows[side].tolist() == pytest.approx([0.01, 0.03])


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="only Linux counts this")
def test_time_off_a_core_is_the_versions_own_if_either_side_blocks():
    rows = one_pair(f"""{QUEUED}
_timing._Clock._queued = lambda self: 0
track("new sleeps", seconds(lambda: (call(), NEW and time.sleep(0.001))))
""")
    assert rows.loc["new sleeps", ["old", "new"]].tolist() == pytest.approx([0.03, 0.03])


def test_one_value_is_timed_in_one_way_where_the_versions_are_out_of_step():
    rows = one_pair(f"""{QUEUED}
ways = dict(a=lambda: seconds(call), b=lambda: seconds(call), c=with_helper)
for name in "bca" if NEW else "abc": track(name, ways[name]())
""")
    assert rows["change"].tolist() == pytest.approx([0, 0, 0], abs=1e-9)


def test_a_function_may_raise_an_error_that_its_script_catches():
    rows = one_pair("""
generated_clock()
try: seconds(lambda: work(0.01) or 1 / (next(calls) - 6 if NEW else 1))
except ZeroDivisionError: pass
track("time", seconds(lambda: work(0.01)))
""")
    assert rows.loc["time", ["old", "new"]].tolist() == pytest.approx([0.01, 0.01])


def test_one_function_is_timed_at_a_time():
    with pytest.raises(ValueError, match="time one function at a time"):
        one_pair("generated_clock()\nseconds(lambda: seconds(lambda: work(0.5)))")


WITH_A_CHILD = """
log(os.getpid())
log(subprocess.Popen(["sleep", "99"], start_new_session=True).pid)
def call():
    if NEW and next(calls) == 3: {}
track("time", seconds(call))
"""


@pytest.mark.parametrize(
    ("fault", "said"),
    [("os.abort()", "was ended by signal 6"), ("time.sleep(99)", "ran out of time")],
)
def test_a_crash_or_a_hang_is_blamed_on_its_version_and_leaves_nothing(fault, said, monkeypatch):
    clock = time.perf_counter  # The limit is reached as soon as the hang has begun, and not before.
    monkeypatch.setattr("time.perf_counter", lambda: clock() + 1000 * os.path.exists("hung"))
    monkeypatch.setattr("howsure._run.sides.LONGEST_WAIT", 0.02)
    before = psutil.Process().children()
    hung = "open('hung', 'w'); " if "sleep" in fault else ""
    with pytest.raises(ValueError, match=f"new version failed: it {said}"):
        one_pair(WITH_A_CHILD.format(hung + fault))
    assert len(logged_processes()) == 4
    assert all_ended(logged_processes())
    assert psutil.Process().children() == before


def test_a_time_limit_counts_only_a_sides_own_time(monkeypatch):
    clock = time.perf_counter  # Each line of the log is a hundred seconds.
    open("log", "w").close()
    monkeypatch.setattr("time.perf_counter", lambda: clock() + 100 * len(logged()))
    code = "generated_clock()\nseconds(lambda: (work(0.6), log('call')))"
    rows = one_pair(code, timeout=390, measure="time")
    assert len(logged()) == 6
    assert all(300 <= rows[side]["time"] < 390 for side in ("old", "new"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_running_or_stopped_when_howsure_is_stopped(number, tmp_path):
    sides = commands(WITH_A_CHILD.format("log('hung'); time.sleep(99)"))
    job = subprocess.Popen(
        [sys.executable, "-c", f"from howsure import regression; regression.compare(*{sides})"],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (os.path.exists("log") and ("new", "hung") in logged()):
        assert job.poll() is None
        time.sleep(0.02)
    started = [process.pid for process in psutil.Process(job.pid).children(recursive=True)]
    assert len(logged_processes()) == 4
    job.send_signal(number)
    job.wait()
    assert all_ended(started + logged_processes())


def test_versions_that_cannot_be_alive_together_are_told_the_way_out():
    sides = commands("""
generated_clock()
fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
track("time", seconds(lambda: work(0.01)))
""")
    words = ["compare", "--commands", *map(" ".join, sides), "--max-runs", "2", "--json"]
    refused = CliRunner().invoke(main, words)
    assert refused.exit_code == 2
    assert "give turns=False (--no-turns)" in refused.output
    apart = CliRunner().invoke(main, [*words, "--no-turns"])
    assert json.loads(apart.stdout)["values"][0]["new"] == pytest.approx(0.01)


@pytest.fixture
def port(monkeypatch):
    """A free one. Every moment of silence is looked into."""
    monkeypatch.setattr("howsure._run.sides.LONGEST_WAIT", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


SERVED = """
import contextlib, socket
log(os.getpid())
generated_clock()
def serve():
    while True: server.accept()[0].close()
port = {}
with contextlib.suppress(OSError):  # as when the server is a child, whose failure goes unseen
    server = socket.create_server(("127.0.0.1", port))
    port = server.getsockname()[1]
    threading.Thread(target=serve, daemon=True).start()
def call():
    with socket.create_connection(("127.0.0.1", port)) as client:
        time.sleep(0.05)
        client.recv(1)
    work(0.5)
track("time", seconds(call))
"""


def test_a_run_that_calls_its_stopped_rivals_server_is_not_left_to_its_time_limit(port):
    with pytest.raises(ValueError, match=rf"^One version is waiting at port {port},.*--no-turns"):
        one_pair(SERVED.format(port), timeout=None)
    assert len(logged_processes()) == 2
    assert all_ended(logged_processes())


def test_versions_may_each_call_a_server_of_their_own(port):
    assert one_pair(SERVED.format(0))["change"]["time"] == 0


def test_an_async_function_is_refused_for_its_calls_do_no_work():
    async def coroutine():
        pass

    async def generator():
        yield

    for function in coroutine, generator, lambda: coroutine():
        with pytest.raises(TypeError, match="run_until_complete"):
            regression.seconds(function)


def test_a_failure_with_no_rival_alive_does_not_speak_of_turns():
    with pytest.raises(ValueError, match="version failed") as caught:
        one_pair("sys.exit(1)")
    assert "turns" not in str(caught.value)


OWN_CLOCK = """
import time
from howsure.regression import seconds, track
now = 0
time.perf_counter = time.thread_time = time.process_time = lambda: now
def call():
    global now
    now += {}
track("time", seconds(call), unit="s")
"""


def test_pairs_take_turns_on_dask_and_a_trial_resumes():
    from distributed import Client

    sides = commands(OWN_CLOCK.format("0.33 if NEW else 0.3"))
    regression.compare(*sides, max_runs=2, journal="runs")
    with dask_cluster(2, processes=False, protocol="tcp") as cluster, Client(cluster) as client:
        result = regression.compare(*sides, max_runs=6, journal="runs", executor=client)
    assert "2 of the runs are from an earlier call" in str(result)
    assert result.to_frame()["change"][0] == pytest.approx(0.1)


def test_a_noisy_bisection_takes_turns_and_is_free_of_the_machines_speed(repo):
    # The machine's speed changes from one pair to the next, and is the same for both of a pair.
    speed = f"(1 + (os.path.getsize({os.path.abspath('starts')!r}) - 1) // 2)"
    script = f"import os\nopen({os.path.abspath('starts')!r}, 'a').write('x')\n"
    script += OWN_CLOCK.format(f"float(open('cost').read()) * {speed}")
    first = repo.commit("Start", {"cost": "0.1", "bench.py": script})
    repo.commit("Slow down", {"cost": "0.2"})
    found = bisection.bisect_git(repo, first, "HEAD", script="bench.py", noisy=True, max_runs=8)
    steps = found._search.steps
    assert len(steps) > 2
    assert [step.outcome for step in steps] == pytest.approx([0.1 * (1 + s.build) for s in steps])


def noisy(noise, change=0):
    rng = random.Random(f"{noise} {change}")
    return lambda: (1 + change) * rng.lognormvariate(0, noise)


def test_a_budget_that_will_not_do_is_said_early_and_once(capsys):
    said_by, run = [], noisy(0.4)

    def old():
        said_by.append(capsys.readouterr().err)
        return run()

    options = {"max_runs": 400, "seed": 1, "lower_is_better": "value"}
    assert regression.compare(old, noisy(0.41), **options).outcome == "inconclusive"
    (when,) = [pair for pair, said in enumerate(said_by) if "within the budget" in said]
    assert when <= 40
    assert regression.compare(noisy(0.03), noisy(0.031), **options).outcome == "no regression"
    assert capsys.readouterr().err == ""


def test_the_progress_line_has_the_change_so_far_and_the_time_left(monkeypatch):
    lines = []
    monkeypatch.setattr("tqdm.tqdm.set_description_str", lambda _, text, __: lines.append(text))
    regression.compare(lambda: 100, lambda: 110, lower_is_better="value", progress=True)
    assert lines[10] == "0 of 1 values settled, value +10.0% so far, about 1 second left"
    regression.compare(lambda: 0, lambda: 1, lower_is_better="value", progress=True, max_runs=2)
    assert lines[-1] == "0 of 1 values settled, value up from 0 so far"


@pytest.mark.parametrize("seed", range(5))
def test_a_head_start_for_the_first_run_does_not_move_the_change(seed):
    pace = itertools.cycle([0.85, 1.15]).__next__
    result = regression.compare(pace, lambda: 1.1 * pace(), higher_is_better=False, seed=seed)
    assert result.to_frame()["change"][0] == pytest.approx(0.1)


def test_the_table_has_the_worst_first():
    old = dict.fromkeys(["better", "same", "slower", "slowest", "removed"], 100)
    new = {"better": 80, "same": 100, "slower": 110, "slowest": 150}
    table = regression.compare(lambda: old, lambda: new, lower_is_better=list(old)).table()
    names = [line.split()[0] for line in table.splitlines()[1:]]
    assert names == ["slowest", "slower", "removed", "same", "better"]
