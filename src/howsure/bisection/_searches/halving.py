"""Plain bisection as a state: what to run next, record an outcome, done?"""

from collections.abc import Callable
from typing import Any

import numpy as np

from howsure._base.arguments import exact, whole
from howsure._base.words import count
from howsure.bisection._searches.history import History, Places
from howsure.bisection._searches.steps import Searcher, Step


class Search(Searcher):
    """Finds the first build that is like the newest, if results repeat and there is one change."""

    def __init__(
        self,
        history: History,
        fulcrum: float | None = None,
        confirm: int = 0,
        ends_first: bool = True,  # If not, a known pass and a known failure stand in for the ends.
    ) -> None:
        self.baseline = None if fulcrum is None else float(exact("fulcrum", fulcrum))
        self.confirm = 3 * confirm if isinstance(confirm, bool) else whole("confirm", confirm)
        super().__init__(
            history, fulcrum=self.baseline, confirm=self.confirm, ends_first=ends_first
        )
        self.results: dict[int, bool | float] = {}
        self.skipped: set[int] = set()
        self.suspects: Places = history.suspects()
        self.changed: dict[int, bool] = {}  # for each result so far: is it like the newest?
        self.checks: list[Step] = []  # the reruns that confirm the answer

    def _take(self, step: Step) -> None:
        if isinstance(step.outcome, bool) and self.baseline is not None:
            raise ValueError("A fulcrum is for metrics, but the results are pass or fail; drop it.")
        if step.ran and (self.confirm or step.build in self.results) and self._settled():
            self.checks.append(step)
        elif step.outcome is None:
            self.skipped.add(step.build)
        else:
            self.results[step.build] = step.outcome

    def status(self) -> str:
        first, last = map(self.history.name, self.suspects[[0, -1]])
        return f"{count(len(self.suspects), 'suspect')}, {first} to {last}"

    def narrow(self) -> None:
        """Rule out what the results so far rule out."""
        if len(self.results) == len(self.changed) or not (like_newest := self._rule()):
            return
        for build, outcome in self.results.items():
            if build not in self.changed:
                self.changed[build] = like_newest(outcome)
                if build not in self.history.bases:
                    within = self.history.within(build, self.suspects)
                    self.suspects = self.suspects[within == self.changed[build]]
        if not len(self.suspects):
            first = min(build for build, changed in self.changed.items() if changed)
            later = max(build for build, changed in self.changed.items() if not changed)
            raise ValueError(
                f"{self.history.name(first)} has changed but the later {self.history.name(later)} "
                "has not, so there is more than one change or a result is flaky. Bisect the "
                "range up to the first of them, or use find_changes or bisect_noisy."
            )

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

    def _settled(self) -> bool:
        """Whether halving has come down to one suspect."""
        if self._halve() is not None or len(self.suspects) > 1 or not self.changed:
            return False
        return not any(self.changed.get(base, True) for base in self.history.bases)

    def dissent(self) -> Step | None:
        """A rerun that contradicts the answer: only the culprit should be like the newest."""
        like_newest = self._rule()
        for step in self.checks:
            if like_newest and step.outcome is not None:  # noqa: SIM102
                if like_newest(step.outcome) != (step.build == self.suspects[0]):
                    return step
        return None

    def next(self) -> int | None:
        if not (self.confirm and self._settled()):
            return self._halve()
        culprit = int(self.suspects[0])
        reruns = [culprit, *self.history.parents(culprit)]
        if self.dissent() or len(self.checks) >= self.confirm * len(reruns):
            return None
        return reruns[len(self.checks) % len(reruns)]

    def _halve(self) -> int | None:
        """The build that best halves the suspects, or None when no run could tell more."""
        self.narrow()
        if not self.changed or self.history.bases:
            if ends := self._open_ends():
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


def most_runs(builds: int) -> int:
    """The runs that bisection needs at worst: both ends, then halving builds - 1 suspects."""
    return 2 + (builds - 2).bit_length()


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
