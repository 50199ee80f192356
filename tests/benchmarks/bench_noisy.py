"""Noisy bisection on generated histories, beside git-bayesect.

Give the names of tables to print only those: proof, wrong, savings, drift, changes, speed.
"""

import math
import random
import sys
from pathlib import Path
from statistics import fmean

import numpy as np
from timing import header, medians, row

from howsure.bisection import bisect_noisy, find_changes
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._shared.builds import Graph, History
from howsure.bisection._shared.steps import Step

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "notebooks")]
import histories

BUILDS = 1024
SEEDS = "published"  # Tune the search on other seeds than these.


def flaky(before, after):
    return lambda rng, changed: rng.random() >= (after if changed else before)


def cases(times, draw, builds=BUILDS):
    """Pairs of a culprit and a measure. Every search that is compared gets the same ones."""
    for number in range(times):
        rng = random.Random(f"{SEEDS} {number}")
        culprit = rng.randrange(1, builds)
        yield culprit, lambda build, rng=rng, culprit=culprit: draw(rng, build >= culprit)


def ours(times, draw, builds=BUILDS, **options):
    """The mean runs, the share right, and the searches themselves."""
    traces, right = [], 0
    for seed, (culprit, measure) in enumerate(cases(times, draw, builds)):
        traces.append(bisect_noisy(range(builds), measure, seed=seed, **options))
        right += traces[-1].culprit == culprit
    return fmean(trace.runs for trace in traces), right / times, traces


def theirs(times, draw, builds=BUILDS, confidences=(0.95,)):
    """The mean runs and the share right at each confidence, as `git bayesect run` drives it."""
    from git_bayesect import Bisector  # Only two tables need the peer.

    totals = np.zeros((len(confidences), 2))
    for culprit, measure in cases(times, draw, builds):
        peer, runs = Bisector(np.ones(builds)), 0
        for total, confidence in zip(totals, confidences, strict=True):
            with np.errstate(all="ignore"):
                while peer.distribution.max() < confidence:
                    index = peer.select()  # It numbers commits from the newest.
                    peer.record(index, not measure(builds - 1 - index))
                    runs += 1
            total += runs, builds - 1 - peer.distribution.argmax() == culprit
    return totals / times


def proof():
    columns = "searches", "runs", "wrong", "git-bayesect", "at", "wrong"
    header("Runs, 256 builds", "failure rate", *columns, "ratio")
    ladder = 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995, 0.9999
    for before, after, times in (0, 0.5, 400), (0.1, 0.9, 400), (0.27, 0.81, 200), (0.05, 0.3, 200):
        draw = flaky(before, after)
        runs, right, traces = ours(times, draw, 256)
        error = np.std([trace.runs for trace in traces]) / math.sqrt(times)
        rival = theirs(times, draw, 256, ladder)
        level = next((i for i, (_, share) in enumerate(rival) if share >= right), -1)
        row(
            f"{before} to {after}", times,
            f"{runs:.1f} ± {error:.1f}", f"{1 - right:.1%}", f"{rival[level, 0]:.1f}",
            f"{100 * ladder[level]:g}%", f"{1 - rival[level, 1]:.1%}",
            f"{runs / rival[level, 0]:.2f}",
        )  # fmt: skip


def bursts(before, after):
    """A machine that fails every run in bursts of about 10, a sixth of the time."""
    down = {}

    def draw(rng, changed):
        down[rng] = rng.random() < (0.9 if down.get(rng) else 0.02)
        return not down[rng] and flaky(before, after)(rng, changed)

    return draw


def wrong():
    columns = "runs", "wrong", "no culprit"
    title = "Wrong answers, 256 builds, 60 searches each"
    header(title, "results", *columns)
    grid = (0, 0.2), (0.02, 0.5), (0.1, 0.4), (0.3, 0.57), (0.3, 0.9), (0.6, 0.1)
    for name, draw, changed in [
        *((f"{p} to {q}", flaky(p, q), True) for p, q in grid),
        *((f"{p} to {q}, bursts", bursts(p, q), True) for p, q in [(0, 0.5), (0.1, 0.9)]),
        ("up 2 sd", lambda rng, changed: rng.gauss(2 * changed, 1), True),
        ("steady at 0, bursts", bursts(0, 0), False),
        ("steady scores", lambda rng, _: rng.gauss(0, 1), False),
        ("steady at 0.3", flaky(0.3, 0.3), False),
    ]:
        runs, right, traces = ours(60, draw, 256, max_runs=1000)
        named = fmean(trace.culprit is not None for trace in traces)
        row(name, f"{runs:.0f}", f"{named - right * changed:.0%}", f"{1 - named:.0%}")


def drift():
    columns = "interleave", "runs", "right", "blames a wrong build"
    header("A machine that wanders and jumps by 60%, 3% noise, 20 searches", "step", *columns)
    machines = {}

    def timing(rng, slower):
        level, busy = machines.get(rng, (0, False))
        machines[rng] = level, busy = level + rng.gauss(0, 0.01), busy ^ (rng.random() < 0.03)
        return slower * math.exp(level + rng.gauss(0, 0.03)) * (1.6 if busy else 1)

    for step, interleave in (0.1, False), (0.1, True), (0, False), (0, True):
        runs, right, traces = ours(
            20,
            lambda rng, c, step=step: timing(rng, 1 + step * c),
            interleave=interleave,
            max_runs=500,
        )
        named = fmean(trace.culprit is not None for trace in traces)
        right *= bool(step)
        row(
            f"{step:.0%}",
            interleave,
            f"{runs:.0f}",
            f"{right:.0%}" if step else "",
            f"{named - right:.0%}",
        )


def savings():
    header("0 to 0.5, 1,024 builds, 40 searches", "option", "runs", "switches", "right")
    for options in {}, {"good_never_fails": True}, {"switch_cost": 30}:
        runs, right, traces = ours(40, flaky(0, 0.5), **options)
        moves = fmean(1 + np.count_nonzero(np.diff(trace.tested)) for trace in traces)
        given = "".join(f"`{key}={value}`" for key, value in options.items())
        row(given or "none", f"{runs:.0f}", f"{moves:.0f}", f"{right:.0%}")


def changes():
    header("find_changes, noisy, 1,024 builds, 20 searches", "levels", "runs", "exactly right")
    for name, stages, draw in [
        ("0, 3, 6 sd", [0, 3, 6], lambda rng, level: rng.gauss(level, 1)),
        ("0, 2, 0 sd", [0, 2, 0], lambda rng, level: rng.gauss(level, 1)),
        ("pure noise", [0], lambda rng, level: rng.gauss(level, 1)),
        ("fails at 0, 0.4, 0.9", [0, 0.4, 0.9], lambda rng, level: rng.random() >= level),
        ("fails at 0.3", [0.3], lambda rng, level: rng.random() >= level),
    ]:
        runs = right = 0
        for number in range(20):
            rng = random.Random(f"{SEEDS} {number}")
            culprits = [rng.randrange(50, 450), rng.randrange(550, 1000)][: len(stages) - 1]
            levels = np.repeat(stages, np.diff([0, *culprits, BUILDS])).tolist()
            found = find_changes(
                range(BUILDS),
                lambda b, d=draw, r=rng, at=levels: d(r, at[b]),
                noisy=True,
                seed=number,
            )
            runs, right = runs + found.runs, right + (found.culprits == culprits)
        row(name, f"{runs / 20:.0f}", f"{right / 20:.0%}")


def speed():
    from git_bayesect import Bisector

    header("Taking a result and choosing among 100,000 builds", "search", "median ms")
    size, rng = 100_000, random.Random(0)
    parents = {
        str(c): list(map(str, above)) for c, above in enumerate(histories.tangled(size, 0)) if c
    }
    line, graph = History(range(size)), Graph("0", [], parents, {})
    rival = Bisector(np.ones(size))

    def step_of(history, draw):
        search, changed = (
            NoisySearch(history),
            history.mass(np.arange(size), np.eye(1, size, 70_000)[0]),
        )

        def step():
            build = search.wanted()
            search.record(Step(build, draw(rng, changed[build] > 0.5)))

        return step

    def step_of_peer():
        with np.errstate(all="ignore"):
            rival.record(index := rival.select(), not flaky(0.05, 0.3)(rng, index < 30_000))

    steps = {
        "a line, pass or fail": step_of(line, flaky(0.05, 0.3)),
        "a line, a metric": step_of(line, lambda rng, changed: rng.gauss(changed, 1)),
        "a graph with merges, pass or fail": step_of(graph, flaky(0.05, 0.3)),
        "git-bayesect, a line": step_of_peer,
    }
    for name, seconds in zip(steps, medians(*steps.values(), repeats=60), strict=True):
        row(name, f"{1000 * seconds:.0f}")


for table in proof, wrong, savings, drift, changes, speed:
    if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
        table()
