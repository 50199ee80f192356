"""What the gate's defaults cost, and what they let through, on generated values."""

import sys
from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from timing import header, row

from howsure import regression
from howsure.regression._gate import bets

sys.path.append(str(Path(__file__).parents[1]))
from machines import MACHINES, log_normal, run_gate

SLOWDOWNS = [  # noise, the share of runs that is slower, by how many times, and the trials
    (0.25, 1, 1.12, 150),
    (0.01, 1 / 8, 2.5, 300),
    (0.01, 0.3, 1.4, 400),
    (0.01, 0.1, 3, 150),
    (0.01, 0.2, 2, 100),
]


def measure(machine, trials, factor=1, **options):
    """How many trials passed, how many failed, and their mean runs."""
    results = [run_gate(machine, factor, 0.05, seed, **options) for seed in range(trials)]
    verdicts, runs = zip(*results, strict=True)
    return verdicts.count("within tolerance"), verdicts.count("increase"), f"{np.mean(runs):,.0f}"


def few_ever_wins(share):
    """The exact chance that the bet Few wins within the default budget, on a quiet machine."""
    stakes, weights = bets.STAKES_TO_PASS[2]
    usual, far = (bets.few(stakes, 0.1, N=seen, O=0) for seen in (0, 1))
    chances, won = np.ones(1), 0  # of each count of far slower runs, while it has not won
    for pairs in range(1, 5000):
        chances = np.convolve(chances, [1 - share, share])
        counts = np.arange(pairs + 1)[:, None]
        wins = logsumexp(counts * far + (pairs - counts) * usual, axis=1, b=weights) >= np.log(100)
        won += chances[wins].sum()
        chances[wins] = 0
    return won


header("Far slower runs, exactly", "share of the runs", "passes at most")
for share in 0.1, 1 / 8, 0.2:
    row(f"{share:.1%}", f"{few_ever_wins(share):.4%}")

header("Slowdowns", "noise", "runs that are slower", "times", "trials", "passed", "failed", "runs")
for noise, share, times, trials in SLOWDOWNS:
    found = measure(log_normal(noise), trials, slow=(share, times))
    row(f"{noise:.0%}", f"{share:.1%}", times, trials, *found)

header("Cost", "noise", "change", "trials", "passed", "failed", "runs", "foretold")
for noise in 0.01, 0.03, 0.05, 0.1:
    needed, machine = regression.runs_needed(noise), log_normal(noise)
    row(f"{noise:.0%}", "none", 100, *measure(machine, 100), needed.to_pass)
    row(f"{noise:.0%}", "+5%", 40, *measure(machine, 40, 1.05), needed.to_fail)
    row(f"{noise:.0%}", "+20%", 20, *measure(machine, 20, 1.2), "")

header("Unchanged code on other noise, 20 trials", "noise", "passed", "failed", "runs")
for name, machine in MACHINES.items():
    row(name, *measure(machine, 20))
