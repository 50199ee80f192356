"""False alarms on generated machines, looking after each of 200 pairs and never giving up."""

import numpy as np
from scipy.signal import lfilter
from timing import header, row

from howsure.regression._gate.shapes import Value
from howsure.regression._shared.rules import Rules

TRIALS, RUNS = 1000, 400
rng = np.random.default_rng(7)
MACHINES = {
    "drift": lambda noise: noise + np.cumsum(rng.normal(0.05, 0.3, RUNS)),
    "autocorrelation of 0.9, and the first of a pair slower": lambda noise: (
        lfilter([1], [1, -0.9], noise) + np.resize([2, 0], RUNS)
    ),
    "ties, and jumps in speed": lambda noise: np.round(
        noise + 3 * (np.cumsum(rng.random(RUNS) < 0.02) % 2)
    ),
}

header(f"False alarms in {TRIALS:,} trials", "machine", "at 0.05", "at 0.01")
for name, machine in MACHINES.items():
    peaks = []
    for _ in range(TRIALS):
        value = Value(Rules(0.05, 0.05, 0))
        for pair in rng.permuted(machine(rng.normal(size=RUNS)).reshape(-1, 2), axis=1).tolist():
            value.record(*pair)
        peaks.append(max(value.up.peak, value.down.peak))
    row(
        name,
        *(
            f"{np.mean(np.array(peaks) >= Rules(rate, 0.05, 0).threshold):.3f}"
            for rate in (0.05, 0.01)
        ),
    )
