"""Is this random function right, and how often will its test flake?"""

from howsure.randomness.bounds import Bounds, Verdict, margin_bounds
from howsure.randomness.files import read_draws, read_reference
from howsure.randomness.moments import MomentBounds, moment_bounds

__all__ = [
    "Bounds",
    "MomentBounds",
    "Verdict",
    "margin_bounds",
    "moment_bounds",
    "read_draws",
    "read_reference",
]
