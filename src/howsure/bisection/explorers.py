"""Live figures for bisection. Arguments are where the controls start."""

from howsure.bisection._history.explorers import history, own_history
from howsure.bisection._jobs.explorers import by_hand
from howsure.bisection._noisy.explorers import flaky, noisy_score, race
from howsure.bisection._plain.explorers import cost, own_builds, replay, root

__all__ = [
    "by_hand",
    "cost",
    "flaky",
    "history",
    "noisy_score",
    "own_builds",
    "own_history",
    "race",
    "replay",
    "root",
]
