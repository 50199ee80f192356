"""The one loop that drives a trial, and the result that it leaves."""

import contextlib
import hashlib
import json
import math
import os
import secrets
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Mapping
from concurrent.futures import Executor, Future, wait
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from tqdm import tqdm

from howsure.arguments import not_negative, whole
from howsure.regression.comparison import Change, Comparison
from howsure.regression.effect import median_interval, relative
from howsure.regression.trial import Rules, Trial
from howsure.regression.versions import Function, Program, Version, run_pair
from howsure.running import commands, journal
from howsure.running.commands import Command
from howsure.running.journal import Journal, PathLike
from howsure.words import count, how_often, typed_percent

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
        for name in "seed", "max_runs":
            if getattr(self, name) is not None:
                object.__setattr__(
                    self, name, whole(name, getattr(self, name), 2 * (name != "seed"))
                )
        for name in "max_seconds", "timeout":
            if getattr(self, name) is not None and not not_negative(name, getattr(self, name)):
                raise ValueError(f"{name} is 0; give a number of seconds, or None for no limit.")
        if isinstance(self.higher_is_better, str):
            object.__setattr__(self, "higher_is_better", [self.higher_is_better])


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
    return drive(versions, job, {"old": job["old"], "new": job["new"]}, chosen)


def drive(
    versions: Mapping[str, Version], job: dict[str, Any], names: dict[str, str], options: Options
) -> Comparison:
    """Run or resume a trial. `job` is what must be the same for earlier runs to count."""
    rules = Rules.checked(options.false_alarm, options.k, options.min_effect)
    job = {**job, **asdict(rules), "metric": options.metric}
    job["higher_is_better"] = sorted(options.higher_is_better)
    path = _unfinished(job) if options.journal is True else options.journal or None
    seed = secrets.randbits(48) if options.seed is None else options.seed
    most = (options.max_runs or math.ceil(200 / rules.k)) // 2
    deadline = time.monotonic() + (options.max_seconds or math.inf)
    with journal.opened(path, KIND, job, {"names": names, "seed": seed}) as kept:
        trial = _replay(kept)
        if options.progress and trial.pairs:
            tqdm.write(f"Resuming the {2 * trial.pairs:,} runs in {path}", file=sys.stderr)
        pairs = _pairs(versions, kept.details["seed"], trial, most, options.executor)
        bar = tqdm(initial=2 * trial.pairs, unit=" runs", disable=not options.progress, leave=False)
        with contextlib.closing(pairs), bar:
            while not trial.done and trial.pairs < most and time.monotonic() < deadline:
                kept.append(record := next(pairs))
                trial.record(record)
                if unknown := set(options.higher_is_better) - {
                    *trial.seen["old"],
                    *trial.seen["new"],
                }:
                    raise ValueError(
                        f"higher_is_better names {min(unknown)!r}, which is not tracked."
                    )
                settled = sum(value.settled for value in trial.values.values())
                bar.set_description(f"{settled} of {len(trial.values)} values settled", False)
                bar.update(2)
    if options.journal is True and path:  # Finished, so the same job starts afresh next time.
        name = f"comparison-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
        path = Path(path).rename(Path(path).with_name(name))
    return result(trial, kept.details, path)


def _unfinished(job: Mapping[str, Any]) -> Path:
    key = hashlib.sha256(json.dumps([job, os.getcwd()], sort_keys=True).encode()).hexdigest()
    return user_cache_path("howsure") / f"unfinished-{key[:16]}.jsonl"


def _pairs(
    versions: Mapping[str, Version], seed: int, trial: Trial, most: int, executor: Executor | None
) -> Generator[dict[str, Any], None, None]:
    """Pairs of runs in the order that they were started, which their values cannot sway."""
    job = secrets.token_hex(8)
    while executor is None:
        yield run_pair(versions, seed, trial.pairs, trial.skippable(), job)
    flying: deque[Future[dict[str, Any]]] = deque()
    try:
        while True:
            for number in range(trial.pairs + len(flying), min(most, trial.pairs + IN_FLIGHT)):
                skip = trial.skippable()
                flying.append(executor.submit(run_pair, versions, seed, number, skip, job))
            record = flying[0].result()
            flying.popleft()
            yield record
    finally:
        busy = {future for future in flying if not future.cancel()}
        while busy:
            commands.end_group(job)
            busy = wait(busy, timeout=0.05).not_done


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
        beyond = f" beyond {typed_percent(rules.min_effect)}" if rules.min_effect else ""
        caveats.append(
            f"“No change” means that a change{beyond} as clear as k = {rules.k:g} would have shown "
            "at least 95% of the time; a smaller one may still be there."
        )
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
