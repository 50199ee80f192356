"""The one loop that drives every search.

A resumed search starts afresh if a build's first rerun is on the other side, fails for another
reason, or differs in whether it can be tested. A noisy one does so if a build's old and new results
differ by Fisher's exact test, or if a build that was proved stops being a candidate.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from howsure._run.job import Job
from howsure._run.options import JobOptions
from howsure._run.progress import IN_NOTEBOOKS
from howsure.bisection._changes.search import ChangeSearch
from howsure.bisection._jobs.job_journal import kept
from howsure.bisection._jobs.records import Contents, finding, written
from howsure.bisection._noisy.sampling import Sampler
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.measure import Measure
from howsure.bisection._shared.reruns import false_alarm_after
from howsure.bisection._shared.steps import Searcher, Step


def drive(
    start: Searcher,
    measure: Any,
    options: JobOptions,
    *,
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
    refresh = bool(options.get("progress", IN_NOTEBOOKS))
    with kept(start, options, measured, if_noisy) as (job, search):
        job.resume(search.runs)
        # A flaky test contradicts earlier calls again and again, and must not stop all progress.
        may_restart = not search.restarts or search.next() is None
        resuming = search.runs > 0
        if resuming:
            search.resume()
        overtime = resuming and search.closing()  # whether it may go past the time limit
        warned = False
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
            _run(job, source, upcoming, resuming=resuming, refresh=refresh)
            resuming = False
        spent = bool(upcoming) or (isinstance(search, Sampler) and search.spent)
        search.journal = job.finish(done=not spent)
        if search.journal and not spent:
            job.journal.conclude(finding(search))
    return search


def _run(job: Job, source: Measure, upcoming: list[Step], *, resuming: bool, refresh: bool) -> None:
    """Keep any wager, and only then make the run."""
    search = source.search
    if not job.bar.disable:
        doing = f"{search.status()}; testing {search.history.name(upcoming[-1].tested)}"
        job.bar.set_description_str(doing, refresh=refresh)
    for blank in upcoming:
        step = source.made(blank)
        search.record(replace(step, resumes=resuming and blank is upcoming[0]))
        job.journal.append(written(search.steps[-1]))
        job.bar.update(step.runs)
    failed = step.note and (step.outcome is False or step.outcome is None)
    job.saw(f"{step.note}.{step.tail(12)}" if failed else None)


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
    return Contents.of(job.journal.details, job.journal.records, start.history).search(start)
