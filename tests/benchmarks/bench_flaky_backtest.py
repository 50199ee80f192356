"""What a default backtest of 277 checks concludes when checks flake, and the runs that it makes."""

import random
import statistics
from collections import Counter

from timing import header, row

from howsure import sizing

CHECKS = [str(number) for number in range(277)]
CASES = [  # trials, the old and the new rate of most checks, how many others there are, and theirs
    ("alike, 0.1%", 200, 0.001, 0.001, 0, 0, 0),
    ("alike, 0.5%", 200, 0.005, 0.005, 0, 0, 0),
    ("alike, 2%", 200, 0.02, 0.02, 0, 0, 0),
    ("alike, 10%", 100, 0.1, 0.1, 0, 0, 0),
    ("alike, 30%", 20, 0.3, 0.3, 0, 0, 0),
    ("alike, one check at 50%", 200, 0, 0, 1, 0.5, 0.5),
    ("all go from 0 to 10%", 100, 0, 0.1, 0, 0, 0),
    ("all go from 0 to 2%", 40, 0, 0.02, 0, 0, 0),
    ("all go from 2% to 10%", 40, 0.02, 0.1, 0, 0, 0),
    ("one goes from 0 to 30%", 100, 0, 0, 1, 0, 0.3),
    ("the same, and the rest flake at 0.5%", 100, 0.005, 0.005, 1, 0, 0.3),
    ("one breaks", 1, 0, 0, 1, 0, 1),
    ("one breaks, and the rest flake at 2%", 40, 0.02, 0.02, 1, 0, 1),
    ("100 break", 1, 0, 0, 100, 0, 1),
]


def trial(rng, old, new, others, old_other, new_other):
    """The outcome, the runs beyond the first of each version, and whether the new ever failed."""
    runs = Counter()

    def version(name, usual, other):
        def run(check):
            passed = rng.random() >= (other if int(check) < others else usual)
            runs[name, passed] += 1
            return passed

        return run

    versions = version("old", old, old_other), version("new", new, new_other)
    outcome = sizing.backtest(CHECKS, *versions, progress=False).outcome
    return outcome, runs.total() - 2 * len(CHECKS), runs["new", False] > 0


outcomes = "passed", "regressed", "no answer"
header("Flaky backtests", "case", "trials", *outcomes, "passed after a failure", "extra runs")
for name, trials, *rates in CASES:
    rng = random.Random(1)
    found = [trial(rng, *rates) for _ in range(trials)]
    tally = Counter(outcome for outcome, _, _ in found)
    excused = sum(outcome == "passed" and failed for outcome, _, failed in found)
    extra = round(statistics.mean(runs for _, runs, _ in found))
    shares = [f"{times / trials:.1%}" for times in (*(tally[each] for each in outcomes), excused)]
    row(name, trials, *shares, f"{extra:,}")
