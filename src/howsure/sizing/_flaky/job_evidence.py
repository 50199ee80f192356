"""Whether a run that passed ran the flaky test, among the others that its command may run."""

from dataclasses import dataclass, field
from typing import Any

from howsure._base.words import count, listed
from howsure._run.judge import Outcome
from howsure._run.tallies import HIDE_RETRIES

MOST_NAMES = 100  # of one run's failures, in a journal
RENAMED = "if it has a new name, give the old failures."
NARROW = "give a command that runs only the flaky test."


def shown(version: str, outcome: Outcome) -> dict[str, Any]:
    """What a journal keeps of a run's tests. `tests` is how many were seen to pass."""
    tally = outcome.tally
    if tally and outcome.word == "passed":
        line = {"tests": tally.passed, "skipped": tally.skipped}
        if any(runner in tally.runner for runner in HIDE_RETRIES):
            line["retries_unseen"] = True
        return line
    if tally and tally.failures and version == "old":
        return {"failed": sorted(tally.failures)[:MOST_NAMES]}
    return {}


@dataclass
class Sought:
    """What the old code's runs say of which test is the flaky one."""

    names: set[str] = field(default_factory=set)  # the tests that failed, if the runner names them
    tests: int | None = None  # how many its last green run passed
    skipped: int = 0  # and how many that skipped

    def add(self, line: dict[str, Any]) -> None:
        if "tests" in line:
            self.tests, self.skipped = line["tests"], line["skipped"]
        # A file that could not be collected is no test.
        self.names.update(name for name in line.get("failed", []) if not name.endswith(".py"))

    def judged(self, outcome: Outcome) -> Outcome:
        """A run of the new code, which is a skip if its pass may be that of other tests alone."""
        tally = outcome.tally
        if outcome.word != "passed" or not tally:
            return outcome
        if self.names:
            absent = listed(sorted(self.names - tally.passes), 3)
            note = f"{absent}, which failed on the old code, did not run; {RENAMED}"
            return Outcome("skipped", note) if absent else outcome
        if tally.skipped > self.skipped:
            some = count(tally.skipped, "test")
            return Outcome("skipped", f"{tally.runner} skipped {some}; {NARROW}")
        if tally.passed < (self.tests or 0):
            some = f"{count(tally.passed, 'test')} passed, against {self.tests:,} on the old code"
            return Outcome("skipped", f"{some}; {NARROW}")
        return outcome
