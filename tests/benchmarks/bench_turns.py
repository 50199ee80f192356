"""Taking turns on real processes: what a pass costs, how a slowdown reads, and where time goes.

    bench_turns.py --neighbours 4 --released PYTHON_OF_AN_EARLIER_RELEASE

Whole trials are costly. So their pairs are also resampled, in blocks, and replayed through the gate
of the release that measured them. With `--records FILE`, several calls add to one set of tables.
"""

import argparse
import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import header, medians, row

from howsure import regression

sys.path.append(str(Path(__file__).parents[2] / "notebooks"))
from support.scratch import Repo

KINDS = "python", "numpy", "waits", "memory"
CASES = {"same": (1, 0), "5% more": (1.05, 0), "10% more": (1.1, 0), "every fourth twice": (1, 4)}
RULES = {"tolerance": 0.05, "rare": 0.1}  # today's defaults, which an earlier release must be told
WORK = """
import itertools, time
SIZE, EVERY = {}

def python():
    def call():
        total = 0.0
        for _ in itertools.repeat(None, round(4000 * SIZE)):
            total += 0.5
    return call

def numpy():
    import numpy
    rows = numpy.random.default_rng(0).random((round(300 * SIZE), 500))
    return lambda: numpy.sort(rows)

def waits():
    return lambda: time.sleep(0.005 * SIZE)

def memory():
    block = b"x" * round(120e6 * SIZE)
    return lambda: block.find(b"y")

def function(kind):
    once, calls = globals()[kind](), itertools.count(1)
    def call():
        once()
        if EVERY and next(calls) % EVERY == 0:
            once()
    return call
"""
BENCH = (
    "import work, howsure.regression as r\nr.track('t', r.seconds(work.function({!r})), unit='s')"
)
PYTEST = f"""
import pytest, work
@pytest.mark.parametrize("kind", {KINDS})
def test(benchmark, kind): benchmark(work.function(kind))
"""
NEIGHBOUR = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"
STATISTICS = "min", "median", "mean"


def repository(kind, case):
    repo = Repo()
    files = {"work.py": WORK.format(CASES["same"]), "bench/benchmarks.py": BENCH.format(kind)}
    repo.commit("Start", files)
    repo.commit("Change", {"work.py": WORK.format(CASES[case])})
    return repo


def trial(kind, case, limits):
    """One real trial, by whichever release is running this."""
    repo = repository(kind, case)
    with tempfile.TemporaryDirectory() as folder:
        journal, start = Path(folder, "runs"), time.perf_counter()
        result = regression.compare_revisions(
            repo, "HEAD~", "HEAD", journal=journal, progress=False, **RULES, **limits
        )
        seconds = time.perf_counter() - start
        lines = [json.loads(line) for line in journal.read_text().splitlines()[1:]]
    pairs = [(line["old"]["t"], line["new"]["t"]) for line in lines if "old" in line]
    change = result.to_frame()["change"][0]
    return {"outcome": result.outcome, "seconds": seconds, "change": change, "pairs": pairs}


def replays(pairs, trials, same):
    """The outcome and the runs of trials on blocks of five real pairs, drawn again and again.

    Pairs of the `same` code are swapped by a coin, or the pool's own luck would be a real change.
    """
    found = []
    for seed in range(trials):
        rng = random.Random(seed)
        starts = [rng.randrange(len(pairs)) for _ in range(400)]
        drawn = [pairs[(start + step) % len(pairs)] for start in starts for step in range(5)]
        if same:
            drawn = [rng.sample(pair, 2) for pair in drawn]
        old, new = (iter(side).__next__ for side in zip(*drawn, strict=True))
        options = {"higher_is_better": {"value": False}, "max_runs": 4000, "progress": False}
        result = regression.compare(old, new, **RULES, **options)
        found.append((result.outcome, result.runs))
    return found


def called(python, function, *arguments):
    """Call a function of this file in a release's own Python."""
    call = json.dumps([function.__name__, *arguments]).encode()
    return json.loads(subprocess.check_output([python, __file__, "--call"], input=call))


def passes(given):
    for kind in given.kinds:
        for release, python in releases(given).items():
            limits = {"max_seconds": given.patience * (1 if release == "released" else 20)}
            found = called(python, trial, kind, "same", limits)
            yield {"release": release, "kind": kind, "case": "same", **found}


def slowdowns(given):
    for case in "10% more", "every fourth twice", "5% more":
        for kind in given.kinds:
            found = trial(kind, case, {"max_runs": given.runs})
            yield {"release": "today", "kind": kind, "case": case, **found}


def rival(given):
    """pytest-benchmark with its defaults: save one run, and compare another with it."""
    for case in "same", "10% more":
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "test_it.py").write_text(PYTEST)
            limits = ["--benchmark-compare-fail", *(f"{name}:5%" for name in STATISTICS)]
            start = time.perf_counter()
            for side, words in [
                ("same", ["--benchmark-autosave"]),
                (case, ["--benchmark-compare", *limits]),
            ]:
                Path(folder, "work.py").write_text(WORK.format(CASES[side]))
                command = [given.pytest, "-m", "pytest", *words]
                run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            printed = run.stdout + run.stderr
            assert "Comparing against" in printed, printed
            failed = re.findall(r"test\[(\w+)\].* - Field '(\w+)' has failed", printed)
            assert bool(failed) == bool(run.returncode), printed
            yield {"rival": case, "failed": failed, "seconds": time.perf_counter() - start}


def profile(given):
    repo = repository("python", "same")

    def python(code):
        return lambda: subprocess.run([sys.executable, "-c", code], check=True)

    def compare(runs):
        return lambda: regression.compare_revisions(repo, "HEAD~", "HEAD", max_runs=runs)

    imports = "from howsure.regression import track"
    bare, imported = medians(python("pass"), python(imports))
    short, long = medians(compare(2), compare(22), repeats=3)
    run = (long - short) / 20
    parts = {
        "Checkouts and warm-ups, once": short - 2 * run,
        "A whole run of the pure Python work": run,
        "Of that, starting Python": bare,
        "Of that, importing howsure": imported - bare,
    }
    yield {"profile": parts}


def releases(given):
    return {"today": sys.executable} | ({"released": given.released} if given.released else {})


def report(given, records):
    loads = [record["load"] for record in records]
    print(f"The load average was from {min(loads):.1f} to {max(loads):.1f}.")
    columns = "work", "case", "release", "call", "pair's noise", "reads as", "real trials"
    replayed = "replays", "runs: median", "9 in 10", "seconds: median"
    header("Trials (runs, seconds), and replays of their pairs", *columns, *replayed)
    for case in CASES:
        for kind in KINDS:
            for release, python in releases(given).items():
                key = {"release": release, "kind": kind, "case": case}
                trials = [each for each in records if key.items() <= each.items()]
                if trials:
                    row(kind, case, release, *summary(python, trials, given.replays))

    header("pytest-benchmark at 5%: how often it failed", "case", "work", *STATISTICS, "seconds")
    for case in CASES:
        tries = [each for each in records if each.get("rival") == case]
        for kind in KINDS if tries else ():
            counts = [sum([kind, name] in each["failed"] for each in tries) for name in STATISTICS]
            seconds = statistics.median(each["seconds"] for each in tries) / len(KINDS)
            row(case, kind, *(f"{count} of {len(tries)}" for count in counts), f"{seconds:.1f}")

    header("Where the time goes", "part", "milliseconds")
    for record in records:
        for part, seconds in record.get("profile", {}).items():
            row(part, f"{1000 * seconds:.0f}")


def summary(python, trials, count):
    pairs = [pair for each in trials for pair in each["pairs"]]
    ratios = [new / old for old, new in pairs]
    same = trials[0]["case"] == "same"
    outcomes, runs = zip(*called(python, replays, pairs, count, same), strict=True)
    a_run = sum(each["seconds"] for each in trials) / (2 * len(pairs))
    real = [f"{t['outcome']} ({2 * len(t['pairs'])}, {t['seconds']:.0f})" for t in trials]
    return (
        f"{1000 * statistics.median(old for old, _ in pairs):.2g} ms",
        f"{statistics.stdev(ratios) / statistics.fmean(ratios):.1%}",
        f"{statistics.fmean(each['change'] for each in trials):+.1%}",
        "; ".join(real),
        ", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes))),
        f"{statistics.median(runs):.0f}",
        sorted(runs)[(9 * count - 1) // 10],
        f"{a_run * statistics.median(runs):.0f}",
    )


def main():
    parts = {part.__name__: part for part in (passes, slowdowns, rival, profile)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=parts, default=list(parts))
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=KINDS)
    parser.add_argument("--neighbours", type=int, default=0, help="busy processes to start")
    parser.add_argument("--released", help="the Python of an earlier release")
    parser.add_argument("--patience", type=float, default=60, help="seconds for a trial of that")
    parser.add_argument("--runs", type=int, default=600, help="the most for a slowdown")
    parser.add_argument("--pytest", default=sys.executable, help="a Python with pytest-benchmark")
    parser.add_argument("--replays", type=int, default=50, help="with 0, only measure")
    parser.add_argument("--records", type=Path, help="a file that keeps the measurements")
    given = parser.parse_args()
    with contextlib.ExitStack() as stack:
        path = given.records or Path(stack.enter_context(tempfile.TemporaryDirectory()), "records")
        with contextlib.ExitStack() as neighbours, path.open("a") as file:
            for _ in range(given.neighbours):
                # Linux may share the cores out by session, so each is in one of its own.
                busy = subprocess.Popen([sys.executable, "-c", NEIGHBOUR], start_new_session=True)
                neighbours.callback(neighbours.enter_context(busy).kill)
            for name in given.parts:
                for record in parts[name](given):
                    print(json.dumps(record | {"load": os.getloadavg()[0]}), file=file, flush=True)
        if given.replays:
            report(given, [json.loads(line) for line in path.read_text().splitlines()])


if sys.argv[1:] == ["--call"]:
    name, *arguments = json.load(sys.stdin)
    print(json.dumps(globals()[name](*arguments)))
else:
    main()
