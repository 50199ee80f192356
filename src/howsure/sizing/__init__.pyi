from ._backtest.inventory import read_inventory
from ._backtest.job import backtest
from ._backtest.job_journal import load
from ._backtest.job_options import BacktestOptions, RevisionOptions
from ._backtest.job_revisions import backtest_pytest, backtest_revisions
from ._backtest.plans import Plan, plan, plan_within, read_plan
from ._backtest.result import Backtest
from ._backtest.saved_results import conclude, read_junit
from ._flaky.job import check_fix
from ._flaky.rates import FlakeRates, flake_rates
from ._flaky.result import FixCheck
from ._flaky.streaks import green_runs
from ._samples.chances import (
    chance_healthy,
    detection_probability,
    max_broken,
    sample_size,
    simulate,
)
from ._samples.endless import EndlessEvidence, EndlessRecommendation
from ._samples.flaky_checks import AcceptanceRule, RerunTradeoff, acceptance_rule, rerun_tradeoff
from ._samples.result import Evidence, Recommendation, evidence, growth_table, recommend

__all__ = [
    "AcceptanceRule",
    "Backtest",
    "BacktestOptions",
    "EndlessEvidence",
    "EndlessRecommendation",
    "Evidence",
    "FixCheck",
    "FlakeRates",
    "Plan",
    "Recommendation",
    "RerunTradeoff",
    "RevisionOptions",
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
