"""Planning a generated inventory, beside pandas reading it; and the runner's own cost."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, medians, row

from howsure import sizing

PEAK = """
import resource, sys
from howsure import sizing
sizing.plan(sizing.read_inventory(sys.argv[1]))
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9)
"""


def generate(path, total):
    """Checks with one to six of 26 step types, of very uneven popularity, and a duration."""
    rng = np.random.default_rng(0)
    weights = 0.75 ** np.arange(26)
    names = np.array([f"step{number}" for number in range(26)], dtype=object)
    drawn = rng.choice(names, (total, 6), p=weights / weights.sum())
    lengths, seconds = rng.integers(1, 7, total), rng.lognormal(2, 1, total)
    with path.open("w") as file:
        file.write("id,step_types,seconds\n")
        for number, (steps, length) in enumerate(zip(drawn, lengths, strict=True)):
            used = ";".join(dict.fromkeys(steps[:length]))
            file.write(f"suite/check-{number},{used},{seconds[number]:.3f}\n")


def with_pandas(path):
    return pd.read_csv(path)["step_types"].str.split(";")


def with_howsure(path):
    return str(sizing.plan(sizing.read_inventory(path), seed=0))


def passes(check):
    return True


with tempfile.TemporaryDirectory() as folder:
    paths = {total: Path(folder, f"{total}.csv") for total in (10**5, 10**6)}
    peaks = []
    for total, path in paths.items():
        generate(path, total)
        peaks.append(float(subprocess.check_output([sys.executable, "-c", PEAK, path])))
    rivals = [partial(f, path) for path in paths.values() for f in (with_howsure, with_pandas)]
    times = np.reshape(medians(*rivals, repeats=3), (2, 2))
    header("Read and plan", "checks", "howsure, s", "pandas, s", "ratio", "peak, GB")
    for total, (ours, theirs), peak in zip(paths, times, peaks, strict=True):
        row(f"{total:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}", f"{peak:.2f}")
    print(f"\nTen times the checks: {times[1, 0] / times[0, 0]:.1f} times the time")

    plan, journal = (
        sizing.plan([*map(str, range(10**6))], share=0.00002, seed=0),
        Path(folder, "journal"),
    )
    with ThreadPoolExecutor(4) as pool:

        def journalled():
            journal.unlink(missing_ok=True)
            return str(
                sizing.backtest(
                    plan, passes, passes, executor=pool, journal=journal, progress=False
                )
            )

        ours, bare = medians(journalled, lambda: list(pool.map(passes, 2 * plan.checks)), repeats=1)
    header("Empty checks on four threads", "checks", "backtest, s", "bare executor, s", "ratio")
    row(f"{len(plan.checks):,}", f"{ours:.1f}", f"{bare:.1f}", f"{ours / bare:.1f}")
