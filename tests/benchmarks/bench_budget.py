"""What a budget buys on generated suites: beside a plain sample, and beside the best cut found by
simulation. And its speed beside `plan`."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import hypergeom
from timing import header, medians, row

from howsure import sizing

TOTAL, BROKEN, SUITES = 300, 12, 20
SHAPES = {
    "even": lambda rng: rng.uniform(1, 2, TOTAL),
    "log-normal, sigma 1": lambda rng: rng.lognormal(0, 1, TOTAL),
    "log-normal, sigma 2.5": lambda rng: rng.lognormal(0, 2.5, TOTAL),
    "three very slow": lambda rng: np.append(rng.uniform(1, 2, TOTAL - 3), rng.uniform(30, 300, 3)),
    "a tenth slow": lambda rng: np.append(rng.uniform(0, 0.1, 270), rng.uniform(5, 10, 30)),
}


def suite(seconds):
    return pd.DataFrame({"id": [f"c{n}" for n in range(len(seconds))], "seconds": seconds})


def simulated(seconds, budget, always, left_out, rng):
    """The detection of this cut's largest sample that fits in 95% of 200 shuffles."""
    pool = seconds[always : TOTAL - left_out]
    shuffles = rng.permuted(np.tile(pool, (200, 1)), axis=1)
    slow = 2 * (seconds[:always].sum() + np.sort(shuffles.cumsum(axis=1), axis=0)[190])
    return hypergeom.sf(0, len(pool), BROKEN - left_out, (slow <= budget).sum())


header("Mean confidence", "durations", "plain sample", "plan_within", "best cut", "overruns")
for name, shape in SHAPES.items():
    found = []
    for seed in range(SUITES):
        rng = np.random.default_rng(seed)
        seconds = np.sort(shape(rng))
        budget = 2 * seconds[:-BROKEN].sum() * rng.uniform(0.15, 0.6)
        plan = sizing.plan_within(suite(seconds), budget / 60, share=BROKEN / TOTAL, seed=seed)
        cuts = [(always, out) for always in (0, 200, 250, 270) for out in range(BROKEN)]
        plain, *others = [simulated(seconds, budget, *cut, rng) for cut in cuts]
        found.append(
            (plain, plan.detection(BROKEN), max(plain, *others), 60 * plan.minutes > budget)
        )
    *chances, _ = np.mean(found, axis=0)
    row(name, *(f"{chance:.1%}" for chance in chances), f"{sum(f[3] for f in found)} of {SUITES}")

header("Speed", "checks", "plan_within, s", "plan, s", "ratio")
for total in 2000, 10**6:
    checks = suite(np.random.default_rng(0).lognormal(0, 2, total))
    within = partial(sizing.plan_within, checks, 10, workers=4, seed=0)
    ours, plain = medians(within, partial(sizing.plan, checks, seed=0), repeats=1)
    row(f"{total:,}", f"{ours:.2f}", f"{plain:.2f}", f"{ours / plain:.1f}")
