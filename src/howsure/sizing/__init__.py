"""How many checks must we backtest, and what did the result prove?"""

from howsure._read.checks import read_inventory, read_junit
from howsure.sizing.answers import Evidence, Recommendation, evidence, recommend
from howsure.sizing.chances import (
    chance_healthy,
    detection_probability,
    max_broken,
    sample_size,
    simulate,
)
from howsure.sizing.flakes import AcceptanceRule, RerunTradeoff, acceptance_rule, rerun_tradeoff
from howsure.sizing.lessons import growth_table
from howsure.sizing.planning import Plan, plan, plan_within
from howsure.sizing.runs import backtest, conclude, load
from howsure.sizing.verdict import Backtest

__all__ = [
    "AcceptanceRule",
    "Backtest",
    "Evidence",
    "Plan",
    "Recommendation",
    "RerunTradeoff",
    "acceptance_rule",
    "backtest",
    "chance_healthy",
    "conclude",
    "detection_probability",
    "evidence",
    "growth_table",
    "load",
    "max_broken",
    "plan",
    "plan_within",
    "read_inventory",
    "read_junit",
    "recommend",
    "rerun_tradeoff",
    "sample_size",
    "simulate",
]
