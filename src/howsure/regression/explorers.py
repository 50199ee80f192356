"""Live figures for regression. Arguments are where the controls start."""

from howsure.regression._gate.explorers import (
    crying_wolf,
    gate,
    many_tests,
    power,
    rounds,
    runs_needed,
    shapes,
    trial,
)
from howsure.regression._saved.explorers import own_files
from howsure.regression._shared.explorers import values

__all__ = [
    "crying_wolf",
    "gate",
    "many_tests",
    "own_files",
    "power",
    "rounds",
    "runs_needed",
    "shapes",
    "trial",
    "values",
]
