"""How many checks must we backtest, and what did the result prove?"""

from howsure.sizing.answers import Evidence, Recommendation, evidence, recommend
from howsure.sizing.chances import (
    chance_healthy,
    detection_probability,
    max_broken,
    sample_size,
    simulate,
)
from howsure.sizing.lessons import growth_table

__all__ = [
    "Evidence",
    "Recommendation",
    "chance_healthy",
    "detection_probability",
    "evidence",
    "growth_table",
    "max_broken",
    "recommend",
    "sample_size",
    "simulate",
]
