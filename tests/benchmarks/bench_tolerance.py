"""A trial of the typical run (rare=None) beside tachometer's rule, on generated values."""

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.special import stdtrit
from timing import header, row

from howsure import regression

sys.path.append(str(Path(__file__).parents[1]))
from machines import MACHINES, log_normal, run_gate

CASES = [(0.01, 0.05), (0.05, 0.05), (0.1, 0.05), (0.3, 0.1)]


def run_tachometer(machine, factor, tolerance, seed):
    """Its documented rule, with the tolerance as its condition and our budget as its time-out.

    It takes 50 runs a version, then 10 more at a time, until a plain 95% interval for the change
    of the means lies to one side of the condition. Below it is a pass here, and above a failure.
    """
    old, new = machine(np.random.default_rng(seed), 5000).T * [[1], [factor]]
    for n in range(50, 5001, 10):
        a, b = old[:n].mean(), new[:n].mean()
        variance = (old[:n].var(ddof=1) * b**2 + new[:n].var(ddof=1) * a**2) / a**4 / n
        if abs(b / a - 1 - tolerance) > stdtrit(n - 1, 0.975) * math.sqrt(variance):
            return "increase" if b / a - 1 > tolerance else "within tolerance", 2 * n
    return "inconclusive", 2 * n


def measure(run, machine, factor, tolerance, trials, **options):
    """The share that passed, the share that failed, and the mean runs."""
    results = [run(machine, factor, tolerance, seed, **options) for seed in range(trials)]
    verdicts, runs = map(np.array, zip(*results, strict=True))
    passed, open_ = np.mean(verdicts == "within tolerance"), np.mean(verdicts == "inconclusive")
    return f"{passed:.1%}", f"{abs(1 - passed - open_):.1%}", f"{runs.mean():,.0f}"


def beside_the_peer(case):
    noise, tolerance, share = case
    given = log_normal(noise), 1 + share * tolerance, tolerance, 300 if share == 0.5 else 1000
    needed = regression.runs_needed(noise, tolerance, rare=None)
    foretold = {0: f"{needed.to_pass:,}", 1: f"{needed.to_fail:,}"}.get(share, "")
    sizes = f"{noise:.0%}", f"{tolerance:.0%}", f"{share * tolerance:+.1%}"
    ours = measure(run_gate, *given, rare=None)
    return *sizes, *ours, foretold, *measure(run_tachometer, *given)


def on_a_machine(name):
    higher = name == "log-normal, better when higher"
    machine, worse = (log_normal(0.05), 1 / 1.05) if higher else (MACHINES[name], 1.05)
    options = {"higher": higher, "rare": None}
    same = measure(run_gate, machine, 1, 0.05, 300, **options)
    return name, same[0], same[2], *measure(run_gate, machine, worse, 0.05, 1000, **options)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        columns = "passed", "failed", "runs"
        theirs = [f"tachometer {column}" for column in columns]
        header("Log-normal noise", "noise", "tolerance", "change", *columns, "foretold", *theirs)
        cases = [(*case, share) for case in CASES for share in (0, 0.5, 1)]
        for cells in pool.map(beside_the_peer, cases):
            row(*cells)
        worse = [f"5% worse: {column}" for column in columns]
        header("Other noise, tolerance 5%", "noise", "unchanged: passed", "runs", *worse)
        for cells in pool.map(on_a_machine, [*MACHINES, "log-normal, better when higher"]):
            row(*cells)
