"""The results of the searches that weigh evidence: for one change, and for every change."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from howsure._base.result import Section, frame
from howsure._base.words import count, doubt, listed, percent, typed_percent
from howsure._stats.arrays import Floats
from howsure.bisection.changes import ChangeSearch, Gap
from howsure.bisection.history import Places
from howsure.bisection.noisy import NoisySearch
from howsure.bisection.sampling import Sampler
from howsure.bisection.searched import Searched, written

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

S = TypeVar("S", bound=Sampler)


class Sampled(Searched[S]):
    """What the two results share."""

    @property
    def confidence(self) -> float:
        """The probability at which the search was to stop."""
        return self._search.confidence

    @property
    def seed(self) -> int | None:
        """The seed of the coin that orders each run and its reference run."""
        return self._search.settings["seed"]  # type: ignore[no-any-return]

    @cached_property
    def _points(self) -> tuple[Places, Floats]:
        """The build and the value of each result: 1 for a pass, and against a reference, in %."""
        search = self._search
        builds = np.array([step.build for step in search.results], dtype=np.int64)
        return builds, 100 * np.expm1(search.scores()) if search.ratios else search.scores()

    def _level(self, chosen: Any) -> float:
        """The failure rate, or the median score, of some results."""
        values = self._points[1][chosen]
        return float(np.median(values) if self._search.metric else 1 - values.mean())

    def _worded(self, chosen: Any, other: float | None = None) -> str:
        level, search = self._level(chosen), self._search
        if not search.metric:
            return f"{round(level * chosen.sum()):,} of {chosen.sum():,}"
        return f"{level:+,.1f}%" if search.ratios else written(level, other, 4)

    def _step(self, before: Any, after: Any) -> str:
        old, new = (
            self._worded(before, self._level(after)),
            self._worded(after, self._level(before)),
        )
        if not self._search.metric:
            return f"{old} runs failed before it, and {new} from it on"
        against = " against the oldest build" * self._search.interleave
        unit = "" if self._search.ratios else self._unit
        return f"the median score{against} goes from {old} to {new}{unit} there"

    def _risk(self) -> str:
        wrong = typed_percent(doubt(self.confidence))
        return (
            f"A search that stops at this confidence is wrong about {wrong} of the time. That is "
            "measured on generated histories, not proved."
        )

    def _section(self) -> Section:
        return self._reported(
            self._risk(), "Runs are independent, and the level is steady between changes."
        )

    def _cost(self) -> str:
        return f"{count(self.runs, 'run')} of {count(len(self._search.tally), self._history.noun)}"

    def _unfinished(self) -> str:
        if self._next is not None:
            return f"Test {self._history.describe(self._next)} next."
        return f"The budget of {count(self._search.max_runs, 'run')} is spent; raise it to go on."


class NoisyTrace(Sampled[NoisySearch]):
    """What a noisy bisection ran and believes. It holds for one change and independent runs."""

    @cached_property
    def _settled(self) -> Places | None:
        return self._search.settled()

    @cached_property
    def _ranked(self) -> Places:
        """The likeliest builds, as many as make up the confidence if something changed."""
        places = self._history.suspects()
        chances = self._search.probabilities[places]
        order = np.argsort(-(chances / chances.max()).round(9), kind="stable")
        enough = np.searchsorted(chances[order].cumsum(), self.confidence * chances.sum() - 1e-12)
        return places[order[: enough + 1]]

    @property
    def _barren(self) -> bool:
        """Whether the search is over and leaves no suspect."""
        if self._settled is None:
            return self._search.obstacle() is not None
        return bool(self._settled[0] <= len(self._history.bases))

    @property
    def _found(self) -> int | None:
        named = self._settled is not None and len(self._settled) == 1 and not self._barren
        return int(self._ranked[0]) if named else None

    @property
    def culprit(self) -> Any:
        """The first changed build; None if nothing changed, or none has the confidence asked."""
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
        if self._found is not None:
            after = search.changed_if(self._found)
            return (
                f"The culprit is {history.describe(self._found)}, with probability "
                f"{percent(self.probability, certain=False)}: {self._step(~after, after)} "
                f"({self._cost()}). That holds if there is one change and runs are independent."
                f"{self._more(self._found, after)}{self._skips()}"
            )
        if self._settled is not None:
            return (
                f"No culprit: {history.noun}s that cannot be tested hide it ({self._cost()}). "
                f"The suspects are {suspects}.{self._skips()}"
            )
        if not search.results:
            return self._unfinished()
        nothing = percent(search.probabilities[0], certain=False)
        return (
            f"{self._unfinished()} After {count(self.runs, 'run')} the likeliest "
            f"{'suspects are' if len(chances) > 1 else 'suspect is'} {suspects}; no change at all "
            f"has {nothing}.{self._skips()}"
        )

    def _more(self, culprit: int, after: Any) -> str:
        """A warning, if an end scores unlike the results nearest the culprit on its side."""
        if not self._search.metric:
            return ""
        builds, scores = self._points[0], self._search.scores()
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
            return f"{history.name(end)} {why}{self._printed()}"
        if not self.unchanged:
            return (
                f"The ends are on different branches, and {history.name(1)}, where they part, is "
                "already like the bad end. Start from an older good commit."
            )
        everything = np.ones(len(search.results), dtype=bool)
        if search.metric:
            return (
                f"No change was found in the score ({self._cost()}). A step smaller than the "
                f"noise could have been missed.{self._skips()}"
            )
        # The search gives up on changes near the smallest that it looks for, not on twice that.
        rate = self._level(everything)
        angle = np.arcsin(np.sqrt(rate)) + np.sign(0.501 - rate) * 2 * np.sqrt(search.rarest)
        other = np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
        return (
            f"No change was found: {self._worded(everything)} runs failed, at both ends alike. A "
            f"change smaller than from {percent(rate)} to {percent(other)} of runs could have "
            f"been missed.{self._skips()}{self._printed() if rate == 1 else ''}"
        )

    def to_frame(self) -> pd.DataFrame:
        """A row a build, oldest first: its results, and the probability that it is the culprit."""
        search, places = self._search, range(self._history.last + 1)
        chances = search.probabilities.copy()
        chances[: 1 + len(self._history.bases)] = 0
        levels = {build: self._level(self._points[0] == build) for build in search.tally}
        return frame(
            {
                "build": list(self._history.builds),
                "results": [search.tally[i] for i in places],
                "score" if search.metric else "failure_rate": [levels.get(i) for i in places],
                "skips": [search.skips[i] for i in places],
                "probability": chances,
            }
        )

    def plot(self) -> Figure:
        from howsure.bisection import noisy_plots

        return noisy_plots.posterior(self)


class Changes(Sampled[ChangeSearch]):
    """Every step that a search saw. A change undone between two tested builds is not seen."""

    @cached_property
    def _gaps(self) -> list[Gap]:
        return self._search.found()[0]

    @property
    def finished(self) -> bool:
        """Whether the search ended by itself, with results on which to base an answer."""
        return self._search.wanted() is None and len(self._search.tally) > 1

    @property
    def culprits(self) -> list[Any]:
        """The first build after each step that is pinned to one build, oldest first."""
        sure = self.probability >= self.confidence
        return [some[0] for some in self.suspects if len(some) == 1 and sure]

    @property
    def suspects(self) -> list[list[Any]]:
        """For each step, the builds that may have made it: several if skips hide the culprit."""
        return [list(self._history.builds[old + 1 : new + 1]) for old, new in self._gaps]

    @property
    def probability(self) -> float:
        """The probability that the tested builds differ at these steps and at no others."""
        return self._search.found()[1]

    @property
    def _like_noise(self) -> bool:
        """Whether results that were taken to repeat change too often for that."""
        return not self._search.noisy and len(self._gaps) > max(5, len(self._search.tested) / 3)

    def _risk(self) -> str:
        if self._search.noisy:
            return super()._risk()
        if self._like_noise:
            return "These results do not seem to repeat, so any of the steps may be noise."
        return "Never, if results repeat; but a change undone between two runs is not seen."

    def _stretches(self) -> list[Any]:
        """For each stretch between steps, which results belong to it."""
        number = np.searchsorted([new for _, new in self._gaps], self._points[0], side="right")
        return [number == i for i in range(len(self._gaps) + 1)]

    def __repr__(self) -> str:
        return f"<Changes: culprits {self.culprits!r} after {count(self.runs, 'run')}>"

    def _finding(self) -> str:
        history, search = self._history, self._search
        name, stretches, tested = history.name, self._stretches(), search.tested
        if len(tested) < 2:
            if search.wanted() is not None:
                return self._unfinished()
            return f"No answer: too few {history.noun}s can be tested.{self._printed()}"
        steps = []
        for (old, new), before, after in zip(self._gaps, stretches, stretches[1:], strict=False):
            where = history.describe(new) if new == old + 1 else f"{name(old + 1)} to {name(new)}"
            what = self._step(before, after)
            if not (search.noisy or search.metric):
                what = "starts to fail" if self._level(after) else "passes again"
            steps.append(f"\n  {'at' if new == old + 1 else 'somewhere in'} {where}: {what}")
        sure = f", with probability {percent(self.probability, certain=False)}" * search.noisy
        hidden = int(np.diff(tested).max()) - 1
        blind = (
            f" A change undone within {count(hidden, history.noun)} could have been missed."
            if hidden
            else ""
        )
        if self._like_noise:
            blind += " So many look like noise: use the noisy search, or give a tolerance."
        found = f"{count(len(steps), 'change') if steps else 'No change'} found"
        return (
            f"{'' if self.finished else self._unfinished() + ' So far: '}{found} from "
            f"{name(tested[0])} to {name(tested[-1])}{sure if steps else ''} ({self._cost()})."
            f"{blind}{self._skips()}{''.join(steps)}"
        )

    def to_frame(self) -> pd.DataFrame:
        """A row a step: the builds around it, and the failure rate or median score either side."""
        builds, stretches = self._history.builds, self._stretches()
        levels = [self._level(chosen) for chosen in stretches] if self._gaps else []
        return frame(
            {
                "last_before": [builds[old] for old, _ in self._gaps],
                "first_after": [builds[new] for _, new in self._gaps],
                "before": levels[:-1],
                "after": levels[1:],
            }
        )

    def plot(self) -> Figure:
        from howsure.bisection import noisy_plots

        return noisy_plots.changes(self)
