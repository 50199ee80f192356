"""The reruns that confirm an answer. See "Confirming" in docs/bisection-methods.md."""

import random
from collections import Counter
from collections.abc import Iterable

from howsure._base.arguments import whole
from howsure.bisection._searches.failures import fail_alike
from howsure.bisection._searches.history import Parent
from howsure.bisection._searches.steps import Searcher, Step

CONFIRM = 3  # reruns of a culprit, and of each of its parents
Wanted = dict[Parent, int]  # how many reruns each build needs


def luck(confirm: int) -> float:
    """The most chance that all reruns agree, if a culprit behaves like a parent: (p(1 - p))^k."""
    return 0.25 ** min(confirm, 100)


def false_alarm_after(confirm: int) -> float:
    """That of a noisy search which takes over. By default, it and `luck` add up to under 2%."""
    return min(0.004, luck(confirm))


class Reruns:
    """Those that the present call has made, for a search that takes results to repeat."""

    def __init__(self, search: Searcher, confirm: int) -> None:
        self._search = search
        if isinstance(confirm, bool):
            confirm = CONFIRM if confirm else 0
        self.confirm = whole("confirm", confirm)
        self.dissent: Step | None = None  # a rerun that contradicts the answer
        self.results: Counter[Parent] = Counter()
        self.skips: Counter[Parent] = Counter()

    def resume(self) -> None:
        """Forget the reruns of earlier calls. If one dissented, the search has to start afresh."""
        self._search.contradicted |= self.dissent is not None
        self.dissent = None
        self.results.clear()
        self.skips.clear()

    def take(self, step: Step, *, agrees: bool) -> None:
        search = self._search
        if search.resumed and not search.is_fresh(step.tested):
            search.contradicted |= not (agrees and self._ends_as_before(step))
        if not agrees:
            self.dissent = self.dissent or step
        counts = self.skips if step.outcome is None else self.results
        counts[step.tested] += 1

    def _ends_as_before(self, step: Step) -> bool:
        """Whether a build is as testable as it was, and fails for the same reason if it fails."""
        earlier = [each for each in self._search.steps if each.tested == step.tested]
        if not earlier:
            return True
        if step.outcome is False and earlier[-1].outcome is False:
            return fail_alike(self._search, [step], earlier[-1:])
        return (step.outcome is None) == (earlier[-1].outcome is None)

    def confirming(self, builds: Iterable[Parent]) -> Wanted:
        return dict.fromkeys(builds, self.confirm)

    def refreshing(self, builds: Iterable[Parent]) -> Wanted:
        """One run of each of these builds whose result is from an earlier call."""
        search, rerun = self._search, self.results + self.skips
        return {build: 1 for build in builds if build in rerun or not search.is_fresh(build)}

    def lacking(self, wanted: Wanted) -> list[Parent]:
        """The builds that have not given as many results as are wanted."""
        return [build for build, times in wanted.items() if self.results[build] < times]

    def due(self, wanted: Wanted) -> Parent | None:
        """The build to rerun now. They go in rounds, each in the order that a coin gives."""
        left = [build for build in self.lacking(wanted) if self.skips[build] < wanted[build]]
        if self.dissent or not left:
            return None
        fewest = min(self.results[build] for build in left)
        coin = random.Random(f"{self._search.settings['seed']} rerun {len(self._search.steps)}")
        return coin.choice([build for build in left if self.results[build] == fewest])
