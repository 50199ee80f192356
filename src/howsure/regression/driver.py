"""The one loop that drives a trial, and the result that it leaves."""

import hashlib
import json
import math
import os
import secrets
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from howsure.arguments import seed_or_new, time_limit, whole
from howsure.regression.comparison import Change, Comparison
from howsure.regression.effect import median_interval, relative
from howsure.regression.trial import Rules, Trial
from howsure.regression.versions import Function, Program, Version, run_pair
from howsure.running import commands, executors, journal
from howsure.running.commands import Command, RunError
from howsure.running.journal import Journal, PathLike
from howsure.running.progress import progress_bar
from howsure.words import count, how_often, listed, quoted, typed_percent

KIND = "comparison"
IN_FLIGHT = max(8, 2 * (os.cpu_count() or 1))  # pairs handed to an executor at a time


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword options of every live comparison; docs/regression.md describes each."""

    false_alarm: float = 1e-10
    k: float = 0.05
    min_effect: float = 0
    seed: int | None = None
    higher_is_better: Collection[str] = ()
    max_runs: int | None = None
    max_seconds: float | None = None
    timeout: float | None = 600
    metric: bool = False
    executor: Executor | None = None
    journal: PathLike | bool | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        Rules.checked(self.false_alarm, self.k, self.min_effect)
        settle = partial(object.__setattr__, self)
        settle("seed", seed_or_new(self.seed, 2**48))  # far more seeds than 1 / false_alarm
        if self.max_runs is not None:
            settle("max_runs", whole("max_runs", self.max_runs, 2))
        for name in "max_seconds", "timeout":
            settle(name, time_limit(name, getattr(self, name)))
        if isinstance(self.higher_is_better, str):
            settle("higher_is_better", [self.higher_is_better])


def compare(
    old: Callable[[], Any] | Command,
    new: Callable[[], Any] | Command,
    *,
    false_alarm: float = 1e-10,
    k: float = 0.05,
    min_effect: float = 0,
    seed: int | None = None,
    **options: Any,
) -> Comparison:
    """Run two functions or two commands in random order until each value has its verdict.

    A function returns a number (named "value") or a mapping from name to number. A command's
    values are those it tracks; else the time it takes or, with `metric`, its last number.
    If the version does not matter, a value is said to change with chance `false_alarm` at most.

    >>> compare(lambda: 100, lambda: 110).verdicts
    {'value': 'increase'}
    """
    chosen = Options(false_alarm=false_alarm, k=k, min_effect=min_effect, seed=seed, **options)
    versions: dict[str, Version] = {}
    job: dict[str, Any] = {}
    for name, given in ("old", old), ("new", new):
        if callable(given):
            versions[name], job[name] = Function(given), getattr(given, "__name__", name)
        else:
            words = commands.checked(name, given)
            versions[name] = Program(words, dict(os.environ), chosen.timeout, chosen.metric)
            job[name] = commands.as_text(words)
    return drive(versions, job, {"names": dict(job)}, chosen)


def drive(
    versions: Mapping[str, Version], job: dict[str, Any], details: dict[str, Any], options: Options
) -> Comparison:
    """Run or resume a trial. `job` is what must be the same for earlier runs to count."""
    rules = Rules.checked(options.false_alarm, options.k, options.min_effect)
    job = {**job, **asdict(rules), "metric": options.metric}
    job["higher_is_better"] = sorted(options.higher_is_better)
    path = _unfinished(job) if options.journal is True else options.journal or None
    most = (options.max_runs or math.ceil(200 / rules.k)) // 2
    executor = executors.checked(options.executor)
    deadline = time.monotonic() + (options.max_seconds or math.inf)
    with journal.opened(path, KIND, job, details | {"seed": options.seed}) as kept:
        trial = _replay(kept)
        earlier = 2 * trial.pairs
        if options.progress and trial.pairs:
            print(f"Resuming the {2 * trial.pairs:,} runs in {path}", file=sys.stderr)
        ahead = 1 if executor is None else IN_FLIGHT
        group, started = secrets.token_hex(8), trial.pairs
        tasks, early = deque[int](), dict[int, Any]()

        def going() -> bool:
            return not trial.done and trial.pairs < most and time.monotonic() < deadline

        def top_up() -> None:
            nonlocal started
            while going() and started < min(most, trial.pairs + ahead):
                tasks.append(started)
                started += 1

        def call(number: int) -> Callable[[], Any]:
            return partial(
                run_pair, versions, kept.details["seed"], number, trial.skippable(), group
            )

        def record(number: int, pair: Any) -> None:
            """Pairs count in the order that they were started, which their values cannot sway."""
            if pair is None:
                raise RunError("The workers of a pair of runs kept dying.")
            early[number] = pair
            while trial.pairs in early and not trial.done:
                kept.append(early.pop(trial.pairs))
                trial.record(kept.records[-1])
                bar.update(2)
            tracked = {*trial.seen["old"], *trial.seen["new"]}
            if tracked and (unknown := set(options.higher_is_better) - tracked):
                raise ValueError(f"higher_is_better names {min(unknown)!r}, which is not tracked.")
            settled = sum(value.settled for value in trial.values.values())
            bar.set_description(f"{settled} of {len(trial.values)} values settled", False)
            top_up()

        top_up()
        with progress_bar(options.progress, earlier) as bar:
            try:
                executors.work(executor, tasks, call, record, None, group)
            except KeyboardInterrupt as interrupt:
                if path:
                    interrupt.add_note(f"The runs so far are in {path}; the same call resumes.")
                raise
    if options.journal is True and path:  # Finished, so the same job starts afresh next time.
        name = f"comparison-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
        path = Path(path).rename(Path(path).with_name(name))
    found = result(trial, kept.details, path)
    reused = [f"{earlier:,} of the runs are from an earlier call, kept in the journal."]
    return replace(found, _caveats=(*found._caveats, *reused * (earlier > 0)))


def _unfinished(job: Mapping[str, Any]) -> Path:
    key = hashlib.sha256(json.dumps([job, os.getcwd()], sort_keys=True).encode()).hexdigest()
    return user_cache_path("howsure") / f"unfinished-{key[:16]}.jsonl"


def load(path: PathLike) -> Comparison:
    """Reopen a comparison from its journal, finished or not."""
    kept = journal.read(path, KIND)
    return result(_replay(kept), kept.details, path)


def _replay(kept: Journal) -> Trial:
    job = kept.job
    rules = Rules.checked(job["false_alarm"], job["k"], job["min_effect"])
    trial = Trial(rules, higher=set(job["higher_is_better"]))
    for record in kept.records:
        trial.record(record)
    return trial


def result(trial: Trial, details: Mapping[str, Any], path: PathLike | None = None) -> Comparison:
    """The trial so far, frozen."""
    rules, compared = trial.rules, len(trial.values)
    changes = tuple(_change(trial, name) for name in trial.seen["new"] | trial.seen["old"])
    verdicts = {change.verdict for change in changes}
    rate = how_often(rules.false_alarm, bound=True, of="comparison")
    caveat = (
        f"This took {count(2 * trial.pairs, 'run')}. An unchanged value is said to change {rate}"
    )
    if compared > 1:
        rate = how_often(min(1, compared * rules.false_alarm), bound=True, of="comparison")
        caveat += f", and any of {compared:,} {rate}"
    caveats = [caveat + "."]
    if "no change" in verdicts:
        beyond = f", once {typed_percent(rules.min_effect)} is taken off it," * bool(
            rules.min_effect
        )
        caveats.append(
            f"“No change” means that a change as clear as k = {rules.k:g}{beyond} would have shown "
            "at least 95% of the time; a smaller one may still be there."
        )
    if trial.gaps:
        names = listed([*map(quoted, trial.gaps)], 3)
        caveats.append(f"Some runs lacked {names}; only pairs in which both had it were compared.")
    if "warning" in details:
        caveats.append(details["warning"])
    if "inconclusive" in verdicts:
        caveats.append("The trial stopped early; allow it more runs or more time.")
    return Comparison(
        details["names"]["old"],
        details["names"]["new"],
        2 * trial.pairs,
        rules.false_alarm,
        details["seed"],
        Path(path) if path else None,
        changes,
        tuple(caveats),
    )


def _change(trial: Trial, name: str) -> Change:
    higher = name in trial.higher
    change = Change(name, trial.units.get(name, ""), "inconclusive", higher)
    if name not in trial.seen["old"]:
        return replace(change, verdict="added", new=trial.seen["new"][name])
    if name not in trial.seen["new"]:
        return replace(change, verdict="removed", old=trial.seen["old"][name])
    value = trial.values[name]
    if not value.pairs:
        return change
    old, new = zip(*value.pairs, strict=True)
    middle, low, high = median_interval([relative(*pair) for pair in value.pairs])
    positive = min(*old, *new) > 0
    return replace(
        change,
        verdict=value.verdict(higher),
        old=statistics.median(old),
        new=statistics.median(new),
        change=middle,
        low=low,
        high=high,
        p_value=min(1, 2 * math.exp(-max(value.up.peak, value.down.peak))),
        difference=None if positive else median_interval([b - a for a, b in value.pairs]),
        samples=(old, new),
        evidence=(tuple(value.up.evidence), tuple(value.down.evidence)),
    )
