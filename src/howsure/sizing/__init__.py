"""How many checks must we backtest, and what did the result prove?"""

from howsure._read.checks import read_junit
from howsure._read.inventory import read_inventory
from howsure.sizing._backtest import backtest, load
from howsure.sizing._chances import (
    chance_healthy,
    detection_probability,
    max_broken,
    sample_size,
    simulate,
)
from howsure.sizing._flaky_checks import (
    AcceptanceRule,
    RerunTradeoff,
    acceptance_rule,
    rerun_tradeoff,
)
from howsure.sizing._how_many import Recommendation, growth_table, recommend
from howsure.sizing._is_it_fixed import FixCheck, green_runs
from howsure.sizing._saved_results import conclude
from howsure.sizing._streak import check_fix
from howsure.sizing._two_revisions import backtest_pytest, backtest_revisions
from howsure.sizing._verdict import Backtest
from howsure.sizing._what_it_proved import Evidence, evidence
from howsure.sizing._which_checks import Plan, plan, plan_within, read_plan
from howsure.sizing._which_flake import FlakeRates, flake_rates

__all__ = [
    "AcceptanceRule",
    "Backtest",
    "Evidence",
    "FixCheck",
    "FlakeRates",
    "Plan",
    "Recommendation",
    "RerunTradeoff",
    "acceptance_rule",
    "backtest",
    "backtest_pytest",
    "backtest_revisions",
    "chance_healthy",
    "check_fix",
    "conclude",
    "detection_probability",
    "evidence",
    "flake_rates",
    "green_runs",
    "growth_table",
    "load",
    "max_broken",
    "plan",
    "plan_within",
    "read_inventory",
    "read_junit",
    "read_plan",
    "recommend",
    "rerun_tradeoff",
    "sample_size",
    "simulate",
]
