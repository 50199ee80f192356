"""Live figures for sizing. Arguments are where the sliders start."""

from howsure.arguments import not_negative, whole
from howsure.display.controls import Slider, log_stops
from howsure.display.live import Live, explorer
from howsure.sizing import answers, lessons
from howsure.sizing.chances import checked

__all__ = ["detection", "evidence", "growth", "healthy", "search", "size", "wandering"]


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

    def answer(total: int, broken: int, sample: int, experiments: int) -> lessons.Detection:
        experiments = whole("experiments", experiments, 1, 10**6)
        return lessons.Detection(*checked(total, broken, sample), experiments, seed, exact)

    return Live(
        answer,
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
    confidence: float = 0.95,
) -> Live:
    """The sample for your own numbers: a count of broken checks, or a share (1% by default)."""
    bug = {} if broken is None else {"broken": _broken(broken)}
    if share is not None or broken is None:
        bug["share"] = _share(0.01 if share is None else share)
    return Live(answers.recommend, total=_total(total), **bug, confidence=_confidence(confidence))


@explorer
def search(
    total: int = 2000, broken: int = 20, *, confidence: float = 0.95, step: int | None = None
) -> Live:
    """The search for the sample size, step by step."""
    goal = answers.recommend(total, broken, confidence=confidence)
    steps = lessons.halve(goal)
    return Live(
        lambda step: lessons.Search(goal, steps[: whole("step", step, 1, len(steps))]),
        step=Slider("Step", step or len(steps), range(1, len(steps) + 1), play=True),
    )


@explorer
def wandering(
    total: int = 2000,
    broken: int = 20,
    *,
    confidence: float = 0.95,
    experiments: int = 1000,
    tolerance: float = 0.01,
    seed: int = 0,
) -> Live:
    """Where 100 searches on simulated values settle, beside the exact answer."""
    goal = answers.recommend(total, broken, confidence=confidence)
    seeds = range(100 * whole("seed", seed), 100 * seed + 100)

    def answer(experiments: int, tolerance: float) -> lessons.Wandering:
        noise = whole("experiments", experiments, 1, 10**5)
        within = float(not_negative("tolerance", tolerance))
        return lessons.Wandering(goal, [lessons.halve(goal, noise, within, s) for s in seeds])

    return Live(
        answer,
        experiments=_experiments(experiments),
        tolerance=Slider("Tolerance", tolerance, [0, *log_stops(0.001, 0.05)]),
    )


@explorer
def growth(*, share: float = 0.01, broken: int = 20, confidence: float = 0.95) -> Live:
    """How the sample grows with the total, for a share broken and for a count."""
    return Live(
        lessons.Growth,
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
        answers.evidence,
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
        lessons.Belief,
        prior=Slider("Prior: releases that are healthy", prior, priors, percent=True),
        broken=Slider("Checks that a bug breaks", broken, log_stops(1, 1000)),
        total=_total(total),
        sample=_sample(sample),
    )
