"""The reruns that confirm an answer. See "Confirming" in docs/bisection-methods.md."""

from collections import Counter
from collections.abc import Iterable

from howsure._base.arguments import whole
from howsure.bisection._shared.builds import Parent
from howsure.bisection._shared.failures import fail_alike
from howsure.bisection._shared.steps import Searcher, Step

CONFIRM = 3  # reruns of a culprit, and of each of its parents
Wanted = dict[Parent, int]  # how many reruns each build needs


def luck(confirm: int) -> float:
    """4^-k: the most chance that all k rounds agree, if a culprit behaves like a parent.

    A round needs one run that looks changed and one that does not, and p(1 - p) is at most 1/4.
    """
    k = min(confirm, 100)  # A smaller k only loosens the bound, and this one fits in a float.
    return 0.25**k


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
        if self.dissent:
            self._search.contradicted = True
        self.dissent = None
        self.results.clear()
        self.skips.clear()

    def take(self, step: Step, *, agrees: bool) -> None:
        """Count a rerun. The first that disagrees ends the confirmation; a skip is no result."""
        first_in_this_call = not self._search.is_fresh(step.tested)
        if first_in_this_call and not (agrees and self._ends_as_before(step)):
            self._search.contradicted = True
        if not agrees and self.dissent is None:
            self.dissent = step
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
        """k runs of each of these builds. No run from before the confirmation counts."""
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
        rounds_done = min(self.results[build] for build in left)
        this_round = [build for build in left if self.results[build] == rounds_done]
        return self._search.coin("rerun", len(self._search.steps)).choice(this_round)
