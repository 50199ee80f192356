"""Live figures for sizing. Arguments are where the sliders start."""

from howsure.sizing._backtest.explorers import budget, own_results, plan
from howsure.sizing._flaky.explorers import flake_rates, green_runs
from howsure.sizing._samples.explorers import (
    acceptance,
    detection,
    evidence,
    growth,
    healthy,
    reruns,
    search,
    size,
    wandering,
)

__all__ = [
    "acceptance",
    "budget",
    "detection",
    "evidence",
    "flake_rates",
    "green_runs",
    "growth",
    "healthy",
    "own_results",
    "plan",
    "reruns",
    "search",
    "size",
    "wandering",
]
