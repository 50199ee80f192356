"""Which build changed a flaky test's failure rate, or a noisy score?"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from howsure._base.answer import Answer
from howsure._base.result import Frame, frame
from howsure._base.words import count, listed, percent
from howsure.bisection._noisy import evidence
from howsure.bisection._noisy.sampled import Sampled
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._shared.builds import Places
from howsure.bisection._shared.failures import fails_otherwise
from howsure.bisection._shared.result import Advice, culprit_verdict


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

    def _verdict(self) -> dict[str, Any]:
        return culprit_verdict(self.culprit, self.suspects) | {"unchanged": self.unchanged}

    def _finding(self) -> Answer:
        end = self._search.obstacle()
        if end is not None and self._barren:
            return self._bad_end(end)
        if self._other_failure:
            return self._another_failure(self._other_failure)
        if self.unchanged:
            return self._no_change()
        if self._found is not None:
            found = self._proved(self._found)
        elif self._settled is not None:
            found = self._no_proof(self._settled)
        else:
            found = self._unfinished(self._so_far())
        return replace(found, verbatim=self._skips())

    def _proved(self, culprit: int) -> Answer:
        search, history = self._search, self._history
        found = Answer(
            f"The culprit is {history.describe(culprit)}: "
            f"{evidence.shown(search, culprit, self._unit)} ({self._cost()}).",
            evidence.promise(search),
        )
        end = self._end_that_also_moves(culprit)
        if end is None:
            return found
        note = (
            f"But the score also moves between there and {history.name(end)}, so expect more "
            "changes."
        )
        step = Advice("To find them all, use find_changes.")
        if search.job.get("command"):
            step = Advice("To find them all", "every", True)
        return replace(found, notes=(note,), steps=(step,))

    def _no_proof(self, settled: Places) -> Answer:
        """The answer of a search that has settled on what no more runs could part or prove."""
        history = self._history
        if self._barren:
            return Answer(
                f"No culprit: the ends are on different branches, and {history.name(1)}, where "
                "they part, is already like the bad end.",
                steps=(Advice("Start from an older good commit."),),
            )
        if len(settled) == 1:
            return Answer(f"No culprit ({self._cost()}).", notes=self._proof_so_far())
        return Answer(
            f"No culprit: {history.noun}s that cannot be tested hide it ({self._cost()}).",
            notes=(f"The suspects are {self._likeliest()}.",),
        )

    def _so_far(self) -> Answer:
        search = self._search
        if not search.results or search.warming() is not None:  # There is only the prior.
            early = Answer("It is too early to name a suspect.")
            if not (search.tally[0] and search.tally[self._history.last]):
                return early
            return replace(early, notes=(f"So far, {self._between(0, self._history.last)}.",))
        are = "suspects are" if len(self._ranked) > 1 else "suspect is"
        nothing = percent(search.probabilities[0], certain=False)
        return Answer(
            f"No culprit after {count(self.runs, 'run')}: the likeliest {are} {self._likeliest()}; "
            f"no change at all has {nothing}.",
            notes=self._proof_so_far(),
        )

    def _likeliest(self) -> str:
        """The first few suspects with their probabilities, and how many more there are."""
        shown = 5 if len(self._ranked) > 6 else 6
        parts = [
            f"{self._history.name(i)} ({percent(self._search.probabilities[i], certain=False)})"
            for i in self._ranked[:shown]
        ]
        if len(self._ranked) > shown:
            parts.append(f"{len(self._ranked) - shown:,} more")
        return listed(parts)

    def _proof_so_far(self) -> tuple[str, ...]:
        search, top = self._search, int(self._ranked[0])
        if top not in search.proof.duels and top != search.candidate():
            return ()
        state = evidence.unproved(search, top, self._unit)
        return (f"The suspect {self._history.name(top)} is {state}.",)

    def _drawn(self) -> dict[str, Any]:
        return {"search": self._search, "top": int(self._ranked[0])}

    def _end_that_also_moves(self, culprit: int) -> int | None:
        """An end that scores unlike the results nearest the culprit on its side."""
        if not self._search.metric:
            return None
        builds, scores = self._search.points()[0], self._search.scores()
        after = self._search.changed_if(culprit)
        repeats = np.concatenate([np.diff(scores[builds == build]) for build in set(builds)])
        if not len(repeats):
            return None
        noise = 1.25 * np.median(np.abs(repeats))  # about the standard error of a median of one
        step = abs(np.median(scores[after]) - np.median(scores[~after]))
        for end, side in (0, ~after), (self._history.last, after):
            distance = np.abs(builds[side] - culprit)
            far, near = scores[builds == end], scores[side][distance <= np.sort(distance)[:5][-1]]
            error = noise * np.sqrt(1 / len(far) + 1 / len(near))
            if abs(np.median(far) - np.median(near)) > max(4 * error, step / 4):
                return end
        return None

    def _bad_end(self, end: int) -> Answer:
        if end in self._search.skipped:
            return self._lost_end(end)
        name = self._history.name(end)
        step = Advice("Start from an older build or, if they do", "good_never_fails", verb="drop")
        decision = f"No culprit: {name} failed, though good builds were said never to fail."
        return self._at_the_ends(Answer(decision, steps=(step,)))

    def _no_change(self) -> Answer:
        search = self._search
        if search.metric:
            return Answer(
                f"No change was found in the score ({self._cost()}).",
                "A step smaller than the noise could have been missed.",
                verbatim=self._skips(),
            )
        # The search gives up on changes near the smallest that it looks for, not on twice that.
        everything = np.ones(len(search.results), dtype=bool)
        rate = search.level(everything)
        angle = np.arcsin(np.sqrt(rate)) + np.sign(0.501 - rate) * 2 * np.sqrt(search.rarest)
        other = np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
        found = Answer(
            f"No change was found: {self._worded(everything)} runs failed, at both ends alike.",
            f"A change smaller than from {percent(rate)} to {percent(other)} of runs could have "
            "been missed.",
            verbatim=self._skips(),
        )
        return self._at_the_ends(found) if search.always_fails else found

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
