"""Real processes: summing 100 random numbers against 110, identical code under load, overhead."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from timing import header, medians, row

from howsure import regression

sys.path.append(str(Path(__file__).parents[2] / "notebooks"))
from support.scratch import Repo

CODE = "import random\ndef total(): return sum(random.random() for _ in range({}))"
BENCH = "import lucky, howsure.regression as r\nr.track('sum', r.seconds(lucky.total))"
LOAD = """
import random, time
stop = time.time() + 1800
while time.time() < stop:
    until = time.time() + random.uniform(0.2, 2)
    while time.time() < until: pass
    time.sleep(random.uniform(0.2, 2))
"""

repo = Repo()
repo.commit("Start", {"lucky.py": CODE.format(100), "bench/benchmarks.py": BENCH})
header("Real trials", "case", "result")

load = subprocess.Popen([sys.executable, "-c", LOAD])
try:
    same = [regression.compare_revisions(repo, k=0.05) for _ in range(20)]
finally:
    load.kill()
verdicts = Counter(result.verdicts["sum"] for result in same)
row(
    "identical code, under a load that comes and goes",
    f"{dict(verdicts)}, mean {sum(r.runs for r in same) / 20:.0f} runs",
)

repo.write({"lucky.py": CODE.format(110)})
for _ in range(5):
    result = regression.compare_revisions(repo, k=0.05)
    row(
        "100 numbers against 110",
        f"{result.verdicts['sum']}, {result.to_frame()['change'][0]:+.1%}, {result.runs} runs",
    )


def bare():
    for _ in range(100):
        command = [sys.executable, "bench/benchmarks.py"]
        subprocess.run(
            command,
            cwd=repo,
            env=os.environ | {"PYTHONPATH": "."},
            stdout=subprocess.DEVNULL,
            check=True,
        )


def harness():
    # A tiny k keeps the trial from ending before its 100 runs.
    assert regression.compare_revisions(repo, "main", "main", max_runs=100, k=0.001).runs == 100


ours, theirs = medians(harness, bare, repeats=5)
row("100 runs, checkouts and warm-ups included, over a bare loop", f"{ours / theirs:.2f}")
