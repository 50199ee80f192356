"""What a rating says: how often each test is wrong, and what it costs."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from howsure._base.answer import Answer
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, how_often, listed, quoted, rounded, shortened, typed_percent
from howsure._stats.distributions import Unnamed
from howsure.randomness._bounds.result import Bounds
from howsure.randomness._rating.cases import Case, most_changed
from howsure.randomness._rating.rates import CONFIDENCE, Chance, Rate
from howsure.randomness._rating.words import briefly, often
from howsure.randomness._shared.examples import shares_apart

RIGHT = "right"
ASSUMES = (
    "One run is independent of the next, and the draws of a reference are independent too. Only "
    "the bugs that are named were tried. Each simulated rate has an interval of its own, and "
    "leaves out the runs that ended in an error."
)


@dataclass(frozen=True, eq=False, repr=False)
class Rating(Result):
    """How often each test fails correct code and each bug, as `rate_tests` returns it.

    Attributes
    ----------
    tests, bugs : list of str
        The names that were given.
    within : float
        How far the interval of a simulated rate was to reach.
    seed : int
        The seed of the simulated runs.
    stopped : bool
        Whether an interrupt cut the runs short.
    """

    within: float
    seed: int
    stopped: bool
    _tests: dict[str, Any] = field(repr=False)
    _cases: dict[str, Case] = field(repr=False)
    _rates: dict[tuple[str, str], Rate] = field(repr=False)  # by test and case

    @property
    def tests(self) -> list[str]:
        """The names of the tests."""
        return list(self._tests)

    @property
    def bugs(self) -> list[str]:
        """The names of the wrong behaviours."""
        return [name for name in self._cases if name != RIGHT]

    def __repr__(self) -> str:
        return f"<Rating of {count(len(self.tests), 'test')} on {count(len(self.bugs), 'bug')}>"

    @property
    def answer(self) -> Answer:
        """What it says, as data: each test's mistakes, how sure those rates are, and the costs."""
        notes = (*self._errors(), self._the_bug(), *self._blind_spots(), self._costs())
        return Answer(
            " ".join(map(self._of_a_test, self.tests)),
            self._risk(),
            tuple(filter(None, notes)),
            question="How often is each test wrong?",
            details=self._times(),
            assumptions=ASSUMES,
            verbatim="\n".join(
                f"  “{name}” raised {': '.join(shortened(part, 300) for part in rate.error)}"
                for name, rate in self._first_errors().items()
            ),
        )

    def _for_a_page(self) -> Answer:
        """Below the graph a maintainer needs the blind spot. How we measured is method."""
        answer = self.answer
        if self.stopped or not self._blind_spots():
            return answer
        return replace(answer, risk="", assumptions=f"{answer.risk} {answer.assumptions}")

    def to_frame(self) -> Frame:
        """A row for each `test` and `case`, with how often it `fails`, from `low` to `high`.

        `mistakes` is what the figure plots: `fails` for the right case, and else the chance of a
        pass. `method` is "exact", "simulated", "bound" or "certain". `runs` and `errors` count the
        trials, and `draws` and `seconds` are the cost of one.
        """
        rows = []
        for test in self.tests:
            for case in self._cases:
                rate = self._rates[test, case]
                row = {"test": test, "case": case} | columns_of(rate)
                row["mistakes"] = self._mistake(test, case).value
                rows.append(row | {"draws": rate.draws, "seconds": rate.seconds})
        return frame(rows)

    def _mistake(self, test: str, case: str) -> Chance:
        rate = self._rates[test, case]
        return rate.fails if case == RIGHT else rate.passes

    def _worst(self, test: str, cases: list[str]) -> str:
        return max(cases, key=lambda case: self._mistake(test, case).most)

    def _often(self, test: str, case: str) -> str:
        return often(self._mistake(test, case), self._rates[test, case])

    def _rarely_wrong(self, test: str) -> str:
        """How seldom it makes any of its mistakes, if that is worked out and is all one needs."""
        methods = {self._rates[test, case].method for case in self._cases}
        most = max(self._mistake(test, case).most for case in self._cases)
        if "simulated" in methods or most > 1e-6:
            return ""
        return "in no run" if methods == {"certain"} else how_often(most, bound=True)

    def _of_a_test(self, test: str) -> str:
        rates = [self._rates[test, case] for case in self._cases]
        if all(rate.method == "simulated" and not rate.runs for rate in rates):
            return f"No answer for the test “{test}”: no run of it ended in a pass or a failure."
        rarely = self._rarely_wrong(test) if self.bugs else ""
        if rarely == "in no run":
            bugs = called(self.bugs[0]) if len(self.bugs) == 1 else "each bug that is named"
            return f"The test “{test}” cannot fail correct code, and always catches {bugs}."
        if rarely and test != self.tests[0] and not self._rarely_wrong(self.tests[0]):
            each = f", for each of the {len(self.bugs)} bugs" if len(self.bugs) > 1 else ""
            return f"The test “{test}” does either {rarely}{each}."
        sentence = f"The test “{test}” fails correct code {self._often(test, RIGHT)}"
        if not self.bugs:
            return f"{sentence}."
        bug = self._worst(test, self.bugs)
        sentence += f", and lets {called(bug)} through {self._often(test, bug)}"
        if len(self.bugs) > 1:
            sentence += f" (the worst of the {len(self.bugs)} bugs tried)"
        return f"{sentence}."

    def _risk(self) -> str:
        simulated = [rate for rate in self._rates.values() if rate.method == "simulated"]
        judged = [rate for rate in simulated if rate.runs]
        if not simulated:
            return "These rates are worked out, not simulated."
        if not judged:
            return ""
        reach = max(c.most - c.value for rate in judged for c in (rate.fails, rate.passes))
        points = math.ceil(1000 * max(reach, self.within) - 1e-9) / 10
        who = listed([f"“{test}”" for test in self.tests if self._is_simulated(test)], 10)
        trials = count(max(rate.runs + rate.errors for rate in judged), "trial")
        opening = "Stopped early: each" if self.stopped else "Each"
        return (
            f"{opening} rate of {who} comes from {trials}, and before rounding is right to within "
            f"{points:g} in 100, with {typed_percent(CONFIDENCE)} confidence."
        )

    def _is_simulated(self, test: str) -> bool:
        return any(self._rates[test, case].runs for case in self._cases)

    def _first_errors(self) -> dict[str, Rate]:
        """For each test that had errors, the first of its rates with any."""
        erred = [(test, rate) for (test, _), rate in self._rates.items() if rate.errors]
        return dict(reversed(erred))

    def _errors(self) -> list[str]:
        return [
            f"On {called(case)}, {rate.errors:,} of the {rate.runs + rate.errors:,} trials of "
            f"“{test}” ended in an error ({rate.error[0]}), and are left out."
            for (test, case), rate in self._rates.items()
            if rate.errors
        ]

    def _the_bug(self) -> str:
        """What the bug does that the first test lets through most, for its name may not say."""
        if not self.bugs:
            return ""
        bug = self._worst(self.tests[0], self.bugs)
        changed = most_changed(self._cases[RIGHT], self._cases[bug])
        if changed is None:
            return ""
        outcome, right, wrong = changed
        now, before = shares_apart(wrong, right)
        return (
            f"Correct code gives {quoted(outcome)} {before} of the time, and {called(bug)} {now}."
        )

    def _costs(self) -> str:
        clauses = []
        for test in self.tests:
            rate = self._rates[test, RIGHT]
            if rate.draws >= 1 and not rate.errors:
                is_fixed = rate.draws == round(rate.draws)
                draws = count(round(rate.draws), "draw")
                clauses.append(f"{draws if is_fixed else f'about {draws}'} for “{test}”")
        return f"One run of the test takes {listed(clauses, 10)}." if clauses else ""

    def _times(self) -> str:
        times = {test: self._rates[test, RIGHT].seconds for test in self.tests}
        lines = [
            f"{test}: {rounded(1000 * seconds)} ms a run"
            for test, seconds in times.items()
            if not math.isnan(seconds)
        ]
        if lines and self._cases[RIGHT].known:
            lines.append("These times leave out the code under test, for a reference stood in.")
        return "\n".join(lines)

    def _blind_spots(self) -> list[str]:
        """What could still slip past the tests that are rarely wrong."""
        return [
            f"What could still slip past “{name}”: "
            f"{test._spot(test._miss).example(test._relative)}."
            for name, test in self._tests.items()
            if isinstance(test, Bounds) and self._rarely_wrong(name)
        ]

    def _title(self) -> str:
        clauses = []
        for test in self.tests[:1] + self.tests[1:][-1:]:
            case = self._worst(test, list(self._cases))
            mistake = "fails correct code" if case == RIGHT else "lets a bug through"
            clause = f"{mistake} {self._often(test, case)}"
            if self._rarely_wrong(test):
                clause = f"makes these mistakes {self._rarely_wrong(test)}"
            clauses.append(f"“{shortened(test, 24)}” {clause}")
        return "; ".join(clauses)

    def _drawn(self) -> dict[str, Any]:
        said = {key: briefly(self._mistake(*key), rate) for key, rate in self._rates.items()}
        return {"title": self._title(), "said": said}


def called(case: str) -> str:
    """A case as a sentence names it."""
    if case == RIGHT:
        return "correct code"
    return case if isinstance(case, Unnamed) else f"“{case}”"


def columns_of(rate: Rate) -> dict[str, Any]:
    """A rate's part of a row in a table."""
    fails = rate.fails.value
    if rate.method == "bound" and fails > 0.5:  # Of the two bounds, it is the one that says more.
        fails = rate.low
    chances = {"fails": fails, "low": rate.low, "high": rate.fails.most}
    return chances | {"method": rate.method, "runs": rate.runs, "errors": rate.errors}
