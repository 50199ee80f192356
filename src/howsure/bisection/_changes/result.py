"""Where are all the changes?"""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from howsure._base.answer import Answer
from howsure._base.result import Frame, frame
from howsure._base.words import count, percent
from howsure.bisection._changes.search import ChangeSearch, Gap
from howsure.bisection._noisy import evidence
from howsure.bisection._noisy.sampled import Sampled
from howsure.bisection._shared.builds import as_json
from howsure.bisection._shared.failures import both_failures, fails_otherwise
from howsure.bisection._shared.result import OTHER_FAILURE, Advice, lines


class Changes(Sampled[ChangeSearch]):
    """Every step that a search saw. A change undone between two tested builds is not seen."""

    @cached_property
    def _gaps(self) -> list[Gap]:
        return self._search.found()[0]

    @property
    def finished(self) -> bool:
        """Whether the search ended by itself, with results on which to base an answer."""
        search = self._search
        said = bool(self._gaps) or self.probability >= search.probability
        return search.wanted() is None and len(search.tally) > 1 and said and self._borne_out

    @cached_property
    def _borne_out(self) -> bool:
        """Whether the reruns that the list needs are all made, and all agree."""
        return not (self._search.reruns.dissent or self._search.unconfirmed())

    @cached_property
    def _other_failures(self) -> dict[int, tuple[int, int]]:
        """By change: its failing side and the far end of that stretch, if they fail differently."""
        search, found = self._search, {}
        builds, stretches = search.points()[0], search.stretches()
        for (old, new), (before, after) in zip(self._gaps, pairwise(stretches), strict=True):
            breaks = search.level(after) > search.level(before)
            failed = [build for build in builds[after if breaks else before] if search.fails[build]]
            if failed:
                pair = (new, max(failed)) if breaks else (old, min(failed))
                if fails_otherwise(search, *pair):
                    found[new] = pair
        return found

    @property
    def culprits(self) -> list[Any]:
        """The first build after each step that is confirmed or proved, oldest first."""
        named = self._search.proved
        if not self._search.noisy and self._borne_out:
            named = [new for old, new in self._gaps if new == old + 1]
        return [self._history.builds[build] for build in named if build not in self._other_failures]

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
        """Whether results that were taken to repeat, with no reruns, change too often for that."""
        search = self._search
        unchecked = not (search.noisy or search.reruns.confirm)
        return unchecked and len(self._gaps) > max(5, len(search.tested) / 3)

    @property
    def complete(self) -> bool:
        """Whether the list covers the whole range, and names a culprit for each step."""
        whole = self.finished and {0, self._history.last} <= self._search.tally.keys()
        return whole and not self._like_noise and len(self.culprits) == len(self.suspects)

    def __repr__(self) -> str:
        return f"<Changes: culprits {self.culprits!r} after {count(self.runs, 'run')}>"

    def _verdict(self) -> dict[str, Any]:
        return {
            "culprits": [as_json(build) for build in self.culprits],
            "finished": bool(self.finished),
            "complete": bool(self.complete),
        }

    def _finding(self) -> Answer:
        search = self._search
        if search.reruns.dissent:
            step = Advice("Results do not repeat. For the noisy search", "noisy", True)
            return Answer(f"No culprit: on {self._dissent(search.reruns.dissent)}.", steps=(step,))
        if self._untestable:
            found = Answer(f"No answer: too few {self._history.noun}s can be tested.")
        elif len(search.tested) < 2:
            found = self._unfinished(Answer("It is too early to place a change or rule one out."))
        elif search.noisy and not (self.finished or self._gaps):
            found = self._unfinished(self._leads())
        else:
            found = self._list() if self.finished else self._unfinished(self._list())
        pairs = dict.fromkeys(self._other_failures.values())
        quotes = lines(self._skips(), *(both_failures(search, *pair) for pair in pairs))
        found = replace(found, verbatim=quotes)
        if self._untestable or (len(search.tally) > 1 and search.always_fails):
            return self._at_the_ends(found)
        return found

    @property
    def _untestable(self) -> bool:
        """Whether the search ran out of builds that give a result, and not out of runs."""
        search = self._search
        over = self._next is None and search.wanted() is None
        return over and not self.finished and not (search.spent and not self._borne_out)

    def _list(self) -> Answer:
        """How many changes there are, with a line for each."""
        search, history, tested = self._search, self._history, self._search.tested
        notes, steps = [], []
        hidden = int(np.diff(tested).max()) - 1
        if hidden:
            within = count(hidden, history.noun)
            notes.append(f"A change undone within {within} could have been missed.")
        if search.always_fails:
            notes.append("Every run failed.")
        if self._like_noise:
            steps.append(Advice("So many look like noise. For the noisy search", "noisy", True))
        if self._other_failures:
            steps.append(OTHER_FAILURE)
        so_far = "" if self.finished else " so far"
        span = f"from {history.name(tested[0])} to {history.name(tested[-1])}"
        return Answer(
            f"{self._tally()}{so_far} {span} ({self._cost()}).",
            self._risk(),
            tuple(notes),
            tuple(steps),
            listing=lines(*map(self._line, self._gaps)),
        )

    def _tally(self) -> str:
        changes, proved = len(self._gaps), len(self._search.proved)
        if not changes:
            return "No change found"
        if self._search.noisy and proved < changes:
            return f"{count(proved, 'change')} proved and {changes - proved:,} suspected"
        return f"{count(changes, 'change')} {'found' if self._borne_out else 'suspected'}"

    def _risk(self) -> str:
        if self._search.proved:
            return evidence.promise(self._search)
        if self.culprits:
            return self._confirmed(self._search.reruns, "every culprit and its parent")
        return ""

    def _line(self, gap: Gap) -> str:
        history, search, (old, new) = self._history, self._search, gap
        before, after = (search.points()[0] == build for build in gap)
        where = f"at {history.describe(new)}"
        if new > old + 1:
            where = f"somewhere in {history.name(old + 1)} to {history.name(new)}"
        if search.noisy:
            what = self._evidence(gap, before, after)
        elif search.metric:
            what = f"{self._step(before, after)} there"
        else:
            what = "starts to fail" if search.level(after) else "passes again"
        if new in self._other_failures:
            what += f", but {self._unlike(self._other_failures[new])}"
        return f"  {where}: {what}"

    def _leads(self) -> Answer:
        """What a search has seen, when it is stopped before any one step is likely."""
        search, tested = self._search, self._search.tested
        level = {build: search.level(search.points()[0] == build) for build in tested}
        old, new = max(pairwise(tested), key=lambda gap: abs(level[gap[1]] - level[gap[0]]))
        notes = [f"So far, {self._between(tested[0], tested[-1])}."]
        if len(tested) > 2 and level[old] != level[new]:
            notes.append(f"The largest step, which may be noise: {self._between(old, new)}.")
        decision = f"It is too early to place a change or rule one out ({self._cost()})."
        return Answer(decision, notes=tuple(notes))

    def _evidence(self, gap: Gap, before: Any, after: Any) -> str:
        """A step's size and how sure it is, from the runs of the builds at its two ends alone."""
        search, new = self._search, gap[1]
        if new in search.proved:
            return evidence.shown(search, new, self._unit)
        if new in search.proof.duels:
            return evidence.unproved(search, new, self._unit)
        doubt = f"probability {percent(search.chances()[gap], certain=False)}, not proved"
        if not search.metric:
            old_fails, new_fails = self._worded(before), self._worded(after)
            return f"failures go from {old_fails} runs to {new_fails} there ({doubt})"
        size = f"{self._step(before, after)} there"
        if search.ratios:  # Both levels are against the oldest build, and the step is their ratio.
            ratio = (100 + search.level(after)) / (100 + search.level(before))
            size += f", a step of {ratio - 1:+,.1%}"
        return f"{size} ({before.sum():,} and {count(int(after.sum()), 'run')}; {doubt})"

    def to_frame(self) -> Frame:
        """A row a step: the builds around it, their failure rates or median scores, how sure."""
        builds, search = self._history.builds, self._search
        levels = [[search.level(search.points()[0] == end) for end in gap] for gap in self._gaps]
        return frame(
            {
                "last_before": [builds[old] for old, _ in self._gaps],
                "first_after": [builds[new] for _, new in self._gaps],
                "before": [before for before, _ in levels],
                "after": [after for _, after in levels],
                "probability": [search.chances()[gap] for gap in self._gaps],
                "proved": [new in search.proved for _, new in self._gaps],
            }
        )
