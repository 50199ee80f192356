"""The journal from which a search resumes, or is reopened."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from howsure._run import cache
from howsure._run import journal as journals
from howsure._run.job import Job, started
from howsure._run.journal import Journal
from howsure._run.options import JobOptions, PathLike
from howsure._run.reopening import reopened
from howsure.bisection._jobs.records import SEARCHES, Contents, Finding, finding
from howsure.bisection._shared.builds import restored
from howsure.bisection._shared.steps import Searcher, Step

KIND = "bisection"


@contextlib.contextmanager
def kept(
    start: Searcher,
    options: JobOptions,
    measured: Sequence[Any] = (),
    if_noisy: Mapping[str, Any] | None = None,
) -> Iterator[tuple[Job, Searcher]]:
    """Start the job, and give the search after the runs that its journal holds.

    What decides the meaning of a result is part of the job. Settings such as the budget are not,
    so a search can be resumed with more.
    """
    identity = dict(start.job)
    if options.get("journal"):  # A long history is slow to write out.
        identity = {
            "search": next(name for name, kind in SEARCHES.items() if isinstance(start, kind)),
            "history": start.history.stored(),
            "known": [[step.build, step.outcome] for step in start.steps],
            "interleave": start.settings.get("interleave", False),
            "noisy": start.settings.get("noisy", False),
        } | identity
    earlier = 0  # records

    def answer(runs: Journal, path: Path | None) -> Finding:
        # From the journal, since an interrupt may have come while the search took in a step.
        so_far = Contents.of(runs.details, runs.records, start.history).search(start)
        so_far.journal = path
        if len(runs.records) == earlier:
            so_far.resume()
        return finding(so_far)

    with started(
        KIND, identity, start.settings, options, answer=answer, measured=measured, pinned=True
    ) as job:
        with _readable(job.path):
            contents = Contents.of(job.journal.details, job.journal.records, start.history)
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


def load(path: PathLike | None = None) -> Finding:
    """Reopen a search, finished or not, from its journal alone.

    Nothing is run. To go on with an unfinished search, repeat the call that started it.

    Parameters
    ----------
    path : path, optional
        The journal. A result's ``.journal`` says where it is. By default the newest in your cache
        folder, where the ``howsure`` command keeps its own; a line then says which job it is.

    Returns
    -------
    Trace, NoisyTrace or Changes
        The search as it stands, as the kind of result that it first gave. Builds that are neither
        numbers nor text come back as their text.

    Examples
    --------
    >>> import tempfile
    >>> from howsure import bisection
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = f"{folder}/search.jsonl"
    ...     trace = bisection.bisect(range(100), lambda build: build < 70, journal=path)
    ...     bisection.load(path).culprit
    70
    """
    if path is None:
        path = cache.newest(KIND, empty=False)  # A search by hand starts one as it is shown.
    return reopened(journals.read(path, KIND), path, _replayed)


def _replayed(journal: Journal, path: Path) -> Finding:
    with _readable(path):
        history = restored(journal.job["history"])
        contents = Contents.of(journal.details, journal.records, history)
        start = SEARCHES[journal.job["search"]](history, **contents.settings)
        start.job, start.journal = journal.job, path
        for build, outcome in journal.job["known"]:
            start.record(Step(build, outcome, ran=False))
        search = contents.search(start)
    return finding(search)


@contextlib.contextmanager
def _readable(path: PathLike | None) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The journal {path} has a record that does not fit: {error}") from None
