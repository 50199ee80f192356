"""Is this random function right, and how often will its test flake?"""

from howsure._read.draws import read_draws, read_reference
from howsure._stats.dice import dice
from howsure.randomness._bounds.assert_distribution import assert_distribution
from howsure.randomness._bounds.assert_shuffle import assert_shuffle
from howsure.randomness._bounds.check import check
from howsure.randomness._bounds.curves import margin_rates
from howsure.randomness._bounds.design import design
from howsure.randomness._bounds.margins import margin_bounds
from howsure.randomness._bounds.moment_bounds import MomentBounds, moment_bounds
from howsure.randomness._bounds.result import Bounds, Verdict
from howsure.randomness._exact.replay import exact_distribution
from howsure.randomness._exact.result import ExactDistribution
from howsure.randomness._rating.job import rate_tests
from howsure.randomness._rating.result import Rating
from howsure.randomness._samplers.compare import compare
from howsure.randomness._samplers.result import Comparison

__all__ = [
    "Bounds",
    "Comparison",
    "ExactDistribution",
    "MomentBounds",
    "Rating",
    "Verdict",
    "assert_distribution",
    "assert_shuffle",
    "check",
    "compare",
    "design",
    "dice",
    "exact_distribution",
    "margin_bounds",
    "margin_rates",
    "moment_bounds",
    "rate_tests",
    "read_draws",
    "read_reference",
]
