"""Live figures for randomness. Arguments are where the controls start."""

from howsure.randomness._bounds.explorers import cost, own_draws
from howsure.randomness._rating.explorers import operating_curve
from howsure.randomness._samplers.explorers import two_samples

__all__ = ["cost", "operating_curve", "own_draws", "two_samples"]
