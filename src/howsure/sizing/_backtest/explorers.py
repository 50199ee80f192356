"""Live figures for plans and results. Arguments are where the sliders start."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from howsure._base.arguments import seed_or_new
from howsure._display.controls import Slider, log_stops
from howsure._display.live import Live, explorer, live
from howsure._display.ranges import control
from howsure._display.uploads import TableInput, listing
from howsure.sizing._backtest import plans
from howsure.sizing._backtest.plans import Plan
from howsure.sizing._backtest.result import Backtest
from howsure.sizing._backtest.saved_results import conclude
from howsure.sizing._samples.explorers import MISS, SHARE


def _planner(
    answer: Callable[..., Plan], inventory: str | Path, seed: int | None, reseed: bool, **goal: Any
) -> Live:
    table, shuffle = (
        TableInput("Inventory", inventory),
        Slider("Seed", seed_or_new(seed, 10**6), range(21)),
    )
    if seed is None:
        shuffle.start = ""  # No example has this seed, so it is remembered with the other settings.
    seeds = {"None": shuffle.box.value}  # by inventory, so that one which comes back has its plan

    def planned(**settings: Any) -> Plan:
        seeds[str(table.state())] = shuffle.box.value
        return answer(**settings)

    if seed is None or reseed:
        table.watch(
            lambda: shuffle.restore(seeds.get(str(table.state()), f"{seed_or_new(None, 10**6):,}"))
        )
    figure = live(
        planned,
        inventory=table,
        **goal,
        share=SHARE,
        step_share=control((0.05, 1.0), "Share of a step type broken", log=True, percent=True),
        workers=control((1, 100), "Workers", log=True),
        seed=shuffle,
    )
    figure._offer("Download the plan", "plan.csv", Plan.to_csv)
    return figure._offer("Download the ids", "plan.txt", Plan.to_text)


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
    return _planner(plans.plan, inventory, seed, reseed, miss=MISS)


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
    A budget of 5 min buys 90% confidence: backtest 20 of the 100 checks, in about 5
    minutes on 8 workers. A release that breaks 10 or more is caught 90% of the time. The inventory
    names no step types. The seed is 1.
    """
    time = control([0.5, *log_stops(1, 600)], "Minutes")
    return _planner(plans.plan_within, inventory, seed, reseed, minutes=time)


@explorer
def own_results(
    old: str | Path | Sequence[str | Path],
    new: str | Path | Sequence[str | Path],
    *,
    plan: Plan | Live | str | Path | None = None,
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

    def answer(old: Any, new: Any, plan: Any) -> Backtest:
        if plan is None and isinstance(other, Live):
            own = all(table.state() for table in [other._controls["inventory"], *tables])
            if own and other.result is None:
                raise ValueError("The plan above has no answer; mend it, or upload a plan here.")
            plan = other.result if own else None
            file.say("The plan above" if plan else "None yet")
        elif plan is None and other is not None:
            plan = other
            file.say("The one that this cell gives")
        return conclude(old, new, plan=plan)

    def take(figure: Live) -> None:
        nonlocal other
        other = figure

    figure = live(answer, old=tables[0], new=tables[1], plan=file)
    if isinstance(other, Live):
        figure._follow(other, take)
    return figure._offer("Download every status", "backtest.csv", lambda result: result.to_csv())
