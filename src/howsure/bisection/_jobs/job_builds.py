"""The searches of any list of builds, which a function tests."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Unpack

from howsure._base.arguments import seed_or_new
from howsure._run.options import JobOptions, check_names
from howsure.bisection._changes.result import Changes
from howsure.bisection._changes.search import ChangeSearch
from howsure.bisection._jobs.job import drive
from howsure.bisection._noisy.result import NoisyTrace
from howsure.bisection._noisy.sampling import FALSE_ALARM, MAX_RUNS
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._plain.result import Trace
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.reruns import CONFIRM
from howsure.bisection._shared.steps import record_known


def bisect(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    fulcrum: float | None = None,
    known: Mapping[Any, Any] | None = None,
    confirm: int = CONFIRM,
    seed: int | None = None,
    **options: Unpack[JobOptions],
) -> Trace:
    """Find the build that changed a result, by halving the range of suspects.

    The culprit is the first build whose result is like the newest build's. The change may go either
    way, so this finds a fix as well as a break. Reruns then confirm the culprit. If they disagree,
    none is named: use `bisect_noisy`. If there may be several changes, use `find_changes`.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included. There may be up to ten million.
    measure : callable
        Tests one build. ``measure(build)`` returns True (it passed), False (it failed), a number
        (its score), or None (it cannot be tested).
    fulcrum : float, optional
        The score that parts changed builds from unchanged ones, such as your baseline. By default
        it is halfway between the scores of the two ends. A score exactly on it counts as unchanged,
        unless it is the newest build's score.
    known : mapping, optional
        Results that you already have, by build. They are run again only to confirm the answer. The
        search always needs both ends, and runs any end that is not known.
    confirm : int, default 3
        How many times to rerun the culprit and its parent, or else two ends that do not differ. If
        a rerun lands on the wrong side, no culprit is named. With 3, a flaky test gets an innocent
        build through at most 1 time in 64. Give 0 if builds cost too much and results repeat.
    seed : int, optional
        Seeds the coin that orders the reruns. By default a new seed is drawn.
    **options
        `howsure.JobOptions`: ``journal``, ``progress`` and ``max_seconds``. By default there is no
        journal, and only a slow search in a notebook shows progress. A resumed search reruns what
        its answer rests on, and starts afresh if that differs. A call that has only the
        confirmation or the proof left goes past ``max_seconds``.

    Returns
    -------
    Trace
        Print it for the answer in words. ``.culprit`` is the build that made the change, and
        ``.tested`` lists the builds that were run, in order. ``.culprit`` is None if the ends do
        not differ, if a rerun disagrees, or if untestable builds hide the culprit. In that
        last case, ``.suspects`` lists the builds that it may be.

    Examples
    --------
    >>> from howsure import bisection
    >>> trace = bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
    >>> trace.culprit, trace.fulcrum, trace.tested[:6]
    (136, 27.5, [123, 141, 132, 136, 134, 135])
    """
    check_names("bisect", options, JobOptions)
    start = Search(History(builds), fulcrum, confirm, seed=seed_or_new(seed))
    record_known(start, known or {})
    search = drive(start, measure, options)
    assert isinstance(search, Search)
    return Trace(search)


def bisect_noisy(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    false_alarm: float = FALSE_ALARM,
    probability: float = 0.95,
    seed: int | None = None,
    max_runs: int = MAX_RUNS,
    good_never_fails: bool = False,
    rarest: float = 0.02,
    interleave: bool = False,
    switch_cost: float = 0,
    **options: Unpack[JobOptions],
) -> NoisyTrace:
    """Find the build at which a flaky test's failure rate, or a noisy score, changed.

    You need not know the failure rates or the size of the noise, because the search learns them as
    it goes. It names a build only once it has proved that the build differs from its parent.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included.
    measure : callable
        Tests one build, as in `bisect`. It may be called many times for the same build.
    false_alarm : float, default 0.05
        The most chance of naming a build that behaves like its parent, however the machine drifts.
        A likely build and its parent are run in pairs, in the order that a coin gives. `measure`
        must treat a build alike whichever one it ran last.
    probability : float, default 0.95
        How probable an answer with no culprit, such as "no change", must be for the search to
        stop. It must be above 0.5.
    seed : int, optional
        Seeds the coin that orders each pair of runs; nothing else in the search is random. By
        default a new seed is drawn.
    max_runs : int, default 2000
        The most runs to make. With a journal, you can raise it and resume.
    good_never_fails : bool, default False
        Set this to save runs if the test never fails before the change. If the oldest build then
        fails, the search stops and says so. If good builds do fail now and then, it may not notice,
        and will suspect too old a build.
    rarest : float, default 0.02
        The lowest failure rate to look for. A rate near it is often missed, and one four times as
        high seldom is. For rarer failures, lower it and raise `max_runs`.
    interleave : bool, default False
        Whether to pair each score with a fresh one from the oldest build, so that a machine that
        speeds up or slows down does not look like a change. Both count as runs.
    switch_cost : float, default 0
        The time that changing to another build takes, counted in runs. The higher it is, the longer
        the search stays on one build.
    **options
        `howsure.JobOptions`: ``journal``, ``progress`` and ``max_seconds``, as in `bisect`. You may
        change `max_runs` and `probability` when you resume.

    Returns
    -------
    NoisyTrace
        Print it for the answer in words. ``.culprit`` is the build that made the change,
        ``.probability`` says how probable that is, and ``.to_frame()`` has every build's
        probability. ``.culprit`` is None in three cases:

        - No change was found. Only then is ``.unchanged`` True.
        - The runs are spent, or untestable builds hide the culprit. ``.suspects`` lists the builds
          that it may be, likeliest first.
        - An end cannot be tested, or the change is older than the range. ``.suspects`` is empty.

    Examples
    --------
    From build 70 on, this test fails half of the time.

    >>> import random
    >>> from howsure import bisection
    >>> rng = random.Random(1)
    >>> def passes(build):
    ...     return build < 70 or rng.random() < 0.5
    >>> bisection.bisect_noisy(range(100), passes, seed=1).culprit
    70
    """
    check_names("bisect_noisy", options, JobOptions)
    start = NoisySearch(
        History(builds),
        false_alarm=false_alarm,
        probability=probability,
        seed=seed_or_new(seed),
        max_runs=max_runs,
        good_never_fails=good_never_fails,
        rarest=rarest,
        interleave=interleave,
        switch_cost=switch_cost,
    )
    search = drive(start, measure, options)
    assert isinstance(search, NoisySearch)
    return NoisyTrace(search)


def find_changes(
    builds: Iterable[Any],
    measure: Callable[[Any], Any],
    *,
    noisy: bool = False,
    seed: int | None = None,
    survey: int = 17,
    tolerance: float = 0,
    confirm: int = CONFIRM,
    false_alarm: float | None = None,
    probability: float = 0.95,
    max_runs: int = MAX_RUNS,
    rarest: float = 0.02,
    interleave: bool = False,
    **options: Unpack[JobOptions],
) -> Changes:
    """Find every build at which a result changed, oldest first.

    The search tests some evenly spaced builds, then closes in wherever two neighbours differ. It
    cannot see a change that is undone between two tested builds. A noisy search can also miss a
    small change that covers only one or two tested builds.

    Parameters
    ----------
    builds : iterable
        The builds, oldest first, with both ends included.
    measure : callable
        Tests one build, as in `bisect`.
    noisy : bool, default False
        Set this if a build does not give the same result each time. Each change is then proved, as
        in `bisect_noisy`.
    seed : int, optional
        As in `bisect_noisy`.
    survey : int, default 17
        How many evenly spaced builds to test first. A larger survey leaves shorter untested
        stretches in which a change can hide.
    tolerance : float, default 0
        Two scores count as different when they are more than this far apart, in the score's own
        unit. It cannot be used with `noisy`, which learns the size of the noise.
    confirm : int, default 3
        Without `noisy`, how many times to rerun each culprit and its parent, as in `bisect`. If any
        rerun disagrees, no culprit is named.
    false_alarm : float, default 0.05
        With `noisy`, which it implies, the most chance that any culprit behaves like its parent.
    probability : float, default 0.95
        A noisy search stops when its whole list of changes is this probable, and each change is
        pinned down.
    max_runs : int, default 2000
        The most runs to make. With a journal, you can raise it and resume.
    rarest : float, default 0.02
        As in `bisect_noisy`.
    interleave : bool, default False
        As in `bisect_noisy`. It needs `noisy`.
    **options
        `howsure.JobOptions`: ``journal``, ``progress`` and ``max_seconds``, as in `bisect`.

    Returns
    -------
    Changes
        Print it for the changes and the longest untested stretch. ``.culprits`` lists the builds
        that made a change, once they are confirmed or proved. ``.suspects`` has a list
        for each change, with several builds where untestable ones hide the culprit. ``.finished``
        is False if the runs were spent first, and ``.complete`` is True only if the list covers the
        whole range and names a culprit for each change.

    Examples
    --------
    >>> from howsure import bisection
    >>> def score(build):
    ...     return 30 - 2 * (build >= 123) + (build >= 800)
    >>> bisection.find_changes(range(1000), score).culprits
    [123, 800]
    """
    check_names("find_changes", options, JobOptions)
    start = ChangeSearch(
        History(builds),
        noisy=noisy,
        seed=seed_or_new(seed),
        survey=survey,
        tolerance=tolerance,
        confirm=confirm,
        false_alarm=false_alarm,
        probability=probability,
        max_runs=max_runs,
        rarest=rarest,
        interleave=interleave,
    )
    search = drive(start, measure, options)
    assert isinstance(search, ChangeSearch)
    return Changes(search)
