"""Live figures for regression. Arguments are where the controls start."""

from howsure.regression._gate.explorers import runs_needed
from howsure.regression._saved.explorers import own_files
from howsure.regression._shared.explorers import values

__all__ = ["own_files", "runs_needed", "values"]
