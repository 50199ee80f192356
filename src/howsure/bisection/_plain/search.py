"""Plain bisection as a state: what to run next, record an outcome, done?"""

from collections.abc import Callable
from typing import Any

import numpy as np

from howsure._base.arguments import BadArgument, exact
from howsure._base.words import count
from howsure.bisection._shared.builds import History, Parent, Places
from howsure.bisection._shared.failures import fails_otherwise
from howsure.bisection._shared.reruns import Reruns, Wanted
from howsure.bisection._shared.steps import Searcher, Step


class Search(Searcher):
    """Finds the first build that is like the newest, if results repeat and there is one change."""

    def __init__(
        self,
        history: History,
        fulcrum: float | None = None,
        confirm: int = 0,
        ends_first: bool = True,  # If not, a known pass and a known failure stand in for the ends.
        seed: int | None = None,
    ) -> None:
        self.baseline = None if fulcrum is None else float(exact("fulcrum", fulcrum))
        self.reruns = Reruns(self, confirm)
        self.confirm = self.reruns.confirm
        super().__init__(
            history, fulcrum=self.baseline, confirm=self.confirm, ends_first=ends_first, seed=seed
        )
        self.results: dict[int, bool | float] = {}
        self.skipped: set[int] = set()
        self.suspects: Places = history.suspects()
        self.changed: dict[int, bool] = {}  # for each result so far: is it like the newest?
        self.checks: list[Step] = []  # every rerun, in this call or an earlier one
        self.decoy: int | None = None  # where halving first ended, if that failed in another way
        self.others: set[int] = set()  # from then on, the builds that fail in another way

    def _take(self, step: Step) -> None:
        if isinstance(step.outcome, bool) and self.baseline is not None:
            raise BadArgument("fulcrum", self.baseline, "it is for scores, so leave it out")
        if step.rerun:
            self.reruns.take(step, agrees=self._agrees(step))
            self.checks.append(step)
        elif step.outcome is None:
            self.skipped.add(step.build)
        else:
            self.results[step.build] = step.outcome

    def resume(self) -> None:
        super().resume()
        self.reruns.resume()

    def status(self) -> str:
        first, last = map(self.history.name, self.suspects[[0, -1]])
        return f"{count(len(self.suspects), 'suspect')}, {first} to {last}"

    def narrow(self) -> None:
        """Rule out what the results so far rule out."""
        like_newest = self._rule()
        if len(self.results) == len(self.changed) or not like_newest:
            return
        if self.decoy is not None:
            self.suspects, self.changed = self.history.suspects(), {}
            failed = [build for build, passed in self.results.items() if not passed]
            self.others |= {b for b in failed if fails_otherwise(self, b, self.failing_end)}
        for build, outcome in self.results.items():
            if build not in self.changed and build not in self.others:
                self.changed[build] = like_newest(outcome)
                self.suspects = self.left(self.suspects, build, changed=self.changed[build])
        # Another failure is taken for a pass, unless it may hide the one that is sought.
        for build in sorted(self.others):
            left = self.left(self.suspects, build, changed=like_newest(True))
            if len(left):
                self.suspects, self.changed[build] = left, like_newest(True)
        if not len(self.suspects):
            first = min(build for build, changed in self.changed.items() if changed)
            later = max(build for build, changed in self.changed.items() if not changed)
            raise ValueError(
                f"{self.history.name(first)} has changed but the later {self.history.name(later)} "
                "has not, so there is more than one change or a result is flaky. Bisect the "
                "range up to the first of them, or use find_changes or bisect_noisy."
            )

    def left(self, suspects: Places, build: int, *, changed: bool) -> Places:
        """The suspects that fit one result."""
        if build in self.history.bases:
            return suspects
        return suspects[self.history.within(build, suspects) == changed]  # type: ignore[no-any-return]

    @property
    def failing_end(self) -> int:
        return 0 if self.results.get(0) is False else self.history.last

    @property
    def ends(self) -> tuple[int, int] | None:
        """The oldest and the newest builds with a result."""
        return (min(self.results), max(self.results)) if len(self.results) > 1 else None

    @property
    def fulcrum(self) -> float | None:
        """The score that parts good from bad: the baseline, or halfway between the ends."""
        if self.baseline is not None or not self.ends or self._open_ends():
            return self.baseline
        old, new = (self.results[end] for end in self.ends)
        return None if isinstance(old, bool) else old / 2 + new / 2

    def _rule(self) -> Callable[[float], bool] | None:
        """Tells whether an outcome is like the newest; None while the ends do not differ."""
        if not self.ends:
            return None
        old, new = (self.results[end] for end in self.ends)
        if self._open_ends() and (self.settings["ends_first"] or not isinstance(old, bool)):
            return None
        fulcrum = 0.5 if isinstance(old, bool) else self.fulcrum
        if fulcrum is None or old == new or not min(old, new) <= fulcrum <= max(old, new):
            return None
        # A score on the fulcrum counts as unchanged, unless it is the newest build's score.
        return lambda score: score == new or (score > fulcrum if new > old else score < fulcrum)

    def _open_ends(self) -> list[int]:
        """The ends of the range that are yet to be run."""
        ends = 0, self.history.last
        return [end for end in ends if end not in self.results and end not in self.skipped]

    def candidate(self) -> int | None:
        """The one suspect to which halving has come down, if it has."""
        return self._lone_suspect() if self._search_next() is None else None

    def _lone_suspect(self) -> int | None:
        if len(self.suspects) > 1 or not self.changed:
            return None
        if any(self.changed.get(base, True) for base in self.history.bases):
            return None
        return int(self.suspects[0])

    def other_failure(self) -> int | None:
        """The lone suspect or a parent, if it fails for another reason than the failing end."""
        suspect = self._lone_suspect()
        beside = [] if suspect is None else [suspect, *self.history.parents(suspect)]
        return next((b for b in beside if fails_otherwise(self, b, self.failing_end)), None)

    def _search_next(self) -> int | None:
        """Halve; and if that ends at another failure, halve again for the end's own."""
        build = self._halve()
        if build is None and self.decoy is None and not self.checks:
            self.decoy = self.other_failure()
            if self.decoy is not None:
                self.others, self.changed = {self.decoy}, {}
                return self._halve()
        return build

    def parents(self, culprit: int) -> list[Parent]:
        """What the culprit must differ from. A journal's history lacks commits outside it."""
        if self.checks:
            return list(self.checks[0].parents or self.history.parents(culprit))
        return self.history.true_parents(culprit)

    def wanted(self) -> Wanted:
        """The reruns on which the answer is to rest, once halving is over."""
        history, culprit = self.history, self.candidate()
        ends = [0, history.last]
        if self.confirm and culprit is not None and self.other_failure() is None:
            return self.reruns.confirming([culprit, *self.parents(culprit)])
        if self.confirm and len(set(self.results.values())) == 1 and not self.skipped:
            return self.reruns.confirming(ends)  # A flaky end may have passed by luck.
        if not self.resumed:
            return {}
        if not self.changed or self.skipped & {*ends} or (culprit is None and history.bases):
            grounds = [*ends, *history.bases]
            return self.reruns.refreshing(b for b in grounds if b in {*self.results, *self.skipped})
        suspects = self.suspects.tolist()
        grounds = suspects + [parent for each in suspects for parent in history.parents(each)]
        if self.other_failure() is not None:
            grounds.append(self.failing_end)
        return self.reruns.refreshing(grounds)

    def _agrees(self, step: Step) -> bool:
        """Whether a rerun is on the side that the answer needs. See "Confirming" in the methods."""
        if step.outcome is None:
            return True  # A skip confirms nothing, and `Reruns` asks for the run again.
        like_newest = self._rule()
        earlier = None if step.outside else self.results.get(step.build)
        if like_newest and earlier is None:
            holds_culprit = not step.outside and self.history.within(step.build, self.suspects)[0]
            return like_newest(step.outcome) == bool(holds_culprit)
        if earlier is None:
            return True
        if like_newest:
            return like_newest(step.outcome) == like_newest(earlier)
        if self.baseline is None:
            return step.outcome == earlier
        return (step.outcome > self.baseline) == (earlier > self.baseline)

    def upcoming(self) -> list[Step]:
        build = self._search_next()
        if build is not None:
            return [Step.of(build)]
        due, culprit = self.reruns.due(self.wanted()), self.candidate()
        parents = () if culprit is None else self.parents(culprit)
        return [] if due is None else [Step.of(due, rerun=True, parents=parents)]

    def closing(self) -> bool:
        return self._search_next() is None

    def _halve(self) -> int | None:
        """The build that best halves the suspects, or None when no run could tell more."""
        self.narrow()
        if not self.changed or self.history.bases:
            ends = self._open_ends()
            if ends:
                return ends[0]
            if not self.changed or self.skipped & {0, self.history.last}:
                return None
        for base in self.history.bases:
            if base not in self.results:
                return None if base in self.skipped else base
            if self.changed[base]:
                return None
        size = len(self.suspects)
        if size == 1:
            return None
        places, contains = self.suspects, self.history.mass(self.suspects, np.ones(size))
        if np.isin(places[contains < size], list(self.skipped)).all():
            # With merges, a build that is no suspect may still contain some and not others.
            places = self.history.suspects()
            contains = self.history.mass(places, np.isin(places, self.suspects).astype(float))
        telling = (contains > 0) & (contains < size)
        places, skipped = places[telling], np.isin(places[telling], list(self.skipped))
        return None if skipped.all() else int(places[middle(size, contains[telling], skipped)])


def middle(size: int, contains: Any, skipped: Any) -> int:
    """Which build to run, given how many of the suspects each contains: half, but for skips.

    Untestable builds come in stretches, so aim at the middle of the widest gap between skips,
    and count a gap with a skip on both sides as a quarter of its width.
    """
    edges = np.unique([0, *contains[skipped], size])
    widths = np.diff(edges).astype(float)
    widths[1:-1] /= 4
    gap = max(np.unique(np.searchsorted(edges, contains[~skipped])) - 1, key=widths.__getitem__)
    distance = np.abs(contains - (edges[gap] + edges[gap + 1]) / 2)
    return int(np.where(skipped, np.inf, distance).argmin())
