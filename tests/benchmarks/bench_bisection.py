"""Plain bisection: its runs beside git's, and what a flaky test does to it.

Give the names of tables to print only those: git, flaky, stages.
"""

import random
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from timing import header, row

from howsure._run.git import Repository
from howsure.bisection import bisect, find_changes
from howsure.bisection._jobs.job import drive
from howsure.bisection._jobs.job_range import read_range
from howsure.bisection._jobs.records import finding
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.reruns import CONFIRM

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "notebooks")]
import histories

BUILDS = 32
RESULTS = {  # how a run comes out, and whether the culprit changes that
    "fails at 0, then 1": (lambda rng, changed: not changed, True),
    "fails at 0, then 0.9": (lambda rng, changed: rng.random() >= 0.9 * changed, True),
    "fails at 0, then 0.5": (lambda rng, changed: rng.random() >= 0.5 * changed, True),
    "fails at 0, then 0.2": (lambda rng, changed: rng.random() >= 0.2 * changed, True),
    "fails at 0.5, then 1": (lambda rng, changed: not changed and rng.random() >= 0.5, True),
    "fails at 0.5 throughout": (lambda rng, _: rng.random() >= 0.5, False),
    "a score, up 4 sd": (lambda rng, changed: rng.gauss(4 * changed, 1), True),
    "a noisy score, unchanged": (lambda rng, _: rng.gauss(100, 3), False),
}


def git():
    extra = Counter()
    for seed in range(20):
        parents = histories.tangled(200, seed)
        repo, hashes = histories.build(parents)
        inside, memo = dict(zip(hashes, histories.ancestors(parents), strict=True)), {}
        good, last = hashes[10], hashes[-1]
        graph = read_range(Repository.at(repo), good, last)
        for culprit in inside[last] - inside[good]:
            is_bad = {commit for commit in hashes if culprit in inside[commit]}.__contains__
            trace = finding(drive(Search(graph), is_bad, {}))
            assert trace.culprit == hashes[culprit]
            extra[trace.runs - 2 - histories.runs_of_git(repo.git, good, last, is_bad, memo)] += 1

    header("Halving, not counting the two ends or the reruns", "runs more than git", "culprits")
    for more, culprits in sorted(extra.items()):
        row(more, culprits)


def tally(name, times, search):
    """The cells of a row. `search(measure, seed)` gives the runs and the culprits."""
    draw, changes = RESULTS[name]
    runs, ends = [], Counter()
    for seed in range(times):
        rng = random.Random(f"published {seed}")
        culprit = rng.randrange(1, BUILDS)
        cost, named = search(lambda b, rng=rng, c=culprit: draw(rng, b >= c), seed)
        runs.append(cost)
        ends["none" if not named else "right" if changes and named == [culprit] else "wrong"] += 1
    return f"{fmean(runs):.1f}", *(f"{ends[end] / times:.1%}" for end in ("right", "wrong"))


def named(trace):
    return trace.runs, [] if trace.culprit is None else [trace.culprit]


def flaky():
    def confirmed(measure, seed):
        return named(bisect(range(BUILDS), measure, seed=seed))

    def unconfirmed(measure, seed):
        return named(bisect(range(BUILDS), measure, confirm=0))

    def every(measure, seed):
        found = find_changes(range(BUILDS), measure, seed=seed)
        return found.runs, found.culprits

    columns = "runs", "right", "wrong", "confirm=0: wrong", "find_changes: wrong"
    header(
        "Plain bisection, 32 builds, 1,000 searches each (find_changes: 200)", "results", *columns
    )
    for name in RESULTS:
        others = tally(name, 1000, unconfirmed)[-1], tally(name, 200, every)[-1]
        row(name, *tally(name, 1000, confirmed), *others)


def stages():
    def both(measure, seed):  # as bisect_git drives it
        start = Search(History(range(BUILDS)), confirm=CONFIRM, seed=seed)
        return named(finding(drive(start, measure, {}, if_noisy={})))

    columns = "searches", "runs", "right", "wrong"
    header("Going on as a noisy search, 32 builds", "results", *columns)
    for name, times in [
        ("fails at 0, then 0.5", 300),
        ("fails at 0, then 0.9", 100),
        ("a noisy score, unchanged", 300),
    ]:
        row(name, times, *tally(name, times, both))


for table in git, flaky, stages:
    if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
        table()
