"""Live figures for sizing. Arguments are where the sliders start."""

from howsure.sizing._backtest.explorers import budget, own_results, plan
from howsure.sizing._flaky.explorers import flake_rates, green_runs
from howsure.sizing._samples.explorers import evidence, reruns, size

__all__ = [
    "budget",
    "evidence",
    "flake_rates",
    "green_runs",
    "own_results",
    "plan",
    "reruns",
    "size",
]
