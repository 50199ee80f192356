"""The one loop that drives every search, and the journal from which one resumes or reopens."""

import contextlib
import importlib
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from howsure._base.arguments import function_of, whole
from howsure._base.result import Result
from howsure._run import journal as journals
from howsure._run.commands import Run
from howsure._run.job import Job, JournalOption, started
from howsure._run.journal import Journal, PathLike
from howsure.bisection._searches.changes import ChangeSearch
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import History, restored
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.reruns import false_alarm_after
from howsure.bisection._searches.sampling import Sampler
from howsure.bisection._searches.steps import Searcher, Step, outcome_of

KIND = "bisection"
SEARCHES: dict[str, type[Searcher]] = {
    "plain": Search,
    "noisy": NoisySearch,
    "changes": ChangeSearch,
}
_ALWAYS = "build", "outcome", "ran", "reference", "note", "output", "unit"
_IF_SET = "read", "wager", "paired", "outside", "rerun", "parents", "resumes"


class Measure:
    """Gets a search its results, from a user's function."""

    def __init__(self, search: Searcher, function: Callable[[Any], Any]) -> None:
        self.search, self._function = search, function_of("measure", function, "a build")

    def prepare(self, build: int) -> Step | None:
        """Get a build ready to run; a skip if that fails."""
        return None

    def run(self, build: int, *, reference: bool = False) -> Step:
        history = self.search.history
        value = self._function(history.builds[build])
        return Step(build, outcome_of(history.name(build), value, self.search.example))

    def made(self, blank: Step) -> Step:
        """The run that the search asked for, with its result."""
        if not (blank.paired or blank.rerun):
            return self.step(blank.build)
        return replace(
            self.afresh(blank.build, blank.outside),
            outside=blank.outside,
            paired=blank.paired,
            rerun=blank.rerun,
            parents=blank.parents,
        )

    def afresh(self, build: int, outside: str) -> Step:
        """A step that keeps nothing from the one before, of this build or else of `outside`."""
        return self.step(build)

    def step(self, build: int) -> Step:
        """One result and, if the search interleaves, the oldest build's, in an order by coin."""
        settings = self.search.settings
        if skip := self.prepare(build):
            return skip
        if not settings.get("interleave"):
            return self.run(build)
        runs: dict[bool, Step] = {}
        heads = random.Random(f"{settings['seed']} {len(self.search.steps)}").random() < 0.5
        for reference in heads, not heads:
            runs[reference] = self.run(0 if reference else build, reference=reference)
            if runs[reference].outcome is None:
                return runs[reference]
        output = f"{runs[False].output}\nThe reference printed:\n{runs[True].output}"
        return replace(
            runs[False], reference=runs[True].outcome, output=output if runs[True].note else ""
        )


def drive(
    start: Searcher,
    measure: Any,
    *,
    journal: JournalOption = None,
    progress: bool = False,
    max_seconds: float | None = None,
    recipe: Mapping[str, Any] | None = None,
    if_noisy: Mapping[str, Any] | None = None,
) -> Searcher:
    """Run what a search asks for, and return it as it then stands.

    `recipe` is how its commands are run. With `if_noisy`, results that do not repeat hand it over
    to a noisy search with these settings. See "Resuming" in docs/bisection-methods.md.
    """
    source = measure if isinstance(measure, Measure) else Measure(start, measure)
    start.job = recipe or {}
    measured = [start.job[key] for key in ("command", "setup") if start.job.get(key)] or [measure]
    with kept(start, journal, progress, measured, max_seconds, if_noisy) as (job, search):
        job.resume(search.runs)
        # A flaky test contradicts earlier calls again and again, and must not stop all progress.
        may_restart = not search.restarts or search.next() is None
        resuming = search.runs > 0
        if resuming:
            search.resume()
        overtime, warned = resuming and search.closing(), False
        while True:
            upcoming = search.upcoming()
            if search.contradicted and (may_restart or _gave_up(search)):
                job.say("Reruns contradict the earlier runs, so the search starts afresh.")
                search = _after(job, start, {"afresh": True})
                resuming = overtime = False
                continue
            if not upcoming and if_noisy is not None and _showed_noise(search):
                job.say("Results do not repeat, so the search goes on as a noisy one.")
                search = _after(job, start, {"noisy": _noisy_settings(start, if_noisy)})
                may_restart = overtime = False
                continue
            overtime = overtime and search.closing()
            in_pair = isinstance(search, Sampler) and search.proof.owed()
            if not upcoming or (job.spent() and not (overtime or in_pair)):
                break
            if overtime and job.spent() and not warned:
                job.say("The time is up, but the last runs must come from one call, so they go on.")
                warned = True
            source.search = search
            _run(job, source, upcoming, resuming=resuming, refresh=bool(progress))
            resuming = False
        spent = bool(upcoming) or (isinstance(search, Sampler) and search.spent)
        search.journal = job.finish(done=not spent)
    return search


def _run(job: Job, source: Measure, upcoming: list[Step], *, resuming: bool, refresh: bool) -> None:
    """Keep any wager, and only then make the run."""
    search = source.search
    if not job.bar.disable:
        doing = f"{search.status()}; testing {search.history.name(upcoming[-1].tested)}"
        job.bar.set_description_str(doing, refresh=refresh)
    for blank in upcoming:
        step = blank if blank.wager else source.made(blank)
        search.record(replace(step, resumes=resuming and blank is upcoming[0]))
        job.journal.append(written(search.steps[-1]))
        job.bar.update(step.runs)
    failed = step.note and (step.outcome is False or step.outcome is None)
    job.saw(f"{step.note}.{Run(0, step.output, '').tail()}" if failed else None)


def _gave_up(search: Searcher) -> bool:
    """Whether a noisy search has ended with no proof, and so with an answer from all its runs."""
    if not (isinstance(search, Sampler) and search.noisy):
        return False
    return search.wanted() is None and not search.proved


def _showed_noise(search: Searcher) -> bool:
    """Whether a confirmation failed. A parent outside the range may just have another result."""
    if not isinstance(search, Search | ChangeSearch) or not search.reruns.confirm:
        return False
    dissent = search.reruns.dissent
    if dissent is None:
        return False
    return not dissent.outside or search.reruns.results[dissent.outside] > 1


def _noisy_settings(start: Searcher, given: Mapping[str, Any]) -> dict[str, Any]:
    confirm = start.settings["confirm"]
    settings = {**given, "seed": start.settings["seed"], "after_reruns": confirm}
    if isinstance(start, ChangeSearch):
        settings |= {"noisy": True, "survey": start.settings["survey"]}
    return settings | {"false_alarm": false_alarm_after(confirm)}


def _after(job: Job, start: Searcher, record: dict[str, Any]) -> Searcher:
    job.journal.append(record)
    return _contents(job.journal, start.history).search(start)


@contextlib.contextmanager
def kept(
    start: Searcher,
    journal: JournalOption,
    progress: bool = False,
    measured: Sequence[Any] = (),
    max_seconds: float | None = None,
    if_noisy: Mapping[str, Any] | None = None,
) -> Iterator[tuple[Job, Searcher]]:
    """Start the job, and give the search after the runs that its journal holds.

    What decides the meaning of a result is part of the job. Settings such as the budget are not,
    so a search can be resumed with more.
    """
    identity = dict(start.job)
    if journal:  # A long history is slow to write out.
        identity = {
            "search": next(name for name, kind in SEARCHES.items() if isinstance(start, kind)),
            "history": start.history.stored(),
            "known": [[step.build, step.outcome] for step in start.steps],
            "interleave": start.settings.get("interleave", False),
            "noisy": start.settings.get("noisy", False),
        } | identity
    earlier = 0  # records

    def answer(runs: Journal, path: Path | None) -> Result:
        # From the journal, since an interrupt may have come while the search took in a step.
        so_far = _contents(runs, start.history).search(start)
        so_far.journal = path
        if len(runs.records) == earlier:
            so_far.resume()
        return importlib.import_module("howsure.bisection._reopen").finding(so_far)  # type: ignore[no-any-return]

    with started(
        KIND,
        identity,
        start.settings,
        {"journal": journal, "progress": progress, "max_seconds": max_seconds},
        answer=answer,
        measured=measured,
        pinned=True,
    ) as job:
        with _readable(job.path):
            contents = _contents(job.journal, start.history)
            changes = []
            if contents.settings != start.settings:
                changes.append({"settings": start.settings})
            if contents.noisy and if_noisy is not None:  # Its budget may have been raised.
                contents.noisy = {**contents.noisy, **if_noisy}
                changes.append({"noisy": contents.noisy})
            search = contents.search(start)
        for record in changes:
            job.journal.append(record)
        earlier = len(job.journal.records)
        yield job, search


def written(step: Step) -> dict[str, Any]:
    """A step as a record."""
    record = {key: getattr(step, key) for key in _ALWAYS}
    return record | {key: getattr(step, key) for key in _IF_SET if getattr(step, key)}


def reopened(path: PathLike) -> Searcher:
    """A search, finished or not, from its journal alone."""
    journal = journals.read(path, KIND)
    with _readable(path):
        history = restored(journal.job["history"])
        contents = _contents(journal, history)
        settings = dict(contents.settings)
        if "confidence" in settings:  # as the first release wrote it
            settings["probability"] = settings.pop("confidence")
        start = SEARCHES[journal.job["search"]](history, **settings)
        start.job, start.journal = journal.job, Path(path)
        for build, outcome in journal.job["known"]:
            start.record(Step(build, outcome, ran=False))
        return contents.search(start)


@dataclass
class _Contents:
    """What a journal's records come to."""

    settings: dict[str, Any]  # the latest
    steps: list[Step] = field(default_factory=list)  # those that were not undone or dropped
    noisy: dict[str, Any] | None = None  # the settings of a noisy search that took over
    restarts: int = 0

    def search(self, start: Searcher) -> Searcher:
        """The search after these steps. `start` has only what was known beforehand."""
        search = start
        if self.noisy:
            kind = ChangeSearch if isinstance(start, ChangeSearch) else NoisySearch
            search = kind(start.history, **self.noisy)
            search.job, search.journal = start.job, start.journal
        search = search.replayed([*start.steps, *self.steps])
        search.restarts = self.restarts
        return search


def _contents(journal: Journal, history: History) -> _Contents:
    contents = _Contents(journal.details)
    for record in journal.records:
        if "settings" in record:
            contents.settings = record["settings"]
        elif "noisy" in record:
            contents.noisy = record["noisy"]
        elif "afresh" in record:
            contents = _Contents(contents.settings, restarts=contents.restarts + 1)
        elif "undo" in record:
            contents.steps.pop()
        else:
            build = whole("build", record["build"], 0, history.last)
            contents.steps.append(replace(Step(**record), build=build))
    return contents


@contextlib.contextmanager
def _readable(path: PathLike | None) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The journal {path} has a record that does not fit: {error}") from None
