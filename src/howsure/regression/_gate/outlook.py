"""What a trial says while it runs: where it stands, and whether its budget will be enough."""

import math

from howsure._base.words import duration, quoted, rounded, shortened
from howsure._stats.bets import spread
from howsure.regression._gate.forecast import pairs_left
from howsure.regression._gate.gate import Gate
from howsure.regression._gate.suite import Trial

FIRST_GUESS = 5  # pairs, before which no forecast is shown
FIRST_WARNING = 20  # pairs, before which no forecast is trusted
NO_END = 100  # pairs, before which one stray run can make the forecast endless
MARGIN = 2  # times what is left of the budget that a forecast must be, for it is rough


def _open(trial: Trial) -> list[Gate]:
    return [gate for gate in trial.gates().values() if gate.pairs and not gate.settled]


def status(trial: Trial) -> str:
    """The progress line: the worst open value's change so far, and about how long is left."""
    settled = sum(value.settled for value in trial.values.values())
    parts = [f"{settled} of {len(trial.values)} values settled"]
    gates = _open(trial)
    if gates:
        worst = max(gates, key=lambda gate: gate.limits.sign * trial.change(gate.name))
        change = trial.change(worst.name)
        size = f"{change:+.1%}" if math.isfinite(change) else "up from 0"
        parts.append(f"{shortened(worst.name, 24)} {size} so far")
    if gates and trial.pairs >= FIRST_GUESS:
        pairs = max(1, *map(pairs_left, gates))
        parts.append(f"about {_time_of(trial, pairs)} left" if pairs < math.inf else "no end yet")
    return ", ".join(parts)


def _time_of(trial: Trial, pairs: float) -> str:
    return duration(max(1, pairs * trial.seconds / trial.pairs) / 60)


def warning(trial: Trial, pairs_allowed: float) -> str:
    """A word, with what would help, if a value is unlikely to settle in this many more pairs."""
    gates = _open(trial)
    if trial.pairs < FIRST_WARNING or not gates or pairs_allowed < FIRST_GUESS:
        return ""
    gate = max(gates, key=pairs_left)
    pairs = pairs_left(gate)
    if pairs <= MARGIN * pairs_allowed or (pairs == math.inf and trial.pairs < NO_END):
        return ""
    needs = "no number of runs may settle it"
    if pairs < math.inf:
        needs = f"it needs about {rounded(2 * pairs)} more runs ({_time_of(trial, pairs)})"
    return (
        f"No answer on {quoted(gate.name)} is likely within the budget: its pairs of runs vary by "
        f"{spread(gate.ratios):.0%}, and {needs}. The trial goes on. A wider tolerance, a quieter "
        "machine or a larger budget would help."
    )
