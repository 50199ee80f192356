"""The scan of a history beside asv and Apache Otava. Name parts to run only those.

The method was tuned on other seeds than the one that these figures use.
"""

import json
import shlex
import subprocess
import sys
import time
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, row

from howsure import bisection
from howsure._stats.spikes import surge

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "tests"), str(ROOT / "notebooks")]
import series  # noqa: E402
from scratch import Repo  # noqa: E402

SEED = 31415
HARDER = {
    "three of 1.5 sd": {"steps": [1.5] * 3},
    "2 sd, 5 to 10 builds from the end": {"steps": [2], "at": "end"},
    "3 sd, reverted after 8 builds": {"steps": [3], "at": "reverted"},
    "2 sd under wander": {"steps": [2], "memory": 0.5},
    "4 sd, reverted, under spikes": {"steps": [4], "at": "reverted", "spikes": 0.03},
}


def ours(values):
    return bisection.scan(values, lower_is_better=True).culprits


def asv(values):
    from asv.step_detect import detect_steps

    return [level[0] for level in detect_steps(values.tolist())[1:]]


def otava(values):
    from otava.analysis import compute_change_points

    with warnings.catch_warnings(action="ignore"):
        return [int(point.index) for point in compute_change_points(values.tolist())[0]]


def answers(method, cases):
    """What a peer finds. They are slow, so their answers are kept under build/."""
    key = zlib.crc32(np.concatenate([values for values, _ in cases]).tobytes())
    kept = ROOT / f"build/bench-scan/{method.__name__}-{key}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([method(values) for values, _ in cases]))
    return json.loads(kept.read_text())


def share_right(method, cases):
    found = answers(method, cases) if method is not ours else [ours(values) for values, _ in cases]
    return np.mean([series.right(each, case[1]) for each, case in zip(found, cases, strict=True)])


def peers():
    for title, kinds in ("Series that are exactly right", series.KINDS), ("Harder steps", HARDER):
        header(f"{title}, 200 of each kind", "kind", "howsure", "asv", "Otava")
        scores = []
        for name, kind in kinds.items():
            cases = series.many(200, SEED, **kind)
            scores.append([share_right(method, cases) for method in (ours, asv, otava)])
            row(name, *(f"{score:.3f}" for score in scores[-1]))
        row("mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def noises():
    sizes = {30: 400, 300: 400, 3000: 100}
    header(
        "Other noise: false alarms, and series with a step of 4 sd that are exactly right",
        "noise",
        *(f"alarms, {builds:,} builds" for builds in sizes),
        *(f"right, {builds:,}" for builds in sizes),
    )
    for name, kind in series.NOISES.items():
        quiet = (series.many(many, SEED, builds, **kind) for builds, many in sizes.items())
        moved = (series.many(many // 4, SEED, n, steps=[4], **kind) for n, many in sizes.items())
        row(
            name,
            *(f"{1 - share_right(ours, cases):.1%}" for cases in quiet),
            *(f"{share_right(ours, cases):.0%}" for cases in moved),
        )


def wander(many=100, cases=((30, 0.5), (30, 0.8), (30, 0.95), (100, 0.9), (300, 0.9), (1000, 0.8))):
    header(
        f"Skewed wander: scans with a culprit, of {many}, or a quarter as many from 300 builds",
        "noise",
        *(f"{builds:,} builds, memory {memory}" for builds, memory in cases),
    )
    for number, shape in enumerate(series.SHAPES):
        cells = []
        for builds, memory in cases:
            rng = np.random.default_rng([SEED, number, builds, round(100 * memory)])
            trials = many if builds < 300 else many // 4
            quiet = [series.shaped(rng, builds, shape, memory) for _ in range(trials)]
            cells.append(sum(bool(ours(values)) for values in quiet))
        row(shape, *cells)


def wandering_suites(many=40):
    header(f"Log-normal wander in 60 builds: scans with a culprit, of {many}", "history", "alarms")
    rng = np.random.default_rng(SEED)

    def suite():
        return pd.DataFrame({i: series.shaped(rng, 60, "log-normal", 0.9) for i in range(10)})

    def repeated():
        return pd.Series(series.shaped(rng, 180, "log-normal", 0.95), np.arange(180) // 3)

    for name, history in ("10 benchmarks", suite), ("3 runs a build", repeated):
        row(name, sum(bool(ours(history())) for _ in range(many)))


def ramps(many=20):
    header(
        f"Ramps in 200 builds, {many} of each",
        "ramp",
        "rise, sd",
        "a culprit",
        "a pass",
        "a step of 5 sd on it is exactly right",
    )
    for number, ramp in enumerate(series.RAMPS):
        for rise in 5, 30:
            rng, counts = np.random.default_rng([SEED, number, rise]), np.zeros(3, int)
            for _ in range(many):
                values, place = series.ramped(rng, 200, ramp, rise), int(rng.integers(40, 160))
                found = bisection.scan(values, lower_is_better=True)
                values[place:] += 5
                right = series.right(ours(values), [place])
                counts += [bool(found.culprits), found.outcome == "no regression", right]
            row(ramp, rise, *counts)


def spikes():
    header("Series whose spikes are said to have become more frequent", "series", "60", "300")

    def share(made):
        return f"{np.mean([surge(values, 0.05) is not None for values in made]):.1%}"

    for name, kind in series.NOISES.items():
        row(name, *(share(np.log(v) for v, _ in series.many(200, 7, n, **kind)) for n in (60, 300)))
    rng = np.random.default_rng(7)
    for shape in series.SHAPES:
        for memory in 0.8, 0.95:
            made = ([series.shaped(rng, n, shape, memory) for _ in range(100)] for n in (60, 300))
            row(f"{shape}, memory {memory}", *map(share, made))
    rates = [np.repeat([0.02, 0.3], [3 * n // 4, n // 4]) for n in (60, 300)]
    made = (rng.normal(size=(200, len(r))) + 200 * (rng.random((200, len(r))) < r) for r in rates)
    row("spikes go from 2% to 30% in the last quarter", *map(share, made))


def claims():
    header(
        "What an answer claims, 300 series of each kind",
        "noise",
        "builds",
        "size in its interval",
        "build in its range",
        "a step that would have shown, sd",
        "it shows in fresh noise",
        "suites of 20 with an alarm, of 100",
    )
    names = "plain", "10% spikes", "memory 0.5", "memory 0.8", "skewed"
    for name, builds in [(name, 300) for name in names] + [("plain", 30), ("memory 0.5", 30)]:
        kind, sized, placed, stated, shown = series.NOISES[name], [], [], [], []
        for values, (place,) in series.many(300, SEED, builds, steps=[0], **kind):
            values[place:] *= 1.03
            if len(changes := bisection.scan(values, lower_is_better=True).changes) == 1:
                sized.append(changes[0].low <= 0.03 <= changes[0].high)
                placed.append(changes[0].earliest <= place <= changes[0].latest)
        quiet = np.array([values for values, _ in series.many(2000, SEED, builds, **kind)])
        for values, fresh in zip(quiet[:300], quiet[300:600], strict=True):
            stated.append(bisection.scan(values, lower_is_better=True).visible["value"])
            worse = fresh * np.repeat([1, 1 + stated[-1]], [builds - 10, 10])
            shown.append(bisection.scan(worse, lower_is_better=True).outcome != "no regression")
        alarms = sum(bool(ours(pd.DataFrame(suite.T))) for suite in np.split(quiet, 100))
        typical = f"{100 * np.median(stated):.1f}"
        row(
            name,
            builds,
            f"{np.mean(sized):.0%}",
            f"{np.mean(placed):.0%}",
            typical,
            f"{np.mean(shown):.0%}",
            alarms,
        )


def speed():
    def suite(benchmarks, builds):
        kinds = list(series.KINDS.values())
        rng = np.random.default_rng(SEED)
        columns = [series.generated(rng, builds, **kinds[i % 13])[0] for i in range(benchmarks)]
        return pd.DataFrame(np.array(columns).T)

    def seconds(method, *inputs):
        start = time.process_time()
        for each in inputs:
            method(each)
        return time.process_time() - start

    header("Processor time, on the thirteen kinds", "job", "seconds", "against", "seconds", "ratio")
    large, short, long = suite(1000, 1000), suite(52, 1000), suite(52, 10_000)
    turns = [(seconds(ours, long), seconds(ours, short)) for _ in range(3)]
    against_asv = seconds(ours, large), seconds(asv, *large.to_numpy().T)
    for job, rival, (mine, theirs) in [
        ("1,000 benchmarks of 1,000 builds", "asv", against_asv),
        ("52 of 10,000 builds", "52 of 1,000", np.median(turns, axis=0)),
    ]:
        row(job, f"{mine:.1f}", rival, f"{theirs:.1f}", f"{mine / theirs:.2f}")


def real(folder=ROOT.parent / "shared/data/histories"):
    if not folder.is_dir():
        return
    header("Real histories, by row", "series", "their changes", "also found", "found besides")
    alerts = pd.read_csv(folder / "perfherder/alerts.csv")
    cases = {"TigerBeetle": ("nyrkio/tigerbeetle.csv", "commit", "load_accepted", [15, 71])}
    for name in "runs1", "runs2", "runs3", "runs4", "runs5", "a11y", "tp5rss":
        theirs = alerts["index"][alerts["series"] == name].tolist()
        cases[name] = f"perfherder/{name}.csv", "revision", "value", theirs
    for name, (path, commit, column, theirs) in cases.items():
        table = pd.read_csv(folder / path, dtype={commit: str})
        changes = bisection.scan(table.set_index(commit)[column], lower_is_better=True).changes
        found = {table[commit].tolist().index(each.culprit): each.change for each in changes}
        agreed = [place for place in found if any(series.right([place], [p]) for p in theirs)]
        others = [f"{place} ({size:+.1%})" for place, size in found.items() if place not in agreed]
        row(name, *(", ".join(map(str, each)) for each in (theirs, agreed, others)))


def gaps():
    """Time a real program at every tenth commit, scan, and run the commands that are printed."""
    program = "import time\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start)\n"
    repo, commits, planted = Repo(), [], (113, 207)
    for number in range(301):
        work = f"time.sleep({0.1 * 1.5 ** sum(number >= each for each in planted)})"
        commits.append(repo.commit(f"Change {number}", {"bench.py": program.format(work)}))
    command, lines = [sys.executable, "-S", "bench.py"], ["commit,seconds"]
    for commit in commits[::10]:
        repo.git("checkout", commit)
        lines.append(f"{commit},{subprocess.check_output(command, cwd=repo, text=True).strip()}")
    repo.git("checkout", "main")
    repo.write({"history.csv": "\n".join(lines)})

    def howsure(*words):
        line = [sys.executable, "-m", "howsure", *words]
        return subprocess.run(line, cwd=repo, text=True, capture_output=True).stdout

    header("301 commits, timed at every tenth", "planted at", "its command named", "seconds")
    printed = howsure("scan", "history.csv", "--", *command).splitlines()
    print(*printed[:1], file=sys.stderr)
    for place, line in zip(planted, [x for x in printed if "howsure bisect" in x], strict=True):
        start = time.perf_counter()
        named = howsure(*shlex.split(line)[1:]).splitlines()[-1]
        row(place, commits.index(named), f"{time.perf_counter() - start:.0f}")


if __name__ == "__main__":
    for part in peers, noises, wander, wandering_suites, ramps, spikes, claims, speed, real, gaps:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
