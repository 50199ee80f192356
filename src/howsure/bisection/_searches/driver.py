"""The one loop that drives every search, and the journal from which one resumes or reopens."""

import contextlib
import importlib
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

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
from howsure.bisection._searches.sampling import Sampler
from howsure.bisection._searches.steps import Searcher, Step, outcome_of

KIND = "bisection"
SEARCHES: dict[str, type[Searcher]] = {
    "plain": Search,
    "noisy": NoisySearch,
    "changes": ChangeSearch,
}
_ALWAYS = "build", "outcome", "ran", "reference", "note", "output", "unit"
_STORED = {  # a step's keys in the journal, and its attributes
    key: key for key in (*_ALWAYS, "read", "wager", "paired", "outside")
}
S = TypeVar("S", bound=Searcher)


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

    def steps(self, build: int) -> Iterator[Step]:
        """One step; or a wager and, once it is kept, the build and a parent in a coin's order."""
        if not ((opening := self.search.opening()) and opening.wager):
            yield self.step(build)
            return
        yield opening
        coin = random.Random(f"{self.search.settings['seed']} pair {len(self.search.steps)}")
        order = [opening.build, opening.wager["parent"]]
        for each in order if coin.random() < 0.5 else reversed(order):
            place, outside = (0, each) if isinstance(each, str) else (each, "")
            yield (step := replace(self.afresh(place, outside), paired=True, outside=outside))
            if step.outcome is None:
                return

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
    search: S,
    measure: Any,
    *,
    journal: JournalOption = None,
    progress: bool = False,
    max_seconds: float | None = None,
    recipe: Mapping[str, Any] | None = None,
) -> S:
    """Run what the search asks for until it is over. `recipe` is how its commands are run."""
    source = measure if isinstance(measure, Measure) else Measure(search, measure)
    search.job = recipe or {}
    measured = search.job.get("command", measure)
    with kept(search, journal, progress, [measured], max_seconds) as job:
        job.resume(search.runs)
        while (build := search.next()) is not None and not job.spent():
            if not job.bar.disable:
                doing = f"{search.status()}; testing {search.history.name(build)}"
                job.bar.set_description_str(doing, refresh=bool(progress))
            for step in source.steps(build):
                search.record(step)
                keep(job.journal, search.steps[-1])
                job.bar.update(step.runs)
                failed = step.note and (step.outcome is False or step.outcome is None)
                if step.ran:
                    job.saw(f"{step.note}.{Run(0, step.output, '').tail()}" if failed else None)
        spent = build is not None or (isinstance(search, Sampler) and search.spent)
        search.journal = job.finish(done=not spent)
    return search


@contextlib.contextmanager
def kept(
    search: Searcher,
    journal: JournalOption,
    progress: bool = False,
    measured: Sequence[Any] = (),
    max_seconds: float | None = None,
) -> Iterator[Job]:
    """Start the job, and bring the search up to date with the runs that its journal holds.

    What decides the meaning of a result is part of the job. Settings such as the budget are not,
    so a search can be resumed with more.
    """
    identity = dict(search.job)
    if journal:  # A long history is slow to write out.
        identity = {
            "search": next(name for name, kind in SEARCHES.items() if isinstance(search, kind)),
            "history": search.history.stored(),
            "known": [[step.build, step.outcome] for step in search.steps],
            "interleave": search.settings.get("interleave", False),
            "noisy": search.settings.get("noisy", isinstance(search, NoisySearch)),
        } | identity
    known = list(search.steps)

    def answer(runs: Journal, path: Path | None) -> Result:
        # From the journal, since an interrupt may have come while the search took in a step.
        so_far = search.replayed([*known, *_contents(runs, search.history)[1]])
        so_far.journal = path
        return importlib.import_module("howsure.bisection._reopen").finding(so_far)  # type: ignore[no-any-return]

    with started(
        KIND,
        identity,
        search.settings,
        answer=answer,
        journal=journal,
        progress=progress,
        measured=measured,
        max_seconds=max_seconds,
    ) as job:
        with _readable(job.path):
            settings, steps = _contents(job.journal, search.history)
            for step in steps:
                search.record(step)
        if settings != search.settings:
            job.journal.append({"settings": search.settings})
        yield job


def keep(journal: Journal, step: Step | None) -> None:
    """Add a step to the journal; None undoes the last."""
    record = {key: getattr(step, name) for key, name in _STORED.items() if step}
    journal.append({k: v for k, v in record.items() if v or k in _ALWAYS} or {"undo": True})


def reopened(path: PathLike) -> Searcher:
    """A search, finished or not, from its journal alone."""
    journal = journals.read(path, KIND)
    with _readable(path):
        history = restored(journal.job["history"])
        settings, steps = _contents(journal, history)
        search = SEARCHES[journal.job["search"]](history, **settings)
        known = [Step(build, outcome, ran=False) for build, outcome in journal.job["known"]]
        search.job, search.journal = journal.job, Path(path)
        return search.replayed([*known, *steps])


def _contents(journal: Journal, history: History) -> tuple[dict[str, Any], list[Step]]:
    """The latest settings, and the steps that were not undone."""
    settings, steps = journal.details, list[Step]()
    for record in journal.records:
        if "settings" in record:
            settings = record["settings"]
        elif "undo" in record:
            steps.pop()
        else:
            build = whole("build", record["build"], 0, history.last)
            step = Step(**{_STORED[key]: value for key, value in record.items()})
            steps.append(replace(step, build=build))
    return settings, steps


@contextlib.contextmanager
def _readable(path: PathLike | None) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The journal {path} has a record that does not fit: {error}") from None
