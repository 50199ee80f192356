"""How long an open gate has to go. No verdict rests on it; see "The cost" in the proofs."""

import math
import statistics

from howsure._stats.bets import growth, spread
from howsure.regression._gate.gate import Gate


def pairs_left(gate: Gate) -> float:
    """About how many more pairs would settle it, if the runs go on as they have."""
    few_growth, mean_growth = gate.earned.max(axis=1) / len(gate.pairs)
    for_few = gate.few.pairs_left(few_growth)
    for_over = gate.over.pairs_left()
    if gate.usually_zero:
        return min(for_few, for_over)

    noise = spread(gate.ratios)
    r = _likely_r(gate, noise)
    betting = len(gate.ratios) / len(gate.pairs)  # the share of pairs that are not two zeros
    room = gate.delta - r
    for_proviso = -gate.slack / room if room > 0 else math.inf
    to_pass = max(gate.under.pairs_left(betting * growth(room, noise)), for_proviso)
    if gate.rules.rare:
        to_pass = max(to_pass, for_few, gate.mean.pairs_left(mean_growth))
    if gate.under.won:
        return min(to_pass, for_over)
    for_worse = gate.worse.pairs_left(betting * growth(r - gate.m, noise))
    return min(to_pass, for_worse, for_over)


def _likely_r(gate: Gate, noise: float) -> float:
    """The median pair, drawn toward the range from 0 to delta, which chance can carry it out of."""
    median = statistics.median(gate.ratios)
    doubt = 2 * noise / math.sqrt(len(gate.ratios))
    in_range = min(max(median, 0), gate.delta)
    return min(max(in_range, median - doubt), median + doubt)
