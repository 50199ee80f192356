"""Is this random function right, and how often will its test flake?"""

from howsure._read.draws import read_draws, read_reference
from howsure.randomness.assertion import assert_distribution
from howsure.randomness.bounds import Bounds, margin_bounds
from howsure.randomness.designs import design
from howsure.randomness.exact import exact_distribution
from howsure.randomness.moments import MomentBounds, moment_bounds
from howsure.randomness.verdict import Verdict

__all__ = [
    "Bounds",
    "MomentBounds",
    "Verdict",
    "assert_distribution",
    "design",
    "exact_distribution",
    "margin_bounds",
    "moment_bounds",
    "read_draws",
    "read_reference",
]
