"""Each check's status in a backtest, and which checks must be run again before it is known."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from howsure.sizing._backtest.bets import Pairs, leans_worse, no_worse, regressions, suite_is_worse

STATUSES = ("same", "regressed", "fixed", "flaky", "not run", "undecided", "edited")
VERSIONS = ("old", "new")
FAILURES = ("failed", "timed out")
OUTCOMES = ("passed", *FAILURES, "skipped")
FIRST_RERUNS = 3  # enough to name checks that fail every time, if nothing flakes
MOST_RERUNS = 200
REAL_FIXES = 2  # checks that an ordinary release may fix; more could as well be flakes
QUIET_RERUNS = 30  # for a test that failed only after other tests, and may never fail without them


@dataclass(slots=True)
class History:
    """One check's outcomes on each version, in order, and why a run did not pass."""

    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    note: str = ""  # what a run printed or raised, so it is not for pages
    several: bool = False  # whether its new runs may be of other cases, or after other tests
    why: tuple[tuple[str, str], ...] = ()  # each version that skipped it, and the kind of skip
    edited: bool = False  # whether the two versions ran different tests under this id
    unseen: bool = False  # whether the new version passed by its exit code alone
    _counted: tuple[int, Pairs] = field(default=(1, Pairs()), compare=False)  # of `later_pairs`

    def pattern(self) -> str:
        """The status that its outcomes have at face value."""
        old, new = (
            {outcome == "passed" for outcome in {*outcomes} - {"skipped"}}
            for outcomes in (self.old, self.new)
        )
        if not old or not new:
            return "not run"
        if len(old) == 2 or len(new) == 2:
            return "flaky"
        if old != new:
            return "fixed" if True in new else "regressed"
        # Given time, the old run might have passed; and a skip may hide one case of several.
        unsure = (
            "failed" not in self.old if False in old else len(set(self.new)) > len(set(self.old))
        )
        return "not run" if unsure else "same"

    @property
    def failed_on_new(self) -> bool:
        return any(failure in self.new for failure in FAILURES)

    @property
    def failed_on_old(self) -> bool:
        return any(failure in self.old for failure in FAILURES)

    @property
    def suspect(self) -> bool:
        """Whether its first run on the new version failed, or is yet to be made."""
        return not self.new or self.new[0] in FAILURES

    @property
    def later_pairs(self) -> Pairs:
        """Its pairs but for the first, which made it a suspect and so is no evidence."""
        done, pairs = self._counted
        if min(len(self.old), len(self.new)) > done:
            pairs = Pairs.total([pairs, Pairs.of(self.old[done:], self.new[done:])])
            self._counted = min(len(self.old), len(self.new)), pairs
        return pairs

    @property
    def pairs(self) -> Pairs:
        return Pairs.total([Pairs.of(self.old[:1], self.new[:1]), self.later_pairs])

    @property
    def hides(self) -> bool:
        """Whether, being unsettled, it might have regressed."""
        if "passed" in self.old or not self.old:
            return bool(self.old) or {*self.new} != {"passed"}
        return "failed" not in self.old and not {*self.new} <= {"passed", "skipped"}

    def wanted(self, reruns: int | None) -> list[str]:
        """The versions to run next, whatever the other checks show.

        That is both once, and then a few more times while they disagree. Without a fixed number of
        reruns, a failure on both is rerun too, for the old version's may have been a flake.
        """
        if len(self.old) != len(self.new):
            return ["old" if len(self.old) < len(self.new) else "new"]
        if not self.old:
            return list(VERSIONS)
        pattern = self.pattern()
        doubtful = pattern in ("regressed", "fixed")
        if reruns is None:
            reruns = FIRST_RERUNS
            doubtful = doubtful or (pattern == "same" and self.failed_on_new)
        return list(VERSIONS) if doubtful and len(self.old) <= reruns else []


class Findings:
    """What the runs so far show. Make another once there are more.

    With a fixed number of `reruns`, each check is taken at face value. `saved` results are those
    of checks that were run elsewhere, and cannot be run again.
    """

    def __init__(
        self, histories: Mapping[str, History], reruns: int | None, *, saved: bool = False
    ) -> None:
        self._reruns, self._saved = reruns, saved
        # Most checks pass once on each version, and have no part in any of this.
        self._histories = {
            check: history
            for check, history in histories.items()
            if not history.old == history.new == ["passed"]
        }
        self._patterns = {check: history.pattern() for check, history in self._histories.items()}

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs of all the checks that did not simply pass."""
        return Pairs.total(history.pairs for history in self._histories.values())

    @cached_property
    def suite_is_worse(self) -> bool:
        """Whether the new version is proved to fail more often, in some check or other."""
        return suite_is_worse(self.pairs)

    @cached_property
    def proved(self) -> set[str]:
        """The checks that are proved to fail more often on the new version."""
        suspects = {c: h.later_pairs for c, h in self._histories.items() if h.suspect}
        return regressions(suspects, len(suspects))

    @cached_property
    def _old_flakes(self) -> bool:
        return any(h.failed_on_old and "passed" in h.old for h in self._histories.values())

    @cached_property
    def _face_value(self) -> bool:
        """Whether a new failure that nobody can rerun counts as a regression.

        Flakes make checks look fixed as often as they make them look regressed.
        """
        fixed = sum(pattern == "fixed" for pattern in self._patterns.values())
        return self._saved and (self.suite_is_worse or fixed <= REAL_FIXES)

    def status(self, check: str, history: History) -> str:
        """One of `STATUSES`."""
        status = self._patterns.get(check, "same")
        if self._reruns is None and status in ("regressed", "flaky"):
            status = self._judged(check, history)
        if history.edited and status in ("same", "flaky") and "passed" in history.old:
            return "edited"
        return status

    def _judged(self, check: str, history: History) -> str:
        if check in self.proved:
            return "regressed"
        if self._patterns[check] == "regressed" and self._face_value:
            return "regressed"
        return "flaky" if self._excused(history) else "undecided"

    def _excused(self, history: History) -> bool:
        """Whether the old version is seen to flake as well. See "Excusing a flake"."""
        if "passed" not in history.old or not history.failed_on_new:
            return True
        if "passed" not in history.new:
            return False
        if self._saved:
            return history.failed_on_old and not leans_worse(history.pairs)
        # A rerun lacks the tests that ran before, so only the test's own flakes can excuse it.
        precedent = history.failed_on_old if history.several else self._old_flakes
        reruns = history.later_pairs
        return precedent and no_worse(reruns) and not leans_worse(reruns)

    def wanted(self, lost: Collection[str] = ()) -> dict[str, list[str]]:
        """The versions to run next, for each check that wants any.

        One that `lost` a run gets no other, which might pass where the lost one failed.
        """
        if self._saved:
            return {}
        checks = [check for check in self._histories if check not in lost]
        first = {check: self._histories[check].wanted(self._reruns) for check in checks}
        if any(first.values()):
            return {check: versions for check, versions in first.items() if versions}
        return {check: list(VERSIONS) for check in checks if self._worth_rerunning(check)}

    def _worth_rerunning(self, check: str) -> bool:
        history = self._histories[check]
        if self.status(check, history) != "undecided" or "skipped" in history.old + history.new:
            return False
        if self.proved or self.suite_is_worse:  # The verdict is in; name only what comes cheap.
            return self._patterns[check] == "regressed"
        reruns = history.later_pairs
        quiet = history.several and reruns.passed == sum(reruns)
        return sum(reruns) < (QUIET_RERUNS if quiet else MOST_RERUNS)
