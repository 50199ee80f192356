"""Live figures for bisection. Arguments are where the controls start."""

from howsure.bisection._history.explorers import own_history
from howsure.bisection._jobs.explorers import by_hand
from howsure.bisection._plain.explorers import cost, own_builds, replay

__all__ = ["by_hand", "cost", "own_builds", "own_history", "replay"]
