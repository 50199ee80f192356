"""Which tests flake, how often that turns the suite red, and what retries would do."""

from __future__ import annotations

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from howsure._base.answer import Answer, Step
from howsure._base.arguments import chance, whole
from howsure._base.result import Frame, Result, frame, written
from howsure._base.words import count, doubt, elided, listed, percent, quoted, typed_percent
from howsure._read.past_runs import Order, Past, read_past
from howsure._read.reading import Sources
from howsure._read.tables import csv_text
from howsure._stats.binomial_sample import rate_limits
from howsure.sizing._samples.flaky_checks import MAX_RERUNS, stops_release

LUCK = 0.01  # the chance of taking flakes for a breakage: at the end, and again anywhere before
FIRST = 3  # tests to name
ASSUMED = (
    "A rate counts each run's first try. A test that failed in one run and passed in the next is "
    "taken to have flaked, though a commit may have broken and mended it. Where the reports show "
    "no retries, a retry is taken to fail as often as a first try."
)


@dataclass(frozen=True, eq=False)
class FlakeRates(Result):
    """How often each test of a suite fails for nothing.

    Attributes
    ----------
    runs : int or None
        The number of runs of the suite. It is None if only each test's totals were given.
    confidence : float
        How often each interval holds the true rate.
    """

    runs: int | None
    confidence: float
    _table: pd.DataFrame = field(repr=False)  # by id, with the tests to fix first at the top
    _flaked: list[set[str]] = field(repr=False)  # the tests that flaked in each run
    _notes: list[str] = field(repr=False)
    _reading: list[str] = field(repr=False)  # on the files, so it may quote output or a path

    def _with(self, status: str) -> list[str]:
        return [*self._table.index[self._table["status"] == status]]

    @property
    def flaky(self) -> list[str]:
        """The ids of the flaky tests, in the order in which to fix them."""
        return self._with("flaky")

    @property
    def broken(self) -> dict[str, str]:
        """The tests that now fail every time, each with the run in which that began."""
        return {test: str(self._table["since"][test]) for test in self._with("broken")}

    @property
    def flake_rate(self) -> float:
        """The chance that a healthy test, picked at random, fails: for `acceptance_rule`."""
        healthy = self._table["flake_rate"].drop(self._with("broken"))
        return float(healthy.mean()) if len(healthy) else 0.0

    def red_rate(self, *, retries: int = 0, fixed: Collection[str] = ()) -> float:
        """The share of runs that flakes turn red, with retries of each failure or tests fixed."""
        retries = whole("retries", retries)
        fixed = [fixed] if isinstance(fixed, str) else [*fixed]
        for test in fixed:
            if test not in self._table.index:
                raise ValueError(
                    f"fixed has {quoted(test)}, which is no test here; see to_frame()."
                )
        left = self._table.drop(fixed)
        left = left[left["flake_rate"] > 0]
        stays = left["again"] ** retries
        if self.runs is None:
            return float(1 - np.prod(1 - left["flake_rate"] * stays))
        clears = (1 - stays).to_dict()
        return 1 - sum(math.prod(clears.get(t, 1) for t in run) for run in self._flaked) / self.runs

    def retries(self) -> Frame:
        """For 0 to 3 retries: the runs still red, and how often a bug in half the runs gets by."""
        red = [self.red_rate(retries=n) for n in range(4)]
        return frame({"retries": range(4), "red": red, "miss": 1 - 0.5 ** np.arange(1, 5)})

    def reruns(self, sample: int | None = None, *, false_alarm: float = 0.05) -> int:
        """The fixed `reruns` that hold the false alarms of a `backtest` of a sample (or all).

        This uses each test's own rate, since a few bad tests cause most of the false alarms.
        """
        total, risk = len(self._table), chance("false_alarm", false_alarm)
        share = 1 if sample is None else whole("sample", sample, 1, total) / total
        rates = self._table["flake_rate"][self.flaky]
        for reruns in range(MAX_RERUNS + 1):
            if share * sum(stops_release(rate, rate, reruns) for rate in rates) <= risk:
                return reruns
        raise ValueError(
            f"No number of reruns holds false alarms to {typed_percent(risk)}; "
            f"first fix {listed(self.flaky[:FIRST])}."
        )

    @property
    def answer(self) -> Answer:
        table = self.to_frame().query("failures > 0").head(50)
        wrong = (
            f"Each interval misses the true rate at most {percent(doubt(self.confidence))} of the "
            f"time. A test that only flakes is called broken or mended at most {percent(2 * LUCK)} "
            "of the time, unless it never passed."
        )
        decision, risk = self._flakes() if self.flaky else self._no_flakes()
        return Answer(
            decision,
            risk,
            (*self._not_flakes(), *self._notes),
            self._first_fix(),
            question="Which tests are flaky?",
            details=table.round(4).to_string(index=False) if len(table) else "",
            assumptions=f"{ASSUMED} {wrong}",
            verbatim="\n".join(self._reading),
        )

    def _no_flakes(self) -> tuple[str, str]:
        """The decision and its risk, if no test flaked."""
        fewest = self._table["runs"].min()
        unseen = 1 - doubt(self.confidence) ** (1 / fewest)
        return (
            f"No flake was seen among {count(len(self._table), 'test')}.",
            f"With {count(fewest, 'run')}, a test that flakes in under {percent(unseen)} of runs "
            f"could go unseen ({typed_percent(self.confidence)} confidence).",
        )

    def _flakes(self) -> tuple[str, str]:
        """The decision and its risk, if some did."""
        flaked = (
            f"{len(self.flaky):,} of {count(len(self._table), 'test')} flaked, which turns the "
            "suite red for nothing in"
        )
        if self.runs is None:
            worst = percent(self._table["flake_rate"].max())
            return (
                f"{flaked} {percent(self.red_rate(), certain=False)} of runs.",
                f"That is if they fail independently; if all fail together, it is {worst}.",
            )
        red_runs = len([run for run in self._flaked if run])
        low, high = rate_limits(red_runs, self.runs, doubt(self.confidence) / 2)
        return (
            f"{flaked} {percent(self.red_rate())} of {count(self.runs, 'run')}.",
            f"With {typed_percent(self.confidence)} confidence, the true share is {percent(low)} "
            f"to {percent(high)}.",
        )

    def _first_fix(self) -> tuple[Step, ...]:
        first = self.flaky[:FIRST]
        if not first:
            return ()
        left = percent(self.red_rate(fixed=first), certain=False)
        return (Step(f"Fix {listed([*map(elided, first)])} first: that would have left {left}."),)

    def _not_flakes(self) -> list[str]:
        """A sentence for each other way in which tests failed."""
        since = [f"{elided(test)} (since {elided(run)})" for test, run in self.broken.items()]
        kinds = {
            "Broken, not flaky": since,
            "Failing lately, and too soon to say why": [*map(elided, self._with("unclear"))],
            "Broken for a while, and passing again": [*map(elided, self._with("mended"))],
        }
        return [f"{kind}: {listed(names, FIRST)}." for kind, names in kinds.items() if names]

    def to_frame(self) -> Frame:
        """A row for each test. `flake_rate` leaves out the runs in which it was broken."""
        return self._table.drop(columns="again").reset_index()

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """The table as CSV text, which is also saved if a path is given."""
        return written(csv_text(self.to_frame()), path)


def flake_rates(reports: Sources | pd.DataFrame, *, confidence: float = 0.95) -> FlakeRates:
    """Read the results of many runs of a suite, and find how often each test fails for nothing.

    Parameters
    ----------
    reports : path, open file, list of them, or DataFrame
        A file or a folder for each run, in any format that `conclude` reads; or the folder or
        pattern that holds those. Or one table, with the columns `run`, `id` and `outcome`, or
        with `id`, `runs` and `failures`. Runs are ordered by the reports' timestamps, and
        otherwise by the numbers in their names, or as you list them.
    confidence : float, default 0.95
        How often each interval must hold the true rate.

    Returns
    -------
    FlakeRates
        Its ``to_frame()`` has each test's `id`, `runs`, `failures`, `rate`, exact interval (`low`
        and `high`), and `status`.

    Notes
    -----
    A test is *flaky* if it failed and passed afterwards, and *steady* if it never failed. It is
    *broken* if it never passed, or has failed every try `since` some run for too long to be luck,
    and *mended* if such a stretch has ended and it has no other failure. It is *unclear* if it has
    not passed since its first failure, but that was too lately to tell. From totals alone, only a
    test that never passed is called broken.

    A stretch is too long if the same failures, in a random order, would give one at most 1% of the
    time: at the end of the history, or else anywhere before it. Its runs are left out of the test's
    `flake_rate`. Intervals are Clopper and Pearson's, and each holds on its own.

    Red runs are counted, so tests that fail together count once. From totals they are worked out as
    if tests failed independently. A retry is taken to fail as often as that test's retries did,
    with one more counted at its own rate. `reruns` takes the rates as true, and runs as
    independent, so expect more false alarms if an outage fails many tests at once.

    Examples
    --------
    >>> from howsure import sizing
    >>> from io import StringIO
    >>> rates = sizing.flake_rates(StringIO("id,runs,failures\\nlogin,40,3\\nsearch,40,0"))
    >>> rates.flaky, rates.flake_rate
    (['login'], 0.0375)
    """
    confidence = float(chance("confidence", confidence))
    past = read_past(reports)
    flaked = [set[str]() for _ in past.runs]
    rows = _from_runs(past, flaked) if past.runs else _from_totals(past)
    if max((row["runs"] for row in rows), default=0) < 2:
        raise ValueError("No test was run twice in these reports; give the results of many runs.")
    table = pd.DataFrame(rows).set_index("id")
    low, high = rate_limits(table["failures"], table["runs"], doubt(confidence) / 2)
    table.insert(2, "rate", table["failures"] / table["runs"])
    table.insert(3, "low", low)
    table.insert(4, "high", high)
    table = table.sort_values(["cost", "rate", "id"], ascending=[False, False, True])
    notes = []
    if past.runs and np.median([len(run) for _, run in past.runs]) < 0.6 * len(table):
        notes.append(
            "Most runs lack many of the tests. If they are parts of larger runs, put each run's "
            "files in a folder of its own: the whole suite is red more often than this."
        )
    table = table.drop(columns="cost")
    return FlakeRates(len(past.runs) or None, confidence, table, flaked, notes, past.notes)


def _from_totals(past: Past) -> list[dict[str, Any]]:
    rows = []
    for test, (failures, runs) in past.totals.items():
        status = "broken" if failures == runs else "flaky" if failures else "steady"
        rate = failures / runs if status == "flaky" else 0.0
        rows.append(
            {"id": test, "runs": runs, "failures": failures, "status": status}
            | {"since": "the first run" if status == "broken" else ""}
            | {"flake_rate": rate, "again": rate, "cost": rate}
        )
    return rows


def _from_runs(past: Past, flaked: list[set[str]]) -> list[dict[str, Any]]:
    """A row for each test. Its id is added to `flaked` for each run in which it did."""
    histories: dict[str, dict[int, list[bool]]] = defaultdict(dict)
    for number, (_, run) in enumerate(past.runs):
        for test, tries in run.items():
            histories[test][number] = tries
    rows = []
    for test, history in histories.items():
        numbers, failed = [*history], [n for n, tries in history.items() if tries[0]]
        red = [all(tries) for tries in history.values()]
        stretches = _stretches(red) if failed else []
        if failed and past.order != "known":
            _refuse_if_order_matters(test, red, past.order)
        left_out = {numbers[place] for stretch in stretches for place in stretch}
        flakes, since = [n for n in failed if n not in left_out], ""
        status = "flaky" if flakes else "mended" if stretches else "steady"
        if numbers[-1] in left_out:
            status, since = "broken", past.runs[numbers[stretches[-1][0]]][0]
        elif flakes and all(all(history[n]) for n in numbers if n >= flakes[0]):
            status, flakes = "unclear", []  # It has not passed since it first failed.
        for number in flakes:
            flaked[number].add(test)
        rate = len(flakes) / max(1, len(history) - len(left_out))
        retries = [again for n in flakes for again in history[n][1:]]
        rows.append(
            {"id": test, "runs": len(history), "failures": len(failed), "status": status}
            | {"since": since, "flake_rate": rate, "cost": len(flakes)}
            | {"again": (sum(retries) + rate) / (len(retries) + 1)}
        )
    return rows


def _refuse_if_order_matters(test: str, failed: list[bool], order: Order) -> None:
    """A test is broken if its failures all come last, and for that the order must be known."""
    others = [failed[::-1]] if order == "either way" else [sorted(failed), sorted(failed)[::-1]]
    if len({_ends_broken(each) for each in (failed, *others)}) > 1:
        mend = "give the table a timestamp column, or number its runs"
        if order == "unknown":
            mend = "number the files or folders, as in run-1, or list them oldest first"
        raise ValueError(
            f"Whether {quoted(test)} is broken depends on the order of the runs, and they have no "
            f"timestamps or numbers; {mend}."
        )


def _ends_broken(failed: list[bool]) -> bool:
    return any(stretch.stop == len(failed) for stretch in _stretches(failed))


def _stretches(failed: list[bool]) -> list[range]:
    """The rows of failures that are too long for luck, had the same failures come in any order."""
    runs, failures, start, found = len(failed), sum(failed), 0, []
    for failing, group in itertools.groupby(failed):
        stretch = range(start, start + len([*group]))
        start = stretch.stop
        if failing and len(stretch) > 1:
            luck = math.prod((failures - n) / (runs - n) for n in range(len(stretch)))
            places = 1 if stretch.stop == runs else runs - failures
            if places * luck <= LUCK or failures == runs:
                found.append(stretch)
    return found
