"""Which build changed a flaky test's failure rate, or a noisy score?"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from howsure._base.arguments import seed_or_new
from howsure._base.result import Frame, frame
from howsure._base.words import count, listed, percent
from howsure._run.job import JournalOption
from howsure._run.progress import IN_NOTEBOOKS
from howsure.bisection._searches import evidence
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.failures import both_failures, fails_otherwise
from howsure.bisection._searches.history import History, Places
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.result import OTHER_FAILURE, Sampled
from howsure.bisection._searches.sampling import FALSE_ALARM, MAX_RUNS


class NoisyTrace(Sampled[NoisySearch]):
    """What a noisy bisection ran, believes and proved. Its probabilities assume one change."""

    @cached_property
    def _settled(self) -> Places | None:
        return self._search.settled()

    @cached_property
    def _ranked(self) -> Places:
        """The likeliest builds, as many as make up the probability asked, if something changed."""
        if self._search.proved:
            return np.array(self._search.proved[:1])
        places = self._history.suspects()
        chances = self._search.probabilities[places]
        order = np.argsort(-(chances / chances.max()).round(9), kind="stable")
        wanted = self._search.probability * chances.sum()
        enough = np.searchsorted(chances[order].cumsum(), wanted - 1e-12)
        return places[order[: enough + 1]]

    @property
    def _barren(self) -> bool:
        """Whether the search is over and leaves no suspect."""
        if self._settled is None:
            return self._search.obstacle() is not None
        return bool(self._settled[0] <= len(self._history.bases))

    @cached_property
    def _other_failure(self) -> tuple[int, int] | None:
        """A build at a proved change that fails for another reason than the worse end; that end."""
        search, history = self._search, self._history
        if search.metric or not search.proved:
            return None
        proved = search.proved[0]
        after = search.changed_if(proved)
        failed = [step.build for step in search.results if step.outcome is False]
        if search.level(after) < search.level(~after):  # a fix
            beside, end = history.parents(proved), min(failed, default=0)
        else:
            beside, end = [proved], max(failed, default=history.last)
        return next(((build, end) for build in beside if fails_otherwise(search, build, end)), None)

    @property
    def _found(self) -> int | None:
        proved = self._search.proved
        return proved[0] if proved and not self._other_failure else None

    @property
    def culprit(self) -> Any:
        """The first changed build; None if nothing changed, or if none is proved."""
        return None if self._found is None else self._history.builds[self._found]

    @property
    def suspects(self) -> list[Any]:
        """The builds that may be the culprit, likeliest first."""
        return [] if self._barren else [self._history.builds[i] for i in self._ranked]

    @property
    def probability(self) -> float:
        """The probability that the likeliest build is the culprit."""
        return float(self._search.probabilities[self._ranked[0]])

    @property
    def unchanged(self) -> bool:
        """Whether the search ended because it found no change."""
        return self._settled is not None and bool(self._settled[0] == 0)

    def __repr__(self) -> str:
        return f"<NoisyTrace: culprit {self.culprit!r} after {count(self.runs, 'run')}>"

    def _finding(self) -> str:
        history, search = self._history, self._search
        if self._barren:
            return f"No culprit. {self._why_none()}"
        chances = [
            f"{history.name(i)} ({percent(search.probabilities[i], certain=False)})"
            for i in self._ranked[:6]
        ]
        suspects = listed(chances + [""] * (len(self._ranked) - 6))  # It counts all but five.
        if self._other_failure:
            return f"No culprit: {self._unlike(self._other_failure)}. {OTHER_FAILURE}"
        if self._found is not None:
            return (
                f"The culprit is {history.describe(self._found)}: "
                f"{evidence.shown(search, self._found, self._unit)} ({self._cost()}). "
                f"{evidence.promise(search)}{self._more(self._found)}"
            )
        top, proof = int(self._ranked[0]), ""
        if top in search.proof.duels or top == search.candidate():
            proof = f" {history.name(top)} is {evidence.unproved(search, top, self._unit)}."
        if self._settled is not None and len(self._settled) == 1:
            return f"No culprit ({self._cost()}). The suspect{proof}"
        if self._settled is not None:
            return (
                f"No culprit: {history.noun}s that cannot be tested hide it ({self._cost()}). "
                f"The suspects are {suspects}."
            )
        if not search.results:
            return self._unfinished()
        if search.warming() is not None:  # The probabilities are still the prior's.
            seen = f" So far, {self._between(0, history.last)}." if search.tally[0] else ""
            return f"{self._unfinished()} It is too early to name a suspect.{seen}"
        nothing = percent(search.probabilities[0], certain=False)
        return (
            f"{self._unfinished()} After {count(self.runs, 'run')} the likeliest "
            f"{'suspects are' if len(chances) > 1 else 'suspect is'} {suspects}; no change at all "
            f"has {nothing}.{proof}"
        )

    def _quotes(self) -> list[str]:
        search = self._search
        if self._other_failure:
            return [both_failures(search, *self._other_failure)]
        if search.obstacle() is not None:
            return [self._printed()]
        always_fails = self.unchanged and search.fails.total() == len(search.results)
        return [self._skips(), self._printed() if always_fails else ""]

    def _drawn(self) -> dict[str, Any]:
        return {"search": self._search, "top": int(self._ranked[0])}

    def _more(self, culprit: int) -> str:
        """A warning, if an end scores unlike the results nearest the culprit on its side."""
        if not self._search.metric:
            return ""
        builds, scores = self._search.points()[0], self._search.scores()
        after = self._search.changed_if(culprit)
        repeats = np.concatenate([np.diff(scores[builds == build]) for build in set(builds)])
        if not len(repeats):
            return ""
        noise = 1.25 * np.median(np.abs(repeats))  # about the standard error of a median of one
        step = abs(np.median(scores[after]) - np.median(scores[~after]))
        for end, side in (0, ~after), (self._history.last, after):
            distance = np.abs(builds[side] - culprit)
            far, near = scores[builds == end], scores[side][distance <= np.sort(distance)[:5][-1]]
            error = noise * np.sqrt(1 / len(far) + 1 / len(near))
            if abs(np.median(far) - np.median(near)) > max(4 * error, step / 4):
                return (
                    f" But the score also moves between there and {self._history.name(end)}, so "
                    "expect more changes: use find_changes or --every."
                )
        return ""

    def _why_none(self) -> str:
        history, search = self._history, self._search
        if (end := search.obstacle()) is not None:
            if end in search.skipped:
                why = "is an end of the range and cannot be tested; choose another."
            else:
                why = "failed, though good builds were said never to fail; drop that, or go back."
            return f"{history.name(end)} {why}"
        if not self.unchanged:
            return (
                f"The ends are on different branches, and {history.name(1)}, where they part, is "
                "already like the bad end. Start from an older good commit."
            )
        everything = np.ones(len(search.results), dtype=bool)
        if search.metric:
            return (
                f"No change was found in the score ({self._cost()}). A step smaller than the "
                f"noise could have been missed."
            )
        # The search gives up on changes near the smallest that it looks for, not on twice that.
        rate = self._search.level(everything)
        angle = np.arcsin(np.sqrt(rate)) + np.sign(0.501 - rate) * 2 * np.sqrt(search.rarest)
        other = np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
        return (
            f"No change was found: {self._worded(everything)} runs failed, at both ends alike. A "
            f"change smaller than from {percent(rate)} to {percent(other)} of runs could have "
            f"been missed."
        )

    def to_frame(self) -> Frame:
        """A row a build, oldest first: its results, and the probability that it is the culprit."""
        search, places = self._search, range(self._history.last + 1)
        chances = search.probabilities.copy()
        chances[: 1 + len(self._history.bases)] = 0
        levels = {build: search.level(search.points()[0] == build) for build in search.tally}
        return frame(
            {
                "build": list(self._history.builds),
                "results": [search.tally[i] for i in places],
                "score" if search.metric else "failure_rate": [levels.get(i) for i in places],
                "skips": [search.skips[i] for i in places],
                "probability": chances,
            }
        )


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
    journal: JournalOption = None,
    progress: bool = IN_NOTEBOOKS,
    max_seconds: float | None = None,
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
    journal : path or bool, optional
        As in `bisect`. You may change `max_runs` and `probability` when you resume.
    progress, max_seconds : optional
        As in `bisect`.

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
    search = drive(start, measure, journal=journal, progress=progress, max_seconds=max_seconds)
    assert isinstance(search, NoisySearch)
    return NoisyTrace(search)
