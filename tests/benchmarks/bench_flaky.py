"""How often the whole of check_fix passes a test that is not fixed, and what a real fix costs."""

import random
import statistics

from timing import header, row

from howsure import sizing

rng = random.Random(1)
QUIET = {"timeout": None, "journal": False, "progress": False}
TRIALS = 4000

header("Flaky tests", "rate", "passes, measured", "runs to show a fix")
for rate in 0.02, 0.075, 0.3:

    def run(rate=rate):
        return rng.random() >= rate

    measured = [sizing.check_fix(run, old=run, **QUIET) for _ in range(TRIALS)]
    runs = statistics.mean(each.runs + each.needed for each in measured if each.needed)
    passed = sum(each.passed for each in measured)
    row(f"{rate:.1%}", f"{passed / TRIALS:.1%}", round(runs))
