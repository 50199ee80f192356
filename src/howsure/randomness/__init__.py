"""Is this random function right, and how often will its test flake?"""

from howsure._read.draws import read_draws, read_reference
from howsure.randomness._assert_distribution import assert_distribution
from howsure.randomness._assert_shuffle import assert_shuffle
from howsure.randomness._bounds import Bounds, Verdict, margin_bounds
from howsure.randomness._check import check
from howsure.randomness._compare import Comparison, compare
from howsure.randomness._design import design
from howsure.randomness._exact.replay import exact_distribution
from howsure.randomness._moment_bounds import MomentBounds, moment_bounds

__all__ = [
    "Bounds",
    "Comparison",
    "MomentBounds",
    "Verdict",
    "assert_distribution",
    "assert_shuffle",
    "check",
    "compare",
    "design",
    "exact_distribution",
    "margin_bounds",
    "moment_bounds",
    "read_draws",
    "read_reference",
]
