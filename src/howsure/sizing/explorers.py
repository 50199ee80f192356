"""Live figures for sizing. Arguments are where the sliders start."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from howsure import sizing
from howsure._base.arguments import seed_or_new, typed_number, whole
from howsure._base.words import doubt, typed_percent
from howsure._display.controls import Slider, log_stops
from howsure._display.live import Live, explorer
from howsure._display.uploads import TableInput, listing
from howsure.sizing import _lessons as lessons
from howsure.sizing._flake_explorers import flake_rates, green_runs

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

MISSES = [0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]


def _total(value: int) -> Slider:
    return Slider("Checks in all", value, log_stops(100, 10**9))


def _broken(value: int) -> Slider:
    return Slider("Broken checks", value, log_stops(1, 1000))


def _sample(value: int) -> Slider:
    return Slider("Checks in the sample", value, [*log_stops(1, 1000), *range(1100, 2001, 100)])


def _share(value: float) -> Slider:
    return Slider("Share broken", value, log_stops(0.0001, 0.5), percent=True)


class _Miss(Slider):
    """The slider of `miss`. Notebooks' stored settings hold it as a confidence, 1 - miss."""

    stored_as = "confidence"

    def __init__(self, value: float) -> None:
        super().__init__("Bugs that may get by", value, MISSES, percent=True)

    def state(self) -> str | None:
        return _complement(super().state())

    def restore(self, state: str | None) -> None:
        super().restore(_complement(state))


def _complement(text: str | None) -> str | None:
    """What a typed percentage leaves of 100%. Any other text stays as it is."""
    if text is None:
        return None
    try:
        share = typed_number("miss", text.strip().removesuffix("%") + "%")
    except ValueError:
        return text
    return typed_percent(doubt(share))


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
    """Explore how the chance of catching a bug grows with the sample.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    sample : int, default 100
        The number of checks that are picked at random and run.
    experiments : int, default 200
        The number of simulated releases behind each point of the figure.
    exact : bool, default True
        Whether to draw the exact curve as well, and quote it in the sentence.
    seed : int, default 0
        The seed of the simulation.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.detection(2000, broken=20, sample=100, experiments=10))
    With 20 of 2,000 checks broken, a sample of 100 holds a broken one 64.3% of the time.
    """
    return Live(
        partial(lessons.detection, seed=seed, exact=exact),
        total=_total(total),
        broken=_broken(broken),
        sample=_sample(sample),
        experiments=_experiments(experiments),
    )


@explorer
def size(
    total: int = 2000, broken: int | None = None, *, share: float | None = None, miss: float = 0.05
) -> Live:
    """Explore how many checks to run, for your own numbers.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, optional
        The fewest broken checks that must be caught. Give this or `share`, but not both.
    share : float, optional
        The same as a share of the total. If you give neither, it is 0.01.
    miss : float, default 0.05
        How often such a fault may get by.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.size(2000, share=0.01))
    Backtest 277 of the 2,000 checks. If 20 or more are broken, at least one of them is in the
    sample 95% of the time.
    """
    bug = {} if broken is None else {"broken": _broken(broken)}
    if share is not None or broken is None:
        bug["share"] = _share(0.01 if share is None else share)
    return Live(sizing.recommend, total=_total(total), **bug, miss=_Miss(miss))


@explorer
def search(
    total: int = 2000, broken: int = 20, *, miss: float = 0.05, step: int | None = None
) -> Live:
    """Step through the search for the sample size, which halves the sizes left at each step.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    miss : float, default 0.05
        How often such a fault may get by.
    step : int, optional
        The step to show first, counted from 1. The default is the last.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.search(2000, broken=20, step=1))
    Step 1: a sample of 1,000 detects the bug 100.00% of the time, which is enough, so the answer is
    from 1 to 1,000.
    """
    goal = sizing.recommend(total, broken, miss=miss)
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
    miss: float = 0.05,
    experiments: int = 1000,
    tolerance: float = 0.01,
    seed: int = 0,
) -> Live:
    """Explore where 100 searches on simulated chances settle, beside the exact sample size.

    Simulated chances are noisy, so a search that relies on them often settles on too few checks.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    miss : float, default 0.05
        How often such a fault may get by.
    experiments : int, default 1000
        The number of simulated releases behind each step of a search.
    tolerance : float, default 0.01
        A search stops once its simulated chance of catching the bug is this close to 1 - `miss`.
    seed : int, default 0
        The seed of the simulation.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.wandering(100, broken=20, experiments=10))
    100 searches on simulated values settled from ... where the exact answer is 13; ...
    """
    goal = sizing.recommend(total, broken, miss=miss)
    return Live(
        partial(lessons.wandering, goal, whole("seed", seed)),
        experiments=_experiments(experiments),
        tolerance=Slider("Tolerance", tolerance, [0, *log_stops(0.001, 0.05)]),
    )


@explorer
def growth(*, share: float = 0.01, broken: int = 20, miss: float = 0.05) -> Live:
    """Explore how the sample grows with the total, for a share broken and for a count broken.

    Parameters
    ----------
    share : float, default 0.01
        The share of the checks that the bug breaks, in the left panel.
    broken : int, default 20
        The number of checks that the bug breaks, in the right panel.
    miss : float, default 0.05
        How often such a fault may get by.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.growth(share=0.01, broken=20))
    For a miss of 5% as the total grows, catching 1% broken levels off at 299 checks, while
    catching 20 broken takes 13.9% of them all.
    """
    return Live(lessons.growth, share=_share(share), broken=_broken(broken), miss=_Miss(miss))


@explorer
def evidence(
    total: int = 2000, sample: int = 277, found: int = 0, *, confidence: float = 0.95
) -> Live:
    """Explore how many broken checks a finished sample rules out.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    sample : int, default 277
        The number of checks that are picked at random and run.
    found : int, default 0
        The number of those checks that failed.
    confidence : float, default 0.95
        How often the bound holds.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.evidence(2000, sample=277, found=0))
    We ran 277 of the 2,000 checks and saw no failure, so at most 19 are broken, ...
    """
    return Live(
        sizing.evidence,
        total=_total(total),
        sample=_sample(sample),
        found=Slider("Failures seen", found, log_stops(0, 100)),
        confidence=Slider("Confidence", confidence, [*map(doubt, MISSES)], percent=True),
    )


@explorer
def healthy(total: int = 2000, sample: int = 277, *, prior: float = 0.8, broken: int = 20) -> Live:
    """Explore the chance that nothing is broken, once a sample has shown no failure.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    sample : int, default 277
        The number of checks that were picked at random, and passed.
    prior : float, default 0.8
        The chance that nothing is broken, before any check is run.
    broken : int, default 20
        The number of checks that a bad release breaks.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.healthy(2000, sample=277, prior=0.8))
    If 80% of releases are healthy and the others break 20 checks, then a release that passes 277 of
    2,000 is healthy 98.8% of the time.
    """
    priors = [0.01, *(step / 20 for step in range(1, 20)), 0.99]
    return Live(
        lessons.belief,
        prior=Slider("Prior: releases that are healthy", prior, priors, percent=True),
        broken=Slider("Checks that a bug breaks", broken, log_stops(1, 1000)),
        total=_total(total),
        sample=_sample(sample),
    )


def _planner(
    answer: Callable[..., sizing.Plan],
    inventory: str | Path,
    share: float,
    step_share: float,
    workers: int,
    seed: int | None,
    reseed: bool,
    **goal: Slider,
) -> Live:
    table, shuffle = (
        TableInput("Inventory", inventory),
        Slider("Seed", seed_or_new(seed, 10**6), range(21)),
    )
    if seed is None:
        shuffle.start = ""  # No example has this seed, so it is remembered with the other settings.
    seeds = {"None": shuffle.box.value}  # by inventory, so that one which comes back has its plan

    def planned(**settings: Any) -> sizing.Plan:
        seeds[str(table.state())] = shuffle.box.value
        return answer(**settings)

    if seed is None or reseed:
        table.watch(
            lambda: shuffle.restore(seeds.get(str(table.state()), f"{seed_or_new(None, 10**6):,}"))
        )
    live = Live(
        planned,
        inventory=table,
        **goal,
        share=_share(share),
        step_share=Slider(
            "Share of a step type broken", step_share, log_stops(0.05, 1.0), percent=True
        ),
        workers=Slider("Workers", workers, log_stops(1, 100)),
        seed=shuffle,
    )
    live._offer("Download the plan", "plan.csv", sizing.Plan.to_csv)
    return live._offer("Download the ids", "plan.txt", sizing.Plan.to_text)


@explorer
def plan(
    inventory: str | Path,
    *,
    share: float = 0.01,
    step_share: float = 0.25,
    miss: float = 0.05,
    workers: int = 8,
    seed: int | None = None,
    reseed: bool = False,
) -> Live:
    """Tune a plan for your own inventory, and download it.

    Parameters
    ----------
    inventory : str or path
        The path of a file that `howsure.sizing.read_inventory` reads, or some lines of such a table
        as text. You can upload another in the notebook.
    share : float, default 0.01
        The plan must catch a bug that breaks this share of all the checks.
    step_share : float, default 0.25
        It must also catch a bug that breaks this share of the checks that use any one step type.
    miss : float, default 0.05
        How often such a fault may get by.
    workers : int, default 8
        The number of runs that can be under way at once.
    seed : int, optional
        The same seed picks the same checks. By default a new seed is drawn.
    reseed : bool, default False
        Whether `seed` is only for the first inventory, so that one you upload gets a new seed.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> inventory = "id\\n" + "\\n".join(f"check-{number}" for number in range(100))
    >>> print(explorers.plan(inventory, share=0.1, seed=1))
    Backtest 25 of the 100 checks. A release that breaks 10 or more is caught 95% of the time. The
    inventory names no step types. The seed is 1.
    """
    return _planner(
        sizing.plan, inventory, share, step_share, workers, seed, reseed, miss=_Miss(miss)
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
    reseed: bool = False,
) -> Live:
    """Explore how often a bug is caught by the checks that fit in your time.

    Parameters
    ----------
    inventory : str or path
        The path of a file that `howsure.sizing.read_inventory` reads, or some lines of such a table
        as text. You can upload another in the notebook. It must give durations.
    minutes : float, default 30
        The time allowed for running both versions, before any reruns.
    workers : int, default 8
        The number of runs that can be under way at once.
    share : float, default 0.01
        The plan must catch a bug that breaks this share of all the checks.
    step_share : float, default 0.25
        It must also catch a bug that breaks this share of the checks that use any one step type.
    seed : int, optional
        The same seed picks the same checks. By default a new seed is drawn.
    reseed : bool, default False
        Whether `seed` is only for the first inventory, so that one you upload gets a new seed.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> inventory = "id,seconds\\n" + "\\n".join(f"check-{number},60" for number in range(100))
    >>> print(explorers.budget(inventory, minutes=5, share=0.1, seed=1))
    A budget of 5 min on 8 workers buys 90% confidence. Backtest 20 of the 100 checks, in about 5
    minutes on 8 workers. A release that breaks 10 or more is caught 90% of the time. The inventory
    names no step types. The seed is 1.
    """
    time = Slider("Minutes", minutes, log_stops(5, 600))
    return _planner(
        sizing.plan_within, inventory, share, step_share, workers, seed, reseed, minutes=time
    )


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
    miss: float = 0.05,
    false_alarm: float = 0.05,
) -> Live:
    """Explore how many flaky checks to run, and how many failures to allow among them.

    Parameters
    ----------
    total : int, default 5000
        The number of checks in all.
    broken : int, default 250
        The fewest broken checks that must be caught.
    flake_rate : float, default 0.02
        The chance that a healthy check fails when it is run.
    sensitivity : float, default 0.95
        The chance that a broken check fails when it is run.
    miss : float, default 0.05
        How often such a fault may get by.
    false_alarm : float, default 0.05
        How often a healthy release may be stopped.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.acceptance(5000, broken=250, flake_rate=0.02))
    Run 194 of the 5,000 checks, and stop the release if more than 7 fail. That stops a healthy
    release 4.3% of the time, and misses one with 250 broken 4.9% of the time.
    """
    return Live(
        sizing.acceptance_rule,
        total=Slider("Checks in all", total, log_stops(1000, 20_000)),
        broken=Slider("Broken checks", broken, log_stops(50, 1000)),
        **_flakes(flake_rate, sensitivity),
        miss=_Miss(miss),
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
    """Explore what rerunning each disagreement saves in false alarms, and what it costs.

    Parameters
    ----------
    total : int, default 2000
        The number of checks in all.
    broken : int, default 20
        The number of checks that the bug breaks.
    sample : int, default 277
        The number of checks that are picked at random and run.
    flake_rate : float, default 0.005
        The chance that a healthy check fails when it is run.
    sensitivity : float, default 1
        The chance that a broken check fails when it is run.
    reruns : int, default 2
        How many more times both versions are run when they disagree.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.reruns(flake_rate=0.005, reruns=0))
    With 0.5% flakes and no reruns, a sample of 277 stops a healthy release 74.9% of the time, and
    misses 20 broken 5.1% of the time.
    """
    return Live(
        partial(sizing.rerun_tradeoff, total),
        reruns=Slider("Reruns", reruns, range(6)),
        **_flakes(flake_rate, sensitivity),
        broken=_broken(broken),
        sample=_sample(sample),
    )


@explorer
def own_results(
    old: str | Path | Sequence[str | Path],
    new: str | Path | Sequence[str | Path],
    *,
    plan: sizing.Plan | Live | str | Path | None = None,
) -> Live:
    """Show the verdict on your own results, which you can upload.

    Parameters
    ----------
    old, new : str, path or list of paths
        Each version's results, in any format that `conclude` reads. Give the path of a file or a
        folder, or some lines of text. Several files can be uploaded at once.
    plan : Plan, live figure or path, optional
        The plan that chose the checks, without which there is no bound on the others. A plan that
        you upload takes its place. Give the figure of `plan` or `budget` to use what it shows,
        once it has your own inventory and this figure has your own results.

    Returns
    -------
    Live
        The figure with its controls, for a notebook. Printing it gives its sentence, and its
        `result` is the answer on screen.

    Examples
    --------
    >>> from howsure.sizing import explorers
    >>> print(explorers.own_results("id,outcome\\nlogin,pass", "id,outcome\\nlogin,fail"))
    1 check regressed: login. ...
    """
    tables = [TableInput("Old results", listing(old)), TableInput("New results", listing(new))]
    file = TableInput("The plan, for a bound", plan if isinstance(plan, str | Path) else None)
    other = plan

    def answer(old: Any, new: Any, plan: Any) -> sizing.Backtest:
        if plan is None and isinstance(other, Live):
            own = all(table.state() for table in [other._controls["inventory"], *tables])
            if own and other.result is None:
                raise ValueError("The plan above has no answer; mend it, or upload a plan here.")
            plan = other.result if own else None
            file.say("The plan above" if plan else "None yet")
        elif plan is None and other is not None:
            plan = other
            file.say("The one that this cell gives")
        return sizing.conclude(old, new, plan=plan)

    def take(figure: Live) -> None:
        nonlocal other
        other = figure

    live = Live(answer, old=tables[0], new=tables[1], plan=file)
    if isinstance(other, Live):
        live._follow(other, take)
    return live._offer("Download every status", "backtest.csv", lambda result: result.to_csv())
