from ._backtest import backtest, load
from ._chances import chance_healthy, detection_probability, max_broken, sample_size, simulate
from ._flaky_checks import AcceptanceRule, RerunTradeoff, acceptance_rule, rerun_tradeoff
from ._how_many import Recommendation, growth_table, recommend
from ._inventory import read_inventory
from ._is_it_fixed import FixCheck, green_runs
from ._saved_results import conclude, read_junit
from ._streak import check_fix
from ._two_revisions import backtest_pytest, backtest_revisions
from ._verdict import Backtest
from ._what_it_proved import Evidence, evidence
from ._which_checks import Plan, plan, plan_within, read_plan
from ._which_flake import FlakeRates, flake_rates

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
