"""Which checks to run, so that both a broad bug and a bug in one step type are caught."""

from __future__ import annotations

import heapq
import os
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from howsure._base.answer import Answer
from howsure._base.arguments import BadArgument, chance, not_negative, seed_or_new, whole
from howsure._base.result import Result, frame, written
from howsure._base.words import count, doubt, duration, typed_percent
from howsure._read.tables import Source
from howsure.sizing._backtest.inventory import Checks, Inventory, joined
from howsure.sizing._backtest.plan_file import plan_parts, plan_text
from howsure.sizing._samples.chances import (
    ASSUMES,
    broken_count,
    detection_probability,
    sample_size,
)

ALL = "all checks"
CONFIDENCES = [*(step / 100 for step in range(1, 100)), 0.995, 0.999, 0.9999, 1]
SETTINGS = ("share", "step_share", "confidence", "seed", "workers")
PILOTS = 19  # The real shuffle is the slowest of twenty at most one time in twenty.


class Group(NamedTuple):
    """All checks, or a step type's users. Its first `sample` in the plan are a uniform sample."""

    name: str
    size: int
    broken: int
    sample: int


@dataclass(frozen=True)
class Plan(Result):
    """The checks to run, as `plan` and `plan_within` return them.

    Attributes
    ----------
    checks : list of str
        The ids to run, in shuffled order. The first `sample` are a plain random sample of the whole
        inventory, and the rest are there to cover step types.
    share : float
        The plan catches a bug that breaks this share of all the checks.
    step_share : float
        It also catches a bug that breaks this share of the checks that use any one step type.
    confidence : float
        How often each such bug is caught, at least. This is 1 - `miss`.
    seed : int
        The seed that draws this plan again.
    workers : int
        The number of runs at once that `minutes` assumes.
    total : int
        The number of checks in the inventory.
    sample : int
        The size of the plain random part of the plan.
    plain_sample : int
        The size that a plain random sample would need to give the same guarantees.
    minutes : float or None
        The time to run both versions, before any reruns. It is None if no durations are known.
    """

    checks: list[str] = field(repr=False)
    share: float
    step_share: float
    confidence: float
    seed: int
    workers: int
    _groups: list[Group] = field(repr=False)  # all checks first
    _steps: list[tuple[str, ...]] = field(repr=False)
    _seconds: list[float] | None = field(repr=False)
    _budget: float | None = field(default=None, repr=False)
    _notes: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def miss(self) -> float:
        """The most often that such a bug may get by, as asked for."""
        return doubt(self.confidence)

    @property
    def total(self) -> int:
        """The checks in the inventory."""
        return self._groups[0].size

    @property
    def sample(self) -> int:
        """The size of the uniform part."""
        return self._groups[0].sample

    @property
    def plain_sample(self) -> int:
        """The size of one uniform sample with the same guarantees."""
        fewest = min(group.broken for group in self._groups)
        return sample_size(self.total, fewest, miss=self.miss)

    @cached_property
    def minutes(self) -> float | None:
        """The time to run both versions on `workers`, before reruns; None without durations."""
        return None if self._seconds is None else _minutes(self._seconds, self.workers)

    @cached_property
    def _members(self) -> list[list[str]]:
        """Each group's planned checks, in order."""
        users: dict[str, list[str]] = {group.name: [] for group in self._groups[1:]}
        for check, steps in zip(self.checks, self._steps, strict=True):
            for step in steps:
                users[step].append(check)
        return [self.checks, *users.values()]

    @property
    def answer(self) -> Answer:
        notes = [] if self._groups[1:] else ["The inventory names no step types."]
        details = [self.to_frame().to_string(index=False)]
        if self.plain_sample > len(self.checks):
            details.append(f"A plain random sample would need {self.plain_sample:,} checks.")
        return Answer(
            self._decision(),
            self._risk(),
            (*notes, f"The seed is {self.seed}."),
            question="Which checks must we backtest?",
            details="\n".join(details),
            assumptions=f"{ASSUMES} Smaller bugs get through more often.",
            verbatim="\n".join(self._notes),  # They may quote a run's output, or a path.
        )

    def _decision(self) -> str:
        size, checks = len(self.checks), count(self.total, "check")
        work = f"{size:,} of the {checks}" if size < self.total else f"all {checks}"
        if self.minutes is not None:
            work += f", in about {duration(self.minutes)} on {count(self.workers, 'worker')}"
        if self._budget is None:
            return f"Backtest {work}."
        sure = typed_percent(self.confidence)
        return f"A budget of {self._budget:,g} min buys {sure} confidence: backtest {work}."

    def _risk(self) -> str:
        everything, *steps = self._groups
        certain = all(group.sample + group.broken > group.size for group in self._groups)
        often = f"{typed_percent(self.confidence)} of the time"
        if certain or len(self.checks) == self.total:
            often = "every time"
        broad = f"A release that breaks {everything.broken:,} or more is caught {often}"
        if not steps:
            return f"{broad}."
        which = f"any one of the {len(steps):,} step types" if steps[1:] else "the one step type"
        share = typed_percent(self.step_share)
        return f"{broad}, and so is a bug that breaks {share} of the users of {which}."

    def to_frame(self) -> pd.DataFrame:
        """A row for all checks, then one a step type. The plain sample is as large as the plan."""
        table = frame(self._groups).set_axis(["group", "checks", "broken", "sample"], axis=1)
        return table.assign(
            detection=detection_probability(table["checks"], table["broken"], table["sample"]),
            plain_detection=detection_probability(self.total, table["broken"], len(self.checks)),
        )

    def to_text(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the ids of the checks, one on each line.

        Parameters
        ----------
        path : str or path, optional
            A file to write the text to.

        Returns
        -------
        str
            The text, whether or not it was written to a file.
        """
        return written("".join(f"{check}\n" for check in self.checks), path)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the whole plan as CSV, which `read_plan`, `backtest` and `conclude` read.

        Each check has a row, whose first columns are id, step_types, seconds and part. The part is
        "uniform" for the plain random sample, and "step type" for the rest.

        Parameters
        ----------
        path : str or path, optional
            A file to write the text to.

        Returns
        -------
        str
            The text, whether or not it was written to a file.
        """
        everything, *steps = self._groups
        sizes = {step.name: step[1:] for step in steps}
        seconds = [None] * len(self.checks) if self._seconds is None else self._seconds
        records = [
            {"order": n, "id": check, "seconds": time, "step_types": {s: sizes[s] for s in used}}
            for n, (check, time, used) in enumerate(
                zip(self.checks, seconds, self._steps, strict=True), 1
            )
        ]
        settings = {name: getattr(self, name) for name in (*SETTINGS, "total", "sample")}
        settings |= {"broken": everything.broken, "budget": self._budget, "notes": []}
        return written(plan_text(settings, records), path)


def read_plan(source: Source) -> Plan:
    """Reopen a plan that was saved with ``to_csv``, or by ``howsure plan --output plan.csv``.

    Parameters
    ----------
    source : path or open file
        The file. A spreadsheet may have sorted it, or saved it again as CSV or xlsx. It is refused
        if an id, a row or a setting has changed.

    Returns
    -------
    Plan
        A plan equal to the one that was saved.

    Examples
    --------
    >>> from howsure import sizing
    >>> from io import StringIO
    >>> plan = sizing.plan([f"check-{number}" for number in range(2000)], seed=1)
    >>> sizing.read_plan(StringIO(plan.to_csv())) == plan
    True
    """
    settings, records = plan_parts(source)
    sizes = {step: size for record in records for step, size in record["step_types"].items()}
    everything = Group(ALL, settings["total"], settings["broken"], settings["sample"])
    seconds = [record["seconds"] for record in records]
    return Plan(
        [record["id"] for record in records],
        **{name: settings[name] for name in SETTINGS},
        _groups=[everything, *(Group(step, *sizes[step]) for step in sorted(sizes))],
        _steps=[tuple(sorted(record["step_types"])) for record in records],
        _seconds=None if None in seconds else seconds,
        _budget=settings["budget"],
        _notes=tuple(settings["notes"]),
    )


def reopened(plan: Any) -> Any:
    """The plan in a file, or else what was given."""
    return read_plan(plan) if isinstance(plan, str | os.PathLike) or hasattr(plan, "read") else plan


def plan(
    inventory: Checks,
    *,
    share: float = 0.01,
    step_share: float = 0.25,
    miss: float = 0.05,
    seed: int | None = None,
    workers: int = 1,
    seconds: float | None = None,
) -> Plan:
    """Choose checks that catch both a broad bug and a bug in any one step type.

    A step type is a feature that some checks use. A plain random sample can leave out a rare one,
    so the plan adds enough of the checks that use each.

    Parameters
    ----------
    inventory : DataFrame, path, open file, list of str or mapping
        All the checks: what `read_inventory` reads or returns, a list of ids, or a mapping from id
        to step types. Ids must be text.
    share : float, default 0.01
        The plan must catch a bug that breaks this share of all the checks.
    step_share : float, default 0.25
        It must also catch a bug that breaks this share of the checks that use any one step type.
    miss : float, default 0.05
        How often such a fault may get by.
    seed : int, optional
        The same seed picks the same checks, whatever the order of the inventory. By default a new
        seed is drawn, and the plan records it.
    workers : int, default 1
        The number of runs that can be under way at once. It only affects the estimate of time.
    seconds : float, optional
        The duration of a check that has none in the inventory. The default is the mean of the
        others.

    Returns
    -------
    Plan
        Its `checks` are the ids to run. Give it to `backtest`, or save it with ``to_csv(path)``.

    Examples
    --------
    >>> from howsure import sizing
    >>> ids = [f"check-{number}" for number in range(2000)]
    >>> len(sizing.plan(ids, seed=1).checks)
    277
    """
    confidence = float(1 - chance("miss", miss, zero=True))
    return _draw(Inventory(inventory, seconds), share, step_share, confidence, seed, workers)


def plan_within(
    inventory: Checks,
    minutes: float,
    *,
    workers: int = 1,
    share: float = 0.01,
    step_share: float = 0.25,
    seed: int | None = None,
    seconds: float | None = None,
) -> Plan:
    """Choose the checks that catch a bug most often within a budget of time.

    The plan fits the time for about 19 seeds in 20, and its `minutes` gives its own estimate. Its
    size is settled on other shuffles of the checks. Cutting the real shuffle where time runs out
    would favour quick checks, and void the guarantee for a bug in slow ones.

    Parameters
    ----------
    inventory : DataFrame, path, open file, list of str or mapping
        All the checks: what `read_inventory` reads or returns, a list of ids, or a mapping from id
        to step types. Ids must be text.
    minutes : float
        The time allowed for running both versions, before any reruns.
    workers : int, default 1
        The number of runs that can be under way at once.
    share : float, default 0.01
        The plan must catch a bug that breaks this share of all the checks.
    step_share : float, default 0.25
        It must also catch a bug that breaks this share of the checks that use any one step type.
    seed : int, optional
        The same seed picks the same checks, whatever the order of the inventory. By default a new
        seed is drawn, and the plan records it.
    seconds : float, optional
        The duration of a check that has none in the inventory. The default is the mean of the
        others, so you must give it if the inventory has no durations.

    Returns
    -------
    Plan
        Its `confidence` says how often each such bug is caught. That is the highest that fits,
        among whole percents and 99.5%, 99.9%, 99.99% and 100%.

    Examples
    --------
    >>> from howsure import sizing
    >>> ids = [f"check-{number}" for number in range(2000)]
    >>> sizing.plan_within(ids, minutes=30, workers=8, seconds=30, seed=1).confidence
    0.92
    """
    budget, workers = float(not_negative("minutes", minutes)), whole("workers", workers, 1)
    stock = Inventory(inventory, seconds)
    times = stock.seconds
    if times is None:
        raise ValueError("The inventory has no durations; add them, or give seconds for a check.")
    samples = cache(lambda level: [g.sample for g in _groups(stock, share, step_share, level)])
    seed = seed_or_new(seed)
    order, rng, fitting = stock.shuffled("pilot"), np.random.default_rng(seed), CONFIDENCES
    for _ in range(PILOTS):
        order = rng.permutation(order)
        places = stock.places(order)

        def taken(level: float) -> float:
            rows = order[joined(places, samples(level))]  # noqa: B023 (used within this turn)
            return _minutes(times[rows].tolist(), workers)

        least = taken(fitting[0])
        if least > budget * (1 + 1e-9):
            mend = f"even 1% confidence can take {duration(least)}, so give more minutes or workers"
            raise BadArgument("minutes", budget, mend)
        if taken(fitting[-1]) > budget * (1 + 1e-9):
            fitting = fitting[: bisect_left(fitting, budget * (1 + 1e-9), key=taken)]
    return replace(_draw(stock, share, step_share, fitting[-1], seed, workers), _budget=budget)


def _groups(stock: Inventory, share: float, step_share: float, confidence: float) -> list[Group]:
    chance("step_share", step_share, one=True)
    groups: list[Group] = []
    for name, size in zip([ALL, *stock.steps], [len(stock.ids), *stock.users], strict=True):
        broken = broken_count(size, None, step_share if groups else share)
        groups.append(Group(name, size, broken, sample_size(size, broken, miss=doubt(confidence))))
    return groups


def _draw(
    stock: Inventory,
    share: float,
    step_share: float,
    confidence: float,
    seed: int | None,
    workers: int,
) -> Plan:
    seed = seed_or_new(seed)
    groups, order = _groups(stock, share, step_share, confidence), stock.shuffled(seed)
    places = stock.places(order)
    rows = order[joined(places, [group.sample for group in groups])]
    # The uniform part may hold more of a step type's users than it needs. They count as well.
    held = [int(np.searchsorted(at, groups[0].sample)) for at in places]
    return Plan(
        [stock.ids[row] for row in rows],
        float(share),
        float(step_share),
        float(confidence),
        seed,
        whole("workers", workers, 1),
        [g._replace(sample=max(g.sample, more)) for g, more in zip(groups, held, strict=True)],
        [stock.lists[kind] for kind in stock.kind[rows]],
        None if stock.seconds is None else stock.seconds[rows].tolist(),
        _notes=stock.notes,
    )


def _minutes(seconds: list[float], workers: int) -> float:
    """The time until the last run ends, if each goes to the first worker that is free."""
    free = [0.0] * min(workers, 2 * len(seconds))
    for taken in seconds:
        for _ in "old", "new":
            heapq.heapreplace(free, free[0] + taken)
    return max(free) / 60
