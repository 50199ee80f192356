"""Power and cost of the trial beside RegressionTests.jl's rule, on generated values."""

import numpy as np
from distributions import FAMILIES, run_baseline, run_trial, sized
from scipy.special import ndtri
from timing import header, row

CHANGES = {"increase", "decrease", "both"}
rng = np.random.default_rng(2024)


def measure(pair, trials, **rules):
    verdicts, runs = zip(*(run_trial(*pair, rng, **rules) for _ in range(trials)), strict=True)
    found, theirs = np.mean([run_baseline(*pair, rng) for _ in range(trials)], axis=0)
    return np.mean([verdict in CHANGES for verdict in verdicts]), np.mean(runs), found, theirs


def report(name, pair, trials, **options):
    found, runs, baseline, theirs = measure(pair, trials, **options)
    row(name, f"{trials:,}", f"{found:.1%}", f"{runs:.0f}", f"{baseline:.1%}", f"{theirs:.0f}")


header("The trial", "case", "trials", "found", "mean runs", "baseline found", "baseline runs")
report("no change", (ndtri, ndtri), 3000)
report("no change, a constant", (np.zeros_like, np.zeros_like), 10)
report("no change, two values", (np.round, np.round), 300)
report("no overlap", (lambda u: u, lambda u: u + 2), 300)
report("normal shift of 0.768 sd", (ndtri, lambda u: ndtri(u) + 0.768), 600)
for name, family in list(FAMILIES.items())[1:]:
    report(f"k = 0.05: {name}", sized(family, 0.05), 300)

rng, speed = np.random.default_rng(1), {}


def drifting_old(u):
    speed["now"] = 100 * rng.random(len(u))
    return ndtri(u) + speed["now"]


def drifting_new(u):
    return ndtri(u) + speed["now"] + 0.768


report(
    "a fifth of runs far slower, with `k=0.01`", FAMILIES["some runs far slower"](0.2), 200, k=0.01
)
report("that shift of 0.768 sd, under drift of 100 sd", (drifting_old, drifting_new), 300)
