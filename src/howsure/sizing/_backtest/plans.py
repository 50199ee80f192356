"""Which checks to run, so that both a broad bug and a bug in one step type are caught."""

from __future__ import annotations

import os
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from howsure._base.answer import Answer
from howsure._base.arguments import BadArgument, chance, not_negative, seed_or_new, whole
from howsure._base.result import Result, frame, written
from howsure._base.words import count, doubt, duration, listed, shortened, typed_percent
from howsure._read.tables import Source
from howsure._stats.arrays import Floats, each
from howsure.sizing._backtest.cuts import CONFIDENCES, Cut, best_cut, fits, minutes_of
from howsure.sizing._backtest.groups import ALL, Group
from howsure.sizing._backtest.inventory import Checks, Inventory, Rows, joined
from howsure.sizing._backtest.plan_file import plan_parts, plan_text
from howsure.sizing._samples.chances import (
    ASSUMES,
    broken_count,
    detection_probability,
    sample_size,
    spread,
)

SETTINGS = ("share", "step_share", "confidence", "seed", "workers")
PILOTS = 19  # The real shuffle is the slowest of twenty at most one time in twenty.
MOST_NAMED = 100  # of the checks left out, on a page


@dataclass(frozen=True)
class Plan(Result):
    """The checks to run, as `plan` and `plan_within` return them.

    Attributes
    ----------
    checks : list of str
        The ids to run. The first `sample` are a plain random sample, the next are there to cover
        step types, and the last `always` are the cheapest checks.
    left_out : list of str
        The slowest checks, slowest first, which a budget gives no chance of being run.
    always : int
        The number of the cheapest checks, which a budget runs whatever the seed.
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
    left_out: list[str] = field(default_factory=list, repr=False)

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
    def always(self) -> int:
        """How many of the cheapest checks are run whatever the seed."""
        return self._groups[0].always

    @property
    def plain_sample(self) -> int:
        """The size of one uniform sample with the same guarantees."""
        fewest = min(group.broken for group in self._groups)
        return sample_size(self.total, fewest, miss=self.miss)

    @cached_property
    def minutes(self) -> float | None:
        """The time to run both versions on `workers`, before reruns; None without durations."""
        return None if self._seconds is None else minutes_of(self._seconds, self.workers)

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
        notes = self._cuts()
        if not self._groups[1:]:
            notes.append("The inventory names no step types.")
        details = [self.to_frame().to_string(index=False)]
        if self.plain_sample > len(self.checks):
            details.append(f"A plain random sample would need {self.plain_sample:,} checks.")
        if self.left_out:
            details.append(f"Left out: {listed(self.left_out, MOST_NAMED)}.")
        return Answer(
            self._decision(),
            self._risk(),
            (*notes, f"The seed is {self.seed}."),
            question="Which checks must we backtest?",
            details="\n".join(details),
            assumptions=f"{ASSUMES} Smaller bugs get through more often.",
            verbatim="\n".join(self._notes),  # They may quote a run's output, or a path.
        )

    def _cuts(self) -> list[str]:
        """What a budget made of the slowest checks and of the cheapest."""
        notes = []
        if self.left_out:
            slowest = f"{len(self.left_out):,} slowest" if self.left_out[1:] else "slowest"
            names = listed([shortened(check, 120) for check in self.left_out], 3)
            notes.append(f"It leaves out the {slowest}: {names}.")
        if 0 < self.always < len(self.checks):
            cheapest = f"{self.always:,} cheapest" if self.always > 1 else "cheapest"
            drawn, pool = len(self.checks) - self.always, self._groups[0].pool
            notes.append(f"It runs the {cheapest}, and a random {drawn:,} of the next {pool:,}.")
        return notes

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
        certain = all(group.certain for group in self._groups)
        often = f"{typed_percent(self.confidence)} of the time"
        if certain or len(self.checks) == self.total:
            often = "every time"
        broad = f"A release that breaks {everything.broken:,} or more is caught {often}"
        if not steps:
            return f"{broad}."
        which = f"any one of the {len(steps):,} step types" if steps[1:] else "the one step type"
        share = typed_percent(self.step_share)
        return f"{broad}, and so is a bug that breaks {share} of the users of {which}."

    @overload
    def detection(self, broken: float) -> float: ...
    @overload
    def detection(self, broken: ArrayLike) -> Floats: ...
    def detection(self, broken: ArrayLike) -> Any:
        """Return the chance that this plan catches a bug of any size, whichever checks it breaks.

        Parameters
        ----------
        broken : int or array_like
            The number of broken checks.

        Returns
        -------
        float or ndarray
            The chance is exact for a bug in the slowest checks, and no other is caught less often.
            Checks that were added for step types are not counted, and can only raise it.
        """

        def caught(broken: float) -> float:
            bug = whole("broken", broken, 0, self.total, limit="the total")
            return self._groups[0].detection(bug)

        return each(caught, broken)

    def detection_frame(self) -> pd.DataFrame:
        """`detection` by the number broken: the figure of a plan that has no step types."""
        asked, out = self._groups[0].broken, len(self.left_out)
        broken = spread(min(self.total, max(10, 2 * asked)), asked, out, out + 1)
        return frame({"broken": broken, "detection": self.detection(broken)})

    def to_frame(self) -> pd.DataFrame:
        """A row for all checks, then one a step type. The plain sample is as large as the plan."""
        names, sizes, broken, samples, always, left_out = zip(*self._groups, strict=True)
        return frame(
            {
                "group": names,
                "checks": sizes,
                "broken": broken,
                "sample": samples,
                "detection": [group.detection(group.broken) for group in self._groups],
                "plain_detection": detection_probability(self.total, broken, len(self.checks)),
                "always": always,
                "left_out": left_out,
            }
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
        "uniform" for the plain random sample, "always" for the cheapest checks of a budget, and
        "step type" for the rest. A check that is left out has no row.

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
        settings = {name: getattr(self, name) for name in (*SETTINGS, "total", "sample", "always")}
        settings |= {"broken": everything.broken, "budget": self._budget, "notes": []}
        return written(plan_text(settings, records, self.left_out), path)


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
    settings, records, left_out = plan_parts(source)
    sizes = {step: size for record in records for step, size in record["step_types"].items()}
    counts = [settings[name] for name in ("total", "broken", "sample", "always")]
    everything = Group(ALL, *counts)._replace(left_out=len(left_out))
    seconds = [record["seconds"] for record in records]
    return Plan(
        [record["id"] for record in records],
        **{name: settings[name] for name in SETTINGS},
        _groups=[everything, *(Group(step, *sizes[step]) for step in sorted(sizes))],
        _steps=[tuple(sorted(record["step_types"])) for record in records],
        _seconds=None if None in seconds else seconds,
        _budget=settings["budget"],
        _notes=tuple(settings["notes"]),
        left_out=left_out,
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
    stock = Inventory(inventory, seconds)
    groups = _groups(stock, share, step_share)
    return _draw(stock, _Layout(groups), share, step_share, confidence, seed, workers)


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

    The plan may leave the slowest checks out and always run the cheapest, and it samples those
    between. Its guarantee holds whichever checks are broken, the slowest included.

    It fits the time for at least 19 seeds in 20, and its `minutes` gives its own estimate. Its size
    is settled on other shuffles of the checks. Cutting the real shuffle where time runs out would
    favour quick checks, and void the guarantee for a bug in slow ones.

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
        among whole percents and 99.5%, 99.9%, 99.99% and 100%. Its `left_out` names the checks that
        it gives up.

    Examples
    --------
    >>> from howsure import sizing
    >>> ids = [f"check-{number}" for number in range(2000)]
    >>> sizing.plan_within(ids, minutes=30, workers=8, seconds=30, seed=1).confidence
    0.92
    """
    budget, workers = float(not_negative("minutes", minutes)), whole("workers", workers, 1)
    stock, seed = Inventory(inventory, seconds), seed_or_new(seed)
    times = stock.seconds
    if times is None:
        raise ValueError("The inventory has no durations; add them, or give seconds for a check.")
    groups = _groups(stock, share, step_share)
    order = stock.shuffled("pilot")  # so that neither the file's order nor the seed breaks a tie
    order = order[np.argsort(times[order], kind="stable")]
    places = stock.places(order)
    cut = best_cut(times[order], places, [group.broken for group in groups], workers, budget)
    layout = _cut(groups, order, places, cut)
    pool = order[cut.always : len(order) - cut.left_out]
    confidence = _affordable(stock, times, layout, pool, workers, budget, seed)
    drawn = _draw(stock, layout, share, step_share, confidence, seed, workers)
    return replace(drawn, _budget=budget)


@dataclass(frozen=True)
class _Layout:
    """What is settled before any shuffle: groups with no sample yet, and rows, slowest first."""

    groups: list[Group]
    always: Rows = field(default_factory=lambda: np.empty(0, np.intp))
    left_out: Rows = field(default_factory=lambda: np.empty(0, np.intp))

    def samples(self, confidence: float) -> list[int]:
        return [group.sized(doubt(confidence)).sample for group in self.groups]

    def rows(self, pool: Rows, places: list[Rows], samples: list[int]) -> Rows:
        """The rows to run, given a shuffle of the pool and where each group comes in it."""
        return np.concatenate([pool[joined(places, samples)], self.always])


def _groups(stock: Inventory, share: float, step_share: float) -> list[Group]:
    chance("step_share", step_share, one=True)
    groups: list[Group] = []
    for name, size in zip([ALL, *stock.steps], [len(stock.ids), *stock.users], strict=True):
        groups.append(
            Group(name, size, broken_count(size, None, step_share if groups else share), 0)
        )
    return groups


def _cut(groups: list[Group], order: Rows, places: list[Rows], cut: Cut) -> _Layout:
    """The layout of rows that are in order of duration."""
    end = len(order) - cut.left_out
    groups = [
        group._replace(always=int((at < cut.always).sum()), left_out=int((at >= end).sum()))
        for group, at in zip(groups, places, strict=True)
    ]
    return _Layout(groups, order[: cut.always][::-1], order[end:][::-1])


def _affordable(
    stock: Inventory,
    times: Floats,
    layout: _Layout,
    pool: Rows,
    workers: int,
    budget: float,
    seed: int,
) -> float:
    """The highest confidence whose plan fits the budget on each of some trial shuffles."""
    samples, rng, fitting = cache(layout.samples), np.random.default_rng(seed), CONFIDENCES
    for _ in range(PILOTS if len(pool) else 0):
        pool = rng.permutation(pool)
        rows = partial(layout.rows, pool, stock.places(pool))

        def overruns(level: float) -> bool:
            return not fits(times[rows(samples(level))], workers, budget)  # noqa: B023 (used now)

        if overruns(fitting[0]):
            least = duration(minutes_of(times[rows(samples(fitting[0]))].tolist(), workers))
            mend = f"even 1% confidence can take {least}, so give more minutes or workers"
            raise BadArgument("minutes", budget, mend)
        if overruns(fitting[-1]):
            fitting = fitting[: bisect_left(fitting, True, key=overruns)]
    return fitting[-1]


def _draw(
    stock: Inventory,
    layout: _Layout,
    share: float,
    step_share: float,
    confidence: float,
    seed: int | None,
    workers: int,
) -> Plan:
    seed = seed_or_new(seed)
    order = stock.shuffled(seed)
    pool = order[~np.isin(order, np.concatenate([layout.always, layout.left_out]))]
    places, samples = stock.places(pool), layout.samples(confidence)
    rows = layout.rows(pool, places, samples)
    # The uniform part may hold more of a step type's users than it needs. They count as well.
    held = [int(np.searchsorted(at, samples[0])) for at in places]
    sizes = map(max, samples, held)
    return Plan(
        [stock.ids[row] for row in rows],
        float(share),
        float(step_share),
        float(confidence),
        seed,
        whole("workers", workers, 1),
        [group._replace(sample=size) for group, size in zip(layout.groups, sizes, strict=True)],
        [stock.lists[kind] for kind in stock.kind[rows]],
        None if stock.seconds is None else stock.seconds[rows].tolist(),
        _notes=stock.notes,
        left_out=[stock.ids[row] for row in layout.left_out],
    )
