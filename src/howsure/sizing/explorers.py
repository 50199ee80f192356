"""Live figures for sizing. Arguments are where the sliders start."""

from functools import partial
from pathlib import Path
from typing import Any

from howsure import sizing
from howsure._base.arguments import detection_wanted, seed_or_new, whole
from howsure._display.controls import Slider, TableInput, log_stops
from howsure._display.live import Live, explorer
from howsure.sizing import _lessons as lessons

__all__ = [
    "acceptance",
    "budget",
    "detection",
    "evidence",
    "growth",
    "healthy",
    "own_results",
    "plan",
    "reruns",
    "search",
    "size",
    "wandering",
]


def _total(value: int) -> Slider:
    return Slider("Checks in all", value, log_stops(100, 10**9))


def _broken(value: int) -> Slider:
    return Slider("Broken checks", value, log_stops(1, 1000))


def _sample(value: int) -> Slider:
    return Slider("Checks in the sample", value, [*log_stops(1, 1000), *range(1100, 2001, 100)])


def _share(value: float) -> Slider:
    return Slider("Share broken", value, log_stops(0.0001, 0.5), percent=True)


def _confidence(value: float) -> Slider:
    stops = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9999]
    return Slider("Confidence", value, stops, percent=True)


def _experiments(value: int) -> Slider:
    return Slider("Simulated releases a point", value, log_stops(10, 10_000))


@explorer
def detection(
    total: int = 2000,
    broken: int = 20,
    sample: int = 100,
    *,
    experiments: int = 200,
    exact: bool = True,
    seed: int = 0,
) -> Live:
    """The chance of detection against the sample: simulated points and, if `exact`, the curve."""
    return Live(
        partial(lessons.detection, seed=seed, exact=exact),
        total=_total(total),
        broken=_broken(broken),
        sample=_sample(sample),
        experiments=_experiments(experiments),
    )


@explorer
def size(
    total: int = 2000,
    broken: int | None = None,
    *,
    share: float | None = None,
    miss: float | None = None,
    confidence: float = 0.95,
) -> Live:
    """The sample for your own numbers: a count of broken checks, or a share (1% by default)."""
    confidence = detection_wanted(miss, confidence)
    bug = {} if broken is None else {"broken": _broken(broken)}
    if share is not None or broken is None:
        bug["share"] = _share(0.01 if share is None else share)
    return Live(sizing.recommend, total=_total(total), **bug, confidence=_confidence(confidence))


@explorer
def search(
    total: int = 2000,
    broken: int = 20,
    *,
    miss: float | None = None,
    confidence: float = 0.95,
    step: int | None = None,
) -> Live:
    """The search for the sample size, step by step."""
    confidence = detection_wanted(miss, confidence)
    goal = sizing.recommend(total, broken, confidence=confidence)
    steps = lessons.halve(goal)
    return Live(
        lambda step: lessons.search(goal, steps[: whole("step", step, 1, len(steps))]),
        step=Slider("Step", step or len(steps), range(1, len(steps) + 1), play=True),
    )


@explorer
def wandering(
    total: int = 2000,
    broken: int = 20,
    *,
    miss: float | None = None,
    confidence: float = 0.95,
    experiments: int = 1000,
    tolerance: float = 0.01,
    seed: int = 0,
) -> Live:
    """Where 100 searches on simulated values settle, beside the exact answer."""
    confidence = detection_wanted(miss, confidence)
    goal = sizing.recommend(total, broken, confidence=confidence)
    return Live(
        partial(lessons.wandering, goal, whole("seed", seed)),
        experiments=_experiments(experiments),
        tolerance=Slider("Tolerance", tolerance, [0, *log_stops(0.001, 0.05)]),
    )


@explorer
def growth(
    *, share: float = 0.01, broken: int = 20, miss: float | None = None, confidence: float = 0.95
) -> Live:
    """How the sample grows with the total, for a share broken and for a count."""
    confidence = detection_wanted(miss, confidence)
    return Live(
        lessons.growth,
        share=_share(share),
        broken=_broken(broken),
        confidence=_confidence(confidence),
    )


@explorer
def evidence(
    total: int = 2000, sample: int = 277, found: int = 0, *, confidence: float = 0.95
) -> Live:
    """What a finished sample rules out."""
    return Live(
        sizing.evidence,
        total=_total(total),
        sample=_sample(sample),
        found=Slider("Failures seen", found, log_stops(0, 100)),
        confidence=_confidence(confidence),
    )


@explorer
def healthy(total: int = 2000, sample: int = 277, *, prior: float = 0.8, broken: int = 20) -> Live:
    """The chance that nothing is broken after a clean sample, against the prior."""
    priors = [0.01, *(step / 20 for step in range(1, 20)), 0.99]
    return Live(
        lessons.belief,
        prior=Slider("Prior: releases that are healthy", prior, priors, percent=True),
        broken=Slider("Checks that a bug breaks", broken, log_stops(1, 1000)),
        total=_total(total),
        sample=_sample(sample),
    )


def _planner(
    answer: Any,
    inventory: str | Path,
    share: float,
    step_share: float,
    workers: int,
    seed: int | None,
    **goal: Slider,
) -> Live:
    live = Live(
        answer,
        inventory=TableInput("Inventory", inventory),
        **goal,
        share=_share(share),
        step_share=Slider(
            "Share of a step type broken", step_share, log_stops(0.05, 1.0), percent=True
        ),
        workers=Slider("Workers", workers, log_stops(1, 100)),
        seed=Slider("Seed", seed_or_new(seed, 10**6), range(21)),
    )
    live._offer("Download the plan", "plan.csv", sizing.Plan.to_csv)
    return live._offer("Download the ids", "plan.txt", sizing.Plan.to_text)


@explorer
def plan(
    inventory: str | Path,
    *,
    share: float = 0.01,
    step_share: float = 0.25,
    miss: float | None = None,
    confidence: float = 0.95,
    workers: int = 8,
    seed: int | None = None,
) -> Live:
    """A plan to tune and download, for an inventory's path or text, or one that you upload."""
    confidence = detection_wanted(miss, confidence)
    return _planner(
        sizing.plan, inventory, share, step_share, workers, seed, confidence=_confidence(confidence)
    )


@explorer
def budget(
    inventory: str | Path,
    *,
    minutes: float = 30,
    workers: int = 8,
    share: float = 0.01,
    step_share: float = 0.25,
    seed: int | None = None,
) -> Live:
    """The confidence that some minutes on some workers buy."""
    time = Slider("Minutes", minutes, log_stops(5, 600))
    return _planner(sizing.plan_within, inventory, share, step_share, workers, seed, minutes=time)


def _flakes(flake_rate: float, sensitivity: float) -> dict[str, Slider]:
    shows = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]
    return {
        "flake_rate": Slider(
            "Healthy runs that fail", flake_rate, [0, *log_stops(0.001, 0.1)], percent=True
        ),
        "sensitivity": Slider("Broken runs that fail", sensitivity, shows, percent=True),
    }


@explorer
def acceptance(
    total: int = 5000,
    broken: int = 250,
    *,
    flake_rate: float = 0.02,
    sensitivity: float = 0.95,
    miss: float | None = None,
    confidence: float = 0.95,
    false_alarm: float = 0.05,
) -> Live:
    """The sample and the allowed failures that hold both risks, when checks flake."""
    confidence = detection_wanted(miss, confidence)
    return Live(
        sizing.acceptance_rule,
        total=Slider("Checks in all", total, log_stops(1000, 20_000)),
        broken=Slider("Broken checks", broken, log_stops(50, 1000)),
        **_flakes(flake_rate, sensitivity),
        confidence=_confidence(confidence),
        false_alarm=Slider("False alarms", false_alarm, log_stops(0.001, 0.2), percent=True),
    )


@explorer
def reruns(
    total: int = 2000,
    broken: int = 20,
    sample: int = 277,
    *,
    flake_rate: float = 0.005,
    sensitivity: float = 1,
    reruns: int = 2,
) -> Live:
    """What rerunning each disagreement buys, and what it costs."""
    return Live(
        partial(sizing.rerun_tradeoff, total),
        reruns=Slider("Reruns", reruns, range(6)),
        **_flakes(flake_rate, sensitivity),
        broken=_broken(broken),
        sample=_sample(sample),
    )


@explorer
def own_results(old: str | Path, new: str | Path, *, plan: sizing.Plan | None = None) -> Live:
    """The verdict on two JUnit reports or tables of outcomes, which you can upload."""
    tables = {"old": TableInput("Old results", old), "new": TableInput("New results", new)}
    live = Live(partial(sizing.conclude, plan=plan), **tables)
    return live._offer("Download every status", "backtest.csv", lambda result: result.to_csv())
